"""Angles in cells (Kerschke et al. 2014): do a cell's best and worst rows lie on opposite sides?"""

import numpy as np

from mvela.features.cells.grid import BLOCKS, Blocks, grid_of
from mvela.features.declarations import Family
from mvela.features.landscape import Landscape
from mvela.features.result import CONSTANT_Y, Values
from mvela.features.summaries import summarise

COST = "O(n d + n log n)"
FEATURES = (
    Family(
        "dist_ctr2{best,worst}_{mean,sd}",
        "{1} over filled cells of the distance from the centre to the {0} row.",
        "monotone",
        "shift",
    ),
    Family(
        "angle_{mean,sd}",
        "{0} over filled cells of the angle at the centre between those two rows, in degrees.",
        "monotone",
        "uniform",
    ),
    Family(
        "y_ratio_best2worst_{mean,sd}",
        "{0} over filled cells of their range of y, as a share of the sample's.",
    ),
)
OPTIONS = {"blocks": BLOCKS}
_ROUNDING = 1e-9


def compute(landscape: Landscape, wanted: tuple[str, ...], blocks: Blocks) -> Values:
    grid, y = grid_of(landscape, blocks), landscape.y
    best, worst = (np.lexsort((key, grid.cell_of))[grid.starts] for key in (y, -y))
    centres, unit = grid.centres(grid.coordinates[best]), grid.widths.max()
    arms = (grid.X[[best, worst], :] - centres) / unit
    lengths = np.linalg.norm(arms, axis=2)
    off_centre = lengths > _ROUNDING
    u, w = arms / np.where(off_centre, lengths, 1.0)[:, :, None]
    # Unlike the arc cosine, this is accurate near 0 and 180 degrees.
    halves = np.arctan2(np.linalg.norm(u - w, axis=1), np.linalg.norm(u + w, axis=1))
    measures = {
        "dist_ctr2best": lengths[0] * unit,
        "dist_ctr2worst": lengths[1] * unit,
        "angle": np.degrees(2 * halves) * off_centre.all(axis=0),
        "y_ratio_best2worst": y[:0] if landscape.flat else (y[worst] - y[best]) / np.ptp(y),
    }
    values: Values = {}
    for name, by_cell in measures.items():
        values |= summarise(f"{name}_{{}}", by_cell, ("mean", "sd"), "filled cell", CONSTANT_Y)
    return values
