"""Neural methods: fitness maps, fitness clouds and function generation."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from mvela.nn.classifier import NeuralClassifier
    from mvela.nn.clouds import fitness_cloud
    from mvela.nn.maps import fitness_map, plot_fitness_map
    from mvela.nn.selector import NeuralSelector
    from mvela.nn.views import Clouds, Maps

__all__ = [
    "Clouds",
    "Maps",
    "NeuralClassifier",
    "NeuralSelector",
    "fitness_cloud",
    "fitness_map",
    "plot_fitness_map",
]

# Names load on first use, so that those without a network work without PyTorch.
_NAMES_BY_MODULE = {
    "classifier": ("NeuralClassifier",),
    "clouds": ("fitness_cloud",),
    "maps": ("fitness_map", "plot_fitness_map"),
    "selector": ("NeuralSelector",),
    "views": ("Clouds", "Maps"),
}
_EXTRA = ("cma", "safetensors", "torch")


def __getattr__(name: str) -> Any:
    module = next((module for module, names in _NAMES_BY_MODULE.items() if name in names), None)
    if module is None:
        raise AttributeError(f"module 'mvela.nn' has no attribute {name!r}")
    try:
        return getattr(import_module(f"mvela.nn.{module}"), name)
    except ModuleNotFoundError as error:
        if (missing := str(error.name).partition(".")[0]) not in _EXTRA:
            raise
        raise ImportError(
            f"mvela.nn.{name} needs {missing}. Install mvela with its extra `nn`; "
            'in a checkout: pip install ".[nn]"'
        ) from error


def __dir__() -> list[str]:
    return __all__
