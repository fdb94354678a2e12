"""Shortlists of neighbours from the leading directions of wide vectors, to be scored in full.

A search spends its time on products, which cost as much as the vectors are wide. How long a
shortlist must be is measured on a sample of exact searches. Vectors that would need very long
ones are searched as they are.
"""

from concurrent.futures import Executor
from typing import NamedTuple

import numpy as np

from semgraph._core.arrays import row_blocks
from semgraph.graph._neighbors import Neighbors, exact_neighbors, keep_best
from semgraph.text._vectors import unit_rows

_N_DIRECTIONS = 384
#: With fewer rows or dimensions, finding the directions and scoring twice cost more than they save.
_FEWEST_ROWS, _FEWEST_DIMENSIONS = 20_000, 1024
#: The directions are those of this many rows.
_ROWS_SEEN = 8_000
#: Shortlists must hold this share of the true neighbours.
_SHARE_HELD = 0.996
#: Longer ones cost more to keep in order than the products save. Most need twice the neighbours.
_LONGEST = 120


class Plan(NamedTuple):
    """What to search, for lists of what length, and which sampled neighbours those can hold."""

    vectors: np.ndarray
    length: int
    is_held: np.ndarray


def plan_search(vectors: np.ndarray, sample: np.ndarray, truth: np.ndarray, pool: Executor) -> Plan:
    """Narrow the vectors if that pays. ``truth`` has the neighbours of the rows in ``sample``."""
    k = truth.shape[1]
    if len(vectors) >= _FEWEST_ROWS and vectors.shape[1] >= _FEWEST_DIMENSIONS and k < _LONGEST / 2:
        narrow = _leading_directions(vectors, pool)
        candidates = sample_neighbors(narrow, sample, _LONGEST, pool)
        matches = truth[:, :, None] == candidates[:, None]
        enough = np.flatnonzero(matches.mean(axis=(0, 1)).cumsum() >= _SHARE_HELD)
        if enough.size:
            length = max(k, int(enough[0]) + 1)
            return Plan(narrow, length, matches[:, :, :length].any(axis=2))
    return Plan(vectors, k, np.ones(truth.shape, bool))


def sample_neighbors(vectors: np.ndarray, sample: np.ndarray, k: int, pool: Executor) -> np.ndarray:
    """The indices of the exact neighbours of some rows."""

    def search(rows: np.ndarray) -> np.ndarray:
        return exact_neighbors(vectors[rows], vectors, k, selves=rows).indices

    return np.vstack(list(pool.map(search, np.array_split(sample, 4))))


def best_of(shortlists: np.ndarray, vectors: np.ndarray, k: int, pool: Executor) -> Neighbors:
    """The ``k`` truly nearest in each vector's shortlist."""
    lists = Neighbors.empty(len(vectors), k)

    def score(rows: slice) -> None:
        similarities = [np.vecdot(vectors[places], vectors[rows]) for places in shortlists[rows].T]
        lists.put(rows, keep_best(shortlists[rows], np.column_stack(similarities), k))

    list(pool.map(score, row_blocks(len(vectors), 64)))
    return lists


def _leading_directions(vectors: np.ndarray, pool: Executor) -> np.ndarray:
    seen = vectors[-_ROWS_SEEN:]
    directions = np.linalg.eigh(seen.T @ seen).eigenvectors[:, -_N_DIRECTIONS:].copy()
    narrow = np.empty((len(vectors), _N_DIRECTIONS), np.float32)

    def project(rows: slice) -> None:
        narrow[rows] = unit_rows(vectors[rows] @ directions)

    list(pool.map(project, row_blocks(len(vectors), 1024)))
    return narrow
