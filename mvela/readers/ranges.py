"""One parameter's kind, range and scale, from its values or from what a tool declared."""

import math
import re
from itertools import chain
from typing import Any

import ConfigSpace as cs
import numpy as np
from ConfigSpace.hyperparameters import Hyperparameter

from mvela.core.space.parameters import BOUND_DECIMALS, widened_bounds
from mvela.readers.cells import FEW_LEVELS, is_number
from mvela.readers.runs import MAX_BOUND, argument

MAX_CHOICES = 1_000
_MAX_STEPS = 100
_LOG_RATIO = 8  # between the bounds, below which a log scale changes little
_LEARNING_RATE = re.compile(r"(.*[_./:])?(lr|learning_rate)", re.IGNORECASE)
_EXACT_INTEGERS = 2**53


def inferred_parameter(name: str, values: list[Any], notes: list[str]) -> Hyperparameter:
    levels = _with_integers_restored(list(dict.fromkeys(values)))
    if not all(type(x) in (int, float) and (abs(x) <= MAX_BOUND or math.isinf(x)) for x in levels):
        if sum(map(is_number, levels)) > FEW_LEVELS:
            notes.append(f"{name!r} mixes numbers with other values, so each counts as a choice.")
        return _choices(name, sorted(levels, key=_sort_key))
    levels.sort()
    if math.isinf(levels[0]) or math.isinf(levels[-1]):
        return _choices(name, levels, ordered=True)
    low, high, whole = levels[0], levels[-1], all(map(_is_whole, levels))
    consecutive = whole and high - low + 1 == len(levels)
    if len(levels) <= min(FEW_LEVELS, len(values) / 2) and not consecutive:
        return _choices(name, list(map(int if whole else float, levels)), ordered=True)
    return _number(name, low, high, whole, _looks_logarithmic(name, np.array(values, float)), notes)


def declared_parameter(
    name: str, ranges: list[dict[str, Any]], values: list[Any], notes: list[str]
) -> Hyperparameter:
    """The union of all ranges that a study has used for a parameter."""
    if any("choices" in each for each in ranges):
        levels = [*(choice for each in ranges for choice in each.get("choices", ())), *values]
        if all(each.get("ordered") for each in ranges) and all(map(is_number, levels)):
            rounded = (x if isinstance(x, int) else float(f"{x:.12g}") for x in levels)
            return _choices(name, sorted(rounded), ordered=True)
        return _choices(name, levels)
    # A trial that was enqueued by hand may lie outside the range, or between its steps.
    low = min(chain(values, (each["low"] for each in ranges)))
    high = max(chain(values, (each["high"] for each in ranges)))
    if not -MAX_BOUND <= low <= high <= MAX_BOUND:
        raise ValueError(f"{name!r} has a bound beyond ±{MAX_BOUND:g}.")
    whole = all(each["integer"] for each in ranges)
    if len(ranges) > 1:
        notes.append(f"The range of {name!r} changed during the study; the space has the union.")
    if steps := [each["step"] for each in ranges if each["step"]]:
        if len(steps) == len(ranges) and (high - low) / min(steps) < _MAX_STEPS:
            grids = (steps_between(r["low"], r["high"], r["step"], whole) or () for r in ranges)
            levels = [_on_grid(value, whole) for value in {*chain(values, *grids)}]
            return _choices(name, sorted(levels), ordered=True)
        notes.append(f"The step {steps[0]:g} of {name!r} was dropped; it counts as a plain range.")
    return _number(name, low, high, whole, all(each["log"] for each in ranges), notes)


def steps_between(
    low: float, high: float, step: float, whole: bool, most: int = _MAX_STEPS
) -> list[float] | None:
    """The values from `low` up to `high`, or None if there are none or too many."""
    if not (step > 0 and 0 <= (high - low) / step < most):
        return None
    count = math.floor((high - low) / step + 1e-9) + 1
    return [_on_grid(low + index * step, whole) for index in range(count)]


def _on_grid(value: float, whole: bool) -> float:
    """Remove the rounding error that adding up steps leaves."""
    return round(value) if whole else float(f"{round(value, 15):.12g}")


def _with_integers_restored(levels: list[Any]) -> list[Any]:
    """Tables write the integers of a column with blanks as floats, such as 64.0.

    But 1.0 as the only such number among other choices is a share, which 1 would not be.
    """
    written = [level for level in levels if type(level) is float and _is_whole(level)]
    if written in ([], [1.0]):
        return levels
    return [int(x) if type(x) is float and _is_whole(x) else x for x in levels]


def _is_whole(value: Any) -> bool:
    return is_number(value) and abs(value) < _EXACT_INTEGERS and value % 1 == 0


def _sort_key(value: Any) -> tuple[bool, Any]:
    return (False, value) if is_number(value) else (True, str(value))


def _looks_logarithmic(name: str, values: np.ndarray) -> bool:
    """Whether the values are likelier as log-uniform draws than as uniform ones."""
    low, high = values.min(), values.max()
    if low <= 0 or high < _LOG_RATIO * low:
        return False
    if _LEARNING_RATE.fullmatch(name):  # whose values an optimizer may have crowded at the top
        return True
    logs = np.log(values)
    return bool(logs.mean() + math.log(np.ptp(logs)) < math.log(high - low))


def _choices(name: str, levels: list[Any], ordered: bool = False) -> Hyperparameter:
    levels = list(dict.fromkeys(levels))
    if len(levels) > MAX_CHOICES:
        odd = next((level for level in levels if not is_number(level)), levels[0])
        raise ValueError(
            f"{name!r} has {len(levels):,} different values, such as {odd!r}, but a categorical "
            f"may have {MAX_CHOICES:,}; leave it out with {argument('parameters')}."
        )
    if len(levels) == 1:
        return cs.Constant(name, levels[0])
    return (cs.OrdinalHyperparameter if ordered else cs.CategoricalHyperparameter)(name, levels)


def _number(
    name: str, low: float, high: float, whole: bool, log: bool, notes: list[str]
) -> Hyperparameter:
    if low == high:
        return cs.Constant(name, int(low) if whole else low)
    if whole:
        return cs.Integer(name, (int(low), int(high)), log=log)
    low, high = widened_bounds(low, high)
    if log and round(low, BOUND_DECIMALS) <= 0:
        unit = 10.0**-BOUND_DECIMALS
        notes.append(f"{name!r} is on a linear scale: ConfigSpace has no log bound below {unit:g}.")
        log = False
    return cs.Float(name, (low, high), log=log)
