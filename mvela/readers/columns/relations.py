"""What a column's relations suggest: to the objective, to the rows' order and to the settings."""

import math
from itertools import islice

import numpy as np

from mvela.readers.columns.clues import Clue, Strengths
from mvela.readers.columns.column import Column, joint_codes
from mvela.readers.columns.regression import explained, information_in

_CHOICES = ("text", "levels")  # the forms of a column with a few short values
_MOST_PARENTS = 16  # among more, one would fit a few blanks by chance
_CLEAR = 2.0  # a lead in log odds


def failure_clues(column: Column, finished: np.ndarray, failed: np.ndarray) -> Strengths:
    """How the column behaves when a run fails. The arrays are masks of rows."""
    found: Strengths = {}
    if failures := int(failed.sum()):
        blank = ~column.filled[failed]
        if blank.mean() > 0.7 and column.filled[finished].mean() > 0.95:
            found[Clue.BLANK_WHEN_FAILED] = min(failures + 1, 3)
        found[Clue.FILLED_WHEN_FAILED] = column.is_numeric and not blank.any()
        usual = np.unique(column.codes[finished])
        if len(usual) == 1 and usual[0] not in column.codes[~finished]:
            found[Clue.TELLS_FAILURE] = 1
    return found


def objective_clues(column: Column, objective: Column) -> Strengths:
    """Whether the column is another form of the objective."""
    found: Strengths = {}
    both = objective.filled & ~np.isnan(column.numbers)
    if column.is_numeric and len(np.unique(column.codes[both])) > 3:
        target = objective.scores[both] - objective.scores[both].mean()
        information = information_in(target, column.basis_on(both)[:, :1])
        found[Clue.MOVES_WITH_OBJECTIVE] = _capped(information, both.sum())
        found[Clue.MIRRORS_OBJECTIVE] = min(information - 0.6, 1.5)
    # Such as the best value so far. Round numbers are shared by chance.
    if column.is_numeric and not column.is_whole and column.digits.length > 1:
        own, theirs = set(column.distinct), objective.distinct
        found[Clue.COPIES_OBJECTIVE] = own <= set(theirs) and bool(own & {theirs[0], theirs[-1]})
    return found


def order_clues(column: Column, orders: list[np.ndarray], rows: int) -> Strengths:
    """`orders` are the ways to sort the rows by time. The whole table has `rows` rows."""
    found: Strengths = {}
    count = len(column.distinct)
    if column.is_whole and count == len(column.observed) > max(3, len(column.codes) / 2):
        span = np.ptp(column.distinct) + 1
        is_dense = span <= rows or (count > 15 and span < 1.5 * rows)
        is_serial = column.distinct[0] > 20 * span
        found[Clue.COUNTS_ROWS] = (is_dense or is_serial) * min(count / 5, 2)
    for order in orders:
        if column.is_numeric and count > max(4, 0.9 * len(column.codes)):
            steps = np.diff(column.numbers[order][column.filled[order]])
            if max((steps >= 0).mean(), (steps <= 0).mean()) > 0.95:
                found[Clue.FOLLOWS_ORDER] = min((count - 3) / 4, 2)
        elif not column.is_numeric and len(order) > 4:
            changes = np.count_nonzero(np.diff(column.codes[order]))
            if changes < len(column.levels) and column.counts.min() > 1:
                found[Clue.IN_BLOCKS] = min(math.log(len(order) / 3), 2)
    return found


def blank_clues(column: Column, objective: Column, others: list[Column]) -> Strengths:
    """Whether the column switches another setting on, or is switched on by one."""
    children = (other for other in others if not other.filled.all())
    found: Strengths = {
        Clue.SWITCHES_ANOTHER: any(_switches(column, child) for child in islice(children, 8))
    }
    if not column.filled[objective.filled].all():
        blanks, filled = int((~column.filled).sum()), int(column.filled.sum())
        is_near = any(_switches(parent, column) for parent in others[:_MOST_PARENTS])
        if is_near or any(_is_term_of_condition(parent, column) for parent in others):
            # A few remarks can fall on the runs of one choice by chance.
            found[Clue.CONDITIONAL] = 1 if column.is_numeric else min(filled - 1, 4) / 4
        is_hierarchy = sum(not other.filled.all() for other in others[: 4 * _MOST_PARENTS]) > 3
        if not column.is_numeric and blanks > filled and not is_hierarchy:
            found[Clue.SPARSE] = 1 - found.get(Clue.CONDITIONAL, 0)
    return found


