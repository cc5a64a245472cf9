"""Fitness-distance correlation (Jones and Forrest 1995): does y rise away from the best?"""

import math

import numpy as np

from mvela.features.declarations import NUMBER, SHARE, Family, Option, several
from mvela.features.landscape import Landscape
from mvela.features.neighbours import distances_between
from mvela.features.result import Undefined, Values
from mvela.features.summaries import deviation

COST = "O(n d)"
_PAIR = "y and the distance to the best row, over the best rows."
FEATURES = (
    Family("fd_correlation", f"Correlation of {_PAIR}", "affine", "uniform"),
    Family("fd_cov", f"Covariance of {_PAIR}", "shift", "shift"),
    Family(
        "distance_{mean,std}", "{0} of the best rows' distances to the best.", "monotone", "shift"
    ),
    Family("fitness_mean", "Mean y of the best rows.", "none", "affine"),
    Family("fitness_std", "Standard deviation of the best rows' y.", "shift", "affine"),
)
OPTIONS = {
    "share": Option(0.1, "The best rows are this share, rounded up, and their ties.", SHARE),
    "optimum": Option(
        None, "A known best point in the columns of X, to measure distances from.", several(NUMBER)
    ),
}
_ROUNDING = 1e-12


def compute(
    landscape: Landscape, wanted: tuple[str, ...], share: float, optimum: tuple[float, ...] | None
) -> Values:
    X, y = landscape.X, landscape.y
    if optimum is not None and len(optimum) != X.shape[1]:
        raise ValueError(f"fitness_distance's optimum needs {X.shape[1]} numbers, got {optimum}.")
    last = max(math.ceil(share * len(y) * (1 - _ROUNDING)) - 1, 0)
    kept = (y <= np.partition(y, last)[last]).nonzero()[0]
    count = len(kept)
    if count < 2:
        raise Undefined(f"the best {100 * share:g} % of {len(y)} rows are a single row")
    X, y = X[kept], y[kept]
    best = y.argmin()
    distances = distances_between(X, X[best] if optimum is None else np.array(optimum))
    rises = y - y[best]  # exactly 0 where y is level
    mean_distance, mean_rise = distances.sum() / count, rises.sum() / count
    distances -= mean_distance
    rises -= mean_rise
    sd_distance, sd_rise = deviation(distances), deviation(rises)

    correlation: float | str
    if sd_rise == 0:
        correlation = "the best rows have equal y"
    elif sd_distance <= _ROUNDING * mean_distance:
        correlation = "the distances do not vary"
    else:
        correlation = min(max(distances @ (rises / sd_rise) / (count - 1) / sd_distance, -1), 1)
    return {
        "fd_correlation": correlation,
        "fd_cov": distances @ rises / (count - 1),
        "distance_mean": mean_distance,
        "distance_std": sd_distance,
        "fitness_mean": y[best] + mean_rise,
        "fitness_std": sd_rise,
    }
