"""Runs on the real tasks and on other benchmarks, each made once and kept in work/ as a JSON file.

    python runs.py real_training --solver gp --solver optuna --solver random --trials 250

All times are processor times, so that other work on the machine does not change them.
"""

import json
import math
import time
from collections.abc import Callable, Iterator
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

import click

import mvela
from mvela.benchmarks import RealTask
from mvela.benchmarks.real.tasks import LEARNERS
from mvela.core.problem import evaluator_of
from mvela.core.space import Layout
from mvela.core.space.encoding import encode_configs
from mvela.core.trials import end_trial
from mvela.study.suites import suite
from mvela.study.tasks import stable_hash

HERE = Path(__file__).parent
WORK = HERE / "work"
TESTED_AT = (25, 50, 100)  # trials, after which the best one is scored on the test rows


class Benchmark:
    """Any other problem, with the part of a `RealTask` that a run needs. It has no test rows."""

    def __init__(self, problem: mvela.Problem) -> None:
        self.space, self._problem = problem.space, problem

    def validation_loss(self, config: dict) -> float:
        value = evaluator_of(self._problem)(mvela.Trial(0, config)).value
        return -value if self._problem.maximize else value


class Run(NamedTuple):
    """`method` names a solver, or else whatever `make` is given with it.

    For a benchmark that is no real task, `learner` is its family and `dataset` tells it apart.
    """

    learner: str
    dataset: str
    method: str
    seed: int = 0

    @property
    def path(self) -> Path:
        return WORK / self.method / f"{self.learner}-{self.dataset}-{self.seed}.json"

    @property
    def random_seed(self) -> int:
        return stable_hash(f"{self.learner}/{self.dataset}/{self.seed}") % 2**31

    def stored(self) -> dict[str, Any]:
        return json.loads(self.path.read_text())

    def history(self) -> mvela.Sample:
        stored, layout = self.stored(), Layout(space_of(self.learner, self.dataset))
        results = zip(stored["configs"], stored["values"], stored["seconds"], strict=True)
        trials = [
            end_trial(mvela.Trial(number, config, proposer=self.method), value, None, seconds)
            for number, (config, value, seconds) in enumerate(results)
        ]
        points = encode_configs(layout, stored["configs"])
        return mvela.Sample.from_trials(layout, points, trials, maximize=False)

    def make(self, trials: int, start: Callable[..., Any], seconds: float = math.inf) -> None:
        """`start(space, seed)` returns something with the `ask` and `tell` of an Optimizer."""
        if self.path.exists():
            return
        task = task_of(self.learner, self.dataset)
        rows = list(evaluations(task, start, self.random_seed, trials, seconds))
        stored = {name: [row[name] for row in rows] for name in rows[0]}
        losses = [math.inf if math.isnan(value) else value for value in stored["values"]]
        best = {n: losses.index(min(losses[:n])) for n in TESTED_AT if n <= len(rows)}
        best = best if isinstance(task, RealTask) else {}
        tested = {place: task.test_loss(stored["configs"][place]) for place in set(best.values())}
        stored["test"] = {n: tested[place] for n, place in best.items()}
        self.path.parent.mkdir(parents=True, exist_ok=True)
        self.path.with_suffix(".part").write_text(json.dumps(stored))
        self.path.with_suffix(".part").replace(self.path)


def evaluations(
    task: RealTask | Benchmark, start: Callable[..., Any], seed: int, trials: int, seconds: float
) -> Iterator[dict[str, Any]]:
    """Each trial's configuration, loss and time, and the run's clock when it ended."""
    began = time.process_time()
    optimizer = start(task.space, seed)
    for _ in range(trials):
        trial, called = optimizer.ask(), time.process_time()
        try:
            value = task.validation_loss(trial.config)
        except ValueError:  # scikit-learn refuses a model that has diverged
            value = math.nan
        value, spent = value if math.isfinite(value) else math.nan, time.process_time() - called
        optimizer.tell(trial, value, seconds=spent)
        clock = time.process_time() - began
        yield {"configs": trial.config, "values": value, "seconds": spent, "clock": clock}
        if clock > seconds:
            return


def space_of(learner: str, dataset: str = "") -> Any:
    return LEARNERS[learner].space() if learner in LEARNERS else task_of(learner, dataset).space


def task_of(learner: str, dataset: str) -> RealTask | Benchmark:
    if learner in LEARNERS:
        return RealTask(learner, dataset)
    if (spec := _specs("auto_evaluation").get((learner, dataset))) is not None:
        return Benchmark(spec.build())
    return Benchmark(mvela.benchmarks.yahpo(learner, dataset))


def tasks_of(name: str) -> list[tuple[str, str]]:
    """The learner and the data set of each task of a suite, without the tasks of 150 rows."""
    return list(_specs(name))


@cache
def _specs(name: str) -> dict[tuple[str, str], Any]:
    specs = [spec for spec in suite(name, HERE) if spec.source != "sklearn_task"]
    return {
        (spec.source if "bbob" in spec.source else spec.scenario, spec.dataset): spec
        for spec in specs
    }


def optimizer(budget: int | None, **options: Any) -> Callable[..., mvela.Optimizer]:
    return lambda space, seed: mvela.Optimizer(space, budget, seed=seed, **options)


@click.command()
@click.argument("suite_name")
@click.option("--solver", "solvers", multiple=True)
@click.option("--trials", default=100)
@click.option("--seed", "seeds", multiple=True, default=[0])
def main(suite_name: str, solvers: list[str], trials: int, seeds: list[int]) -> None:
    for seed in seeds:
        for solver in solvers:
            for task in tasks_of(suite_name):
                Run(*task, solver, seed).make(trials, optimizer(trials, solver=solver))


if __name__ == "__main__":
    main()
