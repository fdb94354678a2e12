"""A scorer for classifiers that learn from unlabelled rows too."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from sklearn.metrics import brier_score_loss, get_scorer, log_loss
from sklearn.utils import _safe_indexing, check_consistent_length, indexable

from semgraph._core.pairing import check_pairing
from semgraph.community.labels._reading import read_labels
from semgraph.community.labels._row_labels import RowLabels
from semgraph.evaluation._metrics import final_step

#: scikit-learn's scorers of these names need the same labels in ``y`` as in the classifier.
_LOSSES = {"neg_log_loss": log_loss, "neg_brier_score": brier_score_loss}


@dataclass(eq=False)
class LabelScorer:
    """What `label_scorer` returns."""

    scoring: str | Callable[..., float]

    def __call__(self, estimator: Any, X: Any, y: Any) -> float:
        check_pairing(X=X, y=y)
        check_consistent_length(X, y)
        unlabeled = getattr(final_step(estimator), "unlabeled", None)
        # Whether -1 could be a label was settled by the fit, which saw more rows.
        labels = read_labels(y, None if unlabeled == "auto" else unlabeled, RowLabels.blank())
        if not (rows := np.flatnonzero(labels.is_labelled)).size:
            raise ValueError("There is nothing to score: no row of y has a label.")
        X, y = (_safe_indexing(part, rows) for part in indexable(X, y))
        truth = y if labels.has_tags else labels.cells(rows)  # whose numbers are no objects
        if isinstance(self.scoring, str) and self.scoring in _LOSSES and not labels.has_tags:
            return -_loss(_LOSSES[self.scoring], estimator, X, truth)
        return float(get_scorer(self.scoring)(estimator, X, truth))


def _loss(measure: Callable[..., float], estimator: Any, X: Any, truth: np.ndarray) -> float:
    """Over the labels of both. One that the classifier has not met has the probability 0."""
    known = estimator.classes_
    names = pd.Index(known).append(pd.Index(truth)).unique()
    probabilities = np.pad(estimator.predict_proba(X), ((0, 0), (0, len(names) - len(known))))
    return float(measure(names.get_indexer(truth), probabilities, labels=np.arange(len(names))))


def label_scorer(scoring: str | Callable[..., float] = "accuracy") -> Callable[..., float]:
    """Make a ``scoring=`` argument that judges a classifier on the labelled rows alone.

    scikit-learn's own scorers refuse ``None`` and NaN, and count ``""`` as a label that is never
    predicted. This one skips all three, and the classifier's own ``unlabeled`` mark.

    Parameters
    ----------
    scoring : str or callable, default="accuracy"
        Any of scikit-learn's names for a scorer, such as ``"f1_macro"``, or a scorer. Tags need
        to be a matrix. With ``"neg_log_loss"`` and ``"neg_brier_score"``, a fold may lack some
        labels, and one that the classifier has not met counts as having the probability 0.

    Returns
    -------
    scorer : callable
        Takes ``(estimator, X, y)``.

    Examples
    --------
    >>> from semgraph import LeidenClassifier
    >>> from semgraph.evaluation import label_scorer
    >>> X, y = [[1, 0], [0, 1], [1, 0.1]], ["a", "b", None]
    >>> label_scorer("f1_macro")(LeidenClassifier().fit(X, y), X, y)
    1.0
    """
    get_scorer(scoring)  # a search would turn a misspelt name into a warning and NaN
    return LabelScorer(scoring)
