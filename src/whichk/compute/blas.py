"""BLAS's threads spin, which on a busy machine slows small matrix products a hundredfold."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager

from threadpoolctl import threadpool_limits

_holder = threading.Lock()


@contextmanager
def one_blas_thread() -> Iterator[None]:
    """Also a decorator. One caller holds the limit at a time: a second would put one thread back."""
    if not _holder.acquire(blocking=False):
        yield
        return
    try:
        with threadpool_limits.wrap(limits=1, user_api="blas"):
            yield
    finally:
        _holder.release()
