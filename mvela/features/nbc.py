"""Nearest-better clustering (Kerschke et al. 2015): does the landscape have one funnel or many?"""

import math

import numpy as np

from mvela.features.declarations import Family, Option
from mvela.features.landscape import Landscape
from mvela.features.neighbours import distances_between
from mvela.features.result import CONSTANT_Y, Undefined, Values, ratio

COST = "O(n² d)"
_BOTH = "the distances to the nearest row and to the nearest better row."
FEATURES = (
    Family("nn_nb.{sd,mean}_ratio", f"Ratio of the {{0}}s of {_BOTH}", "monotone", "uniform"),
    Family("nn_nb.cor", f"Correlation of {_BOTH}", "monotone", "uniform"),
    Family(
        "dist_ratio.coeff_var",
        f"Coefficient of variation of the ratio of {_BOTH}",
        "monotone",
        "uniform",
    ),
    Family(
        "nb_fitness.cor",
        "Correlation of y with how often a row is another's nearest better one.",
        "affine",
        "uniform",
    ),
)
OPTIONS: dict[str, Option] = {}
_ROUNDING = 1e-12


def compute(landscape: Landscape, wanted: tuple[str, ...]) -> Values:
    distinct = landscape.distinct
    X, n = distinct.X, len(distinct.y)
    if n < 2:
        raise Undefined("needs 2 distinct rows")
    if distinct.flat:
        raise Undefined(CONSTANT_Y)

    _, nearest, better = distinct.neighbours
    near = distances_between(X, X[nearest])
    far = distances_between(X, X[np.where(better < 0, nearest, better)])
    if not near.all():
        raise Undefined("some rows are too close to measure their distance")
    table = np.array([near, far, near / far, np.bincount(better[better >= 0], minlength=n)])
    means = table.mean(axis=1)
    table -= means[:, None]
    covariance = table @ table.T / (n - 1)
    # On a grid, equal distances differ by rounding, which is no spread.
    sd_near, sd_far, sd_share, sd_indegree = (
        sd if (sd := math.sqrt(variance)) > _ROUNDING * mean else 0.0
        for variance, mean in zip(covariance.diagonal().tolist(), means.tolist(), strict=True)
    )
    return {
        "nn_nb.sd_ratio": ratio(sd_near, sd_far, "all nearest-better distances are equal"),
        "nn_nb.mean_ratio": means[0] / means[1],
        "nn_nb.cor": ratio(covariance[0, 1], sd_near * sd_far, "the distances do not vary"),
        "dist_ratio.coeff_var": sd_share / means[2],
        "nb_fitness.cor": ratio(
            table[3] @ distinct.standard_y / (n - 1), sd_indegree, "all in-degrees are equal"
        ),
    }
