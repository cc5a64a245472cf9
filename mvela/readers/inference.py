"""A space for runs that came without one."""

import math
from collections.abc import Iterable
from typing import Any

import ConfigSpace as cs
import numpy as np

from mvela.core.space.encoding import columns_of, encode_values
from mvela.core.space.parameters import Choice, parameter_from
from mvela.core.text import counted
from mvela.core.trials import FINISHED, Trial
from mvela.readers.cells import FEW_LEVELS, is_number
from mvela.readers.conditions import Parent, find_condition
from mvela.readers.nesting import space_from_parts
from mvela.readers.ranges import declared_parameter, inferred_parameter
from mvela.readers.runs import Log

SWITCH = "{} is set"  # the name of a parent that stands in for an unknown one
INFINITE = "{} is infinite"


def infer_space(log: Log) -> cs.ConfigurationSpace:
    """Return a space that holds every finished run.

    The other runs widen its ranges and can show branches that never finish, but they may also
    have stopped before all their parameters were drawn.
    """
    shared = set().union(*(run.config for run in log.runs if run.state == FINISHED))
    runs = [run for run in log.runs if not shared.isdisjoint(run.config)]
    finished = np.array([run.state == FINISHED for run in runs])
    cells = _cells(log, runs)
    columns = {name: _column(log, name, *cells[name], len(runs)) for name in sorted(cells)}

    conditions = []
    settled: list[Parent] = []
    # Taking the commonest first puts parents before their children, and rules out cycles.
    for name in sorted(columns, key=lambda n: (-len(cells[n][0]), columns[n].parameter.size)):
        column = columns[name]
        found = find_condition(column, settled, np.ones_like(finished))
        if not found and not finished.all():
            found = find_condition(column, settled, finished)
        blanks = int((finished & ~column.present).sum())
        if found:
            conditions.append(found)
        elif not (finished & column.present).any():
            continue
        elif blanks and _takes_none(log, cells[name][1]):
            log.notes.append(f"{_unexplained(name, blanks)}, so a blank counts as the choice None.")
            values = [run.config.setdefault(name, None) for run in runs]
            column = _column(log, name, np.arange(len(runs)), values, len(runs))
        elif blanks:
            switch = cs.Categorical(SWITCH.format(name), [False, True])
            log.notes.append(f"{_unexplained(name, blanks)}, so {switch.name!r} was added.")
            settled.append(Parent(parameter_from(switch), column.present.astype(float)))
            conditions.append(cs.EqualsCondition(column.parameter.source, switch, True))
        settled.append(column)
    if len(runs) == len(log.runs):
        log.codes = {column.parameter.name: column.code_of_row for column in settled}
    return space_from_parts([column.parameter.source for column in settled], conditions)


def mark_infinities(runs: list[Trial], names: Iterable[str]) -> None:
    """No range holds infinity, so for these parameters a parent says where it stood."""
    for name in names:
        for config in (run.config for run in runs if name in run.config):
            config[INFINITE.format(name)] = is_infinite = config[name] in (math.inf, -math.inf)
            if is_infinite:
                del config[name]


def _cells(log: Log, runs: list[Trial]) -> dict[str, tuple[np.ndarray, list[Any]]]:
    """For each parameter, the rows that have it and its values there."""
    cells = columns_of([run.config for run in runs])
    names = [
        name
        for name, (_, values) in cells.items()
        if name not in log.declared and _is_range_with_infinity(values)
    ]
    if not names:
        return cells
    for name in names:
        log.notes.append(f"No range holds infinity, so {INFINITE.format(name)!r} was added.")
    mark_infinities(runs, names)
    return columns_of([run.config for run in runs])


def _is_range_with_infinity(values: list[Any]) -> bool:
    levels = set(values)
    has_one_infinity = (math.inf in levels) != (-math.inf in levels)
    return has_one_infinity and len(levels) > FEW_LEVELS and all(map(is_number, levels))


def _column(log: Log, name: str, rows: np.ndarray, values: list[Any], length: int) -> Parent:
    if name in log.declared:
        parameter = parameter_from(declared_parameter(name, log.declared[name], values, log.notes))
    else:
        parameter = parameter_from(inferred_parameter(name, values, log.notes))
    codes = np.full(length, np.nan)
    codes[rows] = encode_values(parameter, values)
    if isinstance(parameter, Choice) and None in parameter.choices:  # which is no blank here
        codes[rows[np.isnan(codes[rows])]] = parameter.encode(None)
    return Parent(parameter, codes)


def _takes_none(log: Log, values: list[Any]) -> bool:
    """Whether blanks can join the values as one more choice."""
    levels = set(values)
    is_range = sum(map(is_number, levels)) > FEW_LEVELS
    return log.blank_may_be_none and None not in levels and not is_range


def _unexplained(name: str, blanks: int) -> str:
    return f"No other parameter explains why {name!r} is blank in {counted(blanks, 'trial')}"
