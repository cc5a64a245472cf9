"""Mersmann et al. (2011): the SMS-GA on both problems, and multimodality on unseen functions."""

import tomllib
from pathlib import Path
from typing import Any

import ioh
import numpy as np
import pandas as pd
from scipy.stats import qmc
from sklearn.ensemble import RandomForestClassifier

from experiments.bbob_common import Output, command, level
from mvela import features
from mvela.benchmarks import mersmann_properties
from mvela.benchmarks.bbob_problems import group_of
from mvela.report import plot_front, plot_subsets
from mvela.selection import FeatureGroup, held_out_labels, pareto_features

Settings = dict[str, Any]
TABLE_2 = {
    "linear": ["ela_meta.lin_simple.adj_r2", "ela_meta.lin_w*", "ela_meta.*coef.m??"],
    "quadratic": ["ela_meta.quad_simple.*", "ela_meta.quad_w*"],
    "convex": ["ela_conv.*_prob", "ela_conv.lin_dev_orig"],
    "distribution": ["ela_distr"],
    "lda": ["ela_level.mmce_lda_*", "ela_level.lda_qda_*"],
    "qda": ["ela_level.mmce_qda_*"],
    "mda": ["ela_level.mmce_mda_*"],
    "gradient": ["ela_curv.grad_*"],
    "hessian": ["ela_curv.hessian_*"],
    "search": ["ela_local"],
}
BLENDS = 1000


def measured(
    function: int, dimension: int, cases: list, sizes: dict, options: dict
) -> pd.DataFrame:
    """For each instance and design, the features that `sizes` lists for each size of design."""
    rows = {}
    for instance, design in cases:
        f, row = ioh.get_problem(function, instance, dimension), {}
        for size, names in sizes.items():
            rng = np.random.default_rng([function, dimension, instance, design, size])
            X = 10 * qmc.LatinHypercube(dimension, rng=rng).random(size) - 5
            how = {"bounds": (-5, 5), "options": options, "seed": int(rng.integers(2**31))}
            found = features.compute(X, f(X), names, f=f, vectorized=True, **how)
            row |= {f"{name} {size}": value for name, value in found.items()}
        rows[function, instance, design] = row
    return pd.DataFrame(rows).T.rename_axis(["function", "instance", "design"])


def table_of(output: Output, study: Settings, dimension: int, sizes: dict) -> pd.DataFrame:
    known = study["instances"]
    cases = [(i + 1, design) for i in range(known) for design in range(study["designs"])]
    cases += [(known + i + 1, 0) for i in range(study["fresh_instances"])]
    measure = output.cached(measured)
    return pd.concat(
        measure(f, dimension, cases, sizes, study["options"]) for f in output.functions
    )


def offered(study: Settings) -> list[tuple[str, int]]:
    """The bits: each group of Table 2 on each size of design."""
    sizes = dict.fromkeys(TABLE_2, study["sizes"]) | {"search": study["search_sizes"]}
    return [(name, size) for name in TABLE_2 for size in sizes[name]]


def priced(table: pd.DataFrame, study: Settings, d: int) -> dict[str, FeatureGroup]:
    """Table 3, with this study's numbers of rows and searches in place of 100 d and 50 d."""
    groups, options = {}, study["options"]
    for name, size in offered(study):
        rows = min(options["ela_curv"]["rows"] * d, size)
        extra = {"convex": BLENDS, "gradient": rows * d, "hessian": rows * d**2}.get(name, 0)
        if name == "search":
            searches = min(options["ela_local"]["searches"] * d, size)
            extra = searches * table[f"ela_local.fun_evals.mean {size}"].mean()
        columns = [f"{feature} {size}" for feature in features.names(TABLE_2[name])]
        groups[f"{name} {size}"] = FeatureGroup(columns, size, extra)
    return groups