def dependence_clues(column: Column, others: list[Column], leads: dict[str, float]) -> Strengths:
    """Whether the column follows from other settings, whose log odds lead its own by `leads`.

    Dependence has no direction, so of two related columns the less likely setting is the result.
    """
    # The blanks of a conditional parameter follow from its parent, not the other way round.
    others = [other for other in others if not _switches(column, other)]
    likelier = [other for other in others if leads[other.name] > 0]
    found: Strengths = {}
    if twin := next((other for other in likelier if _restates(column, other)), None):
        # Each further setting could have broken the match.
        settings = joint_codes([other.codes for other in others], len(column.codes)).max() + 1
        surprise = (len(twin.levels) - settings) * math.log(twin.agreement or 1)
        found[Clue.RESTATES] = min((surprise - 3) / 5, 1)  # one match in twenty is no surprise
    if not others or not column.is_numeric or len(column.distinct) < 2:
        return found
    rows = ~np.isnan(column.numbers)
    count, (information, _) = int(rows.sum()), explained(column.scores, others, rows)
    found[Clue.INDEPENDENT] = (information < 0.08) * math.log(min(count, 100) / 3)
    if information > 0:
        from_causes, from_rivals = (
            _capped(explained(column.scores, some, rows)[0], count)
            for some in ([c for c in others if leads[c.name] > gap] for gap in (_CLEAR, -_CLEAR))
        )
        found[Clue.FOLLOWS_FROM_SETTINGS] = from_causes
        found[Clue.RELATED_TO_RIVAL] = from_rivals - from_causes
    return found


def likeness_clues(column: Column, objective: Column, others: list[Column]) -> Strengths:
    """Whether the column is spread and rounded as the other settings are."""
    # An optimiser crowds every parameter, and a random search none.
    crowding = min(2 * sum(other.crowding for other in others) / max(len(others), 1), 1)
    # Choices may be drawn with any weights, but two uneven ones may be the phases of a search.
    may_be_phases = len(column.levels) == 2 and not crowding
    may_tell = bool(others) and column.filled.all() and (column.is_numeric or may_be_phases)
    found: Strengths = {
        Clue.CROWDED_BY_OPTIMISER: column.crowding * crowding,
        Clue.UNEVEN_IN_EVEN_SEARCH: column.crowding * (1 - crowding) * may_tell,
    }
    if column.form == "decimals" and not column.digits.are_like(objective.digits):
        found[Clue.WRITTEN_LIKE_SETTING] = any(
            other.form == "decimals" and column.digits.are_like(other.digits) for other in others
        )
    return found


def effect_clues(column: Column, objective: Column, others: list[Column]) -> Strengths:
    """Whether the column explains some of what the other settings leave open in the objective."""
    rows = objective.filled
    known, rest = explained(objective.scores, others, rows)
    basis = column.basis_on(rows)
    line = basis[:, :1]
    gain = len(rest) * max(information_in(rest, basis), information_in(rest, line))
    unusual = (
        len(rest) - np.bincount(column.codes[rows] + 1).max()
    )  # rows that could show an effect
    return {
        Clue.AFFECTS_OBJECTIVE: math.log1p(min(max(gain, 0), 10)),
        Clue.SOLE_CAUSE: (known < 0.08 and gain > 0.3 * len(rest))
        * math.log(min(len(rest), 50) / 4),
        # Where no setting shows an effect, its lack says nothing about this column.
        Clue.NO_EFFECT: (gain <= 0 < known) * math.log(min(1 + unusual, 60) / 3),
    }


def _switches(parent: Column, child: Column) -> bool:
    """Whether the parent's value tells when the child is blank."""
    if not parent.has_few_levels or parent.agreement < 0.1 or child.filled.all():
        return False
    on = np.bincount(parent.codes[child.filled] + 1, minlength=len(parent.levels) + 1)[1:]
    is_split = not (on * (parent.counts - on)).any()
    return bool(is_split and child.filled.sum() == on.sum() < parent.counts.sum())


def _is_term_of_condition(parent: Column, child: Column) -> bool:
    """Whether the child's entries, or its blanks, avoid a value of the parent beyond all chance."""
    if parent.form not in _CHOICES:
        return False
    counts = np.bincount(parent.codes + 1)
    filled = np.bincount(parent.codes[child.filled] + 1, minlength=len(counts))
    return any(
        side.sum() * math.log(counts[side > 0].sum() / counts.sum()) < -8
        for side in (filled, counts - filled)
    )


def _restates(column: Column, other: Column) -> bool:
    """Whether the two have the same few values under other names."""
    if len(column.levels) != len(other.levels) or other.form not in _CHOICES:
        return False
    rows = column.filled
    joint = joint_codes([column.codes[rows], other.codes[rows]], rows.sum())
    return bool(joint.max() + 1 == len(other.levels) and other.filled.all() and rows.mean() > 0.7)


def _capped(information: float, rows: int) -> float:
    """More rows make a weak relation certain, but no more telling: optimisers cause those too."""
    return math.log1p(max(information - 0.05, 0) * min(rows, 12))
