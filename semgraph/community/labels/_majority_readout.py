"""The paper's read-out: the labels of the community with the nearest centroid."""

from typing import ClassVar, Self

import numpy as np
from scipy import sparse

from semgraph._core.state import Record, immutable
from semgraph.community.bank._communities import Communities
from semgraph.community.labels._examples import Examples, Update
from semgraph.graph._neighbors import cosines
from semgraph.text._vectors import Vectors, group_sums, unit_rows


@immutable
class MajorityReadout(Record):
    """Each community has ``sizes`` labelled rows, of which ``counts`` have each label.

    A community without any is passed over.
    """

    NAME: ClassVar[str] = "majority"
    SILENCE_WEIGHT: ClassVar[float] = 0.0  # the nearest community speaks however far it is

    counts: sparse.csr_array
    sizes: np.ndarray

    @classmethod
    def fit(cls, examples: Examples, communities: Communities) -> Self:
        n = len(communities.ids)
        counts = group_sums(examples.counts, examples.community, n_groups=n)
        return cls(counts, np.bincount(examples.community, examples.sizes, n))

    def updated(self, update: Update) -> Self:
        added = self.fit(update.new, update.communities)
        n_new = len(added.sizes) - len(self.sizes)
        starts = np.pad(self.counts.indptr, (0, n_new), "edge")
        moved = (self.counts.data, update.columns[self.counts.indices], starts)
        counts = sparse.csr_array(moved, shape=added.counts.shape) + added.counts
        return type(self)(counts, np.pad(self.sizes, (0, n_new)) + added.sizes)

    def scores(self, vectors: Vectors, communities: Communities) -> np.ndarray:
        # Communities that unlabelled rows have formed since are the last, and have no labels.
        similarities = communities.similarities(vectors)[:, : len(self.sizes)]
        return self._shares_of_nearest(similarities).astype(np.float32)

    def held_out_scores(
        self, examples: Examples, fold: np.ndarray, communities: Communities
    ) -> np.ndarray:
        """The fold leaves both the counts and the centroids."""
        held = examples[fold]
        own = self.fit(held, communities)
        sums = communities.sums - group_sums(
            held.vectors, held.community, held.sizes, len(own.sizes)
        )
        rest = type(self)(self.counts - own.counts, self.sizes - own.sizes)
        return rest._shares_of_nearest(cosines(held.vectors, unit_rows(sums)))

    def _shares_of_nearest(self, similarities: np.ndarray) -> np.ndarray:
        nearest = np.where(self.sizes > 0, similarities, -np.inf).argmax(axis=1)
        return self.counts[nearest].toarray() / self.sizes[nearest, None].clip(min=1)
