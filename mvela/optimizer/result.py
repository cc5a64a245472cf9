"""The outcome of a run, and the choices of solver that were made on the way."""

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from mvela.core.failures import described_failures
from mvela.core.samples import Sample
from mvela.core.trials import Config, Trial


@dataclass(frozen=True)
class Decision:
    """A choice of solver during a run.

    Attributes
    ----------
    evaluations : int
        How many trials of the budget had been handed out by then.
    solver : str
        The solver that went on, or several that took turns, as in "gp+smac".
    reason : str
        Why, in a sentence or two.
    scores : dict
        Each solver's expected cost over that of the single best one, if a selector was asked.

    Examples
    --------
    >>> import mvela
    >>> from ConfigSpace import ConfigurationSpace
    >>> problem = mvela.Problem(ConfigurationSpace({"x": (0.0, 1.0)}), lambda config: config["x"])
    >>> mvela.optimize(problem, 5, solver="random", design=2).decisions
    (Decision(evaluations=2, solver='random', reason='random was asked for by name.', scores={}),)
    """

    evaluations: int
    solver: str
    reason: str
    scores: dict[str, float] = field(default_factory=dict)


@dataclass(frozen=True, eq=False, repr=False)
class Result:
    """The outcome of a run. `best_config`, `best_value` and `best_trial` give its best trial.

    Attributes
    ----------
    history : Sample
        The warm start, then each new trial.
    decisions : tuple of Decision
        Each choice of solver, with its reason.
    stop_reason : str or None
        "budget", "time", "callback", "exhausted" (no unseen configuration is left), "outage"
        (configurations that worked now fail too) or "interrupted" (Ctrl-C). None while an
        `Optimizer` can still go on.
    earlier_weights : tuple of float
        How far each earlier run proved like this problem. They add up to less than 1.
    overhead_seconds : float
        The time that choosing and recording trials took. The objective's is in `history.seconds`.
    noisy : bool
        Whether the best trial is judged by a model of all trials, and not by its own value.
    warm_start_size : int
        How many trials at the head of the history are of the warm start.
    set_aside : tuple of Trial
        Evaluations that cost no budget and are not in the history: the failures of an outage, and
        repeats that checked for one.

    Examples
    --------
    >>> import mvela
    >>> from ConfigSpace import ConfigurationSpace
    >>> problem = mvela.Problem(ConfigurationSpace({"k": (1, 5)}), lambda config: config["k"] / 2)
    >>> result = mvela.optimize(problem, 10, solver="random")
    >>> result.best_config, result.best_value, result.stop_reason
    ({'k': 1}, 0.5, 'exhausted')
    """

    history: Sample
    decisions: tuple[Decision, ...]
    stop_reason: str | None
    earlier_weights: tuple[float, ...] = ()
    overhead_seconds: float = 0.0
    noisy: bool = False
    warm_start_size: int = 0
    set_aside: tuple[Trial, ...] = ()

    @property
    def errors(self) -> list[str]:
        """The error of each evaluation that failed, those of an outage included."""
        return [trial.error for trial in self.history.records + self.set_aside if trial.error]

    @cached_property
    def _best_row(self) -> int | None:
        if self.history.failed.all():
            return None
        if self.noisy:
            from mvela.models.history import best_on_average

            return best_on_average(self.history)
        return int(np.nanargmin(self.history.costs))

    @property
    def best_trial(self) -> Trial | None:
        """The record of the best trial, with all its metrics; None if no trial has succeeded."""
        return None if self._best_row is None else self.history.take([self._best_row]).trials[0]

    @property
    def best_config(self) -> Config | None:
        """The configuration of the best trial; None if no trial has succeeded."""
        trial = self.best_trial
        return None if trial is None else trial.config

    @property
    def best_value(self) -> float:
        """Its value, which in a noisy run is its mean; NaN if no trial has succeeded."""
        row, history = self._best_row, self.history
        if row is None:
            return np.nan
        if not self.noisy:
            return float(history.values[row])
        repeats = [point.tobytes() == history.masked[row].tobytes() for point in history.masked]
        return float(np.nanmean(history.values[repeats]))

    def __repr__(self) -> str:
        summary = (
            f"Result(best_value={self.best_value:g}, best_config={self.best_config}, "
            f"trials={len(self.history)}, stop_reason={self.stop_reason!r})"
        )
        left_out = (f"Left out: {n:,} {why}." for why, n in self.history.left_out.items())
        return "\n".join(filter(None, [summary, described_failures(self.errors), *left_out]))
