"""A study's plots. Each draws on a Matplotlib figure."""

import math
from collections.abc import Iterator
from itertools import cycle
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from mvela.report.axes import BLUE, GREY, label, prepared
from mvela.report.studies.wording import MEASURES

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

_MOST_PANELS, _COLUMNS = 24, 4
_MOST_BARS = 15
_MOST_VECTOR_DOTS = 1_000
_MARKERS = "os^Dv<>P"
_SMALLEST_REGRET = 1e-4  # where a logarithmic axis ends


def plot_against_best(
    figure: "Figure", costs: pd.DataFrame, scenarios: np.ndarray, measure: str, worst: pd.Series
) -> None:
    """The thesis's Figure 4.4: each solver's cost on each problem against the problem's lowest.

    `worst` is each scenario's highest cost with a success, if the measure has one.
    """
    costs = costs.clip(lower=_SMALLEST_REGRET)
    for scenario, ax in _panels(figure, scenarios):
        part = costs[scenarios == scenario]
        best = part.min(axis=1)
        for solver, style in _styles(part.columns):
            many = len(part) > _MOST_VECTOR_DOTS
            ax.scatter(part[solver], best, 12, alpha=0.55, linewidths=0, rasterized=many, **style)
        ends = [best.min() / 1.2, best.max() * 1.2]
        ax.plot(ends, ends, color=GREY, linewidth=0.8, zorder=0)
        if scenario in worst:
            ax.axvline(worst[scenario], color=GREY, linestyle="--", linewidth=0.8)
        ax.set(xscale="log", yscale="log")
        _sparse_ticks(ax.xaxis, ax.yaxis)
    _finish(figure, f"{MEASURES[measure]} of the solver", "of the virtual best")


def plot_convergence(figure: "Figure", curves: pd.DataFrame) -> None:
    """Each solver's mean regret along the budget."""
    solvers = curves["solver"].unique()
    for scenario, ax in _panels(figure, curves["scenario"].to_numpy()):
        for solver, style in _styles(solvers):
            curve = curves[(curves["scenario"] == scenario) & (curves["solver"] == solver)]
            regrets = curve["regret"].clip(lower=_SMALLEST_REGRET)
            ax.semilogy(100 * curve["budget_share"], regrets, markevery=10, markersize=4, **style)
        _sparse_ticks(ax.yaxis)
    _finish(figure, "% of the budget", "mean regret")


def plot_feature_importance(figure: "Figure", importance: pd.DataFrame) -> None:
    """The features whose shuffling hurts a selector most."""
    top = importance.head(_MOST_BARS)[::-1]
    ax = prepared(figure.subplots())
    ax.barh([label(name, 40) for name in top["feature"]], 100 * top["importance"], color=BLUE)
    ax.set_xlabel("% more squared error")


def plot_clusters(figure: "Figure", clusters: pd.DataFrame) -> None:
    """The problems over two principal components, by cluster, scenario and best solver."""
    figure.set_size_inches(10.5, 4)
    axes = figure.subplots(1, 3, sharex=True, sharey=True)
    for ax, column in zip(axes, ("cluster", "scenario", "best"), strict=True):
        for value, style in _styles(sorted(clusters[column].unique())):
            part = clusters[clusters[column] == value]
            places = part["first_component"], part["second_component"]
            prepared(ax).scatter(*places, 14, alpha=0.7, linewidths=0, **style)
        ax.set(title="best solver" if column == "best" else column, xlabel="first component")
        ax.legend(
            loc="upper center", bbox_to_anchor=(0.5, -0.22), ncols=3, frameon=False, fontsize=7
        )
    axes[0].set_ylabel("second component")


def _panels(figure: "Figure", scenarios: np.ndarray) -> Iterator[tuple[str, "Axes"]]:
    names = pd.unique(scenarios)[:_MOST_PANELS]
    columns = min(len(names), _COLUMNS)
    rows = math.ceil(len(names) / columns)
    figure.set_size_inches(max(2.7 * columns, 7), 2.4 * rows + 0.7)
    for place, name in enumerate(names, start=1):
        ax = prepared(figure.add_subplot(rows, columns, place))
        ax.set_title(label(name))
        yield name, ax


def _styles(names: Any) -> Iterator[tuple[Any, dict[str, Any]]]:
    for place, (name, marker) in enumerate(zip(names, cycle(_MARKERS))):
        # A legend leaves out a label that starts with an underscore.
        yield name, {"color": f"C{place}", "marker": marker, "label": f" {label(str(name), 24)}"}


def _sparse_ticks(*axes: Any) -> None:
    from matplotlib import ticker

    for axis in axes:
        low, high = axis.get_view_interval()
        steps = (1,) if high > 30 * low else (1, 2, 5)
        axis.set_major_locator(ticker.LogLocator(subs=steps, numticks=4))
        axis.set_major_formatter(ticker.StrMethodFormatter("{x:,g}"))
        axis.set_minor_formatter(ticker.NullFormatter())


def _finish(figure: "Figure", across: str, up: str) -> None:
    figure.supxlabel(across, size="medium")
    figure.supylabel(up, size="medium")
    handles = figure.axes[0].get_legend_handles_labels()
    figure.legend(*handles, loc="outside upper center", ncols=6, frameon=False)
