"""What both kinds of workers offer, and what travels to them and back."""

import math
import traceback
from collections.abc import Callable
from typing import Any, NamedTuple, Protocol

import cloudpickle

POLL_SECONDS = 0.5

Responder = Callable[..., Any]  # a function of the parent that a worker may call


class Lost(NamedTuple):
    """Stands for the result of a call that ran out of time, or whose worker died."""

    message: str
    seconds: float = math.nan
    was_told_to_end: bool = False  # by SIGTERM or the like, which is no fault of the call


class Workers(Protocol):
    """Calls end in any order, so each carries a tag that comes back with its result."""

    @property
    def busy(self) -> int:
        """How many calls are under way."""

    def capacity(self) -> int:
        """How many calls can run at once."""

    def submit(self, argument: Any, tag: Any) -> None: ...

    def next_result(self, wait: bool) -> tuple[Any, Any] | None:
        """A finished call's tag and result. Waiting gives up within a second, with None.

        Whatever the function raised is raised here.
        """

    def close(self) -> None:
        """Stop the calls that are under way."""


def result_of(
    workers: Workers, argument: Any, is_cancelled: Callable[[], bool] = lambda: False
) -> Any:
    """Make one call on idle workers, and wait for its result."""
    workers.submit(argument, None)
    while not (finished := workers.next_result(wait=True)):
        if is_cancelled():
            return Lost("The run has ended.")
    return finished[1]


class Packed:
    """Opened only within a call, so that a missing module is that call's error, not a crash.

    It also keeps Dask from taking tuples and dicts apart.
    """

    def __init__(self, content: Any) -> None:
        self._bytes, self._content = cloudpickle.dumps(content), None

    def __getstate__(self) -> dict[str, Any]:
        return {"_bytes": self._bytes, "_content": None}

    def content(self) -> Any:
        if self._content is None:
            self._content = cloudpickle.loads(self._bytes)
        return self._content


class Raised(NamedTuple):
    """Carries an exception back, even a `SystemExit`, which would otherwise end the worker."""

    error: BaseException


def packed_call(function: Packed, argument: Packed, ask: Responder | None) -> Packed:
    further = [ask] if ask else []
    return packed_result(lambda: function.content()(argument.content(), *further))


def packed_result(call: Callable[[], Any]) -> Packed:
    try:
        return Packed(call())
    except BaseException as error:
        error.add_note(f"In the worker:\n{traceback.format_exc()}")
        return Packed(Raised(error))


def unpacked_result(result: Packed) -> Any:
    if isinstance(content := result.content(), Raised):
        raise content.error
    return content
