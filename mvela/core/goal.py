"""What a run is after: its objectives and their directions, its constraints and its fidelity.

Worker processes import this, so it needs nothing but NumPy.
"""

import math
import reprlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from numbers import Integral, Real
from typing import Any, NamedTuple

import numpy as np

from mvela.core import checks
from mvela.core.trials import FINISHED, UNUSABLE_RESULT, Trial, end_trial, fail_trial, plain_metric

Bounds = Mapping[str, tuple[float | None, float | None]]


class Constraint(NamedTuple):
    """Bounds on one metric, which count as inside. An open end is infinite."""

    metric: str
    lower: float
    upper: float

    def __str__(self) -> str:
        if self.upper == math.inf:
            return f"{self.metric} >= {self.lower:g}"
        lower = "" if self.lower == -math.inf else f"{self.lower:g} <= "
        return f"{lower}{self.metric} <= {self.upper:g}"


class Fidelity(NamedTuple):
    """How far a trial can be trained. The levels are whole numbers if both ends are ints."""

    name: str
    lowest: float
    highest: float

    @property
    def is_whole(self) -> bool:
        return isinstance(self.highest, int)

    def nearest(self, level: float) -> float:
        """The nearest level that the objective can be called at."""
        level = min(max(level, self.lowest), self.highest)
        return round(level) if self.is_whole else float(level)


@dataclass(frozen=True)
class Goal:
    """What a run is after. A solver whose constructor names `goal` is given the run's.

    Attributes
    ----------
    metrics : tuple of str
        The name of each objective. It is `(None,)` for an objective that returns a plain number.
    maximize : tuple of bool
        For each objective, whether higher values are better.
    constraints : tuple
        Each has a `metric` and its `lower` and `upper` bound, of which one may be infinite.
    fidelity : tuple or None
        It has a `name`, and a `lowest` and a `highest` level.

    Examples
    --------
    >>> import mvela
    >>> goal = Goal.of(["accuracy", "size"], [True, False], {"latency": (None, 50)})
    >>> trial = goal.end(mvela.Trial(0, {}), {"accuracy": 0.9, "size": 12, "latency": 60})
    >>> goal.costs(trial).tolist(), goal.violations(trial).tolist(), trial.feasible
    ([-0.9, 12.0], [0.2], False)
    """

    metrics: tuple[str | None, ...] = (None,)
    maximize: tuple[bool, ...] = (False,)
    constraints: tuple[Constraint, ...] = ()
    fidelity: Fidelity | None = None

    @classmethod
    def of(
        cls,
        metric: str | Sequence[str] | None = None,
        maximize: bool | Sequence[bool] = False,
        constraints: Bounds | None = None,
        fidelity: tuple[str, float, float] | None = None,
    ) -> "Goal":
        """Check the arguments of a `Problem`, and make their goal.

        Parameters
        ----------
        metric : str or list of str, optional
        maximize : bool or list of bool
        constraints : dict, optional
            From a metric's name to its lower and upper bound. None leaves an end open.
        fidelity : tuple, optional
            A name, the lowest level and the highest.

        Returns
        -------
        Goal
        """
        metrics = _checked_metrics(metric)
        flags = maximize if isinstance(maximize, list | tuple) else [maximize] * len(metrics)
        if len(flags) != len(metrics):
            raise ValueError(
                f"maximize must be one flag, or one for each entry of metric={metric!r}; got "
                f"{maximize!r}."
            )
        if constraints is not None:
            checks.instance_of("constraints", constraints, Mapping)
        bounds = tuple(_checked_constraint(*entry) for entry in (constraints or {}).items())
        if bounds and metric is None:
            raise ValueError(
                "With constraints the objective returns a dict, so name the entry to optimise "
                "with metric= or --metric."
            )
        directions = tuple(checks.flag("maximize", flag) for flag in flags)
        levels = None if fidelity is None else _checked_fidelity(fidelity)
        return cls(metrics, directions, bounds, levels)

    @property
    def has_several_objectives(self) -> bool:
        """Whether the run seeks a front, and not one best value."""
        return len(self.metrics) > 1

    @property
    def other_objectives(self) -> tuple[str, ...]:
        """The names of the objectives after the first."""
        return tuple(map(str, self.metrics[1:]))

    @property
    def signs(self) -> np.ndarray:
        """For each objective, the factor that turns its value into a cost: 1 or -1."""
        return np.where(self.maximize, -1.0, 1.0)

    def costs(self, trial: Trial) -> np.ndarray:
        """Give a trial's objectives, signed so that lower is better.

        Parameters
        ----------
        trial : Trial

        Returns
        -------
        ndarray of shape (objectives,)
            NaN unless the trial has finished. An infeasible trial has its costs too.
        """
        if trial.state != FINISHED:
            return np.full(len(self.metrics), math.nan)
        return self.signs * [trial.value, *(_entry(trial, name) for name in self.other_objectives)]

    def violations(self, trial: Trial) -> np.ndarray:
        """Say how far a trial lies outside each constraint, as a share of the bound's size.

        Parameters
        ----------
        trial : Trial

        Returns
        -------
        ndarray of shape (constraints,)
            Above 0 where it is broken, and at most 0 where it is kept. NaN where the trial has not
            reported that metric. For a pruned trial they are those of its last step.
        """
        found = []
        for metric, lower, upper in self.constraints:
            size = max(abs(bound) for bound in (lower, upper) if math.isfinite(bound)) or 1.0
            entry = _entry(trial, metric)
            found.append(max(lower - entry, entry - upper) / size)
        return np.array(found)

    def end(self, trial: Trial, result: Any, seconds: float = math.nan) -> Trial:
        """Fill in a trial with its final result, and judge whether it is feasible.

        Parameters
        ----------
        trial : Trial
        result : float, dict, exception or None
            What the objective returned or raised. Several objectives may also come as a tuple.
        seconds : float, optional

        Returns
        -------
        Trial
            The same one. It has failed unless each metric of the goal is a finite number.
        """
        end_trial(trial, self.named(result), self.metrics[0], seconds)
        others = [*self.other_objectives, *(constraint.metric for constraint in self.constraints)]
        if trial.state != FINISHED or not others:
            return trial
        if not trial.metrics:
            trial.metrics = {str(self.metrics[0]): trial.value}
        for name in others:
            if name not in trial.metrics:
                return fail_trial(
                    trial,
                    f"{UNUSABLE_RESULT} It has no entry {name!r}, only {list(trial.metrics)}. "
                    "Return a dict with every objective and every constrained metric.",
                )
            if math.isnan(_entry(trial, name)):
                shown = reprlib.repr(trial.metrics[name])
                return fail_trial(trial, f"The entry {name!r}, {shown}, is not a finite number.")
        trial.feasible = not (self.violations(trial) > 0).any()
        return trial

    def named(self, result: Any) -> Any:
        """Give the objectives their names, if a result has them as a tuple.

        Parameters
        ----------
        result : object
            What the objective returned.

        Returns
        -------
        object
            A dict for a tuple, list or array with a value for each objective; else the result.
        """
        if self.has_several_objectives and not isinstance(result, Mapping):
            entries = plain_metric(result, keep_objects=True)
            if isinstance(entries, list | tuple) and len(entries) == len(self.metrics):
                return dict(zip(self.metrics, entries, strict=True))
        return result

    def as_plain(self) -> dict[str, Any]:
        """Describe the goal with what JSON can hold, as the header of a run log does.

        Returns
        -------
        dict
            The first `metric` and its `maximize`; then `objectives`, `constraints` and `fidelity`,
            each of which is None if the goal does not use it.
        """
        objectives = [list(pair) for pair in zip(self.metrics, self.maximize, strict=True)]
        bounds = {
            metric: [bound if math.isfinite(bound) else None for bound in ends]
            for metric, *ends in self.constraints
        }
        return {
            "metric": self.metrics[0],
            "maximize": self.maximize[0],
            "objectives": objectives if self.has_several_objectives else None,
            "constraints": bounds or None,
            "fidelity": self.fidelity and list(self.fidelity),
        }


