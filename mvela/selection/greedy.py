"""Greedy feature selection, as a part of fitting, so that validation repeats it in each fold."""

import copy
import math
from typing import Any

import numpy as np
import pandas as pd

from mvela.core import checks
from mvela.selection.folds import grouped_folds
from mvela.selection.learners import as_selector
from mvela.selection.validation import costs_of


class GreedyFeatures:
    """A selector that first chooses its features, by greedy forward selection.

    It adds the feature that lowers the cost on held-out groups most, until none does. This is a
    part of `fit`, so `cross_validate` repeats it in each fold.

    Parameters
    ----------
    learner : Selector or scikit-learn estimator
        Each step fits it `folds` times for each feature that is left, so choose a quick one.
    most : int
        The largest number of features to keep.
    folds : int
        The number of folds in which each set of features is judged.
    seed : int
        It fixes which groups form each fold.

    Attributes
    ----------
    kept : list of str
        After `fit`, the features in the order in which they were added.
    fitted : object
        The learner, fitted on those features. If it is a `Selector`, it can be saved.

    Examples
    --------
    >>> from sklearn.tree import DecisionTreeRegressor
    >>> import pandas as pd
    >>> features = pd.DataFrame({"ruggedness": [0.1, 0.9] * 6, "size": 3})
    >>> costs = pd.DataFrame({"gp": features["ruggedness"], "random": 0.6})
    >>> greedy = GreedyFeatures(DecisionTreeRegressor()).fit(features, costs, groups=range(12))
    >>> greedy.kept, greedy.predict(features.head(2)).tolist()
    (['ruggedness'], ['gp', 'random'])
    """

    def __init__(self, learner: Any, *, most: int = 14, folds: int = 3, seed: int = 0) -> None:
        self._learner = as_selector(learner)
        self._most = checks.whole_number("most", most, 1)
        self._folds, self._seed = folds, seed

    def fit(self, features: pd.DataFrame, costs: pd.DataFrame, *, groups: Any) -> "GreedyFeatures":
        """Choose the features, and fit the learner on them.

        Parameters
        ----------
        features : DataFrame
            It has a row for each case and a column for each feature.
        costs : DataFrame
            It has the same index, and a column for each solver. Lower is better.
        groups : array of shape (rows,)
            The group of each row, such as its problem. No group is on both sides of a fold.

        Returns
        -------
        GreedyFeatures
            This selector, fitted.
        """
        if groups is None:
            raise ValueError("Feature selection needs at least 2 groups among its training cases.")
        folds = grouped_folds(groups, len(costs), self._folds, self._seed)

        def held_out_cost(names: list[str]) -> float:
            table, choices = features[names], np.empty(len(costs), object)
            for train, test in folds:
                fitted = copy.deepcopy(self._learner).fit(table.iloc[train], costs.iloc[train])
                choices[test] = fitted.predict(table.iloc[test])
            return costs_of(choices, costs).mean()

        self.kept: list[str] = []
        lowest = math.inf
        while len(self.kept) < min(self._most, features.shape[1]):
            left = (name for name in features.columns if name not in self.kept)
            cost, name = min((held_out_cost([*self.kept, name]), name) for name in left)
            if cost >= lowest:
                break
            lowest = cost
            self.kept.append(name)
        self.fitted = copy.deepcopy(self._learner).fit(features[self.kept], costs, groups=groups)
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
        return self.fitted.predict(features)
