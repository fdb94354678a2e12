"""An estimate of how many suggestions are right."""

from copy import copy
from typing import NamedTuple

import numpy as np
import pandas as pd

from semgraph.community import LeidenClassifier
from semgraph.tagging._bank import BankToTag

#: With fewer labelled questions, the confidences rest on a prior belief more than on this bank.
MIN_LABELLED = 20
#: The lone share is that of the given labels which no other row has. It estimates how much of the
#: bank has labels that are still unseen (Good and Turing). On training rows of five banks, mean
#: confidence was up to 0.13 too high at middling shares, and with these discounts within 0.07.
_LONE_SHARES, _DISCOUNTS = (0, 0.4, 0.7), (0, 0.1, 0)
#: Above this share, mean confidence was off by as much as 0.33.
_MOST_LONE = 0.9
_N_FOLDS = 5
#: This many hidden labels give an accuracy with a standard error of 0.016 at most.
_ENOUGH_HIDDEN = 1000


class Accuracy(NamedTuple):
    """The ``share`` right of ``n_rows``, which are unlabelled or else had their labels hidden."""

    share: float
    n_rows: int
    were_hidden: bool


def estimate_accuracy(
    clf: LeidenClassifier, bank: BankToTag, confidence: pd.Series, groups: pd.Series
) -> Accuracy | None:
    """The mean confidence of the unlabelled rows, or cross-validation if there are none.

    Cross-validation would mislead while labelling goes on: the labelled rows were chosen for being
    hard and unlike each other. It is ``None`` if there are too few labels to tell.
    """
    is_labelled = bank.is_labelled
    if groups[is_labelled].nunique() < MIN_LABELLED or len(clf.classes_) < 2:
        return None
    lone_share = np.count_nonzero(clf.class_counts_ == 1) / clf.class_counts_.sum()
    if lone_share > _MOST_LONE:
        return None
    if is_labelled.all():
        return _cross_validate(clf, bank, groups)
    share = confidence[~is_labelled].mean() * (1 - np.interp(lone_share, _LONE_SHARES, _DISCOUNTS))
    return Accuracy(float(share), int((~is_labelled).sum()), False)


def _cross_validate(clf: LeidenClassifier, bank: BankToTag, groups: pd.Series) -> Accuracy:
    """Hide a fifth of the labels at a time. Duplicates share a group, and are hidden together."""
    codes, distinct = pd.factorize(groups)
    folds = np.random.default_rng(0).permutation(len(distinct))[codes] % _N_FOLDS
    texts, labels = bank.questions[["text", "options"]], clf.to_frame()["label"]
    n_right, n_hidden = 0.0, 0
    for fold in range(_N_FOLDS):
        if n_hidden < _ENOUGH_HIDDEN:
            rows = np.flatnonzero(folds == fold)
            blind = copy(clf).relabel(rows, [None] * len(rows))
            n_right += len(rows) * blind.score(texts.iloc[rows], labels[rows])
            n_hidden += len(rows)
    return Accuracy(n_right / n_hidden, n_hidden, True)
