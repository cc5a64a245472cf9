"""Ask and tell on SMAC."""

import math
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import islice
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from ConfigSpace import Configuration, ConfigurationSpace
from smac import HyperparameterOptimizationFacade as Facade
from smac import Scenario
from smac.main.exceptions import ConfigurationSpaceExhaustedException
from smac.runhistory import StatusType

from mvela.core.designs import legal_points
from mvela.solvers.base import PointSolver, Proposal, silenced
from mvela.solvers.smac import components
from mvela.solvers.smac.search import make_maximizer
from mvela.solvers.smac.stand_in import StandIn

_DEFAULT_BUDGET = 100  # SMAC's own; it only sizes the initial design


class SmacSolver(PointSolver):
    """Takes proposals straight from SMAC's configuration selector.

    With one evaluation a configuration, SMAC's intensifier would only pass them on.
    """

    def __init__(self, space: ConfigurationSpace, *, seed: int, budget: int | None) -> None:
        super().__init__(space)
        self._stand_in = StandIn(self.layout)
        self._rng = np.random.default_rng(seed)
        self._budget = budget or _DEFAULT_BUDGET
        self._seed = seed
        self._facade: Facade | None = None
        self._told: list[tuple[Configuration, float]] = []

    def propose(self) -> Proposal | None:
        with _quiet():
            if self._facade is None:
                self._facade = self._build([] if self._told else self._initial_design())
            for configuration, cost in self._told:
                status = StatusType.SUCCESS if math.isfinite(cost) else StatusType.CRASHED
                self._facade.runhistory.add(configuration, cost, status=status, seed=0)
            self._told.clear()
            try:
                configuration = next(self._facade.intensifier.config_generator)
            except (ConfigurationSpaceExhaustedException, StopIteration):
                return None
        # Under nested conditions ConfigSpace's sampler can leave an active parameter unset.
        point = self.layout.relax(self._stand_in.point(configuration), self._rng)
        return Proposal(point, configuration)

    def learn(self, point: np.ndarray, cost: float, handle: Configuration | None) -> None:
        self._told.append((self._stand_in.configuration(point) if handle is None else handle, cost))

    def _initial_design(self) -> list[Configuration]:
        """As many Sobol points as SMAC's own design, which fails on some nested conditions."""
        size = max(min(10 * self.layout.dimension, self._budget // 4), 1)
        points = islice(legal_points(self.layout, size, "sobol", self._rng), size)
        return [self._stand_in.configuration(point) for point in points]

    def _build(self, design: list[Configuration]) -> Facade:
        # Building a facade always writes files; nothing later does.
        with TemporaryDirectory() as folder:
            scenario = Scenario(
                self._stand_in.space,
                output_directory=Path(folder),
                deterministic=True,
                n_trials=self._budget,
                seed=self._seed,
            )
            facade = Facade(
                scenario,
                model=components.QuickForest(scenario),
                acquisition_function=components.QuickImprovement(log=True),
                acquisition_maximizer=make_maximizer(scenario),
                initial_design=Facade.get_initial_design(
                    scenario, n_configs=0, additional_configs=design
                ),
                runhistory_encoder=components.UnitCostEncoder(scenario),
                config_selector=components.BatchConfigSelector(scenario),
                logging_level=False,
                overwrite=True,
            )
        # It would rescan the history on each trial, for bounds that only several objectives need.
        facade.runhistory._update_objective_bounds = lambda: None
        return facade


@contextmanager
def _quiet() -> Iterator[None]:
    with silenced("smac"), warnings.catch_warnings():
        # Its local search averages an empty list whenever no start point can move.
        warnings.simplefilter("ignore", RuntimeWarning)
        warnings.simplefilter("ignore", DeprecationWarning)  # of what it calls in ConfigSpace
        yield
