"""Axes for parameters and for the objective, with users' text kept as text."""

from typing import TYPE_CHECKING, Any

import numpy as np

from mvela.analysis.evidence import HUGE
from mvela.core.samples import Sample
from mvela.core.space import Choice, Parameter
from mvela.core.text import printable, shortened
from mvela.report.wording import objective_of, shown

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.axis import Axis

SIZE = (4.6, 3.2)
BLUE, ORANGE, RED, GREY = "#2f6db3", "#d9730d", "#c0392b", "#7a8594"
_INACTIVE = -0.3
_MOST_TICKS = 8
_OUTLIER = 5  # times the distance from the best to the 90th percentile


def label(text: str, length: int = 34) -> str:
    """A pair of dollar signs would start a formula."""
    return shortened(printable(text).replace("\n", " "), length).replace("$", r"\$")


def prepared(ax: "Axes | None") -> "Axes":
    if ax is None:
        from matplotlib import pyplot

        ax = pyplot.subplots(figsize=SIZE, layout="constrained")[1]
    ax.spines[["top", "right"]].set_visible(False)
    return ax


def spread(sample: Sample, column: int, axis: "Axis") -> np.ndarray:
    """Label an axis for a parameter, and return each trial's place on it.

    Few levels are jittered, and inactive trials stand in a strip of their own.
    """
    from matplotlib.axis import XAxis

    parameter, codes = sample.layout.parameters[column], sample.masked[:, column]
    inactive, rng = np.isnan(codes), np.random.default_rng(column)
    jitter = rng.uniform(-1, 1, len(codes))
    gap = 1 / max(parameter.size - 1, 2) if parameter.size <= 20 else 0.0
    places = parameter.position(codes) + 0.2 * gap * jitter
    ticks = {float(parameter.position(code)): _tick(parameter, code) for code in _ticks(parameter)}
    room = 28 if inactive.any() else 40  # in characters
    crowded = isinstance(axis, XAxis) and len(ticks) * max(map(len, ticks.values())) > room
    if inactive.any():
        places[inactive] = _INACTIVE + 0.05 * jitter[inactive]
        ticks[_INACTIVE] = "inactive"
    slant: dict[str, Any] = {"rotation": 35, "ha": "right", "rotation_mode": "anchor"}
    axis.set_ticks(list(ticks), list(ticks.values()), **(slant if crowded else {}))
    axis.set_label_text(label(parameter.name))
    return places


def _tick(parameter: Parameter, code: float) -> str:
    return label(shown(parameter.decode(code)), 14)


def _ticks(parameter: Parameter) -> list[float]:
    from matplotlib.ticker import MaxNLocator

    if isinstance(parameter, Choice):
        return list(range(0, parameter.size, 1 + parameter.size // (2 * _MOST_TICKS)))
    low, high = parameter.lower, parameter.upper
    if parameter.log and high >= 10 * low:
        powers = 10.0 ** np.arange(np.floor(np.log10(low)), np.log10(high) + 1)
        codes = np.outer(powers, [1] if high >= 300 * low else [1, 3]).ravel()
    else:
        codes = np.asarray(MaxNLocator(5, integer=parameter.integer).tick_values(low, high))
    inside = codes[np.abs(parameter.position(codes) - 0.5) < 0.53].tolist()
    return inside[:: 1 + len(inside) // (_MOST_TICKS - 1)] or [low, high]


def heights(sample: Sample, axis: "Axis") -> np.ndarray:
    """Label an axis for the objective, and return the values with far outliers drawn in."""
    costs, name = sample.costs.clip(-HUGE, HUGE), label(objective_of(sample), 30)
    if not sample.failed.all():
        best, typical = np.nanquantile(costs[~sample.penalized], [0, 0.9])
        limit = best + _OUTLIER * (typical - best)
        if best < typical and (costs > limit).any():
            costs, name = np.minimum(costs, limit), f"{name}\n(outliers drawn at the edge)"
    axis.set_label_text(name)
    return -costs if sample.maximize else costs
