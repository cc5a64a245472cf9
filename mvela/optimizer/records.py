"""What the loop hands out."""

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from mvela.core.samples import Sample
from mvela.core.space import Config


@dataclass(frozen=True)
class Trial:
    """A configuration to evaluate. Ids count the asks, from 0."""

    id: int
    config: Config
    run: str = field(repr=False, compare=False)  # tells one optimizer's trials from another's


@dataclass(frozen=True)
class Decision:
    """A choice of solver, made after `evaluations` new evaluations had been handed out."""

    evaluations: int
    solver: str
    reason: str
    scores: dict[str, float] = field(default_factory=dict)


@dataclass(frozen=True, eq=False, repr=False)
class Result:
    """The outcome of a run.

    Attributes
    ----------
    history : Sample
        The warm start, then each new trial.
    decisions : tuple of Decision
    stop_reason : str or None
        "budget", "time", "callback", "exhausted" (no unseen configuration is left) or
        "interrupted" (Ctrl-C). None while an `Optimizer` can still go on.
    earlier_weights : tuple of float
        How far each earlier run proved like this problem. They add up to less than 1.
    overhead_seconds : float
        The time that choosing and recording trials took. The objective's is in `history.seconds`.
    noisy : bool
    """

    history: Sample
    decisions: tuple[Decision, ...]
    stop_reason: str | None
    earlier_weights: tuple[float, ...] = ()
    overhead_seconds: float = 0.0
    noisy: bool = False

    @cached_property
    def _best_row(self) -> int | None:
        if self.history.failed.all():
            return None
        if self.noisy:
            from mvela.models.history import best_on_average

            return best_on_average(self.history)
        return int(np.nanargmin(self.history.costs))

    @property
    def best_config(self) -> Config | None:
        """The best configuration of the history; None if no trial has succeeded."""
        row = self._best_row
        return None if row is None else self.history.layout.configs(self.history.masked[row])[0]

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
        return (
            f"Result(best_value={self.best_value:g}, best_config={self.best_config}, "
            f"trials={len(self.history)}, stop_reason={self.stop_reason!r})"
        )
