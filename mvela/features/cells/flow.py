"""The Markov chain that moves from each cell to its better neighbours, and where it ends."""

import math
from collections.abc import Callable, Collection
from typing import NamedTuple

import numpy as np

from mvela.features.cells.chain import absorb, add_axis, find_plateaus
from mvela.features.cells.grid import Blocks, Grid, grid_of
from mvela.features.declarations import Family
from mvela.features.landscape import Landscape
from mvela.features.result import Undefined, Values

APPROACHES = {"min": "their best y", "mean": "their mean y", "near": "the y nearest their centre"}
_MAX_LINKS = 10_000_000
_MAX_CHANCES = 30_000_000  # cells times attractors
_MAX_OPERATIONS = 2e9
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


def measure_flows(
    landscape: Landscape,
    wanted: tuple[str, ...],
    blocks: Blocks,
    measure: Callable[[str, Flow], Values],
) -> Values:
    """Apply `measure` to the flow of each approach that a wanted name starts with."""
    values: Values = {}
    for approach in APPROACHES:
        if names := [name for name in wanted if name.startswith(approach)]:
            try:
                found = measure(approach, landscape.shared(_flow, blocks, approach))
                values |= {f"{approach}.{name}": value for name, value in found.items()}
            except Undefined as reason:
                values |= dict.fromkeys(names, str(reason))
    return values


def _flow(landscape: Landscape, blocks: Blocks, approach: str) -> Flow:
    grid, links = grid_of(landscape, blocks), landscape.shared(_links, blocks)
    heights = _heights(grid, approach)
    plateau_of, closed = find_plateaus(heights, *links)
    order = np.lexsort((plateau_of, heights))  # at each height, the ways down come first
    attractor_of, depths = _number_attractors(order, heights, plateau_of, closed)
    work = _operations(grid, links, plateau_of, attractor_of) * len(depths)
    if grid.size * len(depths) > _MAX_CHANCES or work > _MAX_OPERATIONS:
        raise Undefined("the grid has too many cells and attractors")
    chances = absorb(order, heights, plateau_of, attractor_of, len(depths), *links)
    return Flow(grid, links, heights, order, attractor_of, depths, chances)


def _operations(
    grid: Grid, links: Links, plateau_of: np.ndarray, attractor_of: np.ndarray
) -> float:
    """Roughly, for one attractor: a vectorised pass over all links, and many over open plateaus."""
    wandering = ((plateau_of >= 0) & (attractor_of < 0)).nonzero()[0]
    plateaus = plateau_of[wandering]
    passes = np.minimum(np.bincount(plateaus)[plateaus], 10 * max(grid.shape))
    return len(links.targets) / 8 + passes @ (links.starts[wandering + 1] - links.starts[wandering])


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
        links = Links(*add_axis(*links, size))
    return links


def _number_attractors(
    order: np.ndarray, heights: np.ndarray, plateau_of: np.ndarray, closed: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    firsts = order[(plateau_of[order] == order) & closed[order]]
    numbers = np.full(len(order) + 1, -1)  # the last entry serves the cells on no plateau
    numbers[firsts] = np.arange(len(firsts))
    return numbers[plateau_of], heights[firsts]
