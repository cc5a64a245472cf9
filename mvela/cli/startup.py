"""Importing libraries is most of a short command's time, so a command imports them cheaply."""

import gc
from importlib import import_module


def preload(*modules: str) -> None:
    """Import modules now, and keep the garbage collector from scanning them, also at exit.

    Call this before any code of the user's is imported. What exists by now may never be finalised,
    so a file that such code had left open could lose its last lines.
    """
    gc.disable()
    try:
        for module in modules:
            import_module(module)
    finally:
        gc.freeze()
        gc.enable()
