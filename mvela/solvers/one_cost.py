"""One cost for each trial, for solvers that know nothing of pruning, constraints or fronts."""

import math
from bisect import insort

import numpy as np

from mvela.core.goal import Goal
from mvela.core.trials import FINISHED, PRUNED, Trial

_SCALING_TRIALS = 10  # the objectives' scales are fixed after so many, so that costs compare
_SUM_WEIGHT = 0.05  # it breaks ties of the worst objective in favour of the other objectives


def total_violation(goal: Goal, trial: Trial) -> float:
    """0 for a feasible trial, and infinity for one that has no costs to go with it."""
    if not (trial.state == FINISHED or (trial.state == PRUNED and not goal.has_several_objectives)):
        return math.inf
    return float(np.nansum(goal.violations(trial).clip(0)))


class OneCost:
    """Lower is better. A trial's cost rests on the trials before it, and never changes.

    A failed or an infeasible trial costs infinity. A pruned one costs its last value, but no less
    than the median finished trial. Several objectives are each put on the scale of the first
    trials, and the worst of them counts most: the augmented Chebyshev function.
    """

    def __init__(self, goal: Goal) -> None:
        self._goal, self._sign = goal, float(goal.signs[0])
        self._finished: list[float] = []  # sorted
        self._first_costs: list[np.ndarray] = []

    def add(self, trial: Trial) -> float:
        """Take in an ended trial, and return its cost."""
        goal = self._goal
        if trial.state == FINISHED and trial.feasible:
            if goal.has_several_objectives:
                return self._scalarised(goal.costs(trial))
            cost = self._sign * trial.value
            if goal.fidelity:
                insort(self._finished, cost)
            return cost
        if trial.state == PRUNED and trial.feasible and self._finished:
            last = [self._sign * value for _, value in trial.intermediate_values[-1:]]
            return max([self._finished[len(self._finished) // 2], *last])
        return math.inf

    def _scalarised(self, costs: np.ndarray) -> float:
        if len(self._first_costs) < _SCALING_TRIALS:
            self._first_costs.append(costs)
            lower, self._centre, upper = np.quantile(self._first_costs, [0.25, 0.5, 0.75], axis=0)
            fallback = np.where(self._centre == 0, 1.0, abs(self._centre))
            self._spread = np.where(upper > lower, upper - lower, fallback)
        scaled = (costs - self._centre) / self._spread
        return float(scaled.max() + _SUM_WEIGHT * scaled.sum())
