"""Pareto fronts and their hypervolumes, from moocore.

Costs are a matrix with a row for each trial and a column for each objective. Lower is better, and
a row with NaN takes no part.
"""

import numpy as np


def non_dominated(costs: np.ndarray) -> np.ndarray:
    """The rows that no other beats, in the order of their costs. Of equal rows, the first.

    >>> non_dominated(np.array([[3, 1], [2, 2], [2, 3], [np.nan, 0], [3, 1]])).tolist()
    [1, 0]
    """
    import moocore

    rows = np.flatnonzero(~np.isnan(costs).any(axis=1))
    rows = rows[np.unique(costs[rows], axis=0, return_index=True)[1]]
    if len(rows) < 2 or costs.shape[1] == 1:
        return rows[:1]
    return rows[moocore.is_nondominated(costs[rows])]


def hypervolume(costs: np.ndarray, reference: np.ndarray) -> float:
    """The volume between the front and a reference point, which is the worst cost of any use.

    >>> hypervolume(np.array([[3, 1], [2, 2], [1, 9]]), np.array([4, 4]))
    5.0
    """
    import moocore

    inside = costs[(costs < reference).all(axis=1)]
    return float(moocore.hypervolume(inside, ref=reference)) if len(inside) else 0.0
