"""Delimited text, workbooks, Parquet files and DataFrames as named columns of raw cells."""

import csv
import warnings
import zipfile
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass, field
from itertools import chain, islice
from pathlib import Path
from typing import Any

from mvela.core.text import unguarded
from mvela.readers.cells import looks_numeric
from mvela.readers.rows import TOP_ROWS, Row, find_table, header_index, is_record, within_limits
from mvela.readers.runs import check_size, choose

UNNAMED = "Unnamed: "  # as pandas calls a column without a name
_SEPARATORS = "\t;,|"
_LAST_SHEET_ROW = 2**20


@dataclass
class Table:
    """A blank cell is "". `labels` name the rows as the user would look them up."""

    columns: dict[str, list[Any]]
    labels: list[str]
    notes: list[str] = field(default_factory=list)


def table_from_text(path: Path) -> Table:
    def rows(separator: str, strict: bool) -> Iterator[Row]:
        with path.open(encoding="utf-8-sig", newline="") as file:
            reader = csv.reader(file, delimiter=separator, skipinitialspace=True)
            start = 1
            try:
                for cells in reader:
                    if strict and reader.line_num > start:
                        _check_quotes(cells, separator, start)
                    if any(map(str.strip, cells)):
                        yield Row(start, tuple(cells))  # which the garbage collector skips
                    start = reader.line_num + 1
            except csv.Error as error:
                if strict:
                    raise ValueError(f"line {start} has a quote left open ({error}).") from None

    def fit(separator: str) -> tuple[int, int]:
        top = list(islice(rows(separator, strict=False), TOP_ROWS))
        names = top[header_index(top)].cells if top else []
        if len(names) < 2 or looks_numeric(names[-1]):
            return 0, len(names)
        return 1 + sum(len(row.cells) >= len(names) for row in top), len(names)

    return _table_from_rows(rows(max(_SEPARATORS, key=fit), strict=True), "line")


def _check_quotes(cells: list[str], separator: str, line: int) -> None:
    """A stray quote swallows the rows after it, whose separators then stand in a single cell."""
    for cell in cells:
        first, *swallowed = cell.splitlines() or [""]
        if swallowed and len(cells) > 1:
            whole_rows = all(text.count(separator) >= len(cells) - 1 for text in swallowed[:-1])
            if whole_rows and separator in swallowed[0] and (first or len(swallowed) > 1):
                raise ValueError(f"line {line} has a quote left open.")


def table_from_workbook(path: Path, sheet: str | None) -> Table:
    import openpyxl

    with zipfile.ZipFile(path) as archive:
        check_size(size=sum(entry.file_size for entry in archive.infolist()))
        if "xl/workbook.xml" not in archive.namelist():
            raise ValueError("this archive is no xlsx workbook; unpack it, or save it as xlsx.")
        # Parsing is slow, so first count the rows that end in a value.
        sheets = [name for name in archive.namelist() if name.startswith("xl/worksheets/sheet")]
        counts = [archive.read(name).count(b"</c></row>") for name in sheets]
        check_size(min(filter(None, counts), default=0) - TOP_ROWS)

    def rows(worksheet: Any) -> Iterator[Row]:
        worksheet.reset_dimensions()  # some programs store wrong ones
        for number, cells in enumerate(worksheet.iter_rows(values_only=True), start=1):
            if number > _LAST_SHEET_ROW:  # openpyxl fills any gap with empty rows
                raise ValueError(f"it has a row beyond a sheet's last, {_LAST_SHEET_ROW:,}.")
            if any(cell is not None and str(cell).strip() for cell in cells):
                yield Row(number, tuple("" if cell is None else cell for cell in cells))

    with path.open("rb") as file, warnings.catch_warnings():
        warnings.simplefilter("ignore")  # about styles and extensions, which hold no trials
        with closing(openpyxl.load_workbook(file, read_only=True, data_only=True)) as book:
            tops = {each.title: list(islice(rows(each), TOP_ROWS)) for each in book.worksheets}
            filled = [title for title, top in tops.items() if len(top) > 1]
            if sheet is None:  # a sheet of notes needs no choice
                filled = [title for title in filled if any(map(is_record, tops[title]))] or filled
            found = within_limits(rows(book[choose("sheet", "study", sheet, filled)]))
    width = max(len(row.cells) for row in found)
    check_size(len(found) - TOP_ROWS, width)
    return _table_from_rows(
        (Row(number, cells + ("",) * (width - len(cells))) for number, cells in found), "row"
    )


def table_from_parquet(path: Path) -> Table:
    from pyarrow import parquet

    with parquet.ParquetFile(path) as file:
        check_size(file.metadata.num_rows, file.metadata.num_columns)
        return table_from_frame(file.read().to_pandas())


def table_from_frame(frame: Any) -> Table:
    check_size(*frame.shape)
    if any(name is not None for name in frame.index.names):
        frame = frame.reset_index(drop=set(frame.index.names) <= set(frame.columns))
    # Optuna can export with two levels of names, such as ("params", "lr").
    names = ["_".join(filter(None, map(str, n))) if isinstance(n, tuple) else n for n in frame]
    columns = []
    for _, series in frame.items():
        cells, missing = series.tolist(), series.isna().tolist()
        # None is a choice only where the column has another way of being blank.
        has_nan = any(gap and cell is not None for cell, gap in zip(cells, missing, strict=True))
        columns.append(
            [
                "" if gap and not (has_nan and cell is None) else cell
                for cell, gap in zip(cells, missing, strict=True)
            ]
        )
    return Table(_named(names, columns), [f"row {index}" for index in frame.index])


def _table_from_rows(source: Iterable[Row], unit: str) -> Table:
    header, body, notes = find_table(within_limits(source), unit)
    cells, width = list(chain.from_iterable(row.cells for row in body)), len(body[0].cells)
    columns = [cells[index::width] for index in range(len(header))]
    return Table(_named(header, columns), [f"{unit} {row.number}" for row in body], notes)


def _named(names: Sequence[Any], columns: list[list[Any]]) -> dict[str, list[Any]]:
    named: dict[str, list[Any]] = {}
    for number, (name, cells) in enumerate(zip(names, columns, strict=True)):
        name = unguarded(str(name).strip()) or f"{UNNAMED}{number}"
        if named.setdefault(name, cells) != cells:
            raise ValueError(f"two different columns are named {name!r}; rename one.")
    return named
