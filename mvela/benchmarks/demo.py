"""A real tuning task that needs no download."""

import warnings
from functools import cache
from typing import Any

import ConfigSpace as cs
import numpy as np

from mvela.core.problem import Problem
from mvela.core.space import Config

_IMAGES = 1000


def demo(*, narrow: bool = False) -> Problem:
    """Return the task of choosing and tuning a pipeline that reads handwritten digits.

    The objective is the 3-fold cross-validated accuracy on 1,000 of the images that scikit-learn
    ships (Alpaydin and Kaynak, UCI repository), so nothing is downloaded.

    Parameters
    ----------
    narrow : bool
        Whether to start from a common mistake, as `mvela demo` does. The PCA is then always on, and
        its range of components ends too low. The support vector machine is left out.

    Returns
    -------
    Problem
        It is maximised. Its 11 parameters choose a scaler, an optional PCA, and one of three
        classifiers with its settings. The narrow problem has 6.

    Examples
    --------
    >>> problem = demo()
    >>> config = {"scaler": "none", "pca": False, "model": "ridge", "alpha": 1.0}
    >>> bool(problem.objective(config) > 0.8)
    True
    """
    ranges: dict[str, Any] = {
        "scaler": ["none", "standard", "minmax"],
        "pca": [False, True],
        "components": cs.Integer("components", (4, 48), log=True),
        "model": ["svm", "neighbours", "ridge"],
        "C": cs.Float("C", (0.01, 1000), log=True),
        "kernel": ["rbf", "poly"],
        "gamma": cs.Float("gamma", (1e-4, 1), log=True),
        "degree": (2, 4),
        "k": cs.Integer("k", (1, 50), log=True),
        "weights": ["uniform", "distance"],
        "alpha": cs.Float("alpha", (1e-3, 1e4), log=True),
    }
    if narrow:
        ranges["components"] = cs.Integer("components", (2, 6), log=True)
        ranges["model"] = ["neighbours", "ridge"]
        for name in ("pca", "C", "kernel", "gamma", "degree"):
            del ranges[name]
    space = cs.ConfigurationSpace(ranges)
    for child, parent, value in [
        ("components", "pca", True),
        ("C", "model", "svm"),
        ("kernel", "model", "svm"),
        ("gamma", "kernel", "rbf"),
        ("degree", "kernel", "poly"),
        ("k", "model", "neighbours"),
        ("weights", "model", "neighbours"),
        ("alpha", "model", "ridge"),
    ]:
        if child in space and parent in space:
            space.add(cs.EqualsCondition(space[child], space[parent], value))
    return Problem(space, _accuracy, name="a scikit-learn pipeline on digits", maximize=True)


@cache
def _digits() -> tuple[np.ndarray, np.ndarray]:
    from sklearn.datasets import load_digits

    X, y = load_digits(return_X_y=True)
    return X[:_IMAGES], y[:_IMAGES]


def _accuracy(config: Config) -> float:
    from sklearn.model_selection import cross_val_score

    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # poor settings are ill-conditioned, and score as such
        return cross_val_score(_pipeline(config), *_digits(), cv=3, error_score="raise").mean()


def _pipeline(config: Config) -> Any:
    from sklearn import decomposition, linear_model, neighbors, pipeline, preprocessing, svm

    scalers = {"standard": preprocessing.StandardScaler, "minmax": preprocessing.MinMaxScaler}
    steps = [scalers[config["scaler"]]()] if config["scaler"] in scalers else []
    if config.get("pca", True):
        steps.append(decomposition.PCA(config["components"], random_state=0))
    if config["model"] == "svm":
        settings = {k: v for k, v in config.items() if k in ("C", "kernel", "gamma", "degree")}
        steps.append(svm.SVC(**settings))
    elif config["model"] == "neighbours":
        steps.append(neighbors.KNeighborsClassifier(config["k"], weights=config["weights"]))
    else:
        steps.append(linear_model.RidgeClassifier(config["alpha"]))
    return pipeline.make_pipeline(*steps)
