"""A task's trials as cells of the store's table, and back."""

import json

import numpy as np
import pandas as pd

from mvela.core.problem import Problem
from mvela.core.samples import Sample, with_trial_columns
from mvela.core.space import Layout, Number
from mvela.core.trials import FAILED, FINISHED, Trial
from mvela.study.tasks import Row

_TRIAL_COLUMNS = {
    "values": "value",
    "trial_errors": "error",
    "trial_seconds": "seconds",
    "proposers": "proposer",
}
COLUMNS = ("parameters", "codes", *_TRIAL_COLUMNS)


def as_cells(history: Sample) -> Row:
    labels = {
        p.name: None if isinstance(p, Number) else [str(choice) for choice in p.choices]
        for p in history.layout.parameters
    }
    return {
        "parameters": json.dumps(labels),
        "codes": history.masked.ravel(),
        "values": history.values,
        "trial_errors": history.errors,
        "trial_seconds": history.seconds,
        "proposers": history.proposers,
    }


def as_table(row: Row) -> pd.DataFrame:
    labels = json.loads(row["parameters"])
    table = pd.DataFrame(np.reshape(row["codes"], (-1, len(labels))), columns=list(labels))
    for parameter, choices in labels.items():
        if choices:
            table[parameter] = table[parameter].map(dict(enumerate(choices)))
    return with_trial_columns(table, {new: row[old] for old, new in _TRIAL_COLUMNS.items()})


def as_sample(row: Row, problem: Problem) -> Sample:
    layout = Layout(problem.space)
    cells = zip(*(row[column] for column in _TRIAL_COLUMNS), strict=True)
    trials = [
        Trial(n, {}, FAILED if error else FINISHED, value, error=error, seconds=s, proposer=by)
        for n, (value, error, s, by) in enumerate(cells)
    ]
    return Sample.from_trials(layout, row["codes"], trials, problem.maximize)
