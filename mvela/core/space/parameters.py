"""One parameter: between its values, its codes and its position on the unit interval."""

import math
from collections.abc import Iterable
from contextlib import suppress
from functools import cached_property
from typing import Any

import numpy as np
from ConfigSpace import hyperparameters as cs

from mvela.core.space.typed_numbers import TypedNumber

BOUND_DECIMALS = 13  # ConfigSpace rounds a float's bounds to this many
_ROUNDING = 1e-9
_SINGLE_PRECISION = 1e-7  # trackers store 0.1 as 0.10000000149
_BRACKETS = str.maketrans("[]", "()", " ")
_PRIOR_DRAWS = 4096
_FLOAT_CANDIDATES = 8


class Number:
    """A float or an integer. Its code is its value."""

    ordered = True

    def __init__(self, source: cs.NumericalHyperparameter) -> None:
        self.source = source
        self.name = source.name
        self.integer = isinstance(source, cs.IntegerHyperparameter)
        self.lower, self.upper = float(source.lower), float(source.upper)
        self._type = int if self.integer else float
        self.log = bool(source.log)
        self.size = self.upper - self.lower + 1 if self.integer else math.inf
        self.uniform = isinstance(
            source, cs.UniformFloatHyperparameter | cs.UniformIntegerHyperparameter
        )
        self._start = self._scaled(self.lower)
        self._length = self._scaled(self.upper) - self._start
        # Half a step beyond each bound gives an integer's end values their full share of draws.
        margin = 0.5 if self.integer else 0.0
        self.span = (self.position(self.lower - margin), self.position(self.upper + margin))

    def _scaled(self, codes: Any) -> Any:
        return np.log(codes) if self.log else codes

    def position(self, codes: Any) -> Any:
        """Place codes on the axis where the bounds are 0 and 1, in log space for a log scale."""
        return (self._scaled(codes) - self._start) / self._length

    def at(self, positions: Any) -> Any:
        """Return the legal codes nearest to positions."""
        scaled = self._start + positions * self._length
        codes = np.exp(scaled) if self.log else scaled
        codes = np.rint(codes) if self.integer else codes
        if isinstance(codes, float):  # NumPy's clip is slow for one number
            return min(max(codes, self.lower), self.upper)
        return np.clip(codes, self.lower, self.upper)

    def draw(self, uniform: np.ndarray) -> np.ndarray:
        """Turn uniform numbers into codes that follow the declared distribution."""
        knots = self._quantiles
        return self.at(np.interp(uniform, np.linspace(0, 1, len(knots)), knots))

    @cached_property
    def _quantiles(self) -> np.ndarray:
        if self.uniform:
            return np.array(self.span)
        # ConfigSpace has no public quantile function for its normal and beta priors.
        draws = self.source.sample_value(_PRIOR_DRAWS, seed=np.random.RandomState(0))
        return np.sort(np.concatenate([self.span, self.position(draws)]))

    def candidates(self, rng: np.random.Generator) -> Iterable[float]:
        """Every code of an integer; a few random ones of a float."""
        if self.integer:
            return range(int(self.lower), int(self.upper) + 1)
        return self.at(rng.random(_FLOAT_CANDIDATES)).tolist()

    def decode(self, code: float) -> Any:
        return self._type(code)

    def encode(self, value: Any) -> float:
        """Return the code of a value, forgiving rounding at the bounds."""
        if type(value) is self._type and self.lower <= value <= self.upper:
            return float(value)
        try:
            number = float(value)
        except (TypeError, ValueError):
            raise ValueError(f"{value!r} is not a number") from None
        code = min(max(number, self.lower), self.upper)
        share = _ROUNDING if self.integer else _SINGLE_PRECISION
        if not math.isclose(code, number, rel_tol=share, abs_tol=10.0**-BOUND_DECIMALS):
            bounds = [self.decode(self.lower), self.decode(self.upper)]
            raise ValueError(f"{value!r} is outside {bounds}")
        if self.integer and abs(code - round(code)) > _ROUNDING:
            raise ValueError(f"{value!r} is not a whole number")
        return float(round(code)) if self.integer else code


class Choice:
    """A categorical, an ordinal or a constant. Its code is the index of its value."""

    def __init__(self, source: cs.Hyperparameter) -> None:
        self.source = source
        self.name = source.name
        self.ordered = isinstance(source, cs.OrdinalHyperparameter)
        self.weights = None
        if isinstance(source, cs.CategoricalHyperparameter):
            declared, self.weights = source.choices, source.weights
        elif isinstance(source, cs.OrdinalHyperparameter):
            declared = source.sequence
        elif isinstance(source, cs.Constant):
            declared = [source.value]
        else:
            raise TypeError(
                f"Parameter {self.name!r} has the unknown type {type(source).__name__}."
            )
        self.choices = [item.item() if isinstance(item, np.generic) else item for item in declared]
        self.size = len(self.choices)

    def position(self, codes: Any) -> Any:
        """Space the declared ranks evenly from 0 to 1."""
        return codes / max(self.size - 1, 1)

    def draw(self, uniform: np.ndarray) -> np.ndarray:
        """Turn uniform numbers into codes: equal shares, or the declared weights."""
        edges = np.cumsum(self.weights or np.ones(self.size))
        return np.searchsorted(edges[:-1] / edges[-1], uniform, side="right").astype(float)

    def candidates(self, rng: np.random.Generator) -> Iterable[float]:
        return range(self.size)

    def decode(self, code: float) -> Any:
        return self.choices[int(code)]

    def encode(self, value: Any) -> float:
        """Return the code of a choice, also of one whose type a text file has changed."""
        value = value.item() if isinstance(value, np.generic) else value
        is_typed = isinstance(value, TypedNumber)  # then 1 is not the choice 1.0
        if not is_typed and value in self.choices:
            return float(self.choices.index(value))
        for spell in (str,) if is_typed else (str, _spelling):
            matches = [i for i, choice in enumerate(self.choices) if spell(choice) == spell(value)]
            if len(matches) == 1:
                return float(matches[0])
        raise ValueError(f"{value!r} is not one of {self.choices}")


def widened_bounds(low: float, high: float) -> tuple[float, float]:
    """Bounds that still include these two after ConfigSpace has rounded them."""
    unit = 10.0**-BOUND_DECIMALS
    low = low if round(low, BOUND_DECIMALS) <= low else low - unit
    return low, high if round(high, BOUND_DECIMALS) >= high else high + unit


def _spelling(value: Any) -> float | str:
    """What is left of a value in a table: "3", 3 and 3.0 agree, as do (8, 4) and [8, 4]."""
    text = str(value).strip()
    with suppress(ValueError):
        return float(f"{float(text):.12g}")  # steps of 0.1 add up to 0.30000000000000004
    if text.startswith(("(", "[")):
        text = text.translate(_BRACKETS).replace(",)", ")")
    return text.casefold()


Parameter = Number | Choice


def parameter_from(source: cs.Hyperparameter) -> Parameter:
    return Number(source) if isinstance(source, cs.NumericalHyperparameter) else Choice(source)
