"""Linear least squares that copes with dependent columns."""

from typing import NamedTuple

import numpy as np

RANK_TOLERANCE = 1e-10
_ROUNDING = 1e-12


class Fit(NamedTuple):
    rank: int  # with the intercept
    squared_error: float


def regress(columns: np.ndarray, z: np.ndarray) -> tuple[Fit, np.ndarray]:
    """Return the least-squares fit of `z` on centred columns, and its slopes.

    Of equally good slopes, these have the smallest norm.
    """
    scales = np.abs(columns).max(axis=1)
    scales[scales == 0] = 1.0  # a square that has underflowed
    scaled = columns / scales[:, None]  # so that the rank does not depend on the columns' units
    weights, _, rank, _ = np.linalg.lstsq(scaled.T, z, rcond=RANK_TOLERANCE)
    residuals = z - weights @ scaled
    slopes = weights / scales
    if rank < min(len(columns), len(z) - 1):
        identifiable = np.linalg.svd(scaled, full_matrices=False)[0][:, :rank] * scales[:, None]
        directions = np.linalg.qr(identifiable)[0]
        slopes = directions @ (slopes @ directions)
    slopes[np.abs(slopes * scales) < _ROUNDING] = 0.0
    return Fit(int(rank) + 1, residuals @ residuals), slopes
