"""Means that weigh each family the same, with paired 95 % intervals.

Problems are drawn within their families, with the same draws for every method.
"""

import numpy as np
import pandas as pd

_TABLES = "hpobench|hpolib|nasbench"
GROUPS = {
    "all": "",
    "real": f"{_TABLES}|sklearn",
    "surrogates": "rbv2|lcbench|iaml",
    "BBOB": "bbob",
    "real tables": _TABLES,
    "real tasks": "sklearn",
}
_RESAMPLES = 2000


def family_means(by_problem: pd.DataFrame, family_of: pd.Series, group: str) -> np.ndarray:
    """Each column's mean over a group's families in row 0, and below it one for each resample."""
    families = family_of.loc[by_problem.index]
    wanted, rng, means = families.str.contains(GROUPS[group]), np.random.default_rng(0), []
    for _, part in by_problem[wanted].groupby(families[wanted]):
        even = np.full(len(part), 1 / len(part))
        weights = np.vstack([even, rng.multinomial(len(part), even, _RESAMPLES) / len(part)])
        means.append(weights @ part.to_numpy())
    return np.mean(means, axis=0)


def estimate(name: str, values: np.ndarray) -> dict[str, float]:
    low, high = np.quantile(values[1:], [0.025, 0.975])
    return {name: values[0], f"{name}_low": low, f"{name}_high": high}
