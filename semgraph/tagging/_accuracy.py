"""An estimate of how many suggestions are right."""

from copy import copy
from enum import Enum, auto
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.stats import binom

from semgraph.community import LeidenClassifier
from semgraph.tagging._bank import BankToTag
from semgraph.tagging._order import order_helps

#: With fewer labelled questions, the confidences rest on a prior belief more than on this bank.
MIN_LABELLED = 20
#: The lone share is that of the given labels which no other row has. It estimates how much of the
#: bank has labels that are still unseen (Good and Turing). On training rows of six banks, mean
#: confidence was too high at middling shares, which these discounts make up for.
_LONE_SHARES, _DISCOUNTS = (0, 0.4, 0.7), (0, 0.1, 0)
#: It was off by up to 0.33 above this lone share, or this product of that and the mean confidence.
_MOST_LONE, _MOST_AT_STAKE = 0.9, 0.16
#: There is no estimate if the labels do not reach this share of the unlabelled questions, ...
_MOST_UNREACHED = 0.15
#: ... or if this share of them is in bunches. Mean confidence was then up to 0.38 too high.
_MOST_BUNCHED = 0.25
#: A question is in a bunch if chance gives it so many labelled neighbours this rarely.
_RARE = 0.001
_N_FOLDS = 5
#: This many hidden labels give an accuracy with a standard error of 0.016 at most.
_ENOUGH_HIDDEN = 1000


class Accuracy(NamedTuple):
    """The ``share`` right of ``n_rows``, which are unlabelled or else had their labels hidden."""

    share: float
    n_rows: int
    were_hidden: bool


class NoEstimate(Enum):
    """Why the confidences cannot be taken for an estimate."""

    FEW_LABELS = auto()
    UNSEEN_LABELS = auto()
    UNREACHED = auto()
    BUNCHED = auto()


def estimate_accuracy(
    clf: LeidenClassifier,
    bank: BankToTag,
    confidence: pd.Series,
    unreached: float,
    groups: pd.Series,
) -> Accuracy | NoEstimate:
    """The mean confidence of the unlabelled rows, or cross-validation if there are none.

    Cross-validation would mislead while labelling goes on: the labelled rows were chosen for being
    hard and unlike each other.
    """
    is_labelled = bank.is_labelled
    if groups[is_labelled].nunique() < MIN_LABELLED or len(clf.classes_) < 2:
        return NoEstimate.FEW_LABELS
    lone_share = np.count_nonzero(clf.class_counts_ == 1) / clf.class_counts_.sum()
    if is_labelled.all():
        return (
            NoEstimate.FEW_LABELS if lone_share > _MOST_LONE else _cross_validate(clf, bank, groups)
        )
    if unreached > _MOST_UNREACHED:
        return NoEstimate.UNREACHED
    share = float(confidence[~is_labelled].mean())
    if not (clf.in_order and order_helps(clf)):  # where one label for a section is enough
        if lone_share > _MOST_LONE:
            return NoEstimate.FEW_LABELS
        if _are_bunched(clf, is_labelled):
            return NoEstimate.BUNCHED
        if lone_share * share > _MOST_AT_STAKE:
            return NoEstimate.UNSEEN_LABELS
        share *= 1 - float(np.interp(lone_share, _LONE_SHARES, _DISCOUNTS))
    return Accuracy(share, int((~is_labelled).sum()), False)


def _are_bunched(clf: LeidenClassifier, is_labelled: pd.Series) -> bool:
    """Whether many labels are together in the graph, or in one stretch of an ordered file."""
    links = clf.graph_[is_labelled.to_numpy()] != 0
    by_chance = binom.isf(_RARE, links.getnnz(axis=1), is_labelled.mean())
    in_graph = np.count_nonzero(links @ is_labelled.to_numpy(int) > by_chance)
    in_file = is_labelled.groupby((~is_labelled).cumsum()).sum().max()
    return max(in_graph, in_file * order_helps(clf)) > _MOST_BUNCHED * is_labelled.sum()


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
