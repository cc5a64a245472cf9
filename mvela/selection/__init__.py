"""Choosing a solver from features, and judging such choices."""

from typing import TYPE_CHECKING, Any

from mvela.core.importing import lazy_name

if TYPE_CHECKING:
    from mvela.selection.classification import held_out_labels
    from mvela.selection.clusters import cluster_problems
    from mvela.selection.comparison import (
        Cases,
        compare,
        feature_importance,
        gap_table,
        scenario_table,
    )
    from mvela.selection.greedy import GreedyFeatures
    from mvela.selection.measures import capped_run_length, ert, regret, run_length
    from mvela.selection.recognition import Recogniser
    from mvela.selection.recommendation import Recommendation, default_selector, recommend
    from mvela.selection.selector import Selector
    from mvela.selection.subsets import FeatureGroup, pareto_features
    from mvela.selection.validation import cross_validate, gap_closed, gap_interval

__all__ = [
    "Cases",
    "FeatureGroup",
    "GreedyFeatures",
    "Recogniser",
    "Recommendation",
    "Selector",
    "capped_run_length",
    "cluster_problems",
    "compare",
    "cross_validate",
    "default_selector",
    "ert",
    "feature_importance",
    "gap_closed",
    "gap_interval",
    "gap_table",
    "held_out_labels",
    "pareto_features",
    "recommend",
    "regret",
    "run_length",
    "scenario_table",
]

# Names load on first use, so that a run does not wait for libraries that it never calls.
_NAMES_BY_MODULE = {
    "classification": ("held_out_labels",),
    "clusters": ("cluster_problems",),
    "comparison": ("Cases", "compare", "feature_importance", "gap_table", "scenario_table"),
    "greedy": ("GreedyFeatures",),
    "measures": ("capped_run_length", "ert", "regret", "run_length"),
    "recognition": ("Recogniser",),
    "recommendation": ("Recommendation", "default_selector", "recommend"),
    "selector": ("Selector",),
    "subsets": ("FeatureGroup", "pareto_features"),
    "validation": ("cross_validate", "gap_closed", "gap_interval"),
}


def __getattr__(name: str) -> Any:
    return lazy_name(__name__, _NAMES_BY_MODULE, name)
