"""`mvela data fetch`."""

from pathlib import Path

import click

from mvela.cli.terminal import progress_bar

data_option = click.option(
    "--data",
    type=click.Path(file_okay=False, path_type=Path),
    help="YAHPO data folder; by default $MVELA_YAHPO_DATA, else one in your user data directory.",
)


@click.group()
def data() -> None:
    """Manage benchmark data."""


@data.command()
@click.argument("scenarios", nargs=-1)
@data_option
@click.option("--source", metavar="URL", help="A mirror to download from instead of GitHub.")
def fetch(scenarios: tuple[str, ...], data: Path | None, source: str | None) -> None:
    """Download YAHPO Gym's data for SCENARIOS, by default all, and verify each file."""
    from mvela.benchmarks import yahpo_data

    total = len(yahpo_data.files_of(scenarios))
    with progress_bar() as bar:
        task = bar.add_task("Fetching", total=total, note="")
        folder = yahpo_data.fetch_yahpo(
            scenarios,
            data=data,
            source=source or yahpo_data.SOURCE,
            on_file=lambda path: bar.update(task, advance=1, note=path),
        )
    click.echo(f"{total} verified files are in {folder}")
