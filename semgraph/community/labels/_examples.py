"""What a read-out learns from, and what it must be able to do."""

from collections.abc import Callable
from typing import ClassVar, Protocol, Self

import numpy as np
from scipy import sparse

from semgraph._core.state import State, immutable
from semgraph.community.bank._communities import Communities
from semgraph.text._vectors import Vectors


@immutable
class Examples:
    """Labelled vectors. Each stands for ``sizes`` rows, of which ``counts`` have each label.

    ``community`` holds positions among the communities.
    """

    vectors: Vectors
    counts: sparse.csr_array
    sizes: np.ndarray
    community: np.ndarray

    def __len__(self) -> int:
        return len(self.sizes)

    def __getitem__(self, which: np.ndarray | slice) -> Self:
        return type(self)(
            self.vectors[which], self.counts[which], self.sizes[which], self.community[which]
        )

    @property
    def shares(self) -> np.ndarray:
        """The share of each example's rows that have each label."""
        return self.counts.toarray() / self.sizes[:, None]


@immutable
class Update:
    """``new`` examples for a fitted read-out, whose labels now have the places ``columns``.

    ``earlier`` makes the examples that it has learnt, or is ``None`` if their vectors have moved.
    """

    new: Examples
    columns: np.ndarray
    communities: Communities
    earlier: Callable[[], Examples] | None
    n_prototypes: int | str

    def widen(self, by_label: np.ndarray) -> np.ndarray:
        """An array whose last axis is the earlier labels, with zeros for the new ones."""
        wider = np.zeros((*by_label.shape[:-1], self.new.counts.shape[1]), by_label.dtype)
        wider[..., self.columns] = by_label
        return wider


def commonest_labels(counts: sparse.csr_array) -> np.ndarray:
    """Each row's ``argmax``, for which SciPy would loop over the rows."""
    rows, labels = (entries := counts.tocoo()).coords
    order = np.lexsort([labels, -entries.data, rows])
    firsts = order[np.diff(rows[order], prepend=-1) > 0]
    commonest = np.zeros(counts.shape[0], np.int64)
    commonest[rows[firsts]] = labels[firsts]
    return commonest


class Readout(Protocol):
    """Gives each label a score for a vector. A score is a rough estimate of a probability."""

    NAME: ClassVar[str]
    #: How much a row's novelty rises where no label's score does.
    SILENCE_WEIGHT: ClassVar[float]

    def scores(self, vectors: Vectors, communities: Communities) -> np.ndarray:
        """One row per vector, and one column per label."""

    def held_out_scores(
        self, examples: Examples, fold: np.ndarray, communities: Communities
    ) -> np.ndarray:
        """The scores of ``examples[fold]``, had they all been left out of the fit."""

    def updated(self, update: Update) -> Self | None:
        """With more examples, or ``None`` if it is time for a new fit."""

    def to_state(self) -> State: ...
