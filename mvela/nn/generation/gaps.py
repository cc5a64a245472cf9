"""Where a suite of problems leaves the space of features empty."""

from numbers import Real

import numpy as np
import pandas as pd
from scipy.spatial import KDTree

from mvela.core import checks
from mvela.nn.generation.design import FEATURES
from mvela.nn.generation.search import CloudFamily
from mvela.nn.generation.targets import checked_shape
from mvela.selection.tables import numbers

_BATCH = 100


def sparse_targets(
    suite: pd.DataFrame,
    dimension: int,
    count: int = 5,
    *,
    points: int | None = None,
    reach: float = 0.1,
    candidates: int = 2000,
    seed: int = 0,
) -> pd.DataFrame:
    """Find feature vectors that are far from a suite's and from each other, to `generate` from.

    Most vectors belong to no function, so the candidates are the features of random functions.

    Parameters
    ----------
    suite : DataFrame
        It has a row for each of the suite's problems, with that problem's `generation_features`.
    dimension : int
        The number of parameters of the suite's problems, up to 20.
    count : int
        The number of targets to find.
    points : int, optional
        The size of the designs on which the suite was measured. By default it is 250 for each
        parameter, but at most 2,500.
    reach : float
        How far outside the suite's range a feature may lie, as a share of that range.
    candidates : int
        The number of random functions to choose from.
    seed : int
        It fixes those functions.

    Returns
    -------
    DataFrame
        It has a row for each target, with the eight features and a `distance`. That is to the
        nearest problem or earlier target, with each feature in units of its range over the suite.

    Examples
    --------
    >>> import mvela
    >>> import pandas as pd
    >>> problems = [mvela.benchmarks.bbob(function, 2) for function in (1, 5, 8, 21, 23)]
    >>> suite = pd.DataFrame(mvela.nn.generation_features(p, points=50) for p in problems)
    >>> sparse_targets(suite, 2, count=3, points=50, reach=1, candidates=50).shape
    (3, 9)
    """
    known = _checked_suite(suite)
    checks.whole_number("count", count, 1)
    checks.whole_number("candidates", candidates, count)
    if not (isinstance(reach, Real) and reach >= 0):
        raise ValueError(f"reach must be at least 0, got {reach!r}.")
    rng = np.random.default_rng(checks.whole_number("seed", seed, 0))
    family = CloudFamily(*checked_shape(dimension, points), rng)
    sizes = np.diff([*range(0, candidates, _BATCH), candidates])
    found = np.vstack([_random_features(family, size, rng) for size in sizes])

    lowest, ranges = known.min(axis=0), np.ptp(known, axis=0)
    places = (found - lowest) / ranges
    inside = (np.abs(places - 0.5) <= 0.5 + reach).all(axis=1)
    found, places = found[inside], places[inside]
    if len(found) < count:
        raise ValueError(
            f"Only {len(found)} of {candidates} candidates lie within the suite's ranges; raise "
            "reach, candidates or points."
        )
    distances, rows = KDTree((known - lowest) / ranges).query(places)[0], []
    for _ in range(count):
        furthest = distances.argmax()
        rows.append([*found[furthest], distances[furthest]])
        distances = np.minimum(distances, np.linalg.norm(places - places[furthest], axis=1))
    return pd.DataFrame(rows, columns=[*FEATURES, "distance"])


def _random_features(family: CloudFamily, count: int, rng: np.random.Generator) -> np.ndarray:
    """Of functions from smooth to rough, with some patterns far stronger than others."""
    genes = rng.standard_normal((count, family.genes))
    genes[:, 1:] *= rng.lognormal(size=(count, family.genes - 1))
    genes[:, family.rough_genes] *= 10 ** rng.uniform(-2, 1, (count, 1))
    return family.network_features(genes)


def _checked_suite(suite: pd.DataFrame) -> np.ndarray:
    checks.instance_of("suite", suite, pd.DataFrame)
    known = numbers("suite", suite.reindex(columns=FEATURES))
    for name, column in zip(FEATURES, known.T, strict=True):
        if not (np.isfinite(column).all() and len(set(column)) > 1):
            raise ValueError(f"suite needs a column {name} of finite numbers that vary.")
    return known
