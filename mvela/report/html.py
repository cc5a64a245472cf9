"""Self-contained HTML pages: templates, and plots drawn into them."""

import base64
import io
import warnings
from collections.abc import Callable
from pathlib import Path
from typing import Any

import jinja2
from matplotlib import style
from matplotlib.backends.backend_svg import FigureCanvasSVG
from matplotlib.figure import Figure

from mvela.core.text import printable
from mvela.core.version import __version__
from mvela.report.axes import SIZE

# The browser sets the text, so that it shows every script; the salt makes the page repeatable.
_STYLE = {"svg.fonttype": "none", "svg.hashsalt": "mvela", "font.size": 9}


def rendered(template: str, **content: Any) -> str:
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).parent),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        finalize=lambda value: printable(str(value)),
        trim_blocks=True,
        lstrip_blocks=True,
    )
    return environment.get_template(template).render(version=__version__, **content)


def drawn(draw: Callable[[Figure], Any]) -> str:
    """Return a plot as base64 SVG. As an image, nothing in it can act on the page."""
    content = io.BytesIO()
    with style.context(["default", _STYLE]), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not support")
        figure = FigureCanvasSVG(Figure(SIZE, dpi=72, layout="constrained")).figure
        draw(figure)
        # With a layout engine in place, saving would draw the whole figure twice.
        figure.get_layout_engine().execute(figure)  # type: ignore[union-attr]
        figure.set_layout_engine(None)
        figure.savefig(content, format="svg", dpi=160, metadata={"Date": None})
    return base64.b64encode(content.getvalue()).decode()
