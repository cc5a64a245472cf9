"""The policies that decide which trials to cut short.

A policy only judges. `mvela.optimizer.supervision` keeps the budget, and overrules a stop below the
lowest level or before any trial has finished.
"""

import math
from bisect import insort
from collections import defaultdict
from typing import Any

from mvela.core import checks
from mvela.core.goal import Goal
from mvela.core.trials import FINISHED, Trial
from mvela.optimizer.result import Decision

_FEWEST_CURVES = 5  # of finished trials, before their median is trusted
_GROWTH = 3  # from one level to the next, where each call trains afresh


class Pruner:
    """Cuts nothing short. A policy overrides what it needs.

    In each method `spent` is the budget that ended trials have used, in full evaluations. A
    trial's `intermediate_values` are its curve: pairs of a level and the first objective's value,
    in the user's units. A policy must not change a trial, nor keep a running one.
    """

    def __init__(self, goal: Goal, *, budget: int | None, seed: int) -> None:
        assert goal.fidelity is not None
        self.goal, self.fidelity = goal, goal.fidelity
        self.decisions: list[Decision] = []

    def learn(self, trial: Trial, spent: float) -> None:
        """Take in a trial that has ended in any way, also one of a warm start or a resumed log."""

    def should_stop(self, trial: Trial, spent: float) -> bool:
        """Judge a running trial. It is called once after each step below the highest level."""
        return False

    def next_level(self, trial: Trial, spent: float) -> float:
        """Where to call an objective that trains afresh each time. The curve is empty at first."""
        return self.fidelity.highest

    def decide(self, spent: float, rule: str, reason: str) -> None:
        """Tell the user, in `Result.decisions`, how trials are pruned from now on and why."""
        self.decisions.append(Decision(int(spent), "", reason, pruning=rule))


class MedianPruner(Pruner):
    """Stops a trial that is worse than the median finished, feasible trial was at that level."""

    def __init__(self, goal: Goal, *, budget: int | None, seed: int) -> None:
        super().__init__(goal, budget=budget, seed=seed)
        self._sign = float(goal.signs[0])
        self._costs_at: dict[float, list[float]] = defaultdict(list)  # sorted
        if goal.has_several_objectives:
            reason = "A trial that is behind in one objective may still belong to the front."
            self.decide(0, "none", reason)
        else:
            reason = (
                f"Once {_FEWEST_CURVES} feasible trials have finished, a trial is cut short where "
                "it is behind their median."
            )
            self.decide(0, "median", reason)

    def learn(self, trial: Trial, spent: float) -> None:
        if trial.state == FINISHED and trial.feasible and not self.goal.has_several_objectives:
            for level, value in trial.intermediate_values:
                if math.isfinite(value):
                    insort(self._costs_at[level], self._sign * value)

    def should_stop(self, trial: Trial, spent: float) -> bool:
        level, value = trial.intermediate_values[-1]
        costs = self._costs_at[level]
        return len(costs) >= _FEWEST_CURVES and self._sign * value > costs[len(costs) // 2]

    def next_level(self, trial: Trial, spent: float) -> float:
        if self.goal.has_several_objectives:
            return self.fidelity.highest
        reached = trial.fidelity if trial.intermediate_values else 0
        level = self.fidelity.highest
        while (lower := level / _GROWTH) >= self.fidelity.lowest:
            if self.fidelity.nearest(lower) <= reached:
                break
            level = lower
        return level


PRUNERS: dict[str, type[Pruner]] = {"auto": MedianPruner, "median": MedianPruner, "none": Pruner}


def make_pruner(pruner: Any, goal: Goal, budget: int | None, seed: int) -> Pruner | None:
    """`pruner` is a name or, in experiments, whatever makes a `Pruner` from these arguments."""
    if not callable(pruner):
        checks.one_of("pruner", pruner, PRUNERS)
        pruner = PRUNERS[pruner]
    return None if goal.fidelity is None else pruner(goal, budget=budget, seed=seed)
