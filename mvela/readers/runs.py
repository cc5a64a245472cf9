"""What every reader of trials is asked and hands on, and the limits that they share."""

import re
import unicodedata
from collections.abc import Collection, Iterable
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from ConfigSpace import ConfigurationSpace

from mvela.core.text import listing
from mvela.core.trials import FAILED, FINISHED, PRUNED, RUNNING, Trial

MAX_BYTES = 200_000_000
MAX_RUNS = 100_000
MAX_CELLS = 10_000_000
MAX_PARAMETERS = 500
MAX_BOUND = 1e290  # of a range; ConfigSpace overflows when it rounds a much larger one

_STATES = {
    FINISHED: "complete completed finished success succeeded successful ok done terminated",
    FAILED: "fail failed failure crash crashed error errored timeout memout memoryout oom",
    PRUNED: "pruned killed stopped cancelled canceled aborted abandoned preempted early_stopped",
    RUNNING: "running waiting pending scheduled queued paused new preempting candidate staged",
}
_STATE_OF = {word: state for state, words in _STATES.items() for word in words.split()}
_SEED = re.compile(r"(.*[_./:])?(seed|random_state)|(cv_)?fold|repeat|rep|replicate|repetition")


@dataclass(frozen=True)
class Request:
    """The arguments of `read_trials` that say what to take from a source."""

    space: ConfigurationSpace | None
    objective: str | None
    parameters: list[str] | None
    study: str | None
    maximize: bool | None = None
    fidelity: float | str | None = None


@dataclass
class Log:
    """A source's runs in the order of evaluation, and what it says about them.

    A configuration has no entry for a blank cell.
    """

    kind: str
    objective: str
    maximize: bool | None
    runs: list[Trial]
    searched: bool = True  # False if the configurations may also hold fixed settings
    blank_may_be_none: bool = False
    space: ConfigurationSpace | None = None
    declared: dict[str, list[dict[str, Any]]] = field(default_factory=dict)  # Optuna's ranges
    codes: dict[str, np.ndarray] = field(default_factory=dict)  # of the runs, in an inferred space
    fidelity: str = "fidelity"
    left_out: dict[str, int] = field(default_factory=dict)
    ignored: dict[str, str] = field(default_factory=dict)
    unmarked: list[str] = field(default_factory=list)
    evidence: dict[str, tuple[str, ...]] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)
    other_objectives: tuple[str, ...] = ()


def state_of(word: Any) -> str | None:
    """Translate a tool's word for a run's state, such as "TrialState.COMPLETE"."""
    return _STATE_OF.get(str(word).rpartition(".")[2].strip().casefold())


def is_seed(name: str) -> bool:
    """Whether a name is one of those that tools give to what tells repeats apart."""
    return bool(_SEED.fullmatch(key(name)))


def key(name: str) -> str:
    """What is left of a name whatever its case and spacing."""
    return "_".join(unicodedata.normalize("NFKC", name).casefold().split())


def find(name: str, names: Collection[str]) -> str | None:
    """Return the entry that is `name`, or else the only one that differs in case or spacing."""
    if name in names:
        return name
    matches = [candidate for candidate in names if key(candidate) == key(name)]
    if len(matches) > 1:
        raise ValueError(f"{name!r} could be any of {quoted(matches)}.")
    return matches[0] if matches else None


def choose(what: str, option: str, name: str | None, names: Collection[str]) -> str:
    """Return the entry that was asked for, or the only one if none was."""
    if not names:
        raise ValueError(f"there is no {what} in it.")
    if name is None and len(names) == 1:
        return next(iter(names))
    if name is None:
        raise ValueError(f"name the {what} with {argument(option)}: one of {quoted(names)}.")
    if (found := find(name, names)) is None:
        raise ValueError(f"there is no {what} {name!r}; choose from {quoted(names)}.")
    return found


def argument(name: str) -> str:
    """An option as both the function and the command spell it."""
    return f"{name}= or --{name}"


def quoted(names: Iterable[Any]) -> str:
    return listing(map(repr, names), 40)


def check_size(rows: int = 0, columns: int = 0, size: int = 0, parameters: int = 0) -> None:
    for amount, limit, unit in (
        (size, MAX_BYTES, "bytes"),
        (rows, MAX_RUNS, "rows"),
        (rows * columns, MAX_CELLS, "cells"),
        (parameters, MAX_PARAMETERS, "parameters"),
    ):
        if amount > limit:
            raise ValueError(f"it has more than the {limit:,} {unit} allowed; export a part of it.")
