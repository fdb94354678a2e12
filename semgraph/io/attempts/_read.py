"""A log of attempts from any of the files that hold one."""

from collections.abc import Callable, Iterable
from typing import Any, Literal

import pandas as pd

from semgraph.io._files import Source, load
from semgraph.io.attempts import _datashop, _long
from semgraph.io.attempts._canvas import canvas_questions, read_canvas
from semgraph.io.attempts._cells import Choices
from semgraph.io.attempts._moodle_grades import is_moodle_grades, read_moodle_grades
from semgraph.io.attempts._wide import read_wide
from semgraph.io.questions._package import is_xml
from semgraph.io.questions._tag_sheet import is_tag_sheet
from semgraph.io.tables._open import open_table
from semgraph.io.tables._table import Names, Table, known_names
from semgraph.logs._scores import read_maxima

_GIFT_STARTS = ("$CATEGORY", "::", "//")
_HOLDS_QUESTIONS = "which holds questions and not students' answers."
_COLUMNS = ["student", "activity", "score", "timestamp", "max_score", "seconds", "skill", "name"]


def read_attempts(
    path: Source,
    *,
    student: str | Literal[False] | None = None,
    activity: str | None = None,
    score: str | None = None,
    time: str | Literal[False] | None = None,
    max_score: str | float | Literal[False] | None = None,
    seconds: str | Literal[False] | None = None,
    skill: str | Literal[False] | None = None,
    questions: Iterable[str] | None = None,
    missing: Iterable[Any] = (),
    time_format: str | None = None,
    seconds_unit: str | None = None,
    decimal: Literal[".", ","] | None = None,
    sheet: str | None = None,
    encoding: str | None = None,
    merge_labels: bool = True,
    with_names: bool = False,
) -> pd.DataFrame:
    """Read students' attempts at questions.

    The file is a table (CSV, TSV or an ``.xlsx`` workbook) in one of five layouts: one row per
    attempt, one row per student with a column per question, Moodle's grades report, Canvas's
    student analysis, or DataShop's student-step export. The layout is recognised from the content.
    See :doc:`/exports` for each layout's rules and for the limits on size.

    Parameters
    ----------
    path : str, path or binary file
        The file to read.
    student, activity, score, time, max_score, seconds, skill : str, default=None
        The columns that hold these. By default, they are found by their usual names, such as
        "user_id", "Item" and "Correct". ``False`` says that the table has no such column. For
        DataShop, ``skill`` chooses one of the file's skill models. ``max_score`` may also be one
        number, which is then every question's full marks.
    questions : list of str, default=None
        The columns of scores in a table with one row per student. By default, they are all the
        columns of numbers, apart from totals and facts about the student.
    missing : list, default=()
        The scores that mean "no score", such as ``[999, "absent"]``. They are read as blanks.
    time_format : str, default=None
        A ``strptime`` format for the stamps, needed where day and month are ambiguous.
    seconds_unit : str, default=None
        The unit of durations that are plain numbers, such as ``"ms"``. By default, it is seconds
        unless the column's name says milliseconds or minutes.
    decimal : {".", ","}, default=None
        The decimal mark, needed where a number such as 1,250 could be read in two ways.
    sheet : str, default=None
        The sheet of a workbook. By default, it is the first one with the usual column names.
    encoding : str, default=None
        The encoding of a text file that is not UTF-8 and has no byte-order mark.
    merge_labels : bool, default=True
        Whether to merge the skills of a plain table that differ only in case or spaces. A
        :class:`~semgraph.DataWarning` lists those that were merged. Ids are never merged.
    with_names : bool, default=False
        Whether to add the column ``name`` with the students' names from Moodle or Canvas.

    Returns
    -------
    attempts : DataFrame
        One row per attempt at a question, in the file's order, with the columns ``student``,
        ``activity`` and ``score``. Where the file has them, ``timestamp``, ``max_score``,
        ``seconds`` and ``skill`` follow. Ids are strings, ``skill`` is a tuple of names, and an
        attempt that was not marked has a missing score. No other column of the file is kept.

    Examples
    --------
    >>> from io import BytesIO
    >>> from semgraph.io import read_attempts
    >>> read_attempts(BytesIO(b"Student;Q1;Q2;Total\\n007;1;0,5;1,5\\n008;0;1;1"))
      student activity  score
    0     007       Q1    1.0
    1     007       Q2    0.5
    2     008       Q1    0.0
    3     008       Q2    1.0
    """
    if decimal not in (None, ".", ","):
        raise ValueError(f"decimal must be '.', ',' or None; got {decimal!r}.")
    if isinstance(questions, str) or (questions is not None and not (questions := [*questions])):
        raise ValueError(f"questions must be a list of column names; got {questions!r}.")
    is_number = not isinstance(max_score, str | None) and max_score is not False
    full_marks = read_maxima(max_score, 1).item() if is_number else None
    names: Names = {
        "student": student,
        "activity": activity,
        "score": score,
        "time": time,
        "max_score": max_score if isinstance(max_score, str | None) else False,
        "seconds": seconds,
        "skill": skill,
    }
    choices = Choices(
        names, questions, time_format, seconds_unit, decimal, merge_labels, missing, full_marks
    )
    content = load(path, encoding)
    if isinstance(content, str) and is_xml(content):
        raise ValueError("The file is XML, not a table. If it holds questions, use read_questions.")
    known = known_names(_long.USUAL, names) | known_names(_datashop.USUAL, {})
    try:
        table = open_table(content, known, sheet)
        log = _choose_reader(table, choices)(table, choices)
    except ValueError as error:
        if isinstance(content, str) and content.lstrip().startswith(_GIFT_STARTS):
            raise ValueError(f"The file is GIFT, {_HOLDS_QUESTIONS}") from error
        raise

    if full_marks:
        log["max_score"] = full_marks
    unwanted = {
        "timestamp": time is False,
        "max_score": max_score is False,
        "name": not with_names,
    }
    kept = [name for name in _COLUMNS if name in log and not unwanted.get(name)]
    known_columns = [name for name in kept if name == "score" or _has_values(log[name])]
    if not len(log):
        raise ValueError(f"The table with the columns {table.listing} holds no attempts.")
    return log[known_columns].reset_index(drop=True)


def _choose_reader(table: Table, choices: Choices) -> Callable[[Table, Choices], pd.DataFrame]:
    if is_tag_sheet(table):
        raise ValueError(f"The file is a table of suggested labels, {_HOLDS_QUESTIONS}")
    if choices.questions is not None:
        return read_wide
    if choices.names["activity"] or choices.names["score"]:
        return _long.read_long
    if _datashop.is_datashop(table):
        return _datashop.read_datashop
    if canvas_questions(table.header):
        return read_canvas
    if any(table.matching(group.split()) for group in _long.USUAL["activity"]):
        return _long.read_long
    return read_moodle_grades if is_moodle_grades(table) else read_wide


def _has_values(column: pd.Series) -> bool:
    """Whether some cell is filled, which the first one usually settles."""
    if column.name == "skill":
        return any(column)
    return bool(column.iloc[:1].notna().any() or column.notna().any())
