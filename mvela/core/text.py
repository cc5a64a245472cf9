"""Text and values made fit for terminals, spreadsheets, JSON and messages."""

import math
import re
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    import pandas as pd

_CONTROL = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff\uffff]")
_FORMULA = re.compile(r"'*(\s*[=+@-]|[\t\r])")
NUMBER = re.compile(r"[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?", re.ASCII)
_LONGEST_CELL = 32_000  # what spreadsheets hold; of a traceback, the end matters


def printable(text: str) -> str:
    """Spell out control characters, which a terminal would obey."""
    return _CONTROL.sub(lambda match: repr(match[0])[1:-1], text)


def guarded(text: str) -> str:
    """Put an apostrophe before text that a spreadsheet would run as a formula."""
    return f"'{text}" if _FORMULA.match(text) and not NUMBER.fullmatch(text) else text


def unguarded(text: str) -> str:
    """Undo `guarded`."""
    return text[1:] if text.startswith("'") and _FORMULA.match(text) else text


def spreadsheet_safe(table: "pd.DataFrame") -> "pd.DataFrame":
    """Keep the choice None apart from a blank, and text from being run as a formula."""
    return table.astype(object).map(_cell).rename(columns=_cell)


def csv_bytes(table: "pd.DataFrame") -> bytes:
    # With these line ends, a carriage return in a cell is quoted too.
    text = spreadsheet_safe(table).to_csv(index=False, lineterminator="\r\n")
    return text.encode(errors="backslashreplace")


def write_csv(table: "pd.DataFrame", path: Path) -> None:
    path.write_bytes(csv_bytes(table))


def _cell(value: Any) -> Any:
    if value == -math.inf:
        return "-1e999"  # a spreadsheet would take -inf for a formula
    if isinstance(value, int | float):
        return value
    return guarded(str(value)[-_LONGEST_CELL:])


def shortened(text: str, length: int) -> str:
    return text if len(text) <= length else f"{text[: length - 1]}…"


def listing(items: Iterable[object], most: int = 12) -> str:
    """Join the first items with commas, and count the rest.

    >>> listing("abcd", 2)
    'a, b and 2 more'
    """
    words = [str(item) for item in items]
    rest = f" and {len(words) - most:,} more" if len(words) > most else ""
    return ", ".join(words[:most]) + rest


def counted(number: int, noun: str) -> str:
    """
    >>> counted(1, "trial"), counted(1200, "trial")
    ('1 trial', '1,200 trials')
    """
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def without_nan(content: Any) -> Any:
    """Put None in place of NaN and infinity, which JSON cannot spell."""
    if isinstance(content, dict):
        return {name: without_nan(value) for name, value in content.items()}
    if isinstance(content, list | tuple):
        return [without_nan(value) for value in content]
    return None if isinstance(content, float) and not math.isfinite(content) else content
