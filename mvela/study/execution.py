"""What a worker does with a job."""

import json
import math
import time
import traceback
from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import asdict, replace
from functools import cache, cached_property, partial
from typing import Any, NamedTuple

from mvela.analysis import Recipe
from mvela.core.designs import sample
from mvela.core.failures import commonest_error, error_line
from mvela.core.importing import make_importable
from mvela.core.problem import Problem, evaluator_of
from mvela.core.samples import Sample
from mvela.core.space import Layout
from mvela.core.trials import Config, Trial
from mvela.models.threads import one_blas_thread
from mvela.optimizer.identity import changed_value
from mvela.optimizer.outages import ends_in_outage
from mvela.optimizer.result import Result
from mvela.optimizer.run import optimize
from mvela.optimizer.workers import Lost, Workers, open_workers, result_of
from mvela.study.algorithms import present_versions
from mvela.study.sources import ProblemSpec
from mvela.study.tasks import Task, TaskRow
from mvela.study.traces import as_cells, as_sample, result_cells


class EditCheck(NamedTuple):
    """A job whose result says how a problem's values differ from some stored trials, or is None."""

    problem: ProblemSpec
    stored: TaskRow


class JobRunner:
    """Does a job's tasks in turn. Those that need the same design or history evaluate it once."""

    def __init__(self, base: str, trial_timeout: float | None) -> None:
        self._base, self._trial_timeout = base, trial_timeout

    def __setstate__(self, state: dict[str, Any]) -> None:
        """A worker receives the runner before any job, which may hold the user's classes."""
        make_importable(state["_base"])
        vars(self).update(state)

    def __call__(self, job: Sequence[Task] | EditCheck) -> list[TaskRow] | str | None:
        # With more threads, sums, and then proposals, would depend on the machine's cores.
        with one_blas_thread(), ExitStack() as stack:
            if isinstance(job, EditCheck):
                problem = _Shared(job.problem, self._trial_timeout, stack).problem
                return changed_value(as_sample(job.stored, problem).trials, evaluator_of(problem))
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
        """With a time-out, its objective runs in a worker, and is always trained in full."""
        problem = self._spec.build()
        if self._trial_timeout is None:
            return problem
        objective = partial(_result_in_full, self._spec)
        worker = open_workers(objective, 1, threads=1, timeout=self._trial_timeout)
        limited = partial(_evaluate_on, self._stack.enter_context(worker))
        return replace(problem, objective=limited, vectorized=False)

    def optimize(self, budget: int, **arguments: Any) -> Result:
        problem = self.problem
        if problem.fidelity and self._trial_timeout is not None:  # the loop must hear of each step
            problem = replace(problem, objective=partial(_call, self._spec))
            arguments["trial_timeout"] = self._trial_timeout
        return _finished(optimize(problem, budget, **arguments))

    def sample(self, proposer: str, size: int, seed: int, by_solver: bool = False) -> Sample:
        if (key := (proposer, size)) not in self._samples:
            self._samples[key] = (
                self.optimize(size, solver=proposer, seed=seed).history
                if by_solver
                else self._without_outage(sample(self.problem, size, method=proposer, seed=seed))
            )
        return self._samples[key]

    def _without_outage(self, design: Sample) -> Sample:
        if design.failed[-1] and ends_in_outage(design.trials, evaluator_of(self.problem)):
            raise _outage_error(design, design.errors[-1])
        return design


_built = cache(ProblemSpec.build)


def _call(spec: ProblemSpec, config: Config) -> Any:
    """In a process that can be ended when it hangs."""
    return evaluator_of(_built(spec)).call(config)


def _result_in_full(spec: ProblemSpec, config: Config) -> Any:
    if not (problem := _built(spec)).fidelity:
        return _call(spec, config)
    config.pop(problem.fidelity[0])
    trial = evaluator_of(problem)(Trial(-1, config))
    if trial.error:
        raise RuntimeError(trial.error)
    return trial.metrics or trial.value


def _evaluate_on(worker: Workers, config: Config) -> Any:
    if isinstance(result := result_of(worker, config), Lost):
        raise ChildProcessError(result.message)
    return result


def _attempt(task: Task, shared: _Shared) -> TaskRow:
    row, started, history = _identity(task), time.perf_counter(), None
    try:
        problem, seed, method = shared.problem, task.random_seed, task.method
        dimension = Layout(problem.space).dimension
        budget = task.budget.evaluations(dimension)
        row |= {"dimension": dimension, "evaluations": budget, "maximize": problem.goal.maximize[0]}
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
            inputs = method.inputs(history, budget - _evaluations(history))
            row |= {"feature_names": list(inputs), "feature_values": list(inputs.values())}
        else:
            left, arguments = budget - _evaluations(history), method.arguments(task.problem)
            result = shared.optimize(left, warm_start=history, seed=seed, **arguments)
            history = result.history
            row["decisions"] = json.dumps([asdict(decision) for decision in result.decisions])
    except (Exception, SystemExit) as error:
        row["error"] = traceback.format_exc()
        history = getattr(error, "history", history)
    if isinstance(history, Sample):
        trials = history.with_pruned()
        # A reference is large, and its points follow from its seed.
        row |= result_cells(trials, shared.problem.goal) | (as_cells(trials) if task.method else {})
        if commonest := commonest_error(errors := [t.error for t in trials.records if t.error]):
            row |= {"failed_trials": len(errors), "trial_error": error_line(commonest[0])}
    return row | {"seconds": time.perf_counter() - started, "versions": present_versions()}


def _evaluations(history: Sample | None) -> int:
    """The budget that it took."""
    trials = () if history is None else history.with_pruned().records
    return math.ceil(round(sum(trial.budget_used for trial in trials), 9))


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
