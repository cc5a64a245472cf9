"""One BLAS thread for small samples.

NumPy and SciPy each bring a pool of spinning threads. On small matrices the two pools fight over
the cores and make a call many times slower than one thread does.
"""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache

import scipy.linalg  # noqa: F401 - its BLAS must be loaded before the pools are listed
from threadpoolctl import ThreadpoolController

_lock = threading.RLock()  # or concurrent calls could restore each other's limit


@cache
def _pools() -> list:
    return ThreadpoolController().select(user_api="blas").lib_controllers


@contextmanager
def one_blas_thread() -> Iterator[None]:
    with _lock:
        counts = [pool.num_threads for pool in _pools()]
        try:
            for pool in _pools():
                pool.set_num_threads(1)
            yield
        finally:
            for pool, count in zip(_pools(), counts, strict=True):
                pool.set_num_threads(count)
