"""Build the shipped atlas of benchmark problems, and test it on fresh random designs."""

import pandas as pd

import mvela
from experiments.bbob_common import Output
from mvela.analysis.nearest import ATLAS_FILE, Atlas
from mvela.benchmarks import bbob, yahpo, yahpo_instances
from mvela.benchmarks.bbob_problems import FUNCTIONS

SCENARIOS = ("rbv2_rpart", "rbv2_xgboost", "lcbench", "iaml_glmnet")


def problems_of(quick: bool, instance: int) -> list[mvela.Problem]:
    most, dimensions = (1, [2]) if quick else (None, [2, 3, 5, 10])
    problems = [bbob(f, d, instance) for f in FUNCTIONS[:most] for d in dimensions]
    return problems + [yahpo(s, name) for s in SCENARIOS for name in yahpo_instances(s)[:most]]


def build_atlas(output: Output) -> None:
    """A name's parts are the suite or scenario, and the function or data set."""
    atlas, rows = Atlas.of(problems_of(output.quick, 1)), []
    atlas.save(output.shipped(ATLAS_FILE))
    for seed, problem in enumerate(problems_of(output.quick, 2), start=len(atlas.names)):
        design, own = (
            mvela.sample(problem, 400, method="random", seed=seed),
            problem.name.split("/"),
        )
        for trials in (100, 400):
            nearest = atlas.nearest(design.head(trials), 3)
            parts = [each.name.split("/") for each in nearest]
            rows.append(
                {
                    "suite": "bbob" if own[0] == "bbob" else "yahpo",
                    "trials": trials,
                    "same_scenario_first": parts[0][0] == own[0],
                    "itself_in_three": own[:2] in [each[:2] for each in parts],
                    "close": nearest[0].close,
                }
            )
    output.table("nearest", pd.DataFrame(rows).groupby(["suite", "trials"], as_index=False).mean())
