"""SMAC's components, made repeatable, robust to any cost, and cheaper with the same outcome."""

from typing import Any

import numpy as np
from ConfigSpace import Configuration
from scipy.special import ndtr
from smac import Scenario
from smac.acquisition.function import EI
from smac.main.config_selector import ConfigSelector
from smac.model.random_forest import RandomForest
from smac.runhistory.encoder import RunHistoryLogScaledEncoder

from mvela.models.forest import Forest

_FAILURE_COST = 1.1  # on the scale where the costs seen so far run from 0 to 1
_PAIRWISE_SUMS = 8  # from here on NumPy adds in another order, and the last bit decides ties


class UnitCostEncoder(RunHistoryLogScaledEncoder):
    """Rescales costs before each fit: SMAC's log transform fails on infinite or large tied ones."""

    def transform_response_values(self, values: np.ndarray) -> np.ndarray:
        if len(values) == 0:
            return values
        finite = np.isfinite(values)
        unit = np.full_like(values, _FAILURE_COST)
        if finite.any():
            halves = values[finite] / 2  # so that the range cannot overflow
            unit[finite] = (halves - halves.min()) / (np.ptp(halves) or 1.0)
        self._min_y, self._max_y = unit.min(axis=0), unit.max(axis=0)
        self._percentile = np.percentile(unit, self._scale_percentage, axis=0)
        return super().transform_response_values(unit)


class QuickImprovement(EI):
    """Expected improvement on log costs, without the overhead of `scipy.stats` a call."""

    def _compute(self, X: np.ndarray) -> np.ndarray:
        mean, variance = self._model._predict(X)
        variance = np.maximum(variance, self._model._var_threshold)
        deviation = np.sqrt(variance)
        z = (self._eta - mean) / deviation
        return np.exp(self._eta) * ndtr(z) - np.exp(0.5 * variance + mean) * ndtr(z - deviation)


class QuickForest(RandomForest):
    """The facade's forest on one core, predicting without scikit-learn's overhead a call."""

    def __init__(self, scenario: Scenario) -> None:
        super().__init__(
            scenario.configspace,
            log_y=False,  # `_train` has a quicker way to the same leaves
            n_trees=10,
            ratio_features=1.0,
            min_samples_split=2,
            min_samples_leaf=1,
            seed=scenario.seed,
            n_jobs=1,
        )

    def _train(self, X: np.ndarray, y: np.ndarray) -> RandomForest:
        # Each tree reserves room for all the leaves allowed, by default a million.
        self._rf_opts["max_leaf_nodes"] = len(X) + 1
        super()._train(X, y)
        self._arrays = Forest.from_sklearn(self._rf.estimators_)
        self._fill = self._impute_inactive(np.full((1, X.shape[1]), np.nan))
        # A leaf predicts the logarithm of the mean cost of its bootstrap sample.
        drawn = np.array(self._rf.estimators_samples_)
        leaves = np.take_along_axis(self._arrays.leaves(self._filled(X)).T, drawn, axis=1).ravel()
        costs, counts = np.exp(y.ravel())[drawn.ravel()], np.bincount(leaves)
        sums = np.bincount(leaves, costs)
        for leaf in np.flatnonzero(counts >= _PAIRWISE_SUMS):
            sums[leaf] = costs[leaves == leaf].sum()
        used = np.flatnonzero(counts)
        self._arrays.values[used, 0] = np.log(sums[used] / counts[used])
        return self

    def _filled(self, X: np.ndarray) -> np.ndarray:
        return np.where(np.isnan(X), self._fill, X)

    def _predict(self, X: np.ndarray, covariance_type: Any = None) -> tuple[np.ndarray, np.ndarray]:
        each = self._arrays.predict_each(self._filled(X))[:, :, 0]
        return each.mean(axis=1, keepdims=True), each.var(axis=1, keepdims=True)


class _ConfigSet(set[Configuration]):
    append = set.add


class BatchConfigSelector(ConfigSelector):
    """Handles all past points as one matrix, and looks earlier proposals up in a set."""

    @property
    def _processed_configs(self) -> _ConfigSet:
        return self._processed

    @_processed_configs.setter
    def _processed_configs(self, configurations: list[Configuration]) -> None:
        self._processed = _ConfigSet(configurations)

    def _collect_data(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        trials, configurations = self._runhistory._data, self._runhistory._ids_config
        X = np.array([configurations[key.config_id].get_array() for key in trials])
        costs = np.array([[trial.cost] for trial in trials.values()], dtype=float)
        return X, self._runhistory_encoder.transform_response_values(costs), X

    def _get_x_best(self, X: np.ndarray) -> tuple[np.ndarray, float]:
        costs = self._model.predict_marginalized(X)[0][:, 0]
        return X[costs.argmin()], costs.min()
