"""Plots of the table that `pareto_features` returns. Each takes an optional `ax`."""

from collections import Counter
from typing import TYPE_CHECKING

import numpy as np

from mvela.report.axes import BLUE, GREY, label, prepared

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.axes import Axes


def plot_front(front: "pd.DataFrame", *, ax: "Axes | None" = None) -> "Axes":
    """Each subset's error against its evaluations, by its number of groups."""
    ax = prepared(ax)
    for count, part in front.groupby("groups"):
        ax.scatter(part["evaluations"], 100 * part["error"], 22, label=str(count))
    if (front["evaluations"] > 0).all():
        ax.set_xscale("log")
    ax.set(xlabel="evaluations", ylabel="error, %")
    ax.legend(title="groups", frameon=False, fontsize="small", ncols=2)
    return ax


def plot_subsets(front: "pd.DataFrame", *, ax: "Axes | None" = None) -> "Axes":
    """The bit plot: a column for each subset, and a row for each group that any of them uses."""
    ax = prepared(ax)
    uses = Counter(name for chosen in front["chosen"] for name in chosen)
    names = [name for name, _ in uses.most_common()]
    bits = np.array([[name in chosen for name in names] for chosen in front["chosen"]])
    for used, size, colour in ((False, 3, GREY), (True, 28, BLUE)):
        subsets, groups = np.nonzero(bits == used)
        ax.scatter(subsets, groups, size, color=colour)
    ticks = [f"{100 * row.error:.1f} % | {row.evaluations:,.0f}" for row in front.itertuples()]
    ax.set_xticks(range(len(front)), ticks, rotation=90, fontsize="x-small")
    ax.set_yticks(range(len(names)), [label(str(name)) for name in names], fontsize="x-small")
    ax.set_xlabel("error | evaluations")
    return ax
