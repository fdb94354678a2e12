"""Which device torch runs on, and borrowing its global state."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager

import torch

_GENERATOR_LOCK = threading.RLock()
_COUNT_LOCK = threading.Lock()
#: For each thread that is within `one_thread`, the count that it gets back.
_THREAD_COUNTS: dict[int, int] = {}


def choose_device(device: str) -> torch.device:
    """Resolve ``"auto"`` to CUDA if there is one, and check that any other name works."""
    if device == "auto":
        return torch.device("cuda" if torch.cuda.is_available() else "cpu")
    try:
        torch.empty(0, device=device)
    except (AssertionError, RuntimeError, TypeError) as error:
        raise ValueError(
            f"device={device!r} is not available here; use 'auto' or 'cpu'. The cause: {error}"
        ) from error
    return torch.device(device)


@contextmanager
def one_thread() -> Iterator[None]:
    """These networks are too small to gain from threads, and sums would vary with ``n_jobs``."""
    if (me := threading.get_ident()) in _THREAD_COUNTS:
        yield
        return
    with _COUNT_LOCK:
        # A new thread starts with the count that was set last, which may be another's 1.
        _THREAD_COUNTS[me] = max([torch.get_num_threads(), *_THREAD_COUNTS.values()])
        torch.set_num_threads(1)
    try:
        yield
    finally:
        with _COUNT_LOCK:
            torch.set_num_threads(_THREAD_COUNTS.pop(me))


@contextmanager
def seeded(seed: int, device: torch.device) -> Iterator[None]:
    """Borrow torch's generators, which all threads share, and hand them back unchanged."""
    gpus = [device] if device.type == "cuda" else []
    with _GENERATOR_LOCK, torch.random.fork_rng(gpus):
        torch.default_generator.manual_seed(seed)
        for gpu in gpus:
            with torch.cuda.device(gpu):
                torch.cuda.manual_seed(seed)
        yield
