"""A selector for a fixed suite: it recognises the problem, and weighs the costs by that belief."""

import warnings
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from mvela.core import checks
from mvela.selection.folds import grouped_folds
from mvela.selection.papers.classification import classifier_input
from mvela.selection.tables import training_arrays

_SHARPNESS_OPTIONS = (0, 1, 2, 4)
_INNER_FOLDS = 4
_MAX_PROBLEMS = 500


class Recogniser:
    """A selector for a fixed suite, which recognises the problem that a case comes from.

    Training cases with the same costs count as one problem. Extremely randomised trees give each
    problem a probability, which is raised to the power `sharpness`, and the solver with the lowest
    expected cost under these weights is chosen. Unlike a `Selector`, it cannot be saved.

    Parameters
    ----------
    within : str, optional
        A feature that is known for certain, such as the dimension. A case is compared only with
        those that have the same value, and gets the single best solver if there are none.
    trees : int
        The number of trees.
    seed : int
        It fixes the trees and the folds.

    Attributes
    ----------
    sharpness : int
        It is 1 or, if `fit` is given groups, whichever of 0, 1, 2 and 4 costs least on held-out
        groups. At 0 the features are ignored, and the best solver overall is chosen.

    Examples
    --------
    >>> import pandas as pd
    >>> features = pd.DataFrame({"ruggedness": [0.1, 0.9] * 6, "size": 3})
    >>> costs = pd.DataFrame({"gp": features["ruggedness"], "random": 0.6})
    >>> Recogniser(trees=10).fit(features, costs).predict(features.head(2)).tolist()
    ['gp', 'random']
    """

    def __init__(self, within: str | None = None, *, trees: int = 100, seed: int = 0) -> None:
        self._within, self._trees = within, checks.whole_number("trees", trees, 1)
        self._seed = checks.whole_number("seed", seed, 0)

    def fit(
        self, features: pd.DataFrame, costs: pd.DataFrame, *, groups: Any = None
    ) -> "Recogniser":
        """Learn to tell the problems apart. There may be up to 500 for each value of `within`.

        Parameters
        ----------
        features : DataFrame
            It has a row for each case and a column for each feature.
        costs : DataFrame
            It has the same index, and a column for each solver. Lower is better.
        groups : array of shape (rows,), optional
            The group of each row, such as its instance. With groups, `sharpness` is tuned.

        Returns
        -------
        Recogniser
            This selector, fitted.
        """
        _, cost_matrix = training_arrays(features, costs)
        if self._within is not None:
            checks.one_of("column for within,", self._within, list(features.columns))
        self._features, self._solvers, self.sharpness = features.columns, costs.columns, 1
        if groups is not None:
            held_out_costs = np.zeros(len(_SHARPNESS_OPTIONS))
            for train, test in grouped_folds(groups, len(cost_matrix), _INNER_FOLDS, self._seed):
                self._fit_forests(features.iloc[train], cost_matrix[train])
                chosen = self._choices(features.iloc[test], _SHARPNESS_OPTIONS)
                held_out_costs += cost_matrix[test, chosen].sum(axis=1)
            self.sharpness = _SHARPNESS_OPTIONS[held_out_costs.argmin()]
        self._fit_forests(features, cost_matrix)
        return self

    def predict(self, features: pd.DataFrame) -> np.ndarray:
        """Choose a solver for each case.

        Parameters
        ----------
        features : DataFrame
            It has a row for each case, with the columns that `fit` was given.

        Returns
        -------
        ndarray of str
            The name of the solver for each row.
        """
        chosen = self._choices(features[self._features], [self.sharpness])[0]
        return self._solvers.to_numpy()[chosen]

    def _strata(self, features: pd.DataFrame) -> dict[Any, np.ndarray]:
        return features.groupby(self._within or np.zeros(len(features))).indices

    def _fit_forests(self, features: pd.DataFrame, cost_matrix: np.ndarray) -> None:
        from sklearn.ensemble import ExtraTreesClassifier

        X, self._models = classifier_input(features), {}
        self._single_best = cost_matrix.mean(axis=0).argmin()
        for value, rows in self._strata(features).items():
            known, problems = np.unique(cost_matrix[rows], axis=0, return_inverse=True)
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
                weights = forest.predict_proba(X[rows]) ** np.reshape(powers, (-1, 1, 1))
                chosen[:, rows] = (weights @ known).argmin(axis=-1)
        return chosen
