"""The space that solvers search for an Optuna study, and the way between it and the trials."""

from collections.abc import Collection, Mapping
from typing import Any, NamedTuple

import ConfigSpace as cs
import numpy as np

from mvela.core.space import Config, Layout, Number, Parameter
from mvela.core.space.parameters import BOUND_DECIMALS, parameter_from
from mvela.integrations.sampler.ranges import Draw, Draws, Range
from mvela.readers.cells import plain

OPEN = object()  # in place of a value that a proposal does not give; None can be a choice
_LARGEST, _NARROWEST = 1e9, 1e-6  # of the bounds and lengths that ConfigSpace is trusted with


class ValueAxis:
    """A parameter of the space whose values are those that the objective gets."""

    def __init__(self, parameter: Parameter) -> None:
        self.parameter = parameter

    def code(self, draw: Draw) -> float:
        """Raises `ValueError` for a value that the parameter does not have."""
        return self.parameter.encode(draw.value)

    def answer(self, proposed: Any, asked: Range) -> Any:
        """The value for a call. If its range lacks the proposed one, that at the same position."""
        if asked.covers(value := plain(proposed)):
            return asked.nearest(value)
        if self.parameter.ordered and not asked.choices:
            return asked.at(self.parameter.position(self.parameter.encode(proposed)))
        return OPEN


class PositionAxis:
    """A parameter of the space that gives a position within the range of each call.

    It is a float from 0 to 1, or an index if the range always has the same number of `steps`.
    """

    def __init__(self, name: str, steps: int | None = None) -> None:
        source = cs.Integer(name, (0, steps - 1)) if steps else cs.Float(name, (0.0, 1.0))
        self.parameter, self._steps = Number(source), steps

    def code(self, draw: Draw) -> float:
        position = draw.range.position(draw.value)
        return min(int(position * self._steps), self._steps - 1) if self._steps else position

    def answer(self, proposed: float, asked: Range) -> Any:
        return asked.at((proposed + 0.5) / self._steps if self._steps else proposed)


Axis = ValueAxis | PositionAxis


def axis_for(name: str, ranges: Collection[Range]) -> Axis:
    """Take the declared range if it is the only one and ConfigSpace can hold it as it is."""
    if len(ranges) > 1:
        return PositionAxis(name)
    [own] = ranges
    if own.choices:
        return ValueAxis(parameter_from(cs.Categorical(name, own.choices)))
    bounds = own.low, own.high
    is_held = all(abs(end) <= _LARGEST and round(end, BOUND_DECIMALS) == end for end in bounds)
    if is_held and own.step is None and own.high - own.low >= _NARROWEST:
        return ValueAxis(Number(cs.Float(name, bounds, log=own.log)))
    if is_held and isinstance(own.step, int) and own.step == 1:
        return ValueAxis(Number(cs.Integer(name, bounds, log=own.log)))
    return PositionAxis(name, int(own.size) if own.size <= _LARGEST and not own.log else None)


class Placement(NamedTuple):
    """A trial in the space."""

    config: Config | None  # None if the space cannot hold its values
    missing: set[str]  # active parameters that it did not draw, and that have random values here
    extra: set[str]  # parameters that it drew, but that are inactive or not in the space


class StudySpace:
    """A space, with an axis for each parameter. Without `axes` its values are the objective's."""

    def __init__(
        self, space: cs.ConfigurationSpace, axes: Mapping[str, Axis] | None = None
    ) -> None:
        self.layout = Layout(space)
        self._axes = axes or {p.name: ValueAxis(p) for p in self.layout.parameters}
        self._columns = {name: column for column, name in enumerate(self.layout.names)}

    def answer(self, proposal: Config, name: str, asked: Range) -> Any:
        """What a call of `suggest` returns under a proposal, or `OPEN`."""
        if asked.size == 1:
            return asked.at(0.5)
        return self._axes[name].answer(proposal[name], asked) if name in proposal else OPEN

    def leads_to(self, proposal: Config, draws: Draws) -> bool:
        """Whether a trial drew just the parameters of the proposal, with the proposed values."""
        return proposal.keys() == draws.keys() & self._axes.keys() and all(
            self.answer(proposal, name, draws[name].range) == draws[name].value for name in proposal
        )

    def place(self, trials: list[Draws], rng: np.random.Generator) -> list[Placement]:
        layout = self.layout
        points = np.full((len(trials), len(layout.names)), np.nan)
        fits = [self._enter(draws, point) for draws, point in zip(trials, points, strict=True)]
        masked = layout.mask(np.nan_to_num(points))
        if (np.isnan(points) > np.isnan(masked)).any():  # only then do random values matter
            masked = layout.mask(layout.relax(points, rng))
        legal = np.array(fits, dtype=bool) & ~layout.is_forbidden(masked)
        placements = []
        for draws, config, is_legal in zip(trials, layout.configs(masked), legal, strict=True):
            extra = {name for name in draws.keys() - config if draws[name].range.size > 1}
            placements.append(Placement(config if is_legal else None, config.keys() - draws, extra))
        return placements

    def forbids(self, proposal: Config, *draws: Draws) -> bool:
        """Whether a clause rules out these draws, together with the rest of the proposal."""
        if not self.layout.forbidden:
            return False
        parameters = self.layout.parameters
        point = np.array(
            [p.encode(proposal[p.name]) if p.name in proposal else np.nan for p in parameters]
        )
        for some in draws:
            self._enter(some, point)
        return bool(self.layout.is_forbidden(self.layout.mask(point)))

    def _enter(self, draws: Draws, point: np.ndarray) -> bool:
        """Write the draws' codes into the point, and return whether each of them has one."""
        fits = True
        for name in draws.keys() & self._axes.keys():
            try:
                point[self._columns[name]] = self._axes[name].code(draws[name])
            except ValueError:
                fits = False
        return fits
