"""Hand jobs to local processes or to a Dask cluster, and outlive the loss of a worker."""

import os
import signal
import threading
import time
from collections import deque
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from queue import Empty, SimpleQueue
from typing import Any

from joblib.externals import loky

from mvela.study.execution import carry_out, failure
from mvela.study.tasks import Row, Task

_ONE_THREAD = {f"{library}_NUM_THREADS": "1" for library in ("OMP", "OPENBLAS", "MKL", "NUMBA")}
_ATTEMPTS = 2  # of a job whose worker dies: once may be bad luck
_POLL_SECONDS = 1


class LocalWorkers:
    """Processes that each have a pool of their own, so that a crash costs only one job."""

    def __init__(self, count: int) -> None:
        self._count = count
        self._idle: list[Any] = []
        self._busy: dict[Any, Any] = {}

    def capacity(self) -> int:
        return self._count

    def submit(self, job: Sequence[Task]) -> Any:
        if not self._idle:
            setup = {"initializer": _obey, "initargs": (os.getpid(),), "env": _ONE_THREAD}
            self._idle.append(loky.ProcessPoolExecutor(1, **setup))
        pool = self._idle.pop()
        try:
            future = pool.submit(carry_out, job)
        except loky.BrokenProcessPool:
            pool.shutdown()
            return self.submit(job)
        self._busy[future] = pool
        return future

    def release(self, future: Any) -> None:
        self._idle.append(self._busy.pop(future))

    def close(self) -> None:
        for pool in (*self._idle, *self._busy.values()):
            pool.shutdown(kill_workers=True)


def _obey(parent: int) -> None:
    """Leave Ctrl-C to the parent, and end when the parent is killed."""

    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(_POLL_SECONDS)
        os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    if os.name == "posix":  # elsewhere a process keeps its parent's id, or has a launcher's
        threading.Thread(target=watch, daemon=True).start()


class DaskWorkers:
    """A cluster's workers, however many there are at the moment. They need no shared disk."""

    def __init__(self, client: Any) -> None:
        self._client = client
        self._busy: set[Any] = set()

    def capacity(self) -> int:
        # More jobs than threads keep the workers busy, and make an adaptive cluster grow.
        return 2 * sum(self._client.nthreads().values()) + 2

    def submit(self, job: Sequence[Task]) -> Any:
        future = self._client.submit(_carry_out_packed, _Packed(job), pure=False)
        self._busy.add(future)
        return future

    def release(self, future: Any) -> None:
        self._busy.remove(future)
        if self._client.status != "running":
            raise ConnectionError("The Dask scheduler is gone. Run again to resume.")

    def close(self) -> None:
        if self._client.status == "running":
            self._client.cancel(list(self._busy))


class _Packed:
    """Keeps Dask from taking a job's tuples apart."""

    def __init__(self, job: Sequence[Task]) -> None:
        self.job = job


def _carry_out_packed(packed: _Packed) -> list[Row]:
    return carry_out(packed.job)


Workers = LocalWorkers | DaskWorkers


@contextmanager
def open_workers(count: int | None, cluster: Any) -> Iterator[Workers]:
    """`cluster` is a scheduler's address, a Dask cluster or client, or None for local processes."""
    with ExitStack() as stack:
        workers: Workers
        if cluster is None:
            workers = LocalWorkers(count or loky.cpu_count())
        else:
            from distributed import Client

            if not isinstance(cluster, Client):
                cluster = stack.enter_context(Client(cluster, set_as_default=False))
            workers = DaskWorkers(cluster)
        stack.callback(workers.close)
        yield workers


def results_of(jobs: Sequence[Sequence[Task]], workers: Workers) -> Iterator[list[Row]]:
    """Yield each job's rows as it finishes."""
    waiting = deque((job, 1) for job in jobs)
    running: dict[Any, tuple[Sequence[Task], int]] = {}
    finished: SimpleQueue[Any] = SimpleQueue()
    rows: list[Row] = []
    while waiting or running or rows:
        for _ in range(min(workers.capacity() - len(running), len(waiting))):
            job, attempt = waiting.popleft()
            future = workers.submit(job)
            running[future] = job, attempt
            future.add_done_callback(finished.put)
        if rows:  # only now, so that no worker waits while they are stored
            yield rows
            rows = []
            continue
        try:
            future = finished.get(timeout=_POLL_SECONDS)
        except Empty:
            continue
        job, attempt = running.pop(future)
        workers.release(future)
        try:
            rows = future.result()
        except Exception as error:  # a task's own errors come back as rows
            if attempt < _ATTEMPTS:
                waiting.appendleft((job, attempt + 1))
            else:
                rows = [failure(task, f"The worker was lost: {error!r}") for task in job]
