"""CMA-ES from its makers' package `cma`, as a solver of one's own."""

from collections import deque
from typing import Any

import cma
import numpy as np
from ConfigSpace import ConfigurationSpace

from mvela.core.space import Config, Number, Parameter
from mvela.core.space.encoding import encode_config
from mvela.solvers.base import PointSolver, Proposal

_FIRST_STEP = 0.25  # of each range


class Cma(PointSolver):
    """Searches the relaxed space, with the package's own handling of integers and categories.

    It starts from the best trial that it was told, or else at the centre. Whenever it converges it
    starts again from a random point with twice the population (IPOP).
    """

    def __init__(self, space: ConfigurationSpace, *, seed: int, budget: int | None) -> None:
        super().__init__(space)
        self._rng = np.random.default_rng(seed)
        self._varying = [i for i, p in enumerate(self.layout.parameters) if p.size > 1]
        self._parameters = [self.layout.parameters[i] for i in self._varying]
        self._lower, self._upper = np.array([_range_of(p) for p in self._parameters]).T
        self._best_cost, self._best_genes = np.inf, (self._lower + self._upper) / 2
        self._strategy, self._generation, self._costs, self._unasked = None, [], [], deque()
        self._known: dict[bytes, float] = {}  # the cost of each masked point

    def propose(self) -> Proposal:
        if not self._unasked:
            self._next_generation()
        place = self._unasked.popleft()
        point = self.layout.relax(np.full(len(self.layout.names), np.nan), self._rng)
        point[self._varying] = list(map(_code, self._parameters, self._generation[place]))
        return Proposal(point, place)

    def learn(self, point: np.ndarray, cost: float, handle: int | None) -> None:
        self._known[self.layout.mask(point).tobytes()] = cost
        if handle is not None:
            self._costs[handle] = cost
        elif cost < self._best_cost:
            codes = self.layout.relax(point, self._rng)[self._varying]
            self._best_cost, self._best_genes = cost, list(map(_gene, self._parameters, codes))

    def discard(self, config: Config) -> None:
        """A duplicate counts with the cost that it had."""
        masked = self.layout.mask(encode_config(self.layout, config))
        self.tell(config, self._known.get(masked.tobytes(), np.inf))

    def _next_generation(self) -> None:
        if self._strategy is None:
            self._start(self._best_genes, {})
        else:
            self._strategy.tell(self._generation, np.nan_to_num(self._costs).tolist())
            if self._strategy.stop():
                anywhere = self._rng.uniform(self._lower, self._upper)
                self._start(anywhere, {"popsize": 2 * self._strategy.popsize})
        self._generation = self._strategy.ask()
        self._costs = [np.inf] * len(self._generation)
        self._unasked.extend(range(len(self._generation)))

    def _start(self, mean: Any, options: dict[str, Any]) -> None:
        options |= {
            "bounds": [self._lower, self._upper],
            "CMA_stds": self._upper - self._lower,
            "integer_variables": [i for i, p in enumerate(self._parameters) if not _is_real(p)],
            "randn": lambda *shape: self._rng.standard_normal(shape),
            "seed": np.nan,
            "verbose": -9,
        }
        inside = np.clip(mean, self._lower, self._upper)
        self._strategy = cma.CMAEvolutionStrategy(inside, _FIRST_STEP, options)


def _is_real(parameter: Parameter) -> bool:
    """An integer on a log scale is searched as a real number, and rounded."""
    return isinstance(parameter, Number) and (parameter.log or not parameter.integer)


def _range_of(parameter: Parameter) -> tuple[float, float]:
    if _is_real(parameter):
        return parameter.span
    if isinstance(parameter, Number):
        return parameter.lower, parameter.upper
    return 0, parameter.size - 1


def _code(parameter: Parameter, gene: float) -> float:
    if _is_real(parameter):
        return parameter.at(gene)
    return np.clip(np.rint(gene), *_range_of(parameter))


def _gene(parameter: Parameter, code: float) -> float:
    return parameter.position(code) if _is_real(parameter) else code
