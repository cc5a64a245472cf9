"""SMAC's search for the highest expected improvement, on vectors instead of configurations.

It visits the points that SMAC visits, in the same order. Spaces that `draws` does not cover get
SMAC's own search.
"""

from collections.abc import Generator
from typing import Any

import numpy as np
from ConfigSpace import Configuration, ConfigurationSpace
from smac import HyperparameterOptimizationFacade as Facade
from smac import Scenario
from smac.acquisition.maximizer import LocalSearch, RandomSearch

from mvela.solvers.smac import draws

_REMEMBERED_SIZE = 100  # SMAC does not try a value twice for integers up to this size

Scored = list[tuple[float, Configuration]]
Move = tuple[int, float]  # a column and its new value
Climb = Generator[tuple[np.ndarray, list[Move]], list[float | None], tuple[float, np.ndarray]]


def make_maximizer(scenario: Scenario) -> Any:
    space, seed = scenario.configspace, scenario.seed
    maximizer, kinds = Facade.get_acquisition_maximizer(scenario), draws.describe(space)
    if kinds is None:
        maximizer._local_search = OrderedLocalSearch(space, seed=seed)
    else:
        starts = maximizer._local_search_iterations
        maximizer._local_search = _VectorLocalSearch(space, kinds, seed)
        maximizer._random_search = _VectorRandomSearch(space, kinds, seed, starts)
    return maximizer


class OrderedLocalSearch(LocalSearch):
    """Sorts the start points, whose order otherwise follows the process's string hashing."""

    def _get_init_points_from_previous_configs(self, *args: Any) -> list[Configuration]:
        starts = super()._get_init_points_from_previous_configs(*args)
        return sorted(starts, key=lambda start: start.get_array().astype(np.float32).tobytes())


def _acquisition(maximizer: Any, vectors: np.ndarray) -> np.ndarray:
    values = maximizer._acquisition_function._compute(vectors)[:, 0]
    return np.where(np.isnan(values), -np.finfo(float).max, values)


class _VectorRandomSearch(RandomSearch):
    """Makes configurations of only those candidates that the local search starts from."""

    def __init__(self, space: ConfigurationSpace, kinds: np.ndarray, seed: int, kept: int) -> None:
        super().__init__(space, seed=seed)
        self._kinds, self._kept = kinds, kept

    def _maximize(self, previous_configs: Any, n_points: int, _sorted: bool) -> Scored:
        vectors = draws.random_vectors(self._configspace, self._kinds, n_points)
        values = _acquisition(self, vectors)
        best = np.lexsort((self._rng.rand(n_points), values))[::-1][: self._kept]
        return [
            (values[i], Configuration(self._configspace, vector=vectors[i].copy())) for i in best
        ]


class _VectorLocalSearch(OrderedLocalSearch):
    def __init__(self, space: ConfigurationSpace, kinds: np.ndarray, seed: int) -> None:
        super().__init__(space, seed=seed)
        self._kinds = kinds
        kind, size = kinds[:, 0], kinds[:, 1]
        few_values = (kind != draws.FLOAT) & (size <= _REMEMBERED_SIZE)
        self._remembered = (few_values | (kind >= draws.CATEGORICAL)).tolist()

    def _search(self, start_points: list[Configuration]) -> Scored:
        """Advance all climbs in step, with one call of the model a round."""
        starts = np.array([start.get_array() for start in start_points])
        climbs = list(map(self._climb, starts, _acquisition(self, starts).tolist()))
        asked = {number: next(climb) for number, climb in enumerate(climbs)}
        ends = {}
        while asked:
            values = iter(self._values(list(asked.values())))
            for number, (_, moves) in list(asked.items()):
                try:
                    asked[number] = climbs[number].send([next(values) for _ in moves])
                except StopIteration as end:
                    ends[number] = end.value
                    del asked[number]
        in_order = (ends[number] for number in range(len(climbs)))
        return [(value, Configuration(self._configspace, vector=end)) for value, end in in_order]

    def _values(self, asked: list[tuple[np.ndarray, list[Move]]]) -> list[float | None]:
        """Score the moves. One that switches a parameter off is no single exchange: None."""
        moves = [move for _, own in asked for move in own]
        if not moves:
            return []
        vectors = np.repeat([at for at, _ in asked], [len(own) for _, own in asked], axis=0)
        columns, entries = zip(*moves, strict=True)
        vectors[np.arange(len(moves)), columns] = entries
        values = _acquisition(self, vectors).astype(object)
        for condition in self._configspace.conditions:
            values[~condition.satisfied_by_vector_array(vectors.T)] = None
        return values.tolist()

    def _climb(self, at: np.ndarray, value: float) -> Climb:
        """Move to a better neighbour, or else an equal one, until too often none is better."""
        stuck = bool(np.isnan(at).any())  # SMAC counts each NaN as a change, and drops the move
        batch, spread = self._vectorization_min_obtain, self._stdev_init
        failures = streak = 0
        tried: set[Move] = set()
        while failures < self._n_steps_plateau_walk:
            seed = self._rng.randint(100_000)
            columns, entries, gave_up = draws.neighbourhood(at, self._kinds, seed, spread)
            moves = [] if stuck else list(zip(columns.tolist(), entries.tolist(), strict=True))
            better = equal = None
            taken = 0
            while better is None and taken <= len(columns):
                fresh = [move for move in moves[taken : taken + batch] if move not in tried]
                tried.update(move for move in fresh if self._remembered[move[0]])
                taken += batch
                values = yield at, fresh
                for move, found in zip(fresh, values, strict=True):
                    if found is not None and found > value:
                        better, value = move, found
                        break
                    if found == value and equal is None:
                        equal = move
                if taken > len(columns) + gave_up:
                    batch = len(values) - values.count(None)
                batch = 2 if better or not batch else min(2 * batch, self._vectorization_max_obtain)

            if step := better or equal:
                at, tried = at.copy(), set()
                at[step[0]] = step[1]
            streak, failures = (streak + 1, failures) if better else (0, failures + 1)
            if streak >= self._upscale_thresh and not failures:
                spread, streak = min(2 * spread, self._stdev_init * 2**self._downscale_interval), 0
            if not better and failures % self._downscale_interval == 0:
                spread = max(spread / 2, self._stdev_min)
        return value, at
