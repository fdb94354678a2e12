"""Our threads and locks. Work may use as many threads as BLAS, which joblib's workers limit."""

import os
import threading
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import cache, partial

from threadpoolctl import ThreadpoolController

#: Windows has no fork.
at_fork = getattr(os, "register_at_fork", lambda **hooks: None)


class ProcessLock:
    """A reentrant lock that is free in a forked child, where the thread that held it is gone."""

    def __init__(self) -> None:
        self._locks: dict[int, threading.RLock] = {}

    def __enter__(self) -> None:
        self._locks.setdefault(os.getpid(), threading.RLock()).acquire()

    def __exit__(self, *error: object) -> None:
        self._locks[os.getpid()].release()


_LIMIT_LOCK = ProcessLock()


def blas_threads(default: int = 1) -> int:
    """The number of threads that BLAS may use at present, or ``default`` if it does not say."""
    return min((library["num_threads"] for library in _blas().info()), default=default)


@contextmanager
def workers() -> Iterator[ThreadPoolExecutor]:
    """Trade BLAS's threads for as many of our own, for work made of many small products."""
    limit = partial(_blas().limit, limits=1)
    with _LIMIT_LOCK:
        n_threads = blas_threads()
        # Some libraries keep one limit a process, and others one a thread.
        with limit(), ThreadPoolExecutor(n_threads, initializer=limit) as pool:
            yield pool


@cache
def _blas() -> ThreadpoolController:
    return ThreadpoolController().select(user_api="blas")
