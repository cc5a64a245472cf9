"""A whole space: which parameters are active, which points are legal, and their values."""

import math
import operator
from collections.abc import Iterator
from typing import Any

import numpy as np
from ConfigSpace import ConfigurationSpace

from mvela.core import checks
from mvela.core.space.parameters import parameter_from
from mvela.core.space.rules import Junction, Rule, rule_from
from mvela.core.trials import Config


class Layout:
    """The columns and rules of a space, as they were when the layout was made.

    Columns are in the space's own order, which puts parents before their children. Methods take
    points of shape (parameters,) or (n, parameters).
    """

    def __init__(self, space: ConfigurationSpace) -> None:
        checks.instance_of("space", space, ConfigurationSpace)
        if len(space) == 0:
            raise ValueError("space has no parameters; add at least one.")
        self.space = space
        self.parameters = [parameter_from(source) for source in space.values()]
        self.names = [parameter.name for parameter in self.parameters]
        self.dimension = sum(parameter.size > 1 for parameter in self.parameters)

        column_of = {name: column for column, name in enumerate(self.names)}
        self.conditions: dict[int, Rule] = {}
        for name, column in column_of.items():
            sources = space.parent_conditions_of[name]
            if parts := tuple(rule_from(s, self.parameters, column_of) for s in sources):
                self.conditions[column] = (
                    parts[0] if len(parts) == 1 else Junction(operator.and_, parts)
                )
        self.forbidden = [rule_from(s, self.parameters, column_of) for s in space.forbidden_clauses]

    def draw(self, uniform: np.ndarray) -> np.ndarray:
        """Turn a matrix of uniform numbers into relaxed points, forbidden ones included."""
        return np.array([p.draw(u) for p, u in zip(self.parameters, uniform.T, strict=True)]).T

    def relax(self, points: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        """Return a copy of the points with a random code in place of each NaN."""
        relaxed = points.copy()
        columns = np.atleast_2d(relaxed).T
        missing = np.isnan(columns)
        for column in np.flatnonzero(missing.any(axis=1)):
            rows = np.flatnonzero(missing[column])
            columns[column, rows] = self.parameters[column].draw(rng.random(len(rows)))
        return relaxed

    def is_active(self, column: int, masked: np.ndarray) -> Any:
        """Whether a parameter is active, given points that are masked in the earlier columns."""
        return column not in self.conditions or self.conditions[column].holds(masked.T)

    def mask(self, points: np.ndarray) -> np.ndarray:
        """Return a copy with NaN for inactive parameters. Equal configurations get equal bytes."""
        columns = points.T + 0.0  # adding zero turns -0.0 into 0.0
        if points.ndim == 1:  # for one point, plain floats are many times quicker
            codes = columns.tolist()
            for column, condition in self.conditions.items():
                if not condition.holds(codes):
                    codes[column] = columns[column] = math.nan
            return columns
        for column, condition in self.conditions.items():
            columns[column][~condition.holds(columns)] = np.nan
        return columns.T

    def is_forbidden(self, masked: np.ndarray) -> Any:
        forbidden = np.zeros(masked.shape[:-1], dtype=bool)
        for clause in self.forbidden:
            forbidden = forbidden | clause.holds(masked.T)
        return forbidden

    def config(self, point: np.ndarray) -> Config:
        """Return the plain Python value of each parameter that has a code in this point."""
        return {
            parameter.name: parameter.decode(code)
            for parameter, code in zip(self.parameters, point.tolist(), strict=True)
            if not math.isnan(code)
        }

    def configs(self, points: np.ndarray) -> list[Config]:
        return list(map(self.config, np.atleast_2d(points)))

    def walk(self, rng: np.random.Generator) -> Iterator[np.ndarray]:
        """Yield each legal masked point once; an active float takes only a few random values."""
        point = np.full(len(self.parameters), np.nan)
        stack = [iter(self.parameters[0].candidates(rng))]
        while stack:
            column = len(stack) - 1
            code = next(stack[-1], None)
            if code is None:
                point[column] = np.nan
                stack.pop()
                continue
            point[column] = code
            if self.is_forbidden(point):  # whatever the later columns hold
                continue
            if column == len(point) - 1:
                yield point.copy()
            elif self.is_active(column + 1, point):
                stack.append(iter(self.parameters[column + 1].candidates(rng)))
            else:
                stack.append(iter([np.nan]))
