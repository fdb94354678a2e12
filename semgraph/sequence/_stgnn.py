"""The spatio-temporal graph network as a scikit-learn regressor."""

from dataclasses import replace
from typing import Any, Self, cast

import numpy as np

from semgraph._core.estimator import make_generator
from semgraph._core.pairing import check_pairing
from semgraph._core.parameters import check_option
from semgraph.logs._scale import check_score_range
from semgraph.sequence._regressor import HistoryRegressor
from semgraph.sequence.features._statistics import LogStatistics
from semgraph.sequence.histories._sequences import Log
from semgraph.sequence.networks._inputs import Design
from semgraph.sequence.networks._predictor import Predictor, TrainingRows
from semgraph.sequence.networks._stgnn_encoder import STGNNEncoder
from semgraph.sequence.networks._targets import check_table, read_targets
from semgraph.sequence.networks._update import tune_network, update_errors, with_embeddings

#: The heads are averaged, and so are the weights of the last fifth of the steps, up to about 500.
#: That smooths the held-out loss, which allows long steps and little patience. The defaults were
#: chosen together, on validation students of lkt_cloze, dbe_kt22 and a simulated log.
_N_HEADS, _AVERAGING = 4, 0.998
#: On a large log, that smooth loss creeps down for many epochs by less than this.
_TOLERANCE = 5e-4
#: Adam moves every weight alike, so the projection of a wider vector moves further and learns
#: single activities by heart. Vectors wider than a small sentence model's are scaled down to match.
_USUAL_WIDTH, _LEAST_GAIN = 384, 0.25


class STGNNPredictor(Predictor):
    encoder: STGNNEncoder


