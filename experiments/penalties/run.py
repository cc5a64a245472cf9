"""Whether a finite penalty does as well as infinity, and whether honest values are left alone.

python experiments/penalties/run.py runs     # writes runs.csv
python experiments/penalties/run.py honest   # writes honest.csv; needs the YAHPO data
"""

import math
import sys
from collections.abc import Callable, Iterator
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd
from ConfigSpace import ConfigurationSpace

import mvela
from mvela import benchmarks
from mvela.study.suites import suite, taken

HERE = Path(__file__).parent
BUDGET, SEEDS = 24, 21
SPACE = ConfigurationSpace({"x": (-5.0, 5.0), "y": (-5.0, 5.0)})
LIMITS = {"a fifth": 3.0, "seven tenths": -2.0}  # of the space is bad: all with a higher x
PENALTIES: dict[str, Callable[[float], float]] = {
    "inf": lambda x: math.inf,
    "1e3": lambda x: 1e3,
    "1e10": lambda x: 1e10,
    "largest float": lambda x: sys.float_info.max,
    "1e3 + x": lambda x: 1e3 + x,
    "1e10 + x": lambda x: 1e10 + x,
    "1e10 - x": lambda x: 1e10 - x,  # slopes away from the good region
    "1e6 * (6 + x)": lambda x: 1e6 * (6 + x),
}


def bowl(penalty: Callable[[float], float], limit: float) -> mvela.Problem:
    def objective(config: dict) -> float:
        x, y = config["x"], config["y"]
        return penalty(x) if x > limit else (x - limit + 1.7) ** 2 + (y - 1) ** 2

    return mvela.Problem(SPACE, objective)


def runs() -> Iterator[dict]:
    for solver, (bad, limit) in product(("gp", "auto", "smac"), LIMITS.items()):
        row = {"solver": solver, "bad": bad}
        for name, penalty in PENALTIES.items():
            problem = bowl(penalty, limit)
            results = (mvela.optimize(problem, BUDGET, solver=solver, seed=s) for s in range(SEEDS))
            row[name] = np.median([result.best_value for result in results])
        yield row


def honest() -> Iterator[dict]:
    """Count the samples in which any value is taken as a penalty. No others can change."""
    training = taken(suite("selector_training", HERE), 400)
    kinds = {
        "BBOB": [benchmarks.bbob(f, d, 4) for f, d in product(range(1, 25), (2, 3, 5, 10))],
        "the selector's training": [s.build() for s in training if s.source != "sklearn_task"],
    }
    for kind, problems in kinds.items():
        designs = [mvela.sample(problem, 200, seed=0) for problem in problems]
        searches = [mvela.optimize(p, 50, solver="gp", seed=0).history for p in problems[::4]]
        for made_by, samples in {"design": designs, "gp": searches}.items():
            for size in (12, 25, 50, 200)[: 4 if made_by == "design" else 3]:
                changed = sum(sample.head(size).penalized.any() for sample in samples)
                counts = {"trials": size, "samples": len(samples), "with_penalties": changed}
                yield {"problems": kind, "made_by": made_by, **counts}


if __name__ == "__main__":
    table = pd.DataFrame({"runs": runs, "honest": honest}[sys.argv[1]]())
    table.to_csv(HERE / f"{sys.argv[1]}.csv", index=False, float_format="%.3g")
    print(table.to_string())
