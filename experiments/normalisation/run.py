"""Thesis 2.1: which features follow the scale of y, and what that does to solver selection."""

from dataclasses import replace

import numpy as np
import pandas as pd
from sklearn.cluster import KMeans
from sklearn.ensemble import ExtraTreesRegressor, RandomForestClassifier

import mvela
from experiments.bbob_common import CLASSIC_SETS, Output, command, level, twelve_solver_scores
from mvela.analysis import analyze_designs, feature_agreement
from mvela.benchmarks import bbob
from mvela.benchmarks.bbob_problems import FUNCTIONS

CHANGES = {"shift": (1, 1000), "scale": (1000, 0)}  # a factor and an offset
RANGE_GROUPS = 6


def changed_features(functions: range) -> pd.DataFrame:
    """The share of the functions, in 3-D, on which each change of y changes a feature."""

    def features(factor: float, offset: float, normalise: bool) -> pd.DataFrame:
        problems = {}
        for function in functions:
            plain = bbob(function, 3)
            problems[function] = replace(
                plain, objective=lambda config, f=plain.objective: factor * f(config) + offset
            )
        return analyze_designs(problems, sets=(*CLASSIC_SETS, "ela_level"), normalise=normalise)

    shares = {}
    for y, normalise in (("raw", False), ("normalised", True)):
        before = features(1, 0, normalise)
        for name, change in CHANGES.items():
            found = feature_agreement(before, features(*change, normalise))
            shares[f"{y}_{name}"] = found["changed"]
    return pd.DataFrame(shares).join(mvela.features.describe()["y_invariance"]).reset_index()


def range_groups() -> pd.Series:
    """The functions, clustered by the logarithm of the range of their values in 5-D."""
    ranges = [np.ptp(mvela.sample(bbob(function, 5), seed=0).values) for function in FUNCTIONS]
    clusters = KMeans(RANGE_GROUPS, n_init=10, random_state=0).fit_predict(np.log(ranges)[:, None])
    return pd.Series(clusters, FUNCTIONS)


def run(output: Output) -> None:
    changed = changed_features(output.functions)
    output.table("changed", changed)

    trees, folds = (2, 2) if output.quick else (30, 24)
    learners = {
        "forest classifier": RandomForestClassifier(trees, random_state=0),
        "cost regression": ExtraTreesRegressor(trees, max_features=0.3, random_state=0),
    }
    rows, scores, by_range = [], output.cached(twelve_solver_scores), range_groups()
    for y in ("raw", "normalised"):
        features = output.solver_features(sets=CLASSIC_SETS, normalise=y == "normalised")
        groups = {name: level(features, name) for name in ("instance", "function")}
        groups["range"] = by_range[groups["function"]].to_numpy()
        for held_out, members in groups.items():
            for name, learner in learners.items():
                about = {"learner": name, "held_out": held_out, "y": y}
                rows.append(about | scores(learner, features, members, folds))
    table = pd.DataFrame(rows)
    output.table("selection", table.sort_values("learner", kind="stable"))
    with output.figure("selection", 9, 3.2) as figure:
        for ax, (name, part) in zip(figure.subplots(1, 2), table.groupby("learner"), strict=True):
            means = part.pivot(index="held_out", columns="y", values="mean").loc[list(groups)]
            means.plot.bar(ax=ax, logy=True, rot=0, title=name, xlabel="held out")
            ax.set(ylabel="mean relative ERT", ylim=(1, 30_000))
            ax.legend(frameon=False, ncols=2, loc="upper left")


if __name__ == "__main__":
    command(run)
