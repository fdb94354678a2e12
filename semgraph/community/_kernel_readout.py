"""Kernel ridge regression from a row's similarities to the prototypes onto its label."""

from dataclasses import replace
from functools import cached_property
from typing import ClassVar, Self

import numpy as np
from scipy import sparse

from semgraph._core.arrays import row_blocks
from semgraph._core.state import State, immutable
from semgraph.community._communities import Communities
from semgraph.community._prototypes import choose_prototypes
from semgraph.graph._neighbors import cosines
from semgraph.text._vectors import Vectors


@immutable
class KernelReadout:
    """With features P and one-hot labels Y, ``weights = (PᵀP + αK)⁻¹ PᵀY``.

    K is the prototypes' own kernel matrix, which makes this the Nyström form of kernel ridge
    regression. The ``inverse`` is kept, because it gives exact leave-one-out scores and lets
    new rows in without a pass over the old ones.
    """

    NAME: ClassVar[str] = "kernel"
    SILENCE_WEIGHT: ClassVar[float] = 0.25
    HAS_PROTOTYPES: ClassVar[bool] = True

    prototypes: Vectors
    gamma: float
    inverse: np.ndarray
    weights: np.ndarray
    totals: np.ndarray

    @classmethod
    def fit(
        cls,
        nodes: Vectors,
        counts: sparse.csr_array,
        communities: Communities,
        n_prototypes: int,
        alpha: float | str,
    ) -> Self:
        # Many labels have few rows each, which a strong penalty would shrink too far.
        automatic = np.clip(2 / np.count_nonzero(counts.sum(axis=0)), 0.1, 0.4)
        alpha = float(automatic if alpha == "auto" else alpha)
        prototypes = choose_prototypes(nodes, counts, communities.of_node, n_prototypes)
        gamma = kernel_sharpness(nodes)
        gram = alpha * penalty(prototypes, gamma)
        moments = np.zeros((counts.shape[1], len(gram)))
        roots = np.sqrt(counts.sum(axis=1))[:, None]
        for rows in row_blocks(len(roots), 2048):
            # A node stands for all its rows, so it is weighted by their number.
            weighted = features(nodes[rows], prototypes, gamma) * roots[rows]
            gram += weighted.T @ weighted
            moments += (counts[rows] / roots[rows]).T @ weighted
        inverse = np.linalg.inv(gram)
        inverse = (inverse + inverse.T) / 2
        return cls(prototypes, gamma, inverse, inverse @ moments.T, counts.sum(axis=0))

    def updated(
        self, vectors: Vectors, labels: sparse.csr_array, joined: np.ndarray, columns: np.ndarray
    ) -> Self:
        """Add rows by recursive least squares, which is exact while the prototypes stay put.

        ``labels`` is one-hot, and ``columns`` are the places of the earlier labels in it.
        """
        weights = np.zeros((len(self.inverse), labels.shape[1]))
        totals = labels.sum(axis=0)
        weights[:, columns] = self.weights
        totals[columns] += self.totals
        inverse = self.inverse
        for rows in row_blocks(labels.shape[0], 256):
            P = features(vectors[rows], self.prototypes, self.gamma).astype(np.float64)
            spread = P @ inverse
            # Woodbury's identity, through a Cholesky factor so that the inverse stays symmetric.
            whiten = np.linalg.inv(np.linalg.cholesky(np.eye(len(P)) + spread @ P.T))
            gain = whiten @ spread
            weights += gain.T @ (whiten @ (labels[rows].toarray() - P @ weights))
            change = np.dot(gain.T, gain) if len(P) > 1 else np.outer(gain, gain)
            inverse = np.subtract(inverse, change, out=change)
        return replace(self, inverse=inverse, weights=weights, totals=totals)

    def scores(self, vectors: Vectors, communities: Communities) -> np.ndarray:
        return cosines(features(vectors, self.prototypes, self.gamma), self._weights_by_label)

    def held_out_scores(
        self, vectors: Vectors, counts: np.ndarray, communities: Communities, own: np.ndarray
    ) -> np.ndarray:
        """Each node's scores had all its rows been left out: ``(s − h·y) / (1 − h·n)``."""
        P = features(vectors, self.prototypes, self.gamma).astype(np.float64)
        leverage = np.vecdot(P @ self.inverse, P)[:, None]
        remaining = (1 - leverage * counts.sum(axis=1, keepdims=True)).clip(min=1e-9)
        return (P @ self.weights - leverage * counts) / remaining * self._boost()

    @cached_property
    def _weights_by_label(self) -> np.ndarray:
        return np.ascontiguousarray((self.weights * self._boost()).T, np.float32)

    def _boost(self) -> np.ndarray:
        """The penalty shrinks a small label's scores most. This about doubles them at most."""
        return (1.1 / (self.totals / self.totals.max() + 0.1)) ** 0.3

    def to_state(self) -> State:
        return {
            "prototypes": self.prototypes,
            "gamma": self.gamma,
            "inverse": self.inverse,
            "weights": self.weights,
            "totals": self.totals,
        }

    @classmethod
    def from_state(cls, state: State) -> Self:
        return cls(
            state["prototypes"], state["gamma"], state["inverse"], state["weights"], state["totals"]
        )


def features(vectors: Vectors, prototypes: Vectors, gamma: float) -> np.ndarray:
    """``exp(γ·(cos − 1))`` to each prototype, and a last column of ones."""
    block = cosines(vectors, prototypes)
    block -= 1
    block *= gamma
    result = np.empty((block.shape[0], block.shape[1] + 1), block.dtype)
    np.exp(block.clip(min=-60, out=block), out=result[:, :-1])  # subnormal numbers are slow
    result[:, -1] = 1
    return result


def penalty(prototypes: Vectors, gamma: float) -> np.ndarray:
    """The prototypes' kernel matrix, kept invertible, and a 1 for the constant feature."""
    exact = prototypes.astype(np.float64)
    kernel = np.pad(features(exact, exact, gamma)[:, :-1], (0, 1))
    kernel[-1, -1] = 1
    return kernel + 1e-3 * np.eye(len(kernel))


def kernel_sharpness(nodes: Vectors) -> float:
    """A γ that puts two typical rows at ``exp(−2.5)``, however narrow the embedder's cone."""
    n = nodes.shape[0]
    mean = np.asarray(nodes.sum(axis=0), np.float64) / n
    typical_distance = (1 - mean @ mean) * n / (n - 1) if n > 1 else 1
    return 2.5 / max(float(typical_distance), 0.01)
