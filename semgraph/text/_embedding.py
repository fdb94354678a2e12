"""A sentence model's vectors for texts: from the caches, or else from the model."""

import warnings
from collections.abc import Iterator
from os import PathLike
from typing import Any, NamedTuple, Self

import numpy as np
from joblib import Parallel, delayed, effective_n_jobs
from tqdm.auto import tqdm

from semgraph._core.arrays import row_blocks
from semgraph._core.parameters import check_option
from semgraph._core.state import immutable
from semgraph.text._cache import VECTORS, DiskCache, cache_key, lookup, store
from semgraph.text._models import ModelSource

# An entry is a vector of little-endian float32, then 1.0 if the text was truncated, else 0.0.
_ENTRY = np.dtype("<f4")
_SMALLEST_SHARE, _LARGEST_SHARE = 256, 1024  # texts in one task for a worker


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
        check_option("precision", embedder.precision, ["float32", "int8"])
        return cls(
            embedder.precision,
            embedder.device,
            embedder.cache_dir,
            embedder.n_jobs,
            embedder.progress,
        )


class Embedded(NamedTuple):
    """One vector per text, and whether the text was longer than the model reads."""

    vectors: np.ndarray
    is_truncated: np.ndarray


def embed(texts: list[str], source: ModelSource, runtime: Runtime) -> Embedded:
    """Each distinct text's vector comes from disk, else from memory, else from the model."""
    precision = _usable_precision(runtime)
    keys = [cache_key(f"{source.revision} {source.pooling} {precision}", text) for text in texts]
    distinct = dict(zip(keys, texts, strict=True))
    disk = None if runtime.cache_dir is None else DiskCache(runtime.cache_dir, "embeddings")
    entries = lookup(distinct, VECTORS, disk)
    if missing := {key: text for key, text in distinct.items() if key not in entries}:
        with tqdm(
            total=len(missing), desc="Embedding", unit="text", delay=2, disable=not runtime.progress
        ) as bar:
            for new in _spread(missing, runtime.n_jobs, source, runtime.device, precision):
                store(new, VECTORS, disk)
                entries |= new
                bar.update(len(new))
    table = np.frombuffer(b"".join(entries[key] for key in keys), _ENTRY).reshape(len(keys), -1)
    return Embedded(table[:, :-1].astype(np.float32), table[:, -1] > 0)


def _usable_precision(runtime: Runtime) -> str:
    if runtime.precision == "int8":
        from semgraph._core.device import choose_device
        from semgraph.text._linear import has_int8_kernel

        if choose_device(runtime.device).type != "cpu" or not has_int8_kernel():
            message = "precision='int8' needs a CPU with AVX-512 VNNI; using float32."
            warnings.warn(message, stacklevel=5)
            return "float32"
    return runtime.precision


def _spread(texts: dict[bytes, str], n_jobs: int | None, *job: Any) -> Iterator[dict[bytes, bytes]]:
    """The texts' entries, a part at a time, from this process or from joblib's workers."""
    n_workers = effective_n_jobs(n_jobs)
    size = int(np.clip(len(texts) // (4 * n_workers), _SMALLEST_SHARE, _LARGEST_SHARE))
    if n_workers == 1 or len(texts) <= size:
        return _encode(texts, *job)
    # Texts of like length go together, so that each share still has full batches.
    keys = sorted(texts, key=lambda key: len(texts[key]))
    shares = ({key: texts[key] for key in keys[rows]} for rows in row_blocks(len(keys), size))
    return Parallel(n_jobs, return_as="generator_unordered")(
        delayed(_encode_share)(share, *job) for share in shares
    )


def _encode(
    texts: dict[bytes, str], source: ModelSource, device: str, precision: str
) -> Iterator[dict[bytes, bytes]]:
    """The texts' entries, a batch at a time."""
    # Imported this late so that cached texts and ready vectors never wait for torch.
    from semgraph._core.device import choose_device
    from semgraph.text._encoder import load_encoder

    keys = list(texts)
    encoder = load_encoder(source, choose_device(device), precision)
    for batch, vectors, truncated in encoder.encode(list(texts.values())):
        rows = np.column_stack([vectors, np.full(len(batch), truncated)]).astype(_ENTRY)
        yield {keys[i]: row.tobytes() for i, row in zip(batch, rows, strict=True)}


def _encode_share(*job: Any) -> dict[bytes, bytes]:
    return {key: entry for batch in _encode(*job) for key, entry in batch.items()}
