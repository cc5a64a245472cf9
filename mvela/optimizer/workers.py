"""Local processes or a Dask cluster, calling one function on many arguments."""

import math
import os
import signal
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import BrokenExecutor, CancelledError
from contextlib import ExitStack, contextmanager
from queue import Empty, SimpleQueue
from typing import Any, NamedTuple

import cloudpickle

from mvela.core import checks

MAX_WORKERS = 1024
_POLL_SECONDS = 1
_installed: "_Packed"  # in a local worker, its function


class Lost(NamedTuple):
    """Stands for the result of a call whose worker died."""

    message: str


class Workers:
    """Calls end in any order, so each carries a tag that comes back with its result."""

    _deaths: tuple[type[BaseException], ...]

    def __init__(self) -> None:
        self._tags: dict[Any, Any] = {}
        self._finished: SimpleQueue[Any] = SimpleQueue()

    @property
    def busy(self) -> int:
        return len(self._tags)

    def capacity(self) -> int:
        """How many calls can run at once."""
        raise NotImplementedError

    def submit(self, argument: Any, tag: Any) -> None:
        future = self._start(argument)
        self._tags[future] = tag
        future.add_done_callback(self._finished.put)

    def next_result(self, wait: bool) -> tuple[Any, Any] | None:
        """A finished call's tag and result. Waiting gives up after a second, with None."""
        try:
            future = self._finished.get(wait, _POLL_SECONDS)
        except Empty:
            return None
        tag = self._tags.pop(future)
        self._release(future)
        try:
            return tag, future.result()
        except self._deaths as error:
            return tag, Lost(f"The worker was lost: {error!r}")

    def close(self) -> None:
        raise NotImplementedError

    def _start(self, argument: Any) -> Any:
        raise NotImplementedError

    def _release(self, future: Any) -> None:
        raise NotImplementedError


class LocalWorkers(Workers):
    """Processes that each have a pool of their own, so that a crash costs only one call."""

    _deaths = (BrokenExecutor,)

    def __init__(self, function: "_Packed", count: int, threads: int) -> None:
        super().__init__()
        limits = {
            f"{name}_NUM_THREADS": str(threads) for name in ("OMP", "OPENBLAS", "MKL", "NUMBA")
        }
        self._setup = {"initializer": _install, "initargs": (function, os.getpid()), "env": limits}
        self._count = count
        self._idle: list[Any] = []
        self._pools: dict[Any, Any] = {}

    def capacity(self) -> int:
        return self._count

    def close(self) -> None:
        for pool in (*self._idle, *self._pools.values()):
            pool.shutdown(kill_workers=True)

    def _start(self, argument: Any) -> Any:
        from joblib.externals import loky

        pool = self._idle.pop() if self._idle else loky.ProcessPoolExecutor(1, **self._setup)
        try:
            future = pool.submit(_call_installed, argument)
        except BrokenExecutor:
            pool.shutdown()
            return self._start(argument)
        self._pools[future] = pool
        return future

    def _release(self, future: Any) -> None:
        self._idle.append(self._pools.pop(future))


class DaskWorkers(Workers):
    """A cluster's workers, however many there are at the moment. They need no shared disk."""

    def __init__(self, function: "_Packed", client: Any) -> None:
        from distributed import KilledWorker

        super().__init__()
        self._client, self._deaths = client, (KilledWorker, CancelledError)
        self._function = client.submit(_Packed.content, function, pure=False)

    def capacity(self) -> int:
        return max(sum(self._client.nthreads().values()), 1)

    def close(self) -> None:
        if self._client.status == "running":
            self._client.cancel([*self._tags, self._function])

    def _start(self, argument: Any) -> Any:
        return self._client.submit(_call, self._function, _Packed(argument), pure=False)

    def _release(self, future: Any) -> None:
        if self._client.status != "running":
            raise ConnectionError("The Dask scheduler is gone. Run again to resume.")


class _Packed:
    """Opened only within a call, so that a missing module is that call's error, not a crash.

    It also keeps Dask from taking tuples and dicts apart.
    """

    def __init__(self, content: Any) -> None:
        self._bytes, self._content = cloudpickle.dumps(content), None

    def content(self) -> Any:
        if self._content is None:
            self._content = cloudpickle.loads(self._bytes)
        return self._content


def check_workers(workers: int | None, cluster: Any) -> None:
    if workers is not None:
        checks.whole_number("workers", workers, 1, MAX_WORKERS)
        if cluster is not None:
            raise ValueError("Give workers or cluster, not both: a cluster has its own workers.")


@contextmanager
def open_workers(
    function: Callable[[Any], Any], count: int | None, cluster: Any, threads: int | None = None
) -> Iterator[Workers]:
    """`cluster` is a scheduler's address, a Dask cluster or client, or None for local processes.

    By default there is one of those for each core, and they share the cores among their threads.
    """
    try:
        packed = _Packed(function)
    except Exception as error:  # an object's own pickling can raise anything
        raise TypeError(
            f"The objective cannot be sent to other processes: {error!r}. Let it open such "
            "resources itself, or run without workers."
        ) from error
    with ExitStack() as stack:
        workers: Workers
        if cluster is None:
            from joblib.externals.loky import cpu_count

            count = count or cpu_count()
            workers = LocalWorkers(packed, count, threads or max(cpu_count() // count, 1))
        else:
            from distributed import Client

            if not isinstance(cluster, Client):
                cluster = stack.enter_context(Client(cluster, set_as_default=False))
            workers = DaskWorkers(packed, cluster)
        stack.callback(workers.close)
        yield workers


def _install(function: _Packed, parent: int) -> None:
    """Keep the function, leave Ctrl-C to the parent, and end when the parent is killed."""
    from joblib.externals import loky

    global _installed
    _installed = function

    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(_POLL_SECONDS)
        os._exit(1)

    # loky would take loaded data and libraries for a leak, and restart the worker with a warning.
    loky.process_executor._MAX_MEMORY_LEAK_SIZE = math.inf
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    if os.name == "posix":  # elsewhere a process keeps its parent's id, or has a launcher's
        threading.Thread(target=watch, daemon=True).start()


def _call_installed(argument: Any) -> Any:
    return _installed.content()(argument)


def _call(function: Callable[[Any], Any], argument: _Packed) -> Any:
    return function(argument.content())
