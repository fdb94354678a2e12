"""From labelled examples to calibrated probabilities."""

from collections.abc import Mapping
from dataclasses import asdict, fields
from typing import Any, Self

import numpy as np

from semgraph._core.parameters import check_count, check_number, check_option
from semgraph._core.state import Record, State, immutable
from semgraph.community.bank._communities import Communities
from semgraph.community.labels._calibration import LabelCalibration, TagCalibration, Verdict
from semgraph.community.labels._class_weight import check_class_weight, class_weights
from semgraph.community.labels._examples import Examples, Readout
from semgraph.community.labels._folds import deal_folds
from semgraph.community.labels._majority_readout import MajorityReadout
from semgraph.community.labels._row_labels import RowLabels
from semgraph.community.ridge._exact_ridge import ExactRidge, exact_limit
from semgraph.community.ridge._kernel import PENALTY, softness
from semgraph.community.ridge._local_ridge import LocalRidge, are_tangled
from semgraph.community.ridge._nystroem_ridge import NystroemRidge
from semgraph.community.ridge._prototypes import choose_prototypes
from semgraph.graph._subset import NodeSubset
from semgraph.text._vectors import Vectors

#: Calibration and thresholds come from about this many examples.
_HELD_OUT_EXAMPLES = 2000

_READOUTS: dict[str, Any] = {
    kind.NAME: kind for kind in (ExactRidge, NystroemRidge, MajorityReadout)
}
_CALIBRATIONS: dict[str, Any] = {kind.NAME: kind for kind in (LabelCalibration, TagCalibration)}


@immutable
class ReadoutSettings:
    """The parameters that say how labels are learnt."""

    readout: str
    n_prototypes: int | str
    alpha: float | str
    class_weight: Mapping[Any, float] | str | None

    @classmethod
    def of(cls, estimator: Any) -> Self:
        """Check an estimator's parameters, and take them."""
        check_option("readout", estimator.readout, ["kernel", "majority"])
        if estimator.n_prototypes != "auto":
            check_count("n_prototypes", estimator.n_prototypes)
        if estimator.alpha != "auto":
            check_number("alpha", estimator.alpha)
        check_class_weight(estimator.class_weight)
        return cls(**{field.name: getattr(estimator, field.name) for field in fields(cls)})


@immutable
class HeldOut(Record):
    """How the model does on a sample of ``nodes`` when they are left out of its fit."""

    nodes: np.ndarray
    top_scores: np.ndarray
    doubts: np.ndarray
    confidences: np.ndarray
    errors: np.ndarray


@immutable
class LabelModel:
    """A read-out, and how its scores become probabilities. ``weights`` multiply those.

    In a large bank, the scores have a ``local`` correction.
    """

    readout: Readout
    calibration: LabelCalibration | TagCalibration
    weights: np.ndarray
    held_out: HeldOut
    local: LocalRidge | None = None

    @property
    def silence_weight(self) -> float:
        """Low scores count as novelty only if there are rows to show what scores are usual."""
        return self.readout.SILENCE_WEIGHT if len(self.held_out.nodes) else 0.0

    def probabilities(self, scores: np.ndarray) -> np.ndarray:
        return self.calibration.probabilities(scores, self.weights)

    def judge(self, scores: np.ndarray, labels: RowLabels) -> Verdict:
        return self.calibration.judge(self.probabilities(scores), labels)

    def to_state(self) -> State:
        return {
            "readout": {"name": self.readout.NAME, **self.readout.to_state()},
            "calibration": self.calibration.NAME,
            **asdict(self.calibration),
            "weights": self.weights,
            "held_out": self.held_out.to_state(),
            "local": self.local and self.local.to_state(),
        }

    @classmethod
    def from_state(cls, state: State) -> Self:
        calibration = {key: state[key] for key in ("coefficients", "caution") if key in state}
        return cls(
            _READOUTS[state["readout"]["name"]].from_state(state["readout"]),
            _CALIBRATIONS[state["calibration"]](**calibration),
            state["weights"],
            HeldOut.from_state(state["held_out"]),
            LocalRidge.from_state(state["local"]) if state.get("local") else None,
        )


@immutable
class TrainingSet:
    """All that a fit reads. The first ``examples`` are ``nodes``, in ``groups`` of near-copies.

    Any others describe labels, and are never left out. ``gamma`` is the kernel's sharpness.
    Few labels must reach further, so the kernel has at most this ``softness``. Where rows
    are kept, the nodes can be searched as the ``known`` ones of their bank, and the read-out sees
    a sample of its other nodes as ``unlabelled``.
    """

    examples: Examples
    nodes: np.ndarray
    groups: np.ndarray
    communities: Communities
    gamma: float
    softness: float = 1.0
    known: NodeSubset | None = None
    unlabelled: Vectors | None = None


