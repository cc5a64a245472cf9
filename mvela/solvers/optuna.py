"""Optuna's multivariate TPE, with its own handling of pruned trials, constraints and fronts."""

import warnings
from typing import Any

import numpy as np
import optuna
from ConfigSpace import ConfigurationSpace
from optuna import distributions
from optuna.trial import TrialState

from mvela.core.goal import PLAIN_GOAL, Goal
from mvela.core.space import Layout, Number, Parameter
from mvela.core.trials import FINISHED, PRUNED, Trial
from mvela.solvers.base import PointSolver, Proposal, silenced
from mvela.solvers.one_cost import total_violation

# The defaults of Optuna 5, so that Optuna 4 does the same.
_DEFAULTS: dict[str, Any] = {
    "multivariate": True,
    "constant_liar": True,
    "warn_independent_sampling": False,
}
_TOP_STEP = 1_000_000  # Optuna's steps are whole numbers, and levels need not be


class OptunaSolver(PointSolver):
    """Its options are the arguments of `optuna.samplers.TPESampler`, such as `n_startup_trials`."""

    def __init__(
        self,
        space: ConfigurationSpace,
        *,
        seed: int,
        budget: int | None,
        goal: Goal = PLAIN_GOAL,
        **options: Any,
    ) -> None:
        super().__init__(space)
        self._distributions = [distribution_of(parameter) for parameter in self.layout.parameters]
        self._goal, settings = goal, _DEFAULTS | options
        # With several objectives, a failure is told as a broken constraint.
        self._is_constrained = bool(goal.constraints) or goal.has_several_objectives
        if self._is_constrained:
            settings["constraints_func"] = lambda trial: trial.user_attrs.get("violation", [np.inf])
        with warnings.catch_warnings():  # these are experimental in Optuna 4, or deprecated in 5
            warnings.filterwarnings("ignore", f".*({'|'.join(_DEFAULTS)}|constraints_func)")
            sampler = optuna.samplers.TPESampler(seed=seed, **settings)
        with silenced("optuna"):
            self._study = optuna.create_study(
                sampler=sampler, directions=["minimize"] * len(goal.metrics)
            )

    def propose(self) -> Proposal:
        trial = self._study.ask()
        return Proposal(suggested_point(trial, self.layout, self._distributions), trial)

    def learn(self, point: np.ndarray, cost: float, handle: optuna.Trial | None) -> None:
        # Failures are told as infinity, because TPE ignores failed trials and would return to them.
        self._tell(point, handle, [cost])

    def learn_trial(
        self, point: np.ndarray, trial: Trial, cost: float, handle: optuna.Trial | None
    ) -> None:
        goal, violation = self._goal, total_violation(self._goal, trial)
        if trial.state == FINISHED:
            self._tell(point, handle, goal.costs(trial).tolist(), violation)
        elif goal.fidelity and not goal.has_several_objectives:
            # TPE ranks a pruned trial by its last step, and one without a report as the worst.
            last = trial.intermediate_values[-1:] if trial.state == PRUNED else ()
            scale, sign = _TOP_STEP / goal.fidelity.highest, float(goal.signs[0])
            report = {round(scale * level): sign * value for level, value in last}
            self._tell(point, handle, None, violation, report)
        else:
            worst = 0.0 if goal.has_several_objectives else np.inf
            self._tell(point, handle, [worst] * len(goal.metrics), violation)

    def _tell(
        self,
        point: np.ndarray,
        handle: optuna.Trial | None,
        costs: list[float] | None,
        violation: float = 0.0,
        report: dict[int, float] | None = None,
    ) -> None:
        """A trial without costs was pruned."""
        state = TrialState.PRUNED if costs is None else TrialState.COMPLETE
        if handle is not None:
            if self._is_constrained:
                handle.set_user_attr("violation", [violation])
            for step, value in (report or {}).items():
                handle.report(value, step)
            self._study.tell(handle, costs, state)
            return
        codes, names = self.layout.mask(point), self.layout.names
        kinds = {names[c]: self._distributions[c] for c in np.flatnonzero(~np.isnan(codes))}
        params = {
            name: kinds[name].to_external_repr(code)
            for name, code in zip(names, codes.tolist(), strict=True)
            if name in kinds
        }
        ended = optuna.create_trial(
            state=state,
            values=costs,
            params=params,
            distributions=kinds,
            intermediate_values=report,
            # Optuna 4 has no public way to give an added trial its constraints.
            system_attrs={"constraints": [violation]} if self._is_constrained else None,
        )
        self._study.add_trial(ended)

    def forget(self, handle: optuna.Trial) -> None:
        self._study.tell(handle, state=TrialState.FAIL)


def distribution_of(parameter: Parameter) -> distributions.BaseDistribution:
    if isinstance(parameter, Number):
        lower, upper, log = parameter.lower, parameter.upper, parameter.log
        if parameter.integer:
            return distributions.IntDistribution(int(lower), int(upper), log=log)
        return distributions.FloatDistribution(lower, upper, log=log)
    if parameter.ordered:
        return distributions.IntDistribution(0, parameter.size - 1)
    return distributions.CategoricalDistribution(range(parameter.size))


def suggested_point(trial: optuna.Trial, layout: Layout, kinds: list[Any]) -> np.ndarray:
    """Ask for parents first, and only for active children."""
    point = np.full(len(kinds), np.nan)
    for column, name in enumerate(layout.names):
        if layout.is_active(column, point):
            point[column] = suggest(trial, name, kinds[column])
    return point


def suggest(trial: optuna.Trial, name: str, kind: Any) -> Any:
    if isinstance(kind, distributions.FloatDistribution):
        return trial.suggest_float(name, kind.low, kind.high, log=kind.log)
    if isinstance(kind, distributions.IntDistribution):
        return trial.suggest_int(name, kind.low, kind.high, log=kind.log)
    return trial.suggest_categorical(name, kind.choices)
