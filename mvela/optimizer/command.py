"""A training script as an objective: a command line that runs once for each trial."""

import io
import json
import os
import re
import shlex
import shutil
import signal
import subprocess
import sys
import threading
from collections import deque
from collections.abc import Callable, Generator
from contextlib import closing, suppress
from pathlib import Path
from queue import SimpleQueue
from typing import IO, TYPE_CHECKING, Any

import numpy as np

from mvela.core.goal import PLAIN_GOAL, Goal
from mvela.core.signals import ENDING_SIGNALS
from mvela.core.text import listing
from mvela.core.trials import UNUSABLE_RESULT, Config

if TYPE_CHECKING:
    from ConfigSpace import ConfigurationSpace

_PLACEHOLDER = re.compile(r"\{\{|\}\}|\{([^{}\"']+)\}")  # doubled braces stand for single ones
_OPTION_WORD = re.compile(r"--?[^\W\d][^={}]*")
_SHELL_WORD = re.compile(r"\|\|?|&&?|;|<|\d?>>?(&\d)?")
_COLOUR = re.compile(r"\x1b\[[\d;]*m")
_SCRIPT_SUFFIXES = (".py", ".sh", ".R", ".jl")
_ERROR_LINES = 30
_LONGEST_LINE = 1_000_000
_LAST_OUTPUT_SECONDS = 5  # a process that the script leaves behind may keep its output open
_EXITING_SECONDS = 5  # for a script that is cut short, before it is killed
_END = object()  # of a script's results


class Command:
    """Runs a command line without a shell, with each `{name}` replaced by that parameter's value.

    The result is the last line of its output that is a number or a JSON object. With a
    fidelity in whole steps, each such line is the result of one step.
    """

    def __init__(self, line: str, space: "ConfigurationSpace", goal: Goal = PLAIN_GOAL) -> None:
        self._metric, fidelity = goal.metrics[0], goal.fidelity
        self._steps = fidelity.highest if fidelity and fidelity.is_whole else None
        try:
            self._words = shlex.split(line)
        except ValueError as error:
            raise ValueError(f"The command cannot be split into words: {error}.") from None
        if not self._words or not ("{" in self._words[0] or shutil.which(self._words[0])):
            raise ValueError(
                f"The command must start with a program, and {line.partition(' ')[0]!r} is none. "
                "To set a variable, start with `env NAME=value`."
            )
        if operators := list(filter(_SHELL_WORD.fullmatch, self._words)):
            raise ValueError(f"No shell runs the command, so {operators[0]!r} cannot work in it.")
        used = {name for word in self._words for name in _names_in(word)}
        if unknown := sorted(used - {*space, fidelity and fidelity.name}):
            raise ValueError(
                f"The command has {{{unknown[0]}}}, but the space has only {listing(space)}. "
                "Double a brace that the script should get."
            )
        # A parent shows through its children, and a constant needs no passing.
        needed = [name for name, p in space.items() if p.size > 1 and not space.children_of[name]]
        if fidelity and not self._steps:
            needed.append(fidelity.name)
        if unused := [f"{{{name}}}" for name in needed if name not in used]:
            raise ValueError(f"The command lacks {listing(unused)}, so tuning would be in vain.")

    def scripts(self) -> list[bytes]:
        """The content of each script that the command names."""
        files = [Path(word) for word in self._words if Path(word).suffix in _SCRIPT_SUFFIXES]
        return [file.read_bytes() for file in files if file.is_file()]

    def arguments(self, config: Config) -> list[str]:
        """An inactive parameter's argument is left out, with the option word before it."""

        def filled(match: re.Match[str]) -> str:
            return match[0][0] if match[1] is None else _as_argument(config[match[1]])

        arguments: list[str] = []
        for before, word in zip(["", *self._words], self._words, strict=False):
            if all(name in config for name in _names_in(word)):
                arguments.append(_PLACEHOLDER.sub(filled, word))
            elif _OPTION_WORD.fullmatch(before) and not word.startswith("-"):
                arguments.pop()
        return arguments

    def __call__(self, config: Config) -> Any:
        if self._steps:
            return self._results_of_steps(config, self._steps)
        with closing(self._results(config)) as results:
            return deque(results, maxlen=1)[0]

    def _results_of_steps(self, config: Config, steps: float) -> Generator[Any, None, Any]:
        """A line that follows the last step, or that lacks the metric, is no step of its own."""
        final = None
        with closing(self._results(config)) as results:
            for result in results:
                is_aside = isinstance(result, dict) and self._metric not in (None, *result)
                if steps and not is_aside:
                    steps, final = steps - 1, None
                    yield result
                else:
                    are_dicts = isinstance(final, dict) and isinstance(result, dict)
                    final = final | result if are_dicts else result
        return final

    def _results(self, config: Config) -> Generator[Any, None, None]:
        """Yield each result as it is printed. Closing this ends the script."""
        arguments = self.arguments(config)
        results: SimpleQueue[Any] = SimpleQueue()
        errors: deque[str] = deque(maxlen=_ERROR_LINES)
        # Python holds back what it prints to a pipe, and a step would then be heard of too late.
        environment = {"PYTHONUNBUFFERED": "1", **os.environ} if self._steps else None
        process = subprocess.Popen(
            arguments, stdout=subprocess.PIPE, stderr=subprocess.PIPE, env=environment
        )
        readers = [
            _reader(process.stdout, lambda line: list(map(results.put, _results_in(line)))),
            _reader(process.stderr, errors.append),
        ]

        def wait_for_the_end() -> None:
            process.wait()
            for reader in readers:
                reader.join(_LAST_OUTPUT_SECONDS)
            results.put(_END)

        threading.Thread(target=wait_for_the_end, daemon=True).start()
        has_result = False
        try:
            while (result := results.get()) is not _END:
                has_result = True
                yield result
        except GeneratorExit:
            _end(process)
            raise
        status = process.wait()
        if -status in ENDING_SIGNALS or status - 128 in ENDING_SIGNALS:  # a shell adds 128
            signal.raise_signal(signal.SIGTERM)  # so its worker counts as told to end
        if status:
            ending = "".join(errors).rstrip()
            last_line = ending.rpartition("\n")[2]
            raise ChildProcessError(
                f"Exit status {status}. {last_line}\nThe command was: {shlex.join(arguments)}\n"
                f"Its error output ended with:\n{ending}"
            )
        if not has_result:
            raise ValueError(f"{UNUSABLE_RESULT} No line of output is a number or a JSON object.")


