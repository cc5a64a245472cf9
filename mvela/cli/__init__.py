"""The `mvela` command. Heavy imports wait until a command runs, so that help is quick."""

from typing import Any

import click

import mvela
from mvela.cli.analyze import analyze, features
from mvela.cli.data import data
from mvela.cli.optimize import demo, optimize
from mvela.cli.study import study, train
from mvela.core.text import printable


class _Commands(click.Group):
    """Shows bad input as a message instead of a traceback."""

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except BrokenPipeError:
            raise
        except (ValueError, OSError, ImportError) as error:
            raise click.ClickException(printable(str(error))) from error


@click.group(
    cls=_Commands,
    commands=[analyze, features, demo, optimize, study, train, data],
    context_settings={"help_option_names": ["-h", "--help"], "show_default": True},
)
@click.version_option(mvela.__version__, prog_name="mvela")
def main() -> None:
    """Landscape analysis and solver selection for mixed, conditional search spaces."""
