"""A copy of the user's space that SMAC can work on.

Choices become their indices, because SMAC hashes and serialises values. Inclusive comparisons
become strict ones, because ConfigSpace inverts one of them and prints from the other.
"""

import copy
import operator
from typing import Any

import ConfigSpace as cs
import numpy as np

from mvela.core.space import Layout, Number, Parameter
from mvela.core.space.rules import OPERATORS, Comparison, Junction, Rule

_STRICT = {operator.le: operator.lt, operator.ge: operator.gt}


def _types_by_operator(*bases: type) -> dict[Any, type]:
    return {compare: kind for kind, compare in OPERATORS.items() if issubclass(kind, bases)}


_CONDITIONS = _types_by_operator(cs.conditions.Condition, cs.conditions.Conjunction)
_CLAUSES = _types_by_operator(cs.forbidden.ForbiddenClause, cs.forbidden.ForbiddenConjunction)
_RELATIONS = _types_by_operator(cs.forbidden.ForbiddenRelation)


class StandIn:
    """The copy, in `space`, and the translation between its configurations and points."""

    def __init__(self, layout: Layout) -> None:
        self._layout = layout
        self._copies = [
            _copy(parameter, conditional=column in layout.conditions)
            for column, parameter in enumerate(layout.parameters)
        ]
        self.space = cs.ConfigurationSpace()
        self.space.add(self._copies)
        self.space.add([self._condition(c, rule) for c, rule in layout.conditions.items()])
        clauses = [
            clause for rule in layout.forbidden if (clause := self._clause(rule)) is not None
        ]
        if len(clauses) > len(self._copies):
            # ConfigSpace oversamples by the square of the number of clauses a parameter.
            clauses = [cs.forbidden.ForbiddenOrConjunction(*clauses)]
        self.space.add(clauses)
        self._places = [self.space.index_of[name] for name in layout.names]

    def point(self, configuration: cs.Configuration) -> np.ndarray:
        point = configuration.get_array()[self._places]
        for column in self._numbers_in(point):
            point[column] = self._copies[column].to_value(point[column])
        return point

    def configuration(self, point: np.ndarray) -> cs.Configuration:
        masked = self._layout.mask(point)
        for column in self._numbers_in(masked):
            masked[column] = self._copies[column].to_vector(masked[column])
        vector = np.empty_like(masked)
        vector[self._places] = masked
        return cs.Configuration(self.space, vector=vector)

    def _numbers_in(self, point: np.ndarray) -> list[int]:
        active = np.flatnonzero(~np.isnan(point))
        return [c for c in active.tolist() if isinstance(self._layout.parameters[c], Number)]

    def _value(self, rule: Comparison) -> float:
        parameter = self._layout.parameters[rule.column]
        return parameter.decode(rule.code) if isinstance(parameter, Number) else int(rule.code)

    def _condition(self, child: int, rule: Any) -> Any:
        if isinstance(rule, Comparison):
            pair = self._copies[child], self._copies[rule.column]
            return _CONDITIONS[rule.compare](*pair, self._value(rule))
        parts = [self._condition(child, part) for part in rule.parts]
        return _CONDITIONS[rule.join](*parts) if len(parts) > 1 else parts[0]

    def _clause(self, rule: Rule) -> Any:
        """Translate a forbidden clause, or give None for one that only the loop can enforce."""
        if isinstance(rule, Junction):
            parts = [self._clause(part) for part in rule.parts]
            if any(part is None for part in parts):
                return None
            return _CLAUSES[rule.join](*parts) if len(parts) > 1 else parts[0]
        if not isinstance(rule, Comparison):
            if not all(isinstance(parameter, Number) for parameter in rule.parameters):
                return None
            return _RELATIONS[rule.compare](*(self._copies[column] for column in rule.columns))
        if rule.compare in _STRICT:
            either = (_STRICT[rule.compare], operator.eq)
            parts = [Comparison(rule.column, compare, rule.code) for compare in either]
            return self._clause(Junction(operator.or_, tuple(parts)))
        return _CLAUSES[rule.compare](self._copies[rule.column], self._value(rule))


def _copy(parameter: Parameter, conditional: bool) -> Any:
    if isinstance(parameter, Number):
        # SMAC's forest refuses a prior on a parameter that can be inactive.
        return parameter.source.to_uniform() if conditional else copy.deepcopy(parameter.source)
    indices = list(range(parameter.size))
    default = int(parameter.encode(parameter.source.default_value))
    if parameter.ordered:
        return cs.OrdinalHyperparameter(parameter.name, indices, default)
    return cs.CategoricalHyperparameter(parameter.name, indices, default, weights=parameter.weights)
