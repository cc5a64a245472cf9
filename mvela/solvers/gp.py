"""Propose the point of highest expected improvement under a Gaussian process."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np
from ConfigSpace import ConfigurationSpace
from scipy.spatial.distance import cdist

from mvela.core import checks
from mvela.core.designs import legal_points
from mvela.core.penalties import penalties_as_failures
from mvela.core.space.cube import Cube
from mvela.core.trials import Trial
from mvela.models.durations import duration_model
from mvela.models.gp import GaussianProcess
from mvela.models.history import Fitter, coordinates, modelled_rows
from mvela.models.threads import one_blas_thread
from mvela.models.transfer import EarlierRuns
from mvela.models.value_prior import ValuePrior
from mvela.models.warping import warped
from mvela.solvers.acquisition import Search, log_improvement
from mvela.solvers.base import PointSolver, Proposal

_MOST_PENDING = 100
_SMALLEST_SCALE = 0.3  # of what earlier runs leave unexplained
_FADING_TRIALS = 40
_ELBOW_ROOM = 0.1  # within this distance of a running trial, a gain counts for less
_LEADERS = 5
_PROPOSAL_SECONDS = 0.003  # about what a proposal takes, which even the quickest trial pays
_TIME_POWER = 0.5  # a gain is divided by this power of the duration; at 1, trials stay too cheap
_LENGTH, _ADDITIVE = 0.35, 1.25  # the expected length scale, and the size of the additive term

# The standardised cost that is expected before the model's own part, of points that are given
# both masked and as coordinates.
PriorMean = Callable[[np.ndarray, np.ndarray], np.ndarray]


class GpSolver(PointSolver):
    """Starts with a few Sobol points. It does the same whatever the number of trials.

    Parameters
    ----------
    initial_points : int
        The number of successful trials before the model is used. After twice so many trials, two
        successes are enough.
    caution : float
        A factor on the model's standard deviation, since a model with tuned hyperparameters is
        too sure of itself. Higher values explore more.
    value_prior : bool
        Whether to start from where good values usually lie: near the middle of a range, or where
        a name such as "learning_rate" suggests. Otherwise all values start equal.
    """

    def __init__(
        self,
        space: ConfigurationSpace,
        *,
        seed: int,
        budget: int | None,
        noisy: bool = False,
        earlier: EarlierRuns | None = None,
        time_limit: float | None = None,
        initial_points: int = 7,
        caution: float = 1.5,
        value_prior: bool = True,
    ) -> None:
        super().__init__(space)
        self._initial_points = checks.whole_number("initial_points", initial_points, 2)
        self._caution = checks.positive_number("caution", caution)
        self._noisy, self._earlier, self._cube = noisy, earlier, Cube(self.layout)
        self._weighs_time = time_limit is not None
        self._prior = ValuePrior(self._cube, flat=not checks.flag("value_prior", value_prior))
        self._rng = rng = np.random.default_rng(seed)
        self._design = legal_points(self.layout, initial_points, "sobol", rng, self._prior.tilted)
        self._search, self._fitter = Search(self._cube, rng), Fitter(length=_LENGTH)
        self._points: list[np.ndarray] = []
        self._costs: list[float] = []
        self._seconds: list[float] = []
        self._pending: dict[object, np.ndarray] = {}
        self._seen: set[bytes] = set()

    def propose(self) -> Proposal:
        costs = penalties_as_failures(np.array(self._costs))
        # Where most settings fail, the failures themselves soon show the model where to look.
        needed = self._initial_points if len(costs) < 2 * self._initial_points else 2
        if np.isfinite(costs).sum() < needed or costs.min() == costs.max():
            point = next(self._design)
        else:
            with one_blas_thread():
                point = self._most_promising(costs)
        handle = object()
        self._pending[handle] = masked = self.layout.mask(point)
        self._seen.add(masked.tobytes())
        return Proposal(point, handle)

    def can_ask_ahead(self) -> bool:
        return len(self._costs) + len(self._pending) < self._initial_points

    def learn(self, point: np.ndarray, cost: float, handle: Any) -> None:
        if self._pending.pop(handle, None) is None:
            self._seen.add(self.layout.mask(point).tobytes())
            point = self.layout.relax(point, self._rng)
        self._points.append(point)
        self._costs.append(cost)
        self._seconds.append(math.nan)

    def learn_trial(self, point: np.ndarray, trial: Trial, cost: float, handle: Any) -> None:
        self.learn(point, cost, handle)
        if math.isfinite(cost):  # a trial that fails at once is no bargain
            self._seconds[-1] = trial.seconds

    def forget(self, handle: Any) -> None:
        self._pending.pop(handle, None)

    def _prior_mean(
        self, masked: np.ndarray, X: np.ndarray, y: np.ndarray
    ) -> tuple[PriorMean, float]:
        """Return what to expect of a point, and the scale of what that leaves unexplained.

        The value prior gives way to earlier runs as far as they are trusted. Their say fades as
        the run goes on, since their errors matter more, the closer it gets to its own optimum.
        """
        centre = self._prior.expected_costs(masked).mean()
        say = math.exp(-((len(self._costs) / _FADING_TRIALS) ** 2))
        if not self._earlier or say < 0.01:
            return lambda masked, X: self._prior.expected_costs(masked) - centre, 1.0
        trust, of_runs = self._earlier.expectation(X, y)

        def prior_mean(masked: np.ndarray, X: np.ndarray) -> np.ndarray:
            usual = self._prior.expected_costs(masked) - centre
            return (1 - say * trust) * usual + say * of_runs(X)

        return prior_mean, float(np.clip(np.std(y - prior_mean(masked, X)), _SMALLEST_SCALE, 1))

    def _most_promising(self, costs: np.ndarray) -> np.ndarray:
        rows = modelled_rows(costs)
        points, y = np.array([self._points[row] for row in rows]), warped(costs[rows])
        masked = self.layout.mask(points)
        X, groups = coordinates(self._cube, masked)

        # The model learns only how this problem differs from what was expected of it.
        prior_mean, scale = self._prior_mean(masked, X, y)
        offsets = prior_mean(masked, X)
        residuals = (y - offsets) / scale
        model = self._fitter.fit(X, residuals, groups, len(costs), _ADDITIVE)
        fitted = offsets + scale * model.fitted()
        # What the model calls noise is, in an objective that repeats its values, roughness such as
        # that of seeded training. A lucky value then stands, and further luck is worth having.
        best, roughness = (fitted.min(), 0.0) if self._noisy else (y.min(), model.kernel.noise)
        if running := [*self.running_elsewhere, *self._pending.values()][-_MOST_PENDING:]:
            # Assuming that they disappoint leaves little to gain near them.
            waiting = coordinates(self._cube, np.array(running))[0]
            believed = np.add(*model.predict(waiting))
            best = min(best, np.min(prior_mean(np.array(running), waiting) + scale * believed))
            assumed = np.vstack([X, waiting]), np.append(residuals, believed)
            model = GaussianProcess(*assumed, groups, model.kernel, _ADDITIVE)
        durations = duration_model(X, np.array(self._seconds)[rows]) if self._weighs_time else None

        def score(masked: np.ndarray) -> np.ndarray:
            candidates = coordinates(self._cube, masked)[0]
            mean, deviation = model.predict(candidates)
            deviation = scale * np.sqrt((self._caution * deviation) ** 2 + roughness)
            gains = log_improvement(prior_mean(masked, candidates) + scale * mean, deviation, best)
            if running:  # a model that is sure of itself would still propose their near twins
                nearest = cdist(candidates, waiting, "sqeuclidean").min(axis=1)
                gains += np.log(-np.expm1(-nearest / _ELBOW_ROOM**2 - 1e-12))
            if durations is not None:
                gains -= _TIME_POWER * np.log(durations(candidates) + _PROPOSAL_SECONDS)
            known = [not self._noisy and row.tobytes() in self._seen for row in masked]
            return np.where(self.layout.is_forbidden(masked) | known, -np.inf, gains)

        leaders = points[np.argsort(fitted)[:_LEADERS]]
        if self._earlier:
            earlier = self._earlier.leaders
            picks = earlier[self._rng.integers(len(earlier), size=_LEADERS)]
            leaders = np.vstack([leaders, self.layout.relax(picks, self._rng)])
        return self._search.best(score, leaders)
