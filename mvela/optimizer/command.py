"""A training script as an objective: a command line that runs once for each trial."""

import io
import json
import re
import shlex
import shutil
import signal
import subprocess
import sys
import threading
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import IO, TYPE_CHECKING, Any

import numpy as np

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


class Command:
    """Runs a command line without a shell, with each `{name}` replaced by that parameter's value.

    The result is the last line of its output that is a number or a JSON object.
    """

    def __init__(self, line: str, space: "ConfigurationSpace") -> None:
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
        if unknown := sorted(used - set(space)):
            raise ValueError(
                f"The command has {{{unknown[0]}}}, but the space has only {listing(space)}. "
                "Double a brace that the script should get."
            )
        # A parent shows through its children, and a constant needs no passing.
        needed = [name for name, p in space.items() if p.size > 1 and not space.children_of[name]]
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
        arguments = self.arguments(config)
        results: deque[Any] = deque(maxlen=1)
        errors: deque[str] = deque(maxlen=_ERROR_LINES)
        process = subprocess.Popen(arguments, stdout=subprocess.PIPE, stderr=subprocess.PIPE)
        readers = [
            _reader(process.stdout, lambda line: results.extend(_results_in(line))),
            _reader(process.stderr, errors.append),
        ]
        status = process.wait()
        for reader in readers:
            reader.join(_LAST_OUTPUT_SECONDS)
        if -status in ENDING_SIGNALS or status - 128 in ENDING_SIGNALS:  # a shell adds 128
            signal.raise_signal(signal.SIGTERM)  # so its worker counts as told to end
        if status:
            ending = "".join(errors).rstrip()
            last_line = ending.rpartition("\n")[2]
            raise ChildProcessError(
                f"Exit status {status}. {last_line}\nThe command was: {shlex.join(arguments)}\n"
                f"Its error output ended with:\n{ending}"
            )
        if not results:
            raise ValueError(f"{UNUSABLE_RESULT} No line of output is a number or a JSON object.")
        return results[0]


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
