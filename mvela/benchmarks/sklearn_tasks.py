"""Small, real tuning tasks: scikit-learn's classifiers on the data sets that it ships with."""

import warnings
from collections.abc import Callable
from functools import cache, partial
from typing import Any

import ConfigSpace as cs
import numpy as np

from mvela.benchmarks.real.learner import search_space
from mvela.core import checks
from mvela.core.problem import Problem
from mvela.core.space import Config

DATASETS = ("breast_cancer", "diabetes", "digits", "wine")
_TRAINING_ROWS, _TEST_ROWS = 150, 400  # so that an evaluation takes a few milliseconds

# A learner's search space, and the function that makes a classifier from a configuration.
_SpaceAndModel = tuple[cs.ConfigurationSpace, Callable[..., Any]]


def sklearn_task(learner: str, dataset: str, column: int | None = None) -> Problem:
    """Return the task of lowering a classifier's error rate on a fixed test set.

    Each evaluation really trains the classifier, on at most 150 rows, which takes a few
    milliseconds.

    Parameters
    ----------
    learner : {"svm", "tree", "neighbours", "sgd", "mlp"}
        The scikit-learn classifier whose settings are tuned.
    dataset : {"breast_cancer", "diabetes", "digits", "wine"}
        One of the data sets that scikit-learn ships.
    column : int, optional
        If given, the classifier predicts from the other columns whether this one is above its
        median. By default it predicts the data set's own target. For the digits that is whether
        they are odd, and for diabetes whether the target is above its median.

    Returns
    -------
    Problem
        It is minimised, and its values lie between 0 and 1.

    Examples
    --------
    >>> problem = sklearn_task("svm", "wine")
    >>> bool(problem.objective({"kernel": "linear", "C": 1.0, "scaling": "standard"}) < 0.2)
    True
    """
    from sklearn import config_context

    checks.one_of("learner", learner, LEARNERS)
    checks.one_of("dataset", dataset, DATASETS)
    scaled, y = _data(dataset, column)
    space, make_model = LEARNERS[learner]()
    split = min(_TRAINING_ROWS, len(y) // 2)

    def error_rate(config: Config) -> float:
        settings = dict(config)
        X = scaled[settings.pop("scaling", "none")]
        with (
            config_context(skip_parameter_validation=True),
            warnings.catch_warnings(action="ignore"),
        ):
            model = make_model(**settings).fit(X[:split], y[:split])
            return np.mean(model.predict(X[split:]) != y[split:])

    name = f"sklearn/{learner}/{dataset}" + ("" if column is None else f"/{column}")
    return Problem(space, error_rate, name=name)


@cache
def _data(dataset: str, column: int | None) -> tuple[dict[str, np.ndarray], np.ndarray]:
    """The shuffled rows under each scaling, as fitted to the training rows, and the labels."""
    from sklearn import datasets, preprocessing

    X, y = getattr(datasets, f"load_{dataset}")(return_X_y=True)
    X = X[:, X.std(axis=0) > 0.2 * np.median(X.std(axis=0))] if dataset == "digits" else X
    if column is not None:
        checks.whole_number("column", column, 0, X.shape[1] - 1)
        X, y = np.delete(X, column, axis=1), X[:, column] > np.median(X[:, column])
    elif dataset in ("diabetes", "digits"):
        y = y % 2 if dataset == "digits" else y > np.median(y)
    rows = np.random.default_rng(0).permutation(len(y))[: _TRAINING_ROWS + _TEST_ROWS]
    X, training = X[rows], X[rows[: min(_TRAINING_ROWS, len(rows) // 2)]]
    scalers = {"standard": preprocessing.StandardScaler(), "range": preprocessing.MinMaxScaler()}
    scaled = {name: scaler.fit(training).transform(X) for name, scaler in scalers.items()}
    return scaled | {"none": X}, y[rows].astype(int)


def _svm() -> _SpaceAndModel:
    from sklearn.svm import SVC

    space = search_space(
        {"C": (1e-3, 1e3), "gamma": (1e-4, 10.0)},
        {
            "kernel": ["rbf", "poly", "sigmoid", "linear"],
            "degree": (2, 5),
            "coef0": (-1.0, 1.0),
            "scaling": ["standard", "range"],
        },
        gamma=("kernel", "rbf", "poly", "sigmoid"),
        degree=("kernel", "poly"),
        coef0=("kernel", "poly", "sigmoid"),
    )
    return space, partial(SVC, max_iter=2000)


def _tree() -> _SpaceAndModel:
    from sklearn.tree import DecisionTreeClassifier

    space = search_space(
        {"min_samples_leaf": (1, 40), "min_samples_split": (2, 80), "ccp_alpha": (1e-4, 0.2)},
        {
            "max_depth": (1, 12),
            "max_features": (0.05, 1.0),
            "criterion": ["gini", "entropy"],
            "splitter": ["best", "random"],
        },
    )
    return space, partial(DecisionTreeClassifier, random_state=0)


def _neighbours() -> _SpaceAndModel:
    from sklearn.decomposition import PCA
    from sklearn.neighbors import KNeighborsClassifier
    from sklearn.pipeline import make_pipeline

    space = search_space(
        {"n_neighbors": (1, 60)},
        {
            "weights": ["uniform", "distance"],
            "metric": ["euclidean", "manhattan", "chebyshev", "cosine"],
            "scaling": ["standard", "range", "none"],
            "reduce": [False, True],
            "components": (1, 9),
            "whiten": [False, True],
        },
        components=("reduce", True),
        whiten=("reduce", True),
    )

    def make_model(reduce: bool, components: int = 0, whiten: bool = False, **settings: Any) -> Any:
        model = KNeighborsClassifier(algorithm="brute", **settings)
        reducer = PCA(components, whiten=whiten, svd_solver="covariance_eigh")
        return make_pipeline(reducer, model) if reduce else model

    return space, make_model


def _sgd() -> _SpaceAndModel:
    from sklearn.linear_model import SGDClassifier

    space = search_space(
        {"alpha": (1e-6, 1.0), "eta0": (1e-5, 1.0), "max_iter": (1, 40)},
        {
            "loss": ["hinge", "log_loss", "modified_huber", "perceptron"],
            "penalty": ["l2", "l1", "elasticnet"],
            "l1_ratio": (0.0, 1.0),
            "learning_rate": ["optimal", "constant", "invscaling"],
            "power_t": (0.05, 1.0),
            "average": [False, True],
            "scaling": ["standard", "range", "none"],
        },
        l1_ratio=("penalty", "elasticnet"),
        eta0=("learning_rate", "constant", "invscaling"),
        power_t=("learning_rate", "invscaling"),
    )
    return space, partial(SGDClassifier, tol=None, random_state=0)


def _mlp() -> _SpaceAndModel:
    from sklearn.neural_network import MLPClassifier

    space = search_space(
        {"width": (2, 48), "alpha": (1e-5, 10.0), "learning_rate_init": (1e-4, 1.0)},
        {
            "depth": (1, 2),
            "activation": ["relu", "tanh", "logistic"],
            "solver": ["adam", "sgd"],
            "momentum": (0.0, 0.99),
            "beta_1": (0.0, 0.99),
            "scaling": ["standard", "range"],
        },
        momentum=("solver", "sgd"),
        beta_1=("solver", "adam"),
    )

    def make_model(width: int, depth: int, **settings: Any) -> Any:
        layers = (width,) * depth
        return MLPClassifier(layers, max_iter=12, shuffle=False, random_state=0, **settings)

    return space, make_model


LEARNERS = {"svm": _svm, "tree": _tree, "neighbours": _neighbours, "sgd": _sgd, "mlp": _mlp}
