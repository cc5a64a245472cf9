"""A layout as a cube of positions, with each step taken for all parameters at once."""

import numpy as np

from mvela.core.space.layout import Layout
from mvela.core.space.parameters import Number

_MOST_CATEGORIES_MOVED = 0.2


class Cube:
    """A *position* runs from 0 to 1 for a number or an ordinal, and is the index for a category."""

    def __init__(self, layout: Layout) -> None:
        self.layout = layout
        parameters = layout.parameters
        self._log = np.array([isinstance(p, Number) and p.log for p in parameters])
        self._whole = np.array([p.size < np.inf for p in parameters])
        self.levels = np.array([0 if p.ordered else p.size for p in parameters], dtype=int)
        self.conditional = np.isin(range(len(parameters)), list(layout.conditions))
        bounds = [
            (p.lower, p.upper) if isinstance(p, Number) else (0, p.size - 1) for p in parameters
        ]
        self._bounds = np.array(bounds, dtype=float).T
        self._start, end = self._scaled(self._bounds)
        self._length = np.where((self.levels > 0) | (end == self._start), 1, end - self._start)
        self.varies = end > self._start

    def mutated(
        self, points: np.ndarray, spreads: np.ndarray, rng: np.random.Generator
    ) -> np.ndarray:
        """Move a few parameters of each point: numbers by a normal step, categories at random."""
        shape = points.shape
        lots = np.where(self.varies & ~np.isnan(self.layout.mask(points)), rng.random(shape), 2)
        # One parameter always moves; with it none, about two, or all of the others.
        share = rng.choice([0, 2 / shape[1], 1], (len(points), 1), p=[0.4, 0.4, 0.2])
        only = lots == lots.min(axis=1, keepdims=True)
        moves = only | (
            lots < np.where(self.levels > 0, np.minimum(share, _MOST_CATEGORIES_MOVED), share)
        )
        steps = rng.standard_normal(shape) * spreads[:, None]
        scaled = self._start + (self.positions(points) + steps) * self._length
        scaled[:, self._log] = np.exp(scaled[:, self._log])
        moved = np.where(self._whole, np.rint(scaled), scaled)
        moved = np.where(self._whole & only & (moved == points), points + np.sign(steps), moved)
        others = points + 1 + np.floor(rng.random(shape) * (self.levels - 1))
        moved = np.where(self.levels > 0, others % np.maximum(self.levels, 1), moved)
        return np.where(moves, moved.clip(*self._bounds), points)

    def positions(self, points: np.ndarray) -> np.ndarray:
        return (self._scaled(points) - self._start) / self._length

    def _scaled(self, codes: np.ndarray) -> np.ndarray:
        return np.log(codes, out=codes.copy(), where=self._log)
