"""How many separate groups the good trials form."""

import numpy as np

from mvela.analysis.evidence import Measure, bootstrap
from mvela.analysis.rank_forest import TREES, RankForest

_GOOD_SHARE, _MAX_GOOD = 0.25, 400
_CANDIDATES, _NEIGHBOURS = 30, 5
_STEPS = np.linspace(0.1, 0.9, 9)
_RIDGE = 0.15  # how far the predicted rank must rise between two basins


def count_basins(forest: RankForest, rng: np.random.Generator) -> Measure:
    """A good trial starts a basin if a ridge cuts it off from each of its nearest better ones."""
    layout = forest.trials.layout
    unordered = np.array([not p.ordered for p in layout.parameters])
    shares = {measure.name: measure.value for measure in forest.importance}
    weights = np.array([shares.get(name, 0.0) for name in layout.names])
    # A lucky trial among bad ones is no basin, so it must also have been expected to be good.
    heights = np.maximum(forest.ranks, forest.held_out)
    good = np.argsort(heights, kind="stable")[: min(int(_GOOD_SHARE * len(heights)), _MAX_GOOD)]
    X, heights = forest.X[good], heights[good]

    links = []
    for row in range(1, len(X)):
        gaps = np.where(unordered, X[:row] != X[row], X[:row] - X[row]) ** 2 @ weights
        links.append((gaps.min(), row, np.resize(np.argsort(gaps)[:_NEIGHBOURS], _NEIGHBOURS)))
    longest = sorted(links, key=lambda link: -link[0])[:_CANDIDATES]
    rows = np.array([row for _, row, _ in longest])
    starts = X[rows][:, None, None]
    ends = X[np.array([better for *_, better in longest])][:, :, None]
    # Categories cannot be blended, so a path changes them either first or last.
    line = starts + _STEPS[:, None] * (ends - starts)
    paths = np.array([np.where(unordered, side, line) for side in (starts, ends)])
    predicted = forest.predict_each(paths.reshape(-1, X.shape[1]))

    def count(trees: np.ndarray) -> int:
        along = predicted @ np.bincount(trees, minlength=TREES) / TREES
        passes = along.reshape(paths.shape[:-1]).max(axis=-1).min(axis=(0, 2))
        return 1 + int((passes > heights[rows] + _RIDGE).sum())

    value, draws = bootstrap(count, TREES, rng)
    meaning = "groups of good trials"
    return Measure.from_draws("forest.basins", meaning, float(value), draws)