PLAIN_GOAL = Goal()  # to minimise one number


def _entry(trial: Trial, name: str) -> float:
    """A metric as a finite number, or else NaN."""
    try:
        number = float(trial.metrics[name])
    except (KeyError, TypeError, ValueError, OverflowError):
        return math.nan
    return number if math.isfinite(number) else math.nan


def _checked_metrics(metric: Any) -> tuple[str | None, ...]:
    if metric is None or isinstance(metric, str):
        return (metric,)
    if not (isinstance(metric, list | tuple) and all(isinstance(name, str) for name in metric)):
        raise TypeError(f"metric must be a str, or a list of them; got {metric!r}.")
    if len(checks.names("metric", metric)) < len(metric):
        raise ValueError(f"metric names an entry twice: {metric!r}.")
    return tuple(metric)


def _is_number(value: Any) -> bool:
    return isinstance(value, Real) and not isinstance(value, bool) and not math.isnan(value)


def _checked_constraint(metric: Any, bounds: Any) -> Constraint:
    is_pair = isinstance(bounds, list | tuple) and len(bounds) == 2
    if not (
        isinstance(metric, str) and is_pair and all(b is None or _is_number(b) for b in bounds)
    ):
        raise TypeError(
            "constraints maps a metric's name to its lower and upper bound, as in "
            f"{{'latency': (None, 50)}}; got {metric!r}: {bounds!r}."
        )
    lower = -math.inf if bounds[0] is None else float(bounds[0])
    upper = math.inf if bounds[1] is None else float(bounds[1])
    if lower > upper:
        raise ValueError(
            f"The bounds of {metric!r} are crossed: the lower one, {lower:g}, is above the upper "
            f"one, {upper:g}."
        )
    if not (math.isfinite(lower) or math.isfinite(upper)):
        raise ValueError(f"The constraint on {metric!r} has no finite bound; give one, or drop it.")
    return Constraint(metric, lower, upper)


def _checked_fidelity(fidelity: Any) -> Fidelity:
    is_triple = isinstance(fidelity, list | tuple) and len(fidelity) == 3
    if not (is_triple and isinstance(fidelity[0], str) and all(map(_is_number, fidelity[1:]))):
        raise TypeError(
            "fidelity must be a name, the lowest level and the highest, as in ('epochs', 1, 27); "
            f"got {fidelity!r}."
        )
    name, *ends = fidelity
    if not 0 < ends[0] <= ends[1] < math.inf:
        raise ValueError(
            f"The levels of {name!r} must be above 0 and finite, with the lowest first; got "
            f"{ends[0]!r} and {ends[1]!r}."
        )
    kind = int if all(isinstance(end, Integral) for end in ends) else float
    return Fidelity(name, kind(ends[0]), kind(ends[1]))
