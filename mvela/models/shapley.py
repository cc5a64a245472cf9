"""Exact SHAP values of regression trees, for some of their columns.

A leaf adds to a column's value its prediction, times (inside - share), times the integral over t
from 0 to 1 of the product of t inside + (1 - t) share over the other columns on its path. There
`inside` is whether the row meets that column's splits, and `share` how much of the training weight
follows them. The integrand is a polynomial, so Gauss-Legendre quadrature is exact.
"""

from collections.abc import Sequence
from typing import Any

import numba
import numpy as np
from scipy.special import roots_sh_legendre

from mvela.models.forest import Forest


def tree_shap(estimators: Sequence[Any], X: np.ndarray, columns: Sequence[int]) -> np.ndarray:
    """The values for the mean of fitted scikit-learn trees, shape (columns, rows)."""
    forest = Forest.from_sklearn(estimators)
    weights = np.concatenate([each.tree_.weighted_n_node_samples for each in estimators])
    parents, inner = np.full(len(weights), -1), np.flatnonzero(forest.children[:, 0] >= 0)
    parents[forest.children[inner]] = inner[:, None]
    longest = min(X.shape[1], max(each.tree_.max_depth for each in estimators))
    rules = np.zeros((longest // 2 + 2, 2, longest // 2 + 1))
    for size in range(1, len(rules)):
        rules[size, :, :size] = roots_sh_legendre(size)
    places = np.full(X.shape[1], -1)
    places[list(columns)] = range(len(columns))
    by_column = np.ascontiguousarray(X.T, dtype=np.float32).astype(float)  # as the trees saw it
    splits = forest.children, forest.columns, forest.thresholds
    sums = _sum_leaves(by_column, places, splits, parents, weights, forest.values[:, 0], rules)
    return sums / len(estimators)


@numba.njit(cache=True, fastmath={"contract"}, error_model="numpy")
def _sum_leaves(
    by_column: np.ndarray,
    places: np.ndarray,
    splits: tuple[np.ndarray, np.ndarray, np.ndarray],
    parents: np.ndarray,
    weights: np.ndarray,
    values: np.ndarray,
    rules: np.ndarray,
) -> np.ndarray:
    width, rows = by_column.shape
    sums, product = np.zeros((places.max() + 1, rows)), np.empty(rows)
    lows, highs, shares = np.empty(width), np.empty(width), np.empty(width)
    for leaf in np.flatnonzero(splits[0][:, 0] < 0):
        path = _trace(leaf, splits, parents, weights, lows, highs, shares)
        wanted = path[places[path] >= 0]
        size = (len(path) + 1) // 2 if len(wanted) else 0
        for point in range(size):
            t, weight = rules[size, :, point]
            product[:] = weight * values[leaf]
            for column in path:
                x, low, high = by_column[column], lows[column], highs[column]
                outside = (1 - t) * shares[column]
                for row in range(rows):
                    product[row] *= outside + t if (low < x[row]) & (x[row] <= high) else outside
            for column in wanted:  # take the column's own factor out again
                x, low, high = by_column[column], lows[column], highs[column]
                gain, loss = (1 - shares[column]) / ((1 - t) * shares[column] + t), -1 / (1 - t)
                total = sums[places[column]]
                for row in range(rows):
                    total[row] += product[row] * (
                        gain if (low < x[row]) & (x[row] <= high) else loss
                    )
    return sums


@numba.njit(cache=True)
def _trace(
    node: Any,
    splits: tuple[np.ndarray, np.ndarray, np.ndarray],
    parents: np.ndarray,
    weights: np.ndarray,
    lows: np.ndarray,
    highs: np.ndarray,
    shares: np.ndarray,
) -> np.ndarray:
    """Fill in each column's interval and share on the way to the root; return those it met."""
    children, columns, thresholds = splits
    lows[:], highs[:], shares[:] = -np.inf, np.inf, 1.0
    while parents[node] >= 0:
        parent = parents[node]
        column = columns[parent]
        if node == children[parent, 0]:
            highs[column] = min(highs[column], thresholds[parent])
        else:
            lows[column] = max(lows[column], thresholds[parent])
        shares[column] *= weights[node] / weights[parent]
        node = parent
    return np.flatnonzero(shares < 1)
