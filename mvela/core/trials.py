"""The one record of an evaluation, and how an objective's result fills it in.

Worker processes import this and little else, so that they start quickly.
"""

import math
import reprlib
import traceback
from collections.abc import Generator, Mapping
from dataclasses import dataclass, field
from numbers import Integral
from operator import attrgetter
from typing import Any

import numpy as np

Config = dict[str, Any]

RUNNING, FINISHED, FAILED = "running", "finished", "failed"
PRUNED, INTERRUPTED = "pruned", "interrupted"
STATES = (RUNNING, FINISHED, FAILED, PRUNED, INTERRUPTED)

CHECK = "check"  # the proposer of a repeat that tests whether the objective still works
# An error that has this text says that the objective's kind of result can never work.
UNUSABLE_RESULT = "The objective's result cannot be optimised."
INFEASIBLE = "The trial is infeasible: it breaks a constraint."
_DEEPEST_METRIC = 16  # of lists and dicts within each other


@dataclass(slots=True)
class Trial:
    """One evaluation of one configuration. Runs, logs, studies and readers all use this record.

    Attributes
    ----------
    id : int
        A run counts its trials from 0, in the order in which they were asked for.
    config : dict
        The values of the active parameters.
    state : {"running", "finished", "failed", "pruned", "interrupted"}
        A pruned trial was cut short on purpose, and an interrupted one from outside.
    value : float
        The metric that is optimised, in the objective's own units; NaN unless it has one. Of
        several objectives it is the first. A pruned trial has none.
    metrics : dict
        Every entry of the dict that the objective returned. It is empty for a plain number.
    feasible : bool
        Whether the trial keeps the constraints, if its source has any.
    fidelity : float
        How far it was trained, such as its number of epochs; NaN if there are no such levels.
    intermediate_values : tuple of (float, float)
        Its learning curve, as pairs of a step and the value there.
    error : str or None
        The traceback or the cause of a failure.
    seconds : float
        The time in the objective; NaN if it is unknown.
    proposer : str
        The solver or the design method that chose the configuration.
    outage : bool
        Whether it failed at a time when every configuration did, so that it says nothing.
    label : str
        What its source calls it, such as "line 9" of a table.
    budget_used : float
        The training that it took, in full evaluations. It is 1 unless the problem has a fidelity.

    Examples
    --------
    >>> import mvela
    >>> from ConfigSpace import ConfigurationSpace
    >>> optimizer = mvela.Optimizer(ConfigurationSpace({"depth": (1, 8)}), 5, metric="loss")
    >>> trial = optimizer.ask()
    >>> optimizer.tell(trial, {"loss": 0.25, "size": 120})
    >>> [told] = optimizer.history.trials
    >>> told.id, told.state, told.value, told.metrics
    (0, 'finished', 0.25, {'loss': 0.25, 'size': 120})
    """

    id: int
    config: Config
    state: str = RUNNING
    value: float = math.nan
    metrics: dict[str, Any] = field(default_factory=dict)
    feasible: bool = field(default=True, repr=False)
    fidelity: float = field(default=math.nan, repr=False)
    intermediate_values: tuple[tuple[float, float], ...] = field(default=(), repr=False)
    error: str | None = field(default=None, repr=False)
    seconds: float = field(default=math.nan, repr=False)
    proposer: str = field(default="records", repr=False)
    outage: bool = field(default=False, repr=False)
    label: str = field(default="", repr=False, compare=False)
    budget_used: float = field(default=1.0, repr=False)

    def copy(self) -> "Trial":
        """Copy the record, so that changing one leaves the other as it is.

        Returns
        -------
        Trial
            With a `config` and `metrics` of its own.
        """
        twin = Trial(*_fields_of(self))
        twin.config, twin.metrics = dict(self.config), dict(self.metrics)
        return twin


_fields_of = attrgetter(*Trial.__slots__)


def end_trial(
    trial: Trial, result: Any, metric: str | None = None, seconds: float = math.nan
) -> Trial:
    """Fill in a trial with what its objective returned or raised, and return it.

    Only a finite number, alone or as the entry `metric` of a dict, is a success.
    """
    trial.seconds = seconds
    if type(result) is not float:
        if isinstance(result, BaseException):
            return fail_trial(trial, "".join(traceback.format_exception(result)))
        if isinstance(result, Mapping):
            trial.metrics = {str(name): plain_metric(entry) for name, entry in result.items()}
            if metric is None and len(result) == 1:
                [metric] = trial.metrics
            if metric not in trial.metrics:
                cause = "no metric is named" if metric is None else f"it has no entry {metric!r}"
                return fail_trial(
                    trial,
                    f"{UNUSABLE_RESULT} It is a dict, and {cause}. Name one of "
                    f"{list(trial.metrics)} with metric= or --metric.",
                )
            result = trial.metrics[metric]
        else:
            result = plain_metric(result, keep_objects=True)
    try:
        value = math.nan if result is None else float(result)
    except (ValueError, OverflowError):
        value = math.nan
    except Exception:  # each library has its own error for an array that is not one number
        if isinstance(result, Generator):
            remedy = "name its steps with fidelity= or --steps"
            return fail_trial(trial, f"{UNUSABLE_RESULT} It is a generator; {remedy}.")
        shown = f"{type(result).__name__} {reprlib.repr(result)}"
        return fail_trial(trial, f"{UNUSABLE_RESULT} It is the {shown}; return one number.")
    if not math.isfinite(value):
        return fail_trial(trial, f"The value {reprlib.repr(result)} is not a finite number.")
    trial.state, trial.value, trial.error = FINISHED, value, None
    return trial


def is_set_aside(trial: Trial) -> bool:
    """Such a trial is logged, but it costs no budget and is no part of the history."""
    return trial.outage or trial.proposer == CHECK or trial.state == INTERRUPTED


def fail_trial(trial: Trial, error: str) -> Trial:
    trial.state, trial.value, trial.error = FAILED, math.nan, error
    return trial


def plain_metric(entry: Any, keep_objects: bool = False, depth: int = 0) -> Any:
    """An entry as numbers, text, lists and dicts, which a log can hold and a worker can send."""
    if hasattr(entry, "tolist") and not isinstance(entry, type):  # of NumPy, PyTorch or pandas
        entry = entry.tolist()  # a masked value becomes None
        while isinstance(entry, list) and len(entry) == 1:
            [entry] = entry
    if entry is None or isinstance(entry, bool | str) or keep_objects:
        return entry
    if depth < _DEEPEST_METRIC and isinstance(entry, Mapping):
        return {str(name): plain_metric(part, depth=depth + 1) for name, part in entry.items()}
    if depth < _DEEPEST_METRIC and isinstance(entry, list | tuple | np.ndarray):
        return [plain_metric(part, depth=depth + 1) for part in entry]
    try:
        return int(entry) if isinstance(entry, Integral) else float(entry)
    except (TypeError, ValueError, OverflowError):
        return str(entry)
