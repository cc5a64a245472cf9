"""How often the advice on ranges is right, and what following it brings.

    python -m experiments.ranges.measure surrogates_held_out real_set_aside

It writes ranges.csv. The intervals are 95 % bootstrap intervals over problems.
"""

import sys
from collections.abc import Callable, Iterator
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

import mvela
from experiments.ranges.cases import (
    LEAST_COST,
    SIZES,
    Run,
    all_runs,
    costs_at,
    in_space,
    interval,
    problem_of,
    seed_of,
    stored,
)
from mvela.analysis.space_advice import SpaceAdvice, advise_on_space

FURTHER = 50  # trials
HARMLESS = 0.01  # of the spread, which freezing may cost

_problem_of = lru_cache(2)(problem_of)


def regret_of(suite: str, run: Run, history: mvela.Sample) -> float:
    """Of the best trial. Where noise was added, it counts with its true value."""
    best = int(np.nanargmin(history.costs))
    cost = history.costs[best]
    if "noise=" in run.case.name:
        true = in_space(_problem_of(suite, run.case.name, False), history.space)
        [cost] = costs_at(true, history.layout, history.masked[[best]])
    return max(cost - run.case.reference[1][0], 0) / run.case.spread


def following(suite: str, run: Run, size: int, advice: SpaceAdvice) -> mvela.Sample:
    def continued() -> mvela.Sample:
        problem = in_space(_problem_of(suite, run.case.name, True), advice.space)
        options = {"solver": run.solver, "warm_start": run.sample.head(size)}
        return mvela.optimize(problem, FURTHER, seed=seed_of(run.key, size), **options).history

    return stored(f"{suite}/followed/{run.key} {size}", continued)


def regrets(suite: str, run: Run, size: int, advice: SpaceAdvice) -> dict[str, float]:
    """The history's own solver goes on, as it really did, and then again in the advised space."""
    unchanged = followed = regret_of(suite, run, run.sample.head(size + FURTHER))
    if advice.widen or advice.freeze:
        followed = regret_of(suite, run, following(suite, run, size, advice))
    return {"unchanged": unchanged, "followed": followed}


def cost_of_freezing(suite: str, run: Run, freeze: dict[str, Any]) -> float:
    """At most this is lost: the ten best known configurations are given the frozen values."""
    layout, (best, costs) = run.case.layout, run.case.reference
    points = best[:10].copy()
    for name, value in freeze.items():
        column = layout.names.index(name)
        points[~np.isnan(points[:, column]), column] = layout.parameters[column].encode(value)
    frozen = costs_at(_problem_of(suite, run.case.name, False), layout, points)
    return (frozen.min() - costs[0]) / run.case.spread


def outcomes(suite: str, run: Run) -> Iterator[dict[str, Any]]:
    """The many runs on intact spaces are continued from only two of their lengths."""
    continued = np.random.default_rng(seed_of(run.key)).choice(SIZES, 2, replace=False)
    for size in (size for size in SIZES if size <= len(run.sample)):
        advice = advise_on_space(run.sample.head(size))
        named = set(advice.widen.items())
        row = {"problem": run.case.name, "family": run.case.family, "solver": run.solver}
        row |= {"trials": size, "on_cut": run.cut is not None}
        if run.cut:
            row |= {"named": run.cut[:2] in named, "cost": run.cut.cost}
        else:
            row |= {"false_alarm": bool(named - run.case.bounds_at_best()), "alarm": bool(named)}
            row["freezes"] = bool(advice.freeze)
            if advice.freeze:
                row["harmless"] = cost_of_freezing(suite, run, advice.freeze) < HARMLESS
        if size + FURTHER <= len(run.sample) and (run.cut or size in continued):
            row |= regrets(suite, run, size, advice)
        yield row


def summary(rows: pd.DataFrame) -> dict[str, Any]:
    def ratio(on_cut: bool) -> Callable[[pd.DataFrame], pd.DataFrame]:
        return lambda part: part.loc[part["on_cut"] == on_cut, ["followed", "unchanged"]]

    def share(column: str) -> Callable[[pd.DataFrame], pd.DataFrame]:
        return lambda part: part[[column]].assign(all=1)

    measures = {
        name: share(name) for name in ("named", "false_alarm", "alarm", "freezes", "harmless")
    }
    measures |= {"regret_ratio_cut": ratio(True), "regret_ratio_intact": ratio(False)}
    found: dict[str, Any] = {}
    for name, parts_of in measures.items():
        parts = parts_of(rows).dropna().astype(float)
        found |= interval(name, parts, rows["problem"]) | {f"{name}_histories": len(parts)}
    return found


def main(suites: list[str]) -> None:
    table = {}
    for suite in suites:
        rows = pd.DataFrame(
            row
            for run in all_runs(suite)
            for row in stored(
                f"{suite}/outcomes/{run.key}", lambda s=suite, r=run: list(outcomes(s, r))
            )
        )
        rows = rows.reindex(columns=rows.columns.union(["harmless"]))
        table[suite, "all"] = summary(rows)
        table[suite, "cuts that cost 10 %"] = summary(rows[rows["cost"] >= 5 * LEAST_COST])
        for column in ("solver", "trials", "family"):
            table |= {(suite, value): summary(part) for value, part in rows.groupby(column)}
    frame = pd.DataFrame.from_dict(table, orient="index").round(3)
    frame.to_csv(Path(__file__).with_name("ranges.csv"), index_label=["suite", "histories"])
    print(frame.filter(regex="^(?!.*_(low|high)$)").to_string())


if __name__ == "__main__":
    main(sys.argv[1:])
