"""Which end points are the same optimum."""

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components
from scipy.spatial import KDTree

from mvela.features.landscape import number_rows

_STEPS = 64  # points within one such part of the radius are taken as one from the start


def link(points: np.ndarray, radius: float, norm: float) -> np.ndarray:
    """Number the groups of points that chains of steps up to `radius` connect."""
    spot_of = number_rows(np.rint(points * (_STEPS / radius)) + 0.0)
    spots = points[np.unique(spot_of, return_index=True)[1]]
    pairs = KDTree(spots).query_pairs(radius, p=norm, output_type="ndarray")
    return components(len(spots), pairs, "weak")[spot_of]


def components(nodes: int, edges: np.ndarray, connection: str) -> np.ndarray:
    """Number the weakly or strongly connected parts of a graph with the edges (m, 2)."""
    graph = sparse.csr_array((np.ones(len(edges)), tuple(edges.T)), shape=(nodes, nodes))
    return connected_components(graph, connection=connection)[1]


def lowest_of(group_of: np.ndarray, values: np.ndarray) -> np.ndarray:
    """The lowest value in each group."""
    lowest = np.full(group_of.max() + 1, np.inf)
    np.minimum.at(lowest, group_of, values)
    return lowest
