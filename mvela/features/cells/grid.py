"""The grid over the columns that vary, and the rows in its cells."""

import math
from functools import cached_property
from typing import Any

import numpy as np

from mvela.features.declarations import Option, several, whole
from mvela.features.landscape import Landscape, number_rows
from mvela.features.neighbours import nearest_rows
from mvela.features.result import Undefined

Blocks = tuple[int, ...] | None

BLOCKS = Option(
    None,
    "Intervals on each axis, or one number a column. By default the most that leave 3 rows a cell, "
    "and at least 3.",
    several(whole(1, 1_000_000)),
)
_MAX_CELLS = 1_000_000  # for work on every cell, filled or not
_MAX_CELLS_TIMES_ROWS = 1e10
_ROUNDING = 1e-9  # of a cell's width: a row this close below an edge is on it


def grid_of(landscape: Landscape, blocks: Blocks) -> "Grid":
    grid = landscape.shared(Grid, blocks)
    if not grid.shape:
        raise Undefined("no column varies")
    return grid


class Grid:
    """Cells are numbered with the first axis varying fastest. Constant columns have no axis."""

    def __init__(self, landscape: Landscape, blocks: Blocks) -> None:
        varying = landscape.varying
        n, d = len(landscape.y), int(np.count_nonzero(varying))
        if blocks is None:
            blocks = (max(3, int((n / 3) ** (1 / max(d, 1)) + _ROUNDING)),)
        if len(blocks) not in (1, len(varying)):
            raise ValueError(f"blocks needs one number or {len(varying)}, got {blocks}.")
        self.blocks = np.broadcast_to(blocks, len(varying))[varying]
        self.shape: tuple[int, ...] = tuple(self.blocks.tolist())
        self.size = math.prod(self.shape)
        self.X, self.y = landscape.X[:, varying], landscape.y
        lower, upper = landscape.box
        self.lower, self.widths = lower[varying], (upper - lower)[varying] / self.blocks

    @cached_property
    def coordinates(self) -> np.ndarray:
        """The cell of each row, as its interval on each axis."""
        steps = ((self.X - self.lower) / self.widths + _ROUNDING).astype(np.int64, order="C")
        return np.minimum(steps, self.blocks - 1)

    @cached_property
    def cell_of(self) -> np.ndarray:
        """The number of each row's cell. On a grid too large for that, filled cells are counted."""
        if self.size < 1 << 62:
            return self.coordinates @ np.cumprod((1, *self.shape))[:-1]
        return number_rows(self.coordinates)

    @cached_property
    def order(self) -> np.ndarray:
        """The rows, cell by cell."""
        return self.cell_of.argsort(kind="stable")

    @cached_property
    def starts(self) -> np.ndarray:
        """Where each filled cell begins in `order`."""
        cells = self.cell_of[self.order]
        return np.append(True, cells[1:] != cells[:-1]).nonzero()[0]

    @cached_property
    def counts(self) -> np.ndarray:
        """The number of rows in each filled cell."""
        return np.append(self.starts[1:], len(self.y)) - self.starts

    def reduce(self, operation: Any, values: np.ndarray) -> np.ndarray:
        """Reduce one value a row to one a filled cell, by a ufunc."""
        return operation.reduceat(values[self.order], self.starts)

    def rows_of(self, filled: np.ndarray) -> list[np.ndarray]:
        """The rows of each filled cell that a mask picks."""
        spans = zip(self.starts[filled].tolist(), self.counts[filled].tolist(), strict=True)
        return [self.order[start : start + count] for start, count in spans]

    def centres(self, coordinates: np.ndarray) -> np.ndarray:
        return self.lower + (coordinates + 0.5) * self.widths

    @cached_property
    def all_coordinates(self) -> np.ndarray:
        """Of every cell, by its number."""
        if self.size > _MAX_CELLS or self.size * len(self.y) > _MAX_CELLS_TIMES_ROWS:
            raise Undefined("the grid has too many cells")
        strides = np.cumprod((1, *self.shape))[:-1]
        return np.arange(self.size)[:, None] // strides % self.blocks

    @cached_property
    def nearest_y(self) -> np.ndarray:
        """For every cell, the y of the row nearest its centre, from whichever cell."""
        return self.y[nearest_rows(self.X.T.copy(), self.centres(self.all_coordinates))]
