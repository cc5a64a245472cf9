"""The search for the point of highest expected improvement."""

import math
from collections.abc import Callable

import numpy as np
from scipy.special import erfcx

from mvela.core.space.cube import Cube

_RANDOM, _NEAR_TRIALS = 256, 128  # candidates in the first generation
_GENERATIONS, _OFFSPRING = 3, 48  # after it
_WIDEST_STEP, _NARROWEST_STEP = 0.4, 0.012
_POOL = 4096
_PARENTS = 4

Score = Callable[[np.ndarray], np.ndarray]  # of masked points


def log_improvement(mean: np.ndarray, deviation: np.ndarray, best: float) -> np.ndarray:
    """The logarithm of the expected improvement, up to a constant. It never underflows.

    See Ament et al. (2023), "Unexpected improvements to expected improvement".
    """
    z = np.clip((best - mean) / deviation, -1e4, 25)
    return (
        np.log(deviation * (1 + z * math.sqrt(math.pi / 2) * erfcx(-z / math.sqrt(2)))) - z**2 / 2
    )


class Search:
    """A few generations of mutations, from random points and from the best trials."""

    def __init__(self, cube: Cube, rng: np.random.Generator) -> None:
        self._cube, self._rng = cube, rng
        self._pool = cube.layout.draw(rng.random((_POOL, len(cube.levels))))

    def best(self, score: Score, leaders: np.ndarray) -> np.ndarray:
        """Return the relaxed point with the highest score."""
        points, scores = self.candidates(score, leaders)
        return points[scores.argmax()]

    def candidates(self, score: Score, leaders: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return all the relaxed points that one search tries, and their scores."""
        points = np.concatenate([self._random(_RANDOM), self._offspring(leaders, _NEAR_TRIALS)])
        scores = score(self._cube.layout.mask(points))
        for _ in range(_GENERATIONS):
            offspring = self._offspring(points[np.argsort(-scores)[:_PARENTS]], _OFFSPRING)
            points = np.concatenate([points, offspring])
            scores = np.append(scores, score(self._cube.layout.mask(offspring)))
        return points, scores

    def _random(self, count: int) -> np.ndarray:
        rows = self._rng.integers(_POOL, size=(count, self._pool.shape[1]))
        return np.take_along_axis(self._pool, rows, axis=0)

    def _offspring(self, ranked: np.ndarray, count: int) -> np.ndarray:
        parents = ranked[(len(ranked) * self._rng.random(count) ** 2).astype(int)]
        spreads = _WIDEST_STEP * (_NARROWEST_STEP / _WIDEST_STEP) ** self._rng.random(count)
        return self._cube.mutated(parents, spreads, self._rng)
