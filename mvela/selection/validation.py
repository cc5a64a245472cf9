"""Judging a selector on groups of cases that it has not seen."""

import copy
from typing import Any

import numpy as np
import pandas as pd

from mvela.core.importing import parallel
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
    """Fit copies of a selector on some groups of cases, and let them choose for the others.

    Parameters
    ----------
    selector : Selector, other selector or scikit-learn estimator
        It is copied, and stays as it is. A scikit-learn classifier learns each case's best solver,
        and a regressor learns each solver's cost.
    features : DataFrame
        It has a row for each case and a column for each feature.
    costs : DataFrame
        It has the same index, and a column for each solver. Lower is better.
    groups : array of shape (rows,)
        The group of each row, such as its problem. No group is on both sides of a fold.
    charged : DataFrame, optional
        The costs including the price of the features. The selector learns from these and pays them.
        The single and the virtual best solver need no features, so they pay `costs`.
    folds : int
        The number of folds. If there are fewer groups, each group is a fold.
    seed : int
        It fixes which groups form each fold.
    n_jobs : int
        The number of processes that share the folds.

    Returns
    -------
    DataFrame
        It has a row for each case, with the `choice` and three costs: that of the choice
        (`selector`), of the solver that was best over the training folds (`single_best`), and of
        the case's own best solver (`virtual_best`). `fell_back` says whether the selector found the
        case unlike those that it knew.

    Examples
    --------
    >>> from sklearn.tree import DecisionTreeRegressor
    >>> import pandas as pd
    >>> features = pd.DataFrame({"ruggedness": [0.1, 0.9] * 6, "size": 3})
    >>> costs = pd.DataFrame({"gp": features["ruggedness"], "random": 0.6})
    >>> cross_validate(DecisionTreeRegressor(), features, costs, groups=[1] * 6 + [2] * 6).head(2)
       choice  selector  single_best  virtual_best  fell_back
    0      gp       0.1          0.1           0.1      False
    1  random       0.6          0.9           0.6      False
    """
    from joblib import delayed

    charged = costs if charged is None else charged
    if not (charged.index.equals(costs.index) and charged.columns.equals(costs.columns)):
        raise ValueError("charged must have the index and the columns of costs.")
    numbers, selector = group_numbers(groups, len(costs)), as_selector(selector)
    splits = grouped_folds(numbers, len(costs), folds, seed)
    results = parallel(n_jobs)(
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
    """Compute the share of the gap between the single and the virtual best solver that is closed.

    The single best solver is the best on average. The virtual best is the best of each case.

    Parameters
    ----------
    outcome : DataFrame
        The table that `cross_validate` returns, or any other with the costs of each case in the
        columns `selector`, `single_best` and `virtual_best`.

    Returns
    -------
    float
        It is 1 for a perfect selector, 0 for one that is as good as the single best solver, and
        negative for a worse one. It is NaN if there is no gap.

    Examples
    --------
    >>> import pandas as pd
    >>> gap_closed(pd.DataFrame({"selector": [1, 2], "single_best": [1, 5], "virtual_best": 1}))
    0.75
    """
    return float(_gap(*outcome[COSTS].mean()))


def gap_interval(outcome: pd.DataFrame, problems: Any, seed: int = 0) -> tuple[float, float]:
    """Compute a 95 % bootstrap interval for the share of the gap that a selector closes.

    It draws whole problems, so it covers the choice of problems. It does not cover the choice of
    the folds or of the selector's seed.

    Parameters
    ----------
    outcome : DataFrame
        The table that `cross_validate` returns, or any other with the costs of each case in the
        columns `selector`, `single_best` and `virtual_best`.
    problems : array of shape (rows,)
        The problem of each row.
    seed : int
        It fixes the bootstrap samples.

    Returns
    -------
    low, high : float
        The ends of the interval for `gap_closed`. Both are NaN if there is no gap.

    Examples
    --------
    >>> import pandas as pd
    >>> outcome = pd.DataFrame({"selector": [1, 2, 3], "single_best": 5, "virtual_best": 1})
    >>> gap_interval(outcome, problems=["a", "a", "b"])
    (0.5, 0.875)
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
    cases, learner = features.iloc[test], getattr(fitted, "fitted", fitted)  # in GreedyFeatures
    familiar = learner.is_familiar(cases) if hasattr(learner, "is_familiar") else True
    return fitted.predict(cases), familiar
