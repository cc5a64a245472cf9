"""Ask and tell: budget, direction, failures, repeats and forbidden points, handled once."""

import math
import time
import uuid
import zlib
from collections.abc import Mapping, Sequence
from itertools import islice
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from ConfigSpace import ConfigurationSpace

from mvela.core import checks
from mvela.core.designs import legal_points
from mvela.core.evaluation import Outcome
from mvela.core.run_log import RunLog
from mvela.core.samples import Sample
from mvela.core.space import Layout
from mvela.core.space.encoding import encode_configs
from mvela.optimizer.given import experience_of, warm_trials, without
from mvela.optimizer.records import Result, Trial
from mvela.optimizer.schedule import DESIGN, make_schedule
from mvela.solvers import Solver, solver_class
from mvela.solvers.random import DesignSolver

if TYPE_CHECKING:
    from mvela.selection import Selector

_TRIES = 16  # forbidden or repeated proposals in a row, before a random new point stands in
_DESIGN_TRIES = 256  # its repeats cost next to nothing
_FALLBACK_DRAWS = 64


class _Asked(NamedTuple):
    point: np.ndarray
    proposer: str
    solver: Solver | None = None  # the one that expects to be told by `handle`
    handle: Any = None


class Optimizer:
    """The loop of `mvela.optimize`, for callers who run the evaluations themselves.

    The parameters are those of `optimize` and of `Problem`. By default `maximize` is False or the
    warm start's direction. Without a budget the loop is open-ended, and `auto` plans for 100.
    Several trials may be outstanding, and told in any order. Threads must take turns.

    Examples
    --------
    >>> space = ConfigurationSpace({"x": (-5, 5)})
    >>> optimizer = Optimizer(space, 20, solver="random", seed=0)
    >>> while trial := optimizer.ask():
    ...     optimizer.tell(trial, trial.config["x"] ** 2)
    >>> optimizer.result()
    Result(best_value=0, best_config={'x': 0}, trials=11, stop_reason='exhausted')
    """

    def __init__(
        self,
        space: ConfigurationSpace,
        budget: int | None = None,
        *,
        maximize: bool | None = None,
        solver: str = "auto",
        portfolio: Sequence[str] | None = None,
        warm_start: Sample | None = None,
        earlier: Sequence[Sample] | None = None,
        selector: "Selector | None" = None,
        design: int | None = None,
        seed: int | None = None,
        noisy: bool = False,
        log: str | PathLike[str] | None = None,
        name: str | None = None,
    ) -> None:
        started = time.perf_counter()
        self._layout = Layout(space)
        self._budget = None if budget is None else checks.whole_number("budget", budget, 1)
        start = warm_trials(self._layout, warm_start, maximize)
        self._maximize = start.maximize
        self._schedule = make_schedule(solver, selector, portfolio, self._budget, design, start)
        seed = None if seed is None else checks.whole_number("seed", seed, 0)
        self._noisy = checks.flag("noisy", noisy)
        self._experience = None if earlier is None else experience_of(self._layout, earlier)
        self._log = None if log is None else RunLog(Path(log), self._layout, self._maximize, name)
        if self._log:  # a warm start may have been read from this very log
            start = without(start, self._log.resumed)

        self._told: list[_Asked] = []
        self._outcomes: list[Outcome] = []
        self._seen: set[bytes] = set()
        for known in (start, self._log.resumed) if self._log else (start,):
            self._told += map(_Asked, known.points, known.proposers)
            self._outcomes += map(Outcome, known.values.tolist(), known.errors, known.seconds)
            self._seen.update(point.tobytes() for point in known.masked)
        self._asked = len(self._told) - len(start)

        # A resumed run gets other random numbers, or it would draw its first points again.
        self._entropy = np.random.SeedSequence(seed).entropy
        self._resumed_at = (self._asked,) if self._asked else ()
        self._rng = np.random.default_rng(self._seed_for("loop"))
        self._random = legal_points(self._layout, _FALLBACK_DRAWS, "random", self._rng)
        self._walk = self._layout.walk(self._rng)
        self._pending: dict[int, _Asked] = {}
        self._run = uuid.uuid4().hex
        self._solvers: dict[str, Solver] = {}
        self._informed: dict[str, int] = {}  # how much of the history each solver knows
        self._exhausted = False
        self._starts = self._experience.starts() if self._experience else []
        self._overhead = time.perf_counter() - started

    def ask(self) -> Trial | None:
        """Return a new, legal configuration, or None once the budget or the space is used up."""
        if self.stop_reason:
            return None
        started = time.perf_counter()
        name = self._schedule.proposer(self._asked, lambda: self.history)
        found = self._next_start() or self._propose(name) or self._any_unseen()
        self._overhead += time.perf_counter() - started
        if found is None:
            self._exhausted = True
            return None
        asked, masked = found
        self._seen.add(masked.tobytes())
        trial = Trial(self._asked, self._layout.configs(masked)[0], self._run)
        self._pending[trial.id] = asked
        self._asked += 1
        return trial

    def tell(self, trial: Trial, value: Any, *, seconds: float = math.nan) -> None:
        """Record a trial's value. None, NaN, infinity or an exception records a failure."""
        checks.instance_of("trial", trial, Trial)
        if trial.run != self._run or trial.id not in self._pending:
            raise ValueError(f"Trial {trial.id} was already told, or was not asked for here.")
        outcome = value if isinstance(value, Outcome) else Outcome.of(value, float(seconds))
        self._record(self._pending.pop(trial.id), outcome)

    def add(self, config: Mapping[str, Any], value: Any, *, seconds: float = math.nan) -> None:
        """Record an evaluation that was not asked for. It counts towards the budget."""
        [point] = encode_configs(self._layout, [config])
        self._seen.add(self._layout.mask(point).tobytes())
        self._asked += 1
        self._record(_Asked(point, "records"), Outcome.of(value, float(seconds)))

    @property
    def history(self) -> Sample:
        """The warm start, then the trials in the order in which they were told."""
        told = self._told[: len(self._outcomes)]  # Ctrl-C may have cut the last `tell` short
        points, proposers = [asked.point for asked in told], [asked.proposer for asked in told]
        return Sample.from_outcomes(self._layout, points, self._outcomes, proposers, self._maximize)

    @property
    def stop_reason(self) -> str | None:
        """Why `ask` gives no more trials: "budget" or "exhausted"; None while it does."""
        if self._exhausted:
            return "exhausted"
        return "budget" if self._asked >= (self._budget or math.inf) else None

    def result(self) -> Result:
        """Return the outcome so far."""
        made = tuple(d for d in self._schedule.decisions if d.evaluations < self._asked)
        history = self.history
        weights = [] if self._experience is None else self._experience.weights(history).tolist()
        return Result(history, made, self.stop_reason, tuple(weights), self._overhead, self._noisy)

    def _record(self, asked: _Asked, outcome: Outcome) -> None:
        self._told.append(asked)
        self._outcomes.append(outcome)
        if self._log:
            started = time.perf_counter()
            self._log.append(asked.point, outcome, asked.proposer)
            self._overhead += time.perf_counter() - started

    def _is_welcome(self, masked: np.ndarray) -> bool:
        return self._noisy or masked.tobytes() not in self._seen

    def _seed_for(self, purpose: str) -> int:
        key = (zlib.crc32(purpose.encode()), *self._resumed_at)
        return int(np.random.SeedSequence(self._entropy, spawn_key=key).generate_state(1)[0] >> 1)

    def _informed_solver(self, name: str) -> Solver:
        """Start the solver if need be, and tell it the trials that it has not heard of."""
        if name not in self._solvers:
            seed, schedule = self._seed_for(name), self._schedule
            self._solvers[name] = (
                DesignSolver(self._layout, schedule.design_size, schedule.method, seed)
                if name == DESIGN
                else solver_class(name)(self._layout, self._budget, seed)
            )
            self._solvers[name].learn_from(self._experience)
            self._solvers[name].may_repeat = self._noisy
            self._informed[name] = 0
        solver = self._solvers[name]
        for row in range(self._informed[name], len(self._told)):
            asked, value = self._told[row], self._outcomes[row].value
            cost = math.inf if math.isnan(value) else -value if self._maximize else value
            solver.tell(asked.point, cost, asked.handle if asked.solver is solver else None)
            self._informed[name] += 1
        return solver

    def _next_start(self) -> tuple[_Asked, np.ndarray] | None:
        """A configuration that did well in earlier runs, while any is left."""
        while self._starts:
            if (masked := self._starts.pop(0)).tobytes() not in self._seen:
                return _Asked(masked, "earlier"), masked
        return None

    def _propose(self, name: str) -> tuple[_Asked, np.ndarray] | None:
        solver = self._informed_solver(name)
        for _ in range(_DESIGN_TRIES if isinstance(solver, DesignSolver) else _TRIES):
            proposal = solver.ask()
            if proposal is None:
                return None
            masked = self._layout.mask(proposal.point)
            if self._layout.is_forbidden(masked):
                solver.tell(proposal.point, math.inf, proposal.handle)
            elif not self._is_welcome(masked):
                solver.discard(proposal.handle)
            else:
                proposer = self._schedule.method if name == DESIGN else name
                return _Asked(proposal.point, proposer, solver, proposal.handle), masked
        return None

    def _any_unseen(self) -> tuple[_Asked, np.ndarray] | None:
        """Find a new legal point by chance or, failing that, by going through the whole space."""
        unfinished, afresh = self._walk, self._layout.walk(self._rng)  # afresh has new floats
        for source in (islice(self._random, _FALLBACK_DRAWS), unfinished, afresh):
            if source is afresh:
                self._walk = afresh
            for point in source:
                if self._is_welcome(masked := self._layout.mask(point)):
                    return _Asked(point, "fallback"), masked
        return None
