"""The methods that every classifier of right and wrong answers shares."""

from collections.abc import Callable
from typing import Any, ClassVar, Self

import numpy as np
from scipy.special import expit
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.metrics import accuracy_score
from sklearn.utils import Tags

from semgraph._core.estimator import Estimator, fitted_attribute
from semgraph._core.labels import check_length
from semgraph._core.pairing import check_pairing
from semgraph.graph._catalogue import Catalogue
from semgraph.graph._knn_graph import SemanticKNNGraph
from semgraph.signed._answers import Answers
from semgraph.signed._outcomes import Outcomes
from semgraph.signed._rasch_model import FittedRasch

#: A network trained on a small start would otherwise stay poor however many answers follow.
_RETRAINING_GROWTH = 5


class AnswerClassifier(ClassifierMixin, Estimator[FittedRasch]):
    """Base class for classifiers of (student, activity) pairs. It learns a Rasch model."""

    _fitted_type = FittedRasch
    _defaults: ClassVar[dict[str, Callable[[], BaseEstimator]]] = {"graph": SemanticKNNGraph}

    activities: Any
    pos_label: Any
    #: Parameters that only some of the classifiers have.
    device: str = "cpu"
    use_semantics: bool = True

    classes_ = fitted_attribute("answers.outcomes.classes")
    pos_label_ = fitted_attribute("answers.outcomes.pos_label")
    ability_ = fitted_attribute("ability")
    difficulty_ = fitted_attribute("difficulty")

    def fit(self, X: Any, y: Any) -> Self:
        """Learn from answers.

        Parameters
        ----------
        X : DataFrame or array-like of shape (n_samples, 2)
            The columns ``student`` and ``activity``. A pair may repeat.
        y : array-like of shape (n_samples,)
            Right or wrong: 0 and 1, ±1, booleans, strings such as ``"1.00"`` or ``"correct"``, or
            any two labels with ``pos_label``.

        Returns
        -------
        self : object
            The fitted classifier.
        """
        self._check_parameters()
        check_pairing(X=X, y=y)
        self._fitted = self._learn(self._first_answers(X, y))
        return self

    def partial_fit(self, X: Any, y: Any, classes: Any = None) -> Self:
        """Fold in more answers, of known or new students and questions, without training.

        On an unfitted model this is :meth:`fit`. So is, on all the answers so far, a call that
        brings them to five times as many as were trained on. A call's cost grows with all the
        answers, so give them in batches.

        Parameters
        ----------
        X : DataFrame or array-like of shape (n_samples, 2)
            The columns ``student`` and ``activity``.
        y : array-like of shape (n_samples,)
            Right or wrong.
        classes : array-like of shape (2,), default=None
            Both labels, for a first call that has only one.

        Returns
        -------
        self : object
            The updated classifier.
        """
        self._check_parameters()
        check_pairing(X=X, y=y)
        if not self.__sklearn_is_fitted__():
            self._fitted = self._learn(self._first_answers(X, y, classes))
            return self
        fitted = self._fitted
        answers = fitted.answers.extended(X, y)
        if len(answers.edges) >= _RETRAINING_GROWTH * fitted.n_learnt:
            self._fitted = self._learn(answers)
        else:
            self._fitted = fitted.absorbing(answers, self.device)
        return self

    def add_activities(self, activities: Any) -> Self:
        """Make more activities known to the fitted model, without training.

        The ``activities`` parameter stays as it is, so a later ``fit`` or ``clone`` lacks them.

        Parameters
        ----------
        activities : dict, Series or DataFrame
            Content by id, of the same kind as the parameter's.

        Returns
        -------
        self : object
            The classifier. Its predictions for earlier activities are unchanged.
        """
        self._fitted = self._fitted.widened(activities, self.device)
        return self

    def decision_function(self, X: Any) -> np.ndarray:
        """Predict the log-odds of ``classes_[1]``.

        Parameters
        ----------
        X : DataFrame or array-like of shape (n_samples, 2)
            The columns ``student`` and ``activity``. A student who is new counts as average.

        Returns
        -------
        log_odds : ndarray of shape (n_samples,)
            Positive where ``classes_[1]`` is the more probable.
        """
        return self._decide(self._fitted, X)

    def predict_proba(self, X: Any) -> np.ndarray:
        """Predict the probability of each outcome.

        Parameters
        ----------
        X : DataFrame or array-like of shape (n_samples, 2)
            The columns ``student`` and ``activity``.

        Returns
        -------
        probabilities : ndarray of shape (n_samples, 2)
            In the order of ``classes_``, which is sorted: "correct" comes before "incorrect".
        """
        return expit(self.decision_function(X)[:, None] * [-1, 1])

    def predict(self, X: Any) -> np.ndarray:
        """Predict the more probable outcome.

        Parameters
        ----------
        X : DataFrame or array-like of shape (n_samples, 2)
            The columns ``student`` and ``activity``.

        Returns
        -------
        labels : ndarray of shape (n_samples,)
            One of ``classes_`` per row.
        """
        fitted = self._fitted
        return fitted.answers.outcomes.classes[(self._decide(fitted, X) > 0).astype(int)]

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """Return the share of answers whose outcome is predicted.

        Parameters
        ----------
        X : DataFrame or array-like of shape (n_samples, 2)
            The columns ``student`` and ``activity``.
        y : array-like of shape (n_samples,)
            Right or wrong. A label that is not in ``classes_`` is an error.
        sample_weight : array-like of shape (n_samples,), default=None
            The rows' weights.

        Returns
        -------
        accuracy : float
            From 0 to 1.
        """
        fitted = self._fitted
        check_pairing(X=X, y=y, sample_weight=sample_weight)
        outcomes = fitted.answers.outcomes
        is_right = outcomes.are_right(y)
        predicted = (self._decide(fitted, X) > 0) == outcomes.right
        check_length(is_right, len(predicted), "y")
        return accuracy_score(is_right, predicted, sample_weight=sample_weight)

    def _check_parameters(self) -> None:
        """Refuse bad parameters before any text is embedded."""

    def _first_answers(self, X: Any, y: Any, classes: Any = None) -> Answers:
        labels, name = (y, "y") if classes is None else (classes, "classes")
        outcomes = Outcomes.read(labels, self.pos_label, name)
        catalogue = Catalogue.build(self.activities, self._make("graph"))
        return Answers.empty(outcomes, catalogue).extended(X, y)

    def _learn(self, answers: Answers) -> FittedRasch:
        """A model that is trained on the answers."""
        return FittedRasch.learn(answers, self.use_semantics)

    def _decide(self, fitted: FittedRasch, X: Any) -> np.ndarray:
        logits = fitted.logits(fitted.answers.locate(X), self.device).astype(np.float64)
        return logits if fitted.answers.outcomes.right == 1 else -logits

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_class = False
        tags.input_tags.categorical = tags.input_tags.string = True
        return tags
