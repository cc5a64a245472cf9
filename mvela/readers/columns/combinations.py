"""What the combinations of values suggest: repeated runs, their seeds, and grids."""

import math

import numpy as np

from mvela.readers.columns.clues import Clue, Strengths
from mvela.readers.columns.column import Column, equal_pairs, joint_codes, pairs_among
from mvela.readers.columns.values import is_evenly_spaced, is_round_number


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
    if len(repeats) < (sizes > 1).sum() / 2:  # among many like runs, some look rare by chance
        repeats = repeats[:0]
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
        by_chance = pairs_among(rows) * math.prod(c.agreement for c in others if c.filled.all())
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
    counts, rows = np.bincount(column.codes + 1)[column.codes + 1], column.filled.sum()
    shares = np.where(column.filled, counts / rows, 1)  # a blank only repeats what its parent says
    if not column.is_numeric or len(column.distinct) < 3 or is_evenly_spaced(column.distinct):
        return shares
    if column.has_few_levels and all(map(is_round_number, column.distinct)):
        return shares
    possible = np.ptp(column.distinct) * 10.0 ** min(column.digits.decimals, 20) + 1
    chance = (counts - group_sizes) / rows + min(
        (3 + 60 * column.crowding) / possible, 1 / len(column.distinct)
    )
    # An optimiser returns to a bound again and again.
    bounds = [number for number in column.distinct[[0, -1]] if is_round_number(number)]
    return np.where(column.filled, np.where(np.isin(column.numbers, bounds), 0.5, chance), 1)


def grid_clues(possible: list[Column], columns: list[Column]) -> dict[str, Strengths]:
    """Find the `possible` axes whose values occur in every combination, trying them in order."""
    rows = len(columns[0].codes)
    cells = np.zeros(rows, dtype=int)
    axes: list[str] = []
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
    # Among many columns, a few are crossed by chance or by a space-filling design.
    if len(axes) < max(2, len(coverage) / 2):
        return {}
    sizes = np.bincount(cells)
    # Minus the log of the chance that random draws fill the cells so completely, or so evenly.
    surprise = -len(sizes) * math.log(-math.expm1(-sizes.mean()))
    if np.ptp(sizes) == 0:
        surprise = (len(sizes) - 1) / 2 * math.log(2 * math.pi * sizes[0])
    strength = min(surprise / 5, 1)
    # Where a cell has several rows, another parameter may have been drawn for each.
    outside = strength * (1 if sizes.mean() < 1.5 else 0.5 if sizes.mean() < 5.5 else 0)
    return {
        column.name: {Clue.GRID_AXIS: strength}
        if column.name in axes
        else {Clue.OUTSIDE_GRID: outside * (coverage.get(column.name, 0) <= 0.7)}
        for column in columns
    }
