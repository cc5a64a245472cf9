"""Quick stand-ins for the training tasks, to screen changes to a solver before real runs.

A stand-in is the mean of boosted trees and a Gaussian process, both fitted to a task's 750 stored
trials. To keep the roughness of real training, it adds part of the error that they made, in
cross-validation, on a trial of similar predicted loss. Its values are regrets.
"""

import zlib
from collections.abc import Callable

import lightgbm
import numpy as np
from runs import WORK, Run, space_of

from mvela.core.space import Layout
from mvela.core.space.cube import Cube
from mvela.models.gp import GaussianProcess, GpKernel, fit_kernel
from mvela.models.history import coordinates

SOLVERS = ("gp", "optuna", "random")
_OFFSET, _WORST = 0.05, 30.0  # the models see log(regret + offset), up to this regret
_ROUGHNESS, _SIMILAR = 0.7, 20  # the rest of the error is the models', and not the task's
_TREES = {"learning_rate": 0.1, "num_leaves": 12, "min_data_in_leaf": 5, "verbose": -1}


def stored_regrets(learner: str, dataset: str) -> tuple[np.ndarray, np.ndarray]:
    """The masked points and regrets of a task's stored runs, those of random search last."""
    runs = [Run(learner, dataset, solver).history() for solver in SOLVERS]
    costs = np.array([np.where(run.failed, np.inf, run.costs) for run in runs])
    regrets = (costs - costs.min()) / (np.median(costs[-1]) - costs.min())
    return np.vstack([run.masked for run in runs]), regrets.ravel()


def stand_in(learner: str, dataset: str) -> Callable[[np.ndarray], float]:
    """Return the regret as a function of one masked point."""
    cube, path = Cube(Layout(space_of(learner))), WORK / "stand_ins" / f"{learner}-{dataset}.npz"
    if not path.exists():
        path.parent.mkdir(exist_ok=True)
        np.savez(path, **_fitted(cube, *stored_regrets(learner, dataset)))
    kept = dict(np.load(path))
    trees = lightgbm.Booster(model_str=str(kept["trees"]))
    process = GaussianProcess(
        kept["X"], kept["y"], kept["groups"], GpKernel.from_logs(kept["logs"])
    )

    def regret(masked: np.ndarray) -> float:
        X = coordinates(cube, masked[None])[0]
        mean = (trees.predict(masked[None], num_threads=1)[0] + process.predict_mean(X)[0]) / 2
        near = np.searchsorted(kept["predicted"], mean) - _SIMILAR // 2
        near = np.clip(near, 0, len(kept["y"]) - _SIMILAR) + zlib.crc32(masked.tobytes()) % _SIMILAR
        return float(np.exp(mean + _ROUGHNESS * kept["errors"][near]) - _OFFSET)

    return regret


def _fitted(cube: Cube, masked: np.ndarray, regrets: np.ndarray) -> dict:
    y = np.log(np.minimum(regrets, _WORST) + _OFFSET)
    X, groups = coordinates(cube, masked)
    kernel = fit_kernel(X[::3], y[::3], groups, fit_kernel(X[::5], y[::5], groups))
    folds, left_out = np.arange(len(y)) % 3, np.empty(len(y))

    def boosted(rows: np.ndarray) -> lightgbm.Booster:
        return lightgbm.train(_TREES | {"num_threads": 1}, lightgbm.Dataset(masked[rows], y[rows]))

    for fold in range(3):
        left_out[folds == fold] = boosted(folds != fold).predict(masked[folds == fold])
    predicted = (left_out + GaussianProcess(X, y, groups, kernel).leave_one_out()) / 2
    order = predicted.argsort()
    fitted = {"X": X, "y": y, "groups": groups, "logs": kernel.logs}
    fitted |= {"predicted": predicted[order], "errors": (y - predicted)[order]}
    return fitted | {"trees": boosted(folds >= 0).model_to_string()}
