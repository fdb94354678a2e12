"""Kernel ridge regression on a bounded number of prototypes, for a large bank."""

from dataclasses import replace
from functools import cached_property
from typing import ClassVar, Self

import numpy as np
from scipy import sparse

from semgraph._core.arrays import row_blocks
from semgraph._core.state import Record, State, immutable
from semgraph.community.bank._communities import Communities
from semgraph.community.labels._examples import Examples, Update
from semgraph.community.ridge._kernel import BOOST_POWER, boost, kernel
from semgraph.graph._neighbors import cosines, exact_neighbors
from semgraph.text._vectors import Vectors, stack

#: Added to the prototypes' kernel matrix, which near-copies would make singular.
_JITTER = 1e-3
#: A local prototype reaches this many of the earlier examples.
_LOCAL_REACH = 64
#: Past this many local prototypes, a new fit chooses all the prototypes again.
MAX_LOCAL = 400


@immutable
class FeatureMap(Record):
    """A vector's kernel with each prototype, a one, and a cone around each ``local`` prototype.

    A cone is ``(cos − rim) / (1 − rim)`` inside its ``rim``, and zero outside.
    """

    prototypes: Vectors
    gamma: float
    local: Vectors
    rims: np.ndarray

    def __call__(self, vectors: Vectors) -> np.ndarray:
        ones = np.ones((vectors.shape[0], 1), vectors.dtype)
        return np.hstack([kernel(vectors, self.prototypes, self.gamma), ones, self.cones(vectors)])

    def cones(self, vectors: Vectors) -> np.ndarray:
        if not len(self.rims):
            return np.empty((vectors.shape[0], 0), vectors.dtype)
        return ((cosines(vectors, self.local) - self.rims) / (1 - self.rims)).clip(min=0)

    def penalty(self) -> np.ndarray:
        """The prototypes' kernel matrix, and a one on the diagonal for each other feature."""
        exact, n = self.prototypes.astype(np.float64), self.prototypes.shape[0]
        matrix = np.eye(n + 1 + len(self.rims))
        matrix[:n, :n] = kernel(exact, exact, self.gamma) + _JITTER * np.eye(n)
        return matrix


