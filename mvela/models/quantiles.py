"""The scales of features that may be undefined or infinite."""

import numpy as np
from numpy.typing import ArrayLike


def finite_quantiles(X: np.ndarray, levels: ArrayLike) -> np.ndarray:
    """Of each column's finite values, or 0 if it has none; shape (columns, levels)."""
    levels = np.asarray(levels, dtype=float)
    finite = (column[np.isfinite(column)] for column in X.T)
    found = [np.quantile(values if len(values) else [0], levels) for values in finite]
    return np.reshape(found, (X.shape[1], len(levels)))
