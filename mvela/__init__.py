"""Landscape analysis and solver selection for mixed-variable, conditional spaces."""

from typing import TYPE_CHECKING, Any

from mvela.core.importing import lazy_name
from mvela.core.version import __version__ as __version__

if TYPE_CHECKING:
    from mvela import analysis, benchmarks, features, integrations, report, solvers, study
    from mvela.analysis import Recipe, analyze, analyze_many
    from mvela.analysis.preprocessing import preprocess
    from mvela.core.designs import sample
    from mvela.core.problem import Problem
    from mvela.core.samples import AllFailedError, Sample
    from mvela.core.trials import Trial
    from mvela.features import Features
    from mvela.optimizer import Decision, Optimizer, Result, optimize
    from mvela.readers import read_space, read_trials, write_space
    from mvela.report import Report, explain
    from mvela.report.studies import report_study
    from mvela.selection import Recommendation, Selector, recommend

__all__ = [
    "AllFailedError",
    "Decision",
    "Features",
    "Optimizer",
    "Problem",
    "Recipe",
    "Recommendation",
    "Report",
    "Result",
    "Sample",
    "Selector",
    "Trial",
    "analysis",
    "analyze",
    "analyze_many",
    "benchmarks",
    "explain",
    "features",
    "integrations",
    "optimize",
    "preprocess",
    "read_space",
    "read_trials",
    "recommend",
    "report",
    "report_study",
    "sample",
    "solvers",
    "study",
    "write_space",
]

# Names load on first use, because the libraries behind them take seconds to import.
_NAMES_BY_MODULE = {
    "analysis": ("Recipe", "analyze", "analyze_many"),
    "analysis.preprocessing": ("preprocess",),
    "benchmarks": (),
    "core.designs": ("sample",),
    "core.problem": ("Problem",),
    "core.samples": ("AllFailedError", "Sample"),
    "core.trials": ("Trial",),
    "features": ("Features",),
    "integrations": (),
    "nn": (),
    "optimizer": ("Decision", "Optimizer", "Result", "optimize"),
    "readers": ("read_space", "read_trials", "write_space"),
    "report": ("Report", "explain"),
    "report.studies": ("report_study",),
    "selection": ("Recommendation", "Selector", "recommend"),
    "solvers": (),
    "study": (),
}


def __getattr__(name: str) -> Any:
    return lazy_name(__name__, _NAMES_BY_MODULE, name)


def __dir__() -> list[str]:
    return __all__
