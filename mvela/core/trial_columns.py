"""The columns that a table of trials has besides those of the parameters."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from mvela.core.trials import PRUNED, Trial

if TYPE_CHECKING:
    import pandas as pd


def trial_columns(trials: Sequence[Trial]) -> dict[str, Any]:
    """The columns of a table of trials, apart from those of the parameters."""
    metrics = dict.fromkeys(name for trial in trials for name in trial.metrics)
    columns: dict[str, Any] = {
        "value": np.array([trial.value for trial in trials], dtype=float),
        "error": [trial.error or np.nan for trial in trials],
        "seconds": np.array([trial.seconds for trial in trials], dtype=float),
        "proposer": [trial.proposer for trial in trials],
    }
    if not all(trial.feasible for trial in trials):
        columns["feasible"] = [trial.feasible for trial in trials]
    if any(trial.state == PRUNED for trial in trials):
        columns["state"] = [trial.state for trial in trials]
        columns["budget_used"] = [trial.budget_used for trial in trials]
    for name in metrics:
        columns[f"metrics.{name}"] = [trial.metrics.get(name, np.nan) for trial in trials]
    return columns


def with_trial_columns(table: "pd.DataFrame", columns: Mapping[str, Any]) -> "pd.DataFrame":
    """Add columns to a table of parameters, with the prefix `trial_` where a name is taken."""
    table = table.copy()
    for name, column in columns.items():
        while name in table:
            name = f"trial_{name}"
        table[name] = column
    return table
