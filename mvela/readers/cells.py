"""From a table's cells to values: numbers in either notation, truth values, None and text."""

import math
import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Collection, Iterable
from contextlib import suppress
from numbers import Real
from typing import Any

import numpy as np

from mvela.core.space.typed_numbers import TypedFloat, TypedInt, twins_in, typed
from mvela.core.text import NUMBER, unguarded

BLANK = ""
FEW_LEVELS = 12  # a column with more distinct numbers is a range, not a list of choices

_NUMBER_TYPES = frozenset((int, float, TypedInt, TypedFloat))
_PLAIN_TYPES = _NUMBER_TYPES | {bool, str, type(None)}
_VOTERS = 500  # cells of each column, on the decimal mark
_TYPOGRAPHY = str.maketrans("\u2212", "-", "\xa0\u202f")  # minus, and spaces between thousands
_SPREADSHEET_ERROR = re.compile(r"#[A-Z]+(/0)?[!?]")
_WORDS = {"true": True, "false": False, "null": None, "nan": BLANK, "<na>": BLANK}
# What these words mean in a column that has no others.
_AMONG_NUMBERS: dict[str, Any] = {
    **dict.fromkeys(("na", "n/a", "#n/a", "-", "--", "\u2013", "\u2014", "?"), BLANK),
    **dict.fromkeys(("inf", "+inf", "infinity", "\u221e"), math.inf),
    **dict.fromkeys(("-inf", "-infinity", "-\u221e"), -math.inf),
}
_COUNT_OR_SHARE = re.compile(r"(.*[_./:])?(max_(features|samples)|(min|max)_df)", re.IGNORECASE)
_INTEGER = re.compile(r"[+-]?\d{1,18}", re.ASCII)
_PLAIN_NUMBER = re.compile(f"({NUMBER.pattern})?", re.ASCII)
_COMMA = re.compile(r"[+-]?\d*,\d+([eE][+-]?\d+)?")
_SURE_COMMA = re.compile(r"[+-]?(0?,\d+|\d+,0|\d*,\d+[eE][+-]?\d+)")
_THOUSANDS = re.compile(r"[+-]?[1-9]\d{0,2}[,.]\d{3}")
_NUMERAL = re.compile(r"[-+\u2212($€£ ]*[.,]?\d[\d.,'\s]*([eE][+-]?\d+)?[ %)$€£]*")


def looks_numeric(text: str) -> bool:
    """Whether text is a number in some notation, such as 0,5 or 1 200 or 5 %."""
    return bool(_NUMERAL.fullmatch(text.strip()))


def is_number(value: Any) -> bool:
    return type(value) in _NUMBER_TYPES


def plain(value: Any) -> Any:
    """Return a hashable Python value; an object such as an estimator becomes its text."""
    if type(value) in _PLAIN_TYPES:
        return BLANK if value != value else value
    if isinstance(value, np.generic | np.ndarray):
        value = value.tolist()  # which leaves a long double as it is
        return float(value) if isinstance(value, np.floating) else plain(value)
    if isinstance(value, list | tuple):
        return tuple(map(plain, value))
    return float(value) if isinstance(value, Real) else str(value)


