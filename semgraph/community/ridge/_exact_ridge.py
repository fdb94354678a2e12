"""Exact kernel ridge regression, in which every example is a prototype."""

from dataclasses import replace
from functools import cached_property
from typing import ClassVar, Self

import numpy as np
from scipy import linalg, sparse

from semgraph._core.state import Record, State, immutable
from semgraph.community.bank._communities import Communities
from semgraph.community.labels._examples import Examples, Update
from semgraph.community.ridge._kernel import boost, kernel
from semgraph.graph._neighbors import cosines
from semgraph.text._vectors import Vectors, stack

#: With ``n_prototypes="auto"``, up to this many examples are fitted exactly. The cost is cubic,
#: and here it is about a second on two cores.
MAX_EXACT = 6000
#: float32 is twice as fast, and is accurate enough from this penalty up.
_SINGLE_PRECISION_FROM = 0.01
#: However many rows an example stands for, its penalty is no smaller than this share.
_LEAST_PENALTY_SHARE = 0.02


def exact_limit(n_prototypes: int | str) -> int:
    """The most examples that may all be prototypes."""
    return MAX_EXACT if n_prototypes == "auto" else int(n_prototypes)


@immutable
class InverseCholesky:
    """The inverse of the Cholesky factor of ``K + 1 + diag(penalties)``.

    It is as large as K, so it is never saved, and is computed again when a loaded model needs it.
    """

    vectors: Vectors
    penalties: np.ndarray
    gamma: float

    @cached_property
    def matrix(self) -> np.ndarray:
        vectors = self.vectors.astype(self.penalties.dtype, copy=False)
        return _inverse_factor(_covariance(vectors, self.penalties, self.gamma))


@immutable
class ExactRidge(Record):
    """``weights = (K + 1 + α·N⁻¹)⁻¹ Y = RᵀR Y``, for examples of N rows and label shares Y.

    The 1 is an intercept. R is lower triangular: its ``head`` is from the fit, and its ``tail``
    has a row for each example since, so an update never copies the large part.
    """

    NAME: ClassVar[str] = "exact"
    SILENCE_WEIGHT: ClassVar[float] = 0.25
    KEYS: ClassVar = {"head": None}

    prototypes: Vectors
    alpha: float
    head: InverseCholesky
    tail: np.ndarray
    weights: np.ndarray
    totals: np.ndarray

    @classmethod
    def fit(cls, examples: Examples, gamma: float, alpha: float) -> Self:
        head = InverseCholesky(examples.vectors, _penalties(alpha, examples.sizes), gamma)
        R = head.matrix
        shares = (sparse.diags_array(1 / examples.sizes) @ examples.counts).astype(R.dtype)
        weights = ((shares.T @ R.T) @ R).T
        tail = np.empty((0, len(examples)), R.dtype)
        return cls(examples.vectors, alpha, head, tail, weights, examples.counts.sum(axis=0))

    def updated(self, update: Update) -> Self | None:
        """Extend the factor by a block of rows, which gives what a new fit with this γ would."""
        new, n_head = update.new, len(self.head.penalties)
        if len(self.weights) + len(new) > exact_limit(update.n_prototypes):
            return None
        head, gamma = self.head.matrix, self.head.gamma
        vectors = new.vectors.astype(head.dtype, copy=False)
        cross = kernel(vectors, self.prototypes, gamma) + 1
        on_head, on_tail = cross[:, :n_head] @ head.T, cross @ self.tail.T
        remaining = _covariance(vectors, _penalties(self.alpha, new.sizes), gamma)
        remaining -= on_head @ on_head.T + on_tail @ on_tail.T
        own = _inverse_factor(remaining)
        explained = on_tail @ self.tail
        explained[:, :n_head] += on_head @ head
        rows = np.hstack([-own @ explained, own])
        weights = update.widen(self.weights)
        surprise = own @ (new.shares.astype(head.dtype) - cross @ weights)
        return replace(
            self,
            prototypes=stack([self.prototypes, new.vectors]),
            tail=np.vstack([np.pad(self.tail, ((0, 0), (0, len(new)))), rows]),
            weights=np.pad(weights, ((0, len(new)), (0, 0))) + rows.T @ surprise,
            totals=update.widen(self.totals) + new.counts.sum(axis=0),
        )

    def scores(self, vectors: Vectors, communities: Communities) -> np.ndarray:
        similarities = kernel(vectors, self.prototypes, self.head.gamma)
        return cosines(similarities, self._weights_by_label) + self._intercepts

    def held_out_scores(
        self, examples: Examples, fold: np.ndarray, communities: Communities
    ) -> np.ndarray:
        """``Y − (RᵀR)⁻¹ weights``, with each restricted to the fold."""
        columns = self.head.matrix[:, fold]
        errors = np.linalg.solve((columns.T @ columns).astype(np.float64), self.weights[fold])
        return (examples[fold].shares - errors) * boost(self.totals)

    @cached_property
    def _weights_by_label(self) -> np.ndarray:
        return np.ascontiguousarray((self.weights * boost(self.totals)).T, np.float32)

    @cached_property
    def _intercepts(self) -> np.ndarray:
        return self._weights_by_label.sum(axis=1, dtype=np.float64).astype(np.float32)

    def to_state(self) -> State:
        return super().to_state() | {"gamma": self.head.gamma, "penalties": self.head.penalties}

    @classmethod
    def from_state(cls, state: State) -> Self:
        prototypes, penalties = state["prototypes"], state["penalties"]
        head = InverseCholesky(prototypes[: len(penalties)], penalties, state["gamma"])
        return cls(
            prototypes, state["alpha"], head, state["tail"], state["weights"], state["totals"]
        )


def _penalties(alpha: float, sizes: np.ndarray) -> np.ndarray:
    dtype = np.float32 if alpha >= _SINGLE_PRECISION_FROM else np.float64
    return (alpha * np.maximum(1 / sizes, _LEAST_PENALTY_SHARE)).astype(dtype)


def _covariance(vectors: Vectors, penalties: np.ndarray, gamma: float) -> np.ndarray:
    matrix = kernel(vectors, vectors, gamma)
    matrix += 1
    np.fill_diagonal(matrix, 2 + penalties)  # a zero vector is still like itself
    return matrix


def _inverse_factor(matrix: np.ndarray) -> np.ndarray:
    """The lower triangular R with ``RᵀR = matrix⁻¹``. It takes over the matrix's memory."""
    factor = linalg.cholesky(matrix.T, lower=True, overwrite_a=True, check_finite=False)
    invert = linalg.get_lapack_funcs("trtri", [factor])
    return invert(factor, lower=True, overwrite_c=True)[0]
