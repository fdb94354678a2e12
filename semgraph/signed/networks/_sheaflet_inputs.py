"""From a view of the answers to the sheaflet network's arguments."""

from dataclasses import replace
from typing import ClassVar, Self

import numpy as np
import torch
from scipy.linalg import block_diag
from torch import nn

from semgraph._core.state import State, immutable
from semgraph._core.training import Scaler
from semgraph.logs._pairs import Pairs
from semgraph.signed._answers import Answers
from semgraph.signed.networks._message_graph import LEVEL, LOG_INFORMATION, MessageGraph
from semgraph.signed.networks._relatives import CoAttempts
from semgraph.signed.networks._sheaf import Sheaf, signed_maps
from semgraph.signed.networks._sheaflet_network import (
    STALK_DIMENSION,
    SheafletGraph,
    SheafletNetwork,
    SheafletPairs,
    WeightedSheaf,
)
from semgraph.signed.networks._training import Split, as_tensor

#: The node features that are filtered over the sheaf. Only the read-out sees the others.
_FILTERED = slice(LEVEL, LOG_INFORMATION + 1)


@immutable
class NodeFeatures:
    """Describes nodes by the Rasch model. Each side has its own scale and its own columns."""

    students: Scaler
    questions: Scaler

    @classmethod
    def fit(cls, view: MessageGraph) -> Self:
        return cls(*map(Scaler.fit, _by_side(view)))

    @property
    def width(self) -> int:
        return len(self.students.mean) + len(self.questions.mean)

    def __call__(self, view: MessageGraph) -> np.ndarray:
        students, questions = _by_side(view)
        return block_diag(self.students(students), self.questions(questions))

    def to_state(self) -> State:
        return {"students": self.students.to_state(), "questions": self.questions.to_state()}

    @classmethod
    def from_state(cls, state: State) -> Self:
        return cls(Scaler.from_state(state["students"]), Scaler.from_state(state["questions"]))


def _by_side(view: MessageGraph) -> list[np.ndarray]:
    return np.split(view.node_features[:, _FILTERED], [view.shape.n_students])


@immutable
class PairFeatures:
    """Describes pairs by the student's residuals on related questions, and by both nodes."""

    co_attempts: CoAttempts
    scaler: Scaler

    @classmethod
    def fit(cls, answers: Answers, split: Split) -> Self:
        co_attempts = CoAttempts.build(answers.edges, answers.shape, split.view.n_counted)
        return cls(co_attempts, Scaler.fit(split.view.pair_features(split.targets, co_attempts)))

    @property
    def width(self) -> int:
        return len(self.scaler.mean)

    def __call__(self, view: MessageGraph, pairs: Pairs) -> np.ndarray:
        return self.scaler(view.pair_features(pairs, self.co_attempts))

    def following(self, view: MessageGraph) -> Self:
        co_attempts = CoAttempts.build(view.edges, view.shape, view.n_counted, self.co_attempts)
        return replace(self, co_attempts=co_attempts)

    def to_state(self) -> State:
        return {"co_attempts": self.co_attempts.to_state(), "scaler": self.scaler.to_state()}

    @classmethod
    def from_state(cls, state: State) -> Self:
        return cls(CoAttempts.from_state(state["co_attempts"]), Scaler.from_state(state["scaler"]))


@immutable
class SheafletInputs:
    """Without ``node_features`` this is the paper's recipe, which has no use for a Rasch model.

    ``restriction_maps`` is ``"fixed"`` or ``"learned"``, or ``None`` if there is no sheaf.
    """

    NETWORK: ClassVar[type[nn.Module]] = SheafletNetwork

    restriction_maps: str | None
    node_features: NodeFeatures | None
    pair_features: PairFeatures | None

    def graph(self, view: MessageGraph, device: torch.device) -> SheafletGraph:
        features = content = np.empty((sum(view.shape), 0), np.float32)
        if self.node_features is None:
            signed, content = 2.0 * view.edges.right - 1, view.vectors()
        else:
            signed, features = view.residuals, self.node_features(view)
        tensors = (as_tensor(array, device) for array in (features, view.slots(), content))
        if self.restriction_maps is None:
            return SheafletGraph(None, *tensors)
        sheaf = Sheaf(sum(view.shape), view.ends, STALK_DIMENSION, device)
        weights = as_tensor(np.column_stack([np.ones(len(signed)), signed]), device).float()
        if self.restriction_maps == "fixed":
            return SheafletGraph(sheaf.laplacian(signed_maps(weights)), *tensors)
        return SheafletGraph(WeightedSheaf(sheaf, weights), *tensors)

    def pairs(self, view: MessageGraph, pairs: Pairs, device: torch.device) -> SheafletPairs:
        offsets = view.rasch.logits(pairs).astype(np.float32) * (self.node_features is not None)
        features = np.empty((len(pairs), 0), np.float32)
        if self.pair_features is not None:
            features = self.pair_features(view, pairs)
        arrays = (view.nodes_of(pairs), offsets, features)
        return SheafletPairs(*(as_tensor(array, device) for array in arrays))

    def following(self, view: MessageGraph) -> Self:
        if self.pair_features is None:
            return self
        return replace(self, pair_features=self.pair_features.following(view))

    def to_state(self) -> State:
        nodes, pairs = self.node_features, self.pair_features
        return {
            "restriction_maps": self.restriction_maps,
            "node_features": None if nodes is None else nodes.to_state(),
            "pair_features": None if pairs is None else pairs.to_state(),
        }

    @classmethod
    def from_state(cls, state: State) -> Self:
        nodes, pairs = state["node_features"], state["pair_features"]
        return cls(
            state["restriction_maps"],
            None if nodes is None else NodeFeatures.from_state(nodes),
            None if pairs is None else PairFeatures.from_state(pairs),
        )
