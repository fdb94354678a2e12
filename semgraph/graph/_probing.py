"""New vectors' approximate neighbours, from the few groups whose centres are nearest."""

from itertools import pairwise

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from semgraph._core.arrays import row_blocks
from semgraph.graph._neighbors import Neighbors, cosines, top_k

#: A query visits the nearest groups until it has seen this many vectors. Among 39,000 of
#: OpenTrivia's, in their communities, that finds 95% of the 32 nearest.
BUDGET = 6000
_BLOCK_ROWS, _BLOCK_ENTRIES = 512, 2**23


def probed_neighbors(
    queries: np.ndarray, vectors: np.ndarray, members: list[np.ndarray], centres: np.ndarray, k: int
) -> Neighbors:
    """Each query's ``k`` nearest among the ``members``, which are positions in ``vectors``.

    Which groups a query visits depends on that query alone.
    """
    sizes = np.array([len(group) for group in members])
    found = Neighbors.empty(len(queries), k)
    block_rows = np.clip(_BLOCK_ENTRIES // (BUDGET + sizes.max()), 1, _BLOCK_ROWS)
    for rows in row_blocks(len(queries), block_rows):
        order = np.argsort(-cosines(queries[rows], centres), axis=1)
        found.put(rows, _visit(queries[rows], vectors, members, order, sizes[order], k))
    return found


def _visit(
    queries: np.ndarray,
    vectors: np.ndarray,
    members: list[np.ndarray],
    order: np.ndarray,
    sizes: np.ndarray,
    k: int,
) -> Neighbors:
    """Lay each query's products out in a row, group after group, and keep the largest."""
    starts = sizes.cumsum(axis=1) - sizes
    visitor, turn = np.nonzero((starts < BUDGET) & (sizes > 0))
    group, start = order[visitor, turn], starts[visitor, turn]
    width = int((start + sizes[visitor, turn]).max())
    # A window starts at each place of the products, and a spare row lets the last ones fit.
    products = np.full((len(queries) + 1, width), -np.inf, np.float32)
    windows = sliding_window_view(products.ravel(), width, writeable=True)
    flat = visitor * width + start
    # NumPy sorts short integers by their digits, which is several times as fast.
    by_group = np.argsort(group.astype(np.min_scalar_type(len(members))), kind="stable")
    visitors, targets, ends = visitor[by_group], flat[by_group], np.bincount(group).cumsum()
    for hosts, (first, last) in zip(members, pairwise([0, *ends.tolist()]), strict=False):
        if first < last:
            block = queries.take(visitors[first:last], 0) @ vectors.take(hosts, 0).T
            windows[targets[first:last], : len(hosts)] = block
    places, similarities = top_k(products[:-1], k)
    places = places + width * np.arange(len(queries))[:, None]
    visit = np.searchsorted(flat, places, "right") - 1
    firsts = np.cumsum([0, *map(len, members)])
    indices = np.concatenate(members).take(firsts[group[visit]] + places - flat[visit], mode="clip")
    return Neighbors(np.where(np.isinf(similarities), -1, indices), similarities)
