"""The format of a run log: JSON lines, the first about the run and each other one a trial."""

import json
import math
import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple

import numpy as np

from mvela.core import checks
from mvela.core.space import Layout
from mvela.core.text import without_nan
from mvela.core.trials import FAILED, FINISHED, STATES, Trial, end_trial

FORMAT_VERSION = 2
SIGNATURE = b'{"mvela_run_log"'
_ADDRESS = re.compile(r" at 0x[0-9a-fA-F]+")
_NOT_STORED = ("label",)


class Header(NamedTuple):
    """What a log belongs to. Format 1 has only the first three fields."""

    name: str | None
    maximize: bool
    space: dict[str, Any]  # in ConfigSpace's serialised form
    objective: str | None = None  # the function's qualified name
    metric: str | None = None
    code: str | None = None  # a digest of the objective's code when it last gave these values
    objectives: list[Any] | None = None  # if there are several: each one's name and `maximize`
    constraints: dict[str, Any] | None = None
    fidelity: list[Any] | None = None
    warm_start: str | None = None  # where its trials came from
    tables: list[str] | None = None  # the SHA-256 of the latest tables that the command wrote


class LogContent(NamedTuple):
    """A parsed log. Its configurations hold each choice as `label_of` gives it."""

    version: int
    header: Header
    warm_start: list[Trial]
    trials: list[Trial]


def header_line(header: Header) -> bytes:
    return _line({"mvela_run_log": FORMAT_VERSION, **header._asdict()})


def trial_line(trial: Trial, warm_start: bool = False) -> bytes:
    config = {name: label_of(value) for name, value in trial.config.items()}
    return _line(trial_as_dict(trial) | {"config": config, "warm_start": warm_start})


def trial_as_dict(trial: Trial) -> dict[str, Any]:
    return {name: getattr(trial, name) for name in Trial.__slots__ if name not in _NOT_STORED}


def trial_from_dict(row: dict[str, Any], number: int) -> Trial:
    """Read what `trial_as_dict` wrote. `number` is the id of a trial that was stored with none."""
    hash(tuple(row["config"].values()))  # only plain values are written
    trial = end_trial(
        Trial(int(row.get("id", number)), row["config"], proposer=str(row["proposer"])),
        _number(row["value"]),
        seconds=_number(row["seconds"]),
    )
    trial.error = trial.error and str(row["error"])
    if (state := row.get("state", FINISHED)) != FINISHED:
        checks.one_of("state", state, STATES)
        trial.state, trial.error = state, trial.error if state == FAILED else None
    trial.metrics = dict(row.get("metrics", {}))
    trial.feasible, trial.outage = bool(row.get("feasible", True)), bool(row.get("outage"))
    trial.fidelity = _number(row.get("fidelity"))
    trial.budget_used = checks.positive_number("budget_used", row.get("budget_used", 1.0))
    curve = row.get("intermediate_values", ())
    trial.intermediate_values = tuple((_number(step), _number(value)) for step, value in curve)
    return trial


def parse_log(content: bytes) -> LogContent:
    """Read a log of any released format. Only a last line without its end may be broken."""
    *lines, unended = content.split(b"\n")
    try:
        json.loads(unended)
    except (ValueError, RecursionError):
        pass
    else:
        lines.append(unended)
    if not (lines and lines[0].removeprefix(b"\xef\xbb\xbf").startswith(SIGNATURE)):
        raise ValueError("it is not a run log; name a new file.")
    with _damage_named(1):
        first = json.loads(lines[0])
        version = first["mvela_run_log"]
        is_newer = version > FORMAT_VERSION
    if is_newer:
        raise ValueError(
            f"it has format version {version}, from a newer mvela, and this one reads up to "
            f"{FORMAT_VERSION}; upgrade mvela."
        )
    with _damage_named(1):
        later_fields = (first.get(name) for name in Header._field_defaults)
        header = Header(first["name"], bool(first["maximize"]), dict(first["space"]), *later_fields)
    log = LogContent(version, header, [], [])
    for number, line in enumerate(lines[1:], 2):
        if line.strip():
            with _damage_named(number):
                row = json.loads(line)
                trials = log.warm_start if row.get("warm_start") else log.trials
                trials.append(trial_from_dict(row, len(trials)))
    return log


def label_of(value: Any) -> Any:
    """A value as JSON keeps it. A tuple or an object becomes text that another process repeats."""
    value = value.item() if isinstance(value, np.generic) else value
    if value is None or type(value) in (bool, int, str):
        return value
    return value if type(value) is float and math.isfinite(value) else _ADDRESS.sub("", str(value))


def described_space(layout: Layout) -> dict[str, Any]:
    """The space for a header, with a label for each choice."""

    def plain(content: Any, key: str = "") -> Any:
        if key in ("value", "default_value"):
            return label_of(content)
        if isinstance(content, dict):
            return {name: plain(part, name) for name, part in content.items() if name != "meta"}
        if isinstance(content, list | tuple | np.ndarray):
            inner = "value" if key in ("choices", "sequence", "values") else ""
            return [plain(part, inner) for part in content]
        return label_of(content)

    whole = layout.space.to_serialized_dict()
    return {part: plain(whole[part]) for part in ("hyperparameters", "conditions", "forbiddens")}


@contextmanager
def _damage_named(line: int) -> Iterator[None]:
    try:
        yield
    except Exception as error:  # any value may be missing, or of the wrong type or size
        cause = f"{type(error).__name__}: {error}"
        raise ValueError(f"line {line} is damaged ({cause}); mend or remove it.") from error


def _line(content: dict[str, Any]) -> bytes:
    return json.dumps(without_nan(content)).encode() + b"\n"


def _number(stored: Any) -> float:
    return math.nan if stored is None else float(stored)
