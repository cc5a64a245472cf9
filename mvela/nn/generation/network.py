"""The network behind a generated function, and its fit to a cloud."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.special import exprel

from mvela.core.space import Config

BOUND = 5.0  # a generated function lives on [-5, 5] in each dimension, as BBOB's do
_UNITS = 1024
_MAX_SLOPE = 100.0  # slope of a hidden unit in the unit cube; the gentlest is 1
_SMOOTHNESS = 1.5  # a unit's output weight is penalised by its slope to twice this power
_RIDGE = 1e-5


def bent(levels: np.ndarray, bend: np.ndarray) -> np.ndarray:
    """An exponential through (0, 0) and (1, 1), which is the identity if `bend` is 0."""
    return levels * exprel(bend * levels) / exprel(bend)


@dataclass(frozen=True, eq=False)
class TanhNetwork:
    """One hidden layer of tanh units on the unit cube, and an output that is `bent`."""

    slopes: np.ndarray  # (dimension, units)
    offsets: np.ndarray  # (units,)
    weights: np.ndarray  # (units + 1,), with the bias last
    bend: np.ndarray  # (1,)

    @property
    def names(self) -> list[str]:
        return [f"x{column}" for column in range(len(self.slopes))]

    def hidden(self, X: np.ndarray) -> np.ndarray:
        return np.column_stack([np.tanh(X @ self.slopes + self.offsets), np.ones(len(X))])

    def __call__(self, X: np.ndarray) -> np.ndarray:
        return bent(self.hidden(X) @ self.weights, self.bend)

    def objective(self, configs: list[Config]) -> np.ndarray:
        names = self.names
        X = np.array([[config[name] for name in names] for config in configs])
        batches = np.array_split((X / BOUND + 1) / 2, 1 + len(X) // _UNITS)
        return np.concatenate([self(batch) for batch in batches])


class RidgeFit:
    """Fits networks to any levels, which are values before their bend, on one X.

    The hidden layer is drawn at random, and the output is fitted by ridge regression, which is one
    matrix product each time.

    Attributes
    ----------
    modes : ndarray of shape (modes, rows)
        Orthonormal patterns of levels, from the easiest for the network to draw to the hardest.
    """

    def __init__(self, X: np.ndarray, rng: np.random.Generator) -> None:
        steepness = _MAX_SLOPE ** rng.random(_UNITS)
        slopes = rng.standard_normal((X.shape[1], _UNITS))
        slopes *= steepness / np.linalg.norm(slopes, axis=0)
        offsets = -(rng.random(slopes.shape) * slopes).sum(axis=0)  # each step crosses the cube
        self.unfitted = TanhNetwork(slopes, offsets, np.zeros(_UNITS + 1), np.zeros(1))

        hidden, damping = self.unfitted.hidden(X)[:, :-1], steepness**-_SMOOTHNESS
        means = hidden.mean(axis=0)
        left, sizes, right = np.linalg.svd((hidden - means) * damping, full_matrices=False)
        self.modes = left.T[: len(X) - 1]
        to_weights = (left * (sizes / (sizes**2 + _RIDGE))) @ right * damping
        self.to_weights = np.column_stack([to_weights, 1 / len(X) - to_weights @ means])

    def network(self, levels: np.ndarray, bend: np.ndarray) -> TanhNetwork:
        return replace(self.unfitted, weights=levels @ self.to_weights, bend=bend)
