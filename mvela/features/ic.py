"""Information content (Muñoz, Kirley and Halgamuge 2015): how rugged is a tour of the sample?"""

import math
from bisect import bisect_left
from typing import NamedTuple

import numpy as np

from mvela.core import checks
from mvela.core.kernels import kernel
from mvela.features.declarations import SHARE, Family, Option, among, between, several, whole
from mvela.features.landscape import Landscape, generator
from mvela.features.neighbours import distances_between, find_neighbours
from mvela.features.result import CONSTANT_Y, Undefined, Values

COST = "O(n² d)"
FEATURES = (
    Family(
        "h_max", "Highest entropy of the slopes' symbols over all thresholds ε.", "shift", "shift"
    ),
    Family("eps_s", "log10 of the ε at which the entropy settles; -inf for 0.", "shift", "shift"),
    Family("eps_max", "The ε at which the entropy is highest.", "shift", "shift"),
    Family(
        "eps_ratio", "log10 of the last ε that keeps over half the sign changes.", "shift", "shift"
    ),
    Family(
        "m0", "Share of the tour's steps at which the slope changes sign.", "monotone", "uniform"
    ),
)
OPTIONS = {
    "epsilons": Option(
        None,
        "The thresholds, in any order; by default 1,000 from 1e-5 to 1e15. 0 is always added.",
        several(between(-math.ulp(0), 1e100)),
    ),
    "tour": Option(
        "nearest", 'On to the nearest unvisited row, or "random".', among("nearest", "random")
    ),
    "start": Option(0, "The row that the nearest-neighbour tour starts at.", whole(0)),
    "settled": Option(0.05, "The entropy under which it counts as settled.", SHARE),
    "kept": Option(0.5, "The share of the sign changes for `eps_ratio`.", between(0, 0.999)),
}
_EPSILONS = np.concatenate([[0.0], np.logspace(-5, 15, 1000)])
_ROUNDING = 1e-12


class Curves(NamedTuple):
    """The information along a tour at each threshold."""

    epsilons: np.ndarray
    entropy: np.ndarray
    signs: np.ndarray
    lifetimes: np.ndarray  # a step keeps its sign for this many leading ε, and is 0 for the rest

    def partial_information(self, level: int) -> float:
        """The share of sign changes at the ε with this index. It only falls as ε grows."""
        return _sign_changes(self.signs, self.lifetimes, level) / (len(self.signs) - 1)


def compute(
    landscape: Landscape,
    wanted: tuple[str, ...],
    epsilons: tuple[float, ...] | None,
    tour: str,
    start: int,
    settled: float,
    kept: float,
) -> Values:
    checks.whole_number("ic's start", start, 0, len(landscape.y) - 1)
    distinct = landscape.distinct
    if len(distinct.y) < 3:
        raise Undefined("needs 3 distinct rows")
    if distinct.flat:
        return {**dict.fromkeys(wanted, CONSTANT_Y), "h_max": 0.0, "m0": 0.0}

    order = _tour(landscape, tour, start)
    X, y = distinct.X[order], distinct.y[order]
    rises, steps = y[1:] - y[:-1], distances_between(X[1:], X[:-1])
    if not steps.all():
        raise Undefined("some rows are too close to measure their distance")
    levels = _EPSILONS if epsilons is None else np.unique([0.0, *epsilons])
    signs = np.sign(rises).astype(np.int64)
    lifetimes = np.searchsorted(levels, np.abs(rises) / steps, side="right")
    entropy = _entropies(signs, lifetimes, len(levels))
    landscape.details["ic"] = Curves(levels, entropy, signs, lifetimes)

    highest = entropy.max()
    attaining = levels[entropy >= highest - _ROUNDING]
    median = (attaining[(len(attaining) - 1) // 2] + attaining[len(attaining) // 2]) / 2
    calm = np.flatnonzero(entropy < settled)
    changes = _sign_changes(signs, lifetimes, 0)
    lost = bisect_left(
        range(len(levels)), True, key=lambda i: _sign_changes(signs, lifetimes, i) <= kept * changes
    )
    return {
        "h_max": highest,
        "eps_s": _log(levels[calm[0]]) if len(calm) else "the entropy never settles",
        "eps_max": median if highest > 0 else "the entropy is 0 for every ε",
        "eps_ratio": _log(levels[lost - 1]) if changes else "the slope never changes sign",
        "m0": changes / (len(signs) - 1),
    }


def _tour(landscape: Landscape, kind: str, start: int) -> np.ndarray:
    """The order in which to visit the distinct rows."""
    distinct = landscape.distinct
    if kind == "random":
        return generator(landscape.seed, "ic").permutation(len(distinct.y))
    if start == 0:
        return distinct.neighbours.tour
    order = np.argsort((landscape.X[start] != distinct.X).any(axis=1), kind="stable")
    return order[find_neighbours(distinct.X[order], distinct.y[order]).tour]


def _log(epsilon: float) -> float:
    return math.log10(epsilon) if epsilon else -math.inf


@kernel(steps=lambda signs, lifetimes, levels: 10 * len(signs) + 6 * levels)
def _entropies(signs: np.ndarray, lifetimes: np.ndarray, levels: int) -> np.ndarray:
    """H at each ε. A pair of steps changes its symbols at most twice, so only changes are noted."""
    pairs = len(signs) - 1
    changes = np.zeros((levels + 1, 3, 3), np.int64)  # by ε, first symbol + 1, second symbol + 1
    for t in range(pairs):
        first, second = signs[t] + 1, signs[t + 1] + 1
        sooner, later = min(lifetimes[t], lifetimes[t + 1]), max(lifetimes[t], lifetimes[t + 1])
        changes[0, first, second] += 1
        changes[sooner, first, second] -= 1
        first, second = (1, second) if lifetimes[t] == sooner else (first, 1)
        changes[sooner, first, second] += 1
        changes[later, first, second] -= 1

    entropy = np.zeros(levels)
    for first in range(3):
        for second in range(3):
            if first == second:
                continue
            count, term = 0, 0.0
            for level in range(levels):
                if changes[level, first, second]:
                    count += changes[level, first, second]
                    term = -count / pairs * math.log(count / pairs) / math.log(6) if count else 0.0
                entropy[level] += term
    return entropy


@kernel(steps=lambda signs, *_: len(signs))
def _sign_changes(signs: np.ndarray, lifetimes: np.ndarray, level: int) -> int:
    changes, previous = 0, 0
    for t in range(len(signs)):
        if signs[t] and lifetimes[t] > level:
            changes += previous == -signs[t]
            previous = signs[t]
    return changes
