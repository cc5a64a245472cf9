"""Statistics of a list of values, under the names that the sets give them."""

import math
from collections.abc import Sequence

import numpy as np

from mvela.features.result import Values

_QUANTILES = {"min": 0.0, "lq": 0.25, "med": 0.5, "median": 0.5, "uq": 0.75, "max": 1.0}
FIVE = ("min", "mean", "median", "max", "sd")


def summarise(
    name: str, values: np.ndarray, statistics: Sequence[str], unit: str, if_none: str = ""
) -> Values:
    """Return each statistic under `name`, in which {} stands for it. `unit` is what has a value."""
    count = len(values)
    if count == 0:
        return {
            name.format(statistic): if_none or f"there is no {unit}" for statistic in statistics
        }
    ordered, total = np.sort(values), values.sum()
    found: Values = {}
    for statistic in statistics:
        value: float | str
        if statistic in _QUANTILES:
            below, share = divmod(_QUANTILES[statistic] * (count - 1), 1)
            value = ordered[int(below)]
            if share:
                value = (1 - share) * ordered[int(below)] + share * ordered[int(below) + 1]
        elif statistic in ("sd", "std"):
            value = deviation(values - total / count) if count > 1 else f"there is only one {unit}"
        else:
            value = total if statistic == "sum" else total / count
        found[name.format(statistic)] = value
    return found


def deviation(centred: np.ndarray) -> float:
    """The standard deviation of at least two centred values, safe from overflow."""
    size = np.abs(centred).max()
    scaled = centred / (size or 1.0)
    return size * math.sqrt(scaled @ scaled / (len(scaled) - 1))
