"""A batch system or a closed terminal ends a command as Ctrl-C does."""

import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from mvela.core.signals import ENDING_SIGNALS


@contextmanager
def signals_as_interrupts() -> Iterator[list[int]]:
    """The first signal raises `KeyboardInterrupt`, and is put into the list that this yields.

    Job managers often send a second one at once, which must not cut the saving short. Only a
    further Ctrl-C does.
    """
    received: list[int] = []

    def interrupt(number: int, frame: Any) -> None:
        received.append(number)
        if len(received) == 1 or number == signal.SIGINT:
            raise KeyboardInterrupt

    is_main = threading.current_thread() is threading.main_thread()
    # Under nohup, SIGHUP is ignored, and stays so.
    caught = [n for n in ENDING_SIGNALS if is_main and signal.getsignal(n) != signal.SIG_IGN]
    before = {number: signal.signal(number, interrupt) for number in caught}
    try:
        yield received
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)


def exit_status(received: list[int]) -> int:
    """As a shell reports a process that the signal has ended; by default that of Ctrl-C."""
    return 128 + (received[0] if received else signal.SIGINT)
