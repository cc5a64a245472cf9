"""Small networks from the inputs of a history to the distribution of the gain that is to come.

`experiments/advice/train.py` fits them. For each level t, a network gives the chance that the next
B trials improve on the best value by more than t as

    1 - exp(-rate(t) (B / 50) ^ power).

The rate falls with t and the power is positive, so the chances are always in order. Each network
does this on two scales of the gain: as a share of the spread that the history shows, which leads
back to the user's units, and as a share of the problem's true spread, which decisions should use.
"""

from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np
from scipy.special import expit

from mvela.analysis.shipped import read_arrays

SHIPPED = Path(__file__).with_name("gain_model.npz")
LEVELS = np.array([0, 1e-7, 1e-5, 1e-4, 1e-3, 0.003, 0.01, 0.02, 0.04, 0.08, 0.16, 0.32, 1, 4])
SHOWN_SPREAD, TRUE_SPREAD = 0, 1  # the two scales
USUAL_BUDGET = 50
_FURTHEST = 3.0  # standard deviations, beyond which an input says no more


@dataclass(frozen=True, eq=False)
class GainModel:
    """Several networks with one hidden layer. A matrix of weights has its biases as last row."""

    inputs: np.ndarray  # their names
    centres: np.ndarray
    widths: np.ndarray
    hidden: np.ndarray  # (networks, inputs + 1, units)
    output: np.ndarray  # (networks, units + 1, 2 scales x (1 power + levels))

    def chances(self, X: np.ndarray, budget: float | np.ndarray) -> np.ndarray:
        """The networks' mean chance to pass each level, shape (rows, 2 scales, levels)."""
        sums = (
            standardised(X, self.centres, self.widths) @ self.hidden[:, :-1] + self.hidden[:, -1:]
        )
        outputs = (sums * expit(sums)) @ self.output[:, :-1] + self.output[:, -1:]
        outputs = outputs.reshape(len(self.hidden), len(X), 2, 1 + len(LEVELS))
        power, first, drops = np.split(outputs, [1, 2], axis=-1)
        log_rates = np.concatenate([first, -np.logaddexp(0, drops)], axis=-1).cumsum(axis=-1)
        log_rates += np.logaddexp(0, power) * np.log(budget / USUAL_BUDGET)
        return -np.expm1(-np.exp(np.minimum(log_rates, 5))).mean(axis=0)


@cache
def shipped_model() -> GainModel:
    return GainModel(**read_arrays(SHIPPED))


def standardised(X: np.ndarray, centres: np.ndarray, widths: np.ndarray) -> np.ndarray:
    return np.nan_to_num((X - centres) / widths).clip(-_FURTHEST, _FURTHEST)


def quantiles_of(chances: np.ndarray, shares: tuple[float, ...]) -> np.ndarray:
    """Quantiles of the gain, from one row of chances. Between levels it is even in its logarithm.

    >>> quantiles_of(np.where(LEVELS < 0.04, 0.6, 0.0), (0.1, 0.7)).round(4)
    array([0.    , 0.0283])
    """
    passed = 1 - np.array(shares)
    logs = np.log(np.maximum(LEVELS, LEVELS[1] / 100))
    return np.where(passed < chances[0], np.exp(np.interp(-passed, -chances, logs)), 0.0)


def mean_of(chances: np.ndarray) -> np.ndarray:
    """The expected gain, of which at most one spread counts."""
    counted = LEVELS <= 1
    # The chances fall about exponentially between levels, so their mean is a geometric one.
    means = np.sqrt(chances[..., counted][..., 1:] * chances[..., counted][..., :-1])
    return means @ np.diff(LEVELS[counted])
