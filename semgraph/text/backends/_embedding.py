"""A sentence model's vectors for texts: from the caches, or else from the model."""

import warnings
from collections.abc import Iterable, Iterator
from dataclasses import fields
from os import PathLike
from typing import Any, Self

import numpy as np
from joblib import Parallel, delayed, effective_n_jobs
from threadpoolctl import threadpool_limits

from semgraph._core.arrays import row_blocks
from semgraph._core.parameters import check_option
from semgraph._core.progress import progress_bar
from semgraph._core.state import immutable
from semgraph.text.backends._batches import TokenBatch
from semgraph.text.backends._cache import VECTORS, DiskCache, cache_key, lookup, store
from semgraph.text.backends._encoders import load_encoder, runs_on_onnx
from semgraph.text.backends._models import ENCODINGS, ModelSource

# An entry is a vector of little-endian float32, then 1.0 if the text was truncated, else 0.0.
_ENTRY = np.dtype("<f4")
_SMALLEST_SHARE, _LARGEST_SHARE = 256, 1024  # texts in one task for a worker
#: The models whose accuracy was measured to be the same.
_AS_GOOD_IN_INT8 = {ENCODINGS[name][0] for name in ("minilm", "multilingual")}


@immutable
class Runtime:
    """How to run a model. Every embedder that has one takes these as parameters."""

    precision: str
    device: str
    cache_dir: str | PathLike[str] | None
    n_jobs: int | None
    progress: bool

    @classmethod
    def of(cls, embedder: Any) -> Self:
        check_option("precision", embedder.precision, ["auto", "float32", "int8"])
        return cls(*(getattr(embedder, field.name) for field in fields(cls)))


def embed(texts: list[str], source: ModelSource, runtime: Runtime) -> tuple[np.ndarray, np.ndarray]:
    """The texts' vectors, from disk, memory or the model, and which texts were too long for it."""
    precision = _choose_precision(source, runtime)
    # These words are part of a cache's format.
    suffix = " whole" if source.modules and not source.gives_unit_vectors else ""
    settings = f"{source.revision} {source.pooling} {precision}{suffix}"
    keys = [cache_key(settings, text) for text in texts]
    distinct = dict(zip(keys, texts, strict=True))
    disk = None if runtime.cache_dir is None else DiskCache(runtime.cache_dir, "embeddings")
    entries = lookup(distinct, VECTORS, disk)
    if missing := {key: text for key, text in distinct.items() if key not in entries}:
        parts = _spread(missing, runtime.n_jobs, source, runtime.device, precision)
        with progress_bar("Embedding", "text", runtime.progress, len(missing)) as bar:
            for new in parts:
                store(new, VECTORS, disk)
                entries |= new
                bar.update(len(new))
    table = np.frombuffer(b"".join(entries[key] for key in keys), _ENTRY).reshape(len(keys), -1)
    return table[:, :-1].astype(np.float32), table[:, -1] > 0


def _choose_precision(source: ModelSource, runtime: Runtime) -> str:
    if runtime.precision == "auto":
        is_as_good = source.location in _AS_GOOD_IN_INT8
        return "int8" if is_as_good and runs_on_onnx(source, runtime.device) else "float32"
    if runtime.precision == "int8" and not runs_on_onnx(source, runtime.device):
        message = "precision='int8' is for the named models on a CPU; using float32."
        warnings.warn(message, stacklevel=5)
        return "float32"
    return runtime.precision


def _spread(texts: dict[bytes, str], n_jobs: int | None, *job: Any) -> Iterable[dict[bytes, bytes]]:
    """The texts' entries, a part at a time, from this process or from joblib's workers."""
    n_workers = effective_n_jobs(n_jobs)
    size = int(np.clip(len(texts) // (4 * n_workers), _SMALLEST_SHARE, _LARGEST_SHARE))
    if n_workers == 1 or len(texts) <= size:
        return _encode(texts, *job)
    # Texts of like length go together, so that each share still has full batches.
    keys = sorted(texts, key=lambda key: len(texts[key]))
    shares = ({key: texts[key] for key in keys[rows]} for rows in row_blocks(len(keys), size))
    try:
        workers, n_threads = Parallel(n_jobs, return_as="generator_unordered"), None
    except ValueError:
        # The "multiprocessing" backend returns everything at once, and leaves its workers'
        # threads unlimited. A forked worker would wait for ever on its parent's OpenMP threads.
        workers, n_threads = Parallel(n_jobs), 1
    return workers(delayed(_encode_share)(n_threads, share, *job) for share in shares)


def _encode(
    texts: dict[bytes, str], source: ModelSource, device: str, precision: str
) -> Iterator[dict[bytes, bytes]]:
    """The texts' entries, a batch at a time. The model is loaded at once, ahead of any bar."""
    keys = list(texts)

    def entries(batch: TokenBatch) -> dict[bytes, bytes]:
        table = np.column_stack([batch.vectors, np.full(len(batch.rows), batch.is_truncated)])
        return {keys[i]: v.tobytes() for i, v in zip(batch.rows, table.astype(_ENTRY), strict=True)}

    return map(entries, load_encoder(source, device, precision).encode(list(texts.values())))


def _encode_share(n_threads: int | None, *job: Any) -> dict[bytes, bytes]:
    with threadpool_limits(n_threads):
        return {key: entry for batch in _encode(*job) for key, entry in batch.items()}
