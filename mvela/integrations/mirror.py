"""An `Optimizer` kept in step with an Optuna study, whose space may show only bit by bit."""

import math
from statistics import median
from typing import Any

import optuna
from ConfigSpace import ConfigurationSpace
from optuna.trial import FrozenTrial, TrialState

from mvela.core.samples import Sample
from mvela.core.space import Config, Layout
from mvela.core.space.encoding import points_and_faults
from mvela.core.trials import FAILED, FINISHED, Trial
from mvela.optimizer.loop import Optimizer
from mvela.readers.cells import plain
from mvela.readers.inference import SWITCH, infer_space
from mvela.readers.optuna import declared_ranges
from mvela.readers.runs import Log

_ENDED = (TrialState.COMPLETE, TrialState.PRUNED, TrialState.FAIL)
_GROWTH = 1.1  # of the study, before a space that may be improved is inferred again


class StudyMirror:
    """The study is the record. The optimizer is built anew from it whenever the space changes."""

    def __init__(
        self,
        study: optuna.Study,
        space: ConfigurationSpace | None,
        budget: int | None,
        options: dict[str, Any],
    ) -> None:
        self._user_space, self._budget, self._options = space, budget, options
        self._sign = -1 if study.direction == optuna.study.StudyDirection.MAXIMIZE else 1
        self._layout = None if space is None else Layout(space)
        self._optimizer: Optimizer | None = None
        self._ended: dict[int, tuple[FrozenTrial, float]] = {}  # with their costs
        self._completed: list[float] = []
        self._proposals: dict[int, Config] = {}
        self._asked: dict[int, Trial] = {}
        self._started: dict[int, Any] = {}
        self._ranges: set[tuple[str, str]] = set()
        self._may_be_incomplete, self._inferred_at = False, 0

    def is_same_study(self, trial: FrozenTrial) -> bool:
        """False for a new study under an old name, whose numbers start again."""
        started = self._started.setdefault(trial.number, trial.datetime_start)
        return trial.number not in self._ended and started == trial.datetime_start

    def proposal(self, study: optuna.Study, trial: FrozenTrial, seed: int) -> Config:
        """The values for a running trial. They are empty where chance has to serve."""
        if trial.number not in self._proposals:
            self._catch_up(study)
            enqueued = trial.system_attrs.get("fixed_params")
            asked = None if enqueued else self._ask(seed)
            if asked:
                self._asked[trial.number] = asked
            self._proposals[trial.number] = asked.config if asked else {}
        return self._proposals[trial.number]

    def _catch_up(self, study: optuna.Study) -> None:
        for trial in study.get_trials(deepcopy=False, states=_ENDED):
            if trial.number not in self._ended:
                self._proposals.pop(trial.number, None)
                self._ended[trial.number] = trial, (cost := self._cost(trial))
                self._tell(trial, cost)
        grown = len(self._ended) > _GROWTH * self._inferred_at
        if self._user_space is None and self._may_be_incomplete and grown:
            self._layout = self._optimizer = None

    def _cost(self, trial: FrozenTrial) -> float:
        """A pruned trial counts as its last report, but as no better than the median result."""
        if trial.state == TrialState.COMPLETE:
            self._completed.append(self._sign * trial.values[0])
            return self._completed[-1]
        if trial.state == TrialState.PRUNED and trial.last_step is not None and self._completed:
            last = self._sign * trial.intermediate_values[trial.last_step]
            return max(last, median(self._completed))
        return math.nan

    def _tell(self, trial: FrozenTrial, cost: float) -> None:
        asked = self._asked.pop(trial.number, None)
        if self._optimizer is None:
            return
        [config] = self._as_configs([trial])
        if config is None and self._user_space is None and math.isfinite(cost) and trial.params:
            self._layout = self._optimizer = None
            return
        self._may_be_incomplete |= not self._ranges.issuperset(_ranges_of(trial))
        # A proposal that the objective could not take as it was still led to this value. Unless
        # it is told so, it would be made again and again.
        if asked:
            self._optimizer.tell(asked, cost)
        if config is not None and not (asked and asked.config == config):
            self._optimizer.add(config, cost)

    def _ask(self, seed: int) -> Trial | None:
        if self._optimizer is None or self._optimizer.stop_reason == "budget":
            self._optimizer = self._build(seed)
        return self._optimizer.ask() if self._optimizer else None

    def _build(self, seed: int) -> Optimizer | None:
        self._asked.clear()
        self._layout = self._layout or self._inferred()
        if self._layout is None:
            return None
        ended = list(self._ended.values())
        configs = self._as_configs([trial for trial, _ in ended])
        known = [(c, cost) for c, (_, cost) in zip(configs, ended, strict=True) if c is not None]
        space = self._layout.space
        start = Sample.from_records(space, [c for c, _ in known], [cost for _, cost in known])
        left = max((self._budget or 0) - len(ended), 0) or None
        return Optimizer(space, left, warm_start=start, seed=seed, **self._options)

    def _inferred(self) -> Layout | None:
        trials = [trial for trial, _ in self._ended.values()]
        runs = [
            Trial(trial.number, _params(trial), FINISHED if math.isfinite(cost) else FAILED, cost)
            for trial, cost in self._ended.values()
            if trial.params
        ]
        if not any(run.state == FINISHED for run in runs):
            return None
        layout = Layout(infer_space(Log("", "", False, runs, declared=declared_ranges(trials))))
        self._ranges = {entry for trial in trials for entry in _ranges_of(trial)}
        self._may_be_incomplete = bool(_switches(layout))
        self._inferred_at = len(trials)
        return layout

    def _as_configs(self, trials: list[FrozenTrial]) -> list[Config | None]:
        """Each trial as a configuration of the space, or None if the space does not explain it."""
        assert self._layout is not None
        layout, drawn = self._layout, [_params(trial) for trial in trials]
        switches = _switches(layout)
        rows = [own | {switch: name in own for switch, name in switches.items()} for own in drawn]
        points, faults = points_and_faults(layout, rows)
        configs = layout.configs(layout.mask(points))
        return [
            config
            if row not in faults and (self._user_space is not None or config.keys() >= own.keys())
            else None
            for row, (config, own) in enumerate(zip(configs, drawn, strict=True))
        ]


def _switches(layout: Layout) -> dict[str, str]:
    """Each parent that stands in for an unknown condition, with its child."""
    return {SWITCH.format(n): n for n in layout.names if SWITCH.format(n) in layout.space}


def _params(trial: FrozenTrial) -> Config:
    return {name: plain(value) for name, value in trial.params.items()}


def _ranges_of(trial: FrozenTrial) -> list[tuple[str, str]]:
    return [(name, repr(distribution)) for name, distribution in trial.distributions.items()]