def fit_readout(training: TrainingSet, settings: ReadoutSettings, unseen: np.ndarray) -> Readout:
    """The read-out that the settings ask for. The kernel is exact if it can be.

    No prototype is made from the ``unseen`` examples, unless all are prototypes.
    """
    examples = training.examples
    if settings.readout == "majority":
        return MajorityReadout.fit(examples, training.communities)
    factor = min(training.softness, softness(examples.counts.sum(axis=0)))
    alpha = factor * PENALTY if settings.alpha == "auto" else float(settings.alpha)
    gamma = factor * training.gamma
    if len(examples) <= exact_limit(settings.n_prototypes):
        return ExactRidge.fit(examples, gamma, alpha)
    prototypes = choose_prototypes(examples, settings.n_prototypes, unseen)
    return NystroemRidge.fit(examples, prototypes, gamma, alpha)


def fit_model(training: TrainingSet, labels: RowLabels, settings: ReadoutSettings) -> LabelModel:
    """Fit a read-out, and calibrate it on what it says of examples that it is not shown."""
    examples = training.examples
    folds = deal_folds(examples.counts, training.groups, _HELD_OUT_EXAMPLES)
    # With no labelled row, the labels' texts are left out instead, to show how scores are spread.
    folds = folds or deal_folds(examples.counts, np.arange(len(examples)))
    sample = np.concatenate(folds)
    needs_local = _needs_local(training, settings)
    # A prototype gives its examples' labels away, which flatters them where labels are tangled.
    readout = fit_readout(training, settings, sample if needs_local else sample[:0])
    scores, local = held_out_scores(readout, training, folds), None
    shares = examples.counts[sample].toarray() / examples.sizes[sample, None]
    if needs_local and training.known is not None:
        accuracy = float(shares[np.arange(len(sample)), scores.argmax(axis=1)].mean())
        local = LocalRidge.empty(training.known.index, accuracy).extended(
            training.nodes, examples, readout, training.communities, np.empty(0, np.int64)
        )
        scores = correct_held_out(local, training, folds, scores)
    totals = examples.counts.sum(axis=0)
    calibration = _calibrate(training, readout, scores, shares, labels.has_tags)
    weights = class_weights(settings.class_weight, labels.classes, totals)
    verdict = calibration.judge(calibration.probabilities(scores, weights), labels)
    errors = np.abs(verdict.chosen - shares).max(axis=1)
    measures = (scores.max(axis=1), verdict.doubt, verdict.confidence, errors)
    is_node = sample < len(training.nodes)
    held_out = HeldOut(training.nodes[sample[is_node]], *(measure[is_node] for measure in measures))
    return LabelModel(readout, calibration, weights, held_out, local)


def _calibrate(
    training: TrainingSet, readout: Readout, scores: np.ndarray, shares: np.ndarray, has_tags: bool
) -> LabelCalibration | TagCalibration:
    """From held-out scores, and those examples' shares. Labels without examples are left out."""
    totals = training.examples.counts.sum(axis=0)
    is_used = totals > 0
    if has_tags:
        return TagCalibration.fit(scores[:, is_used], shares[:, is_used], totals[is_used])
    calibration = LabelCalibration.fit(scores[:, is_used], shares[:, is_used], totals[is_used])
    if training.known is None or training.unlabelled is None:
        return calibration
    others = readout.scores(training.unlabelled, training.communities)
    share = 1 - len(training.nodes) / training.known.index.n_nodes
    return calibration.cautious(scores[:, is_used], others[:, is_used], share)


def _needs_local(training: TrainingSet, settings: ReadoutSettings) -> bool:
    """A stated number of prototypes is a bound on the cost, so it gets no local correction."""
    is_auto = settings.readout == "kernel" and settings.n_prototypes == "auto"
    is_large = len(training.nodes) > exact_limit("auto") and training.known is not None
    return is_auto and is_large and are_tangled(training.examples, training.groups)


def held_out_scores(readout: Readout, training: TrainingSet, folds: list[np.ndarray]) -> np.ndarray:
    """The scores of the examples of some folds, each of which is left out in turn."""
    examples, communities = training.examples, training.communities
    return np.vstack([readout.held_out_scores(examples, fold, communities) for fold in folds])


def correct_held_out(
    local: LocalRidge | None, training: TrainingSet, folds: list[np.ndarray], scores: np.ndarray
) -> np.ndarray:
    """The `held_out_scores` with any local correction."""
    if local is None or (known := training.known) is None:
        return scores
    nodes = [training.nodes[fold] for fold in folds]
    vectors = known.index.vectors[np.concatenate(nodes)]
    return local.corrected(scores, vectors, known, nodes)
