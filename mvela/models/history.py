"""A Gaussian process of a history that grows."""

import numpy as np

from mvela.core.samples import Sample
from mvela.core.space.cube import Cube
from mvela.models.embedding import embed
from mvela.models.gp import GaussianProcess, GpKernel, fit_kernel
from mvela.models.threads import one_blas_thread
from mvela.models.warping import warped

MAX_ROWS = 300


def coordinates(cube: Cube, masked: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Where masked points lie for the kernel, and the parameter of each coordinate."""
    return embed(cube.positions(masked), cube.levels, cube.conditional)


def modelled_rows(costs: np.ndarray) -> np.ndarray:
    """All rows or, past the limit, half of it for the best and half spread evenly over the rest."""
    if len(costs) <= MAX_ROWS:
        return np.arange(len(costs))
    best, rest = np.split(np.argsort(costs, kind="stable"), [MAX_ROWS // 2])
    newest_first = np.sort(rest)[::-1]
    return np.append(best, newest_first[np.linspace(0, len(rest) - 1, len(best)).astype(int)])


class Fitter:
    """Tunes the hyperparameters only when the history has grown by a tenth, from the last ones."""

    def __init__(self, **priors: float) -> None:
        self._priors = priors  # for `fit_kernel`
        self._kernel: GpKernel | None = None
        self._due = 0

    def fit(
        self, X: np.ndarray, y: np.ndarray, groups: np.ndarray, trials: int, additive: float = 1.0
    ) -> GaussianProcess:
        if self._kernel is None or trials >= self._due:
            self._kernel = fit_kernel(X, y, groups, self._kernel, additive, **self._priors)
            self._due = trials + 1 + trials // 10
        return GaussianProcess(X, y, groups, self._kernel, additive)


def best_on_average(trials: Sample) -> int:
    """The successful trial that is best once noise is taken out, with a margin for doubt."""
    successes = np.flatnonzero(~(trials.failed | trials.penalized))
    rows = successes[modelled_rows(trials.costs[successes])]
    X, groups = coordinates(Cube(trials.layout), trials.masked[rows])
    with one_blas_thread():
        mean, deviation = Fitter().fit(X, warped(trials.costs[rows]), groups, len(rows)).predict(X)
    return int(rows[np.argmin(mean + deviation)])
