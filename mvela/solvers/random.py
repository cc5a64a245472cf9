"""Solvers that learn nothing: a space-filling design, and random search."""

import numpy as np

from mvela.core.designs import legal_points
from mvela.core.space import Layout
from mvela.solvers.interface import Proposal, Solver

_BLOCK = 128


class DesignSolver(Solver):
    """Hands out a design of `size` points, and more of the same kind if asked further."""

    def __init__(self, layout: Layout, size: int, method: str, seed: int) -> None:
        self._points = legal_points(layout, size, method, np.random.default_rng(seed))

    def ask(self) -> Proposal:
        return Proposal(next(self._points))


class RandomSolver(DesignSolver):
    def __init__(self, layout: Layout, budget: int | None, seed: int) -> None:
        super().__init__(layout, _BLOCK, "random", seed)
