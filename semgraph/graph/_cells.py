"""Every vector's approximate neighbours, from dense products between nearby cells.

The vectors are split into k-means cells. A vector visits each cell whose centre is near enough
to it, and each product serves both of its vectors. How near is enough is
measured on a sample of exact searches, so recall holds for any kind of data: data
without structure only takes longer.
"""

from collections.abc import Iterable, Iterator
from concurrent.futures import Executor
from functools import partial
from math import isqrt

import numpy as np

from semgraph._core.arrays import row_blocks
from semgraph._core.threads import workers
from semgraph.graph._neighbors import Neighbors, entries_above, exact_neighbors
from semgraph.graph._shortlists import best_of, plan_search, sample_neighbors
from semgraph.text._vectors import group_sums, unit_rows

TARGET_RECALL = 0.987
_SAMPLE_SIZE = 768
#: Each task reads every vector, so a larger bank gets larger tasks and not more of them.
_MOST_TASKS, _FEWEST_CELLS_A_TASK = 16, 21
_ROUNDS = 4
#: A round's pairs are sorted into the lists in this many parts, which bounds the memory.
_N_SHARES = 24
#: A vector close to its own centre tends to have close neighbours, and so needs fewer visits. This
#: share of that closeness counts against a visit. It sets the time, and never the recall.
_OWN_CENTRE_WEIGHT = 0.6
#: k-means sees this many vectors for each cell.
_SAMPLE_A_CELL = 40

Pairs = tuple[np.ndarray, np.ndarray, np.ndarray]


