"""A second graph between questions: those that the same students attempt."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy import sparse

from semgraph._core.state import State
from semgraph.graph._catalogue import Catalogue
from semgraph.graph._neighbors import overlapping_neighbors
from semgraph.signed._answers import Edges
from semgraph.text._vectors import unit_rows

_N_NEIGHBORS = 48


@dataclass(eq=False, repr=False)
class CoAttempts(State):
    """Each question's nearest by the cosine of who attempted them. It knows no outcome.

    ``shared`` counts the students in common, and ``sizes`` each question's students.
    """

    shared: sparse.csr_array
    sizes: np.ndarray
    n_answers: int

    @classmethod
    def build(
        cls, edges: Edges, shape: tuple[int, int], earlier: "CoAttempts | None" = None
    ) -> Self:
        """Until the answers have grown by a quarter, only new questions are looked up."""
        attempts = (
            sparse.csr_array((np.ones(len(edges)), (edges.question, edges.student)), shape[::-1])
            > 0
        )
        sizes = attempts.sum(axis=1).astype(np.float32)
        n_answers = len(edges)
        kept = sparse.csr_array((0, shape[1]), dtype=np.float32)
        wanted = np.flatnonzero(sizes)
        if earlier is not None and len(edges) < 1.25 * earlier.n_answers:
            kept, n_answers = earlier.shared.copy(), earlier.n_answers
            wanted = np.setdiff1d(wanted, np.flatnonzero(earlier.sizes))
        kept.resize((shape[1], shape[1]))
        nearest = overlapping_neighbors(unit_rows(attempts), wanted, _N_NEIGHBORS)
        rows, columns, cosines = nearest.pairs()
        counts = np.round(cosines * np.sqrt(sizes[wanted[rows]] * sizes[columns]))
        shared = kept + sparse.csr_array((counts, (wanted[rows], columns)), kept.shape)
        if earlier is not None and n_answers == earlier.n_answers:  # keep counts and sizes in step
            old = np.flatnonzero(earlier.sizes)
            sizes[old] = earlier.sizes[old]
        return cls(shared, sizes, n_answers)

    def cosines(
        self, shared: np.ndarray, question: np.ndarray, other: np.ndarray, own: np.ndarray
    ) -> np.ndarray:
        """With a student's ``own`` attempt at the question taken out, as a new pair has none."""
        sizes = np.append(self.sizes, 0)
        products = (sizes.take(question, mode="clip") - own) * sizes.take(other, mode="clip")
        return ((shared - own).clip(min=0) / np.sqrt(products.clip(min=1))).clip(max=1)


def semantic_relatives(catalogue: Catalogue) -> sparse.csr_array:
    """From each question to the similarities of content nodes: its own, and its neighbours."""
    n_nodes = catalogue.links.shape[0]
    by_node = catalogue.links + sparse.eye_array(n_nodes, dtype=np.float32)
    return sparse.vstack([by_node[catalogue.node], sparse.csr_array((1, n_nodes))], "csr")
