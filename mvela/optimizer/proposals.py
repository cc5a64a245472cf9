"""Get new, legal points from solvers, and keep each solver informed of all results."""

import math
import zlib
from collections import defaultdict
from collections.abc import Iterable, Mapping
from itertools import islice
from typing import Any, NamedTuple

import numpy as np

from mvela.core.designs import legal_points
from mvela.core.space import Layout
from mvela.core.space.encoding import encode_config
from mvela.core.trials import Config, Trial, fail_trial
from mvela.solvers.base import PointSolver
from mvela.solvers.one_cost import OneCost
from mvela.solvers.teams import SolverSetup

_TRIES = 16  # forbidden or duplicate proposals in a row, before a random new point stands in
_RANDOM_TRIES = 256  # the same for designs and random search, whose proposals cost next to nothing
_FALLBACK_DRAWS = 64


class Candidate(NamedTuple):
    """A point to evaluate, and who chose it."""

    point: np.ndarray  # relaxed
    masked: np.ndarray
    proposer: str
    solver: Any = None  # the one that waits for the result
    proposal: Config | None = None  # the dict that it returned


class Proposer:
    """Stands between the loop and the solvers, so that they need only propose.

    Solvers start when they are first needed. Before one is asked, it is told every trial that it
    has not heard of, whoever proposed it, so solvers can take turns or take over.
    """

    def __init__(
        self, layout: Layout, seed: int | None, resumed_trials: int, run_facts: Mapping[str, Any]
    ) -> None:
        self._layout, self._run_facts = layout, run_facts
        self._entropy = np.random.SeedSequence(seed).entropy
        # A resumed run gets other random numbers, or it would draw its first points again.
        self._seed_suffix = (resumed_trials,) if resumed_trials else ()
        self._rng = np.random.default_rng(self.seed_for("loop"))
        self._random_points = legal_points(layout, _FALLBACK_DRAWS, "random", self._rng)
        self._walk = layout.walk(self._rng)
        self._solvers: dict[Any, Any] = {}
        self._results_heard: dict[int, int] = {}  # by the id of each solver
        self.results: list[tuple[Candidate, Trial]] = []
        self._one_cost = OneCost(run_facts["goal"])
        self._costs: dict[int, float] = {}  # of each of those trials, by the id of its object
        # By masked point: its trial, or None while it runs; and duplicates that wait for that.
        self._known: dict[bytes, Trial | None] = {}
        self._waiting: dict[bytes, list[Candidate]] = defaultdict(list)
        self._elsewhere: dict[bytes, np.ndarray] = {}  # masked points that others are evaluating

    def seed_for(self, purpose: str) -> int:
        key = (zlib.crc32(purpose.encode()), *self._seed_suffix)
        return int(np.random.SeedSequence(self._entropy, spawn_key=key).generate_state(1)[0] >> 1)

    def is_known(self, masked: np.ndarray) -> bool:
        return (key := masked.tobytes()) in self._known or key in self._elsewhere

    def avoid(self, points: Iterable[np.ndarray]) -> None:
        """Say which points are being evaluated elsewhere, in place of those named before."""
        self._elsewhere = {masked.tobytes(): masked for masked in map(self._layout.mask, points)}

    def mark_running(self, masked: np.ndarray) -> None:
        self._known.setdefault(masked.tobytes(), None)

    def add_result(self, candidate: Candidate, trial: Trial) -> None:
        self._known[candidate.masked.tobytes()] = trial
        self.results.append((candidate, trial))
        self._costs[id(trial)] = self._one_cost.add(trial)

    def start(self, setup: SolverSetup, budget: int | None, purpose: str | None = None) -> Any:
        """Return the solver of a setup, which is made only once."""
        if (key := (setup.key, purpose)) not in self._solvers:
            seed = self.seed_for(purpose or setup.name)
            solver = setup.start(self._layout.space, seed, budget, **self._run_facts)
            self._solvers[key], self._results_heard[id(solver)] = solver, 0
        return self._solvers[key]

    def propose(self, solver: Any, name: str, is_random: bool) -> Candidate | None:
        """Ask a solver until it proposes something legal and new; None if it does not soon."""
        self._inform(solver)
        if isinstance(solver, PointSolver):
            solver.running_elsewhere = list(self._elsewhere.values())
        for _ in range(_RANDOM_TRIES if is_random else _TRIES):
            if (proposal := solver.ask()) is None:
                return None
            point, masked = self._checked(proposal, name)
            candidate = Candidate(point, masked, name, solver, proposal)
            if self._layout.is_forbidden(masked):
                forbidden = fail_trial(Trial(-1, proposal), "The space forbids it.")
                self._tell(solver, proposal, forbidden)
            elif self._may_evaluate(masked):
                return candidate
            elif hasattr(solver, "discard"):
                solver.discard(proposal)
            elif original := self._known.get(masked.tobytes()):
                self._tell(solver, proposal, original)
            else:
                self._waiting[masked.tobytes()].append(candidate)
        return None

    def any_unseen(self) -> Candidate | None:
        """Find a new legal point by chance or, failing that, by going through the whole space."""
        unfinished, afresh = self._walk, self._layout.walk(self._rng)  # afresh has new floats
        for source in (islice(self._random_points, _FALLBACK_DRAWS), unfinished, afresh):
            if source is afresh:
                self._walk = afresh
            for point in source:
                if self._may_evaluate(masked := self._layout.mask(point)):
                    return Candidate(point, masked, "fallback")
        return None

    def can_ask_ahead(self, setup: SolverSetup) -> bool:
        """Whether this solver's next proposal would be no better for the open trials' results."""
        solver: Any = self._solvers.get((setup.key, None))
        return hasattr(solver, "can_ask_ahead") and solver.can_ask_ahead()

    def inform_all(self) -> None:
        for solver in self._solvers.values():
            self._inform(solver)

    def _may_evaluate(self, masked: np.ndarray) -> bool:
        return self._run_facts["noisy"] or not self.is_known(masked)

    def _checked(self, proposal: Any, name: str) -> tuple[np.ndarray, np.ndarray]:
        try:
            point = encode_config(self._layout, proposal)
        except (TypeError, ValueError) as error:
            raise ValueError(f"The solver {name} proposed {proposal!r}. {error}") from None
        return point, self._layout.mask(point)

    def _inform(self, solver: Any) -> None:
        while (heard := self._results_heard[id(solver)]) < len(self.results):
            self._results_heard[id(solver)] += 1
            candidate, trial = self.results[heard]
            is_own = candidate.solver is solver
            self._tell(solver, candidate.proposal if is_own else dict(trial.config), trial)
            for duplicate in self._waiting.pop(candidate.masked.tobytes(), ()):
                self._tell(duplicate.solver, duplicate.proposal, trial)

    def _tell(self, solver: Any, config: Config | None, trial: Trial) -> None:
        cost = self._costs.get(id(trial), math.inf)  # a forbidden proposal has none
        if hasattr(solver, "tell_trial"):
            solver.tell_trial(trial.copy())
        elif isinstance(solver, PointSolver):
            solver.tell(config or {}, cost, trial)
        else:
            solver.tell(config, cost)
