"""Follow an Optuna study, and answer its trials' calls of `suggest`."""

from dataclasses import dataclass, field
from itertools import islice
from typing import Any

import numpy as np
import optuna
from ConfigSpace import ConfigurationSpace
from optuna.trial import FrozenTrial, TrialState

from mvela.core.designs import legal_points
from mvela.core.space import Config
from mvela.integrations.pruner import MvelaPruner
from mvela.integrations.sampler.ranges import Draw, Draws, Range, draws_of
from mvela.integrations.sampler.search import EndedTrial, StudySearch
from mvela.integrations.sampler.space import OPEN, StudySpace
from mvela.integrations.sampler.tried import CallTree
from mvela.integrations.study_results import StudyResults

_TRIES = 256  # for a value or a point that the space does not forbid
_GROWTH = 1.5  # of the study, before a space that is in doubt is inferred again
# A build takes time for each parameter. A space that keeps changing gets an allowance, in
# parameters built, at the start and with each trial.
_FIRST_ALLOWANCE, _TRIAL_ALLOWANCE = 100, 2


@dataclass
class _Plan:
    """For a running trial of this process: the proposal, its space, and the calls so far."""

    proposal: Config
    space: StudySpace | None
    rng: np.random.Generator
    draws: Draws = field(default_factory=dict)
    tree: CallTree | None = None
    branch: CallTree = field(default_factory=CallTree)  # the part of the tree after the draws

    def follow(self, trial: FrozenTrial, tree: CallTree) -> None:
        """Take in the calls that Optuna answered by itself, or all again for a new tree."""
        if tree is not self.tree or len(trial.params) < len(self.draws):
            self.draws, self.tree, self.branch = {}, tree, tree
        if len(trial.params) > len(self.draws):
            self.extend(draws_of(trial, len(self.draws)), trial.number)

    def extend(self, draws: Draws, number: int) -> None:
        self.draws |= draws
        is_whole = self.proposal.keys() <= self.draws.keys()
        self.branch = self.branch.add(draws, number, is_whole=is_whole)

    def value(self, name: str, asked: Range, tried: CallTree) -> Any:
        """The proposed value, or else the nearest that is allowed and leads to something new."""
        proposed = self.space.answer(self.proposal, name, asked) if self.space else OPEN
        if proposed is OPEN:
            proposed = asked.at(self.rng.random())
        allowed = []
        for value in islice(asked.around(proposed, self.rng), 2 * tried.width + _TRIES):
            draw = {name: Draw(asked, value)}
            if not (self.space and self.space.forbids(self.proposal, self.draws, draw)):
                if tried.is_open(name, value):
                    return value
                allowed.append(value)
        return allowed[0] if allowed else proposed


class StudyMirror:
    """Gives each trial of one study its values.

    At a trial's first call the search proposes a whole configuration of the space as it is known so
    far. Each call takes its value from that, or the nearest that leads to an untried setting. The
    study is the only record: when its trials no longer fit the search, that is built anew.
    """

    def __init__(
        self,
        study: optuna.Study,
        space: ConfigurationSpace | None,
        budget: int | None,
        options: dict[str, Any],
    ) -> None:
        self._given_space = None if space is None else StudySpace(space)
        self._budget, self._options = budget, options
        first_step = study.pruner.first_step if isinstance(study.pruner, MvelaPruner) else None
        self._results = StudyResults(study, first_step)
        self._ended: dict[int, EndedTrial] = {}
        self._plans: dict[int, _Plan] = {}
        self._start_times: dict[int, Any] = {}
        self._search: StudySearch | None = None
        self._built_at, self._allowance = 0, _FIRST_ALLOWANCE

    def is_same_study(self, trial: FrozenTrial) -> bool:
        """False for a new study under an old name, whose numbers start again."""
        started = self._start_times.setdefault(trial.number, trial.datetime_start)
        return trial.number not in self._ended and started == trial.datetime_start

    def answer(
        self, study: optuna.Study, trial: FrozenTrial, name: str, asked: Range, entropy: Any
    ) -> Any:
        """The value for one call of a running trial."""
        if trial.number not in self._plans:
            # The seed follows the trial's number, so processes with one seed do not run in step.
            seed = np.random.SeedSequence(entropy, spawn_key=(trial.number,))
            self._plans[trial.number] = self._plan(study, trial, np.random.default_rng(seed))
        plan = self._plans[trial.number]
        assert self._search is not None
        plan.follow(trial, self._search.tried)
        value = plan.value(name, asked, CallTree() if self._options["noisy"] else plan.branch)
        plan.extend({name: Draw(asked, value)}, trial.number)
        return value

    def _plan(self, study: optuna.Study, trial: FrozenTrial, rng: np.random.Generator) -> _Plan:
        # Under Hyperband a sampler gets a subclass whose own method shows only one bracket.
        trials = optuna.Study.get_trials(study, deepcopy=False)
        for other in trials:
            if other.number not in self._ended and other.state.is_finished():
                self._learn(other)
        search = self._present_search(rng)
        running = {
            t.number: draws_of(t) for t in trials if t.state == TrialState.RUNNING and t.params
        }
        elsewhere = search.note_running(running)
        enqueued = trial.system_attrs.get("fixed_params", {})
        proposal = None if enqueued else search.propose(trial.number, elsewhere)
        return _Plan(proposal or self._random_proposal(enqueued, rng), search.space, rng)

    def _learn(self, trial: FrozenTrial) -> None:
        self._plans.pop(trial.number, None)
        self._ended[trial.number] = EndedTrial(draws_of(trial), trial.state)
        self._results.add(trial)
        if self._search:
            self._search.learn(trial.number)

    def _present_search(self, rng: np.random.Generator) -> StudySearch:
        self._allowance += _TRIAL_ALLOWANCE
        if (search := self._search) and not search.has_stopped:
            has_grown = len(self._ended) >= _GROWTH * self._built_at
            is_due = search.is_wrong or (search.is_in_doubt and has_grown)
            if not (is_due and self._allowance > 0):
                return search
        self._search = search = StudySearch(
            self._ended, self._results, self._given_space, self._budget, self._options, rng
        )
        self._built_at = len(self._ended)
        self._allowance -= len(search.space.layout.names) if search.space else 0
        return search

    def _random_proposal(self, enqueued: Config, rng: np.random.Generator) -> Config:
        """Only a given space needs one, for its priors and its forbidden clauses."""
        if not (space := self._given_space):
            return {}
        fixed = {name: Draw(Range.only(value), value) for name, value in enqueued.items()}
        for point in islice(legal_points(space.layout, 1, "random", rng), _TRIES):
            proposal = space.layout.config(point)
            if not space.forbids(proposal, fixed):
                break
        return proposal
