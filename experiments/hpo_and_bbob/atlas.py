"""Build the shipped atlas of benchmark problems, and test it on fresh random designs."""

import numpy as np
import pandas as pd

import mvela
from experiments.bbob_common import Output
from mvela.analysis.nearest import ATLAS_FILE, SIZES, Atlas
from mvela.benchmarks import bbob, yahpo, yahpo_instances
from mvela.benchmarks.bbob_problems import FUNCTIONS

SCENARIOS = ("rbv2_rpart", "rbv2_xgboost", "lcbench", "iaml_glmnet")
SETS = (
    *("trend.height_*", "trend.*.misfit.plane", "trend.*.misfit.bowl", "trend.*.misfit.additive"),
    *("ela_distr.skewness", "ela_distr.kurtosis", "nbc", "disp.ratio_mean_25", "ic.h_max", "ic.m0"),
)


def problems_of(quick: bool, instance: int) -> list[mvela.Problem]:
    most, dimensions = (1, [2]) if quick else (None, [2, 3, 5, 10])
    problems = [bbob(f, d, instance) for f in FUNCTIONS[:most] for d in dimensions]
    return problems + [yahpo(s, name) for s in SCENARIOS for name in yahpo_instances(s)[:most]]


def atlas_of(problems: list[mvela.Problem]) -> Atlas:
    rows = []
    for seed, problem in enumerate(problems):
        design = mvela.sample(problem, SIZES[-1], seed=seed)
        found = [mvela.analyze(design.head(size), sets=SETS) for size in SIZES]
        rows.append([list(each.values()) for each in found])
    names = np.array([problem.name for problem in problems])
    return Atlas(names, np.array(list(found[0])), np.array(rows, np.float32).swapaxes(0, 1))


def build_atlas(output: Output) -> None:
    """A name's parts are the suite or scenario, and the function or data set."""
    atlas, rows = atlas_of(problems_of(output.quick, 1)), []
    output.ship(ATLAS_FILE, **vars(atlas))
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
