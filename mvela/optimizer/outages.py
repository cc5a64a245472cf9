"""Tell an outage, in which every configuration fails, from a region of bad configurations."""

import math
from collections import Counter
from collections.abc import Callable, Iterable

from mvela.core.failures import error_type
from mvela.core.trials import CHECK, FAILED, FINISHED, Trial
from mvela.optimizer.identity import quickest_first

_SHORTEST_STREAK = 5  # in the middle of a run; at its end, an outage may have just begun
_SUSPICIOUS, _CERTAIN = 0.01, 0.001  # chances of so many failures in a row, were all well
_FEWEST_CHECKS, _MOST_CHECKS = 3, 20


class OutageWatch:
    """When more trials fail in a row than the run's past explains, it asks for a check.

    A check runs a configuration again that has worked. If that succeeds, the failures were the
    configurations' own, and it takes a longer streak of their kind to cause the next check. If
    several checks fail, there is an outage. An objective that fails by chance gets more checks.
    """

    def __init__(self, known: Iterable[Trial]) -> None:
        self._successes: list[Trial] = []
        self._settled: Counter[str | None] = Counter()  # by the type of error; None for success
        # The failures that no later success has vouched for, by when they ended. Time is counted
        # in ended trials.
        self._streak: dict[int, Trial] = {}
        self._now = 0
        self._failed_checks: list[Trial] = []
        self._started_at: dict[int, int] = {}
        self._is_checking = False
        for trial in known:
            self._settle(trial)

    @property
    def streak(self) -> list[Trial]:
        return list(self._streak.values())

    @property
    def is_outage(self) -> bool:
        if len(checks := self._failed_checks) < _FEWEST_CHECKS:
            return False
        return math.prod(map(self._chance, checks)) < _CERTAIN or len(checks) >= _MOST_CHECKS

    def started(self, trial: Trial) -> None:
        self._started_at[trial.id] = self._now
        self._is_checking |= trial.proposer == CHECK

    def ended(self, trial: Trial) -> None:
        began, self._now = self._started_at.pop(trial.id, self._now), self._now + 1
        is_check = trial.proposer == CHECK
        self._is_checking &= not is_check
        if trial.state != FAILED:
            # It vouches only for the time before it began: a long trial may outlast the start of
            # an outage.
            for moment in [moment for moment in self._streak if moment <= began]:
                self._settle(self._streak.pop(moment))
                self._failed_checks.clear()
            if not is_check:
                self._settle(trial)
        elif is_check:
            self._failed_checks.append(trial)
        else:
            self._streak[self._now] = trial

    def trial_to_check(self, run_is_over: bool = False) -> Trial | None:
        """A successful trial to run again, the quickest first; None if there is no need."""
        if self._is_checking or self.is_outage or not self._is_suspicious(run_is_over):
            return None
        quickest = quickest_first(self._successes)
        return quickest[len(self._failed_checks) % len(quickest)] if quickest else None

    def _is_suspicious(self, run_is_over: bool) -> bool:
        if len(self._streak) < (1 if run_is_over else _SHORTEST_STREAK):
            return False
        is_new = not any(self._settled[error_type(trial.error)] for trial in self.streak)
        return is_new or math.prod(map(self._chance, self.streak)) < _SUSPICIOUS

    def _chance(self, failure: Trial) -> float:
        """That a trial fails like this one when all is well, by Laplace's rule of succession."""
        return (self._settled[error_type(failure.error)] + 1) / (self._settled.total() + 2)

    def _settle(self, trial: Trial) -> None:
        self._settled[error_type(trial.error) if trial.state == FAILED else None] += 1
        if trial.state == FINISHED:
            self._successes.append(trial)


def ends_in_outage(trials: Iterable[Trial], evaluate: Callable[[Trial], Trial]) -> bool:
    """For trials that were evaluated without a watch, such as a design."""
    watch = OutageWatch([])
    for trial in trials:
        watch.ended(trial)
    while worked := watch.trial_to_check(run_is_over=True):
        watch.ended(evaluate(Trial(-1, worked.config, proposer=CHECK)))
    return watch.is_outage
