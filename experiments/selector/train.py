"""Train the shipped selectors, and measure what the features add on held-out families.

python -m experiments.selector.train
"""

from collections.abc import Iterator
from functools import cache
from pathlib import Path

import pandas as pd

import mvela
from experiments.families import estimate, family_means
from mvela.selection import Cases
from mvela.selection.validation import costs_of
from mvela.study.suites import read_toml

HERE = Path(__file__).parent
PACKAGE = HERE.parents[1] / "mvela" / "selection"
# An evaluation of a real task takes longer than a proposal, so these get short budgets only.
REAL_TASKS = {
    "suites": [{"name": "real_training", "take": 16}],
    "budgets": [25, 50],
    "reference": 30,
    "results": "work/training_real",
}
PORTFOLIOS = {"all": None, "thesis": ["smac", "optuna", "pymoo", "random"]}


def complete(study: mvela.study.Study | Path) -> None:
    """Run what is missing. A failed task would leave a short run in the tables, so it stops all."""
    if failed := mvela.study.run(study, workers=1).failed:
        raise RuntimeError(f"{len(failed)} tasks failed, such as: {next(iter(failed.values()))}")


def training_studies() -> list[mvela.study.Study]:
    settings = read_toml(HERE / "training.toml")
    return [mvela.study.Study.from_dict(settings | own, HERE) for own in ({}, REAL_TASKS)]


@cache
def training_cases() -> tuple[Cases, mvela.Recipe]:
    studies = training_studies()
    parts = [mvela.study.collect(study).cases("auto") for study in studies]
    tables = (
        pd.concat([getattr(part, name) for part in parts], ignore_index=True)
        for name in ("features", "costs", "charged", "labels")
    )
    return Cases(*tables), studies[0].recipes["auto"]


def fitted(cases: Cases, recipe: mvela.Recipe, rows: pd.Series, inputs: str = "") -> mvela.Selector:
    """A selector that has seen these rows, and the features whose names match `inputs`."""
    features, families = cases.features.filter(regex=f"^{inputs}"), cases.labels["scenario"]
    return mvela.Selector(recipe).fit(features[rows], cases.costs[rows], groups=families[rows])


def held_out_choices(cases: Cases, recipe: mvela.Recipe) -> pd.DataFrame:
    """What each rule chooses from each portfolio, having learnt from the other families."""
    families, parts = cases.labels["scenario"], []
    for family in families.unique():
        seen, choices = families != family, {}
        features = cases.features[~seen]
        for name, inputs in {"no landscape": r"(space|run)\.", "all": ""}.items():
            selector = fitted(cases, recipe, seen, inputs)
            for label, portfolio in PORTFOLIOS.items():
                offered = portfolio or selector.solvers
                scores = selector.scores(features)[offered]
                choices[label, "fixed"] = cases.costs.loc[seen, offered].mean().idxmin()
                choices[label, f"selector, {name}"] = selector.predict(features, portfolio)
                choices[label, f"unguarded, {name}"] = scores.idxmin(axis=1)
        parts.append(pd.DataFrame(choices, features.index))
    return pd.concat(parts).sort_index()


def ablation(cases: Cases, choices: pd.DataFrame, offered: list[str]) -> Iterator[dict]:
    problems = cases.labels["problem"]
    family_of = cases.labels.groupby("problem")["scenario"].first()
    regrets = choices.apply(lambda chosen: costs_of(chosen.to_numpy(), cases.costs))
    by_problem = regrets.join(cases.costs[offered]).groupby(problems).mean()
    means = pd.DataFrame(family_means(by_problem, family_of), columns=by_problem.columns)
    departures = choices.ne(choices["fixed"], axis=0).mean()
    for rule, values in means.items():
        row = {"rule": rule, "departs": departures.get(rule), "regret": values[0]}
        yield row | estimate("less_fixed", (values - means["fixed"]).to_numpy())


if __name__ == "__main__":
    for study in (*training_studies(), HERE / "thesis.toml"):
        complete(study)
    thesis = mvela.study.train(
        HERE / "thesis.toml", measure="capped_run_length", held_out="scenario"
    )
    thesis.save(PACKAGE / "thesis.npz")

    cases, recipe = training_cases()
    shipped = fitted(cases, recipe, pd.Series(True, cases.costs.index))
    shipped.save(PACKAGE / "default.npz")
    print("In training it picks", pd.Series(shipped.predict(cases.features)).value_counts())

    choices = held_out_choices(cases, recipe)
    table = pd.DataFrame(
        {"portfolio": label, **row}
        for label, portfolio in PORTFOLIOS.items()
        for row in ablation(cases, choices[label], portfolio or shipped.solvers)
    )
    table.to_csv(HERE / "ablation.csv", index=False, float_format="%.4f")
    print(table.to_string(index=False, float_format="%.4f"))
    print("The best fixed choices:", choices.xs("fixed", axis=1, level=1).value_counts())
