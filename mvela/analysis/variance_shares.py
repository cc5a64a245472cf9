"""Each parameter's share of the variance among some evaluated points."""

import numpy as np


def main_effects(masked: np.ndarray, costs: np.ndarray, bins: int) -> np.ndarray:
    """For each column, the variance of the costs that its value explains alone.

    That is the variance of the mean cost over `bins` equally full bins of the column, or over its
    values if it has no more, less what chance alone would give. A conditional parameter is judged
    on the rows where it is active, and weighted by their share. So the difference between the
    branches is credited to the parent alone.
    """
    effects = np.zeros(masked.shape[1])
    for column, codes in enumerate(masked.T):
        active = ~np.isnan(codes)
        _, groups, counts = np.unique(codes[active], return_inverse=True, return_counts=True)
        if len(counts) > bins:
            groups = ((counts.cumsum() - counts) * bins // len(groups))[groups]
            counts = np.bincount(groups)
        used = np.count_nonzero(counts)
        if used < 2 or len(groups) <= used:
            continue
        centred = costs[active] - costs[active].mean()
        between = (np.bincount(groups, centred) ** 2 / counts.clip(min=1)).sum()
        by_chance = (centred @ centred - between) * (used - 1) / (len(groups) - used)
        effects[column] = max(between - by_chance, 0) / len(costs)
    return effects
