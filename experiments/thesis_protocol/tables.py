"""Write study.toml's report, set it beside the thesis's own table, and estimate full.toml's cost.

FOLDER holds raw_ert.csv from github.com/konsdt/PPSN-SHAP-TE-ELA at f121bb7.
"""

import argparse
import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

import mvela
from mvela.benchmarks.yahpo_problems import tuned_space
from mvela.selection import compare, gap_table
from mvela.selection.comparison import HELD_OUT_BY_DEFAULT
from mvela.study import Results, Study

HERE = Path(__file__).parent
MEASURE = "capped_run_length"
SOLVERS = {"SM": "smac", "OP": "optuna", "EA": "pymoo", "RS": "random"}
KEPT = ("solvers.csv", "scenarios.csv", "selection.csv", "validation.csv", "against_best.svg")


def beside_the_thesis(results: Results, folder: Path) -> pd.DataFrame:
    """Both tables' costs on the same problems."""
    ours = results.costs(MEASURE).droplevel("budget")
    labels = results.problems.loc[ours.index]
    theirs = pd.read_csv(folder / "raw_ert.csv", dtype={"instance": str})
    theirs = theirs.pivot(index=["bench", "instance"], columns="solver", values="ert")
    theirs = theirs.rename(columns=SOLVERS).loc[
        zip(labels["scenario"], labels["dataset"], strict=True)
    ]
    theirs = theirs.set_axis(ours.index)[ours.columns]
    budgets = results.runs.groupby("problem")["evaluations"].first().loc[ours.index]
    figures = {}
    for source, costs in {"thesis": theirs, "ours": ours}.items():
        figures[f"mean_{source}"] = costs
        figures[f"unsolved_{source}"] = costs.gt(budgets, axis=0)
        figures[f"best_{source}"] = costs.eq(costs.min(axis=1), axis=0)
    means = {
        name: table.groupby(labels["scenario"]).mean().stack() for name, table in figures.items()
    }
    return pd.DataFrame(means).sort_index(axis=1).reset_index()


def cost_of_the_full_study(results: Results) -> pd.DataFrame:
    """Core-hours, from a power law in the dimension through the two scenarios that were run."""
    problems = pd.Series([spec.scenario for spec in Study.load(HERE / "full.toml").seeds])
    dimensions = problems.map({name: len(tuned_space(name, {}, None)[0]) for name in set(problems)})
    rows = []
    for solver, runs in results.runs.groupby("solver"):
        seconds = runs.groupby("dimension")["seconds"].median()
        law = np.polynomial.Polynomial.fit(np.log(seconds.index), np.log(seconds), 1)
        hours = 20 * np.exp(law(np.log(dimensions))).sum() / 3600
        rows.append({"solver": solver, **seconds.add_prefix("seconds_at_d"), "core_hours": hours})
    return pd.DataFrame(rows)


def without_smac(results: Results) -> pd.DataFrame:
    """The encodings compared where there is a gap to close. The targets move with the portfolio."""
    others = {name: how for name, how in results.study.solvers.items() if name != "smac"}
    fewer = mvela.study.collect(replace(results.study, solvers=others))
    cases = {recipe: fewer.cases(recipe, MEASURE) for recipe in fewer.study.recipes}
    return gap_table(compare(cases, held_out=["problem", "row"]))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    folder, results = parser.parse_args().folder, mvela.study.collect(HERE / "study.toml")
    report = mvela.report_study(results, measure=MEASURE, held_out=[*HELD_OUT_BY_DEFAULT, "row"])
    written = report.save().parent
    for name in KEPT:
        shutil.copy(written / name, HERE)
    print(report)
    tables = {
        "thesis": beside_the_thesis(results, folder),
        "cost": cost_of_the_full_study(results),
        "without_smac": without_smac(results),
    }
    for name, table in tables.items():
        table.to_csv(HERE / f"{name}.csv", index=False, float_format="%.3f")
        print("", table.to_string(index=False, float_format="%.3f"), sep="\n")
