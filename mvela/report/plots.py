"""Matplotlib plots of a sample. Each draws on `ax`, or on a new figure, and returns the axes."""

from collections import defaultdict
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from mvela.analysis.evidence import Measure
from mvela.analysis.rank_forest import RankForest, ranks_of
from mvela.analysis.space_advice import advise_on_space
from mvela.core import checks
from mvela.core.samples import Sample
from mvela.core.space import Choice
from mvela.core.text import listing
from mvela.report.axes import BLUE, GREY, ORANGE, RED, heights, label, prepared, spread
from mvela.report.wording import condition_of

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_MOST_BARS, _MOST_BRANCHES = 10, 8
_MOST_VECTOR_DOTS = 1_000
_BINS, _MIN_IN_BIN = 8, 3


def plot_progress(sample: Sample, *, ax: "Axes | None" = None) -> "Axes":
    """Plot each trial's value in the order of evaluation, and the best value so far.

    Parameters
    ----------
    sample : Sample
        The trials, such as those of `mvela.read_trials` or a result's `history`.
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
    >>> from matplotlib.figure import Figure
    >>> ax = plot_progress(sample, ax=Figure().subplots())
    >>> ax.get_xlabel()
    'trial'
    """
    ax = prepared(ax)
    numbers, values = np.arange(1, len(sample) + 1), heights(sample, ax.yaxis)
    ax.scatter(numbers, values, color=BLUE, **_dots(sample))
    so_far = (np.fmax if sample.maximize else np.fmin).accumulate(values)
    ax.step(numbers, so_far, where="post", color=ORANGE, label="best so far")
    _mark_failures(ax, sample, numbers)
    ax.locator_params(axis="x", integer=True, nbins=5)
    ax.set_xlabel("trial")
    _legend(ax)
    return ax


def plot_effect(sample: Sample, name: str, *, ax: "Axes | None" = None) -> "Axes":
    """Plot the values against one parameter, with their median in each level or range.

    Parameters
    ----------
    sample : Sample
        The trials, such as those of `mvela.read_trials` or a result's `history`.
    name : str
        The parameter on the horizontal axis.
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
    >>> from matplotlib.figure import Figure
    >>> ax = plot_effect(sample, "x", ax=Figure().subplots())
    >>> ax.get_xlabel()
    'x'
    """
    checks.one_of("parameter", name, sample.layout.names)
    ax, column = prepared(ax), sample.layout.names.index(name)
    places, values = spread(sample, column, ax.xaxis), heights(sample, ax.yaxis)
    ax.scatter(places, values, color=BLUE, **_dots(sample))
    parameter, codes = sample.layout.parameters[column], sample.masked[:, column]
    used = ~np.isnan(codes + values)
    positions, groups = parameter.position(codes[used]), codes[used]
    if not isinstance(parameter, Choice) and parameter.size > _BINS:
        groups = np.minimum(np.floor(positions * _BINS), _BINS - 1)
    members = [
        rows for group in np.unique(groups) if (rows := groups == group).sum() >= _MIN_IN_BIN
    ]
    ax.plot(
        [np.median(positions[rows]) for rows in members],
        [np.median(values[used][rows]) for rows in members],
        "D-" if parameter.ordered else "D",
        color=ORANGE,
        markersize=5,
        label="median",
    )
    _mark_failures(ax, sample, places)
    _legend(ax)
    return ax


def plot_importance(
    sample: Sample, importance: Sequence[Measure] | None = None, *, ax: "Axes | None" = None
) -> "Axes":
    """Plot the shares of the ten most important parameters, with their 95 % intervals.

    Parameters
    ----------
    sample : Sample
        The trials, such as those of `mvela.read_trials` or a result's `history`.
    importance : sequence of Measure, optional
        The `importance` of a report on this sample. Without it, a model is fitted here.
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
    >>> from matplotlib.figure import Figure
    >>> ax = plot_importance(sample, ax=Figure().subplots())
    >>> [name.get_text() for name in ax.get_yticklabels()]
    ['x', 'y']
    """
    ax = prepared(ax)
    top = (importance or _importance_of(sample))[:_MOST_BARS]
    shares, lows, highs = 100 * np.array([(m.value, m.low, m.high) for m in top]).reshape(-1, 3).T
    ax.barh(range(len(top)), shares, 0.6, xerr=[shares - lows, highs - shares], color=BLUE)
    ax.set_yticks(range(len(top)), [label(measure.name, 30) for measure in top])
    ax.set(xlabel="share of importance (%)", ylim=(max(len(top), 3) - 0.5, -0.5))
    return ax


