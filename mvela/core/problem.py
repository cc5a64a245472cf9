"""A space with its objective."""

import time
from collections.abc import Callable, Iterator
from dataclasses import KW_ONLY, dataclass, field
from typing import Any

from ConfigSpace import ConfigurationSpace

from mvela.core import checks
from mvela.core.evaluation import Outcome, call_batch, evaluate_one
from mvela.core.space import Config, Layout


@dataclass(frozen=True, eq=False)
class Problem:
    """A search space and the function to optimise over it.

    Parameters
    ----------
    space : ConfigurationSpace
        It is only read: mvela never draws from it or reseeds it.
    objective : callable
        From a dict of the active parameters' plain Python values to a float. An exception, or
        anything but a finite number, counts as a failed evaluation. Unless a run is told that it
        is `noisy`, no configuration is evaluated twice.
    name : str, optional
    maximize : bool
        Whether higher values are better.
    vectorized : bool
        Whether `objective` takes a list of such dicts and returns one value for each.
    """

    space: ConfigurationSpace = field(repr=False)
    objective: Callable[[Any], Any] = field(repr=False)
    _: KW_ONLY
    name: str | None = None
    maximize: bool = False
    vectorized: bool = False

    def __post_init__(self) -> None:
        Layout(self.space)  # refuses a space that mvela cannot work on
        if not callable(self.objective):
            raise TypeError(f"objective must be a function, got {self.objective!r}.")
        checks.flag("maximize", self.maximize)
        checks.flag("vectorized", self.vectorized)


def evaluate(problem: Problem, configs: list[Config]) -> Iterator[Outcome]:
    """Yield the outcome of each configuration as soon as it is known."""
    if problem.vectorized and len(configs) > 1:
        started = time.perf_counter()
        try:
            values = call_batch(problem.objective, [dict(config) for config in configs])
        except Exception:  # single calls below find the rows at fault and save the others
            pass
        else:
            seconds = (time.perf_counter() - started) / len(values)
            yield from (Outcome.of(value, seconds) for value in values)
            return
    for config in configs:
        yield evaluate_one(problem.objective, problem.vectorized, config)
