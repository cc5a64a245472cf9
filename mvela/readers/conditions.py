"""Which other parameters explain where a parameter is blank.

Each parameter is tried against each other one, so a set of rows is held as the bits of an integer,
whose operations take a microsecond for 20,000 rows.
"""

import math
from collections.abc import Iterator, Sequence
from functools import cached_property, reduce
from operator import or_
from typing import Any, NamedTuple

import ConfigSpace as cs
import numpy as np

from mvela.core.space import Choice, Parameter

_MAX_TERMS = 4
_MAX_LISTED = 32  # of a number's values, for a condition that is no threshold


def _as_bits(mask: np.ndarray) -> int:
    return int.from_bytes(np.packbits(mask, bitorder="little").tobytes(), "little")


class _RowSet:
    """Some of the rows, both as their indices and as bits."""

    def __init__(self, mask: np.ndarray) -> None:
        self.indices, self.bits = np.flatnonzero(mask), _as_bits(mask)


class Parent:
    """A parameter's observed levels, which are its codes in ascending order."""

    def __init__(self, parameter: Parameter, codes: np.ndarray) -> None:
        self.parameter = parameter
        self.present = ~np.isnan(codes)
        self.blank_rows = _as_bits(~self.present)
        self.code_of_row = codes
        self.codes = np.unique(codes[self.present])
        self.is_listable = isinstance(parameter, Choice) or (
            parameter.integer and len(self.codes) <= _MAX_LISTED
        )

    @cached_property
    def rows_of_level(self) -> list[int]:
        return [_as_bits(self.code_of_row == code) for code in self.codes]

    def levels_in(self, rows: _RowSet) -> list[int]:
        """The levels that occur in these rows; if there are many, only the lowest and highest."""
        if self.is_listable:
            return [level for level, bits in enumerate(self.rows_of_level) if bits & rows.bits]
        if rows.bits & self.blank_rows == rows.bits:
            return []
        codes = self.code_of_row[rows.indices]
        return self.codes.searchsorted([np.fmin.reduce(codes), np.fmax.reduce(codes)]).tolist()

    def rows_with(self, levels: Sequence[int], kind: str) -> int:
        if self.is_listable:
            return reduce(or_, map(self.rows_of_level.__getitem__, levels))
        if kind == ">":
            return _as_bits(self.code_of_row >= self.codes[levels[0]])
        return _as_bits(self.code_of_row <= self.codes[levels[-1]])


class _Term(NamedTuple):
    parent: Parent
    levels: Sequence[int]  # at which it holds
    kind: str  # "in", ">" or "<"
    cost: float  # the bits that it takes to name this choice of levels

    def condition(self, child: Any) -> Any:
        parameter = self.parent.parameter

        def value(level: int) -> Any:
            return parameter.decode(self.parent.codes[level].item())

        if self.kind == "in":
            if len(self.levels) == 1:
                return cs.EqualsCondition(child, parameter.source, value(self.levels[0]))
            return cs.InCondition(child, parameter.source, list(map(value, self.levels)))
        above = self.kind == ">"
        nearest = self.levels[0] if above else self.levels[-1]
        bound = value(nearest - 1 if above else nearest + 1)
        if math.isinf(parameter.size):  # a float's bound lies somewhere in the gap
            bound = (bound + value(nearest)) / 2
        kind = cs.GreaterThanCondition if above else cs.LessThanCondition
        return kind(child, parameter.source, bound)


def find_condition(child: Parent, parents: list[Parent], rows: np.ndarray) -> Any:
    """Return a condition that holds in exactly those rows of a mask that have the child, or None.

    With enough terms anything can be explained, so a condition must take fewer bits to state
    than a list of those rows would.
    """
    filled, blank = _RowSet(rows & child.present), _RowSet(rows & ~child.present)
    counts = len(filled.indices), len(blank.indices)
    if not all(counts):
        return None
    by_chance = math.lgamma(sum(counts) + 1) - sum(math.lgamma(count + 1) for count in counts)
    needed = [term for parent in parents for term in _needed_terms(parent, filled)]
    sufficient = [term for parent in parents for term in _sufficient_terms(parent, filled, blank)]
    found = [
        (sum(term.cost for term in terms) + (len(terms) - 1) * math.log2(len(parents)), join, terms)
        for join, terms in (
            (cs.AndConjunction, _cover(needed, blank.bits, by_failing=True)),
            (cs.OrConjunction, _cover(sufficient, filled.bits, by_failing=False)),
        )
        if terms
    ]
    if not found:
        return None
    cost, join, terms = min(found, key=lambda entry: entry[0])
    if cost > by_chance / math.log(2) + 1e-9:
        return None
    parts = [term.condition(child.parameter.source) for term in terms]
    return parts[0] if len(parts) == 1 else join(*parts)


def _needed_terms(parent: Parent, filled: _RowSet) -> Iterator[_Term]:
    """The narrowest terms that hold wherever the child is present."""
    if not filled.bits & parent.blank_rows:
        levels = parent.levels_in(filled)
        yield from _terms(parent, levels, from_level=levels[0], up_to_level=levels[-1])


def _sufficient_terms(parent: Parent, filled: _RowSet, blank: _RowSet) -> Iterator[_Term]:
    """The widest terms that hold nowhere that the child is blank."""
    excluded, size = parent.levels_in(blank), len(parent.codes)
    if parent.is_listable and len(excluded) == size:
        return
    levels = sorted({*parent.levels_in(filled)} - {*excluded}) if parent.is_listable else []
    lowest, highest = (excluded[0], excluded[-1]) if excluded else (0, size)
    yield from _terms(parent, levels, from_level=highest + 1, up_to_level=lowest - 1)


def _terms(parent: Parent, levels: list[int], from_level: int, up_to_level: int) -> Iterator[_Term]:
    size = len(parent.codes)
    if parent.parameter.ordered:
        for kind, side in ((">", range(from_level, size)), ("<", range(up_to_level + 1))):
            if 0 < len(side) < size:
                yield _Term(parent, side, kind, math.log2(2 * size - 2))
    if parent.is_listable and 0 < len(levels) < size:
        listed = min(len(levels), size - len(levels))
        # The half bit lets a threshold win a tie.
        yield _Term(parent, levels, "in", min(size - 1, listed * math.log2(size) + 1) + 0.5)


def _cover(terms: list[_Term], open_rows: int, by_failing: bool) -> list[_Term]:
    """Pick terms greedily, until each of the rows fails one of them, or else meets one."""
    holding = (term.parent.rows_with(term.levels, term.kind) & open_rows for term in terms)
    left_open = [rows if by_failing else rows ^ open_rows for rows in holding]
    chosen: list[_Term] = []
    while terms and open_rows and len(chosen) < _MAX_TERMS:
        counts = [(rows & open_rows).bit_count() for rows in left_open]
        best = min(range(len(terms)), key=lambda index: (counts[index], terms[index].cost))
        settled = open_rows.bit_count() - counts[best]
        if settled * (_MAX_TERMS - len(chosen) - 1) < counts[best]:
            break  # later terms settle no more rows than this one, which would be too few
        chosen.append(terms[best])
        open_rows &= left_open[best]
    return [] if open_rows else chosen
