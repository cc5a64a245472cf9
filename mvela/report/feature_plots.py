"""Plots of what lies behind a set's features."""

from typing import TYPE_CHECKING, Any

import numpy as np

from mvela.core import checks
from mvela.features import Features
from mvela.report.axes import BLUE, GREY, ORANGE, prepared

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_MOST_ARROWS = 1_600


def plot_information_content(features: Features, *, ax: "Axes | None" = None) -> "Axes":
    """Plot the entropy and the share of sign changes along a tour, against the threshold.

    Parameters
    ----------
    features : Features
        A result of `mvela.analyze` or `mvela.features.compute` that includes the set "ic".
    ax : matplotlib.axes.Axes, optional
        The axes to draw on; by default those of a new pyplot figure.

    Returns
    -------
    matplotlib.axes.Axes
        The axes that were drawn on.

    Examples
    --------
    >>> import mvela
    >>> from ConfigSpace import ConfigurationSpace
    >>> space = ConfigurationSpace({"x": (-1.0, 1.0), "y": (-1.0, 1.0)})
    >>> problem = mvela.Problem(space, lambda config: 9 * config["x"] ** 2 + config["y"] ** 2)
    >>> sample = mvela.sample(problem, 60, seed=0)
    >>> features = mvela.analyze(sample, sets="ic")
    >>> from matplotlib.figure import Figure
    >>> ax = plot_information_content(features, ax=Figure().subplots())
    >>> ax.get_ylabel()
    'information'
    """
    curves = _details(features, "ic")
    ax = prepared(ax)
    # From where the first step turns level to just after the last one does.
    first, last = max(curves.lifetimes.min() - 1, 1), curves.lifetimes.max() + 10
    levels = np.arange(len(curves.epsilons))[first:last]
    epsilons, changes = curves.epsilons[levels], [curves.partial_information(i) for i in levels]
    ax.semilogx(epsilons, curves.entropy[levels], color=BLUE, label="entropy H")
    ax.semilogx(epsilons, changes, color=ORANGE, label="sign changes M")
    for name, style in (("eps_ratio", "-."), ("eps_max", "--"), ("eps_s", ":")):
        value = features.get(f"ic.{name}", np.nan)
        if (epsilon := value if name == "eps_max" else 10**value) > 0:
            ax.axvline(epsilon, color=GREY, linestyle=style, linewidth=1, label=name)
    ax.set(xlabel="threshold ε of the slope", ylabel="information", ylim=(0, None))
    _legend(ax)
    return ax


def plot_cell_mapping(
    features: Features, approach: str = "min", *, ax: "Axes | None" = None
) -> "Axes":
    """Plot the cells of a grid on two columns, coloured by their likeliest attractor.

    A cell is paler the less certain that is, and its arrow is its mean move.

    Parameters
    ----------
    features : Features
        A result of `mvela.analyze` or `mvela.features.compute` that includes the set "gcm".
    approach : {"min", "mean", "near"}
        What stands for a cell: its lowest value, its mean, or the value nearest to its centre.
    ax : matplotlib.axes.Axes, optional
        The axes to draw on; by default those of a new pyplot figure.

    Returns
    -------
    matplotlib.axes.Axes
        The axes that were drawn on.

    Examples
    --------
    >>> import mvela
    >>> from ConfigSpace import ConfigurationSpace
    >>> space = ConfigurationSpace({"x": (-1.0, 1.0), "y": (-1.0, 1.0)})
    >>> problem = mvela.Problem(space, lambda config: 9 * config["x"] ** 2 + config["y"] ** 2)
    >>> sample = mvela.sample(problem, 60, seed=0)
    >>> features = mvela.analyze(sample, sets="gcm")
    >>> from matplotlib.figure import Figure
    >>> ax = plot_cell_mapping(features, ax=Figure().subplots())
    >>> ax.get_xlabel()
    'first column'
    """
    from matplotlib import colormaps

    flow = _details(features, "gcm", approach)
    grid = flow.grid
    if len(grid.shape) != 2:
        raise ValueError(
            f"Cells are drawn for 2 columns that vary, but there are {len(grid.shape)}; compute "
            "gcm on two of them, such as X[:, [0, 1]]."
        )
    ax = prepared(ax)
    colours = colormaps["tab10"](flow.chances.argmax(axis=1) % 10)
    colours[:, 3] = 0.65 * flow.chances.max(axis=1) ** 2
    (left, bottom), (right, top) = grid.lower, grid.lower + grid.widths * grid.blocks
    image = colours.reshape(*grid.shape[::-1], 4)
    ax.imshow(image, origin="lower", extent=(left, right, bottom, top), aspect="auto")

    centres = grid.centres(grid.all_coordinates)
    if grid.size <= _MOST_ARROWS:
        moves = _mean_moves(flow, centres) * 0.7
        moving = moves.any(axis=1)
        arrows: dict[str, Any] = {
            "angles": "xy",
            "scale_units": "xy",
            "scale": 1,
            "pivot": "middle",
        }
        ax.quiver(*centres[moving].T, *moves[moving].T, color="0.25", **arrows)
    inside = flow.attractor_of >= 0
    best = flow.heights == flow.depths[0]
    ax.plot(*centres[inside & ~best].T, "ko", markersize=5, label="attractor")
    ax.plot(*centres[best].T, "*", color="white", mec="black", markersize=13, label="best")
    ax.set(xlabel="first column", ylabel="second column")
    _legend(ax)
    return ax


