"""How a search has progressed and where it looks, as inputs for the forecast.

All functions take a sample of successful trials whose values are not all equal. A *gap* is how far
a trial is behind the best one, as a share of the spread, so that no input has the user's units.
"""

import math

import numpy as np

from mvela.core.samples import Sample
from mvela.core.space.cube import Cube

OPENING = 12  # trials that stand in for random ones, since every solver begins by exploring
_RECENT, _MOST_LATER = 20, 60
_NEGLIGIBLE, _WIDEST_GAP = 1e-5, 1e12


def gaps_and_spread(sample: Sample) -> tuple[np.ndarray, float]:
    """Return each trial's gap, and the spread in the user's units.

    The spread is the distance from the best value to that of a typical random configuration, as far
    as the first trials tell.
    """
    halves = sample.costs / 2  # so that no difference overflows
    behind = halves - halves.min()
    spread = np.median(behind[:OPENING]) or np.median(behind[behind > 0])
    with np.errstate(over="ignore"):
        return np.minimum(behind / spread, _WIDEST_GAP), 2 * float(spread)


def on_log_scale(gap: float) -> float:
    return math.log10(min(max(gap, _NEGLIGIBLE), 1 / _NEGLIGIBLE))


def progress_inputs(sample: Sample, gaps: np.ndarray, spread: float) -> dict[str, float]:
    """The curve of the best value so far, and how close the other trials come to the best."""
    count, dimension = len(gaps), max(sample.layout.dimension, 1)
    curve = np.minimum.accumulate(gaps)
    ranked, distinct, recent = np.sort(gaps), np.unique(gaps), gaps[-_RECENT:]
    is_record = np.append(True, curve[1:] < curve[:-1])
    distances = {
        "gain_in_last_10": curve[-11],
        "gain_in_last_quarter": curve[3 * count // 4 - 1],
        "gain_in_last_half": curve[count // 2 - 1],
        "gain_after_first_quarter": curve[count // 4 - 1],
        "gain_after_first_5": curve[4],
        **{f"gap_to_place_{k}": ranked[k - 1] for k in (2, 3, 5, 10)},
        **{f"gap_to_distinct_value_{k}": distinct[:k][-1] for k in (2, 4)},
        **{f"gap_percentile_{q}": np.percentile(ranked, q) for q in (10, 25, 50, 75, 90)},
        **{f"recent_gap_percentile_{q}": np.percentile(recent, q) for q in (0, 25, 50, 75)},
        **{f"opening_gap_percentile_{q}": np.percentile(gaps[:OPENING], q) for q in (25, 75)},
        "room_to_perfect": _room_to_perfect(sample) / spread,
    }
    return {name: on_log_scale(distance) for name, distance in distances.items()} | {
        "trials": math.log10(count),
        "parameters": math.log10(dimension),
        "trials_per_parameter": math.log10(count / dimension),
        "trials_since_best": math.log10((curve == 0).sum()),
        "share_since_best": np.mean(curve == 0),
        "share_since_within_2_percent": np.mean(curve <= 0.02),
        "share_since_within_10_percent": np.mean(curve <= 0.1),
        "records": is_record.sum() / math.log(count),
        "records_in_last_half": is_record[count // 2 :].sum(),
        "ties_with_best": math.log10((gaps == 0).sum()),
        "share_distinct": len(distinct) / count,
    }


def search_inputs(sample: Sample, gaps: np.ndarray) -> dict[str, float]:
    """The kind of space, and how closely the search keeps to its best trials.

    A file does not say which solver made it, so these inputs tell solvers apart by what they do.
    """
    cube, count, order = Cube(sample.layout), len(gaps), np.argsort(gaps, kind="stable")
    positions, is_category = cube.positions(sample.masked), cube.levels > 0
    sizes = np.array([parameter.size for parameter in sample.layout.parameters], dtype=float)
    best = positions[order[0]]
    active = ~np.isnan(best)

    def distances(some: np.ndarray, others: np.ndarray) -> np.ndarray:
        """The mean step of the parameters. Another category is 1 away, and so is inactivity."""
        steps, counts = np.abs(some - others), ~(np.isnan(some) & np.isnan(others))
        steps = np.nan_to_num(np.where(is_category & (steps > 0), 1, steps), nan=1.0)
        return (steps * counts).sum(axis=-1) / counts.sum(axis=-1)

    from_best, opening = distances(positions, best), positions[:OPENING]
    later = np.arange(count // 2, count)[-_MOST_LATER:]
    leaders = [gaps[:row].argmin() for row in later]
    steps = distances(positions[later], positions[leaders])
    steps /= np.median(distances(opening[:, None], opening[None])) + 1e-3
    ranks = np.array([np.mean(gaps[:row] < gaps[row]) for row in later])
    numbers = [column[~np.isnan(column)] for column in positions[later].T[~is_category]]
    numbers = [column for column in numbers if len(column) > 1] or [np.array([0.25, 0.75])]
    return {
        "active_in_best": math.log10(active.sum()),
        "share_continuous": np.isinf(sizes[active]).mean(),
        "share_categorical": is_category[active].mean(),
        "share_conditional": cube.conditional.mean(),
        "share_of_best_at_bounds": np.mean((~is_category & (np.abs(best - 0.5) > 0.48))[active]),
        "share_of_space_tried": math.log10(count) - min(np.log10(sizes).sum(), 8),
        "distance_of_best_5": from_best[order[1:5]].mean(),
        "distance_of_best_quarter": from_best[order[1 : count // 4]].mean(),
        "distance_of_recent": np.median(from_best[-_RECENT:]),
        "distance_of_opening": np.median(from_best[:OPENING]),
        **{f"step_percentile_{q}": np.log10(np.percentile(steps, q) + 0.01) for q in (10, 50, 90)},
        "later_rank": ranks.mean(),
        "later_in_best_tenth": np.mean(ranks < 0.1),
        "later_in_worst_quarter": np.mean(ranks > 0.75),
        "later_beat_opening": np.mean(gaps[later] < np.percentile(gaps[:OPENING], 25)),
        "later_on_bounds": np.mean(np.abs(np.concatenate(numbers) - 0.5) > 0.4999),
        "later_width": np.mean([column.std() for column in numbers]),
        "later_narrowest_width": min(column.std() for column in numbers),
        "later_off_centre": np.mean([abs(np.median(column) - 0.5) for column in numbers]),
    }


def _room_to_perfect(sample: Sample) -> float:
    """How far the best value is from a loss of 0, or from a score of 1 or of 100, if it may be one.

    That is only a hint, which the forecast weighs: some objectives pass these values.
    """
    best = float(sample.costs.min())
    return next((best + perfect for perfect in (0, 1, 100) if best + perfect >= 0), math.inf)
