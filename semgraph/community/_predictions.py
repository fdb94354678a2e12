"""A bank's predictions, at the level that was asked for and in the form that ``y`` had."""

from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from semgraph._core.arrays import row_blocks
from semgraph._core.labels import check_length
from semgraph.community._beliefs import believe
from semgraph.community._fitted_bank import FittedBank
from semgraph.community.labels._calibration import diluted
from semgraph.community.labels._paths import Level
from semgraph.community.labels._row_labels import MATRICES, RowLabels
from semgraph.text._vectors import BLOCK_ROWS, Vectors


def predict_probabilities(fitted: FittedBank, cut: Level | None, vectors: Vectors) -> np.ndarray:
    """One column per class, or per name of the ``cut``."""
    labels, beliefs = fitted.row_labels, believe(fitted, vectors)
    probabilities = beliefs.probabilities
    if fitted.reach is not None and not labels.has_tags:
        probabilities = diluted(probabilities, beliefs.reach, fitted.labelled()[1].weights > 0)
    if cut is None:
        return probabilities[:, labels.order]
    return cut.combine(probabilities, np.maximum if labels.has_tags else np.add)


def predict_labels(fitted: FittedBank, cut: Level | None, vectors: Vectors) -> np.ndarray:
    """One label, collection of tags, or row of an indicator matrix per vector."""
    labels, model = fitted.labelled()
    chosen = model.judge(fitted.scores(vectors), labels).chosen
    if cut is None:
        chosen, classes = chosen[:, labels.order], labels.ordered_classes
    else:
        chosen, classes = cut.combine(chosen, np.logical_or), cut.names
    return chosen.astype(np.int64) if labels.form in MATRICES else labels.cells_of(chosen, classes)


def in_given_form(predicted: np.ndarray, labels: RowLabels, cut: Level | None, X: Any) -> Any:
    """The rows from `predict_labels`, in the container that suits their form."""
    if labels.form == "frame":
        index = X.index if isinstance(X, pd.Series | pd.DataFrame) else None
        return pd.DataFrame(predicted, index, labels.ordered_classes if cut is None else cut.names)
    if labels.form == "sparse":
        return sparse.csr_array(predicted)
    return predicted.tolist() if labels.has_tags and predicted.ndim == 1 else predicted


def accuracy(fitted: FittedBank, vectors: Vectors, truth: RowLabels, weights: Any) -> float:
    """The share of the labelled rows whose labels are all chosen, and no others."""
    labels, model = fitted.labelled()
    n_rows = vectors.shape[0]
    check_length(truth.is_labelled, n_rows, "y")
    if not truth.is_labelled.any():
        raise ValueError("There is nothing to score: no row of y has a label.")
    expected = RowLabels.blank().declaring(labels.classes).extended(truth)
    by_row = expected.counts(np.arange(n_rows))
    known = by_row[:, np.searchsorted(expected.classes, labels.classes)]
    is_right = known.sum(axis=1) == by_row.sum(axis=1)
    for rows in row_blocks(n_rows, BLOCK_ROWS):
        chosen = model.judge(fitted.scores(vectors[rows]), labels).chosen
        is_right[rows] &= (chosen == known[rows].toarray()).all(axis=1)
    weights = np.ones(n_rows) if weights is None else np.asarray(weights, float)
    check_length(weights, n_rows, "sample_weight")
    return float(np.average(is_right, weights=weights * truth.is_labelled))
