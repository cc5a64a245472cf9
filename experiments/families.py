"""Means that weigh each family the same, with paired 95 % intervals.

Problems are drawn within their families, with the same draws for every method.
"""

import numpy as np
import pandas as pd

_RESAMPLES = 2000


def family_means(by_problem: pd.DataFrame, family_of: pd.Series) -> np.ndarray:
    """Each column's mean over the families in row 0, and below it one for each resample."""
    rng, means = np.random.default_rng(0), []
    for _, part in by_problem.groupby(family_of.loc[by_problem.index]):
        even = np.full(len(part), 1 / len(part))
        weights = np.vstack([even, rng.multinomial(len(part), even, _RESAMPLES) / len(part)])
        means.append(weights @ part.to_numpy())
    return np.mean(means, axis=0)


def estimate(name: str, values: np.ndarray) -> dict[str, float]:
    low, high = np.quantile(values[1:], [0.025, 0.975])
    return {name: values[0], f"{name}_low": low, f"{name}_high": high}
