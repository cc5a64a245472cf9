"""Where good values usually lie within a range, before any trial says otherwise.

People choose a range around what they expect to work, so its middle is likelier than its ends. A
parameter's name often says more: more rounds of boosting seldom hurt, and a strong penalty often
does. With t running from -1 to 1 across a range, the logarithm of the density of good values is

    slope t + curvature (3 t^2 - 1) / 2.

The two numbers of each role were fitted to the best trials of the real training tasks, by
experiments/real_tasks/fit_prior.py.
"""

import math
import re

import numpy as np

from mvela.core.space import Number, Parameter
from mvela.core.space.cube import Cube

# The words that give a parameter its role. The first role that fits counts.
_WORDS = {
    "penalty": r"alpha|lambda|l1$|l2$|weight decay|\bcp$|\bmin|drop|\breg\b|penalty",
    "step size": r"learning rate|\blr\b|\beta\d?\b|step size",
    "share": r"fraction|subsample|colsample|max features|max samples|share",
    "training": r"rounds|estimators|epochs|\biter|trees",
    "model size": r"width|units|hidden|components|leaves|leaf nodes|depth|channels|filters",
}
SHAPES = {
    "penalty": (-0.69, -0.06),
    "step size": (1.26, -1.33),
    "share": (0.68, 0.37),
    "training": (0.94, 0.36),
    "model size": (0.55, -0.27),
}
_MIDDLE = 1.1  # it is taken from every curvature
_OPENING_POWER = 2.0  # the opening is drawn from this power of the density
_WEIGHT = 0.7  # of the log density in the expected cost, for a space of one parameter
_GRID = np.linspace(0, 1, 65)


def role_of(name: str) -> str | None:
    """The role that a parameter's name suggests, if any.

    >>> role_of("model__learningRate"), role_of("xgboost:reg_alpha"), role_of("x1")
    ('step size', 'penalty', None)
    """
    last_part = re.split(r":|__|/", name)[-1]
    words = re.sub(r"[^a-z0-9]+", " ", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", last_part).lower())
    return next((role for role, pattern in _WORDS.items() if re.search(pattern, words)), None)


def log_density(positions: np.ndarray, slope: np.ndarray, curvature: np.ndarray) -> np.ndarray:
    t = 2 * positions - 1
    return slope * t + curvature * (1.5 * t * t - 0.5)


class ValuePrior:
    """The prior of a space. It leaves out categories, numbers with a declared distribution and,
    if it is `flat`, everything."""

    def __init__(self, cube: Cube, flat: bool = False) -> None:
        self._cube, parameters = cube, cube.layout.parameters
        self._columns = np.flatnonzero([_is_plain_range(p) and not flat for p in parameters])
        shapes = [SHAPES.get(role_of(parameters[c].name) or "", (0, 0)) for c in self._columns]
        self._shapes = (np.reshape(shapes, (-1, 2)) - [0, _MIDDLE]).T
        self._on_grid = log_density(_GRID[:, None], *self._shapes)
        # An inactive parameter counts as a rather likely value, so that no branch starts ahead.
        self._when_inactive = 0.7 * self._on_grid.max(axis=0)
        drawn = cube.layout.draw(np.random.default_rng(0).random((64, len(parameters))))
        active = np.count_nonzero(~np.isnan(cube.layout.mask(drawn)) & cube.varies) / len(drawn)
        self._weight = _WEIGHT / math.sqrt(max(active, 1))

    def tilted(self, uniform: np.ndarray) -> np.ndarray:
        """Move uniform numbers, one column for each parameter, towards the likely values."""
        tilted, densities = uniform.copy(), np.exp(_OPENING_POWER * self._on_grid.T)
        for column, density in zip(self._columns, densities, strict=True):
            mass = np.r_[0, np.cumsum(density[1:] + density[:-1])]
            tilted[:, column] = np.interp(uniform[:, column], mass / mass[-1], _GRID)
        return tilted

    def expected_costs(self, masked: np.ndarray) -> np.ndarray:
        """Each point's standardised cost, up to a constant. It falls as the density rises."""
        logs = log_density(self._cube.positions(masked)[:, self._columns], *self._shapes)
        return self._weight * np.nansum(self._when_inactive - logs, axis=1)


def _is_plain_range(parameter: Parameter) -> bool:
    has_prior = isinstance(parameter, Number) and not parameter.uniform
    return parameter.ordered and parameter.size > 1 and not has_prior
