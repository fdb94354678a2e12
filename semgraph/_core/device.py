"""Which device torch runs on, and borrowing its global state."""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from typing import Any

import torch
from torch.overrides import TorchFunctionMode

from semgraph._core.threads import ProcessLock

_GENERATOR_LOCK, _COUNT_LOCK = ProcessLock(), ProcessLock()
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
def isolated() -> Iterator[None]:
    """Run on one thread, in full precision and outside the caller's ``inference_mode``.

    A network's inputs must be made in here too. Gradients are on, so predicting also needs
    ``torch.no_grad``.
    """
    with (
        one_thread(),
        torch.inference_mode(False),
        torch.enable_grad(),
        torch.autocast("cpu", enabled=False),
        torch.autocast("cuda", enabled=False) if torch.cuda.is_available() else nullcontext(),
    ):
        yield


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


class OwnGenerator(TorchFunctionMode):
    """Within this, the present thread's layers draw their first weights from a private generator.

    A network that is about to be given trained weights then needs no turn at the shared one.
    """

    _DRAWS = frozenset({"kaiming_uniform_", "normal_", "rand", "randn", "uniform_"})

    def __init__(self) -> None:
        super().__init__()
        self.generator = torch.Generator()

    def __torch_function__(
        self, func: Callable[..., Any], types: Any, args: Any = (), kwargs: Any = None
    ) -> Any:
        own = {"generator": self.generator} if func.__name__ in self._DRAWS else {}
        return func(*args, **(kwargs or {}) | own)
