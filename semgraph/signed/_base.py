"""What every classifier of right and wrong answers shares: its input, labels and Rasch fit."""

from typing import Any, Self

import numpy as np
import pandas as pd
from scipy.special import expit
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from semgraph._core.estimator import atomic
from semgraph._core.ids import warn_if_reordered
from semgraph._core.labels import (
    LabelCheckingClassifier,
    check_labels,
    check_length,
    collect_classes,
)
from semgraph.graph._catalogue import CatalogueEstimator
from semgraph.signed._answers import Answers, Edges, read_pairs
from semgraph.signed._rasch_model import Rasch

#: A network trained on a small start would otherwise stay poor however many answers follow.
_RETRAINING_GROWTH = 5


class AnswerClassifier(LabelCheckingClassifier, CatalogueEstimator):
    """Base class for classifiers of (student, activity) pairs."""

    pos_label: Any
    use_semantics = True

    def _check_parameters(self) -> None:
        pass

    def _learn(self) -> None:
        """Train on the answers."""

    def _absorb(self) -> None:
        """Bring what predictions need up to date with the answers, without training."""

    def _logits(self, student: np.ndarray, question: np.ndarray) -> np.ndarray:
        return self._rasch.logits(student, question)

    def fit(self, X: Any, y: Any) -> Self:
        """Learn from answers.

        Parameters
        ----------
        X : DataFrame or array-like of shape (n_samples, 2)
            The columns ``student`` and ``activity``. A pair may repeat.
        y : array-like of shape (n_samples,)
            Right or wrong: 0 and 1, ±1, booleans, or any two labels with ``pos_label``.

        Returns
        -------
        self : object
            The fitted classifier.
        """
        return self._start(X, y, None)

    @atomic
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
        if not hasattr(self, "classes_"):
            return self._start(X, y, classes)
        self._add(X, y)
        if len(self._answers.edges) < _RETRAINING_GROWTH * self._n_learnt:
            self._update(n_rounds=4, start=self._rasch)
        else:
            self._fit_answers()
        return self

    @atomic
    def add_activities(self, activities: Any) -> Self:
        super().add_activities(activities)
        self._update(n_rounds=0, start=self._rasch)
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
        check_is_fitted(self)
        logits = self._logits(*self._answers.locate(X, self._catalogue)).astype(np.float64)
        return logits if self.classes_[1] == self.pos_label_ else -logits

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
            One of ``classes_`` a row.
        """
        is_second = self.decision_function(X) > 0
        return self.classes_[is_second.astype(int)]

    @property
    def ability_(self) -> pd.Series:
        check_is_fitted(self)
        return self._by_id(self._rasch.ability, "student").rename("ability")

    @property
    def difficulty_(self) -> pd.Series:
        check_is_fitted(self)
        return self._by_id(self._rasch.difficulty, "activity").rename("difficulty")

    def _by_id(self, values: np.ndarray, side: str) -> Any:
        """One side's values without its blank node, sorted by id."""
        ids = self._answers.student_ids if side == "student" else self._catalogue.ids
        kind = pd.Series if values.ndim == 1 else pd.DataFrame
        order = np.argsort(ids.astype(str) if ids.dtype == object else ids)
        return kind(values[order], pd.Index(ids[order], name=side))

    @atomic
    def _start(self, X: Any, y: Any, classes: Any) -> Self:
        self._check_parameters()
        labels = check_labels(y) if classes is None else check_labels(classes, "classes")
        self.classes_, self.pos_label_ = _read_classes(collect_classes(labels), self.pos_label)
        self._catalogue = self._new_catalogue()
        self._answers = Answers.empty()
        self._add(X, y)
        self._fit_answers()
        return self

    def _fit_answers(self) -> None:
        self._learn()
        self._update(n_rounds=15, start=None)
        self._n_learnt: int = len(self._answers.edges)

    def _add(self, X: Any, y: Any) -> None:
        students, activities = read_pairs(X)
        labels = check_labels(y)
        check_length(labels, len(students), "y")
        warn_if_reordered(X, y)
        if strangers := set(pd.unique(labels).tolist()) - set(self.classes_.tolist()):
            raise ValueError(f"y has {strangers}, but the labels are {self.classes_.tolist()}.")
        self._catalogue, questions = self._catalogue.locate(activities)
        self._answers = self._answers.extended(students, questions, labels == self.pos_label_)

    def _update(self, n_rounds: int, start: Rasch | None) -> None:
        self._rasch: Rasch = self._fit_rasch(self._answers.edges, n_rounds, start)
        self._absorb()

    def _fit_rasch(self, edges: Edges, n_rounds: int = 15, start: Rasch | None = None) -> Rasch:
        content = self._catalogue if self.use_semantics else None
        return Rasch.fit(edges, self._answers.shape(self._catalogue), content, n_rounds, start)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_class = False
        tags.input_tags.categorical = tags.input_tags.string = True
        return tags


def _read_classes(classes: np.ndarray, pos_label: Any) -> tuple[np.ndarray, Any]:
    names = classes.tolist()
    if len(names) != 2:
        raise ValueError(
            f"y must have two labels, right and wrong; got {len(names)}: {names[:5]}. "
            "Cut partial credit at a pass mark, or predict it with STGNNRegressor."
        )
    if pos_label is None and names not in ([0, 1], [-1, 1]):
        raise ValueError(f"Say which of {names} is the right answer, with pos_label=.")
    if pos_label is not None and pos_label not in names:
        raise ValueError(f"pos_label={pos_label!r} is not one of the labels, {names}.")
    return classes, names[1 if pos_label is None else names.index(pos_label)]
