"""Evaluated configurations."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from operator import itemgetter
from typing import TYPE_CHECKING, Any

import numpy as np
from ConfigSpace import ConfigurationSpace

from mvela.core import checks
from mvela.core.evaluation import Outcome
from mvela.core.space import Config, Layout, Number
from mvela.core.space.encoding import encode_configs

if TYPE_CHECKING:
    import pandas as pd

MAX_FAILURES_WITHOUT_SUCCESS = 25


@dataclass(frozen=True, eq=False, repr=False)
class Source:
    """What `read_trials` found, beyond the trials themselves.

    Attributes
    ----------
    name, kind, objective : str
        The file, its format, and the objective's name in it.
    space : {"given", "stored", "inferred"}
    rows : int
        The number of runs in the source: the sample's trials plus all that `left_out` counts.
    labels : tuple of str
        What the source calls each trial, such as "trial 7" or "line 9".
    runs : tuple of tuple of float
        For each trial, the values that were averaged into it.
    ignored : mapping
        Why each unused column is no parameter.
    notes : tuple of str
        What had to be decided in reading.
    """

    name: str
    kind: str
    objective: str
    space: str
    rows: int
    labels: tuple[str, ...]
    runs: tuple[tuple[float, ...], ...]
    ignored: Mapping[str, str]
    notes: tuple[str, ...]

    def __repr__(self) -> str:
        return f"Source({self.name!r}, {self.kind}, {self.rows} rows, {self.space} space)"


@dataclass(frozen=True, eq=False, repr=False)
class Sample:
    """Evaluated configurations of one space, in the order of evaluation.

    Make one with `mvela.sample`, `mvela.read_trials` or `Sample.from_records`.

    Attributes
    ----------
    points : ndarray of shape (n, parameters)
        A code for each parameter. An inactive one has its relaxed code, or NaN if unknown.
    values : ndarray of shape (n,)
        The objective's own values; NaN marks a failure.
    maximize : bool
    errors : tuple of str or None
        For each failure, its traceback or cause.
    seconds : ndarray of shape (n,)
        The time in the objective; NaN if unknown.
    proposers : tuple of str
        The design method or solver behind each trial.
    left_out : mapping
        How many rows of the source were not taken in, by reason.
    source : Source or None
        Where `read_trials` got the trials from.
    """

    layout: Layout
    points: np.ndarray
    values: np.ndarray
    maximize: bool
    errors: tuple[str | None, ...]
    seconds: np.ndarray
    proposers: tuple[str, ...]
    left_out: Mapping[str, int] = field(default_factory=dict)
    source: Source | None = None

    def __post_init__(self) -> None:
        for array in (self.points, self.values, self.seconds):
            array.flags.writeable = False

    @classmethod
    def from_records(
        cls,
        space: ConfigurationSpace,
        configs: "Iterable[Mapping[str, Any]] | pd.DataFrame",
        values: Iterable[Any],
        *,
        maximize: bool = False,
    ) -> "Sample":
        """Make a sample from evaluations that were run elsewhere.

        `configs` holds one dict, or one DataFrame row, for each value. Inactive parameters may be
        absent or blank. A value of None, NaN or infinity is a failed evaluation.

        >>> space = ConfigurationSpace({"depth": (1, 8), "loss": ["l1", "l2"]})
        >>> configs = [{"depth": 2, "loss": "l1"}, {"depth": 5, "loss": "l2"}]
        >>> Sample.from_records(space, configs, [0.3, None])
        Sample(2 trials, 1 failed, 2 parameters, minimize)
        """
        layout = Layout(space)
        if hasattr(configs, "columns"):
            configs = configs.astype(object).where(configs.notna(), None).to_dict("records")  # type: ignore[union-attr]
        points = encode_configs(layout, list(configs))
        outcomes = [Outcome.of(_number(row, value)) for row, value in enumerate(values)]
        if len(outcomes) != len(points):
            raise ValueError(f"There are {len(points)} configs but {len(outcomes)} values.")
        maximize = checks.flag("maximize", maximize)
        return cls.from_outcomes(layout, points, outcomes, ["records"] * len(points), maximize)

    @classmethod
    def from_outcomes(
        cls,
        layout: Layout,
        points: Sequence[np.ndarray] | np.ndarray,
        outcomes: Sequence[Outcome],
        proposers: Sequence[str],
        maximize: bool,
    ) -> "Sample":
        """Assemble a sample from points that are known to be legal."""
        values, errors, seconds = (tuple(map(itemgetter(i), outcomes)) for i in range(3))
        return cls(
            layout=layout,
            points=np.array(points, dtype=float).reshape(len(outcomes), len(layout.names)),
            values=np.array(values, dtype=float),
            maximize=maximize,
            errors=errors,
            seconds=np.array(seconds, dtype=float),
            proposers=tuple(proposers),
        )

    def head(self, n: int) -> "Sample":
        """Return the first `n` trials."""
        return self.take(np.arange(len(self))[:n])

    def take(self, rows: np.ndarray) -> "Sample":
        """Return the trials with these indices, as a sample without a source."""
        return Sample(
            self.layout,
            self.points[rows],
            self.values[rows],
            self.maximize,
            tuple(self.errors[row] for row in rows),
            self.seconds[rows],
            tuple(self.proposers[row] for row in rows),
        )

    def in_layout(self, layout: Layout) -> "Sample":
        """Return the same trials in another space that contains them, such as a wider one."""
        if layout is self.layout:
            return self
        # Codes mean nothing across spaces, so go through the values, relaxed ones included.
        points = encode_configs(layout, self.layout.configs(self.points))
        return replace(self, layout=layout, points=points)

    @property
    def space(self) -> ConfigurationSpace:
        return self.layout.space

    @cached_property
    def masked(self) -> np.ndarray:
        """The points with NaN for every inactive parameter."""
        masked = self.layout.mask(self.points)
        masked.flags.writeable = False
        return masked

    @cached_property
    def configs(self) -> list[Config]:
        """The active values of each trial."""
        return self.layout.configs(self.masked)

    @property
    def costs(self) -> np.ndarray:
        """The values, signed so that lower is better."""
        return -self.values if self.maximize else self.values

    @property
    def failed(self) -> np.ndarray:
        """Whether each trial failed."""
        return np.isnan(self.values)

    def __len__(self) -> int:
        return len(self.values)

    def __repr__(self) -> str:
        return (
            f"Sample({len(self)} trials, {self.failed.sum()} failed, "
            f"{len(self.layout.names)} parameters, {'maximize' if self.maximize else 'minimize'})"
        )

    def _repr_html_(self) -> str:
        return f"<p>{self!r}</p>{self.to_frame().to_html(max_rows=10, max_cols=20, na_rep='')}"

    def to_frame(self) -> "pd.DataFrame":
        """Return a column for each parameter, then `value`, `error`, `seconds` and `proposer`.

        Inactive cells are NaN, and the choice None stays None. If a parameter bears one of those
        four names, the trial's own column gets the prefix `trial_`.
        """
        import pandas as pd

        columns = {}
        for parameter, codes in zip(self.layout.parameters, self.masked.T, strict=True):
            if isinstance(parameter, Number):
                whole = parameter.integer and not np.isnan(codes).any()
                columns[parameter.name] = pd.Series(codes.astype(int if whole else float))
            else:
                cells = [config.get(parameter.name, np.nan) for config in self.configs]
                columns[parameter.name] = pd.Series(cells, dtype=object)
        trials = {
            "value": self.values,
            "error": [error or np.nan for error in self.errors],
            "seconds": self.seconds,
            "proposer": self.proposers,
        }
        return with_trial_columns(pd.DataFrame(columns), trials)


def with_trial_columns(table: "pd.DataFrame", columns: Mapping[str, Any]) -> "pd.DataFrame":
    """Add columns to a table of parameters, with the prefix `trial_` where a name is taken."""
    table = table.copy()
    for name, column in columns.items():
        while name in table:
            name = f"trial_{name}"
        table[name] = column
    return table


def _number(row: int, value: Any) -> float:
    try:
        return np.nan if value is None else float(value)
    except (TypeError, ValueError):
        raise ValueError(
            f"Row {row}: the value {value!r} is not a number; use None or NaN for a failure."
        ) from None


class AllFailedError(RuntimeError):
    """No evaluation succeeded. The attribute `history` holds the failed trials."""

    def __init__(self, history: Sample) -> None:
        super().__init__(history)
        self.history = history

    def __str__(self) -> str:
        return (
            f"All {len(self.history)} evaluations failed. "
            f"The first, at {self.history.configs[0]}:\n{self.history.errors[0]}"
        )
