"""A task's trials as cells of the store's table, and back."""

import json
from dataclasses import replace

import numpy as np
import pandas as pd

from mvela.core.goal import Goal
from mvela.core.log_format import trial_as_dict, trial_from_dict
from mvela.core.problem import Problem
from mvela.core.samples import Sample
from mvela.core.space import Layout, Number
from mvela.core.trial_columns import trial_columns, with_trial_columns
from mvela.core.trials import Trial
from mvela.study.tasks import TaskRow

# These fields of a trial have a column each. The others are JSON in `trial_details`, if any is set.
_FIELD_OF_COLUMN = {
    "values": "value",
    "trial_errors": "error",
    "trial_seconds": "seconds",
    "proposers": "proposer",
}
COLUMNS = ("parameters", "codes", "trial_details", *_FIELD_OF_COLUMN)


def result_cells(trials: Sample, goal: Goal) -> TaskRow:
    """What regret is computed from."""
    cells: TaskRow = {"values": trials.values}
    if goal.fidelity:
        cells["budget_used"] = [trial.budget_used for trial in trials.records]
    if goal.has_several_objectives:
        costs = np.reshape([*map(goal.costs, trials.records)], (-1, len(goal.metrics)))
        cells["all_costs"] = np.where(trials.failed[:, None], np.nan, costs).ravel()
    return cells


def as_cells(history: Sample) -> TaskRow:
    labels = {
        p.name: None if isinstance(p, Number) else [str(choice) for choice in p.choices]
        for p in history.layout.parameters
    }
    details = None
    if any(t.metrics or t.fidelity > 0 or t.outage for t in history.records):
        details = json.dumps([trial_as_dict(trial) | {"config": {}} for trial in history.records])
    return {
        "trial_details": details,
        "parameters": json.dumps(labels),
        "codes": history.masked.ravel(),
        "trial_errors": history.errors,
        "trial_seconds": history.seconds,
        "proposers": history.proposers,
    }


def as_table(row: TaskRow) -> pd.DataFrame:
    labels = json.loads(row["parameters"])
    table = pd.DataFrame(np.reshape(row["codes"], (-1, len(labels))), columns=list(labels))
    for parameter, choices in labels.items():
        if choices:
            table[parameter] = table[parameter].map(dict(enumerate(choices)))
    return with_trial_columns(table, trial_columns(_trials(row)))


def as_sample(row: TaskRow, problem: Problem) -> Sample:
    goal = problem.goal
    sample = Sample.from_trials(Layout(problem.space), row["codes"], _trials(row), goal.maximize[0])
    return replace(sample, other_objectives=goal.other_objectives).without_pruned()


def _trials(row: TaskRow) -> list[Trial]:
    if row["trial_details"]:
        stored = json.loads(row["trial_details"])
    else:
        cells = zip(*(row[column] for column in _FIELD_OF_COLUMN), strict=True)
        stored = [dict(zip(_FIELD_OF_COLUMN.values(), c, strict=True), config={}) for c in cells]
    return [trial_from_dict(fields, number) for number, fields in enumerate(stored)]
