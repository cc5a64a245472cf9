"""Plain-language findings about a sample, its plots, and one self-contained HTML page."""

from mvela.report.evidence import Finding, Measure
from mvela.report.explanation import Report, explain
from mvela.report.plots import (
    plot_effect,
    plot_hierarchy,
    plot_importance,
    plot_map,
    plot_progress,
)

__all__ = [
    "Finding",
    "Measure",
    "Report",
    "explain",
    "plot_effect",
    "plot_hierarchy",
    "plot_importance",
    "plot_map",
    "plot_progress",
]
