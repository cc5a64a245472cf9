"""Regression trees as plain arrays: storable without pickles, and cheap to call on few rows."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from mvela.core.kernels import kernel
from mvela.models.small_trees import grow_nodes

_MOST_NUMPY_CELLS = 1_000_000  # rows times columns times trees; beyond it scikit-learn is faster


@dataclass(frozen=True, eq=False)
class Forest:
    """The nodes of all trees, end to end, numbered so that children follow their parent.

    A row starts at a tree's root. At each node it goes to the first child if its value in the
    node's column is at most the threshold, and else to the second. It ends at a leaf, whose
    children are -1, and whose values are the tree's prediction.
    """

    roots: np.ndarray  # (trees,)
    children: np.ndarray  # (nodes, 2)
    columns: np.ndarray  # (nodes,)
    thresholds: np.ndarray  # (nodes,)
    values: np.ndarray  # (nodes, outputs)

    @classmethod
    def from_sklearn(cls, estimators: Sequence[Any]) -> "Forest":
        """Copy fitted scikit-learn regression trees."""
        trees = [estimator.tree_ for estimator in estimators]
        sizes = [tree.node_count for tree in trees]
        roots = np.cumsum([0, *sizes[:-1]])
        children = np.vstack([np.c_[tree.children_left, tree.children_right] for tree in trees])
        # Each tree numbers its nodes from 0, so its children are shifted by its root. A leaf has a
        # negative column in scikit-learn, and gets 0 here so that every index is valid.
        return cls(
            roots=roots,
            children=np.where(children < 0, -1, children + np.repeat(roots, sizes)[:, None]),
            columns=np.concatenate([tree.feature for tree in trees]).clip(min=0),
            thresholds=np.concatenate([tree.threshold for tree in trees]),
            values=np.vstack([tree.value[:, :, 0] for tree in trees]),
        )

    def is_sound(self, inputs: int, outputs: int) -> bool:
        """Whether every path stays within the arrays and ends at a leaf.

        The compiled descent checks no index, so a forest from a file must pass this first.
        """
        nodes = len(self.thresholds)
        shapes = (self.children.shape, self.columns.shape, self.thresholds.shape, self.values.shape)
        kinds = "".join(array.dtype.kind for array in vars(self).values())
        if shapes != ((nodes, 2), (nodes,), (nodes,), (nodes, outputs)) or kinds != "iiiff":
            return False
        # A path that only ever moves to later nodes cannot run in a circle.
        onward = (self.children > np.arange(nodes)[:, None]) & (self.children < nodes)
        return bool(
            self.roots.ndim == 1
            and len(self.roots) > 0
            and ((self.roots >= 0) & (self.roots < nodes)).all()
            and (onward.all(axis=1) | (self.children == -1).all(axis=1)).all()
            and ((self.columns >= 0) & (self.columns < inputs)).all()
        )

    def leaves(self, X: np.ndarray) -> np.ndarray:
        """Return the node at which each row ends in each tree, shape (rows, trees)."""
        rows = np.ascontiguousarray(X, dtype=np.float32)  # the precision that the trees split at
        return _descend(rows, self.roots, self.children, self.columns, self.thresholds)

    def predict_each(self, X: np.ndarray) -> np.ndarray:
        """Return every tree's prediction, shape (rows, trees, outputs)."""
        return self.values[self.leaves(X)]


def extra_trees(
    X: np.ndarray,
    y: np.ndarray,
    trees: int,
    seed: int | None,
    bootstrap: bool = False,
    **settings: Any,
) -> tuple[Forest, np.ndarray]:
    """Fit extremely randomised trees (Geurts et al. 2006).

    They are the very trees of scikit-learn's `ExtraTreesRegressor` with this seed and these
    settings. They are fitted one by one, since on small tables the ensemble spends most of its time
    on cloning and checking them.

    Returns
    -------
    forest : Forest
    draws : ndarray of shape (rows, trees)
        How often each row is in each tree's bootstrap sample; 1 throughout without `bootstrap`.
    """
    from sklearn import config_context
    from sklearn.tree import ExtraTreeRegressor

    X, y = np.asarray(X, dtype=np.float32), np.reshape(y, (len(X), -1))
    state, draws, grown = np.random.RandomState(seed), np.ones((trees, len(X))), []
    with config_context(skip_parameter_validation=True):
        # As in the ensemble, each tree has a seed that starts both its sample and its splits.
        for weights, tree_seed in zip(draws, state.randint(2**31 - 1, size=trees), strict=True):
            if bootstrap:
                state.seed(tree_seed)
                weights[:] = np.bincount(state.randint(len(X), size=len(X)), minlength=len(X))
            state.seed(tree_seed)
            tree = ExtraTreeRegressor(random_state=state, **settings)
            grown.append(tree.fit(X, y, weights if bootstrap else None, check_input=False))
    return Forest.from_sklearn(grown), draws.T


class BaggedForest:
    """Extremely randomised trees on bootstrap samples, with out-of-bag predictions.

    A row is out of bag for the trees that did not draw it, about 37 % of them. `held_out` is their
    mean prediction for each training row, which judges the forest without a second fit.
    """

    def __init__(self, X: np.ndarray, y: np.ndarray, trees: int, seed: int | None) -> None:
        if X.size * trees > _MOST_NUMPY_CELLS:
            self._forest, draws = extra_trees(X, y, trees, seed, bootstrap=True, min_samples_leaf=2)
        else:
            rng = np.random.default_rng(seed)
            draws = rng.multinomial(len(X), np.full(len(X), 1 / len(X)), trees).T
            self._forest = Forest(np.arange(trees), *grow_nodes(X, y, draws, rng))
        self._out_of_bag = draws == 0
        self.held_out = self.predict_unseen(X, slice(None))

    def predict_each(self, X: np.ndarray) -> np.ndarray:
        """Return every tree's prediction, shape (rows, trees)."""
        return self._forest.predict_each(X)[:, :, 0]

    def predict_unseen(self, X: np.ndarray, rows: np.ndarray | slice) -> np.ndarray:
        """Predict row i of X by the trees for which the training row `rows[i]` is out of bag.

        So a changed copy of a training row is predicted by trees that do not know the original.
        If every tree drew that row, the prediction is 0.
        """
        unseen = self._out_of_bag[rows]
        return (self.predict_each(X) * unseen).sum(axis=1) / unseen.sum(axis=1).clip(min=1)


@kernel(steps=lambda X, roots, *_: 20 * len(X) * len(roots))
def _descend(
    X: np.ndarray,
    roots: np.ndarray,
    children: np.ndarray,
    columns: np.ndarray,
    thresholds: np.ndarray,
) -> np.ndarray:
    """Return the leaf that each row reaches in each tree, shape (rows, trees)."""
    leaves = np.empty((len(X), len(roots)), dtype=np.int64)
    for tree in range(len(roots)):
        for row in range(len(X)):
            node = roots[tree]
            while children[node, 0] >= 0:
                node = children[node, int(X[row, columns[node]] > thresholds[node])]
            leaves[row, tree] = node
    return leaves
