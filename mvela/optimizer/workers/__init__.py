"""Local processes or a Dask cluster, calling one function on many arguments."""

from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager
from typing import Any

from mvela.core import checks
from mvela.optimizer.workers.calls import Lost, Packed, Responder, Workers, result_of
from mvela.optimizer.workers.cluster import DaskWorkers
from mvela.optimizer.workers.local import LocalWorkers

__all__ = ["DaskWorkers", "Lost", "Workers", "check_workers", "open_workers", "result_of"]

MAX_WORKERS = 1024


def check_workers(workers: int | None, cluster: Any) -> None:
    if workers is not None:
        checks.whole_number("workers", workers, 1, MAX_WORKERS)
        if cluster is not None:
            raise ValueError("Give workers or cluster, not both: a cluster has its own workers.")


@contextmanager
def open_workers(
    function: Callable[..., Any],
    count: int | None,
    cluster: Any = None,
    *,
    threads: int | None = None,
    timeout: float | None = None,
    answer: Responder | None = None,
) -> Iterator[Workers]:
    """`cluster` is a scheduler's address, a Dask cluster or client, or None for local processes.

    By default there is one of those for each core, and they share the cores among their `threads`.
    A call that takes more than `timeout` seconds is ended. Any timeout, even an infinite one, gives
    each call on a cluster a process of its own, since a thread cannot be stopped.

    With `answer`, the function gets a second argument: a stand-in for `answer`, which runs in this
    process while it waits for results.
    """
    try:
        packed = Packed(function)
    except Exception as error:  # an object's own pickling can raise anything
        raise TypeError(
            f"The objective cannot be sent to other processes: {error!r}. Let it open such "
            "resources itself, or run without workers and without trial_timeout."
        ) from error
    with ExitStack() as stack:
        if cluster is None:
            yield stack.enter_context(
                closing(LocalWorkers(packed, count, threads, timeout, answer))
            )
            return
        from distributed import Client

        if not isinstance(cluster, Client):
            cluster = stack.enter_context(Client(cluster, set_as_default=False))
        yield stack.enter_context(closing(DaskWorkers(packed, cluster, timeout, answer)))
