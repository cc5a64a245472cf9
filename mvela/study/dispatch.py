"""Hand jobs to workers, and outlive the loss of one."""

from collections import deque
from collections.abc import Iterator, Sequence

from mvela.optimizer.workers import DaskWorkers, Lost, Workers
from mvela.study.execution import failure
from mvela.study.tasks import Task, TaskRow

_ATTEMPTS = 2  # of a job whose worker dies: once may be bad luck


def results_of(jobs: Sequence[Sequence[Task]], workers: Workers) -> Iterator[list[TaskRow]]:
    """Yield each job's rows as it finishes."""
    waiting = deque((job, 1) for job in jobs)
    rows: list[TaskRow] = []
    while waiting or workers.busy or rows:
        wanted = workers.capacity()
        if isinstance(workers, DaskWorkers):
            wanted = 2 * wanted + 2  # a queue keeps them busy, and makes an adaptive cluster grow
        for _ in range(min(wanted - workers.busy, len(waiting))):
            job, attempt = waiting.popleft()
            workers.submit(job, (job, attempt))
        if rows:  # only now, so that no worker waits while they are stored
            yield rows
            rows = []
        elif finished := workers.next_result(wait=True):
            (job, attempt), result = finished
            if not isinstance(result, Lost):
                rows = result
            elif attempt < _ATTEMPTS:
                waiting.appendleft((job, attempt + 1))
            else:
                rows = [failure(task, result.message) for task in job]
