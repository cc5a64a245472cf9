"""A search stops wherever it is level, as on a tree model's steps. Which such ends are optima?"""

import numpy as np
from scipy.spatial.distance import cdist

from mvela.features.probing.clusters import components
from mvela.features.probing.probe import Probe

_MOST_LINES = 24  # from one end, before it counts as cut off
_MOST_DETOURS = 2  # of those lines, that are also tried one axis at a time
_SHARES = np.array([0.003, 0.01, 0.03, 0.07, 0.14, 0.25, 0.38, 0.52, 0.68, 0.85])  # of a line
_BLOCK = 256  # ends whose distances are held at once


def join_plateaus(
    probe: Probe,
    group_of: np.ndarray,
    points: np.ndarray,
    values: np.ndarray,
    level: np.ndarray,
    equal: float,
) -> np.ndarray:
    """Renumber groups of ends, so that one on a `level` stretch joins the optimum it leads to.

    It leads to a group that is no worse if a path to that group never rises above it. The nearest
    groups are tried first.
    """
    if not level.any():
        return group_of
    # Each group is represented by its best end, and these are ranked from best to worst.
    order = np.argsort(values, kind="stable")
    ranked = order[np.sort(np.unique(group_of[order], return_index=True)[1])]
    points, values = points[ranked], values[ranked]
    open_ends = np.flatnonzero(level[ranked][1:]) + 1
    targets = _nearest_earlier(points, open_ends)

    joins = [np.empty((0, 2), int)]
    for attempt in range(targets.shape[1]):
        has_target = open_ends > attempt
        open_ends, targets = open_ends[has_target], targets[has_target]
        paths = points[open_ends], points[targets[:, attempt]], values[open_ends] + equal
        leads = _stays_low(probe, *paths)
        if attempt < _MOST_DETOURS:
            leads[~leads] = _stays_low_axis_by_axis(probe, *(part[~leads] for part in paths))
        joins.append(np.column_stack([open_ends, targets[:, attempt]])[leads])
        open_ends, targets = open_ends[~leads], targets[~leads]
    return components(len(ranked), group_of[ranked][np.vstack(joins)], "weak")[group_of]


def _stays_low(
    probe: Probe, starts: np.ndarray, goals: np.ndarray, limits: np.ndarray
) -> np.ndarray:
    """Whether each straight line stays within its limit. Past the cap, it is taken to."""
    tested = slice(probe.afford(len(starts), each=len(_SHARES), least=0))
    along = probe(starts[tested] + _SHARES[:, None, None] * (goals - starts)[tested])
    stays = np.ones(len(starts), bool)
    stays[tested] = (along <= limits[tested]).all(axis=0)
    return stays


def _stays_low_axis_by_axis(
    probe: Probe, starts: np.ndarray, goals: np.ndarray, limits: np.ndarray
) -> np.ndarray:
    """A line may cross a step up on one axis before it crosses a step down on another."""
    here = starts.copy()
    for axis in [*range(probe.dimension)] * 2:  # an axis that rises gets a second chance
        rows = np.flatnonzero(here[:, axis] != goals[:, axis])
        ahead = here[rows]
        ahead[:, axis] = goals[rows, axis]
        stays = _stays_low(probe, here[rows], ahead, limits[rows])
        here[rows[stays]] = ahead[stays]
    return (here == goals).all(axis=1)


def _nearest_earlier(points: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """For each of the rows, the points before it, the nearest first. Row k has only k of them."""
    nearest = np.empty((len(rows), min(_MOST_LINES, len(points))), int)
    for start in range(0, len(rows), _BLOCK):
        block = rows[start : start + _BLOCK]
        distances = cdist(points[block], points)
        distances[np.arange(len(points)) >= block[:, None]] = np.inf
        nearest[start : start + _BLOCK] = distances.argsort(kind="stable")[:, :_MOST_LINES]
    return nearest
