"""1 and 1.0 as two choices, for a parameter such as scikit-learn's `max_features`.

There, 1 is one feature and 1.0 is all of them. Python calls the two equal, so neither a set nor
ConfigSpace could hold both. These numbers act as any others, but equal only those of their type.
"""

from collections.abc import Collection
from typing import Any


class TypedInt(int):
    __hash__ = int.__hash__

    def __eq__(self, other: object) -> bool:
        return not isinstance(other, float) and int(self) == other

    def __ne__(self, other: object) -> bool:
        return not self == other


class TypedFloat(float):
    __hash__ = float.__hash__

    def __eq__(self, other: object) -> bool:
        return not isinstance(other, int) and float(self) == other

    def __ne__(self, other: object) -> bool:
        return not self == other


TypedNumber = TypedInt | TypedFloat
_TYPED = {int: TypedInt, float: TypedFloat}


def twins_in(values: Collection[Any]) -> set[int]:
    """The numbers that occur both as an int and as a float."""
    floats = {value for value in values if type(value) is float}
    return {value for value in values if type(value) is int and value in floats}


def typed(value: Any, twins: Collection[int]) -> Any:
    """Make a value differ from its twin of the other type, if it has one."""
    return _TYPED[type(value)](value) if type(value) in _TYPED and value in twins else value
