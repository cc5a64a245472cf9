"""Files that appear whole or not at all, and errors that say which write failed."""

import os
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO


@contextmanager
def written_whole(path: Path) -> Iterator[BinaryIO]:
    """Open a hidden file that takes the place of `path` once it is complete and on the disk."""
    partial = path.with_name(f".{uuid.uuid4().hex}.part")
    try:
        with partial.open("wb") as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


@contextmanager
def write_errors_named(what: object) -> Iterator[None]:
    """The system's own error would name a hidden file, or none."""
    try:
        yield
    except OSError as error:
        raise OSError(error.errno, f"Cannot write {what}: {error.strerror or error}") from error
