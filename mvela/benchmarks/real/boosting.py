"""LightGBM and XGBoost. Each step adds an equal share of the rounds."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import ConfigSpace as cs
import numpy as np
from scipy.special import expit

from mvela.benchmarks.extra import import_extra
from mvela.benchmarks.real.data import Examples
from mvela.benchmarks.real.learner import STEPS, TrainedModel, TunedLearner, search_space
from mvela.core.space import Config

_BINS = 32


def _rounds_by_step(rounds: int) -> list[range]:
    ends = [rounds * step // STEPS for step in range(STEPS + 1)]
    return list(map(range, ends, ends[1:]))


def _lightgbm_space() -> cs.ConfigurationSpace:
    return search_space(
        {
            "rounds": (STEPS, 150),
            "learning_rate": (0.005, 1.0),
            "num_leaves": (2, 64),
            "min_data_in_leaf": (2, 200),
            "lambda_l1": (1e-4, 30.0),
            "lambda_l2": (1e-4, 100.0),
            "min_gain_to_split": (1e-4, 5.0),
        },
        {
            "feature_fraction": (0.2, 1.0),
            "bagging_freq": [0, 1],
            "bagging_fraction": (0.3, 1.0),
            "extra_trees": [False, True],
        },
        bagging_fraction=("bagging_freq", 1),
    )


def _train_lightgbm(config: Config, rows: Examples, classifies: bool) -> Iterator[TrainedModel]:
    lightgbm, settings = import_extra("lightgbm", "tasks"), dict(config)
    steps = _rounds_by_step(settings.pop("rounds"))
    settings |= {"objective": "binary" if classifies else "l2", "max_bin": _BINS, "seed": 0}
    settings |= {"num_threads": 1, "verbose": -1, "force_col_wise": True}
    settings |= {"feature_pre_filter": False}
    booster = lightgbm.Booster(settings, lightgbm.Dataset(rows.X, rows.y, params=settings))
    sums: dict[int, tuple[int, Any]] = {}  # for each table: the trees summed so far, and their sum

    def predict(X: np.ndarray) -> np.ndarray:
        done, total = sums.get(id(X), (0, 0.0))
        if done < booster.num_trees():
            total = total + booster.predict(X, done, raw_score=True, num_threads=1)
        sums[id(X)] = booster.num_trees(), total
        return expit(total) if classifies else total

    def leaves() -> int:
        return sum(tree["num_leaves"] for tree in booster.dump_model()["tree_info"])

    for rounds in steps:
        for _ in rounds:
            booster.update()
        yield TrainedModel(predict, leaves)


def _xgboost_space() -> cs.ConfigurationSpace:
    return search_space(
        {
            "rounds": (STEPS, 120),
            "eta": (0.005, 1.0),
            "min_child_weight": (0.5, 100.0),
            "alpha": (1e-4, 30.0),
            "lambda": (1e-3, 100.0),
            "gamma": (1e-4, 10.0),
        },
        {"max_depth": (1, 8), "subsample": (0.3, 1.0), "colsample_bytree": (0.2, 1.0)},
    )


def _train_xgboost(config: Config, rows: Examples, classifies: bool) -> Iterator[TrainedModel]:
    xgboost, settings = import_extra("xgboost", "tasks"), dict(config)
    steps = _rounds_by_step(settings.pop("rounds"))
    settings |= {"objective": "binary:logistic" if classifies else "reg:squarederror"}
    settings |= {"max_bin": _BINS, "seed": 0, "nthread": 1}
    matrix = partial(xgboost.DMatrix, nthread=1)
    training = matrix(rows.X, rows.y)
    booster = xgboost.Booster(settings, [training])
    matrices: dict[int, Any] = {}  # for a matrix that it knows, XGBoost runs only the new trees

    def predict(X: np.ndarray) -> np.ndarray:
        if id(X) not in matrices:
            matrices[id(X)] = matrix(X)
        return booster.predict(matrices[id(X)])

    def leaves() -> int:
        return sum(tree.count("leaf") for tree in booster.get_dump())

    for rounds in steps:
        for number in rounds:
            booster.update(training, number)
        yield TrainedModel(predict, leaves)


LIGHTGBM = TunedLearner(_lightgbm_space, _train_lightgbm, in_steps=True)
XGBOOST = TunedLearner(_xgboost_space, _train_xgboost, in_steps=True)
