"""What the loop expects of a solver."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple

import numpy as np


class Proposal(NamedTuple):
    """A point, which may be forbidden or a repeat, and the solver's own record of it."""

    point: np.ndarray
    handle: Any = None


class Solver:
    """A solver only proposes: budget, direction, failures and repeats are the loop's business."""

    may_repeat = False  # set by the loop for a noisy objective

    def ask(self) -> Proposal | None:
        """Propose a point, or None once the solver has given up."""
        raise NotImplementedError

    def tell(self, point: np.ndarray, cost: float, handle: Any = None) -> None:
        """Learn a point's cost: lower is better, and infinity is a failed or forbidden point.

        Without a handle the point is another proposer's. Inactive codes may be NaN.
        """

    def discard(self, handle: Any) -> None:
        """Forget a proposal that repeats an earlier point."""

    def learn_from(self, experience: Any) -> None:
        """Use the models of earlier runs, if this solver can."""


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
