"""What a history says about its space: what matters, what to widen and what to freeze."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
from ConfigSpace import ConfigurationSpace

from mvela.analysis.bounds import bounds_to_pass
from mvela.analysis.evidence import Measure
from mvela.analysis.freezing import idle_columns
from mvela.analysis.importance import importance_of
from mvela.analysis.space_model import SpaceModel
from mvela.core.samples import Sample
from mvela.core.space.limits import Side, range_of, widened_range
from mvela.models.threads import one_blas_thread
from mvela.readers.revision import revised_space

FEWEST_TRIALS = 20  # that succeeded


@dataclass(frozen=True)
class SpaceAdvice:
    """All mappings are by a parameter's name.

    Attributes
    ----------
    space : ConfigurationSpace
        The space with the changes; the sample's own if there are none.
    importance : tuple of Measure
        Each parameter's share of the variance among good settings, the largest first.
    widen : dict
        The side, "lower" or "upper", past which the optimum probably lies.
    bounds : dict
        The old and the new bound of each range in `widen`.
    at_limit : dict
        The sides on which the objective still improves, but the range ends at a natural limit.
    freeze : dict
        The value of each parameter that need not be searched further.
    """

    space: ConfigurationSpace = field(repr=False)
    importance: tuple[Measure, ...] = ()
    widen: dict[str, Side] = field(default_factory=dict)
    bounds: dict[str, tuple[float, float]] = field(default_factory=dict)
    at_limit: dict[str, Side] = field(default_factory=dict)
    freeze: dict[str, Any] = field(default_factory=dict)


def advise_on_space(sample: Sample, seed: int = 0) -> SpaceAdvice:
    """Fit one model and ask it all three questions. Too few or equal values give no advice."""
    costs = sample.costs[~(sample.failed | sample.penalized)]
    if len(costs) < FEWEST_TRIALS or np.all(costs == costs[0]):
        return SpaceAdvice(sample.space)
    with one_blas_thread():
        model = SpaceModel(sample, seed)
        sides, idle, importance = bounds_to_pass(model), idle_columns(model), importance_of(model)

    parameters = sample.layout.parameters
    widen, bounds, at_limit, ranges = {}, {}, {}, {}
    for column, side in sorted(sides.items()):
        name, end = parameters[column].name, 0 if side == "lower" else -1
        old, new = range_of(parameters[column]), widened_range(parameters[column], side)
        if old and new:
            widen[name], bounds[name], ranges[name] = side, (old[end], new[end]), new
        else:
            at_limit[name] = side
    best = sample.layout.config(model.masked[model.costs.argmin()])
    frozen = (parameters[column].name for column in idle if column not in sides)
    freeze = {name: best[name] for name in frozen}
    space = revised_space(sample.space, ranges, freeze)
    return SpaceAdvice(space, importance, widen, bounds, at_limit, freeze)
