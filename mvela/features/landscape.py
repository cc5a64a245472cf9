"""The arrays of one call, and the work that several sets share."""

from functools import cached_property

import numpy as np

from mvela.features.neighbours import Neighbours, find_neighbours


class Landscape:
    def __init__(self, X: np.ndarray, y: np.ndarray) -> None:
        self.X, self.y = X, y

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
    def distinct(self) -> "Landscape":
        """The landscape with repeated rows merged into their first occurrence, at their mean y."""
        rows = self.X.view(f"V{self.X[0].nbytes}").ravel().tolist()
        if len(set(rows)) == len(rows):
            return Landscape(self.X, self.y)
        numbers: dict[bytes, int] = {}
        group = np.array([numbers.setdefault(row, len(numbers)) for row in rows])
        _, first, counts = np.unique(group, return_index=True, return_counts=True)
        # Averaging the differences keeps equal values exactly equal.
        base = self.y[first]
        return Landscape(self.X[first], base + np.bincount(group, self.y - base[group]) / counts)

    @cached_property
    def neighbours(self) -> Neighbours:
        return find_neighbours(self.X, self.y)
