"""Validate a selector on the runs in regrets.csv, then fit it to all of them and ship it."""

from pathlib import Path

import numpy as np
import pandas as pd

import mvela
from mvela.selection import cross_validate, gap_closed
from mvela.solvers import SOLVERS

HERE = Path(__file__).parent
REGRET_FLOOR = 1e-3  # regrets far below this count as equally good
RESAMPLES = 2000


def inputs_of(runs: pd.DataFrame, recipe: mvela.Recipe) -> pd.DataFrame:
    """Make each run's design again from its seed, and describe it as the loop would."""
    rows = []
    for run in runs.itertuples():
        problem = mvela.benchmarks.yahpo(run.scenario, run.instance)
        design = mvela.optimize(
            problem, run.design, solver="random", design=run.design, seed=run.seed
        )
        rows.append(recipe.inputs(design.history, run.left))
    return pd.DataFrame(rows)


def with_interval(outcome: pd.DataFrame, problems: pd.Series) -> dict[str, float]:
    """Mean costs and the gap closed, with a 95 % bootstrap interval over problems."""
    means = outcome.drop(columns="choice").groupby(problems).mean()
    draws = np.random.default_rng(0).integers(len(means), size=(RESAMPLES, len(means)))
    low, high = np.quantile([gap_closed(means.iloc[draw]) for draw in draws], [0.025, 0.975])
    return {**means.mean(), "gap_closed": gap_closed(means), "low": low, "high": high}


def held_out_choices(
    runs: pd.DataFrame, inputs: pd.DataFrame, costs: pd.DataFrame
) -> dict[tuple[str, str], pd.DataFrame]:
    # Scenarios share data sets, so an instance is held out in all scenarios at once.
    folds = {"data set": runs["instance"], "scenario": runs["scenario"]}
    tables = {"all": inputs, "no landscape": inputs.filter(regex=r"^(space|run)\.")}
    return {
        (held_out, name): cross_validate(mvela.Selector(), table, costs, groups=groups)
        for held_out, groups in folds.items()
        for name, table in tables.items()
    }


def validation(runs: pd.DataFrame, outcomes: dict[tuple[str, str], pd.DataFrame]) -> pd.DataFrame:
    problems = runs["scenario"] + "/" + runs["instance"].astype(str)
    return pd.DataFrame(
        {"held_out": held_out, "inputs": name, "not_smac": (outcome["choice"] != "smac").mean()}
        | with_interval(outcome, problems)
        for (held_out, name), outcome in outcomes.items()
    )


def by_budget(runs: pd.DataFrame, auto: pd.Series) -> pd.DataFrame:
    """Mean costs at the end of the runs."""
    table = cost(runs[[*SOLVERS, "optuna_alone"]]).assign(auto=auto)
    whole = runs["left"] >= 3 * runs["design"]
    budget = (runs["design"] + runs["left"]).rename("budget")
    return table[whole].groupby(budget).mean().reset_index()


def cost(regret: pd.DataFrame) -> pd.DataFrame:
    return np.log10(regret + REGRET_FLOOR)


if __name__ == "__main__":
    runs = pd.read_csv(HERE / "regrets.csv")
    selector = mvela.Selector()
    inputs, costs = inputs_of(runs, selector.recipe), cost(runs[list(SOLVERS)])
    outcomes = held_out_choices(runs, inputs, costs)
    for name, table in {
        "validation": validation(runs, outcomes),
        "by_budget": by_budget(runs, outcomes["data set", "all"]["selector"]),
    }.items():
        table.to_csv(HERE / f"{name}.csv", index=False, float_format="%.3f")
        print(table.to_string(index=False, float_format="%.3f"), end="\n\n")
    selector.fit(inputs, costs, groups=runs["instance"])
    selector.save(HERE.parents[1] / "mvela" / "selection" / "default.npz")
    print(f"Single best: {selector.single_best}; margin: {selector.model.margin:.3g}")
    print(pd.Series(selector.predict(inputs)).value_counts(normalize=True).to_string())