def cell_neighbors(vectors: np.ndarray, k: int) -> Neighbors:
    """Neighbour lists of distinct unit vectors. Their order must be as good as random."""
    sample = np.arange(0, len(vectors), max(1, len(vectors) // _SAMPLE_SIZE))
    with workers() as pool:
        truth = sample_neighbors(vectors, sample, k, pool)
        searched, length, is_held = plan_search(vectors, sample, truth, pool)
        wanted = sample[np.nonzero(is_held)[0]], truth[is_held]
        cells = _InvertedFile(searched, wanted, TARGET_RECALL / is_held.mean(), pool)
        lists = _search(cells, length, pool)
        return lists if searched is vectors else best_of(lists.indices, vectors, k, pool)


def _search(cells: "_InvertedFile", k: int, pool: Executor) -> Neighbors:
    vectors = cells.vectors
    lists = Neighbors.empty(len(vectors), k)
    list(pool.map(partial(cells.search_within, lists), cells.members))
    # The nearest cells go first and the bounds tighten between rounds, so that few
    # products are ever worth keeping.
    size = max(_FEWEST_CELLS_A_TASK, -(-len(cells.centres) // _MOST_TASKS))
    tasks = list(row_blocks(len(cells.centres), size))
    rounds = [(cells.visit_second, tasks)]
    rounds += [(cells.visit_others, tasks[i::_ROUNDS]) for i in range(_ROUNDS)]
    for visit, share in rounds:
        bounds = lists.similarities[:, -1].copy()
        _offer_all(lists, pool.map(partial(visit, bounds), share), pool)
    short = np.flatnonzero(lists.indices[:, -1] < 0)
    lists.put(short, exact_neighbors(vectors[short], vectors, k, selves=short))
    return lists


class _InvertedFile:
    """Cells in which a ``share`` of the ``wanted`` pairs of rows meet."""

    def __init__(
        self,
        vectors: np.ndarray,
        wanted: tuple[np.ndarray, np.ndarray],
        share: float,
        pool: Executor,
    ) -> None:
        self.vectors = vectors
        # Cells are cut around the mean, since some models put every text in one narrow cone.
        n_cells = 3 * isqrt(len(vectors)) // 2
        mean = vectors.mean(axis=0)
        self.centres = _k_means(vectors[-_SAMPLE_A_CELL * n_cells :] - mean, n_cells, pool)
        self.offsets = self.centres @ mean
        self.home, self.second, best = _two_nearest(vectors, self.centres, self.offsets, pool)
        self.closeness = _OWN_CENTRE_WEIGHT * best
        sizes = np.bincount(self.home, minlength=len(self.centres))
        by_cell = np.argsort(self.home, kind="stable").astype(np.int32)
        self.members = np.split(by_cell, np.cumsum(sizes)[:-1])
        needed = np.minimum(self._margins(*wanted), self._margins(*wanted[::-1]))
        self.margin = float(np.quantile(needed, share)) + 1e-6

    def _margins(self, visitors: np.ndarray, hosts: np.ndarray) -> np.ndarray:
        """The smallest margin at which each visitor comes to its host's cell."""
        cells = self.home[hosts]
        scores = np.vecdot(self.vectors[visitors], self.centres[cells]) - self.offsets[cells]
        meet_anyway = (self.home[visitors] == cells) | (self.second[visitors] == cells)
        return np.where(meet_anyway, -2, self.closeness[visitors] - scores)

    def search_within(self, lists: Neighbors, rows: np.ndarray) -> None:
        own, k = self.vectors[rows], lists.indices.shape[1]
        indices, similarities = exact_neighbors(own, own, k, selves=np.arange(len(rows)))
        lists.put(rows, Neighbors(np.where(indices < 0, -1, rows[indices]), similarities))

    def visit_second(self, bounds: np.ndarray, cells: slice) -> list[Pairs]:
        numbers = np.arange(cells.start, cells.stop)
        return list(self._compare(bounds, cells, self.second == numbers[:, None]))

    def visit_others(self, bounds: np.ndarray, cells: slice) -> list[Pairs]:
        scores = self.centres[cells] @ self.vectors.T
        scores -= self.offsets[cells, None]
        visits = scores >= self.closeness - self.margin
        for visited in (self.home, self.second):
            rows = np.flatnonzero((visited >= cells.start) & (visited < cells.stop))
            visits[visited[rows] - cells.start, rows] = False
        return list(self._compare(bounds, cells, visits))

    def _compare(self, bounds: np.ndarray, cells: slice, visits: np.ndarray) -> Iterator[Pairs]:
        """The pairs of a visitor and a member that would improve the list of either."""
        for members, is_visitor in zip(self.members[cells], visits, strict=True):
            hosts = self.vectors[members]
            everyone = np.flatnonzero(is_visitor).astype(np.int32)
            for rows in row_blocks(len(everyone) if len(members) else 0, 1024):
                visitors = everyone[rows]
                block = self.vectors[visitors] @ hosts.T
                i, j, similarities = entries_above(block, bounds[visitors, None])
                yield visitors[i], members[j], similarities
                i, j, similarities = entries_above(block, bounds[members])
                yield members[j], visitors[i], similarities


def _k_means(sample: np.ndarray, n_cells: int, pool: Executor) -> np.ndarray:
    centres = unit_rows(sample[:n_cells])
    for _ in range(3):
        home, _, _ = _two_nearest(sample, centres, 0, pool)
        centres = unit_rows(group_sums(sample, np.unique(home, return_inverse=True)[1]))
    return centres


def _two_nearest(
    vectors: np.ndarray, centres: np.ndarray, offsets: np.ndarray | int, pool: Executor
) -> Pairs:
    """Each vector's nearest centre, its second nearest, and its score for the nearest."""

    def rank(rows: slice) -> Pairs:
        block = vectors[rows] @ centres.T - offsets
        nearest = (np.arange(len(block)), block.argmax(axis=1))
        best = block[nearest]
        block[nearest] = -np.inf
        return nearest[1], block.argmax(axis=1), best

    parts = pool.map(rank, row_blocks(len(vectors), 1024))
    home, second, best = map(np.concatenate, zip(*parts, strict=True))
    return home, np.where(second == home, -1, second), best


def _offer_all(lists: Neighbors, results: Iterable[list[Pairs]], pool: Executor) -> None:
    if found := [pairs for result in results for pairs in result]:
        rows, indices, similarities = map(np.concatenate, zip(*found, strict=True))
        del found

        def offer(share: slice) -> None:
            chosen = np.flatnonzero((rows >= share.start) & (rows < share.stop))
            lists.offer(rows[chosen], indices[chosen], similarities[chosen])

        list(pool.map(offer, row_blocks(len(lists.indices), len(lists.indices) // _N_SHARES + 1)))
