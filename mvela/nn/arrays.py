"""The arrays that maps and clouds are made from."""

import numpy as np
from numpy.typing import ArrayLike

from mvela.analysis.encoders import min_max
from mvela.features.inputs import checked_arrays


def unit_arrays(X: ArrayLike, y: ArrayLike) -> tuple[np.ndarray, np.ndarray]:
    """Return `X`, which must lie in the unit cube, and `y` scaled to [0, 1]."""
    points, costs = checked_arrays(X, y)
    if len(costs) == 0:
        raise ValueError("There are no rows; a sample needs a successful trial.")
    if points.min() < 0 or points.max() > 1:
        raise ValueError(
            f"X must lie in the unit cube, but runs from {points.min():g} to {points.max():g}; "
            "scale it by its bounds, as mvela.preprocess does."
        )
    return points, min_max(costs)
