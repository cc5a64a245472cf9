"""The Markov chain that moves from each cell to its better neighbours, and where it ends.

A cell without a better neighbour is *stuck*, and wanders among its equals. Touching stuck cells
form a plateau. One with no way down is an attractor. Every other move goes downhill, so the chances
of ending in each attractor follow exactly from one pass over the cells by rising value.
"""

import math
from collections.abc import Collection
from typing import NamedTuple

import numba
import numpy as np

from mvela.features.cells.grid import Blocks, Grid, grid_of
from mvela.features.declarations import Family
from mvela.features.landscape import Landscape
from mvela.features.result import Undefined

APPROACHES = {"min": "their best y", "mean": "their mean y", "near": "the y nearest their centre"}
_MAX_LINKS = 50_000_000
_MAX_CHANCES = 30_000_000  # cells times attractors
_TIE = 1e-9
_ROUNDING = 1e-12


class Links(NamedTuple):
    """Cell c touches the cells `targets[starts[c] : starts[c + 1]]`, itself among them."""

    starts: np.ndarray
    targets: np.ndarray


class Flow(NamedTuple):
    grid: Grid
    links: Links
    heights: np.ndarray  # the value of each cell
    order: np.ndarray  # the cells by rising value
    attractor_of: np.ndarray  # for each cell, the attractor that it is part of, or -1
    depths: np.ndarray  # the value of each attractor, rising
    chances: np.ndarray  # (cells, attractors): of ending there

    def basins(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """For each attractor, the cells that can end there, that must, and that most likely do."""
        reaches = self.chances > 0
        only = reaches[reaches.sum(axis=1) == 1]
        likeliest = self.chances >= self.chances.max(axis=1)[:, None] - _TIE
        return reaches.sum(axis=0), only.sum(axis=0), 1 / likeliest.sum(axis=1) @ likeliest


def by_approach(families: Collection[Family]) -> tuple[Family, ...]:
    """Repeat the features for each way of giving a cell its value."""
    return tuple(
        Family(
            f"{approach}.{family.name}",
            f"{family.meaning} Cells take {value}.",
            family.y,
            "uniform" if approach == "near" else family.X,
        )
        for approach, value in APPROACHES.items()
        for family in families
    )


def flows(landscape: Landscape, wanted: Collection[str], blocks: Blocks) -> dict[str, Flow]:
    """The flow for each approach that a wanted name starts with."""
    asked = {name.partition(".")[0] for name in wanted}
    return {a: landscape.shared(_flow, blocks, a) for a in APPROACHES if a in asked}


def _flow(landscape: Landscape, blocks: Blocks, approach: str) -> Flow:
    grid, links = grid_of(landscape, blocks), landscape.shared(_links, blocks)
    heights = _heights(grid, approach)
    plateau_of, closed = _plateaus(heights, *links)
    order = np.lexsort((plateau_of, heights))  # at each height, the ways down come first
    attractor_of, depths = _number_attractors(order, heights, plateau_of, closed)
    if grid.size * len(depths) > _MAX_CHANCES:
        raise Undefined("the grid has too many cells and attractors")
    chances = _absorb(order, heights, plateau_of, attractor_of, len(depths), *links)
    return Flow(grid, links, heights, order, attractor_of, depths, chances)


def _heights(grid: Grid, approach: str) -> np.ndarray:
    """An empty cell takes the sample's worst y."""
    if approach == "near":
        return grid.nearest_y
    heights = np.full(len(grid.all_coordinates), grid.y.max())
    filled = grid.cell_of[grid.order[grid.starts]]
    heights[filled] = grid.reduce(np.minimum, grid.y)
    if approach == "mean":
        heights[filled] += grid.reduce(np.add, grid.y - heights[grid.cell_of]) / grid.counts
        # Means that differ only by rounding are equal, or plateaus would depend on the units of y.
        order = heights.argsort()
        rising = heights[order]
        new = np.append(True, rising[1:] - rising[:-1] > _ROUNDING * (rising[-1] - rising[0]))
        heights[order] = rising[new][new.cumsum() - 1]
    return heights


def _links(landscape: Landscape, blocks: Blocks) -> Links:
    grid = grid_of(landscape, blocks)
    if math.prod(3 * size - 2 for size in grid.shape) > _MAX_LINKS:
        raise Undefined("the grid has too many cells")
    links = Links(np.arange(2), np.zeros(1, np.uint32))
    for size in grid.shape:
        links = Links(*_add_axis(*links, size))
    return links


@numba.njit(cache=True)
def _add_axis(starts: np.ndarray, targets: np.ndarray, size: int) -> tuple[np.ndarray, np.ndarray]:
    """The links of `size` layers of a grid."""
    cells = len(starts) - 1
    new_starts = np.zeros(size * cells + 1, np.int64)
    new_targets = np.empty((3 * size - 2) * len(targets), np.uint32)
    filled = 0
    for layer in range(size):
        for cell in range(cells):
            for other in range(max(layer - 1, 0), min(layer + 2, size)):
                for target in targets[starts[cell] : starts[cell + 1]]:
                    new_targets[filled] = other * cells + target
                    filled += 1
            new_starts[layer * cells + cell + 1] = filled
    return new_starts, new_targets


@numba.njit(cache=True)
def _plateaus(
    heights: np.ndarray, starts: np.ndarray, targets: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Return each stuck cell's plateau, named by its first cell, and which are closed."""
    cells = len(heights)
    stuck, closed = np.ones(cells, np.bool_), np.ones(cells, np.bool_)
    for cell in range(cells):
        for other in targets[starts[cell] : starts[cell + 1]]:
            if heights[other] < heights[cell]:
                stuck[cell] = False
                break
    plateau_of, waiting = np.full(cells, -1), np.empty(cells, np.int64)
    for first in range(cells):
        if not stuck[first] or plateau_of[first] >= 0:
            continue
        plateau_of[first], waiting[0], count = first, first, 1
        while count:
            count -= 1
            cell = waiting[count]
            for other in targets[starts[cell] : starts[cell + 1]]:
                if heights[other] == heights[first] and not stuck[other]:
                    closed[first] = False
                elif stuck[other] and plateau_of[other] < 0:
                    plateau_of[other], waiting[count] = first, other
                    count += 1
    return plateau_of, closed


def _number_attractors(
    order: np.ndarray, heights: np.ndarray, plateau_of: np.ndarray, closed: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    firsts = order[(plateau_of[order] == order) & closed[order]]
    numbers = np.full(len(order) + 1, -1)  # the last entry serves the cells on no plateau
    numbers[firsts] = np.arange(len(firsts))
    return numbers[plateau_of], heights[firsts]


@numba.njit(cache=True)
def _absorb(
    order: np.ndarray,
    heights: np.ndarray,
    plateau_of: np.ndarray,
    attractor_of: np.ndarray,
    attractors: int,
    starts: np.ndarray,
    targets: np.ndarray,
) -> np.ndarray:
    chances = np.zeros((len(order), attractors))
    place = np.full(len(order), -1)
    position = 0
    while position < len(order):
        cell, end = order[position], position + 1
        if attractor_of[cell] >= 0:
            chances[cell, attractor_of[cell]] = 1.0
        elif plateau_of[cell] < 0:
            total = 0.0
            for other in targets[starts[cell] : starts[cell + 1]]:
                gain = heights[cell] - heights[other]
                if gain > 0:
                    total += gain
                    for attractor in range(attractors):
                        chances[cell, attractor] += gain * chances[other, attractor]
            for attractor in range(attractors):
                chances[cell, attractor] /= total
        else:
            while end < len(order) and plateau_of[order[end]] == plateau_of[cell]:
                end += 1
            _leave_plateau(order[position:end], heights, starts, targets, place, chances)
        position = end
    return chances


@numba.njit(cache=True)
def _leave_plateau(
    cells: np.ndarray,
    heights: np.ndarray,
    starts: np.ndarray,
    targets: np.ndarray,
    place: np.ndarray,
    chances: np.ndarray,
) -> None:
    """Give each cell of an open plateau the mean of its equal neighbours' chances."""
    count, links = len(cells), 0
    for i in range(count):
        place[cells[i]] = i
        links += starts[cells[i] + 1] - starts[cells[i]]
    ends, inner = np.zeros(count + 1, np.int64), np.empty(links, np.int64)
    degrees, exits = np.zeros(count), np.zeros((chances.shape[1], count))
    for i in range(count):
        ends[i + 1] = ends[i]
        for other in targets[starts[cells[i]] : starts[cells[i] + 1]]:
            if heights[other] != heights[cells[i]]:
                continue
            degrees[i] += 1
            if place[other] >= 0:  # an earlier plateau never touches this one
                inner[ends[i + 1]] = place[other]
                ends[i + 1] += 1
            else:
                for attractor in range(len(exits)):
                    exits[attractor, i] += chances[other, attractor]
    for attractor in range(len(exits)):
        size = exits[attractor].max()
        if size > 0:
            solution = _solve_laplacian(degrees, ends, inner, exits[attractor], size)
            for i in range(count):  # every cell reaches every exit, whatever the rounding
                chances[cells[i], attractor] = max(solution[i], _ROUNDING**2) * size


@numba.njit(cache=True)
def _solve_laplacian(
    degrees: np.ndarray, ends: np.ndarray, inner: np.ndarray, right: np.ndarray, size: float
) -> np.ndarray:
    """Solve (degrees - adjacency) x = right / size to rounding, by conjugate gradients."""
    count = len(right)
    x, residual, direction, image = np.zeros(count), np.empty(count), np.zeros(count), right.copy()
    error, previous = 0.0, 1.0
    for i in range(count):
        residual[i] = right[i] / size
        error += residual[i] ** 2
    while error > 1e-28:
        for i in range(count):
            direction[i] = residual[i] + error / previous * direction[i]
        curvature = 0.0
        for i in range(count):
            image[i] = degrees[i] * direction[i]
            for link in range(ends[i], ends[i + 1]):
                image[i] -= direction[inner[link]]
            curvature += direction[i] * image[i]
        step, previous, error = error / curvature, error, 0.0
        for i in range(count):
            x[i] += step * direction[i]
            residual[i] -= step * image[i]
            error += residual[i] ** 2
    return x
