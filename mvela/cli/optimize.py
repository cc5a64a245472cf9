"""`mvela optimize` and `mvela demo`."""

import contextlib
import math
import sys
from collections.abc import Callable
from pathlib import Path
from pkgutil import resolve_name
from typing import Any

import click

import mvela
from mvela.cli import output
from mvela.cli.data import data_option
from mvela.cli.terminal import printable, progress_bar

_FILE = click.Path(exists=True, dir_okay=False, path_type=Path)
_INTERRUPTED = 130  # the shell's exit status for Ctrl-C


def _run_options(budget: int, seed: int | None) -> Callable[[Any], Any]:
    options = [
        click.option("--budget", default=budget, help="Evaluations, the design included."),
        click.option("--solver", default="auto", help="auto, smac, optuna, pymoo or random."),
        click.option("--portfolio", metavar="A,B", help="The solvers that auto may use."),
        click.option("--selector", type=_FILE, help="A saved selector for auto."),
        click.option("--design", type=int, help="Space-filling evaluations before the solver."),
        click.option("--seed", type=int, default=seed, help="Makes the run repeatable."),
        click.option(
            "--output",
            "table",
            type=click.Path(dir_okay=False, path_type=Path),
            help="Write all trials to this new CSV file, also after Ctrl-C or an error.",
        ),
        click.option("--json", "as_json", is_flag=True, help="Print the result as JSON."),
    ]

    def decorate(command: Any) -> Any:
        for option in reversed(options):
            command = option(command)
        return command

    return decorate


@click.command()
@_run_options(budget=60, seed=0)
def demo(**options: Any) -> None:
    """Tune a scikit-learn pipeline on the digits data, offline."""
    _run(mvela.benchmarks.demo(), **options)


@click.command()
@click.argument("problem")
@click.option("--space", type=_FILE, help="Your function's space: JSON, YAML or PCS.")
@click.option("--maximize", is_flag=True, help="Your function's higher values are better.")
@click.option("--instance", help="The YAHPO instance.")
@click.option("--target", help="The YAHPO target; by default accuracy or the error rate.")
@data_option
@_run_options(budget=100, seed=None)
def optimize(
    problem: str,
    space: Path | None,
    maximize: bool,
    instance: str | None,
    target: str | None,
    data: Path | None,
    **options: Any,
) -> None:
    """Optimise PROBLEM: your own MODULE:FUNCTION, or a YAHPO scenario.

    \b
    mvela optimize train:loss --space space.yaml
    mvela optimize rbv2_xgboost --instance 3

    The function takes a dict of the active parameters and returns a number.
    """
    if ":" in problem:
        if instance or target or data:
            raise click.UsageError("--instance, --target and --data are for YAHPO scenarios.")
        _run(_users_problem(problem, space, maximize), **options)
        return
    if space or maximize:
        raise click.UsageError(
            f"--space and --maximize are for MODULE:FUNCTION, and {problem!r} has no colon."
        )
    if instance is None:
        instances = mvela.benchmarks.yahpo_instances(problem, data=data)
        if len(instances) > 1:
            raise click.UsageError(f"{problem} needs --instance, one of {', '.join(instances)}.")
        instance = instances[0]
    _run(mvela.benchmarks.yahpo(problem, instance, target=target, data=data), **options)


def _users_problem(name: str, space: Path | None, maximize: bool) -> "mvela.Problem":
    if space is None:
        raise click.UsageError(f"{name} needs --space, the file that describes its parameters.")
    module, _, function = name.rpartition(":")
    folder = Path.cwd()
    if module.endswith(".py"):
        folder, module = Path(module).absolute().parent, Path(module).stem
    sys.path.insert(0, str(folder))
    try:
        with contextlib.redirect_stdout(sys.stderr):
            objective = resolve_name(f"{module}:{function}")
    except Exception as error:
        raise click.ClickException(printable(f"Cannot load {name}: {error!r}")) from error
    if not callable(objective):
        raise click.ClickException(f"{name} is a {type(objective).__name__}, not a function.")
    return mvela.Problem(mvela.read_space(space), objective, name=name, maximize=maximize)


def _run(
    problem: "mvela.Problem",
    budget: int,
    portfolio: str | None,
    selector: Path | None,
    table: Path | None,
    as_json: bool,
    **options: Any,
) -> None:
    if portfolio is not None:
        options["portfolio"] = [name.strip() for name in portfolio.split(",")]
    if selector is not None:
        options["selector"] = mvela.Selector.load(selector)
    if table:
        output.check_new_file(table)
    try:
        result = _optimize_with_progress(problem, budget, options)
    except BaseException as error:
        if table and hasattr(error, "history"):
            output.write_trials(error.history, table)
        if isinstance(error, mvela.AllFailedError):
            raise click.ClickException(printable(str(error))) from error
        raise
    try:
        if table:
            output.write_trials(result.history, table)
    finally:
        click.echo((output.as_json if as_json else output.as_text)(problem, result))
    if result.stop_reason == "interrupted":
        sys.exit(_INTERRUPTED)


def _optimize_with_progress(
    problem: "mvela.Problem", budget: int, options: dict[str, Any]
) -> "mvela.Result":
    bar, best = progress_bar(), math.nan
    task = bar.add_task("Optimising", total=budget, note="")

    def advance(trial: "mvela.Trial", value: float) -> None:
        nonlocal best
        if math.isnan(best) or (value > best if problem.maximize else value < best):
            best = value
        bar.update(task, advance=1, note=f"best {best:.6g}")

    # What the objective prints goes to standard error, so that the result can be piped.
    with contextlib.redirect_stdout(sys.stderr), bar:
        return mvela.optimize(problem, budget, callback=advance, **options)
