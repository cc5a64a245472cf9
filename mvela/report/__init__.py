"""Plain-language findings about a sample, its plots, and one self-contained HTML page."""

from mvela.analysis.evidence import Measure
from mvela.report.explanation import Report, explain
from mvela.report.feature_plots import (
    plot_barrier_tree,
    plot_cell_mapping,
    plot_information_content,
    plot_optima_network,
)
from mvela.report.finding import Finding
from mvela.report.pareto import plot_pareto_front
from mvela.report.plots import (
    plot_effect,
    plot_hierarchy,
    plot_importance,
    plot_map,
    plot_progress,
)
from mvela.report.subset_plots import plot_front, plot_subsets

__all__ = [
    "Finding",
    "Measure",
    "Report",
    "explain",
    "plot_barrier_tree",
    "plot_cell_mapping",
    "plot_effect",
    "plot_front",
    "plot_hierarchy",
    "plot_importance",
    "plot_information_content",
    "plot_map",
    "plot_optima_network",
    "plot_pareto_front",
    "plot_progress",
    "plot_subsets",
]
