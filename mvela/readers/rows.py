"""Which rows of a sheet or text file are the header and the trials, and which are other text."""

from collections import Counter
from collections.abc import Iterable
from itertools import islice, pairwise
from typing import Any, NamedTuple

from mvela.core.text import counted
from mvela.readers.cells import looks_numeric
from mvela.readers.runs import check_size, key, quoted

TOP_ROWS = 40  # the header is among these
_SUMMARIES = ("total", "totals", "grand total", "sum", "average", "mean")


class Row(NamedTuple):
    """A row that is not empty, with its number in the file."""

    number: int
    cells: tuple[Any, ...]


def within_limits(rows: Iterable[Row]) -> list[Row]:
    found: list[Row] = []
    for row in rows:
        found.append(row)
        check_size(len(found) - TOP_ROWS, len(row.cells))
    return found


def header_index(top: list[Row]) -> int:
    """The header has the most words: a title has fewer cells, and a trial has a number."""
    usual = Counter(len(row.cells) for row in top).most_common(1)[0][0]

    def words(index: int) -> int:
        cells = _filled(top[index])
        numbers = sum(map(looks_numeric, cells.values()))
        return -1 if numbers and len(top[index].cells) != usual else len(cells) - numbers

    return max(range(len(top)), key=words)


def find_table(rows: list[Row], unit: str) -> tuple[tuple[Any, ...], list[Row], list[str]]:
    """Return the names of the columns, the trials' rows of one length, and notes on the others."""
    if not rows:
        raise ValueError("it is empty.")
    start = header_index(rows[:TOP_ROWS])
    header, notes = rows[start], []
    names = _names(header)
    _check_for_table_above(rows[:start], header, unit)
    if start:
        notes.append(f"Skipped {counted(start, unit)} of text above the header.")
    wordy = [row for row in rows[start + 1 :] if not _has_number(row)]
    # Files that were joined end to end repeat their header.
    repeats = {row.number for row in wordy if _names(row) == names}
    body = [row for row in rows[start + 1 :] if row.number not in repeats]
    headings = _headings(wordy, body, len(names))
    _check_for_table_below(header, {row.number for row in wordy}, body, unit)
    if headings:
        body = [row for row in body if row.number not in headings]
        notes.append(f"Skipped as headings or remarks, not trials: {quoted(headings.values())}.")
    if not body:
        raise ValueError(f"there are no trials below the header in {unit} {header.number}.")
    check_size(len(body))
    width = _common_width(header, body, unit)
    _check_summary(body, unit)
    return header.cells[:width], body, notes


def is_record(row: Row) -> bool:
    """Whether a row could be a trial, which has a parameter and a number."""
    return len(_filled(row, 2)) == 2 and _has_number(row)


def _filled(row: Row, most: int | None = None) -> dict[int, str]:
    """The text of each cell that has any, by its column."""
    texts = ((column, str(cell).strip()) for column, cell in enumerate(row.cells))
    return dict(islice(((column, text) for column, text in texts if text), most))


def _names(row: Row) -> dict[int, str]:
    return {column: key(text) for column, text in _filled(row).items()}


def _has_number(row: Row) -> bool:
    # Results usually stand last, so the search ends sooner from there.
    return any(map(looks_numeric, map(str, reversed(row.cells))))


def _headings(wordy: list[Row], body: list[Row], columns: int) -> dict[int, str]:
    """Find rows of just one text, which is no value of its column in any trial.

    A trial that failed early may also have one cell only. In a table of two columns, only text
    among numbers can be told from that.
    """
    lone = {row.number: cells for row in wordy if len(cells := _filled(row, 2)) == 1}
    others = [row.cells for row in body if row.number not in lone] if lone else []
    headings: dict[int, str] = {}
    for column in {column for cells in lone.values() for column in cells}:
        values = {key(str(cells[column])) for cells in others if column < len(cells)} - {""}
        if columns > 2 or all(map(looks_numeric, values)):
            texts = ((number, cells[column]) for number, cells in lone.items() if column in cells)
            headings |= {number: text for number, text in texts if key(text) not in values}
    return dict(sorted(headings.items()))


def _check_for_table_above(above: list[Row], header: Row, unit: str) -> None:
    """Pairs such as "Seed: 3" may stand above a header, but other trials must not be skipped."""
    for first, second in pairwise(above):
        names, values = _names(first), _filled(second)
        if len(names) > 1 and not _has_number(first) and _has_number(second):
            shares_a_name = not set(names.values()).isdisjoint(_names(header).values())
            if shares_a_name or sum(map(looks_numeric, values.values())) > 1:
                raise _two_tables(first, header, unit)


def _check_for_table_below(header: Row, wordy: set[int], body: list[Row], unit: str) -> None:
    """Another header has a name of the first one, or stands apart and has words above numbers."""
    known = set(_names(header).values())
    for before, row, after in zip([header, *body], body, body[1:], strict=False):
        if row.number in wordy and len(names := _names(row)) > 1:
            is_apart = row.number > before.number + 1 or len(_filled(before, 2)) == 1
            below = _filled(after)
            above_numbers = all(looks_numeric(below.get(column, "")) for column in names)
            shares_a_name = after.number not in wordy and not known.isdisjoint(names.values())
            if shares_a_name or (is_apart and above_numbers):
                raise _two_tables(header, row, unit)


def _two_tables(first: Row, second: Row, unit: str) -> ValueError:
    return ValueError(
        f"it holds two tables, with their headers in {unit} {first.number} and {unit} "
        f"{second.number}; save each by itself, or join them under one header."
    )


def _common_width(header: Row, body: list[Row], unit: str) -> int:
    """Refuse rows that may be shifted. Blank cells at the end of every row do no harm."""
    width, widths = len(header.cells), {len(row.cells) for row in body}
    if len(widths) == 1:
        shared = min(width, *widths)
        if not any(str(cell).strip() for row in (header, *body) for cell in row.cells[shared:]):
            return shared
    ragged = [row for row in body if len(row.cells) != width]
    others = f" So do {len(ragged) - 1:,} more." if len(ragged) > 1 else ""
    raise ValueError(
        f"{unit} {ragged[0].number} has {counted(len(ragged[0].cells), 'cell')}, but the header in "
        f"{unit} {header.number} has {width}.{others} Look for a missing cell, or for a separator "
        "or decimal comma that needs quotes."
    )


def _check_summary(body: list[Row], unit: str) -> None:
    [(column, text)] = _filled(body[-1], 1).items()
    if (word := text.casefold().rstrip(":")) in _SUMMARIES:
        others = {str(row.cells[column]).strip().casefold() for row in body[:-1]} - {""}
        if word not in others and ("total" in word or all(map(looks_numeric, others))):
            raise ValueError(
                f"{unit} {body[-1].number} is a summary ({text!r}), not a trial; remove it."
            )
