"""Keep a run within its budget of training, and put each step of a trial before the pruner."""

import math

from mvela.core.trials import FINISHED, Trial
from mvela.optimizer.pruning import Pruner

_ROUNDING = 1e-9  # of sums of shares, such as 27 times 1/27


class Supervisor:
    """Counts in full evaluations. A running trial holds enough of the budget to finish.

    Attributes
    ----------
    spent : float
        What the ended trials have used.
    under_way : dict
        By its id, the latest state of each running trial that has been asked about.
    """

    def __init__(self, budget: int | None, pruner: Pruner | None) -> None:
        self._budget, self.pruner = budget or math.inf, pruner
        self.spent, self._held_in_all = 0.0, 0.0
        self._held: dict[int, float] = {}
        self.under_way: dict[int, Trial] = {}
        self._has_finished_trial = False

    @property
    def evaluations(self) -> int:
        """The whole evaluations that are spent or held."""
        return int(self.spent + self._held_in_all + _ROUNDING)

    def has_room(self, evaluations: float = 1.0) -> bool:
        return self.spent + self._held_in_all + evaluations <= self._budget + _ROUNDING

    def hold(self, number: int, evaluations: float = 1.0) -> None:
        self._held_in_all += evaluations - self._held.get(number, 0.0)
        self._held[number] = evaluations

    def ended(self, trial: Trial, is_free: bool = False) -> None:
        """Charge what a trial has used in place of what it held. A warm start is free."""
        if not is_free:
            self._held_in_all -= self._held.pop(trial.id, 0.0)
            self.under_way.pop(trial.id, None)
            self.spent += trial.budget_used
        self._has_finished_trial |= trial.state == FINISHED
        if self.pruner:
            self.pruner.learn(trial, self.spent)

    def may_go_on(self, trial: Trial, restarts: bool) -> bool:
        """Judge a trial after a step below the highest level.

        `restarts` says that the objective trains afresh for each level.
        """
        assert self.pruner is not None
        self.under_way[trial.id] = trial
        self.hold(trial.id, 1.0 + restarts * trial.budget_used)
        should_stop = self.pruner.should_stop(trial, self.spent)
        may_stop = self._has_finished_trial and trial.fidelity >= self.pruner.fidelity.lowest
        return not (should_stop and may_stop)

    def next_level(self, trial: Trial) -> float:
        """The pruner's choice, or the highest level if the budget allows no call before that."""
        assert self.pruner is not None
        fidelity = self.pruner.fidelity
        reached, used = (trial.fidelity, trial.budget_used) if trial.intermediate_values else (0, 0)
        self.hold(trial.id, used + 1.0)
        level = fidelity.nearest(self.pruner.next_level(trial, self.spent))
        share = level / fidelity.highest
        if not (reached < level < fidelity.highest and self.has_room(share)):
            return fidelity.highest
        self.hold(trial.id, used + share + 1.0)
        return level
