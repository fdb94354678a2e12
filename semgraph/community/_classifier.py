"""What the classifiers share: a read-out from communities to calibrated probabilities."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.special import softmax

from semgraph._core.labels import LabelCheckingClassifier
from semgraph._core.parameters import check_count, check_number, check_option
from semgraph.community._base import CommunityEstimator
from semgraph.community._calibration import Calibration
from semgraph.community._kernel_readout import KernelReadout
from semgraph.community._majority_readout import MajorityReadout
from semgraph.text._vectors import Vectors

_HELD_OUT_NODES = 2000


@dataclass(eq=False, repr=False)
class HeldOut:
    """How the read-out sees a sample of nodes when each is left out. Thresholds come from it."""

    nodes: np.ndarray
    top_scores: np.ndarray
    doubts: np.ndarray


class CommunityClassifier(LabelCheckingClassifier, CommunityEstimator):
    """Base class for classifiers that read labels out of communities."""

    readout: str
    n_prototypes: int
    alpha: float | str
    class_weight: Any
    classes_: np.ndarray

    def predict(self, X: Any) -> np.ndarray:
        """Predict each row's most probable label.

        Parameters
        ----------
        X : texts, or {array-like, sparse matrix} of shape (n_samples, n_features)
            The rows.

        Returns
        -------
        labels : ndarray of shape (n_samples,)
            One of ``classes_`` a row.
        """
        best = self._map_vectors(lambda block: self._logits(block).argmax(axis=1), X)
        return self.classes_[best]

    def predict_proba(self, X: Any) -> np.ndarray:
        """Predict each label's probability, calibrated on leave-one-out scores.

        Parameters
        ----------
        X : texts, or {array-like, sparse matrix} of shape (n_samples, n_features)
            The rows.

        Returns
        -------
        probabilities : ndarray of shape (n_samples, n_classes), dtype=float32
            In the order of ``classes_``.
        """
        return self._map_vectors(lambda block: softmax(self._logits(block), axis=1), X)

    def _logits(self, vectors: Vectors) -> np.ndarray:
        return self._weigh(self._readout.scores(vectors, self._communities))

    def _weigh(self, scores: np.ndarray) -> np.ndarray:
        return self._calibration.logits(scores) + self._log_weights

    def _check_readout_parameters(self) -> None:
        check_option("readout", self.readout, ["kernel", "majority"])
        check_count("n_prototypes", self.n_prototypes)
        if self.alpha != "auto":
            check_number("alpha", self.alpha)
        if isinstance(self.class_weight, Mapping):
            for label, weight in self.class_weight.items():
                check_number(f"class_weight[{label!r}]", weight, closed=True)
        elif self.class_weight not in (None, "balanced"):
            raise ValueError(
                f"class_weight must be None, 'balanced' or a dict; got {self.class_weight!r}."
            )

    def _fit_readout(self, nodes: Vectors, counts: sparse.csr_array) -> None:
        """Fit and calibrate the read-out, from each node's number of rows of each label."""
        # Many labels have few rows each, which a strong penalty would shrink too far.
        automatic = np.clip(2 / np.count_nonzero(counts.sum(axis=0)), 0.1, 0.4)
        alpha = float(automatic if self.alpha == "auto" else self.alpha)
        self._readout: KernelReadout | MajorityReadout = (
            KernelReadout.fit(nodes, counts, self._communities, self.n_prototypes, alpha)
            if self.readout == "kernel"
            else MajorityReadout.fit(counts, self._communities)
        )
        self._keep_class_counts(counts.sum(axis=0))
        n_nodes = counts.shape[0]
        sample = np.arange(0, n_nodes, max(1, round(n_nodes / _HELD_OUT_NODES)))
        tallies = counts[sample].toarray()
        scores = self._held_out_scores(nodes, tallies, sample)
        # No model could get a label's only example right, so those say nothing of this one.
        nodes_a_label = (counts > 0).sum(axis=0)
        fair = np.ix_(tallies @ (nodes_a_label > 1) > 0, nodes_a_label > 0)
        shares = tallies / tallies.sum(axis=1, keepdims=True)
        self._calibration = Calibration.fit(scores[fair], shares[fair])
        self._held_out = HeldOut(sample, scores.max(axis=1), doubt(self._weigh(scores)))

    def _held_out_scores(self, nodes: Vectors, tallies: np.ndarray, which: Any) -> np.ndarray:
        communities = self._communities
        own = communities.of_node[which]
        return self._readout.held_out_scores(nodes[which], tallies, communities, own)

    def _keep_class_counts(self, totals: np.ndarray) -> None:
        self.class_counts_ = totals.astype(np.int64)
        if isinstance(self.class_weight, Mapping):
            weights = np.array([self.class_weight.get(label, 1) for label in self.classes_])
        else:
            weights = 1 / totals.clip(min=1) if self.class_weight else np.ones(len(totals))
        log_weights = np.log(np.maximum(weights, 1e-30))
        self._log_weights = np.where(totals > 0, log_weights, -np.inf).astype(np.float32)

    def _check_weighted_labels(self) -> None:
        """Catch a misspelt key. A label may be absent from a fold if all present are weighted."""
        if isinstance(self.class_weight, Mapping):
            named = set(self.class_weight)
            present = set(self.classes_.tolist())
            if named - present and present - named:
                raise ValueError(
                    f"class_weight names labels that are not in y: {list(named - present)}."
                )


def check_not_swapped(labels: np.ndarray, n_nodes: int) -> None:
    """Refuse texts given as the labels, and labels as the texts."""
    if len(labels) > max(20, 2 * n_nodes) and len(pd.unique(labels)) == len(labels):
        raise ValueError("X repeats a few values while every label differs. Are they swapped?")


def doubt(logits: np.ndarray) -> np.ndarray:
    """The runner-up's probability as a share of the winner's."""
    if logits.shape[1] < 2:
        return np.zeros(len(logits))
    second, first = np.partition(logits, -2, axis=1)[:, -2:].T
    return np.exp(second - first)
