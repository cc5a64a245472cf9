"""Worker processes on this machine. Ending one also ends the processes that it started."""

import math
import os
import signal
import sys
import threading
import time
from contextlib import suppress
from multiprocessing import Pipe, connection
from typing import Any

from mvela.core.signals import ENDING_SIGNALS
from mvela.optimizer.workers.calls import (
    POLL_SECONDS,
    Lost,
    Packed,
    Responder,
    packed_call,
    unpacked_result,
)

_STARTING_SECONDS = 300  # a new worker's imports do not count towards its first call's time
_EXITING_SECONDS = 2  # for an idle worker's own clean-up, such as that of an experiment tracker
_THREAD_LIMITS = [f"{name}_NUM_THREADS" for name in ("OMP", "OPENBLAS", "MKL", "NUMBA")]


class LocalWorkers:
    """Each worker makes one call at a time, so a crash or a time-out costs only that call."""

    def __init__(
        self,
        function: Packed,
        count: int | None,
        threads: int | None,
        timeout: float | None,
        answer: Responder | None = None,
    ) -> None:
        from joblib import cpu_count

        self._function, self._count, self._timeout = function, count or cpu_count(), timeout
        self._answer = answer
        if self._count > 1 or threads:
            limit = str(threads or max(cpu_count() // self._count, 1))
            self._environment = dict.fromkeys(_THREAD_LIMITS, limit)
        else:
            self._environment = {}  # a sole worker has the threads that this process would have
        self._idle: list[_Worker] = []
        self._tags: dict[_Worker, Any] = {}

    @property
    def busy(self) -> int:
        return len(self._tags)

    def capacity(self) -> int:
        return self._count

    def submit(self, argument: Any, tag: Any) -> None:
        while self._idle and not self._idle[-1].process.is_alive():
            self._idle.pop().kill()
        worker = (
            self._idle.pop()
            if self._idle
            else _Worker(self._function, self._environment, self._answer)
        )
        self._tags[worker] = tag
        worker.begin(Packed(argument), self._timeout or math.inf)

    def next_result(self, wait: bool) -> tuple[Any, Any] | None:
        if wait:
            soonest = min((w.deadline for w in self._tags), default=math.inf) - time.monotonic()
            connection.wait([w.pipe for w in self._tags], max(min(soonest, POLL_SECONDS), 0))
        for worker in self._tags:
            if (result := worker.result()) is not None:
                tag = self._tags.pop(worker)
                if isinstance(result, Lost):
                    return tag, result
                self._idle.append(worker)
                return tag, unpacked_result(result)
        return None

    def close(self) -> None:
        for worker in self._tags:
            worker.kill()
        try:
            for worker in self._idle:
                worker.pipe.close()  # which asks it to exit
            deadline = time.monotonic() + _EXITING_SECONDS
            for worker in self._idle:
                worker.process.join(max(deadline - time.monotonic(), 0))
        finally:
            for worker in self._idle:
                worker.kill()


class _Worker:
    """One process, as its parent sees it."""

    def __init__(
        self, function: Packed, environment: dict[str, str], answer: Responder | None
    ) -> None:
        from joblib.externals.loky.backend import get_context

        self.pipe, other_end = Pipe()
        # Unlike multiprocessing's, loky's processes do not run the user's script again.
        self.process = get_context("loky").Process(
            target=_serve,
            args=(other_end, function, os.getpid(), answer is not None),
            env=environment,
        )
        self.process.start()
        other_end.close()
        self._is_starting, self._answer = True, answer

    def begin(self, argument: Packed, timeout: float) -> None:
        self._timeout, self._began = timeout, time.monotonic()
        with suppress(OSError):  # `result` will say how it died
            self.pipe.send(argument)

    @property
    def deadline(self) -> float:
        return self._began + self._timeout + self._is_starting * _STARTING_SECONDS

    def result(self) -> Packed | Lost | None:
        """The result of its call, or None while that is under way."""
        is_alive, question = self.process.is_alive(), None
        try:
            while question is None and self.pipe.poll():
                if isinstance(message := self.pipe.recv(), Packed):
                    return message
                if message is None:
                    self._is_starting, self._began = False, time.monotonic()
                question = message
        except (EOFError, OSError):
            self.process.join(POLL_SECONDS)
            is_alive = False
        if question and self._answer:
            reply = self._answer(*question)
            with suppress(OSError):  # the next look will say how it died
                self.pipe.send(reply)
        if is_alive and time.monotonic() < self.deadline:
            return None
        seconds = time.monotonic() - self._began
        self.kill()
        if is_alive:
            return Lost(f"TimeoutError: It took over the {self._timeout:g} s allowed.", seconds)
        status = self.process.exitcode
        cause = f"its exit status was {status}" if status >= 0 else str(signal.strsignal(-status))
        if -status == getattr(signal, "SIGKILL", None):
            cause += ", perhaps for lack of memory"
        return Lost(f"The worker was lost: {cause}.", seconds, -status in ENDING_SIGNALS)

    def kill(self) -> None:
        import psutil

        if self.process.is_alive():
            with suppress(psutil.Error):
                psutil.Process(self.process.pid).suspend()
            _kill_descendants(self.process.pid)
            with suppress(psutil.Error):
                psutil.Process(self.process.pid).kill()
        if os.name == "posix":  # its group also has the processes whose parents have ended
            with suppress(OSError):
                os.killpg(self.process.pid, signal.SIGKILL)
        self.process.join()
        self.pipe.close()


def _serve(pipe: Any, function: Packed, parent: int, may_ask: bool) -> None:
    """In a worker: say None once the function is loaded, then send a result for each argument.

    During a call it may send a tuple, which is a question, and wait for the answer.
    """

    def ask(*question: Any) -> Any:
        pipe.send(question)
        return pipe.recv()

    if os.name == "posix":
        _tie_to_parent(parent)
    else:
        signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is the parent's business
    with suppress(Exception):  # the first call will report it
        function.content()
    with suppress(EOFError, OSError):
        pipe.send(None)
        while argument := pipe.recv():
            result = packed_call(function, argument, ask if may_ask else None)
            with suppress(OSError, ValueError):
                sys.stdout.flush()
            pipe.send(result)


def _tie_to_parent(parent: int) -> None:
    """Lead a process group of its own, and end with all of it when the parent ends."""
    os.setpgid(0, 0)
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)  # reading the terminal would stop this group

    def end_by(number: int, frame: Any) -> None:
        _kill_descendants(os.getpid())
        signal.signal(number, signal.SIG_DFL)
        signal.raise_signal(number)

    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(POLL_SECONDS)
        _kill_descendants(os.getpid())
        os.killpg(0, signal.SIGKILL)

    for number in ENDING_SIGNALS:
        if signal.getsignal(number) != signal.SIG_IGN:  # as under nohup
            signal.signal(number, end_by)
    threading.Thread(target=watch, daemon=True).start()


def _kill_descendants(pid: int) -> None:
    """This also finds those that left the process group, as some training launchers do."""
    import psutil

    found: set[psutil.Process] = set()
    with suppress(psutil.Error):
        # Each is halted first, or it could start another between being listed and being killed.
        while new := set(psutil.Process(pid).children(recursive=True)) - found:
            found |= new
            for process in new:
                with suppress(psutil.Error):
                    process.suspend()
    for process in found:
        with suppress(psutil.Error):
            process.kill()
