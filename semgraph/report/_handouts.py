"""What leaves the teacher's desk: a table of marks, and a page for each student."""

import re
import warnings
from os import PathLike
from pathlib import Path

import numpy as np
import pandas as pd

from semgraph import DataWarning
from semgraph.io import guard_cell, write_file
from semgraph.report._marks import MarkedLog, read_log, rows_by
from semgraph.report._questions import match_bank, with_own_texts
from semgraph.report._quiz import WRONG_KEY, Quiz
from semgraph.report._rendering import render
from semgraph.report._students import given_names, name_students
from semgraph.report._wording import plain_wording

#: Enough for any platform's marks, and few enough to hide the error of adding them.
_DECIMALS = 7
#: File systems allow 255 bytes for a name, and a character takes up to four.
_LONGEST_NAME = 50


def write_grades(attempts: pd.DataFrame, path: str | PathLike[str]) -> Path:
    """Write a CSV with every student's total and marks, from their latest try.

    Parameters
    ----------
    attempts : DataFrame
        As for :func:`write_report`.
    path : str or path
        The file to write. It has the columns ``student``, ``name`` if there are names, ``total``,
        ``out_of``, and one for each question. A text that a spreadsheet would run or change gets
        an apostrophe before it. An existing file is kept under another name, with a warning.

    Returns
    -------
    path : Path
        The file that was written.

    Examples
    --------
    >>> import pandas as pd
    >>> from pathlib import Path
    >>> from tempfile import TemporaryDirectory
    >>> from semgraph.report import write_grades
    >>> attempts = pd.DataFrame({"student": "007", "activity": ["a", "b"], "score": [1, 0]})
    >>> with TemporaryDirectory() as folder:
    ...     print(write_grades(attempts, Path(folder, "grades.csv")).read_text("utf-8-sig"))
    student,total,out_of,a,b
    '007,1,2,1,0
    <BLANKLINE>
    """
    log = read_log(attempts)
    book, rows = log.marks, log.marks.tries[1]
    marks = np.full((book.n_students, book.n_questions), np.nan)
    marks[rows["student"], rows["question"]] = rows["share"] * rows["maximum"]
    table = pd.DataFrame(marks, columns=list(map(guard_cell, log.question_ids)))
    own = {"student": list(map(guard_cell, log.student_ids))}
    if "name" in attempts:
        own["name"] = list(map(guard_cell, given_names(attempts, log)))
    total, out_of = book.points(rows)
    totals = {"total": total, "out_of": out_of}
    totals |= {"extra_credit": book.extra_credit} if book.extra_credit.any() else {}
    table = pd.concat([pd.DataFrame(own), pd.DataFrame(totals), table], axis=1).round(_DECIMALS)
    text = table.to_csv(index=False, float_format="{:z.15g}".format)
    write_file(path, text.encode("utf-8-sig", errors="replace"))
    return Path(path).expanduser()


def write_feedback(
    attempts: pd.DataFrame,
    folder: str | PathLike[str],
    *,
    questions: pd.DataFrame | None = None,
    title: str | None = None,
) -> list[Path]:
    """Write a printable page for each student who has a mark, from their latest try.

    A page has the student's total, their share of each skill's marks, and their answers beside the
    right ones. It holds nothing about any other student, not even the class's average.

    Parameters
    ----------
    attempts : DataFrame
        As for :func:`write_report`.
    folder : str or path
        Where the pages go, each named after its student. It is made if it does not exist.
    questions : DataFrame, default=None
        The question bank, as for :func:`write_report`.
    title : str, default=None
        The pages' heading. By default, it is "Your results".

    Returns
    -------
    paths : list of Path
        The files that were written.

    Examples
    --------
    >>> import pandas as pd
    >>> from tempfile import TemporaryDirectory
    >>> from semgraph.report import write_feedback
    >>> attempts = pd.DataFrame({"student": ["s1", "s2"], "activity": "a", "score": [1, 0]})
    >>> with TemporaryDirectory() as folder:
    ...     print([path.name for path in write_feedback(attempts, folder)])
    ['feedback-s1.html', 'feedback-s2.html']
    """
    log = read_log(attempts)
    bank = with_own_texts(match_bank(questions, attempts, log), attempts, log.question)
    labels, (total, out_of) = name_students(attempts, log), log.marks.points(log.marks.tries[1])
    rows = log.marks.tries[1].sort_values("question", kind="stable")
    question, skills = rows["question"].to_numpy(), attempts.get("skill")
    given = rows.reindex(columns=["response", "key"]).astype(object)
    rows = rows.assign(
        id=log.question_ids[question],
        text=bank["text"].map(plain_wording).to_numpy()[question],
        response=given["response"].fillna(""),
        key=given["key"]
        .where(given["key"].notna(), bank["answer"].to_numpy()[question])
        .fillna(""),
        skill=bank["label"].to_numpy()[question]
        if skills is None
        else skills.to_numpy()[rows.index],
        points=rows["share"] * rows["maximum"],
    )
    by_skill = rows.explode("skill").groupby(["student", "skill"], sort=False)[
        ["points", "maximum"]
    ]
    skills_of, answers_of = (rows_by(t, "student") for t in (by_skill.sum().reset_index(), rows))
    blanks = pd.MultiIndex.from_arrays([log.student, log.question])[attempts["score"].isna()]
    unmarked = blanks.difference(pd.MultiIndex.from_frame(rows[["student", "question"]]))
    n_unmarked = np.bincount(unmarked.get_level_values(0), minlength=len(labels))
    _warn_of_wrong_keys(log)
    (folder := Path(folder).expanduser()).mkdir(exist_ok=True)
    paths = [folder / name for name in _file_names(labels, log.student_ids)]
    for student, answers in answers_of.items():
        page = render(
            "feedback.html",
            title=title or "Your results",
            name=labels[student],
            total=total[student],
            out_of=out_of[student],
            skills=skills_of.get(student, []),
            answers=answers,
            n_unmarked=n_unmarked[student],
        )
        write_file(paths[student], page)
    return [paths[student] for student in sorted(answers_of)]


def _warn_of_wrong_keys(log: MarkedLog) -> None:
    if len(doubted := log.question_ids[Quiz.fit(log.marks).items["flag"] == WRONG_KEY]):
        warnings.warn(
            f"The keys of {doubted.tolist()} are probably wrong, and the students' pages follow "
            "them. Check those in the report before you hand the pages out.",
            DataWarning,
            stacklevel=3,
        )


def _file_names(labels: pd.Series, ids: np.ndarray) -> pd.Series:
    """Safe names, which differ even where case is ignored, whatever the order of the rows."""
    safe = labels.map(lambda label: re.sub(r"[^\w@]+", "-", label).strip("-")[:_LONGEST_NAME])
    folded = safe.str.normalize("NFKC").str.casefold().iloc[np.argsort(ids)]
    number = folded.groupby(folded).cumcount().sort_index()
    return "feedback-" + safe + number.map(lambda n: f" ({n + 1})" if n else "") + ".html"
