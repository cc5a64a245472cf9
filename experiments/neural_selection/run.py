"""ELA, fitness maps and fitness clouds on BBOB: properties, twelve solvers and CMA-ES variants."""

import tomllib
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from sklearn.ensemble import HistGradientBoostingClassifier, RandomForestClassifier
from sklearn.metrics import f1_score

import mvela
from experiments.bbob_common import Output, command, level
from experiments.neural_selection import plots
from experiments.neural_selection.variants import INSTANCES, running_times
from mvela.benchmarks import bbob, bbob_properties, twelve_solvers
from mvela.benchmarks.bbob_problems import FUNCTIONS
from mvela.core.designs import POINTS_PER_DIMENSION
from mvela.nn import Clouds, Maps, NeuralClassifier, NeuralSelector, cross_validate_labels
from mvela.selection import cross_validate, held_out_labels
from mvela.selection.measures import unsolved_penalty
from mvela.selection.validation import costs_of

Sizes = dict[str, Any]
SIZES = Path(__file__).with_name("sizes.toml")
PROPERTIES = ["multimodality", "global_structure", "funnel_structure"]
HELD_OUT = ("instance", "function")
QUICK = {key: dict.fromkeys(HELD_OUT, 2) for key in ("instances", "instances_in_2d", "folds")}
QUICK |= {"dimensions": [2], "epochs": 1, "resolution": 8, "width": 2, "repeats": 1, "budget": 6}
MAPS = ("pca", "pca_objective", "channels", "mean", "learned")
MODELS = ("ELA forest", "ELA network", *(f"map {kind}" for kind in MAPS), "cloud", "cloud + ELA")
MODELS_IN_2D = ("ELA boosting", "ELA network", "map plain", "cloud")
MAP_LEARNING_RATE = 0.02


@cache
def designs(instances: int, *dimensions: int) -> pd.DataFrame:
    """One design of 50 D points on each problem: the sample, its features and the dimension."""
    index = pd.MultiIndex.from_product(
        [FUNCTIONS, dimensions, range(1, instances + 1)],
        names=["function", "dimension", "instance"],
    )
    samples = [mvela.sample(bbob(*key), seed=seed) for seed, key in enumerate(index)]
    features = mvela.analyze_many(samples, n_jobs=1).set_axis(index)
    return features.assign(**{"space.dimension": level(features, "dimension"), "sample": samples})


def contestant(name: str, network: type, cases: pd.DataFrame, sizes: Sizes) -> tuple[Any, Any]:
    """A learner, and the columns that it may see."""
    features, samples = cases.drop(columns="sample"), cases[["sample"]]
    if name == "ELA forest":
        return RandomForestClassifier(50, random_state=0), features
    if name == "ELA boosting":
        boosting = {"max_iter": 2 * sizes["epochs"], "max_depth": 4, "l2_regularization": 1.0}
        return HistGradientBoostingClassifier(**boosting, random_state=0), features
    if name == "ELA network":
        return network(epochs=3 * sizes["epochs"]), features
    if name.startswith("cloud"):
        return network(Clouds(), epochs=sizes["epochs"]), samples if name == "cloud" else cases
    shape = sizes["resolution"], sizes["width"], max(sizes["dimensions"])
    view = Maps(name.removeprefix("map "), *shape)
    return network(view, epochs=sizes["epochs"], learning_rate=MAP_LEARNING_RATE), samples


def folds(cases: pd.DataFrame, held_out: str, sizes: Sizes) -> dict[str, Any]:
    return {"groups": level(cases, held_out), "folds": sizes["folds"][held_out]}


def property_scores(name: str, held_out: str, sizes: Sizes) -> dict[str, float]:
    """Macro F1 over the predictions of all folds."""
    cases = designs(sizes["instances"][held_out], *sizes["dimensions"])
    labels = bbob_properties().loc[level(cases, "function"), PROPERTIES].set_axis(cases.index)
    learner, seen = contestant(name, NeuralClassifier, cases, sizes)
    validate = cross_validate_labels if isinstance(learner, NeuralClassifier) else held_out_labels
    found = validate(learner, seen, labels, **folds(cases, held_out, sizes))
    pairs = zip(PROPERTIES, np.asarray(found).T, strict=True)
    scores = {p: f1_score(labels[p], predicted, average="macro") for p, predicted in pairs}
    return scores | {"mean": np.mean(list(scores.values()))}


