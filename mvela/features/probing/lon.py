"""Local optima networks (Adair, Ochoa and Malan 2019): where does basin hopping lead?"""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from mvela.features.declarations import NUMBER, SHARE, Family, Option, between, whole
from mvela.features.probing.clusters import components, link, lowest_of
from mvela.features.probing.plateaus import join_plateaus
from mvela.features.probing.probe import Probe
from mvela.features.probing.search import (
    SEARCH_OPTIONS,
    Ends,
    descend,
    search_within_cap,
    typical_calls,
)
from mvela.features.result import Values, ratio

COST = "100,000 local searches"
FEATURES = (
    Family("n_optima", "Optima met, with linked equal ones as one."),
    Family("neutral_nodes_proportion", "Share of them that were so merged."),
    Family("n_funnels", "Number of sinks: optima that no hop left."),
    Family(
        "global_funnel_strength_norm",
        "Share of the hops into sinks that enter a best one.",
    ),
)
OPTIONS = {
    "runs": Option(100, "Of basin hopping, each from a random start.", whole(1, 1000)),
    "hops": Option(1000, "In each run. Under a cap, runs and hops shrink alike.", whole(1)),
    "step": Option(0.2, "A hop's first reach, as a share of the box's width.", SHARE),
    **SEARCH_OPTIONS,
    "radius": Option(
        1e-3, "Ends within this share of the width on every axis are one.", between(1e-9, 1)
    ),
    "optimum": Option(None, "The known best value; by default the best one found.", NUMBER),
}
_ADAPT_EVERY = 50  # hops; the reach then changes towards accepting half of them
_ADAPT_FACTOR = 0.9


class Network(NamedTuple):
    values: np.ndarray  # of each optimum
    edges: np.ndarray  # (edges, 2): from, to
    weights: np.ndarray  # the accepted hops along each edge
    sinks: np.ndarray  # whether no edge leaves each optimum
    best: np.ndarray  # whether each has the best value


def compute(
    probe: Probe,
    wanted: tuple[str, ...],
    runs: int,
    hops: int,
    step: float,
    calls: int,
    radius: float,
    tolerance: float,
    optimum: float | None,
) -> Values:
    affordable = probe.left / (runs * hops * typical_calls(probe.dimension))
    starts = probe.rng.random((runs, probe.dimension))
    if affordable < 1:
        starts = starts[: math.ceil(runs * math.sqrt(affordable))]
    if len(starts) < runs:
        probe.note_cap()
    ends = search_within_cap(probe, starts, calls)
    equal = ends.tolerance(tolerance)
    with probe.keeping_back(probe.left // 5 if ends.level.any() else 0):
        points, values, level, moves = _hop(probe, ends, hops, step, calls, radius, equal)

    node_of = link(points, radius, norm=np.inf)
    first_at_node = np.unique(node_of, return_index=True)[1]

    def join(group_of: np.ndarray) -> np.ndarray:
        return join_plateaus(probe, group_of[node_of], points, values, level, equal)[first_at_node]

    node_values = lowest_of(node_of, values)
    network, merged = build_network(node_values, node_of[moves], equal, optimum, join)
    probe.details["lon"] = network
    entering = np.bincount(network.edges[:, 1], network.weights, len(network.values))
    best_sinks = network.sinks & network.best
    strength = ratio(
        entering @ best_sinks, entering @ network.sinks, "no hop reached a new optimum"
    )
    if not best_sinks.any() or network.best[network.sinks].all():
        strength = float(best_sinks.any())
    return {
        "n_optima": len(network.values),
        "neutral_nodes_proportion": merged,
        "n_funnels": network.sinks.sum(),
        "global_funnel_strength_norm": strength,
    }


def build_network(
    values: np.ndarray,
    moves: np.ndarray,
    equal: float,
    optimum: float | None,
    join: Callable[[np.ndarray], np.ndarray] = lambda group_of: group_of,
) -> tuple[Network, float]:
    """Merge linked nodes of equal value, and any cycle; `join` may then merge those groups further.

    Also returns the share of nodes merged.
    """
    neutral = np.abs(values[moves[:, 0]] - values[moves[:, 1]]) <= equal
    group_of = components(len(values), np.vstack([moves, moves[neutral, ::-1]]), "strong")
    heights, group_of = lowest_of(group_of, values)[group_of], join(group_of)
    values = lowest_of(group_of, values)
    on_a_step = heights > values[group_of] + equal  # a hop from there did not leave the optimum
    moves = group_of[moves[~on_a_step[moves[:, 0]]]]
    edges, weights = np.unique(moves[moves[:, 0] != moves[:, 1]], axis=0, return_counts=True)
    sinks = np.bincount(edges[:, 0], minlength=len(values)) == 0
    best = values <= (values.min() if optimum is None else optimum) + equal
    return Network(values, edges, weights, sinks, best), np.mean(
        np.bincount(group_of)[group_of] > 1
    )


def _hop(
    probe: Probe, ends: Ends, hops: int, step: float, calls: int, radius: float, equal: float
) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    """Return the ends that the runs moved to, their values, whether each lies on a level stretch,
    and the moves as index pairs."""
    here, lowest, runs = ends.points.copy(), ends.values.copy(), len(ends.values)
    points, values, level = [ends.points], [ends.values], [ends.level]
    moves = [np.empty((0, 2), int)]
    current, known = np.arange(runs), runs
    reaches, accepted = np.full((runs, 1), step), np.zeros((runs, 1))
    for hop in range(1, hops + 1):
        starts = (here + reaches * probe.rng.uniform(-1, 1, here.shape)).clip(0, 1)
        found, finished = descend(probe, starts, calls)
        no_worse = finished & (found.values <= lowest + equal)
        moved = no_worse & (np.abs(found.points - here).max(axis=1) > radius)
        arrivals = known + np.arange(np.count_nonzero(moved))
        points.append(found.points[moved])
        values.append(found.values[moved])
        level.append(found.level[moved])
        moves.append(np.column_stack([current[moved], arrivals]))
        here[moved], current[moved], known = found.points[moved], arrivals, known + len(arrivals)
        lowest[moved] = np.minimum(lowest[moved], found.values[moved])
        if not finished.all():
            break
        accepted[no_worse] += 1
        if hop % _ADAPT_EVERY == 0:
            factors = np.where(accepted > hop / 2, 1 / _ADAPT_FACTOR, _ADAPT_FACTOR)
            reaches = np.minimum(reaches * factors, 1.0)
    return np.vstack(points), np.concatenate(values), np.concatenate(level), np.vstack(moves)
