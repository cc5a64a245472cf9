"""Linear models in cells: how much does the slope change from cell to cell?"""

import numpy as np

from mvela.features.cells.grid import BLOCKS, Blocks, Grid, grid_of
from mvela.features.declarations import Family
from mvela.features.landscape import Landscape
from mvela.features.regression import regress
from mvela.features.result import CONSTANT_Y, Undefined, Values, ratio
from mvela.features.summaries import summarise

COST = "O(n d²)"
_COR = "Mean over pairs of axes of the correlation across cells of"
_RATIO = "Largest over smallest of the axes' standard deviations of"
_MEAN = "Mean of the axes' standard deviations of"
FEATURES = (
    Family("avg_length", "Length of the mean of the cells' slope vectors.", "shift", "shift"),
    Family("avg_length_norm", "Length of the mean of their directions.", "affine", "uniform"),
    Family("length_{mean,sd}", "{0} of the slope vectors' lengths.", "shift", "shift"),
    Family("cor", f"{_COR} the slopes."),
    Family("cor_norm", f"{_COR} the directions.", "affine", "uniform"),
    Family(
        "ratio_{mean,sd}",
        "{0} over cells of the largest absolute slope over the smallest.",
        "affine",
        "uniform",
    ),
    Family("sd_ratio_reg", f"{_RATIO} the slopes.", "affine", "uniform"),
    Family("sd_ratio_norm", f"{_RATIO} the directions.", "affine", "uniform"),
    Family("sd_mean_reg", f"{_MEAN} the slopes.", "shift", "shift"),
    Family("sd_mean_norm", f"{_MEAN} the directions.", "affine", "uniform"),
)
OPTIONS = {"blocks": BLOCKS}
_ROUNDING = 1e-9


def compute(landscape: Landscape, wanted: tuple[str, ...], blocks: Blocks) -> Values:
    grid = grid_of(landscape, blocks)
    if landscape.flat:
        raise Undefined(CONSTANT_Y)
    z = landscape.standard_y
    slopes = _slopes(grid, z)
    unit = np.ptp(grid.y) / np.ptp(z) / grid.widths.max()  # of these slopes, in those of y and X
    lengths = np.linalg.norm(slopes, axis=1)
    directions = slopes[lengths > 0] / lengths[lengths > 0, None]
    sizes = np.abs(slopes[slopes.all(axis=1)])
    ratios = sizes.max(axis=1) / sizes.min(axis=1)

    agreement = float(np.linalg.norm(directions.sum(axis=0)))
    values: Values = {
        "avg_length": np.linalg.norm(slopes.mean(axis=0)) * unit,
        "avg_length_norm": ratio(agreement, len(directions), "y is level in every cell"),
        **summarise("length_{}", lengths * unit, ("mean", "sd"), "cell with a fit"),
        **summarise("ratio_{}", ratios, ("mean", "sd"), "cell without a slope of 0"),
    }
    values["cor"], values["sd_ratio_reg"], values["sd_mean_reg"] = _spread(slopes, unit)
    values["cor_norm"], values["sd_ratio_norm"], values["sd_mean_norm"] = _spread(directions, 1.0)
    return values


def _slopes(grid: Grid, z: np.ndarray) -> np.ndarray:
    """One row for each cell that fixes a plane, over the columns that vary within some cell."""
    varies = grid.reduce(np.maximum, grid.X) > grid.reduce(np.minimum, grid.X)
    used = varies.any(axis=0)
    X = grid.X[:, used] / grid.widths.max()
    d = X.shape[1]
    slopes = []
    for rows in grid.rows_of((grid.counts > max(d, 1)) & varies[:, used].all(axis=1) & (d > 0)):
        points, heights = X[rows], z[rows]
        centred = points - points.sum(axis=0) / len(rows)
        fit, plane = regress(centred.T, heights - heights.sum() / len(rows))
        if fit.rank > d:
            slopes.append(plane)
    if not slopes:
        raise Undefined("no cell has enough rows to fix a plane")
    return np.array(slopes)


def _spread(vectors: np.ndarray, unit: float) -> tuple[float | str, ...]:
    """The mean correlation of the axes, and the ratio and the mean of their deviations."""
    count, d = vectors.shape
    if count < 2:
        return ("needs 2 cells with a slope",) * 3
    centred = vectors - vectors.mean(axis=0)
    sds = np.linalg.norm(centred, axis=0) / np.sqrt(count - 1)
    sds[sds <= _ROUNDING * np.abs(vectors).max(axis=0)] = 0.0
    same = "an axis has the same slope in every cell"
    correlation: float | str = same if d > 1 else "needs 2 columns"
    if d > 1 and sds.all():
        total = (centred / sds).sum(axis=1)  # its variance is the sum of all correlations
        correlation = (total @ total / (count - 1) - d) / (d * (d - 1))
    return correlation, ratio(sds.max(), sds.min(), same), sds.mean() * unit
