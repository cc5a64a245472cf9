"""A report as one HTML page."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import Any

from matplotlib.figure import Figure

from mvela.analysis.evidence import Measure
from mvela.core.samples import Sample
from mvela.report import plots, wording
from mvela.report.html import drawn, rendered

_EFFECTS = 4


def as_html(sample: Sample, importance: Sequence[Measure], **content: Any) -> str:
    """Draw the plots of a sample, and fill the page with them and with the other content."""
    figures = _figures(sample, importance)
    return rendered(
        "page.html",
        sample=sample,
        title=Path(sample.source.name).name if sample.source else "A sample of trials",
        figures=[(title, about, _drawn(plot)) for title, about, plot in figures],
        wording=wording,
        **content,
    )


def _figures(
    sample: Sample, importance: Sequence[Measure]
) -> Iterator[tuple[str, str, Callable[..., Any]]]:
    varying = [parameter.name for parameter in sample.layout.parameters if parameter.size > 1]
    names = [measure.name for measure in importance] or varying
    which = "most important" if importance else "first"
    yield "Progress", "Each trial in the order of evaluation.", partial(plots.plot_progress, sample)
    if importance:
        about = "Each parameter's share of the variation in the best tenth of the space."
        yield "Importance", about, partial(plots.plot_importance, sample, importance)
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
    def draw(figure: Figure) -> None:
        ax = figure.subplots()
        ax.locator_params(nbins=5)  # enough for so small a plot, and ticks are slow to draw
        plot(ax=ax)

    return drawn(draw)
