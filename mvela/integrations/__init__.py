"""mvela inside Optuna and scikit-learn. Each loads only the library that it is for."""

from typing import TYPE_CHECKING, Any

from mvela.core.importing import lazy_name

if TYPE_CHECKING:
    from mvela.integrations.sampler import MvelaSampler
    from mvela.integrations.search import MvelaSearchCV
    from mvela.integrations.transformer import LandscapeFeatures

__all__ = ["LandscapeFeatures", "MvelaSampler", "MvelaSearchCV"]

_NAMES_BY_MODULE = {
    "sampler": ("MvelaSampler",),
    "search": ("MvelaSearchCV",),
    "transformer": ("LandscapeFeatures",),
}


def __getattr__(name: str) -> Any:
    return lazy_name(__name__, _NAMES_BY_MODULE, name)
