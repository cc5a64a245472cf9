"""Nearest-better clustering (Kerschke et al. 2015): does the landscape have one funnel or many?"""

import math
from collections.abc import Collection

import numpy as np

from mvela.features.landscape import Landscape
from mvela.features.neighbours import distances_between
from mvela.features.result import CONSTANT_Y, Values, ratio

NAMES = (
    "nn_nb.sd_ratio",
    "nn_nb.mean_ratio",
    "nn_nb.cor",
    "dist_ratio.coeff_var",
    "nb_fitness.cor",
)
_ROUNDING = 1e-12


def compute(landscape: Landscape, wanted: Collection[str]) -> Values:
    distinct = landscape.distinct
    X, n = distinct.X, len(distinct.y)
    if n < 2:
        return dict.fromkeys(NAMES, "needs 2 distinct rows")
    if distinct.flat:
        return dict.fromkeys(NAMES, CONSTANT_Y)

    _, nearest, better = distinct.neighbours
    near = distances_between(X, X[nearest])
    far = distances_between(X, X[np.where(better < 0, nearest, better)])
    if not near.all():
        return dict.fromkeys(NAMES, "some rows are too close to measure their distance")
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
