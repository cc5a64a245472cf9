"""Extremely randomised trees in NumPy, for tables so small that importing scikit-learn dominates.

The rule is that of its `ExtraTreeRegressor(min_samples_leaf=2)`: a node draws one threshold for
each column, and takes the split that leaves the least squared error. All trees grow together, one
level at a time. An entry is a training row in one tree, and the entries are sorted by their node.
"""

import numpy as np
from scipy.sparse import csr_array


def grow_nodes(
    X: np.ndarray, y: np.ndarray, draws: np.ndarray, rng: np.random.Generator
) -> list[np.ndarray]:
    """Return a `Forest`'s children, columns, thresholds and values; the roots are its first nodes.

    `draws`, of shape (rows, trees), says how often each row is in each tree's sample.
    """
    nodes, rows = np.nonzero(draws.T)
    sums = np.array([np.ones(len(rows)), draws[rows, nodes], draws[rows, nodes] * y[rows]])
    X, levels, grown = np.asarray(X, dtype=np.float32), [], 0
    while len(rows):
        x, entries, edges = X[rows], np.arange(len(rows)), np.r_[0, np.bincount(nodes).cumsum()]
        cuts = rng.uniform(np.minimum.reduceat(x, edges[:-1]), np.maximum.reduceat(x, edges[:-1]))
        above = x > cuts[nodes]
        # The count, the weight and the weighted y of each node's entries: (3, nodes, columns).
        whole = np.add.reduceat(sums, edges[:-1], axis=1)[:, :, None]
        right = np.array([csr_array((row, entries, edges)) @ above for row in sums])
        gains = sum(total**2 / weight.clip(min=1) for _, weight, total in (whole - right, right))
        gains *= rng.uniform(1, 1 + 1e-12, cuts.shape)  # or the first column would win every tie
        gains[np.minimum(whole[0] - right[0], right[0]) < 2] = -1
        columns, splits = gains.argmax(axis=1), gains.max(axis=1) >= 0

        grown, first_child = grown + len(cuts), 2 * (splits.cumsum() - 1)
        children = np.where(splits[:, None], grown + first_child[:, None] + [0, 1], -1)
        levels.append((children, columns, cuts[np.arange(len(cuts)), columns], whole[2] / whole[1]))
        child = first_child[nodes] + above[entries, columns[nodes]]
        kept = entries[splits[nodes]][child[splits[nodes]].argsort(kind="stable")]
        nodes, rows, sums = child[kept], rows[kept], sums[:, kept]
    return [np.concatenate(arrays) for arrays in zip(*levels, strict=True)]
