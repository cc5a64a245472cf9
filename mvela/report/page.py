"""A report as one HTML page."""

from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from mvela.report import plots, wording
from mvela.report.html import drawn, rendered

if TYPE_CHECKING:
    from mvela.report.explanation import Report

_EFFECTS = 4


def as_html(report: "Report") -> str:
    sample = report.sample
    return rendered(
        "page.html",
        report=report,
        sample=sample,
        title=Path(sample.source.name).name if sample.source else "A sample of trials",
        figures=[(title, about, _drawn(plot)) for title, about, plot in _figures(report)],
        wording=wording,
    )


def _figures(report: "Report") -> Iterator[tuple[str, str, Callable[..., Any]]]:
    sample = report.sample
    varying = [parameter.name for parameter in sample.layout.parameters if parameter.size > 1]
    names = [measure.name for measure in report.importance] or varying
    which = "most important" if report.importance else "first"
    yield "Progress", "Each trial in the order of evaluation.", partial(plots.plot_progress, sample)
    if report.importance:
        about = "How much the forest's predictions suffer when a parameter is shuffled."
        yield "Importance", about, partial(plots.plot_importance, sample, report.importance)
    if len(names) > 1:
        about = f"The trials over the two {which} parameters, coloured by rank."
        yield "Map", about, partial(plots.plot_map, sample, names[:2])
    if sample.layout.conditions:
        about = "The largest branches and what they switch on: range, middle half and median."
        yield "Hierarchy", about, partial(plots.plot_hierarchy, sample)
    for name in names[:_EFFECTS]:
        about = "The other parameters vary too."
        yield f"Effect of {name}", about, partial(plots.plot_effect, sample, name)


def _drawn(plot: Callable[..., Any]) -> str:
    return drawn(lambda figure: plot(ax=figure.subplots()))
