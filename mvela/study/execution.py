"""What a worker does with a job."""

import json
import platform
import time
import traceback
from collections.abc import Sequence
from dataclasses import asdict
from functools import cache, cached_property
from importlib import metadata

from mvela.analysis import Recipe
from mvela.core.designs import sample
from mvela.core.importing import make_importable
from mvela.core.problem import Problem
from mvela.core.samples import Sample
from mvela.core.space import Layout
from mvela.models.threads import one_blas_thread
from mvela.optimizer.result import Result
from mvela.optimizer.run import optimize
from mvela.study.sources import ProblemSpec
from mvela.study.tasks import Task, TaskRow
from mvela.study.traces import as_cells

_LIBRARIES = "mvela numpy scipy scikit-learn numba ConfigSpace smac optuna pymoo".split()  # noqa: SIM905


class JobRunner:
    """Does a job's tasks in turn. Those that need the same design or history evaluate it once."""

    def __init__(self, base: str) -> None:
        self._base = base

    def __setstate__(self, state: dict[str, str]) -> None:
        """A worker receives the runner before any job, which may hold the user's classes."""
        make_importable(state["_base"])
        vars(self).update(state)

    def __call__(self, job: Sequence[Task]) -> list[TaskRow]:
        shared = _Shared(job[0].problem)
        with one_blas_thread():  # or sums, and then proposals, would depend on the machine's cores
            return [_attempt(task, shared) for task in job]


def failure(task: Task, error: str) -> TaskRow:
    return _identity(task) | {"error": error}


class _Shared:
    """What the tasks of a job, which are on one problem, need only once."""

    def __init__(self, spec: ProblemSpec) -> None:
        self._spec = spec
        self._samples: dict[tuple[str, int], Sample] = {}

    @cached_property
    def problem(self) -> Problem:
        return self._spec.build()

    def sample(self, proposer: str, size: int, seed: int, by_solver: bool = False) -> Sample:
        if (key := (proposer, size)) not in self._samples:
            self._samples[key] = (
                _finished(optimize(self.problem, size, solver=proposer, seed=seed)).history
                if by_solver
                else sample(self.problem, size, method=proposer, seed=seed)
            )
        return self._samples[key]


def _attempt(task: Task, shared: _Shared) -> TaskRow:
    row, started, history = _identity(task), time.perf_counter(), None
    try:
        problem, seed, method = shared.problem, task.random_seed, task.method
        dimension = Layout(problem.space).dimension
        budget = task.budget.evaluations(dimension)
        row |= {"dimension": dimension, "evaluations": budget, "maximize": problem.maximize}
        if task.fork is not None:
            history = shared.sample(
                task.fork.solver, task.fork.trials(budget), seed, by_solver=True
            )
            seed += 1  # or a solver would draw the same points again
        if method is None:
            history = shared.sample("random", budget, seed)
        elif isinstance(method, Recipe):
            if history is None:
                history = shared.sample(
                    method.method, max(method.design_size(dimension, budget), 1), seed
                )
            inputs = method.inputs(history, budget - len(history))
            row |= {"feature_names": list(inputs), "feature_values": list(inputs.values())}
        else:
            left, arguments = budget - len(history or ()), method.arguments(task.problem)
            result = _finished(optimize(problem, left, warm_start=history, seed=seed, **arguments))
            history = result.history
            row["decisions"] = json.dumps([asdict(decision) for decision in result.decisions])
    except (Exception, SystemExit) as error:
        row["error"] = traceback.format_exc()
        history = getattr(error, "history", history)
    if isinstance(history, Sample):
        # A reference is large, and its points follow from its seed.
        row |= as_cells(history) if task.method else {"values": history.values}
    return row | {"seconds": time.perf_counter() - started, "versions": _versions()}


def _finished(result: Result) -> Result:
    if result.stop_reason == "interrupted":
        raise KeyboardInterrupt
    return result


def _identity(task: Task) -> TaskRow:
    return {
        "task": task.key,
        "problem": task.problem.name,
        "kind": task.kind,
        "name": task.name,
        "budget": str(task.budget),
        "seed": task.seed,
    }


@cache
def _versions() -> str:
    found = {name: metadata.version(name) for name in _LIBRARIES}
    return json.dumps({"python": platform.python_version(), **found})
