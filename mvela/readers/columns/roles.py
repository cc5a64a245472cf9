"""The decision: which columns are settings, and which are results, bookkeeping or seeds.

A setting was chosen, a result was measured, and bookkeeping only tells the runs apart.
"""

import math
import re
from collections.abc import Collection, Mapping
from dataclasses import replace
from itertools import islice
from typing import Any

import numpy as np

from mvela.readers.cells import BLANK
from mvela.readers.columns import combinations, interactions, relations
from mvela.readers.columns.circumstances import circumstances
from mvela.readers.columns.clues import SETTING, Clue, Strengths
from mvela.readers.columns.column import Column
from mvela.readers.columns.names import name_clues
from mvela.readers.columns.values import is_identifier, value_clues
from mvela.readers.columns.verdict import UNCERTAIN, Verdict

MOST_ROWS = 500  # that are weighed

_HOPELESS = -10.0  # log odds, below which no comparison is worth its time
_PLAIN = 10.0  # log odds, beyond which the clues' sum needs no correction
_MOST_BY_HAND, _MOST_TYPED = 60, 15  # runs
_MANY_SETTINGS = 10
_ROUNDS = 3
_MOST_OTHERS = 16  # settings that a column is compared with


def rows_to_weigh(columns: list[list[Any]], count: int) -> list[int]:
    """All rows of a small table; of a large one, a fixed random sample, in order."""
    rows = set(np.random.default_rng(0).permutation(count)[:MOST_ROWS].tolist())
    for cells in columns if count > MOST_ROWS else ():
        # A column that seldom varies must show its other values too.
        seen = set(map(str, map(cells.__getitem__, rows)))
        if len(seen) == 1 and len(rows) < 2 * MOST_ROWS:
            rows.update(
                islice((row for row, cell in enumerate(cells) if str(cell) not in seen), 10)
            )
    return sorted(rows)


def weigh_columns(
    table: Mapping[str, list[Any]],
    objective: str,
    values: list[float],
    rows: int,
    in_dicts: Collection[str] = (),
) -> dict[str, Verdict]:
    """Judge columns that vary. They may be a sample of the table's `rows` rows.

    `values` are the objective's, with NaN for a run that did not finish. The columns `in_dicts`
    were entries of a column of dicts.
    """
    if not table:
        return {}
    target = Column(
        objective,
        [min(max(value, -1e300), 1e300) if math.isfinite(value) else BLANK for value in values],
    )
    columns = [Column(name, table[name]) for name in sorted(table)]
    own = {
        column.name: name_clues(column, objective)
        | value_clues(column, target)
        | relations.objective_clues(column, target)
        for column in columns
    }
    decimals = [column for column in columns if column.form == "decimals"]
    if len(decimals) > 1 and all(column.digits.are_like(target.digits) for column in decimals):
        for column in decimals:  # the whole table was rounded alike
            own[column.name] |= {Clue.WRITTEN_LIKE_OBJECTIVE: 0, Clue.COARSE: 0}
    orders = _orders_in_time(columns, target, own, rows)
    for column in columns:
        others = [order for name, order in orders.items() if name != column.name]
        own[column.name] |= relations.order_clues(column, others[:4], rows)
    _add_failure_clues(columns, target, own)
    verdicts = {column.name: _verdict(column, own[column.name]) for column in columns}
    # Columns are compared with the likely settings, which each round knows better.
    for _ in range(_ROUNDS):
        earlier, verdicts = verdicts, _compared(columns, target, own, verdicts)
        if all(verdicts[name].odds * earlier[name].odds > 0 for name in table):
            break
    verdicts = _corrected(columns, target, verdicts, orders)
    _ensure_a_setting(verdicts)
    if sum(name in verdicts and verdicts[name].role == SETTING for name in in_dicts) > 1:
        for name in verdicts.keys() - in_dicts:
            verdicts[name] = verdicts[name].with_clue(Clue.BESIDE_DICT, 1)
    return {name: verdicts[name] for name in table}


def _ensure_a_setting(verdicts: dict[str, Verdict]) -> None:
    """A table of trials has a parameter. A sole column is it, and of several the user is asked."""
    name, best = max(verdicts.items(), key=lambda entry: entry[1].odds)
    if not {Clue.BOOKKEEPING_NAME, Clue.DATES}.isdisjoint(best.strengths):
        return
    is_sole = len(verdicts) == 1 and Clue.RESULT_NAME not in best.strengths
    least = best.strengths.get(Clue.ONLY_CANDIDATE, 0)
    for strength in np.arange(least + 0.25, 20, 0.25).tolist():
        if verdicts[name].odds > (UNCERTAIN if is_sole else 0):
            return
        verdicts[name] = best.with_clue(Clue.ONLY_CANDIDATE, strength)


def _add_failure_clues(columns: list[Column], target: Column, own: dict[str, Strengths]) -> None:
    """A run that failed before even its settings were written down tells nothing."""
    complete = [column for column in columns if column.filled[target.filled].all()] or columns
    likeliest = max(complete, key=lambda column: _verdict(column, own[column.name]).odds)
    failed = ~target.filled & likeliest.filled
    for column in columns:
        own[column.name] |= relations.failure_clues(column, target.filled, failed)


