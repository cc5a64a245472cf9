"""Importing libraries is most of a short command's time, so a command imports them cheaply."""

import gc
import sys
from importlib import import_module


def preload(*modules: str) -> None:
    """Import modules now, and keep the garbage collector from scanning them, also at exit.

    Call this before any code of the user's is imported. What exists by now may never be finalised,
    so a file that such code had left open could lose its last lines.
    """
    gc.disable()
    # scikit-learn imports pandas if it can, only to see whether it is installed.
    hides_pandas = "pandas" not in sys.modules
    sys.modules.setdefault("pandas", None)  # type: ignore[arg-type]
    try:
        for module in modules:
            import_module(module)
    finally:
        if hides_pandas:
            del sys.modules["pandas"]
        gc.freeze()
        gc.enable()
