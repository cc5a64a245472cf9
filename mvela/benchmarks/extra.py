"""Imports from the extra `benchmarks`."""

from importlib import import_module
from types import ModuleType


def import_extra(name: str) -> ModuleType:
    try:
        return import_module(name)
    except ImportError as error:
        raise ImportError(
            f"These problems need {error.name}. Install mvela with its extra `benchmarks`; "
            'in a checkout: pip install ".[benchmarks]"'
        ) from error
