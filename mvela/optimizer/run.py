"""Run the loop on a problem."""

import math
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

from mvela import checks
from mvela.optimizer.loop import Optimizer
from mvela.optimizer.records import Result, Trial
from mvela.problem import AllFailedError, Problem, Sample
from mvela.problem.objective import evaluate_one
from mvela.problem.samples import MAX_FAILURES_WITHOUT_SUCCESS

if TYPE_CHECKING:
    from mvela.selection import Selector


def optimize(
    problem: Problem,
    budget: int,
    *,
    solver: str = "auto",
    portfolio: Sequence[str] | None = None,
    warm_start: Sample | None = None,
    earlier: Sequence[Sample] | None = None,
    selector: "Selector | None" = None,
    design: int | None = None,
    seed: int | None = None,
    callback: Callable[[Trial, float], object] | None = None,
) -> Result:
    """Optimise a problem.

    Parameters
    ----------
    problem : Problem
    budget : int
        The number of new evaluations, failed ones and the design included.
    solver : {"auto", "gp", "smac", "optuna", "pymoo", "random"}
        "auto" starts with "gp", and at checkpoints lets the selector choose, from the features of
        the trials so far, who continues. Solvers joined as in "gp+smac" take turns.
    portfolio : list of str, optional
        The solvers that "auto" may use.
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
        The same seed repeats the run, also in another process.
    callback : callable, optional
        Called after each evaluation with the trial and its value, which is NaN for a failure.

    Returns
    -------
    Result
        Also after Ctrl-C, with the stop reason "interrupted".

    Raises
    ------
    AllFailedError
        If the first 25 evaluations, or all of fewer, fail and the warm start has no success. This
        and any other exception that ends the run carries the trials as its attribute `history`.
    """
    checks.instance_of("problem", problem, Problem)
    if callback is not None and not callable(callback):
        raise TypeError(f"callback must be a function, got {callback!r}.")
    optimizer = Optimizer(
        problem.space,
        checks.whole_number("budget", budget, 1),
        maximize=problem.maximize,
        solver=solver,
        portfolio=portfolio,
        warm_start=warm_start,
        earlier=earlier,
        selector=selector,
        design=design,
        seed=seed,
    )
    succeeded = warm_start is not None and not warm_start.failed.all()
    try:
        while trial := optimizer.ask():
            outcome = evaluate_one(problem, dict(trial.config))
            optimizer.tell(trial, outcome)
            if callback:
                callback(trial, outcome.value)
            succeeded = succeeded or not math.isnan(outcome.value)
            if not succeeded and trial.id + 1 == MAX_FAILURES_WITHOUT_SUCCESS:
                break
    except KeyboardInterrupt:
        return replace(optimizer.result(), stop_reason="interrupted")
    except BaseException as error:
        error.history = optimizer.history  # type: ignore[attr-defined]
        raise
    if not succeeded:
        raise AllFailedError(optimizer.history)
    return optimizer.result()
