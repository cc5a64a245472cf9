"""The workers of a Dask cluster."""

import multiprocessing
import uuid
from concurrent.futures import CancelledError
from contextlib import closing, suppress
from functools import partial
from queue import Empty, SimpleQueue
from typing import Any

import cloudpickle

from mvela.optimizer.workers.calls import (
    POLL_SECONDS,
    Lost,
    Packed,
    Responder,
    packed_call,
    packed_result,
    result_of,
    unpacked_result,
)
from mvela.optimizer.workers.local import LocalWorkers

# On a worker: where each question that it has open gets its answer.
_mailboxes: dict[str, SimpleQueue[Any]] = {}


class DaskWorkers:
    """A cluster's workers, however many there are at the moment. They need no shared disk.

    A question comes from a worker as one of Dask's events, and its answer goes to a mailbox there.
    """

    def __init__(
        self, function: Packed, client: Any, timeout: float | None, answer: Responder | None = None
    ) -> None:
        self._client, self._timeout, self._answer = client, timeout, answer
        self._function = client.submit(_unchanged, function, pure=False)  # sent to each only once
        self._tags: dict[Any, Any] = {}
        self._finished: SimpleQueue[Any] = SimpleQueue()  # futures, and questions as bytes
        self._topic = None if answer is None else f"mvela-{uuid.uuid4().hex}"
        if self._topic:
            client.subscribe_topic(self._topic, lambda event: self._finished.put(event[1]))

    @property
    def busy(self) -> int:
        return len(self._tags)

    def capacity(self) -> int:
        return max(sum(self._client.nthreads().values()), 1)

    def submit(self, argument: Any, tag: Any) -> None:
        arguments = self._function, Packed(argument), self._timeout, self._topic
        future = self._client.submit(_call, *arguments, pure=False)
        self._tags[future] = tag
        future.add_done_callback(self._finished.put)

    def next_result(self, wait: bool) -> tuple[Any, Any] | None:
        from distributed import KilledWorker

        try:
            future = self._finished.get(wait, POLL_SECONDS)
        except Empty:
            return None
        if isinstance(future, bytes):
            self._reply(*cloudpickle.loads(future))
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
            if self._topic:
                self._client.unsubscribe_topic(self._topic)

    def _reply(self, address: str, mailbox: str, question: tuple[Any, ...]) -> None:
        assert self._answer is not None
        reply = self._answer(*question)
        with suppress(OSError):  # if the worker is gone, its call will end as lost or run again
            self._client.run(_deliver, mailbox, reply, workers=[address], on_error="ignore")


def _unchanged(function: Packed) -> Packed:
    return function


def _call(function: Packed, argument: Packed, timeout: float | None, topic: str | None) -> Packed:
    # Dask marks its workers as daemons, and Python lets no daemon start processes.
    if multiprocessing.current_process().daemon:
        multiprocessing.current_process().daemon = False
    ask = partial(_ask, topic) if topic else None
    if timeout is None:
        return packed_call(function, argument, ask)
    with closing(LocalWorkers(function, 1, None, timeout, ask)) as workers:
        return packed_result(lambda: result_of(workers, argument.content(), _is_cancelled))


def _ask(topic: str, *question: Any) -> Any:
    from distributed import get_worker

    worker, name = get_worker(), uuid.uuid4().hex
    _mailboxes[name] = SimpleQueue()
    try:
        worker.log_event(topic, cloudpickle.dumps((worker.address, name, question)))
        while not _is_cancelled():
            with suppress(Empty):
                return _mailboxes[name].get(timeout=POLL_SECONDS)
        raise CancelledError("The run has ended.")
    finally:
        del _mailboxes[name]


def _deliver(name: str, reply: Any) -> None:
    if mailbox := _mailboxes.get(name):
        mailbox.put(reply)


def _is_cancelled() -> bool:
    """Whether the client has gone. Dask tells a running task so only through its worker's state."""
    from distributed import get_worker

    task = get_worker().state.tasks.get(get_worker().get_current_task())
    return task is None or task.state == "cancelled"
