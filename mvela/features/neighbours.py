"""Nearest rows, nearest better rows and the nearest-neighbour tour, from one sweep.

The tour measures each pair of rows exactly once, so the neighbours come with it, in O(n) memory.

A candidate is one integer, its *key*: the squared distance's leading bits above the row's index.
The smallest key is then the nearest row, distances that agree to about ten digits tie, as on a
rescaled grid they should, and a tie goes to the lowest index.
"""

from typing import NamedTuple

import numpy as np

from mvela.core.kernels import kernel
from mvela.features.distances import squared_distances

_INDEX_BITS = 17  # holds the catalogue's MAX_ROWS
_INDEX_MASK = (1 << _INDEX_BITS) - 1
_NOBODY = np.iinfo(np.int64).max


class Neighbours(NamedTuple):
    tour: np.ndarray  # from row 0, always on to the nearest unvisited row
    nearest: np.ndarray
    nearest_better: np.ndarray  # among equals for a best row; -1 for a sole best row


def find_neighbours(X: np.ndarray, y: np.ndarray) -> Neighbours:
    """Sweep at least two rows."""
    # A row counts as better when its y is below this bar, which lets the best rows see each other.
    bars = np.maximum(y, np.nextafter(y.min(), np.inf))
    return Neighbours(*_sweep(X.T.copy(), y.copy(), bars))


def distances_between(X: np.ndarray, Y: np.ndarray) -> np.ndarray:
    """The distance from each row of `X` to the same row of `Y`."""
    steps = X - Y
    return np.sqrt(np.einsum("ij,ij->i", steps, steps))


@kernel(steps=lambda columns, points: columns.size * len(points))
def nearest_rows(columns: np.ndarray, points: np.ndarray) -> np.ndarray:
    """The index of the nearest among the rows `columns` (d, n) to each of `points` (m, d)."""
    nearest, squares = np.empty(len(points), np.int64), np.empty(columns.shape[1])
    bits = squares.view(np.int64)
    for point in range(len(points)):
        squared_distances(columns, points[point], squares)
        key = _NOBODY
        for i in range(len(bits)):
            key = min(key, _leading_bits(bits[i]) | i)
        nearest[point] = key & _INDEX_MASK
    return nearest


@kernel()
def _leading_bits(bits: int) -> int:
    return (bits + _INDEX_MASK // 2) & ~_INDEX_MASK


@kernel(steps=lambda columns, y, bars: (len(columns) + 8) * len(y) ** 2 / 2)
def _sweep(
    columns: np.ndarray, y: np.ndarray, bars: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    n = len(y)
    tour, nearest, nearest_better = np.empty(n, np.int64), np.arange(n), np.arange(n)
    # The unvisited rows fill the leading slots of these arrays and of the arguments.
    rows, near_keys, better_keys = np.arange(n), np.full(n, _NOBODY), np.full(n, _NOBODY)
    slot_of = np.arange(n)
    squares = np.empty(n)
    bits = squares.view(np.int64)

    row = 0
    for left in range(n - 1, -1, -1):
        tour[n - 1 - left] = row
        slot = slot_of[row]
        point, value, bar = columns[:, slot].copy(), y[slot], bars[slot]
        near_key, better_key = near_keys[slot], better_keys[slot]

        for axis in range(len(point)):  # the last unvisited row takes the freed slot
            columns[axis, slot] = columns[axis, left]
        y[slot], bars[slot], rows[slot] = y[left], bars[left], rows[left]
        near_keys[slot], better_keys[slot] = near_keys[left], better_keys[left]
        slot_of[rows[slot]] = slot

        squared_distances(columns, point, squares[:left])
        next_key = _NOBODY
        for i in range(left):
            distance = _leading_bits(bits[i])
            outward, inward = distance | rows[i], distance | row
            next_key = min(next_key, outward)
            better_key = min(better_key, outward if y[i] < bar else _NOBODY)
            near_keys[i] = min(near_keys[i], inward)
            better_keys[i] = min(better_keys[i], inward if value < bars[i] else _NOBODY)

        nearest[row] = min(near_key, next_key) & _INDEX_MASK
        nearest_better[row] = -1 if better_key == _NOBODY else better_key & _INDEX_MASK
        row = next_key & _INDEX_MASK
    return tour, nearest, nearest_better
