"""Where a study's problems come from: the benchmarks, or a user's `module:function`."""

import inspect
import json
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any, NamedTuple

from mvela import benchmarks
from mvela.benchmarks import bbob_problems, sklearn_tasks
from mvela.core import checks
from mvela.core.importing import imported_function
from mvela.core.problem import Problem

Arguments = dict[str, Any]


class ProblemSource(NamedTuple):
    make: Callable[..., Problem]
    labels: Callable[[Arguments], tuple[str, str]]  # a problem's scenario and data set
    sweep: str | None = None  # the argument that takes `all_values` if it is left out
    all_values: Callable[[Arguments], list[Any]] = lambda arguments: []


def _bbob_source(make: Callable[..., Problem]) -> ProblemSource:
    return ProblemSource(
        make,
        lambda given: (
            f"bbob_{bbob_problems.group_of(given['function'])}",
            f"f{given['function']}",
        ),
        "function",
        lambda given: list(bbob_problems.FUNCTIONS),
    )


def _yahpo_source(make: Callable[..., Problem]) -> ProblemSource:
    return ProblemSource(
        make,
        lambda given: (given["scenario"], str(given["instance"])),
        "instance",
        lambda given: benchmarks.yahpo_instances(given.get("scenario", ""), data=given.get("data")),
    )


def _real_source(make: Callable[..., Problem]) -> ProblemSource:
    return ProblemSource(make, lambda given: (given["learner"], given["dataset"]))


SOURCES = {
    "yahpo": _yahpo_source(benchmarks.yahpo),
    "yahpo_variant": _yahpo_source(benchmarks.yahpo_variant),
    "hpo_table": ProblemSource(
        benchmarks.hpo_table,
        lambda given: (given["table"], given["dataset"]),
        "dataset",
        lambda given: benchmarks.hpo_table_datasets(given.get("table", "")),
    ),
    "bbob": _bbob_source(benchmarks.bbob),
    "bbob_mixint": _bbob_source(benchmarks.bbob_mixint),
    "bbob_categorical": _bbob_source(benchmarks.bbob_categorical),
    "bbob_conditional": _bbob_source(benchmarks.bbob_conditional),
    "real_task": _real_source(benchmarks.real_task),
    "real_variant": _real_source(benchmarks.real_variant),
    "sklearn_task": ProblemSource(
        benchmarks.sklearn_task,
        lambda given: (f"sklearn_{given['learner']}", given["dataset"]),
        "learner",
        lambda given: list(sklearn_tasks.LEARNERS),
    ),
}


_VARIANT_SOURCES = {"yahpo": "yahpo_variant", "real_task": "real_variant"}


def find_source(name: str, folder: str) -> ProblemSource:
    """Return a benchmark, or import `module:function`, looking in `folder` first."""
    if not isinstance(name, str) or ":" not in name:
        checks.one_of("source", name, [*SOURCES, "module:function"])
        return SOURCES[name]
    if name.partition(":")[0].endswith(".py"):
        raise ValueError(f"The source {name!r} must be module:function, without .py or a folder.")
    make = imported_function(name, folder)
    return ProblemSource(make, lambda given: (name.partition(":")[2], _spelled(given) or name))


@dataclass(frozen=True)
class ProblemSpec:
    """How to make one problem. Its name spells the source and the arguments, and is its identity.

    Folds hold out whole scenarios or data sets.
    """

    name: str
    source: str = field(compare=False)
    arguments: Arguments = field(compare=False)
    scenario: str = field(compare=False)
    dataset: str = field(compare=False)
    folder: str = field(compare=False)  # where a user's module lies
    noise: float = field(compare=False)

    @classmethod
    def of(cls, source: str, arguments: Arguments, folder: str) -> "ProblemSpec":
        found, name = find_source(source, folder), f"{source}({_spelled(arguments)})"
        arguments = dict(arguments)
        noise = arguments.pop("noise", 0) if source in SOURCES else 0
        try:
            inspect.signature(found.make).bind(**arguments)
        except TypeError as error:
            raise ValueError(f"The source {source!r} cannot take {arguments}: {error}.") from None
        return cls(name, source, arguments, *found.labels(arguments), folder, noise)

    @property
    def is_benchmark(self) -> bool:
        return self.source in SOURCES

    def variant(self, kind: str) -> "ProblemSpec":
        """The same benchmark with a fidelity, a constraint or two objectives."""
        checks.one_of("variant", kind, ("fidelity", "rows", "constraint", "front"))
        checks.one_of("source for a variant,", self.source, _VARIANT_SOURCES)
        source, arguments = _VARIANT_SOURCES[self.source], self.arguments | {"kind": kind}
        spec = ProblemSpec.of(source, arguments, self.folder)
        return replace(spec, scenario=self.scenario, dataset=self.dataset)

    def build(self) -> Problem:
        try:
            problem = find_source(self.source, self.folder).make(**self.arguments)
            problem = benchmarks.with_noise(problem, self.noise) if self.noise else problem
        except (TypeError, ValueError) as error:
            raise ValueError(f"Cannot make the problem {self.name}: {error}") from error
        if not isinstance(problem, Problem):
            raise ValueError(f"{self.name} must return a Problem, got {type(problem).__name__}.")
        return problem


def _spelled(arguments: Arguments) -> str:
    """The same text for any order of the arguments, and for an id with or without quotes."""
    spell = partial(json.dumps, sort_keys=True, default=str)
    pairs = sorted(arguments.items())
    return ", ".join(f"{name}={v if isinstance(v, str) else spell(v)}" for name, v in pairs)