def plot_barrier_tree(
    features: Features, approach: str = "min", *, ax: "Axes | None" = None
) -> "Axes":
    """Plot the barrier tree: each attractor at its value, joined at the barriers between them.

    Parameters
    ----------
    features : Features
        A result of `mvela.analyze` or `mvela.features.compute` that includes the set "bt".
    approach : {"min", "mean", "near"}
        What stands for a cell: its lowest value, its mean, or the value nearest to its centre.
    ax : matplotlib.axes.Axes, optional
        The axes to draw on; by default those of a new pyplot figure.

    Returns
    -------
    matplotlib.axes.Axes
        The axes that were drawn on.

    Examples
    --------
    >>> import mvela
    >>> from ConfigSpace import ConfigurationSpace
    >>> space = ConfigurationSpace({"x": (-1.0, 1.0), "y": (-1.0, 1.0)})
    >>> problem = mvela.Problem(space, lambda config: 9 * config["x"] ** 2 + config["y"] ** 2)
    >>> sample = mvela.sample(problem, 60, seed=0)
    >>> features = mvela.analyze(sample, sets="bt")
    >>> from matplotlib.figure import Figure
    >>> ax = plot_barrier_tree(features, ax=Figure().subplots())
    >>> ax.get_ylabel()
    'y'
    """
    tree = _details(features, "bt", approach)
    ax = prepared(ax)
    heights, parents, leaves = tree
    places = _tree_places(np.append(parents, -1))
    ax.vlines(places[:-1], heights[:-1], heights[parents], color=GREY)
    ax.hlines(heights[parents], places[:-1], places[parents], color=GREY)
    ax.plot(places[:leaves], heights[:leaves], "o", color=BLUE, label="attractor")
    ax.plot(places[leaves:], heights[leaves:], "s", color=ORANGE, markersize=4, label="barrier")
    ax.set(xticks=[], ylabel="y")
    _legend(ax)
    return ax


def plot_optima_network(features: Features, *, ax: "Axes | None" = None) -> "Axes":
    """Plot the local optima at their values, each above the sink that most hops lead to.

    Parameters
    ----------
    features : Features
        A result of `mvela.analyze` or `mvela.features.compute` that includes the set "lon".
    ax : matplotlib.axes.Axes, optional
        The axes to draw on; by default those of a new pyplot figure.

    Returns
    -------
    matplotlib.axes.Axes
        The axes that were drawn on.

    Examples
    --------
    >>> import mvela
    >>> from ConfigSpace import ConfigurationSpace
    >>> space = ConfigurationSpace({"x": (-1.0, 1.0), "y": (-1.0, 1.0)})
    >>> problem = mvela.Problem(space, lambda config: 9 * config["x"] ** 2 + config["y"] ** 2)
    >>> sample = mvela.sample(problem, 60, seed=0)
    >>> features = mvela.analyze(sample, sets="lon", problem=problem)
    >>> from matplotlib.figure import Figure
    >>> ax = plot_optima_network(features, ax=Figure().subplots())
    >>> ax.get_ylabel()
    'y'
    """
    from matplotlib.collections import LineCollection

    values, edges, weights, sinks, best = _details(features, "lon")
    ax = prepared(ax)
    successors = np.full(len(values), -1)
    for source, target in edges[weights.argsort(kind="stable")].tolist():
        successors[source] = target  # the heaviest edge comes last
    nodes = np.column_stack([_tree_places(successors), values])
    widths = 0.4 + 2 * weights / weights.max(initial=1)
    ax.add_collection(LineCollection(list(nodes[edges]), linewidths=widths, color=GREY, alpha=0.5))
    entering = np.bincount(edges[:, 1], weights, len(values))
    sizes = 12 + 70 * entering / max(entering.max(), 1)
    for label, chosen, colour, marker in (
        ("optimum", ~sinks, BLUE, "o"),
        ("sink", sinks & ~best, ORANGE, "s"),
        ("best sink", sinks & best, "black", "D"),
    ):
        if chosen.any():
            x, y = nodes[chosen].T
            ax.scatter(x, y, sizes[chosen], colour, marker=marker, label=label, zorder=2)
    ax.set(xticks=[], ylabel="y")
    _legend(ax)
    return ax


def _details(features: Features, prefix: str, approach: str | None = None) -> Any:
    checks.instance_of("features", features, Features)
    if prefix not in features.details:
        reasons = (why for name, why in features.undefined.items() if name.startswith(f"{prefix}."))
        problem = next(reasons, f'it was not computed; include "{prefix}" in sets')
        raise ValueError(f"features has no {prefix} to plot: {problem}.")
    if approach is None:
        return features.details[prefix]
    checks.one_of("approach", approach, features.details[prefix])
    return features.details[prefix][approach]


def _legend(ax: "Axes") -> None:
    ax.legend(loc="lower center", bbox_to_anchor=(0.5, 1), ncols=3, frameon=False, fontsize=8)


def _mean_moves(flow: Any, centres: np.ndarray) -> np.ndarray:
    starts, targets = flow.links
    sources = np.repeat(np.arange(len(centres)), np.diff(starts))
    gains = np.maximum(flow.heights[sources] - flow.heights[targets], 0)[:, None]
    totals = np.add.reduceat(gains, starts[:-1])
    steps = np.add.reduceat(gains * (centres[targets] - centres[sources]), starts[:-1])
    return steps / np.where(totals > 0, totals, 1)


def _tree_places(parents: np.ndarray) -> np.ndarray:
    """Set a forest's leaves side by side, and each node amid its leaves. A root's parent is -1."""
    children: list[list[int]] = [[] for _ in range(len(parents) + 1)]
    for node, parent in enumerate(parents.tolist()):
        children[parent].append(node)
    order, waiting = [], children[-1][:]
    while waiting:
        order.append(waiting.pop())
        waiting += children[order[-1]]
    places, leaves = np.zeros(len(parents)), 0
    for node in reversed(order):
        below = places[children[node]]
        places[node] = (below.min() + below.max()) / 2 if len(below) else leaves
        leaves += len(below) == 0
    return places
