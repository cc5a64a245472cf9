"""A dense network with dropout and a learning-rate schedule. Each step is an epoch.

It is written in NumPy, because at this size PyTorch takes several times as long.
"""

import math
from collections.abc import Iterator
from itertools import pairwise

import ConfigSpace as cs
import numpy as np
from scipy.special import expit

from mvela.benchmarks.real.data import Examples
from mvela.benchmarks.real.learner import STEPS, TrainedModel, TunedLearner, search_space
from mvela.core.space import Config

_SQUARES_DECAY = 0.99  # of Adam's running mean of squared gradients


def _space() -> cs.ConfigurationSpace:
    return search_space(
        {
            "learning_rate": (1e-4, 0.5),
            "weight_decay": (1e-6, 0.1),
            "width": (8, 96),
            "batch_size": (64, 512),
            "initial_scale": (0.2, 3.0),
        },
        {
            "layers": (1, 3),
            "activation": ["relu", "tanh"],
            "dropout": (0.0, 0.6),
            "optimizer": ["adam", "sgd"],
            "momentum": (0.0, 0.99),
            "schedule": ["constant", "cosine", "exponential"],
            "decay": (0.7, 1.0),
        },
        momentum=("optimizer", "sgd"),
        decay=("schedule", "exponential"),
    )


class _DenseNetwork:
    """`weights` is one flat vector, of which each layer's matrix and biases are views."""

    def __init__(self, config: Config, columns: int, classifies: bool) -> None:
        self._config, self._classifies, self._rng = config, classifies, np.random.default_rng(0)
        widths = [columns, *[config["width"]] * config["layers"], 1]
        sizes = [(inputs + 1) * outputs for inputs, outputs in pairwise(widths)]
        self.weights = np.zeros(sum(sizes), dtype=np.float32)
        parts = np.split(self.weights, np.cumsum(sizes)[:-1])
        # The last row of a layer holds its biases.
        self._layers = [part.reshape(-1, n) for part, n in zip(parts, widths[1:], strict=True)]
        for layer in self._layers:
            deviation = config["initial_scale"] / math.sqrt(len(layer))
            layer[:-1] = self._rng.normal(0, deviation, layer[:-1].shape)

    def predict(self, X: np.ndarray) -> np.ndarray:
        return self._forward(X.astype(np.float32), dropout=0.0)[0]

    def gradient(self, X: np.ndarray, y: np.ndarray) -> np.ndarray:
        """Of the mean log loss, or of half the mean squared error, with weight decay."""
        predicted, inputs, slopes = self._forward(X, self._config["dropout"])
        errors, parts = (predicted - y)[:, None] / len(y), []
        for depth in reversed(range(len(self._layers))):
            parts += [errors.sum(axis=0), (inputs[depth].T @ errors).ravel()]
            if depth:
                errors = np.dot(errors, self._layers[depth][:-1].T) * slopes[depth - 1]
        return np.concatenate(parts[::-1]) + self._config["weight_decay"] * self.weights

    def _forward(self, X: np.ndarray, dropout: float) -> tuple[np.ndarray, list, list]:
        """Return the prediction, each layer's input, and each hidden activation's derivative."""
        inputs, slopes = [X], []
        for layer in self._layers[:-1]:
            sums = inputs[-1] @ layer[:-1] + layer[-1]
            is_relu = self._config["activation"] == "relu"
            active = np.maximum(sums, 0) if is_relu else np.tanh(sums)
            slope = sums > 0 if is_relu else 1 - active * active
            if dropout:
                kept = self._rng.random(sums.shape, dtype=np.float32) >= dropout
                factors = kept * np.float32(1 / (1 - dropout))
                active, slope = active * factors, slope * factors
            inputs.append(active)
            slopes.append(slope)
        output = inputs[-1] @ self._layers[-1][:-1, 0] + self._layers[-1][-1, 0]
        return expit(output) if self._classifies else output, inputs, slopes


def _learning_rate(config: Config, epoch: int) -> float:
    if config["schedule"] == "cosine":
        return config["learning_rate"] * (1 + math.cos(math.pi * epoch / STEPS)) / 2
    return config["learning_rate"] * config.get("decay", 1.0) ** epoch


def _train(config: Config, rows: Examples, classifies: bool) -> Iterator[TrainedModel]:
    X, y = rows.X.astype(np.float32), rows.y.astype(np.float32)
    network, rng = _DenseNetwork(config, X.shape[1], classifies), np.random.default_rng(1)
    velocity, squares = np.zeros_like(network.weights), np.zeros_like(network.weights)
    batches, updates = math.ceil(len(y) / config["batch_size"]), 0
    for epoch in range(STEPS):
        rate = _learning_rate(config, epoch)
        for batch in np.array_split(rng.permutation(len(y)), batches):
            gradient, updates = network.gradient(X[batch], y[batch]), updates + 1
            if config["optimizer"] == "sgd":
                velocity = config["momentum"] * velocity + gradient
                network.weights -= rate * velocity
                continue
            velocity += 0.1 * (gradient - velocity)
            squares += (1 - _SQUARES_DECAY) * (gradient * gradient + 1e-16 - squares)
            unbiased = math.sqrt(1 - _SQUARES_DECAY**updates) / (1 - 0.9**updates)
            network.weights -= rate * unbiased * velocity / np.sqrt(squares)
        yield TrainedModel(network.predict, lambda: network.weights.size)


NETWORK = TunedLearner(_space, _train, in_steps=True)
