"""Grow a cost model, and tune how bold it may be on groups that it has not seen."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import product
from typing import Any, NamedTuple

import numpy as np
from scipy.special import stdtrit

from mvela.models.forest import Forest, extra_trees
from mvela.selection.familiarity import Familiarity
from mvela.selection.folds import group_numbers, grouped_folds
from mvela.selection.model import CostModel, made_finite, ranges_of

LEAF_SIZES = (2, 10, 50)
_FAMILIAR_SHARES = (0.99, 0.9, 0.5)  # of the training cases that would count as familiar
_MARGIN_QUANTILES = np.linspace(0.1, 0.9, 9)  # of the predicted gains
_CONFIDENCE = 0.975  # that the best rule pays, by a t-test over groups
_INNER_FOLDS = 5
_INNER_TREES = 25


class Settings(NamedTuple):
    leaf_size: int = 5
    familiar_share: float = _FAMILIAR_SHARES[0]
    margins: Sequence[float] = ()  # by the rank of the solver to displace; by default all 0


def grow(X: np.ndarray, C: np.ndarray, settings: Settings, trees: int, seed: int) -> CostModel:
    """Fit a model that has no names yet."""
    ranges, mean_costs = ranges_of(X), C.mean(axis=0)
    finite = made_finite(X, ranges)
    forest = _forest(finite, C - C[:, [mean_costs.argmin()]], settings.leaf_size, trees, seed)
    known = Familiarity.of(finite, seed)
    radius = known.radius(settings.familiar_share)
    margins = np.zeros(len(mean_costs))
    margins[_best_first(C)[: len(settings.margins)]] = settings.margins
    return CostModel([], [], mean_costs, ranges, forest, margins, known, radius)


def tune(
    X: np.ndarray, C: np.ndarray, groups: object, leaf_sizes: Sequence[int], trees: int, seed: int
) -> Settings:
    """Choose the leaf size that predicts held-out groups best, then when to act on it.

    A portfolio may lack the best solvers. So each solver gets the margin that suits a portfolio of
    itself and all that are worse on average.
    """
    true = np.empty_like(C)
    predicted = {size: np.empty_like(C) for size in leaf_sizes}
    familiar = {share: np.empty(len(X), bool) for share in _FAMILIAR_SHARES}
    numbers = group_numbers(groups, len(X))
    for train, test in grouped_folds(numbers, len(X), _INNER_FOLDS, seed):
        finite = made_finite(X, ranges_of(X[train]))
        order = _best_first(C[train])  # of the columns of `true` and `predicted`
        extra = C - C[:, order[:1]]
        true[test] = extra[test][:, order]
        for size in leaf_sizes:
            forest = _forest(finite[train], extra[train], size, min(trees, _INNER_TREES), seed)
            predicted[size][test] = forest.predict_each(finite[test]).mean(axis=1)[:, order]
        known = Familiarity.of(finite[train], seed)
        distances = known.distances(finite[test])
        for share in _FAMILIAR_SHARES:
            familiar[share][test] = distances <= known.radius(share)

    size = min(leaf_sizes, key=lambda size: np.var(predicted[size] - true, axis=1).sum())
    share, margin = _best_rule(predicted[size], true, familiar, numbers)
    margins = [margin] + [
        _best_rule(predicted[size][:, rank:], true[:, rank:], {share: familiar[share]}, numbers)[1]
        for rank in range(1, C.shape[1])
    ]
    return Settings(size, share, margins)


def _best_first(C: np.ndarray) -> np.ndarray:
    return C.mean(axis=0).argsort(kind="stable")


def _best_rule(
    predicted: np.ndarray, true: np.ndarray, familiar: dict[float, np.ndarray], groups: np.ndarray
) -> tuple[float, float]:
    """The familiar share and the margin with which it pays most to leave the first solver."""
    expected = predicted[:, 0] - predicted.min(axis=1)
    realised = true[:, 0] - true[np.arange(len(true)), predicted.argmin(axis=1)]
    margins = [0.0]
    if (expected > 0).any():
        margins += np.quantile(expected[expected > 0], _MARGIN_QUANTILES).tolist()

    def assured_gain(rule: tuple[float, float], errors: float = 1.0) -> float:
        """The gain less some standard errors over groups: what a few groups earned is no rule."""
        share, margin = rule
        gains = np.bincount(groups, realised * familiar[share] * (expected > margin))
        return gains.mean() - errors * gains.std(ddof=1) / np.sqrt(len(gains))

    best = max(product(familiar, margins), key=assured_gain)
    if assured_gain(best, stdtrit(groups.max(), _CONFIDENCE)) > 0:
        return best
    # No rule is shown to pay: act only on a known case, and a larger gain than any tested.
    return min(familiar), float(expected.max(initial=0))


def _forest(X: np.ndarray, extra: np.ndarray, leaf_size: int, trees: int, seed: int) -> Forest:
    """Split on ranks, or a feature's outliers would draw nearly all of the random thresholds."""
    ranks, scales = np.empty(X.shape, np.float32), []
    for column, values in enumerate(X.T.astype(np.float32)):
        distinct, places, counts = np.unique(values, return_inverse=True, return_counts=True)
        middles = np.cumsum(counts) - counts / 2
        ranks[:, column] = middles[places]
        scales.append((middles, distinct))
    unit = np.abs(extra).max() or 1.0  # trees do not split on tiny differences
    settings: dict[str, Any] = {
        "min_samples_leaf": leaf_size,
        "max_features": (X.shape[1] + 1) // 2,
    }
    forest = extra_trees(ranks, extra / unit, trees, seed, **settings)[0]
    for column, scale in enumerate(scales):
        nodes = forest.columns == column
        forest.thresholds[nodes] = np.interp(forest.thresholds[nodes], *scale)
    return replace(forest, values=forest.values * unit)
