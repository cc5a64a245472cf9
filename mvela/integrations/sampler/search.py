"""An `Optimizer` for an Optuna study, built from its ended trials and told of later ones."""

from collections import defaultdict
from collections.abc import Mapping
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from optuna.trial import TrialState

from mvela.core.goal import Goal
from mvela.core.samples import Sample
from mvela.core.space import Config
from mvela.core.space.encoding import encode_configs
from mvela.core.trials import Trial
from mvela.integrations.sampler.inference import infer_study_space, with_present_ranges
from mvela.integrations.sampler.ranges import Draw, Draws, Range
from mvela.integrations.sampler.space import Placement, StudySpace
from mvela.integrations.sampler.tried import CallTree
from mvela.integrations.study_results import StudyResults
from mvela.optimizer.loop import Optimizer

_ASKS = 4  # for one trial, while the proposals come down to settings that were tried


class EndedTrial(NamedTuple):
    """What the search needs of one of Optuna's trials, besides its result."""

    draws: Draws
    state: TrialState


class StudySearch:
    """It holds while the trials fit its space. `ended` and `results` grow with the study.

    Attributes
    ----------
    space : StudySpace or None
        None while the study has shown nothing that can vary.
    tried : CallTree
    is_wrong : bool
        Whether a later trial has contradicted its ranges or conditions.
    is_in_doubt : bool
        Whether later trials might show better ones.
    """

    def __init__(
        self,
        ended: Mapping[int, EndedTrial],
        results: StudyResults,
        given_space: StudySpace | None,
        budget: int | None,
        options: Mapping[str, Any],
        rng: np.random.Generator,
    ) -> None:
        self._ended, self._results, self._noisy, self._rng = ended, results, options["noisy"], rng
        self._goal_arguments = results.goal_arguments()
        self._goal = Goal.of(**self._goal_arguments)
        self._awaited: dict[int, list[Trial]] = defaultdict(list)  # proposals, by Optuna's number
        self.tried, self.is_wrong, self.is_in_doubt = CallTree(), False, False

        numbers = sorted(number for number, trial in ended.items() if trial.draws)
        trials = with_present_ranges([ended[number].draws for number in numbers])
        moved = [_moved_into_ranges(draws) for draws in trials]
        complete = np.array([ended[n].state == TrialState.COMPLETE for n in numbers], dtype=bool)
        self._ranges: dict[str, set[Range]] = defaultdict(set)
        for draws in trials:
            for name, draw in draws.items():
                self._ranges[name].add(draw.range)
        self._inference = None if given_space else infer_study_space(moved, complete)
        self.space = self._inference.space if self._inference else given_space
        self._optimizer: Optimizer | None = None
        if self.space is None:
            return

        added = self._inference.added if self._inference else set()
        current: dict[int, Config] = {}
        outdated: dict[int, Config] = {}
        for row, (number, placed) in enumerate(zip(numbers, self._place(moved), strict=True)):
            lacks_added = complete[row] and placed.missing & added
            if not lacks_added:
                self._add_to_tree(number, placed)
            if placed.config:
                is_outdated = lacks_added or moved[row] != trials[row]
                (outdated if is_outdated else current)[number] = placed.config
        # Trials from before the objective was edited are like a run on a related problem.
        if outdated:
            options = {
                **options,
                "earlier": [*(options["earlier"] or ()), self._sample(outdated).without_pruned()],
            }
        left = max((budget or 0) - len(ended), 0) or None
        start, seed = self._sample(current), int(rng.integers(2**32))
        space = self.space.layout.space
        options = {**options, **self._goal_arguments, "pruner": "none"}  # the study has its own
        self._optimizer = Optimizer(space, left, warm_start=start, seed=seed, **options)

    @property
    def has_stopped(self) -> bool:
        """Whether it cannot propose although settings may be left, as when its budget is spent."""
        if self._goal_arguments != self._results.goal_arguments():
            return True
        return not self._optimizer or self._optimizer.stop_reason not in (None, "exhausted")

    def note_running(self, running: Mapping[int, Draws]) -> list[Config]:
        """Enter them in the tree, and return those that the optimizer did not propose itself."""
        elsewhere = []
        for number, placed in zip(running, self._place(list(running.values())), strict=True):
            self.tried.add(running[number], number, is_whole=not placed.missing)
            if placed.config and number not in self._awaited:
                elsewhere.append(placed.config)
        return elsewhere

    def propose(self, number: int, elsewhere: list[Config]) -> Config | None:
        """A configuration of the space for the trial with this number."""
        if not (self._optimizer and self.space) or (self.tried.is_exhausted() and not self._noisy):
            return None
        proposal = None
        for _ in range(_ASKS):
            if (asked := self._optimizer.ask(elsewhere)) is None:
                break
            proposal = asked.config
            repeated = self.tried.repeated_trial(partial(self.space.answer, proposal))
            if self._noisy or repeated is None:
                self._awaited[number].append(asked)
                break
            # Different proposals can round to one setting. The solver learns its cost for free.
            if repeated in self._ended:
                self._optimizer.record(self._results.fill(asked, repeated, self._goal))
            else:
                self._awaited[repeated].append(asked)
        return proposal

    def learn(self, number: int) -> None:
        """Take in a trial that has just joined `ended`."""
        if not (self._optimizer and self.space):
            return
        draws = self._ended[number].draws
        proposals = self._awaited.pop(number, [])
        # A proposal is told what it led to, even if the trial differs, or it would be made again.
        for asked in proposals:
            self._optimizer.record(self._results.fill(asked, number, self._goal))
        if not draws:
            return
        [placed] = self._place([draws])
        self._add_to_tree(number, placed)
        self._check_space(self._ended[number], placed)
        if placed.config and not any(self.space.leads_to(p.config, draws) for p in proposals):
            self._optimizer.add(placed.config, self._record_of(number))

    def _check_space(self, trial: EndedTrial, placed: Placement) -> None:
        for name, draw in trial.draws.items():
            if draw.range not in (known := self._ranges.get(name, set())):
                self.is_in_doubt = True
                self.is_wrong |= len(known) == 1
        if inference := self._inference:
            missing = placed.missing if trial.state == TrialState.COMPLETE else set()
            self.is_wrong |= bool(placed.extra or missing - inference.unexplained)
            self.is_wrong |= not inference.rare.isdisjoint(trial.draws)
            self.is_in_doubt |= bool(inference.unexplained)

    def _place(self, trials: list[Draws]) -> list[Placement]:
        if self.space and trials:
            return self.space.place(trials, self._rng)
        return [Placement(None, set(), set()) for _ in trials]

    def _add_to_tree(self, number: int, placed: Placement) -> None:
        draws, state = self._ended[number]
        is_whole = state != TrialState.FAIL or not placed.missing
        self.tried.add(draws, number, is_whole=is_whole, is_complete=state == TrialState.COMPLETE)

    def _sample(self, configs: Mapping[int, Config]) -> Sample:
        assert self.space is not None
        layout, records = self.space.layout, list(map(self._record_of, configs))
        points = encode_configs(layout, list(configs.values()))
        return Sample.from_trials(layout, points, records, maximize=False)

    def _record_of(self, number: int) -> Trial:
        return self._results.fill(Trial(number, {}), number, self._goal)


def _moved_into_ranges(draws: Draws) -> Draws:
    """Move each number that its range does not cover to the nearer bound; drop any such choice."""
    moved = {}
    for name, draw in draws.items():
        if draw.range.covers(draw.value):
            moved[name] = draw
        elif not draw.range.choices and isinstance(draw.value, int | float):
            moved[name] = Draw(draw.range, draw.range.nearest(draw.value))
    return moved
