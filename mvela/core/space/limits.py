"""How far a range may be widened before its values stop making sense.

A space does not say which values a learner accepts, so the natural limits are read from the bounds
and the name, and err on the safe side. A parameter can state its own, as in
`meta={"limits": [0, None]}`, where None means that there is no limit.
"""

import math
import re
from itertools import pairwise
from numbers import Real
from typing import Literal

import numpy as np

from mvela.core.space.parameters import BOUND_DECIMALS, Number, Parameter

Side = Literal["lower", "upper"]
SIDES: tuple[Side, Side] = ("lower", "upper")

REACH = 0.5  # how far a bound moves, as a share of its range
_LEAST_ROOM = 0.1  # of the range; a bound that is nearer to its limit counts as being at the limit
_APPROACH = 0.1  # of its distance to a limit, which a float keeps: a dropout of 1 is not legal
_LARGEST_FACTOR = 100  # by which a bound on a log scale moves
_LARGEST_COUNT_FACTOR = 4  # by which a count grows, since the time of a trial often grows with it
_FEWEST_LEVELS, _MOST_NEW_LEVELS = 3, 4
_SMALLEST_FLOAT = 10.0 ** (1 - BOUND_DECIMALS)

# On a log scale, these names are strengths of a penalty or of a kernel, and may exceed 1.
_STRENGTHS = {"c", "cost", "alpha", "lambda", "gamma", "sigma", "l1", "l2", "reg", "penalty"}
_SHARES = {"ratio", "share", "fraction", "prob", "probability", "rate", "discount"}
# Many counts must be at least 2, such as that of leaves or of clusters. These may be 1.
_COUNTS_FROM_ONE = re.compile(r"depth|layer|neighbo|(?<!max_)leaf|child|bucket|degree|block")
_HIGHEST_BY_WORD = {"percent": 100, "percentile": 100, "pct": 100, "bin": 255, "bins": 255}


def range_of(parameter: Parameter) -> list[float] | None:
    """The two bounds of a number, or the levels of an ordinal of rising numbers; else None."""
    if isinstance(parameter, Number):
        return [parameter.decode(parameter.lower), parameter.decode(parameter.upper)]
    levels = parameter.choices
    are_numbers = all(type(level) in (int, float) and math.isfinite(level) for level in levels)
    if not (parameter.ordered and are_numbers and len(levels) >= _FEWEST_LEVELS):
        return None
    return levels if all(low < high for low, high in pairwise(levels)) else None


def widened_range(parameter: Parameter, side: Side) -> list[float] | None:
    """The range with one bound moved outwards, or None if that bound is at a natural limit."""
    if (old := range_of(parameter)) is None:
        return None
    is_whole = all(isinstance(value, int) for value in old)
    is_log = parameter.log if isinstance(parameter, Number) else _is_geometric(old)
    bound, opposite = (old[0], old[-1]) if side == "lower" else (old[-1], old[0])
    furthest = _furthest(parameter, old, side, is_whole, is_log)
    if is_log:
        furthest = max(furthest, 1 if is_whole else _SMALLEST_FLOAT)

    # Positions are on the range's own scale, with the opposite bound at 0 and this one at 1.
    scale, unscale = (math.log, math.exp) if is_log else (float, float)
    start, width = scale(opposite), scale(bound) - scale(opposite)
    room = (scale(furthest) - start) / width - 1
    if room <= 1e-9 or (room < _LEAST_ROOM and not is_whole):
        return None
    reach = min(REACH, room)
    if is_log:
        factor = _LARGEST_COUNT_FACTOR if is_whole and side == "upper" else _LARGEST_FACTOR
        reach = min(reach, math.log(factor) / abs(width))
    if isinstance(parameter, Number):
        moves = [reach]
    else:
        step = 1 / (len(old) - 1)
        count = min(math.ceil(reach / step - 1e-9), _MOST_NEW_LEVELS)
        moves = [min(step * (1 + number), room) for number in range(count)]

    values = {_tidy(unscale(start + (1 + move) * width), bound, is_whole) for move in moves}
    clamp = max if side == "lower" else min
    new = {clamp(value, furthest) for value in values} - {bound}
    return sorted([opposite, *new] if isinstance(parameter, Number) else [*old, *new])


def _furthest(
    parameter: Parameter, old: list[float], side: Side, is_whole: bool, is_log: bool
) -> float:
    """The outermost value that is safe to try, which is infinite where there is no limit."""
    is_lower = side == "lower"
    if (stated := _stated_limits(parameter)) is not None:
        limit = stated[SIDES.index(side)]
        if limit is None or math.isinf(limit):
            return -math.inf if is_lower else math.inf
        return (math.ceil if is_lower else math.floor)(limit) if is_whole else float(limit)
    name = re.sub(r"(?<=[a-z])(?=[A-Z])", "_", parameter.name.rpartition(":")[2]).lower()
    if is_lower:
        bound, limit = old[0], _lowest(name, old[0], old[-1], is_whole)
    else:
        bound, limit = old[-1], _highest(name, old[0], old[-1], is_log)
    if is_whole or math.isinf(limit) or (is_log and is_lower):
        return limit
    return float(f"{limit + _APPROACH * (bound - limit):.12g}")


def _lowest(name: str, lower: float, upper: float, is_whole: bool) -> float:
    if lower < 0:  # -1 is the lowest correlation, and the usual whole number for "no limit"
        return -1 if lower >= -1 and (is_whole or upper <= 1) else -math.inf
    if is_whole:
        return min(lower, 1 if _COUNTS_FROM_ONE.search(name) else 2)
    return 0


def _highest(name: str, lower: float, upper: float, is_log: bool) -> float:
    words = set(re.split(r"[^a-z0-9]+", name))
    if upper <= 0:
        return 0
    if upper <= 1 and lower >= -1:
        is_strength = is_log and upper > 10 * lower and words & _STRENGTHS and not words & _SHARES
        return math.inf if is_strength else 1
    named = [_HIGHEST_BY_WORD[word] for word in words & _HIGHEST_BY_WORD.keys()]
    return min((limit for limit in named if limit >= upper), default=math.inf)


def _stated_limits(parameter: Parameter) -> list[float | None] | None:
    meta = parameter.source.meta
    if not isinstance(meta, dict) or (limits := meta.get("limits")) is None:
        return None
    is_pair = isinstance(limits, list | tuple) and len(limits) == 2
    if not (is_pair and all(x is None or (isinstance(x, Real) and x == x) for x in limits)):
        raise ValueError(
            f"The limits of {parameter.name!r} are {limits!r}; give the lowest and the highest "
            "legal value, with None for no limit, as in [0, None]."
        )
    return list(limits)


def _is_geometric(levels: list[float]) -> bool:
    """Whether the levels are spaced more evenly on a log scale, as 16, 32, 64 are."""
    if levels[0] <= 0:
        return False
    linear, logarithmic = np.diff(np.array(levels, float)), np.diff(np.log(np.array(levels, float)))
    return bool(logarithmic.std() / logarithmic.mean() < linear.std() / linear.mean())


def _tidy(value: float, bound: float, is_whole: bool) -> float:
    """Round a new value to two digits, or to as many more as keep it well apart from the bound."""
    if is_whole:
        return round(value) if round(value) != bound else int(bound + np.sign(value - bound))
    candidates = (float(f"{value:.{digits}g}") for digits in range(2, 18))
    return next(short for short in candidates if abs(short - value) <= abs(value - bound) / 10)
