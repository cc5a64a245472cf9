"""The arrays of one call, and the work that several sets share."""

from collections.abc import Callable
from functools import cached_property
from typing import Any, NamedTuple, TypeVar

import numpy as np

from mvela.features.neighbours import Neighbours, find_neighbours

MAX_MAGNITUDE = 1e100  # squares and their sums must not overflow

T = TypeVar("T")


class Box(NamedTuple):
    lower: np.ndarray
    upper: np.ndarray


def generator(seed: int | None, prefix: str) -> np.random.Generator:
    """A set's own random numbers, so that its values do not depend on the other sets."""
    return np.random.default_rng(None if seed is None else [seed, *prefix.encode()])


def row_keys(X: np.ndarray) -> list[bytes]:
    """Each row of a C-ordered matrix as bytes."""
    return X.view(f"V{X.shape[1] * X.itemsize}").ravel().tolist()


class Landscape:
    def __init__(
        self,
        X: np.ndarray,
        y: np.ndarray,
        bounds: Box | None = None,
        seed: int | None = 0,
        negated: bool = False,
    ) -> None:
        self.X, self.y, self.bounds, self.seed = X, y, bounds, seed
        self.negated = negated  # whether y stands for values that are maximised
        self.source_rows: np.ndarray | slice = slice(None)  # of the landscape that was merged
        self.details: dict[str, Any] = {}  # by set, for the plots
        self._shared: dict[tuple, Any] = {}

    def shared(self, work: Callable[..., T], *arguments: Any) -> T:
        """Return `work(self, *arguments)`, computed once however many sets ask."""
        key = work, *arguments
        if key not in self._shared:
            self._shared[key] = work(self, *arguments)
        return self._shared[key]

    @cached_property
    def flat(self) -> bool:
        """Whether y is constant."""
        return bool(self.y.min() == self.y.max())

    @cached_property
    def standard_y(self) -> np.ndarray:
        """y with mean 0 and standard deviation 1; only where it is not flat."""
        unit = (self.y - self.y.min()) / np.ptp(self.y)
        unit -= unit.mean()
        return unit / np.sqrt(unit @ unit / (len(unit) - 1))

    @cached_property
    def span(self) -> Box:
        """The smallest box that holds the rows."""
        columns = self.X.T.copy()
        return Box(columns.min(axis=1), columns.max(axis=1))

    @cached_property
    def varying(self) -> np.ndarray:
        """Whether each column varies by more than rounding."""
        lowest, highest = self.span
        return highest - lowest > 4 * np.spacing(np.abs(highest))

    @cached_property
    def box(self) -> Box:
        """The given bounds, or else the unit cube if the rows are a sample of it, or their span."""
        if self.bounds is not None:
            return self.bounds
        lowest, highest = self.span
        spread_over_unit = (lowest >= 0) & (highest <= 1) & (highest - lowest > 0.5)
        if spread_over_unit[self.varying].all():
            return Box(np.where(self.varying, 0.0, lowest), np.where(self.varying, 1.0, highest))
        return self.span

    @cached_property
    def distinct(self) -> "Landscape":
        """The landscape with repeated rows merged into their first occurrence, at their mean y."""
        rows = row_keys(self.X)
        if len(set(rows)) == len(rows):
            return Landscape(self.X, self.y, self.bounds)
        numbers: dict[bytes, int] = {}
        group = np.array([numbers.setdefault(row, len(numbers)) for row in rows])
        _, first, counts = np.unique(group, return_index=True, return_counts=True)
        # Averaging the differences keeps equal values exactly equal.
        base = self.y[first]
        means = base + np.bincount(group, self.y - base[group]) / counts
        merged = Landscape(self.X[first], means, self.bounds)
        merged.source_rows = first
        return merged

    @cached_property
    def neighbours(self) -> Neighbours:
        return find_neighbours(self.X, self.y)
