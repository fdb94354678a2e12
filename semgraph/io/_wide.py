"""A wide table, with one row per student and one column per question."""

import re

import numpy as np
import pandas as pd

from semgraph.io._files import warn
from semgraph.io._log import (
    ALSO_NAMES,
    NUMBER,
    Cells,
    Choices,
    as_strings,
    header_number,
    is_footer,
    share,
    stack,
)
from semgraph.io._long import USUAL
from semgraph.io._table import Table, Usual, plain_name

_ROLES: Usual = {
    "student": (*USUAL["student"][:2], "id", *USUAL["student"][2:]),
    "time": USUAL["time"][:5],
}
_FIRST_NAMES = {"firstname", "givenname", "forename"}
_LAST_NAMES = {"lastname", "surname", "familyname"}
#: Columns about the student or the whole test. A total would give the scores away.
_NO_QUESTION = {
    *" ".join(group for groups in USUAL.values() for group in groups).split(),
    *_FIRST_NAMES,
    *_LAST_NAMES,
    *("", "age", "attempt", "class", "cohort", "gender", "group", "id", "idnumber", "index", "no"),
    *("number", "row", "school", "section", "sex", "unnamed0", "year", "percent", "percentage"),
    *("rank", "final", "finalgrade", "finalscore", "overall", "rawscore", "ncorrect", "passed"),
}
_MAXIMUM_ROWS = {*USUAL["max_score"][0].split(), *USUAL["max_score"][1].split()}
_WITH_MAXIMUM = re.compile(
    rf"(.*?\S)(?:\s+/\s*|(?<!\d)/|\s*\((?:/|max\.?\s*|out of ))({NUMBER})\)?"
)
_SCORE = re.compile(
    r"[-+−]?[\d.,]*\d(?:e[-+]?\d+|%)?|true|false|(?:in)?correct|yes|no", re.IGNORECASE
)
_LARGEST_USUAL_SCORE = 100
_ENOUGH_ROWS = 8  # with fewer, a question's scores equal the others' sum too often by chance


def read_wide(table: Table, choices: Choices) -> pd.DataFrame:
    choices.allow_only(("student", "time"), "a table with one column per question")
    cells = Cells(table, table.cells(), choices)
    at = table.find_all(_ROLES, choices.names)
    labels = _first_filled(cells.frame)
    is_maximum = _are_maxima(labels)
    stated = cells.rows(is_maximum)
    cells = cells.rows(~is_maximum & ~_are_footers(labels))
    if not len(cells.frame):
        raise ValueError("The table has only totals under its header, and no students.")
    who = _student_columns(cells, at)
    if choices.questions is None:
        questions = _question_columns(cells, {*at.values(), *who})
    else:
        questions = [table.find("questions", name) for name in choices.questions]
    scores = np.column_stack([cells.scores(i) for i in questions])
    if choices.questions is None:
        questions, scores = _without_totals(table, questions, scores)
        _check_is_wide(cells, who, questions, scores)

    students = cells.joined(who, " ") if who else _numbered(cells)
    is_student = _are_students(students, scores, is_named=bool(who))
    cells, scores = cells.rows(is_student), scores[is_student]
    people = {"student": as_strings(students[is_student].fillna(cells.row_names()))}
    if "time" in at:
        people["timestamp"] = cells.stamps(cells[at["time"]])
    activities, maxima = zip(*(split_maximum(table.header[i]) for i in questions), strict=True)
    if len(stated.frame):
        maxima = tuple(stated.scores(i)[0] for i in questions)
    return stack(people, list(activities), scores, list(maxima), ~np.isnan(scores))


def split_maximum(name: str) -> tuple[str, float]:
    """A header such as "Q1 /5" as the question's name and its maximum."""
    found = _WITH_MAXIMUM.fullmatch(name[:1000])
    return (found[1], header_number(found[2])) if found else (name, np.nan)


def _first_filled(frame: pd.DataFrame) -> pd.Series:
    values = frame.to_numpy(object)
    return pd.Series(values[np.arange(len(values)), pd.notna(values).argmax(axis=1)], frame.index)


def _are_maxima(labels: pd.Series) -> pd.Series:
    """A row such as "Points possible". "Max" alone may be a student, or the best score."""
    return labels.map(plain_name).isin(_MAXIMUM_ROWS - {"max", "maximum"})


