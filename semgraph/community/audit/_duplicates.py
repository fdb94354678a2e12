"""A bank's near-duplicates, with their ids, labels and texts."""

import pandas as pd

from semgraph.community._fitted_bank import FittedBank
from semgraph.graph._duplicates import find_duplicates


def list_duplicates(fitted: FittedBank, min_similarity: float) -> pd.DataFrame:
    """The table of ``near_duplicates``."""
    bank = fitted.bank
    rows, groups, similarities, kinds = find_duplicates(bank.index, bank.rows.texts, min_similarity)
    table = fitted.table(rows)
    table.insert(0, "group", groups)
    return table.assign(similarity=similarities, kind=kinds)
