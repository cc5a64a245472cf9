"""`MvelaSampler` in an Optuna study that tells it neither the space nor the budget."""

from collections.abc import Iterator
from functools import partial

import optuna
from side_runs import BUDGET, record, run_families

import mvela
from mvela.core.problem import evaluate
from mvela.core.space import Layout
from mvela.solvers.optuna import distribution_of, suggested_point
from mvela.study.tasks import Task


def sampler_costs(problem: mvela.Problem, seed: int, selector: mvela.Selector) -> Iterator[float]:
    layout = Layout(problem.space)
    kinds = [distribution_of(parameter) for parameter in layout.parameters]
    optuna.logging.set_verbosity(optuna.logging.ERROR)
    study = optuna.create_study(sampler=mvela.integrations.MvelaSampler(seed, selector=selector))
    for _ in range(BUDGET):
        trial = study.ask()
        configs = layout.configs(suggested_point(trial, layout, kinds))
        value = next(evaluate(problem, configs)).value
        cost = -value if problem.maximize else value
        study.tell(trial, cost)
        yield cost


def work(tasks: list[Task]) -> Iterator[dict]:
    selector = tasks[0].method.arguments(tasks[0].problem)["selector"]
    for task in tasks:
        yield record(task, "MvelaSampler", partial(sampler_costs, selector=selector))


if __name__ == "__main__":
    run_families("optuna_sampler", work)
