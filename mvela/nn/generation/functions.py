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
    """A function that `generate` has made, and the cloud of points that it was fitted to.

    Attributes
    ----------
    X : ndarray of shape (points, dimension)
        The points of the cloud, in the unit cube.
    y : ndarray of shape (points,)
        Their values, from 0 to 1.
    target : Target
        The `values` that the features were to have, and the `scales` in which a difference counts.
    network : TanhNetwork
        The function itself. Called with points in the unit cube, it returns their values.

    Examples
    --------
    >>> import mvela
    >>> problem, _ = mvela.benchmarks.generated("bowl", 2)
    >>> mvela.nn.generate(mvela.sample(problem, 40, seed=0), evaluations=48).save("bowl.function")
    >>> function = Generated.load("bowl.function")
    >>> function.X.shape, list(function.problem.space)
    ((40, 2), ['x0', 'x1'])
    """

    X: np.ndarray
    y: np.ndarray
    target: Target
    network: TanhNetwork

    @property
    def problem(self) -> Problem:
        """The function as a problem on [-5, 5] in each parameter, with values from about 0 to 1."""
        space = ConfigurationSpace(dict.fromkeys(self.network.names, (-BOUND, BOUND)))
        return Problem(space, self.network.objective, name="generated", vectorized=True)

    @property
    def loss(self) -> float:
        """The mean squared difference between the cloud's features and the target, scaled."""
        return float(self.target.loss(self._cloud_features()))

    def compare(self, *, designs: int = 15, seed: int = 0) -> pd.DataFrame:
        """Show how well the function has met its target, also on points that it was not fitted to.

        Parameters
        ----------
        designs : int
            The number of new designs on which the function is measured.
        seed : int
            It fixes those designs.

        Returns
        -------
        DataFrame
            It has a row for each feature, with the `target`, the value of the `cloud`, and the
            median of the `network` over the new designs.
        """
        fresh = generation_features(self.problem, points=len(self.y), designs=designs, seed=seed)
        columns = {"target": self.target.values, "cloud": self._cloud_features(), "network": fresh}
        return pd.DataFrame(columns, list(FEATURES))

    def save(self, path: str | PathLike[str]) -> None:
        """Write the function, its cloud and its target as a safetensors file, which `load` reads.

        Parameters
        ----------
        path : str or path
            The file. An existing one is replaced.
        """
        header = {name: vector.tolist() for name, vector in vars(self.target).items()}
        storage.write(path, "Generated", header, {"X": self.X, "y": self.y, **vars(self.network)})

    @classmethod
    def load(cls, path: str | PathLike[str]) -> "Generated":
        """Read a saved function. Nothing in the file is run, and a newer format is refused.

        Parameters
        ----------
        path : str or path
            A file that `save` has written.

        Returns
        -------
        Generated
            The function as it was saved.
        """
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
    """Make a cheap function that has the landscape features of a sample, or given ones.

    CMA-ES moves the values of a cloud of points until the cloud, and the network fitted to it, have
    those features (after Prager et al. 2023). Not every target can be reached, so look at the
    result's `loss` and `compare()`. This needs the extra `nn`.

    Parameters
    ----------
    target : Sample or mapping
        The sample to imitate, or values for the eight features of `generation_features`. A feature
        that is NaN is left free.
    dimension : int, optional
        The number of parameters, up to 20. It must be given with a mapping. For a sample it is by
        default the number of the sample's parameters.
    points : int, optional
        The size of the cloud, from 20 to 2,500. Features depend on it, so for a sample it is by
        default the number of successful trials. Otherwise it is 250 for each dimension.
    scales : mapping, optional
        The unit in which each feature's difference from the target counts. By default it is about
        the feature's range over the BBOB functions.
    evaluations : int
        The largest number of clouds that the search tries.
    tolerance : float
        The search ends early once its loss is this low.
    seed : int
        The same seed gives the same function.

    Returns
    -------
    Generated
        The function. Its `problem` can be sampled and optimised like any other.

    Examples
    --------
    >>> import mvela
    >>> problem, _ = mvela.benchmarks.generated("bowl", 2)
    >>> function = generate(mvela.sample(problem, 40, seed=0), evaluations=48)  # a short search
    >>> function.compare(designs=1).columns.tolist()
    ['target', 'cloud', 'network']
    """
    if isinstance(target, Sample):
        trials = int(np.count_nonzero(~(target.failed | target.penalized)))
        if trials < MIN_POINTS:
            raise ValueError(f"The sample needs {MIN_POINTS} successful trials, got {trials}.")
        dimension = target.layout.dimension if dimension is None else dimension
        points = min(trials, MAX_POINTS) if points is None else points
    values = generation_features(target) if isinstance(target, Sample) else target
    goal = Target.of(values, scales)
    shape = checked_shape(dimension, points)
    checks.whole_number("evaluations", evaluations, POPULATION)
    if not (isinstance(tolerance, Real) and tolerance >= 0):
        raise ValueError(f"tolerance must be at least 0, got {tolerance!r}.")
    rng = np.random.default_rng(checks.whole_number("seed", seed, 0))
    with one_blas_thread():
        family = CloudFamily(*shape, rng)
        undefined = np.isnan(family.design.features(rng.random(shape[1]))) & ~np.isnan(goal.values)
        if isinstance(target, Sample):  # its two-valued parameters needed fewer points
            goal.values[undefined] = np.nan
        elif undefined.any():
            raise ValueError(
                f"{shape[1]} points in {shape[0]} dimensions do not define "
                f"{FEATURES[undefined.argmax()]}; give more points, or make its target NaN."
            )
        genes = best_genes(family, goal, evaluations, tolerance, rng)
    return Generated(family.design.X, family.values(genes[None])[0], goal, family.network(genes))
