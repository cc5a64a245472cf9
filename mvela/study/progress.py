"""A run's costs in the form that regret needs: one number for each full evaluation."""

import numpy as np

from mvela.core.fronts import hypervolume, non_dominated

_REFERENCE_QUANTILE = 0.9  # of random trials' costs, so that a few wild ones do not set the scale
_ROUNDING = 1e-9


def by_evaluation(costs: np.ndarray, budget_used: np.ndarray) -> np.ndarray:
    """The best cost among the trials that ended within each full evaluation's worth of training.

    >>> by_evaluation(np.array([5.0, np.nan, 3.0, 4.0]), np.array([1, 0.25, 1, 0.5])).tolist()
    [5.0, nan, 3.0]
    """
    places = np.ceil(np.cumsum(budget_used) - _ROUNDING).astype(int).clip(1) - 1
    best = np.full(places[-1] + 1, np.nan)
    np.fmin.at(best, places, costs)
    return best


def hypervolume_shares(runs: list[np.ndarray], random: np.ndarray) -> list[np.ndarray]:
    """After each trial of each run, its hypervolume as a share of that of all runs together.

    Each run, like the `random` trials that set the reference point, is a matrix of costs.
    """
    pooled = np.vstack(runs)
    usable = [costs for every in (random, pooled) if len(costs := every[~np.isnan(every).any(1)])]
    if not usable:
        return [np.zeros(len(run)) for run in runs]
    reference = np.quantile(usable[0], _REFERENCE_QUANTILE, axis=0)
    whole = hypervolume(pooled, reference) or 1.0
    return [_hypervolumes(run, reference) / whole for run in runs]


def _hypervolumes(costs: np.ndarray, reference: np.ndarray) -> np.ndarray:
    volumes, front = np.zeros(len(costs)), costs[:0]
    for place in np.flatnonzero((costs < reference).all(axis=1)):
        if not (front <= costs[place]).all(axis=1).any():
            front = np.vstack([front, costs[place]])
            front = front[non_dominated(front)]
            volumes[place] = hypervolume(front, reference)
    return np.maximum.accumulate(volumes)