class STGNNRegressor(HistoryRegressor):
    """Predict a student's next score and time from their history and the activities' texts.

    One hop of weighted GraphSAGE on the semantic graph encodes each activity, and a GRU reads
    the student's attempts. Its state, the target activity and the summaries of
    :class:`HistoryFeatures` go into a small ensemble of perceptrons. It predicts for new
    students, for empty histories, and for activities that nobody has attempted. On a small log,
    its scores lean towards a simple estimate from the student's ability and the activity's
    difficulty.

    Parameters
    ----------
    activities : dict, Series or DataFrame, default=None
        The catalogue: texts or vectors by activity id. ``None`` means ids only.
    skills : dict, Series or DataFrame, default=None
        A skill, or a list of skills, by activity id; or a table with the columns ``activity`` and
        ``skill``. By default, the log's own ``skill`` column if it has one.
    graph : SemanticKNNGraph, default=None
        Relates the activities. ``None`` means ``SemanticKNNGraph()``.
    use_target : bool, default=True
        Tell the network which activity it is predicting. The paper does not.
    use_summaries : bool, default=True
        Give it the activities' difficulties and own embeddings, and the history's summaries,
        and average several heads and recent weights. The paper does none of this.
    stamps : {"end", "start"}, default="end"
        What a stamp marks. Only with ``"start"`` is a row's own stamp used, since the end of an
        attempt gives away its duration.
    score_range : tuple of (lowest, highest), default=None
        The scores that are possible. By default each activity's maximum is the log's
        ``max_score``, or else the best score that anyone got on it, and at least 1.
    loss : {"auto", "absolute"}, default="auto"
        The score's loss. ``"auto"`` is cross-entropy on its range, which learns the mean;
        ``"absolute"`` learns the median. Seconds always have absolute error on a log scale.
    hidden_size : int, default=32
        Width of the activity encodings, the GRU and the heads.
    dropout : float, default=0.3
        Share of the encodings and states dropped in training.
    learning_rate : float, default=0.01
        The optimiser's step size.
    weight_decay : float, default=0.15
        The optimiser's weight decay.
    optimizer : {"adamw", "adam", "radam"}, default="adamw"
        The optimiser.
    batch_size : int, default=2048
        About how many rows make a batch; fewer in a small log.
    max_epochs : int, default=50
        The most passes over the rows.
    patience : int, default=2
        Stop after this many epochs without a better loss on the held-out students. With
        summaries, it must be better by 0.0005.
    device : str, default="auto"
        A torch device. ``"auto"`` takes CUDA if there is one.
    progress : bool, default=True
        Show a progress bar once training has run for two seconds.
    random_state : int, RandomState or None, default=0
        Seeds the held-out students, the weights and the batches.

    Attributes
    ----------
    target_names_ : list of str
        The columns of ``predict``: ``"score"``, ``"seconds"`` or both.
    score_range_ : tuple of float
        The range of the predicted scores.
    max_scores_ : Series
        Each attempted activity's maximum score, as given or assumed.
    loss_curve_, validation_curve_ : list of float
        The training and held-out loss after each epoch.
    n_iter_ : int
        Epochs run.
    best_epoch_ : int
        The epoch, from 0, whose weights were kept.

    Examples
    --------
    >>> from semgraph import STGNNRegressor, datasets, make_histories
    >>> course = datasets.make_student_log()
    >>> X, y = make_histories(course.log)
    >>> train = X["student"] < 50
    >>> model = STGNNRegressor(course.activities).fit(X[train], y[train])
    >>> model.predict(X[~train]).shape
    (400, 2)
    """

    _fitted_type = STGNNPredictor

    def __init__(
        self,
        activities: Any = None,
        *,
        skills: Any = None,
        graph: Any = None,
        use_target: bool = True,
        use_summaries: bool = True,
        stamps: str = "end",
        score_range: tuple[float, float] | None = None,
        loss: str = "auto",
        hidden_size: int = 32,
        dropout: float = 0.3,
        learning_rate: float = 0.01,
        weight_decay: float = 0.15,
        optimizer: str = "adamw",
        batch_size: int = 2048,
        max_epochs: int = 50,
        patience: int = 2,
        device: str = "auto",
        progress: bool = True,
        random_state: Any = 0,
    ) -> None:
        self.activities = activities
        self.skills = skills
        self.graph = graph
        self.use_target = use_target
        self.use_summaries = use_summaries
        self.stamps = stamps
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

    def partial_fit(self, X: Any, y: Any) -> Self:
        """Learn from new attempts, of known or new students and activities.

        The activities' difficulties take in the new rows exactly. The network takes steps that
        are smaller the more it has learnt already, so that it does not forget. An activity that
        the catalogue lacks is taken in without content; call :meth:`add_activities` to give it.

        Parameters
        ----------
        X : DataFrame
            The new rows only, from :func:`make_histories`. Give that function these students'
            earlier attempts too, so that the rows have their histories. No other student's
            attempts are needed. A row that is passed twice is counted twice.
        y : DataFrame, Series or array
            Their targets, as in ``fit``. A target that it lacks counts as blank.

        Returns
        -------
        self : object
            The updated regressor, or a newly fitted one if it was not fitted.
        """
        if not self.__sklearn_is_fitted__():
            return self.fit(X, y)
        schedule, rng = self._schedule(), make_generator(self.random_state)
        check_pairing(X=X, y=y)
        fitted, log = cast(STGNNPredictor, self._fitted), Log.read(X)
        given = check_table(y, len(log.rows))
        names = [name for name in fitted.targets.names if name in given] or fitted.targets.names
        values = log.rows.counted(read_targets(y, names, len(log.rows)))
        if self.score_range is not None:
            check_score_range(self.score_range, log.rows.marks(values[:, 0]))
        stats = replace(fitted.stats, scale=fitted.stats.scale.updated(log.own_marks()))
        targets = fitted.targets.updated(values, log.rows)
        truth = targets.encode(values, log.rows)
        if not (is_usable := ~np.isnan(truth).all(axis=1)).any():
            return self

        log, order = stats.rescale(log).dealt(rng, is_usable)
        stats = stats.updated(log, self.skills)
        encoder, inputs = fitted.encoder.updated(log, stats, fitted.stats.tally, rng)
        training = TrainingRows(inputs, truth[order], self.loss, self.batch_size)
        share = len(order) / (len(order) + fitted.stats.tally.n_attempts)
        network = with_embeddings(fitted.network, encoder)
        self._fitted = STGNNPredictor(
            stats,
            targets,
            encoder,
            tune_network(network, training, share, schedule, rng, _averaging(encoder)),
            update_errors(fitted.error_quantiles, network, training, share, schedule.device),
            fitted.fallback and fitted.fallback.updated(inputs.simple_terms, training.truth[:, 0]),
            fitted.pathways.updated(log, stats.catalogue),
        )
        return self

    def _design(
        self, log: Log, stats: LogStatistics, is_ordered: bool, rng: np.random.Generator
    ) -> Design:
        check_option("use_target", self.use_target, [True, False])
        check_option("use_summaries", self.use_summaries, [True, False])
        if self.use_summaries and not self.use_target:
            raise ValueError(
                "The summaries describe the target: use_target=False needs use_summaries=False."
            )
        encoder, inputs = STGNNEncoder.fit(log, stats, self.use_summaries, is_ordered, rng)
        width = stats.catalogue.vectors.shape[1]
        architecture = {
            "width": width,
            "gain": max(_USUAL_WIDTH / max(width, _USUAL_WIDTH), _LEAST_GAIN),
            "n_embeddings": int(encoder.embeddings.max()),
            "n_skills": encoder.n_skills,
            "n_step_inputs": inputs.step_inputs.shape[1],
            "n_summaries": inputs.summaries.shape[1],
            "size": self.hidden_size,
            "dropout": self.dropout,
            "use_target": self.use_target,
            "n_heads": _N_HEADS if self.use_summaries else 1,
        }
        tolerance = _TOLERANCE if self.use_summaries else 0.0
        return Design(encoder, inputs, architecture, _averaging(encoder), tolerance)


def _averaging(encoder: STGNNEncoder) -> float:
    return _AVERAGING if encoder.is_summarised else 0.0
