"""From a sample to its features, and the recipe that fixes how."""

from typing import TYPE_CHECKING, Any

from mvela.core.importing import lazy_name

if TYPE_CHECKING:
    from mvela.analysis.nearest import nearest_benchmarks
    from mvela.analysis.pipeline import analyze, analyze_many
    from mvela.analysis.properties import Properties, predict_properties
    from mvela.analysis.recipe import FEATURE_VERSION, Recipe
    from mvela.analysis.suites import analyze_designs, feature_agreement

__all__ = [
    "FEATURE_VERSION",
    "Properties",
    "Recipe",
    "analyze",
    "analyze_designs",
    "analyze_many",
    "feature_agreement",
    "nearest_benchmarks",
    "predict_properties",
]

# Names load on first use, so that a run does not wait for libraries that it never calls.
_NAMES_BY_MODULE = {
    "nearest": ("nearest_benchmarks",),
    "pipeline": ("analyze", "analyze_many"),
    "properties": ("Properties", "predict_properties"),
    "recipe": ("FEATURE_VERSION", "Recipe"),
    "suites": ("analyze_designs", "feature_agreement"),
}


def __getattr__(name: str) -> Any:
    return lazy_name(__name__, _NAMES_BY_MODULE, name)
