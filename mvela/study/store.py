"""A study's folder: what its names mean, and Parquet files with one row a task.

Each result is written at once, to a file of its own that appears whole or not at all. A writer
later merges its small files. It removes them only after that, so a task may be stored twice, but
is never lost, and writers need no locks.
"""

import json
import os
import uuid
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any, BinaryIO

import pyarrow as pa
import pyarrow.dataset as ds
import pyarrow.parquet as pq

from mvela.core.files import write_errors_named, written_whole
from mvela.core.log_format import label_of
from mvela.core.text import listing
from mvela.study.tasks import TaskRow

FORMAT_VERSION = 2
_SINCE_FORMAT_2 = ("trial_details", "failed_trials", "trial_error", "budget_used", "all_costs")
_MERGE_FILES = 256
_MERGE_BYTES = 64_000_000
_CHECKED_PARQUET = ds.ParquetFileFormat(page_checksum_verification=True)

SCHEMA = pa.schema(
    {
        "task": pa.string(),
        "problem": pa.string(),
        "kind": pa.string(),
        "name": pa.string(),
        "budget": pa.string(),
        "seed": pa.int64(),
        "dimension": pa.int64(),
        "evaluations": pa.int64(),
        "maximize": pa.bool_(),
        "seconds": pa.float64(),
        "error": pa.string(),
        "versions": pa.string(),
        "decisions": pa.string(),
        "feature_names": pa.list_(pa.string()),
        "feature_values": pa.list_(pa.float64()),
        "parameters": pa.string(),
        "codes": pa.list_(pa.float64()),
        "values": pa.list_(pa.float64()),
        "trial_errors": pa.list_(pa.string()),
        "trial_seconds": pa.list_(pa.float64()),
        "proposers": pa.list_(pa.string()),
        "trial_details": pa.string(),
        "budget_used": pa.list_(pa.float64()),  # by each trial, with a fidelity
        "all_costs": pa.list_(pa.float64()),  # with several objectives: each trial's in turn
        "failed_trials": pa.int64(),
        "trial_error": pa.string(),  # the commonest
    }
)


class Store:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._unmerged: dict[Path, pa.Table] = {}

    def unrecorded(self, definitions: Mapping[str, Any]) -> dict[str, Any]:
        """Return the definitions that are new to the folder; refuse any that contradict it."""
        new = json.loads(json.dumps(definitions, default=label_of))
        for path in sorted(self.folder.glob("definitions/*.json")):
            for name, stored in _read_definitions(path).items():
                if (given := new.pop(name, stored)) != stored:
                    raise ValueError(
                        f"The {name} contradicts the results in {self.folder}, which were made "
                        f"with {_difference(stored, given)}. Give it a new name, or set `results` "
                        "to another folder."
                    )
        return new

    def record(self, definitions: Mapping[str, Any]) -> None:
        if new := self.unrecorded(definitions):
            content = json.dumps({"format_version": FORMAT_VERSION, "meanings": new}, indent=1)
            self._write("definitions", ".json", lambda file: file.write(content.encode()))

    def add(self, rows: Sequence[TaskRow]) -> None:
        table = pa.Table.from_pylist(rows, SCHEMA)
        self._unmerged[self._write_table(table)] = table
        held = self._unmerged.values()
        if len(held) >= _MERGE_FILES or sum(t.nbytes for t in held) >= _MERGE_BYTES:
            self.merge()

    def merge(self) -> None:
        if len(self._unmerged) > 1:
            self._write_table(pa.concat_tables(self._unmerged.values()))
            for path in self._unmerged:
                path.unlink()
        self._unmerged.clear()

    def read(self, columns: Sequence[str], where: ds.Expression | None = None) -> pa.Table:
        """Return some columns of the stored rows, repeats included."""
        while True:
            tables = [SCHEMA.empty_table().select(columns)]
            for file in sorted(self.folder.glob("tasks/*.parquet")):
                try:
                    tables.append(_read_rows(file, columns, where))
                except (OSError, ValueError, pa.ArrowException) as error:
                    if not os.path.lexists(file):  # a writer has just merged it
                        break
                    raise ValueError(
                        f"A results file is damaged; remove it and its tasks run again. {file}: "
                        f"{error}"
                    ) from error
            else:
                return pa.concat_tables(tables)

    def _write_table(self, table: pa.Table) -> Path:
        write = partial(pq.write_table, table, compression="zstd", write_page_checksum=True)
        return self._write("tasks", ".parquet", write)

    def _write(self, part: str, suffix: str, write: Callable[[BinaryIO], object]) -> Path:
        path = self.folder / part / f"{uuid.uuid4().hex}{suffix}"
        with write_errors_named(f"results to {self.folder}"):
            path.parent.mkdir(parents=True, exist_ok=True)
            with written_whole(path) as file:
                write(file)
        return path


def _read_rows(file: Path, columns: Sequence[str], where: ds.Expression | None) -> pa.Table:
    [stored] = ds.dataset(file, SCHEMA, _CHECKED_PARQUET).get_fragments()
    if missing := set(SCHEMA.names) - {*stored.physical_schema.names, *_SINCE_FORMAT_2}:
        raise ValueError(f"it lacks the columns {listing(sorted(missing))}.")
    return stored.to_table(SCHEMA, list(columns), where)


def _read_definitions(path: Path) -> dict[str, Any]:
    try:
        content = json.loads(path.read_bytes())
        version, definitions = int(content["format_version"]), dict(content["meanings"])
    except (KeyError, TypeError, ValueError, OverflowError, RecursionError) as error:
        raise ValueError(f"{path} is damaged ({type(error).__name__}: {error}).") from error
    if version > FORMAT_VERSION:
        raise ValueError(
            f"{path} has format version {version}, from a newer mvela, and this one reads up to "
            f"{FORMAT_VERSION}; upgrade mvela."
        )
    return definitions


def _difference(stored: Any, given: Any) -> str:
    if not (isinstance(stored, dict) and isinstance(given, dict)):
        return f"\n{stored}\nand not with\n{given}"
    keys = [key for key in stored | given if stored.get(key) != given.get(key)]
    return ", ".join(f"{key} = {stored.get(key)!r}, not {given.get(key)!r}" for key in keys)
