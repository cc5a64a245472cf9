"""Which other parameters explain where a parameter is blank."""

import math
from collections.abc import Iterator
from typing import Any, NamedTuple

import ConfigSpace as cs
import numpy as np

from mvela.core.space import Choice, Parameter

_MAX_TERMS = 4
_MAX_LISTED = 32  # of a number's values, for a condition that is no threshold


class Parent:
    """A parameter's observed levels. `level` indexes them for each row; -1 stands for blank."""

    def __init__(self, parameter: Parameter, codes: np.ndarray) -> None:
        self.parameter = parameter
        self.present = ~np.isnan(codes)
        self.codes = np.unique(codes[self.present])
        self.level = np.where(self.present, np.searchsorted(self.codes, codes), -1)


class _Term(NamedTuple):
    parent: Parent
    chosen: np.ndarray  # for each level
    bits: float  # that it takes to name this choice of levels
    kind: str  # "in", ">" or "<"

    def holds(self, rows: np.ndarray) -> np.ndarray:
        return np.append(self.chosen, False)[self.parent.level[rows]]

    def condition(self, child: Any) -> Any:
        parameter, codes = self.parent.parameter, self.parent.codes.tolist()
        inside = [parameter.decode(c) for c, on in zip(codes, self.chosen, strict=True) if on]
        outside = [parameter.decode(c) for c, on in zip(codes, self.chosen, strict=True) if not on]
        if self.kind != "in":
            above = self.kind == ">"
            bound, nearest = (outside[-1], inside[0]) if above else (outside[0], inside[-1])
            if math.isinf(parameter.size):  # a float's bound lies somewhere in the gap
                bound = (bound + nearest) / 2
            kind = cs.GreaterThanCondition if above else cs.LessThanCondition
            return kind(child, parameter.source, bound)
        if len(inside) == 1:
            return cs.EqualsCondition(child, parameter.source, inside[0])
        return cs.InCondition(child, parameter.source, inside)


def find_condition(child: Parent, parents: list[Parent], rows: np.ndarray) -> Any:
    """Return a condition that holds in exactly those `rows` that have the child, or None.

    With enough terms anything can be explained, so a condition must take fewer bits to state
    than a list of those rows would.
    """
    present = child.present[rows]
    filled, blank = int(present.sum()), int((~present).sum())
    if not filled or not blank:
        return None
    by_chance = math.lgamma(len(rows) + 1) - math.lgamma(filled + 1) - math.lgamma(blank + 1)
    found = []
    for conjunction in (cs.AndConjunction, cs.OrConjunction):
        needed = conjunction is cs.AndConjunction
        terms = [term for p in parents for term in _terms(p, rows, present, needed)]
        if chosen := _cover(terms, rows, ~present if needed else present, needed):
            bits = sum(term.bits for term in chosen) + (len(chosen) - 1) * math.log2(len(parents))
            found.append((bits, conjunction, chosen))
    if not found:
        return None
    bits, conjunction, chosen = min(found, key=lambda entry: entry[0])
    if bits > by_chance / math.log(2) + 1e-9:
        return None
    parts = [term.condition(child.parameter.source) for term in chosen]
    return parts[0] if len(parts) == 1 else conjunction(*parts)


def _terms(parent: Parent, rows: np.ndarray, present: np.ndarray, needed: bool) -> Iterator[_Term]:
    """Terms that are `needed` for the child to be present, or else enough for it."""
    level, size = parent.level[rows], len(parent.codes)
    if needed and (level[present] < 0).any():
        return
    with_child = np.bincount(level[present] + 1, minlength=size + 1)[1:] > 0
    without = np.bincount(level[~present] + 1, minlength=size + 1)[1:] > 0
    chosen = with_child if needed else with_child & ~without
    if not chosen.any():
        return
    parameter = parent.parameter
    if parameter.ordered:
        for kind, way in ((">", slice(None)), ("<", slice(None, None, -1))):
            if needed:
                side = np.logical_or.accumulate(with_child[way])[way]
            else:
                side = ~np.logical_or.accumulate(without[way][::-1])[::-1][way]
            if side.any() and not side.all():
                yield _Term(parent, side, math.log2(2 * size - 2), kind)
    listable = isinstance(parameter, Choice) or (parameter.integer and size <= _MAX_LISTED)
    if listable and not chosen.all():
        listed = min(chosen.sum(), size - chosen.sum())
        # The half bit lets a threshold win a tie.
        yield _Term(parent, chosen, min(size - 1, listed * math.log2(size) + 1) + 0.5, "in")


def _cover(
    terms: list[_Term], rows: np.ndarray, open_rows: np.ndarray, needed: bool
) -> list[_Term]:
    """Pick terms greedily until each open row fails a needed one, or meets one that is enough."""
    chosen: list[_Term] = []
    rows = rows[open_rows]
    while terms and len(rows) and len(chosen) < _MAX_TERMS:
        best = min(terms, key=lambda term: ((term.holds(rows) == needed).sum(), term.bits))
        chosen.append(best)
        rows = rows[best.holds(rows) == needed]
    return [] if len(rows) else chosen
