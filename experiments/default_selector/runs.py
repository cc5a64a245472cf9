"""Run the four solvers on YAHPO problems, each from the same designs, and tabulate their regret.

Finished problems are kept in work/ and skipped, so the command can be stopped and run again.
"""

import argparse
import json
import zlib
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

import mvela
from mvela.benchmarks import yahpo, yahpo_instances
from mvela.solvers import SOLVERS

HERE = Path(__file__).parent
PROBLEMS = {"rbv2_rpart": 46, "rbv2_xgboost": 36, "lcbench": 34, "iaml_glmnet": 4}
BUDGETS = (50, 50, 50, 100, 100, 100, 200)  # one run each; a quarter goes to the design
REFERENCE_POINTS = 20_000


def problems() -> list[tuple[str, str]]:
    rng = np.random.default_rng(0)
    return [
        (scenario, str(instance))
        for scenario, count in PROBLEMS.items()
        for instance in rng.choice(yahpo_instances(scenario), count, replace=False)
    ]


def costs_of(
    problem: mvela.Problem, budget: int, solver: str, design: int, seed: int
) -> np.ndarray:
    result = mvela.optimize(problem, budget, solver=solver, design=design, seed=seed)
    if result.stop_reason == "interrupted":
        raise KeyboardInterrupt
    return result.history.costs


def regrets(scenario: str, instance: str) -> list[dict]:
    """One row for each run at its end, and one after a third of the solver's evaluations."""
    stored = HERE / "work" / f"{scenario}-{instance}.json"
    if stored.exists():
        return json.loads(stored.read_text())
    problem = yahpo(scenario, instance)
    runs = []
    for number, budget in enumerate(BUDGETS):
        design, seed = budget // 4, zlib.crc32(f"{problem.name}/{number}".encode())
        traces = {solver: costs_of(problem, budget, solver, design, seed) for solver in SOLVERS}
        traces["optuna_alone"] = costs_of(problem, budget, "optuna", 0, seed)
        runs.append((seed, design, budget, traces))

    reference = mvela.sample(problem, REFERENCE_POINTS, method="random", seed=0).costs
    best = min(reference.min(), *(t.min() for *_, traces in runs for t in traces.values()))
    scale = np.median(reference) - best
    rows = [
        {"scenario": scenario, "instance": instance, "seed": seed, "design": design, "left": left}
        | {name: (trace[: design + left].min() - best) / scale for name, trace in traces.items()}
        for seed, design, budget, traces in runs
        for left in ((budget - design) // 3, budget - design)
    ]
    stored.parent.mkdir(exist_ok=True)
    stored.with_suffix(".part").write_text(json.dumps(rows))
    stored.with_suffix(".part").replace(stored)
    return rows


def one_thread() -> None:
    threadpool_limits(1)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--workers", type=int, default=2)
    todo, table = problems(), []
    with ProcessPoolExecutor(parser.parse_args().workers, initializer=one_thread) as pool:
        for done, rows in enumerate(pool.map(regrets, *zip(*todo, strict=True)), start=1):
            table += rows
            print(f"{done} of {len(todo)} problems", flush=True)
    pd.DataFrame(table).to_csv(HERE / "regrets.csv", index=False, float_format="%.5g")
