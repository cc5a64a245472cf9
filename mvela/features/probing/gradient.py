"""Gradients along a walk (Malan and Engelbrecht 2013): how steep is it, and how evenly?"""

import numpy as np

from mvela.features.declarations import Family, Option, between, whole
from mvela.features.probing.probe import FAILED, Probe
from mvela.features.result import Values
from mvela.features.summaries import summarise

COST = "100 d evaluations"
FEATURES = (
    Family(
        "g_{avg,std}",
        "{0} of the absolute slopes along a walk parallel to the axes, scaled to its range.",
    ),
)
OPTIONS = {
    "points": Option(100, "The walk's points, for each variable.", whole(3)),
    "step": Option(0.05, "As a share of the box's width.", between(1e-9, 1)),
}


def compute(probe: Probe, wanted: tuple[str, ...], points: int, step: float) -> Values:
    d = probe.dimension
    count = probe.afford(max(points * d, 1), least=3)
    from_upper = probe.rng.random(d) < 0.5
    moves = np.zeros((count, d), int)
    moves[np.arange(1, count), probe.rng.integers(d, size=count - 1)] = 1
    across = int(1 / step + 1e-9)  # steps before an axis turns back
    travelled = step * (across - np.abs(moves.cumsum(axis=0) % (2 * across) - across))
    values = probe(np.where(from_upper, 1 - travelled, travelled))

    rises = np.abs(values[1:] - values[:-1])
    rises = rises[~np.isnan(rises)]
    if rises.any():
        rises *= d / step / (np.nanmax(values) - np.nanmin(values))
    return summarise("g_{}", rises, ("avg", "std"), "step", FAILED)
