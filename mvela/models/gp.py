"""Gaussian-process regression with a Matérn 5/2 kernel, automatic relevance and learned noise."""

import math
from typing import NamedTuple

import numpy as np
from scipy import optimize
from scipy.linalg import lapack

# Centres and widths of the normal priors on the logs. The length grows with the root of the number
# of parameters, as distances do (Hvarfner et al. 2024).
_LENGTH, _SIGNAL, _NOISE = (math.log(0.5), 1.0), (0.0, 1.0), (-6.0, 2.0)
_ITERATIONS = 15
_BOUNDS = (-4.0, 4.0), (-3.0, 5.0), (-13.0, 1.0)  # of the logs of lengths, signal and noise


class Hyper(NamedTuple):
    """Each group's length scale, and the variances of signal and noise."""

    lengths: np.ndarray
    signal: float
    noise: float

    @classmethod
    def from_logs(cls, logs: np.ndarray) -> "Hyper":
        return cls(np.exp(logs[:-2]), math.exp(logs[-2]), math.exp(logs[-1]))

    @property
    def logs(self) -> np.ndarray:
        return np.log([*self.lengths, self.signal, self.noise])


class GaussianProcess:
    """The posterior, given standardised values. Columns of one group share a length scale.

    `additive` is the size of an added, smooth effect of each column alone, which few points
    suffice to learn.
    """

    def __init__(
        self, X: np.ndarray, y: np.ndarray, groups: np.ndarray, hyper: Hyper, additive: float = 0.0
    ) -> None:
        self.hyper, self._scales = hyper, 1 / hyper.lengths[groups]
        self._X, self._y = X * self._scales, y
        self._additive, self._effects = additive, _effects(X, len(hyper.lengths), additive)
        covariance = self._covariance(X)[0]
        self._whitener = lapack.dtrtri(_cholesky(covariance, hyper.noise), lower=True)[0]
        ones, values = self._whitener.sum(axis=1), self._whitener @ y
        self.mean = ones @ values / (ones @ ones + 1)
        self._weights = (values - self.mean * ones) @ self._whitener

    def predict(self, X: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The mean and the standard deviation of the function, without the noise."""
        cross, prior = self._covariance(X)
        whitened = cross @ self._whitener.T
        variance = prior - np.einsum("ij,ij->i", whitened, whitened)
        return self.mean + cross @ self._weights, np.sqrt(np.maximum(variance, 1e-12))

    def predict_mean(self, X: np.ndarray) -> np.ndarray:
        return self.mean + self._covariance(X)[0] @ self._weights

    def fitted(self) -> np.ndarray:
        """The mean at the training points."""
        return self._y - self.hyper.noise * self._weights

    def leave_one_out(self) -> np.ndarray:
        """Each training value as predicted from the others, at the same hyperparameters."""
        return self._y - self._weights / np.einsum("ij,ij->j", self._whitener, self._whitener)

    def _covariance(self, X: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """With the training points, and of each row with itself."""
        effects, signal = _effects(X, len(self.hyper.lengths), self._additive), self.hyper.signal
        cross = signal * _matern(_distances(X * self._scales, self._X))
        cross += effects @ self._effects.T
        return cross, signal + np.einsum("ij,ij->i", effects, effects)


def fit_hyper(
    X: np.ndarray,
    y: np.ndarray,
    groups: np.ndarray,
    start: Hyper | None = None,
    additive: float = 0.0,
) -> Hyper:
    """The most probable hyperparameters under log-normal priors, for columns about 1 wide."""
    count = groups.max() + 1
    centres, widths = np.transpose([_LENGTH] * count + [_SIGNAL, _NOISE])
    centres[:count] += math.log(count) / 2
    effects = _effects(X, count, additive)
    fixed = 1 + effects @ effects.T

    def objective(logs: np.ndarray) -> tuple[float, np.ndarray]:
        loss, gradient = negative_log_likelihood(X, y, groups, Hyper.from_logs(logs), fixed)
        away = (logs - centres) / widths
        return loss + away @ away / 2, gradient + away / widths

    found = optimize.minimize(
        objective,
        centres if start is None else start.logs,
        jac=True,
        method="L-BFGS-B",
        bounds=[_BOUNDS[0]] * count + [*_BOUNDS[1:]],
        options={"maxiter": _ITERATIONS, "ftol": 1e-3},
    )
    return Hyper.from_logs(found.x)


def negative_log_likelihood(
    X: np.ndarray, y: np.ndarray, groups: np.ndarray, hyper: Hyper, fixed: np.ndarray | float = 1
) -> tuple[float, np.ndarray]:
    """Up to a constant, and its gradient by `Hyper.logs`.

    `fixed` is the covariance that is not tuned; 1 is that of a mean with a standard normal prior.
    """
    scaled = X / hyper.lengths[groups]
    r = _distances(scaled, scaled)
    covariance = hyper.signal * _matern(r)
    lower = _cholesky(covariance + fixed, hyper.noise)
    whitener = lapack.dtrtri(lower, lower=True)[0]
    inverse = whitener.T @ whitener
    weights = inverse @ y
    sensitivity = (inverse - np.outer(weights, weights)) / 2  # of the loss to each covariance
    slopes = sensitivity * covariance * (1 + r) / (3 + r * (3 + r))
    by_column = 10 * (
        slopes.sum(axis=0) @ scaled**2 - np.einsum("ij,ij->j", scaled, slopes @ scaled)
    )
    others = np.vdot(sensitivity, covariance), hyper.noise * np.trace(sensitivity)
    loss = y @ weights / 2 + np.log(lower.diagonal()).sum()
    return loss, np.append(np.bincount(groups, by_column), others)


def _effects(X: np.ndarray, parameters: int, additive: float) -> np.ndarray:
    """cos(k pi x) / k of each column for k = 1, 2, 3, with a deviation near `additive` in all."""
    first = np.cos(np.pi * X) if additive else X[:, :0]
    square = first * first
    waves = np.concatenate([first, square - 1 / 2, first * (4 / 3 * square - 1)], axis=1)
    return waves * (additive / math.sqrt(parameters))


def _distances(A: np.ndarray, B: np.ndarray) -> np.ndarray:
    """Euclidean, times the root of 5."""
    squares = A @ (-10 * B.T)
    squares += 5 * np.einsum("ij,ij->i", A, A)[:, None]
    squares += 5 * np.einsum("ij,ij->i", B, B)
    return np.sqrt(np.abs(squares, out=squares), out=squares)


def _matern(r: np.ndarray) -> np.ndarray:
    values = r / 3
    values += 1
    values *= r
    values += 1
    values *= np.exp(-r)
    return values


def _cholesky(covariance: np.ndarray, noise: float) -> np.ndarray:
    return np.linalg.cholesky(covariance + noise * np.eye(len(covariance)))
