"""Which back end runs a model. Estimators hold only its name, so clones and pickles stay light."""

import ctypes
import os
from collections.abc import Iterator
from functools import cache, lru_cache
from importlib.util import find_spec
from typing import Protocol

from semgraph._core.extras import needing
from semgraph._core.threads import ProcessLock, at_fork
from semgraph.text.backends._batches import TokenBatch
from semgraph.text.backends._hub import fetch, fetch_settings
from semgraph.text.backends._models import ModelSource, loading

_LOADING = ProcessLock()


class Encoder(Protocol):
    """A loaded language model."""

    def encode(self, texts: list[str]) -> Iterator[TokenBatch]: ...


def runs_on_onnx(source: ModelSource, device: str) -> bool:
    """Whether this is a named model on the CPU. Finding out seldom needs torch."""
    if not source.is_named:
        return False
    if device == "cpu" or (device == "auto" and not _may_have_cuda()):
        return True
    with needing():
        from semgraph._core.device import choose_device

    return choose_device(device).type == "cpu"


def load_encoder(source: ModelSource, device: str, precision: str) -> Encoder:
    """The process's one copy of a model. The four most recently used stay loaded."""
    device = "cpu" if runs_on_onnx(source, device) else device
    with _LOADING:
        return _cached_encoder(source, device, precision)


@lru_cache(maxsize=4)
def _cached_encoder(source: ModelSource, device: str, precision: str) -> Encoder:
    # Imported this late so that cached texts and ready vectors wait for neither back end.
    with loading(source.location):
        if source.modules:
            fetch_settings(source.location, source.revision)
        if runs_on_onnx(source, device):
            from semgraph.text.backends._onnx_encoder import OnnxEncoder

            files = [fetch(source.location, source.revision, name) for name in OnnxEncoder.FILES]
            if files[0] and all(files):  # early revisions have their weights only in torch's format
                return OnnxEncoder(source, files[0].parent, precision)
    with needing():
        from semgraph.text.backends._torch_encoder import TorchEncoder

    return TorchEncoder(source, device)


def _tokenize_on_one_thread() -> None:
    """A forked child lacks the tokenizers' threads. They allow for that unless this was set."""
    if _cached_encoder.cache_info().currsize:
        os.environ["TOKENIZERS_PARALLELISM"] = "false"


at_fork(after_in_child=_tokenize_on_one_thread)


@cache
def _may_have_cuda() -> bool:
    """Whether torch and NVIDIA's or AMD's driver are there. torch calls either GPU CUDA."""
    if os.environ.get("CUDA_VISIBLE_DEVICES") in ("", "-1") or not find_spec("torch"):
        return False
    try:
        ctypes.CDLL("nvcuda.dll" if os.name == "nt" else "libcuda.so.1")
    except OSError:
        return os.access("/dev/kfd", os.R_OK)
    return True
