"""Thesis 4.2: features of mixed-integer against continuous BBOB, and naming the function."""

from itertools import product

import numpy as np
import pandas as pd
from sklearn.ensemble import ExtraTreesClassifier, RandomForestClassifier
from sklearn.metrics import confusion_matrix, f1_score

from experiments.bbob_common import ALL_SETS, Output, command, level
from mvela.analysis import feature_agreement
from mvela.benchmarks.bbob_problems import group_of
from mvela.selection import held_out_labels

THESIS_F1 = {"bbob": 0.863, "bbob_mixint": 0.869}


def named(classifier: object, features: pd.DataFrame) -> pd.Series:
    """The function that a model for each dimension names, with the row's instance held out."""
    parts = []
    for _, part in features.groupby("dimension"):
        functions, instances = level(part, "function"), level(part, "instance")
        found = held_out_labels(classifier, part, functions, groups=instances, folds=5)
        parts.append(pd.Series(found, part.index))
    return pd.concat(parts)


def scores(found: pd.Series) -> dict[str, float]:
    def f1(part: pd.Series) -> float:
        return f1_score(level(part, "function"), part, average="macro")

    wrong_group = found.map(group_of) != [group_of(f) for f in level(found, "function")]
    by_dimension = {f"f1_d{d}": f1(part) for d, part in found.groupby("dimension")}
    return {"f1": f1(found), **by_dimension, "group_error": wrong_group.mean()}


def run(output: Output) -> None:
    dimensions, counts, trees = ([5], [2], 2) if output.quick else ([5, 10, 20], [15, 50], 200)
    instances = range(1, counts[-1] + 1)
    tables = {
        suite: output.suite_features(suite, dimensions, instances, sets=ALL_SETS, seed=seed)
        for seed, suite in enumerate(THESIS_F1)
    }
    medians = (table.groupby(["function", "dimension"]).median() for table in tables.values())
    correlations = feature_agreement(*medians)["correlation"].sort_values()
    output.table("correlations", correlations.reset_index())

    models = {
        "classic": (RandomForestClassifier(trees // 2, random_state=0), r"^(?!trend\.)"),
        "with trend": (ExtraTreesClassifier(trees, random_state=0), "."),
    }
    rows, last = [], {}
    for suite, name, count in product(tables, models, counts):
        classifier, pattern = models[name]
        features = tables[suite].filter(regex=pattern).query("instance <= @count")
        last[suite] = output.cached(named)(classifier, features)
        about = {"suite": suite, "features": name, "instances": count}
        rows.append(about | {"thesis": THESIS_F1[suite]} | scores(last[suite]))
    output.table("recognition", pd.DataFrame(rows))

    with output.figure("recognition", 12, 3.8) as figure:
        *panels, right = figure.subplots(1, 3)
        for ax, (suite, found) in zip(panels, last.items(), strict=True):
            shares = confusion_matrix(level(found, "function"), found, normalize="true")
            image = ax.imshow(shares, cmap="Blues", vmax=0.2, extent=(0.5, 24.5, 24.5, 0.5))
            ax.set(title=suite, xlabel="named", ylabel="function")
        figure.colorbar(image, ax=ax, extend="max", label="share of the designs")
        right.hist(correlations.dropna(), np.linspace(min(correlations.min(), 0), 1, 21))
        right.set(xlabel="rank correlation between the suites", ylabel="features")


if __name__ == "__main__":
    command(run)
