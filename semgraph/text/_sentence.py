"""Sentence embeddings as a scikit-learn transformer."""

import warnings
from collections.abc import Iterator
from os import PathLike
from typing import Any, Self

import numpy as np
from joblib import Parallel, delayed, effective_n_jobs
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils import Tags
from tqdm.auto import tqdm

from semgraph._core.arrays import row_blocks
from semgraph._core.parameters import check_option
from semgraph.text._cache import DiskCache, MemoryCache, cache_key, lookup, store
from semgraph.text._input import check_texts
from semgraph.text._models import ModelSource, locate_model

# An entry is a vector of little-endian float32, then 1.0 if the text was truncated, else 0.0.
_MEMORY = MemoryCache(max_bytes=512 * 2**20)
_ENTRY = np.dtype("<f4")
_SMALLEST_SHARE, _LARGEST_SHARE = 256, 1024  # texts in one task for a worker


class SentenceEmbedder(TransformerMixin, BaseEstimator):
    """Turn texts into vectors with a pretrained language model.

    The model runs on this machine. It is downloaded and loaded on first use, and is not part
    of the estimator. Each distinct text is embedded once a process: all embedders share a
    cache of 512 MiB, so a grid search pays for its texts once.

    Parameters
    ----------
    model : str or path, default="minilm"
        One of the paper's encodings (``"minilm"``, ``"mpnet"``, ``"bert-cls"``,
        ``"bert-mean"``), the hub name of a sentence-transformers model, or a folder.
    revision : str, default=None
        A branch, tag or commit on the hub. By default, the copy already on this machine, or
        else the latest.
    precision : {"float32", "int8"}, default="float32"
        ``"int8"`` is faster and changes the vectors slightly. It needs a CPU with AVX-512
        VNNI; on any other device it warns and uses float32.
    device : str, default="auto"
        A torch device. ``"auto"`` takes CUDA if there is one, and the CPU otherwise.
    cache_dir : str or path, default=None
        A folder that keeps vectors from one run to the next. It holds no text, and several
        processes may use it at once.
    n_jobs : int, default=1
        joblib workers to share the texts between, such as those of a Dask cluster. On one
        machine leave it, since one process already uses all cores.
    progress : bool, default=True
        Show a progress bar once a call has run for two seconds.

    Attributes
    ----------
    revision_ : str
        The hub commit, or a digest of the folder. A fitted embedder keeps to these weights.

    Examples
    --------
    >>> from semgraph import SentenceEmbedder
    >>> texts = ["What do mitochondria do?", "How do cells get energy?", "Who was Napoleon?"]
    >>> cell, energy, emperor = SentenceEmbedder().fit_transform(texts)
    >>> cell.shape
    (384,)
    >>> bool(cell @ energy > cell @ emperor)
    True
    """

    def __init__(
        self,
        model: str | PathLike[str] = "minilm",
        *,
        revision: str | None = None,
        precision: str = "float32",
        device: str = "auto",
        cache_dir: str | PathLike[str] | None = None,
        n_jobs: int | None = 1,
        progress: bool = True,
    ) -> None:
        self.model = model
        self.revision = revision
        self.precision = precision
        self.device = device
        self.cache_dir = cache_dir
        self.n_jobs = n_jobs
        self.progress = progress

    def fit(self, X: Any, y: Any = None) -> Self:
        """Check the texts and pin the model's revision. Nothing is learnt from the texts.

        Parameters
        ----------
        X : list, array, Series or one-column frame of str
            Texts.
        y : None
            Ignored.

        Returns
        -------
        self : object
            The embedder.
        """
        check_texts(X)
        check_option("precision", self.precision, ["float32", "int8"])
        self.revision_ = locate_model(self.model, self.revision).revision
        self._pinned = (str(self.model), self.revision)
        return self

    def transform(self, X: Any) -> np.ndarray:
        """Embed texts. Those longer than the model's limit are truncated, with a warning.

        Parameters
        ----------
        X : list, array, Series or one-column frame of str
            Texts.

        Returns
        -------
        vectors : ndarray of shape (n_texts, n_dimensions), dtype=float32
            The model's vectors, as ``SentenceTransformer.encode`` gives them.
        """
        texts = check_texts(X)
        table = self._table(texts)
        truncated = np.flatnonzero(table[:, -1])
        if truncated.size:
            warnings.warn(
                f"{truncated.size} of {len(texts)} texts are longer than model={self.model!r} "
                f"can read and were truncated; the first is row {truncated[0]}.",
                stacklevel=3,
            )
        return table[:, :-1].astype(np.float32)

    def get_feature_names_out(self, input_features: Any = None) -> np.ndarray:
        """Name the dimensions ``sentenceembedder0``, ``sentenceembedder1`` and so on.

        Parameters
        ----------
        input_features : None
            Ignored.

        Returns
        -------
        names : ndarray of str
            One name a dimension.
        """
        width = self._table(["any text"]).shape[1] - 1
        return np.array([f"sentenceembedder{i}" for i in range(width)], dtype=object)

    def _table(self, texts: list[str]) -> np.ndarray:
        """One cache entry a row."""
        source, precision = self._source(), self._usable_precision()
        settings = f"{source.revision} {source.pooling} {precision}"
        keys = [cache_key(settings, text) for text in texts]
        entries = self._entries(dict(zip(keys, texts, strict=True)), source, precision)
        return np.frombuffer(b"".join(entries[key] for key in keys), _ENTRY).reshape(len(keys), -1)

    def _source(self) -> ModelSource:
        if getattr(self, "_pinned", None) != (str(self.model), self.revision):
            return locate_model(self.model, self.revision)
        source = locate_model(self.model, self.revision_)
        if source.revision != self.revision_:
            raise ValueError(
                f"The files in model={self.model!r} have changed since fit, so new vectors "
                "would not match the fitted ones. Restore the folder, or fit again."
            )
        return source

    def _usable_precision(self) -> str:
        check_option("precision", self.precision, ["float32", "int8"])
        if self.precision == "int8":
            from semgraph._core.device import choose_device
            from semgraph.text._linear import has_int8_kernel

            if choose_device(self.device).type != "cpu" or not has_int8_kernel():
                message = "precision='int8' needs a CPU with AVX-512 VNNI; using float32."
                warnings.warn(message, stacklevel=5)
                return "float32"
        return self.precision

    def _entries(
        self, texts: dict[bytes, str], source: ModelSource, precision: str
    ) -> dict[bytes, bytes]:
        """An entry for each key: from disk, else from memory, else from the model."""
        disk = None if self.cache_dir is None else DiskCache(self.cache_dir, "embeddings")
        entries = lookup(texts, _MEMORY, disk)
        missing = [key for key in texts if key not in entries]
        if not missing:
            return entries

        job = (source, self.device, precision)
        n_workers = effective_n_jobs(self.n_jobs)
        size = int(np.clip(len(missing) // (4 * n_workers), _SMALLEST_SHARE, _LARGEST_SHARE))
        if n_workers == 1 or len(missing) <= size:
            results = _embed({key: texts[key] for key in missing}, *job)
        else:
            # Texts of like length go together, so that each share still has full batches.
            missing.sort(key=lambda key: len(texts[key]))
            shares = [missing[rows] for rows in row_blocks(len(missing), size)]
            results = Parallel(self.n_jobs, return_as="generator_unordered")(
                delayed(_embed_share)({key: texts[key] for key in share}, *job) for share in shares
            )
        with tqdm(
            total=len(missing), desc="Embedding", unit="text", delay=2, disable=not self.progress
        ) as bar:
            for new in results:
                store(new, _MEMORY, disk)
                entries |= new
                bar.update(len(new))
        return entries

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.requires_fit = False
        tags.input_tags.string = True
        tags.input_tags.one_d_array = True
        tags.input_tags.two_d_array = False
        tags.transformer_tags.preserves_dtype = []
        return tags


def _embed(
    texts: dict[bytes, str], source: ModelSource, device: str, precision: str
) -> Iterator[dict[bytes, bytes]]:
    """The texts' cache entries, a batch at a time."""
    # Imported this late so that cached texts and ready vectors never wait for torch.
    from semgraph._core.device import choose_device
    from semgraph.text._encoder import load_encoder

    keys = list(texts)
    encoder = load_encoder(source, choose_device(device), precision)
    for batch, vectors, truncated in encoder.encode(list(texts.values())):
        rows = np.column_stack([vectors, np.full(len(batch), truncated)]).astype(_ENTRY)
        yield {keys[i]: row.tobytes() for i, row in zip(batch, rows, strict=True)}


def _embed_share(*job: Any) -> dict[bytes, bytes]:
    return {key: entry for batch in _embed(*job) for key, entry in batch.items()}
