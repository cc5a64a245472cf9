"""Users' own feature sets: functions from `(X, y)` to a dict of numbers."""

import math
from collections.abc import Callable, Mapping
from numbers import Real
from typing import Any

import numpy as np

from mvela.features.result import Values

SetFunction = Callable[[np.ndarray, np.ndarray], Mapping[str, float]]

# It stands for a set's keys where they are not known: before a call, and after one that failed.
UNKNOWN_KEYS = "*"


def placeholder_for(name: str) -> str:
    """Return "my_set.*" for the set "my_set", or for any of its features."""
    return f"{name.partition('.')[0]}.{UNKNOWN_KEYS}"


def call_own_set(function: SetFunction, X: np.ndarray, y: np.ndarray) -> Values:
    """Return each key's value, or the reason why it has none. The function gets copies."""
    try:
        found = function(X.copy(), y.copy())
        if isinstance(found, Mapping) and found:
            return {str(key): _number_or_reason(value) for key, value in found.items()}
        reason = f"the set returned {found!r:.60}, not a dict of numbers"
    except Exception as error:  # a fault in one set must not cost the features of the others
        reason = f"the set raised {type(error).__name__}: {error}"
    return {UNKNOWN_KEYS: reason}


def _number_or_reason(value: Any) -> float | str:
    if isinstance(value, np.ndarray | np.generic) and value.ndim == 0:
        value = value.item()
    if isinstance(value, Real) and not math.isnan(value):
        return float(value)
    return f"the set returned {value!r:.60}, which is not a number"
