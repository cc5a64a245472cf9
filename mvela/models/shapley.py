"""Exact SHAP values of regression trees, for some of their columns.

A column's SHAP value is what knowing it adds to the prediction, averaged over all orders in which
the columns could become known. At a split on an unknown column, a row goes both ways, in the
proportions of the training data (path-dependent TreeSHAP; Lundberg et al. 2020).

The values are a sum over the leaves. For one leaf and one row, the notation is:

    v         the leaf's prediction
    inside_c  1 if the row satisfies all splits on column c on the path to the leaf, and else 0
    share_c   the share of the training weight that follows those splits

The leaf's part of the prediction is v times a factor for each column on its path: inside_c if the
column is known, and share_c if not. Averaging over orders is the same as letting each other column
be known with the probability t, and averaging over t. So the leaf adds to the value of column j

    v (inside_j - share_j) integral from 0 to 1 of product over c != j of factor_c(t) dt,
    where factor_c(t) = t inside_c + (1 - t) share_c.

With m columns on the path, the integrand is a polynomial of degree m - 1, so Gauss-Legendre
quadrature with (m + 1) // 2 points is exact.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
from scipy.special import roots_sh_legendre

from mvela.core.kernels import compiled
from mvela.models.forest import Forest


def tree_shap(estimators: Sequence[Any], X: np.ndarray, columns: Sequence[int]) -> np.ndarray:
    """Return the SHAP values of the mean of fitted scikit-learn trees, shape (columns, rows)."""
    forest = Forest.from_sklearn(estimators)
    weights = np.concatenate([each.tree_.weighted_n_node_samples for each in estimators])
    parents, inner = np.full(len(weights), -1), np.flatnonzero(forest.children[:, 0] >= 0)
    parents[forest.children[inner]] = inner[:, None]
    longest = min(X.shape[1], max(each.tree_.max_depth for each in estimators))
    # quadrature[m] holds the m points in (0, 1) and their weights, padded with zeros.
    quadrature = np.zeros((longest // 2 + 2, 2, longest // 2 + 1))
    for size in range(1, len(quadrature)):
        quadrature[size, :, :size] = roots_sh_legendre(size)
    slots = np.full(X.shape[1], -1)  # where each column is in the result; -1 is nowhere
    slots[list(columns)] = range(len(columns))
    by_column = np.ascontiguousarray(X.T, dtype=np.float32).astype(float)  # as the trees saw it
    splits = forest.children, forest.columns, forest.thresholds
    sums = _sum_leaves(by_column, slots, splits, parents, weights, forest.values[:, 0], quadrature)
    return sums / len(estimators)


@compiled(fastmath={"contract"}, error_model="numpy")
def _sum_leaves(
    by_column: np.ndarray,
    slots: np.ndarray,
    splits: tuple[np.ndarray, np.ndarray, np.ndarray],
    parents: np.ndarray,
    weights: np.ndarray,
    values: np.ndarray,
    quadrature: np.ndarray,
) -> np.ndarray:
    """Add up the formula above over all leaves of all trees, for all rows at once."""
    width, rows = by_column.shape
    sums, product = np.zeros((slots.max() + 1, rows)), np.empty(rows)
    lows, highs, shares = np.empty(width), np.empty(width), np.empty(width)
    for leaf in np.flatnonzero(splits[0][:, 0] < 0):
        path = _trace_path(leaf, splits, parents, weights, lows, highs, shares)
        wanted = path[slots[path] >= 0]
        size = (len(path) + 1) // 2 if len(wanted) else 0
        for point in range(size):
            t, weight = quadrature[size, :, point]
            # The product over all columns of the path is computed once for each t.
            product[:] = weight * values[leaf]
            for column in path:
                x, low, high = by_column[column], lows[column], highs[column]
                outside = (1 - t) * shares[column]
                for row in range(rows):
                    product[row] *= outside + t if (low < x[row]) & (x[row] <= high) else outside
            # Each wanted column then swaps its own factor for (inside - share). The ratio of the
            # two is `if_inside` for a row that is inside, and `if_outside` for any other.
            for column in wanted:
                x, low, high = by_column[column], lows[column], highs[column]
                if_inside = (1 - shares[column]) / ((1 - t) * shares[column] + t)
                if_outside = -1 / (1 - t)
                total = sums[slots[column]]
                for row in range(rows):
                    inside = (low < x[row]) & (x[row] <= high)
                    total[row] += product[row] * (if_inside if inside else if_outside)
    return sums


@compiled()
def _trace_path(
    node: Any,
    splits: tuple[np.ndarray, np.ndarray, np.ndarray],
    parents: np.ndarray,
    weights: np.ndarray,
    lows: np.ndarray,
    highs: np.ndarray,
    shares: np.ndarray,
) -> np.ndarray:
    """Walk from a leaf to its root, and return the columns that are split on the way.

    It fills in `shares`, and the interval (low, high] in which a row is inside for each column.
    """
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
