"""A log of attempts from any of the files that hold one."""

from collections.abc import Iterable, Mapping, Sequence
from os import PathLike
from pathlib import Path
from typing import Any, Literal

import pandas as pd

from semgraph._core.exceptions import warn
from semgraph.io._files import Source
from semgraph.io._labels import merge_spellings, number_repeats
from semgraph.io.attempts._cells import Choices
from semgraph.io.attempts._file import File, read_file
from semgraph.io.attempts._identity import name_by_texts
from semgraph.io.attempts._keys import mark_again, read_key
from semgraph.io.attempts._reading import listing
from semgraph.io.tables._table import Names
from semgraph.logs._scores import read_maxima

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
        The column of classes or cohorts.
    version : str or False, default=None
        The column of printed versions or of quizzes, whose questions are kept apart. ``False``
        says that a column holds the same question for everyone.
    total : str or False, default=None
        The column that the marks must add up to. ``False`` skips that check.
    questions : list of str, default=None
        The columns of scores in a table with one row per student. In a pattern such as
        ``"Points#"``, ``#`` stands for a number and ``*`` for any text. By default, the table's
        total or its headers must show which they are.
    summary_rows : list of int or False, default=None
        The file's numbers of the rows that hold averages and the like, or ``False`` if there is
        none. By default, they are known by their numbers.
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
    names: Names = {
        "student": student,
        "activity": activity,
        "score": score,
        "time": time,
        "max_score": max_score if isinstance(max_score, str | None) else False,
        "seconds": seconds,
        "skill": skill,
        "group": group,
        "version": version,
        "total": total,
    }
    choices = Choices(
        names=names,
        questions=questions,
        time_format=time_format,
        seconds_unit=seconds_unit,
        decimal=decimal,
        merge_labels=merge_labels,
        missing=missing,
        full_marks=full_marks,
        key=key if key is None or key is False else read_key(key),
        blanks=blanks,
        summary_rows=None if summary_rows is None else [int(row) for row in summary_rows or ()],
        with_names=with_names,
    )
    files = _read_files(_as_list(path), _as_list(responses), choices, sheet, encoding)
    log = files[0].log if len(files) == 1 else _pool(files, _as_list(path))
    if "text" in log:
        log = name_by_texts(log)
    if choices.key:
        log = mark_again(log, choices.key)
    if full_marks:
        log["max_score"] = full_marks
    if (
        "group" in log
        and merge_labels
        and (merged := merge_spellings(log["group"].value_counts().index))
    ):
        log["group"] = log["group"].replace(merged)
    if "title" in log:
        log["text"] = log["title"]

    unwanted = {"max_score": max_score is False, "name": not with_names, "text": not with_texts}
    kept = [name for name in _COLUMNS if name in log and not unwanted.get(name)]
    log = log[[name for name in kept if name == "score" or _has_values(log[name])]]
    log, readings = log.reset_index(drop=True), [file.reading for file in files]
    if not return_reading:
        return log
    return log, readings if isinstance(path, list | tuple) else readings[0]


def _as_list(sources: Any) -> list[Any]:
    return [] if sources is None else [*sources] if isinstance(sources, list | tuple) else [sources]


def _read_files(
    paths: list[Source], responses: list[Any], choices: Choices, *opening: str | None
) -> list[File]:
    if not paths or len(responses) not in (0, len(paths)):
        raise ValueError(
            f"Give at least one file, and responses= for each or for none; got {len(paths)} files "
            f"and {len(responses)} of responses."
        )
    files = []
    for name, path, more in zip(
        _names(paths), paths, responses or [None] * len(paths), strict=True
    ):
        try:
            files.append(read_file(path, more, choices, *opening))
        except ValueError as error:
            if len(paths) == 1:
                raise
            raise ValueError(f"In {name!r}: {error}") from error
    return files


def _names(paths: list[Source]) -> list[str]:
    named = enumerate(paths, 1)
    return number_repeats(
        [Path(p).stem if isinstance(p, str | PathLike) else f"file {n}" for n, p in named]
    )


def _pool(files: list[File], paths: list[Source]) -> pd.DataFrame:
    """One log, in which what goes only by its place in a file has that file's name in front."""
    logs, shared, seen = [], set[str](), set[str]()
    for n, (name, file) in enumerate(zip(_names(paths), files, strict=True)):
        log = file.log
        if file.numbers_slots:
            log = log.assign(activity=f"{name}: " + log["activity"])
        if not {"students", "names"} & file.reading.taken.keys():
            log = log.assign(student=f"{name}: " + log["student"])
        if "sitting" in log:
            log = log.assign(sitting=log["sitting"] * len(files) + n)
        shared |= seen & (own := set(log["activity"].unique()))
        seen |= own
        logs.append(log)
    if len({log["timestamp"].dtype.kind == "M" for log in logs if "timestamp" in log}) > 1:
        raise ValueError("Some files have dates as stamps, and some numbers. Pass time=False.")
    if shared:
        warn(
            f"Several files have the questions {listing(sorted(shared), 5)}, and they were taken "
            "to be the same ones. If they are not, give each file's questions names of their own."
        )
    pooled = pd.concat(logs, ignore_index=True)
    if "skill" in pooled:
        pooled["skill"] = [
            skills if isinstance(skills, tuple) else () for skills in pooled["skill"]
        ]
    return pooled


def _has_values(column: pd.Series) -> bool:
    """Whether some cell is filled, which the first one usually settles."""
    if column.name == "skill":
        return any(column)
    return bool(column.iloc[:1].notna().any() or column.notna().any())
