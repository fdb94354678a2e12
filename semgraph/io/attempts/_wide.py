"""A wide table, with one row per student and one column per question."""

import re
from itertools import compress

import numpy as np
import pandas as pd

from semgraph._core.exceptions import warn
from semgraph.io.attempts._cells import (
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
from semgraph.io.attempts._google_forms import with_plain_marks
from semgraph.io.attempts._long import USUAL
from semgraph.io.tables._table import Table, Usual, plain_name
from semgraph.logs._scores import VERDICTS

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
_WITH_POINTS = re.compile(
    rf"(.*?\S)\s*[(\[]({NUMBER})\s*(?:pts?\.?|points?|marks?)[)\]]", re.IGNORECASE
)
_AN_ID = re.compile(r"\w[ _]id$", re.IGNORECASE)
#: Such as "Q1 time" beside "Q1". These are outcomes, but no scores.
_ABOUT_A_QUESTION = re.compile(r"(.+?)(?:time|seconds|secs|duration|rt|hints|attempts|tries)")
_SUMMARY_WORDS = {"total", "subtotal", "percent", "percentage", "average", "overall"}
_BESIDE_SUMMARY = {
    *("quiz", "test", "exam", "course", "part", "section", "final", "raw", "weighted", "out", "of"),
    *("score", "points", "pts", "mark", "marks", "grade", "correct", "right"),
}
_SCORE = re.compile(rf"[-+−]?[\d.,]*\d(?:e[-+]?\d+|%)?|{'|'.join(VERDICTS)}", re.IGNORECASE)
_LARGEST_USUAL_SCORE = 100
_ENOUGH_ROWS = 8  # with fewer, a question's scores equal the others' sum too often by chance
_FEWEST_SUMMED = 2
_MOST_TOTALS = 3  # such as the points, a percentage and a mark out of 20
_ROUNDING = 0.02  # of a usual value: enough for whole percentages and marks with one decimal


def read_wide(table: Table, choices: Choices) -> pd.DataFrame:
    choices.allow_only(("student", "time"), "a table with one column per question")
    cells = Cells(table, table.cells(), choices)
    at = table.find_all(_ROLES, choices.names)
    if choices.questions is None:
        cells = with_plain_marks(cells)
        table = cells.table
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
    maxima = {i: _maximum(stated, i) for i in questions}
    scores = np.column_stack([cells.scores(i, maxima[i]) for i in questions])
    if choices.questions is None:
        questions, scores = _without_totals(table, questions, scores)
        _check_is_wide(cells, who, questions, scores)

    students = cells.joined(who, " ") if who else _numbered(cells)
    is_student = _are_students(students, scores, is_named=bool(who))
    cells, scores = cells.rows(is_student), scores[is_student]
    people = {"student": as_strings(students[is_student].fillna(cells.row_names()))}
    if "time" in at:
        people["timestamp"] = cells.stamps(cells[at["time"]])
    elif (is_repeat := people["student"].duplicated()).any() and not table.matching({"attempt"}):
        warn(
            f"Row {is_repeat.idxmax()} repeats the student {students[is_repeat.idxmax()]!r} "
            f"({is_repeat.sum()} in all), and was read as their further attempt. If they are "
            "different people, pass student= with a column of ids, or student=False."
        )
    activities = [split_maximum(table.header[i])[0] for i in questions]
    return stack(people, activities, scores, [maxima[i] for i in questions], ~np.isnan(scores))


def _maximum(stated: Cells, position: int) -> float:
    """A question's maximum from the row that states it, or else from its header."""
    in_row = stated.scores(position)[0] if len(stated.frame) else np.nan
    return split_maximum(stated.table.header[position])[1] if np.isnan(in_row) else in_row


def split_maximum(name: str) -> tuple[str, float]:
    """A header such as "Q1 /5" as the question's name and its maximum."""
    found = _WITH_MAXIMUM.fullmatch(name[:1000]) or _WITH_POINTS.fullmatch(name[:1000])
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
    questions, texts, codes = [], [], {str(code).lower() for code in cells.choices.missing}
    known = {plain_name(split_maximum(header)[0]) for header in cells.table.header} - {""}
    for i, header in enumerate(cells.table.header):
        name = split_maximum(header)[0]
        if i not in taken and plain_name(name) not in _NO_QUESTION and not is_footer(name):
            scored = share(cells[i], lambda cell: _SCORE.fullmatch(cell) or cell.lower() in codes)
            about = _ABOUT_A_QUESTION.fullmatch(plain_name(name))
            if _AN_ID.search(name) or (about and about[1] in known):
                texts.append(header)
            elif scored >= 0.5:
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
    """Leave out the totals that have no usual name, by a word in it or by their values."""
    points = np.nan_to_num(scores)
    is_total = np.array([_names_a_total(table.header[i]) for i in questions])
    if is_total.sum() > len(questions) / 2:  # a quiz on percentages, say
        is_total[:] = False
    if len(scores) >= _ENOUGH_ROWS:
        is_total[~is_total] = _are_totals(points[:, ~is_total])
    if is_total.any():
        names = [table.header[i] for i in compress(questions, is_total)]
        warn(
            f"The columns {names} look like the sum of the others, or a share of it, and were "
            "left out. If they are questions, pass questions= with all the columns of scores."
        )
    return list(compress(questions, ~is_total)), scores[:, ~is_total]


def _names_a_total(header: str) -> bool:
    """Such as "Quiz total" or "Total points (20)", but not "Average speed"."""
    words = set(re.findall(r"[^\W\d_]{2,}", split_maximum(header)[0].casefold())) - _BESIDE_SUMMARY
    return bool(words) and words <= _SUMMARY_WORDS


def _are_totals(points: np.ndarray) -> np.ndarray:
    """Which columns follow the sum of all the others, as a total, a mean or a percentage does.

    One may stand anywhere. Several are sought together at the table's right and left ends.
    """
    n_columns = points.shape[1]
    everything = points.sum(axis=1, keepdims=True)
    if n_columns <= _FEWEST_SUMMED:
        return np.zeros(n_columns, bool)
    for size in range(min(_MOST_TOTALS, n_columns - _FEWEST_SUMMED), 1, -1):
        for end in (np.arange(n_columns) >= n_columns - size, np.arange(n_columns) < size):
            if _follow(points[:, end], points[:, ~end].sum(axis=1, keepdims=True)).all():
                return end
    is_total = _follow(points, everything - points)
    return is_total & (is_total.sum() == 1)


def _follow(columns: np.ndarray, sums: np.ndarray) -> np.ndarray:
    """Whether each column is a multiple of its sums, but for rounding."""
    size = (sums**2).sum(axis=0)
    multiples = sums * (columns * sums).sum(axis=0) / np.where(size > 0, size, 1)
    # The range alone would be widened by a last row of sums.
    usual = np.ma.median(np.ma.masked_equal(np.abs(columns), 0), axis=0).filled(0)
    allowed = _ROUNDING * np.minimum(usual, np.ptp(columns, axis=0))
    are_close = np.abs(columns - multiples).max(axis=0) <= allowed
    # Two questions may be answered alike by everyone, but a total takes more values than that.
    is_varied = (np.diff(np.sort(columns, axis=0), axis=0) > 0).sum(axis=0) >= 2
    return are_close & is_varied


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
    may_be_footer = len(above) >= _ENOUGH_ROWS or (is_named and pd.isna(students.iloc[-1]))
    if may_be_footer and (is_sum or is_mean):
        warn(f"Row {students.index[-1]} holds the totals or means of the others, and was left out.")
        is_student[-1] = False
    return is_student


def _neither(table: Table) -> ValueError:
    return ValueError(
        f"The columns {table.listing} do not show how the table is laid out. If it has one row "
        "per attempt, pass student=, activity= and score=. If it has one row per student, pass "
        "questions= with the list of columns that hold scores."
    )
