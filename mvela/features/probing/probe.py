"""The objective as the sets see it: on the unit cube, in batches, counted and capped."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from itertools import filterfalse, repeat
from typing import Any

import numpy as np

from mvela.core import checks
from mvela.features.landscape import MAX_MAGNITUDE, Landscape, generator, row_keys
from mvela.features.result import Undefined

DEFAULT_MAX_EVALUATIONS = 1_000_000
MAX_DIMENSION = 100
FAILED = "the objective failed"
CONSTANT_F = "the objective is constant"
_BATCH = 16_384


class OutOfEvaluations(Undefined):
    def __init__(self) -> None:
        super().__init__("max_evaluations leaves too few evaluations")


class Probe:
    """Calls `f` inside the landscape's box, at most once a point, and keeps every value.

    Points are given in the unit cube of the axes that have a width. `legal` tells which points `f`
    may be called at. `offset` is the size of a constant that `f` has subtracted from its values,
    whose rounding they still carry.
    """

    def __init__(
        self,
        f: Callable[[np.ndarray], Any],
        landscape: Landscape,
        *,
        vectorized: bool,
        max_evaluations: int | None,
        legal: Callable[[np.ndarray], np.ndarray] | None = None,
        offset: float = 0.0,
    ) -> None:
        self._f, self._vectorized, self._legal, self._seed = f, vectorized, legal, landscape.seed
        cap = DEFAULT_MAX_EVALUATIONS if max_evaluations is None else max_evaluations
        self._cap = checks.whole_number("max_evaluations", cap, 0)
        self._corner, upper = landscape.box
        self._free = upper > self._corner
        self.lower, self._upper = self._corner[self._free], upper[self._free]
        self.widths = self._upper - self.lower
        self.dimension, self.offset = len(self.widths), offset
        if self.dimension > MAX_DIMENSION:
            raise ValueError(
                f"Sets that call the objective move at most {MAX_DIMENSION} variables, got "
                f"{self.dimension}; hold some of them fixed."
            )
        # The sample's distinct rows and their y, which is NaN if it is not that of `f`.
        self.rows = (landscape.distinct.X[:, self._free] - self.lower) / self.widths
        self.row_values = landscape.distinct.y
        self.details: dict[str, Any] = {}
        self._values: dict[bytes, float] = {}
        self._spent: dict[str, int] = {}
        self._capped: set[str] = set()

    def begin(self, prefix: str, sets_left: int) -> None:
        """Give a set its own random numbers, and an equal share of what is left of the cap."""
        self._prefix, self._spent[prefix] = prefix, 0
        self.left = (self._cap - len(self._values)) // sets_left
        self.rng = generator(self._seed, prefix)

    def afford(self, wanted: int, each: int = 1, least: int = 1) -> int:
        """Return how many of `wanted` things that cost `each` the set can pay for."""
        if self.dimension == 0:
            raise Undefined("no column varies")
        count = min(wanted, self.left // each)
        if count < wanted:
            self.note_cap()
            if count < least:
                raise OutOfEvaluations
        return count

    @contextmanager
    def keeping_back(self, evaluations: int) -> Iterator[None]:
        """Save part of what the set has left for a later step."""
        self.left -= evaluations
        try:
            yield
        finally:
            self.left += evaluations

    def note_cap(self) -> None:
        """Record that the cap has cut the present set short."""
        self._capped.add(self._prefix)

    def __call__(self, unit: np.ndarray) -> np.ndarray:
        """Return the value at each of the points (..., dimension); NaN where there is none."""
        points = np.multiply(unit.reshape(-1, self.dimension), self.widths, order="C")
        keys = row_keys(np.clip(points + self.lower, self.lower, self._upper))
        known = self._values
        fresh = list(filterfalse(known.__contains__, dict.fromkeys(keys)))
        if len(fresh) > self.left:
            self.note_cap()
            raise OutOfEvaluations
        for start in range(0, len(fresh), _BATCH):
            self._evaluate(fresh[start : start + _BATCH])
        values = np.fromiter(map(known.get, keys, repeat(np.nan)), float, len(keys))
        return np.where(np.abs(values) <= MAX_MAGNITUDE, values, np.nan).reshape(unit.shape[:-1])

    def history(self) -> tuple[np.ndarray, np.ndarray]:
        """The points that `f` was called at, in order, and what it returned."""
        return self._points(list(self._values)), np.fromiter(self._values.values(), float)

    def report(self) -> dict[str, Any]:
        usable = np.abs(np.fromiter(self._values.values(), float)) <= MAX_MAGNITUDE
        return {
            "evaluations": self._spent,
            "failed_evaluations": int(np.count_nonzero(~usable)),
            "capped": [prefix for prefix in self._spent if prefix in self._capped],
        }

    def _points(self, keys: list[bytes]) -> np.ndarray:
        points = np.tile(self._corner, (len(keys), 1))
        points[:, self._free] = np.frombuffer(b"".join(keys)).reshape(len(keys), self.dimension)
        return points

    def _evaluate(self, keys: list[bytes]) -> None:
        points = self._points(keys)
        if self._legal is not None and not (legal := self._legal(points)).all():
            points, keys = points[legal], [keys[index] for index in legal.nonzero()[0]]
        if keys:
            values = self._call(points)
            self._values.update(zip(keys, values, strict=True))  # keeps those before an exception
            self._spent[self._prefix] += len(keys)
            self.left -= len(keys)

    def _call(self, points: np.ndarray) -> Iterable[float]:
        if self._vectorized:
            return _numbers(self._f(points), len(points))
        return (y if isinstance(y, float) else _numbers(y, 1)[0] for y in map(self._f, points))


def _numbers(returned: Any, count: int) -> list[float]:
    try:
        return np.asarray(returned, dtype=float).reshape(count).tolist()
    except (TypeError, ValueError):
        raise ValueError(
            f"f must return one number for each point, and was given {count}, but it returned "
            f"{returned!r}; vectorized says whether it takes many points at once."
        ) from None
