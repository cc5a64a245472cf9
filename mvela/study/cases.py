"""A study's features and runs, joined into cases for training and validating selectors."""

from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from mvela.selection import Cases

if TYPE_CHECKING:
    from mvela.study.results import Results

CELL = ["problem", "budget"]
_LEFT = "run.budget_left"


def after_designs(results: "Results", recipe: str, measure: str, budget: Any) -> Cases:
    """One case a design, with its problem's costs over all seeds."""
    designs, costs = results.designs(recipe), results.costs(measure, budget=budget)
    cells = pd.MultiIndex.from_frame(designs[CELL])
    kept = cells.isin(costs.index)
    if len(costs.columns) < 2 or not kept.any():
        raise ValueError(
            f"No problem has the features {recipe!r} and runs of all of 2 or more solvers; "
            "run the study first."
        )
    designs, costs = designs[kept], costs.loc[cells[kept]]
    if measure == "regret":
        charged = _regrets_after(results, designs)
    else:
        charged = costs + designs["trials"].to_numpy()[:, None]
    return _cases(results, results.features(recipe)[kept], costs, charged)


def after_histories(results: "Results", recipe: str, budget: Any) -> Cases:
    """Two cases a history: the regrets of its continuations halfway, and at their end."""
    features, keys = results.features(recipe), [*CELL, "seed"]
    if budget is not None:
        features = features[features.index.isin([results.budget(budget)], level="budget")]
    runs = results.runs.join(features[_LEFT], on=keys).fillna({_LEFT: 0})
    inputs, costs = [], []
    for share in (0.5, 1):
        ends = runs["evaluations"] - runs[_LEFT] + np.ceil(share * runs[_LEFT])
        regrets = runs.assign(regret=results.regrets(ends.to_numpy(int)[:, None])[:, 0])
        table = regrets.pivot(index=keys, columns="solver", values="regret")
        costs.append(table.reindex(features.index, columns=list(results.study.solvers)).dropna())
        shortened = features.assign(**{_LEFT: np.ceil(share * features[_LEFT])})
        inputs.append(shortened.loc[costs[-1].index])
    return _cases(results, pd.concat(inputs), pd.concat(costs), pd.concat(costs))


def _cases(
    results: "Results", features: pd.DataFrame, costs: pd.DataFrame, charged: pd.DataFrame
) -> Cases:
    problems = features.index.get_level_values("problem")
    labels = results.problems.loc[problems, ["dataset", "scenario"]].reset_index()
    return Cases(*(table.reset_index(drop=True) for table in (features, costs, charged, labels)))


def _regrets_after(results: "Results", designs: pd.DataFrame) -> pd.DataFrame:
    """Each solver's mean regret if it starts cold on the budget that the design has left."""
    runs = results.runs.join(designs.groupby(CELL)["trials"].first(), on=CELL)
    left = (runs["evaluations"] - runs["trials"].fillna(0)).to_numpy(int)[:, None]
    runs = runs[[*CELL, "solver"]].assign(later=results.regrets(left)[:, 0])
    pairs = designs[[*CELL, "regret"]].assign(case=range(len(designs))).merge(runs, on=CELL)
    pairs["regret"] = np.minimum(pairs["regret"], pairs["later"])
    return pairs.pivot_table("regret", "case", "solver")[list(results.study.solvers)]
