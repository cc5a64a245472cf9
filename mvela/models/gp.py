"""Gaussian-process regression with a Matérn 5/2 kernel, automatic relevance and learned noise.

Notation, for n training points and d columns:

    X        (n, d)  the training points, with columns about 1 wide
    y        (n,)    their values, standardised
    groups   (d,)    the parameter of each column; the columns of one parameter share a length scale
    z        (d,)    a point with each column divided by its length scale
    r                the scaled distance of two points, sqrt(5) |z - z'|
    e(x)     (3 d,)  cosine waves of each column of a point; see `_additive_basis`
    K        (n, n)  the covariance of the observed values
    L        (n, n)  its lower Cholesky factor, so that K = L L^T; `whitener` is the inverse of L
    alpha    (n,)    K^-1 (y - mean), which the code calls `weights`

The model is y = mean + f(x) + an independent error with the variance `noise`. The constant mean has
a standard normal prior, and f has the covariance

    k(x, x') = signal (1 + r + r^2 / 3) exp(-r) + e(x) . e(x').

The second term is optional. It adds a smooth effect of each column alone, which few points suffice
to learn. The formulas follow Rasmussen and Williams (2006), Gaussian Processes for Machine
Learning, chapters 2 and 5.
"""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy import optimize
from scipy.linalg import lapack

# The centre and the width of the normal prior on the logarithm of each kernel parameter.
_LENGTH_PRIOR, _SIGNAL_PRIOR, _NOISE_PRIOR = (0.0, 1.0), (0.0, 1.0), (-6.0, 2.0)
_ITERATIONS = 15
_WAVES = 192  # in a random function
_BOUNDS = (-4.0, 4.0), (-3.0, 5.0), (-13.0, 1.0)  # of the logs of lengths, signal and noise


class GpKernel(NamedTuple):
    """The length scale of each group of columns, and the variances of the signal and the noise."""

    lengths: np.ndarray
    signal: float
    noise: float

    @classmethod
    def from_logs(cls, logs: np.ndarray) -> "GpKernel":
        return cls(np.exp(logs[:-2]), math.exp(logs[-2]), math.exp(logs[-1]))

    @property
    def logs(self) -> np.ndarray:
        """The vector in which they are optimised: the logarithms of all, in the order above."""
        return np.log([*self.lengths, self.signal, self.noise])


