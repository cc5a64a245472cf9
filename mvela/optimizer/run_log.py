"""Write a run's trials to its log as they end, and read them back when the run resumes."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from mvela.core.files import written_whole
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
from mvela.core.trials import Trial, end_trial


class RunLog:
    """Creates the file, or continues one of the same problem, whose trials are then `resumed`."""

    def __init__(self, path: Path, layout: Layout, header: Header) -> None:
        self._path = path.resolve()  # an objective may change the working folder
        self._layout, self._maximize = layout, header.maximize
        self._choices = {
            p.name: _choices_by_label(p) for p in layout.parameters if isinstance(p, Choice)
        }
        stored = path.read_bytes() if path.exists() else b""
        try:
            log = parse_log(stored) if stored else LogContent(FORMAT_VERSION, header, [], [])
            _check_same_problem(log, header)
            if log.header.metric != header.metric:  # the run stopped for want of this metric
                for trial in filter(lambda trial: trial.metrics, log.trials):
                    end_trial(trial, trial.metrics, header.metric, trial.seconds)
            self.resumed = self._as_sample(log.trials)
        except (ValueError, OverflowError) as error:
            raise ValueError(f"Cannot continue the log {path}: {error}") from error
        # Writing it anew drops a line that was cut short, and brings it to the present format.
        self._path.parent.mkdir(parents=True, exist_ok=True)
        with written_whole(self._path) as file:
            file.writelines([header_line(header), *map(trial_line, log.trials)])

    def append(self, trial: Trial) -> None:
        with self._path.open("ab", buffering=0) as file:
            file.write(trial_line(trial))
            os.fsync(file.fileno())

    def _as_sample(self, trials: list[Trial]) -> Sample:
        configs = [
            {name: self._choices.get(name, {}).get(cell, cell) for name, cell in t.config.items()}
            for t in trials
        ]
        points = encode_configs(self._layout, configs)
        return Sample.from_trials(self._layout, points, trials, self._maximize)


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


def _choices_by_label(parameter: Choice) -> dict[object, object]:
    choices = {label_of(choice): choice for choice in parameter.choices}
    if len(choices) < parameter.size:
        raise ValueError(
            f"A log cannot tell the choices of {parameter.name!r} apart, since some print alike; "
            "use names as choices, and look the objects up in the objective."
        )
    return choices


def _check_same_problem(log: LogContent, given: Header) -> None:
    stored = log.header
    if stored.maximize != given.maximize:
        cause = f"has maximize={stored.maximize}"
    elif stored.name and given.name and stored.name != given.name:
        cause = f"is of the problem {stored.name!r}, not of {given.name!r}"
    elif stored.metric != given.metric and any(trial.error is None for trial in log.trials):
        cause = f"has metric={stored.metric!r}, not {given.metric!r}"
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
