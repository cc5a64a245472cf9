"""One cost for each ended trial of an Optuna study, whether complete, pruned or infeasible."""

import math
from statistics import median

from optuna.trial import FrozenTrial, TrialState


class StudyCosts:
    """Lower is better, and NaN is a failure.

    A pruned trial counts as its last report, but as no better than the median complete trial. An
    infeasible one counts as worse than any feasible one, and the more so the further it is from
    its constraints, which leads a solver back to them.
    """

    def __init__(self, maximize: bool) -> None:
        self._sign = -1 if maximize else 1
        self._completed: list[float] = []
        self._feasible: dict[int, float] = {}  # the costs, by the trial's number
        self._violations: dict[int, float] = {}
        self._scale: tuple[float, float, float] | None = None
        self.are_out_of_order = False  # a feasible trial is above an infeasible one's cost

    def add(self, trial: FrozenTrial) -> None:
        if trial.state == TrialState.FAIL:
            return
        if violation := _violation(trial):
            self._violations[trial.number] = violation
        elif math.isfinite(cost := self._measured(trial)):
            self._feasible[trial.number] = cost
            if trial.state == TrialState.COMPLETE:
                self._completed.append(cost)
            self.are_out_of_order |= self._scale is not None and cost > self._scale[0]

    def cost(self, number: int) -> float:
        if number not in self._violations:
            return self._feasible.get(number, math.nan)
        if self._scale is None:
            costs = self._feasible.values()
            worst, best = max(costs, default=-math.inf), min(costs, default=-math.inf)
            self._scale = (
                worst,
                worst - best or abs(worst) or 1.0,
                median(self._violations.values()),
            )
        worst, spread, typical = self._scale
        share = 1 - typical / (self._violations[number] + typical)
        return worst + spread * (0.1 + share) if math.isfinite(worst) else share

    def rescale(self) -> None:
        """Place the infeasible trials anew, which changes their costs."""
        self._scale, self.are_out_of_order = None, False

    def _measured(self, trial: FrozenTrial) -> float:
        if trial.state == TrialState.COMPLETE:
            return self._sign * trial.values[0]
        if trial.last_step is None or not self._completed:
            return math.nan
        return max(self._sign * trial.intermediate_values[trial.last_step], median(self._completed))


def _violation(trial: FrozenTrial) -> float:
    """The sum of the constraints' values above 0."""
    if hasattr(trial, "constraints"):
        values = list(trial.constraints.values())
    else:  # Optuna 4 has no public way to read them
        values = trial.system_attrs.get("constraints") or []
    return sum(max(value, 0.0) for value in values)
