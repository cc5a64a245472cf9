"""Evaluated configurations."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, fields, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
from ConfigSpace import ConfigurationSpace
from numpy.typing import ArrayLike

from mvela.core import checks
from mvela.core.penalties import is_penalty
from mvela.core.source import Source
from mvela.core.space import Config, Layout, Number
from mvela.core.space.encoding import encode_configs
from mvela.core.trial_columns import trial_columns, with_trial_columns
from mvela.core.trials import FINISHED, INFEASIBLE, PRUNED, UNUSABLE_RESULT, Trial, end_trial

if TYPE_CHECKING:
    import pandas as pd


class _FrozenConfig(dict[str, Any]):
    """A sample's configuration. Changing it would make the sample disagree with itself."""

    def _refuse(self, *arguments: Any, **keywords: Any) -> Any:
        raise TypeError("A sample's configuration cannot be changed; change dict(config) instead.")

    __setitem__ = __delitem__ = __ior__ = clear = pop = popitem = setdefault = update = _refuse

    def __reduce__(self) -> tuple[type, tuple[Config]]:
        return dict, (dict(self),)  # a copy is the caller's own


@dataclass(frozen=True, eq=False, repr=False)
class Sample:
    """The finished and failed trials of one space, in the order of evaluation, as arrays.

    Make one with `mvela.sample`, `mvela.read_trials` or `Sample.from_records`. A run's result has
    one as its `history`. `configs` lists the configurations, and `trials` the whole records.

    Attributes
    ----------
    layout : Layout
        The columns and rules of the space.
    points : ndarray of shape (n, parameters)
        A code for each parameter. An inactive one has its relaxed code, or NaN if unknown.
    values : ndarray of shape (n,)
        The objective's own values; NaN marks a failure, or a trial that breaks a constraint.
    records : tuple of Trial
        The rest of what is known about each trial. Read it through `trials`.
    maximize : bool
        Whether higher values are better.
    left_out : mapping
        How many rows of the source were not taken in, by reason.
    source : Source or None
        Where `read_trials` got the trials from.
    whole : Sample or None
        If pruned trials were left out, the sample that has them. Read it through `with_pruned`.
    other_objectives : tuple of str
        The metrics that its run traded off against the value, if it had several objectives.

    Examples
    --------
    >>> from ConfigSpace import ConfigurationSpace
    >>> space = ConfigurationSpace({"depth": (1, 8)})
    >>> sample = Sample.from_records(space, [{"depth": 2}, {"depth": 5}], [0.3, 0.1])
    >>> sample.configs, sample.values.tolist()
    ([{'depth': 2}, {'depth': 5}], [0.3, 0.1])
    >>> sample.head(1).to_frame()[["depth", "value"]].to_dict("records")
    [{'depth': 2, 'value': 0.3}]
    """

    layout: Layout
    points: np.ndarray
    values: np.ndarray
    records: tuple[Trial, ...]
    maximize: bool
    left_out: Mapping[str, int] = field(default_factory=dict)
    source: Source | None = None
    whole: "Sample | None" = None
    other_objectives: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        self.points.flags.writeable = self.values.flags.writeable = False

    def __getstate__(self) -> dict[str, Any]:
        """Without what is cached, which would be slow to send and would arrive unfrozen."""
        return {each.name: getattr(self, each.name) for each in fields(self)}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        self.__post_init__()

    @classmethod
    def from_records(
        cls,
        space: ConfigurationSpace,
        configs: "Iterable[Mapping[str, Any]] | pd.DataFrame",
        values: Iterable[Any],
        *,
        maximize: bool = False,
        metric: str | None = None,
    ) -> "Sample":
        """Make a sample from evaluations that were run elsewhere.

        Parameters
        ----------
        space : ConfigurationSpace
        configs : list of dict, or DataFrame
            One configuration for each value. Inactive parameters may be absent or blank.
        values : list of float or of dict
            None, NaN or infinity is a failed evaluation.
        maximize : bool
            Whether higher values are better.
        metric : str, optional
            The entry to analyse, if the values are dicts.

        Returns
        -------
        Sample

        Examples
        --------
        >>> from ConfigSpace import ConfigurationSpace
        >>> space = ConfigurationSpace({"depth": (1, 8), "loss": ["l1", "l2"]})
        >>> configs = [{"depth": 2, "loss": "l1"}, {"depth": 5, "loss": "l2"}]
        >>> Sample.from_records(space, configs, [0.3, None])
        Sample(2 trials, 1 failed, 2 parameters, minimize)
        """
        layout = Layout(space)
        if hasattr(configs, "columns"):
            configs = configs.astype(object).where(configs.notna(), None).to_dict("records")  # type: ignore[union-attr]
        points = encode_configs(layout, list(configs))
        trials = [_recorded_trial(row, value, metric) for row, value in enumerate(values)]
        if len(trials) != len(points):
            raise ValueError(f"There are {len(points)} configs but {len(trials)} values.")
        return cls.from_trials(layout, points, trials, checks.flag("maximize", maximize))

    @classmethod
    def from_trials(
        cls, layout: Layout, points: ArrayLike, trials: Sequence[Trial], maximize: bool
    ) -> "Sample":
        """Assemble a sample inside mvela. Users have `from_records`, which checks its input.

        Parameters
        ----------
        layout : Layout
        points : array of shape (n, parameters)
            Legal points. They stand for the trials' configurations, which are not read.
        trials : list of Trial
        maximize : bool

        Returns
        -------
        Sample
        """
        matrix = np.array(points, dtype=float).reshape(len(trials), len(layout.names))
        values = np.array([t.value if t.feasible else np.nan for t in trials], dtype=float)
        return cls(layout, matrix, values, tuple(trials), maximize)

    def head(self, n: int) -> "Sample":
        """Keep the start of the sample.

        Parameters
        ----------
        n : int
            The number of trials.

        Returns
        -------
        Sample
        """
        return self.take(slice(n))

    def take(self, rows: Any) -> "Sample":
        """Keep some of the trials.

        Parameters
        ----------
        rows : array of int, array of bool or slice
            Their indices, or a mask with one entry for each trial.

        Returns
        -------
        Sample
            It has no `source`.
        """
        kept = np.arange(len(self))[rows]
        records = tuple(self.records[row] for row in kept)
        arrays = self.layout, self.points[kept], self.values[kept]
        return Sample(*arrays, records, self.maximize, other_objectives=self.other_objectives)

    def without_pruned(self) -> "Sample":
        """Leave out the trials that were cut short, since they have no final value.

        Returns
        -------
        Sample
            It counts them in `left_out`, and `with_pruned` brings them back.
        """
        pruned = np.array([trial.state == PRUNED for trial in self.records], dtype=bool)
        if not pruned.any():
            return self
        left_out = {**self.left_out, PRUNED: int(pruned.sum())}
        return replace(self.take(~pruned), left_out=left_out, whole=self)

    def with_pruned(self) -> "Sample":
        """Bring back the trials that were cut short, with their learning curves.

        Returns
        -------
        Sample
            All trials in their order. A pruned one has the value NaN, so do not analyse this.
        """
        return self if self.whole is None else self.whole

    @property
    def space(self) -> ConfigurationSpace:
        """The search space that the trials lie in."""
        return self.layout.space

    @cached_property
    def masked(self) -> np.ndarray:
        """The points with NaN for every inactive parameter."""
        masked = self.layout.mask(self.points)
        masked.flags.writeable = False
        return masked

    @property
    def configs(self) -> list[Config]:
        """The active values of each trial, as dicts that cannot be changed."""
        return list(self._configs)

    @cached_property
    def _configs(self) -> tuple[Config, ...]:
        return tuple(map(_FrozenConfig, self.layout.configs(self.masked)))

    @cached_property
    def trials(self) -> list[Trial]:
        """A copy of each trial's whole record, with its metrics."""
        trials = [record.copy() for record in self.records]
        for trial, point, value in zip(trials, self.masked, self.values.tolist(), strict=True):
            trial.config, trial.value = (
                self.layout.config(point),
                value if trial.feasible else trial.value,
            )
        return trials

    @cached_property
    def errors(self) -> tuple[str | None, ...]:
        """The traceback or the cause of each trial that `failed` marks, and None for any other."""
        return tuple(INFEASIBLE if _is_infeasible(t) else t.error for t in self.records)

    @cached_property
    def proposers(self) -> tuple[str, ...]:
        """The design method or solver behind each trial."""
        return tuple(trial.proposer for trial in self.records)

    @property
    def seconds(self) -> np.ndarray:
        """Each trial's time in the objective; NaN if it is unknown."""
        return np.array([trial.seconds for trial in self.records], dtype=float)

    @property
    def costs(self) -> np.ndarray:
        """The values, signed so that lower is better."""
        return -self.values if self.maximize else self.values

    @property
    def failed(self) -> np.ndarray:
        """Whether each trial lacks a usable value: it failed, or it breaks a constraint."""
        return np.isnan(self.values)

    @property
    def penalized(self) -> np.ndarray:
        """Whether each value is a penalty, such as 1e10, which is analysed as a failure."""
        return is_penalty(self.costs)

    def without_penalties(self) -> "Sample":
        """Turn each penalty into a failure, as solvers, features and findings do.

        Returns
        -------
        Sample
            The same trials, with NaN for the values that `penalized` marks.
        """
        if not (penalized := self.penalized).any():
            return self
        if source := self.source:
            pairs = zip(source.runs, penalized, strict=True)
            runs = tuple((np.nan,) if is_dropped else values for values, is_dropped in pairs)
            source = replace(source, runs=runs)
        return replace(self, values=np.where(penalized, np.nan, self.values), source=source)

    def __len__(self) -> int:
        return len(self.values)

    def __repr__(self) -> str:
        infeasible = sum(map(_is_infeasible, self.records))
        others = f"{infeasible} infeasible, " if infeasible else ""
        if pruned := sum(trial.state == PRUNED for trial in self.records):
            others += f"{pruned} pruned, "
        return (
            f"Sample({len(self)} trials, {self.failed.sum() - infeasible - pruned} failed, {others}"
            f"{len(self.layout.names)} parameters, {'maximize' if self.maximize else 'minimize'})"
        )

    def _repr_html_(self) -> str:
        return f"<p>{self!r}</p>{self.to_frame().to_html(max_rows=10, max_cols=20, na_rep='')}"

    def to_frame(self) -> "pd.DataFrame":
        """Make a table with one row a trial.

        Returns
        -------
        DataFrame
            A column for each parameter; then `value`, `error`, `seconds` and `proposer`; then each
            metric as `metrics.<name>`. Where they say something there are also `feasible`, and
            `state` with `budget_used`. Inactive cells are NaN, and the choice None stays None. If
            a parameter has taken a name, the trial's own column gets the prefix `trial_`.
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
        kept = [trial.feasible for trial in self.records]
        values = {"value": np.where(kept, self.values, [trial.value for trial in self.records])}
        return with_trial_columns(pd.DataFrame(columns), trial_columns(self.records) | values)


def _is_infeasible(trial: Trial) -> bool:
    return trial.state == FINISHED and not trial.feasible


def _recorded_trial(row: int, value: Any, metric: str | None) -> Trial:
    try:
        result = value if value is None or isinstance(value, Mapping) else float(value)
    except (TypeError, ValueError):
        raise ValueError(
            f"Row {row}: the value {value!r} is not a number; use None or NaN for a failure."
        ) from None
    trial = end_trial(Trial(row, {}), result, metric)
    if UNUSABLE_RESULT in (trial.error or ""):
        raise ValueError(f"Row {row}: {trial.error}")
    return trial
