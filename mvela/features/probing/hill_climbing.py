"""Hill climbing (Abell et al. 2013): how far apart do searches from random starts end?"""

from scipy.spatial.distance import cdist, pdist

from mvela.features.declarations import Family, Option, whole
from mvela.features.probing.probe import Probe
from mvela.features.probing.search import SEARCH_OPTIONS, search_within_cap
from mvela.features.result import Undefined, Values
from mvela.features.summaries import summarise

COST = "100 local searches"
FEATURES = (
    Family(
        "{avg,std}_dist_between_opt",
        "{0} of the distances between the searches' ends.",
        "affine",
        "shift",
    ),
    Family(
        "{avg,std}_dist_local_to_global",
        "{0} of the distances from each end to the nearest best one.",
        "affine",
        "shift",
    ),
)
OPTIONS = {
    "searches": Option(100, "The number of searches.", whole(2, 5000)),
    **SEARCH_OPTIONS,
}


def compute(
    probe: Probe, wanted: tuple[str, ...], searches: int, calls: int, tolerance: float
) -> Values:
    ends = search_within_cap(probe, probe.rng.random((searches, probe.dimension)), calls)
    if len(ends.values) < 2:
        raise Undefined("only one search finished")
    points = ends.points * probe.widths
    best = ends.values <= ends.values.min() + ends.tolerance(tolerance)
    to_best = cdist(points, points[best]).min(axis=1)
    return {
        **summarise("{}_dist_between_opt", pdist(points), ("avg", "std"), "pair of searches"),
        **summarise("{}_dist_local_to_global", to_best, ("avg", "std"), "search"),
    }