def decimal_mark(columns: Collection[list[Any]]) -> str | None:
    """Return the mark that most of the table's unambiguous numbers use."""
    votes: Counter[str] = Counter()
    for cells in columns:
        for cell in cells[:: 1 + len(cells) // _VOTERS]:
            text = str(cell).strip()
            has_mark = "." in text or "," in text
            if has_mark and not (isinstance(cell, str) and _THOUSANDS.fullmatch(text)):
                votes["."] += "." in text and bool(NUMBER.fullmatch(text))
                votes[","] += bool(_COMMA.fullmatch(text))
    # Sizes such as 64,32 can outnumber the decimals, but they never start with a zero.
    if votes["."] and not any(
        _SURE_COMMA.fullmatch(text) for cells in columns for text in set(map(str, cells[:_VOTERS]))
    ):
        return "."
    return max(votes, key=votes.__getitem__) if votes.total() else None


def parse_column(
    name: str, cells: list[Any], labels: list[str], mark: str | None, literal: Collection[str] = ()
) -> list[Any]:
    """Return the values of a column. Text that is in `literal` stays as it is."""
    values = levels = None
    if mark != "," and not literal:
        with suppress(KeyError, TypeError):  # the usual case, which takes one pass
            numbers = _PlainNumbers()
            values, levels = list(map(numbers.__getitem__, cells)), list(numbers.values())
    if values is None or levels is None:
        values, levels = _parse_cells(name, cells, labels, mark, literal)
    if _has_count_and_share(name, levels):
        return [typed(value, (1,)) for value in values]
    return values


def _has_count_and_share(name: str, levels: list[Any]) -> bool:
    """Whether 1 and 1.0 both occur and differ, as one feature and all features do.

    They do not if the column's other integers are also written as floats. Otherwise it takes a
    sign that the types were kept: scikit-learn's name for the column, or text among its values.
    """
    if levels.count(1) < 2 or 1 not in twins_in(levels):
        return False
    if any(type(level) is float and level > 1 and level.is_integer() for level in levels):
        return False
    has_text = any(isinstance(level, str) and level for level in levels)
    is_searched = name.casefold().startswith(("param_", "param "))
    return has_text or is_searched or bool(_COUNT_OR_SHARE.fullmatch(name))


def is_count_among_shares(name: str, cells: list[Any]) -> bool:
    """Whether an integer in this column would be mistaken for a share, like those beside it."""
    has_share = any(str(cell).strip().startswith(("0.", "0,")) for cell in cells)
    return has_share and bool(_COUNT_OR_SHARE.fullmatch(name))


class _PlainNumbers(dict[str, Any]):
    """Parses each different text once. Any cell but a blank or a plain number is missing."""

    def __missing__(self, text: str) -> Any:
        if not _PLAIN_NUMBER.fullmatch(text):
            raise KeyError(text)
        return self.setdefault(text, text and _number(text))


def _parse_cells(
    name: str, cells: list[Any], labels: list[str], mark: str | None, literal: Collection[str]
) -> tuple[list[Any], list[Any]]:
    """Return the values of a column of any kind, and a list that has each of them at least once."""
    try:
        distinct: Collection[Any] = dict.fromkeys(cells)
    except TypeError:  # a DataFrame's cell may hold a list
        distinct = cells
    texts = [cell for cell in distinct if isinstance(cell, str)]
    parsed = _parse_texts(name, texts, mark, literal, lambda text: labels[cells.index(text)])
    if len(texts) == len(distinct):
        return list(map(parsed.__getitem__, cells)), list(parsed.values())
    values = [parsed[cell] if isinstance(cell, str) else plain(cell) for cell in cells]
    return values, values


def _parse_texts(
    name: str,
    cells: list[str],
    mark: str | None,
    literal: Collection[str],
    label_of: Callable[[str], str],
) -> dict[str, Any]:
    """Return the value of each different text in a column."""
    texts = {cell: unguarded(cell.strip()) for cell in cells}
    kept = {cell: text for cell, text in texts.items() if text in literal}
    texts = {cell: text for cell, text in texts.items() if cell not in kept}
    commas = _has_decimal_commas(texts.values(), mark)
    for cell, text in texts.items():
        foreign = "." if mark == "," else "" if commas is not None else ","
        if foreign and foreign in text and _THOUSANDS.fullmatch(text):
            raise ValueError(
                f"{label_of(cell)}, column {name!r}: the mark in {text!r} may set off "
                "decimals or thousands; save the numbers without grouping."
            )
    values = {cell: _parse(text, bool(commas)) for cell, text in texts.items()}
    words = {value for value in values.values() if isinstance(value, str) and value}
    meanings = {word: _AMONG_NUMBERS.get(word.casefold()) for word in words}
    if None not in meanings.values():
        values = {cell: meanings.get(value, value) for cell, value in values.items()}
    return values | kept


def check_numbers(name: str, values: list[Any], labels: list[str]) -> None:
    """Refuse a range of numbers with a garbled one, which would turn them all into choices."""
    distinct = set(values)
    numbers = sum(is_number(v) or (isinstance(v, str) and looks_numeric(v)) for v in distinct)
    is_range = numbers > max(FEW_LEVELS, len(distinct) / 2)
    garbled = re.compile(r"\d|#").search if is_range else _SPREADSHEET_ERROR.fullmatch
    if faulty := {value for value in distinct if isinstance(value, str) and garbled(value)}:
        label, value = next(pair for pair in zip(labels, values, strict=True) if pair[1] in faulty)
        raise ValueError(f"{label}, column {name!r}: {value!r} is not a plain number.")


def _has_decimal_commas(texts: Iterable[str], mark: str | None) -> bool | None:
    """Whether the column's commas are decimal marks; None if they might group thousands."""
    with_comma = [text for text in texts if "," in text]
    if not all(map(_COMMA.fullmatch, with_comma)):
        return False
    if mark == "," or any(map(_SURE_COMMA.fullmatch, with_comma)):
        return True
    return None if all(map(_THOUSANDS.fullmatch, with_comma)) else False


def _number(text: str) -> float:
    return int(text) if "." not in text and _INTEGER.fullmatch(text) else float(text)


def _parse(text: str, decimal_commas: bool) -> Any:
    number = text.replace(",", ".") if decimal_commas else text
    if not number.isascii():
        number = unicodedata.normalize("NFKC", number.translate(_TYPOGRAPHY))
    if NUMBER.fullmatch(number):
        return _number(number)
    text = unicodedata.normalize("NFC", text)  # the same accent can be one character or two
    return None if text == "None" else _WORDS.get(text.casefold(), text)
