"""Run a problem for the command: show its progress, save its trials and print its result."""

import contextlib
import math
import shlex
import sys
from collections.abc import Callable, Generator, Iterator
from dataclasses import replace
from functools import partial, update_wrapper
from pathlib import Path
from typing import Any

import click

import mvela
from mvela.cli import output
from mvela.cli.run_files import TrialTable, new_log
from mvela.cli.signals import exit_status, signals_as_interrupts
from mvela.cli.terminal import progress_bar
from mvela.core.text import printable


def run_problem(
    problem: "mvela.Problem",
    budget: int | None,
    log: Path | None,
    table: Path | None,
    as_json: bool,
    **options: Any,
) -> "mvela.Result":
    """However the run ends, its trials are in the log, and in the table if one is asked for."""
    trial_table = table and TrialTable(table, log)
    is_log_named = log is not None
    log = (log or new_log(problem.name or "run")).absolute()  # the objective may change the folder
    how = "run the same command again" if is_log_named else f"add --log {shlex.quote(str(log))}"
    _say(f"Each trial goes to {log}. To resume, {how}.")

    with signals_as_interrupts() as received:
        result, error = _optimize(problem, budget, options | {"log": log}, received)
        if result is None:
            if not is_log_named:
                _remove_unused(log)
            raise _for_the_user(error)
        try:
            if trial_table:
                _say(f"Wrote {trial_table.write(result.history.with_pruned(), log)}.")
        finally:
            if not isinstance(error, mvela.AllFailedError):
                text = (output.as_json if as_json else output.as_text)(problem, result)
                with contextlib.suppress(*[OSError] * bool(received)):  # the terminal may be gone
                    click.echo(text)

    if isinstance(error, SystemExit):
        _say(f"The objective called sys.exit({error.code!r}).")
    elif error is not None:
        raise _for_the_user(error)
    if result.stop_reason == "interrupted":
        _say(f"To resume, {how}.")
        sys.exit(exit_status(received))
    if result.stop_reason == "outage":
        raise click.ClickException(
            "Settings that worked before now fail too, so the run has stopped. These failures cost "
            f"no budget. Once their cause is mended, {how}."
        )
    new_trials = result.history.records[result.warm_start_size :]
    if new_trials and all(trial.error for trial in new_trials):
        raise click.ClickException("Every new evaluation failed; the best is the warm start's.")
    return result


def _optimize(
    problem: "mvela.Problem", budget: int | None, options: dict[str, Any], received: list[int]
) -> tuple["mvela.Result | None", BaseException | None]:
    """Return the result so far, if the run has begun, and the exception that ended it, if any."""
    from mvela.optimizer.command import Command

    bar, best, done = progress_bar(), math.nan, 0.0
    task = bar.add_task("Optimising", total=budget, note="")

    def advance(trial: "mvela.Trial", value: float) -> None:
        nonlocal best, done
        is_better = value > best if problem.goal.maximize[0] else value < best
        if trial.feasible and (is_better or math.isnan(best)):
            best = value
        # Ids go on from a log, and workers end in any order.
        done = done + trial.budget_used if problem.fidelity else max(done, trial.id + 1)
        done = min(done, budget or sys.maxsize)
        bar.update(task, completed=done, note=f"best {best:.6g}")

    if not isinstance(problem.objective, Command):
        wrapper = partial(_call_for_the_command, problem.objective, received)
        problem = replace(problem, objective=update_wrapper(wrapper, problem.objective, (), ()))
    bar.start()
    try:
        with contextlib.redirect_stdout(sys.stderr):  # a solver of the user's may print too
            return mvela.optimize(problem, budget, callback=advance, **options), None
    except BaseException as error:
        return getattr(error, "result", None), error
    finally:
        with contextlib.suppress(OSError):
            bar.stop()


def _call_for_the_command(objective: Callable[[Any], Any], signals: list[int], config: Any) -> Any:
    with _for_the_command(signals):
        result = objective(config)
    return _steps_for_the_command(result, signals) if isinstance(result, Generator) else result


def _steps_for_the_command(steps: Generator, signals: list[int]) -> Generator:
    with contextlib.redirect_stdout(sys.stderr), contextlib.closing(steps):
        while True:
            with _for_the_command(signals):
                try:
                    result = next(steps)
                except StopIteration as end:
                    return end.value
            yield result


@contextlib.contextmanager
def _for_the_command(signals: list[int]) -> Iterator[None]:
    try:
        with contextlib.redirect_stdout(sys.stderr):  # so that the result can be piped
            yield
    finally:
        if signals:  # some training loops catch Ctrl-C, and return what they have so far
            raise KeyboardInterrupt


def _for_the_user(error: Any) -> BaseException:
    is_bad_argument = isinstance(error, TypeError) and not hasattr(error, "result")
    if is_bad_argument or isinstance(error, mvela.AllFailedError):
        return click.ClickException(printable(str(error)))
    return error


def _remove_unused(log: Path) -> None:
    if log.stat().st_size == 0:
        log.unlink()


def _say(message: str) -> None:
    with contextlib.suppress(OSError):
        click.echo(printable(message), err=True)
