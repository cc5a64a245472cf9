"""Costs made fit for a Gaussian process."""

import numpy as np


def warped(costs: np.ndarray) -> np.ndarray:
    """Standardise costs on a scale that is linear near the best and logarithmic far from it.

    The bend lies at the median of the distinct costs, so neither a few diverged runs nor a large
    plateau sets the scale. A failure, which is infinite, counts as somewhat worse than the worst.

    >>> warped(np.array([0.0, 1.0, 2.0, 1e9, np.inf])).round(1)
    array([-0.9, -0.8, -0.8,  1.1,  1.3])
    """
    finite = np.isfinite(costs)
    above = costs[finite] / 2 - costs[finite].min() / 2  # halved, so that nothing overflows
    gaps = np.unique(above)[1:]
    bend = np.median(gaps) if len(gaps) else 1.0
    y = np.empty(len(costs))
    y[finite] = np.log(above + bend) - np.log(bend)
    y[~finite] = 1.1 * y[finite].max() or 1.0
    return (y - y.mean()) / (y.std() or 1.0)
