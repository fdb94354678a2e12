"""The paper's read-out: the labels of the community with the nearest centroid."""

from typing import Any, ClassVar, Self

import numpy as np
from scipy import sparse

from semgraph._core.state import State, immutable
from semgraph.community._communities import Communities
from semgraph.text._vectors import Vectors, group_sums


@immutable
class MajorityReadout:
    """``counts`` holds each community's number of rows of each label."""

    NAME: ClassVar[str] = "majority"
    SILENCE_WEIGHT: ClassVar[float] = 0.0  # the nearest community speaks however far it is
    HAS_PROTOTYPES: ClassVar[bool] = False

    counts: sparse.csr_array

    @classmethod
    def fit(
        cls, nodes: Vectors, counts: sparse.csr_array, communities: Communities, *_: Any
    ) -> Self:
        return cls(group_sums(counts, communities.of_node))

    def updated(
        self, vectors: Vectors, labels: sparse.csr_array, joined: np.ndarray, columns: np.ndarray
    ) -> Self:
        """Count rows in the communities they ``joined``.

        ``labels`` is one-hot, and ``columns`` are the places of the earlier labels in it.
        """
        added = group_sums(labels, joined, n_groups=self.counts.shape[0])
        moved = (self.counts.data, columns[self.counts.indices], self.counts.indptr)
        return type(self)(sparse.csr_array(moved, shape=added.shape) + added)

    def scores(self, vectors: Vectors, communities: Communities) -> np.ndarray:
        return _shares(self.counts[communities.nearest(vectors)].toarray()).astype(np.float32)

    def held_out_scores(
        self, vectors: Vectors, counts: np.ndarray, communities: Communities, own: np.ndarray
    ) -> np.ndarray:
        """Each node's scores had its rows been left out of their ``own`` community."""
        rows, sizes = np.arange(len(own)), counts.sum(axis=1)
        rest = communities.sums[own] - sparse.diags_array(sizes) @ vectors
        lengths = np.sqrt((rest * rest).sum(axis=1)).clip(min=1e-9)
        is_alone = self.counts.sum(axis=1)[own] == sizes
        similarities = communities.similarities(vectors)
        similarities[rows, own] = np.where(is_alone, -2, (rest * vectors).sum(axis=1) / lengths)
        nearest = similarities.argmax(axis=1)
        return _shares(self.counts[nearest].toarray() - (nearest == own)[:, None] * counts)

    def to_state(self) -> State:
        return {"counts": self.counts}

    @classmethod
    def from_state(cls, state: State) -> Self:
        return cls(state["counts"])


def _shares(counts: np.ndarray) -> np.ndarray:
    return counts / counts.sum(axis=1, keepdims=True).clip(min=1)
