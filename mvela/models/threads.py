"""One BLAS thread for small samples.

NumPy and SciPy each bring a pool of spinning threads. On small matrices the two pools fight over
the cores and make a call many times slower than one thread does.

A pool's size usually belongs to the whole process. So a call that finds it at 1 leaves it alone,
and only the call that lowered it restores it. Concurrent calls then need not take turns, and
whichever ends last, the size is as it was.
"""

import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import cache

import scipy.linalg  # noqa: F401 - its BLAS must be loaded before the pools are listed
from threadpoolctl import ThreadpoolController

_resizing = threading.Lock()  # held only while sizes are read and set


@cache
def _pools() -> ThreadpoolController:
    return ThreadpoolController().select(user_api="blas")


def _is_limited() -> bool:
    return all(pool.num_threads == 1 for pool in _pools().lib_controllers)


@contextmanager
def one_blas_thread() -> Iterator[None]:
    limit = ExitStack()
    try:
        with _resizing:
            if not _is_limited():
                limit.enter_context(_pools().limit(limits=1))
                if not _is_limited():  # another thread has a limit of its own, and will restore it
                    limit.close()
        yield
    finally:
        with _resizing:
            limit.close()
