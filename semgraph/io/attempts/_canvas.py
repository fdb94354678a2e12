"""Canvas's student analysis of a classic quiz.

After the student's name, ids, section and time of submission, each question has a column of
answers, headed by its id and text, and a column of points, headed by the points possible.
"""

import re
from collections import Counter
from dataclasses import dataclass

import numpy as np
import pandas as pd

from semgraph._core.exceptions import warn
from semgraph.io.attempts._cells import NUMBER, Cells, Choices, as_strings, header_number, stack
from semgraph.io.tables._table import Table

_QUESTION = re.compile(r"(\d+):(?:\s(.*))?", re.DOTALL)
_MOST_ANONYMOUS_COLUMNS = 3  # section, section_id and section_sis_id come before the stamp


@dataclass(frozen=True)
class CanvasQuestion:
    id: str
    text: str
    points_column: int
    max_score: float


def canvas_questions(header: list[str]) -> list[CanvasQuestion]:
    """The questions in a header, or none if it is not Canvas's."""
    header = _without_counters(header)
    asked = {i: m for i, name in enumerate(header[:-1], 1) if (m := _QUESTION.fullmatch(name))}
    unmarked = [i for i in asked if not re.fullmatch(NUMBER, header[i])]
    if len(unmarked) == len(asked):
        return []
    if unmarked:
        raise ValueError(
            f"In Canvas's student analysis, the column after {header[unmarked[0] - 1][:40]!r} must "
            f"be headed by its points, not by {header[unmarked[0]][:40]!r}. Download it again."
        )
    return [
        CanvasQuestion(found[1], (found[2] or "").strip(), i, header_number(header[i]))
        for i, found in asked.items()
    ]


def _without_counters(header: list[str]) -> list[str]:
    """Undo pandas' renaming of repeated headers, which turns 1, 1, 1 into 1, 1.1, 1.2."""
    seen: Counter[str] = Counter()
    names = []
    for name in header:
        first, _, counter = name.rpartition(".")
        names.append(first if first and seen[first] and counter == str(seen[first]) else name)
        seen[names[-1]] += 1
    return names


def read_canvas(table: Table, choices: Choices) -> pd.DataFrame:
    choices.allow_only(("student", "time"), "Canvas's student analysis")
    cells = Cells(table, table.cells(), choices)
    questions = canvas_questions(table.header)
    if (restored := _without_counters(table.header)) != table.header:
        old, new = next(p for p in zip(table.header, restored, strict=True) if p[0] != p[1])
        warn(
            f"Headers such as {old!r} were read as {new!r}, since pandas numbers repeated headers "
            "in this way. If those are the real points, read the file as Canvas wrote it."
        )
    submitted = cells.stamp_columns(range(questions[0].points_column - 1))
    at = table.find_all({"student": ("id",), "time": ()}, choices.names)
    if submitted:
        cells = cells.rows(cells[submitted[0]].notna())  # a total that someone added has none
        at.setdefault("time", submitted[0])
        if submitted[0] > _MOST_ANONYMOUS_COLUMNS:
            at.setdefault("student", 1)  # the header may be translated
    # An anonymous quiz has no ids, and a student who was not signed in has none.
    students = cells[at["student"]].astype(object) if "student" in at else cells.row_names()
    people = {"student": as_strings(students.fillna(cells.row_names()))}
    if "student" in at:
        people["name"] = as_strings(cells[0])
    if "time" in at:
        people["timestamp"] = cells.stamps(cells[at["time"]])
    if not (questions := [question for question in questions if question.max_score > 0]):
        raise ValueError(
            "No question of this Canvas quiz is worth any points, so none has a score."
        )
    scores = np.column_stack([cells.scores(question.points_column) for question in questions])
    activities, maxima = [q.id for q in questions], [q.max_score for q in questions]
    # A student has no points for a question that the quiz did not draw for them.
    return stack(people, activities, scores, maxima, ~np.isnan(scores))
