"""Columns whose cells are dicts, spread into a column for each entry. Nothing is evaluated."""

import ast
import math
import re
import warnings
from collections.abc import Mapping
from typing import Any

from mvela.readers.cells import BLANK, plain
from mvela.readers.runs import check_size
from mvela.readers.tables import Table

_NAMED_VALUES = {"nan": math.nan, "inf": math.inf, "infinity": math.inf, "null": None}
_NAMED_VALUES |= {"true": True, "true_": True, "false": False, "false_": False}
_NUMPY_TYPE = re.compile(r"(u?int|float)\d*|str_|bool_?|array")
_OBJECT = re.compile(r"(?<=: )<(?:function |class )?'?([\w.<>]+?)'?(?: object)?(?: at \w+)?>")


def unfold_dicts(table: Table, name: str, strict: bool) -> list[str]:
    """Replace a column of dicts by columns `<name>.<key>`, and return their names.

    Any other column stays as it is. If `strict`, one with a damaged dict is refused.
    """
    cells = table.columns[name]
    if not any(map(_starts_like_dict, cells[:: 1 + len(cells) // 50])):
        return []
    records = []
    for cell, label in zip(cells, table.labels, strict=True):
        record = _record(cell)
        if record is None and strict:
            raise ValueError(f"{label}, column {name!r} is not a dict of plain values.")
        # Keys that are no names make the dict one value, as in class_weight={0: 1, 1: 5}.
        if record is None or not (strict or all(isinstance(key, str) for key in record)):
            return []
        records.append(_flat(record, name))
    entries = list(dict.fromkeys(entry for record in records for entry in record))
    check_size(len(cells), len(table.columns) + len(entries))
    del table.columns[name]
    for entry in entries:
        table.columns.setdefault(entry, [record.get(entry, BLANK) for record in records])
    return entries


def parse_literal(text: str) -> Any:
    """Read what Python prints for plain values, also with NumPy's scalars and arrays among them.

    Any other call, such as `SVC(C=1)`, stays text. The result is None if the text is malformed.
    """
    try:
        with warnings.catch_warnings(action="ignore"):  # about a backslash in a path
            return _value(ast.parse(_OBJECT.sub(r"'\1'", text.strip()), mode="eval").body)
    except (SyntaxError, ValueError, TypeError, MemoryError, RecursionError):
        return None


def _value(node: ast.expr) -> Any:
    match node:
        case ast.Constant(value):
            return value
        case ast.Dict(keys, values):
            return {key and _value(key): _value(v) for key, v in zip(keys, values, strict=True)}
        case ast.List(items) | ast.Tuple(items):
            return tuple(map(_value, items))
        case ast.UnaryOp(ast.USub(), operand):
            return -_value(operand)
        case ast.Name(name) | ast.Attribute(attr=name) if name.lower() in _NAMED_VALUES:
            return _NAMED_VALUES[name.lower()]
        case ast.Call(ast.Name(name) | ast.Attribute(attr=name), [argument]):
            if _NUMPY_TYPE.fullmatch(name):
                return _value(argument)
    return ast.unparse(node)


def _starts_like_dict(cell: Any) -> bool:
    return cell.lstrip().startswith("{") if isinstance(cell, str) else isinstance(cell, Mapping)


def _record(cell: Any) -> Mapping[Any, Any] | None:
    if isinstance(cell, str):
        cell = parse_literal(cell) if cell.strip() else {}
    return cell if isinstance(cell, Mapping) else None


def _flat(record: Mapping[Any, Any], prefix: str) -> dict[str, Any]:
    flat: dict[str, Any] = {}
    for name, value in record.items():
        path = f"{prefix}.{name}"
        if isinstance(value, Mapping):
            flat |= _flat(value, path)
        elif prefix.endswith("vals") and isinstance(value, list | tuple) and len(value) < 2:
            # Hyperopt puts each value in a list, which is empty for an inactive parameter.
            flat[path] = plain(value[0]) if value else BLANK
        else:
            flat[path] = value
    return flat
