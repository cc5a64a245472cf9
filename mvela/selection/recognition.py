"""A selector for a fixed suite: it recognises the problem, and weighs the costs by that belief."""

import warnings
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from mvela.core import checks
from mvela.selection.classification import classifier_input
from mvela.selection.folds import grouped_folds
from mvela.selection.tables import training_arrays

_SHARPNESS = (0, 1, 2, 4)
_INNER_FOLDS = 4
_MAX_PROBLEMS = 500


class Recogniser:
    """Chooses the solver with the lowest expected cost over the problems that a case resembles.

    Training cases with the same costs are one problem. Extremely randomised trees give each a
    probability, which is raised to the power `sharpness`. At 0 the features are ignored, and the
    best solver overall is chosen. Unlike a `Selector`, it cannot be saved.

    Parameters
    ----------
    within : str, optional
        A column that is known for certain, such as the dimension. A case is compared only with
        those that have its value, and gets the single best solver if there are none.
    trees, seed : int

    Attributes
    ----------
    sharpness : int
        1 or, if `fit` is given groups, whichever of 0, 1, 2 and 4 costs least on held-out groups.
    """

    def __init__(self, within: str | None = None, *, trees: int = 100, seed: int = 0) -> None:
        self._within, self._trees = within, checks.whole_number("trees", trees, 1)
        self._seed = checks.whole_number("seed", seed, 0)

    def fit(
        self, features: pd.DataFrame, costs: pd.DataFrame, *, groups: Any = None
    ) -> "Recogniser":
        _, C = training_arrays(features, costs)
        if self._within is not None:
            checks.one_of("column for within,", self._within, list(features.columns))
        self._features, self._solvers, self.sharpness = features.columns, costs.columns, 1
        if groups is not None:
            paid = np.zeros(len(_SHARPNESS))
            for train, test in grouped_folds(groups, len(C), _INNER_FOLDS, self._seed):
                self._grow(features.iloc[train], C[train])
                paid += C[test, self._choices(features.iloc[test], _SHARPNESS)].sum(axis=1)
            self.sharpness = _SHARPNESS[paid.argmin()]
        self._grow(features, C)
        return self

    def predict(self, features: pd.DataFrame) -> np.ndarray:
        chosen = self._choices(features[self._features], [self.sharpness])[0]
        return self._solvers.to_numpy()[chosen]

    def _strata(self, features: pd.DataFrame) -> dict[Any, np.ndarray]:
        return features.groupby(self._within or np.zeros(len(features))).indices

    def _grow(self, features: pd.DataFrame, C: np.ndarray) -> None:
        from sklearn.ensemble import ExtraTreesClassifier

        X, self._single_best, self._models = classifier_input(features), C.mean(axis=0).argmin(), {}
        for value, rows in self._strata(features).items():
            known, problems = np.unique(C[rows], axis=0, return_inverse=True)
            if len(known) > _MAX_PROBLEMS:
                raise ValueError(
                    f"costs has {len(known):,} different rows, and a Recogniser tells at most "
                    f"{_MAX_PROBLEMS} problems apart; use a Selector."
                )
            forest = ExtraTreesClassifier(self._trees, random_state=self._seed)
            with warnings.catch_warnings():  # a problem may well have only one case
                warnings.filterwarnings("ignore", "The number of unique classes")
                self._models[value] = forest.fit(X[rows], problems), known

    def _choices(self, features: pd.DataFrame, powers: Sequence[int]) -> np.ndarray:
        """Each row's solver under each power, of shape (powers, rows)."""
        X = classifier_input(features)
        chosen = np.full((len(powers), len(X)), self._single_best)
        for value, rows in self._strata(features).items():
            if value in self._models:
                forest, known = self._models[value]
                beliefs = forest.predict_proba(X[rows]) ** np.reshape(powers, (-1, 1, 1))
                chosen[:, rows] = (beliefs @ known).argmin(axis=-1)
        return chosen
