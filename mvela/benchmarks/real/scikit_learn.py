"""The learners of scikit-learn. Each has a classifier and a regressor with the same settings."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np
from scipy.special import expit

from mvela.benchmarks.real.data import Examples
from mvela.benchmarks.real.learner import STEPS, TrainedModel, TunedLearner, search_space
from mvela.core.space import Config

_TrainedModels = Iterator[TrainedModel]


def _trained(
    model: Any, size: Callable[[], int], transform: Callable[[np.ndarray], Any] = np.asarray
) -> TrainedModel:
    """A classifier without probabilities gives the logistic function of twice its margin."""

    def predict(X: np.ndarray) -> np.ndarray:
        if hasattr(model, "predict_proba"):
            return model.predict_proba(transform(X))[:, 1]
        if hasattr(model, "decision_function"):
            return expit(2 * model.decision_function(transform(X)))
        return model.predict(transform(X))

    return TrainedModel(predict, size)


def _svm(config: Config, rows: Examples, classifies: bool) -> _TrainedModels:
    from sklearn.svm import SVC, SVR

    model = (SVC if classifies else partial(SVR, epsilon=0.3))(max_iter=2000, **config).fit(*rows)
    yield _trained(model, lambda: model.support_vectors_.size)


def _tree(config: Config, rows: Examples, classifies: bool) -> _TrainedModels:
    from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

    kind = DecisionTreeClassifier if classifies else DecisionTreeRegressor
    model = kind(random_state=0, **config).fit(*rows)
    yield _trained(model, model.get_n_leaves)


def _forest(config: Config, rows: Examples, classifies: bool) -> _TrainedModels:
    from sklearn import ensemble

    settings = dict(config)
    kind = getattr(ensemble, settings.pop("kind") + ("Classifier" if classifies else "Regressor"))
    model = kind(random_state=0, **settings).fit(*rows)
    yield _trained(model, lambda: sum(tree.get_n_leaves() for tree in model))


def _neighbours(config: Config, rows: Examples, classifies: bool) -> _TrainedModels:
    from sklearn import decomposition, feature_selection, neighbors

    settings, reducer = dict(config), None
    reduction, whiten = settings.pop("reduction"), settings.pop("whiten", False)
    columns = max(round(settings.pop("share", 1.0) * rows.X.shape[1]), 1)
    if reduction == "pca":
        reducer = decomposition.PCA(columns, whiten=whiten).fit(rows.X)
    elif reduction == "select":
        reducer = feature_selection.SelectKBest(feature_selection.f_regression, k=columns)
        reducer.fit(*rows)
    transform = reducer.transform if reducer else np.asarray
    kind = neighbors.KNeighborsClassifier if classifies else neighbors.KNeighborsRegressor
    model = kind(algorithm="brute", **settings).fit(transform(rows.X), rows.y)
    yield _trained(model, lambda: len(rows.y) * columns, transform)


def _nystroem(config: Config, rows: Examples, classifies: bool) -> _TrainedModels:
    from sklearn.kernel_approximation import Nystroem
    from sklearn.linear_model import LogisticRegression, Ridge

    settings = dict(config)
    alpha = settings.pop("alpha")
    features = Nystroem(random_state=0, **settings).fit(rows.X)
    model = LogisticRegression(C=1 / alpha, max_iter=50) if classifies else Ridge(alpha)
    model.fit(features.transform(rows.X), rows.y)
    yield _trained(model, lambda: features.components_.size, features.transform)


def _epochs(model: Any, X: np.ndarray, y: np.ndarray, classifies: bool) -> Iterator[Any]:
    for _ in range(STEPS):
        yield model.partial_fit(X, y, **({"classes": [0.0, 1.0]} if classifies else {}))


def _linear(config: Config, rows: Examples, classifies: bool) -> _TrainedModels:
    from sklearn.linear_model import SGDClassifier, SGDRegressor
    from sklearn.preprocessing import SplineTransformer

    settings, transform = dict(config), np.asarray
    if settings.pop("basis") == "splines":
        transform = SplineTransformer(settings.pop("knots")).fit(rows.X).transform
    model = SGDClassifier("log_loss") if classifies else SGDRegressor("huber", epsilon=1.0)
    model.set_params(random_state=np.random.RandomState(0), **settings)
    for _ in _epochs(model, transform(rows.X), rows.y, classifies):
        yield _trained(model, lambda: int(np.count_nonzero(model.coef_)), transform)


def _mlp(config: Config, rows: Examples, classifies: bool, at_once: bool = False) -> _TrainedModels:
    from sklearn.neural_network import MLPClassifier, MLPRegressor

    settings = dict(config)
    widths = [settings.pop(name) for name in ("width", "second_width") if name in settings]
    del settings["layers"]
    kind = MLPClassifier if classifies else MLPRegressor
    model = kind(hidden_layer_sizes=widths, shuffle=False, random_state=0, **settings)
    model.set_params(max_iter=STEPS, n_iter_no_change=STEPS)
    X, y = rows.X.astype(np.float32), rows.y.astype(np.float32)
    for _ in [model.fit(X, y)] if at_once else _epochs(model, X, y, classifies):
        yield _trained(model, lambda: sum(layer.size for layer in model.coefs_))


SVM = TunedLearner(
    partial(
        search_space,
        {"C": (1e-2, 1e3), "gamma": (1e-4, 3.0)},
        {"kernel": ["rbf", "poly", "sigmoid"], "degree": (2, 4), "coef0": (-1.0, 1.0)},
        degree=("kernel", "poly"),
        coef0=("kernel", "poly", "sigmoid"),
    ),
    _svm,
)
TREE = TunedLearner(
    partial(
        search_space,
        {"min_samples_leaf": (1, 100), "min_samples_split": (2, 200), "ccp_alpha": (1e-5, 0.1)},
        {"max_depth": (1, 20), "max_features": (0.1, 1.0), "splitter": ["best", "random"]},
    ),
    _tree,
)
FOREST = TunedLearner(
    partial(
        search_space,
        {"n_estimators": (4, 24), "min_samples_leaf": (1, 50), "max_leaf_nodes": (4, 256)},
        {
            "kind": ["RandomForest", "ExtraTrees"],
            "max_features": (0.1, 1.0),
            "bootstrap": [True, False],
            "max_samples": (0.1, 1.0),
        },
        max_samples=("bootstrap", True),
    ),
    _forest,
)
NEIGHBOURS = TunedLearner(
    partial(
        search_space,
        {"n_neighbors": (1, 100)},
        {
            "weights": ["uniform", "distance"],
            "metric": ["euclidean", "manhattan", "cosine"],
            "reduction": ["none", "pca", "select"],
            "share": (0.1, 1.0),
            "whiten": [False, True],
        },
        share=("reduction", "pca", "select"),
        whiten=("reduction", "pca"),
    ),
    _neighbours,
)
NYSTROEM = TunedLearner(
    partial(
        search_space,
        {"n_components": (10, 200), "gamma": (1e-4, 3.0), "alpha": (1e-4, 100.0)},
        {"kernel": ["rbf", "laplacian", "poly"], "degree": (2, 4), "coef0": (0.0, 2.0)},
        degree=("kernel", "poly"),
        coef0=("kernel", "poly"),
    ),
    _nystroem,
)
LINEAR = TunedLearner(
    partial(
        search_space,
        {"alpha": (1e-7, 1.0), "eta0": (1e-5, 1.0)},
        {
            "penalty": ["l2", "l1", "elasticnet"],
            "l1_ratio": (0.0, 1.0),
            "learning_rate": ["constant", "invscaling"],
            "power_t": (0.1, 1.0),
            "basis": ["plain", "splines"],
            "knots": (2, 6),
        },
        l1_ratio=("penalty", "elasticnet"),
        power_t=("learning_rate", "invscaling"),
        knots=("basis", "splines"),
    ),
    _linear,
    in_steps=True,
)
MLP = TunedLearner(
    partial(
        search_space,
        {
            "learning_rate_init": (1e-4, 0.3),
            "alpha": (1e-5, 10.0),
            "width": (8, 96),
            "second_width": (8, 64),
            "batch_size": (128, 600),
        },
        {
            "layers": [1, 2],
            "activation": ["relu", "tanh", "logistic"],
            "beta_1": (0.5, 0.99),
        },
        second_width=("layers", 2),
    ),
    _mlp,
    in_steps=True,
    train_at_once=partial(_mlp, at_once=True),
)
