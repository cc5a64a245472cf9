"""Plain facts of the sample, its box and its grid."""

import sys

from mvela.features.cells.grid import BLOCKS, Blocks, Grid
from mvela.features.declarations import Family
from mvela.features.landscape import Landscape
from mvela.features.result import Values

COST = "O(n d + n log n)"
FEATURES = (
    Family("dim", "Number of columns.", "monotone", "affine"),
    Family("observations", "Number of rows.", "monotone", "affine"),
    Family("{lower,upper}_{min,max}", "{1} of the {0} bounds.", "monotone", "none"),
    Family("objective_{min,max}", "{0} of y.", "none", "affine"),
    Family("blocks_{min,max}", "{0} of the intervals on an axis.", "monotone", "affine"),
    Family("cells_total", "Number of cells.", "monotone", "affine"),
    Family("cells_filled", "Number of cells that hold a row.", "monotone", "affine"),
    Family("minimize_fun", "0 for a sample that is maximised, otherwise 1.", "monotone", "affine"),
)
OPTIONS = {"blocks": BLOCKS}


def compute(landscape: Landscape, wanted: tuple[str, ...], blocks: Blocks) -> Values:
    grid = landscape.shared(Grid, blocks)
    values: Values = {
        "dim": landscape.X.shape[1],
        "observations": len(landscape.y),
        "blocks_min": min(grid.shape, default=1),
        "blocks_max": max(grid.shape, default=1),
        "cells_total": grid.size if grid.size <= sys.float_info.max else "it exceeds every float",
        "cells_filled": len(grid.starts),
        "minimize_fun": not landscape.negated,
    }
    for name, array in (*landscape.box._asdict().items(), ("objective", landscape.y)):
        values[f"{name}_min"], values[f"{name}_max"] = array.min(), array.max()
    return values
