"""A run's log: JSON lines, of which the first describes the run and each other one a trial."""

import json
import math
import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from mvela.core.evaluation import Outcome
from mvela.core.files import written_whole
from mvela.core.samples import Sample
from mvela.core.space import Choice, Config, Layout
from mvela.core.space.encoding import encode_configs
from mvela.core.text import listing, without_nan

FORMAT_VERSION = 1
SIGNATURE = b'{"mvela_run_log"'
_ADDRESS = re.compile(r" at 0x[0-9a-fA-F]+")


class Header(NamedTuple):
    """`space` is in ConfigSpace's serialised form."""

    name: str | None
    maximize: bool
    space: dict[str, Any]


class Entry(NamedTuple):
    config: Config
    outcome: Outcome
    proposer: str


class RunLog:
    """Creates the file, or continues one of the same problem, whose trials are then `resumed`."""

    def __init__(self, path: Path, layout: Layout, maximize: bool, name: str | None) -> None:
        self._path, self._layout = path.absolute(), layout  # an objective may change the folder
        self._labels = {p.name: _labels(p) for p in layout.parameters if isinstance(p, Choice)}
        header = Header(name, maximize, _described(layout))
        entries: list[Entry] = []
        if path.exists() and path.stat().st_size:
            try:
                stored, entries, intact = parse(path.read_bytes())
                _check_same(stored, header)
                points = encode_configs(layout, [self._unlabelled(e.config) for e in entries])
            except (ValueError, OverflowError) as error:
                raise ValueError(f"Cannot continue the log {path}: {error}") from error
            with path.open("r+b") as file:  # drop a line that was cut short
                file.truncate(intact)
                file.seek(intact)
                file.write(b"\n")
        else:
            points = encode_configs(layout, [])
            path.parent.mkdir(parents=True, exist_ok=True)
            with written_whole(path) as new:
                new.write(_line({"mvela_run_log": FORMAT_VERSION, **header._asdict()}))
        outcomes, proposers = [e.outcome for e in entries], [e.proposer for e in entries]
        self.resumed = Sample.from_outcomes(layout, points, outcomes, proposers, maximize)

    def append(self, point: np.ndarray, outcome: Outcome, proposer: str) -> None:
        [config] = self._layout.configs(self._layout.mask(point))
        labelled = {name: _label(value) for name, value in config.items()}
        with self._path.open("ab", buffering=0) as file:
            file.write(_line({"config": labelled, **outcome._asdict(), "proposer": proposer}))
            os.fsync(file.fileno())

    def _unlabelled(self, config: Config) -> Config:
        return {name: self._labels.get(name, {}).get(cell, cell) for name, cell in config.items()}


def parse(content: bytes) -> tuple[Header, list[Entry], int]:
    """Also return where the last whole line ends. Only a last, unended one may be broken."""
    *lines, unended = content.split(b"\n")
    try:
        json.loads(unended)
    except (ValueError, RecursionError):
        content = content.removesuffix(unended)
    else:
        lines.append(unended)
    if not (lines and lines[0].removeprefix(b"\xef\xbb\xbf").startswith(SIGNATURE)):
        raise ValueError("it is not a run log; name a new file.")
    with _damage_named(1):
        first = json.loads(lines[0])
        newer = first["mvela_run_log"] > FORMAT_VERSION
    if newer:
        raise ValueError(
            f"it has format version {first['mvela_run_log']}, from a newer mvela, and this one "
            f"reads up to {FORMAT_VERSION}; upgrade mvela."
        )
    with _damage_named(1):
        header = Header(first["name"], bool(first["maximize"]), dict(first["space"]))
    entries = [_entry(number, line) for number, line in enumerate(lines[1:], 2) if line.strip()]
    return header, entries, len(content.rstrip())


@contextmanager
def sole_writer(path: Path) -> Iterator[None]:
    """Refuse a log that another run is writing. A killed run's lock ends with its process."""
    from filelock import FileLock, Timeout

    try:
        lock = FileLock(f"{path}.lock").acquire(blocking=False)
    except Timeout:
        raise ValueError(f"Another run is writing the log {path}; give each its own.") from None
    with lock:
        yield


def _entry(number: int, line: bytes) -> Entry:
    with _damage_named(number):
        row = json.loads(line)
        value, seconds = (
            math.nan if row[k] is None else float(row[k]) for k in ("value", "seconds")
        )
        outcome = Outcome.of(value, seconds)
        hash(tuple(row["config"].values()))  # only plain values are written
        error = outcome.error and str(row["error"])
        return Entry(row["config"], outcome._replace(error=error), str(row["proposer"]))


@contextmanager
def _damage_named(line: int) -> Iterator[None]:
    try:
        yield
    except Exception as error:  # any value may be missing, or of the wrong type or size
        cause = f"{type(error).__name__}: {error}"
        raise ValueError(f"line {line} is damaged ({cause}); mend or remove it.") from error


def _line(content: dict[str, Any]) -> bytes:
    return json.dumps(without_nan(content)).encode() + b"\n"


def _label(value: Any) -> Any:
    """A value as JSON keeps it. A tuple or an object becomes text that another process repeats."""
    value = value.item() if isinstance(value, np.generic) else value
    if value is None or type(value) in (bool, int, str):
        return value
    return value if type(value) is float and math.isfinite(value) else _ADDRESS.sub("", str(value))


def _labels(parameter: Choice) -> dict[Any, Any]:
    choices = {_label(choice): choice for choice in parameter.choices}
    if len(choices) < parameter.size:
        raise ValueError(
            f"A log cannot tell the choices of {parameter.name!r} apart, since some print alike; "
            "use names as choices, and look the objects up in the objective."
        )
    return choices


def _described(layout: Layout) -> dict[str, Any]:
    def plain(content: Any, key: str = "") -> Any:
        if key in ("value", "default_value"):
            return _label(content)
        if isinstance(content, dict):
            return {name: plain(part, name) for name, part in content.items() if name != "meta"}
        if isinstance(content, list | tuple | np.ndarray):
            inner = "value" if key in ("choices", "sequence", "values") else ""
            return [plain(part, inner) for part in content]
        return _label(content)

    whole = layout.space.to_serialized_dict()
    return {part: plain(whole[part]) for part in ("hyperparameters", "conditions", "forbiddens")}


def _check_same(stored: Header, given: Header) -> None:
    if stored.maximize != given.maximize:
        cause = f"has maximize={stored.maximize}"
    elif stored.name and given.name and stored.name != given.name:
        cause = f"is of the problem {stored.name!r}, not of {given.name!r}"
    elif stored.space != given.space:
        before = stored.space.get("hyperparameters")
        before = before if isinstance(before, list) else []
        changed = [repr(p["name"]) for p in given.space["hyperparameters"] if p not in before]
        cause = "is of another space" + (
            f", which differs in {listing(changed)}" if changed else ""
        )
    else:
        return
    raise ValueError(
        f"it {cause}. Name a new log; to use this one's trials, pass them as a warm start."
    )
