"""The JSON files of a tool's output folder, read within the limits of one source."""

import json
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import Any

from mvela.readers import runs
from mvela.readers.runs import check_size

_MAX_DOCUMENT = 1_000_000  # values in one trial's JSON, each of which may take 100 bytes of memory


def trial_files(folder: Path, pattern: str) -> list[Path]:
    """List the file that each trial has, but stop at the limit."""
    found = list(islice(folder.glob(pattern), runs.MAX_RUNS + 1))
    check_size(len(found))
    return sorted(found)


def check_json_size(files: list[Path]) -> None:
    """Refuse too much before any of it is parsed. Each value counts as a cell."""
    check_size(size=sum(file.stat().st_size for file in files))
    values = 0
    for file in files:
        content = file.read_bytes()
        # Each value follows a comma or a bracket, or starts a line.
        values += max(sum(map(content.count, b",[{")), *map(content.count, b"\n\r"))
        check_size(1, values)


def read_json(file: Path) -> Any:
    return _parsed(file.read_text(encoding="utf-8-sig"), file)


def read_json_lines(file: Path) -> Iterator[Any]:
    """Yield the content of each line. The last one may be unfinished, as in a running trial."""
    with file.open(encoding="utf-8-sig") as lines:
        for number, line in enumerate(lines, start=1):
            try:
                if not line.isspace():
                    yield _parsed(line, file, number)
            except ValueError:
                if line.endswith("\n"):
                    raise


def _parsed(text: str, file: Path, line: int | None = None) -> Any:
    try:
        if len(text) > _MAX_DOCUMENT and sum(map(text.count, ",[{")) > _MAX_DOCUMENT:
            raise ValueError(f"it has more than the {_MAX_DOCUMENT:,} values allowed")
        return json.loads(text)
    except (ValueError, RecursionError) as error:
        place = f"{file.parent.name}/{file.name}" + (f", line {line}," if line else "")
        raise ValueError(f"{place} is damaged or too large ({error}).") from None
