"""Ask and tell: the one loop that every run goes through."""

import itertools
import math
import time
import uuid
from collections import deque
from collections.abc import Mapping, Sequence
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from ConfigSpace import ConfigurationSpace

from mvela.core import checks
from mvela.core.goal import Bounds, Goal
from mvela.core.log_format import Header, described_space
from mvela.core.samples import Sample
from mvela.core.space import Layout
from mvela.core.space.encoding import encode_configs
from mvela.core.steps import add_step, finish, prune
from mvela.core.trials import FAILED, Trial
from mvela.optimizer.given import first_points, given_trials, judged_by, without
from mvela.optimizer.proposals import Candidate, Proposer
from mvela.optimizer.pruning import make_pruner
from mvela.optimizer.result import Decision, Result
from mvela.optimizer.run_log import RunLog
from mvela.optimizer.schedule import make_schedule
from mvela.optimizer.stopping import CONVERGED, Convergence, check_stop
from mvela.optimizer.supervision import Supervisor
from mvela.solvers.teams import SolverLike, SolverSetup

if TYPE_CHECKING:
    from mvela.selection.shipped import SelectorLike

_LAST_REPORT: Any = object()  # stands for a value that is not given, since None is a failure


class _Reports(NamedTuple):
    """What the caller has reported of a running trial."""

    trial: Trial
    goes_on: bool
    is_cut_short: bool  # if it ends now


