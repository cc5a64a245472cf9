"""Argument checks whose errors name the argument, the value and the remedy."""

import math
from collections.abc import Collection
from numbers import Integral, Real
from typing import Any

_WAYS_TO_GET = {
    "Sample": " mvela.read_trials makes one of a file or study; a result has one as .history.",
    "Selector": " mvela.Selector.load reads a saved one.",
}


def whole_number(name: str, value: Any, minimum: int, maximum: int | None = None) -> int:
    """Return `value` as an int, or raise if it is no whole number in the range."""
    if isinstance(value, bool) or not isinstance(value, Integral):
        raise TypeError(f"{name} must be a whole number, got {value!r}.")
    number = int(value)
    if number < minimum:
        raise ValueError(f"{name} must be at least {minimum}, got {number}.")
    if maximum is not None and number > maximum:
        raise ValueError(f"{name} must be at most {maximum:,}, got {number:,}.")
    return number


def positive_number(name: str, value: Any) -> float:
    """Return `value` as a float, or raise if it is not a finite number above 0."""
    if isinstance(value, bool) or not (isinstance(value, Real) and 0 < float(value) < math.inf):
        raise ValueError(f"{name} must be a positive number, got {value!r}.")
    return float(value)


def one_of(name: str, value: Any, options: Collection[str]) -> None:
    """Raise unless `value` is among `options`."""
    if not isinstance(value, str) or value not in options:
        raise ValueError(f"Unknown {name} {value!r}; choose from {', '.join(options)}.")


def instance_of(name: str, value: Any, kind: type) -> None:
    """Raise unless `value` is a `kind`."""
    if not isinstance(value, kind):
        remedy = _WAYS_TO_GET.get(kind.__name__, "")
        raise TypeError(f"{name} must be a {kind.__name__}, got {type(value).__name__}.{remedy}")


def flag(name: str, value: Any) -> bool:
    """Return `value` as a bool. Text such as "False" is refused, since it would count as true."""
    if value not in (True, False):
        raise TypeError(f"{name} must be True or False, got {value!r}.")
    return bool(value)


def names(name: str, value: Any) -> list[Any]:
    """Return one name or several as a list without repeats, or raise if there is none."""
    listed = [value] if isinstance(value, str | type) else list(dict.fromkeys(value))
    if not listed:
        raise ValueError(f"{name} is empty; name at least one entry.")
    return listed
