"""What a column's relations suggest: to the objective, to the rows' order and to the settings."""

import math

import numpy as np

from mvela.readers.columns.clues import Clue, Strengths
from mvela.readers.columns.column import Column, equal_pairs, joint_codes, pairs_among
from mvela.readers.columns.values import is_evenly_spaced, is_round_number

_MOST_PREDICTORS = 8
_CHOICES = ("text", "levels")  # the forms of a column with a few short values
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
        information = _information(target, column.basis_on(both)[:, :1])
        found[Clue.MOVES_WITH_OBJECTIVE] = _capped(information, both.sum())
        found[Clue.MIRRORS_OBJECTIVE] = min(information - 0.6, 1.5)
    if column.is_numeric and not column.is_whole:  # such as the best value so far
        own, theirs = set(column.distinct), objective.distinct
        found[Clue.COPIES_OBJECTIVE] = own <= set(theirs) and bool(own & {theirs[0], theirs[-1]})
    return found


def order_clues(column: Column, orders: list[np.ndarray], rows: int) -> Strengths:
    """`orders` are the ways to sort the rows by time. The whole table has `rows` rows."""
    found: Strengths = {}
    count = len(column.distinct)
    if column.is_whole and count == len(column.observed) > 3:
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
    found: Strengths = {Clue.SWITCHES_ANOTHER: any(_switches(column, other) for other in others)}
    if not column.filled[objective.filled].all():
        blanks, filled = int((~column.filled).sum()), int(column.filled.sum())
        if any(_switches(parent, column) for parent in others):
            # A few remarks can fall on the runs of one choice by chance.
            found[Clue.CONDITIONAL] = 1 if column.is_numeric else min(filled - 1, 4) / 4
        if not column.is_numeric and blanks > filled:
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
        found[Clue.RESTATES] = min(
            (len(twin.levels) - settings) * math.log(twin.agreement or 1) / 8, 1
        )
    if not others or not column.is_numeric or len(column.distinct) < 2:
        return found
    rows = ~np.isnan(column.numbers)
    count, (information, _) = int(rows.sum()), _explained(column.scores, others, rows)
    found[Clue.INDEPENDENT] = (information < 0.08) * math.log(min(count, 100) / 3)
    if information > 0:
        from_causes, from_rivals = (
            _capped(_explained(column.scores, some, rows)[0], count)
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
    known, rest = _explained(objective.scores, others, rows)
    basis = column.basis_on(rows)
    line = basis[:, :1]
    gain = len(rest) * max(_information(rest, basis), _information(rest, line))
    unusual = (
        len(rest) - np.bincount(column.codes[rows] + 1).max()
    )  # rows that could show an effect
    return {
        Clue.AFFECTS_OBJECTIVE: math.log1p(min(max(gain, 0), 10)),
        Clue.SOLE_CAUSE: (known < 0.08 and gain > 0.3 * len(rest))
        * math.log(min(len(rest), 50) / 4),
        Clue.NO_EFFECT: (gain <= 0) * math.log(min(1 + unusual, 60) / 3),
    }


def repeat_clues(column: Column, objective: Column, others: list[Column]) -> Strengths:
    """Look at the groups of rows that agree in all the other settings.

    They are like runs if chance could have made them agree, and otherwise repeats.
    """
    rows = len(column.codes)
    groups = joint_codes([other.codes for other in others], rows)
    sizes = np.bincount(groups)
    if not others or sizes.max() == 1:
        return {}
    finer = joint_codes([groups, column.codes], rows)
    values_in = np.bincount(groups[np.unique(finer, return_index=True)[1]])
    chance = np.prod([_chance_of_agreeing(other, sizes[groups]) for other in others], axis=0)
    is_repeat = (sizes[groups] > 1) & (chance * rows < 0.03) & column.filled
    repeats = np.unique(groups[is_repeat])
    pairs, agreeing = equal_pairs(groups), equal_pairs(finer)
    found: Strengths = {}
    if agreeing == pairs and column.agreement:
        # Where the objective is the same too, so would any other result be.
        noisy = pairs - equal_pairs(joint_codes([groups, objective.codes], rows))
        surprise = min(-noisy * math.log(column.agreement), 4)
        found[Clue.SAME_IN_REPEATS if len(repeats) else Clue.SAME_IN_LIKE_RUNS] = surprise
    elif (differing := (values_in[repeats] > 1).sum()) > 0.3 * len(repeats):
        # The same draws may also have been run with each choice of a parameter.
        is_crossed = column.has_few_levels and (values_in == len(column.levels)).mean() > 0.8
        found[Clue.CROSSES_REPEATS if is_crossed else Clue.DIFFERS_IN_REPEATS] = min(differing, 3)
    elif 1 - agreeing / pairs > 0.7 * (1 - column.agreement):
        by_chance = pairs_among(rows) * math.prod(other.agreement for other in others)
        found[Clue.DIFFERS_IN_LIKE_RUNS] = min(math.log(pairs / max(2 * by_chance, 1e-9)), 3)
    return found | _seed_clues(column, groups)


def _seed_clues(column: Column, groups: np.ndarray) -> Strengths:
    """Seeds count up: no setting has more runs with one seed than with the seed before."""
    if not column.is_consecutive or not column.has_few_levels or np.isnan(column.numbers).any():
        return {}
    first = column.distinct[0]
    runs = np.zeros((groups.max() + 1, len(column.distinct)), dtype=int)
    np.add.at(runs, (groups, (column.numbers - first).astype(int)), 1)
    changes = np.diff(runs)
    if changes.max() > 0:
        return {}
    return {
        Clue.NUMBERS_REPEATS: changes.any() * min(len(runs) / 6, 1),
        Clue.LIKE_SEEDS: (first in (0, 1)) * (1 + (first == 0 and len(column.distinct) > 2)),
    }


def _chance_of_agreeing(column: Column, group_sizes: np.ndarray) -> np.ndarray:
    """For each row, the chance that a run outside its group would be given the same value."""
    counts, rows = np.bincount(column.codes + 1)[column.codes + 1], len(column.codes)
    if not column.is_numeric or len(column.distinct) < 3 or is_evenly_spaced(column.distinct):
        return counts / rows
    if column.has_few_levels and all(map(is_round_number, column.distinct)):
        return counts / rows
    possible = np.ptp(column.distinct) * 10.0 ** min(column.digits.decimals, 20) + 1
    chance = (counts - group_sizes) / rows + min(
        (3 + 60 * column.crowding) / possible, 1 / len(column.distinct)
    )
    # An optimiser returns to a bound again and again.
    bounds = [number for number in column.distinct[[0, -1]] if is_round_number(number)]
    return np.where(np.isin(column.numbers, bounds) | ~column.filled, 0.5, chance)


def grid_clues(possible: list[Column], columns: list[Column]) -> dict[str, Strengths]:
    """Find the `possible` axes whose values occur in every combination, trying them in order."""
    rows = len(columns[0].codes)
    cells, axes = np.zeros(rows, dtype=int), []
    coverage = {}
    for column in sorted(possible, key=lambda column: not column.filled.all()):
        is_drawn = column.digits.length > 4 and not is_evenly_spaced(column.distinct)
        if not 1 < len(column.levels) <= rows / 2 or (is_drawn and len(column.levels) > 2):
            continue
        finer = joint_codes([cells, column.codes], rows)
        # A conditional axis is crossed only with the cells in which it is active.
        combinations = len(np.unique(cells[column.filled])) * len(column.levels)
        coverage[column.name] = len(np.unique(finer[column.filled])) / combinations
        if coverage[column.name] == 1:
            cells, axes = finer, [*axes, column.name]
    if len(axes) < 2:
        return {}
    sizes = np.bincount(cells)
    # Minus the log of the chance that random draws fill the cells so completely, or so evenly.
    surprise = -len(sizes) * math.log(-math.expm1(-sizes.mean()))
    if np.ptp(sizes) == 0:
        surprise = (len(sizes) - 1) / 2 * math.log(2 * math.pi * sizes[0])
    strength = min(surprise / 5, 1)
    # Where a cell has several rows, another parameter may have been drawn for each.
    outside = strength * (1 if sizes.mean() < 1.5 else 0.5)
    return {
        column.name: {Clue.GRID_AXIS: strength}
        if column.name in axes
        else {Clue.OUTSIDE_GRID: outside * (coverage.get(column.name, 0) <= 0.7)}
        for column in columns
    }


def _switches(parent: Column, child: Column) -> bool:
    """Whether the parent's value tells when the child is blank."""
    if child.filled.all() or not parent.has_few_levels or parent.agreement < 0.1:
        return False
    on, off = set(parent.codes[child.filled]), set(parent.codes[~child.filled])
    return on.isdisjoint(off) and -1 not in on and off != {-1}


def _restates(column: Column, other: Column) -> bool:
    """Whether the two have the same few values under other names."""
    if len(column.levels) != len(other.levels) or other.form not in _CHOICES:
        return False
    rows = column.filled
    joint = joint_codes([column.codes[rows], other.codes[rows]], rows.sum())
    return bool(joint.max() + 1 == len(other.levels) and other.filled.all() and rows.mean() > 0.7)


def _explained(
    target: np.ndarray, columns: list[Column], rows: np.ndarray
) -> tuple[float, np.ndarray]:
    """Regress the target on those columns that help. Return the information and the residuals."""
    target = rest = target[rows] - target[rows].mean()
    count, chosen = len(target), []
    bases = [column.basis_on(rows) for column in columns]
    bases.sort(key=lambda basis: -np.square(target @ basis).sum())
    for basis in bases[:_MOST_PREDICTORS]:
        # With few rows, only a straight line can be afforded.
        terms = max(basis[:, :1], basis, key=lambda terms: _information(rest, terms))
        if _information(rest, terms) > 0 and sum(map(len, chosen)) + terms.shape[1] + 3 <= count:
            chosen.append(terms.T)
            rest = rest - terms @ (rest @ terms)
    if not chosen:
        return 0.0, target
    joint = np.linalg.qr(np.vstack(chosen).T)[0]
    return _information(target, joint), target - joint @ (target @ joint)


def _information(target: np.ndarray, basis: np.ndarray) -> float:
    """What an orthonormal basis tells of a centred target, in nats a row, beyond chance (BIC)."""
    rows, terms = basis.shape
    if rows < terms + 3 or not terms or (total := target @ target) < 1e-12:
        return 0.0
    along = target @ basis
    unexplained = max(1 - along @ along / total, 1e-3)
    return (-(rows - terms - 1) * math.log(unexplained) - terms * math.log(rows + 10)) / (2 * rows)


def _capped(information: float, rows: int) -> float:
    """More rows make a weak relation certain, but no more telling: optimisers cause those too."""
    return math.log1p(max(information - 0.05, 0) * min(rows, 12))
