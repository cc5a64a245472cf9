"""A table's cells as values, column by column."""

import math
import re
from typing import Any

from mvela.core.trials import FINISHED
from mvela.readers.cells import decimal_mark, is_number, parse_column
from mvela.readers.runs import state_of
from mvela.readers.tables import Table

_NO_VALUE = re.compile(r"[+-]?inf(inity)?|#?n/?a|none|-*|#\w+(/0)?!", re.IGNORECASE)


class Sheet:
    """A table whose decimal mark is known."""

    def __init__(self, table: Table) -> None:
        self.table, self.mark = table, decimal_mark(table.columns.values())

    def values(self, column: str, literal: tuple[str, ...] = ()) -> list[Any]:
        """Text that is in `literal` stays as it is."""
        table = self.table
        return parse_column(column, table.columns[column], table.labels, self.mark, literal)

    def numbers(self, column: str) -> list[float]:
        """NaN stands for a cell that is blank or says that there is no value."""
        values = self.values(column)
        for label, value in zip(self.table.labels, values, strict=True):
            if is_number(value) or _NO_VALUE.fullmatch(str(value)):
                continue
            if state_of(value) in (None, FINISHED):
                raise ValueError(
                    f"{label}, column {column!r}: {value!r} is not a plain number; leave the cell "
                    "blank if there is none."
                )
        return [float(value) if is_number(value) else math.nan for value in values]

    def glance(self, column: str, rows: list[int] | None = None) -> list[Any]:
        """The values of a column that may go unused. An unclear number in it is no fault yet."""
        cells = self.table.columns[column]
        cells = cells if rows is None else [cells[row] for row in rows]
        try:
            return parse_column(column, cells, self.table.labels, self.mark)
        except ValueError:
            return list(map(str, cells))
