"""What a solver's runs on a problem cost. Values are signed so that lower is better."""

import math

import numpy as np
from numpy.typing import ArrayLike

THESIS_QUANTILE = 0.01  # of all values seen on a problem, which makes its target
_THESIS_RUNS = 20


def run_length(values: ArrayLike, target: float) -> tuple[int, bool]:
    """The evaluations until a value reaches the target, or all of them, and whether one does.

    >>> run_length([5, 3, 1, 0], 2), run_length([5, 3], 2)
    ((3, True), (2, False))
    """
    reached = np.asarray(values, dtype=float) <= target
    return (int(reached.argmax()) + 1, True) if reached.any() else (len(reached), False)


def ert(lengths: ArrayLike, solved: ArrayLike) -> float:
    """The textbook expected running time: all evaluations over the successes; infinite if none.

    >>> ert([10, 100], [True, False])
    110.0
    """
    successes = np.count_nonzero(solved)
    return float(np.sum(lengths) / successes) if successes else math.inf


def capped_run_length(lengths: ArrayLike, solved: ArrayLike) -> float:
    """What the thesis calls ERT: the mean length, a failure counting as its budget.

    It is infinite if no run succeeds.

    >>> capped_run_length([10, 100], [True, False])
    55.0
    """
    return float(np.asarray(lengths).mean()) if np.any(solved) else math.inf


def unsolved_penalty(budget: int, runs: int) -> int:
    """What stands in for an infinite cost: ten times the worst ERT of the thesis's 20 runs."""
    return 10 * max(runs, _THESIS_RUNS) * budget


def regret(found: ArrayLike, best_known: ArrayLike, typical: ArrayLike) -> np.ndarray:
    """0 at the best known value and 1 at the typical one, such as a random point's median.

    Where those two are equal, any worse value has regret 1, as has finding nothing (NaN).

    >>> regret([2.0, 3.0, np.nan], best_known=2.0, typical=6.0)
    array([0.  , 0.25, 1.  ])
    """
    behind = np.asarray(found, dtype=float) - best_known
    scale = np.subtract(typical, best_known)
    scaled = np.divide(behind, scale, out=np.sign(behind), where=scale > 0)
    return np.where(np.isnan(scaled), 1.0, scaled)
