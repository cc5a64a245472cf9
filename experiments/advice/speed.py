"""Time `advise` on 500 trials of 12 parameters: python -m experiments.advice.speed

Times are the processor's, in seconds. The first call also imports and loads the shipped models.
"""

import statistics
import time

import pandas as pd

import mvela
from experiments.advice.histories import HERE

TRIALS, REPEATS = 500, 5


def seconds_for(sample: mvela.Sample) -> float:
    started = time.process_time()
    mvela.advise(sample, 100)
    return time.process_time() - started


if __name__ == "__main__":
    problems = {
        "continuous": mvela.benchmarks.bbob(8, 12),
        "conditional": mvela.benchmarks.bbob_conditional(8, 11),  # with the branch, 12
    }
    rows = []
    for name, problem in problems.items():
        for solver in ("gp", "random"):
            history = mvela.optimize(problem, TRIALS, solver=solver, seed=0).history
            first, *later = (seconds_for(history) for _ in range(1 + REPEATS))
            rows.append((name, solver, first, statistics.median(later)))
    table = pd.DataFrame(rows, columns=["space", "solver", "first_call", "later_calls"]).round(2)
    table.to_csv(HERE / "speed.csv", index=False)
    print(table)
