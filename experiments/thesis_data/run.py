"""Validate selectors on the thesis's own table of 702 problems, under four kinds of fold.

FOLDER holds raw_ert.csv and the joined SHAP-encoded features, features_shap.csv.gz, from
github.com/konsdt/PPSN-SHAP-TE-ELA at f121bb7.
"""

import argparse
from pathlib import Path

import pandas as pd
from sklearn.ensemble import RandomForestClassifier

import mvela
from mvela.selection import Cases, compare, gap_table, scenario_table
from mvela.selection.comparison import HELD_OUT

HERE = Path(__file__).parent
SOLVERS = {"SM": "smac", "OP": "optuna", "EA": "pymoo", "RS": "random"}
DESIGN_PER_DIMENSION = 50


def thesis_cases(folder: Path) -> Cases:
    """One case for each of a problem's 20 designs."""
    runs = pd.read_csv(folder / "raw_ert.csv")
    designs = pd.read_csv(folder / "features_shap.csv.gz")
    by_problem = runs.pivot(index=["bench", "instance"], columns="solver", values="ert")
    costs = designs.join(by_problem, on=["bench", "instance"])[list(SOLVERS)].rename(
        columns=SOLVERS
    )
    labels = {
        "problem": designs["bench"] + "/" + designs["instance"].astype(str),
        "dataset": designs["instance"],
        "scenario": designs["bench"],
    }
    features = designs.drop(columns=["bench", "instance", "rep", "model_mae"])
    return Cases(
        features.rename(columns={"dim": "space.dimension"}),
        costs,
        charged=costs.add(DESIGN_PER_DIMENSION * designs["dim"], axis=0),
        labels=pd.DataFrame(labels),
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--workers", type=int, default=-1)
    arguments = parser.parse_args()
    selectors = {
        "Selector": mvela.Selector(),
        "forest classifier": RandomForestClassifier(40, random_state=0),
    }
    cases = thesis_cases(arguments.folder)
    outcomes = compare(cases, selectors, held_out=HELD_OUT, n_jobs=arguments.workers)
    tables = {"table_4_1": scenario_table(outcomes, "problem"), "gaps": gap_table(outcomes)}
    for name, table in tables.items():
        table.to_csv(HERE / f"{name}.csv", index=False, float_format="%.4f")
        print(table.to_string(index=False, float_format="%.3f"), end="\n\n")
