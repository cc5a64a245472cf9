"""Mixed, conditional spaces: what do hierarchy and categories explain, and what is noise?"""

import numpy as np
from scipy.stats import rankdata

from mvela.features.declarations import Family
from mvela.features.landscape import Landscape, number_rows
from mvela.features.model_probe import gaussian_process
from mvela.features.result import Undefined, Values

COST = "O(n d + n log n), and the Gaussian process of `model_probe` for the last two features"
_EXPLAINED = "Adjusted share of the variance of y's ranks between"
_BY_RANK = {
    "active_share": "Mean share of the parameters that are active.",
    "depth.{mean,max}": "{0} number of conditions above a row's deepest active parameter.",
    "branches": "Number of different sets of active parameters.",
    "explained.branch": f"{_EXPLAINED} those sets.",
    "explained.category_{max,sum}": f"{_EXPLAINED} a categorical's levels: {{0}} over all.",
    "ties.share": "Share of the rows whose y another row has too.",
    "ties.largest": "Share of the rows on the largest plateau of equal y.",
    "ties.best": "Share of the rows that have the best y.",
    "since_best": "Share of the rows that come after the first best one.",
    "failure_share": "Share of the trials that failed.",
}
_BY_MODEL = {
    "effective_dimension": "Number of parameters that matter: the participation ratio of the "
    "inverse squared length scales of a Gaussian process.",
    "noise": "Share of the variance that this process takes for noise.",
}
FEATURES = (
    *(Family(name, meaning, "monotone", "affine") for name, meaning in _BY_RANK.items()),
    *(Family(name, meaning) for name, meaning in _BY_MODEL.items()),
)
OPTIONS: dict = {}


def compute(landscape: Landscape, wanted: tuple[str, ...]) -> Values:
    (positions, levels, depths, failures), y = landscape.structure, landscape.y
    active, ranks = ~np.isnan(positions), rankdata(y)
    deepest = (active * depths).max(axis=1, initial=0)
    branches = number_rows(np.ascontiguousarray(np.c_[active, np.ones(len(y), bool)]))
    tied = np.unique(y, return_counts=True)[1]
    values: Values = {
        "active_share": active.mean() if len(levels) else 1.0,
        "depth.mean": deepest.mean(),
        "depth.max": deepest.max(),
        "branches": branches.max() + 1,
        "ties.share": tied[tied > 1].sum() / len(y),
        "ties.largest": tied.max() / len(y),
        "ties.best": tied[0] / len(y),
        "since_best": 1 - (y.argmin() + 1) / len(y),
        "failure_share": failures / (failures + len(y)),
    }
    shares = [_explained(ranks, column) for column in positions.T[levels > 0]]
    explained = {
        "explained.branch": _explained(ranks, branches.astype(float)),
        "explained.category_max": max(shares, default=0.0),
        "explained.category_sum": sum(shares),
    }
    values |= dict.fromkeys(explained, "y is constant") if landscape.flat else explained
    if _BY_MODEL.keys() & wanted:
        try:
            kernel = landscape.shared(gaussian_process).kernel
        except Undefined as reason:
            return values | dict.fromkeys(_BY_MODEL, str(reason))
        relevance = kernel.lengths**-2
        values["effective_dimension"] = relevance.sum() ** 2 / (relevance @ relevance)
        values["noise"] = min(kernel.noise, 1.0)  # y is standardised
    return values


def _explained(ranks: np.ndarray, labels: np.ndarray) -> float:
    """Between the groups with a label, less what chance explains, over the variance of all rows."""
    labelled = ~np.isnan(labels)
    _, groups, sizes = np.unique(labels[labelled], return_inverse=True, return_counts=True)
    if not 1 < len(sizes) < len(groups) or np.ptp(ranks) == 0:
        return 0.0
    centred = ranks[labelled] - ranks[labelled].mean()
    between = np.sum(np.bincount(groups, centred) ** 2 / sizes)
    chance = (centred @ centred - between) * (len(sizes) - 1) / (len(groups) - len(sizes))
    return max(between - chance, 0) / (ranks.var() * len(ranks))