def _are_footers(labels: pd.Series) -> pd.Series:
    """The last rows, named "Average" or the like. Students who are called Max or Min are none."""
    are_footers = labels.map(is_footer)[::-1].cummin()[::-1]
    words = labels[are_footers].map(plain_name)
    is_pair = {"min", "max"} <= set(words)
    are_students = words.isin(ALSO_NAMES) & (words.duplicated(keep="last") | (not is_pair))
    are_footers[words.index[are_students.cummin()]] = False
    return are_footers


def _numbered(cells: Cells) -> pd.Series:
    return pd.Series([str(i) for i in range(len(cells.frame))], cells.frame.index)


def _student_columns(cells: Cells, at: dict[str, int]) -> list[int]:
    table = cells.table
    if "student" in at or cells.choices.names["student"] is False:
        return [at["student"]] if "student" in at else []
    if names := table.matching(_FIRST_NAMES | _LAST_NAMES):
        return names
    first = next((i for i in cells.frame if cells[i].notna().any() and i not in at.values()), 0)
    name, column = table.header[first], cells[first]
    if name in (cells.choices.questions or ()):
        return []
    if not name or table.plain_header[first] in ("no", "number", "row", "index", "idnumber"):
        return [first]
    if share(column, _SCORE.fullmatch) < 0.5:
        return [] if table.plain_header[first] in _NO_QUESTION else [first]
    values = pd.to_numeric(column.astype(object), errors="coerce")
    is_large = len(values) >= _ENOUGH_ROWS or values.max() > _LARGEST_USUAL_SCORE
    if is_large and values.is_unique and (values % 1 == 0).all() and not re.search(r"\d", name):
        raise ValueError(
            f"Column {name!r} has a different whole number in each row, so it may hold ids or "
            f"scores. Pass student={name!r}, or student=False if it is a question."
        )
    return []


def _question_columns(cells: Cells, taken: set[int]) -> list[int]:
    questions, texts = [], []
    for i, header in enumerate(cells.table.header):
        name = split_maximum(header)[0]
        if i not in taken and plain_name(name) not in _NO_QUESTION and not is_footer(name):
            scored = share(cells[i], _SCORE.fullmatch)
            if scored >= 0.5:
                questions.append(i)
            elif scored < 0.5:  # an empty column is neither
                texts.append(header)
    if not questions:
        raise _neither(cells.table)
    if texts:
        warn(f"The columns {texts[:10]} do not hold scores, and were left out.")
    return questions


def _without_totals(
    table: Table, questions: list[int], scores: np.ndarray
) -> tuple[list[int], np.ndarray]:
    """Leave out a total that has no usual name: a column that is the sum of all the others."""
    points = np.nan_to_num(scores)
    is_total = np.isclose(2 * points, points.sum(axis=1, keepdims=True), atol=0.02).all(axis=0)
    if len(scores) < _ENOUGH_ROWS or len(questions) < 3 or is_total.sum() != 1:
        return questions, scores
    total = questions[is_total.argmax()]
    warn(f"Column {table.header[total]!r} is the sum of the others, and was left out.")
    return [i for i in questions if i != total], scores[:, ~is_total]


def _check_is_wide(cells: Cells, who: list[int], questions: list[int], scores: np.ndarray) -> None:
    """Refuse what may be a long table with unusual names, whose ids would be read as scores."""
    names = [cells.table.header[i] for i in questions]
    if sum(bool(re.search(r"\d", name)) for name in names) > len(names) / 2:
        return  # such as Q1, Q2, Q3
    if who:
        is_doubtful = cells.joined(who, " ").nunique() <= len(scores) / 2
    else:
        is_doubtful = np.nanmax(scores, initial=0) > 1
    if is_doubtful or len(names) == 1:
        raise _neither(cells.table)


def _are_students(students: pd.Series, scores: np.ndarray, is_named: bool) -> np.ndarray:
    """All rows but a last one that holds the sums or means of the others, whatever its name."""
    is_student = np.ones(len(scores), bool)
    above, last = pd.DataFrame(scores[:-1]), scores[-1]
    is_sum = np.allclose(above.sum(), last) and (last > above.max()).any()
    is_mean = np.allclose(above.mean(), last, atol=0.0051) and not above.eq(last).any().all()
    if (len(above) >= _ENOUGH_ROWS or (is_named and pd.isna(students.iloc[-1]))) and (
        is_sum or is_mean
    ):
        warn(f"Row {students.index[-1]} holds the totals or means of the others, and was left out.")
        is_student[-1] = False
    return is_student


def _neither(table: Table) -> ValueError:
    return ValueError(
        f"The columns {table.listing} do not show how the table is laid out. If it has one row "
        "per attempt, pass student=, activity= and score=. If it has one row per student, pass "
        "questions= with the list of columns that hold scores."
    )
