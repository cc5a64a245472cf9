"""Information content (Muñoz, Kirley and Halgamuge 2015): how rugged is a tour of the sample?"""

import math
from bisect import bisect_left
from collections.abc import Collection

import numba
import numpy as np

from mvela.features.landscape import Landscape
from mvela.features.neighbours import distances_between
from mvela.features.result import CONSTANT_Y, Values

NAMES = ("h_max", "eps_s", "eps_max", "eps_ratio", "m0")
_EPSILONS = np.concatenate([[0.0], np.logspace(-5, 15, 1000)])
_SETTLED_ENTROPY = 0.05
_ROUNDING = 1e-12


def compute(landscape: Landscape, wanted: Collection[str]) -> Values:
    distinct = landscape.distinct
    if len(distinct.y) < 3:
        return dict.fromkeys(NAMES, "needs 3 distinct rows")
    if distinct.flat:
        return {**dict.fromkeys(NAMES, CONSTANT_Y), "h_max": 0.0, "m0": 0.0}

    tour = distinct.neighbours.tour
    X, y = distinct.X[tour], distinct.y[tour]
    rises, steps = y[1:] - y[:-1], distances_between(X[1:], X[:-1])
    if not steps.all():
        return dict.fromkeys(NAMES, "some rows are too close to measure their distance")
    signs = np.sign(rises).astype(np.int64)
    # A step keeps its sign for this many leading ε, and is the symbol 0 for the rest.
    lifetimes = np.searchsorted(_EPSILONS, np.abs(rises) / steps, side="right")

    entropy = _entropies(signs, lifetimes, len(_EPSILONS))
    highest = entropy.max()
    attaining = _EPSILONS[entropy >= highest - _ROUNDING]
    median = (attaining[(len(attaining) - 1) // 2] + attaining[len(attaining) // 2]) / 2
    settled = np.flatnonzero(entropy < _SETTLED_ENTROPY)
    changes = _sign_changes(signs, lifetimes, 0)
    # The number of sign changes only falls as ε grows.
    halved = bisect_left(
        range(len(_EPSILONS)), True, key=lambda i: _sign_changes(signs, lifetimes, i) <= changes / 2
    )
    return {
        "h_max": highest,
        "eps_s": _log_epsilon(settled[0]) if len(settled) else "the entropy never settles",
        "eps_max": median if highest > 0 else "the entropy is 0 for every ε",
        "eps_ratio": _log_epsilon(halved - 1) if changes else "the slope never changes sign",
        "m0": changes / (len(signs) - 1),
    }


def _log_epsilon(index: int) -> float:
    return math.log10(_EPSILONS[index]) if index else -math.inf


@numba.njit(cache=True)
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


@numba.njit(cache=True)
def _sign_changes(signs: np.ndarray, lifetimes: np.ndarray, level: int) -> int:
    changes, previous = 0, 0
    for t in range(len(signs)):
        if signs[t] and lifetimes[t] > level:
            changes += previous == -signs[t]
            previous = signs[t]
    return changes
