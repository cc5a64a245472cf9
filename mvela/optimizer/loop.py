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
from typing import TYPE_CHECKING, Any

from ConfigSpace import ConfigurationSpace

from mvela.core import checks
from mvela.core.log_format import Header, described_space
from mvela.core.samples import Sample
from mvela.core.space import Layout
from mvela.core.space.encoding import encode_configs
from mvela.core.trials import Trial, end_trial
from mvela.optimizer.given import first_points, given_trials, without
from mvela.optimizer.proposals import Candidate, Proposer
from mvela.optimizer.result import Result
from mvela.optimizer.run_log import RunLog
from mvela.optimizer.schedule import make_schedule
from mvela.solvers.teams import SolverLike, SolverSetup

if TYPE_CHECKING:
    from mvela.selection import Selector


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
        and "auto" plans for 100.
    maximize : bool, optional
        Whether higher values are better; by default False, or the warm start's direction.
    metric : str, optional
        The entry to optimise, when results are told as dicts.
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
    selector : Selector, optional
        It chooses the solver for "auto"; by default the one that ships with mvela.
    design : int, optional
        The number of space-filling trials before a solver takes over.
    seed : int, optional
        The same seed, with results told in the same order, repeats a run.
    noisy : bool
        Whether a configuration can give different values, and so may be tried again.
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

    _objective: str | None = None  # its qualified name, where mvela calls the objective itself

    def __init__(
        self,
        space: ConfigurationSpace,
        budget: int | None = None,
        *,
        maximize: bool | None = None,
        metric: str | None = None,
        solver: SolverLike = "auto",
        options: Mapping[str, Any] | None = None,
        portfolio: Sequence[SolverLike] | None = None,
        first: Sequence[Mapping[str, Any]] | None = None,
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
        self._layout = layout = Layout(space)
        self._budget = None if budget is None else checks.whole_number("budget", budget, 1)
        seed = None if seed is None else checks.whole_number("seed", seed, 0)
        if metric is not None:
            checks.instance_of("metric", metric, str)
        self._metric, self._noisy = metric, checks.flag("noisy", noisy)
        self._given = given_trials(layout, warm_start, earlier, maximize)
        start, self._maximize = self._given.warm_start, self._given.warm_start.maximize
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
            header = Header(name, self._maximize, described_space(thawed), self._objective, metric)
            self._log = RunLog(Path(log), thawed, header._replace(warm_start=source or None))
            logged_start, resumed = self._log.warm_start, self._log.resumed
            start = without(start, logged_start, resumed)  # the log may have it already
        logged = self._log.trials if self._log else []

        facts = {"noisy": self._noisy, "maximize": self._maximize, "earlier": self._given.earlier}
        self._proposer = Proposer(layout, seed, len(logged), facts)
        self._known_at_start = logged_start, start, resumed
        for known in map(self._given.frozen.as_searched, self._known_at_start):
            for point, masked, trial in zip(known.points, known.masked, known.trials, strict=True):
                self._proposer.add_result(Candidate(point, masked, trial.proposer), trial)
        for setup in self._schedule.solvers_to_check():  # before any evaluation is paid for
            self._proposer.start(setup, self._budget)
        self._warm_start_size = len(logged_start) + len(start)
        self._spent = len(resumed)  # of the budget, running trials included
        self._ids = itertools.count(max((trial.id + 1 for trial in logged), default=0))
        self._running: dict[int, Candidate] = {}
        self._label = f"run {uuid.uuid4().hex}"  # tells this optimizer's trials from another's
        self._exhausted = False
        if self._log:
            self._log.begin(start, may_be_taken_over=self._objective is None)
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

    def tell(self, trial: Trial, value: Any, *, seconds: float = math.nan) -> None:
        """Record the result of a trial.

        Parameters
        ----------
        trial : Trial
            As `ask` returned it.
        value : float, dict, exception or None
            A number, or a dict of metrics. None, NaN, infinity or an exception is a failure.
        seconds : float, optional
            How long the evaluation took.
        """
        checks.instance_of("trial", trial, Trial)
        self.record(end_trial(trial.copy(), value, self._metric, float(seconds)))

    def add(self, config: Mapping[str, Any], value: Any, *, seconds: float = math.nan) -> None:
        """Record an evaluation that was not asked for. It counts towards the budget.

        Parameters
        ----------
        config : dict
            A value for each active parameter.
        value : float, dict, exception or None
            A number, or a dict of metrics. None, NaN, infinity or an exception is a failure.
        seconds : float, optional
            How long the evaluation took.
        """
        [point] = encode_configs(self._layout, [config])
        number = self._open(Candidate(point, self._layout.mask(point), "records"))
        self.tell(Trial(number, {}, label=self._label), value, seconds=seconds)

    def record(self, trial: Trial) -> None:
        """Take a trial whose result is already filled in. `tell` does both steps.

        Parameters
        ----------
        trial : Trial
            One that `ask` returned, with its `state`, its `value` and whatever else is known.
        """
        if trial.label != self._label or trial.id not in self._running:
            raise ValueError(f"Trial {trial.id} was already told, or was not asked for here.")
        candidate = self._running.pop(trial.id)
        trial.config = self._layout.config(candidate.masked)  # the caller may have changed it
        trial.label = ""
        self._proposer.add_result(candidate, trial)
        self._write(trial)
        self._release_log_if_done()

    @property
    def history(self) -> Sample:
        """The warm start, then the trials in the order in which they were told."""
        results = self._proposer.results
        points, trials = [c.point for c, _ in results], [trial for _, trial in results]
        searched = Sample.from_trials(self._layout, points, trials, self._maximize)
        return self._given.frozen.as_evaluated(searched, self._known_at_start)

    @property
    def stop_reason(self) -> str | None:
        """Why `ask` gives no more trials: "budget" or "exhausted"; None while it does."""
        if self._exhausted:
            return "exhausted"
        return "budget" if self._spent >= (self._budget or math.inf) else None

    def result(self) -> Result:
        """Sum up the run so far.

        Returns
        -------
        Result
            The best trial, the history and the choices of solver.
        """
        made = tuple(d for d in self._schedule.decisions if d.evaluations < self._spent)
        history = self.history
        earlier = self._given.earlier
        searched = self._given.frozen.as_searched(history)
        weights = [] if earlier is None else earlier.weights(searched).tolist()
        return Result(
            replace(history, left_out=self._given.left_out),
            made,
            self.stop_reason,
            tuple(weights[: self._given.earlier_count]),
            self._overhead,
            self._noisy,
            self._warm_start_size,
        )

    def _write(self, trial: Trial) -> None:
        if self._log:
            self._log.trials.append(trial)
            started = time.perf_counter()
            self._log.flush()
            self._overhead += time.perf_counter() - started

    def _release_log_if_done(self) -> None:
        if self._log and self._objective is None and self.stop_reason and not self._running:
            self._log.release()

    def _open(self, candidate: Candidate) -> int:
        """Charge a trial to the budget, and return its id."""
        self._proposer.mark_running(candidate.masked)
        self._running[number := next(self._ids)] = candidate
        self._spent += 1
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
