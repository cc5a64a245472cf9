"""How long a trial will take, judged by the trials so far."""

from collections.abc import Callable

import numpy as np

_RIDGE = 0.1
_FEWEST_TRIALS = 5


def duration_model(X: np.ndarray, seconds: np.ndarray) -> Callable[[np.ndarray], np.ndarray]:
    """Return a function that predicts seconds from coordinates. Unknown durations are NaN.

    Durations are mostly products, such as of rounds, depth and rows. So their logarithm is fitted
    by a ridge regression on the coordinates, and is kept within the range seen.
    """
    known = seconds > 0
    if known.sum() < _FEWEST_TRIALS:
        return lambda points: np.ones(len(points))
    X, logs = X[known], np.log(seconds[known])
    centre = X.mean(axis=0)
    X = X - centre
    slopes = np.linalg.solve(X.T @ X + _RIDGE * np.eye(X.shape[1]), X.T @ logs)

    def predicted(points: np.ndarray) -> np.ndarray:
        line = logs.mean() + (points - centre) @ slopes
        return np.exp(line.clip(logs.min(), logs.max()))

    return predicted
