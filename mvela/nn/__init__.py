"""Neural methods: fitness maps, fitness clouds and function generation."""

from typing import Any

import lazy_loader

# The public names stand in __init__.pyi. Each loads on first use,
# so that those that need no PyTorch work without it.
_load, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)


def __getattr__(name: str) -> Any:
    try:
        return _load(name)
    except ModuleNotFoundError as error:
        if (missing := str(error.name).partition(".")[0]) not in ("cma", "safetensors", "torch"):
            raise
        raise ImportError(
            f"mvela.nn.{name} needs {missing}. Install mvela with its extra `nn`; "
            'in a checkout: pip install ".[nn]"'
        ) from error
