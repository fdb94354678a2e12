"""How many threads a search may use: as many as BLAS, which joblib's workers already limit."""

import threading
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import cache

from threadpoolctl import ThreadpoolController

_LIMIT_LOCK = threading.Lock()


def blas_threads() -> int:
    """The number of threads that BLAS may use at present."""
    return min((library["num_threads"] for library in _blas().info()), default=1)


@contextmanager
def workers() -> Iterator[ThreadPoolExecutor]:
    """Trade BLAS's threads for as many of our own, for work made of many small products."""
    with _LIMIT_LOCK, ThreadPoolExecutor(blas_threads()) as pool, _blas().limit(limits=1):
        yield pool


@cache
def _blas() -> ThreadpoolController:
    return ThreadpoolController().select(user_api="blas")
