import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from threadpoolctl import threadpool_info, threadpool_limits

from mvela.models.threads import one_blas_thread


def sizes():
    return {pool["num_threads"] for pool in threadpool_info() if pool["user_api"] == "blas"}


@pytest.fixture(autouse=True)
def two_threads():
    """Set by a thread that has ended, so that no thread has a claim on the pools."""

    def resize(size):
        with ThreadPoolExecutor(1) as other:
            other.submit(threadpool_limits, size, "blas").result()

    before = max(sizes(), default=1)
    resize(2)
    if sizes() != {2}:
        pytest.skip("This BLAS has no pool that all threads share.")
    yield
    resize(before)


def test_another_thread_can_set_its_own_limit_afterwards():
    def limited():
        with threadpool_limits(1):
            return sizes()

    with one_blas_thread(), one_blas_thread():
        assert sizes() == {1}
    assert sizes() == {2}
    with ThreadPoolExecutor(1) as other:
        assert other.submit(limited).result() == {1}


def test_threads_do_not_take_turns_and_leave_the_size_as_it_was():
    second_is_in, first_is_out = threading.Event(), threading.Event()

    def second():
        with one_blas_thread():
            second_is_in.set()
            first_is_out.wait(20)

    with ThreadPoolExecutor(1) as other:
        with one_blas_thread():
            other.submit(second)
            overlapped = second_is_in.wait(20)
        first_is_out.set()
    assert overlapped
    assert sizes() == {2}
