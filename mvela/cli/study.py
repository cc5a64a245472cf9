"""`mvela study run | status | report` and `mvela train`."""

import json
import math
from collections import Counter
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

import mvela
from mvela.cli import output
from mvela.cli.signals import exit_status, signals_as_interrupts
from mvela.cli.sources import FILE, NEW_FILE, comma_separated
from mvela.cli.terminal import progress_bar
from mvela.core.text import counted, printable, shortened, without_nan

if TYPE_CHECKING:
    from mvela.study import Status

_SHOWN_ERRORS = 5
_HELD_OUT = ("problem", "dataset", "scenario")
_MEASURE = click.option(
    "--measure", default="regret", help="What a solver costs: regret, ert or capped_run_length."
)
_SHARD = click.option("--shard", metavar="I/N", help="Only the I-th of N parts, counted from 1.")


@click.group()
def study() -> None:
    """Run solvers on many problems, as a study file says."""


@study.command()
@click.argument("file", type=FILE)
@click.option("--workers", type=click.IntRange(1), help="Local processes; by default one a core.")
@click.option("--cluster", metavar="ADDRESS", help="A Dask scheduler whose workers do the tasks.")
@_SHARD
@click.option("--report", "then_report", is_flag=True, help="Write the report at the end.")
@click.pass_context
def run(context: click.Context, file: Path, then_report: bool, **options: Any) -> None:
    """Carry out the tasks of FILE that have no result yet.

    Stop it at any time; the same command resumes. The exit status is 1 if a task has failed.
    """
    with signals_as_interrupts() as received, progress_bar(estimate=False) as bar:
        task = bar.add_task(file.name, total=None, note="")

        def show(now: "Status") -> None:
            failed = f", {len(now.failed)} failed" if now.failed else ""
            note = f"{_duration(now.seconds_to_wait)} left{failed}"
            bar.update(task, total=now.tasks, completed=now.done, note=note)

        try:
            found = mvela.study.run(file, on_progress=show, **options)
        except KeyboardInterrupt:
            context.exit(exit_status(received))
    click.echo(_described(found))
    if then_report:
        # `invoke` runs no callbacks, so the list of folds is given as it is.
        context.invoke(report, file=file, held_out=_HELD_OUT, n_jobs=options["workers"] or -1)
    context.exit(1 if found.failed else 0)


@study.command()
@click.argument("file", type=FILE)
@_SHARD
@click.option("--json", "as_json", is_flag=True, help="Print JSON, with each error in full.")
def status(file: Path, shard: str | None, as_json: bool) -> None:
    """Count the tasks of FILE, and estimate the time left."""
    found = mvela.study.status(file, shard=shard)
    click.echo(json.dumps(without_nan(asdict(found)), indent=2) if as_json else _described(found))


@study.command()
@click.argument("file", type=FILE)
@_MEASURE
@click.option("--budget", help="Which of the study's budgets; by default the last.")
@click.option(
    "--held-out",
    metavar="A,B",
    default=",".join(_HELD_OUT),
    callback=comma_separated,
    help="Kinds of fold. There is also row, which puts a problem on both sides.",
)
@click.option(
    "--output",
    "folder",
    type=click.Path(file_okay=False, path_type=Path),
    help="A folder for the page, tables and plots; by default `report` among the results.",
)
@click.option(
    "--workers", "n_jobs", default=-1, help="Processes for validating selectors; -1 is one a core."
)
def report(file: Path, folder: Path | None, **options: Any) -> None:
    """Compare the solvers of FILE, and validate selectors on its results."""
    made = mvela.report_study(file, **options)
    page = made.save(folder)
    click.echo(repr(made))
    click.echo(printable(f"Wrote {page}, with the tables and plots beside it"), err=True)


@click.command()
@click.argument("file", type=FILE)
@click.option("--output", "-o", "path", type=NEW_FILE, required=True, help="The new selector file.")
@click.option("--recipe", help="Needed if the study has several.")
@_MEASURE
@click.option(
    "--held-out",
    default="problem",
    help="What will be new in use, and so in tuning: problem, dataset or scenario.",
)
@click.option("--most-features", type=click.IntRange(1), help="Select features greedily.")
@click.option("--seed", default=0)
def train(file: Path, path: Path, **options: Any) -> None:
    """Make a selector from the results of the study FILE."""
    output.check_new_file(path)
    selector = mvela.study.train(file, **options)
    selector.save(path)
    inputs = counted(len(selector.model.features), "feature")
    click.echo(
        printable(
            f"Wrote {path}. It chooses among {', '.join(selector.solvers)} by {inputs}, and falls "
            f"back on {selector.single_best}. `mvela study report` shows how well it generalises."
        )
    )


def _described(found: "Status") -> str:
    lines = [
        f"{found.done:,} of {counted(found.tasks, 'task')} done, "
        f"in {_duration(found.seconds_spent)} of one core."
    ]
    if found.failed_trials:
        lines.append(found.trial_failures)
    if found.done < found.tasks:
        lines.append(f"Left, on one core: {_duration(found.seconds_left)}.")
    if found.failed:
        lines.append(f"{len(found.failed):,} failed, and the next run tries them again:")
        causes = {task: error.strip().splitlines()[-1] for task, error in found.failed.items()}
        for cause, count in Counter(causes.values()).most_common(_SHOWN_ERRORS):
            example = next(task for task in causes if causes[task] == cause)
            lines += [f"  {count:,} x {shortened(cause, 400)}", f"    such as {example}"]
    if len(found.versions) > 1:
        lines.append(
            "The results come from different library versions; `status --json` lists them."
        )
    return printable("\n".join(lines))


def _duration(seconds: float) -> str:
    if math.isnan(seconds):
        return "unknown time"
    if seconds < 100:
        return f"{seconds:.0f} s"
    return f"{seconds / 60:.0f} min" if seconds < 6000 else f"{seconds / 3600:,.1f} h"
