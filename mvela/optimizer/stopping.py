"""End a run once the forecast says that further trials would gain too little."""

from collections.abc import Callable

from mvela.core import checks
from mvela.core.goal import Goal
from mvela.core.samples import Sample

CONVERGED = "converged"
HORIZON = 25  # successful trials
LEAST_GAIN = 0.005  # that those must be expected to bring, as a share of the spread
_FEWEST_OWN_SUCCESSES = 10


def is_check_point(trials: int) -> bool:
    """Checks grow rarer with the run, so that they add about a millisecond to a trial."""
    return trials >= 20 and trials % (5 if trials < 30 else 10 if trials < 100 else 25) == 0


def check_stop(stop: str | None, goal: Goal | None = None) -> None:
    if stop is None:
        return
    checks.one_of("stop", stop, [CONVERGED])
    if goal and (goal.has_several_objectives or goal.fidelity):
        cause = "a fidelity" if goal.fidelity else "several objectives"
        raise ValueError(
            f"stop={CONVERGED!r} cannot judge a run with {cause}; give a budget or a time limit."
        )


class Convergence:
    """Asks the forecast at check points. Once a run has converged, it stays so.

    The first `given` trials of the history, such as a warm start and a design, inform the forecast
    but do not count towards check points. So the solver always gets its chance, also in a space
    that has just been widened.
    """

    def __init__(self, given: int) -> None:
        self._given, self._checked = given, 0
        self.is_reached = False

    def update(self, ended: int, history: Callable[[], Sample]) -> None:
        """Take note of how many trials have ended, and check the latest new check point."""
        counts = range(ended - self._given, self._checked, -1)
        due = next(filter(is_check_point, counts), None)
        if due is None or self.is_reached:
            return
        from mvela.selection.forecast import Forecast, obstacle_to_forecast

        # The history is cut at the check point, so that a resumed run comes to the same answer.
        self._checked, sample = due, history().head(self._given + due)
        own_successes = (~sample.failed[self._given :]).sum()
        if own_successes >= _FEWEST_OWN_SUCCESSES and not obstacle_to_forecast(sample):
            self.is_reached = Forecast(sample).expected_gain(HORIZON) < LEAST_GAIN
