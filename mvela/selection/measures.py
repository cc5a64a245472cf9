"""What a solver's runs on a problem cost. Values are signed so that lower is better."""

import math

import numpy as np
from numpy.typing import ArrayLike

THESIS_QUANTILE = 0.01  # of all values seen on a problem, which makes its target
_THESIS_RUNS = 20


def run_length(values: ArrayLike, target: float) -> tuple[int, bool]:
    """Count the evaluations that a run needed to reach a target.

    Parameters
    ----------
    values : array of float
        The run's values in the order of evaluation. Lower is better.
    target : float
        A value at or below this one reaches the target.

    Returns
    -------
    length : int
        The number of evaluations up to the first that reaches the target, or else all of them.
    solved : bool
        Whether the run reached the target.

    Examples
    --------
    >>> run_length([5, 3, 1, 0], 2), run_length([5, 3], 2)
    ((3, True), (2, False))
    """
    reached = np.asarray(values, dtype=float) <= target
    return (int(reached.argmax()) + 1, True) if reached.any() else (len(reached), False)


def ert(lengths: ArrayLike, solved: ArrayLike) -> float:
    """Compute the expected running time (ERT) of a solver that restarts until it succeeds.

    Parameters
    ----------
    lengths : array of int
        The number of evaluations of each run, until it reached the target or its budget ended.
    solved : array of bool
        Whether each run reached the target.

    Returns
    -------
    float
        The evaluations of all runs, divided by the number of successful runs. It is infinite if
        none succeeded.

    Examples
    --------
    >>> ert([10, 100], [True, False])
    110.0
    """
    successes = np.count_nonzero(solved)
    return float(np.sum(lengths) / successes) if successes else math.inf


def capped_run_length(lengths: ArrayLike, solved: ArrayLike) -> float:
    """Compute the mean length of a solver's runs, where a failed run counts as its budget.

    The thesis whose protocol mvela repeats calls this ERT. It is lower than the textbook's `ert`
    whenever some runs fail.

    Parameters
    ----------
    lengths : array of int
        The number of evaluations of each run, until it reached the target or its budget ended.
    solved : array of bool
        Whether each run reached the target.

    Returns
    -------
    float
        The mean number of evaluations. It is infinite if no run succeeded.

    Examples
    --------
    >>> capped_run_length([10, 100], [True, False])
    55.0
    """
    return float(np.asarray(lengths).mean()) if np.any(solved) else math.inf


def unsolved_penalty(budget: int, runs: int) -> int:
    """What stands in for an infinite cost: ten times the worst ERT of the thesis's 20 runs."""
    return 10 * max(runs, _THESIS_RUNS) * budget


def regret(found: ArrayLike, best_known: ArrayLike, typical: ArrayLike) -> np.ndarray:
    """Put the results of runs on a scale that can be compared between problems.

    Parameters
    ----------
    found : array of float
        The best value of each run, or NaN if it found none. Lower is better.
    best_known : float or array of float
        The best value that is known for the problem. It has the regret 0.
    typical : float or array of float
        A value that takes no effort, such as the median of random points. It has the regret 1.

    Returns
    -------
    ndarray
        The regret of each run. Finding nothing has the regret 1. So has any value worse than
        `best_known` where that equals `typical`.

    Examples
    --------
    >>> regret([2.0, 3.0, float("nan")], best_known=2.0, typical=6.0)
    array([0.  , 0.25, 1.  ])
    >>> float(regret(4.0, best_known=2.0, typical=6.0))
    0.5
    """
    behind = np.asarray(found, dtype=float) - best_known
    scale = np.subtract(typical, best_known)
    scaled = np.divide(behind, scale, out=np.array(np.sign(behind)), where=scale > 0)
    return np.where(np.isnan(scaled), 1.0, scaled)
