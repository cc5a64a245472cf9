"""Optuna's GPSampler on the relaxed space, with mvela timed beside it. This needs PyTorch."""

from collections.abc import Iterator
from functools import partial

import numpy as np
import optuna
from side_runs import BUDGET, costs_of, record, run_families

import mvela
from mvela.core.problem import evaluate
from mvela.core.space import Layout
from mvela.solvers.optuna import distribution_of
from mvela.study.tasks import Task

PROBLEMS = 3  # of each family at most, with one seed


def sampler_costs(problem: mvela.Problem, seed: int) -> Iterator[float]:
    layout = Layout(problem.space)
    kinds = {parameter.name: distribution_of(parameter) for parameter in layout.parameters}
    optuna.logging.set_verbosity(optuna.logging.ERROR)
    study = optuna.create_study(sampler=optuna.samplers.GPSampler(seed=seed % 2**32))
    for _ in range(BUDGET):
        trial = study.ask(kinds)
        point = np.array([trial.params[name] for name in layout.names], dtype=float)
        value = next(evaluate(problem, layout.configs(layout.mask(point)))).value
        cost = -value if problem.maximize else value
        study.tell(trial, cost)
        yield cost


def work(tasks: list[Task]) -> Iterator[dict]:
    import torch  # noqa: F401 - so that no run is charged for the import

    firsts = [task for task in tasks if task.seed == 0]
    for task in firsts[:: max(len(firsts) // PROBLEMS, 1)][:PROBLEMS]:
        yield record(task, "GPSampler", sampler_costs)
        yield record(task, "gp, timed", partial(costs_of, solver="gp"))
        selector = task.method.arguments(task.problem)["selector"]
        yield record(task, "auto, timed", partial(costs_of, selector=selector))


if __name__ == "__main__":
    run_families("gp_sampler", work)
