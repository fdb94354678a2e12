"""Folds of the answers on which to train a graph network, so that no edge sees its own sign."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from typing import Any, ClassVar, NamedTuple, Self

import numpy as np
import torch
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import precision_recall_curve
from torch import Tensor, nn
from torch.nn.functional import binary_cross_entropy_with_logits

from semgraph._core.state import Record, immutable
from semgraph.graph._catalogue import Catalogue
from semgraph.logs._pairs import Edges, Pairs
from semgraph.logs._rasch import Rasch
from semgraph.signed._answers import Answers
from semgraph.signed.networks._message_graph import MessageGraph

N_FOLDS = 10
#: The shares of students and of questions that a training fold sees as newcomers, with only a
#: few of their answers or none, to learn what to do with those.
_NEW_STUDENTS, _NEW_QUESTIONS = 0.08, 0.03
#: A newcomer shows a number of answers that is uniform on this range, so a fifth show none.
_ANSWERS_SHOWN = (-10, 40)
#: The inverse of a penalty that is just enough to keep a calibration's slope finite.
_CALIBRATION_C = 100


class GraphInputs(Record, ABC):
    """How a graph of messages becomes the arguments of one kind of network."""

    NETWORK: ClassVar[type[nn.Module]]

    @abstractmethod
    def graph(self, messages: MessageGraph, device: torch.device) -> Any:
        """What the network's ``encode`` takes."""

    @abstractmethod
    def pairs(self, messages: MessageGraph, pairs: Pairs, device: torch.device) -> Any:
        """What its ``read_out`` takes, beside the embeddings."""

    def following(self, messages: MessageGraph) -> Self:
        """Brought up to date with more answers."""
        return self


def as_tensor(array: np.ndarray, device: torch.device) -> Tensor:
    """Share an array's memory, unless it is read-only, as in one of joblib's workers."""
    return torch.as_tensor(np.require(array, requirements="W"), device=device)


class Split(NamedTuple):
    """Some answers, and a graph of others from which to predict them."""

    messages: MessageGraph
    targets: Edges


def split_answers(
    answers: Answers, content: Catalogue | None, rng: np.random.Generator
) -> Iterator[Split]:
    """Deal the answers into folds. The first is for validation, and so hides no newcomers."""
    edges, shape = answers.edges, answers.shape
    folds = rng.permutation(len(edges)) % N_FOLDS
    for fold in range(min(N_FOLDS, len(edges))):
        is_message = folds != fold
        if fold:
            is_message &= _shown(edges.student, shape.n_students, _NEW_STUDENTS, rng)
            is_message &= _shown(edges.question, shape.n_questions, _NEW_QUESTIONS, rng)
        shown = edges[is_message]
        rasch = Rasch.fit(shown, shape, content)
        messages = MessageGraph(shown, rasch, content, shape, shape.n_questions - 1, is_fold=True)
        yield Split(messages, edges[folds == fold])


def _shown(nodes: np.ndarray, n_nodes: int, share: float, rng: np.random.Generator) -> np.ndarray:
    """Which answers are left once a ``share`` of the nodes are made to look like newcomers."""
    n_shown = np.where(rng.random(n_nodes) < share, rng.uniform(*_ANSWERS_SHOWN, n_nodes), np.inf)
    return rng.random(len(nodes)) * np.bincount(nodes)[nodes] < n_shown[nodes]


@immutable
class Fold:
    """A split as a network's arguments, and the outcomes to predict."""

    graph: Any
    pairs: Any
    right: Tensor

    @classmethod
    def of(cls, split: Split, inputs: GraphInputs, device: torch.device) -> Self:
        pairs = inputs.pairs(split.messages, split.targets, device)
        right = as_tensor(split.targets.right, device).float()
        return cls(inputs.graph(split.messages, device), pairs, right)

    def logits(self, network: Any) -> Tensor:
        return network.read_out(network.encode(self.graph), self.pairs)

    def log_loss(self, network: Any) -> Tensor:
        return binary_cross_entropy_with_logits(self.logits(network), self.right)

    def error(self, network: Any, monitor: str) -> float:
        """The log-loss, or minus the F1 at the best threshold."""
        if monitor == "log_loss":
            return self.log_loss(network).item()
        right, logits = self.right.cpu().numpy(), self.logits(network).cpu().numpy()
        if not right.any() or not np.isfinite(logits).all():
            return -0.0
        precision, recall, _ = precision_recall_curve(right, logits)
        return -float((2 * precision * recall / (precision + recall).clip(min=1e-12)).max())

    def calibrate(self, network: Any) -> tuple[float, float]:
        """The slope and intercept of the best line from the output to log-odds (Platt scaling)."""
        with torch.no_grad():
            logits, right = self.logits(network).cpu().numpy(), self.right.cpu().numpy()
        if right.min() == right.max():
            return 1.0, 0.0
        line = LogisticRegression(C=_CALIBRATION_C, solver="newton-cholesky")
        line.fit(logits[:, None].astype(float), right)
        return float(line.coef_[0, 0]), float(line.intercept_[0])
