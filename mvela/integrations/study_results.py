"""The ended trials of an Optuna study as mvela's records, and the goal that they reveal."""

import math
from statistics import median
from typing import Any

import optuna
from optuna.trial import FrozenTrial, TrialState

from mvela.core.goal import Goal
from mvela.core.steps import prune
from mvela.core.trials import Trial, fail_trial

_VIOLATION = "violation"


class StudyResults:
    """Every objective is signed so that lower is better. A trial's n-th report is its step n.

    With `first_step`, below which nothing is pruned, the goal has a fidelity and pruned trials keep
    their curves. Without, a pruned trial counts as finished at its last report, but as no better
    than the median complete trial. While trials have broken constraints and none has completed
    within them, the one objective is the sum of the violations, which any solver can follow.
    """

    def __init__(self, study: optuna.Study, first_step: int | None = None) -> None:
        maximize = optuna.study.StudyDirection.MAXIMIZE
        self._signs = [-1 if direction == maximize else 1 for direction in study.directions]
        self._metrics = [f"objective {number}" for number in range(len(self._signs))]
        self._first_step, self._steps = first_step, 0  # the most of any complete trial
        self._constraints: dict[str, None] = {}
        self._has_infeasible = False
        self._completed: list[list[float]] = []  # the costs of the feasible ones
        self._ended: dict[int, tuple[FrozenTrial, list[float] | None]] = {}

    def __contains__(self, number: int) -> bool:
        return number in self._ended

    def add(self, trial: FrozenTrial) -> None:
        constraints, costs = _constraints_of(trial), None
        is_feasible = not any(value > 0 for value in constraints.values())
        self._constraints |= dict.fromkeys(constraints)
        self._has_infeasible |= not is_feasible
        if trial.state == TrialState.COMPLETE:
            costs = [sign * value for sign, value in zip(self._signs, trial.values, strict=True)]
            self._steps = max(self._steps, len(trial.intermediate_values))
            if is_feasible and all(map(math.isfinite, costs)):
                self._completed.append(costs)
        elif trial.state == TrialState.PRUNED:
            if self._completed and (curve := self.curve_of(trial)):
                costs = [max(curve[-1][1], median(cost for cost, *_ in self._completed))]
            elif not is_feasible:  # it was given up for that, and only its constraints matter
                worst = [max(column) for column in zip(*self._completed, strict=True)]
                costs = worst or [0.0] * len(self._signs)
        self._ended[trial.number] = trial, costs

    def goal_arguments(self) -> dict[str, Any]:
        """The keywords of `Goal.of` and `Optimizer`. They change as trials reveal more."""
        if self._has_infeasible and not self._completed:
            return {"metric": _VIOLATION}
        first, last = self._first_step, self._steps
        return {
            "metric": self._metrics,
            "constraints": dict.fromkeys(self._constraints, (None, 0)),
            "fidelity": ("step", min(first, last), last) if first and last else None,
        }

    def fill(self, record: Trial, number: int, goal: Goal) -> Trial:
        """Give a record the result of the study's trial with this number."""
        trial, costs = self._ended[number]
        constraints, curve = _constraints_of(trial), self.curve_of(trial)
        if goal.metrics == (_VIOLATION,):
            violation = sum(max(value, 0.0) for value in constraints.values())
            return goal.end(record, None if costs is None else violation)
        if goal.fidelity:
            record.intermediate_values = tuple(step for step in curve if math.isfinite(step[1]))
            record.fidelity = float(goal.fidelity.highest)
            if trial.state == TrialState.PRUNED and curve and math.isfinite(curve[-1][1]):
                record.fidelity = float(min(len(curve), record.fidelity))
                record.budget_used = record.fidelity / goal.fidelity.highest
                record.metrics = {self._metrics[0]: curve[-1][1], **constraints}
                record.feasible = not (goal.violations(record) > 0).any()
                return prune(record)
        if costs is None:
            return fail_trial(record, "The trial failed, or was pruned without a report.")
        kept = dict.fromkeys(self._constraints, 0.0)  # as Optuna counts one that was not set
        return goal.end(record, dict(zip(self._metrics, costs, strict=True)) | kept | constraints)

    def curve_of(self, trial: FrozenTrial) -> tuple[tuple[float, float], ...]:
        reports = enumerate(sorted(trial.intermediate_values.items()), 1)
        return tuple((float(step), self._signs[0] * value) for step, (_, value) in reports)


def _constraints_of(trial: FrozenTrial) -> dict[str, float]:
    named: Any = getattr(trial, "constraints", None)
    if named is None:  # Optuna 4 has no public way to read them
        named = dict(enumerate(trial.system_attrs.get("constraints") or []))
    return {f"constraint {name}": value for name, value in named.items()}
