"""Measure the forecast on longer histories than it has learned from.

    python -m experiments.advice.long_runs

It reads the runs of 1,000 trials in experiments/selector, on the families that are held out here.
"""

import pandas as pd

from experiments.advice.cases import case_of
from experiments.advice.histories import HERE, histories
from experiments.advice.tables import accuracy, outcomes_of, write
from mvela.selection.gain_model import shipped_model

LENGTH, SOLVERS = 1000, ("optuna", "random")
HELD_OUT = ("lcbench", "bbob_moderate", "bbob_weak_structure")
CUTS = {100: (300, 500, 700, 900), 500: (50, 100, 300, 500), 900: (25, 50, 100)}  # by budget

if __name__ == "__main__":
    cases = pd.DataFrame(
        case_of(history, trials, LENGTH)
        for history in histories(HERE.parent / "selector" / "long_runs.toml")
        if history.family in HELD_OUT and history.solver in SOLVERS
        for trials in sorted(set().union(*CUTS.values()))
    )
    write(
        "long_runs",
        (
            {"budget": budget, "trials": f"{cuts[0]} to {cuts[-1]}"}
            | accuracy(outcomes_of(shipped_model(), cases[cases["trials"].isin(cuts)], budget))
            for budget, cuts in CUTS.items()
        ),
    )
