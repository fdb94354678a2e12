"""The graph networks that EduSheaf is compared with, as a scikit-learn classifier."""

from typing import Any

import torch

from semgraph._core.parameters import check_option
from semgraph._core.state import immutable
from semgraph.logs._pairs import Pairs
from semgraph.signed._answers import Answers
from semgraph.signed._graph_classifier import GraphClassifier
from semgraph.signed.networks._baseline_networks import BaselineNetwork, SignedGraph
from semgraph.signed.networks._graph_model import FittedNetwork
from semgraph.signed.networks._message_graph import MessageGraph
from semgraph.signed.networks._training import GraphInputs, Split, as_tensor


@immutable
class BaselineInputs(GraphInputs):
    """A baseline reads ids, content and signs as they are, so there is nothing to fit or save."""

    NETWORK = BaselineNetwork

    def graph(self, messages: MessageGraph, device: torch.device) -> SignedGraph:
        ends, is_right = messages.ends, messages.edges.right
        arrays = (messages.slots(), messages.vectors(), ends[:, is_right], ends[:, ~is_right])
        return SignedGraph(*(as_tensor(array, device) for array in arrays))

    def pairs(self, messages: MessageGraph, pairs: Pairs, device: torch.device) -> torch.Tensor:
        return as_tensor(messages.nodes_of(pairs), device)


class FittedBaseline(FittedNetwork):
    inputs: BaselineInputs


class SignedGNNClassifier(GraphClassifier):
    """The paper's baselines for right and wrong answers.

    Each node has a learnt embedding, to which a question's content is added if there is a
    catalogue. They are trained as :class:`SheafletSignedClassifier` is, so no edge sees its own
    sign, and their probabilities are calibrated on the held-out answers.

    Parameters
    ----------
    encoder : {"random", "gcn", "gat", "sgcn", "sbgnn", "sbcl"}, default="sbcl"
        ``"random"`` is logistic regression on fixed random embeddings. GCN and GAT ignore the
        signs. LLM-SBCL is ``"sbcl"`` with ``activities``.
    activities, graph, pos_label
        As in :class:`SheafletSignedClassifier`.
    n_layers : int, default=2
        Layers of the encoder.
    hidden_size : int, default=32
        Width of the node embeddings; an even number.
    dropout, learning_rate, weight_decay, optimizer, max_epochs, patience, monitor
        As in :class:`SheafletSignedClassifier`.
    device, progress, random_state
        As in :class:`SheafletSignedClassifier`.

    Attributes
    ----------
    classes_, pos_label_, ability_, difficulty_, student_embeddings_, activity_embeddings_
        As in :class:`SheafletSignedClassifier`.
    loss_curve_, validation_curve_, n_iter_, best_epoch_
        As in :class:`SheafletSignedClassifier`.

    Examples
    --------
    >>> from semgraph import SignedGNNClassifier, datasets
    >>> X, y, _ = datasets.make_answers()
    >>> SignedGNNClassifier("sgcn", max_epochs=20).fit(X, y).predict(X[:3]).shape
    (3,)
    """

    _fitted_type = FittedBaseline

    def __init__(
        self,
        encoder: str = "sbcl",
        *,
        activities: Any = None,
        graph: Any = None,
        pos_label: Any = None,
        n_layers: int = 2,
        hidden_size: int = 32,
        dropout: float = 0.2,
        learning_rate: float = 0.005,
        weight_decay: float = 0.01,
        optimizer: str = "adamw",
        max_epochs: int = 300,
        patience: int = 50,
        monitor: str = "log_loss",
        device: str = "auto",
        progress: bool = True,
        random_state: Any = 0,
    ) -> None:
        self.encoder = encoder
        self.activities = activities
        self.graph = graph
        self.pos_label = pos_label
        self.n_layers = n_layers
        self.hidden_size = hidden_size
        self.dropout = dropout
        self.learning_rate = learning_rate
        self.weight_decay = weight_decay
        self.optimizer = optimizer
        self.max_epochs = max_epochs
        self.patience = patience
        self.monitor = monitor
        self.device = device
        self.progress = progress
        self.random_state = random_state

    def _check_parameters(self) -> None:
        super()._check_parameters()
        check_option("encoder", self.encoder, ["random", "gcn", "gat", "sgcn", "sbgnn", "sbcl"])

    def _design(self, held_out: Split, answers: Answers) -> tuple[BaselineInputs, dict[str, Any]]:
        return BaselineInputs(), {
            "encoder": self.encoder,
            "n_slots": sum(answers.shape),
            "content_width": held_out.messages.content_width,
            "size": self.hidden_size,
            "n_layers": self.n_layers,
            "dropout": self.dropout,
        }
