"""From a sample to its features, and the recipe that fixes how."""

from mvela.analysis.pipeline import analyze, analyze_many
from mvela.analysis.recipe import FEATURE_VERSION, Recipe

__all__ = ["FEATURE_VERSION", "Recipe", "analyze", "analyze_many"]