def front_of(table: pd.DataFrame, groups: dict, problem: str, study: Settings) -> pd.DataFrame:
    """Search on the first instances. Then train on those, and test each subset on fresh ones."""
    functions, instances = level(table, "function"), level(table, "instance")
    labels = mersmann_properties().loc[functions].to_numpy()
    if problem == "groups":
        labels = np.array([group_of(function) for function in functions])
    known = instances <= study["instances"]
    front = pareto_features(
        table[known],
        labels[known],
        groups,
        groups=instances[known],
        classifier=RandomForestClassifier(study["trees"], random_state=0),
        budget=study["budget"][problem],
        runs=study["runs"][problem],
    )

    def fresh_error(chosen: tuple[str, ...]) -> float:
        part = table[[column for name in chosen for column in groups[name].columns]]
        found = held_out_labels(large_forest(study), part, labels, groups=known)
        return np.max(np.mean((found != labels)[~known], axis=0))

    return front.assign(fresh_error=front["chosen"].map(fresh_error))


def large_forest(study: Settings) -> RandomForestClassifier:
    return RandomForestClassifier(10 * study["trees"], random_state=0)


def without_selection(table: pd.DataFrame, study: Settings) -> pd.Series:
    """The error of one forest on all features for each task, with instances held out."""
    labels = mersmann_properties().loc[level(table, "function")]
    labels.insert(0, "groups", labels.index.map(group_of))
    instances = level(table, "instance")
    found = held_out_labels(large_forest(study), table, labels, groups=instances, folds=5)
    return (labels != found).mean()


def unseen_functions(table: pd.DataFrame, study: Settings) -> pd.DataFrame:
    """Section 6: leave one function out, on the largest design and without selecting features."""
    functions, rows = level(table, "function"), []
    grades = mersmann_properties().loc[functions, "multimodality"].to_numpy()
    for name, pattern in {"the paper's": "^ela_", "with hill_valley": "."}.items():
        for classes, labels in ((4, grades), (2, grades != "none")):
            part = table.filter(regex=pattern)
            found = held_out_labels(large_forest(study), part, labels, groups=functions, folds=24)
            wrong = pd.Series(found != labels).groupby(functions).mean()
            missed = " ".join(f"f{function}" for function in wrong.index[wrong > 0.5])
            rows.append((name, classes, {4: 0.73, 2: 0.96}[classes], 1 - wrong.mean(), missed))
    return pd.DataFrame(rows, columns=["features", "classes", "paper", "accuracy", "mostly_wrong"])


def run(output: Output, study: Path | None = None) -> None:
    path = study or Path(__file__).with_name("quick.toml" if output.quick else "study.toml")
    settings, sizes, fronts = tomllib.loads(path.read_text("utf-8")), {}, {}
    for name, size in offered(settings):
        sizes.setdefault(size, []).extend(TABLE_2[name])
    tables = {d: table_of(output, settings, d, sizes) for d in settings["dimensions"]}
    for d, table in tables.items():
        for problem in ("groups", "properties"):
            groups = priced(table, settings, d)
            fronts[problem, d] = output.cached(front_of)(table, groups, problem, settings)
    joined = pd.concat(fronts, names=["problem", "dimension"]).droplevel(-1).reset_index()
    output.table("fronts", joined.assign(chosen=joined["chosen"].map(", ".join)))
    heights = [0.13 * max(front["chosen"].explode().nunique(), 20) for front in fronts.values()]
    with output.figure("fronts", 12, sum(heights) + 1.5 * len(fronts)) as figure:
        axes = figure.subplots(len(fronts), 2, width_ratios=(1, 2), height_ratios=heights)
        for (left, right), ((problem, d), front) in zip(axes, fronts.items(), strict=True):
            plot_front(front, ax=left).set_title(f"{problem}, {d}-D")
            plot_subsets(front, ax=right)

    errors = {f"d{d}": without_selection(table, settings) for d, table in tables.items()}
    output.table("without_selection", pd.DataFrame(errors).rename_axis("task").reset_index())

    d, largest, searched = min(tables), max(sizes), max(settings["search_sizes"])
    proven = table_of(output, settings, d, {searched: ["hill_valley"]})
    table = tables[d].filter(regex=f" {largest}$|^ela_local.* {searched}$").join(proven)
    output.table("unseen_functions", unseen_functions(table, settings))


if __name__ == "__main__":
    command(run, study="a study file; by default study.toml")
