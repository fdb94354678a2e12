"""Sets of vectors, dense or sparse, and their unit form."""

from collections.abc import Iterator
from typing import Any, TypeAlias

import numpy as np
from scipy import sparse

from semgraph._core.arrays import row_blocks
from semgraph._core.ids import name_row

#: One float32 row a vector: a NumPy array or a CSR array.
Vectors: TypeAlias = Any

#: Predictions are made this many rows at a time.
BLOCK_ROWS = 1024


def unit_rows(vectors: Vectors, source: Any = None, overwrite: bool = False) -> Vectors:
    """A float32 copy with rows of length one. Zero rows stay zero.

    With ``overwrite``, a float32 array takes the result itself, unless it is read-only.
    """
    if sparse.issparse(vectors):
        vectors = sparse.csr_array(vectors, dtype=np.float64, copy=True)
        vectors.sum_duplicates()
        vectors.eliminate_zeros()
        # Many of scikit-learn's estimators take only 32-bit indices.
        vectors.indices, vectors.indptr = sparse.safely_cast_index_arrays(vectors)
        vectors.data /= np.repeat(_lengths(vectors, source), np.diff(vectors.indptr))
        return vectors.astype(np.float32)
    is_reused = overwrite and vectors.dtype == np.float32 and vectors.flags.writeable
    return _rescale(vectors, _lengths(vectors, source), vectors if is_reused else None)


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


def _rescale(vectors: np.ndarray, lengths: np.ndarray, out: np.ndarray | None = None) -> np.ndarray:
    out = np.empty(vectors.shape, np.float32) if out is None else out
    return np.divide(vectors, lengths.astype(vectors.dtype)[:, None], out=out)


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
