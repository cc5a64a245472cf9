"""Barrier trees: at which heights do the basins of the cell mapping join?"""

from typing import NamedTuple

import numpy as np

from mvela.core.kernels import compiled
from mvela.features.cells.flow import Flow, by_approach, measure_flows
from mvela.features.cells.grid import BLOCKS, Blocks
from mvela.features.declarations import Family
from mvela.features.landscape import Landscape
from mvela.features.result import CONSTANT_Y, Undefined, Values, ratio
from mvela.features.summaries import FIVE, summarise

COST = "O(c 3^d a + c n d), for a attractors"
_RATIO = "Largest over smallest basin, counting the cells that"
_FAMILIES = (
    Family("levels", "Edges on the longest path from the root to a leaf."),
    Family("leaves", "Number of leaves, which are the attractors."),
    Family("depth", "Height of the root above the best leaf.", "shift", "affine"),
    Family("depth_levels_ratio", "Depth over levels.", "shift", "affine"),
    Family("levels_nodes_ratio", "Levels over leaves."),
    Family(
        "diffs.{min,mean,median,max,sd}",
        "{0} of the rises from child to parent.",
        "shift",
        "affine",
    ),
    Family(
        "level_diffs.{min,mean,median,max,sd}", "{0} of the levels' mean rises.", "shift", "affine"
    ),
    Family(
        "attractor_dists.{min,mean,median,max,sd}",
        "{0} of the attractors' distances to the best one, in cells.",
    ),
    Family("basin_ratio.uncertain", f"{_RATIO} can end there."),
    Family("basin_ratio.certain", f"{_RATIO} can end nowhere else."),
    Family("basin_ratio.most_likely", f"{_RATIO} most likely end there."),
    Family(
        "basin_intersection.{min,mean,median,max,sd}",
        "{0} over attractors of the share of cells that can reach both it and the best one.",
    ),
    Family("basin_range", "Diagonal of the box round the best basin, in cells."),
)
FEATURES = by_approach(_FAMILIES)
OPTIONS = {"blocks": BLOCKS}


class Tree(NamedTuple):
    """The leaves come first, by rising height, and each parent after its children."""

    heights: np.ndarray
    parents: np.ndarray  # of every node but the last, which is the root
    leaves: int


def compute(landscape: Landscape, wanted: tuple[str, ...], blocks: Blocks) -> Values:
    if landscape.flat:
        raise Undefined(CONSTANT_Y)

    def measure(approach: str, flow: Flow) -> Values:
        tree = landscape.details.setdefault("bt", {})[approach] = _tree(flow)
        return _measure_tree(tree) | _measure_basins(flow)

    return measure_flows(landscape, wanted, blocks, measure)


def _measure_tree(tree: Tree) -> Values:
    level_of = [0] * len(tree.heights)
    for node, parent in reversed(list(enumerate(tree.parents.tolist()))):
        level_of[node] = level_of[parent] + 1
    levels, depth = max(level_of), tree.heights[-1] - tree.heights[0]
    rises = tree.heights[tree.parents] - tree.heights[:-1]
    by_level = np.bincount(level_of, np.append(rises, 0.0)) / np.bincount(level_of)
    single = "there is only one attractor"
    return {
        "levels": levels,
        "leaves": tree.leaves,
        "depth": depth,
        "depth_levels_ratio": ratio(depth, levels, single),
        "levels_nodes_ratio": levels / tree.leaves,
        **summarise("diffs.{}", rises, FIVE, "edge", single),
        **summarise("level_diffs.{}", by_level[1:], FIVE, "level", single),
    }


def _measure_basins(flow: Flow) -> Values:
    coordinates, inside = flow.grid.all_coordinates, flow.attractor_of >= 0
    centres = np.zeros((len(flow.depths), coordinates.shape[1]))
    np.add.at(centres, flow.attractor_of[inside], coordinates[inside])
    centres /= np.bincount(flow.attractor_of[inside])[:, None]
    # Among equally deep attractors, the best is the one most often reached.
    best = flow.chances[:, flow.depths == flow.depths[0]].sum(axis=0).round(9).argmax()
    basin = flow.chances[:, best] > 0
    shared = (flow.chances[basin] > 0).sum(axis=0) / flow.grid.size
    distances = np.linalg.norm(centres - centres[best], axis=1)
    sizes = zip(("uncertain", "certain", "most_likely"), flow.basins(), strict=True)
    return {
        **summarise("attractor_dists.{}", distances, FIVE, "attractor"),
        **{f"basin_ratio.{kind}": size.max() / size.min() for kind, size in sizes},
        **summarise("basin_intersection.{}", shared, FIVE, "attractor"),
        "basin_range": np.linalg.norm(np.ptp(coordinates[basin], axis=0)),
    }


def _tree(flow: Flow) -> Tree:
    leaves = len(flow.depths)
    parents, cells = _join(flow.order, flow.attractor_of, leaves, *flow.links)
    heights = np.append(flow.depths, flow.heights[cells])
    # Joins in a row at one height are a single node with more than two children.
    stands_for = np.arange(len(heights))
    for node in range(len(heights) - 2, leaves - 1, -1):
        if heights[parents[node]] == heights[node]:
            stands_for[node] = stands_for[parents[node]]
    kept = stands_for == np.arange(len(heights))
    numbers = kept.cumsum() - 1
    return Tree(heights[kept], numbers[stands_for[parents[kept[:-1]]]], leaves)


@compiled()
def _join(
    order: np.ndarray,
    attractor_of: np.ndarray,
    leaves: int,
    starts: np.ndarray,
    targets: np.ndarray,
) -> tuple[np.ndarray, np.ndarray]:
    """Flood the cells in order. Returns a binary tree's parents, and the cell of each join."""
    parents, cells = np.empty(2 * leaves - 2, np.int64), np.empty(leaves - 1, np.int64)
    pool_of = np.full(len(order), -1)  # leads to the latest cell of the pool; -1 while dry
    node_of = attractor_of.copy()  # for a pool's latest cell, the top of its tree, if it has one
    joins = 0
    for cell in order:
        if joins == len(cells):
            break
        pool_of[cell] = cell
        for other in targets[starts[cell] : starts[cell + 1]]:
            pool = pool_of[other]
            while pool >= 0 and pool != cell:  # all on the way now lead straight to this cell
                onward, pool_of[pool] = pool_of[pool], cell
                if onward == pool and node_of[pool] >= 0:
                    if node_of[cell] < 0:
                        node_of[cell] = node_of[pool]
                    elif node_of[cell] != node_of[pool]:
                        parents[node_of[cell]] = parents[node_of[pool]] = leaves + joins
                        cells[joins], node_of[cell] = cell, leaves + joins
                        joins += 1
                pool = onward
    return parents, cells
