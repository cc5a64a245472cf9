"""Run the loop on a problem."""

import math
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

from mvela.core import checks
from mvela.core.problem import Problem, evaluator_of
from mvela.core.samples import AllFailedError, Sample, is_hopeless
from mvela.core.trials import FINISHED, Trial, fail_trial
from mvela.optimizer.loop import Optimizer
from mvela.optimizer.result import Result
from mvela.optimizer.run_log import sole_writer
from mvela.optimizer.workers import Lost, Workers, check_workers, open_workers
from mvela.solvers.teams import SolverLike

if TYPE_CHECKING:
    from mvela.selection import Selector

Callback = Callable[[Trial, float], object]


def optimize(
    problem: Problem,
    budget: int | None,
    *,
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
    time_limit: float | None = None,
    workers: int | None = None,
    cluster: Any = None,
    callback: Callback | None = None,
) -> Result:
    """Search a problem's space for its best configuration.

    Parameters
    ----------
    problem : Problem
        The space and the objective.
    budget : int or None
        The number of evaluations, with failed ones, the design and those already in the log.
        None needs a time limit.
    solver : str or class
        "auto", "gp", "smac", "optuna", "pymoo" or "random"; or your own, as a class or as
        "module:Class" (see `mvela.solvers.Solver`). Solvers joined as in "gp+smac" take turns.
        "auto" starts with "gp", and at checkpoints lets the selector choose who continues.
    options : dict, optional
        The solver's own settings. For "auto" or several solvers, a dict of them by solver name.
    portfolio : list of str or class, optional
        The solvers that "auto" may use. One that the selector was not trained on takes turns
        with its choice.
    first : list of dict, optional
        Configurations to try before any others, such as a library's defaults. They count towards
        the budget. A parameter that is left out gets the space's default.
    warm_start : Sample, optional
        Earlier trials. They cost no budget, count towards the design and are not run again.
    earlier : list of Sample, optional
        Runs on the same space with another objective, such as other data. The run starts where
        they did well, and "gp" follows each as far as it predicts the new trials.
    selector : Selector, optional
        For "auto"; by default the one that ships with mvela.
    design : int, optional
        The number of space-filling evaluations before a solver takes over. By default none for a
        named solver, and what the selector's recipe says for "auto".
    seed : int, optional
        The same seed repeats a run without workers, also in another process.
    noisy : bool
        Whether a configuration can give different values. It may then be evaluated again, and the
        best one is judged by a model of all trials, not by its luckiest value.
    log : path, optional
        A file that gets each trial as it ends. The same call again continues from it.
    time_limit : float, optional
        Seconds after which no evaluation starts. Those under way are finished.
    workers : int, optional
        Evaluate in this many local processes.
    cluster : str, Dask cluster or Dask client, optional
        Evaluate on its threads instead. A string is the scheduler's address.
    callback : callable, optional
        Called after each evaluation with the ended trial and its value, which is NaN for a failure.
        Raising `StopIteration` ends the run.

    Returns
    -------
    Result
        Also after Ctrl-C, with the stop reason "interrupted".

    Raises
    ------
    AllFailedError
        If the first 25 evaluations, or all of fewer, fail and the warm start has no success. This
        and any other exception that ends the run carries the trials as its attribute `history`.

    Examples
    --------
    >>> from ConfigSpace import ConfigurationSpace
    >>> from mvela import Problem
    >>> space = ConfigurationSpace({"x": (-5.0, 5.0), "sign": [-1, 1]})
    >>> problem = Problem(space, lambda config: (config["x"] - 2) ** 2 + config["sign"])
    >>> result = optimize(problem, 30, solver="gp", first=[{"x": 0.0, "sign": 1}], seed=0)
    >>> result.history.values[0].item(), round(result.best_value), result.best_config["sign"]
    (5.0, -1, -1)
    """
    checks.instance_of("problem", problem, Problem)
    if budget is None and time_limit is None:
        raise TypeError("budget must be a whole number, unless there is a time_limit; got None.")
    check_workers(workers, cluster)
    watch = _Watch(time_limit, callback)
    evaluate = evaluator_of(problem)
    with ExitStack() as stack:
        if log is not None:
            stack.enter_context(sole_writer(Path(log)))
        optimizer = Optimizer(
            problem.space,
            budget,
            maximize=problem.maximize,
            metric=problem.metric,
            solver=solver,
            options=options,
            portfolio=portfolio,
            first=first,
            warm_start=warm_start,
            earlier=earlier,
            selector=selector,
            design=design,
            seed=seed,
            noisy=noisy,
            log=log,
            name=problem.name,
        )
        watch.succeeded = not optimizer.history.failed.all()
        try:
            if cluster is None and workers in (None, 1):
                while watch.goes_on() and (trial := optimizer.ask()):
                    watch.record(optimizer, evaluate(trial))
            else:
                with open_workers(evaluate, workers, cluster) as pool:
                    _run_in_parallel(optimizer, pool, watch)
        except KeyboardInterrupt:
            return replace(optimizer.result(), stop_reason="interrupted")
        except BaseException as error:
            error.history = optimizer.history  # type: ignore[attr-defined]
            raise
    result = optimizer.result()
    if len(result.history) and not watch.succeeded:
        failure = AllFailedError(result.history)
        if log is not None:
            failure.add_note(
                "Logged failures count towards the budget; raise it, or use a new log."
            )
        raise failure
    return replace(result, stop_reason=result.stop_reason or watch.stop_reason)


class _Watch:
    """Records trials, and knows the reasons to stop that the optimizer does not."""

    def __init__(self, time_limit: float | None, callback: Callback | None) -> None:
        if callback is not None and not callable(callback):
            raise TypeError(f"callback must be a function, got {callback!r}.")
        if time_limit is not None:
            checks.positive_number("time_limit, in seconds,", time_limit)
        self._deadline, self._callback = time.monotonic() + (time_limit or math.inf), callback
        self._failures, self._is_hopeless = 0, False
        self.succeeded = False
        self.stop_reason: str | None = None

    def goes_on(self) -> bool:
        if self.stop_reason is None and time.monotonic() >= self._deadline:
            self.stop_reason = "time"
        return not (self.stop_reason or (self._is_hopeless and not self.succeeded))

    def record(self, optimizer: Optimizer, trial: Trial) -> None:
        optimizer.record(trial)
        self.succeeded |= trial.state == FINISHED
        self._failures += trial.state != FINISHED
        self._is_hopeless |= is_hopeless(self._failures, trial)
        if self._callback:
            try:
                self._callback(trial.copy(), trial.value)
            except StopIteration:
                self.stop_reason = "callback"


def _run_in_parallel(optimizer: Optimizer, pool: Workers, watch: _Watch) -> None:
    """Give each worker a new trial as soon as it is free, chosen in the light of all results."""

    def next_ended(wait: bool) -> Trial | None:
        finished = pool.next_result(wait)
        if finished and isinstance(finished[1], Lost):
            return fail_trial(finished[0], finished[1].message)
        return finished[1] if finished else None

    try:
        while True:
            asked = pool.busy < pool.capacity() and watch.goes_on() and optimizer.ask()
            if asked:
                pool.submit(asked, asked)
            elif not pool.busy:
                return
            finished = next_ended(wait=not asked)
            while finished:
                watch.record(optimizer, finished)
                finished = next_ended(wait=False)
    finally:  # whatever ends the run, keep what has already been paid for
        while finished := next_ended(wait=False):
            optimizer.record(finished)
