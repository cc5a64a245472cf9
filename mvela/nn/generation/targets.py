"""Target features: measuring them, and the loss against them."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import TypeAlias

import numpy as np
import pandas as pd

from mvela.analysis import analyze
from mvela.core import checks
from mvela.core.designs import sample
from mvela.core.problem import Problem
from mvela.core.samples import Sample
from mvela.core.space import Layout
from mvela.nn.generation.design import FEATURES

Vector: TypeAlias = Mapping[str, float] | pd.Series

MAX_DIMENSION = 20
MIN_POINTS, MAX_POINTS = 20, 2500
_POINTS_PER_DIMENSION = 250
_USUAL_SCALES = (1.0, 1.0, 1.0, 1.0, 5.0, 0.6, 0.6, 0.06)  # about their ranges on BBOB
_LARGEST = 1e6  # no feature of a y in [0, 1] comes near it


@dataclass(frozen=True, eq=False)
class Target:
    """Values of FEATURES, of which NaN is free, and the units in which misses count."""

    values: np.ndarray
    scales: np.ndarray

    @classmethod
    def of(cls, values: Vector, scales: Vector | None = None) -> "Target":
        aims = _vector("target", values)
        units = np.array(_USUAL_SCALES) if scales is None else _vector("scales", scales)
        if np.isnan(aims).all():
            raise ValueError("All of the target's features are undefined; is its y constant?")
        if not (units >= 1 / _LARGEST).all():
            raise ValueError(f"scales must be at least {1 / _LARGEST:g}, got {units.tolist()}.")
        return cls(aims, units)

    def loss(self, features: np.ndarray) -> np.ndarray:
        """The mean squared miss along the last axis. An undefined feature misses by its scale."""
        misses = ((features - self.values) / self.scales)[..., ~np.isnan(self.values)]
        return np.mean(np.nan_to_num(misses, nan=1.0) ** 2, axis=-1)


def generation_features(
    source: Problem | Sample, *, points: int | None = None, designs: int = 15, seed: int = 0
) -> pd.Series:
    """Return the eight features that `generate` matches.

    For a problem they are the medians over `designs` Latin hypercubes of `points` points, by
    default 250 a parameter but at most 2,500.
    """
    if isinstance(source, Sample):
        return pd.Series(dict(analyze(source, sets=FEATURES)))
    checks.instance_of("source", source, Problem)
    size = usual_points(Layout(source.space).dimension) if points is None else points
    rng = np.random.default_rng(checks.whole_number("seed", seed, 0))
    seeds = rng.integers(2**32, size=checks.whole_number("designs", designs, 1)).tolist()
    found = [generation_features(sample(source, size, method="lhs", seed=s)) for s in seeds]
    return pd.DataFrame(found).median()


def generation_loss(features: Vector, target: Vector, scales: Vector | None = None) -> float:
    """Return the mean squared difference of two feature vectors, in the units of `generate`."""
    return float(Target.of(target, scales).loss(_vector("features", features)))


def usual_points(dimension: int) -> int:
    return min(_POINTS_PER_DIMENSION * dimension, MAX_POINTS)


def checked_shape(dimension: int | None, points: int | None) -> tuple[int, int]:
    """The dimension and the number of points of a cloud."""
    dimension = checks.whole_number("dimension", dimension, 1, MAX_DIMENSION)
    size = usual_points(dimension) if points is None else points
    return dimension, checks.whole_number("points", size, MIN_POINTS, MAX_POINTS)


def _vector(name: str, given: Vector) -> np.ndarray:
    if not isinstance(given, Mapping | pd.Series):
        raise TypeError(f"{name} must map features to numbers, got {type(given).__name__}.")
    if missing := [feature for feature in FEATURES if feature not in given]:
        raise ValueError(f"{name} lacks {missing}; generation_features gives all eight.")
    vector = np.array([given[feature] for feature in FEATURES], dtype=float)
    if (np.abs(vector) > _LARGEST).any():
        raise ValueError(f"{name} must lie within ±{_LARGEST:g}, got {vector.tolist()}.")
    return vector
