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


class Structure(NamedTuple):
    """A sample as its space has it, before conditions are relaxed and categories encoded.

    It has one column for each parameter that can vary, and one row for each successful trial.
    """

    positions: np.ndarray  # from 0 to 1, or a category's index; NaN where inactive
    levels: np.ndarray  # a categorical's number of choices, and 0 for any other parameter
    depths: np.ndarray  # the number of conditions between a parameter and the root
    failures: int = 0


def generator(seed: int | None, prefix: str) -> np.random.Generator:
    """A set's own random numbers, so that its values do not depend on the other sets."""
    return np.random.default_rng(None if seed is None else [seed, *prefix.encode()])


def row_keys(X: np.ndarray) -> list[bytes]:
    """Each row of a C-ordered matrix as bytes."""
    return X.view(f"V{X.shape[1] * X.itemsize}").ravel().tolist()


def number_rows(X: np.ndarray) -> np.ndarray:
    """Number the different rows of a C-ordered matrix in the order of their first occurrence."""
    numbers: dict[bytes, int] = {}
    return np.array([numbers.setdefault(key, len(numbers)) for key in row_keys(X)])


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
    def columns(self) -> np.ndarray:
        """X with the shape (d, n), for fast work on whole columns."""
        return self.X.T.copy()

    @cached_property
    def span(self) -> Box:
        """The smallest box that holds the rows."""
        return Box(self.columns.min(axis=1), self.columns.max(axis=1))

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
        checksums = self.columns.view(np.uint64).sum(axis=0)
        checksums.sort()
        quickly_proved = (checksums[1:] != checksums[:-1]).all()
        if quickly_proved or len(set(row_keys(self.X))) == len(self.y):
            return Landscape(self.X, self.y, self.bounds)
        group = number_rows(self.X)
        _, first, counts = np.unique(group, return_index=True, return_counts=True)
        # Averaging the differences keeps equal values exactly equal.
        base = self.y[first]
        means = base + np.bincount(group, self.y - base[group]) / counts
        merged = Landscape(self.X[first], means, self.bounds)
        merged.source_rows = first
        return merged

    @cached_property
    def structure(self) -> Structure:
        """Numbers without conditions, unless `analyze` has set what the space says."""
        lower, upper = (side[self.varying] for side in self.box)
        zeros = np.zeros(len(lower), int)
        return Structure((self.X[:, self.varying] - lower) / (upper - lower), zeros, zeros)

    @cached_property
    def neighbours(self) -> Neighbours:
        return find_neighbours(self.X, self.y)
