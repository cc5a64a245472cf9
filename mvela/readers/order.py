"""The order of a table's rows, from a column of numbers or of times in any common spelling."""

import math
import re
import warnings
from typing import Any

import numpy as np

from mvela.core.text import NUMBER

_DAY_AND_MONTH = re.compile(r"^(\d\d?)([/.-])\s?(\d\d?)\2\s?\d\d")


def rows_in_order(cells: list[Any]) -> np.ndarray:
    """Return the rows from the first to the last, and then those that are blank.

    Raises `ValueError`, with words that follow the column's name, if there is no clear order.
    """
    texts = [str(cell).strip() for cell in cells]
    numbers = [text.replace(",", ".") for text in texts]
    if all(map(NUMBER.fullmatch, filter(None, numbers))):
        return _sorted_rows(np.array([float(number or math.nan) for number in numbers]))
    if (ranks := _ranks_of_times(texts, format="ISO8601")) is not None:
        return _sorted_rows(ranks)
    readings = (_ranks_of_times(texts, format="mixed", dayfirst=d) for d in _day_first(texts))
    orders = [_sorted_rows(ranks) for ranks in readings if ranks is not None]
    if not orders:
        raise ValueError("is unreadable")
    if not np.array_equal(orders[0], orders[-1]):
        raise ValueError("may start with the day or the month; write its dates as 2024-12-31")
    return orders[0]


def _ranks_of_times(texts: list[str], **options: Any) -> np.ndarray | None:
    """Return None if any text is no time."""
    import pandas as pd

    with warnings.catch_warnings(action="ignore"):  # about the names of time zones
        times = pd.to_datetime(texts, errors="coerce", utc=True, **options)
    return times.to_series().rank().to_numpy() if times.isna().sum() == texts.count("") else None


def _day_first(texts: list[str]) -> set[bool]:
    """Whether a date such as 03/04/2024 starts with the day: the answers that all dates allow."""
    dates = [date for date in map(_DAY_AND_MONTH.match, texts) if date]
    possible = {True, False} if dates else {False}
    if any(int(date[1]) > 12 or date[2] == "." for date in dates):
        possible.discard(False)
    if any(int(date[3]) > 12 for date in dates):
        possible.discard(True)
    return possible


def _sorted_rows(places: np.ndarray) -> np.ndarray:
    """Spreadsheets drop the seconds, so where the newest row is first, ties are reversed too."""
    steps = np.diff(places[~np.isnan(places)])
    is_newest_first = (steps <= 0).all() and steps.any()
    return np.lexsort((np.arange(len(places)) * (-1 if is_newest_first else 1), places))
