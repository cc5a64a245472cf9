"""The thesis's outlook: how large a design on a mixed problem must be, and which sampler helps."""

from itertools import product
from pathlib import Path

import pandas as pd
from sklearn.ensemble import ExtraTreesClassifier

from experiments.bbob_common import Output, command
from mvela import Problem, benchmarks
from mvela.analysis import analyze_designs, feature_agreement
from mvela.benchmarks.bbob_problems import FUNCTIONS
from mvela.core.designs import METHODS
from mvela.selection import Selector, cross_validate, gap_closed, gap_interval, held_out_labels

DIMENSIONS = {"bbob_mixint": 5, "bbob_categorical": 4, "bbob_conditional": 8}
SCENARIOS = ("rbv2_rpart", "rbv2_xgboost", "lcbench")
SETTING = ["method", "points_per_dimension"]


def problems_of(suite: str, count: int) -> dict[str, Problem]:
    if suite in SCENARIOS:
        problems = (benchmarks.yahpo(suite, i) for i in benchmarks.yahpo_instances(suite)[:count])
    else:
        problems = (getattr(benchmarks, suite)(f, DIMENSIONS[suite]) for f in FUNCTIONS[:count])
    return {problem.name: problem for problem in problems}


def measured(suite: str, count: int, designs: int, settings: list) -> pd.DataFrame:
    """For each setting and problem, how often a design is told from the suite's other problems.

    `repeatable` is the suite's mean rank correlation of a feature between two sets of designs,
    with 0 for one that is undefined.
    """
    problems, parts = problems_of(suite, count), {}
    for method, size in settings:
        table = analyze_designs(problems, designs=designs, points_per_dimension=size, method=method)
        names, numbers = (table.index.get_level_values(level) for level in (0, 1))
        forest = ExtraTreesClassifier(10 * designs, random_state=0)
        right = held_out_labels(forest, table, names, groups=numbers) == names
        pairs = ((table.xs(k, level=1), table.xs(k + 1, level=1)) for k in range(0, designs, 2))
        agreements = pd.concat(feature_agreement(*pair)["correlation"] for pair in pairs)
        recognised = pd.Series(right, names.rename("problem"), name="recognised")
        part = recognised.groupby("problem").mean().to_frame()
        parts[method, size] = part.assign(repeatable=agreements.fillna(0).mean())
    return pd.concat(parts, names=SETTING)


def selection(runs: pd.DataFrame, settings: list) -> pd.DataFrame:
    """The gap closed on the thesis's table, with problems held out and the design charged."""
    costs = runs.pivot(index=["bench", "instance"], columns="solver", values="ert")
    costs = costs.query("bench in @SCENARIOS")
    problems, rows = {key: benchmarks.yahpo(*key) for key in costs.index}, []
    dimensions = pd.Series([len(problem.space) for problem in problems.values()], costs.index)
    for method, size in settings:
        table = analyze_designs(problems, points_per_dimension=size, method=method)
        features = table.set_axis(costs.index).assign(dimension=dimensions)
        charged, groups = costs.add(size * dimensions, axis=0), range(len(costs))
        outcome = cross_validate(
            Selector(trees=25, min_cases_in_leaf=5), features, costs, groups=groups, charged=charged
        )
        rows.append((method, size, gap_closed(outcome), *gap_interval(outcome, groups)))
    return pd.DataFrame(rows, columns=[*SETTING, "gap_closed", "low", "high"])


def run(output: Output, costs: Path | None = None) -> None:
    suites, sizes, count, designs = (*DIMENSIONS, *SCENARIOS), (2, 5, 10, 20, 50), 24, 6
    if output.quick:
        suites, sizes, count, designs = suites[:1], sizes[1:3], 3, 2
    settings, measure = list(product(METHODS, sizes)), output.cached(measured)
    table = pd.concat({s: measure(s, count, designs, settings) for s in suites}, names=["suite"])
    output.table("by_suite", table.groupby(["suite", *SETTING]).mean().reset_index())

    recognised = table["recognised"].unstack("method")
    leads = recognised.sub(recognised["random"], axis=0).stack().groupby(SETTING)
    means = table.groupby(SETTING).mean().assign(over_random=leads.mean(), error=leads.sem())
    output.table("summary", means.reset_index())
    if costs:
        output.table("selection", output.cached(selection)(pd.read_csv(costs), settings))
    with output.figure("summary", 9, 3.2) as figure:
        for ax, name in zip(figure.subplots(1, 2), table.columns, strict=True):
            means[name].unstack("method").plot(ax=ax, logx=True, marker="o", ylabel=name)
            ax.set_xticks(sizes, map(str, sizes))
            ax.minorticks_off()
            ax.set_xlabel("points for each parameter")


if __name__ == "__main__":
    command(run, costs="raw_ert.csv of the thesis's study; with it, selection is measured too")
