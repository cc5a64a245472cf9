"""Neural methods: fitness maps, fitness clouds and function generation."""

from typing import TYPE_CHECKING, Any

from mvela.core.importing import lazy_name

if TYPE_CHECKING:
    from mvela.nn.classifier import NeuralClassifier, cross_validate_labels
    from mvela.nn.clouds import fitness_cloud
    from mvela.nn.generation.functions import Generated, generate
    from mvela.nn.generation.gaps import sparse_targets
    from mvela.nn.generation.targets import generation_features, generation_loss
    from mvela.nn.maps import fitness_map, plot_fitness_map
    from mvela.nn.selector import NeuralSelector
    from mvela.nn.views import Clouds, Maps

__all__ = [
    "Clouds",
    "Generated",
    "Maps",
    "NeuralClassifier",
    "NeuralSelector",
    "cross_validate_labels",
    "fitness_cloud",
    "fitness_map",
    "generate",
    "generation_features",
    "generation_loss",
    "plot_fitness_map",
    "sparse_targets",
]

# Names load on first use, so that those that need no PyTorch work without it.
_NAMES_BY_MODULE = {
    "classifier": ("NeuralClassifier", "cross_validate_labels"),
    "clouds": ("fitness_cloud",),
    "generation.functions": ("Generated", "generate"),
    "generation.gaps": ("sparse_targets",),
    "generation.targets": ("generation_features", "generation_loss"),
    "maps": ("fitness_map", "plot_fitness_map"),
    "selector": ("NeuralSelector",),
    "views": ("Clouds", "Maps"),
}
_EXTRA = ("cma", "safetensors", "torch")


def __getattr__(name: str) -> Any:
    try:
        return lazy_name(__name__, _NAMES_BY_MODULE, name)
    except ModuleNotFoundError as error:
        if (missing := str(error.name).partition(".")[0]) not in _EXTRA:
            raise
        raise ImportError(
            f"mvela.nn.{name} needs {missing}. Install mvela with its extra `nn`; "
            'in a checkout: pip install ".[nn]"'
        ) from error


def __dir__() -> list[str]:
    return __all__
