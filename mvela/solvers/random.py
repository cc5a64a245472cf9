"""Random search, which also hands out the space-filling designs."""

import numpy as np
from ConfigSpace import ConfigurationSpace

from mvela.core import checks
from mvela.core.designs import METHODS, legal_points
from mvela.core.space import Config, Layout

_BLOCK = 128  # points that are drawn at once, where the budget does not say


class RandomSolver:
    """Draws legal points and learns nothing.

    Parameters
    ----------
    method : {"random", "sobol", "lhs"}
        Independent draws, or a design that spreads the budget evenly over the space.
    """

    def __init__(
        self, space: ConfigurationSpace, *, seed: int, budget: int | None, method: str = "random"
    ) -> None:
        checks.one_of("method", method, METHODS)
        self._layout = Layout(space)
        size = _BLOCK if method == "random" else budget or _BLOCK
        self._points = legal_points(self._layout, size, method, np.random.default_rng(seed))

    def ask(self) -> Config:
        return self._layout.config(next(self._points))

    def can_ask_ahead(self) -> bool:
        return True

    def tell(self, config: Config, cost: float) -> None:
        pass
