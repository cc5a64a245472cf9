"""The outcome of a run, and the choices of solver that were made on the way."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from mvela.core import checks
from mvela.core.failures import described_failures
from mvela.core.fronts import hypervolume, non_dominated
from mvela.core.goal import Goal
from mvela.core.samples import Sample
from mvela.core.text import counted
from mvela.core.trials import FINISHED, PRUNED, Config, Trial

if TYPE_CHECKING:
    from mvela.features import Features


@dataclass(frozen=True)
class Decision:
    """A choice during a run: of the solver, or of how to prune.

    Attributes
    ----------
    evaluations : int
        How many evaluations of the budget had been handed out by then.
    solver : str
        The solver that went on, or several that took turns, as in "gp+smac".
    reason : str
        Why, in a sentence or two.
    scores : dict
        Each solver's expected cost over that of the single best one, if a selector was asked.
    pruning : str or None
        If the choice is about pruning, the rule from then on, such as "median" or "none".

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
    pruning: str | None = field(default=None, repr=False)


@dataclass(frozen=True, eq=False, repr=False)
class Result:
    """The outcome of a run. `best_config`, `best_value` and `best_trial` give its best trial.

    The best trial is feasible and fully trained. Of several objectives it is best in the first,
    and `front` has all the trade-offs.

    Attributes
    ----------
    history : Sample
        The warm start, then each new trial that was not pruned. `trials` has those too.
    decisions : tuple of Decision
        Each choice of solver or of pruning, with its reason.
    stop_reason : str or None
        "budget", "time", "callback", "exhausted" (no unseen configuration is left), "outage"
        (configurations that worked now fail too) or "interrupted" (Ctrl-C); "converged" with
        that `stop`. None while an `Optimizer` can still go on.
    earlier_weights : tuple of float
        How far each earlier run proved like this problem. They add up to less than 1.
    overhead_seconds : float
        The time that choosing and recording trials took. The objective's is in `history.seconds`.
    noisy : bool
        Whether the best trial is judged by a model of all trials, and not by its own value.
    warm_start_size : int
        How many trials at the head of the history are of the warm start.
    set_aside : tuple of Trial
        Evaluations that cost no budget and are not in the history: the failures of an outage,
        repeats that checked for one, and trainings that were interrupted.
    goal : Goal
        The run's objectives, directions, constraints and fidelity.
    budget_used : float
        In full evaluations, with those of a resumed log.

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
    goal: Goal = field(default_factory=Goal)
    budget_used: float = 0.0

    @property
    def trials(self) -> list[Trial]:
        """The record of every trial, also of those that were pruned."""
        return self.history.with_pruned().trials

    @property
    def errors(self) -> list[str]:
        """The error of each evaluation that failed, those of an outage included."""
        return [trial.error for trial in self.history.records + self.set_aside if trial.error]

    @cached_property
    def _best_row(self) -> int | None:
        if self.history.failed.all():
            return None
        if self.goal.has_several_objectives:
            return self._front_rows[0]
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

    @property
    def nearest_trial(self) -> Trial | None:
        """The finished trial that breaks the constraints least, if none keeps them; else None."""
        finished = [trial for trial in self.history.trials if trial.state == FINISHED]
        if not finished or any(trial.feasible for trial in finished):
            return None
        return min(finished, key=lambda trial: self.goal.violations(trial).clip(0).sum())

    @cached_property
    def _costs(self) -> np.ndarray:
        """A row for each trial of the history, with NaN unless it is finished and feasible."""
        costs = np.reshape(
            [*map(self.goal.costs, self.history.records)], (-1, len(self.goal.metrics))
        )
        return np.where(self.history.failed[:, None], np.nan, costs)

    @cached_property
    def _front_rows(self) -> list[int]:
        return non_dominated(self._costs).tolist()

    @property
    def front(self) -> list[Trial]:
        """The feasible trials that no other one dominates, in the order of the first objective."""
        return self.history.take(self._front_rows).trials

    def hypervolume(self, reference: Mapping[str, float]) -> float:
        """Measure the front by the volume of outcomes that it beats.

        Parameters
        ----------
        reference : dict
            For each objective, the worst value that is still of any use.

        Returns
        -------
        float
            In the product of the objectives' units. Higher is better.
        """
        checks.instance_of("reference", reference, Mapping)
        if set(reference) != set(self.goal.metrics):
            raise ValueError(
                f"reference needs a value for each of {list(self.goal.metrics)}, got {reference!r}."
            )
        corner = self.goal.signs * [float(reference[str(name)]) for name in self.goal.metrics]
        return hypervolume(self._costs, corner)

    def history_of(self, metric: str) -> Sample:
        """Give the history with another of the objectives as its value.

        Parameters
        ----------
        metric : str
            One of the run's objectives.

        Returns
        -------
        Sample
            For `mvela.analyze` or `mvela.explain`.
        """
        checks.one_of("objective", metric, [name or "value" for name in self.goal.metrics])
        if metric == (self.goal.metrics[0] or "value"):
            return self.history
        column, history = self.goal.metrics.index(metric), self.history
        sign, maximize = self.goal.signs[column], self.goal.maximize[column]
        trials = [
            replace(trial, value=sign * self.goal.costs(trial)[column], intermediate_values=())
            for trial in history.records
        ]
        sample = Sample.from_trials(history.layout, history.points, trials, maximize)
        others = tuple(str(name) for name in self.goal.metrics if name != metric)
        return replace(sample, other_objectives=others)

    def features(self, **options: Any) -> "dict[str, Features]":
        """Compute the landscape features of each objective, from the feasible, finished trials.

        Parameters
        ----------
        **options
            Keywords for `mvela.analyze`, such as `sets`.

        Returns
        -------
        dict
            The features by the objective's name, which is "value" if it has none.
        """
        from mvela.analysis import analyze

        names = [name or "value" for name in self.goal.metrics]
        return {name: analyze(self.history_of(name), **options) for name in names}

    @property
    def remarks(self) -> list[str]:
        """Sentences on the pruned trials, the front, and the lack of a feasible trial."""
        remarks = []
        if pruned := self.history.left_out.get(PRUNED):
            remarks.append(
                f"{pruned:,} of {len(self.history) + pruned:,} trials were cut short. The run took "
                f"{self.budget_used:.1f} full evaluations' worth of training."
            )
        if self.goal.has_several_objectives and self._front_rows:
            remarks.append(
                f"The front has {counted(len(self._front_rows), 'trial')}. The best trial is the "
                f"one with the best {self.goal.metrics[0]}."
            )
        if nearest := self.nearest_trial:
            pairs = zip(self.goal.constraints, self.goal.violations(nearest), strict=True)
            broken = ", and ".join(
                f"{rule.metric} = {float(nearest.metrics[rule.metric]):g} breaks {rule}"
                for rule, violation in pairs
                if violation > 0
            )
            remarks.append(
                f"No trial is feasible, so there is no best one. The nearest is {nearest.config}"
                f"{broken and f', where {broken}'}."
            )
        return remarks

    def __repr__(self) -> str:
        summary = (
            f"Result(best_value={self.best_value:g}, best_config={self.best_config}, "
            f"trials={len(self.history.with_pruned())}, stop_reason={self.stop_reason!r})"
        )
        counts = self.history.left_out
        left_out = (f"Left out: {counts[why]:,} {why}." for why in counts if why != PRUNED)
        lines = [summary, *self.remarks, described_failures(self.errors), *left_out]
        return "\n".join(filter(None, lines))
