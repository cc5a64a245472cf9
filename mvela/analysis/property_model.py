"""A small network from features to the probabilities of properties, and its record when tested."""

import warnings
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
from scipy.special import expit

from mvela.analysis.shipped import knots_of, ranked, read_arrays, write_arrays

if TYPE_CHECKING:
    import pandas as pd

CONFIDENT = 0.8  # the probability from which an answer is given
_UNITS, _PENALTY, _EPOCHS, _RATE = 64, 0.5, 60, 0.003


@dataclass(frozen=True, eq=False)
class PropertyModel:
    """One hidden layer on the features' ranks. A matrix of weights has its biases as last row."""

    features: np.ndarray
    properties: np.ndarray
    knots: np.ndarray
    hidden: np.ndarray
    output: np.ndarray

    @classmethod
    def fit(cls, features: "pd.DataFrame", truths: "pd.DataFrame") -> "PropertyModel":
        """Learn two or more columns of True and False."""
        from sklearn.exceptions import ConvergenceWarning
        from sklearn.neural_network import MLPClassifier

        X = features.to_numpy(dtype=float)
        knots = knots_of(X)
        network = MLPClassifier(
            (_UNITS,), alpha=_PENALTY, max_iter=_EPOCHS, learning_rate_init=_RATE, random_state=0
        )
        with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
            network.fit(ranked(X, knots), truths.to_numpy(dtype=int))
        layers = map(np.vstack, zip(network.coefs_, network.intercepts_, strict=True))
        return cls(features.columns.to_numpy(str), truths.columns.to_numpy(str), knots, *layers)

    def probabilities(self, X: np.ndarray) -> np.ndarray:
        """For rows in the order of `features`, each property's probability."""
        units = np.maximum(ranked(X, self.knots) @ self.hidden[:-1] + self.hidden[-1], 0)
        return expit(units @ self.output[:-1] + self.output[-1])

    def save(self, path: Path, trusted: dict[str, float]) -> None:
        """`trusted` has the share of right answers, for those answers that may be shown."""
        write_arrays(path, **vars(self), answers=list(trusted), shares=list(trusted.values()))

    @classmethod
    def load(cls, path: Path) -> tuple["PropertyModel", dict[str, float]]:
        arrays = read_arrays(path)
        answers, shares = arrays.pop("answers").tolist(), arrays.pop("shares").tolist()
        return cls(**arrays), dict(zip(answers, shares, strict=True))
