"""How a set declares its features and its options."""

import re
from collections.abc import Callable, Iterator, Mapping
from functools import partial
from itertools import product
from numbers import Real
from typing import Any, Literal, NamedTuple

import numpy as np

from mvela.core import checks

_BRACES = re.compile(r"\{(.*?)\}")
_WORDS = {
    **dict.fromkeys(("sd", "std"), "standard deviation"),
    **{"min": "minimum", "max": "maximum", "avg": "mean", "med": "median"},
    **{"lq": "lower quartile", "uq": "upper quartile", "cov": "covariance", "cor": "correlation"},
    **{"lda": "LDA", "qda": "QDA", "mda": "MDA"},
}


class Family(NamedTuple):
    """Features that differ only in the parts of `name` that stand in braces.

    Braces hold alternatives, or `percents` for the set's option of that name. `meaning` refers to
    them by position. `y` and `X` name the widest changes that leave the values as they are. Most
    features ignore any shift and positive factor of either, so only the others need to say.
    """

    name: str
    meaning: str
    y: Literal["monotone", "affine", "shift", "scale", "none"] = "affine"
    X: Literal["affine", "uniform", "shift", "none"] = "affine"

    def members(self, options: Mapping[str, Any]) -> Iterator[tuple[str, str]]:
        """Yield the name and the meaning of each feature."""
        percents = [f"{percent:02}" for percent in options.get("percents", ())]
        groups = [percents if g == "percents" else g.split(",") for g in _BRACES.findall(self.name)]
        for parts in product(*groups):
            meaning = self.meaning.format(*(_WORDS.get(part, part.lstrip("0")) for part in parts))
            yield _BRACES.sub("{}", self.name).format(*parts), meaning[0].upper() + meaning[1:]


class Option(NamedTuple):
    """A parameter of a set. `check(name, value)` returns the value to use, or raises."""

    default: Any
    meaning: str
    check: Callable[[str, Any], Any]


def whole(minimum: int, maximum: int | None = None) -> Callable[[str, Any], int]:
    return partial(checks.whole_number, minimum=minimum, maximum=maximum)


def between(lowest: float, highest: float) -> Callable[[str, Any], float]:
    """Accept a number above `lowest` and up to `highest`."""

    def check(name: str, value: Any) -> float:
        if isinstance(value, bool) or not isinstance(value, Real):
            raise TypeError(f"{name} must be a number, got {value!r}.")
        if not lowest < float(value) <= highest:
            raise ValueError(f"{name} must be in ({lowest:g}, {highest:g}], got {value}.")
        return float(value)

    return check


def among(*choices: str) -> Callable[[str, Any], str]:
    def check(name: str, value: Any) -> str:
        checks.one_of(name, value, choices)
        return value

    return check


def several(each: Callable[[str, Any], Any]) -> Callable[[str, Any], tuple]:
    """Accept one value or a list of them."""

    def check(name: str, value: Any) -> tuple:
        values = np.array(value, dtype=object).ravel()
        if len(values) == 0:
            raise ValueError(f"{name} is empty; give at least one value.")
        return tuple(each(name, item) for item in values)

    return check


SHARE = between(0, 1)
NUMBER = between(-1e100, 1e100)
PERCENTS = several(whole(1, 99))
