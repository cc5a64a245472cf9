"""Feature values, with the reason for each that is undefined."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any

# What a set returns for each feature: its value, or the reason why it has none.
Values = dict[str, float | str]

CONSTANT_Y = "y is constant"


class Undefined(Exception):
    """Raised by a set when none of its features has a value. The message is the reason."""


def ratio(numerator: float, denominator: float, reason: str) -> float | str:
    return numerator / denominator if denominator else reason


@dataclass(frozen=True, eq=False)
class Features(Mapping[str, float]):
    """A read-only mapping from feature names to values.

    Attributes
    ----------
    undefined : dict
        The reason for each value that is NaN.
    provenance : dict
        What the values rest on: the number of `rows` and `columns`; from `analyze` also the
        `failed` trials and any `penalties` left out, the `encoding`, and the treatment of
        `inactive` values. Sets that call the objective add their `evaluations` by set, the number
        of `failed_evaluations`, and which of them were `capped`.
    history : Sample, (X, y) or None
        The evaluations that those sets made: a `Sample` from `analyze`, arrays from `compute`.
    details : dict
        By set, the curves, cells, trees and networks that `mvela.report` plots.

    Examples
    --------
    >>> from mvela.features import compute
    >>> found = compute([[0.0], [0.5], [1.0]], [1.0, 1.0, 1.0], "ela_distr.skewness")
    >>> dict(found), found.undefined
    ({'ela_distr.skewness': nan}, {'ela_distr.skewness': 'y is constant'})
    """

    _values: dict[str, float]
    undefined: dict[str, str] = field(repr=False)
    provenance: dict[str, Any]
    history: Any = None
    details: dict[str, Any] = field(default_factory=dict)

    def __getitem__(self, name: str) -> float:
        return self._values[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._values)

    def __len__(self) -> int:
        return len(self._values)

    def __repr__(self) -> str:
        width = max(map(len, self), default=0)
        lines = [
            f"  {name:<{width}}  "
            + (f"undefined: {self.undefined[name]}" if name in self.undefined else f"{value:.6g}")
            for name, value in self.items()
        ]
        about = ", ".join(f"{key}={value!r}" for key, value in self.provenance.items())
        return "\n".join([f"Features({about})", *lines])
