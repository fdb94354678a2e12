"""Arguments are paired by position, as in scikit-learn. This notices when pandas disagrees."""

from itertools import combinations
from typing import Any

import numpy as np
import pandas as pd

from semgraph._core.exceptions import warn


def check_pairing(**arguments: Any) -> None:
    """Warn if two pandas arguments have the same index labels in different orders.

    It cannot be an error, because ``permutation_test_score`` shuffles ``y`` with its index. An
    argument that is itself an Index, such as ``ids=table.index``, is compared with the indexes
    of the same name. Arguments that are not pandas' are passed over.
    """
    tables = {
        name: value
        for name, value in arguments.items()
        if isinstance(value, pd.Series | pd.DataFrame | pd.Index)
    }
    for first, second in combinations(tables, 2):
        if _are_reordered(tables[first], tables[second]):
            warn(
                f"{first} and {second} are paired by position, but their indexes are in different "
                "orders. If the index says which rows belong together, put both in one order."
            )
            return


def _are_reordered(*tables: Any) -> bool:
    ours, theirs = (getattr(table, "index", table) for table in tables)
    if len(ours) != len(theirs) or ours.nlevels != theirs.nlevels or ours.equals(theirs):
        return False
    if any(isinstance(table, pd.Index) for table in tables) and ours.names != theirs.names:
        return False
    if ours.nlevels > 1:  # which pandas would otherwise compare as tuples
        ours, theirs = (pd.Index(pd.util.hash_pandas_object(index)) for index in (ours, theirs))
    codes, _ = ours.append(theirs).factorize(use_na_sentinel=False)
    first, second = codes.reshape(2, -1)
    if np.array_equal(first, second):  # equal labels, in types that pandas calls unequal
        return False
    return np.array_equal(np.bincount(first), np.bincount(second))
