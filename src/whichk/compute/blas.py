"""BLAS's threads spin, which on a busy machine slows small matrix products a hundredfold."""

import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from functools import lru_cache

from threadpoolctl import ThreadpoolController

_holder = threading.Lock()


@contextmanager
def one_blas_thread() -> Iterator[None]:
    """Also a decorator. One caller holds the limit at a time: a second would put one thread back."""
    if not _holder.acquire(blocking=False):
        yield
        return
    try:
        with _controller("scipy.linalg" in sys.modules).limit(limits=1, user_api="blas"):
            yield
    finally:
        _holder.release()


@lru_cache(maxsize=1)
def _controller(with_scipy: bool) -> ThreadpoolController:
    """Finding the loaded libraries takes milliseconds. SciPy brings a BLAS of its own."""
    return ThreadpoolController()
