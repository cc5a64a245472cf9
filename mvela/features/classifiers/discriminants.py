"""Cross-validation of linear, quadratic and mixture discriminant analysis for two classes.

Each fold is first whitened within the span of its training rows. That removes dependent columns,
and it makes the total scatter known, so that a pooled covariance follows from the means alone.
"""

import math

import numpy as np

from mvela.core.kernels import compiled
from mvela.features.classifiers.kmeans import cluster
from mvela.features.classifiers.matrices import affine, column_maxima, inner, row_sums

CLASSIFIERS = ("lda", "qda", "mda")
_SINGULAR = 1e-10  # a variance, as a share of the total, that counts as none
# The variance given to a direction that has none. With much less, a class that lies within one
# category would claim all of that category's rows, and do worse than guessing.
_FILL = 0.5
_DOUBTFUL_PIVOT = 1e-4  # rounding can lift a pivot of 0 far above _SINGULAR
_TIE = 1e-9


@compiled()
def cross_validate(
    columns: np.ndarray,
    low: np.ndarray,
    fold_of: np.ndarray,
    needed: np.ndarray,
    draws: np.ndarray,
    rounds: int,
) -> np.ndarray:
    """Return the mean error rate over the folds for each of the `needed` CLASSIFIERS.

    `draws` holds a uniform number for each fold, class and mixture component.
    """
    folds = fold_of.max() + 1
    errors, group = np.zeros(3), np.empty(len(low), np.int64)
    for fold in range(folds):
        for i in range(len(low)):
            group[i] = 2 if fold_of[i] == fold else 0 if low[i] else 1
        lows, highs, tests = _whiten(
            _take(columns, group, 0), _take(columns, group, 1), _take(columns, group, 2)
        )
        for classifier in range(3):
            if not needed[classifier]:
                continue
            if lows.size == 0 or highs.size == 0:  # nothing to learn from but the shares
                odds = np.full(tests.shape[1], float(lows.shape[1] - highs.shape[1]))
            elif classifier == 1:
                odds = _log_density(lows, tests)
                against = _log_density(highs, tests)
                for i in range(len(odds)):
                    odds[i] -= against[i]
            else:
                mixed = classifier == 2
                size = draws.shape[2] if mixed else 1
                in_low = cluster(lows, draws[fold, 0][:size])
                in_high = cluster(highs, draws[fold, 1][:size])
                odds = _mixture_odds(lows, highs, in_low, in_high, rounds if mixed else 1, tests)
            tested = wrong = 0
            for i in range(len(low)):
                if group[i] == 2:
                    wrong += (odds[tested] > _TIE) != low[i]
                    tested += 1
            errors[classifier] += wrong / tested / folds
    return errors


@compiled()
def _take(columns: np.ndarray, group: np.ndarray, which: int) -> np.ndarray:
    rows, count = np.empty(len(group), np.uint64), 0
    for i in range(len(group)):
        rows[count] = i
        count += group[i] == which
    points = np.empty((len(columns), count))
    for j in range(len(columns)):
        for i in range(count):
            points[j, i] = columns[j, rows[i]]
    return points


