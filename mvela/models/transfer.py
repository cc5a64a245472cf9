"""Earlier runs on the same space: where to start, and what to expect."""

from collections.abc import Callable, Sequence

import numpy as np

from mvela.core.penalties import penalties_as_failures
from mvela.core.samples import Sample
from mvela.core.space import Layout
from mvela.core.space.cube import Cube
from mvela.models.history import Fitter, coordinates, modelled_rows
from mvela.models.warping import warped

_STARTS = 4
_BLENDED = 6  # runs of the highest weight, which make the expectation
_MOST_EVIDENCE = 12  # in trials, because those of a search are far from independent
_LEADERS = 3  # of each run, among which the starts are chosen


class EarlierRuns:
    """A Gaussian process of each earlier run. Runs need at least two different values."""

    def __init__(self, layout: Layout, runs: Sequence[Sample]) -> None:
        self._cube, self._count, self._models = Cube(layout), len(runs), []
        leaders: list[np.ndarray] = []
        runs = [run.without_penalties() for run in runs]
        self._usable = [n for n, run in enumerate(runs) if len(set(run.costs[~run.failed])) > 1]
        for run in (runs[number] for number in self._usable):
            costs = penalties_as_failures(run.costs)
            rows = modelled_rows(costs)
            X, groups = coordinates(self._cube, run.masked[rows])
            self._models.append(Fitter().fit(X, warped(costs[rows]), groups, len(rows)))
            leaders.extend(
                run.masked[np.argsort(costs, kind="stable")[: min(_LEADERS, len(rows) // 2)]]
            )
        self.leaders = np.reshape(leaders, (-1, len(layout.names)))
        self._predicted: dict[bytes, np.ndarray] = {}

    def __bool__(self) -> bool:
        return bool(self._models)

    def starts(self) -> list[np.ndarray]:
        """A few masked points, chosen greedily so that each run has one that suits it."""
        if not self:
            return []
        X = coordinates(self._cube, self.leaders)[0]
        shortfalls = np.array([model.predict_mean(X) for model in self._models])
        shortfalls -= shortfalls.min(axis=1, keepdims=True)
        chosen: list[int] = []
        for _ in range(min(_STARTS, len(self._models))):
            chosen.append(int(shortfalls.sum(axis=0).argmin()))
            shortfalls = np.minimum(shortfalls, shortfalls[:, chosen[-1:]])
        return list(self.leaders[list(dict.fromkeys(chosen))])

    def weights(self, trials: Sample) -> np.ndarray:
        """How far each run is believed after these trials. What is short of 1 goes to none."""
        weights = np.zeros(self._count)
        if self and not trials.failed.all():
            costs = penalties_as_failures(trials.costs)
            rows = modelled_rows(costs)
            X = coordinates(self._cube, trials.masked[rows])[0]
            weights[self._usable] = self._weights(self._at_trials(X), warped(costs[rows]))
        return weights

    def expectation(
        self, X: np.ndarray, y: np.ndarray
    ) -> tuple[float, Callable[[np.ndarray], np.ndarray]]:
        """Return the trust in the runs, from 0 to 1, and the weighted mean of their predictions,
        fitted to the scale of the warped costs y."""
        predicted = self._at_trials(X)
        weights = self._weights(predicted, y)
        trust, kept = weights.sum(), np.argsort(-weights)[:_BLENDED]
        weights = weights[kept] / (weights[kept].sum() or 1.0)
        blend = predicted[:, kept] @ weights
        slope = trust * max(np.mean((blend - blend.mean()) * y), 0) / (blend.var() + 0.01)

        def expected(rows: np.ndarray) -> np.ndarray:
            means = [self._models[number].predict_mean(rows) for number in kept]
            return slope * (weights @ means - blend.mean())

        return trust, expected

    def _at_trials(self, X: np.ndarray) -> np.ndarray:
        """Each run's prediction for each trial, shape (trials, runs), computed once a trial."""
        keys = [row.tobytes() for row in X]
        if new := [place for place, key in enumerate(keys) if key not in self._predicted]:
            means = np.transpose([model.predict_mean(X[new]) for model in self._models])
            self._predicted.update(zip((keys[place] for place in new), means, strict=True))
        return np.array([self._predicted[key] for key in keys])

    def _weights(self, predicted: np.ndarray, y: np.ndarray) -> np.ndarray:
        """By the likelihood of y as a rising line in a run's predictions, against a flat one."""
        centred = predicted - predicted.mean(axis=0)
        correlations = (y @ centred / len(y) / (centred.std(axis=0) + 1e-9)).clip(0, 0.99)
        evidence = (1 - correlations**2) ** (-np.clip(len(y) - 2, 0, _MOST_EVIDENCE) / 2)
        return (evidence - 1) / evidence.sum()
