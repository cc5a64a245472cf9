"""The bandwidth of Sheather and Jones for a Gaussian kernel density."""

import math

import numpy as np
from scipy.optimize import brentq

from mvela.core.kernels import compiled

_REACH = 12  # bandwidths; further pairs add nothing


def sheather_jones(z: np.ndarray) -> float:
    """Solve the plug-in equation for values with standard deviation 1."""
    n = len(z)
    values, counts = np.unique(z, return_counts=True)
    lower, upper = np.quantile(z, [0.25, 0.75])
    spread = min(1.0, (upper - lower) / 1.349) if upper - lower > 1e-12 else 1.0

    def roughness(order: int, width: float) -> float:
        return _pair_sum(values / width, counts, order) / (n * (n - 1) * width ** (order + 1))

    fourth = roughness(4, 1.24 * spread * n ** (-1 / 7))
    sixth = roughness(6, 1.23 * spread * n ** (-1 / 9))
    pilot = 1.357 * (fourth / -sixth) ** (1 / 7)

    def excess(width: float) -> float:
        return (2 * math.sqrt(math.pi) * n * roughness(4, pilot * width ** (5 / 7))) ** -0.2 - width

    # The excess is positive for narrow widths and negative for wide ones, so this ends.
    ends = [0.1144 * spread * n**-0.2, 1.144 * spread * n**-0.2]
    side = 1
    while excess(ends[0]) * excess(ends[1]) > 0:
        ends[side] *= 1.2 if side else 1 / 1.2
        side = 1 - side
    return brentq(excess, *ends, xtol=1e-12 * spread)


@compiled()
def _pair_sum(rising: np.ndarray, counts: np.ndarray, order: int) -> float:
    """The normal density's 4th or 6th derivative, summed over the differences of ordered pairs."""
    total = 0.0
    for i in range(len(rising)):
        for j in range(i, len(rising)):
            s = (rising[j] - rising[i]) ** 2
            if s > _REACH**2:
                break
            hermite = (s - 6) * s + 3 if order == 4 else ((s - 15) * s + 45) * s - 15
            total += (1 if i == j else 2) * counts[i] * counts[j] * hermite * math.exp(-s / 2)
    return total / math.sqrt(2 * math.pi)
