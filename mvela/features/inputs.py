"""Checks of the arrays and the box that features are computed from."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from mvela.features.catalogue import MAX_COLUMNS, MAX_ROWS
from mvela.features.landscape import MAX_MAGNITUDE, Box

_USE_ANALYZE = "mvela.analyze takes samples with categories, inactive values and failures"


def checked_arrays(X: ArrayLike, y: ArrayLike) -> tuple[np.ndarray, np.ndarray]:
    """Return copies of `X` and `y` as a matrix and a vector of finite floats."""
    matrix, costs = _numbers("X", X, _USE_ANALYZE), _numbers("y", y, _USE_ANALYZE)
    if matrix.ndim != 2 or matrix.shape[1] == 0:
        raise ValueError(f"X must have the shape (rows, columns), got {matrix.shape}.")
    if costs.shape not in ((len(matrix),), (len(matrix), 1)):
        raise ValueError(
            f"y must hold one value for each of {len(matrix)} rows, got {costs.shape}."
        )
    if len(matrix) > MAX_ROWS or matrix.shape[1] > MAX_COLUMNS:
        raise ValueError(
            f"X has the shape {matrix.shape}, but features take at most {MAX_ROWS:,} rows and "
            f"{MAX_COLUMNS:,} columns; use a subsample."
        )
    return matrix, costs.ravel()


def checked_box(bounds: Any, X: np.ndarray) -> Box:
    remedy = f"give (lower, upper), each one number or {X.shape[1]}"
    try:
        lower, upper = (np.broadcast_to(np.array(side), X.shape[1]) for side in bounds)
    except (TypeError, ValueError):
        raise ValueError(f"bounds is {bounds!r}; {remedy}.") from None
    lower, upper = _numbers("bounds", [lower, upper], remedy)
    if (lower > upper).any():
        raise ValueError(f"bounds has a lower bound above its upper one: {bounds!r}; {remedy}.")
    if (outside := (lower > X) | (upper < X)).any():
        row, column = np.argwhere(outside)[0].tolist()
        raise ValueError(
            f"X[{row}, {column}] is {X[row, column]}, outside the bounds {lower[column]} and "
            f"{upper[column]}; widen bounds or leave the row out."
        )
    return Box(lower, upper)


def _numbers(name: str, given: ArrayLike, remedy: str) -> np.ndarray:
    try:
        array = np.array(given, dtype=float, order="C")
    except (TypeError, ValueError) as error:
        raise ValueError(f"{name} must hold numbers only ({error}); {remedy}.") from None
    if not (usable := np.abs(array) <= MAX_MAGNITUDE).all():
        place = np.argwhere(~usable)[0].tolist()
        raise ValueError(
            f"{name}{place} is {array[tuple(place)]}, but values must be finite and within "
            f"±{MAX_MAGNITUDE:g}; {remedy}."
        )
    array += 0.0  # turns -0.0 into 0.0, so that equal rows have equal bytes
    return array
