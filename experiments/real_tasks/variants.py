"""Runs of gp with earlier runs, under a time limit, without its prior, and inside Optuna.

python variants.py real_set_aside related unrelated timed no_prior --seed 0
"""

from collections.abc import Callable
from functools import cache
from typing import Any

import click
import numpy as np
import optuna
from runs import Run, optimizer, space_of, tasks_of

import mvela
from mvela import benchmarks
from mvela.benchmarks.real.data import DATA_SETS
from mvela.benchmarks.real.tasks import LEARNERS
from mvela.core.space import Layout
from mvela.core.space.cube import Cube
from mvela.core.space.encoding import encode_config
from mvela.solvers.optuna import distribution_of, suggested_point

TRIALS, EARLIER_RUNS, EARLIER_TRIALS = 100, 20, 50
WITH_EARLIER_RUNS = (*LEARNERS, "rbv2_rpart", "rbv2_xgboost", "lcbench")


@cache
def _tpe_run(learner: str, dataset: str) -> mvela.Sample:
    run = Run(learner, dataset, "optuna")
    run.make(EARLIER_TRIALS, optimizer(EARLIER_TRIALS, solver="optuna"))
    return run.history().head(EARLIER_TRIALS)


def related_runs(learner: str, dataset: str) -> list[mvela.Sample]:
    """TPE's runs with the same learner, and never on the task's own data set."""
    names = DATA_SETS if learner in LEARNERS else benchmarks.yahpo_instances(learner)
    return [_tpe_run(learner, name) for name in [n for n in names if n != dataset][:EARLIER_RUNS]]


@cache
def _unrelated_run(learner: str, function: int) -> mvela.Sample:
    """TPE on a BBOB function that is laid over the space: learnable, and beside the point."""
    some_data = "" if learner in LEARNERS else benchmarks.yahpo_instances(learner)[0]
    layout = Layout(space_of(learner, some_data))
    cube, landscape = Cube(layout), benchmarks.bbob(function, len(layout.names))

    def objective(config: dict) -> float:
        positions = cube.positions(encode_config(layout, config))
        unit = np.nan_to_num(positions / np.maximum(cube.levels - 1, 1), nan=0.5)
        return landscape.objective(dict(zip(landscape.space, 10 * unit - 5, strict=True)))

    problem = mvela.Problem(layout.space, objective)
    return mvela.optimize(problem, EARLIER_TRIALS, solver="optuna", seed=function).history


def varies_tenfold(learner: str, dataset: str) -> bool:
    """Whether the slowest hundredth of random trials takes ten times as long as the quickest."""
    quick, slow = np.quantile(Run(learner, dataset, "random").stored()["seconds"], [0.01, 0.99])
    return slow >= 10 * quick


def time_limit(learner: str, dataset: str) -> float:
    """The time that TPE takes for 100 trials, with its overhead."""
    runs = [Run(learner, dataset, "optuna", seed).stored() for seed in range(3)]
    return float(np.mean([run["clock"][TRIALS - 1] for run in runs]))


def timed(limit: float) -> Callable[..., mvela.Optimizer]:
    """The solver is told of the limit as in `optimize`, while the run keeps to processor time."""

    class Timed(mvela.Optimizer):
        _time_limit = limit

    return lambda space, seed: Timed(space, solver="gp", seed=seed)


class ThroughOptuna:
    """`MvelaSampler` in a study that tells it neither the space nor the budget."""

    def __init__(self, space: Any, seed: int) -> None:
        optuna.logging.set_verbosity(optuna.logging.ERROR)
        self._layout = Layout(space)
        self._kinds = [distribution_of(parameter) for parameter in self._layout.parameters]
        self._study = optuna.create_study(sampler=mvela.integrations.MvelaSampler(seed))

    def ask(self) -> mvela.Trial:
        self._asked = self._study.ask()
        point = suggested_point(self._asked, self._layout, self._kinds)
        return mvela.Trial(0, self._layout.config(point))

    def tell(self, trial: mvela.Trial, value: float, seconds: float) -> None:
        self._study.tell(self._asked, value)


def make(run: Run) -> None:
    task = run.learner, run.dataset
    if run.method == "related" and run.learner in WITH_EARLIER_RUNS:
        run.make(TRIALS, optimizer(TRIALS, solver="gp", earlier=related_runs(*task)))
    elif run.method == "unrelated" and run.learner in WITH_EARLIER_RUNS:
        earlier = [_unrelated_run(run.learner, number + 1) for number in range(EARLIER_RUNS)]
        run.make(TRIALS, optimizer(TRIALS, solver="gp", earlier=earlier))
    elif run.method == "timed" and varies_tenfold(*task):
        run.make(10_000, timed(time_limit(*task)), time_limit(*task))
    elif run.method == "no_prior":
        run.make(TRIALS, optimizer(TRIALS, solver="gp", options={"value_prior": False}))
    elif run.method == "MvelaSampler":
        run.make(TRIALS, ThroughOptuna)


@click.command()
@click.argument("suite_name")
@click.argument(
    "methods",
    nargs=-1,
    type=click.Choice(["related", "unrelated", "timed", "no_prior", "MvelaSampler"]),
)
@click.option("--seed", "seeds", multiple=True, default=[0])
def main(suite_name: str, methods: list[str], seeds: list[int]) -> None:
    for seed in seeds:
        for method in methods:
            for task in tasks_of(suite_name):
                if not (run := Run(*task, method, seed)).path.exists():
                    make(run)


if __name__ == "__main__":
    main()
