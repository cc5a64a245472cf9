"""The distribution of y (Mersmann et al. 2011)."""

import math
from collections.abc import Collection

import numba
import numpy as np

from mvela.features.landscape import Landscape
from mvela.features.result import CONSTANT_Y, Values

NAMES = ("skewness", "kurtosis", "number_of_peaks")
_GRID = 512
_PEAK_MASS = 0.01
_REACH = 9  # bandwidths; further out a kernel is below 1e-17 of its height


def compute(landscape: Landscape, wanted: Collection[str]) -> Values:
    if landscape.flat:
        return {"skewness": CONSTANT_Y, "kurtosis": CONSTANT_Y, "number_of_peaks": 1}
    z = landscape.standard_y
    squares, n = z * z, len(z)
    values: Values = {"skewness": squares @ z / n, "kurtosis": squares @ squares / n - 3}
    if "number_of_peaks" in wanted:
        values["number_of_peaks"] = _count_peaks(z * n**0.2)  # in units of Scott's bandwidth
    return values


def _count_peaks(z: np.ndarray) -> int:
    """Count the stretches between valleys of the kernel density that hold enough mass."""
    start = z.min() - 3
    step = (z.max() + 3 - start) / (_GRID - 1)
    density = _density(z - start, step)
    inner = density[1:-1]
    valleys = np.flatnonzero((inner < density[:-2]) & (inner <= density[2:])) + 1
    edges = np.concatenate([[0], valleys, [_GRID]])
    lengths = edges[1:] - edges[:-1]
    masses = np.add.reduceat(density, edges[:-1]) / lengths * (lengths - 1) * step
    return int(np.count_nonzero(masses > _PEAK_MASS))


@numba.njit(cache=True)
def _density(offsets: np.ndarray, step: float) -> np.ndarray:
    """The Gaussian kernel density, with bandwidth 1, at the grid points 0, step, 2 step, ...

    At k steps from a grid point that is a away from the kernel's centre, the kernel equals
    exp(-a²/2) exp(-a step)^k exp(-(k step)²/2), so each value costs products instead of an exp.
    """
    reach = min(int(_REACH / step) + 2, _GRID)
    bell = np.empty(reach)
    for k in range(reach):
        bell[k] = math.exp(-0.5 * (k * step) ** 2) / (len(offsets) * math.sqrt(2 * math.pi))
    padded = np.zeros(_GRID + 2 * reach)
    for offset in offsets:
        cell = int(offset / step + 0.5)
        gap = cell * step - offset
        right = left = math.exp(-0.5 * gap * gap)
        rightward = math.exp(-gap * step)
        leftward = 1 / rightward
        centre = np.uint64(cell + reach)  # unsigned indices skip the check for negative ones
        padded[centre] += right * bell[0]
        for k in range(np.uint64(1), np.uint64(reach)):
            right *= rightward
            left *= leftward
            padded[centre + k] += right * bell[k]
            padded[centre - k] += left * bell[k]
    return padded[reach : reach + _GRID]
