"""``semgraph report``."""

from argparse import Namespace
from collections.abc import Iterator
from contextlib import suppress

import pandas as pd

from semgraph._core.files import free_name
from semgraph.cli._messages import step
from semgraph.cli._paths import check_inputs, check_output
from semgraph.io import read_attempts, read_questions
from semgraph.report import write_report
from semgraph.tagging import read_bank

_ATTEMPT_KEYWORDS = (
    *("student", "activity", "score", "time", "max_score", "seconds", "skill"),
    *("missing", "time_format", "seconds_unit", "decimal", "sheet", "encoding", "merge_labels"),
)
_BANK_KEYWORDS = ("text", "label", "id", "tag_separator", "merge_labels")


def run(options: Namespace) -> Iterator[str]:
    """Write the report, and yield the lines to print."""
    inputs = check_inputs(options.file, options.bank)
    out = options.out or free_name(options.file.with_name(f"{options.file.stem}-report.html"))
    check_output(out, inputs, (".html", ".htm"))
    with step("Reading the answers"):
        attempts = _read_attempts(options)
        questions = _read_questions(options) if options.bank else _own_questions(options, attempts)
    with step("Fitting the models and writing the report"):
        write_report(attempts, out, questions=questions, names=options.names, title=options.title)
    n_students, n_questions = attempts[["student", "activity"]].nunique()
    yield f"Students: {n_students:,}. Questions: {n_questions:,}."
    yield f"Wrote {out}. Open it in a web browser."


def _read_attempts(options: Namespace) -> pd.DataFrame:
    keywords = {name: getattr(options, name) for name in _ATTEMPT_KEYWORDS}
    try:
        return read_attempts(
            options.file, questions=options.question_columns, with_names=True, **keywords
        )
    except ValueError as error:  # to the command, "questions" is the file of questions
        message = str(error).replace("questions=", "question_columns=")
        raise ValueError(message.replace("read_questions", "semgraph tag")) from error


def _own_questions(options: Namespace, attempts: pd.DataFrame) -> pd.DataFrame | None:
    """Of the exports that name their students, Canvas's also has the questions' texts."""
    if "name" in attempts:
        with suppress(ValueError):
            return read_questions(options.file, sheet=options.sheet, encoding=options.encoding)
    return None


def _read_questions(options: Namespace) -> pd.DataFrame:
    try:
        keywords = {name: getattr(options, name) for name in _BANK_KEYWORDS}
        bank = read_bank(options.bank, **keywords)
    except ValueError as error:
        raise ValueError(f"In {str(options.bank)!r}: {error}") from error
    return bank.as_read.assign(label=bank.labels)
