"""Train the shipped model of high-level properties, and test it on unseen functions."""

import warnings
from itertools import product

import numpy as np
import pandas as pd
from sklearn.exceptions import ConvergenceWarning
from sklearn.neural_network import MLPClassifier

import mvela
from experiments.bbob_common import Output, command
from mvela.analysis import properties as limits
from mvela.analysis.properties import MODEL_FILE, Branch, answer_key
from mvela.analysis.property_model import CONFIDENT, PropertyModel
from mvela.analysis.shipped import knots_of, ranked
from mvela.benchmarks import bbob, bbob_categorical, bbob_mixint, generated, mersmann_properties
from mvela.benchmarks.bbob_problems import GROUPS
from mvela.benchmarks.generator import PROPERTIES
from mvela.benchmarks.shapes import FAMILIES
from mvela.core.designs import METHODS
from mvela.selection.folds import grouped_folds

NOISY_SHARE, NOISE = 0.25, (0.01, 0.2)  # of the samples; of the values' interquartile range
# An answer may be shown if, in both sources, it is right this often and is not a rarity.
RIGHT, GIVEN = 0.85, 0.2
WITHOUT_ONE_FUNNEL = (16, 21, 22, 23, 24)  # periodic, random peaks, or two funnels
UNITS, PENALTY, EPOCHS, RATE = 64, 0.5, 60, 0.003  # of the network


def bbob_truths() -> pd.DataFrame:
    """The properties of `generated` for each BBOB function: from Table 1, or its definition."""
    table = mersmann_properties()
    truths = {
        "multimodal": table["multimodality"] != "none",
        "global_structure": table["global_structure"] != "none",
        "funnel": ~table.index.isin(WITHOUT_ONE_FUNNEL),
        "separable": table.index.isin(GROUPS["separable"]),
        "scaling": table["variable_scaling"] == "high",
    }
    return pd.DataFrame(truths)


def fit_model(features: pd.DataFrame, truths: pd.DataFrame) -> PropertyModel:
    """Learn two or more columns of True and False."""
    X = features.to_numpy(dtype=float)
    knots = knots_of(X)
    network = MLPClassifier(
        (UNITS,), alpha=PENALTY, max_iter=EPOCHS, learning_rate_init=RATE, random_state=0
    )
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        network.fit(ranked(X, knots), truths.to_numpy(dtype=int))
    layers = map(np.vstack, zip(network.coefs_, network.intercepts_, strict=True))
    names = features.columns.to_numpy(str), truths.columns.to_numpy(str)
    return PropertyModel(*names, knots, *layers)


def log_uniform(rng: np.random.Generator, low: float, high: float) -> float:
    return np.exp(rng.uniform(np.log(low), np.log(high)))


def cases_of(group: str | int, count: int) -> pd.DataFrame:
    """Samples of a generated family or of a BBOB function; every second one is mixed."""
    rng, rows = np.random.default_rng(list(str(group).encode())), []
    for number in range(count):
        dimension = int(log_uniform(rng, limits.MIN_COLUMNS, limits.MAX_COLUMNS + 1))
        if group in FAMILIES:
            problem, truths = generated(group, dimension, number, mixed=number % 2 == 1)
        else:
            make = (bbob, bbob_categorical, bbob, bbob_mixint)[number % 4]
            dimension = int(rng.choice([5, 5, 10, 20])) if make is bbob_mixint else dimension
            problem, truths = make(group, dimension, number + 1), bbob_truths().loc[group]
        size = dimension * log_uniform(rng, limits.MIN_DENSITY, 120)
        size = int(np.clip(size, limits.MIN_ROWS, limits.MAX_ROWS))
        design = mvela.sample(problem, size, method=rng.choice(METHODS), seed=rng.integers(2**31))
        if rng.random() < NOISY_SHARE:
            noise = log_uniform(rng, *NOISE) * np.ptp(np.quantile(design.values, [0.25, 0.75]))
            values = rng.normal(design.values, noise)
            design = mvela.Sample.from_records(design.space, design.configs, values)
        branch, source = Branch(design), "generated" if group in FAMILIES else "bbob"
        about = {"source": source, "group": str(group), "kind": branch.kind}
        rows.append({**about, **truths, **branch.inputs()})
    return pd.DataFrame(rows).set_index(["source", "group", "kind"])


def judged(truths: pd.DataFrame, probabilities: pd.DataFrame) -> pd.DataFrame:
    """How often each confident answer is right if yes and no are equally common, and is given."""
    rows = []
    for (kind, source), places in truths.groupby(["kind", "source"]).indices.items():
        for name, holds in product(PROPERTIES, (True, False)):
            true, probability = truths[name].iloc[places] == holds, probabilities[name].iloc[places]
            says = (probability if holds else 1 - probability) >= CONFIDENT
            given, false = says[true].mean(), says[~true].mean()
            rows.append((kind, name, holds, source, given / (given + false or np.nan), given))
    return pd.DataFrame(rows, columns=["kind", "property", "holds", "source", "right", "given"])


def accuracies(truths: pd.DataFrame, probabilities: pd.DataFrame) -> pd.DataFrame:
    """Balanced accuracy of all answers, confident or not."""
    right = (probabilities > 0.5) == truths
    yes, no = (right.astype(float).where(truths == side) for side in (True, False))
    return ((yes.groupby("source").mean() + no.groupby("source").mean()) / 2).reset_index()


def run(output: Output) -> None:
    each_family, each_function, folds = (2, 4, 2) if output.quick else (400, 80, 20)
    counts = dict.fromkeys(FAMILIES, each_family) | dict.fromkeys(output.functions, each_function)
    cases = pd.concat(output.cached(cases_of)(*entry) for entry in counts.items())
    truths, features = cases[list(PROPERTIES)], cases.drop(columns=list(PROPERTIES))

    probabilities = pd.DataFrame(np.nan, truths.index, truths.columns)
    for train, test in grouped_folds(cases.index.get_level_values("group"), len(cases), folds, 0):
        model = fit_model(features.iloc[train], truths.iloc[train])
        probabilities.iloc[test] = model.probabilities(features.iloc[test].to_numpy())
    answers = judged(truths, probabilities)
    worse = answers.fillna(0).groupby(["kind", "property", "holds"])[["right", "given"]].min()
    shown = worse.query("right >= @RIGHT and given >= @GIVEN")["right"]
    trusted = {"answers": [answer_key(*key) for key in shown.index], "shares": shown.tolist()}
    output.ship(MODEL_FILE, **vars(fit_model(features, truths)), **trusted)

    output.table("accuracy", accuracies(truths, probabilities))
    output.table("answers", answers.join(shown.rename("shown"), on=list(shown.index.names)))
    with output.figure("calibration", 12, 3) as figure:
        for ax, name in zip(figure.subplots(1, 5, sharey=True), PROPERTIES, strict=True):
            pairs = pd.DataFrame({"said": probabilities[name], "true": truths[name]})
            for source, part in pairs.groupby("source"):
                curve = part.groupby((5 * part["said"]).astype(int).clip(upper=4)).mean()
                ax.plot(curve["said"], curve["true"], "o-", label=source)
            ax.axline((0, 0), (1, 1), color="grey", linewidth=0.8)
            ax.set(title=name, xlabel="probability given")
        figure.axes[0].set_ylabel("share in which it holds")
        figure.axes[0].legend(frameon=False)


if __name__ == "__main__":
    command(run)
