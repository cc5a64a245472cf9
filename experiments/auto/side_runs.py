"""Runs beside evaluation.toml that a study file cannot express, kept in work/ by family."""

import json
import time
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable
from dataclasses import replace
from pathlib import Path

import pandas as pd
from joblib import Parallel, delayed

import mvela
from mvela.study.tasks import Task

HERE = Path(__file__).parent
BUDGET = 100


def record(task: Task, name: str, run: Callable[[mvela.Problem, int], Iterable[float]]) -> dict:
    """A run's costs, and its processor time outside the objective."""
    problem, evaluating = task.problem.build(), []

    def timed(given: object) -> object:
        called = time.process_time()
        value = problem.objective(given)
        evaluating.append(time.process_time() - called)
        return value

    started = time.process_time()
    costs = list(run(replace(problem, objective=timed), task.random_seed))
    about = {"problem": task.problem.name, "seed": task.seed, "solver": name}
    return about | {"costs": costs, "seconds": time.process_time() - started - sum(evaluating)}


def costs_of(problem: mvela.Problem, seed: int, **options: object) -> list[float]:
    result = mvela.optimize(problem, BUDGET, seed=seed, **options)
    if result.stop_reason == "interrupted":
        raise KeyboardInterrupt
    return result.history.costs.tolist()


def run_families(
    name: str, work: Callable[[list[Task]], Iterable[dict]], only: Collection[str] | None = None
) -> None:
    """Give `work` each unfinished family's tasks for `auto` at the budget."""
    families = defaultdict(list)
    for [task] in mvela.study.Study.load(HERE / "evaluation.toml").jobs():
        if (task.name, task.budget.amount) == ("auto", BUDGET):
            families[task.problem.scenario].append(task)
    (folder := HERE / "work" / name).mkdir(parents=True, exist_ok=True)
    Parallel(-1)(
        delayed(_store)(folder / f"{family}.json", work, tasks)
        for family, tasks in families.items()
        if (only is None or family in only) and not (folder / f"{family}.json").exists()
    )


def stored(name: str) -> pd.DataFrame:
    files = sorted((HERE / "work" / name).glob("*.json"))
    return pd.DataFrame([row for file in files for row in json.loads(file.read_text())])


def _store(path: Path, work: Callable[[list[Task]], Iterable[dict]], tasks: list[Task]) -> None:
    path.with_suffix(".part").write_text(json.dumps(list(work(tasks))))
    path.with_suffix(".part").replace(path)
