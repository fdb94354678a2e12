"""Whose attempt each row of a table is, and when it was made."""

import re

import numpy as np
import pandas as pd

from semgraph._core.cells import BLANKS
from semgraph._core.exceptions import warn
from semgraph.io.attempts._cells import Cells, as_strings, is_filled
from semgraph.io.attempts._names import ATTEMPT_NAMES, FULL_NAMES
from semgraph.io.attempts.layout._layout import Layout
from semgraph.io.tables._table import Names, plain_name

#: The id of a student who has none, which means nothing in another file.
ROW_ID = "row {}"
#: A long number as a spreadsheet shortens it, such as 1.23457E+11.
_ROUNDED_ID = re.compile(r"\d(?:[.,]\d+)?E\+\d\d")


def describe_rows(layout: Layout, has_answers: np.ndarray) -> dict[str, pd.Series]:
    """``student`` and ``sitting``, and whichever of the other columns of a log the table has."""
    cells, at = layout.rows.students, layout.at
    people = {"student": _students(layout)}
    if "name" in at:
        people["name"] = as_strings(cells.joined(at["name"], " "))
    if "group" in at:
        people["group"] = as_strings(cells[at["group"][0]])
    if turns := cells.table.matching(ATTEMPT_NAMES):
        people["turn"] = pd.Series(cells.numbers(turns[0]))
    people["sitting"] = pd.Series(range(len(cells.frame)))
    if layout.is_long:
        told = [i for role in ("student", "name", "time") for i in at.get(role, [])]
        people["sitting"] = pd.Series(cells.distinct(told + turns)[0])
    students = people["student"][has_answers & ~people["sitting"].duplicated().to_numpy()]
    is_repeat = students.duplicated()
    if "time" in at and (stamps := _stamps(layout, has_answers, is_repeat.any())) is not None:
        people["timestamp"] = stamps
    expects_repeats = turns or {"time", "version"} & {*at, *layout.platform.columns}
    if is_repeat.any() and not expects_repeats:
        if "group" in at:
            check_one_person(students, people["group"][students.index], cells.choices.names)
        _check_repeats(layout, students[is_repeat])
    return people


def _check_repeats(layout: Layout, repeats: pd.Series) -> None:
    """An id that comes again is one student's, but a name may be two students'."""
    cells, at = layout.rows.students, layout.at
    problem = (
        f"Row {repeats.index[0]} repeats the student {repeats.iloc[0]!r} ({len(repeats)} in all)"
    )
    who = [*at.get("student", []), *at.get("detail", [])]
    has_ids = any(cells.table.plain_header[i] not in FULL_NAMES for i in who)
    if has_ids or cells.choices.names["student"]:
        warn(
            f"{problem}, and was read as their further attempt. If they are different people, "
            "pass student= with a column of ids, or student=False."
        )
        return
    name, *other_halves = (cells.table.header[i] for i in who or at["name"])
    by_name = "" if other_halves else f"pass student={name!r}, or "  # a half would join others
    raise ValueError(
        f"{problem}, and a name does not show who is who. If they are different people, add a "
        f"column of ids, or pass student=False. If they are one, {by_name}number the tries in a "
        "column 'Attempt'."
    )


def check_not_rounded(log: pd.DataFrame, names: Names) -> None:
    """Ids that a spreadsheet has rounded to one number look like one id with further tries."""
    for role in ("student", "activity"):
        if not (rounded := list(filter(_ROUNDED_ID.fullmatch, log[role].unique().tolist()))):
            continue
        problem = (
            f"Ids such as {rounded[0]!r} look like long numbers that a spreadsheet has rounded, so "
            "different ids may have become one. Export the file again, and read it as it comes."
        )
        theirs = log[log[role].isin(rounded)]
        if not names[role] and theirs.duplicated(["student", "activity"]).any():
            raise ValueError(
                f"{problem} Or pass {role}= with another column, or with this one if it is right."
            )
        warn(problem)


def check_one_person(students: pd.Series, details: pd.Series, names: Names) -> None:
    """Ask about an id that comes with two names, or two classes. An address is one person's."""
    if names["student"]:
        return
    pairs = pd.DataFrame({"id": students.array, "detail": details.array}).dropna().drop_duplicates()
    pairs = pairs[pairs["id"].duplicated(keep=False) & ~pairs["id"].str.contains("@")]
    pairs = pairs[~pairs.assign(detail=pairs["detail"].map(plain_name)).duplicated()]
    if (is_second := pairs["id"].duplicated()).any():
        student = pairs["id"][is_second].iloc[0]
        one, other, *_ = pairs["detail"][pairs["id"] == student]
        raise ValueError(
            f"The student {student!r} comes with both {one!r} and {other!r}. If they are two "
            "people, give each their own id, or pass student= with a column that tells them apart. "
            "If they are one, pass student= with this column."
        )


def in_order_of_attempts(log: pd.DataFrame) -> pd.DataFrame:
    """Without stamps, the rows' order says which try came first, so it follows their numbers."""
    if "turn" not in log or "timestamp" in log or log["turn"].nunique() < 2:
        return log
    is_earlier = log.groupby(["student", "activity"], sort=False)["turn"].diff() < 0
    return log.sort_values("turn", kind="stable") if is_earlier.any() else log


def _students(layout: Layout) -> pd.Series:
    """The first id that a row has, or else its name, or else its place."""
    at, index = layout.at, layout.rows.students.frame.index
    if layout.rows.students.choices.names["student"] is False or not {"student", "name"} & {*at}:
        return pd.Series([str(i) for i in range(len(index))], index)
    told = [i for role in ("student", "name", "detail") for i in at.get(role, [])]
    codes, cells = layout.rows.students.distinct(told)
    ids = pd.Series(None, cells.frame.index, object)
    for i in at.get("student", []):
        is_id = ~cells[i].isin([*BLANKS, layout.platform.no_id])
        # A platform has no student called NA, but a teacher's table may have.
        is_id &= is_filled(cells[i]) if layout.platform.is_known else True
        ids = ids.where(ids.notna(), as_strings(cells[i].where(is_id)).astype(object))
    if ids.hasnans and "name" in at:
        parts = at["name"] if layout.platform.is_known else sorted(at["name"])  # as written
        ids = ids.where(ids.notna(), cells.joined(parts, " "))
    if "detail" in at:
        ids = _with_details(cells, ids, at["detail"])
    students = pd.Series(ids.infer_objects().array.take(codes), index)
    if ids.hasnans:
        places = pd.Series(list(map(ROW_ID.format, index)), index)
        students = places.where(students.isna(), students).infer_objects()
    return students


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