def _end(process: subprocess.Popen) -> None:
    """Ask a script and the processes that it started to end, and kill those that do not."""
    import psutil

    family: list[psutil.Process] = []
    if process.returncode is None:
        with suppress(psutil.Error):
            script = psutil.Process(process.pid)
            family = [script, *script.children(recursive=True)]
    for member in family:
        with suppress(psutil.Error):
            member.terminate()
    with suppress(subprocess.TimeoutExpired):
        process.wait(_EXITING_SECONDS)
    for member in family:
        with suppress(psutil.Error):
            member.kill()
    process.wait()


def _names_in(word: str) -> list[str]:
    return list(filter(None, _PLACEHOLDER.findall(word)))


def _as_argument(value: Any) -> str:
    if isinstance(value, float) and value < 0:
        return np.format_float_positional(value, trim="0")  # argparse takes -1e-05 for an option
    return str(value)


def _results_in(line: str) -> list[Any]:
    line = _COLOUR.sub("", line).strip()
    with suppress(ValueError, RecursionError):
        return [json.loads(line) if line.startswith("{") else float(line)]
    return []


def _reader(stream: IO[bytes] | None, take: Callable[[str], object]) -> threading.Thread:
    """Start a thread that passes each line to `take`, and shows it on standard error."""

    def read() -> None:
        assert stream is not None
        with stream, io.TextIOWrapper(stream, errors="replace", newline="") as text:
            while line := text.readline(_LONGEST_LINE):
                take(line)
                with suppress(OSError):  # the terminal may be gone
                    sys.stderr.write(line)

    thread = threading.Thread(target=read, daemon=True)
    thread.start()
    return thread
