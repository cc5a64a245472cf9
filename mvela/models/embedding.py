"""Points of a mixed, conditional space as coordinates whose distances a kernel can use."""

import numpy as np

_ARC = np.pi / 2
_SIDE = 0.5**0.5


def embed(
    positions: np.ndarray, levels: np.ndarray, conditional: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Return the coordinates, and the parameter that each of their columns belongs to.

    Any two categories are 1 apart. A number that can be inactive lies on an arc of length 1 around
    the place for "inactive", so that all its values are equally far from there.

    Parameters
    ----------
    positions : ndarray of shape (n, parameters)
        From 0 to 1 for a number, the index for a category, and NaN where inactive.
    levels : ndarray of int
        A categorical's number of choices, and 0 for any other parameter.
    conditional : ndarray of bool
    """
    numbers = levels == 0
    straight, bent = np.flatnonzero(numbers & ~conditional), np.flatnonzero(numbers & conditional)
    angles = positions[:, bent] * _ARC
    owners = np.repeat(np.arange(len(levels)), levels)
    choices = np.arange(len(owners)) - (np.cumsum(levels) - levels)[owners]
    parts = (
        np.cos(angles) / _ARC,
        np.sin(angles) / _ARC,
        (positions[:, owners] == choices) * _SIDE,
    )
    coordinates = np.concatenate([positions[:, straight], *parts], axis=1)
    coordinates[np.isnan(coordinates)] = 0
    return coordinates, np.concatenate([straight, bent, bent, owners])
