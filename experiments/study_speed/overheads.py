"""Time a trial of Optuna and pymoo through mvela, and on their own, on two YAHPO problems.

Both sides evaluate the same surrogate, and that time is taken off. Times are processor time.
Name solvers as arguments to time only those again. SMAC is timed in experiments/stock_smac.
"""

import sys
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import optuna
import pandas as pd
from pymoo.core.mixed import MixedVariableGA
from pymoo.core.problem import ElementwiseProblem
from pymoo.optimize import minimize

import mvela
from mvela.core.space import Layout
from mvela.solvers import optuna as optuna_adapter, pymoo as pymoo_adapter

TRIALS = 300
REPEATS = {"optuna": 3, "pymoo": 9}  # of which the median counts
SPACES = {"flat": "rbv2_rpart", "conditional": "rbv2_xgboost"}


class Objective:
    """Keeps the time that is not the solver's: evaluating, and what a user would write by hand."""

    def __init__(self, problem: mvela.Problem) -> None:
        self.problem, self.layout, self.seconds = problem, Layout(problem.space), 0.0

    def untimed(self, work: Callable[..., Any], *arguments: Any) -> Any:
        started = time.process_time()
        result = work(*arguments)
        self.seconds += time.process_time() - started
        return result

    def of_config(self, config: Any) -> float:
        return self.untimed(lambda: -float(self.problem.objective([dict(config)])[0]))

    def of_point(self, point: np.ndarray) -> float:
        return self.of_config(self.untimed(lambda: self.layout.configs(self.layout.mask(point))[0]))


def through_mvela(objective: Objective, seed: int, solver: str, trials: int = TRIALS) -> None:
    problem = mvela.Problem(objective.layout.space, objective.of_config)
    mvela.optimize(problem, trials, solver=solver, seed=seed)


def own_optuna(objective: Objective, seed: int) -> None:
    layout = objective.layout
    kinds = [optuna_adapter.distribution_of(parameter) for parameter in layout.parameters]

    def cost(trial: optuna.Trial) -> float:
        point = np.full(len(kinds), np.nan)
        for column, name in enumerate(layout.names):
            if objective.untimed(layout.is_active, column, point):
                point[column] = optuna_adapter.suggest(trial, name, kinds[column])
        return objective.of_point(point)

    optuna.logging.set_verbosity(optuna.logging.ERROR)
    # The seed that mvela derives, so that both sides make the same trials.
    seed = mvela.Optimizer(layout.space, solver="optuna", seed=seed)._proposer.seed_for("optuna")
    optuna.create_study(sampler=optuna.samplers.TPESampler(seed=seed)).optimize(cost, TRIALS)


def own_pymoo(objective: Objective, seed: int) -> None:
    parameters = objective.layout.parameters

    def point_of(genes: dict) -> np.ndarray:
        return np.array([pymoo_adapter.code_of(p, genes[p.name]) for p in parameters], dtype=float)

    class Relaxed(ElementwiseProblem):
        def _evaluate(self, genes: dict, out: dict, *_: Any, **__: Any) -> None:
            out["F"] = objective.of_point(objective.untimed(point_of, genes))

    variables = {p.name: pymoo_adapter.variable_of(p) for p in parameters}
    minimize(Relaxed(vars=variables), MixedVariableGA(), ("n_eval", TRIALS), seed=seed)


def milliseconds(run: Callable[[Objective, int], None], problem: mvela.Problem, seed: int) -> float:
    objective, started = Objective(problem), time.process_time()
    run(objective, seed)
    return 1000 * (time.process_time() - started - objective.seconds) / TRIALS


if __name__ == "__main__":
    on_its_own = {"optuna": own_optuna, "pymoo": own_pymoo}
    table = Path(__file__).with_suffix(".csv")
    solvers = sys.argv[1:] or list(on_its_own)
    rows = pd.read_csv(table).query("solver not in @solvers").to_dict("records")
    for solver in solvers:
        own = on_its_own[solver]
        for space, scenario in SPACES.items():
            problem, ours = (
                mvela.benchmarks.yahpo(scenario, 3),
                partial(through_mvela, solver=solver),
            )
            ours(Objective(problem), 0, trials=60)  # imports and compiled code
            times = [
                [milliseconds(run, problem, seed) for run in (own, ours)]
                for seed in range(REPEATS[solver])
            ]
            own_ms, mvela_ms = np.median(times, axis=0)
            rows.append({"solver": solver, "space": space, "own_ms": own_ms, "mvela_ms": mvela_ms})
            print(rows[-1], flush=True)
    pd.DataFrame(rows).to_csv(table, index=False, float_format="%.3f")
