"""The plot of a run's Pareto front."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from mvela.core import checks
from mvela.core.fronts import non_dominated
from mvela.core.trials import FINISHED
from mvela.optimizer.result import Result
from mvela.report.axes import BLUE, GREY, ORANGE, label, prepared

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_LOG_RANGE = 100  # an objective whose positive values span this factor gets a log axis


def plot_pareto_front(
    result: Result, metrics: Sequence[str] | None = None, *, ax: "Axes | None" = None
) -> "Axes":
    """Plot the finished trials by two objectives, with the front in colour.

    Parameters
    ----------
    result : Result
        Of a run with several objectives.
    metrics : list of str, optional
        The objectives for the horizontal and the vertical axis; by default the first two. The line
        joins the trials that are best in these two, and further objectives add to the front.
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
    >>> from matplotlib.figure import Figure
    >>> def train(config):
    ...     return {"loss": 1 / config["depth"], "size": 2 ** config["depth"]}
    >>> space = ConfigurationSpace({"depth": (1, 5)})
    >>> problem = mvela.Problem(space, train, metric=["loss", "size"])
    >>> result = mvela.optimize(problem, 5, solver="random")
    >>> plot_pareto_front(result, ax=Figure().subplots()).get_ylabel()
    'size (lower is better)'
    """
    checks.instance_of("result", result, Result)
    goal = result.goal
    if not goal.has_several_objectives:
        raise ValueError("A front needs a run with several objectives, as in metric=['a', 'b'].")
    names = checks.names("metrics", goal.metrics[:2] if metrics is None else metrics)
    if len(names) != 2 or not set(names) <= set(goal.metrics):
        raise ValueError(f"metrics must be two of {list(goal.metrics)}, got {metrics!r}.")
    columns = [goal.metrics.index(name) for name in names]
    trials = [trial for trial in result.history.records if trial.state == FINISHED]
    costs = np.reshape([*map(goal.costs, trials)], (-1, len(goal.metrics)))
    values = (costs * goal.signs)[:, columns]
    feasible = np.array([trial.feasible for trial in trials], dtype=bool)
    costs[~feasible] = np.nan

    ax = prepared(ax)
    x, y = values.T
    front = non_dominated(costs)
    ax.scatter(x[feasible], y[feasible], s=16, color=BLUE, alpha=0.5, lw=0, label="trial")
    if not feasible.all():
        ax.scatter(x[~feasible], y[~feasible], s=14, c=GREY, marker="x", lw=0.8, label="infeasible")
    ax.step(*values[non_dominated(costs[:, columns])].T, where="post", color=ORANGE, lw=1)
    ax.scatter(x[front], y[front], s=22, color=ORANGE, lw=0, zorder=3, label="front")
    for axis, set_scale, column, shown in zip(
        (ax.xaxis, ax.yaxis), (ax.set_xscale, ax.set_yscale), columns, values.T, strict=True
    ):
        better = "higher" if goal.maximize[column] else "lower"
        axis.set_label_text(f"{label(str(goal.metrics[column]), 24)} ({better} is better)")
        if len(shown) and 0 < shown.min() <= shown.max() / _LOG_RANGE:
            set_scale("log")
    ax.legend(loc="lower right", bbox_to_anchor=(1, 1), ncols=3, frameon=False, borderaxespad=0)
    return ax
