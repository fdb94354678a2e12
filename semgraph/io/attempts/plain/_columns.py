"""The columns of a wide table that say who a student is, and when and what they sat."""

from dataclasses import replace

import numpy as np

from semgraph.io.attempts._cells import Cells, is_stamp, share
from semgraph.io.attempts._families import numbered_series
from semgraph.io.attempts._names import FULL_NAMES, QUIZ_NAMES, USUAL, is_half_a_name, name_columns
from semgraph.io.attempts.plain._headers import kind_of
from semgraph.io.tables._table import Usual

ROW_NUMBERS = ("", "no", "number", "row", "index", "unnamed0")
_OTHER_IDS = "sid idnumber studentno candidate candidatenumber registration rollno rollnumber login"
_ROLES: Usual = {
    "student": (*USUAL["student"][:2], "id", *USUAL["student"][2:], _OTHER_IDS),
    "time": USUAL["time"][:5],
    "group": USUAL["group"],
    "version": (*USUAL["version"], " ".join(sorted(QUIZ_NAMES)), "form"),
}
_IDS = set(" ".join(_ROLES["student"][1:]).split()) - FULL_NAMES
_LARGEST_USUAL_MARK = 100


def usual_columns(cells: Cells, questions: set[int]) -> dict[str, list[int]]:
    """The columns by role, as their headers name them. The user's ``questions`` have none."""
    header = ["" if i in questions else name for i, name in enumerate(cells.table.header)]
    table, names = replace(cells.table, header=header), cells.choices.names
    # Of several columns that could be the group or the version, the first is taken.
    asked = {role: names[role] for role in _ROLES if role in ("student", "time") or names[role]}
    found = table.find_all(_ROLES, asked)
    if "time" in found and not names["time"] and _has_marks(cells, found["time"]):
        del found["time"]  # a question on dates
    if "version" in found and not names["version"] and not _has_versions(cells, found["version"]):
        del found["version"]
    if "student" in found and not names["student"] and is_half_a_name(table, found["student"]):
        del found["student"]
    at = {role: [i] for role, i in found.items()}
    at["name"] = name_columns(table, found.values())
    if "student" in found and table.plain_header[found["student"]] in ("student", *FULL_NAMES):
        at["detail"] = table.matching(_IDS)[:1]
    elif "student" not in found and not at["name"] and names["student"] is None:
        at["student"] = _unnamed_students(cells, {*questions, *found.values()})
    return {role: columns for role, columns in at.items() if columns}


def _has_marks(cells: Cells, position: int) -> bool:
    numbers = cells.numbers(position)
    return bool((numbers == 0).any() and np.nanmax(numbers) <= _LARGEST_USUAL_MARK)


def _has_versions(cells: Cells, position: int) -> bool:
    """A column named Quiz or Exam may hold marks instead, and one named Form a class such as 7B."""
    name = cells.table.plain_header[position]
    if name in QUIZ_NAMES:
        return not _has_marks(cells, position) and cells[position].nunique() <= len(cells.frame) / 2
    return name != "form" or share(cells[position], lambda cell: len(cell) == 1) == 1


def _unnamed_students(cells: Cells, taken: set[int]) -> list[int]:
    """A column of row numbers, or one of texts that stands first or differs between students."""
    table = cells.table
    free = [i for i in cells.frame if i not in taken and cells[i].notna().any()]
    if free and table.plain_header[free[0]] in ROW_NUMBERS:
        return free[:1]
    series = set(numbered_series(dict(enumerate(table.header))))
    for i in free:
        is_distinct = cells[i].nunique() > len(cells.frame) / 2 and not cells[i].hasnans
        may_name = (
            (i == free[0] or is_distinct) and i not in series and not kind_of(table.header[i])
        )
        if may_name and not cells.is_numeric(i) and not share(cells[i], is_stamp) > 0.5:
            return [i]
    return []
