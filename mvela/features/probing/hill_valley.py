"""Proven optima: which of the searches' ends does a hill separate from the better ones?

A search also ends in a narrow valley or when its calls run out, and `ela_local` counts each such
end as an optimum. Here none of them counts, and neither does an end on a level step.
"""

import numpy as np
from scipy.spatial.distance import cdist

from mvela.features.declarations import Family, Option, whole
from mvela.features.probing.probe import Probe
from mvela.features.probing.search import SEARCH_OPTIONS, Ends, search_within_cap
from mvela.features.result import Values

COST = "50 local searches, and 18 evaluations after each"
FEATURES = (
    Family("optima.abs", "Number of optima: the best end, and those cut off."),
    Family("optima.rel", "Optima found for each search."),
    Family(
        "depth",
        "Their mean height over the best, as a share of the drop from the median start.",
    ),
    Family("level_share", "Share of the searches that never left their start."),
)
OPTIONS = {
    "searches": Option(50, "The number of searches.", whole(2, 5000)),
    **SEARCH_OPTIONS,
}
_NEIGHBOURS = 3
_STEPS = np.array([0.001, 0.02, 0.1, 0.3, 0.6, 0.9])  # of the way to a better end


def compute(
    probe: Probe, wanted: tuple[str, ...], searches: int, calls: int, tolerance: float
) -> Values:
    starts = probe.rng.random((searches, probe.dimension))
    with probe.keeping_back(min(searches * _NEIGHBOURS * len(_STEPS), probe.left // 3)):
        ends = search_within_cap(probe, starts, calls)
    equal, drop = ends.tolerance(tolerance), ends.tolerance(1.0)
    heights, level = ends.values - ends.values.min(), ends.values == ends.start_values
    settled = ~level & (ends.calls + 2 * probe.dimension < calls * probe.dimension)
    optima = [0.0]
    for end in np.flatnonzero(settled & (heights > equal)).tolist():
        if _is_cut_off(probe, ends, end, equal):
            optima.append(heights[end])
    return {
        "optima.abs": len(optima),
        "optima.rel": len(optima) / len(heights),
        "depth": np.mean(optima) / drop if drop > 0 else 0.0,
        "level_share": level.mean(),
    }


def _is_cut_off(probe: Probe, ends: Ends, end: int, equal: float) -> bool:
    """Whether each line to the nearest better ends rises above this one, or meets a failure."""
    point, order = ends.points[end], np.argsort(ends.values, kind="stable")
    better = ends.points[order[: order.tolist().index(end)]]
    nearest = better[cdist([point], better)[0].argsort(kind="stable")[:_NEIGHBOURS]]
    along = probe(point + _STEPS[:, None, None] * (nearest - point))
    on_a_step = (along[0] == ends.values[end]).any()
    return not (on_a_step or (along <= ends.values[end] + equal).all(axis=0).any())
