"""How each tool names the columns of its exports."""

import ast
import re
from dataclasses import dataclass
from typing import Any

from mvela.readers.cells import BLANK
from mvela.readers.runs import key
from mvela.readers.tables import Table


@dataclass(frozen=True)
class Convention:
    """Patterns for columns, matched against their names in lower case and with _ for spaces."""

    kind: str
    markers: tuple[str, ...]  # all of these tell the tool
    prefix: str = ""  # of parameters; without such columns they are told by their content
    searched: bool = False  # whether each parameter was searched, or may be a fixed setting
    objective: str | None = None  # the objective, if just one column matches
    maximized: str | None = None
    order: str | None = None
    fidelity: str = "budget|fidelity|resource"


_OWN_COLUMNS = ("value", "error", "seconds", "proposer")
MVELA = Convention("mvela table", tuple(f"(trial_)*{name}" for name in _OWN_COLUMNS), searched=True)
MLFLOW = Convention(
    "MLflow export", ("run_id", "status", "start_time"), r"params\.", order="start_time"
)
WANDB = Convention(
    "W&B export", ("name", r"created|sweep|runtime|config\..+"), r"config\.", order="created"
)
SKLEARN = Convention(
    "scikit-learn search",
    ("param_.+", "mean_test_.+"),
    "param_",
    searched=True,
    objective="mean_test_.+",
    maximized=r"(mean|split\d+)_(test|train)_.+",
    fidelity="n_resources",
)
PLAIN = Convention("table", (), r"(params|hparams|config)[./]")
_CONVENTIONS = (
    MVELA,
    SKLEARN,
    Convention(
        "Optuna export",
        ("params_.+", "number|state"),
        "params_",
        searched=True,
        objective="values?(_.+)?",
        order="number",
    ),
    Convention(
        "Ray Tune export",
        ("config/.+",),
        "config/",
        order="timestamp",
        fidelity="training_iteration",
    ),
    MLFLOW,
    WANDB,
    PLAIN,
)


def matching(pattern: str | None, table: Table) -> list[str]:
    return [name for name in table.columns if pattern and re.fullmatch(pattern, key(name))]


def convention_of(table: Table) -> Convention:
    return next(c for c in _CONVENTIONS if all(matching(marker, table) for marker in c.markers))


def own_columns(table: Table) -> dict[str, str]:
    """Find mvela's own columns, which have the prefix trial_ where a parameter took their name."""
    found = {
        name: max(reversed(columns), key=len)
        for name in (*_OWN_COLUMNS, "direction")
        if (columns := matching(f"(trial_)*{name}", table))
    }
    if "direction" in found:
        words = {key(str(cell)) for cell in table.columns[found["direction"]]} - {""}
        if not words or not words <= {"maximize", "minimize"}:  # a parameter of that name
            del found["direction"]
    return found


def unfold_records(table: Table) -> None:
    """Spread the dicts in the columns `config` and `summary`, as W&B's API exports them."""
    for name in matching("config|summary", table):
        cells = table.columns[name]
        if not any(str(cell).startswith("{") for cell in cells):
            continue
        records = [
            _flat(_record(cell, f"{label}, column {name!r}"), key(name))
            for cell, label in zip(cells, table.labels, strict=True)
        ]
        del table.columns[name]
        for entry in dict.fromkeys(entry for record in records for entry in record):
            table.columns[entry] = [record.get(entry, BLANK) for record in records]


def restore_none(table: Table, parameters: dict[str, str]) -> None:
    """scikit-learn's None is blank in a table, but its column `params` still shows it."""
    for source in matching("params", table):
        texts = [str(cell).casefold() for cell in table.columns[source]]
        for name, column in parameters.items():
            entry = f"{name!r}: none".casefold()
            table.columns[column] = [
                None if entry in text and str(cell).strip() == BLANK else cell
                for cell, text in zip(table.columns[column], texts, strict=True)
            ]
            # Likewise, a column of numbers shows 1.0 for both 1 and 1.0.
            pattern = re.compile(re.escape(f"{name!r}: ".casefold()) + r"(1|1\.0)[,}]")
            ones = list(map(pattern.search, texts))
            if len({one[1] for one in ones if one}) > 1:
                cells = zip(table.columns[column], ones, strict=True)
                table.columns[column] = [one[1] if one else cell for cell, one in cells]


def _record(cell: Any, place: str) -> dict[Any, Any]:
    try:
        record = ast.literal_eval(cell or "{}") if isinstance(cell, str) else cell
    except (ValueError, SyntaxError, TypeError, MemoryError):
        record = None
    if not isinstance(record, dict):
        raise ValueError(f"{place} is not a dict of plain values.")
    return record


def _flat(record: dict[Any, Any], prefix: str) -> dict[str, Any]:
    flat: dict[str, Any] = {}
    for name, value in record.items():
        path = f"{prefix}.{name}"
        flat |= _flat(value, path) if isinstance(value, dict) else {path: value}
    return flat