class Optimizer:
    """The loop of `mvela.optimize`, for callers who run the evaluations themselves.

    Call `ask` for a trial, evaluate its configuration, and `tell` the result. Several trials may
    be open at once, and told in any order. Threads must take turns.

    Parameters
    ----------
    space : ConfigurationSpace
        The parameters to search.
    budget : int, optional
        The number of trials, with those already in the log. Without one the loop is open-ended,
        and "auto" plans for 100. With a fidelity it counts full evaluations' worth of training.
    maximize : bool or list of bool, optional
        Whether higher values are better; by default False, or the warm start's direction. Several
        objectives may each have a flag of their own.
    metric : str or list of str, optional
        The entry to optimise, when results are told as dicts. A list names several objectives.
    constraints : dict, optional
        For entries of those dicts, a lower and an upper bound, as in `{"latency": (None, 50)}`.
    fidelity : tuple, optional
        A name, the lowest and the highest level of training, as in `("epochs", 1, 27)`. Then
        `report` each step of a trial, and stop training when it returns False.
    pruner : {"auto", "median", "none"}
        The rule that cuts trials short, if there is a fidelity.
    solver : str or class
        "auto", "gp", "smac", "optuna", "pymoo" or "random"; or your own, as a class or as
        "module:Class". Solvers joined as in "gp+smac" take turns.
    options : dict, optional
        The solver's own settings. For "auto" or several solvers, a dict of them by solver name.
    portfolio : list of str or class, optional
        The solvers that "auto" may use.
    first : list of dict, optional
        Configurations to try before any others. A parameter left out gets the space's default.
    warm_start : Sample, optional
        Trials of this objective so far. They cost no budget and are not run again.
    earlier : list of Sample, optional
        Runs on the same space with another objective, such as other data, to learn from.
    selector : Selector or "thesis", optional
        It chooses the solver for "auto"; by default the one that ships with mvela.
        "thesis" draws a random design, and then picks smac, optuna, pymoo or random search.
    design : int, optional
        The number of space-filling trials before a solver takes over.
    seed : int, optional
        The same seed, with results told in the same order, repeats a run.
    noisy : bool
        Whether a configuration can give different values, and so may be tried again.
    stop : {"converged"}, optional
        End the run early, once the forecast of `mvela.advise` expects the next 25 trials to gain
        less than 0.5 % of the spread of the values. It never does before the solver has had 20.
    log : path, optional
        A file that gets each trial as it is told. A new optimizer on the same file continues it.
        Other processes are kept from the file until this one's budget is spent.
    name : str, optional
        The problem's name, which ties the log to it.

    Examples
    --------
    >>> from ConfigSpace import ConfigurationSpace
    >>> space = ConfigurationSpace({"x": (-5, 5)})
    >>> optimizer = Optimizer(space, 20, solver="random", seed=0)
    >>> while trial := optimizer.ask():
    ...     optimizer.tell(trial, trial.config["x"] ** 2)
    >>> optimizer.result()
    Result(best_value=0, best_config={'x': 0}, trials=11, stop_reason='exhausted')
    """

    # Nothing tells when the caller is done with it, so it lets go of its log when it can.
    _shares_log = True
    _time_limit: float | None = None  # in seconds, where mvela keeps the clock

    def __init__(
        self,
        space: ConfigurationSpace,
        budget: int | None = None,
        *,
        maximize: bool | Sequence[bool] | None = None,
        metric: str | Sequence[str] | None = None,
        constraints: Bounds | None = None,
        fidelity: tuple[str, float, float] | None = None,
        pruner: str = "auto",
        solver: SolverLike = "auto",
        options: Mapping[str, Any] | None = None,
        portfolio: Sequence[SolverLike] | None = None,
        first: Sequence[Mapping[str, Any]] | None = None,
        warm_start: Sample | None = None,
        earlier: Sequence[Sample] | None = None,
        selector: "SelectorLike | None" = None,
        design: int | None = None,
        seed: int | None = None,
        noisy: bool = False,
        stop: str | None = None,
        log: str | PathLike[str] | None = None,
        name: str | None = None,
    ) -> None:
        started = time.perf_counter()
        self._layout = layout = Layout(space)
        self._budget = None if budget is None else checks.whole_number("budget", budget, 1)
        seed = None if seed is None else checks.whole_number("seed", seed, 0)
        self._noisy = checks.flag("noisy", noisy)
        if warm_start is not None:
            checks.instance_of("warm_start", warm_start, Sample)
        if maximize is None:
            maximize = warm_start is not None and warm_start.maximize
        self._goal = goal = Goal.of(metric, maximize, constraints, fidelity)
        check_stop(stop, goal)
        self._maximize = goal.maximize[0]
        given = warm_start.with_pruned() if warm_start is not None and fidelity else warm_start
        self._given = given_trials(layout, given, earlier, self._maximize)
        start = judged_by(goal, self._given.warm_start)
        self._schedule = make_schedule(
            solver, options, selector, portfolio, self._budget, design, start
        )
        self._queued = deque((point, "first") for point in first_points(layout, first))
        if self._given.earlier:
            self._queued.extend((point, "earlier") for point in self._given.earlier.starts())

        thawed = self._given.frozen.thawed
        self._log, logged_start, resumed = None, start.head(0), start.head(0)
        if log is not None:
            source = warm_start and (warm_start.source.name if warm_start.source else "a sample")
            self._log = RunLog(Path(log), thawed, goal, self._header(name, source or None))
            logged_start, resumed = self._log.warm_start, self._log.resumed
            start = without(start, logged_start, resumed)  # the log may have it already
        logged = self._log.trials if self._log else []

        facts = {
            "noisy": self._noisy,
            "maximize": self._maximize,
            "earlier": self._given.earlier,
            "goal": goal,
            "time_limit": self._time_limit,
        }
        self._proposer = Proposer(layout, seed, len(logged), facts)
        policy = make_pruner(pruner, goal, self._budget, self._proposer.seed_for("pruner"))
        self._supervisor = Supervisor(self._budget, policy)
        self._known_at_start = logged_start, start, resumed
        for given_sample in self._known_at_start:
            known = self._given.frozen.as_searched(given_sample)
            for point, masked, trial in zip(known.points, known.masked, known.trials, strict=True):
                self._proposer.add_result(Candidate(point, masked, trial.proposer), trial)
                self._supervisor.ended(trial, is_free=given_sample is not resumed)
        for setup in self._schedule.solvers_to_check():  # before any evaluation is paid for
            self._proposer.start(setup, self._budget)
        self._warm_start_size = len(logged_start.without_pruned()) + len(start.without_pruned())
        # In whole evaluations, running trials included. It never falls when one is cut short.
        self._spent = self._supervisor.evaluations
        self._ids = itertools.count(max((trial.id + 1 for trial in logged), default=0))
        self._running: dict[int, Candidate] = {}
        self._reports: dict[int, _Reports] = {}
        self._label = f"run {uuid.uuid4().hex}"  # tells this optimizer's trials from another's
        self._exhausted = False
        before_solver = self._warm_start_size + self._schedule.design_size
        self._convergence = Convergence(before_solver) if stop else None
        self._check_convergence()
        if self._log:
            self._log.begin(start, may_be_taken_over=self._shares_log)
        self._overhead = time.perf_counter() - started

    def ask(self, running: Sequence[Mapping[str, Any]] = ()) -> Trial | None:
        """Choose the next configuration to evaluate.

        Parameters
        ----------
        running : list of dict
            Configurations that are being evaluated elsewhere at this moment. None of them is
            proposed, and "gp" keeps its distance from them. `add` each one when it ends.

        Returns
        -------
        Trial or None
            A running trial with a new, legal `config`; None once the budget or the space is used
            up.
        """
        if self.stop_reason:
            self._proposer.inform_all()
            self._release_log_if_done()
            return None
        started = time.perf_counter()
        if self._log:
            self._log.claim()  # before the caller pays for a trial that could not be logged
        self._proposer.avoid(encode_configs(self._layout, running) if running else ())
        candidate = self._next_candidate()
        self._overhead += time.perf_counter() - started
        if candidate is None:
            self._exhausted = not running  # a trial that runs elsewhere may be given up
            self._release_log_if_done()
            return None
        config = self._layout.config(candidate.masked)
        return Trial(self._open(candidate), config, proposer=candidate.proposer, label=self._label)

    def report(self, trial: Trial, value: Any, *, level: float | None = None) -> bool:
        """Report the result of one step of training, and learn whether to go on.

        The optimizer needs a `fidelity`. After the last step, call `tell(trial)`.

        Parameters
        ----------
        trial : Trial
            As `ask` returned it.
        value : float, dict, exception or None
            A number, or a dict of metrics. None, NaN, infinity or an exception is a failure.
        level : float, optional
            For a model that is trained afresh each time: the level that `next_level` gave. By
            default the result is of the next step of one training, counted from 1.

        Returns
        -------
        bool
            False if the trial is to be cut short, has failed or has reached the highest level.

        Examples
        --------
        >>> from ConfigSpace import ConfigurationSpace
        >>> space = ConfigurationSpace({"x": (0.0, 1.0)})
        >>> optimizer = Optimizer(space, 30, fidelity=("epochs", 1, 9), solver="random", seed=0)
        >>> while trial := optimizer.ask():
        ...     for epoch in range(1, 10):
        ...         if not optimizer.report(trial, trial.config["x"] + 1 / epoch):
        ...             break
        ...     optimizer.tell(trial)
        >>> result = optimizer.result()
        >>> len(result.trials) > 30, result.budget_used <= 30, result.best_trial.fidelity
        (True, True, 9.0)
        """
        so_far, highest = self._reports_of(trial).trial, self._highest_level()
        reached = so_far.fidelity if so_far.intermediate_values else 0
        if so_far.state == FAILED or reached >= highest:
            raise ValueError(f"Trial {trial.id} has failed or is fully trained; now tell it.")
        if level is not None and not reached < checks.positive_number("level", level) <= highest:
            raise ValueError(f"level must be above {reached:g} and at most {highest}, got {level}.")
        started, restarts = time.perf_counter(), level is not None
        add_step(self._goal, so_far, value, level)
        is_partial = so_far.state != FAILED and so_far.fidelity < highest
        goes_on = is_partial and self._supervisor.may_go_on(so_far, restarts)
        self._reports[trial.id] = _Reports(
            so_far, goes_on, is_partial and (restarts or not goes_on)
        )
        self._overhead += time.perf_counter() - started
        return goes_on

    def next_level(self, trial: Trial) -> float | None:
        """Say how far to train a trial next, if its model is trained afresh each time.

        Parameters
        ----------
        trial : Trial
            As `ask` returned it.

        Returns
        -------
        int, float or None
            The level, whose result goes to `report`. None says that it is time to `tell(trial)`.
        """
        self._highest_level()
        reports = self._reports_of(trial)
        return self._supervisor.next_level(reports.trial) if reports.goes_on else None

    def tell(self, trial: Trial, value: Any = _LAST_REPORT, *, seconds: float = math.nan) -> None:
        """Record the result of a trial.

        Parameters
        ----------
        trial : Trial
            As `ask` returned it.
        value : float, dict, exception or None
            A number, or a dict of metrics. None, NaN, infinity or an exception is a failure. After
            `report` it may be left out. A trial that `report` has stopped is recorded as pruned.
        seconds : float, optional
            How long the evaluation took.
        """
        ended, _, is_cut_short = self._reports_of(trial)
        ended.seconds, is_given = float(seconds), value is not _LAST_REPORT
        if not (is_given or trial.id in self._reports):
            raise TypeError(f"Trial {trial.id} has reported no step, so tell needs its value.")
        if self._goal.fidelity is None or value is None or isinstance(value, BaseException):
            self._goal.end(ended, value, ended.seconds)
        elif is_cut_short:
            prune(ended)
        elif ended.state != FAILED:
            finish(self._goal, ended, value if is_given else None)
        self.record(ended)

    def add(self, config: Mapping[str, Any], value: Any, *, seconds: float = math.nan) -> None:
        """Record an evaluation that was not asked for. It counts towards the budget.

        Parameters
        ----------
        config : dict
            A value for each active parameter.
        value : float, dict, exception, None or Trial
            A number, or a dict of metrics. None, NaN, infinity or an exception is a failure. An
            ended trial brings its whole result, with its state and its learning curve.
        seconds : float, optional
            How long the evaluation took.
        """
        [point] = encode_configs(self._layout, [config])
        number = self._open(Candidate(point, self._layout.mask(point), "records"))
        if isinstance(value, Trial):
            self.record(replace(value.copy(), id=number, label=self._label))
        else:
            self.tell(Trial(number, {}, label=self._label), value, seconds=seconds)

    def record(self, trial: Trial) -> None:
        """Take a trial whose result is already filled in. `tell` does both steps.

        Parameters
        ----------
        trial : Trial
            One that `ask` returned, with its `state`, its `value` and whatever else is known.
        """
        self._check_running(trial)
        candidate = self._running.pop(trial.id)
        self._reports.pop(trial.id, None)
        trial.config = self._layout.config(candidate.masked)  # the caller may have changed it
        trial.label = ""
        self._proposer.add_result(candidate, trial)
        self._write(trial)
        started = time.perf_counter()
        self._supervisor.ended(trial)
        self._check_convergence()
        self._overhead += time.perf_counter() - started
        self._release_log_if_done()

    @property
    def history(self) -> Sample:
        """The warm start, then the trials in the order in which they were told, unless pruned."""
        results = self._proposer.results
        points, trials = [c.point for c, _ in results], [trial for _, trial in results]
        searched = Sample.from_trials(self._layout, points, trials, self._maximize)
        searched = replace(searched, other_objectives=self._goal.other_objectives)
        return self._given.frozen.as_evaluated(searched, self._known_at_start).without_pruned()

    @property
    def stop_reason(self) -> str | None:
        """Why `ask` gives no more trials: "budget", "exhausted" or "converged"; else None."""
        if self._exhausted:
            return "exhausted"
        if not self._supervisor.has_room():
            return "budget"
        return CONVERGED if self._convergence and self._convergence.is_reached else None

    def result(self) -> Result:
        """Sum up the run so far.

        Returns
        -------
        Result
            The best trial, the history and the choices of solver.
        """
        history = self.history
        earlier = self._given.earlier
        searched = self._given.frozen.as_searched(history)
        weights = [] if earlier is None else earlier.weights(searched).tolist()
        return Result(
            replace(history, left_out={**history.left_out, **self._given.left_out}),
            self._decisions(),
            self.stop_reason,
            tuple(weights[: self._given.earlier_count]),
            self._overhead,
            self._noisy,
            self._warm_start_size,
            goal=self._goal,
            budget_used=round(self._supervisor.spent, 9),
        )

    def _decisions(self) -> tuple[Decision, ...]:
        """The choices of solver and of pruning that have taken effect, in their order."""
        made = [d for d in self._schedule.decisions if d.evaluations < self._spent]
        solvers, pruner = list(made), self._supervisor.pruner
        for decision in pruner.decisions if pruner else ():
            before = [d.solver for d in solvers if d.evaluations <= decision.evaluations]
            made.append(replace(decision, solver=before[-1] if before else "design"))
        return tuple(sorted(made, key=lambda decision: decision.evaluations))

    def _check_convergence(self) -> None:
        if self._convergence:
            self._convergence.update(len(self._proposer.results), lambda: self.history)

    def _header(self, name: str | None, warm_start: str | None) -> Header:
        space = described_space(self._given.frozen.thawed)
        return Header(name, space=space, warm_start=warm_start, **self._goal.as_plain())

    def _check_running(self, trial: Trial) -> None:
        checks.instance_of("trial", trial, Trial)
        if trial.label != self._label or trial.id not in self._running:
            raise ValueError(f"Trial {trial.id} was already told, or was not asked for here.")

    def _reports_of(self, trial: Trial) -> _Reports:
        self._check_running(trial)
        return self._reports.get(trial.id) or _Reports(trial.copy(), True, False)

    def _highest_level(self) -> float:
        if self._goal.fidelity is None:
            raise ValueError("Steps need an Optimizer with a fidelity, such as ('epochs', 1, 27).")
        return self._goal.fidelity.highest

    def _write(self, trial: Trial) -> None:
        if self._log:
            self._log.trials.append(trial)
            started = time.perf_counter()
            self._log.flush()
            self._overhead += time.perf_counter() - started

    def _release_log_if_done(self) -> None:
        if self._log and self._shares_log and self.stop_reason and not self._running:
            self._log.release()

    def _open(self, candidate: Candidate) -> int:
        """Charge a trial to the budget, and return its id."""
        self._proposer.mark_running(candidate.masked)
        self._running[number := next(self._ids)] = candidate
        self._supervisor.hold(number)
        self._spent = max(self._spent, self._supervisor.evaluations)
        return number

    def _next_candidate(self) -> Candidate | None:
        proposer, schedule = self._proposer, self._schedule
        setup = schedule.solver_at(self._spent, lambda: self.history)
        while self._queued:
            point, source = self._queued.popleft()
            if not proposer.is_known(masked := self._layout.mask(point)):
                return Candidate(point, masked, source)
        if setup is None:
            design = SolverSetup("random", {"method": schedule.design_method})
            solver = proposer.start(design, schedule.design_size, "design")
            found = proposer.propose(solver, schedule.design_method, is_random=True)
        else:
            solver = proposer.start(setup, self._budget)
            found = proposer.propose(solver, setup.name, is_random=setup.name == "random")
        return found or proposer.any_unseen()
