"""A space with its objective."""

from collections.abc import Callable
from dataclasses import KW_ONLY, dataclass, field
from typing import Any

from ConfigSpace import ConfigurationSpace

from mvela.core import checks
from mvela.core.evaluation import Evaluator
from mvela.core.space import Layout


@dataclass(frozen=True, eq=False)
class Problem:
    """A search space and the function to optimise over it.

    Parameters
    ----------
    space : ConfigurationSpace
        The parameters, their conditions and their forbidden combinations. It is only read: mvela
        never draws from it or reseeds it.
    objective : callable
        It takes a dict of the active parameters' plain Python values, and returns a number or a
        dict of metrics. An exception, or a value that is not a finite number, is a failed trial.
    name : str, optional
        It ties a run's log to this problem.
    maximize : bool
        Whether higher values are better.
    vectorized : bool
        Whether `objective` takes a list of such dicts. It then returns a result for each, or a
        dict with a column for each metric.
    metric : str, optional
        The entry to optimise, when the objective returns a dict. The other entries are kept with
        the trial, in the log and in exported tables.

    Examples
    --------
    >>> import mvela
    >>> from ConfigSpace import ConfigurationSpace
    >>> def train(config):
    ...     return {"loss": (config["depth"] - 3) ** 2, "size": 2 ** config["depth"]}
    >>> problem = Problem(ConfigurationSpace({"depth": (1, 8)}), train, metric="loss")
    >>> mvela.optimize(problem, 8, solver="random").best_trial.metrics
    {'loss': 0, 'size': 8}
    """

    space: ConfigurationSpace = field(repr=False)
    objective: Callable[[Any], Any] = field(repr=False)
    _: KW_ONLY
    name: str | None = None
    maximize: bool = False
    vectorized: bool = False
    metric: str | None = None

    def __post_init__(self) -> None:
        Layout(self.space)  # refuses a space that mvela cannot work on
        if not callable(self.objective):
            raise TypeError(f"objective must be a function, got {self.objective!r}.")
        checks.flag("maximize", self.maximize)
        checks.flag("vectorized", self.vectorized)
        if self.metric is not None:
            checks.instance_of("metric", self.metric, str)


def evaluator_of(problem: Problem) -> Evaluator:
    return Evaluator(problem.objective, problem.vectorized, problem.metric)