@immutable
class NystroemRidge(Record):
    """With features P, labels Y and the features' penalty K, ``weights = (PᵀP + αK)⁻¹ PᵀY``.

    The ``inverse`` is kept, because it gives exact held-out scores and lets new examples in
    without a pass over the old ones. ``covered`` are the labels' totals when the prototypes
    were chosen.
    """

    NAME: ClassVar[str] = "nystroem"
    SILENCE_WEIGHT: ClassVar[float] = 0.25

    features: FeatureMap
    alpha: float
    inverse: np.ndarray
    weights: np.ndarray
    totals: np.ndarray
    covered: np.ndarray
    boost_power: float = BOOST_POWER

    @classmethod
    def fit(cls, examples: Examples, prototypes: Vectors, gamma: float, alpha: float) -> Self:
        features = FeatureMap(prototypes, gamma, prototypes[:0], np.empty(0, np.float32))
        gram = alpha * features.penalty()
        moments = np.zeros((examples.counts.shape[1], len(gram)))
        for rows in row_blocks(len(examples), 2048):
            roots = np.sqrt(examples.sizes[rows])[:, None]
            weighted = features(examples.vectors[rows]) * roots
            gram += weighted.T @ weighted
            moments += (examples.counts[rows] / roots).T @ weighted
        inverse, totals = _symmetric_inverse(gram), examples.counts.sum(axis=0)
        return cls(features, alpha, inverse, inverse @ moments.T, totals, totals)

    def updated(self, update: Update) -> Self | None:
        """Add examples. Those of a label that has outgrown its prototypes become local ones."""
        new, covered = update.new, update.widen(self.covered)
        totals = update.widen(self.totals) + new.counts.sum(axis=0)
        grown = replace(self, weights=update.widen(self.weights), totals=totals, covered=covered)
        uncovered = np.flatnonzero(new.counts @ (totals > 2 * covered))
        if uncovered.size:
            if update.earlier is None or len(self.features.rims) + uncovered.size > MAX_LOCAL:
                return None
            grown = grown._with_local(new.vectors[uncovered], update.earlier())
        return grown._with_examples(new)

    def _with_local(self, centres: Vectors, earlier: Examples) -> Self:
        """With more features. Each is zero for all but a few examples, so few must be read."""
        near = exact_neighbors(centres, earlier.vectors, min(_LOCAL_REACH, len(earlier)))
        rims = near.similarities[:, -1].clip(max=0.999)
        added = replace(self.features, local=centres, rims=rims)
        reached = earlier[np.unique(near.indices)]
        cones = added.cones(reached.vectors).astype(np.float64)
        weighted = sparse.csr_array(cones * reached.sizes[:, None])
        cross = weighted.T @ self.features(reached.vectors)
        # The inverse of a matrix in blocks, by its Schur complement.
        spread = cross @ self.inverse
        own = weighted.T @ cones + self.alpha * np.eye(len(rims))
        corner = _symmetric_inverse(own - spread @ cross.T)
        side = -corner @ spread
        weights = corner @ ((reached.counts.T @ cones).T - cross @ self.weights)
        return replace(
            self,
            features=replace(
                self.features,
                local=stack([self.features.local, centres]),
                rims=np.concatenate([self.features.rims, rims]),
            ),
            inverse=np.block([[self.inverse - spread.T @ side, side.T], [side, corner]]),
            weights=np.vstack([self.weights - spread.T @ weights, weights]),
        )

    def _with_examples(self, new: Examples) -> Self:
        """Recursive least squares, which is exact while the features stay as they are."""
        inverse, weights = self.inverse, self.weights.copy()
        for rows in row_blocks(len(new), 256):
            roots = np.sqrt(new.sizes[rows])[:, None]
            P = self.features(new.vectors[rows]) * roots
            spread = P @ inverse
            # Woodbury's identity, through a Cholesky factor so that the inverse stays symmetric.
            whiten = np.linalg.inv(np.linalg.cholesky(np.eye(len(P)) + spread @ P.T))
            gain = whiten @ spread
            weights += gain.T @ (whiten @ (new.counts[rows].toarray() / roots - P @ weights))
            change = np.dot(gain.T, gain) if len(P) > 1 else np.outer(gain, gain)
            inverse = np.subtract(inverse, change, out=change)
        return replace(self, inverse=inverse, weights=weights)

    def scores(self, vectors: Vectors, communities: Communities) -> np.ndarray:
        return cosines(self.features(vectors), self._weights_by_label)

    def held_out_scores(
        self, examples: Examples, fold: np.ndarray, communities: Communities
    ) -> np.ndarray:
        """``Y − (I − P·inverse·Pᵀ·N)⁻¹ (Y − P·weights)``, for the fold's N rows and shares Y."""
        held = examples[fold]
        P, shares = self.features(held.vectors).astype(np.float64), held.shares
        remaining = np.eye(len(P)) - P @ self.inverse @ P.T * held.sizes
        errors = np.linalg.solve(remaining, shares - P @ self.weights)
        return (shares - errors) * boost(self.totals, self.boost_power)

    @cached_property
    def _weights_by_label(self) -> np.ndarray:
        boosted = self.weights * boost(self.totals, self.boost_power)
        return np.ascontiguousarray(boosted.T, np.float32)

    def to_state(self) -> State:
        """The keys of the features stand beside the others."""
        state = super().to_state()
        return state.pop("features") | state

    @classmethod
    def from_state(cls, state: State) -> Self:
        return super().from_state(state | {"features": state})


def _symmetric_inverse(matrix: np.ndarray) -> np.ndarray:
    inverse = np.linalg.inv(matrix)
    return (inverse + inverse.T) / 2
