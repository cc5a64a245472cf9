"""A Gaussian process of a finished history, and the functions that it holds possible."""

from functools import cached_property
from typing import NamedTuple

import numpy as np

from mvela.core.samples import Sample
from mvela.core.space import Number, Parameter
from mvela.core.space.cube import Cube
from mvela.models.history import Fitter, coordinates, modelled_rows
from mvela.models.warping import warped

DRAWS = 48
STEPS = np.array([0, 0.1, 0.25, 0.5, 0.75, 0.9, 1])  # along a range; the same from either end
_LEADERS, _FADING = 8, 0.7  # each leader of a profile weighs so much less than the one before
_FEWEST_ACTIVE = 5  # trials, below which a parameter has no profile
_MOST_CHOICES = 64  # of a parameter that has a profile


class Profile(NamedTuple):
    """How the warped cost changes when one parameter of the best trials runs through its range."""

    rows: np.ndarray  # the modelled trials in which the parameter is active, the best first
    draws: np.ndarray  # (steps, DRAWS); a weighted mean over the best trials


class SpaceModel:
    """It works on warped costs, and counts a failure as worse than the worst.

    The model is unsure wherever no trial lies, and its draws differ there. So what is averaged over
    them does not depend on where the optimiser happened to look, as a count of trials would.
    """

    def __init__(self, sample: Sample, seed: int) -> None:
        self.layout, self.cube = sample.layout, Cube(sample.layout)
        self.rng = np.random.default_rng(seed)
        costs = np.where(sample.failed | sample.penalized, np.inf, sample.costs)
        rows = modelled_rows(costs)
        self.masked, self.costs, self.y = sample.masked[rows], costs[rows], warped(costs[rows])
        X, groups = coordinates(self.cube, self.masked)
        self._gp = Fitter().fit(X, self.y, groups, len(rows))
        self._functions = self._gp.draw_functions(DRAWS, self.rng)
        self._relaxed = self.layout.relax(self.masked, self.rng)
        # A lucky value alone does not make a leader, and neither does the model's opinion alone.
        self.merit = (2 * self._gp.fitted() + self.y) / 3

    def draws_at(self, masked: np.ndarray) -> np.ndarray:
        """The warped cost of each point under each drawn function, shape (points, DRAWS)."""
        return self._functions(coordinates(self.cube, masked)[0])

    @cached_property
    def fit(self) -> float:
        """The share of the variance that the model predicts for trials that it has not seen."""
        return 1 - float(np.mean((self._gp.leave_one_out() - self.y) ** 2))

    @cached_property
    def profiles(self) -> dict[int, Profile]:
        """By column, for each parameter that varies and was active often enough."""
        order, profiles = np.argsort(self.merit, kind="stable"), {}
        for column, parameter in enumerate(self.layout.parameters):
            rows = order[~np.isnan(self.masked[order, column])]
            if len(rows) < _FEWEST_ACTIVE or (codes := _steps(parameter)) is None:
                continue
            leaders = self._relaxed[rows[:_LEADERS]]
            points = np.repeat(leaders, len(codes), axis=0)
            points[:, column] = np.tile(codes, len(leaders))
            draws = self.draws_at(self.layout.mask(points)).reshape(len(leaders), -1, DRAWS)
            mean = np.average(draws, axis=0, weights=_FADING ** np.arange(len(leaders)))
            profiles[column] = Profile(rows, mean)
        return profiles


def _steps(parameter: Parameter) -> np.ndarray | None:
    """The codes of a profile: all choices of a categorical, and else those at `STEPS`."""
    if parameter.size < 2:
        return None
    if not parameter.ordered:
        return np.arange(float(parameter.size)) if parameter.size <= _MOST_CHOICES else None
    if isinstance(parameter, Number):
        codes = parameter.at(STEPS)
    else:
        codes = np.rint(STEPS * (parameter.size - 1))
    if 2 < parameter.size < np.inf:  # rounding must not leave an inner step at a bound
        codes[1:-1] = codes[1:-1].clip(codes[0] + 1, codes[-1] - 1)
    return codes
