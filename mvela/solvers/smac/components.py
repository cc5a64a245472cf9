"""SMAC's components, made repeatable, robust to any cost, and cheaper with the same outcome."""

from typing import Any

import numpy as np
from ConfigSpace import Configuration
from smac import Scenario
from smac.acquisition.maximizer import LocalSearch
from smac.main.config_selector import ConfigSelector
from smac.model.random_forest import RandomForest
from smac.runhistory.encoder import RunHistoryLogScaledEncoder

from mvela.models.forest import Forest

_FAILURE_COST = 1.1  # on the scale where the costs seen so far run from 0 to 1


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


class QuickForest(RandomForest):
    """The facade's forest on one core, predicting without scikit-learn's overhead a call."""

    def __init__(self, scenario: Scenario) -> None:
        super().__init__(
            scenario.configspace,
            log_y=True,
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
        return self

    def _predict(self, X: np.ndarray, covariance_type: Any = None) -> tuple[np.ndarray, np.ndarray]:
        each = self._arrays.predict_each(np.where(np.isnan(X), self._fill, X))[:, :, 0]
        return each.mean(axis=1, keepdims=True), each.var(axis=1, keepdims=True)


class _ConfigSet(set[Configuration]):
    append = set.add


class BatchConfigSelector(ConfigSelector):
    """Predicts all past points in one call, and looks earlier proposals up in a set."""

    @property
    def _processed_configs(self) -> _ConfigSet:
        return self._processed

    @_processed_configs.setter
    def _processed_configs(self, configurations: list[Configuration]) -> None:
        self._processed = _ConfigSet(configurations)

    def _get_x_best(self, X: np.ndarray) -> tuple[np.ndarray, float]:
        costs = self._model.predict_marginalized(X)[0][:, 0]
        return X[costs.argmin()], costs.min()


class OrderedLocalSearch(LocalSearch):
    """Sorts the start points, whose order otherwise follows the process's string hashing."""

    def _get_init_points_from_previous_configs(self, *args: Any) -> list[Configuration]:
        starts = super()._get_init_points_from_previous_configs(*args)
        return sorted(starts, key=lambda start: start.get_array().tobytes())