def plot_hierarchy(sample: Sample, *, ax: "Axes | None" = None) -> "Axes":
    """Plot the values in each of the largest branches, nested as the conditions are.

    A row shows the range, the middle half and the median of the trials in one branch.

    Parameters
    ----------
    sample : Sample
        The trials, such as those of `mvela.read_trials` or a result's `history`.
    ax : matplotlib.axes.Axes, optional
        The axes to draw on; by default those of a new pyplot figure.

    Returns
    -------
    matplotlib.axes.Axes
        The axes that were drawn on.

    Examples
    --------
    >>> import mvela
    >>> sample = mvela.sample(mvela.Problem(mvela.benchmarks.demo().space, len), 40, seed=0)
    >>> from matplotlib.figure import Figure
    >>> ax = plot_hierarchy(sample, ax=Figure().subplots())
    >>> ax.get_yticklabels()[0].get_text()
    'all trials (40)'
    """
    ax = prepared(ax)
    values, branches = heights(sample, ax.xaxis), _branches(sample)
    for row, (_, inside) in enumerate(branches):
        if len(group := values[inside & ~sample.failed]):
            low, first, median, third, high = np.quantile(group, [0, 0.25, 0.5, 0.75, 1])
            ax.plot([low, high], [row, row], color=GREY, linewidth=1)
            ax.plot([first, third], [row, row], color=BLUE, linewidth=7, solid_capstyle="butt")
            ax.plot(median, row, "D", color=ORANGE, markersize=5)
    names = [name for name, _ in branches]
    ax.set_yticks(range(len(names)), names, fontsize=8, ha="left")
    longest = max(len(line) for name in names for line in name.splitlines())
    ax.tick_params(axis="y", length=0, pad=4.4 * longest + 8)
    ax.set_ylim(len(names) - 0.5, -0.5)
    ax.locator_params(axis="x", nbins=4)
    return ax


def plot_map(
    sample: Sample, names: Sequence[str] | None = None, *, ax: "Axes | None" = None
) -> "Axes":
    """Plot the trials over two parameters, coloured by their rank.

    Parameters
    ----------
    sample : Sample
        The trials, such as those of `mvela.read_trials` or a result's `history`.
    names : pair of str, optional
        The parameters on the two axes; by default the two that decide the rank most.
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
    >>> from matplotlib.figure import Figure
    >>> ax = plot_map(sample, ["y", "x"], ax=Figure().subplots())
    >>> ax.get_xlabel(), ax.get_ylabel()
    ('y', 'x')
    """
    names = names or [measure.name for measure in RankForest(sample).importance[:2]]
    if len(names) != 2:
        raise ValueError(f"A map needs two parameters, got {list(names)}.")
    for name in names:
        checks.one_of("parameter", name, sample.layout.names)
    ax = prepared(ax)
    x = spread(sample, sample.layout.names.index(names[0]), ax.xaxis)
    y = spread(sample, sample.layout.names.index(names[1]), ax.yaxis)
    rows = np.flatnonzero(~sample.failed)
    rows = rows[np.argsort(-sample.costs[rows])]  # the best on top
    style: dict[str, Any] = _dots(sample) | {"alpha": 0.9, "cmap": "viridis", "vmin": 0, "vmax": 1}
    dots = ax.scatter(x[rows], y[rows], c=ranks_of(sample.costs[rows]), **style)
    ax.figure.colorbar(dots, ax=ax).set_ticks([0, 1], labels=["best", "worst"])
    ax.plot(x[rows[-1:]], y[rows[-1:]], "*", color=ORANGE, mec="white", ms=15, label="best")
    if sample.failed.any():
        ax.plot(x[sample.failed], y[sample.failed], "x", color=RED, ms=4, zorder=0, label="failed")
    _legend(ax)
    return ax


def _importance_of(sample: Sample) -> Sequence[Measure]:
    """A sample that is too small for the model of the advice gets the forest's ranking."""
    return advise_on_space(sample).importance or RankForest(sample).importance


def _dots(sample: Sample) -> dict[str, Any]:
    many = len(sample) > _MOST_VECTOR_DOTS
    return {"s": 5 if many else 16, "alpha": 0.25 if many else 0.5, "lw": 0, "rasterized": many}


def _legend(ax: "Axes") -> None:
    ax.legend(loc="lower right", bbox_to_anchor=(1, 1), ncols=2, frameon=False, borderaxespad=0)


def _mark_failures(ax: "Axes", sample: Sample, places: np.ndarray) -> None:
    """Failures have no value, so they stand along the worse edge."""
    if sample.failed.any():
        edge = np.full(sample.failed.sum(), 0.015 if sample.maximize else 0.985)
        along = ax.get_xaxis_transform()
        ax.plot(places[sample.failed], edge, "x", color=RED, ms=4, transform=along, label="failed")


def _branches(sample: Sample) -> list[tuple[str, np.ndarray]]:
    """Each branch's label and its trials; parents come first."""
    layout, active = sample.layout, ~np.isnan(sample.masked)
    children: dict[str, list[str]] = defaultdict(list)
    for column in layout.conditions:
        children[condition_of(layout, layout.names[column])].append(layout.names[column])
    rows = {rule: active[:, layout.names.index(names[0])] for rule, names in children.items()}
    largest = sorted(children, key=lambda rule: -rows[rule].sum())[:_MOST_BRANCHES]
    paths: dict[str, tuple[int, ...]] = {}
    owner: dict[str, str] = {}
    for rule in filter(largest.__contains__, children):
        above = [
            owner[p.name] for p in layout.space.parents_of[children[rule][0]] if p.name in owner
        ]
        paths[rule] = (*max((paths[each] for each in above), key=len, default=()), len(paths))
        owner |= dict.fromkeys(children[rule], rule)
    branches = [(f"all trials ({len(sample):,})", np.ones(len(sample), dtype=bool))]
    for rule in sorted(paths, key=paths.__getitem__):
        indent = "   " * len(paths[rule])
        head = f"{label(rule, 28)} ({rows[rule].sum():,})"
        opened = label(listing(children[rule], 2), 30)
        branches.append((f"{indent}{head}\n{indent}→ {opened}", rows[rule]))
    return branches
