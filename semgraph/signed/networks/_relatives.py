"""A second graph between questions: those that the same students attempt."""

from typing import Self

import numpy as np
from scipy import sparse

from semgraph._core.state import Record, immutable
from semgraph.graph._neighbors import overlapping_neighbors
from semgraph.logs._pairs import Edges, Shape
from semgraph.text._vectors import unit_rows

#: Each question keeps this many neighbours, which bounds the cost of one pair's features.
_N_NEIGHBORS = 48
#: Until the answers have grown by this factor, only new questions are looked up.
_REBUILDING_GROWTH = 1.25


def counted_questions(edges: Edges, n_questions: int, n_counted: int) -> np.ndarray:
    """The first ``n_counted`` questions, the later ones that have answers, and the blank.

    Whatever depends on the number of questions runs on these, so that questions which are added
    and never answered change nothing.
    """
    is_counted = np.bincount(edges.question, minlength=n_questions) > 0
    is_counted[:n_counted] = is_counted[-1] = True
    return np.flatnonzero(is_counted)


@immutable
class CoAttempts(Record):
    """Each question's nearest by the cosine of who attempted them. It knows no outcome.

    ``shared`` counts the students in common, and ``sizes`` each question's students.
    """

    shared: sparse.csr_array
    sizes: np.ndarray
    n_answers: int

    @classmethod
    def build(
        cls, edges: Edges, shape: Shape, n_counted: int, earlier: "CoAttempts | None" = None
    ) -> Self:
        """Find the neighbours, or keep the ``earlier`` ones if those are recent enough."""
        entries = (np.ones(len(edges)), (edges.question, edges.student))
        attempts = sparse.csr_array(entries, (shape.n_questions, shape.n_students)) > 0
        sizes = attempts.sum(axis=1).astype(np.float32)
        counted = counted_questions(edges, shape.n_questions, n_counted)
        if earlier is None or len(edges) >= _REBUILDING_GROWTH * earlier.n_answers:
            return cls(_count_shared(attempts, counted, np.flatnonzero(sizes)), sizes, len(edges))
        known = np.flatnonzero(earlier.sizes)
        added = _count_shared(attempts, counted, np.setdiff1d(np.flatnonzero(sizes), known))
        kept = earlier.shared.copy()
        kept.resize(added.shape)
        sizes[known] = earlier.sizes[known]  # in step with the counts that are kept
        return cls(kept + added, sizes, earlier.n_answers)

    def cosines(
        self, shared: np.ndarray, question: np.ndarray, other: np.ndarray, own: np.ndarray
    ) -> np.ndarray:
        """With a student's ``own`` attempt at the question taken out, as a new pair has none."""
        sizes = np.append(self.sizes, 0)
        products = (sizes.take(question, mode="clip") - own) * sizes.take(other, mode="clip")
        return ((shared - own).clip(min=0) / np.sqrt(products.clip(min=1))).clip(max=1)


def _count_shared(
    attempts: sparse.csr_array, counted: np.ndarray, wanted: np.ndarray
) -> sparse.csr_array:
    """How many students the ``wanted`` questions share with their nearest ``counted`` ones."""
    sizes = attempts.sum(axis=1).astype(np.float32)
    places = np.searchsorted(counted, wanted)
    nearest = overlapping_neighbors(unit_rows(attempts[counted]), places, _N_NEIGHBORS)
    rows, columns, cosines = nearest.pairs()
    rows, columns = wanted[rows], counted[columns]
    counts = np.round(cosines * np.sqrt(sizes[rows] * sizes[columns]))
    return sparse.csr_array((counts, (rows, columns)), (len(sizes), len(sizes)))
