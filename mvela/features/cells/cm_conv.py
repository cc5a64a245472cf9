"""Convexity over cells (Kerschke et al. 2014): how does the middle of three cells in a line lie?"""

from collections.abc import Iterable, Sequence
from itertools import product

import numpy as np

from mvela.core import checks
from mvela.features.cells.grid import BLOCKS, Blocks, grid_of
from mvela.features.declarations import Family, Option
from mvela.features.landscape import Landscape
from mvela.features.result import Undefined, Values

COST = "O(c n d)"
_SHARE = "Share of the lines of three cells whose middle is"
FEATURES = (
    Family("convex.hard", f"{_SHARE} below both ends.", "monotone", "uniform"),
    Family("concave.hard", f"{_SHARE} above both ends.", "monotone", "uniform"),
    Family("convex.soft", f"{_SHARE} below the mean of the ends.", "affine", "uniform"),
    Family("concave.soft", f"{_SHARE} above the mean of the ends.", "affine", "uniform"),
)
OPTIONS = {"blocks": BLOCKS, "diagonal": Option(False, "Also use diagonal lines.", checks.flag)}
_MAX_DIAGONAL_AXES = 10
_ROUNDING = 1e-12
# For a direction's step on an axis, the first, middle and last cells of its lines.
_LINES = {
    0: (slice(None),) * 3,
    1: (slice(None, -2), slice(1, -1), slice(2, None)),
    -1: (slice(2, None), slice(1, -1), slice(None, -2)),
}


def compute(
    landscape: Landscape, wanted: tuple[str, ...], blocks: Blocks, diagonal: bool
) -> Values:
    grid = grid_of(landscape, blocks)
    if max(grid.shape) < 3:
        raise Undefined("no axis has 3 blocks")
    if diagonal and sum(size > 1 for size in grid.shape) > _MAX_DIAGONAL_AXES:
        raise Undefined("the grid has too many diagonals")
    heights = grid.nearest_y.reshape([size for size in grid.shape if size > 1], order="F")
    tolerance = _ROUNDING * np.ptp(heights)

    counts, lines = np.zeros(4), 0
    for direction in _directions(heights.ndim, diagonal):
        first, middle, last = (
            heights[cells] for cells in zip(*(_LINES[step] for step in direction), strict=True)
        )
        before, after = first - middle, last - middle
        bend = before + after
        below, above = np.minimum(before, after) > 0, np.maximum(before, after) < 0
        kinds = below, above, below | (bend > tolerance), above | (bend < -tolerance)
        counts += [np.count_nonzero(kind) for kind in kinds]
        lines += middle.size
    return {family.name: count / lines for family, count in zip(FEATURES, counts, strict=True)}


def _directions(axes: int, diagonal: bool) -> Iterable[Sequence[int]]:
    """One of each pair of opposite directions."""
    if diagonal:
        return (steps for steps in product((-1, 0, 1), repeat=axes) if steps > (0,) * axes)
    return np.eye(axes, dtype=int).tolist()
