"""The options that say what a run is after: its metrics, its constraints and its steps."""

import re
from typing import Any

import click

from mvela.cli.sources import joined

_DIRECTION = re.compile(r"(.+):\s*(max|min)(?:imi[sz]e)?\s*", re.IGNORECASE)
_CONSTRAINT_FORMS = "as in 'latency<=50', 'recall>=0.9' or '2<=size<=5'"


def _number(text: str) -> float:
    try:
        return int(text)
    except ValueError:
        return float(text)


def _bounds_in(text: str) -> tuple[str, float | None, float | None]:
    """Raises ValueError unless the text has one of the forms."""
    parts = [part.strip() for part in re.split("([<>]=)", text)]
    if set(parts[1::2]) not in ({"<="}, {">="}):
        raise ValueError
    rising = parts[::2] if parts[1] == "<=" else parts[::-2]
    if len(rising) == 3:
        return rising[1], _number(rising[0]), _number(rising[2])
    lower, upper = rising
    try:
        return lower, None, _number(upper)
    except ValueError:
        return upper, _number(lower), None


def _constraints(context: click.Context, option: click.Parameter, texts: tuple[str, ...]) -> Any:
    found: dict[str, tuple[float | None, ...]] = {}
    for text in texts:
        try:
            name, *bounds = _bounds_in(text)
        except ValueError:
            raise click.BadParameter(f"write it {_CONSTRAINT_FORMS}; got {text!r}.") from None
        pairs = list(zip(found.get(name, (None, None)), bounds, strict=True))
        if any(None not in pair for pair in pairs):
            raise click.BadParameter(f"{name!r} is bounded twice on one side.")
        found[name] = tuple(new if old is None else old for old, new in pairs)
    return found or None


def _steps(context: click.Context, option: click.Parameter, text: str | None) -> Any:
    if text is None:
        return None
    try:
        name, lowest, highest = text.rsplit(":", 2)
        return name.strip(), _number(lowest), _number(highest)
    except ValueError:
        raise click.BadParameter(f"write it as in epochs:1:27; got {text!r}.") from None


goal_options = joined(
    click.option("--maximize", is_flag=True, help="Your function's higher values are better."),
    click.option(
        "--metric",
        "metrics",
        metavar="NAME",
        multiple=True,
        help="The entry to optimise, if your function returns a dict. Repeat it for several "
        "objectives; NAME:max or NAME:min gives one its own direction.",
    ),
    click.option(
        "--constraint",
        "constraints",
        metavar="BOUND",
        multiple=True,
        callback=_constraints,
        help=f"A bound on another entry, {_CONSTRAINT_FORMS}. Repeat it for each.",
    ),
    click.option(
        "--steps",
        metavar="NAME:LOWEST:HIGHEST",
        callback=_steps,
        help="The levels of training, as in epochs:1:27. Bad trials are then cut short.",
    ),
)


def goal_settings(options: dict[str, Any]) -> dict[str, Any]:
    """Take the goal's options out of a command's, and return them as the keywords of `Problem`."""
    maximize, names, directions = options.pop("maximize"), [], []
    for text in options.pop("metrics"):
        match = _DIRECTION.fullmatch(text)
        names.append(match[1] if match else text)
        directions.append(match[2].lower() == "max" if match else maximize)
    settings = {"constraints": options.pop("constraints"), "fidelity": options.pop("steps")}
    if len(names) > 1:
        return settings | {"metric": names, "maximize": directions}
    return settings | {"metric": next(iter(names), None), "maximize": [*directions, maximize][0]}
