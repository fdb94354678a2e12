"""Moodle's grades report of a quiz. Its headers are translated, so it is read by its shape.

The columns are the student's names and ids, the attempt's state, its start, its end and its
duration, then the grade ("Grade/9.00") and each question's mark ("Q. 1 /1.00").
"""

import re
from collections.abc import Callable

import numpy as np
import pandas as pd

from semgraph.io.attempts._cells import (
    NUMBER,
    Cells,
    Choices,
    as_strings,
    header_number,
    is_empty,
    is_stamp,
    share,
    stack,
)
from semgraph.io.tables._table import Table, map_distinct
from semgraph.logs._scores import read_scores

_OUT_OF = re.compile(rf"(.*)/\s*({NUMBER})")


def is_moodle_grades(table: Table) -> bool:
    """Whether there is a grade out of some maximum, and an attempt's start and end before it."""
    out_of = [found[1] for found in map(_OUT_OF.fullmatch, table.header) if found]
    has_grade = any(not re.search(r"\d", name) for name in out_of)
    n_stamps = max((sum(map(is_stamp, row)) for row in table.head), default=0) if has_grade else 0
    if n_stamps == 1:  # sorted by state, a report may open with many attempts that have no end
        n_stamps = sum(share(column, is_stamp) > 0.5 for _, column in table.cells().items())
    return n_stamps >= 2


def read_moodle_grades(table: Table, choices: Choices) -> pd.DataFrame:
    choices.allow_only(("student", "time"), "Moodle's grades report")
    cells = Cells(table, table.cells(), choices)
    out_of = {i: m for i, name in enumerate(table.header) if (m := _OUT_OF.fullmatch(name))}
    grade = next(i for i, found in out_of.items() if not re.search(r"\d", found[1]))
    # A question that is worth nothing has a dash in every row.
    questions = {i: m for i, m in out_of.items() if i != grade and header_number(m[2]) > 0}
    if not questions:
        raise ValueError(
            "This Moodle report has no mark for each question. Download the quiz's Grades report "
            "with 'Marks for each question' set to Yes."
        )
    stamps = cells.stamp_columns(range(len(table.header)))
    if len(stamps) < 2:
        raise ValueError(
            "In this Moodle report, the columns of the attempts' starts and ends do not hold "
            "dates. Download it again, or pass questions= with the columns of marks."
        )
    start, end, *_ = sorted(stamps, key=lambda i: -_passes(cells[i], is_stamp).sum())
    # The averages at the foot, and students who made no attempt, have no start.
    cells = cells.rows(_passes(cells[start], is_stamp))
    is_finished = _passes(cells[end], is_stamp)

    at = table.find_all({"student": (), "time": ()}, choices.names)
    people = {
        "student": cells.ids(at["student"]) if "student" in at else _students(cells, start - 1),
        "timestamp": cells.stamps(cells[at.get("time", start)]),
        "name": as_strings(cells.joined([0, 1], " ")),
    }
    # In place of a mark, a cell may say "Requires grading" in the site's language.
    marks = [cells[i].where(_passes(cells[i], _is_mark) & is_finished) for i in questions]
    scores = np.column_stack([read_scores(cells.respelt(c), choices.missing) for c in marks])
    activities = [" ".join(found[1].split()) for found in questions.values()]
    maxima = [header_number(found[2]) for found in questions.values()]
    return stack(people, activities, scores, maxima, np.ones(scores.shape, bool))


def _is_mark(cell: str) -> bool:
    return bool(re.search(r"\d", cell))


def _passes(column: pd.Series, test: Callable[[str], bool]) -> np.ndarray:
    return map_distinct(column, test).to_numpy(bool)


def _students(cells: Cells, state: int) -> pd.Series:
    """Email addresses, or else names, with a further id where two students share a name."""
    identity = range(max(state, 1))
    names = cells.joined(list(identity[:2]), " ")
    emails = [i for i in range(len(cells.table.header)) if share(cells[i], _is_email) > 0.5]
    if emails:
        column = cells[emails[0]].astype(object)
        ids = column.where(_passes(column, _is_email), names)
    else:
        filled = [i for i in identity[2:] if _passes(cells[i], lambda c: not is_empty(c)).any()]
        full = cells.joined([*identity[:2], *filled], " ")
        ids = full if full.nunique() > names.nunique() else names
    return as_strings(ids.fillna(cells.row_names()))


def _is_email(cell: str) -> bool:
    return "@" in cell and " " not in cell
