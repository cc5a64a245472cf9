"""From a sample to its features, and the recipe that fixes how."""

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
