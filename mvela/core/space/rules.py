"""Conditions and forbidden clauses, evaluated on codes.

A rule takes one masked point, or a masked matrix of shape (parameters, points). The outcomes are
those of ConfigSpace's validator: on an inactive parameter only "not equal" holds. ConfigSpace's
own matrix forms are not used, because its "less than or equal" clause is inverted there.
"""

import operator
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import reduce
from typing import Any

import numpy as np
from ConfigSpace import conditions, forbidden

from mvela.core.space.parameters import Number, Parameter

Operator = Callable[[Any, Any], Any]

OPERATORS: dict[type, Operator] = {
    conditions.EqualsCondition: operator.eq,
    conditions.NotEqualsCondition: operator.ne,
    conditions.LessThanCondition: operator.lt,
    conditions.GreaterThanCondition: operator.gt,
    conditions.AndConjunction: operator.and_,
    conditions.OrConjunction: operator.or_,
    forbidden.ForbiddenEqualsClause: operator.eq,
    forbidden.ForbiddenLessThanClause: operator.lt,
    forbidden.ForbiddenLessThanEqualsClause: operator.le,
    forbidden.ForbiddenGreaterThanClause: operator.gt,
    forbidden.ForbiddenGreaterThanEqualsClause: operator.ge,
    forbidden.ForbiddenEqualsRelation: operator.eq,
    forbidden.ForbiddenLessThanRelation: operator.lt,
    forbidden.ForbiddenLessThanEqualsRelation: operator.le,
    forbidden.ForbiddenGreaterThanRelation: operator.gt,
    forbidden.ForbiddenGreaterThanEqualsRelation: operator.ge,
    forbidden.ForbiddenAndConjunction: operator.and_,
    forbidden.ForbiddenOrConjunction: operator.or_,
}


@dataclass(frozen=True)
class Comparison:
    """A parameter's code against a fixed code, so ordinals compare by their declared rank."""

    column: int
    compare: Operator
    code: float

    def holds(self, columns: np.ndarray) -> Any:
        return self.compare(columns[self.column], self.code)


@dataclass(frozen=True)
class Relation:
    """The values of two parameters against each other."""

    columns: tuple[int, int]
    parameters: tuple[Parameter, Parameter]
    compare: Operator

    def holds(self, columns: np.ndarray) -> Any:
        left, right = (columns[column] for column in self.columns)
        if all(isinstance(parameter, Number) for parameter in self.parameters):
            return self.compare(left, right)
        active = ~np.isnan(left + right)
        return np.vectorize(self._values_compare, otypes=[bool])(active, left, right)

    def _values_compare(self, active: bool, left: float, right: float) -> bool:
        first, second = self.parameters
        return active and self.compare(first.decode(left), second.decode(right))


@dataclass(frozen=True)
class Junction:
    """Rules joined by "and" or by "or"."""

    join: Operator
    parts: tuple["Rule", ...]

    def holds(self, columns: np.ndarray) -> Any:
        return reduce(self.join, [part.holds(columns) for part in self.parts])


Rule = Comparison | Relation | Junction


def rule_from(source: Any, parameters: list[Parameter], column_of: Mapping[str, int]) -> Rule:
    """Translate a ConfigSpace condition or forbidden clause."""
    if isinstance(source, conditions.Conjunction | forbidden.ForbiddenConjunction):
        parts = tuple(rule_from(part, parameters, column_of) for part in source.components)
        return Junction(_operator_of(source), parts)
    if isinstance(source, forbidden.ForbiddenRelation):
        left, right = column_of[source.left.name], column_of[source.right.name]
        return Relation((left, right), (parameters[left], parameters[right]), _operator_of(source))
    subject = source.parent if isinstance(source, conditions.Condition) else source.hyperparameter
    column = column_of[subject.name]
    encode = parameters[column].encode
    if isinstance(source, conditions.InCondition | forbidden.ForbiddenInClause):
        if not source.values:
            raise ValueError(f"The rule {source} lists no values; add some or remove it.")
        codes = [encode(value) for value in source.values]
        return Junction(operator.or_, tuple(Comparison(column, operator.eq, c) for c in codes))
    return Comparison(column, _operator_of(source), encode(source.value))


def _operator_of(source: Any) -> Operator:
    if type(source) not in OPERATORS:
        raise TypeError(f"The rule {source} has the unknown type {type(source).__name__}.")
    return OPERATORS[type(source)]
