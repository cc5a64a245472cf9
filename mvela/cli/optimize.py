"""`mvela optimize` and `mvela demo`."""

import contextlib
import json
import math
import sys
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import click

import mvela
from mvela.cli import output
from mvela.cli.data import data_option
from mvela.cli.sources import (
    FILE,
    NEW_FILE,
    SOURCE,
    code_option,
    comma_separated,
    joined,
    selection_options,
)
from mvela.cli.startup import preload
from mvela.cli.terminal import progress_bar
from mvela.core.importing import imported_function
from mvela.core.text import printable

_READING = ("objective", "parameters", "fidelity", "study")
_INTERRUPTED = 130  # the shell's exit status for Ctrl-C


def _from_json(context: click.Context, option: click.Parameter, text: str | None) -> Any:
    try:
        return None if text is None else json.loads(text)
    except ValueError as error:
        raise click.BadParameter(f"it is not JSON ({error}); put names in double quotes.") from None


def _run_options(budget: int, seed: int | None) -> Callable[[Any], Any]:
    return joined(
        click.option("--budget", default=budget, help="Evaluations, the design included."),
        click.option(
            "--solver",
            default="auto",
            help="auto, gp, smac, optuna, pymoo, random, MODULE:CLASS, or as in gp+smac.",
        ),
        click.option(
            "--options",
            metavar="JSON",
            callback=_from_json,
            help="""The solver's own settings, such as '{"caution": 1.0}'.""",
        ),
        click.option(
            "--first",
            metavar="JSON",
            callback=_from_json,
            help="A configuration to try first, or a list of them.",
        ),
        click.option(
            "--portfolio",
            metavar="A,B",
            callback=comma_separated,
            help="The solvers that auto may use.",
        ),
        click.option("--selector", type=FILE, help="A saved selector for auto."),
        code_option,
        click.option("--design", type=int, help="Space-filling evaluations before the solver."),
        click.option("--seed", type=int, default=seed, help="Makes the run repeatable."),
        click.option("--noisy", is_flag=True, help="Values vary by chance; allow repeats."),
        click.option("--workers", type=int, help="Evaluate in this many processes."),
        click.option("--cluster", metavar="ADDRESS", help="Evaluate on this Dask scheduler."),
        click.option("--time-limit", type=float, metavar="SECONDS", help="Start no trial later."),
        click.option(
            "--log",
            type=NEW_FILE,
            help="Add each trial to this file as it ends, and continue from it if it exists.",
        ),
        click.option(
            "--output",
            "table",
            type=NEW_FILE,
            help="Write all trials to this new CSV file, also after Ctrl-C or an error.",
        ),
        click.option("--json", "as_json", is_flag=True, help="Print the result as JSON."),
    )


@click.command()
@_run_options(budget=60, seed=0)
def demo(**options: Any) -> None:
    """Tune a scikit-learn pipeline on the digits data, offline."""
    preload("mvela.optimizer.run")
    _run(mvela.benchmarks.demo(), **options)


@click.command()
@click.argument("problem")
@click.option("--space", type=FILE, help="Your function's space: JSON, YAML or PCS.")
@click.option("--maximize", is_flag=True, help="Your function's higher values are better.")
@click.option("--metric", help="The entry to optimise, if your function returns a dict.")
@click.option("--instance", help="The YAHPO instance.")
@click.option("--target", help="The YAHPO target; by default accuracy or the error rate.")
@data_option
@click.option("--warm-start", type=SOURCE, help="Trials so far, in any form that analyze reads.")
@click.option(
    "--earlier",
    type=SOURCE,
    multiple=True,
    help="A run on the same space with other data, to learn from. Repeat it for each.",
)
@selection_options
@_run_options(budget=100, seed=None)
def optimize(
    problem: str,
    space: Path | None,
    maximize: bool,
    metric: str | None,
    instance: str | None,
    target: str | None,
    data: Path | None,
    warm_start: Path | None,
    earlier: tuple[Path, ...],
    **options: Any,
) -> None:
    """Optimise PROBLEM: your own MODULE:FUNCTION, or a YAHPO scenario.

    \b
    mvela optimize train:loss --space space.yaml
    mvela optimize rbv2_xgboost --instance 3

    The function takes a dict of the active parameters and returns a number, or a dict of
    metrics.
    """
    reading = {name: options.pop(name) for name in _READING}
    if not (warm_start or earlier) and any(value is not None for value in reading.values()):
        raise click.UsageError(f"--{', --'.join(_READING)} are for --warm-start and --earlier.")
    preload("mvela.optimizer.run", "mvela.readers")
    if ":" in problem:
        if instance or target or data:
            raise click.UsageError("--instance, --target and --data are for YAHPO scenarios.")
        task = _users_problem(problem, space, maximize=maximize, metric=metric)
    elif space or maximize or metric:
        raise click.UsageError(
            f"--space, --maximize and --metric are for MODULE:FUNCTION; {problem!r} has no colon."
        )
    else:
        task = _yahpo_problem(problem, instance, target, data)
    if warm_start is not None:
        options["warm_start"] = _trials("Warm start", warm_start, task, reading)
    if earlier:
        options["earlier"] = [_trials("Earlier run", path, task, reading) for path in earlier]
    _run(task, **options)


