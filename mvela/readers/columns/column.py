"""A column in the form that evidence is measured on."""

from collections import Counter
from decimal import Decimal
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from scipy.special import ndtri

from mvela.readers.cells import BLANK, FEW_LEVELS, is_number

FORMS = ("text", "levels", "integers", "decimals")
_FEW_ROWS = 25
_GLANCE = 24  # numbers, whose digits are looked at one by one
_LARGEST = 1e70  # squares of ratios of such numbers still fit a float


class Digits(NamedTuple):
    """Some of a column's numbers, and the most significant digits and decimals among them."""

    numbers: np.ndarray
    length: int
    decimals: int

    @property
    def is_rounded(self) -> bool:
        return self.length < 12

    def are_like(self, other: "Digits") -> bool:
        if self.is_rounded and other.is_rounded:
            return self.decimals == other.decimals
        return self.is_rounded == other.is_rounded


class Column:
    """A column's values as arrays. A code is an index into `levels`, or -1 for a blank."""

    def __init__(self, name: str, values: list[Any]) -> None:
        self.name = name
        counts = Counter(values)
        counts.pop(BLANK, None)
        self.levels, self.counts = list(counts), np.array(list(counts.values()), dtype=int)
        index = {level: code for code, level in enumerate(self.levels)}
        self.codes = np.array([index.get(value, -1) for value in values])
        self.filled = self.codes >= 0
        usable = (v if is_number(v) and abs(v) < 1e308 else np.nan for v in self.levels)
        numbers = np.array([*usable, np.nan], dtype=float)
        numbers[np.abs(numbers) < 1 / _LARGEST] = 0
        self.numbers = numbers.clip(-_LARGEST, _LARGEST)[self.codes]
        self.observed = self.numbers[~np.isnan(self.numbers)]
        self.distinct = np.unique(self.observed)
        # A range of numbers stays one with an odd word among them, such as "inf".
        self.is_numeric = len(self.distinct) > 0.8 * len(self.levels)
        self.is_whole = self.is_numeric and not (self.distinct % 1).any()
        self.has_few_levels = len(self.levels) <= FEW_LEVELS
        self.is_consecutive = self.is_whole and np.ptp(self.distinct) + 1 == len(self.distinct) > 1
        self._bases: dict[bytes, np.ndarray] = {}

    @property
    def form(self) -> str:
        """One of `FORMS`. A clue weighs differently in each."""
        if not self.is_numeric:
            return "text"
        is_short = self.is_whole or self.digits.length <= 2
        if is_short and len(self.levels) <= min(FEW_LEVELS, len(self.observed) / 2):
            return "levels"
        return "integers" if self.is_whole else "decimals"

    @cached_property
    def scores(self) -> np.ndarray:
        """The numbers on a scale that suits a regression, with 0 for a blank.

        Ranks are safe from outliers, but among a few rows only the numbers themselves tell enough.
        """
        values, known = self.observed, ~np.isnan(self.numbers)
        scores = np.zeros(len(known))
        if len(values) > _FEW_ROWS:
            places = np.searchsorted(self.distinct, values)
            counts = np.bincount(places)
            scores[known] = ndtri(0.05 + 0.9 * (counts.cumsum() - counts / 2) / len(values))[places]
        elif len(self.distinct) > 1:
            scales = [values, np.log(values)] if self.distinct[0] > 0 else [values]
            scaled = [(scale - scale.mean()) / max(scale.std(), 1e-150) for scale in scales]
            scores[known] = min(scaled, key=lambda scale: abs((scale**3).sum()))
        return scores

    @cached_property
    def digits(self) -> "Digits":
        shown = self.distinct[:: 1 + len(self.distinct) // _GLANCE]
        spelled = [Decimal(f"{number:.14g}").normalize().as_tuple() for number in shown]
        lengths = [len(number.digits) for number in spelled]
        decimals = [max(0, -int(number.exponent)) for number in spelled]
        return Digits(shown, max(lengths, default=0), max(decimals, default=0))

    def basis_on(self, rows: np.ndarray) -> np.ndarray:
        """Centred, orthonormal regressors for this column's effect in the rows of a mask.

        For numbers they are a straight line, a bend and whether the cell is blank, in that order.
        """
        if (mask := rows.tobytes()) not in self._bases:
            if self.is_numeric:
                terms = np.column_stack([self.scores, self.scores**2, self.filled])
            else:
                terms = self.codes[:, None] == np.argsort(-self.counts)[:FEW_LEVELS]
            basis = np.empty((rows.sum(), 0))
            for term in (terms[rows] - terms[rows].mean(axis=0)).T:
                term = term - basis @ (term @ basis)
                if (length := np.sqrt(term @ term)) > 1e-6:
                    basis = np.column_stack([basis, term / length])
            self._bases[mask] = basis
        return self._bases[mask]

    @cached_property
    def crowding(self) -> float:
        """From 0 for values that may have been drawn evenly, on either scale, to 1 for a crowd."""
        if self.is_numeric and not self.has_few_levels:
            scales = (
                [self.distinct, np.log(self.distinct)] if self.distinct[0] > 0 else [self.distinct]
            )
            draws = self.is_whole * np.bincount(np.searchsorted(self.distinct, self.observed))
            weights = draws if self.is_whole else None
            tallies = [np.histogram(scale, 5, weights=weights)[0] for scale in scales]
        else:
            tallies = [self.counts]
        excess = min(
            (t.var() / t.mean() * len(t) - len(t) + 1) / np.sqrt(2 * len(t)) for t in tallies
        )
        return float(
            np.clip((excess - 1) / 4, 0, 1)
        )  # from the chi-squared statistic, in deviations

    @cached_property
    def agreement(self) -> float:
        """The chance that two different rows have the same value."""
        return equal_pairs(self.codes) / max(pairs_among(len(self.codes)), 1)


def joint_codes(columns: list[np.ndarray], rows: int) -> np.ndarray:
    """Number the different combinations of the columns' codes from 0."""
    joint = np.zeros(rows, dtype=int)
    for codes in columns:
        joint = np.unique(joint * (codes.max() + 2) + codes + 1, return_inverse=True)[1]
        if joint.max() == rows - 1:
            break
    return joint


def pairs_among(count: Any) -> Any:
    return count * (count - 1) // 2


def equal_pairs(codes: np.ndarray) -> int:
    """The number of pairs of rows that have the same code."""
    return int(pairs_among(np.bincount(codes + 1)).sum())
