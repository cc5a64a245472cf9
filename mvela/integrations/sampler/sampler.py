"""An Optuna sampler that runs mvela's loop."""

import threading
import warnings
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np
import optuna
from ConfigSpace import ConfigurationSpace
from optuna.distributions import BaseDistribution, CategoricalDistribution
from optuna.trial import FrozenTrial, TrialState

from mvela.core import checks
from mvela.core.samples import Sample
from mvela.integrations.sampler.convergence import StudyStopper
from mvela.integrations.sampler.mirror import StudyMirror
from mvela.integrations.sampler.ranges import Range
from mvela.optimizer.schedule import named_team
from mvela.optimizer.stopping import check_stop
from mvela.readers.cells import plain
from mvela.selection.shipped import SelectorLike, resolve_selector
from mvela.solvers.teams import SolverLike


class MvelaSampler(optuna.samplers.BaseSampler):
    """An Optuna sampler that lets mvela's solvers propose the trials of a study.

    It follows ranges that depend on other values or that are edited, and repeats no setting while
    an untried one is left. It keeps no record of its own, so it can take over a study that another
    sampler has begun, and share one with other processes. The study may have several objectives.

    Parameters
    ----------
    seed : int, optional
        It fixes the proposals. By default they differ from run to run.
    space : ConfigurationSpace, optional
        The parameters to optimise, under the objective's names. Any others are drawn at random.
        By default ranges and conditions are learned from the trials as they reveal them.
    budget : int, optional
        The number of trials that the study will have in all. It only informs the choice of "auto".
    solver : str or class
        The solver that proposes the trials: "gp", "smac", "optuna", "pymoo" or "random"; or your
        own, as a class or as "module:Class". The default, "auto", lets a selector choose from the
        landscape.
    options : dict, optional
        The solver's own settings. For "auto" or several solvers, a dict of them by solver name.
    selector : Selector or "thesis", optional
        The selector that "auto" asks. By default it is the one that ships with mvela.
        "thesis" draws a random design, and then picks smac, optuna, pymoo or random search.
    earlier : list of Sample, optional
        Runs on related problems, such as the same learner on other data, to learn from. They must
        share the `space`, which then has to be given.
    noisy : bool
        Whether the objective can give another value for the same configuration. If so, a
        configuration may be proposed again.
    stop : {"converged"}, optional
        End `study.optimize` early, once the forecast of `mvela.advise` expects the next 25 trials
        to gain less than 0.5 % of the spread of the values. It never ends a study that prunes.
    constraints_func : callable, optional
        It takes an ended trial and returns a list of numbers; the trial is feasible if none is
        above 0. From Optuna 5 on, the objective can call `trial.set_constraint` instead. The
        solver gets each constraint's value, as it does in `mvela.optimize`.

    Examples
    --------
    >>> import optuna
    >>> study = optuna.create_study(sampler=MvelaSampler(seed=0))
    >>> study.optimize(lambda trial: (trial.suggest_float("x", -9, 9) - 2) ** 2, n_trials=20)
    >>> round(study.best_params["x"])
    2
    """

    _constraints_recorder: optuna.samplers.BaseSampler | None = None
    _stopper: StudyStopper | None = None

    def __init__(
        self,
        seed: int | None = None,
        *,
        space: ConfigurationSpace | None = None,
        budget: int | None = None,
        solver: SolverLike = "auto",
        options: Mapping[str, Any] | None = None,
        selector: SelectorLike | None = None,
        earlier: Sequence[Sample] | None = None,
        noisy: bool = False,
        stop: str | None = None,
        constraints_func: Callable[[FrozenTrial], Sequence[float]] | None = None,
    ) -> None:
        if solver != "auto":
            named_team(solver, options, selector, None)
        elif selector is not None:
            resolve_selector(selector)
        if space is not None:
            checks.instance_of("space", space, ConfigurationSpace)
        elif earlier is not None:
            raise ValueError("earlier needs space, the one that those runs share with this study.")
        self._entropy = np.random.SeedSequence(seed).entropy
        self._space = space
        self._budget = None if budget is None else checks.whole_number("budget", budget, 1)
        self._options = {
            "solver": solver,
            "options": options,
            "selector": selector,
            "earlier": [earlier] if isinstance(earlier, Sample) else earlier,
            "noisy": checks.flag("noisy", noisy),
        }
        if constraints_func is not None:
            self._constraints_recorder = _recorder_of(constraints_func)
        check_stop(stop)
        if stop:
            self._stopper = StudyStopper()
        self._lock = threading.Lock()
        self._mirrors: dict[str, StudyMirror] = {}

    def infer_relative_search_space(
        self, study: optuna.Study, trial: FrozenTrial
    ) -> dict[str, BaseDistribution]:
        return {}  # Optuna's joint sampling has no place for conditions

    def sample_relative(
        self, study: optuna.Study, trial: FrozenTrial, search_space: dict[str, BaseDistribution]
    ) -> dict[str, Any]:
        return {}

    def sample_independent(
        self,
        study: optuna.Study,
        trial: FrozenTrial,
        param_name: str,
        param_distribution: BaseDistribution,
    ) -> Any:
        with self._lock:
            mirror = self._mirrors.get(study.study_name)
            if mirror is None or not mirror.is_same_study(trial):
                mirror = StudyMirror(study, self._space, self._budget, self._options)
                self._mirrors[study.study_name] = mirror
            asked = Range.of(param_distribution)
            value = mirror.answer(study, trial, param_name, asked, self._entropy)
        if isinstance(param_distribution, CategoricalDistribution):
            return next(choice for choice in param_distribution.choices if plain(choice) == value)
        return value

    def after_trial(
        self,
        study: optuna.Study,
        trial: FrozenTrial,
        state: TrialState,
        values: Sequence[float] | None,
    ) -> None:
        if self._constraints_recorder:
            self._constraints_recorder.after_trial(study, trial, state, values)
        if self._stopper:
            with self._lock:
                self._stopper.after_trial(study)

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_lock": None, "_mirrors": {}}  # the study has all that is needed

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state, _lock=threading.Lock())


def _recorder_of(constraints_func: Any) -> optuna.samplers.BaseSampler:
    """Optuna's only public way to store constraints after a trial is one of its own samplers."""
    if not callable(constraints_func):
        raise TypeError(f"constraints_func must be a function, got {constraints_func!r}.")
    with warnings.catch_warnings(action="ignore"):  # "experimental" in Optuna 4, "deprecated" in 5
        return optuna.samplers.TPESampler(constraints_func=constraints_func)
