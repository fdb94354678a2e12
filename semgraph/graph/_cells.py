"""Every vector's approximate neighbours, from dense products between nearby cells.

The vectors are split into k-means cells. A vector visits each cell whose centre is almost as
similar to it as its own, and each product serves both of its vectors. How much "almost"
allows is measured on a sample of exact searches, so recall holds for any kind of data: data
without structure only takes longer.
"""

import threading
from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import partial
from math import isqrt

import numpy as np
from threadpoolctl import ThreadpoolController

from semgraph.graph._neighbors import Neighbors, entries_above, exact_neighbors, row_blocks
from semgraph.text._vectors import group_sums, unit_rows

TARGET_RECALL = 0.987
_SAMPLE_SIZE = 768
_CELLS_A_TASK = 40
_ROUNDS = 4
_BLAS_LOCK = threading.Lock()

Pairs = tuple[np.ndarray, np.ndarray, np.ndarray]


def cell_neighbors(vectors: np.ndarray, k: int) -> Neighbors:
    """Neighbour lists of distinct unit vectors. Their order must be as good as random."""
    cells = _Cells(vectors, k)
    lists = Neighbors.empty(len(vectors), k)
    tasks = list(row_blocks(len(cells.centres), _CELLS_A_TASK))
    # The nearest cells go first and the bounds tighten between rounds, so that few products
    # are ever worth keeping.
    rounds = [(cells.visit_second, tasks)]
    rounds += [(cells.visit_others, tasks[i::_ROUNDS]) for i in range(_ROUNDS)]
    with _workers() as pool:
        list(pool.map(partial(cells.search_within, lists), cells.members))
        for visit, share in rounds:
            bounds = lists.similarities[:, -1].copy()
            _offer_all(lists, pool.map(partial(visit, bounds), share))
    short = np.flatnonzero(lists.indices[:, -1] < 0)
    lists.put(short, exact_neighbors(vectors[short], vectors, k, selves=short))
    return lists


class _Cells:
    def __init__(self, vectors: np.ndarray, k: int) -> None:
        self.vectors = vectors
        # Cells are cut around the mean, since some models put every text in one narrow cone.
        n_cells, mean = 3 * isqrt(len(vectors)), vectors.mean(axis=0)
        self.centres = _k_means(vectors[-20 * n_cells :] - mean, n_cells)
        self.offsets = self.centres @ mean
        self.home, self.second, self.closeness = _two_nearest(vectors, self.centres, self.offsets)
        sizes = np.bincount(self.home, minlength=len(self.centres))
        self.members = np.split(np.argsort(self.home, kind="stable"), np.cumsum(sizes)[:-1])
        self.margin = self._measure_margin(k)

    def _measure_margin(self, k: int) -> float:
        """The smallest margin at which enough true neighbours meet, in either one's cell."""
        sample = np.arange(0, len(self.vectors), max(1, len(self.vectors) // _SAMPLE_SIZE))
        a, b, _ = exact_neighbors(self.vectors[sample], self.vectors, k, selves=sample).pairs()
        a = sample[a]

        def gap(visitors: np.ndarray, hosts: np.ndarray) -> np.ndarray:
            cells = self.home[hosts]
            scores = np.vecdot(self.vectors[visitors], self.centres[cells]) - self.offsets[cells]
            return self.closeness[visitors] - scores

        return float(np.quantile(np.minimum(gap(a, b), gap(b, a)), TARGET_RECALL)) + 1e-6

    def search_within(self, lists: Neighbors, rows: np.ndarray) -> None:
        own, k = self.vectors[rows], lists.indices.shape[1]
        indices, similarities = exact_neighbors(own, own, k, selves=np.arange(len(rows)))
        lists.put(rows, Neighbors(np.where(indices < 0, -1, rows[indices]), similarities))

    def visit_second(self, bounds: np.ndarray, cells: slice) -> list[Pairs]:
        numbers = np.arange(cells.start, cells.stop)
        return list(self._compare(bounds, cells, self.second == numbers[:, None]))

    def visit_others(self, bounds: np.ndarray, cells: slice) -> list[Pairs]:
        scores = self.centres[cells] @ self.vectors.T - self.offsets[cells, None]
        visits = scores >= self.closeness - self.margin
        for visited in (self.home, self.second):
            rows = np.flatnonzero((visited >= cells.start) & (visited < cells.stop))
            visits[visited[rows] - cells.start, rows] = False
        return list(self._compare(bounds, cells, visits))

    def _compare(self, bounds: np.ndarray, cells: slice, visits: np.ndarray) -> Iterator[Pairs]:
        """The pairs of a visitor and a member that would improve the list of either."""
        for members, is_visitor in zip(self.members[cells], visits, strict=True):
            hosts, everyone = self.vectors[members], np.flatnonzero(is_visitor)
            for rows in row_blocks(len(everyone) if len(members) else 0, 1024):
                visitors = everyone[rows]
                block = self.vectors[visitors] @ hosts.T
                i, j, similarities = entries_above(block, bounds[visitors, None])
                yield visitors[i], members[j], similarities
                i, j, similarities = entries_above(block, bounds[members])
                yield members[j], visitors[i], similarities


def _k_means(sample: np.ndarray, n_cells: int) -> np.ndarray:
    centres = unit_rows(sample[:n_cells])
    for _ in range(3):
        home, _, _ = _two_nearest(sample, centres)
        centres = unit_rows(group_sums(sample, np.unique(home, return_inverse=True)[1]))
    return centres


def _two_nearest(vectors: np.ndarray, centres: np.ndarray, offsets: np.ndarray | int = 0) -> Pairs:
    """Each vector's nearest centre, its second nearest, and its similarity to the nearest."""
    parts = []
    for rows in row_blocks(len(vectors), 2048):
        block = vectors[rows] @ centres.T
        block -= offsets
        nearest = (np.arange(len(block)), block.argmax(axis=1))
        closeness = block[nearest]
        block[nearest] = -np.inf
        parts.append((nearest[1], block.argmax(axis=1), closeness))
    home, second, closeness = map(np.concatenate, zip(*parts, strict=True))
    return home, np.where(second == home, -1, second), closeness


def _offer_all(lists: Neighbors, results: Iterable[list[Pairs]]) -> None:
    if found := [pairs for result in results for pairs in result]:
        lists.offer(*map(np.concatenate, zip(*found, strict=True)))


@contextmanager
def _workers() -> Iterator[ThreadPoolExecutor]:
    """Trade BLAS's threads for as many of our own, since the products are small."""
    with _BLAS_LOCK:
        blas = ThreadpoolController().select(user_api="blas")
        n_threads = min((library["num_threads"] for library in blas.info()), default=1)
        with blas.limit(limits=1), ThreadPoolExecutor(n_threads) as pool:
            yield pool
