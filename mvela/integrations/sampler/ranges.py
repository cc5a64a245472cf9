"""What one call of Optuna's `suggest` can return, and what a trial drew."""

import math
from collections.abc import Iterator
from decimal import Decimal
from itertools import count, islice
from typing import Any, NamedTuple

import numpy as np
from optuna.distributions import CategoricalDistribution, IntDistribution
from optuna.trial import FrozenTrial

from mvela.readers.cells import plain

_EXACT_INTEGERS = 2**53


class Range(NamedTuple):
    """A distribution of Optuna's. Its methods take and return plain, hashable values.

    A *position* runs from 0 to 1 over the range, on its own scale, so that a uniform position gives
    the value that random search would draw. With `choices`, `low` and `high` bound their indices.
    """

    low: Any
    high: Any
    step: Any = None
    log: bool = False
    choices: tuple[Any, ...] = ()

    @classmethod
    def of(cls, distribution: Any) -> "Range":
        if isinstance(distribution, CategoricalDistribution):
            choices = tuple(dict.fromkeys(map(plain, distribution.choices)))
            return cls(0, len(choices) - 1, 1, choices=choices)
        kind = int if isinstance(distribution, IntDistribution) else float
        step = distribution.step and kind(distribution.step)
        return cls(kind(distribution.low), kind(distribution.high), step, distribution.log)

    @classmethod
    def only(cls, value: Any) -> "Range":
        return cls(0, 0, 1, choices=(value,))

    @property
    def size(self) -> float:
        """The number of its values, which is infinite for a float without a step."""
        if self.low == self.high:
            return 1
        return round((self.high - self.low) / self.step) + 1 if self.step else math.inf

    def covers(self, value: Any) -> bool:
        """Whether the value is one of the choices, or lies within the bounds."""
        if self.choices:
            return value in self.choices
        return isinstance(value, int | float) and self.low <= value <= self.high

    def position(self, value: Any) -> float:
        if self.size == 1:
            return 0.5
        start, end = self._ends()
        number = self.choices.index(value) if self.choices else value
        return min(max((self._scaled(number) - start) / (end - start or 1.0), 0.0), 1.0)

    def at(self, position: float) -> Any:
        start, end = self._ends()
        scaled = (1 - position) * start + position * end
        number = self._nearest_number(math.exp(scaled) if self.log else 2 * scaled)
        return self.choices[number] if self.choices else number

    def nearest(self, value: Any) -> Any:
        """The legal value that is closest to a number. A choice stays as it is."""
        return value if self.choices else self._nearest_number(value)

    def around(self, value: Any, rng: np.random.Generator) -> Iterator[Any]:
        """Yield the value and then the others, the nearest first. A float's never run out."""
        yield value
        if self.choices:
            others = (self.choices[index] for index in rng.permutation(len(self.choices)))
            yield from (choice for choice in others if choice != value)
        elif self.size < _EXACT_INTEGERS:
            side = int(rng.choice([-1, 1]))
            for distance in range(1, int(self.size)):
                for direction in (side, -side):
                    yield self._nearest_number(value + direction * distance * self.step)
        else:
            for tries in count(1):
                yield self.at(min(abs(self.position(value) + rng.normal(0, tries / 100)), 1.0))

    def _scaled(self, number: float) -> float:
        return math.log(number) if self.log else number / 2  # halved, so that no length overflows

    def _ends(self) -> tuple[float, float]:
        margin = (self.step or 0) / 2  # it gives the end values their full share of positions
        return self._scaled(self.low - margin), self._scaled(self.high + margin)

    def _nearest_number(self, number: float) -> Any:
        number = min(max(number, self.low), self.high)
        if not self.step:
            return float(number)
        steps = round((number - self.low) / self.step)
        if isinstance(self.step, float):  # in decimals, three steps of 0.1 are exactly 0.3
            return min(float(Decimal(str(self.low)) + steps * Decimal(str(self.step))), self.high)
        whole = min(self.low + steps * self.step, self.high)
        # Optuna stores a value as a float, which can round a huge integer out of its range.
        stored = float(whole)
        if not self.low <= stored <= self.high:
            stored = math.nextafter(stored, self.low / 2 + self.high / 2)
        return int(stored) if self.low <= stored <= self.high else whole


class Draw(NamedTuple):
    """One call of `suggest`, and its result."""

    range: Range
    value: Any


Draws = dict[str, Draw]  # by parameter, in the order of the calls


def draws_of(trial: FrozenTrial, start: int = 0) -> Draws:
    """What the trial has drawn, from the call with the index `start` on."""
    draws = {}
    for name, given in islice(trial.params.items(), start, None):
        own, value = Range.of(trial.distributions[name]), plain(given)
        # Other samplers leave rounding errors in steps, which would hide that a value is a repeat.
        if isinstance(own.step, float) and abs(own.nearest(value) - value) < 1e-8 * own.step:
            value = own.nearest(value)
        draws[name] = Draw(own, value)
    return draws
