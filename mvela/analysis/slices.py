"""A mixed problem as a function of its floats, for the sets that call the objective."""

from typing import Any

import numpy as np

from mvela.analysis.preprocessing import relaxed_points
from mvela.core import checks
from mvela.core.penalties import is_penalty
from mvela.core.problem import Problem, evaluator_of
from mvela.core.samples import Sample
from mvela.core.space import Config, Layout, Number
from mvela.core.trials import Trial
from mvela.features import Features
from mvela.features.catalogue import Requests
from mvela.features.computation import NO_ROWS, compute_requests
from mvela.features.landscape import Box, Landscape
from mvela.features.probing.probe import Probe


def compute_on_slice(
    requests: Requests,
    landscape: Landscape,
    sample: Sample,
    problem: Any,
    max_evaluations: int | None,
    seed: int,
) -> Features:
    """Compute features, with the slice through the best trial as the objective of the sets."""
    checks.instance_of("problem", problem, Problem)
    if problem.goal.maximize[0] != sample.maximize:
        raise ValueError(
            f"problem has maximize={problem.maximize}, but the sample has {sample.maximize}; "
            "pass the problem that the sample is of."
        )
    if problem.space != sample.space:
        raise ValueError(
            f"problem's space differs from the sample's, which has {sample.layout.names}; pass the "
            "problem that the sample is of, or read the trials with that problem's space."
        )
    given, sample = sample, sample.without_penalties()
    floats = [isinstance(p, Number) and not p.integer for p in sample.layout.parameters]
    active_floats = ~np.isnan(sample.masked[~sample.failed]) & floats
    if not active_floats.any():
        return compute_requests(
            requests, landscape, "no float is active" if len(landscape.y) else NO_ROWS
        )

    best = np.where(active_floats.any(axis=1), landscape.y, np.inf).argmin()
    points = relaxed_points(sample, seed)
    cut = _Slice(problem, given, points[best], active_floats[best])
    if "lon" in requests and (optimum := requests["lon"].options["optimum"]) is not None:
        options = requests["lon"].options | {"optimum": float(cut.scaled(optimum))}
        requests = requests | {"lon": requests["lon"]._replace(options=options)}
    probe = Probe(
        cut,
        cut.landscape(points, landscape.y, seed),
        vectorized=True,
        max_evaluations=max_evaluations,
        legal=cut.is_legal if sample.layout.forbidden else None,
        offset=abs(cut.scaled(0.0)),
    )
    result = compute_requests(requests, landscape, probe, cut.history)
    result.provenance.update(cut.report())
    return result


class _Slice:
    """The objective on the unit cube of the `moved` floats, scaled as the sample's y is."""

    def __init__(
        self, problem: Problem, sample: Sample, anchor: np.ndarray, moved: np.ndarray
    ) -> None:
        self.problem, self.anchor, self.moved = problem, anchor, moved
        self.layout: Layout = sample.layout
        self.floats: list[tuple[int, Any]] = [
            (column, self.layout.parameters[column]) for column in moved.nonzero()[0].tolist()
        ]
        self.known_costs = sample.costs
        ordinary = sample.costs[~(sample.failed | sample.penalized)]
        self.worst_cost, halves = ordinary.max(), ordinary / 2  # halved as in `preprocess`
        self.lowest, self.extent = halves.min(), np.ptp(halves) or 0.5
        self.points: list[np.ndarray] = [np.empty((0, len(anchor)))]
        self.trials: list[Trial] = []

    def __call__(self, positions: np.ndarray) -> np.ndarray:
        points, before = self._points_at(positions), len(self.trials)
        self.points.append(points)
        configs = enumerate(self._configs(self.layout.mask(points)), before)
        batch = [Trial(number, config, proposer="features") for number, config in configs]
        self.trials.extend(evaluator_of(self.problem).each(batch))
        values = np.array([trial.value for trial in batch])
        costs = -values if self.problem.goal.maximize[0] else values
        if (costs > self.worst_cost).any():
            values[is_penalty(np.append(costs, self.known_costs))[: len(costs)]] = np.nan
        return self.scaled(values)

    def scaled(self, values: Any) -> Any:
        with np.errstate(over="ignore"):  # the probe takes infinity as a failure
            return (
                (-values if self.problem.goal.maximize[0] else values) / 2 - self.lowest
            ) / self.extent

    def is_legal(self, positions: np.ndarray) -> np.ndarray:
        return ~self.layout.is_forbidden(self.layout.mask(self._points_at(positions)))

    def landscape(self, points: np.ndarray, y: np.ndarray, seed: int) -> Landscape:
        """The trials as seen from the slice. One that lies off it keeps its place but not its y."""
        X = np.column_stack([p.position(points[:, column]) for column, p in self.floats])
        own = self.layout.mask(points)
        projected = self.layout.mask(np.where(self.moved, points, self.anchor))
        on_slice = ((own == projected) | (np.isnan(own) & np.isnan(projected))).all(axis=1)
        box = Box(np.zeros(len(self.floats)), np.ones(len(self.floats)))
        return Landscape(X.clip(0, 1) + 0.0, np.where(on_slice, y, np.nan), box, seed)

    def history(self) -> Sample:
        points = np.vstack(self.points)[: len(self.trials)]
        return Sample.from_trials(self.layout, points, self.trials, self.problem.goal.maximize[0])

    def report(self) -> dict[str, Any]:
        held = np.where(self.moved, np.nan, self.layout.mask(self.anchor))
        return {"moved": [p.name for _, p in self.floats], "held": self.layout.configs(held)[0]}

    def _configs(self, masked: np.ndarray) -> list[Config]:
        active = ~np.isnan(masked)
        if not (active[0, self.moved].all() and (active == active[0]).all()):
            return self.layout.configs(masked)  # a float that moves is the parent of a condition
        # Decoding each value anew would be most of the time between two evaluations.
        first, names = self.layout.configs(masked[0])[0], [p.name for _, p in self.floats]
        configs = [first.copy() for _ in range(len(masked))]
        for name, column in zip(names, masked[:, self.moved].T.tolist(), strict=True):
            for config, value in zip(configs, column, strict=True):
                config[name] = value
        return configs

    def _points_at(self, positions: np.ndarray) -> np.ndarray:
        points = np.tile(self.anchor, (len(positions), 1))
        for (column, parameter), along in zip(self.floats, positions.T, strict=True):
            points[:, column] = parameter.at(along)
        return points
