"""The figures of the comparison."""

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

import mvela
from mvela.nn import fitness_map, plot_fitness_map
from mvela.report.axes import BLUE, GREY, ORANGE


def comparison(
    figure: Figure, properties: pd.DataFrame, solvers: pd.DataFrame, variants: pd.DataFrame
) -> None:
    left, *others = figure.subplots(1, 3)
    _dots(left, properties)
    left.set(title="Three properties", xlabel="mean macro F1 (higher is better)", xlim=(0, 1))
    titles = "Twelve solvers", "32 variants of CMA-ES"
    for ax, table, title in zip(others, (solvers, variants), titles, strict=True):
        _dots(ax, table)
        ax.axvline(table["single_best"].iloc[0], color=GREY, linestyle="--", label="single best")
        ax.set(title=title, xlabel="mean relative ERT (lower is better)", xscale="log")
        ax.set_xlim(left=1)
    figure.legend(*others[0].get_legend_handles_labels(), loc="outside lower center", ncols=3)


def maps(figure: Figure) -> None:
    shown = [("plain", 2), ("pca", 5), ("pca_objective", 5), ("mean", 5)]
    for ax, (kind, dimension) in zip(figure.subplots(1, len(shown)), shown, strict=True):
        X, y = mvela.preprocess(mvela.sample(mvela.benchmarks.bbob(1, dimension), seed=0))
        plot_fitness_map(fitness_map(X, y, kind, resolution=32), ax=ax)
        ax.set_title(f"{kind}, {dimension}-D")


def _dots(ax: Axes, table: pd.DataFrame) -> None:
    for held_out, colour, marker in (("instance", BLUE, "o"), ("function", ORANGE, "D")):
        part = table[table["held_out"] == held_out]
        ax.plot(part["mean"], part["model"], marker, color=colour, label=f"by {held_out}")
    ax.invert_yaxis()
    ax.grid(axis="y", alpha=0.3)
