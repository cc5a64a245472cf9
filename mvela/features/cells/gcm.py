"""Generalised cell mapping (Kerschke et al. 2014): where does a walk over better cells end?"""

import numpy as np

from mvela.features.cells.flow import Flow, by_approach, measure_flows
from mvela.features.cells.grid import BLOCKS, Blocks
from mvela.features.declarations import Family
from mvela.features.landscape import Landscape
from mvela.features.result import Values
from mvela.features.summaries import FIVE, summarise

COST = "O(c 3^d a + c n d), for a attractors"
_OF_SHARE = "over attractors of the share of cells that"
_FAMILIES = (
    Family("attractors", "Number of attractors."),
    Family("pcells", "Share of the cells that are in an attractor."),
    Family("tcells", "Share of the cells that are in none."),
    Family("uncertain", "Share of the cells that can reach several."),
    Family(
        "basin_prob.{min,mean,median,max,sd}",
        "{0} over attractors of the chance to end there.",
    ),
    Family(
        "basin_certain.{min,mean,median,max,sd,sum}",
        f"{{0}} {_OF_SHARE} can end nowhere else.",
    ),
    Family(
        "basin_uncertain.{min,mean,median,max,sd,sum}",
        f"{{0}} {_OF_SHARE} most likely end there.",
    ),
    Family("best_attr.prob", "Chance to end in a best attractor."),
    Family("best_attr.no", "Share of the cells that are in a best attractor."),
)
FEATURES = by_approach(_FAMILIES)
OPTIONS = {"blocks": BLOCKS}


def compute(landscape: Landscape, wanted: tuple[str, ...], blocks: Blocks) -> Values:
    def measure(approach: str, flow: Flow) -> Values:
        landscape.details.setdefault("gcm", {})[approach] = flow
        return _measure(flow)

    return measure_flows(landscape, wanted, blocks, measure)


def _measure(flow: Flow) -> Values:
    cells = flow.grid.size
    _, certain, likeliest = flow.basins()
    masses = flow.chances.sum(axis=0) / cells
    attracting = flow.attractor_of[flow.attractor_of >= 0]
    best = flow.depths == flow.depths[0]
    return {
        "attractors": len(flow.depths),
        "pcells": len(attracting) / cells,
        "tcells": 1 - len(attracting) / cells,
        "uncertain": 1 - certain.sum() / cells,
        **summarise("basin_prob.{}", masses, FIVE, "attractor"),
        **summarise("basin_certain.{}", certain / cells, (*FIVE, "sum"), "attractor"),
        **summarise("basin_uncertain.{}", likeliest / cells, (*FIVE, "sum"), "attractor"),
        "best_attr.prob": masses[best].sum(),
        "best_attr.no": np.count_nonzero(best[attracting]) / cells,
    }
