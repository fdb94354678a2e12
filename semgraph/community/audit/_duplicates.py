"""A bank's near-duplicates, with their ids, labels and texts."""

import pandas as pd

from semgraph.community._fitted_bank import FittedBank
from semgraph.graph._duplicates import find_duplicates


def list_duplicates(fitted: FittedBank, min_similarity: float) -> pd.DataFrame:
    """The table of ``near_duplicates``."""
    found = find_duplicates(fitted.bank.index, fitted.bank.rows.texts, min_similarity)
    rows, found = fitted.table(found.index.to_numpy()), found.reset_index(drop=True)
    return pd.concat([found.pop("group"), rows, found], axis=1)
