"""The protocol that every solver follows, and what the built-in solvers share."""

import logging
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple, Protocol

import numpy as np
from ConfigSpace import ConfigurationSpace

from mvela.core.space import Config, Layout
from mvela.core.space.encoding import encode_config
from mvela.core.trials import Trial


class Solver(Protocol):
    """What mvela asks of a solver. A class needs these methods, but no base class.

    A solver only proposes. The budget, the direction, failures, duplicates and forbidden
    configurations are handled for it. It is made as `MySolver(space, seed=, budget=, **options)`,
    where `budget` is None for an open-ended run. `check_solver` tests a class against this
    protocol.

    Four things are optional. A solver that defines `tell_trial(trial)` gets the whole
    `mvela.Trial` in place of a call to `tell`. One that defines `discard(config)` is called so
    for a proposal that is a duplicate; any other is told the cost that is already known. While
    `can_ask_ahead()` is true, its proposals join one batch for a vectorized objective. And a
    constructor that names `maximize`, `noisy`, `goal` or `time_limit` is given the run's.

    Examples
    --------
    >>> import mvela
    >>> from ConfigSpace import ConfigurationSpace
    >>> class Counter:
    ...     def __init__(self, space, *, seed, budget):
    ...         self.values = iter(range(10))
    ...     def ask(self):
    ...         return {"k": next(self.values)}
    ...     def tell(self, config, cost):
    ...         pass
    >>> problem = mvela.Problem(ConfigurationSpace({"k": (0, 9)}), lambda c: (c["k"] - 2) ** 2)
    >>> mvela.optimize(problem, 4, solver=Counter).best_config
    {'k': 2}
    """

    def ask(self) -> Config | None:
        """Propose a configuration.

        Returns
        -------
        dict or None
            A value for each active parameter; those of inactive ones may be included. None says
            that the solver has nothing to propose now, and a random configuration stands in.
        """

    def tell(self, config: Config, cost: float) -> None:
        """Learn a result. Several proposals may be open, and end in any order.

        Parameters
        ----------
        config : dict
            The very dict that `ask` returned or, for a trial of another solver or of a warm start,
            the values of its active parameters.
        cost : float
            Lower is better. Infinity stands for a failure, or for a forbidden or infeasible
            configuration. A pruned trial costs its last value, but no less than the median
            finished trial. Several objectives are scalarised.
        """


class Proposal(NamedTuple):
    """A point, which may be forbidden or a duplicate, and the library's own record of it."""

    point: np.ndarray
    handle: Any = None


class PointSolver:
    """Follows the `Solver` protocol for a subclass that works on points, not on dicts."""

    def __init__(self, space: ConfigurationSpace) -> None:
        self.layout = Layout(space)
        self.running_elsewhere: list[np.ndarray] = []  # masked points, which the loop keeps current
        self._open_handles: dict[bytes, deque[Any]] = {}  # of the proposals, by their point

    def propose(self) -> Proposal | None:
        """Return the next point, or None if there is none."""
        raise NotImplementedError

    def learn(self, point: np.ndarray, cost: float, handle: Any) -> None:
        """Take in a cost. Another proposer's point has no handle, and NaN where it is inactive."""

    def learn_trial(self, point: np.ndarray, trial: Trial, cost: float, handle: Any) -> None:
        """Take in a whole trial, which must not be changed. By default only its one cost counts."""
        self.learn(point, cost, handle)

    def forget(self, handle: Any) -> None:
        """Drop a proposal that was a duplicate."""

    def ask(self) -> Config | None:
        if (proposal := self.propose()) is None:
            return None
        key = point_key(proposal.point)
        self._open_handles.setdefault(key, deque()).append(proposal.handle)
        return self.layout.config(proposal.point)

    def tell(self, config: Config, cost: float, trial: Trial | None = None) -> None:
        """The loop always passes the `trial`. Another caller may have only a cost."""
        point = encode_config(self.layout, config)
        handle = self._close(point, newest=False)
        if trial is None:
            self.learn(point, cost, handle)
        else:
            self.learn_trial(point, trial, cost, handle)

    def discard(self, config: Config) -> None:
        self.forget(self._close(encode_config(self.layout, config), newest=True))

    def _close(self, point: np.ndarray, newest: bool) -> Any:
        """Return the handle of an open proposal of this point, or None if there is none."""
        if not (handles := self._open_handles.get(key := point_key(point))):
            return None
        if len(handles) == 1:
            del self._open_handles[key]
        return handles.pop() if newest else handles.popleft()


def point_key(point: np.ndarray) -> bytes:
    return (point + 0.0).tobytes()  # adding zero turns -0.0 into 0.0


@contextmanager
def silenced(library: str) -> Iterator[None]:
    """Hold back a library's log messages, then restore its level."""
    logger = logging.getLogger(library)
    level = logger.level
    logger.setLevel(logging.CRITICAL)
    try:
        yield
    finally:
        logger.setLevel(level)
