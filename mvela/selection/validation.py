"""Judging a selector on groups of cases that it has not seen."""

import copy
from typing import Any

import numpy as np
import pandas as pd

from mvela import checks

Folds = list[tuple[np.ndarray, np.ndarray]]


def grouped_folds(groups: Any, rows: int, folds: int, seed: int) -> Folds:
    """Return the training and test rows of each fold; no group is on both sides."""
    labels, distinct = pd.factorize(pd.Series(list(groups)), use_na_sentinel=False)
    if len(labels) != rows:
        raise ValueError(f"groups has {len(labels)} entries for {rows} cases.")
    if len(distinct) < 2:
        raise ValueError("groups must name at least 2 groups, so that one can be held out.")
    count = min(checks.whole_number("folds", folds, 2), len(distinct))
    fold_of = np.random.default_rng(seed).permutation(len(distinct))[labels] % count
    return [(np.flatnonzero(fold_of != k), np.flatnonzero(fold_of == k)) for k in range(count)]


def cross_validate(
    selector: Any,
    features: pd.DataFrame,
    costs: pd.DataFrame,
    *,
    groups: Any,
    folds: int = 10,
    seed: int = 0,
) -> pd.DataFrame:
    """Fit copies of a selector on some groups and let them choose for the others.

    Returns
    -------
    DataFrame
        For each case the `choice`, and the cost of that choice (`selector`), of the solver that
        was best over the training folds (`single_best`) and of the case's best (`virtual_best`).
    """
    labels = pd.Series(list(groups))
    choices, single_best = np.empty(len(costs), object), np.empty(len(costs), object)
    for train, test in grouped_folds(labels, len(costs), folds, seed):
        inner = labels.iloc[train] if labels.iloc[train].nunique() > 1 else None
        fitted = copy.deepcopy(selector).fit(features.iloc[train], costs.iloc[train], groups=inner)
        choices[test] = fitted.predict(features.iloc[test])
        single_best[test] = costs.iloc[train].mean().idxmin()

    def cost_of(solvers: np.ndarray) -> np.ndarray:
        return costs.to_numpy()[np.arange(len(costs)), costs.columns.get_indexer(solvers)]

    outcome = {
        "choice": choices,
        "selector": cost_of(choices),
        "single_best": cost_of(single_best),
        "virtual_best": costs.to_numpy().min(axis=1),
    }
    return pd.DataFrame(outcome, index=costs.index)


def gap_closed(outcome: pd.DataFrame) -> float:
    """The share of the way from the single to the virtual best solver; negative is a loss."""
    selector, single, virtual = outcome[["selector", "single_best", "virtual_best"]].mean()
    return (single - selector) / (single - virtual) if single > virtual else np.nan
