"""`mvela analyze` and `mvela features`."""

import gc
import json
import sys
from pathlib import Path
from typing import Any

import click

import mvela
from mvela.cli import output
from mvela.cli.sources import (
    NEW_FILE,
    SELECTOR,
    SOURCE,
    code_option,
    comma_separated,
    reading_options,
)
from mvela.cli.startup import preload
from mvela.cli.terminal import progress_bar
from mvela.core.text import printable


@click.command()
@click.argument("file", type=SOURCE)
@reading_options
@click.option("--html", "page", type=NEW_FILE, help="Also write the report, with plots, here.")
@click.option("--save-space", type=NEW_FILE, help="Write the space to this new YAML file.")
@click.option(
    "--save-advised-space",
    type=NEW_FILE,
    help="Write the space with the advised changes to this new YAML file.",
)
@click.option("--budget", default=100, help="Further evaluations that the advice is for.")
@click.option("--selector", type=SELECTOR, help="A saved selector to recommend with, or thesis.")
@code_option
@click.option("--seed", default=0, help="For the resampling.")
@click.option("--json", "as_json", is_flag=True, help="Print the report as JSON.")
def analyze(
    file: Path,
    page: Path | None,
    save_space: Path | None,
    save_advised_space: Path | None,
    budget: int,
    selector: Path | None,
    code: tuple[str, ...],
    seed: int,
    as_json: bool,
    **reading: Any,
) -> None:
    """Say what to do after the trials in FILE, and explain their landscape.

    \b
    mvela analyze study.db --html report.html
    mvela analyze runs.csv --objective val_loss --minimize

    FILE is an Optuna database or journal, an output folder of SMAC, KerasTuner or Ray Tune, or a
    CSV, TSV, xlsx or Parquet table, such as an export of Optuna, scikit-learn, W&B or MLflow.
    """
    preload("mvela.readers")
    space_files = [path for path in (save_space, save_advised_space) if path]
    if len({path.resolve() for path in space_files}) < len(space_files):
        raise click.UsageError("--save-space and --save-advised-space need a file each.")
    for path in space_files:
        output.check_new_file(path)
    sample = mvela.read_trials(file, **reading)
    preload("mvela.report", *["mvela.report.page"] * bool(page))
    chooser = mvela.Selector.load(selector, code) if selector else None
    report = mvela.explain(sample, budget, selector=chooser, seed=seed)
    if page:
        report.save(page)
    if save_space:
        mvela.write_space(sample.space, save_space)
    if save_advised_space:
        mvela.write_space(report.advice.space, save_advised_space)
    click.echo(json.dumps(report.to_dict(), indent=2, default=repr) if as_json else repr(report))
    for path in filter(None, (page, *space_files)):
        click.echo(printable(f"Wrote {path}"), err=True)
    if not code:  # the user's code may have objects that must be finalised, such as open files
        gc.freeze()  # or the exit would scan all that numba and the plots have left


@click.command()
@click.argument("files", nargs=-1, required=True, type=SOURCE)
@reading_options
@click.option(
    "--sets",
    metavar="A,B",
    callback=comma_separated,
    help="Sets, features, patterns, or module:function for your own; by default the default sets.",
)
@click.option(
    "--encoding",
    default="target",
    help="How categoricals become numbers: target, onehot, target_cv, shap, or the name of an "
    "encoder in category-encoders.",
)
@click.option("--seed", default=0, help="For the values of inactive parameters.")
@click.option("--output", "table", type=NEW_FILE, help="A new CSV file; by default it is printed.")
def features(
    files: tuple[Path, ...],
    sets: list[str] | None,
    encoding: str,
    seed: int,
    table: Path | None,
    **reading: Any,
) -> None:
    """Write a CSV table with a row of landscape features for each of FILES.

    A file that cannot be read gets a row with its error, and the exit status is then 1.
    """
    preload("mvela.readers", "mvela.analysis.pipeline")
    import pandas as pd

    from mvela.features.batch import with_returned_keys

    names = mvela.features.names(sets)
    if table:
        output.check_new_file(table)
    rows, bar = [], progress_bar(shown=len(files) > 1)
    with bar:
        task = bar.add_task("Reading", total=len(files), note="")
        for file in files:
            row: dict[str, Any] = {"file": str(file)}
            try:
                sample = mvela.read_trials(file, **reading)
            except (ValueError, OSError) as error:
                row["error"] = str(error)
            else:
                found = mvela.analyze(sample, sets=sets, encoding=encoding, seed=seed)
                reasons = (f"{name}: {reason}" for name, reason in found.undefined.items())
                row |= {**found, "undefined": "; ".join(reasons), "trials": len(sample)}
                row |= {
                    "failed": int(sample.failed.sum()),
                    "left_out": sum(sample.left_out.values()),
                }
                row["parameters"] = ", ".join(sample.layout.names)
            rows.append(row)
            bar.advance(task)
    errors = [row["error"] for row in rows if "error" in row]
    if len(errors) < len(rows):
        columns = [
            "file",
            "trials",
            "failed",
            "left_out",
            *with_returned_keys(names, rows),
            "parameters",
            "undefined",
            "error",
        ]
        output.write_table(pd.DataFrame(rows, columns=columns, dtype=object), table)
    for message in errors:
        click.echo(printable(f"Error: {message}"), err=True)
    if errors:
        sys.exit(1)
