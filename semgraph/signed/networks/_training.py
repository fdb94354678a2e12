"""Training a graph network on answers so that no edge sees its own sign."""

from collections.abc import Iterable, Iterator
from itertools import cycle
from typing import Any, ClassVar, NamedTuple, Protocol, Self

import numpy as np
import torch
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import precision_recall_curve
from torch import Tensor, nn
from torch.nn.functional import binary_cross_entropy_with_logits

from semgraph._core.state import State, immutable
from semgraph._core.training import Schedule, TrainedNetwork, train
from semgraph.graph._catalogue import Catalogue
from semgraph.logs._pairs import Edges, Pairs, Shape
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


class GraphInputs(Protocol):
    """How a view of the answers becomes the arguments of one kind of network."""

    NETWORK: ClassVar[type[nn.Module]]

    def graph(self, view: MessageGraph, device: torch.device) -> Any:
        """What the network's ``encode`` takes."""

    def pairs(self, view: MessageGraph, pairs: Pairs, device: torch.device) -> Any:
        """What its ``read_out`` takes, beside the embeddings."""

    def following(self, view: MessageGraph) -> Self:
        """Brought up to date with more answers."""

    def to_state(self) -> State: ...

    @classmethod
    def from_state(cls, state: State) -> Self: ...


def as_tensor(array: np.ndarray, device: torch.device) -> Tensor:
    """Share an array's memory, unless it is read-only, as in one of joblib's workers."""
    return torch.as_tensor(np.require(array, requirements="W"), device=device)


class Split(NamedTuple):
    """Some answers, and a view of others from which to predict them."""

    view: MessageGraph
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
        yield Split(_view_of(edges[is_message], shape, content), edges[folds == fold])


def _shown(nodes: np.ndarray, n_nodes: int, share: float, rng: np.random.Generator) -> np.ndarray:
    """Which answers are left once a ``share`` of the nodes are made to look like newcomers."""
    n_shown = np.where(rng.random(n_nodes) < share, rng.uniform(*_ANSWERS_SHOWN, n_nodes), np.inf)
    return rng.random(len(nodes)) * np.bincount(nodes)[nodes] < n_shown[nodes]


def _view_of(messages: Edges, shape: Shape, content: Catalogue | None) -> MessageGraph:
    rasch = Rasch.fit(messages, shape, content)
    return MessageGraph(messages, rasch, content, shape, shape.n_questions - 1, is_fold=True)


@immutable
class Fold:
    """A split as a network's arguments, and the outcomes to predict."""

    graph: Any
    pairs: Any
    right: Tensor

    @classmethod
    def of(cls, split: Split, inputs: GraphInputs, device: torch.device) -> Self:
        pairs = inputs.pairs(split.view, split.targets, device)
        right = as_tensor(split.targets.right, device).float()
        return cls(inputs.graph(split.view, device), pairs, right)

    def logits(self, network: Any) -> Tensor:
        return network.read_out(network.encode(self.graph), self.pairs)

    def log_loss(self, network: Any) -> Tensor:
        return binary_cross_entropy_with_logits(self.logits(network), self.right)

    def best_f1(self, network: Any) -> float:
        """The F1 at the best threshold."""
        right, logits = self.right.cpu().numpy(), self.logits(network).cpu().numpy()
        if not right.any() or not np.isfinite(logits).all():
            return 0.0
        precision, recall, _ = precision_recall_curve(right, logits)
        return float((2 * precision * recall / (precision + recall).clip(min=1e-12)).max())


def train_on_folds(
    kind: type[nn.Module],
    architecture: dict[str, Any],
    validation: Fold,
    training: Iterable[Fold],
    monitor: str,
    schedule: Schedule,
    rng: np.random.Generator,
    averaging: float,
) -> TrainedNetwork:
    """An epoch is one step: it predicts one fold of the answers from the graph of the others."""
    turns = cycle(list(training))

    def losses(network: Any) -> Iterator[Tensor]:
        yield next(turns).log_loss(network) + network.penalty

    def validate(network: Any) -> float:
        if monitor == "f1":
            return -validation.best_f1(network)
        return validation.log_loss(network).item()

    return train(kind, architecture, losses, validate, schedule, rng, averaging)


class Calibration(NamedTuple):
    """A line from a network's output to log-odds (Platt scaling)."""

    slope: float = 1.0
    intercept: float = 0.0


def calibrate(network: nn.Module, fold: Fold) -> Calibration:
    """The line that fits a held-out fold best."""
    with torch.no_grad():
        logits, right = fold.logits(network).cpu().numpy(), fold.right.cpu().numpy()
    if right.min() == right.max():
        return Calibration()
    line = LogisticRegression(C=_CALIBRATION_C, solver="newton-cholesky")
    line.fit(logits[:, None].astype(float), right)
    return Calibration(float(line.coef_[0, 0]), float(line.intercept_[0]))
