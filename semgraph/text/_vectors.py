"""The one step from texts or vectors to unit vectors."""

from collections.abc import Callable, Iterator
from typing import Any, ClassVar, TypeAlias

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils import Tags, check_array
from sklearn.utils.validation import check_is_fitted, validate_data

from semgraph._arrays import join_blocks, row_blocks
from semgraph._estimator import Estimator
from semgraph._ids import name_row
from semgraph.text._input import check_texts, holds_texts
from semgraph.text._sentence import SentenceEmbedder

#: One float32 row a vector: a NumPy array or a CSR array.
Vectors: TypeAlias = Any

#: Predictions are made this many rows at a time.
BLOCK_ROWS = 1024

_ARRAY_CHECKS = {
    "accept_sparse": "csr",
    "dtype": [np.float64, np.float32],
    "order": "C",
    "ensure_all_finite": False,  # `unit_rows` finds these for free, and names the row
}


def unit_rows(vectors: Vectors, source: Any = None) -> Vectors:
    """A float32 copy with rows of length one. Zero rows stay zero."""
    if sparse.issparse(vectors):
        vectors = sparse.csr_array(vectors, dtype=np.float64, copy=True)
        vectors.sum_duplicates()
        vectors.eliminate_zeros()
        # Many of scikit-learn's estimators take only 32-bit indices.
        vectors.indices, vectors.indptr = sparse.safely_cast_index_arrays(vectors)
        vectors.data /= np.repeat(_lengths(vectors, source), np.diff(vectors.indptr))
        return vectors.astype(np.float32)
    return _rescale(vectors, _lengths(vectors, source))


def unit_blocks(vectors: Vectors, source: Any = None) -> Iterator[tuple[slice, Vectors]]:
    """`unit_rows` a block at a time, so that a large dense input is never copied whole."""
    blocks = row_blocks(vectors.shape[0], BLOCK_ROWS)
    if sparse.issparse(vectors):
        whole = unit_rows(vectors, source)
        return ((rows, whole[rows]) for rows in blocks)
    lengths = _lengths(vectors, source)
    return ((rows, _rescale(vectors[rows], lengths[rows])) for rows in blocks)


def _lengths(vectors: Vectors, source: Any) -> np.ndarray:
    """The rows' lengths, or one for a row of zeros. ``source`` names a row that has none."""
    if sparse.issparse(vectors):
        lengths = np.sqrt(vectors.power(2).sum(axis=1))
    else:
        lengths = np.sqrt(np.einsum("ij,ij->i", vectors, vectors, dtype=np.float64))
    bad = np.flatnonzero(~np.isfinite(lengths))
    if bad.size:
        raise ValueError(
            f"X has NaN or infinity in {name_row(source, bad[0])} ({bad.size} in all). "
            "Fill in or drop those rows."
        )
    lengths[lengths == 0] = 1
    return lengths


def _rescale(vectors: np.ndarray, lengths: np.ndarray) -> np.ndarray:
    lengths = lengths.astype(vectors.dtype)[:, None]
    return np.divide(vectors, lengths, out=np.empty(vectors.shape, np.float32))


def to_dense(matrix: Any) -> np.ndarray:
    """A NumPy array, from either a sparse or a dense one."""
    return matrix.toarray() if sparse.issparse(matrix) else matrix


def stack(parts: list[Vectors]) -> Vectors:
    """The rows of several sets of vectors, one set after another."""
    return sparse.vstack(parts, "csr") if sparse.issparse(parts[0]) else np.concatenate(parts)


def group_sums(
    vectors: Vectors,
    groups: np.ndarray,
    weights: np.ndarray | None = None,
    n_groups: int | None = None,
) -> Vectors:
    """The weighted sum of the rows in each group, for groups numbered from zero."""
    n_rows = len(groups)
    weights = np.ones(n_rows) if weights is None else weights
    shape = (groups.max() + 1 if n_groups is None else n_groups, n_rows)
    entries = (weights.astype(vectors.dtype), (groups, np.arange(n_rows)))
    return sparse.csr_array(entries, shape=shape) @ vectors


class TextOrVectorEstimator(TransformerMixin, Estimator):
    """Base class for transformers that have an ``embedder`` and take texts or vectors."""

    _defaults: ClassVar[dict[str, Callable[[], BaseEstimator]]] = {"embedder": SentenceEmbedder}
    embedder: Any
    embedder_: Any

    def _fit_vectors(self, X: Any, y: Any = None) -> tuple[Vectors, list[str] | None]:
        """Start a fit: the unit vectors of ``X``, and its texts if it has any."""
        self._forget()
        if holds_texts(X):
            texts = check_texts(X)
            return unit_rows(self._fit_embedder(texts, y), X), texts
        self.embedder_ = None
        return unit_rows(self._keep_form(self._check_vectors(X, reset=True)), X), None

    def _check_vectors(self, X: Any, reset: bool) -> Vectors:
        if isinstance(X, pd.DataFrame) and np.dtype(object) in set(X.dtypes):
            X = X.mask(X.isna(), np.nan)  # pd.NA would fail to convert, in no named row
        return validate_data(self, X, reset=reset, **_ARRAY_CHECKS)

    def _fit_embedder(self, texts: list[str], y: Any) -> Vectors:
        if self.embedder is not None and not hasattr(self.embedder, "fit_transform"):
            raise TypeError(
                "embedder must be a transformer, such as SentenceEmbedder('mpnet'); "
                f"got {self.embedder!r:.60}."
            )
        self.embedder_ = self._make("embedder")
        return self._keep_form(check_array(self.embedder_.fit_transform(texts, y), **_ARRAY_CHECKS))

    def _keep_form(self, vectors: Vectors) -> Vectors:
        self._width = vectors.shape[1]
        self._is_sparse = sparse.issparse(vectors)
        return vectors

    def _read_vectors(self, X: Any) -> tuple[Vectors, list[str] | None]:
        """Like `_fit_vectors`, for rows that must match those seen in ``fit``."""
        vectors, texts = self._read_unscaled(X)
        return unit_rows(vectors, X), texts

    def _map_vectors(self, function: Callable[[Vectors], np.ndarray], X: Any) -> np.ndarray:
        """``function`` of the unit vectors of ``X``, which it is given in blocks."""
        vectors, _ = self._read_unscaled(X)
        results = ((rows, function(block)) for rows, block in unit_blocks(vectors, X))
        return join_blocks(results, vectors.shape[0])

    def _read_unscaled(self, X: Any) -> tuple[Vectors, list[str] | None]:
        check_is_fitted(self)
        if holds_texts(X):
            texts = check_texts(X)
            vectors = check_array(self._fitted_embedder().transform(texts), **_ARRAY_CHECKS)
        else:
            texts, vectors = None, self._check_vectors(X, reset=False)
        if vectors.shape[1] != self._width:
            raise ValueError(
                f"X gives vectors of width {vectors.shape[1]}, but {type(self).__name__} "
                f"was fitted on vectors of width {self._width}."
            )
        return sparse.csr_array(vectors) if self._is_sparse else to_dense(vectors), texts

    def _fitted_embedder(self) -> Any:
        if self.embedder_ is not None:
            return self.embedder_
        if self.embedder is not None:
            return self.embedder
        raise ValueError(
            f"X holds texts, but {type(self).__name__} was fitted on vectors and cannot know "
            "which model made them. Pass vectors, or set embedder= to that model."
        )

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        tags.transformer_tags.preserves_dtype = ["float32"]
        return tags
