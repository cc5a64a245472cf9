"""From target features to a cheap problem that has them."""

from dataclasses import dataclass, fields
from numbers import Real
from os import PathLike

import numpy as np
import pandas as pd
from ConfigSpace import ConfigurationSpace

from mvela import features
from mvela.core import checks
from mvela.core.problem import Problem
from mvela.core.samples import Sample
from mvela.models.threads import one_blas_thread
from mvela.nn import storage
from mvela.nn.generation.design import FEATURES
from mvela.nn.generation.network import BOUND, TanhNetwork
from mvela.nn.generation.search import POPULATION, CloudFamily, best_genes
from mvela.nn.generation.targets import (
    MAX_POINTS,
    MIN_POINTS,
    Target,
    Vector,
    checked_shape,
    generation_features,
)


@dataclass(frozen=True, eq=False, repr=False)
class Generated:
    """A generated function, and the cloud that its network was fitted to.

    Attributes
    ----------
    X, y : ndarray
        The cloud: points in the unit cube, and values from 0 to 1.
    """

    X: np.ndarray
    y: np.ndarray
    target: Target
    network: TanhNetwork

    @property
    def problem(self) -> Problem:
        """The network on [-5, 5] in each of `x0`, `x1`, ...; its values lie roughly in [0, 1]."""
        space = ConfigurationSpace(dict.fromkeys(self.network.names, (-BOUND, BOUND)))
        return Problem(space, self.network.objective, name="generated", vectorized=True)

    @property
    def loss(self) -> float:
        """The cloud's mean squared miss of the target, in units of the scales."""
        return float(self.target.loss(self._cloud_features()))

    def compare(self, *, designs: int = 15, seed: int = 0) -> pd.DataFrame:
        """Return the features of the `target`, the `cloud`, and the `network` on new designs."""
        fresh = generation_features(self.problem, points=len(self.y), designs=designs, seed=seed)
        columns = {"target": self.target.values, "cloud": self._cloud_features(), "network": fresh}
        return pd.DataFrame(columns, list(FEATURES))

    def save(self, path: str | PathLike[str]) -> None:
        """Write all of it as a safetensors file, with a format version."""
        header = {name: vector.tolist() for name, vector in vars(self.target).items()}
        storage.write(path, "Generated", header, {"X": self.X, "y": self.y, **vars(self.network)})

    @classmethod
    def load(cls, path: str | PathLike[str]) -> "Generated":
        """Read a saved function. One from a newer mvela is refused."""
        with storage.reading(path, "Generated") as (header, arrays):
            network = TanhNetwork(*(arrays[field.name] for field in fields(TanhNetwork)))
            if network(arrays["X"]).shape != arrays["y"].shape:
                raise ValueError("its arrays do not fit together")
            vectors = (pd.Series(header[name], FEATURES) for name in ("values", "scales"))
            return cls(arrays["X"], arrays["y"], Target.of(*vectors), network)

    def _cloud_features(self) -> np.ndarray:
        found = features.compute(self.X, self.y, FEATURES)
        return np.array([found[name] for name in FEATURES])

    def __repr__(self) -> str:
        return (
            f"Generated({self.X.shape[1]} dimensions, {len(self.y)} points, loss {self.loss:.1e})"
        )


def generate(
    target: Sample | Vector,
    dimension: int | None = None,
    *,
    points: int | None = None,
    scales: Vector | None = None,
    evaluations: int = 6000,
    tolerance: float = 3e-5,
    seed: int = 0,
) -> Generated:
    """Make a function that has the landscape features of a sample, or given ones.

    CMA-ES moves the values of a cloud of points until the cloud, and the network fitted to it, have
    those features. Not every vector can be reached: look at the result's `loss` and `compare()`.

    Parameters
    ----------
    target : Sample or mapping
        A mapping holds the eight features of `generation_features`. One that is NaN is left free.
    dimension : int
        Up to 20. For a sample it is by default the number of its parameters.
    points : int, optional
        Of the cloud, from 20 to 2,500. Features depend on it, so for a sample it is by default the
        number of successful trials; otherwise it is 250 a dimension.
    scales : mapping, optional
        The unit in which each feature's miss counts, such as its range over a suite.
    evaluations, tolerance
        The search ends after this many clouds, or at this loss.
    seed : int
    """
    if isinstance(target, Sample):
        trials = int(np.count_nonzero(~target.failed))
        if trials < MIN_POINTS:
            raise ValueError(f"The sample needs {MIN_POINTS} successful trials, got {trials}.")
        dimension = target.layout.dimension if dimension is None else dimension
        points = min(trials, MAX_POINTS) if points is None else points
    aim = Target.of(generation_features(target) if isinstance(target, Sample) else target, scales)
    shape = checked_shape(dimension, points)
    checks.whole_number("evaluations", evaluations, POPULATION)
    if not (isinstance(tolerance, Real) and tolerance >= 0):
        raise ValueError(f"tolerance must be at least 0, got {tolerance!r}.")
    rng = np.random.default_rng(checks.whole_number("seed", seed, 0))
    with one_blas_thread():
        family = CloudFamily(*shape, rng)
        undefined = np.isnan(family.design.features(rng.random(shape[1]))) & ~np.isnan(aim.values)
        if isinstance(target, Sample):  # its two-valued parameters needed fewer points
            aim.values[undefined] = np.nan
        elif undefined.any():
            raise ValueError(
                f"{shape[1]} points in {shape[0]} dimensions do not define "
                f"{FEATURES[undefined.argmax()]}; give more points, or make its target NaN."
            )
        genes = best_genes(family, aim, evaluations, tolerance, rng)
    return Generated(family.design.X, family.values(genes[None])[0], aim, family.network(genes))
