"""Write a run's trials to its log as they end, and read them back when the run resumes."""

import os
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from weakref import WeakValueDictionary

from mvela.core.files import write_errors_named, written_whole
from mvela.core.goal import Goal
from mvela.core.log_format import (
    FORMAT_VERSION,
    Header,
    LogContent,
    header_line,
    label_of,
    parse_log,
    trial_line,
)
from mvela.core.samples import Sample
from mvela.core.space import Choice, Layout
from mvela.core.space.encoding import encode_configs
from mvela.core.text import listing
from mvela.core.trials import Trial, is_set_aside
from mvela.optimizer.identity import are_different_functions

# The log of each `Optimizer` of this process that a new one may take over, as in a notebook whose
# cell runs again. Other processes are kept out by the lock.
_may_be_taken_over: "WeakValueDictionary[Path, RunLog]" = WeakValueDictionary()


class RunLog:
    """Reads what the file has of the same problem. After `begin` it is the file's one writer."""

    def __init__(self, path: Path, layout: Layout, goal: Goal, header: Header) -> None:
        from filelock import FileLock

        self._path = path.resolve()  # the objective may change the folder; a link shares the lock
        self._lock = FileLock(f"{self._path}.lock", blocking=False, thread_local=False)
        self._stored = self._path.read_bytes() if self._path.exists() else b""
        try:
            is_new = not self._stored
            log = LogContent(FORMAT_VERSION, header, [], []) if is_new else parse_log(self._stored)
            _check_same_problem(log, header)
            if _changed_goal(log.header, header):  # the run stopped for want of a metric
                highest = goal.fidelity.highest if goal.fidelity else 0
                for trial in log.trials:
                    if trial.metrics and not trial.fidelity < highest:
                        goal.end(trial, trial.metrics, trial.seconds)
                        trial.outage = trial.error is not None
            as_sample = partial(_as_sample, layout, header.maximize)
            self.warm_start = as_sample(log.warm_start)
            self.resumed = as_sample([trial for trial in log.trials if not is_set_aside(trial)])
        except (ValueError, OverflowError) as error:
            raise ValueError(f"Cannot continue the log {path}: {error}") from error
        # Under one name, another function is the same problem by the user's word. An edit is not.
        is_same_function = not are_different_functions(header.objective, log.header.objective)
        self.header = header._replace(
            objective=header.objective or log.header.objective,
            code=log.header.code if is_same_function else None,
            warm_start=header.warm_start or log.header.warm_start,
            tables=log.header.tables,
        )
        self._warm_trials, self.trials = log.warm_start, log.trials
        self._size, self._written = len(self._stored), len(self.trials)  # what the disk has

    def begin(self, new_warm_start: Sample, may_be_taken_over: bool) -> None:
        """Writing it anew drops a line that was cut short, and brings it to the present format."""
        if previous := _may_be_taken_over.pop(self._path, None):
            previous.release()
        self._warm_trials = self._warm_trials + new_warm_start.trials
        try:
            if b"".join(self._lines()) == self._stored:
                self.claim()
            else:
                self.rewrite()
        except BaseException:
            self.release()
            raise
        self._stored = b""
        if may_be_taken_over:
            _may_be_taken_over[self._path] = self

    def claim(self) -> None:
        """Take the lock, unless another run has it or has written since this one did."""
        if self._lock.is_locked:
            return
        with write_errors_named(f"the log {self._path}"):
            self._path.parent.mkdir(parents=True, exist_ok=True)
            try:
                self._lock.acquire()
            except TimeoutError:
                raise ValueError(
                    f"Another run is writing the log {self._path}; give each its own."
                ) from None
        if self._path.exists() and self._path.stat().st_size != self._size:
            self.release()
            raise ValueError(f"Another run has written to the log {self._path}; resume it anew.")

    def release(self) -> None:
        self._lock.release(force=True)

    def flush(self) -> None:
        """Write the `trials` that the file lacks. After a write that failed, it goes on there."""
        if self._written == len(self.trials):
            return
        self.claim()
        if not self._path.exists():  # it was moved or deleted
            return self.rewrite()
        missing = b"".join(map(trial_line, self.trials[self._written :]))
        with write_errors_named(f"the log {self._path}"), self._path.open("r+b") as file:
            is_shorter = file.seek(0, os.SEEK_END) < self._size
            file.seek(self._size)
            if is_shorter or not missing.startswith(begun := file.read(len(missing) + 1)):
                raise ValueError(f"Something else has changed the log {self._path} during the run.")
            file.write(missing[len(begun) :])
            file.flush()
            os.fsync(file.fileno())
        self._size, self._written = self._size + len(missing), len(self.trials)
        return None

    def rewrite(self) -> None:
        """Replace the file in one step, so that it is whole at any moment."""
        self.claim()
        with write_errors_named(f"the log {self._path}"):
            self._path.parent.mkdir(parents=True, exist_ok=True)
            with written_whole(self._path) as file:
                size = sum(map(file.write, self._lines()))
        self._size, self._written = size, len(self.trials)

    def _lines(self) -> Iterator[bytes]:
        yield header_line(self.header)
        yield from (trial_line(trial, warm_start=True) for trial in self._warm_trials)
        yield from map(trial_line, self.trials)


def note_table(path: Path, digest: str) -> None:
    """Remember in a log's header that its run wrote this table, and so may replace it."""
    from filelock import FileLock

    with FileLock(f"{path.resolve()}.lock", blocking=False):
        first, _, rest = path.read_bytes().partition(b"\n")
        header = parse_log(first).header
        tables = [*(header.tables or [])[-1:], digest]  # the old one stays until it is replaced
        with written_whole(path.resolve()) as file:
            file.write(header_line(header._replace(tables=tables)) + rest)


def _as_sample(layout: Layout, maximize: bool, trials: list[Trial]) -> Sample:
    choices = {p.name: _choices_by_label(p) for p in layout.parameters if isinstance(p, Choice)}
    configs = [
        {name: choices.get(name, {}).get(cell, cell) for name, cell in trial.config.items()}
        for trial in trials
    ]
    return Sample.from_trials(layout, encode_configs(layout, configs), trials, maximize)


def _choices_by_label(parameter: Choice) -> dict[object, object]:
    choices = {label_of(choice): choice for choice in parameter.choices}
    if len(choices) < parameter.size:
        raise ValueError(
            f"A log cannot tell the choices of {parameter.name!r} apart, since some print alike; "
            "use names as choices, and look the objects up in the objective."
        )
    return choices


def _changed_goal(stored: Header, given: Header) -> str | None:
    for setting in ("metric", "objectives", "constraints", "fidelity"):
        if (before := getattr(stored, setting)) != (now := getattr(given, setting)):
            return f"has {setting}={before!r}, not {now!r}"
    return None


def _check_same_problem(log: LogContent, given: Header) -> None:
    stored = log.header
    if stored.maximize != given.maximize:
        cause = f"has maximize={stored.maximize}"
    elif stored.name != given.name:
        cause = f"is of the problem with name={stored.name!r}, not {given.name!r}"
    elif given.name is None and are_different_functions(stored.objective, given.objective):
        cause = f"is of the function {stored.objective}, not of {given.objective}"
    elif (change := _changed_goal(stored, given)) and any(not t.error for t in log.trials):
        cause = change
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
