"""One unit of a study's work, and what a worker does with it."""

import hashlib
import json
import platform
import re
import time
import traceback
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from functools import cache
from importlib import metadata
from typing import Any, NamedTuple

from mvela import checks
from mvela.analysis import Recipe
from mvela.features.threads import one_blas_thread
from mvela.optimizer import optimize
from mvela.problem import Problem, Sample, sample
from mvela.problem.designs import MAX_POINTS
from mvela.selection import Selector
from mvela.space import Layout, Number
from mvela.study.sources import ProblemSpec

RUN, FEATURES, REFERENCE = "run", "features", "reference"
_LIBRARIES = "mvela numpy scipy scikit-learn numba ConfigSpace smac optuna pymoo".split()  # noqa: SIM905

Row = dict[str, Any]  # of the store's table


class Budget(NamedTuple):
    """A number of evaluations, in all or for each tuned parameter."""

    amount: int
    per_dimension: bool

    @classmethod
    def of(cls, value: Any) -> "Budget":
        match = re.fullmatch(r"\s*(\d+)\s*([*x]?\s*d)?\s*", str(value), re.IGNORECASE)
        if match is None:
            raise ValueError(f'A budget is a whole number or like "100 D", got {value!r}.')
        return cls(checks.whole_number("A budget", int(match[1]), 1, MAX_POINTS), bool(match[2]))

    def evaluations(self, dimension: int) -> int:
        return self.amount * max(dimension, 1) if self.per_dimension else self.amount

    def __str__(self) -> str:
        return f"{self.amount} D" if self.per_dimension else str(self.amount)


@dataclass(frozen=True)
class Method:
    """A solver with the options of `optimize`, under a name of the study's choosing."""

    solver: str
    design: int | None = None
    portfolio: tuple[str, ...] | None = None
    selector: str | None = None  # a file

    def options(self) -> dict[str, Any]:
        return asdict(self) | {"selector": self.selector and Selector.load(self.selector)}


class Task(NamedTuple):
    """On one problem: a solver's run, a design's features, or a random sample for reference."""

    problem: ProblemSpec
    name: str
    how: Method | Recipe | None
    budget: Budget
    seed: int

    @property
    def kind(self) -> str:
        if self.how is None:
            return REFERENCE
        return FEATURES if isinstance(self.how, Recipe) else RUN

    @property
    def key(self) -> str:
        return f"{self.problem.name} | {self.kind} {self.name} | {self.budget} | {self.seed}"

    @property
    def random_seed(self) -> int:
        """The same for all solvers and recipes, so that they can be compared in pairs."""
        return stable_hash(f"{self.problem.name} | {self.seed}")


def stable_hash(text: str) -> int:
    return int.from_bytes(hashlib.sha256(text.encode()).digest()[:7])


def carry_out(job: Sequence[Task]) -> list[Row]:
    """Do tasks in turn. Those that need the same design evaluate it once."""
    designs: dict[tuple[str, int], Sample] = {}
    with one_blas_thread():  # or sums, and then proposals, would depend on the machine's cores
        return [_attempt(task, designs) for task in job]


def failure(task: Task, error: str) -> Row:
    return _identity(task) | {"error": error}


def fingerprint(problem: Problem) -> str:
    """What can be seen of a problem without paying for an evaluation."""
    described = re.sub(r" at 0x\w+", "", str(problem.space))  # choices may be any object
    return f"{'maximize' if problem.maximize else 'minimize'} over {described}"


def _attempt(task: Task, designs: dict[tuple[str, int], Sample]) -> Row:
    row, started, history = _identity(task), time.perf_counter(), None
    try:
        problem = task.problem.build()
        dimension = Layout(problem.space).dimension
        budget = task.budget.evaluations(dimension)
        row |= {"dimension": dimension, "evaluations": budget, "maximize": problem.maximize}
        if task.how is None:
            history = sample(problem, budget, method="random", seed=task.random_seed)
        elif isinstance(task.how, Recipe):
            method, size = design = task.how.method, task.how.design_size(dimension, budget)
            if design not in designs:
                designs[design] = sample(
                    problem, max(size, 1), method=method, seed=task.random_seed
                )
            history = designs[design]
            inputs = task.how.inputs(history, budget - len(history))
            row |= {"feature_names": list(inputs), "feature_values": list(inputs.values())}
        else:
            result = optimize(problem, budget, seed=task.random_seed, **task.how.options())
            if result.stop_reason == "interrupted":
                raise KeyboardInterrupt
            history = result.history
            row["decisions"] = json.dumps([asdict(decision) for decision in result.decisions])
    except (Exception, SystemExit) as error:
        row["error"] = traceback.format_exc()
        history = getattr(error, "history", history)
    if isinstance(history, Sample):
        # A reference is large, and its points follow from its seed.
        row |= _trace(history) if task.how else {"values": history.values}
    return row | {"seconds": time.perf_counter() - started, "versions": _versions()}


def _identity(task: Task) -> Row:
    return {
        "task": task.key,
        "problem": task.problem.name,
        "kind": task.kind,
        "name": task.name,
        "budget": str(task.budget),
        "seed": task.seed,
    }


def _trace(history: Sample) -> Row:
    labels = {
        p.name: None if isinstance(p, Number) else [str(choice) for choice in p.choices]
        for p in history.layout.parameters
    }
    return {
        "parameters": json.dumps(labels),
        "codes": history.masked.ravel(),
        "values": history.values,
        "trial_errors": history.errors,
        "trial_seconds": history.seconds,
        "proposers": history.proposers,
    }


@cache
def _versions() -> str:
    found = {name: metadata.version(name) for name in _LIBRARIES}
    return json.dumps({"python": platform.python_version(), **found})
