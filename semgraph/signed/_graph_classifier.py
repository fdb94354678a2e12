"""Training a graph network on answers so that no edge sees its own sign."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import cycle
from typing import Any

import numpy as np
import pandas as pd
import torch
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import precision_recall_curve
from sklearn.utils.validation import check_is_fitted
from torch import Tensor, nn
from torch.nn.functional import binary_cross_entropy_with_logits

from semgraph._core.arrays import row_blocks
from semgraph._core.device import choose_device, one_thread
from semgraph._core.estimator import make_generator
from semgraph._core.parameters import check_count, check_option
from semgraph._core.training import NetworkMixin
from semgraph.signed._answers import Edges
from semgraph.signed._base import AnswerClassifier
from semgraph.signed._view import View
from semgraph.text._vectors import to_dense

N_FOLDS = 10
#: The shares of students and of questions that a training fold sees as newcomers, with only a
#: few of their answers or none, to learn what to do with those.
_NEW_SHARES = (0.08, 0.03)


def split_edges(
    edges: Edges, shape: tuple[int, int], rng: np.random.Generator
) -> Iterator[tuple[Edges, Edges]]:
    """For each fold, the messages and the edges to predict from them. The first validates."""
    folds = rng.permutation(len(edges)) % N_FOLDS
    for fold in range(min(N_FOLDS, len(edges))):
        is_message = folds != fold
        sides = zip([edges.student, edges.question], shape, _NEW_SHARES, strict=True)
        for nodes, n, share in sides if fold else []:
            n_shown = np.where(rng.random(n) < share, rng.uniform(-10, 40, n), np.inf)
            is_message &= rng.random(len(edges)) * np.bincount(nodes)[nodes] < n_shown[nodes]
        yield edges[is_message], edges[folds == fold]


@dataclass(eq=False, repr=False)
class Fold:
    """A network's arguments: for encoding the nodes, and for reading out some pairs."""

    graph: tuple[Any, ...]
    pairs: tuple[Tensor, ...]
    right: Tensor

    def logits(self, network: Any) -> Tensor:
        return network.read_out(network.encode(*self.graph), *self.pairs)


