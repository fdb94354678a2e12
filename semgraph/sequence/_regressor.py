"""What the networks on histories share: fitting and predicting."""

from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import RegressorMixin
from sklearn.utils import Tags

from semgraph._core.device import choose_device
from semgraph._core.estimator import fitted_attribute, make_generator
from semgraph._core.pairing import check_pairing
from semgraph._core.parameters import check_count, check_number, check_option
from semgraph._core.training import Schedule
from semgraph.graph._catalogue import Catalogue
from semgraph.sequence._base import HistoryEstimator
from semgraph.sequence._per_target import mean_r2
from semgraph.sequence.advice._explanations import related_attempts
from semgraph.sequence.advice._mastery import mastery_table
from semgraph.sequence.advice._pathways import Pathways
from semgraph.sequence.advice._ranking import Request, advise
from semgraph.sequence.features._statistics import LogStatistics
from semgraph.sequence.histories._history import OUTCOMES
from semgraph.sequence.histories._q_matrix import QMatrix
from semgraph.sequence.histories._sequences import Log
from semgraph.sequence.networks._inputs import Design
from semgraph.sequence.networks._predictor import Predictor, TrainingRows
from semgraph.sequence.networks._targets import Targets, fit_scales, name_targets, read_targets


class HistoryRegressor(RegressorMixin, HistoryEstimator[Predictor]):
    """Base class for networks that predict score and seconds."""

    activities: Any
    score_range: Any
    loss: str
    batch_size: int
    device: str
    random_state: Any
    skills: Any = None
    stamps = "end"

    target_names_ = fitted_attribute("targets.names")
    score_range_ = fitted_attribute("targets.score_range")
    max_scores_ = fitted_attribute("targets.scale.by_activity")
    loss_curve_ = fitted_attribute("network.loss_curve")
    validation_curve_ = fitted_attribute("network.validation_curve")
    n_iter_ = fitted_attribute("network.n_epochs")
    best_epoch_ = fitted_attribute("network.best_epoch")

    def _design(
        self, log: Log, stats: LogStatistics, is_ordered: bool, rng: np.random.Generator
    ) -> Design:
        """The network that this estimator's parameters describe, and its training inputs."""
        raise NotImplementedError

    def fit(self, X: Any, y: Any) -> Self:
        """Train on the rows of ``X``, stopping early on a tenth of its students.

        Parameters
        ----------
        X : DataFrame
            Rows from :func:`make_histories`. Attempts that are not among them are not read.
        y : DataFrame, Series or array
            Their ``score``, their ``seconds``, or both, by name. Two columns without names are in
            that order. Blanks are left out of the loss.

        Returns
        -------
        self : object
            The fitted regressor.
        """
        schedule, rng = self._schedule(), make_generator(self.random_state)
        check_pairing(X=X, y=y)
        log = Log.read(X)
        names = name_targets(y, log.outcomes())
        values = log.rows.counted(read_targets(y, names, len(log.rows)))
        scale, target_scale = fit_scales(log, values[:, 0], self.score_range)
        targets = Targets.fit(names, np.ndim(y) == 1, values, target_scale)
        truth = targets.encode(values, log.rows)

        log, order = log.rescaled(scale).dealt(rng, ~np.isnan(truth).all(axis=1))
        log, truth = log.own_attempts(), truth[order]
        del values, order  # this and the next save a tenth of a large fit's memory
        catalogue = Catalogue.build(self.activities, self._make("graph"))
        stats = LogStatistics.fit(log, scale, catalogue, self.skills, self.stamps)
        pathways = Pathways.empty().updated(log, stats.catalogue)

        design = self._design(log, stats, pathways.is_ordered, rng)
        training = TrainingRows(design.inputs, truth, self.loss, self.batch_size)
        held_out = log.rows.fold == 0
        del log
        network = training.train_network(design, held_out, schedule, rng)
        module = network.module(type(design.encoder).build, schedule.device)
        errors = training.error_quantiles(module, np.flatnonzero(held_out))
        self._fitted = self._fitted_type(
            stats, targets, design.encoder, network, errors, training.fit_fallback(), pathways
        )
        return self

    def predict(self, X: Any) -> np.ndarray:
        """Predict each row's targets from its whole history.

        Parameters
        ----------
        X : DataFrame
            Rows from :func:`make_histories`, of any students.

        Returns
        -------
        targets : ndarray of shape (n_samples, n_targets), or (n_samples,) if ``y`` was
            The expected score and the median seconds, in the order of ``target_names_``.
        """
        fitted = self._fitted
        log = fitted.stats.read(X)
        predicted = fitted.predict(log, log.rows, choose_device(self.device)).to_numpy(copy=True)
        return predicted[:, 0] if fitted.targets.is_flat else predicted

    def predict_interval(self, X: Any, coverage: float = 0.9) -> np.ndarray:
        """Bound each row's seconds.

        The network predicts a spread for each row, and the errors of the students held out in
        ``fit`` set how many spreads are needed.

        Parameters
        ----------
        X : DataFrame
            Rows from :func:`make_histories`.
        coverage : float, default=0.9
            The share of attempts that should fall within their bounds.

        Returns
        -------
        bounds : ndarray of shape (n_samples, 2)
            The lower and the upper bound.
        """
        check_number("coverage", coverage, 0, 1)
        fitted = self._fitted
        return fitted.intervals(fitted.stats.read(X), coverage, choose_device(self.device))

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """Return the mean of the targets' R², each over its non-blank rows.

        Parameters
        ----------
        X : DataFrame
            Rows from :func:`make_histories`.
        y : DataFrame, Series or array
            Their targets.
        sample_weight : array-like of shape (n_samples,), default=None
            The rows' weights.

        Returns
        -------
        r2 : float
            At most 1.
        """
        check_pairing(X=X, y=y, sample_weight=sample_weight)
        fitted = self._fitted
        log, names = fitted.stats.read(X), fitted.targets.names
        truth = read_targets(y, names, len(X))[:, [OUTCOMES.index(name) for name in names]]
        predicted = fitted.predict(log, log.rows, choose_device(self.device))
        return mean_r2(truth, predicted.to_numpy(), sample_weight)

    def recommend(
        self,
        X: Any,
        target_score: float | None = None,
        *,
        n: int | None = 10,
        candidates: Any = None,
        order: Any = None,
        unseen_only: bool = False,
        wait: int = 5,
    ) -> pd.DataFrame:
        """Choose each student's next activities, and say why.

        First come the activities that students at this point usually do next, the nearest first,
        or that are next in ``order``. If the fitted log shows no order, every activity is open.
        Of those that are equally due, the one whose predicted score is nearest to the target ranks
        first. In a course with an order, a student who keeps failing is turned to earlier
        activities, and after ten failures in a row goes back over them. An activity that few
        students have tried gets a turn where similar ones are due. Activities elsewhere in the
        course, mastered ones and those just attempted only fill the places left, in that order.

        A student's history runs up to and including their latest row in ``X``. With
        ``stamps="start"``, that row's stamp is taken as the present.

        Parameters
        ----------
        X : DataFrame
            Rows from :func:`make_histories`, of one student or many. A new student needs one
            row with blank targets.
        target_score : float, default=None
            The score to aim at, as a share of each activity's maximum. By default, it is 0.7.
        n : int or None, default=10
            Activities per student. ``None`` ranks them all.
        candidates : array-like, default=None
            The activity ids to choose from. By default, the whole catalogue.
        order : array-like, default=None
            Activity ids in the order of the course. The next five that follow a student's latest
            attempt are open, and so are those that they missed. The five are equally due if that
            attempt mastered its activity, and otherwise they come in order.
        unseen_only : bool, default=False
            Leave out the activities that the student has attempted.
        wait : int, default=5
            How many other attempts must come before an activity is due again.

        Returns
        -------
        recommendations : DataFrame
            ``student``, ``rank`` (from 1), ``activity``, the predicted targets, and ``reason``.
            A student for whom ``unseen_only`` leaves nothing has one row, with a blank activity.
        """
        fitted = self._fitted
        request = Request.read(fitted, target_score, n, candidates, order, unseen_only, wait)
        return advise(fitted, fitted.stats.read(X), request, choose_device(self.device))

    def mastery(self, X: Any, skills: Any = None) -> pd.DataFrame:
        """Say how each student stands on each skill, after their latest row in ``X``.

        ``score`` says what the student can do, so it is low on a hard skill for everyone. ``gap``
        allows for the difficulty of what they attempted and for their general level, so it shows
        their own strong and weak skills.

        Parameters
        ----------
        X : DataFrame
            Rows from :func:`make_histories`, of one student or many.
        skills : dict, Series or DataFrame, default=None
            Skills to report on in place of the model's own, such as the chapters of a course.

        Returns
        -------
        mastery : DataFrame
            One row per student and skill, with ``student``, ``skill`` and:

            - ``attempts``: how many the student has made on the skill;
            - ``score``: the share of the maximum that they are expected to get now, on average
              over the skill's activities, each weighted by how often it is attempted;
            - ``gap``: how far they are above or below what their general level predicts, as a
              share of the maximum on an activity where that level gives even odds. It is 0
              without attempts, and stays near 0 until there is evidence.
        """
        fitted = self._fitted
        if "score" not in fitted.targets.names:
            raise ValueError("mastery is about scores, and this model was fitted without them.")
        if (known := QMatrix.gather(skills, None) or fitted.stats.skills) is None:
            raise ValueError(
                "mastery needs skills, and this model was fitted without any. Pass skills, such as "
                "pd.Series(LeidenClustering().fit_predict(texts), index=texts.index)."
            )
        return mastery_table(fitted, fitted.stats.read(X), known, choose_device(self.device))

    def explain(self, X: Any, n_attempts: int = 5) -> pd.DataFrame:
        """List the earlier attempts that are most related to each row's activity.

        These are the attempts that the summaries weigh: those at the same content, and at its
        neighbours in the graph. The latest unrelated attempts fill any places left.

        Parameters
        ----------
        X : DataFrame
            Rows from :func:`make_histories`.
        n_attempts : int, default=5
            The most attempts a row.

        Returns
        -------
        attempts : DataFrame
            ``query`` (a position in ``X``), ``rank`` (from 1; most similar, then latest,
            first), the attempt's ``activity``, ``similarity`` (0 if not a neighbour),
            ``steps_ago``, ``score`` and ``seconds``.
        """
        check_count("n_attempts", n_attempts)
        return related_attempts(Log.read(X), self._fitted.stats.catalogue, n_attempts)

    def _schedule(self) -> Schedule:
        check_count("batch_size", self.batch_size)
        check_option("loss", self.loss, ["auto", "absolute"])
        return Schedule.of(self)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.target_tags.multi_output = True
        return tags
