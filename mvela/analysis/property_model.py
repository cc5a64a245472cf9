"""A small network from features to the probabilities of properties, and its record when tested.

`experiments/properties` trains it.
"""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
from scipy.special import expit

from mvela.analysis.shipped import ranked, read_arrays

CONFIDENT = 0.8  # the probability from which an answer is given


@dataclass(frozen=True, eq=False)
class PropertyModel:
    """One hidden layer on the features' ranks. A matrix of weights has its biases as last row."""

    features: np.ndarray
    properties: np.ndarray
    knots: np.ndarray
    hidden: np.ndarray
    output: np.ndarray

    def probabilities(self, X: np.ndarray) -> np.ndarray:
        """For rows in the order of `features`, each property's probability."""
        units = np.maximum(ranked(X, self.knots) @ self.hidden[:-1] + self.hidden[-1], 0)
        return expit(units @ self.output[:-1] + self.output[-1])

    @classmethod
    def load(cls, path: Path) -> tuple["PropertyModel", dict[str, float]]:
        """Return the model, and how often each answer that may be shown was right when tested."""
        arrays = read_arrays(path)
        answers, shares = arrays.pop("answers").tolist(), arrays.pop("shares").tolist()
        return cls(**arrays), dict(zip(answers, shares, strict=True))
