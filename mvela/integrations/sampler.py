"""An Optuna sampler that runs mvela's loop."""

import threading
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
import optuna
from ConfigSpace import ConfigurationSpace
from optuna.distributions import BaseDistribution, CategoricalDistribution, IntDistribution
from optuna.trial import FrozenTrial

from mvela.core import checks
from mvela.core.samples import Sample
from mvela.integrations.mirror import StudyMirror
from mvela.optimizer.schedule import named_team
from mvela.readers.cells import plain

if TYPE_CHECKING:
    from mvela.selection import Selector


class MvelaSampler(optuna.samplers.BaseSampler):
    """An Optuna sampler that lets mvela's solvers propose the trials of a study.

    It keeps no record of its own, so it can take over a study that another sampler has begun.

    Parameters
    ----------
    seed : int, optional
        It fixes the proposals. By default they differ from run to run.
    space : ConfigurationSpace, optional
        The parameters to optimise, under the objective's names. Any others are drawn at random.
        By default ranges and conditions are learned from the trials as they reveal them.
    budget : int, optional
        The number of trials that the study will have in all. It only informs the choice of "auto".
    solver : str
        The solver that proposes the trials: "gp", "smac", "optuna", "pymoo" or "random". The
        default, "auto", lets a selector choose from the landscape.
    selector : Selector, optional
        The selector that "auto" asks. By default it is the one that ships with mvela.
    earlier : list of Sample, optional
        Runs on related problems, such as the same learner on other data, to learn from. They must
        share the `space`, which then has to be given.
    noisy : bool
        Whether the objective can give another value for the same configuration. If so, a
        configuration may be proposed again.

    Examples
    --------
    >>> import optuna
    >>> study = optuna.create_study(sampler=MvelaSampler(seed=0))
    >>> study.optimize(lambda trial: (trial.suggest_float("x", -9, 9) - 2) ** 2, n_trials=20)
    >>> round(study.best_params["x"])
    2
    """

    def __init__(
        self,
        seed: int | None = None,
        *,
        space: ConfigurationSpace | None = None,
        budget: int | None = None,
        solver: str = "auto",
        selector: "Selector | None" = None,
        earlier: Sequence[Sample] | None = None,
        noisy: bool = False,
    ) -> None:
        if solver != "auto":
            named_team(solver, None, selector, None)
        if space is not None:
            checks.instance_of("space", space, ConfigurationSpace)
        elif earlier is not None:
            raise ValueError("earlier needs space, the one that those runs share with this study.")
        self._entropy = np.random.SeedSequence(seed).entropy
        self._space = space
        self._budget = None if budget is None else checks.whole_number("budget", budget, 1)
        self._options = {"solver": solver, "selector": selector, "earlier": earlier, "noisy": noisy}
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
        self._raise_error_if_multi_objective(study)
        with self._lock:
            mirror = self._mirrors.get(study.study_name)
            if mirror is None or not mirror.is_same_study(trial):
                mirror = StudyMirror(study, self._space, self._budget, self._options)
                self._mirrors[study.study_name] = mirror
            config = mirror.proposal(study, trial, self._seed(trial.number))
        if param_name in config and (found := _allowed(config[param_name], param_distribution)):
            return found[0]
        random_sampler = optuna.samplers.RandomSampler(self._seed(trial.number, len(trial.params)))
        return random_sampler.sample_independent(study, trial, param_name, param_distribution)

    def _seed(self, *key: int) -> int:
        """It follows the trial's number, so that processes with one seed do not run in step."""
        return int(np.random.SeedSequence(self._entropy, spawn_key=key).generate_state(1)[0])

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_lock": None, "_mirrors": {}}  # the study has all that is needed

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state, _lock=threading.Lock())


def _allowed(value: Any, distribution: Any) -> list[Any]:
    """What this call of `suggest` can return for a proposed value; nothing for a foreign one."""
    if isinstance(distribution, CategoricalDistribution):
        return [choice for choice in distribution.choices if plain(choice) == plain(value)]
    if not isinstance(value, int | float):
        return []
    low, high, step = distribution.low, distribution.high, distribution.step
    if step:
        value = low + round((value - low) / step) * step
    number = min(max(value, low), high)
    return [int(number) if isinstance(distribution, IntDistribution) else float(number)]
