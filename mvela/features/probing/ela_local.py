"""Local searches from the rows (Mersmann et al. 2011): how many optima, with what basins?"""

import numpy as np

from mvela.features.declarations import Family, Option, between, whole
from mvela.features.probing.clusters import link, lowest_of
from mvela.features.probing.plateaus import join_plateaus
from mvela.features.probing.probe import Probe
from mvela.features.probing.search import SEARCH_OPTIONS, search_within_cap
from mvela.features.result import Values, ratio
from mvela.features.summaries import summarise

COST = "min(50 d, n) local searches, and 10 or more evaluations after each that ends on a plateau"
_BASIN = "Mean share of the searches that end in"
FEATURES = (
    Family("n_loc_opt.abs", "Number of optima found."),
    Family("n_loc_opt.rel", "Optima found for each search."),
    Family("best2mean_contr.orig", "The best optimum's value over the mean.", "scale", "affine"),
    Family(
        "best2mean_contr.ratio",
        "Where the optima's mean value lies from the best (0) to the worst (1).",
    ),
    Family("basin_sizes.avg_best", f"{_BASIN} a best optimum."),
    Family("basin_sizes.avg_non_best", f"{_BASIN} another; 0 if none."),
    Family("basin_sizes.avg_worst", f"{_BASIN} a worst optimum."),
    Family(
        "fun_evals.{min,lq,mean,median,uq,max,sd}",
        "{0} of the points that a search visits.",
    ),
)
OPTIONS = {
    "searches": Option(50, "The most searches, for each variable.", whole(1)),
    **SEARCH_OPTIONS,
    "radius": Option(
        1e-3, "Ends within this share of the cube's diagonal are one optimum.", between(1e-9, 1)
    ),
}


def compute(
    probe: Probe,
    wanted: tuple[str, ...],
    searches: int,
    calls: int,
    radius: float,
    tolerance: float,
) -> Values:
    chosen = probe.rng.permutation(len(probe.rows))[: searches * probe.dimension]
    ends = search_within_cap(probe, probe.rows[chosen], calls)
    equal = ends.tolerance(tolerance)
    spot_of = link(ends.points, radius * np.sqrt(probe.dimension), norm=2)
    optimum_of = join_plateaus(probe, spot_of, ends.points, ends.values, ends.level, equal)
    basins = np.bincount(optimum_of) / len(optimum_of)
    depths = lowest_of(optimum_of, ends.values)

    spread = np.ptp(depths)
    best, worst = depths <= depths.min() + equal, depths >= depths.max() - equal
    mean = depths.mean() if abs(depths.mean()) > equal else 0.0
    statistics = ("min", "lq", "mean", "median", "uq", "max", "sd")
    return {
        "n_loc_opt.abs": len(basins),
        "n_loc_opt.rel": len(basins) / len(optimum_of),
        "best2mean_contr.orig": ratio(depths.min(), mean, "the optima's mean value is 0"),
        "best2mean_contr.ratio": ratio(
            (depths - depths.min()).mean(), spread * (spread > equal), "no optimum is worse"
        ),
        "basin_sizes.avg_best": basins[best].mean(),
        "basin_sizes.avg_non_best": 0.0 if best.all() else basins[~best].mean(),
        "basin_sizes.avg_worst": basins[worst].mean(),
        **summarise("fun_evals.{}", ends.calls, statistics, "search"),
    }
