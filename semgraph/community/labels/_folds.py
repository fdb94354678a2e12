"""Which examples are left out together, to see how a read-out does on new rows."""

import numpy as np
import pandas as pd
from scipy import sparse

from semgraph.community.labels._examples import commonest_labels

_MOST_FOLDS = 10
#: A fold costs the cube of its size.
_LARGEST_FOLD = 200


def deal_folds(
    counts: sparse.csr_array, groups: np.ndarray, at_most: int | None = None
) -> list[np.ndarray]:
    """Positions of examples, fold by fold, from their labels. Equal ``groups`` stay together.

    Each label is spread evenly over the folds. Leaving out one example at a time would instead
    weaken its own label alone, and with two or three rows per label make the model look useless.
    With ``at_most``, about that many examples are dealt.
    """
    if not len(groups):
        return []
    label_of = commonest_labels(counts)[: len(groups)]
    # A label that is all one group is only tight. Its examples are all there is to judge it by.
    is_tight = pd.Series(groups).groupby(label_of).transform("nunique").to_numpy() == 1
    groups = np.where(is_tight, -1 - np.arange(len(groups)), groups)
    _, first, group = np.unique(groups, return_index=True, return_inverse=True)
    stride = max(1, round(len(groups) / (at_most or len(groups))))
    dealt = np.arange(0, len(first), stride)
    labels = label_of[first[dealt]]
    n_folds = max(
        int(np.clip(np.bincount(labels).max(), 2, _MOST_FOLDS)),
        -(-len(groups) // stride // _LARGEST_FOLD),
    )
    fold_of_group = np.full(len(first), -1)
    fold_of_group[dealt[np.argsort(labels, kind="stable")]] = np.arange(len(dealt)) % n_folds
    fold = fold_of_group[group]
    order = np.argsort(fold, kind="stable")[np.count_nonzero(fold < 0) :]
    return np.split(order, np.flatnonzero(np.diff(fold[order])) + 1)
