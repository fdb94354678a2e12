"""``semgraph report``."""

from argparse import Namespace
from collections.abc import Iterator
from pathlib import Path
from typing import Any
from warnings import catch_warnings, warn

import pandas as pd

from semgraph import DataWarning
from semgraph._core.files import free_name
from semgraph.cli._messages import as_options, step
from semgraph.cli._paths import check_folder, check_inputs, check_output
from semgraph.io import Reading, read_attempts
from semgraph.report import write_feedback, write_grades, write_report
from semgraph.tagging import confident_suggestions, read_bank

_ATTEMPT_KEYWORDS = (
    *("student", "activity", "score", "time", "max_score", "seconds", "skill", "group", "version"),
    *("total", "summary_rows", "key", "responses", "blanks", "missing", "time_format"),
    *("seconds_unit", "decimal", "sheet", "encoding", "merge_labels"),
)
_BANK_KEYWORDS = ("text", "label", "id", "tag_separator", "merge_labels")
#: From this confidence, a workbook's suggestion serves as a question's skill.
_CONFIDENT = 0.8


def run(options: Namespace) -> Iterator[str]:
    """Write the report, and yield the lines to print."""
    first, *more = options.file
    inputs = check_inputs(first, *more, options.bank, options.key or None, *options.responses or ())
    out = options.out or free_name(first.with_name(f"{first.stem}-report.html"))
    check_output(out, inputs, (".html", ".htm"))
    if options.grades:
        check_output(options.grades, inputs, (".csv",), "--grades")
    if options.feedback:
        check_folder(options.feedback, "--feedback")
    with step("Reading the answers"):
        attempts, readings = _read_attempts(options)
        before = _as_first_marked(options, attempts) if options.key else None
        questions, about_skills = _read_questions(options) if options.bank else (None, [])
    for file, reading in zip(options.file, readings, strict=True):
        lines = as_options(str(reading), vars(options)).splitlines()
        yield from [f"{file.name}:", *(f"  {line}" for line in lines)] if more else lines
    notes = {as_options(note, vars(options)): None for r in readings for note in r.notes}
    with step("Fitting the models and writing the report"):
        shown = {"names": options.names, "title": options.title, "notes": [*notes, *about_skills]}
        write_report(attempts, out, questions=questions, before=before, **shown)
    n_students, n_questions = attempts[["student", "activity"]].nunique()
    yield f"Students: {n_students:,}. Questions: {n_questions:,}."
    yield from about_skills
    if options.grades:
        yield f"Wrote {write_grades(attempts, options.grades)}, with each student's latest try."
    if options.feedback:
        with step("Writing the students' pages"):
            pages = write_feedback(
                attempts, options.feedback, questions=questions, title=options.title
            )
        yield f"Wrote a page for each of {len(pages):,} students in {options.feedback}."
    yield f"Wrote {out}. Open it in a web browser."


def _read_attempts(options: Namespace) -> tuple[pd.DataFrame, list[Reading]]:
    keywords: dict[str, Any] = {name: getattr(options, name) for name in _ATTEMPT_KEYWORDS}
    keywords |= {"questions": options.question_columns, "with_names": True, "with_texts": True}
    try:
        return _without_needless_stamps(options.file, keywords | {"return_reading": True})
    except ValueError as error:
        raise ValueError(str(error).replace("read_questions", "semgraph tag")) from error


def _as_first_marked(options: Namespace, attempts: pd.DataFrame) -> pd.DataFrame | None:
    """The attempts under the file's own key, or ``None`` if it has neither that nor marks."""
    try:
        with catch_warnings(action="ignore"):  # the reading with the key has given them
            before, _ = _read_attempts(Namespace(**vars(options) | {"key": None}))
    except ValueError:
        return None
    pairs = ["student", "activity"]
    return before if before[pairs].equals(attempts[pairs]) else None


def _without_needless_stamps(files: list[Path], keywords: dict[str, Any]) -> Any:
    """A report needs stamps only to tell a student's first try from their later ones."""
    try:
        return read_attempts(files, **keywords)
    except ValueError as error:
        if keywords["time"] is not None or keywords["time_format"]:
            raise
        keywords["time"] = False
        attempts, readings = read_attempts(files, **keywords)
        if attempts.duplicated(["student", "activity"]).any():
            raise
        warn(f"The report goes without dates. {error}", DataWarning, stacklevel=1)
        return attempts, readings


def _read_questions(options: Namespace) -> tuple[pd.DataFrame, list[str]]:
    """The bank, and a sentence if a workbook's suggestions stand in for some of its labels."""
    try:
        keywords = {name: getattr(options, name) for name in _BANK_KEYWORDS}
        bank = read_bank(options.bank, needs_text=False, **keywords)
    except ValueError as error:
        raise ValueError(f"In {str(options.bank)!r}: {error}") from error
    labels = list(bank.labels)
    suggested = confident_suggestions(options.bank, _CONFIDENT) if options.label is None else {}
    taken = [
        row
        for row, key in enumerate(bank.as_read.index)
        if labels[row] is None and key in suggested
    ]
    for row in taken:
        labels[row] = suggested[bank.as_read.index[row]]
    note = (
        f"The skills of {len(taken):,} of the bank's questions are suggestions with a confidence "
        f"of {_CONFIDENT:.0%} or more, which nobody has checked."
    )
    return bank.as_read.assign(label=labels), [note] if taken else []
