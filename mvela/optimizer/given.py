"""The configurations and trials that a run is given, fitted to its space."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from mvela.core import checks
from mvela.core.goal import Goal
from mvela.core.samples import Sample
from mvela.core.space import Layout
from mvela.core.space.encoding import encode_configs, points_and_faults
from mvela.core.steps import prune
from mvela.core.trials import FINISHED, INFEASIBLE, UNUSABLE_RESULT, Config
from mvela.optimizer.frozen import FrozenParameters

if TYPE_CHECKING:
    from mvela.models.transfer import EarlierRuns

_MAX_EARLIER = 1000


class GivenTrials(NamedTuple):
    """The space may have changed since they were made, so only those that fit it are used."""

    warm_start: Sample  # it may be empty, and is in the thawed space
    earlier: "EarlierRuns | None"
    earlier_count: int  # of the caller's own, which come first
    left_out: dict[str, int]  # by reason
    frozen: FrozenParameters


def first_points(layout: Layout, first: Any) -> np.ndarray:
    """The configurations to try first, as points, with the space's defaults where they are open."""
    configs = [] if first is None else [first] if isinstance(first, Mapping) else first
    if not (isinstance(configs, Sequence) and all(isinstance(c, Mapping) for c in configs)):
        raise TypeError(f"first must be a list of dicts, got {first!r}.")
    try:
        return encode_configs(layout, [_defaults(layout) | dict(config) for config in configs])
    except ValueError as error:
        raise ValueError(f"first does not fit the space. {error}") from None


def given_trials(
    layout: Layout, warm_start: Sample | None, earlier: Any, maximize: bool | None
) -> GivenTrials:
    maximize = None if maximize is None else checks.flag("maximize", maximize)
    runs = [] if earlier is None else [earlier] if isinstance(earlier, Sample) else earlier
    if not isinstance(runs, Sequence):
        raise TypeError(f"earlier must be a list of Samples, got {type(earlier).__name__}.")
    checks.whole_number("The number of earlier runs", len(runs), 0, _MAX_EARLIER)
    frozen = FrozenParameters(layout)
    guides = [_fitting(f"earlier[{n}]", run, frozen.thawed)[1] for n, run in enumerate(runs)]
    unused = sum(map(len, runs)) - sum(map(len, guides))
    left_out = {"of earlier runs, outside the space": unused}

    start = Sample.from_trials(frozen.thawed, [], [], bool(maximize))
    if warm_start is not None:
        start, guide = _fitting("warm_start", warm_start, frozen.thawed)
        if maximize not in (None, start.maximize):
            raise ValueError(
                f"warm_start has maximize={start.maximize}, but this run has maximize={maximize}."
            )
        left_out["of the warm start, outside the space"] = len(warm_start) - len(guide)
        if only_guiding := len(guide) - len(start):
            left_out["of the warm start, with other parameters, so only a guide"] = only_guiding
            guides.append(guide)

    models = None
    if guides:
        from mvela.models.transfer import EarlierRuns

        models = EarlierRuns(layout, list(map(frozen.as_searched, guides)))
    left_out = {why: count for why, count in left_out.items() if count}
    return GivenTrials(start, models, len(runs), left_out, frozen)


def judged_by(goal: Goal, warm_start: Sample) -> Sample:
    """A warm start's trials as this goal sees them. Its bounds or levels may have been others."""
    needs_metrics = goal.constraints or goal.has_several_objectives
    if not (needs_metrics or goal.fidelity):
        return warm_start
    trials = [trial.copy() for trial in warm_start.trials]
    for trial in trials:
        if trial.state != FINISHED and trial.error != INFEASIBLE:
            continue
        if goal.fidelity and trial.fidelity < goal.fidelity.highest:
            trial.intermediate_values = trial.intermediate_values or (
                (trial.fidelity, trial.value),
            )
            prune(trial).error = None
        elif needs_metrics:
            goal.end(trial, {goal.metrics[0]: trial.value} | trial.metrics, trial.seconds)
            if UNUSABLE_RESULT in (trial.error or ""):
                raise ValueError(
                    f"warm_start lacks a metric that this run needs, and has only "
                    f"{list(trial.metrics)}. Pass it as an earlier run instead."
                )
    return Sample.from_trials(warm_start.layout, warm_start.points, trials, warm_start.maximize)


def without(trials: Sample, *others: Sample) -> Sample:
    """The trials that are not also among the others, with the same value."""

    def keys(sample: Sample) -> list[bytes]:
        return [row.tobytes() for row in np.c_[sample.masked, sample.values]]

    repeated = {key for sample in others for key in keys(sample)}
    return trials.take(np.flatnonzero([key not in repeated for key in keys(trials)]))


def _fitting(name: str, trials: Sample, layout: Layout) -> tuple[Sample, Sample]:
    """Return the trials that lie in the space, and those that can guide a search of it.

    A guide may have been made before a parameter was added or removed. An added one is taken to
    have had its default, which is too uncertain for the trial's value to count as a result.
    """
    checks.instance_of(name, trials, Sample)
    if trials.layout is layout:
        return trials, trials
    known, defaults = set(layout.names), _defaults(layout)
    if known.isdisjoint(trials.layout.names):
        raise ValueError(
            f"{name} does not fit the space: it has none of its parameters, but "
            f"{trials.layout.names}."
        )
    # Codes mean nothing across spaces, so go through the values, relaxed ones included.
    configs = trials.layout.configs(trials.points)
    added = {n: value for n, value in defaults.items() if n not in trials.layout.names}
    removed = [
        column
        for column, parameter in enumerate(trials.layout.parameters)
        if parameter.name not in known and parameter.size > 1
    ]
    points, faults = points_and_faults(layout, configs)
    fits = ~np.isin(range(len(trials)), list(faults)) & np.isnan(trials.masked[:, removed]).all(1)
    exact = replace(trials, layout=layout, points=points).take(fits)
    if added:
        points, faults = points_and_faults(layout, [added | config for config in configs])
    guides = ~np.isin(range(len(trials)), list(faults))
    return exact, replace(trials, layout=layout, points=points).take(guides)


def _defaults(layout: Layout) -> Config:
    return {name: parameter.default_value for name, parameter in layout.space.items()}
