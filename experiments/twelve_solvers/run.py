"""Thesis 3.3: plain against cost-sensitive selection among twelve solvers, the design charged."""

import pandas as pd
from sklearn.ensemble import RandomForestClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import QuantileTransformer
from sklearn.svm import SVC

from experiments.bbob_common import (
    ALL_SETS,
    DIMENSION,
    Output,
    command,
    level,
    twelve_solver_scores,
)
from mvela.benchmarks import twelve_solvers
from mvela.nn import NeuralSelector
from mvela.selection import Recogniser, Selector
from mvela.selection.learners import BestPerLabel


def run(output: Output) -> None:
    trees, epochs, folds = (2, 1, 2) if output.quick else (100, 30, 24)
    features = output.solver_features(sets=ALL_SETS)
    to_ranks = QuantileTransformer(n_quantiles=2 if output.quick else 20)
    learners = {
        "forest classifier": RandomForestClassifier(trees // 2, random_state=0),
        "support vector classifier": make_pipeline(to_ranks, SVC(C=10)),
        "Selector": Selector(trees=max(trees // 10, 1), min_cases_in_leaf=2),
        "NeuralSelector": NeuralSelector(epochs=epochs),
        "Recogniser": Recogniser(DIMENSION, trees=trees),
    }
    without_design = {
        "single best": features[[DIMENSION]] * 0,
        "best per dimension": features[[DIMENSION]],
    }
    rows, scores = [], output.cached(twelve_solver_scores)
    for held_out in ("instance", "function"):
        groups = level(features, held_out)
        found = {name: scores(each, features, groups, folds) for name, each in learners.items()}
        for name, known in without_design.items():
            found[name] = scores(BestPerLabel(), known, groups, folds, charged=False)
        rows += [{"held_out": held_out, "selector": name, **row} for name, row in found.items()]
    table = pd.DataFrame(rows)
    output.table("relative_ert", table)
    with output.figure("relative_ert", 7, 3.6) as figure:
        means = table.pivot(index="selector", columns="held_out", values="mean")
        ax = means.loc[list(found)[::-1]].plot.barh(ax=figure.subplots(), logx=True, ylabel="")
        perfect = twelve_solvers().charged().min(axis=1).mean()
        ax.axvline(perfect, color="grey", linestyle="--", label="perfect, with a design")
        ax.set(xlabel="mean relative ERT", xlim=(1, None))
        ax.legend(frameon=False, title="held out", loc="lower right")


if __name__ == "__main__":
    command(run)
