"""`mvela optimize` and `mvela demo`."""

import contextlib
import json
import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import click

import mvela
from mvela.cli.data import data_option
from mvela.cli.demo import run_demo
from mvela.cli.goals import goal_options, goal_settings
from mvela.cli.running import run_problem
from mvela.cli.sources import (
    FILE,
    NEW_FILE,
    SELECTOR,
    SOURCE,
    code_option,
    comma_separated,
    joined,
    selection_options,
)
from mvela.cli.startup import preload
from mvela.core.importing import imported_function
from mvela.core.text import printable

_READING = ("objective", "parameters", "fidelity", "study")


def _from_json(context: click.Context, option: click.Parameter, text: str | None) -> Any:
    try:
        return None if text is None else json.loads(text)
    except ValueError as error:
        raise click.BadParameter(f"it is not JSON ({error}); put names in double quotes.") from None


def _run_options(budget: int, seed: int | None) -> Callable[[Any], Any]:
    return joined(
        click.option(
            "--budget",
            default=budget,
            help="Evaluations, with those in the log. With --time-limit alone there is no limit.",
        ),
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
        click.option("--selector", type=SELECTOR, help="A saved selector for auto, or thesis."),
        code_option,
        click.option("--design", type=int, help="Space-filling evaluations before the solver."),
        click.option("--seed", type=int, default=seed, help="Makes the run repeatable."),
        click.option("--noisy", is_flag=True, help="Values vary by chance; allow repeats."),
        click.option(
            "--stop",
            type=click.Choice(["converged"], case_sensitive=False),
            help="End early once further trials are expected to gain little.",
        ),
        click.option("--workers", type=int, help="Evaluate in this many processes."),
        click.option("--cluster", metavar="ADDRESS", help="Evaluate on this Dask scheduler."),
        click.option("--time-limit", type=float, metavar="SECONDS", help="Start no trial later."),
        click.option("--trial-timeout", type=float, metavar="SECONDS", help="End a slower trial."),
        click.option(
            "--log",
            type=NEW_FILE,
            help="The run's log, which it resumes from; by default a new one in mvela-runs/.",
        ),
        click.option(
            "--output",
            "table",
            type=NEW_FILE,
            help="Write all trials to this new CSV file, however the run ends.",
        ),
        click.option("--json", "as_json", is_flag=True, help="Print the result as JSON."),
    )


@click.command()
@_run_options(budget=60, seed=0)
def demo(**options: Any) -> None:
    """Tune a scikit-learn pipeline on the digits data, offline.

    It starts in too narrow a range, reads the advice after 30 trials, and follows it.
    """
    preload("mvela.optimizer.run")
    run_demo(_run, **options)


@click.command()
@click.argument("problem", required=False)
@click.option("--command", metavar="LINE", help="A script to run, with {name} for each parameter.")
@click.option("--space", type=FILE, help="Your function's space: JSON, YAML or PCS.")
@goal_options
@click.option("--pruner", default="auto", help="What cuts trials short: auto, median or none.")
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
    problem: str | None,
    command: str | None,
    space: Path | None,
    instance: str | None,
    target: str | None,
    data: Path | None,
    warm_start: Path | None,
    earlier: tuple[Path, ...],
    **options: Any,
) -> None:
    """Optimise PROBLEM: your own MODULE:FUNCTION, or a YAHPO scenario. Or a --command.

    \b
    mvela optimize train:loss --space space.yaml
    mvela optimize rbv2_xgboost --instance 3
    mvela optimize --command "python train.py --lr {lr}" --space space.yaml

    The function takes a dict of the active parameters and returns a number, or a dict of
    metrics. A command prints one of these, the dict as JSON, on a line of its own. With
    --steps, the function yields such a result after each step, and a command prints it.
    """
    goal = goal_settings(options)
    reading = {name: options.pop(name) for name in _READING}
    if not (warm_start or earlier) and any(value is not None for value in reading.values()):
        raise click.UsageError(f"--{', --'.join(_READING)} are for --warm-start and --earlier.")
    if (problem is None) == (command is None):
        raise click.UsageError("Give either PROBLEM or --command.")
    preload("mvela.optimizer.run", "mvela.readers")
    if problem is None or ":" in problem:
        if instance or target or data:
            raise click.UsageError("--instance, --target and --data are for YAHPO scenarios.")
        task = _users_problem(problem, command, space, **goal)
    elif space or any(goal.values()):
        raise click.UsageError(
            "--space, --maximize, --metric, --constraint and --steps are for MODULE:FUNCTION; "
            f"{problem!r} has no colon."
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
    from mvela.readers.revision import thawed_space
    from mvela.report.wording import reading_lines

    read = partial(mvela.read_trials, path, maximize=problem.goal.maximize[0], **reading)
    try:
        sample = read(space=thawed_space(problem.space))
    except ValueError as error:
        # The space may have changed since. The run then uses those of the trials that still fit.
        for parameters in (reading["parameters"] or list(problem.space), reading["parameters"]):
            with contextlib.suppress(ValueError):
                sample = read(parameters=parameters)
                break
        else:
            raise error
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


def _users_problem(
    function: str | None, command: str | None, space_file: Path | None, **settings: Any
) -> "mvela.Problem":
    from mvela.core.goal import Goal
    from mvela.optimizer.command import Command

    if space_file is None:
        what = function or "--command"
        raise click.UsageError(f"{what} needs --space, the file that describes its parameters.")
    space, goal = mvela.read_space(space_file), Goal.of(**settings)
    with contextlib.redirect_stdout(sys.stderr):
        objective = imported_function(function) if function else Command(command or "", space, goal)
    return mvela.Problem(space, objective, name=function or command, **settings)


def _run(
    problem: "mvela.Problem", selector: Path | None, code: tuple[str, ...], **options: Any
) -> "mvela.Result":
    source = click.get_current_context().get_parameter_source("budget")
    if options["time_limit"] is not None and source == click.core.ParameterSource.DEFAULT:
        options["budget"] = None
    if selector is not None:
        options["selector"] = mvela.Selector.load(selector, code=code)
    return run_problem(problem, **options)
