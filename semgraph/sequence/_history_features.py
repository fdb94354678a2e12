"""Histories as a numeric table, for any scikit-learn regressor."""

from typing import Any, ClassVar, Self

import numpy as np
from sklearn.base import TransformerMixin

from semgraph._core.estimator import make_generator
from semgraph._core.pairing import check_pairing
from semgraph._core.parameters import check_count
from semgraph._core.state import Record, immutable
from semgraph.graph._catalogue import Catalogue
from semgraph.logs._scale import ScoreScale
from semgraph.sequence._base import HistoryEstimator
from semgraph.sequence.features._difficulty import on_model_scale
from semgraph.sequence.features._statistics import LogStatistics
from semgraph.sequence.features._summaries import Summaries, as_table, paper_similarities
from semgraph.sequence.histories._sequences import Log, Sequences

_STEP_VARIABLES = ["score", "log_seconds", "similarity", "max_similarity", "top3_similarity"]


@immutable
class FittedFeatures(Record):
    """What is usual in the log, and the table's columns."""

    KEYS: ClassVar = {"stats": "norms"}
    VERSION: ClassVar[int] = 1

    stats: LogStatistics
    n_steps: int
    names: list[str]

    def describe(self, sequences: Sequences) -> np.ndarray:
        return as_table(_columns(self.stats.summaries(sequences), self.n_steps))


class HistoryFeatures(TransformerMixin, HistoryEstimator[FittedFeatures]):
    """Turn histories into a table of numbers, for SVR, random forest, KNN or boosting.

    The table has the activity's usual score and time; the student's mean residuals from those
    over all, recent, repeated and similar attempts; and the paper's five variables for each of
    the latest steps. With skills, it has the same for attempts at the activity's skills. Every
    score is rescaled to be out of the largest maximum. The table has no blanks. Scale it before
    SVR or KNN.

    As with scikit-learn's ``TargetEncoder``, ``fit_transform(X)`` differs from
    ``fit(X).transform(X)``: each training row gets the difficulties learnt from other students,
    so that it cannot see its own outcome. A ``Pipeline`` calls the right one.

    Parameters
    ----------
    activities : dict, Series or DataFrame, default=None
        The catalogue: texts or vectors by activity id. ``None`` means ids only.
    skills : dict, Series or DataFrame, default=None
        A skill, or a list of skills, by activity id; or a table with the columns ``activity`` and
        ``skill``. By default, the log's own ``skill`` column if it has one.
    graph : SemanticKNNGraph, default=None
        Relates the activities. ``None`` means ``SemanticKNNGraph()``.
    n_steps : int, default=10
        How many of the latest attempts get columns of their own. A step that is missing has
        the activity's usual outcomes, and similarities of zero.
    stamps : {"end", "start"}, default="end"
        What a stamp marks. Only with ``"start"`` is a row's own stamp used, since the end of an
        attempt gives away its duration.
    score_range : tuple of (lowest, highest), default=None
        The scores that are possible. By default each activity's maximum is the log's
        ``max_score``, or else the best score that anyone got on it, and at least 1.
    random_state : int, RandomState or None, default=0
        Deals the students into folds.

    Examples
    --------
    >>> from semgraph import HistoryFeatures, datasets, make_histories
    >>> course = datasets.make_student_log()
    >>> X, y = make_histories(course.log)
    >>> features = HistoryFeatures(course.activities).set_output(transform="pandas")
    >>> list(features.fit_transform(X))[:2]
    ['activity_score', 'activity_log_seconds']
    """

    _fitted_type = FittedFeatures

    n_features_out_ = property(lambda self: len(self._fitted.names))

    def __init__(
        self,
        activities: Any = None,
        *,
        skills: Any = None,
        graph: Any = None,
        n_steps: int = 10,
        stamps: str = "end",
        score_range: tuple[float, float] | None = None,
        random_state: Any = 0,
    ) -> None:
        self.activities = activities
        self.skills = skills
        self.graph = graph
        self.n_steps = n_steps
        self.stamps = stamps
        self.score_range = score_range
        self.random_state = random_state

    def fit(self, X: Any, y: Any = None) -> Self:
        """Learn each activity's usual score and time from the rows of ``X``.

        Parameters
        ----------
        X : DataFrame
            Rows from :func:`make_histories`.
        y : None
            Ignored: the outcomes are in ``X``.

        Returns
        -------
        self : object
            The fitted transformer.
        """
        self.fit_transform(X, y)
        return self

    def fit_transform(self, X: Any, y: Any = None) -> np.ndarray:
        """Fit, and describe the training rows without their own outcomes.

        Parameters
        ----------
        X : DataFrame
            Rows from :func:`make_histories`. Attempts that are not among them are not read.
        y : None
            Ignored: the outcomes are in ``X``.

        Returns
        -------
        table : ndarray of shape (n_samples, n_features_out)
            One row a row.
        """
        check_count("n_steps", self.n_steps, minimum=0)
        check_pairing(X=X, y=y)
        log = Log.read(X)
        scale = ScoreScale.fit(log.own_marks(), self.score_range)
        log, order = log.rescaled(scale).dealt(make_generator(self.random_state))
        log = log.own_attempts()
        catalogue = Catalogue.build(self.activities, self._make("graph"))
        stats = LogStatistics.fit(log, scale, catalogue, self.skills, self.stamps)
        sequences = Sequences.gather(log, log.rows, stats.catalogue)
        columns = _columns(stats.summaries(sequences, stats.fold_difficulties(log)), self.n_steps)
        table = as_table(columns)[np.argsort(order)]
        self._fitted = FittedFeatures(stats, self.n_steps, list(columns))
        return table

    def transform(self, X: Any) -> np.ndarray:
        """Describe rows from their whole histories.

        Parameters
        ----------
        X : DataFrame
            Rows from :func:`make_histories`.

        Returns
        -------
        table : ndarray of shape (n_samples, n_features_out)
            One row a row.
        """
        fitted = self._fitted
        log = fitted.stats.read(X)
        return fitted.stats.map_sequences(fitted.describe, log, log.rows)

    def get_feature_names_out(self, input_features: Any = None) -> np.ndarray:
        """Name the table's columns. ``step1_score`` is the latest attempt's score.

        Parameters
        ----------
        input_features : None
            Ignored.

        Returns
        -------
        names : ndarray of str
            One name a column.
        """
        return np.array(self._fitted.names, dtype=object)


def _columns(summaries: Summaries, n_steps: int) -> dict[str, np.ndarray]:
    """The summaries, and then the paper's variables for each of the latest steps."""
    sequences = summaries.sequences
    steps = sequences.recent(n_steps)
    outcomes = on_model_scale(sequences.outcomes).astype(np.float32)[steps]
    outcomes = np.where(np.isnan(outcomes), summaries.of_row[:, None, :2].astype("f"), outcomes)
    variables = np.dstack([outcomes, paper_similarities(sequences, steps)])
    names = [f"step{i}_{name}" for i in range(n_steps, 0, -1) for name in _STEP_VARIABLES]
    return summaries.columns() | dict(zip(names, variables.reshape(len(steps), -1).T, strict=True))
