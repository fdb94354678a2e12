"""From communities to calibrated probabilities of labels."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any, ClassVar, NamedTuple, Protocol, Self

import numpy as np
from scipy import sparse

from semgraph._core.arrays import row_blocks
from semgraph._core.parameters import check_count, check_number, check_option
from semgraph._core.state import State, immutable
from semgraph.community._calibration import Calibration
from semgraph.community._class_weight import check_class_weight, log_class_weights
from semgraph.community._communities import Communities
from semgraph.community._kernel_readout import KernelReadout
from semgraph.community._majority_readout import MajorityReadout
from semgraph.text._vectors import BLOCK_ROWS, Vectors

_HELD_OUT_NODES = 2000


class Readout(Protocol):
    """Gives each label a score for a vector. A score estimates a probability, roughly."""

    NAME: ClassVar[str]
    #: How much a row's novelty rises where no label's score does.
    SILENCE_WEIGHT: ClassVar[float]
    #: Whether a label that has outgrown its prototypes calls for a new fit.
    HAS_PROTOTYPES: ClassVar[bool]

    def scores(self, vectors: Vectors, communities: Communities) -> np.ndarray: ...

    def held_out_scores(
        self, vectors: Vectors, counts: np.ndarray, communities: Communities, own: np.ndarray
    ) -> np.ndarray: ...

    def updated(
        self, vectors: Vectors, labels: sparse.csr_array, joined: np.ndarray, columns: np.ndarray
    ) -> Self: ...

    def to_state(self) -> State: ...


_READOUTS: dict[str, Any] = {kind.NAME: kind for kind in (KernelReadout, MajorityReadout)}


@immutable
class ReadoutSettings:
    """The parameters that say how labels are learnt."""

    readout: str
    n_prototypes: int
    alpha: float | str
    class_weight: Mapping[Any, float] | str | None

    @classmethod
    def of(cls, estimator: Any) -> Self:
        """Check an estimator's parameters, and take them."""
        check_option("readout", estimator.readout, _READOUTS)
        check_count("n_prototypes", estimator.n_prototypes)
        if estimator.alpha != "auto":
            check_number("alpha", estimator.alpha)
        check_class_weight(estimator.class_weight)
        return cls(
            estimator.readout, estimator.n_prototypes, estimator.alpha, estimator.class_weight
        )


class HeldOut(NamedTuple):
    """How the read-out sees a sample of nodes when each is left out. Thresholds come from it."""

    nodes: np.ndarray
    top_scores: np.ndarray
    doubts: np.ndarray


@immutable
class LabelModel:
    """A read-out, and how its scores become probabilities."""

    readout: Readout
    calibration: Calibration
    class_counts: np.ndarray
    log_weights: np.ndarray
    held_out: HeldOut

    @classmethod
    def fit(
        cls,
        nodes: Vectors,
        counts: sparse.csr_array,
        communities: Communities,
        classes: np.ndarray,
        settings: ReadoutSettings,
    ) -> Self:
        """From each node's number of rows of each label."""
        readout = _READOUTS[settings.readout].fit(
            nodes, counts, communities, settings.n_prototypes, settings.alpha
        )
        n_nodes = counts.shape[0]
        sample = np.arange(0, n_nodes, max(1, round(n_nodes / _HELD_OUT_NODES)))
        tallies = counts[sample].toarray()
        own = communities.of_node[sample]
        scores = readout.held_out_scores(nodes[sample], tallies, communities, own)
        # No model could get a label's only example right, so those say nothing of this one.
        nodes_per_label = (counts > 0).sum(axis=0)
        fair = np.ix_(tallies @ (nodes_per_label > 1) > 0, nodes_per_label > 0)
        shares = tallies / tallies.sum(axis=1, keepdims=True)
        calibration = Calibration.fit(scores[fair], shares[fair])
        totals = counts.sum(axis=0).astype(np.int64)
        log_weights = log_class_weights(settings.class_weight, classes, totals)
        doubts = doubt(calibration.logits(scores) + log_weights)
        held_out = HeldOut(sample, scores.max(axis=1), doubts)
        return cls(readout, calibration, totals, log_weights, held_out)

    def with_readout(
        self, readout: Readout, classes: np.ndarray, totals: np.ndarray, class_weight: Any
    ) -> Self:
        """With a read-out that has taken in more rows, and the labels' new ``totals``."""
        log_weights = log_class_weights(class_weight, classes, totals)
        return replace(self, readout=readout, class_counts=totals, log_weights=log_weights)

    def logits(self, scores: np.ndarray) -> np.ndarray:
        return self.calibration.logits(scores) + self.log_weights

    def top_scores(self, vectors: Vectors, communities: Communities) -> np.ndarray:
        blocks = row_blocks(vectors.shape[0], BLOCK_ROWS)
        scores = (self.readout.scores(vectors[rows], communities) for rows in blocks)
        return np.concatenate([block.max(axis=1) for block in scores])

    def to_state(self) -> State:
        return {
            "readout": {"name": self.readout.NAME, **self.readout.to_state()},
            "calibration": self.calibration.coefficients,
            "class_counts": self.class_counts,
            "log_weights": self.log_weights,
            "held_out_nodes": self.held_out.nodes,
            "held_out_top_scores": self.held_out.top_scores,
            "held_out_doubts": self.held_out.doubts,
        }

    @classmethod
    def from_state(cls, state: State) -> Self:
        return cls(
            _READOUTS[state["readout"]["name"]].from_state(state["readout"]),
            Calibration(state["calibration"]),
            state["class_counts"],
            state["log_weights"],
            HeldOut(
                state["held_out_nodes"], state["held_out_top_scores"], state["held_out_doubts"]
            ),
        )


def doubt(logits: np.ndarray) -> np.ndarray:
    """The runner-up's probability as a share of the winner's."""
    if logits.shape[1] < 2:
        return np.zeros(len(logits))
    second, first = np.partition(logits, -2, axis=1)[:, -2:].T
    return np.exp(second - first)
