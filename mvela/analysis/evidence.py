"""The numbers behind a finding, their intervals and their place among reference problems."""

import json
import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike

HUGE = 1e100  # a penalty such as the largest float is cut to this, so that squares stay finite
RESAMPLES = 200
REFERENCE_FILE = Path(__file__).with_name("reference.json")
_TAILS = (0.025, 0.975)


@dataclass(frozen=True)
class Measure:
    """A number behind a finding, with its 95 % resampling interval.

    Attributes
    ----------
    name : str
        The feature, statistic or parameter that is measured.
    meaning : str
        What the number says, in a few words.
    value, low, high : float
        The number and the ends of its interval. Each is NaN where the data do not define it.
    place : float or None
        The share of the reference problems with a lower value, if they have this measure.
    biased : bool
        Whether the number is distorted because the trials cluster.

    Examples
    --------
    >>> share = Measure.from_draws("ties", "share of ties", 0.5, [0.4, 0.4, 0.5, 0.6, 0.6])
    >>> share.low, share.value, share.high
    (0.4, 0.5, 0.6)
    """

    name: str
    meaning: str
    value: float
    low: float
    high: float
    place: float | None = None
    biased: bool = False

    @classmethod
    def from_draws(cls, name: str, meaning: str, value: float, draws: ArrayLike) -> "Measure":
        """Make a measure whose interval spans the middle 95 % of resampled values.

        Parameters
        ----------
        name, meaning : str
            What is measured, and what the number says.
        value : float
            The number for the whole sample. The interval is widened to include it.
        draws : array
            The number for each resample.

        Returns
        -------
        Measure
        """
        low, high = np.quantile(np.asarray(draws, dtype=float), _TAILS).tolist()
        return cls(name, meaning, float(value), min(low, float(value)), max(high, float(value)))

    def placed(self, rows: int) -> "Measure":
        """Compare the value with those of the reference problems.

        Parameters
        ----------
        rows : int
            The number of trials, which chooses the size of the reference designs.

        Returns
        -------
        Measure
            A copy with its `place`, or this measure if the reference does not have it.
        """
        values = np.array(_reference()[reference_size(rows)].get(self.name, []))
        if len(values) == 0 or math.isnan(self.value):
            return self
        value = float(f"{self.value:.3g}")  # as the reference is stored, so that ties are ties
        return replace(self, place=float((values < value).mean() + (values == value).mean() / 2))


def bootstrap(
    statistic: Callable[[np.ndarray], ArrayLike], rows: int, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """Return a statistic of all row indices, and of each resample of them."""
    draws = [statistic(rng.integers(rows, size=rows)) for _ in range(RESAMPLES)]
    return np.asarray(statistic(np.arange(rows))), np.array(draws)


def share_of(name: str, meaning: str, flags: np.ndarray, rng: np.random.Generator) -> Measure:
    share = flags.mean()
    draws = rng.binomial(len(flags), share, RESAMPLES) / len(flags)
    return Measure.from_draws(name, meaning, share, draws)


def reference_size(rows: int) -> int:
    """Features depend on the number of trials, so compare with the nearest size of design."""
    return min(_reference(), key=lambda size: abs(math.log(size / max(rows, 1))))


@cache
def _reference() -> dict[int, dict[str, list[float]]]:
    sizes = json.loads(REFERENCE_FILE.read_text(encoding="utf-8"))
    return {int(size): measures for size, measures in sizes.items()}
