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
_DEFAULT_SCALES = (1.0, 1.0, 1.0, 1.0, 5.0, 0.6, 0.6, 0.06)  # about their ranges on BBOB
_LARGEST = 1e6  # no feature of a y in [0, 1] comes near it


@dataclass(frozen=True, eq=False)
class Target:
    """Values of FEATURES, of which NaN is free, and the units in which misses count."""

    values: np.ndarray
    scales: np.ndarray

    @classmethod
    def of(cls, values: Vector, scales: Vector | None = None) -> "Target":
        wanted = _vector("target", values)
        units = np.array(_DEFAULT_SCALES) if scales is None else _vector("scales", scales)
        if np.isnan(wanted).all():
            raise ValueError("All of the target's features are undefined; is its y constant?")
        if not (units >= 1 / _LARGEST).all():
            raise ValueError(f"scales must be at least {1 / _LARGEST:g}, got {units.tolist()}.")
        return cls(wanted, units)

    def loss(self, features: np.ndarray) -> np.ndarray:
        """The mean squared miss along the last axis. An undefined feature misses by its scale."""
        differences = ((features - self.values) / self.scales)[..., ~np.isnan(self.values)]
        return np.mean(np.nan_to_num(differences, nan=1.0) ** 2, axis=-1)


def generation_features(
    source: Problem | Sample, *, points: int | None = None, designs: int = 15, seed: int = 0
) -> pd.Series:
    """Measure the eight landscape features that `generate` matches.

    Parameters
    ----------
    source : Problem or Sample
        A sample is measured as it is. A problem is evaluated on several Latin hypercube designs,
        and each feature is the median over those.
    points : int, optional
        The size of each design. By default it is 250 for each parameter, but at most 2,500.
    designs : int
        The number of designs.
    seed : int
        It fixes the designs.

    Returns
    -------
    Series
        The value of each feature under its name, or NaN where it is undefined.

    Examples
    --------
    >>> import mvela
    >>> from ConfigSpace import ConfigurationSpace
    >>> line = mvela.Problem(ConfigurationSpace({"x": (0.0, 1.0)}), lambda config: config["x"])
    >>> features = generation_features(line, points=30, designs=3)
    >>> len(features), float(features["ela_meta.lin_simple.adj_r2"].round(3))
    (8, 1.0)
    """
    if isinstance(source, Sample):
        return pd.Series(dict(analyze(source, sets=FEATURES)))
    checks.instance_of("source", source, Problem)
    size = default_points(Layout(source.space).dimension) if points is None else points
    rng = np.random.default_rng(checks.whole_number("seed", seed, 0))
    seeds = rng.integers(2**32, size=checks.whole_number("designs", designs, 1)).tolist()
    found = [generation_features(sample(source, size, method="lhs", seed=s)) for s in seeds]
    return pd.DataFrame(found).median()


def generation_loss(features: Vector, target: Vector, scales: Vector | None = None) -> float:
    """Measure how far a function's features lie from a target, as `generate` does.

    Parameters
    ----------
    features : mapping
        The eight features that `generation_features` gives. One that is NaN misses by its scale.
    target : mapping
        The values that they should have. One that is NaN is left out.
    scales : mapping, optional
        The unit in which each feature's difference counts. By default it is about the feature's
        range over the BBOB functions.

    Returns
    -------
    float
        The mean of the squared differences, each in its unit.

    Examples
    --------
    >>> import mvela
    >>> problem, _ = mvela.benchmarks.generated("bowl", 2)
    >>> target = mvela.nn.generation_features(mvela.sample(problem, 50, seed=0))
    >>> round(generation_loss(target + 1, target, scales=dict.fromkeys(target.index, 2)), 2)
    0.25
    """
    return float(Target.of(target, scales).loss(_vector("features", features)))


def default_points(dimension: int) -> int:
    return min(_POINTS_PER_DIMENSION * dimension, MAX_POINTS)


def checked_shape(dimension: int | None, points: int | None) -> tuple[int, int]:
    """The dimension and the number of points of a cloud."""
    dimension = checks.whole_number("dimension", dimension, 1, MAX_DIMENSION)
    size = default_points(dimension) if points is None else points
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
