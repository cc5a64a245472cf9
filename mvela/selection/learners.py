"""Other ways to choose a solver, to validate beside a `Selector`. These cannot be saved."""

from typing import Any

import numpy as np
import pandas as pd

from mvela.selection.model import made_finite, ranges_of
from mvela.selection.selector import Selector
from mvela.selection.tables import numbers, training_arrays


class Learner:
    """Any scikit-learn estimator as a selector.

    A classifier learns each case's best solver, and a regressor each solver's cost.
    """

    def __init__(self, estimator: Any) -> None:
        self.estimator = estimator

    def fit(self, features: pd.DataFrame, costs: pd.DataFrame, *, groups: Any = None) -> "Learner":
        from sklearn.base import clone, is_classifier
        from sklearn.dummy import DummyClassifier
        from sklearn.multioutput import MultiOutputRegressor
        from sklearn.utils import get_tags

        X, C = training_arrays(features, costs)
        self._features, self._solvers, self._ranges = features.columns, costs.columns, ranges_of(X)
        model, target = clone(self.estimator), C
        if is_classifier(model):
            order = C.mean(axis=0).argsort()  # a tie goes to the solver that is better overall
            target = order[C[:, order].argmin(axis=1)]
            model = model if np.ptp(target) else DummyClassifier()
        elif not get_tags(model).target_tags.multi_output:
            model = MultiOutputRegressor(model)
        self._model = model.fit(made_finite(X, self._ranges), target)
        return self

    def predict(self, features: pd.DataFrame) -> np.ndarray:
        X = made_finite(numbers("features", features[self._features]), self._ranges)
        predicted = self._model.predict(X)
        return self._solvers.to_numpy()[predicted if predicted.ndim == 1 else predicted.argmin(1)]


class BestPerLabel:
    """The best solver among the training cases with the same label, else the single best one.

    Its "features" are one column of labels, such as the scenario.
    """

    def fit(self, labels: pd.DataFrame, costs: pd.DataFrame, *, groups: Any = None) -> Any:
        self._best = costs.groupby(labels.iloc[:, 0].to_numpy()).mean().idxmin(axis=1)
        self._single_best = costs.mean().idxmin()
        return self

    def predict(self, labels: pd.DataFrame) -> np.ndarray:
        return self._best.reindex(labels.iloc[:, 0], fill_value=self._single_best).to_numpy()

    def is_familiar(self, labels: pd.DataFrame) -> np.ndarray:
        return labels.iloc[:, 0].isin(self._best.index).to_numpy()


def as_selector(learner: Any) -> Any:
    """Wrap a scikit-learn estimator, and leave anything else as it is."""
    is_estimator = hasattr(learner, "get_params") and not isinstance(learner, Selector)
    return Learner(learner) if is_estimator else learner
