"""Families of random functions on [-5, 5] in each dimension, with properties known by construction.

A family takes a `Frame` and returns a function of points, shape (n, d), to n values.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

Function = Callable[[np.ndarray], np.ndarray]


@dataclass(frozen=True)
class Frame:
    """Where a function's optimum lies, and how its axes are rotated and stretched."""

    rng: np.random.Generator
    centre: np.ndarray
    rotation: np.ndarray
    stretch: np.ndarray  # of each axis, at most 1
    reference_points: np.ndarray  # random points, on which parts are brought to a common size

    def rotated(self, X: np.ndarray) -> np.ndarray:
        return (X - self.centre) @ self.rotation

    def __call__(self, X: np.ndarray) -> np.ndarray:
        return self.rotated(X) * self.stretch

    def log_uniform(self, low: float, high: float) -> float:
        return float(np.exp(self.rng.uniform(np.log(low), np.log(high))))

    def blend(self, trend: Function, detail: Function) -> Function:
        """Add the detail, at a tenth of the trend's spread or more."""
        points = self.reference_points
        weight = self.log_uniform(0.1, 1.2) * trend(points).std() / detail(points).std()
        return lambda X: trend(X) + weight * detail(X)


def _bowl(frame: Frame) -> Function:
    return lambda X: (frame(X) ** 2).sum(axis=1)


def _norm(frame: Frame) -> Function:
    power = frame.log_uniform(1, 4)
    return lambda X: (np.abs(frame(X)) ** power).sum(axis=1)


def _skewed(frame: Frame) -> Function:
    steeper = frame.log_uniform(1.5, 5)
    return lambda X: (np.maximum(steeper * frame(X), -frame(X)) ** 2).sum(axis=1)


def _wall(frame: Frame) -> Function:
    """A bowl that rises exponentially on one side of each axis."""
    rate = frame.log_uniform(0.1, 1)
    return lambda X: np.expm1(rate * frame.rotated(X)) ** 2 @ frame.stretch**2


def _slope(frame: Frame) -> Function:
    """Each variable is best at one of its bounds."""
    rates = frame.rng.choice([-1, 1], len(frame.centre)) * frame.log_uniform(0.005, 0.4)
    return lambda X: np.exp(rates * X) @ frame.stretch


def _ridge(frame: Frame) -> Function:
    return lambda X: np.abs(frame(X)).max(axis=1)


def _valley(frame: Frame) -> Function:
    """A bowl in bent coordinates. The bending is one to one, so it adds no inner optimum."""
    bend = frame.log_uniform(0.05, 0.3)

    def function(X: np.ndarray) -> np.ndarray:
        rotated = frame.rotated(X)
        rotated[:, :-1] += bend * rotated[:, 1:] ** 2
        return rotated**2 @ frame.stretch**2

    return function


def _steps(frame: Frame) -> Function:
    bowl = _bowl(frame)
    step = np.sqrt(bowl(frame.reference_points).max()) / frame.log_uniform(10, 100)
    return lambda X: np.floor(np.sqrt(bowl(X)) / step) ** 2


def _periodic(frame: Frame) -> Function:
    rates = 2 * np.pi / frame.log_uniform(0.3, 1.5) * np.array([1, 3])[:, None, None]
    overtone = frame.rng.uniform(0, 0.5)
    return lambda X: np.dot([1, overtone], (1 - np.cos(rates * frame.rotated(X))).sum(axis=2))


def _field(frame: Frame) -> Function:
    """Plane waves in random directions."""
    dimension, count = len(frame.centre), 8 * len(frame.centre)
    rates = frame.rng.normal(0, frame.log_uniform(3, 12) / np.sqrt(dimension), (dimension, count))
    phases = frame.rng.uniform(0, 2 * np.pi, count)
    return lambda X: np.cos(X @ rates + phases).sum(axis=1)


def _ripples(frame: Frame) -> Function:
    return frame.blend(_bowl(frame), _periodic(frame))


def _walled_ripples(frame: Frame) -> Function:
    """Ripples that are large beside the floor, and tiny beside the walls."""
    wall, periodic = _wall(frame), _periodic(frame)
    weight = frame.log_uniform(0.05, 0.5) * np.median(wall(frame.reference_points))
    return lambda X: wall(X) + weight * periodic(X) / np.sqrt(X.shape[1])


def _waves(frame: Frame) -> Function:
    return frame.blend(_norm(frame), _field(frame))


def _rings(frame: Frame) -> Function:
    """Hills that grow with the distance from the optimum."""
    bowl, height = _bowl(frame), frame.log_uniform(0.15, 0.7)
    rate = frame.log_uniform(20, 200) / np.sqrt(bowl(frame.reference_points).mean())
    return lambda X: bowl(X) * (1 + height * np.sin(rate * np.sqrt(bowl(X))))


def _lowest_of(frame: Frame, centres: np.ndarray, floors: np.ndarray) -> Function:
    from scipy.spatial.distance import cdist

    return lambda X: (cdist(frame(X), frame(centres), "sqeuclidean") + floors).min(axis=1)


def _funnels(frame: Frame) -> Function:
    """Two rippled bowls, in opposite corners."""
    corner = frame.rng.choice([-1, 1], len(frame.centre)) * frame.rng.uniform(2, 3.5)
    floors = np.array([0, frame.rng.uniform(0, 2)]) * (frame.stretch**2).sum()
    return frame.blend(_lowest_of(frame, np.array([corner, -corner]), floors), _periodic(frame))


def _wells(frame: Frame) -> Function:
    """Bowls of random depths at random places."""
    centres = frame.rng.uniform(-5, 5, (int(frame.log_uniform(12, 120)), len(frame.centre)))
    typical = np.median(_lowest_of(frame, centres, np.zeros(len(centres)))(frame.reference_points))
    return _lowest_of(frame, centres, frame.rng.uniform(0, typical, len(centres)))


class FunctionFamily(NamedTuple):
    """`separable` and `scaling` are None where the frame decides."""

    build: Callable[[Frame], Function]
    multimodal: bool = False
    global_structure: bool = False
    funnel: bool = True
    separable: bool | None = None
    scaling: bool | None = None


FAMILIES = {
    "bowl": FunctionFamily(_bowl),
    "norm": FunctionFamily(_norm),
    "skewed": FunctionFamily(_skewed),
    "wall": FunctionFamily(_wall),
    "steps": FunctionFamily(_steps),
    "slope": FunctionFamily(_slope, separable=True),
    "ridge": FunctionFamily(_ridge, separable=False),
    "valley": FunctionFamily(_valley, separable=False),
    "ripples": FunctionFamily(_ripples, True, True),
    "walled_ripples": FunctionFamily(_walled_ripples, True, True),
    "waves": FunctionFamily(_waves, True, True, separable=False),
    "rings": FunctionFamily(_rings, True, True, separable=False),
    "funnels": FunctionFamily(_funnels, True, True, funnel=False, separable=False, scaling=False),
    "periodic": FunctionFamily(_periodic, True, funnel=False, scaling=False),
    "field": FunctionFamily(_field, True, funnel=False, separable=False, scaling=False),
    "wells": FunctionFamily(_wells, True, funnel=False, separable=False, scaling=False),
}
