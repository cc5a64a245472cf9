"""How far a case lies from those that a selector has learnt from."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.spatial.distance import cdist

_MOST_CASES = 2000
_NEIGHBOUR = 5  # so that a stray training case does not vouch for its surroundings
_SMALLEST_RADIUS = 0.1  # within a tenth of the ranks, a case counts as known in any event
_BLOCK = 2048


@dataclass(frozen=True, eq=False)
class Familiarity:
    """Distances are root mean squares of differences in rank, so no feature's unit matters."""

    cases: np.ndarray  # (cases, features), finite; none for a selector that trusts itself anywhere

    @classmethod
    def of(cls, X: np.ndarray, seed: int) -> "Familiarity":
        kept = np.random.default_rng(seed).permutation(len(X))[:_MOST_CASES]
        return cls(X[kept].astype(np.float32))

    def distances(self, X: np.ndarray, skipped: int = 0) -> np.ndarray:
        """From each row to its fifth nearest case, after the `skipped` nearest."""
        if len(self.cases) <= _NEIGHBOUR + skipped:
            return np.zeros(len(X))
        ranks, place = self._ranks(X), _NEIGHBOUR + skipped - 1
        blocks = np.split(ranks, range(_BLOCK, len(X), _BLOCK))
        nearest = [np.partition(cdist(b, self._own_ranks), place)[:, place] for b in blocks]
        return np.concatenate(nearest) / np.sqrt(X.shape[1])

    def radius(self, share: float) -> float:
        """The distance within which this share of the cases lie from the other cases."""
        return max(float(np.quantile(self._own_distances, share)), _SMALLEST_RADIUS)

    @cached_property
    def _own_distances(self) -> np.ndarray:
        return self.distances(self.cases, skipped=1)

    @cached_property
    def _own_ranks(self) -> np.ndarray:
        return self._ranks(self.cases)

    @cached_property
    def _sorted(self) -> np.ndarray:
        return np.sort(self.cases.T)

    def _ranks(self, X: np.ndarray) -> np.ndarray:
        pairs = zip(self._sorted, X.T.astype(np.float32), strict=True)
        twice = [known.searchsorted(x) + known.searchsorted(x, "right") for known, x in pairs]
        return np.ascontiguousarray(np.transpose(twice)) / (2 * len(self.cases))
