"""The distribution of y (Mersmann et al. 2011)."""

import math

import numpy as np

from mvela.core.kernels import kernel
from mvela.features.declarations import SHARE, Family, Option, among, whole
from mvela.features.landscape import Landscape
from mvela.features.result import CONSTANT_Y, Values

COST = "O(n)"
FEATURES = (
    Family("skewness", "Skewness of y."),
    Family("kurtosis", "Excess kurtosis of y."),
    Family("number_of_peaks", "Peaks in a kernel density of y."),
)
OPTIONS = {
    "type": Option(
        3,
        "1 scales the moments by the population's deviation, 3 by the sample's; 2 corrects bias.",
        whole(1, 3),
    ),
    "bandwidth": Option(
        "scott",
        'Or "sheather_jones", which also counts clumps in a tail.',
        among("scott", "sheather_jones"),
    ),
    "peak_mass": Option(0.01, "The mass that a peak must exceed.", SHARE),
}
_GRID = 512
_REACH = 9  # bandwidths; further out a kernel is below 1e-17 of its height


def compute(
    landscape: Landscape, wanted: tuple[str, ...], type: int, bandwidth: str, peak_mass: float
) -> Values:
    if landscape.flat:
        return {"skewness": CONSTANT_Y, "kurtosis": CONSTANT_Y, "number_of_peaks": 1}
    z = landscape.standard_y
    values = _shape(z, type)
    if "number_of_peaks" not in wanted:
        return values
    if bandwidth == "scott":
        values["number_of_peaks"] = _count_peaks(z * len(z) ** 0.2, peak_mass)
        return values

    from mvela.features.bandwidth import sheather_jones

    width = sheather_jones(z)
    values["number_of_peaks"] = "the bandwidth is too narrow for the range of y"
    if np.ptp(z) / width < _REACH * _GRID:
        values["number_of_peaks"] = _count_peaks(z / width, peak_mass)
    return values


def _shape(z: np.ndarray, type: int) -> Values:
    squares, n = z * z, len(z)
    third, fourth = squares @ z / n, squares @ squares / n
    if type == 3:
        return {"skewness": third, "kurtosis": fourth - 3}
    skewness, kurtosis = third * (n / (n - 1)) ** 1.5, fourth * (n / (n - 1)) ** 2 - 3
    if type == 1:
        return {"skewness": skewness, "kurtosis": kurtosis}
    values: Values = {"skewness": "needs 3 rows", "kurtosis": "needs 4 rows"}
    if n > 2:
        values["skewness"] = skewness * math.sqrt(n * (n - 1)) / (n - 2)
    if n > 3:
        values["kurtosis"] = ((n + 1) * kurtosis + 6) * (n - 1) / ((n - 2) * (n - 3))
    return values


def _count_peaks(z: np.ndarray, least_mass: float) -> int:
    """Count the stretches between valleys of the density that hold enough mass; bandwidth 1."""
    start = z.min() - 3
    step = (z.max() + 3 - start) / (_GRID - 1)
    density = _density(z - start, step)
    inner = density[1:-1]
    valleys = np.flatnonzero((inner < density[:-2]) & (inner <= density[2:])) + 1
    edges = np.concatenate([[0], valleys, [_GRID]])
    lengths = edges[1:] - edges[:-1]
    masses = np.add.reduceat(density, edges[:-1]) / lengths * (lengths - 1) * step
    return int(np.count_nonzero(masses > least_mass))


@kernel(steps=lambda offsets, step: 3 * len(offsets) * min(_REACH / step, _GRID))
def _density(offsets: np.ndarray, step: float) -> np.ndarray:
    """The Gaussian kernel density, with bandwidth 1, at the grid points 0, step, 2 step, ...

    At k steps from a grid point that is a away from the kernel's centre, the kernel equals
    exp(-a²/2) exp(-a step)^k exp(-(k step)²/2), so each value costs products instead of an exp.
    """
    reach = min(int(_REACH / step) + 2, _GRID)
    bell = np.empty(reach)
    for k in range(reach):
        bell[k] = math.exp(-0.5 * np.square(k * step)) / (len(offsets) * math.sqrt(2 * math.pi))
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