class GraphClassifier(NetworkMixin, AnswerClassifier):
    """Base class for networks with ``encode`` and ``read_out`` methods.

    An epoch is one step: it predicts one fold of the answers from the graph of the other nine.
    """

    n_layers: int
    monitor: str
    _build: Callable[..., nn.Module]
    _averaging = 0.0

    def _architecture(self, fold: Fold) -> dict[str, Any]:
        raise NotImplementedError

    def _graph(self, view: View) -> tuple[Any, ...]:
        raise NotImplementedError

    def _pairs(self, view: View, student: np.ndarray, question: np.ndarray) -> tuple[Tensor, ...]:
        return (self._tensor(np.stack([student, view.n_students + question])),)

    def _is_calibrated(self) -> bool:
        """Whether training alone gives calibrated probabilities."""
        return False

    def _check_parameters(self) -> None:
        self._check_training_parameters()
        check_count("n_layers", self.n_layers, minimum=0)
        check_option("monitor", self.monitor, ["log_loss", "f1"])
        if self.hidden_size % 2:
            raise ValueError(f"hidden_size must be even; got {self.hidden_size}.")

    def _learn(self) -> None:
        rng = make_generator(self.random_state)
        self._trained_shape = self._answers.shape(self._catalogue)
        with one_thread():
            validation, *training = self._folds(rng)
        turns = cycle(training)

        def losses(network: Any) -> Iterator[Tensor]:
            fold = next(turns)
            loss = binary_cross_entropy_with_logits(fold.logits(network), fold.right)
            yield loss + getattr(network, "penalty", 0)

        def validate(network: Any) -> float:
            logits = validation.logits(network)
            if self.monitor == "f1":
                return -_best_f1(validation.right.cpu().numpy(), logits.cpu().numpy())
            return binary_cross_entropy_with_logits(logits, validation.right).item()

        architecture = self._architecture(validation)
        self._weights = self._train(
            self._build, architecture, losses, validate, rng, self._averaging
        )
        self._platt = (1.0, 0.0)
        if not self._is_calibrated():
            with torch.no_grad(), one_thread():
                logits = validation.logits(self._network()).cpu().numpy()
            self._platt = _fit_platt(logits, validation.right.cpu().numpy())

    def _folds(self, rng: np.random.Generator) -> list[Fold]:
        folds = []
        for messages, targets in split_edges(self._answers.edges, self._trained_shape, rng):
            view = View(
                messages,
                self._fit_rasch(messages),
                self._catalogue,
                self.use_semantics,
                is_fold=True,
            )
            pairs = self._pairs(view, targets.student, targets.question)
            folds.append(Fold(self._graph(view), pairs, self._tensor(targets.right).float()))
        return folds

    def _absorb(self) -> None:
        self._memo: dict[str, View] = {}
        with torch.no_grad(), one_thread():
            self._embeddings = self._network().encode(*self._graph(self._view())).cpu().numpy()

    def _view(self) -> View:
        if "view" not in self._memo:
            self._memo["view"] = View(
                self._answers.edges, self._rasch, self._catalogue, self.use_semantics
            )
        return self._memo["view"]

    def _logits(self, student: np.ndarray, question: np.ndarray) -> np.ndarray:
        view = self._view()
        network = self._network()
        embeddings = self._tensor(self._embeddings)
        with torch.no_grad(), one_thread():
            logits = [
                network.read_out(embeddings, *self._pairs(view, student[rows], question[rows]))
                for rows in row_blocks(len(student), 65_536)
            ]
        slope, intercept = self._platt
        return slope * torch.cat(logits).cpu().numpy() + intercept

    @property
    def student_embeddings_(self) -> pd.DataFrame:
        check_is_fitted(self)
        return self._by_id(self._embeddings, "student")

    @property
    def activity_embeddings_(self) -> pd.DataFrame:
        check_is_fitted(self)
        return self._by_id(self._embeddings[len(self._rasch.ability) :], "activity")

    def _network(self) -> Any:
        return self._weights.network(self._build, choose_device(self.device))

    def _tensor(self, array: np.ndarray) -> Tensor:
        return torch.as_tensor(
            np.require(array, requirements="W"), device=choose_device(self.device)
        )

    def _slots(self, view: View) -> Tensor:
        """Numbers, from 1, for the nodes that had answers in training. Others have 0."""
        n_students, n_questions = self._trained_shape
        students = np.arange(view.n_students)
        questions = np.arange(view.n_questions)
        slots = np.concatenate(
            [
                (students + 1) * (students < n_students - 1),
                (questions + n_students) * (questions < n_questions - 1),
            ]
        )
        return self._tensor(slots * (np.bincount(view.ends.ravel(), minlength=len(slots)) > 0))

    def _content(self, view: View) -> Tensor:
        """Each question's vector, scaled to entries of about one. The blank question has zeros."""
        if not view.has_content:
            return self._tensor(np.zeros((view.n_questions, 0), np.float32))
        vectors = to_dense(self._catalogue.vectors[self._catalogue.node])
        return self._tensor(np.pad(vectors, ((0, 1), (0, 0))) * vectors.shape[1] ** 0.5)

    def __getstate__(self) -> dict[str, Any]:
        state = super().__getstate__()
        return state | {"_memo": {}} if "_memo" in state else state


def _best_f1(right: np.ndarray, logits: np.ndarray) -> float:
    if not right.any() or not np.isfinite(logits).all():
        return 0.0
    precision, recall, _ = precision_recall_curve(right, logits)
    return float((2 * precision * recall / (precision + recall).clip(min=1e-12)).max())


def _fit_platt(logits: np.ndarray, right: np.ndarray) -> tuple[float, float]:
    if right.min() == right.max():
        return 1.0, 0.0
    line = LogisticRegression(C=100, solver="newton-cholesky").fit(
        logits[:, None].astype(float), right
    )
    return float(line.coef_[0, 0]), float(line.intercept_[0])
