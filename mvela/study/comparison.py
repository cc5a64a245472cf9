"""Tables that compare a study's solvers."""

import numpy as np
import pandas as pd

from mvela.selection.validation import costs_of, resampled_means
from mvela.study.results import MEASURES, Results

_CURVE_POINTS = 50


def overview(results: Results, budget: str) -> pd.DataFrame:
    """Each solver's mean of each measure, with a 95 % interval for regret over problems."""
    costs = {name: results.costs(name, budget=budget) for name in MEASURES}
    low, high = np.quantile(resampled_means(costs["regret"].to_numpy()), [0.025, 0.975], axis=0)
    table = pd.DataFrame({name: table.mean() for name, table in costs.items()})
    table.insert(1, "low", low)
    table.insert(2, "high", high)
    runs = _compared_runs(results, budget).groupby("solver")
    shares = {"solved": runs["solved"].mean(), "seconds": runs["seconds"].mean()}
    return table.assign(**shares).reset_index()


def by_scenario(results: Results, measure: str, budget: str) -> pd.DataFrame:
    """Mean costs of each solver and of the virtual best, which is also scored across seeds."""
    costs = results.costs(measure, budget=budget)
    table = costs.assign(virtual_best=costs.min(axis=1), **_across_seeds(results, measure, budget))
    scenarios = results.problems["scenario"].loc[costs.index.get_level_values("problem")]
    parts = [*table.groupby(scenarios.to_numpy(), sort=False), ("all", table)]
    return pd.DataFrame(
        {"scenario": name, "problems": len(part), **part.mean()} for name, part in parts
    )


def convergence(results: Results, budget: str) -> pd.DataFrame:
    """Mean regret by scenario and solver along the budget."""
    shares = np.arange(1, _CURVE_POINTS + 1) / _CURVE_POINTS
    runs = results.runs
    spent = np.ceil(runs["evaluations"].to_numpy()[:, None] * shares).astype(int)
    curves = pd.DataFrame(results.regrets(spent), runs.index, pd.Index(shares, name="budget_share"))
    runs = _compared_runs(results, budget)
    means = curves.loc[runs.index].groupby([runs["scenario"], runs["solver"]], sort=False).mean()
    return means.stack().rename("regret").reset_index()


def _compared_runs(results: Results, budget: str) -> pd.DataFrame:
    """The runs on the problems that every solver has results for."""
    cells = results.costs(budget=budget).index
    return results.runs[pd.MultiIndex.from_frame(results.runs[cells.names]).isin(cells)]


def _across_seeds(results: Results, measure: str, budget: str) -> dict[str, pd.Series]:
    """Choose on the even seeds and score on the odd ones, and the other way round.

    A best solver that is chosen and scored on the same runs is partly luck.
    """
    seeds = np.unique(results.runs["seed"])
    even, odd = (results.costs(measure, budget=budget, seeds=seeds[i::2]) for i in (0, 1))
    even, odd = even.align(odd, join="inner")
    if even.empty:
        return {}
    single = virtual = pd.Series(0.0, even.index)
    for chosen_on, scored_on in ((even, odd), (odd, even)):
        ranked = chosen_on[chosen_on.mean().sort_values().index]  # ties go to the better overall
        single = single + scored_on[ranked.columns[0]] / 2
        virtual = virtual + costs_of(ranked.idxmin(axis=1).to_numpy(), scored_on) / 2
    return {"single_best_across_seeds": single, "virtual_best_across_seeds": virtual}
