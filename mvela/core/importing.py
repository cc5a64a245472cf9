"""Imports on use: of a package's own names, and of users' functions."""

import sys
from collections.abc import Callable, Mapping, Sequence
from importlib import import_module
from pathlib import Path
from pkgutil import resolve_name
from typing import Any


def lazy_name(package: str, names_by_module: Mapping[str, Sequence[str]], name: str) -> Any:
    """One of a package's modules or of their names, for the package's `__getattr__`."""
    for module, names in names_by_module.items():
        if name == module:
            return import_module(f"{package}.{module}")
        if name in names:
            found = getattr(import_module(f"{package}.{module}"), name)
            setattr(sys.modules[package], name, found)
            return found
    raise AttributeError(f"module {package!r} has no attribute {name!r}")


def imported_function(name: str, folder: str = ".") -> Callable[..., Any]:
    """Import "module:name" or "path/file.py:name", a function or class, from `folder` first."""
    module, _, attribute = name.rpartition(":")
    if module.endswith(".py"):
        file = Path(folder, module)
        folder, name = str(file.parent), f"{file.stem}:{attribute}"
    if (folder := str(Path(folder).absolute())) not in sys.path:
        sys.path.insert(0, folder)
    try:
        function = resolve_name(name)
    except Exception as error:  # importing runs the user's code
        raise ValueError(f"Cannot import {name!r}: {error!r}.") from error
    if not callable(function):
        raise ValueError(f"{name!r} is a {type(function).__name__}, not a function or a class.")
    return function