def choices(
    name: str,
    held_out: str,
    sizes: Sizes,
    cases: pd.DataFrame,
    costs: pd.DataFrame,
    charged: pd.DataFrame,
) -> pd.DataFrame:
    learner, seen = contestant(name, NeuralSelector, cases, sizes)
    return cross_validate(learner, seen, costs, charged=charged, **folds(cases, held_out, sizes))


def cost_summary(outcome: pd.DataFrame, costs: pd.DataFrame) -> dict[str, float]:
    return {
        "mean": outcome["selector"].mean(),
        "median": outcome["selector"].median(),
        "single_best": costs.mean().min(),
        "single_best_of_folds": outcome["single_best"].mean(),
        "solvers_used": outcome["choice"].nunique(),
    }


def twelve_solver_scores(name: str, held_out: str, sizes: Sizes) -> dict[str, float]:
    cases, table = designs(sizes["instances"][held_out], *sizes["dimensions"]), twelve_solvers()
    costs, charged = (
        t.loc[cases.index.droplevel("instance")].set_axis(cases.index)
        for t in (table.relative_ert, table.charged())
    )
    return cost_summary(choices(name, held_out, sizes, cases, costs, charged), costs)


def variant_scores(
    name: str, held_out: str, sizes: Sizes, times: pd.DataFrame, again: pd.DataFrame
) -> dict[str, float]:
    """Learn from the ERTs `times`, and score the same choices on those of other runs too."""
    cases = designs(sizes["instances_in_2d"][held_out], 2)

    def relative(table: pd.DataFrame, design: int) -> pd.DataFrame:
        ratios = (table + design).div(table.min(axis=1), axis=0)
        return ratios.loc[level(cases, "function")].set_axis(cases.index)

    design, costs = 2 * POINTS_PER_DIMENSION, relative(times, 0)
    outcome = choices(name, held_out, sizes, cases, costs, relative(times, design))
    return cost_summary(outcome, costs) | {
        "mean_on_other_runs": costs_of(outcome["choice"], relative(again, design)).mean(),
        "single_best_on_other_runs": relative(again, 0)[costs.mean().idxmin()].mean(),
    }


def variant_times(output: Output, sizes: Sizes, series: int) -> pd.DataFrame:
    repeats, budget, measure = sizes["repeats"], sizes["budget"], output.cached(running_times)
    times = pd.DataFrame([measure(f, repeats, budget, series) for f in FUNCTIONS])
    return times.replace(np.inf, unsolved_penalty(budget, repeats * len(INSTANCES)))


def run(output: Output, sizes: Path = SIZES) -> None:
    chosen = tomllib.loads(sizes.read_text("utf-8")) | (QUICK if output.quick else {})

    def study(title: str, score: Any, models: tuple[str, ...], *tables: Any) -> pd.DataFrame:
        rows = [
            {"held_out": held_out, "model": name}
            | output.cached(score)(name, held_out, chosen, *tables)
            for name in models
            for held_out in HELD_OUT
        ]
        table = pd.DataFrame(rows).sort_values("held_out", ascending=False, kind="stable")
        output.table(title, table)
        return table

    properties = study("properties", property_scores, MODELS)
    solvers = study("twelve_solvers", twelve_solver_scores, MODELS)
    times, again = (variant_times(output, chosen, series) for series in (0, 1))
    output.table("variant_ert", times.round().astype(int).reset_index(names="function"))
    variants = study("variants", variant_scores, MODELS_IN_2D, times, again)
    with output.figure("comparison", 12, 3.8) as figure:
        plots.comparison(figure, properties, solvers, variants)
    with output.figure("maps", 10, 2.8) as figure:
        plots.maps(figure)


if __name__ == "__main__":
    command(run, sizes="a file like sizes.toml")
