"""Users' functions, named as `module:function`."""

import sys
from collections.abc import Callable
from pkgutil import resolve_name
from typing import Any


def imported_function(name: str, folder: str) -> Callable[..., Any]:
    """Look for the module in `folder` first."""
    if folder not in sys.path:
        sys.path.insert(0, folder)
    try:
        function = resolve_name(name)
    except Exception as error:  # importing runs the user's code
        raise ValueError(f"Cannot import {name!r}: {error!r}.") from error
    if not callable(function):
        raise ValueError(f"{name!r} is a {type(function).__name__}, not a function.")
    return function
