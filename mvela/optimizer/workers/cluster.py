"""The workers of a Dask cluster."""

import multiprocessing
from concurrent.futures import CancelledError
from contextlib import closing
from queue import Empty, SimpleQueue
from typing import Any

from mvela.optimizer.workers.calls import POLL_SECONDS, Lost, Packed, packed_result, unpacked_result
from mvela.optimizer.workers.local import LocalWorkers


class DaskWorkers:
    """A cluster's workers, however many there are at the moment. They need no shared disk."""

    def __init__(self, function: Packed, client: Any, timeout: float | None) -> None:
        self._client, self._timeout = client, timeout
        self._function = client.submit(_unchanged, function, pure=False)  # sent to each only once
        self._tags: dict[Any, Any] = {}
        self._finished: SimpleQueue[Any] = SimpleQueue()

    @property
    def busy(self) -> int:
        return len(self._tags)

    def capacity(self) -> int:
        return max(sum(self._client.nthreads().values()), 1)

    def submit(self, argument: Any, tag: Any) -> None:
        arguments = self._function, Packed(argument), self._timeout
        future = self._client.submit(_call, *arguments, pure=False)
        self._tags[future] = tag
        future.add_done_callback(self._finished.put)

    def next_result(self, wait: bool) -> tuple[Any, Any] | None:
        from distributed import KilledWorker

        try:
            future = self._finished.get(wait, POLL_SECONDS)
        except Empty:
            return None
        tag = self._tags.pop(future)
        if self._client.status != "running":
            raise ConnectionError("The Dask scheduler is gone. Run again to resume.")
        try:
            result = future.result()
        except (KilledWorker, CancelledError) as error:
            return tag, Lost(f"The worker was lost: {error!r}")
        return tag, unpacked_result(result)

    def close(self) -> None:
        if self._client.status == "running":
            self._client.cancel([*self._tags, self._function])


def _unchanged(function: Packed) -> Packed:
    return function


def _call(function: Packed, argument: Packed, timeout: float | None) -> Packed:
    # Dask marks its workers as daemons, and Python lets no daemon start processes.
    if multiprocessing.current_process().daemon:
        multiprocessing.current_process().daemon = False
    if timeout is None:
        return packed_result(lambda: function.content()(argument.content()))
    return packed_result(lambda: _call_in_a_process(function, argument.content(), timeout))


def _call_in_a_process(function: Packed, argument: Any, timeout: float) -> Any:
    with closing(LocalWorkers(function, 1, None, timeout)) as workers:
        workers.submit(argument, None)
        while not (finished := workers.next_result(wait=True)):
            if _is_cancelled():
                return Lost("The run has ended.")
        return finished[1]


def _is_cancelled() -> bool:
    """Whether the client has gone. Dask tells a running task so only through its worker's state."""
    from distributed import get_worker

    task = get_worker().state.tasks.get(get_worker().get_current_task())
    return task is None or task.state == "cancelled"
