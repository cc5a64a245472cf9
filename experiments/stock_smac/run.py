"""Run stock SMAC or SMAC through mvela, and append each run to stock.csv or mvela.csv.

    PYTHONHASHSEED=0 python run.py stock     # its runs depend on the hash seed
    python run.py mvela

Runs that the file already has are skipped. The long runs measure the overhead: processor time
outside the objective. The short ones measure regret. In those alone, stock SMAC's trees reserve
room for fewer than the default million leaves, which is much quicker and changes no proposal;
`python run.py check` confirms that.
"""

import copy
import csv
import sys
import time
import warnings
from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from problems import problems
from smac import HyperparameterOptimizationFacade as Facade, Scenario
from smac.model.random_forest import RandomForest

import mvela

SHORT, LONG, SEEDS = 60, 300, 4
COLUMNS = ["space", "problem", "trials", "seed", "best_halfway", "best", "overhead_ms"]


class Objective:
    """Keeps the costs, and the time that it took to compute them."""

    def __init__(self, problem: mvela.Problem) -> None:
        self.problem, self.costs, self.seconds = problem, [], 0.0

    def cost(self, config: Any, seed: int = 0) -> float:
        started, problem = time.process_time(), self.problem
        config = dict(config)
        value = problem.objective([config])[0] if problem.vectorized else problem.objective(config)
        self.costs.append(-float(value) if problem.maximize else float(value))
        self.seconds += time.process_time() - started
        return self.costs[-1]


def stock(objective: Objective, trials: int, seed: int, fewer_leaves: bool = True) -> None:
    with TemporaryDirectory() as folder, warnings.catch_warnings(action="ignore"):
        space = copy.deepcopy(objective.problem.space)
        settings = {"deterministic": True, "n_trials": trials, "seed": seed}
        scenario, model = Scenario(space, output_directory=Path(folder), **settings), None
        if fewer_leaves and trials == SHORT:
            trees = {"n_trees": 10, "min_samples_split": 2, "min_samples_leaf": 1, "n_jobs": 1}
            model = RandomForest(
                space, log_y=True, ratio_features=1.0, max_leaf_nodes=trials + 1, seed=seed, **trees
            )
        Facade(scenario, objective.cost, model=model, logging_level=False).optimize()


def through_mvela(objective: Objective, trials: int, seed: int, **options: Any) -> None:
    problem = mvela.Problem(objective.problem.space, objective.cost)
    mvela.optimize(problem, trials, solver="smac", seed=seed, options=options)


def run_missing(run: Callable[[Objective, int, int], None], table: Path) -> None:
    suites = problems()
    short = [
        (space, problem, SHORT, seed)
        for seed in range(SEEDS)
        for space, suite in suites.items()
        for problem in suite
    ]
    long = [(space, suite[0], LONG, 0) for space, suite in suites.items()]
    if not table.exists():
        table.write_text(",".join(COLUMNS) + "\n")
    done = {tuple(row[:4]) for row in csv.reader(table.read_text().splitlines())}
    run(Objective(suites["flat"][0]), SHORT, 0)  # imports and compiled code
    for space, problem, trials, seed in long + short:
        if (key := (space, problem.name, str(trials), str(seed))) in done:
            continue
        objective, started = Objective(problem), time.process_time()
        run(objective, trials, seed)
        overhead = 1000 * (time.process_time() - started - objective.seconds) / trials
        bests = [f"{min(objective.costs[:count]):.8g}" for count in (trials // 2, trials)]
        with table.open("a") as file:
            print(*key, *bests, f"{overhead:.1f}", sep=",", file=file)


def check_leaf_limit() -> None:
    for space, suite in problems().items():
        limited, untouched = Objective(suite[0]), Objective(suite[0])
        stock(limited, SHORT, 0)
        stock(untouched, SHORT, 0, fewer_leaves=False)
        print(space, "same trials:", limited.costs == untouched.costs, flush=True)


if __name__ == "__main__":
    if (side := sys.argv[1]) == "check":
        check_leaf_limit()
    else:
        run = {"stock": stock, "mvela": through_mvela}[side]
        run_missing(run, Path(__file__).with_name(f"{side}.csv"))
