"""What the errors of failed trials say: their type, the commonest one, and whether to give up."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence

from mvela.core.text import counted, printable, shortened
from mvela.core.trials import UNUSABLE_RESULT

_MOST_FAULTS_WITHOUT_SUCCESS, _MOST_FAILURES_WITHOUT_SUCCESS = 25, 1000
_LAST_FRAME = re.compile(r".*^  File .*?\n(?=\S)", re.DOTALL | re.MULTILINE)
_FIGURES = re.compile(r"0x[0-9a-f]+|[-+]?\d+\.?\d*(e[-+]?\d+)?")
# These point to a fault in the program or its surroundings, and not to a bad configuration.
_FAULT = re.compile(
    r"(Name|UnboundLocal|Attribute|Import|ModuleNotFound|Syntax|Type|Key|Index|ZeroDivision|OS"
    r"|FileNotFound|Permission|Connection\w*)Error|ChildProcessError: Exit status (2|126|127)\b"
)


def error_line(error: str | None) -> str:
    """The line of a traceback that names the exception, or the first line of any other error."""
    text = error or ""
    match = _LAST_FRAME.match(text)
    return text[match.end() if match else 0 :].strip().partition("\n")[0]


def error_type(error: str | None) -> str:
    """Such as "ValueError", so that messages that differ only in their details count alike."""
    return _FIGURES.sub("", error_line(error).partition(":")[0])


def commonest_error(errors: Iterable[str | None]) -> tuple[str, int] | None:
    """One whole error of the commonest kind, and their number. Figures in them do not count."""
    kinds: Counter[str] = Counter()
    examples: dict[str, str] = {}
    for error, count in Counter(filter(None, errors)).items():
        kinds[kind := _FIGURES.sub("", error_line(error))] += count
        examples.setdefault(kind, error)
    return next(((examples[kind], count) for kind, count in kinds.most_common(1)), None)


def described_failures(errors: Sequence[str | None]) -> str:
    """
    >>> described_failures([None, "KeyError: 'dept'", "KeyError: 'dept'", "It diverged."])
    "3 trials failed, 2 of them with: KeyError: 'dept'"
    """
    if (commonest := commonest_error(errors)) is None:
        return ""
    failed, line = sum(map(bool, errors)), printable(shortened(error_line(commonest[0]), 300))
    share = "with" if commonest[1] == failed else f"{commonest[1]:,} of them with"
    return f"{counted(failed, 'trial')} failed, {share}: {line}"


def is_hopeless(errors: Sequence[str]) -> bool:
    """Whether a run that has had only these failures so far should give up.

    It goes on while they may be the configurations' own, since few of those may work.
    """
    if UNUSABLE_RESULT in errors[-1] or len(errors) >= _MOST_FAILURES_WITHOUT_SUCCESS:
        return True
    latest = errors[-_MOST_FAULTS_WITHOUT_SUCCESS:]
    is_full = len(latest) == _MOST_FAULTS_WITHOUT_SUCCESS
    return is_full and all(_FAULT.match(error_line(error)) for error in latest)
