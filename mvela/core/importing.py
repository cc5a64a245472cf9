"""Users' own code: importing it by its name, and finding what a stored file needs of it."""

import sys
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from pkgutil import resolve_name
from typing import Any


def make_importable(folder: str) -> None:
    if (folder := str(Path(folder).absolute())) not in sys.path:
        sys.path.insert(0, folder)


def imported_function(name: str, folder: str = ".") -> Callable[..., Any]:
    """Import "module:name" or "path/file.py:name", a function or class, from `folder` first."""
    module, _, attribute = name.rpartition(":")
    if module.endswith(".py"):
        file = Path(folder, module)
        folder, name = str(file.parent), f"{file.stem}:{attribute}"
    make_importable(folder)
    try:
        function = resolve_name(name)
    except Exception as error:  # importing runs the user's code
        raise ValueError(f"Cannot import {name!r}: {error!r}.") from error
    if not callable(function):
        raise ValueError(f"{name!r} is a {type(function).__name__}, not a function or a class.")
    return function


def code_by_name(code: Any) -> dict[str, Any]:
    """Map users' functions and classes, or their "module:name", to the names that files store."""
    named: dict[str, Any] = {}
    for entry in [code] if isinstance(code, str) or callable(code) else code or ():
        found = imported_function(entry) if isinstance(entry, str) else entry
        name = getattr(found, "__name__", "")
        if not (callable(found) and name.isidentifier()):
            raise TypeError(
                f"{entry!r} is not a function or class with a name. Write a lambda or a partial "
                "with def, or set its __name__."
            )
        if named.setdefault(name, found) != found:
            raise ValueError(f"Two different functions or classes are called {name}; rename one.")
    return named


def require_code(names: Iterable[str], code: Mapping[str, Any]) -> None:
    """Raise unless the caller has passed the code for each of the names that a file stores."""
    if missing := [name for name in dict.fromkeys(names) if name not in code]:
        options = " ".join(f"--code module:{name}" for name in missing)
        raise ValueError(
            f"it needs your own code for {', '.join(missing)}, which is never imported on a "
            f"file's word; pass code=[{', '.join(missing)}] or, in the command, {options}"
        )


def parallel(n_jobs: int | None) -> Any:
    """A `joblib.Parallel` whose workers can import all that this process can.

    joblib reuses its workers, and older ones would lack a folder that `imported_function` added.
    """
    from joblib import Parallel

    return Parallel(n_jobs, initializer=_set_import_path, initargs=(list(sys.path),))


def _set_import_path(folders: list[str]) -> None:
    sys.path[:] = folders
