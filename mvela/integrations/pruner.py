"""An Optuna pruner that follows mvela's policy."""

import math
import threading
from typing import Any

import optuna
from optuna.trial import FrozenTrial

from mvela.core import checks
from mvela.core.goal import Goal
from mvela.core.trials import Trial
from mvela.integrations.study_results import StudyResults
from mvela.optimizer.pruning import make_pruner
from mvela.optimizer.supervision import Supervisor


class MvelaPruner(optuna.pruners.BasePruner):
    """An Optuna pruner that cuts trials short as `mvela.optimize` does.

    It works with any sampler. Beside it, `MvelaSampler` also learns from the pruned trials' curves.
    Steps are counted as they are reported, so every trial should report at the same ones. The
    longest complete trial shows what a full training is, and nothing is pruned before there is one.
    A trial that reports NaN or infinity is always pruned.

    Parameters
    ----------
    first_step : int
        No trial is pruned before it has made so many reports.
    seed : int
        For a policy that draws random numbers.

    Examples
    --------
    >>> import optuna
    >>> from mvela.integrations import MvelaSampler
    >>> def train(trial):
    ...     x = trial.suggest_float("x", -9, 9)
    ...     for epoch in range(9):
    ...         trial.report(loss := x**2 + 1 / (epoch + 1), epoch)
    ...         if trial.should_prune():
    ...             raise optuna.TrialPruned
    ...     return loss
    >>> study = optuna.create_study(sampler=MvelaSampler(seed=0), pruner=MvelaPruner())
    >>> study.optimize(train, n_trials=40)
    >>> round(study.best_params["x"]), "PRUNED" in {trial.state.name for trial in study.trials}
    (0, True)
    """

    def __init__(self, first_step: int = 1, *, seed: int = 0) -> None:
        self.first_step = checks.whole_number("first_step", first_step, 1)
        self._seed = checks.whole_number("seed", seed, 0)
        self._lock = threading.Lock()
        self._judges: dict[str, _StudyJudge] = {}

    def prune(self, study: optuna.Study, trial: FrozenTrial) -> bool:
        trials = study.get_trials(deepcopy=False)
        with self._lock:
            judge = self._judges.get(study.study_name)
            if judge is None or judge.began != trials[0].datetime_start:  # a new study of that name
                judge = _StudyJudge(study, trials[0].datetime_start, self.first_step, self._seed)
                self._judges[study.study_name] = judge
            judge.follow(trials)
            return judge.should_stop(trial)

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_lock": None, "_judges": {}}  # the study has all that is needed

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state, _lock=threading.Lock())


class _StudyJudge:
    """The policy for one study. It starts anew when the trials reveal another goal."""

    def __init__(self, study: optuna.Study, began: Any, first_step: int, seed: int) -> None:
        self.began, self._seed = began, seed
        self._results, self._goal = StudyResults(study, first_step), Goal()
        self._supervisor = Supervisor(None, None)

    def follow(self, trials: list[FrozenTrial]) -> None:
        new = [t for t in trials if t.number not in self._results and t.state.is_finished()]
        if not new:
            return
        for trial in new:
            self._results.add(trial)
        if (goal := Goal.of(**self._results.goal_arguments())) != self._goal:
            self._goal, new = goal, [trial for trial in trials if trial.number in self._results]
            self._supervisor = Supervisor(None, make_pruner("auto", goal, None, self._seed))
        for trial in new:
            record = Trial(trial.number, trial.params)
            self._supervisor.ended(self._results.fill(record, trial.number, goal))

    def should_stop(self, trial: FrozenTrial) -> bool:
        curve, fidelity = self._results.curve_of(trial), self._goal.fidelity
        if curve and not math.isfinite(curve[-1][1]):
            return True
        if not (fidelity and 0 < len(curve) < fidelity.highest):
            return False
        finite = tuple(step for step in curve if math.isfinite(step[1]))
        record = Trial(
            trial.number, trial.params, intermediate_values=finite, fidelity=curve[-1][0]
        )
        record.budget_used = len(curve) / fidelity.highest
        return not self._supervisor.may_go_on(record, restarts=False)
