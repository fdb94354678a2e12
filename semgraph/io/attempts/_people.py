"""Whose attempt each row of a table is, and when it was made."""

import numpy as np
import pandas as pd

from semgraph._core.exceptions import warn
from semgraph.io.attempts._cells import Cells, as_strings, is_filled
from semgraph.io.attempts._layout import Layout


def describe_rows(layout: Layout, has_answers: np.ndarray) -> dict[str, pd.Series]:
    """``student`` and ``sitting``, and if the table has them, ``name``, ``group`` and stamps."""
    cells, at = layout.rows.students, layout.at
    people = {"student": _students(layout)}
    if "name" in at:
        people["name"] = as_strings(cells.joined(at["name"], " "))
    if "group" in at:
        people["group"] = as_strings(cells[at["group"][0]])
    # A table with one row per answer shows its sittings only by their stamps.
    sitting = [people["student"], *(cells[i] for i in at.get("time", []))]
    numbers = pd.MultiIndex.from_arrays(sitting).factorize()[0] if layout.is_long else None
    people["sitting"] = pd.Series(range(len(cells.frame)) if numbers is None else numbers)
    is_first = has_answers & ~people["sitting"].duplicated().to_numpy()
    is_repeat = people["student"][is_first].duplicated()
    if "time" in at and (stamps := _stamps(layout, has_answers, is_repeat.any())) is not None:
        people["timestamp"] = stamps
    has_attempts = "time" in at or "version" in at or cells.table.matching({"attempt"})
    if is_repeat.any() and not has_attempts and "time" not in layout.platform.columns:
        row = is_repeat.idxmax()
        warn(
            f"Row {row} repeats the student {people['student'][row]!r} ({is_repeat.sum()} in all), "
            "and was read as their further attempt. If they are different people, pass student= "
            "with a column of ids, or student=False."
        )
    return people


def _students(layout: Layout) -> pd.Series:
    """The first id that a row has, or else its name, or else its place."""
    cells, at, index = layout.rows.students, layout.at, layout.rows.students.frame.index
    if cells.choices.names["student"] is False or not ("student" in at or "name" in at):
        return pd.Series([str(i) for i in range(len(index))], index)
    ids = pd.Series(None, index, object)
    for i in at.get("student", []):
        is_id = cells[i] != layout.platform.no_id
        # A platform has no student called NA, but a teacher's table may have.
        is_id &= is_filled(cells[i]) if layout.platform.is_known else True
        ids = ids.where(ids.notna(), as_strings(cells[i].where(is_id)).astype(object))
    if ids.hasnans and "name" in at:
        parts = at["name"] if layout.platform.is_known else sorted(at["name"])  # as written
        ids = ids.where(ids.notna(), cells.joined(parts, " "))
    if "detail" in at:
        ids = _with_details(cells, ids, at["detail"])
    places = pd.Series([f"row {row}" for row in index[ids.isna()]], index[ids.isna()], object)
    return as_strings(ids.fillna(places))


def _with_details(cells: Cells, ids: pd.Series, positions: list[int]) -> pd.Series:
    """With further cells, if they show that some students share a name."""
    if not (positions := [i for i in positions if is_filled(cells[i]).any()]):
        return ids
    full = (ids + " " + cells.joined(positions, " ").fillna("")).str.strip()
    return full if full.nunique() > ids.nunique() else ids


def _stamps(layout: Layout, has_answers: np.ndarray, is_needed: bool) -> pd.Series | None:
    """A platform's stamps only put a student's attempts in order, so one attempt needs none."""
    cells = layout.rows.students
    column = cells[layout.at["time"][0]].where(has_answers)
    if not layout.platform.is_known:
        return cells.stamps(column)
    try:
        return cells.dates(column.where(is_filled(column)))
    except ValueError as error:
        if is_needed or cells.choices.time_format or cells.choices.names["time"]:
            raise
        warn(f"The stamps were left out, as no student has two attempts to put in order. {error}")
        return None
