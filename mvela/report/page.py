"""A report as one HTML page."""

import base64
import io
import warnings
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import jinja2
from matplotlib import style
from matplotlib.figure import Figure

import mvela
from mvela.report import plots, wording
from mvela.report.axes import SIZE
from mvela.text import printable

if TYPE_CHECKING:
    from mvela.report.explanation import Report

_EFFECTS = 4
# The browser sets the text, so that it shows every script; the salt makes the page repeatable.
_STYLE = {"svg.fonttype": "none", "svg.hashsalt": "mvela", "font.size": 9}


def as_html(report: "Report") -> str:
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).parent),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        finalize=lambda value: printable(str(value)),
        trim_blocks=True,
        lstrip_blocks=True,
    )
    sample = report.sample
    return environment.get_template("page.html").render(
        report=report,
        sample=sample,
        title=Path(sample.source.name).name if sample.source else "A sample of trials",
        figures=[(title, about, _drawn(plot)) for title, about, plot in _figures(report)],
        wording=wording,
        version=mvela.__version__,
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
    """Return a plot as base64 SVG. As an image, nothing in it can act on the page."""
    content = io.BytesIO()
    with style.context(["default", _STYLE]), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not support")
        figure = Figure(SIZE, layout="constrained")
        plot(ax=figure.subplots())
        figure.savefig(content, format="svg", dpi=160, metadata={"Date": None})
    return base64.b64encode(content.getvalue()).decode()
