"""Propose the point of highest expected improvement under a Gaussian process."""

from typing import Any

import numpy as np
from ConfigSpace import ConfigurationSpace

from mvela.core import checks
from mvela.core.designs import legal_points
from mvela.core.penalties import penalties_as_failures
from mvela.core.space.cube import Cube
from mvela.models.gp import GaussianProcess
from mvela.models.history import Fitter, coordinates, modelled_rows
from mvela.models.threads import one_blas_thread
from mvela.models.transfer import EarlierRuns
from mvela.models.warping import warped
from mvela.solvers.acquisition import Search, log_improvement
from mvela.solvers.base import PointSolver, Proposal

_SMALLEST_SCALE = 0.3  # of what earlier runs leave unexplained
_MOST_PENDING = 100
_LEADERS = 5
# A run that has stalled may have a wrong model, so most of its trials then rely on it less.
_WHEN_STALLED = ("near", "far", "usual", "far")
_OPENING = 24  # trials before a run can count as stalled
# Earlier runs may mislead, so this share of trials ignores them after so many without a new best.
_UNAIDED_SHARE, _AIDED_PATIENCE, _AIDED_OPENING = 2 / 3, 2, 8


class GpSolver(PointSolver):
    """Starts with a few Sobol points. It does the same whatever the budget.

    Parameters
    ----------
    initial_points : int
        The number of successful trials before the model is used. After twice so many trials, two
        successes are enough.
    caution : float
        A factor on the model's standard deviation, since a model with tuned hyperparameters is
        too sure of itself. Higher values explore more.
    patience : int
        After so many trials without a new best the run has stalled, and trusts the model less.
    """

    def __init__(
        self,
        space: ConfigurationSpace,
        *,
        seed: int,
        budget: int | None,
        noisy: bool = False,
        earlier: EarlierRuns | None = None,
        initial_points: int = 6,
        caution: float = 1.4,
        patience: int = 4,
    ) -> None:
        super().__init__(space)
        self._initial_points = checks.whole_number("initial_points", initial_points, 2)
        self._caution = checks.positive_number("caution", caution)
        self._patience = checks.whole_number("patience", patience, 1)
        self._noisy, self._earlier, self._cube = noisy, earlier, Cube(self.layout)
        self._rng = np.random.default_rng(seed)
        self._design = legal_points(self.layout, initial_points, "sobol", self._rng)
        self._search = Search(self._cube, self._rng)
        self._fitters = {aided: Fitter() for aided in (False, True)}
        self._points: list[np.ndarray] = []
        self._costs: list[float] = []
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

    def forget(self, handle: Any) -> None:
        self._pending.pop(handle, None)

    def _running(self) -> list[np.ndarray]:
        return [*self.running_elsewhere, *self._pending.values()]

    def _aid(self, trials: int, since_best: int) -> EarlierRuns | None:
        if self._earlier and since_best >= _AIDED_PATIENCE and trials >= _AIDED_OPENING:
            return None if self._rng.random() < _UNAIDED_SHARE else self._earlier
        return self._earlier

    def _move(self, trials: int, since_best: int) -> str:
        stalled = since_best >= self._patience and trials >= _OPENING
        if not stalled or self._noisy:  # under noise, a record is mostly luck
            return "usual"
        return _WHEN_STALLED[(since_best + len(self._running())) % len(_WHEN_STALLED)]

    def _most_promising(self, costs: np.ndarray) -> np.ndarray:
        rows = modelled_rows(costs)
        points, y = np.array([self._points[row] for row in rows]), warped(costs[rows])
        X, groups = coordinates(self._cube, self.layout.mask(points))
        progress = len(costs), len(costs) - 1 - int(costs.argmin())

        # The model learns only how this problem differs from what earlier runs lead it to expect.
        # They bring the parameters' own effects, so less is then left for the additive part.
        aid = self._aid(*progress)
        expected = aid.expectation(X, y) if aid else lambda X: 0.0
        offsets = expected(X)
        scale = max(np.std(y - offsets), _SMALLEST_SCALE)
        fitter = self._fitters[bool(aid)]
        model = fitter.fit(X, (y - offsets) / scale, groups, len(costs), additive=scale)
        fitted = offsets + scale * model.fitted()
        best = fitted.min()
        if newest := self._running()[-_MOST_PENDING:]:
            # Assuming that they disappoint leaves little to gain near them.
            waiting = coordinates(self._cube, np.array(newest))[0]
            believed = np.add(*model.predict(waiting))
            best = min(best, np.min(expected(waiting) + scale * believed))
            values = np.append((y - offsets) / scale, believed)
            assumed = np.vstack([X, waiting])
            model = GaussianProcess(assumed, values, groups, model.kernel, additive=scale)

        def score(masked: np.ndarray) -> np.ndarray:
            candidates = coordinates(self._cube, masked)[0]
            mean, deviation = model.predict(candidates)
            gains = log_improvement(
                expected(candidates) + scale * mean, scale * deviation * self._caution, best
            )
            known = [not self._noisy and row.tobytes() in self._seen for row in masked]
            return np.where(self.layout.is_forbidden(masked) | known, -np.inf, gains)

        if (move := self._move(*progress)) != "usual":
            lowest = np.lexsort((self._rng.random(len(y)), y))[:2]  # ties take turns
            found = self._search.look(score, points[lowest] if move == "near" else None)
            if found is not None:
                return found
        leaders = points[np.argsort(fitted)[:_LEADERS]]
        if self._earlier:
            earlier = self._earlier.leaders
            picks = earlier[self._rng.integers(len(earlier), size=_LEADERS)]
            leaders = np.vstack([leaders, self.layout.relax(picks, self._rng)])
        return self._search.best(score, leaders)
