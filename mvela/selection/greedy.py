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
    """Adds the feature that lowers the held-out cost most, until none does or `most` are kept.

    Each step fits the learner `folds` times for each feature left, so choose a quick one.

    Parameters
    ----------
    learner : Selector or scikit-learn estimator
    most, folds, seed : int

    Attributes
    ----------
    kept : list of str
        After `fit`, in the order in which they were added.
    fitted
        The learner, fitted on those. If it is a `Selector`, it can be saved.
    """

    def __init__(self, learner: Any, *, most: int = 14, folds: int = 3, seed: int = 0) -> None:
        self._learner = as_selector(learner)
        self._most = checks.whole_number("most", most, 1)
        self._folds, self._seed = folds, seed

    def fit(self, features: pd.DataFrame, costs: pd.DataFrame, *, groups: Any) -> "GreedyFeatures":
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
        return self.fitted.predict(features)
