"""A space with its objective, and calls to it that record a failure instead of raising it."""

import math
import time
import traceback
from collections.abc import Callable, Iterator
from dataclasses import KW_ONLY, dataclass, field
from typing import Any, NamedTuple

import numpy as np
from ConfigSpace import ConfigurationSpace

from mvela import checks
from mvela.space import Config, Layout


class Outcome(NamedTuple):
    """What one evaluation gave. A failure has the value NaN and an error."""

    value: float
    error: str | None = None
    seconds: float = math.nan

    @classmethod
    def of(cls, returned: Any, seconds: float = math.nan) -> "Outcome":
        """Judge what an objective returned or raised: only one finite number is a success."""
        if isinstance(returned, float) and math.isfinite(returned):
            # The usual case, without the named tuple's constructor: some sets make a million calls.
            return tuple.__new__(cls, (float(returned), None, seconds))
        if isinstance(returned, BaseException):
            return cls(math.nan, "".join(traceback.format_exception(returned)), seconds)
        try:
            value = float(returned.item() if isinstance(returned, np.ndarray) else returned)
        except (TypeError, ValueError, OverflowError):
            value = math.nan
        if math.isfinite(value):
            return cls(value, None, seconds)
        return cls(math.nan, f"The value {returned!r} is not a finite number.", seconds)


@dataclass(frozen=True, eq=False)
class Problem:
    """A search space and the function to optimise over it.

    Parameters
    ----------
    space : ConfigurationSpace
        It is only read: mvela never draws from it or reseeds it.
    objective : callable
        From a dict of the active parameters' plain Python values to a float. An exception, or
        anything but a finite number, counts as a failed evaluation. It is taken to be
        deterministic, so no configuration is evaluated twice.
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
            values = _call_batch(problem, [dict(config) for config in configs])
        except Exception:  # single calls below find the rows at fault and save the others
            pass
        else:
            seconds = (time.perf_counter() - started) / len(values)
            yield from (Outcome.of(value, seconds) for value in values)
            return
    for config in configs:
        yield evaluate_one(problem, config)


def evaluate_one(problem: Problem, config: Config) -> Outcome:
    started = time.perf_counter()
    try:
        value = (
            _call_batch(problem, [config])[0] if problem.vectorized else problem.objective(config)
        )
    except Exception as error:
        value = error
    return Outcome.of(value, time.perf_counter() - started)


def _call_batch(problem: Problem, configs: list[Config]) -> list[Any]:
    values = np.ravel(problem.objective(configs)).tolist()
    if len(values) != len(configs):
        raise ValueError(
            f"The vectorized objective gave {len(values)} values for {len(configs)} configurations."
        )
    return values
