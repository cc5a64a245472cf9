"""Calls to an objective that record a failure instead of raising it.

Worker processes import this and little else, so that they start quickly.
"""

import math
import time
import traceback
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np


class Outcome(NamedTuple):
    """What one evaluation gave. A failure has the value NaN and an error."""

    value: float
    error: str | None = None
    seconds: float = math.nan

    @classmethod
    def of(cls, returned: Any, seconds: float = math.nan) -> "Outcome":
        """Judge what an objective returned or raised: only one finite number is a success."""
        if isinstance(returned, float) and math.isfinite(returned):
            # The usual case, without the named tuple's constructor: some sets make a million calls.
            return tuple.__new__(cls, (float(returned), None, seconds))
        if isinstance(returned, BaseException):
            return cls(math.nan, "".join(traceback.format_exception(returned)), seconds)
        try:
            value = float(returned.item() if isinstance(returned, np.ndarray) else returned)
        except (TypeError, ValueError, OverflowError):
            value = math.nan
        if math.isfinite(value):
            return cls(value, None, seconds)
        return cls(math.nan, f"The value {returned!r} is not a finite number.", seconds)


def evaluate_one(objective: Callable[[Any], Any], vectorized: bool, config: dict) -> Outcome:
    started = time.perf_counter()
    try:
        value = call_batch(objective, [config])[0] if vectorized else objective(config)
    except Exception as error:
        value = error
    return Outcome.of(value, time.perf_counter() - started)


def call_batch(objective: Callable[[Any], Any], configs: list[dict]) -> list[Any]:
    values = np.ravel(objective(configs)).tolist()
    if len(values) != len(configs):
        raise ValueError(
            f"The vectorized objective gave {len(values)} values for {len(configs)} configurations."
        )
    return values
