"""Thesis 4.1: solver rankings, two trees and clusters on HPO and BBOB; and the shipped atlas."""

import numpy as np
import pandas as pd
from sklearn.ensemble import RandomForestClassifier
from sklearn.metrics import balanced_accuracy_score
from sklearn.tree import DecisionTreeClassifier, plot_tree

import mvela
from experiments.bbob_common import Output, command, level
from experiments.hpo_and_bbob.atlas import build_atlas
from experiments.hpo_and_bbob.problems import xgboost
from mvela.analysis import analyze_designs
from mvela.benchmarks import mersmann_properties, yahpo_instances
from mvela.report.studies.plots import plot_clusters
from mvela.selection import Cases, cluster_problems, held_out_labels
from mvela.selection.papers.classification import classifier_input

SOLVERS = ["gp", "smac", "optuna", "pymoo", "random"]


def regrets(output: Output, datasets: list[str], dimensions: list[int]) -> pd.DataFrame:
    """One run of each solver, on the first instance; indexed like `features_of`."""
    sources = {
        "bbob": ("bbob", "function", list(output.functions)),
        "hpo": (f"{xgboost.__module__}:xgboost", "dataset", datasets),
    }
    tables = {}
    for suite, (source, argument, members) in sources.items():
        study = mvela.study.Study.from_dict(
            {
                "problems": {"source": source, argument: members, "dimension": dimensions},
                "solvers": SOLVERS[-2:] if output.quick else SOLVERS,
                "budgets": "2 D" if output.quick else "20 D",
                "results": str(output.folder.absolute() / "work" / suite),
            }
        )
        mvela.study.run(study, workers=1)
        costs = mvela.study.collect(study).costs().droplevel("budget")
        for spec in study.seeds:
            key = suite, str(spec.arguments[argument]), spec.arguments["dimension"]
            tables[key] = costs.loc[spec.name]
    return pd.DataFrame(tables).T.rename_axis(["suite", "member", "dimension"])


def features_of(output: Output, datasets: list[str], dimensions: list[int]) -> pd.DataFrame:
    """Five designs for each problem; on BBOB each is on another instance."""
    count = 1 if output.quick else 5
    bbob = output.suite_features("bbob", dimensions, range(1, count + 1)).droplevel("design")
    hpo = analyze_designs(
        {(s, d): xgboost(s, d) for s in datasets for d in dimensions}, designs=count
    )
    table = pd.concat({"bbob": bbob.rename(str, level="function"), "hpo": hpo})
    return table.rename_axis(["suite", "member", "dimension", "design"])


def accuracies(true: np.ndarray, found: np.ndarray) -> tuple[float, float]:
    return np.mean(found == true), balanced_accuracy_score(true, found)


def trees(output: Output, features: pd.DataFrame) -> None:
    suites, dimensions = level(features, "suite"), level(features, "dimension")
    X, is_bbob, rows = classifier_input(features), suites == "bbob", []
    by_suite = DecisionTreeClassifier(max_leaf_nodes=4, random_state=0)
    forest = RandomForestClassifier(2 if output.quick else 50, random_state=0)
    members = list(zip(suites, level(features, "member"), strict=True))
    for name, classifier, groups in (
        ("suite, rows held out", by_suite, range(len(X))),
        ("suite", by_suite, members),
        ("suite, by a forest", forest, members),
    ):
        found = held_out_labels(classifier, features, suites, groups=groups)
        rows.append((name, 0.9646, *accuracies(suites, found)))

    by_dimension = DecisionTreeClassifier(max_depth=4, min_samples_leaf=10, random_state=0)
    found = by_dimension.fit(X[is_bbob], dimensions[is_bbob]).predict(X[~is_bbob])
    rows.append(("dimension", 0.9, *accuracies(dimensions[~is_bbob], found)))
    output.table("trees", pd.DataFrame(rows, columns=["tree", "thesis", "accuracy", "balanced"]))
    with output.figure("trees", 13, 8) as figure:
        fitted = by_suite.fit(X, suites), by_dimension
        for ax, tree in zip(figure.subplots(2, height_ratios=(2, 3)), fitted, strict=True):
            names = {"feature_names": features.columns, "class_names": tree.classes_.astype(str)}
            plot_tree(tree, ax=ax, **names, impurity=False, label="root", filled=True, fontsize=8)


def clusters(output: Output, features: pd.DataFrame, costs: pd.DataFrame) -> None:
    cells = features.index.droplevel("design")
    grades = mersmann_properties()["multimodality"].rename(str)
    kinds = np.where(grades.isin(["none", "low"]), "bbob, few optima", "bbob, multimodal")
    kind_of = dict(zip(grades.index, kinds, strict=True))
    scenarios = [kind_of[member] if suite == "bbob" else suite for suite, member, _ in cells]
    labels = pd.DataFrame({"problem": list(cells), "scenario": scenarios})
    tables = (
        each.reset_index(drop=True) for each in (features, costs.loc[cells], costs.loc[cells])
    )
    found = cluster_problems(Cases(*tables, labels), count=3)
    dimensions = [dimension for *_, dimension in found["problem"]]
    counts = pd.crosstab([found["cluster"], found["scenario"]], np.array(dimensions))
    output.table("clusters", counts.add_prefix("d").reset_index())
    with output.figure("clusters", 10.5, 4) as figure:
        plot_clusters(figure, found)


def run(output: Output) -> None:
    count, dimensions = (2, [2, 3]) if output.quick else (10, [2, 3, 5])
    known = yahpo_instances("rbv2_xgboost")
    datasets = np.random.default_rng(0).choice(known, count, replace=False).tolist()
    costs = regrets(output, datasets, dimensions)
    ranks = costs.rank(axis=1).groupby("suite")
    ranking = pd.concat([ranks.mean().T, ranks.sem().T.add_suffix("_error")], axis=1)
    output.table("ranks", ranking.reset_index())
    features = features_of(output, datasets, dimensions)
    trees(output, features)
    clusters(output, features, costs)
    build_atlas(output)


if __name__ == "__main__":
    command(run)
