"""SQLite databases, opened so that reading leaves no trace."""

import re
import shutil
import sqlite3
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path
from urllib.parse import unquote

_ADDRESS = re.compile(r"sqlite(?:\+\w+)?:///(?:file:)?([^?]*)", re.IGNORECASE)
_WRITE_AHEAD = b"\x02\x02"  # bytes 18 and 19 of a database in that mode


def path_in(source: str) -> Path:
    """Return the file of an address such as `sqlite:///x.db?timeout=30`, or a path as it is."""
    if address := _ADDRESS.match(source):
        return Path(address[1] if Path(address[1]).exists() else unquote(address[1]))
    return Path(source)


@contextmanager
def snapshot_of(path: Path) -> Iterator[sqlite3.Connection]:
    """Connect to one state of a database, also of one that another process is writing.

    With a write-ahead log, even a reader creates the files `-wal` and `-shm` if they are missing,
    and may not delete them. They are missing only while nobody has the database open.
    """
    path, options = path.resolve(), "mode=ro"
    with path.open("rb") as file:
        has_log = file.read(20)[18:] == _WRITE_AHEAD
    log, index = (path.with_name(path.name + suffix) for suffix in ("-wal", "-shm"))
    with ExitStack() as stack:
        if has_log and not log.exists():
            options = "immutable=1"
        elif has_log and not index.exists():  # the log holds trials that the database lacks
            folder = stack.enter_context(tempfile.TemporaryDirectory())
            shutil.copyfile(log, Path(folder, log.name))
            path = shutil.copyfile(path, Path(folder, path.name))
        database = sqlite3.connect(f"{path.as_uri()}?{options}", uri=True)
        stack.enter_context(closing(database))
        database.execute("BEGIN")
        yield database
