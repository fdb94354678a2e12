"""From a graph of messages to the sheaflet network's arguments."""

from dataclasses import replace
from typing import Self

import numpy as np
import torch
from scipy.linalg import block_diag

from semgraph._core.state import Record, immutable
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
from semgraph.signed.networks._training import GraphInputs, Split, as_tensor

#: The node features that are filtered over the sheaf. Only the read-out sees the others.
_FILTERED = slice(LEVEL, LOG_INFORMATION + 1)


@immutable
class NodeFeatures(Record):
    """Describes nodes by the Rasch model. Each side has its own scale and its own columns."""

    students: Scaler
    questions: Scaler

    @classmethod
    def fit(cls, messages: MessageGraph) -> Self:
        return cls(*map(Scaler.fit, _by_side(messages)))

    @property
    def width(self) -> int:
        return len(self.students.mean) + len(self.questions.mean)

    def __call__(self, messages: MessageGraph) -> np.ndarray:
        students, questions = _by_side(messages)
        return block_diag(self.students(students), self.questions(questions))


def _by_side(messages: MessageGraph) -> list[np.ndarray]:
    return np.split(messages.node_features[:, _FILTERED], [messages.shape.n_students])


@immutable
class PairFeatures(Record):
    """Describes pairs by the student's residuals on related questions, and by both nodes."""

    co_attempts: CoAttempts
    scaler: Scaler

    @classmethod
    def fit(cls, answers: Answers, split: Split) -> Self:
        messages, targets = split
        co_attempts = CoAttempts.build(answers.edges, answers.shape, messages.n_counted)
        return cls(co_attempts, Scaler.fit(messages.pair_features(targets, co_attempts)))

    @property
    def width(self) -> int:
        return len(self.scaler.mean)

    def __call__(self, messages: MessageGraph, pairs: Pairs) -> np.ndarray:
        return self.scaler(messages.pair_features(pairs, self.co_attempts))


@immutable
class SheafletInputs(GraphInputs):
    """Without ``node_features`` this is the paper's recipe, which has no use for a Rasch model.

    ``restriction_maps`` is ``"fixed"`` or ``"learned"``, or ``None`` if there is no sheaf.
    """

    NETWORK = SheafletNetwork

    restriction_maps: str | None
    node_features: NodeFeatures | None
    pair_features: PairFeatures | None

    def graph(self, messages: MessageGraph, device: torch.device) -> SheafletGraph:
        features = content = np.empty((sum(messages.shape), 0), np.float32)
        if self.node_features is None:
            signed, content = 2.0 * messages.edges.right - 1, messages.vectors()
        else:
            signed, features = messages.residuals, self.node_features(messages)
        tensors = (as_tensor(array, device) for array in (features, messages.slots(), content))
        if self.restriction_maps is None:
            return SheafletGraph(None, *tensors)
        sheaf = Sheaf(sum(messages.shape), messages.ends, STALK_DIMENSION, device)
        weights = as_tensor(np.column_stack([np.ones(len(signed)), signed]), device).float()
        if self.restriction_maps == "fixed":
            return SheafletGraph(sheaf.laplacian(signed_maps(weights)), *tensors)
        return SheafletGraph(WeightedSheaf(sheaf, weights), *tensors)

    def pairs(self, messages: MessageGraph, pairs: Pairs, device: torch.device) -> SheafletPairs:
        offsets = messages.rasch.logits(pairs).astype(np.float32) * (self.node_features is not None)
        features = np.empty((len(pairs), 0), np.float32)
        if self.pair_features is not None:
            features = self.pair_features(messages, pairs)
        arrays = (messages.nodes_of(pairs), offsets, features)
        return SheafletPairs(*(as_tensor(array, device) for array in arrays))

    def following(self, messages: MessageGraph) -> Self:
        if self.pair_features is None:
            return self
        earlier = self.pair_features.co_attempts
        co_attempts = CoAttempts.build(messages.edges, messages.shape, messages.n_counted, earlier)
        return replace(self, pair_features=replace(self.pair_features, co_attempts=co_attempts))
