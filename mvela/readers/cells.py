"""From a table's cells to values: numbers in either notation, truth values, None and text."""

import re
from collections.abc import Collection, Iterable
from numbers import Real
from typing import Any

import numpy as np

from mvela.text import NUMBER, unguarded

BLANK = ""
FEW_LEVELS = 12  # a column with more distinct numbers is a range, not a list of choices

_WORDS = {"true": True, "false": False, "null": None, "nan": BLANK, "<na>": BLANK}
_GAPS_AMONG_NUMBERS = {"na", "n/a", "#n/a", "-", "--", "\u2013", "\u2014", "?"}
_INTEGER = re.compile(r"[+-]?\d{1,18}", re.ASCII)
_COMMA = re.compile(r"[+-]?\d*,\d+([eE][+-]?\d+)?")
_SURE_COMMA = re.compile(r"[+-]?0?,\d+|.*[eE].*")
_THOUSANDS = re.compile(r"[+-]?[1-9]\d{0,2}[,.]\d{3}")
_NUMERAL = re.compile(r"[-+\u2212($€£ ]*[.,]?\d[\d.,'\s]*([eE][+-]?\d+)?[ %)$€£]*")


def looks_numeric(text: str) -> bool:
    """Whether text is a number in some notation, such as 0,5 or 1 200 or 5 %."""
    return bool(_NUMERAL.fullmatch(text.strip()))


def is_number(value: Any) -> bool:
    return type(value) in (int, float)


def plain(value: Any) -> Any:
    """Return a hashable Python value; an object such as an estimator becomes its text."""
    if isinstance(value, np.generic | np.ndarray):
        value = value.tolist()
    if isinstance(value, list | tuple):
        return tuple(map(plain, value))
    if value is None or type(value) in (bool, int, float, str):
        return BLANK if value != value else value
    return float(value) if isinstance(value, Real) else str(value)


def decimal_mark(columns: Iterable[list[Any]]) -> str | None:
    """Return the mark that the table's unambiguous numbers use; "." if they use both."""
    mark = None
    for cells in columns:
        for cell in cells:
            if isinstance(cell, float) and not cell.is_integer():
                return "."
            if isinstance(cell, str) and not _THOUSANDS.fullmatch(cell := cell.strip()):
                if "." in cell and NUMBER.fullmatch(cell):
                    return "."
                if _COMMA.fullmatch(cell):
                    mark = ","
    return mark


def parse_column(
    name: str, cells: list[Any], labels: list[str], mark: str | None, literal: Collection[str] = ()
) -> list[Any]:
    """Return the values of a column. Text that is in `literal` stays as it is."""
    texts = {cell: unguarded(cell.strip()) for cell in cells if isinstance(cell, str)}
    kept = {cell: text for cell, text in texts.items() if text in literal}
    texts = {cell: text for cell, text in texts.items() if cell not in kept}
    commas = _has_decimal_commas(texts.values(), mark)
    for cell, text in texts.items():
        foreign = "." if mark == "," else "" if commas is not None else ","
        if foreign and foreign in text and _THOUSANDS.fullmatch(text):
            raise ValueError(
                f"{labels[cells.index(cell)]}, column {name!r}: the mark in {text!r} may set off "
                "decimals or thousands; save the numbers without grouping."
            )
    values = {cell: _parse(text, bool(commas)) for cell, text in texts.items()}
    words = {value for value in values.values() if isinstance(value, str) and value}
    if {word.casefold() for word in words} <= _GAPS_AMONG_NUMBERS and len(words) < len(set(cells)):
        values = {cell: BLANK if value in words else value for cell, value in values.items()}
    values |= kept
    return [values[cell] if isinstance(cell, str) else plain(cell) for cell in cells]


def check_numbers(name: str, values: list[Any], labels: list[str]) -> None:
    """Refuse a range of numbers with a garbled one, which would turn them all into choices."""
    distinct = set(values)
    numbers = sum(is_number(v) or (isinstance(v, str) and looks_numeric(v)) for v in distinct)
    if numbers > max(FEW_LEVELS, len(distinct) / 2):
        for label, value in zip(labels, values, strict=True):
            if isinstance(value, str) and re.search(r"[\d#]", value):
                raise ValueError(f"{label}, column {name!r}: {value!r} is not a plain number.")


def _has_decimal_commas(texts: Iterable[str], mark: str | None) -> bool | None:
    """Whether the column's commas are decimal marks; None if they might group thousands."""
    with_comma = [text for text in texts if "," in text]
    if not all(map(_COMMA.fullmatch, with_comma)):
        return False
    if mark == "," or any(map(_SURE_COMMA.fullmatch, with_comma)):
        return True
    return None if all(map(_THOUSANDS.fullmatch, with_comma)) else False


def _parse(text: str, decimal_commas: bool) -> Any:
    number = (text.replace(",", ".") if decimal_commas else text).replace("\u2212", "-")
    if NUMBER.fullmatch(number):
        return int(number) if _INTEGER.fullmatch(number) else float(number)
    return None if text == "None" else _WORDS.get(text.casefold(), text)
