"""From a log of attempts to one HTML file."""

from collections.abc import Iterable
from os import PathLike
from pathlib import Path

import pandas as pd

from semgraph.io import write_file
from semgraph.report._choices import (
    compare_marks,
    identifying_words,
    keys_missed,
    options_by_question,
    unchosen_options,
)
from semgraph.report._cohorts import compare_groups, find_groups
from semgraph.report._grid import lay_out
from semgraph.report._marks import read_log, rows_by
from semgraph.report._mastery import estimate_mastery
from semgraph.report._questions import match_bank, tabulate_questions, with_own_texts
from semgraph.report._quiz import Quiz
from semgraph.report._rendering import render
from semgraph.report._skills import find_skills
from semgraph.report._students import name_students, rank_students


def write_report(
    attempts: pd.DataFrame,
    path: str | PathLike[str],
    *,
    questions: pd.DataFrame | None = None,
    names: bool = True,
    title: str | None = None,
    notes: Iterable[str] = (),
    before: pd.DataFrame | None = None,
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
        ``max_score``, ``skill``, ``name``, ``text``, ``response``, ``key`` and ``group`` are used
        if they are there.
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
    before : DataFrame, default=None
        The same attempts as an earlier key marked them. The page then shows whose marks change.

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
    matched = match_bank(questions, attempts, log)
    bank = with_own_texts(matched, attempts, log.question)
    as_marked = Quiz.fit(log.marks, find_groups(attempts, log))
    quiz = as_marked.without_wrong_keys()
    standing = rank_students(quiz, log.marks, name_students(attempts, log) if names else None)
    pairs, skill_source = find_skills(attempts, log, bank)
    mastery = estimate_mastery(quiz, pairs)
    table = tabulate_questions(as_marked, log.question_ids, bank)
    options = as_marked.model.options_
    options = pd.concat([options, unchosen_options(options, bank)], ignore_index=True)
    idle = options.query("flag == 'rarely chosen' or (n == 0 and not is_key)")["activity"]
    table["has_idle_option"] = table.index.isin(idle) & (table["flag"] == "")
    pictured = table.index[table["is_shown"] | table["has_idle_option"]]
    changes = None if before is None else compare_marks(log, read_log(before))

    page = render(
        "page.html",
        title=title or "Quiz report",
        has_names=names,
        notes=list(notes),
        dates=log.dates,
        oddities=log.oddities,
        marks=log.marks,
        quiz=quiz,
        alpha=as_marked.cronbach_alpha,
        is_refitted=quiz is not as_marked,
        questions=list(table.itertuples()),
        options=options_by_question(
            options, pictured, set() if names else identifying_words(attempts)
        ),
        keys_missed=keys_missed(as_marked),
        groups=[] if quiz.groups is None else list(compare_groups(quiz).itertuples()),
        drift=list(quiz.model.drift_.query("flag").itertuples()),
        changes=None
        if changes is None
        else list(standing.table[["label"]].join(changes, how="inner").itertuples()),
        n_unmatched=0 if questions is None else int(matched.isna().all(axis=1).sum()),
        standing=standing,
        students=list(standing.table.itertuples()),
        skill_source=skill_source,
        skills_of=rows_by(pairs, "question"),
        skills=list(mastery.skills.itertuples()) if mastery else [],
        grid=lay_out(mastery) if mastery else None,
    )
    write_file(path, page)
    return Path(path).expanduser()
