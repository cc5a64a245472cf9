"""What a worker does with a job."""

import json
import time
import traceback
from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import asdict, replace
from functools import cache, cached_property, partial
from typing import Any

from mvela.analysis import Recipe
from mvela.core.designs import sample
from mvela.core.failures import commonest_error, error_line
from mvela.core.importing import make_importable
from mvela.core.problem import Problem, evaluator_of
from mvela.core.samples import Sample
from mvela.core.space import Layout
from mvela.core.trials import Config
from mvela.models.threads import one_blas_thread
from mvela.optimizer.outages import ends_in_outage
from mvela.optimizer.result import Result
from mvela.optimizer.run import optimize
from mvela.optimizer.workers import Lost, Workers, open_workers
from mvela.study.algorithms import present_versions
from mvela.study.sources import ProblemSpec
from mvela.study.tasks import Task, TaskRow
from mvela.study.traces import as_cells


class JobRunner:
    """Does a job's tasks in turn. Those that need the same design or history evaluate it once."""

    def __init__(self, base: str, trial_timeout: float | None) -> None:
        self._base, self._trial_timeout = base, trial_timeout

    def __setstate__(self, state: dict[str, Any]) -> None:
        """A worker receives the runner before any job, which may hold the user's classes."""
        make_importable(state["_base"])
        vars(self).update(state)

    def __call__(self, job: Sequence[Task]) -> list[TaskRow]:
        # With more threads, sums, and then proposals, would depend on the machine's cores.
        with one_blas_thread(), ExitStack() as stack:
            shared = _Shared(job[0].problem, self._trial_timeout, stack)
            return [_attempt(task, shared) for task in job]


def failure(task: Task, error: str) -> TaskRow:
    return _identity(task) | {"error": error}


class _Shared:
    """What the tasks of a job, which are on one problem, need only once."""

    def __init__(self, spec: ProblemSpec, trial_timeout: float | None, stack: ExitStack) -> None:
        self._spec, self._trial_timeout, self._stack = spec, trial_timeout, stack
        self._samples: dict[tuple[str, int], Sample] = {}

    @cached_property
    def problem(self) -> Problem:
        problem = self._spec.build()
        if self._trial_timeout is None:
            return problem
        objective = partial(_evaluate, self._spec)
        worker = open_workers(objective, 1, threads=1, timeout=self._trial_timeout)
        limited = partial(_evaluate_on, self._stack.enter_context(worker), problem.vectorized)
        return replace(problem, objective=limited, vectorized=False)

    def sample(self, proposer: str, size: int, seed: int, by_solver: bool = False) -> Sample:
        if (key := (proposer, size)) not in self._samples:
            self._samples[key] = (
                _finished(optimize(self.problem, size, solver=proposer, seed=seed)).history
                if by_solver
                else self._without_outage(sample(self.problem, size, method=proposer, seed=seed))
            )
        return self._samples[key]

    def _without_outage(self, design: Sample) -> Sample:
        if design.failed[-1] and ends_in_outage(design.trials, evaluator_of(self.problem)):
            raise _outage_error(design, design.errors[-1])
        return design


_built = cache(ProblemSpec.build)


def _evaluate(spec: ProblemSpec, argument: Any) -> Any:
    """In a process that can be ended when it hangs."""
    return _built(spec).objective(argument)


def _evaluate_on(worker: Workers, vectorized: bool, config: Config) -> Any:
    worker.submit([config] if vectorized else config, None)
    while not (finished := worker.next_result(wait=True)):
        pass
    if isinstance(result := finished[1], Lost):
        raise ChildProcessError(result.message)
    return result[0] if vectorized else result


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
        if commonest := commonest_error(history.errors):
            row |= {"failed_trials": history.failed.sum(), "trial_error": error_line(commonest[0])}
    return row | {"seconds": time.perf_counter() - started, "versions": present_versions()}


def _finished(result: Result) -> Result:
    if result.stop_reason == "interrupted":
        raise KeyboardInterrupt
    if result.stop_reason == "outage":
        raise _outage_error(result.history, result.errors[-1])
    return result


def _outage_error(history: Sample, cause: str | None) -> RuntimeError:
    error = RuntimeError(f"Settings that had worked failed too, with {error_line(cause)}")
    vars(error).update(history=history)
    return error


def _identity(task: Task) -> TaskRow:
    return {
        "task": task.key,
        "problem": task.problem.name,
        "kind": task.kind,
        "name": task.name,
        "budget": str(task.budget),
        "seed": task.seed,
    }
