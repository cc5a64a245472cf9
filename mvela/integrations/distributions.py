"""One entry of scikit-learn's `param_distributions`: between its values and their codes.

A list is searched by index and a distribution by quantile, so any objects can be values.
"""

from collections.abc import Iterable
from numbers import Real
from typing import Any

import ConfigSpace as cs
import numpy as np
from ConfigSpace.hyperparameters import Hyperparameter
from scipy import stats

from mvela.readers.cells import is_number, plain

_TAIL = 0.001  # what is cut off an unbounded distribution, at each open end
_MARGIN = 1e-6  # Some estimators exclude a bound, as most do C = 0, and a draw would never hit it.
_DRAWS = 256  # that stand for a distribution which can only be drawn from


class Listed:
    """A list of values, whose code is an index."""

    def __init__(self, items: list[Any]) -> None:
        self.ordered = all(
            isinstance(item, Real) and not isinstance(item, bool) and item == item for item in items
        )
        self._items = sorted(items) if self.ordered else items
        self.labels = [label_of(item) for item in self._items]

    def coded(self, name: str) -> Hyperparameter:
        return index_parameter(name, len(self._items), self.ordered)

    def value(self, code: int) -> Any:
        return self._items[code]

    def code(self, value: Any) -> int | None:
        """The index of a value, also of one that a table holds as text; None if there is none."""
        wanted = label_of(value)
        for spell in (repr, str, lambda label: label):  # 1 and 1.0 may both be listed
            spellings = [spell(label) for label in self.labels]
            if spell(wanted) in spellings:
                return spellings.index(spell(wanted))
        return None


class Integers:
    """A `randint`, whose code is the distance from its lowest value."""

    log = False

    def __init__(self, distribution: Any) -> None:
        self.lowest, self.highest = map(int, distribution.support())

    def coded(self, name: str) -> Hyperparameter:
        return index_parameter(name, self.highest - self.lowest + 1, ordered=True)

    def value(self, code: int) -> int:
        return self.lowest + code

    def code(self, value: Any) -> int | None:
        fits = is_number(value := plain(value)) and self.lowest <= value <= self.highest
        return int(value) - self.lowest if fits and value == int(value) else None


class Continuous:
    """A continuous distribution, whose code is a quantile."""

    def __init__(self, distribution: Any) -> None:
        self._distribution, self._support = distribution, np.array(distribution.support())
        is_bounded = np.isfinite(self._support)
        margins = np.where(is_bounded, _MARGIN, _TAIL)
        self._shares = (float(margins[0]), float(1 - margins[1]))
        ends = distribution.ppf(self._shares)
        self.lowest, self.highest = np.where(is_bounded, self._support, ends).tolist()
        self.log = isinstance(distribution.dist, type(stats.loguniform))

    def coded(self, name: str) -> Hyperparameter:
        return cs.Float(name, self._shares)

    def value(self, code: float) -> float:
        return float(self._distribution.ppf(code))

    def code(self, value: Any) -> float | None:
        if not (is_number(value := plain(value)) and self._support[0] <= value <= self._support[1]):
            return None
        return float(np.clip(self._distribution.cdf(value), *self._shares))


Domain = Listed | Integers | Continuous


def domain_of(name: str, given: Any, rng: np.random.RandomState) -> Domain:
    if isinstance(getattr(given, "dist", None), stats.rv_continuous):
        return Continuous(given)
    if isinstance(getattr(given, "dist", None), type(stats.randint)):
        return Integers(given)
    if hasattr(given, "rvs"):
        draws = [given.rvs(random_state=rng) for _ in range(_DRAWS)]
        given = list({repr(draw): draw for draw in draws}.values())
    if isinstance(given, str) or not isinstance(given, Iterable) or not (items := list(given)):
        raise TypeError(
            f"The parameter {name!r} needs a list of values or a distribution, got {given!r}."
        )
    return Listed(items)


def label_of(value: Any) -> Any:
    """What stands for a value in a sample: itself or, for an object or NaN, its text."""
    return "nan" if isinstance(value, float | np.floating) and value != value else plain(value)


def index_parameter(name: str, count: int, ordered: bool) -> Hyperparameter:
    if count == 1:
        return cs.Constant(name, 0)
    return cs.Integer(name, (0, count - 1)) if ordered else cs.Categorical(name, range(count))
