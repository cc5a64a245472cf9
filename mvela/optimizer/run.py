"""Run the loop on a problem."""

import math
import time
from collections.abc import Mapping, Sequence
from contextlib import closing
from os import PathLike
from typing import TYPE_CHECKING, Any

from mvela.core import checks
from mvela.core.problem import Problem, evaluator_of
from mvela.core.samples import Sample
from mvela.optimizer.command import Command
from mvela.optimizer.driven import DrivenOptimizer
from mvela.optimizer.driver import Callback, Driver
from mvela.optimizer.result import Result
from mvela.optimizer.workers import check_workers, open_workers
from mvela.solvers.teams import SolverLike

if TYPE_CHECKING:
    from mvela.selection.shipped import SelectorLike


def optimize(
    problem: Problem,
    budget: int | None,
    *,
    solver: SolverLike = "auto",
    options: Mapping[str, Any] | None = None,
    portfolio: Sequence[SolverLike] | None = None,
    pruner: str = "auto",
    first: Sequence[Mapping[str, Any]] | None = None,
    warm_start: Sample | None = None,
    earlier: Sequence[Sample] | None = None,
    selector: "SelectorLike | None" = None,
    design: int | None = None,
    seed: int | None = None,
    noisy: bool = False,
    stop: str | None = None,
    log: str | PathLike[str] | None = None,
    time_limit: float | None = None,
    trial_timeout: float | None = None,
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
        With a fidelity it counts full evaluations' worth of training, and is never exceeded. None
        needs a time limit.
    solver : str or class
        "auto", "gp", "smac", "optuna", "pymoo" or "random"; or your own, as a class or as
        "module:Class" (see `mvela.solvers.Solver`). Solvers joined as in "gp+smac" take turns.
        "auto" starts with "gp", and at checkpoints lets the selector choose who continues.
    options : dict, optional
        The solver's own settings. For "auto" or several solvers, a dict of them by solver name.
    portfolio : list of str or class, optional
        The solvers that "auto" may use. One that the selector was not trained on takes turns
        with its choice.
    pruner : {"auto", "median", "none"}
        The rule that cuts trials short, if the problem has a fidelity.
    first : list of dict, optional
        Configurations to try before any others, such as a library's defaults. They count towards
        the budget. A parameter that is left out gets the space's default.
    warm_start : Sample, optional
        Earlier trials. They cost no budget, count towards the design and are not run again. Those
        that no longer fit the space are counted in the history's `left_out`.
    earlier : list of Sample, optional
        Runs on the same space with another objective, such as other data. The run starts where
        they did well, and "gp" follows each as far as it predicts the new trials.
    selector : Selector or "thesis", optional
        For "auto"; by default the one that ships with mvela.
        "thesis" draws a random design, and then picks smac, optuna, pymoo or random search.
    design : int, optional
        The number of space-filling evaluations before a solver takes over. By default none for a
        named solver, and what the selector's recipe says for "auto".
    seed : int, optional
        The same seed repeats a run without workers, also in another process.
    noisy : bool
        Whether a configuration can give different values. It may then be evaluated again, and the
        best one is judged by a model of all trials, not by its luckiest value.
    stop : {"converged"}, optional
        End the run early, once the forecast of `mvela.advise` expects the next 25 trials to gain
        less than 0.5 % of the spread of the values. It never does before the solver has had 20.
    log : path, optional
        A file that gets each trial as it ends. The same call again continues from it.
    time_limit : float, optional
        Seconds after which no evaluation starts. Those under way are finished.
    trial_timeout : float, optional
        Seconds after which an evaluation is ended, with the processes that it started, and counts
        as a failure. The objective then runs in a worker process, even without `workers`.
    workers : int, optional
        Evaluate in this many local processes. Even one keeps a crash from ending the run.
    cluster : str, Dask cluster or Dask client, optional
        Evaluate on its threads instead. A string is the scheduler's address.
    callback : callable, optional
        Called after each evaluation with the ended trial and its value, which is NaN for a failed
        or a pruned one. Raising `StopIteration` ends the run.

    Returns
    -------
    Result
        Also after Ctrl-C, with the stop reason "interrupted". The stop reason is "outage" if
        configurations that have worked now fail too. Those failures cost no budget on resuming.

    Raises
    ------
    AllFailedError
        If no evaluation succeeds. The run gives up after 25 if their errors point to a fault in
        the program, such as a `NameError`. This and any other exception that ends the run has the
        attributes `history` and `result`, with the trials so far.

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
    if callback is not None and not callable(callback):
        raise TypeError(f"callback must be a function, got {callback!r}.")
    for name, seconds in (("time_limit", time_limit), ("trial_timeout", trial_timeout)):
        if seconds is not None:
            checks.positive_number(f"{name}, in seconds,", seconds)
    if isinstance(problem.objective, Command):
        trial_timeout = trial_timeout or math.inf  # on a worker, it ends when this process does
    deadline = time.monotonic() + (time_limit or math.inf)
    optimizer = DrivenOptimizer(
        problem,
        budget,
        time_limit,
        solver=solver,
        options=options,
        portfolio=portfolio,
        pruner=pruner,
        first=first,
        warm_start=warm_start,
        earlier=earlier,
        selector=selector,
        design=design,
        seed=seed,
        noisy=noisy,
        stop=stop,
        log=log,
    )
    with closing(optimizer):
        try:
            driver, evaluate = Driver(optimizer, deadline, callback), evaluator_of(problem)
            if workers is None and cluster is None and trial_timeout is None:
                driver.run_here(evaluate)
            else:
                answer = optimizer.supervise if problem.fidelity else None
                with open_workers(
                    evaluate, workers or 1, cluster, timeout=trial_timeout, answer=answer
                ) as pool:
                    driver.run_on(pool)
            return driver.conclude()
        except KeyboardInterrupt:
            return optimizer.final_result("interrupted")
        except BaseException as error:
            result = optimizer.final_result("interrupted")
            vars(error).update(result=result, history=result.history)
            raise
