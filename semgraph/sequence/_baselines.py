"""The paper's temporal baselines: a BiLSTM and a one-layer Transformer over a short window."""

from typing import Any

import numpy as np

from semgraph._core.parameters import check_count, check_option
from semgraph.sequence._regressor import HistoryRegressor
from semgraph.sequence.features._statistics import LogStatistics
from semgraph.sequence.histories._sequences import Log, Sequences
from semgraph.sequence.networks._inputs import Design, OutcomeScaler
from semgraph.sequence.networks._predictor import Predictor
from semgraph.sequence.networks._window_network import WindowEncoder


class WindowPredictor(Predictor):
    encoder: WindowEncoder


class SequenceRegressor(HistoryRegressor):
    """The paper's baselines for score and time: a BiLSTM or a Transformer on the last attempts.

    Each step has its score and seconds. With a catalogue it also has the paper's three
    variables: its similarity to the target activity, the highest similarity so far, and the
    mean of the three highest. Nothing else tells the network which activity it is predicting.

    Parameters
    ----------
    architecture : {"bilstm", "transformer"}, default="bilstm"
        Two bidirectional LSTM layers, or one Transformer layer without positional embeddings.
    activities : dict, Series or DataFrame, default=None
        The catalogue: texts or vectors by activity id. ``None`` is the paper's "no similarity".
    graph : SemanticKNNGraph, default=None
        Relates the activities. ``None`` means ``SemanticKNNGraph()``.
    n_steps : int, default=10
        Attempts in the window. A shorter history is padded with steps marked as blank.
    score_range, loss, hidden_size, dropout, learning_rate, weight_decay, optimizer
        As in :class:`STGNNRegressor`.
    batch_size, max_epochs, patience, device, progress, random_state
        As in :class:`STGNNRegressor`.

    Attributes
    ----------
    target_names_, score_range_, max_scores_, loss_curve_, validation_curve_, n_iter_, best_epoch_
        As in :class:`STGNNRegressor`.

    Examples
    --------
    >>> from semgraph import SequenceRegressor, datasets, make_histories
    >>> course = datasets.make_student_log()
    >>> X, y = make_histories(course.log)
    >>> model = SequenceRegressor("transformer", activities=course.activities, max_epochs=2)
    >>> model.fit(X, y).predict(X[:3]).shape
    (3, 2)
    """

    _fitted_type = WindowPredictor

    def __init__(
        self,
        architecture: str = "bilstm",
        *,
        activities: Any = None,
        graph: Any = None,
        n_steps: int = 10,
        score_range: tuple[float, float] | None = None,
        loss: str = "auto",
        hidden_size: int = 32,
        dropout: float = 0.1,
        learning_rate: float = 0.005,
        weight_decay: float = 0.0,
        optimizer: str = "adamw",
        batch_size: int = 256,
        max_epochs: int = 50,
        patience: int = 3,
        device: str = "auto",
        progress: bool = True,
        random_state: Any = 0,
    ) -> None:
        self.architecture = architecture
        self.activities = activities
        self.graph = graph
        self.n_steps = n_steps
        self.score_range = score_range
        self.loss = loss
        self.hidden_size = hidden_size
        self.dropout = dropout
        self.learning_rate = learning_rate
        self.weight_decay = weight_decay
        self.optimizer = optimizer
        self.batch_size = batch_size
        self.max_epochs = max_epochs
        self.patience = patience
        self.device = device
        self.progress = progress
        self.random_state = random_state

    def _design(
        self, log: Log, stats: LogStatistics, is_ordered: bool, rng: np.random.Generator
    ) -> Design:
        check_option("architecture", self.architecture, ["bilstm", "transformer"])
        check_count("n_steps", self.n_steps)
        encoder = WindowEncoder(OutcomeScaler.fit(log.outcomes()), self.n_steps)
        windows = encoder.encode(Sequences.gather(log, log.rows, stats.catalogue), stats)
        architecture = {
            "architecture": self.architecture,
            "n_variables": windows.values.shape[2],
            "size": self.hidden_size,
            "dropout": self.dropout,
        }
        return Design(encoder, windows, architecture)
