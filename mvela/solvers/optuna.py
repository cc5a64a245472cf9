"""Optuna's multivariate TPE."""

import warnings
from typing import Any

import numpy as np
import optuna
from ConfigSpace import ConfigurationSpace
from optuna import distributions

from mvela.core.space import Layout, Number, Parameter
from mvela.solvers.base import PointSolver, Proposal, silenced

# The defaults of Optuna 5, so that Optuna 4 does the same.
_DEFAULTS: dict[str, Any] = {
    "multivariate": True,
    "constant_liar": True,
    "warn_independent_sampling": False,
}


class OptunaSolver(PointSolver):
    """Its options are the arguments of `optuna.samplers.TPESampler`, such as `n_startup_trials`."""

    def __init__(
        self, space: ConfigurationSpace, *, seed: int, budget: int | None, **options: Any
    ) -> None:
        super().__init__(space)
        self._distributions = [distribution_of(parameter) for parameter in self.layout.parameters]
        with warnings.catch_warnings():  # these are experimental in Optuna 4, or deprecated in 5
            warnings.filterwarnings("ignore", f".*({'|'.join(_DEFAULTS)})")
            sampler = optuna.samplers.TPESampler(seed=seed, **(_DEFAULTS | options))
        with silenced("optuna"):
            self._study = optuna.create_study(sampler=sampler)

    def propose(self) -> Proposal:
        trial = self._study.ask()
        return Proposal(suggested_point(trial, self.layout, self._distributions), trial)

    def learn(self, point: np.ndarray, cost: float, handle: optuna.Trial | None) -> None:
        # Failures are told as infinity, because TPE ignores failed trials and would return to them.
        if handle is not None:
            self._study.tell(handle, cost)
            return
        codes, names = self.layout.mask(point), self.layout.names
        kinds = {names[c]: self._distributions[c] for c in np.flatnonzero(~np.isnan(codes))}
        params = {
            name: kinds[name].to_external_repr(code)
            for name, code in zip(names, codes.tolist(), strict=True)
            if name in kinds
        }
        self._study.add_trial(optuna.create_trial(params=params, distributions=kinds, value=cost))

    def forget(self, handle: optuna.Trial) -> None:
        self._study.tell(handle, state=optuna.trial.TrialState.FAIL)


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
