"""Imports from the extras `benchmarks` and `tasks`."""

from importlib import import_module
from types import ModuleType


def import_extra(name: str, extra: str = "benchmarks") -> ModuleType:
    try:
        return import_module(name)
    except ImportError as error:
        raise ImportError(
            f"These problems need {error.name}. Install mvela with its extra `{extra}`; "
            f'in a checkout: pip install ".[{extra}]"'
        ) from error
