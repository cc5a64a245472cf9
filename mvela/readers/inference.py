"""A space for runs that came without one."""

from collections import defaultdict
from functools import cache
from typing import Any

import ConfigSpace as cs
import numpy as np
from ConfigSpace.hyperparameters import Hyperparameter

from mvela.core.space.parameters import parameter_from
from mvela.core.text import counted
from mvela.core.trials import FINISHED, Trial
from mvela.readers.cells import FEW_LEVELS, is_number
from mvela.readers.conditions import Parent, find_condition
from mvela.readers.nesting import space_from_parts
from mvela.readers.ranges import declared_parameter, inferred_parameter
from mvela.readers.runs import Log

SWITCH = "{} is set"  # the name of a parent that stands in for an unknown one


def infer_space(log: Log) -> cs.ConfigurationSpace:
    """Return a space that holds every finished run.

    The other runs widen its ranges and can show branches that never finish, but they may also
    have stopped before all their parameters were drawn.
    """
    shared = {name for run in log.runs if run.state == FINISHED for name in run.config}
    runs = [run for run in log.runs if not shared.isdisjoint(run.config)]
    finished = np.flatnonzero([run.state == FINISHED for run in runs])
    values: dict[str, list[Any]] = defaultdict(list)
    for run in runs:
        for name, value in run.config.items():
            values[name].append(value)
    columns = {name: _column(_parameter(log, name, values[name]), runs) for name in sorted(values)}

    conditions = []
    settled: list[Parent] = []
    # Taking the commonest first puts parents before their children, and rules out cycles.
    for name in sorted(
        columns, key=lambda name: (-len(values[name]), columns[name].parameter.size)
    ):
        column = columns[name]
        found = find_condition(column, settled, np.arange(len(runs)))
        if not found and len(finished) < len(runs):
            found = find_condition(column, settled, finished)
        blanks = int((~column.present[finished]).sum())
        if found:
            conditions.append(found)
        elif name not in shared:
            continue
        elif blanks and _takes_none(log, values[name]):
            log.notes.append(f"{_unexplained(name, blanks)}, so a blank counts as the choice None.")
            for run in runs:
                run.config.setdefault(name, None)
            column = _column(_parameter(log, name, [*values[name], None]), runs)
        elif blanks:
            switch = cs.Categorical(SWITCH.format(name), [False, True])
            log.notes.append(f"{_unexplained(name, blanks)}, so {switch.name!r} was added.")
            settled.append(Parent(parameter_from(switch), column.present.astype(float)))
            conditions.append(cs.EqualsCondition(column.parameter.source, switch, True))
        settled.append(column)
    return space_from_parts([column.parameter.source for column in settled], conditions)


def _parameter(log: Log, name: str, values: list[Any]) -> Hyperparameter:
    if name in log.declared:
        return declared_parameter(name, log.declared[name], values, log.notes)
    return inferred_parameter(name, values, log.notes)


def _column(source: Hyperparameter, runs: list[Trial]) -> Parent:
    parameter = parameter_from(source)
    encode, name = cache(parameter.encode), parameter.name
    codes = [encode(run.config[name]) if name in run.config else np.nan for run in runs]
    return Parent(parameter, np.array(codes))


def _takes_none(log: Log, values: list[Any]) -> bool:
    """Whether blanks can join the values as one more choice."""
    levels = set(values)
    is_range = sum(map(is_number, levels)) > FEW_LEVELS
    return log.blank_may_be_none and None not in levels and not is_range


def _unexplained(name: str, blanks: int) -> str:
    return f"No other parameter explains why {name!r} is blank in {counted(blanks, 'trial')}"
