"""Lists of nearest neighbours among unit vectors, and their exact search in blocks."""

from math import isqrt
from typing import NamedTuple, Self

import numpy as np
from scipy import sparse
from sklearn.utils.extmath import safe_sparse_dot

from semgraph._core.arrays import row_blocks
from semgraph.text._vectors import Vectors

_BLOCK_ROWS = 512
_BLOCK_ENTRIES = 2**23


class Neighbors(NamedTuple):
    """One list a row, most similar first. An unfilled place holds index -1 and -inf."""

    indices: np.ndarray
    similarities: np.ndarray

    @classmethod
    def empty(cls, n_rows: int, k: int) -> Self:
        return cls(np.full((n_rows, k), -1, np.int32), np.full((n_rows, k), -np.inf, np.float32))

    def pairs(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The filled places as rows, neighbours and similarities."""
        filled = self.indices >= 0
        return np.nonzero(filled)[0], self.indices[filled], self.similarities[filled]

    def first(self, k: int) -> "Neighbors":
        return Neighbors(self.indices[:, :k], self.similarities[:, :k])

    def put(self, rows: np.ndarray | slice, lists: "Neighbors") -> None:
        """Overwrite the start of some lists, in place."""
        k = lists.indices.shape[1]
        self.indices[rows, :k], self.similarities[rows, :k] = lists

    def offer(self, rows: np.ndarray, indices: np.ndarray, similarities: np.ndarray) -> None:
        """Let candidates displace worse neighbours, in place. Repeated pairs count once."""
        better = similarities > self.similarities[rows, -1]
        touched, rows = np.unique(rows[better], return_inverse=True)
        if not touched.size:
            return
        k = self.indices.shape[1]
        rows = np.concatenate([np.repeat(np.arange(len(touched)), k), rows])
        indices = np.concatenate([self.indices[touched].ravel(), indices[better]])
        similarities = np.concatenate([self.similarities[touched].ravel(), similarities[better]])

        pair = (rows << 32) + indices
        order = np.argsort(pair)
        order = order[(np.diff(pair[order], prepend=-2) != 0) | (indices[order] < 0)]
        # Similarities lie in [-1, 1], so one float sorts by row and then by similarity.
        order = order[np.argsort(4.0 * rows[order] - similarities[order].clip(-2))]
        best = order[np.searchsorted(rows[order], np.arange(len(touched)))[:, None] + np.arange(k)]
        self.put(touched, Neighbors(indices[best], similarities[best]))


def cosines(queries: Vectors, vectors: Vectors) -> np.ndarray:
    """All dot products between two sets of rows, which for unit vectors are their cosines."""
    if sparse.issparse(queries):
        return safe_sparse_dot(queries, vectors.T, dense_output=True)
    # BLAS's threads spin long after so small a product, and would slow the next text's embedding.
    if len(queries) == 1 or (len(queries) <= 16 and queries.size * len(vectors) <= 2**24):
        return np.vecdot(queries[:, None], vectors)
    return queries @ vectors.T


def top_k(block: np.ndarray, k: int) -> Neighbors:
    """The ``k`` largest entries of each row, or all of them if there are fewer."""
    n_rows, width = block.shape
    k = min(k, width)
    columns = np.broadcast_to(np.arange(width), block.shape)
    if width > 16 * k:
        # Deal the columns into groups. The k largest entries lie in the k groups with the
        # largest maxima, and taking maxima is many times faster than partitioning.
        n_groups = isqrt(width * k)
        dealt = width - width % n_groups
        maxima = block[:, :dealt].reshape(n_rows, -1, n_groups).max(axis=1)
        groups = np.argpartition(maxima, -k, axis=1)[:, -k:]
        members = (groups[:, :, None] + np.arange(0, dealt, n_groups)).reshape(n_rows, -1)
        columns = np.hstack([members, columns[:, dealt:]])
        block = block.ravel()[columns + width * np.arange(n_rows)[:, None]]
    return keep_best(columns, block, k)


def keep_best(indices: np.ndarray, similarities: np.ndarray, k: int) -> Neighbors:
    rows = np.arange(len(indices))[:, None]
    best = np.argpartition(similarities, -k, axis=1)[:, -k:]
    best = best[rows, np.argsort(-similarities[rows, best], axis=1, kind="stable")]
    return Neighbors(indices[rows, best], similarities[rows, best])


def exact_neighbors(
    queries: Vectors,
    vectors: Vectors,
    k: int,
    *,
    selves: np.ndarray | None = None,
    notify: tuple[Neighbors, int] | None = None,
) -> Neighbors:
    """Each query's ``k`` most similar vectors, from one bounded block of products at a time.

    ``selves`` gives each query's own position in ``vectors``, to be left out. ``notify`` is
    the vectors' own lists and the index of the first query: since every product is at hand,
    the queries are offered to those lists too.
    """
    n_queries, n_vectors = queries.shape[0], vectors.shape[0]
    found = Neighbors.empty(n_queries, k)
    for columns in row_blocks(n_vectors, _BLOCK_ENTRIES // np.clip(n_queries, 1, _BLOCK_ROWS)):
        targets = vectors[columns]
        for rows in row_blocks(n_queries, _BLOCK_ROWS):
            block = cosines(queries[rows], targets)
            if selves is not None:
                own = selves[rows] - columns.start
                inside = np.flatnonzero((own >= 0) & (own < block.shape[1]))
                block[inside, own[inside]] = -np.inf
            if notify is not None:
                lists, first = notify
                i, j, values = entries_above(block, lists.similarities[columns, -1].copy())
                lists.offer(columns.start + j, first + rows.start + i, values)
            indices, similarities = top_k(block, k)
            indices = np.hstack([found.indices[rows], columns.start + indices])
            similarities = np.hstack([found.similarities[rows], similarities])
            found.put(rows, keep_best(indices, similarities, k))
    found.indices[np.isinf(found.similarities)] = -1
    return found


def overlapping_neighbors(vectors: sparse.csr_array, rows: np.ndarray, k: int) -> Neighbors:
    """For some rows of non-negative vectors, the ``k`` nearest others that share a feature.

    The time follows the number of pairs that share one, and not the square of the rows.
    """
    by_feature = vectors.T.tocsr()
    overlaps = (vectors > 0) @ np.diff(by_feature.indptr).astype(np.int64)
    if 3 * overlaps.mean() > vectors.shape[0]:  # so many do that dense blocks are faster
        found = exact_neighbors(vectors[rows], vectors, k, selves=rows)
    else:
        found = Neighbors.empty(len(rows), k)
        size = np.clip(_BLOCK_ENTRIES // (overlaps.max() + 1), 1, _BLOCK_ROWS)
        for block in row_blocks(len(rows), size):
            found.put(block, _top_k_stored(vectors[rows[block]] @ by_feature, rows[block], k))
    is_unfilled = found.similarities <= 0
    found.indices[is_unfilled] = -1
    found.similarities[is_unfilled] = -np.inf
    return found


def _top_k_stored(block: sparse.csr_array, selves: np.ndarray, k: int) -> Neighbors:
    """`top_k` of a sparse block without its ``selves``. Places left over have similarity zero."""
    if not block.nnz:
        return Neighbors.empty(len(selves), k)
    sizes = np.diff(block.indptr)
    packed = np.zeros((len(sizes), sizes.max()), np.float32)
    is_other = block.indices != np.repeat(selves, sizes)
    packed[np.arange(sizes.max()) < sizes[:, None]] = block.data * is_other
    places, similarities = top_k(packed, k)
    return Neighbors(
        block.indices.take(block.indptr[:-1, None] + places, mode="clip"), similarities
    )


def entries_above(
    block: np.ndarray, bounds: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The rows, columns and values of the entries that exceed their bounds."""
    flat = np.flatnonzero(block > bounds)
    rows, columns = np.divmod(flat, block.shape[1])
    return rows, columns, block.ravel()[flat]
