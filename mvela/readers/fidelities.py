"""Whether a column of training lengths is a fidelity, the step of a learning curve, or neither.

It is a fidelity only where a scheduler cut trials short, since the trials below the highest level
are then left out. Each function takes runs whose `fidelity` holds that column.
"""

import math
from collections import Counter, defaultdict
from collections.abc import Hashable, Sequence
from itertools import pairwise

import numpy as np

from mvela.core.trials import FINISHED, Trial

_CLEARLY_BETTER = 0.7  # the share of comparisons that the trials which went on must win
_RUNG_RATIO = 1.5  # the least between two levels of successive halving
_LONG_CURVE = 8  # steps; nobody puts so many on a grid


def were_cut_short(runs: list[Trial], sign: int) -> bool:
    """Whether the worse runs were stopped early. `sign` times a value is a cost.

    Runs also differ in length if a parameter sets it, or if each stops when it has converged.
    """
    runs = _measured(runs)
    levels, costs = np.array([[run.fidelity, sign * run.value] for run in runs]).reshape(-1, 2).T
    if len(set(levels)) < 2:
        return True  # which leaves out nothing
    top = levels == levels.max()
    if not _are_better(costs[top], costs[~top]) or _is_set_by_a_parameter(runs):
        return False
    reach_a_limit = top.sum() >= max(2, 0.05 * len(runs)) and costs[top].min() == costs.min()
    return bool(reach_a_limit or _are_rungs(levels))


def were_halved(runs: list[Trial], sign: int) -> bool:
    """Whether ever fewer and better settings got ever more, unlike the levels of a parameter."""
    runs = _measured(runs)
    counts = Counter(run.fidelity for run in runs)
    if len(counts) < 2:
        return True
    low, high = min(counts), max(counts)
    if counts[high] >= counts[low]:
        return False
    went_on = {_setting(run) for run in runs if run.fidelity > low}
    first = [(_setting(run) in went_on, sign * run.value) for run in runs if run.fidelity == low]
    promoted, costs = map(np.array, zip(*first, strict=True))
    if promoted.sum() >= len(went_on) / 3 and _are_better(costs[promoted], costs[~promoted]):
        return True
    # A table may also have only the last row of each setting.
    is_pyramid = counts[low] - counts[high] > 2.5 * math.sqrt(counts[low] + counts[high])
    return (
        is_pyramid and _are_rungs(np.array(list(counts.elements()))) and were_cut_short(runs, sign)
    )


def learning_curves(runs: list[Trial], names: Sequence[Hashable]) -> list[list[Trial]]:
    """Group rows into trainings, if each row is one step of a training; otherwise return none.

    `names` tell apart the trainings of one setting, as their seeds do.
    """
    curves: dict[Hashable, list[Trial]] = defaultdict(list)
    seen: Counter[Hashable] = Counter()
    for run, name in zip(runs, names, strict=True):
        if not math.isnan(run.fidelity):
            training = (_setting(run), name)
            seen[training, run.fidelity] += 1
            curves[training, seen[training, run.fidelity]].append(run)
    found = [sorted(curve, key=lambda run: run.fidelity) for curve in curves.values()]
    long = [curve for curve in found if len(curve) > 1]
    steps = sorted({run.fidelity for curve in found for run in curve})
    # A column that counts the rows, or that was drawn at random, does not start anew each time.
    from_start = sum(curve[0].fidelity == steps[0] for curve in long)
    return found if from_start > max(len(found) / 4, 0.9 * len(long), 1) else []


def may_be_a_grid(curves: list[list[Trial]], sign: int) -> bool:
    """Whether the steps of these curves may as well be a parameter's values, such as `step`."""
    steps = sorted({run.fidelity for curve in curves for run in curve})
    if len(steps) >= _LONG_CURVE:
        return False
    improve = np.mean([sign * curve[-1].value < sign * curve[0].value for curve in curves])
    are_counted = np.ptp(np.diff(steps)) == 0 and (steps[1] - steps[0] == 1 or len(steps) > 4)
    return not (are_counted and improve >= _CLEARLY_BETTER)


def _measured(runs: list[Trial]) -> list[Trial]:
    return [r for r in runs if r.state == FINISHED and math.isfinite(r.value + r.fidelity)]


def _setting(run: Trial) -> Hashable:
    return tuple(run.config.items())


def _are_better(costs: np.ndarray, others: np.ndarray) -> bool:
    if not len(costs) or not len(others):
        return False
    beaten_by = np.searchsorted(np.sort(others), costs).mean() / len(others)
    return bool(1 - beaten_by >= _CLEARLY_BETTER)


def _are_rungs(levels: np.ndarray) -> bool:
    """Whether a few levels recur and grow by a factor. The highest may fall short of its rung."""
    rungs = sorted(set(levels))
    grow = all(b >= _RUNG_RATIO * a for a, b in pairwise(rungs[: max(2, len(rungs) - 1)]))
    return grow and len(rungs) <= max(2, len(levels) / 2)


def _is_set_by_a_parameter(runs: list[Trial]) -> bool:
    for name in runs[0].config:
        level_of: dict[Hashable, float] = {}
        if all(level_of.setdefault(r.config.get(name), r.fidelity) == r.fidelity for r in runs):
            is_equal = all(value == level for value, level in level_of.items())
            if is_equal or len(level_of) <= len(runs) / 3:
                return True
    return False
