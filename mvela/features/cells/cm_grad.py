"""Gradient homogeneity (Kerschke et al. 2014): do the slopes within a cell point the same way?"""

import numpy as np

from mvela.features.cells.grid import BLOCKS, Blocks, grid_of
from mvela.features.declarations import Family
from mvela.features.landscape import Landscape
from mvela.features.neighbours import find_neighbours
from mvela.features.result import Values
from mvela.features.summaries import summarise

COST = "O(n m d), for m rows a cell"
FEATURES = (
    Family(
        "{mean,sd}",
        "{0} over cells of the length of the mean unit vector uphill between nearest rows.",
        "monotone",
        "uniform",
    ),
)
OPTIONS = {"blocks": BLOCKS}


def compute(landscape: Landscape, wanted: tuple[str, ...], blocks: Blocks) -> Values:
    grid = grid_of(landscape.distinct, blocks)  # a repeated row would be its own neighbour
    X, y, usable = grid.X, grid.y, grid.counts >= 3
    neighbour = np.arange(len(y))
    for rows in grid.rows_of(usable):
        neighbour[rows] = rows[find_neighbours(X[rows], y[rows]).nearest]
    steps = (X[neighbour] - X) / grid.widths.max()
    lengths = np.linalg.norm(steps, axis=1)
    uphill = steps * (np.sign(y[neighbour] - y) / np.where(lengths > 0, lengths, 1.0))[:, None]
    homogeneity = np.linalg.norm(grid.reduce(np.add, uphill), axis=1) / grid.counts
    return summarise("{}", homogeneity[usable], ("mean", "sd"), "cell with 3 distinct rows")
