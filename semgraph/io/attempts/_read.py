"""A log of attempts from any of the files that hold one."""

from collections.abc import Iterable, Mapping, Sequence
from itertools import zip_longest
from typing import Any, Literal

import pandas as pd

from semgraph.io._files import Source
from semgraph.io._labels import merge_spellings
from semgraph.io.attempts._cells import Choices
from semgraph.io.attempts._file import File, read_file
from semgraph.io.attempts._identity import name_by_texts
from semgraph.io.attempts._keys import mark_again, read_key
from semgraph.io.attempts._pool import file_names, pool
from semgraph.io.attempts.layout._people import (
    check_not_rounded,
    check_one_person,
    in_order_of_attempts,
)
from semgraph.io.tables._table import Names
from semgraph.logs._scores import check_missing, read_maxima

_COLUMNS = [
    *("student", "activity", "score", "timestamp", "max_score", "seconds", "skill"),
    *("response", "key", "group", "name", "text"),
]


def read_attempts(
    path: Source | Sequence[Source],
    *,
    key: Mapping[Any, Any] | Source | Literal[False] | None = None,
    responses: Source | Sequence[Source] | None = None,
    blanks: Literal["zero", "unanswered"] | None = None,
    student: str | Literal[False] | None = None,
    activity: str | None = None,
    score: str | None = None,
    time: str | Literal[False] | None = None,
    max_score: str | float | Literal[False] | None = None,
    seconds: str | Literal[False] | None = None,
    skill: str | Literal[False] | None = None,
    group: str | Literal[False] | None = None,
    version: str | Literal[False] | None = None,
    total: str | Literal[False] | None = None,
    questions: Iterable[str] | None = None,
    summary_rows: Iterable[int] | Literal[False] | None = None,
    missing: Iterable[Any] = (),
    time_format: str | None = None,
    seconds_unit: str | None = None,
    decimal: Literal[".", ","] | None = None,
    sheet: str | None = None,
    encoding: str | None = None,
    merge_labels: bool = True,
    with_names: bool = False,
    with_texts: bool = False,
    return_reading: bool = False,
) -> Any:
    """Read students' attempts at questions.

    The file is a table (CSV, TSV or an ``.xlsx`` workbook): the export of a known platform, or a
    plain table with one row per attempt or per student. The layout is recognised from the content.
    Where the file has totals, the marks must add up to them. See :doc:`/exports` for the platforms,
    and :doc:`/tables` for plain tables and the limits on size.

    Parameters
    ----------
    path : str, path or binary file, or a list of them
        The file to read. Several files make one log, in which the first question of one quiz is
        not taken for that of another.
    key : mapping, file or False, default=None
        Each question's right answer, or a table with the columns ``question`` and ``key``. It marks
        the responses, in place of the file's own key. ``"B | D"`` accepts either, and ``"BD"``
        needs both. ``False`` says that the file holds no key.
    responses : file or list of files, default=None
        Moodle's responses report for each grades report in ``path``. It adds what students
        answered, and with the questions' texts it tells random questions apart.
    blanks : {"zero", "unanswered"}, default=None
        What a skipped question earns. By default, it is what the platform gave it. That is zero on
        an answer sheet, and in a plain table of marks an empty cell is no attempt.
    student, activity, score, time, max_score, seconds, skill : str, default=None
        The columns that hold these. By default, they are found by their usual names, such as
        "user_id", "Item" and "Correct". ``False`` says that the table has no such column. For
        DataShop, ``skill`` chooses one of the file's skill models. ``max_score`` may also be one
        number, which is then every question's full marks.
    group : str or False, default=None
        The column of classes or cohorts. Several files without one are each a group.
    version : str or False, default=None
        The column of printed versions or of quizzes, whose questions are kept apart. ``False``
        says that a column holds the same question for everyone, and for several files, ``"file"``
        that each has its own.
    total : str or False, default=None
        The column that the marks must add up to. ``False`` skips that check.
    questions : list of str, default=None
        The columns of scores in a table with one row per student. In a pattern such as
        ``"Points#"``, ``#`` stands for a number and ``*`` for any text. By default, the table's
        total or its headers must show which they are.
    summary_rows : list of int or False, default=None
        The file's numbers of further rows that are no students, besides those that are clearly
        averages and the like. ``False`` says that any other row is a student's.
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
        Whether to merge groups, and a plain table's skills, that differ only in case or spaces. A
        :class:`~semgraph.DataWarning` lists those that were merged. Ids are never merged.
    with_names, with_texts : bool, default=False
        Whether to add the students' ``name`` and the questions' ``text``, where the file has them.
    return_reading : bool, default=False
        Whether to return also an account of the columns that were taken and left.

    Returns
    -------
    attempts : DataFrame
        One row per attempt at a question, in the file's order, with the columns ``student``,
        ``activity`` and ``score``. Where the file has them, ``timestamp``, ``max_score``,
        ``seconds``, ``skill``, ``response``, ``key`` and ``group`` follow. Ids are strings,
        ``skill`` is a tuple of names, and an attempt that was not marked has a missing score. No
        other column of the file is kept.
    reading : Reading, or a list of them
        One for each file, if ``return_reading`` is true.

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
    if blanks not in (None, "zero", "unanswered"):
        raise ValueError(f"blanks must be 'zero', 'unanswered' or None; got {blanks!r}.")
    if isinstance(questions, str) or (questions is not None and not (questions := [*questions])):
        raise ValueError(f"questions must be a list of column names; got {questions!r}.")
    is_number = not isinstance(max_score, str | None) and max_score is not False
    full_marks = read_maxima(max_score, 1).item() if is_number else None
    check_missing(missing)
    by_file = version == "file" and len(_as_list(path)) > 1
    names: Names = {
        "student": student,
        "activity": activity,
        "score": score,
        "time": time,
        "max_score": max_score if isinstance(max_score, str | None) else False,
        "seconds": seconds,
        "skill": skill,
        "group": group,
        "version": None if by_file else version,
        "total": total,
    }
    choices = Choices(
        names=names,
        questions=questions,
        time_format=time_format,
        seconds_unit=seconds_unit,
        decimal=decimal,
        merge_labels=merge_labels,
        missing=list(missing),
        full_marks=full_marks,
        key=key if key is None or key is False else read_key(key),
        blanks=blanks,
        summary_rows=None if summary_rows is None else [int(row) for row in summary_rows or ()],
    )
    files = _read_files(_as_list(path), _as_list(responses), choices, sheet, encoding)
    first, *more = files.values()
    are_apart = True if by_file else False if version is False else None
    log = _settle(pool(files, are_apart, choices) if more else first.log, choices)

    if more and group is None and "group" not in log:
        log["group"] = pd.Categorical.from_codes(log["file"], list(files))

    unwanted = {"max_score": max_score is False, "name": not with_names, "text": not with_texts}
    kept = [name for name in _COLUMNS if name in log and not unwanted.get(name)]
    log = log[[name for name in kept if name == "score" or _has_values(log[name])]]
    log, readings = log.reset_index(drop=True), [file.reading for file in files.values()]
    if not return_reading:
        return log
    return log, readings if isinstance(path, list | tuple) else readings[0]


def _as_list(sources: Any) -> list[Any]:
    return [] if sources is None else [*sources] if isinstance(sources, list | tuple) else [sources]


def _read_files(
    paths: list[Source], responses: list[Any], choices: Choices, *opening: str | None
) -> dict[str, File]:
    if not paths or len(responses) not in (0, len(paths)):
        raise ValueError(
            f"Give at least one file, and responses= for each or for none; got {len(paths)} files "
            f"and {len(responses)} of responses."
        )
    files = {}
    for name, path, more in zip_longest(file_names(paths), paths, responses):
        try:
            files[name] = read_file(path, more, choices, *opening)
        except ValueError as error:
            if len(paths) == 1:
                raise
            raise ValueError(f"In {name!r}: {error}") from error
    return files


def _settle(log: pd.DataFrame, choices: Choices) -> pd.DataFrame:
    """What can be decided only once all the files are read."""
    check_not_rounded(log, choices.names)
    if "name" in log:
        check_one_person(log["student"], log["name"], choices.names)
    if "text" in log:
        log = name_by_texts(log)
    if "title" in log:
        log["text"] = log["title"].fillna(log["text"]) if "text" in log else log["title"]
    if choices.key:
        log = mark_again(log, choices.key)
    if choices.full_marks:
        log["max_score"] = choices.full_marks
    groups = log["group"].value_counts().index if "group" in log and choices.merge_labels else []
    if merged := merge_spellings(groups):
        log["group"] = log["group"].replace(merged)
    return in_order_of_attempts(log)


def _has_values(column: pd.Series) -> bool:
    """Whether some cell is filled, which the first one usually settles."""
    if column.name == "skill":
        return any(column)
    return bool(column.iloc[:1].notna().any() or column.notna().any())
