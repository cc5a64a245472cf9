"""Dispersion (Lunacek and Whitley 2006): do the best points lie closer together than all?"""

import numpy as np

from mvela.features.declarations import PERCENTS, Family, Option
from mvela.features.distances import mean_and_median_distance
from mvela.features.landscape import Landscape
from mvela.features.result import Values, ratio

COST = "O(n² d)"
_AMONG_BEST = "{0} distance among the best {1} % of the rows"
FEATURES = (
    Family(
        "ratio_{mean,median}_{percents}", f"{_AMONG_BEST}, over that of all.", "monotone", "uniform"
    ),
    Family(
        "diff_{mean,median}_{percents}", f"{_AMONG_BEST}, less that of all.", "monotone", "shift"
    ),
)
OPTIONS = {"percents": Option((2, 5, 10, 25), "The quantiles of y to keep rows up to.", PERCENTS)}


def compute(landscape: Landscape, wanted: tuple[str, ...], percents: tuple[int, ...]) -> Values:
    order = landscape.y.argsort(kind="stable")
    y, n = landscape.y[order], len(order)
    # The rows up to an interpolated quantile are those up to the value at or just below it.
    limits = y[[percent * (n - 1) // 100 for percent in percents]]
    sizes = np.searchsorted(y, limits, side="right").tolist()
    summaries = mean_and_median_distance(landscape.X[order], [s for s in (*sizes, n) if s > 1])

    values: Values = {}
    for percent, size in zip(percents, sizes, strict=True):
        for index, average in enumerate(("mean", "median")):
            suffix = f"{average}_{percent:02}"
            if size < 2:
                reason = f"the best {percent} % of {n} rows are a single row"
                values[f"ratio_{suffix}"] = values[f"diff_{suffix}"] = reason
                continue
            best, whole = summaries[size][index], summaries[n][index]
            values[f"ratio_{suffix}"] = ratio(best, whole, f"the {average} distance is 0")
            values[f"diff_{suffix}"] = best - whole
    return values
