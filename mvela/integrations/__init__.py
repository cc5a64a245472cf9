"""mvela inside Optuna and scikit-learn. Each loads only the library that it is for."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from mvela.integrations.sampler import MvelaSampler
    from mvela.integrations.search import MvelaSearchCV
    from mvela.integrations.transformer import LandscapeFeatures

__all__ = ["LandscapeFeatures", "MvelaSampler", "MvelaSearchCV"]

_MODULES = {
    "LandscapeFeatures": "transformer",
    "MvelaSampler": "sampler",
    "MvelaSearchCV": "search",
}


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_MODULES[name]}"), name)
