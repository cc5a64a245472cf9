"""Measures that speak for no role by themselves, but change what the clues are worth.

For example, crowded values are suspect in a random search, and usual where an optimiser chose them.
"""

import math

import numpy as np

from mvela.readers.columns.clues import OUTCOME, SETTING, Clue
from mvela.readers.columns.column import Column
from mvela.readers.columns.regression import explained, information_in
from mvela.readers.columns.values import is_round_number
from mvela.readers.columns.verdict import Verdict

_MOST_OTHERS = 8  # settings, or results, that a column is compared with
_OPENING = 10  # runs, which an optimiser draws before it has learnt anything


def circumstances(
    column: Column, objective: Column, others: dict[Column, Verdict], order: np.ndarray
) -> dict[str, float]:
    """Measure a column among the `others`, likeliest setting first. `order` sorts rows by time."""
    settings, results = (
        [other for other, verdict in others.items() if verdict.role == role][:_MOST_OTHERS]
        for role in (SETTING, OUTCOME)
    )
    by_settings, alone, together = (
        _information(objective, causes) for causes in (settings, [column], [column, *settings])
    )
    changes = np.count_nonzero(np.diff(column.codes[order]))
    found = {
        "rows": math.log(len(order) / 30),
        "short numbers throughout": all(c.digits.length <= 3 for c in (column, *others)),
        "short objective": objective.digits.length <= 4,
        "digits": min(column.digits.length, 5) / 2,
        "columns set aside": math.log1p(min(sum(v.odds < -3 for v in others.values()), 4)),
        "other settings": math.log1p(min(len(settings), 4)),
        "settings are drawn": any(other.form in ("integers", "decimals") for other in settings),
        "settings form a grid": max(
            (others[other].strengths.get(Clue.GRID_AXIS, 0) for other in settings), default=0
        ),
        "settings are crowded": max((other.crowding for other in settings), default=0),
        "settings explain the objective": by_settings,
        "explains the objective alone": alone,
        # Two causes tell more together than apart; a cause and its effect tell less.
        "complements the settings": np.clip(together - by_settings - alone, -1, 1),
        "values": math.log(min(len(column.levels), 30)),
        "share of new values": len(column.levels) / column.filled.sum(),
        "share of the commonest value": column.counts.max() / column.filled.sum(),
        "balance of values": column.counts.min() / column.counts.max(),
        "crowding": column.crowding,
        "changes from run to run": min(changes / max(len(order) * (1 - column.agreement), 1), 1.5),
    }
    if column.is_numeric and len(column.distinct) > 1:
        found |= _shape(column, order) | _dependence(column, objective, settings, order)
        found["follows from the results"] = _information(column, results)
    if column.form == "decimals":
        alike = [
            column.digits.are_like(other.digits) or column.digits.length == other.digits.length
            for other in settings
            if other.form == "decimals"
        ]
        found["rounded like the settings"] = 2 * np.mean(alike) - 1 if alike else 0
        found["rounded like the objective"] = 2 * column.digits.are_like(objective.digits) - 1
        found["not rounded"] = not column.digits.is_rounded
    return found


def _shape(column: Column, order: np.ndarray) -> dict[str, float]:
    """A chosen range has hard, round ends, and its first draws span it. A measurement has tails."""
    distinct, span = column.distinct, np.ptp(column.distinct)
    scales = [distinct, np.log(distinct)] if distinct[0] > 0 else [distinct]
    gap = min(np.diff(scale)[[0, -1]].max() / max(np.ptp(scale), 1e-150) for scale in scales)
    in_time = column.scores[order][column.filled[order]]
    return {
        "round lowest value": is_round_number(distinct[0]),
        "round highest value": is_round_number(distinct[-1]),
        "gap at an end": math.log(0.2 + gap * (len(distinct) - 1)),
        "place of the median": 2 * (np.median(column.observed) - distinct[0]) / span - 1,
        "width of the range": np.clip(math.log10(span / max(abs(distinct[0]), 1e-30)), -2, 3),
        "share of the integers taken": column.is_whole and len(distinct) / (span + 1),
        "spread of the first runs": math.log(
            (in_time[:_OPENING].std() + 0.2) / (in_time.std() + 0.2)
        ),
        "likeness of successive runs": in_time[1:] @ in_time[:-1] / max(in_time @ in_time, 1e-9),
    }


def _dependence(
    column: Column, objective: Column, settings: list[Column], order: np.ndarray
) -> dict[str, float]:
    """An optimiser moves its settings together over time, but a result follows every step."""
    rows = ~np.isnan(column.numbers)
    rest = np.zeros(len(rows))
    information, rest[rows] = explained(column.scores, settings, rows)
    runs = order[rows[order]]
    steps, left = (np.square(np.diff(series[runs])).sum() for series in (column.scores, rest))
    rest = rest[objective.filled] - rest[objective.filled].mean()
    return {
        "follows from the settings": min(information, 2),
        "follows their steps": np.clip(math.log((steps + 1e-9) / (left + 1e-9)) / 2, 0, 2),
        "its remainder moves with the objective": min(
            information_in(rest, objective.basis_on(objective.filled)[:, :1]), 2
        ),
    }


def _information(column: Column, causes: list[Column]) -> float:
    return min(explained(column.scores, causes, ~np.isnan(column.numbers))[0], 2)