@compiled()
def _whiten(
    lows: np.ndarray, highs: np.ndarray, tests: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Map the points so that the training ones have mean 0 and the identity as covariance."""
    d, count = len(lows), lows.shape[1] + highs.shape[1]
    mean, other_sums = row_sums(lows), row_sums(highs)
    scatter, other_scatter = inner(lows, lows), inner(highs, highs)
    for j in range(d):
        mean[j] = (mean[j] + other_sums[j]) / count
        for k in range(j + 1):
            scatter[j, k] += other_scatter[j, k] - count * mean[j] * mean[k]
            scatter[k, j] = scatter[j, k]
    spreads, directions = np.linalg.eigh(scatter)
    rank = 0
    while rank < d and spreads[d - 1 - rank] > _SINGULAR * max(spreads[d - 1], 1.0):
        rank += 1
    weights, offsets = np.empty((rank, d)), np.zeros(rank)
    for k in range(rank):
        for j in range(d):
            weights[k, j] = directions[j, d - 1 - k] * math.sqrt((count - 1) / spreads[d - 1 - k])
            offsets[k] -= weights[k, j] * mean[j]
    return (
        affine(weights, offsets, lows),
        affine(weights, offsets, highs),
        affine(weights, offsets, tests),
    )


@compiled()
def _inverse_factor(covariance: np.ndarray) -> np.ndarray:
    """The inverse of the Cholesky factor, from the lower triangle, which this may change."""
    r = len(covariance)
    inverse, row = np.zeros((r, r)), np.empty(r)
    j, checked = 0, False
    while j < r:
        pivot = covariance[j, j]
        for k in range(j):  # row j of the factor itself
            row[k] = 0.0
            for i in range(k + 1):
                row[k] += inverse[k, i] * covariance[j, i]
            pivot -= row[k] ** 2
        if pivot < _DOUBTFUL_PIVOT and not checked:
            _fill_null_space(covariance)
            j, checked = 0, True
            continue
        inverse[j] = 0.0
        inverse[j, j] = 1 / math.sqrt(max(pivot, _SINGULAR))
        for k in range(j):
            for i in range(k + 1):
                inverse[j, i] -= row[k] * inverse[j, j] * inverse[k, i]
        j += 1
    return inverse


@compiled()
def _fill_null_space(covariance: np.ndarray) -> None:
    spreads, directions = np.linalg.eigh(covariance)
    for k in range(len(spreads)):
        if spreads[k] < _SINGULAR:
            for j in range(len(spreads)):
                for i in range(j + 1):
                    covariance[j, i] += _FILL * directions[j, k] * directions[i, k]


@compiled()
def _log_density(points: np.ndarray, tests: np.ndarray) -> np.ndarray:
    """At each test, the log of the points' count times the density of their Gaussian."""
    r, count = points.shape
    sums, covariance = row_sums(points), inner(points, points)
    for j in range(r):
        for k in range(r):
            covariance[j, k] = (covariance[j, k] - sums[j] * sums[k] / count) / max(count - 1, 1)
    inverse = _inverse_factor(covariance)
    offsets = np.zeros(r)
    for j in range(r):
        for k in range(r):
            offsets[j] -= inverse[j, k] * sums[k] / count
    standard = affine(inverse, offsets, tests)
    density = np.full(tests.shape[1], math.log(count))
    for j in range(r):
        height = math.log(inverse[j, j])
        for i in range(len(density)):
            density[i] += height - standard[j, i] ** 2 / 2
    return density


@compiled(fastmath={"contract"})
def _exp(x: float) -> float:
    """exp(x) for x <= 0, to 1e-13. Unlike the library's, it compiles to vector instructions."""
    small, value = max(x, -40.0) / 256, 1.0
    for order in range(7, 0, -1):
        value = 1 + value * small * (1 / order)
    for _ in range(8):
        value *= value
    return value


@compiled(error_model="numpy")
def _softmax(scores: np.ndarray) -> np.ndarray:
    """Turn each column of log weights into shares, in place."""
    highest, totals = column_maxima(scores), np.zeros(scores.shape[1])
    for k in range(len(scores)):
        for i in range(len(totals)):
            scores[k, i] = _exp(scores[k, i] - highest[i])
            totals[i] += scores[k, i]
    for k in range(len(scores)):
        for i in range(len(totals)):
            scores[k, i] /= totals[i]
    return scores


@compiled()
def _mixture_odds(
    lows: np.ndarray,
    highs: np.ndarray,
    in_low: np.ndarray,
    in_high: np.ndarray,
    rounds: int,
    tests: np.ndarray,
) -> np.ndarray:
    """Fit Gaussians with one covariance by EM. Returns how much likelier each test is low."""
    size = len(in_low)
    weights, offsets = _discriminants(lows, highs, in_low, in_high)
    for _ in range(rounds - 1):
        in_low = _softmax(affine(weights[:size], offsets[:size], lows))
        in_high = _softmax(affine(weights[size:], offsets[size:], highs))
        weights, offsets = _discriminants(lows, highs, in_low, in_high)
    shares, odds = _softmax(affine(weights, offsets, tests)), np.zeros(tests.shape[1])
    for k in range(size):
        for i in range(len(odds)):
            odds[i] += shares[k, i] - shares[size + k, i]
    return odds


@compiled()
def _discriminants(
    lows: np.ndarray, highs: np.ndarray, in_low: np.ndarray, in_high: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Each component's log of mass times density, as a linear function up to a shared term."""
    r, size, count = len(lows), len(in_low), lows.shape[1] + highs.shape[1]
    means, offsets = np.zeros((2 * size, r)), np.full(2 * size, -np.inf)
    covariance, degrees = np.zeros((r, r)), max(count - 2 * size, 1)
    for first, members, points in ((0, in_low, lows), (size, in_high, highs)):
        sums, masses = inner(members, points), row_sums(members)
        for k in range(size):
            if masses[k] > _TIE:
                offsets[first + k] = math.log(masses[k])
                for j in range(r):
                    means[first + k, j] = sums[k, j] / masses[k]
                    for i in range(j + 1):
                        covariance[j, i] -= sums[k, j] * means[first + k, i] / degrees
    for j in range(r):
        covariance[j, j] += (count - 1) / degrees
    inverse = _inverse_factor(covariance)
    standard = inner(means, inverse)
    for k in range(2 * size):
        for j in range(r):
            offsets[k] -= standard[k, j] ** 2 / 2
    return affine(standard, np.zeros(2 * size), inverse), offsets
