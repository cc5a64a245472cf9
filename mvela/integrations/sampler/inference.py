"""From a study's trials to the ranges and conditions that its objective has now."""

from collections import defaultdict
from collections.abc import Set
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from mvela.core.space import Parameter
from mvela.integrations.sampler.ranges import Draw, Draws
from mvela.integrations.sampler.space import StudySpace, axis_for
from mvela.readers.conditions import Parent, find_condition
from mvela.readers.nesting import space_from_parts

_STEADY = 5  # trials for each change of a range, from which on it may well have been edited
_ADDED = 5  # trials before a parameter, and settings with it, to take it as added to the objective


def with_present_ranges(trials: list[Draws]) -> list[Draws]:
    """Give each draw the range that its call would have now, which may no longer cover it.

    A range that differs between trials either depends on earlier values of the same trial, and then
    each trial keeps its own, or was edited at some time, and then the latest one holds.
    """
    present = [dict(draws) for draws in trials]
    for name, rows in _rows_by_name(trials).items():
        for group in _rows_with_one_range(name, rows, trials):
            latest = trials[group[-1]][name].range
            for row in group:
                present[row][name] = Draw(latest, trials[row][name].value)
    return present


def _rows_by_name(trials: list[Draws]) -> dict[str, list[int]]:
    rows = defaultdict(list)
    for row, draws in enumerate(trials):
        for name in draws:
            rows[name].append(row)
    return rows


def _drawn_before(name: str, draws: Draws) -> list[str]:
    names = list(draws)
    return names[: names.index(name)]


def _rows_with_one_range(name: str, rows: list[int], trials: list[Draws]) -> list[list[int]]:
    """Split the rows by whichever earlier parameter orders the ranges more smoothly than time."""
    ranges = [trials[row][name].range for row in rows]
    if len(set(ranges)) == 1:
        return [rows]
    ends = np.array([(own.low, own.high) for own in ranges], dtype=float).T
    ranks = np.array([np.unique(end, return_inverse=True)[1] for end in ends])

    def changes(order: list[int]) -> int:
        return sum(ranges[first] != ranges[second] for first, second in pairwise(order))

    def roughness(order: list[int]) -> int:
        return changes(order) + np.abs(np.diff(ranks[:, order])).sum()

    # A search that converges makes any range smooth in time, so frequent edits need clear evidence.
    by_time = list(range(len(rows)))
    is_steady = len(rows) >= _STEADY * changes(by_time)
    least, best = roughness(by_time) * (1 if is_steady else 2), None
    for parent in dict.fromkeys(p for row in rows for p in _drawn_before(name, trials[row])):
        levels = np.array([_level(trials[row].get(parent)) for row in rows], dtype=float)
        if levels.min() < levels.max():
            score = roughness(levels.argsort(kind="stable").tolist())
            least, best = (score, levels) if score < least else (least, best)
    if best is None:
        return [rows]
    parts = (np.array(rows)[best == level].tolist() for level in np.unique(best))
    return [group for part in parts for group in _rows_with_one_range(name, part, trials)]


def _level(draw: Draw | None) -> float:
    if draw is None:
        return -np.inf
    return draw.range.choices.index(draw.value) if draw.range.choices else draw.value


class Inference(NamedTuple):
    """What a study's trials show of its space."""

    space: StudySpace | None  # None if nothing varies
    unexplained: Set[str] = frozenset()  # parameters that some trials lack where they are active
    rare: Set[str] = frozenset()  # those of them that have come with too few settings to tell why
    added: Set[str] = frozenset()  # parameters that the objective did not have at first


def infer_study_space(trials: list[Draws], complete: np.ndarray) -> Inference:
    """A trial that is not `complete` may have stopped part way."""
    rows_by_name = _rows_by_name(trials)
    ranges = {name: {trials[r][name].range for r in rows} for name, rows in rows_by_name.items()}
    varying = [name for name in ranges if any(own.size > 1 for own in ranges[name])]
    if not varying:
        return Inference(None)
    axes = {name: axis_for(name, ranges[name]) for name in varying}
    finder = _ConditionFinder(complete)
    # Taking the commonest first, and equals in the order of their calls, puts parents first.
    for name in sorted(varying, key=lambda name: -len(rows_by_name[name])):
        rows, codes = rows_by_name[name], np.full(len(trials), np.nan)
        codes[rows] = [axes[name].code(trials[row][name]) for row in rows]
        finder.add(axes[name].parameter, codes, _drawn_before(name, trials[rows[-1]]))
    space = space_from_parts([axis.parameter.source for axis in axes.values()], finder.conditions)
    added = finder.added - finder.unexplained
    return Inference(StudySpace(space, axes), finder.unexplained, finder.rare, added)


class _ConditionFinder:
    """Explains where each parameter is absent by those that were added before it."""

    def __init__(self, complete: np.ndarray) -> None:
        self._complete = complete
        self._columns: dict[str, Parent] = {}
        self._codes: dict[str, np.ndarray] = {}
        self._parents: dict[str, list[str]] = {}
        self.conditions: list[Any] = []
        self.unexplained: set[str] = set()
        self.rare: set[str] = set()
        self.added: set[str] = set()

    def add(self, parameter: Parameter, codes: np.ndarray, drawn_before: list[str]) -> None:
        column = Parent(parameter, codes)
        name, present = parameter.name, column.present
        earlier = [other for other in drawn_before if other in self._columns]
        rows = self._complete | present
        if not (present[rows].all() or self._explain(column, earlier, rows)):
            # It may be new to the objective, unless its trials are all in one narrow branch.
            since = rows & np.logical_or.accumulate(present)
            others = [self._codes[other][present] for other in earlier or self._columns]
            if len({setting.tobytes() for setting in np.transpose(others)}) < _ADDED:
                self.rare.add(name)
            may_be_new = rows.sum() - since.sum() >= _ADDED and name not in self.rare
            if may_be_new and (present[since].all() or self._explain(column, earlier, since)):
                self.added.add(name)
            else:
                self.unexplained.add(name)
        self._columns[name], self._codes[name] = column, codes

    def _explain(self, column: Parent, earlier: list[str], rows: np.ndarray) -> bool:
        """Try the likeliest parents first, since trying all is slow in a large space."""
        discrete = [name for name in earlier if self._columns[name].parameter.size < np.inf]
        likeliest = discrete[-1:]
        if earlier:  # the call before may be in the same branch
            likeliest += self._parents.get(earlier[-1], [])
        for names in (likeliest, earlier, list(self._columns)):
            parents = [self._columns[name] for name in dict.fromkeys(names)]
            if condition := find_condition(column, parents, rows):
                self._keep(column.parameter.name, condition)
                return True
        return False

    def _keep(self, name: str, condition: Any) -> None:
        self.conditions.append(condition)
        terms = getattr(condition, "components", [condition])
        self._parents[name] = [term.parent.name for term in terms]
        # A parent that is absent for no known reason gets a random value, which may switch it on.
        if not self.unexplained.isdisjoint(self._parents[name]):
            self.unexplained.add(name)
