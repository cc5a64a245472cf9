"""Judging a selector on groups of cases that it has not seen."""

import copy
from typing import Any

import numpy as np
import pandas as pd

from mvela.selection.folds import group_numbers, grouped_folds
from mvela.selection.learners import as_selector

_RESAMPLES = 2000
COSTS = ["selector", "single_best", "virtual_best"]


def cross_validate(
    selector: Any,
    features: pd.DataFrame,
    costs: pd.DataFrame,
    *,
    groups: Any,
    charged: pd.DataFrame | None = None,
    folds: int = 10,
    seed: int = 0,
    n_jobs: int = 1,
) -> pd.DataFrame:
    """Fit copies of a selector on some groups and let them choose for the others.

    Parameters
    ----------
    selector : Selector, GreedyFeatures or scikit-learn estimator
    features, costs, groups
        As for `Selector.fit`.
    charged : DataFrame, optional
        Like `costs`, but with the price of the features: what a choice costs the selector, and
        what it learns from. The single and the virtual best solver need no features.
    folds, seed, n_jobs : int

    Returns
    -------
    DataFrame
        For each case the `choice`, and the cost of that choice (`selector`), of the solver that
        was best over the training folds (`single_best`) and of the case's best (`virtual_best`).
        `fell_back` says that the selector found the case unlike those that it knew.
    """
    from joblib import Parallel, delayed

    charged = costs if charged is None else charged
    if not (charged.index.equals(costs.index) and charged.columns.equals(costs.columns)):
        raise ValueError("charged must have the index and the columns of costs.")
    numbers, selector = group_numbers(groups, len(costs)), as_selector(selector)
    splits = grouped_folds(numbers, len(costs), folds, seed)
    results = Parallel(n_jobs)(
        delayed(_choose)(selector, features, charged, numbers, *split) for split in splits
    )
    choices, single_best = np.empty((2, len(costs)), object)
    familiar = np.empty(len(costs), bool)
    for (train, test), result in zip(splits, results, strict=True):
        choices[test], familiar[test] = result
        single_best[test] = costs.iloc[train].mean().idxmin()
    outcome = {
        "choice": choices,
        "selector": costs_of(choices, charged),
        "single_best": costs_of(single_best, costs),
        "virtual_best": costs.to_numpy().min(axis=1),
        "fell_back": ~familiar,
    }
    return pd.DataFrame(outcome, index=costs.index)


def costs_of(solvers: np.ndarray, costs: pd.DataFrame) -> np.ndarray:
    """The cost of each row's solver."""
    return costs.to_numpy()[np.arange(len(costs)), costs.columns.get_indexer(solvers)]


def gap_closed(outcome: pd.DataFrame) -> float:
    """The share of the way from the single to the virtual best solver; negative is a loss."""
    return float(_gap(*outcome[COSTS].mean()))


def gap_interval(outcome: pd.DataFrame, problems: Any, seed: int = 0) -> tuple[float, float]:
    """A 95 % bootstrap interval for `gap_closed`, which draws whole problems.

    It covers the choice of problems, not that of the folds or of the selector's seed.
    """
    sums = outcome[COSTS].groupby(group_numbers(problems, len(outcome))).sum().to_numpy()
    gaps = _gap(*resampled_means(sums, seed).T)
    gaps = gaps[~np.isnan(gaps)]
    low, high = np.quantile(gaps, [0.025, 0.975]) if len(gaps) else (np.nan, np.nan)
    return float(low), float(high)


def resampled_means(rows: np.ndarray, seed: int = 0) -> np.ndarray:
    """The means of bootstrap samples of the rows, one sample a row."""
    rng = np.random.default_rng(seed)
    draws = (rng.integers(len(rows), size=len(rows)) for _ in range(_RESAMPLES))
    return np.array([rows[draw].mean(axis=0) for draw in draws])


def _gap(selector: Any, single: Any, virtual: Any) -> Any:
    return (single - selector) / np.where(single > virtual, single - virtual, np.nan)


def _choose(
    selector: Any,
    features: pd.DataFrame,
    costs: pd.DataFrame,
    groups: np.ndarray,
    train: np.ndarray,
    test: np.ndarray,
) -> tuple[np.ndarray, Any]:
    inner = groups[train] if np.ptp(groups[train]) else None
    fitted = copy.deepcopy(selector).fit(features.iloc[train], costs.iloc[train], groups=inner)
    cases, judge = features.iloc[test], getattr(fitted, "fitted", fitted)
    return fitted.predict(cases), judge.is_familiar(cases) if hasattr(
        judge, "is_familiar"
    ) else True
