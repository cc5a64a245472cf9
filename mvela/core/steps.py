"""How the results of a training's steps fill in its trial."""

import math
from collections.abc import Mapping
from typing import Any

from mvela.core.goal import Goal
from mvela.core.trials import (
    FINISHED,
    PRUNED,
    RUNNING,
    UNUSABLE_RESULT,
    Trial,
    end_trial,
    fail_trial,
)


def add_step(goal: Goal, trial: Trial, result: Any, level: float | None = None) -> Trial:
    """Add a result to a trial's learning curve, and charge its training to the trial.

    Without a `level` it is the next step of a training that goes on. With one, it is of a training
    that began afresh. The trial stays running, unless the result is a failure. A step needs only
    the first objective, since the other metrics may be measured at the end.
    """
    assert goal.fidelity is not None
    highest, curve = goal.fidelity.highest, trial.intermediate_values
    if level is None:
        level = len(curve) + 1
        trial.budget_used = level / highest
    else:
        trial.budget_used = (trial.budget_used if curve else 0) + level / highest
    trial.fidelity = float(level)
    if not isinstance(result, BaseException):
        trial.metrics = {}
    if end_trial(trial, goal.named(result), goal.metrics[0], trial.seconds).state == FINISHED:
        trial.intermediate_values = (*curve, (trial.fidelity, trial.value))
        trial.state, trial.value = RUNNING, math.nan
        if goal.constraints:
            trial.feasible = not (goal.violations(trial) > 0).any()
    return trial


def prune(trial: Trial) -> Trial:
    """Its last result stays in its curve, and never becomes its value."""
    trial.state, trial.value = PRUNED, math.nan
    return trial


def finish(goal: Goal, trial: Trial, result: Any = None) -> Trial:
    """End a training that has run its course, with a final result or else that of its last step.

    It is a full evaluation even if it took fewer steps, since nothing more can be had of it.
    """
    assert goal.fidelity is not None
    if result is None and not trial.intermediate_values:
        return fail_trial(
            trial, f"{UNUSABLE_RESULT} It gave no result for any step; yield one after each."
        )
    if result is None:
        result = trial.metrics or trial.intermediate_values[-1][1]
    elif isinstance(result, Mapping):
        curve = trial.intermediate_values
        last = {goal.metrics[0]: curve[-1][1]} if curve and goal.metrics[0] else {}
        result = {**(trial.metrics or last), **result}
    if not isinstance(result, BaseException):
        trial.fidelity = float(goal.fidelity.highest)
        trial.budget_used = max(trial.budget_used, 1.0)
    return goal.end(trial, result, trial.seconds)
