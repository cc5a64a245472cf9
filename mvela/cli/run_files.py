"""The files that `mvela optimize` writes: always a log, and on request a table of the trials."""

import hashlib
import itertools
import os
import re
import tempfile
import time
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import mvela
from mvela.cli.output import check_new_file, trials_as_csv
from mvela.core.files import write_errors_named, written_whole

_LOG_FOLDER = "mvela-runs"


def new_log(problem: str) -> Path:
    """Claim a new, empty file, in the system's temporary folder if this one is read-only."""
    name = f"{re.sub(r'[^A-Za-z0-9]+', '-', problem)[:40].strip('-')}-{time.strftime('%F-%H%M%S')}"
    folder = Path(_LOG_FOLDER)
    with suppress(OSError):
        folder.mkdir(exist_ok=True)
    if not (folder.is_dir() and os.access(folder, os.W_OK)):
        folder = Path(tempfile.gettempdir())
    return _claim(folder / f"{name}.jsonl")


class TrialTable:
    """The file of `--output`. It replaces nothing but a table that the same log's run wrote."""

    def __init__(self, path: Path, log: Path | None) -> None:
        """Fail now, before any evaluation is paid for, if the table cannot be written."""
        self._path, self._log = path.resolve(), log and log.resolve()
        if self._path == self._log:
            raise ValueError(f"--output and --log both name {path}; give each its own file.")
        if not self._is_replaceable():
            check_new_file(path)

    def write(self, history: "mvela.Sample", log: Path) -> Path:
        """Return where it went: under a numbered name, if another file has taken its own."""
        from mvela.optimizer.run_log import note_table

        content = trials_as_csv(history)
        path = self._path if self._is_replaceable() else _claim(self._path)
        with suppress(OSError, ValueError):  # without the note it is only not replaced later
            note_table(log, _digest(content))
        try:
            with write_errors_named(path), written_whole(path) as file:
                file.write(content)
        except OSError:
            if path.stat().st_size == 0:
                path.unlink()
            raise
        return path

    def _is_replaceable(self) -> bool:
        from mvela.core.log_format import parse_log

        if not (self._log and self._log.is_file() and self._path.is_file()):
            return False
        with self._log.open("rb") as file, suppress(ValueError):
            tables = parse_log(file.readline()).header.tables or []
            return _digest(self._path.read_bytes()) in tables
        return False


def _claim(path: Path) -> Path:
    """Create an empty file of this name or, if that is taken, of the first free numbered one."""
    path.parent.mkdir(parents=True, exist_ok=True)
    for candidate in _numbered(path):
        with suppress(FileExistsError):
            candidate.touch(exist_ok=False)
            break
    return candidate


def _numbered(path: Path) -> Iterator[Path]:
    yield path
    yield from (path.with_stem(f"{path.stem}-{number}") for number in itertools.count(2))


def _digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()
