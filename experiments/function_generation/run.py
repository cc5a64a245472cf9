"""Imitate the BBOB functions, fill gaps between them, and see whether solver rankings carry over.

The targets are those of Prager et al. (2023), from github.com/Reiyan/ela_nn_function_generation at
31f5459. Name their folder with --data or MVELA_GENERATION_DATA.
"""

import os
import time
from pathlib import Path
from typing import Any

import ioh
import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from scipy.spatial import KDTree
from scipy.stats import rankdata

from experiments.bbob_common import Output, command
from experiments.function_generation.rankings import Function, agreement, mean_ranks
from mvela.benchmarks import bbob
from mvela.benchmarks.bbob_problems import FUNCTIONS
from mvela.nn import Generated, generate, generation_features, generation_loss, sparse_targets
from mvela.nn.generation.design import FEATURES

FULL = {"functions": FUNCTIONS, "dimensions": (2, 3), "designs": 15, "new": 5, "seeds": 10}
FULL |= {"budget": 200, "grid": 150, "search": {}, "gaps": {}}
QUICK = {"functions": (1, 22), "dimensions": (2,), "designs": 1, "new": 1, "seeds": 1}
QUICK |= {"budget": 20, "grid": 8, "search": {"evaluations": 24}}
QUICK |= {"gaps": {"candidates": 5, "reach": np.inf}}
SHOWN = (1, 2, 9, 14, 22)


def generated_and_measured(
    target: pd.Series, dimension: int, scales: pd.Series, search: dict[str, Any], designs: int
) -> tuple[Generated, dict[str, float]]:
    started = time.process_time()
    generated = generate(target, dimension, scales=scales, **search)
    seconds = time.process_time() - started
    fresh = generated.compare(designs=designs, seed=1)["network"]
    losses = {"cloud_loss": generated.loss, "network_loss": generation_loss(fresh, target, scales)}
    return generated, {"seconds": seconds, **losses, **fresh}


def original_features(function: int, dimension: int, designs: int) -> pd.Series:
    return generation_features(bbob(function, dimension), designs=designs, seed=1)


def as_function(source: Generated | int) -> Function:
    """A generated function, or a 2-D one of BBOB, from a point or a matrix of points."""
    if isinstance(source, Generated):
        return lambda x: source.network(np.atleast_2d(x) / 10 + 0.5).squeeze()
    return ioh.get_problem(source, 1, 2)


def ranks_on(source: Generated | int, budget: int, seeds: range) -> pd.Series:
    return mean_ranks(as_function(source), budget, seeds)


def draw(ax: Axes, source: Generated | int, title: str, side: int) -> None:
    """Contours at quantiles of the values; darker is better."""
    x, y = np.meshgrid(*[np.linspace(-5, 5, side)] * 2)
    values = as_function(source)(np.column_stack([x.ravel(), y.ravel()]))
    ax.contourf(x, y, rankdata(values).reshape(x.shape), levels=14)
    ax.set(title=title, xticks=[], yticks=[], aspect="equal")


def run(output: Output, data: Path | None = None) -> None:
    if not (folder := data or os.environ.get("MVELA_GENERATION_DATA")):
        raise SystemExit(__doc__)
    sizes, make = QUICK if output.quick else FULL, output.cached(generated_and_measured)
    targets = pd.read_csv(Path(folder, "median_ela_vectors.csv"), index_col=["dim", "fid"])
    limits = pd.read_csv(Path(folder, "02_ela_min_max.csv"), index_col=["type", "dim"])
    scales = (limits.loc["max"] - limits.loc["min"])[list(FEATURES)]
    paper = pd.read_csv(Path(folder, "best_point_clouds_ela_vectors.csv"), index_col=["dim", "fid"])

    imitations, originals, rows = {}, {}, []
    for d in sizes["dimensions"]:
        for f in sizes["functions"]:
            target, scale = targets.loc[d, f], scales.loc[d]
            imitations[d, f], measured = make(target, d, scale, sizes["search"], sizes["designs"])
            originals[d, f] = output.cached(original_features)(f, d, sizes["designs"])
            beside = {
                "paper_cloud_loss": paper["obj_value"].get((d, f), np.nan),
                "original_loss": generation_loss(originals[d, f], target, scale),
            }
            rows.append({"dimension": d, "function": f, **beside, **measured})
    table = pd.DataFrame(rows)
    summary = table.groupby("dimension")[["seconds", *table.filter(like="loss")]]
    output.table("imitations", _scientific(table))
    summary = summary.agg(["median", "max"]).stack().rename_axis(["dimension", "statistic"])
    output.table("summary", _scientific(summary.reset_index()))

    suite = pd.DataFrame([originals[2, f] for f in sizes["functions"]])
    gaps = sparse_targets(suite, 2, sizes["new"], **sizes["gaps"])
    ranges = suite.max() - suite.min()
    new = [make(gap, 2, ranges, sizes["search"], sizes["designs"]) for _, gap in gaps.iterrows()]
    table = pd.DataFrame([measured for _, measured in new])
    table.insert(0, "distance_to_bbob", _nearest(table, suite, ranges))
    table.insert(1, "median_distance_within_bbob", np.median(_nearest(suite, suite, ranges, 2)))
    output.table("new_functions", _scientific(table))

    def ranks(sources: Any, first_seed: int) -> pd.DataFrame:
        seeds = range(first_seed, first_seed + sizes["seeds"])
        found = [output.cached(ranks_on)(source, sizes["budget"], seeds) for source in sources]
        return pd.DataFrame(found, pd.Index(sizes["functions"], name="function"))

    rankings = {
        "original": ranks(sizes["functions"], 0),
        "again": ranks(sizes["functions"], 100),
        "imitation": ranks([imitations[2, f] for f in sizes["functions"]], 200),
    }
    output.table("ranks", pd.concat(rankings, names=["on"]).reset_index())
    output.table("agreement", agreement(rankings))

    with output.figure("functions", 10, 6.6) as figure:
        axes = figure.subplots(3, len(SHOWN))
        for column, f in enumerate(f for f in SHOWN if f in sizes["functions"]):
            draw(axes[0, column], f, f"BBOB f{f}", sizes["grid"])
            draw(axes[1, column], imitations[2, f], f"imitation of f{f}", sizes["grid"])
        for column, (generated, _) in enumerate(new):
            draw(axes[2, column], generated, f"new function {column + 1}", sizes["grid"])


def _nearest(rows: pd.DataFrame, suite: pd.DataFrame, ranges: pd.Series, k: int = 1) -> np.ndarray:
    """Each row's distance to the suite's k-th nearest, in units of the ranges."""
    return KDTree(suite / ranges).query(rows[suite.columns] / ranges, [k])[0][:, 0]


def _scientific(table: pd.DataFrame) -> pd.DataFrame:
    losses = table.filter(like="loss")
    return table.assign(**losses.map("{:.2e}".format, na_action="ignore"))


if __name__ == "__main__":
    command(run, data="the folder of the targets")
