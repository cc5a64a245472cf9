"""Choosing a solver from features, and judging such choices."""

from mvela.selection.recommendation import Recommendation, default_selector, recommend
from mvela.selection.selector import Selector
from mvela.selection.validation import cross_validate, gap_closed

__all__ = [
    "Recommendation",
    "Selector",
    "cross_validate",
    "default_selector",
    "gap_closed",
    "recommend",
]
