"""`auto` with 20 earlier runs of TPE, on related and on unrelated objectives."""

from collections.abc import Callable, Iterator
from functools import cache, partial

import numpy as np
from side_runs import BUDGET, costs_of, record, run_families

import mvela
from mvela import benchmarks
from mvela.benchmarks.sklearn_tasks import DATASETS, LEARNERS
from mvela.core.space import Layout
from mvela.core.space.cube import Cube
from mvela.core.space.encoding import encode_configs
from mvela.study.sources import ProblemSpec
from mvela.study.tasks import Task, stable_hash

RUNS = 20
# The families in which one space has enough different objectives.
FAMILIES = ("rbv2_rpart", "rbv2_xgboost", "lcbench", *(f"sklearn_{name}" for name in LEARNERS))


def tpe(problem: mvela.Problem) -> mvela.Sample:
    return mvela.optimize(problem, BUDGET, solver="optuna", seed=stable_hash(problem.name)).history


def related(spec: ProblemSpec, run: Callable[..., mvela.Sample]) -> list[mvela.Sample]:
    """Runs on the same space, and never on the problem's own data set."""
    if spec.source == "yahpo":
        others = [i for i in benchmarks.yahpo_instances(spec.scenario) if i != spec.dataset]
        return [run(benchmarks.yahpo, spec.scenario, instance) for instance in others[:RUNS]]
    others = [(name, column) for column in range(7) for name in DATASETS if name != spec.dataset]
    return [
        run(benchmarks.sklearn_task, spec.arguments["learner"], *task) for task in others[:RUNS]
    ]


def unrelated(problem: mvela.Problem, function: int) -> mvela.Problem:
    """A BBOB function laid over the problem's space: learnable, and beside the point."""
    layout = Layout(problem.space)
    cube, landscape = Cube(layout), benchmarks.bbob(function, len(layout.names))

    def objective(config: dict) -> float:
        positions = cube.positions(encode_configs(layout, [config])[0])
        unit = np.nan_to_num(positions / np.maximum(cube.levels - 1, 1), nan=0.5)
        return landscape.objective(dict(zip(landscape.space, 10 * unit - 5, strict=True)))

    return mvela.Problem(problem.space, objective, name=landscape.name)


def work(tasks: list[Task]) -> Iterator[dict]:
    first, run = tasks[0], cache(lambda make, *arguments: tpe(make(*arguments)))
    selector = first.method.arguments(first.problem)["selector"]
    misleading = [tpe(unrelated(first.problem.build(), f)) for f in range(1, RUNS + 1)]
    for task in tasks:
        for name, runs in (("related", related(task.problem, run)), ("unrelated", misleading)):
            yield record(task, name, partial(costs_of, earlier=runs, selector=selector))


if __name__ == "__main__":
    run_families("earlier", work, FAMILIES)
