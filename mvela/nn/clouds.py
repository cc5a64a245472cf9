"""Fitness clouds: each point with its nearest neighbours (Seiler et al. 2022)."""

import numpy as np
from numpy.typing import ArrayLike
from scipy.spatial import KDTree

from mvela.core import checks
from mvela.nn.arrays import unit_arrays

MAX_NEIGHBOURS = 64
MAX_POINTS = 10_000


def fitness_cloud(X: ArrayLike, y: ArrayLike, *, neighbours: int = 5) -> np.ndarray:
    """Embed each point by its own coordinates and cost, and those of its nearest neighbours.

    Parameters
    ----------
    X, y : arrays of shape (n, d) and (n,)
        Points in the unit cube and their costs, as `mvela.preprocess` gives them.
    neighbours : int
        If there are too few points, the furthest is repeated.

    Returns
    -------
    ndarray of shape (n, 1 + neighbours, d + 1)
        For each point, from the best to the worst: itself, then its neighbours from near to far.
        The last column is the cost, scaled to [0, 1]. The order of the rows given has no effect.

    Examples
    --------
    >>> fitness_cloud([[0.1], [0.2], [0.9]], [4.0, 2.0, 6.0], neighbours=1)[0]
    array([[0.2, 0. ],
           [0.1, 0.5]])
    """
    count = checks.whole_number("neighbours", neighbours, 1, MAX_NEIGHBOURS)
    points = np.column_stack(unit_arrays(X, y))
    if len(points) > MAX_POINTS:
        raise ValueError(
            f"A cloud takes at most {MAX_POINTS:,} points, got {len(points):,}; use a subsample."
        )
    points = points[np.lexsort(points.T)]  # one order, so that equal distances tie in one way
    places = np.minimum(np.arange(1 + count), len(points) - 1) + 1
    nearest = KDTree(points[:, :-1]).query(points[:, :-1], places)[1]
    # A point with twins may not be found first, so it changes places with the one that was.
    own = np.arange(len(points))[:, None]
    nearest = np.where(nearest == own, nearest[:, :1], nearest)
    return points[np.hstack([own, nearest[:, 1:]])]
