"""The hard clustering that a mixture starts from."""

import numpy as np

from mvela.core.kernels import compiled
from mvela.features.classifiers.matrices import affine, column_maxima, inner, row_sums

_TIE = 1e-9
_LLOYD_ROUNDS = 10
_SETTLED = 0.01  # the share of points that may still move; EM does the rest


@compiled()
def cluster(points: np.ndarray, draws: np.ndarray) -> np.ndarray:
    """k-means from a k-means++ start; returns memberships of 0 or 1, shape (clusters, points)."""
    r, count = points.shape
    members = np.ones((len(draws), count))
    if len(draws) == 1:
        return members
    centres, offsets = _spread_centres(points, draws), np.empty(len(draws))
    for _ in range(_LLOYD_ROUNDS):
        for k in range(len(draws)):
            offsets[k] = 0.0
            for j in range(r):
                offsets[k] -= centres[k, j] ** 2 / 2
        closeness = affine(centres, offsets, points)
        moved = _assign(closeness, members)
        if moved <= 2 * _SETTLED * count:  # a point that moves changes two memberships
            break
        sums, sizes = inner(members, points), row_sums(members)
        for k in range(len(draws)):
            for j in range(r if sizes[k] else 0):
                centres[k, j] = sums[k, j] / sizes[k]
    return members


@compiled(fastmath={"reassoc"})
def _assign(closeness: np.ndarray, members: np.ndarray) -> float:
    """Give each point to the first of its closest centres; count the memberships that change."""
    bars, changes = column_maxima(closeness), 0.0
    for k in range(len(members)):
        for i in range(len(bars)):
            member = 1.0 if closeness[k, i] + _TIE >= bars[i] else 0.0
            bars[i] += member * 1e300  # out of the later centres' reach
            changes += abs(members[k, i] - member)
            members[k, i] = member
    return changes


@compiled()
def _spread_centres(points: np.ndarray, draws: np.ndarray) -> np.ndarray:
    """Draw each centre among the points, by their squared distances to the earlier centres."""
    r, count = points.shape
    centres, weights, squares = np.empty((len(draws), r)), np.ones((1, count)), np.empty(count)
    for k in range(len(draws)):
        chosen, rest = 0, draws[k] * row_sums(weights)[0]
        while chosen < count - 1 and rest >= weights[0, chosen]:
            rest -= weights[0, chosen]
            chosen += 1
        squares[:] = 0.0
        for j in range(r):
            centre = centres[k, j] = points[j, chosen]
            for i in range(count):
                squares[i] += (points[j, i] - centre) ** 2
        for i in range(count):
            weights[0, i] = min(weights[0, i], squares[i]) if k else squares[i]
    return centres