def _orders_in_time(
    columns: list[Column], target: Column, own: dict[str, Strengths], rows: int
) -> dict[str, np.ndarray]:
    """Time runs down the table, unless it is sorted by the objective, and along any counter."""
    steps = np.diff(target.observed)
    is_sorted = len(steps) > 2 and ((steps >= 0).all() or (steps <= 0).all())
    orders = {} if is_sorted else {"": np.arange(len(target.codes))}
    for column in columns:
        counts = relations.order_clues(column, [], rows).get(Clue.COUNTS_ROWS)
        if column.is_numeric and (counts or own[column.name].get(Clue.DATES)):
            orders[column.name] = np.argsort(column.numbers)
        elif not column.is_numeric and is_identifier(column.levels, int(column.filled.sum())):
            # Padded with zeros, both "run9" and 2024-12-31 sort as text.
            texts = [re.sub(r"\d+", lambda n: n[0].zfill(9), str(v)) for v in [*column.levels, ""]]
            orders[column.name] = np.argsort(np.array(texts, object)[column.codes], kind="stable")
    return orders


def _compared(
    columns: list[Column], target: Column, own: dict[str, Strengths], earlier: dict[str, Verdict]
) -> dict[str, Verdict]:
    """Judge each column by how it relates to those that the earlier verdicts take for settings."""
    verdicts, found = dict(earlier), {name: dict(clues) for name, clues in own.items()}
    columns = sorted(columns, key=lambda column: -earlier[column.name].odds)
    possible = [column for column in columns if earlier[column.name].odds > -UNCERTAIN]
    for name, clues in combinations.grid_clues(possible, columns).items():
        found[name] |= clues
    # A grid's outer loop runs in blocks too, and so does a search by hand.
    is_drawn = any(c.form in ("integers", "decimals") and earlier[c.name].odds > 0 for c in columns)
    is_drawn |= len(target.codes) > _MOST_BY_HAND
    for clues in found.values():
        if clues.get(Clue.GRID_AXIS, 0) > 0.3 or not (is_drawn or clues.get(Clue.OUTSIDE_GRID)):
            clues.pop(Clue.IN_BLOCKS, None)

    def settings_besides(column: Column) -> list[Column]:
        return [c for c in columns if c is not column and verdicts[c.name].odds > 0]

    for column in columns:
        clues, others = found[column.name], settings_besides(column)
        if _verdict(column, clues).odds > _HOPELESS:
            clues |= relations.blank_clues(column, target, others)
            clues |= combinations.repeat_clues(column, target, others)
            clues[Clue.AMONG_SETTINGS] = len(others) >= max(_MANY_SETTINGS, 0.6 * len(columns))
            others = others[:_MOST_OTHERS]
            clues |= relations.likeness_clues(column, target, others)
            if clues[Clue.CROWDED_BY_OPTIMISER] and Clue.ODD_BOUNDS in clues:
                clues[Clue.ODD_BOUNDS] *= 1 - 0.7 * clues[Clue.CROWDED_BY_OPTIMISER]
            clues |= relations.effect_clues(column, target, others)
        verdicts[column.name] = _verdict(column, clues)
    columns.sort(key=lambda column: -verdicts[column.name].odds)
    # Of two equals, the first leads.
    odds = {c.name: verdicts[c.name].odds - 1e-9 * place for place, c in enumerate(columns)}
    for place, column in enumerate(columns):
        clues, others = found[column.name], settings_besides(column)[:_MOST_OTHERS]
        if odds[column.name] > _HOPELESS:
            leads = {other.name: odds[other.name] - odds[column.name] for other in others}
            clues |= relations.dependence_clues(column, others, leads)
        clues[Clue.ONLY_CANDIDATE] = place == 0 and not others
        verdicts[column.name] = _verdict(column, clues)
    return verdicts


def _corrected(
    columns: list[Column],
    target: Column,
    verdicts: dict[str, Verdict],
    orders: dict[str, np.ndarray],
) -> dict[str, Verdict]:
    """Take a second look at each column that is not plain, in the light of the whole table."""
    if sum(verdict.odds > 0 for verdict in verdicts.values()) >= _MANY_SETTINGS:
        return verdicts  # the correction was fitted on tables of fewer
    corrected = dict(verdicts)
    columns = sorted(columns, key=lambda column: -verdicts[column.name].odds)
    is_typed = (
        len(target.codes) <= _MOST_TYPED
        and target.digits.length <= 4
        and all(c.digits.length <= 3 and verdicts[c.name].odds > -3 for c in columns)
    )
    for column in columns:
        verdict = verdicts[column.name]
        if abs(verdict.odds) < _PLAIN:
            others = {other: verdicts[other.name] for other in columns if other is not column}
            times = (order for name, order in orders.items() if name != column.name)
            order = next(times, np.arange(len(target.codes)))
            inputs = interactions.inputs_of(verdict, circumstances(column, target, others, order))
            change = interactions.correction(inputs)
            corrected[column.name] = replace(
                verdict, inputs=inputs, correction=change, is_typed=is_typed
            )
    return corrected


def _verdict(column: Column, found: Strengths) -> Verdict:
    return Verdict(
        column.form, {clue: float(amount) for clue, amount in found.items() if amount > 0}
    )
