"""From a log of attempts to one HTML file."""

from base64 import b64encode
from collections.abc import Iterable
from functools import cache
from hashlib import sha256
from importlib.resources import files
from math import isnan
from os import PathLike
from pathlib import Path

import pandas as pd
from jinja2 import Environment, PackageLoader, StrictUndefined, Template
from markupsafe import Markup

from semgraph.io import write_file
from semgraph.report._grid import lay_out
from semgraph.report._marks import read_log
from semgraph.report._mastery import ENOUGH_ANSWERS, LEVELS, estimate_mastery
from semgraph.report._questions import match_bank, tabulate_questions, with_own_texts
from semgraph.report._quiz import MIN_ANSWERS, MIN_CLASSMATES, MIN_STUDENTS, Quiz
from semgraph.report._skills import MIN_TEXTS, by_question, find_skills
from semgraph.report._students import name_students, rank_students


def write_report(
    attempts: pd.DataFrame,
    path: str | PathLike[str],
    *,
    questions: pd.DataFrame | None = None,
    names: bool = True,
    title: str | None = None,
    notes: Iterable[str] = (),
) -> Path:
    """Write a page for a teacher about a quiz or a practice log.

    The page leads with the questions to check, the students who may need help, and how reliable
    the results are. Mastery by skill follows. It is one HTML file that runs no script, loads
    nothing, and prints well. :doc:`/report` explains each part.

    Parameters
    ----------
    attempts : DataFrame
        One row per attempt at a question, as :func:`~semgraph.io.read_attempts` returns. The
        columns ``student``, ``activity`` and ``score`` are needed, and ``timestamp``,
        ``max_score``, ``skill``, ``name``, ``text`` and ``key`` are used if they are there.
    path : str or path
        The file to write. An existing file is kept under a name such as ``report-backup.html``,
        with a warning, unless it is a report that nobody has changed.
    questions : DataFrame, default=None
        The question bank, indexed by the ids in ``activity``, as
        :func:`~semgraph.io.read_questions` returns. Its labels serve as skills if the attempts have
        none. Without either, topics are found from its texts, which needs the sentence model.
    names : bool, default=True
        Whether to show the students' names, or their ids if there is no column ``name``. With
        ``False`` the file holds neither, and students are numbered in the order of their results.
    title : str, default=None
        The page's heading. By default, it is "Quiz report".
    notes : list of str, default=()
        Sentences for the page's last section, such as a :class:`~semgraph.io.Reading`'s ``notes``.

    Returns
    -------
    path : Path
        The file that was written.

    Examples
    --------
    >>> from pathlib import Path
    >>> from tempfile import TemporaryDirectory
    >>> from semgraph import datasets
    >>> from semgraph.report import write_report
    >>> X, y, _ = datasets.make_answers(n_students=300, n_activities=12)
    >>> attempts = X.assign(score=y.mask(X.activity == 3, 1 - y))  # marked with the wrong key
    >>> with TemporaryDirectory() as folder:
    ...     page = write_report(attempts, Path(folder, "report.html")).read_text("utf-8")
    >>> "Probably a wrong answer key" in page
    True
    """
    if names not in (True, False):
        raise ValueError(f"names must be True or False; got {names!r}.")
    log = read_log(attempts)
    matched = match_bank(questions, log.question_ids)
    bank = with_own_texts(matched, attempts, log.question)
    as_marked = Quiz.fit(log.marks)
    quiz = as_marked.without_wrong_keys()
    standing = rank_students(quiz, name_students(attempts, log) if names else None)
    pairs, skill_source = find_skills(attempts, log, bank)
    mastery = estimate_mastery(quiz, pairs)

    page = _template().render(
        title=title or "Quiz report",
        has_names=names,
        notes=list(notes),
        dates=log.dates,
        oddities=log.oddities,
        marks=log.marks,
        quiz=quiz,
        is_refitted=quiz is not as_marked,
        questions=list(tabulate_questions(as_marked, log.question_ids, bank).itertuples()),
        n_unmatched=0 if questions is None else int(matched.isna().all(axis=1).sum()),
        standing=standing,
        students=list(standing.table.itertuples()),
        skill_source=skill_source,
        skills_of=by_question(pairs),
        skills=list(mastery.skills.itertuples()) if mastery else [],
        grid=lay_out(mastery) if mastery else None,
    )
    write_file(path, page.encode(errors="replace"))
    return Path(path).expanduser()


def _percent(share: float) -> str:
    return "–" if isnan(share) else f"{share:z.0%}"


def _count(n: int, noun: str) -> str:
    return f"{n:,} {noun}{'' if n == 1 else 's'}"


@cache
def _template() -> Template:
    environment = Environment(
        loader=PackageLoader("semgraph.report"),
        autoescape=True,
        undefined=StrictUndefined,
        optimized=False,  # folding constants takes longer than the one rendering that it speeds up
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters.update(percent=_percent, of=_count)
    style = (files("semgraph.report") / "templates" / "style.css").read_text("utf-8")
    environment.globals.update(
        style=Markup(style),
        # The page's security policy allows this one style sheet, and nothing else at all.
        style_hash=b64encode(sha256(style.encode()).digest()).decode(),
        ENOUGH_ANSWERS=ENOUGH_ANSWERS,
        LEVELS=LEVELS,
        MIN_ANSWERS=MIN_ANSWERS,
        MIN_CLASSMATES=MIN_CLASSMATES,
        MIN_STUDENTS=MIN_STUDENTS,
        MIN_TEXTS=MIN_TEXTS,
    )
    return environment.get_template("page.html")
