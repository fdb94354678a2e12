"""Arguments are paired by position, as in scikit-learn. This notices when pandas disagrees."""

import warnings
from itertools import combinations
from typing import Any

import pandas as pd

from semgraph._core.exceptions import DataWarning


def check_pairing(**arguments: Any) -> None:
    """Warn if two pandas arguments have the same index labels in different orders.

    It cannot be an error, because ``permutation_test_score`` shuffles ``y`` with its index.
    """
    indexes = {
        name: value if isinstance(value, pd.Index) else value.index
        for name, value in arguments.items()
        if isinstance(value, pd.Series | pd.DataFrame | pd.Index)
    }
    for (first, ours), (second, theirs) in combinations(indexes.items(), 2):
        if _is_reordered(ours, theirs):
            warnings.warn(
                f"{first} and {second} are paired by position, but their indexes are in different "
                f"orders. If the index says which rows belong together, put both in one order.",
                DataWarning,
                stacklevel=3,
            )
            return


def _is_reordered(ours: pd.Index, theirs: pd.Index) -> bool:
    if len(ours) != len(theirs) or ours.equals(theirs):
        return False
    return ours.value_counts(dropna=False).to_dict() == theirs.value_counts(dropna=False).to_dict()
