"""Plots of the table that `pareto_features` returns. Each takes an optional `ax`."""

from collections import Counter
from typing import TYPE_CHECKING

import numpy as np

from mvela.report.axes import BLUE, GREY, label, prepared

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.axes import Axes


def plot_front(front: "pd.DataFrame", *, ax: "Axes | None" = None) -> "Axes":
    """Plot each feature subset's error against its evaluations, coloured by its number of groups.

    Parameters
    ----------
    front : DataFrame
        The feature subsets that `mvela.selection.pareto_features` returns.
    ax : matplotlib.axes.Axes, optional
        The axes to draw on; by default those of a new pyplot figure.

    Returns
    -------
    matplotlib.axes.Axes
        The axes that were drawn on.

    Examples
    --------
    >>> import pandas as pd
    >>> front = pd.DataFrame({"chosen": [("ic",), ("ic", "nbc")], "groups": [1, 2]})
    >>> front = front.assign(evaluations=[100, 100], error=[0.2, 0.1])
    >>> from matplotlib.figure import Figure
    >>> ax = plot_front(front, ax=Figure().subplots())
    >>> ax.get_xlabel()
    'evaluations'
    """
    ax = prepared(ax)
    for count, part in front.groupby("groups"):
        ax.scatter(part["evaluations"], 100 * part["error"], 22, label=str(count))
    if (front["evaluations"] > 0).all():
        ax.set_xscale("log")
    ax.set(xlabel="evaluations", ylabel="error, %")
    ax.legend(title="groups", frameon=False, fontsize="small", ncols=2)
    return ax


def plot_subsets(front: "pd.DataFrame", *, ax: "Axes | None" = None) -> "Axes":
    """Plot which groups of features each subset uses: a column a subset, and a row a group.

    Parameters
    ----------
    front : DataFrame
        The feature subsets that `mvela.selection.pareto_features` returns.
    ax : matplotlib.axes.Axes, optional
        The axes to draw on; by default those of a new pyplot figure.

    Returns
    -------
    matplotlib.axes.Axes
        The axes that were drawn on.

    Examples
    --------
    >>> import pandas as pd
    >>> front = pd.DataFrame({"chosen": [("ic",), ("ic", "nbc")], "groups": [1, 2]})
    >>> front = front.assign(evaluations=[100, 100], error=[0.2, 0.1])
    >>> from matplotlib.figure import Figure
    >>> ax = plot_subsets(front, ax=Figure().subplots())
    >>> [name.get_text() for name in ax.get_yticklabels()]
    ['ic', 'nbc']
    """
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
