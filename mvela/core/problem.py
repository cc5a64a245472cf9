"""A space with its objective."""

from collections.abc import Callable, Sequence
from dataclasses import KW_ONLY, dataclass, field
from functools import cached_property
from typing import Any

from ConfigSpace import ConfigurationSpace

from mvela.core import checks
from mvela.core.evaluation import Evaluator
from mvela.core.goal import Bounds, Goal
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
    maximize : bool or list of bool
        Whether higher values are better. Several objectives may each have a flag of their own.
    vectorized : bool
        Whether `objective` takes a list of such dicts. It then returns a result for each, or a
        dict with a column for each metric.
    metric : str or list of str, optional
        The entry to optimise, when the objective returns a dict. The other entries are kept with
        the trial, in the log and in exported tables. A list names several objectives, and a run
        then seeks their `Result.front`.
    constraints : dict, optional
        For entries of that dict, a lower and an upper bound, as in `{"latency": (None, 50)}`. A
        trial outside them is infeasible, and is never the best.
    fidelity : tuple, optional
        A name, the lowest and the highest level of training, as in `("epochs", 1, 27)`. A run
        then cuts bad trials short. The objective is called with a level as `config["epochs"]`,
        and again with higher ones while the trial looks good. Or it is a generator, which gets
        the highest level there, yields a result after each step, and is closed to cut it short.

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
    maximize: bool | Sequence[bool] = False
    vectorized: bool = False
    metric: str | Sequence[str] | None = None
    constraints: Bounds | None = None
    fidelity: tuple[str, float, float] | None = None

    def __post_init__(self) -> None:
        Layout(self.space)  # refuses a space that mvela cannot work on
        if not callable(self.objective):
            raise TypeError(f"objective must be a function, got {self.objective!r}.")
        checks.flag("vectorized", self.vectorized)
        if (fidelity := self.goal.fidelity) and fidelity.name in self.space:
            raise ValueError(
                f"The fidelity {fidelity.name!r} is also a parameter of the space. mvela sets it, "
                "so take it out of the space."
            )

    @cached_property
    def goal(self) -> Goal:
        """The metrics, directions, constraints and fidelity, as one checked value."""
        return Goal.of(self.metric, self.maximize, self.constraints, self.fidelity)


def evaluator_of(problem: Problem) -> Evaluator:
    return Evaluator(problem.objective, problem.vectorized, problem.goal)
