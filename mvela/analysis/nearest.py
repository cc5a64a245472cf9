"""The benchmark problems whose features are nearest to a sample's."""

from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np

from mvela.analysis.pipeline import analyze
from mvela.analysis.shipped import knots_of, ranked, read_arrays
from mvela.core import checks
from mvela.core.samples import Sample

ATLAS_FILE = Path(__file__).with_name("atlas.npz")
SIZES = (50, 100, 200, 400, 800)
_MAX_DIMENSION = 20  # the largest benchmark problem has 14
_CLOSE_SHARE = 0.9  # of the benchmarks, whose nearest other one is within the close distance


class Incomparable(ValueError):
    """The sample is too small, too wide or too flat to be compared."""


class Neighbour(NamedTuple):
    """A benchmark problem's name, and the mean difference of its features' ranks, from 0 to 1.

    It is `close` within the distance in which nine in ten benchmark problems have another one.
    """

    name: str
    distance: float
    close: bool


@dataclass(frozen=True, eq=False)
class Atlas:
    """The features of named problems, at each of several sizes of design, on which they depend.

    `experiments/hpo_and_bbob/atlas.py` builds the one that is shipped.
    """

    names: np.ndarray
    features: np.ndarray
    values: np.ndarray  # (sizes, problems, features)

    def nearest(self, trials: Sample, count: int, seed: int = 0) -> list[Neighbour]:
        from scipy.spatial.distance import cdist

        trials = trials.without_penalties()
        rows = np.random.default_rng(seed).permutation(np.flatnonzero(~trials.failed))
        if len(rows) < SIZES[0]:
            raise Incomparable(f"A comparison needs {SIZES[0]} successful trials, got {len(rows)}.")
        if (dimension := trials.layout.dimension) > _MAX_DIMENSION:
            raise Incomparable(
                f"A comparison takes at most {_MAX_DIMENSION} parameters, got {dimension}."
            )
        size = int(np.searchsorted(SIZES, len(rows), "right")) - 1
        part = trials.take(np.sort(rows[: SIZES[size]]))
        if part.values.min() == part.values.max():
            raise Incomparable("The values are all equal, which leaves nothing to compare.")
        found = analyze(part, sets=self.features.tolist(), seed=seed)
        table = np.vstack([self.values[size], list(found.values())])
        ranks = ranked(table, knots_of(self.values[size]))
        distances = cdist(ranks, ranks[:-1], "cityblock") / (2 * len(self.features))
        own = distances[-1]
        close = np.quantile(np.sort(distances[:-1])[:, 1], _CLOSE_SHARE)
        return [
            Neighbour(str(self.names[row]), float(own[row]), bool(own[row] <= close))
            for row in own.argsort(kind="stable")[:count]
        ]


_shipped_atlas = cache(lambda: Atlas(**read_arrays(ATLAS_FILE)))


def nearest_benchmarks(sample: Sample, count: int = 3, *, seed: int = 0) -> list[Neighbour]:
    """Name the BBOB and YAHPO Gym problems whose landscape features are most like the sample's.

    Features depend on the size of a sample. So a random 50, 100, 200, 400 or 800 of the successful
    trials are used, the most that there are, and compared with designs of the same size.

    Parameters
    ----------
    sample : Sample
        At least 50 successful trials in at most 20 parameters. They should be spread over the space
        as a design is, and not gathered near the best as an optimiser's are.
    count : int
        The number of problems to name.
    seed : int
        It fixes which trials are used, and the random parts of the features.

    Returns
    -------
    list of Neighbour
        The nearest comes first. Each has the problem's `name` and its `distance`, which is the mean
        difference between the ranks of the features, from 0 to 1. It is `close` within the distance
        in which nine in ten benchmark problems have another one.

    Examples
    --------
    >>> import mvela
    >>> from ConfigSpace import ConfigurationSpace
    >>> space = ConfigurationSpace({"a": (0.0, 1.0), "b": (0.0, 1.0)})
    >>> plane = mvela.Problem(space, lambda config: config["a"] - 5 * config["b"])
    >>> nearest_benchmarks(mvela.sample(plane, seed=0))[0].name[:7]  # BBOB's linear slope
    'bbob/f5'
    """
    checks.instance_of("sample", sample, Sample)
    checks.whole_number("count", count, 1)
    return _shipped_atlas().nearest(sample, count, checks.whole_number("seed", seed, 0))
