"""The options that say how to read a file of trials."""

import csv
from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

FILE = click.Path(exists=True, dir_okay=False, path_type=Path)
NEW_FILE = click.Path(dir_okay=False, path_type=Path)


class _SourcePath(click.Path):
    """A path, also as Optuna spells that of a database."""

    def convert(self, value: Any, option: Any, context: Any) -> Any:
        from mvela.readers.sqlite import path_in  # here, so that --help stays quick

        return super().convert(path_in(str(value)), option, context)


SOURCE = _SourcePath(exists=True, path_type=Path)


class _SelectorPath(click.Path):
    """A selector's file, or the name of one that ships with mvela."""

    def convert(self, value: Any, option: Any, context: Any) -> Any:
        from mvela.selection.shipped import shipped_file  # here, so that --help stays quick

        return super().convert(shipped_file(str(value)) or value, option, context)


SELECTOR = _SelectorPath(exists=True, dir_okay=False, path_type=Path)


def joined(*decorators: Callable[[Any], Any]) -> Callable[[Any], Any]:
    """Join options into one decorator."""

    def decorate(command: Any) -> Any:
        for decorator in reversed(decorators):
            command = decorator(command)
        return command

    return decorate


def comma_separated(context: click.Context, option: click.Parameter, text: str | None) -> Any:
    """The names in a list. One that holds a comma stands in double quotes."""
    if text is None:
        return None
    return [name.strip() for name in next(csv.reader([text], skipinitialspace=True)) or [""]]


def _fidelity(context: click.Context, option: click.Parameter, text: Any) -> Any:
    return text if text in (None, "all") else click.FLOAT.convert(text, option, context)


code_option = click.option(
    "--code",
    metavar="MODULE:NAME",
    multiple=True,
    help="A solver or feature set of yours that the selector needs. Repeat it for each.",
)

# Each of these is an argument of `read_trials`.
selection_options = joined(
    click.option("--objective", metavar="NAME", help="The objective's column or metric."),
    click.option(
        "--parameters",
        metavar="A,B",
        callback=comma_separated,
        help="The parameters to use, if not those taken by default.",
    ),
    click.option(
        "--fidelity",
        metavar="LEVEL",
        callback=_fidelity,
        help="The fidelity to use, or all; by default the highest.",
    ),
    click.option("--study", metavar="NAME", help="The study or sheet, if there are several."),
)
reading_options = joined(
    click.option("--space", type=FILE, help="JSON, YAML or PCS; by default stored or inferred."),
    click.option(
        "--maximize/--minimize",
        default=None,
        help="The direction, unless the file stores it.",
    ),
    selection_options,
)