class GaussianProcess:
    """The posterior of the model, given its kernel parameters.

    `additive` is about the standard deviation of the additive term; at 0 there is none.
    """

    def __init__(
        self,
        X: np.ndarray,
        y: np.ndarray,
        groups: np.ndarray,
        kernel: GpKernel,
        additive: float = 0.0,
    ) -> None:
        self.kernel, self._scales = kernel, 1 / kernel.lengths[groups]
        self._X, self._y = X * self._scales, y
        self._additive, self._basis = additive, _additive_basis(X, len(kernel.lengths), additive)
        covariance = self._covariance(X)[0]
        self._whitener = lapack.dtrtri(_cholesky(covariance, kernel.noise), lower=True)[0]
        # The posterior of the constant is centred at 1 . K^-1 y / (1 . K^-1 1 + 1). The last 1 is
        # the precision of its prior. `ones` is L^-1 1, and `values` is L^-1 y.
        ones, values = self._whitener.sum(axis=1), self._whitener @ y
        self.mean = ones @ values / (ones @ ones + 1)
        self._weights = (values - self.mean * ones) @ self._whitener

    def predict(self, X: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return the mean and the standard deviation of the function at each row, without noise.

        With c the covariances of a point x with the training points, the mean is
        `self.mean` + c . alpha, and the variance is k(x, x) - |L^-1 c|^2. The variance takes the
        constant mean as known.
        """
        cross, prior = self._covariance(X)
        whitened = cross @ self._whitener.T
        variance = prior - np.einsum("ij,ij->i", whitened, whitened)
        return self.mean + cross @ self._weights, np.sqrt(np.maximum(variance, 1e-12))

    def predict_mean(self, X: np.ndarray) -> np.ndarray:
        """Return the mean alone, which takes n operations a row instead of n^2."""
        return self.mean + self._covariance(X)[0] @ self._weights

    def fitted(self) -> np.ndarray:
        """Return the mean at the training points, which simplifies to y - noise alpha."""
        return self._y - self.kernel.noise * self._weights

    def leave_one_out(self) -> np.ndarray:
        """Predict each training value from the others, as y_i - alpha_i / (K^-1)_ii.

        The kernel parameters and the constant mean stay those of all points.
        """
        return self._y - self._weights / np.einsum("ij,ij->j", self._whitener, self._whitener)

    def draw_functions(
        self, count: int, rng: np.random.Generator
    ) -> Callable[[np.ndarray], np.ndarray]:
        """Draw functions from the posterior. The result evaluates them, shape (rows, count).

        A draw g of the prior is a sum of random cosine waves, whose frequencies follow the spectrum
        of the Matérn kernel, which is Student's t with 5 degrees of freedom. With e for a draw of
        the noise, mean + g(x) + c . K^-1 (y - mean - g(X) - e) is then a draw of the posterior
        (Wilson et al. 2020).
        """
        frequencies = rng.standard_normal((len(self._scales), _WAVES))
        frequencies /= np.sqrt(rng.chisquare(5, _WAVES) / 5)
        phases = rng.uniform(0, 2 * np.pi, _WAVES)
        heights = rng.normal(0, math.sqrt(2 * self.kernel.signal / _WAVES), (_WAVES, count))
        effects = rng.standard_normal((self._basis.shape[1], count))

        def prior(scaled: np.ndarray, basis: np.ndarray) -> np.ndarray:
            angles = (scaled @ frequencies + phases).astype(np.float32)  # for a quicker cosine
            return np.cos(angles) @ heights + basis @ effects

        errors = rng.normal(0, math.sqrt(self.kernel.noise), (len(self._X), count))
        whitened = self._whitener @ (prior(self._X, self._basis) + errors)
        weights = self._weights[:, None] - self._whitener.T @ whitened

        def functions(X: np.ndarray) -> np.ndarray:
            basis = _additive_basis(X, len(self.kernel.lengths), self._additive)
            return self.mean + prior(X * self._scales, basis) + self._covariance(X)[0] @ weights

        return functions

    def _covariance(self, X: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return k between each row and each training point, and between each row and itself."""
        basis = _additive_basis(X, len(self.kernel.lengths), self._additive)
        cross = self.kernel.signal * _matern(_distances(X * self._scales, self._X))
        cross += basis @ self._basis.T
        return cross, self.kernel.signal + np.einsum("ij,ij->i", basis, basis)


def fit_kernel(
    X: np.ndarray,
    y: np.ndarray,
    groups: np.ndarray,
    start: GpKernel | None = None,
    additive: float = 0.0,
    length: float = 0.5,
) -> GpKernel:
    """Find the most probable kernel parameters under log-normal priors.

    The search is short, and begins at `start` or else at the centres of the priors. `length`
    is the length scale that is expected of a single parameter.
    """
    count = groups.max() + 1
    centres, widths = np.transpose([_LENGTH_PRIOR] * count + [_SIGNAL_PRIOR, _NOISE_PRIOR])
    # Distances grow with the root of the number of parameters, so the expected length scale does
    # too (Hvarfner et al. 2024).
    centres[:count] += math.log(length) + math.log(count) / 2
    basis = _additive_basis(X, count, additive)
    fixed = 1 + basis @ basis.T  # the covariance of the constant mean and of the additive term

    def objective(logs: np.ndarray) -> tuple[float, np.ndarray]:
        loss, gradient = negative_log_likelihood(X, y, groups, GpKernel.from_logs(logs), fixed)
        z_scores = (logs - centres) / widths  # each prior adds half of its square to the loss
        return loss + z_scores @ z_scores / 2, gradient + z_scores / widths

    found = optimize.minimize(
        objective,
        centres if start is None else start.logs,
        jac=True,
        method="L-BFGS-B",
        bounds=[_BOUNDS[0]] * count + [*_BOUNDS[1:]],
        options={"maxiter": _ITERATIONS, "ftol": 1e-3},
    )
    return GpKernel.from_logs(found.x)


def negative_log_likelihood(
    X: np.ndarray,
    y: np.ndarray,
    groups: np.ndarray,
    kernel: GpKernel,
    fixed: np.ndarray | float = 1,
) -> tuple[float, np.ndarray]:
    """Return the negative log marginal likelihood, and its gradient by `kernel.logs`.

    Here K = C + fixed + noise I, where C is the Matérn term and `fixed` is the covariance that is
    not tuned. Its default, 1, integrates the constant mean out, so alpha = K^-1 y. Up to a
    constant,

        loss = y . alpha / 2 + sum_i log L_ii.

    Its derivative by the entries of K is the matrix S = (K^-1 - alpha alpha^T) / 2, so that by any
    kernel parameter t is sum_ij S_ij dK_ij / dt. The derivatives of K are

        by log signal:             C
        by log noise:              noise I
        by log length of column c: 5 C_ij (1 + r_ij) / (3 + 3 r_ij + r_ij^2) (z_ic - z_jc)^2.

    The derivative by a group's length scale is the sum of those of its columns.
    """
    scaled = X / kernel.lengths[groups]
    r = _distances(scaled, scaled)
    covariance = kernel.signal * _matern(r)  # C
    lower = _cholesky(covariance + fixed, kernel.noise)
    whitener = lapack.dtrtri(lower, lower=True)[0]
    inverse = whitener.T @ whitener
    weights = inverse @ y
    sensitivity = (inverse - np.outer(weights, weights)) / 2  # S
    # With G for the symmetric `slopes`, the derivative for column c is 5 sum_ij G_ij (z_i - z_j)^2.
    # That equals 10 (sum_ij G_ij z_j^2 - z . G z), which needs no array of shape (n, n, d).
    slopes = sensitivity * covariance * (1 + r) / (3 + r * (3 + r))
    by_column = 10 * (
        slopes.sum(axis=0) @ scaled**2 - np.einsum("ij,ij->j", scaled, slopes @ scaled)
    )
    by_signal_and_noise = np.vdot(sensitivity, covariance), kernel.noise * np.trace(sensitivity)
    loss = y @ weights / 2 + np.log(lower.diagonal()).sum()
    return loss, np.append(np.bincount(groups, by_column), by_signal_and_noise)


def _additive_basis(X: np.ndarray, parameters: int, additive: float) -> np.ndarray:
    """Return e(x) for each row: cos(k pi x) / k of each column, for k = 1, 2 and 3.

    They are scaled so that the additive term has a standard deviation near `additive`.
    """
    first = np.cos(np.pi * X) if additive else X[:, :0]
    square = first * first  # the formulas for multiple angles save two more cosines
    waves = np.concatenate([first, square - 1 / 2, first * (4 / 3 * square - 1)], axis=1)
    return waves * (additive / math.sqrt(parameters))


def _distances(A: np.ndarray, B: np.ndarray) -> np.ndarray:
    """Return r for each row of A and each of B, through |a - b|^2 = |a|^2 + |b|^2 - 2 a . b."""
    squares = A @ (-10 * B.T)
    squares += 5 * np.einsum("ij,ij->i", A, A)[:, None]
    squares += 5 * np.einsum("ij,ij->i", B, B)
    return np.sqrt(np.abs(squares, out=squares), out=squares)  # rounding can give less than 0


def _matern(r: np.ndarray) -> np.ndarray:
    """Return (1 + r + r^2 / 3) exp(-r). Working in place saves temporary matrices."""
    values = r / 3
    values += 1
    values *= r
    values += 1
    values *= np.exp(-r)
    return values


def _cholesky(covariance: np.ndarray, noise: float) -> np.ndarray:
    return np.linalg.cholesky(covariance + noise * np.eye(len(covariance)))
