"""Each student's total in a long table: a row of its own, or a column that repeats it."""

import numpy as np
import pandas as pd

from semgraph.io.attempts._cells import Cells
from semgraph.io.attempts.layout._totals import compare
from semgraph.io.tables._table import plain_name

_TOTAL_NAMES = {"total", "totalscore", "totalpoints", "totalmarks", "quiztotal", "testtotal"}


def are_total_rows(activities: pd.Series) -> np.ndarray:
    names = (name for name in activities.cat.categories.tolist() if not name[-1].isdigit())
    totals = [name for name in names if plain_name(name) in _TOTAL_NAMES]
    return activities.isin(totals).to_numpy() if totals else np.zeros(len(activities), bool)


def check_long_totals(log: pd.DataFrame, whole: Cells, at: dict[str, int]) -> tuple[list[int], str]:
    """Require that each student's marks add up to their total. Give its column, and say so.

    A total shows nothing if a student has several, or has tried a question again.
    """
    if (asked := whole.choices.names["total"]) is False or not {"student", "score"} <= at.keys():
        return [], ""
    table, is_total = whole.table, are_total_rows(whole[at["activity"]])
    columns = [table.find("total", asked)] if asked else table.matching(_TOTAL_NAMES, at.values())
    if not (columns := columns[:1]) and not is_total.any():
        return [], ""
    cells = whole.rows(whole.frame.index.isin(log.index) if columns else is_total)
    stated = pd.Series(cells.numbers(columns[0] if columns else at["score"]))
    stated = stated.groupby(cells.ids(at["student"]).to_numpy())
    totals = stated.first()
    has_retries = log.duplicated(["student", "activity"]).any()
    if has_retries or stated.nunique().max() > 1 or (columns and totals.nunique() < 2):
        return [], ""
    sums = log.groupby("student")["score"].sum(min_count=1).reindex(totals.index)
    name = table.header[columns[0]] if columns else cells[at["activity"]].iloc[0]
    if (is_off := compare(sums.to_numpy()[:, None], totals.to_numpy()).is_off).any():
        raise ValueError(
            f"The marks do not add up to {name!r} for {is_off.sum():,} of {len(is_off):,} "
            f"students. Those of {totals.index[is_off][0]!r} make {sums[is_off].iloc[0]:g}, and "
            f"the total is {totals[is_off].iloc[0]:g}. Name the column of marks with score=. If "
            "the marks are right and the totals were changed, pass total=False."
        )
    return columns, f"The marks add up to {name!r}."
