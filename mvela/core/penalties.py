"""Tell a penalty, such as 1e10 for a bad setting, from an ordinary value.

Left as it is, a penalty sets the scale of every model and feature, and hides all differences among
the ordinary values. So it counts as a failure. The rule is strict, because an objective with a
heavy tail has wide gaps too: there, the values beyond a gap lie far apart themselves.
"""

import math

import numpy as np

_SMALLEST = 500.0  # since a classifier's plateau at chance is also a tight group beyond a gap
_GAP = 4.0  # times the size of the ordinary values
_GAP_FOR_FEW = 100.0  # the same for one or two values, which may be the end of a heavy tail
_CLOSE = 0.01  # two values so close together, or one so close to a power of ten, are no accident
_ZERO = 1e-6
_TIGHTNESS = 3  # a group that is as wide as its gap needs a gap 2 ** 3 times as wide


def is_penalty(costs: np.ndarray) -> np.ndarray:
    """Whether each cost is a penalty: one of a tight group, far worse than all the other costs.

    Lower costs are better. NaN and infinity are failures already, and are no penalties.

    >>> is_penalty(np.array([0.3, 1e3, 12.0, np.nan, 40.0, 1e300])).tolist()
    [False, True, False, False, False, True]
    >>> bool(is_penalty(10.0 ** np.arange(20)).any())
    False
    """
    finite = np.isfinite(costs)
    ordinary = np.sort(costs[finite])
    while (count := _count_below_penalties(ordinary)) < len(ordinary):  # there may be several tiers
        rest = ordinary[:count]
        if ordinary[count] / _GAP_FOR_FEW < rest[-1] and _count_below_penalties(rest) < count:
            break  # one step of a ladder, such as the powers of ten
        ordinary = rest
    return finite & (costs > ordinary.max(initial=-np.inf))


def penalties_as_failures(costs: np.ndarray) -> np.ndarray:
    """The costs as solvers model them, with infinity for each failure and each penalty."""
    return np.where(is_penalty(costs) | np.isnan(costs), np.inf, costs)


def _count_below_penalties(costs: np.ndarray) -> int:
    """How many of the sorted costs lie below the worst group of penalties, if there is one."""
    if len(costs) < 2 or costs[-1] < _SMALLEST:
        return len(costs)
    # Each entry below is for one gap between neighbours. Halves cannot overflow.
    splits = np.flatnonzero((costs[1:] > costs[:-1]) & (costs[1:] >= _SMALLEST)) + 1
    halves = costs / 2
    best, below, above, worst = halves[0], halves[splits - 1], halves[splits], halves[-1]
    gaps, spreads = above - below, below - best
    sizes = np.maximum(np.maximum(spreads, abs(below)), abs(best))
    counts = len(costs) - splits
    is_near_power = abs(math.remainder(math.log(costs[-1]), math.log(10))) < _CLOSE
    with np.errstate(over="ignore"):
        widths = (worst - above) / gaps  # of the group beyond each gap
        is_deliberate = (counts > 2) | ((widths < _CLOSE) & ((counts == 2) | is_near_power))
        needed = np.where(is_deliberate, _GAP, _GAP_FOR_FEW)
        is_far = gaps / np.maximum(sizes, 0.5) > needed * (1 + widths) ** _TIGHTNESS
    is_far &= (sizes > _ZERO) | (widths < _ZERO)  # any value is far from an optimum of zero
    if _is_round(costs[-1]):  # somebody typed it, so it needs less evidence
        is_far |= (above == worst) & (gaps / _GAP > spreads)
    return int(splits[is_far][-1]) if is_far.any() else len(costs)


def _is_round(value: float) -> bool:
    """Whether it is a number like 1e6, 3600 or 9999."""
    return float(f"{value:.2g}") == value or float(f"{value + 1:.1g}") == value + 1
