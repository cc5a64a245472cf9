"""Propose the point of highest expected improvement under a Gaussian process."""

from typing import Any

import numpy as np

from mvela.core.designs import legal_points
from mvela.core.space import Layout
from mvela.core.space.cube import Cube
from mvela.models.gp import GaussianProcess
from mvela.models.history import Fitter, coordinates, modelled_rows
from mvela.models.threads import one_blas_thread
from mvela.models.transfer import Experience
from mvela.models.warping import warped
from mvela.solvers.acquisition import Search, log_improvement
from mvela.solvers.interface import Proposal, Solver

_DESIGN = 6
_CAUTION = 1.4  # on the deviation: with tuned hyperparameters a model is too sure of itself
_SMALLEST_SCALE = 0.3  # of what earlier runs leave unexplained
_MOST_PENDING = 100
_LEADERS = 5
# A run that has stalled may have a wrong model, so most of its trials then rely on it less.
_WHEN_STALLED = ("near", "far", "usual", "far")
_PATIENCE, _OPENING = 4, 24  # trials without a new best, and in all, before a run counts as stalled
# Earlier runs may mislead, so this share of trials ignores them after so many without a new best.
_UNAIDED_SHARE, _AIDED_PATIENCE, _AIDED_OPENING = 2 / 3, 2, 8


class GpSolver(Solver):
    """Starts with a few Sobol points. It does the same whatever the budget."""

    def __init__(self, layout: Layout, budget: int | None, seed: int) -> None:
        self._layout, self._cube = layout, Cube(layout)
        self._rng = np.random.default_rng(seed)
        self._design = legal_points(layout, _DESIGN, "sobol", self._rng)
        self._search = Search(self._cube, self._rng)
        self._fitters = {aided: Fitter() for aided in (False, True)}
        self._points: list[np.ndarray] = []
        self._costs: list[float] = []
        self._pending: dict[object, np.ndarray] = {}
        self._seen: set[bytes] = set()
        self._experience: Experience | None = None

    def learn_from(self, experience: Experience) -> None:
        self._experience = experience

    def ask(self) -> Proposal:
        costs = np.array(self._costs)
        if np.isfinite(costs).sum() < _DESIGN or costs.min() == costs.max():
            point = next(self._design)
        else:
            with one_blas_thread():
                point = self._most_promising(costs)
        handle = object()
        self._pending[handle] = masked = self._layout.mask(point)
        self._seen.add(masked.tobytes())
        return Proposal(point, handle)

    def tell(self, point: np.ndarray, cost: float, handle: Any = None) -> None:
        if self._pending.pop(handle, None) is None:
            self._seen.add(self._layout.mask(point).tobytes())
            point = self._layout.relax(point, self._rng)
        self._points.append(point)
        self._costs.append(cost)

    def discard(self, handle: Any) -> None:
        del self._pending[handle]

    def _aid(self, trials: int, since_best: int) -> Experience | None:
        if self._experience and since_best >= _AIDED_PATIENCE and trials >= _AIDED_OPENING:
            return None if self._rng.random() < _UNAIDED_SHARE else self._experience
        return self._experience

    def _move(self, trials: int, since_best: int) -> str:
        stalled = since_best >= _PATIENCE and trials >= _OPENING
        if not stalled or self.may_repeat:  # under noise, a record is mostly luck
            return "usual"
        return _WHEN_STALLED[(since_best + len(self._pending)) % len(_WHEN_STALLED)]

    def _most_promising(self, costs: np.ndarray) -> np.ndarray:
        rows = modelled_rows(costs)
        points, y = np.array([self._points[row] for row in rows]), warped(costs[rows])
        X, groups = coordinates(self._cube, self._layout.mask(points))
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
        if self._pending:  # assuming that they disappoint leaves little to gain near them
            newest = list(self._pending.values())[-_MOST_PENDING:]
            waiting = coordinates(self._cube, np.array(newest))[0]
            believed = np.add(*model.predict(waiting))
            best = min(best, np.min(expected(waiting) + scale * believed))
            values = np.append((y - offsets) / scale, believed)
            assumed = np.vstack([X, waiting])
            model = GaussianProcess(assumed, values, groups, model.hyper, additive=scale)

        def score(masked: np.ndarray) -> np.ndarray:
            candidates = coordinates(self._cube, masked)[0]
            mean, deviation = model.predict(candidates)
            gains = log_improvement(
                expected(candidates) + scale * mean, scale * deviation * _CAUTION, best
            )
            known = [not self.may_repeat and row.tobytes() in self._seen for row in masked]
            return np.where(self._layout.is_forbidden(masked) | known, -np.inf, gains)

        if (move := self._move(*progress)) != "usual":
            lowest = np.lexsort((self._rng.random(len(y)), y))[:2]  # ties take turns
            found = self._search.look(score, points[lowest] if move == "near" else None)
            if found is not None:
                return found
        leaders = points[np.argsort(fitted)[:_LEADERS]]
        if self._experience:
            earlier = self._experience.leaders
            picks = earlier[self._rng.integers(len(earlier), size=_LEADERS)]
            leaders = np.vstack([leaders, self._layout.relax(picks, self._rng)])
        return self._search.best(score, leaders)