def _trials(
    role: str, path: Path, problem: "mvela.Problem", reading: dict[str, Any]
) -> "mvela.Sample":
    from mvela.report.wording import reading_lines

    sample = mvela.read_trials(path, space=problem.space, maximize=problem.maximize, **reading)
    click.echo(printable("\n  ".join([f"{role} from {path}", *reading_lines(sample)])), err=True)
    return sample


def _yahpo_problem(
    scenario: str, instance: str | None, target: str | None, data: Path | None
) -> "mvela.Problem":
    if instance is None:
        instances = mvela.benchmarks.yahpo_instances(scenario, data=data)
        if len(instances) > 1:
            raise click.UsageError(f"{scenario} needs --instance, one of {', '.join(instances)}.")
        instance = instances[0]
    return mvela.benchmarks.yahpo(scenario, instance, target=target, data=data)


def _users_problem(name: str, space: Path | None, **settings: Any) -> "mvela.Problem":
    if space is None:
        raise click.UsageError(f"{name} needs --space, the file that describes its parameters.")
    with contextlib.redirect_stdout(sys.stderr):
        objective = imported_function(name)
    return mvela.Problem(mvela.read_space(space), objective, name=name, **settings)


def _run(
    problem: "mvela.Problem",
    budget: int,
    selector: Path | None,
    code: tuple[str, ...],
    table: Path | None,
    as_json: bool,
    **options: Any,
) -> None:
    earlier = len(options.get("warm_start") or ())
    if selector is not None:
        options["selector"] = mvela.Selector.load(selector, code=code)
    if table:
        output.check_new_file(table)
    try:
        result = _optimize_with_progress(problem, budget, options)
    except BaseException as error:
        if table and hasattr(error, "history"):
            output.write_trials(error.history, table)
        is_bad_argument = isinstance(error, TypeError) and not hasattr(error, "history")
        if is_bad_argument or isinstance(error, mvela.AllFailedError):
            raise click.ClickException(printable(str(error))) from error
        raise
    try:
        if table:
            output.write_trials(result.history, table)
    finally:
        click.echo((output.as_json if as_json else output.as_text)(problem, result, earlier))
    if result.stop_reason == "interrupted":
        sys.exit(_INTERRUPTED)
    if len(failed := result.history.failed[earlier:]) and failed.all():
        raise click.ClickException("Every new evaluation failed; the best is the warm start's.")


def _optimize_with_progress(
    problem: "mvela.Problem", budget: int, options: dict[str, Any]
) -> "mvela.Result":
    bar, best, done = progress_bar(), math.nan, 0
    task = bar.add_task("Optimising", total=budget, note="")

    def advance(trial: "mvela.Trial", value: float) -> None:
        nonlocal best, done
        if math.isnan(best) or (value > best if problem.maximize else value < best):
            best = value
        done = max(done, trial.id + 1)  # ids go on from a log, and workers end in any order
        bar.update(task, completed=done, note=f"best {best:.6g}")

    quiet = replace(problem, objective=partial(_printing_to_stderr, problem.objective))
    with bar, contextlib.redirect_stdout(sys.stderr):  # a solver of the user's may print too
        return mvela.optimize(quiet, budget, callback=advance, **options)


def _printing_to_stderr(objective: Callable[[Any], Any], config: Any) -> Any:
    """So that the result can be piped, also when the objective runs in a worker."""
    with contextlib.redirect_stdout(sys.stderr):
        return objective(config)
