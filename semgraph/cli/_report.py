"""``semgraph report``."""

from argparse import Namespace
from collections.abc import Iterator
from pathlib import Path
from typing import Any
from warnings import warn

import pandas as pd

from semgraph import DataWarning
from semgraph._core.files import free_name
from semgraph.cli._messages import as_options, step
from semgraph.cli._paths import check_inputs, check_output
from semgraph.io import Reading, read_attempts
from semgraph.report import write_report
from semgraph.tagging import read_bank

_ATTEMPT_KEYWORDS = (
    *("student", "activity", "score", "time", "max_score", "seconds", "skill", "group", "version"),
    *("total", "summary_rows", "key", "responses", "blanks", "missing", "time_format"),
    *("seconds_unit", "decimal", "sheet", "encoding", "merge_labels"),
)
_BANK_KEYWORDS = ("text", "label", "id", "tag_separator", "merge_labels")


def run(options: Namespace) -> Iterator[str]:
    """Write the report, and yield the lines to print."""
    first, *more = options.file
    inputs = check_inputs(first, *more, options.bank, options.key or None, *options.responses or ())
    out = options.out or free_name(first.with_name(f"{first.stem}-report.html"))
    check_output(out, inputs, (".html", ".htm"))
    with step("Reading the answers"):
        attempts, readings = _read_attempts(options)
        questions = _read_questions(options) if options.bank else None
    for file, reading in zip(options.file, readings, strict=True):
        lines = as_options(str(reading), vars(options)).splitlines()
        yield from [f"{file.name}:", *(f"  {line}" for line in lines)] if more else lines
    notes = {as_options(note, vars(options)): None for r in readings for note in r.notes}
    with step("Fitting the models and writing the report"):
        shown = {"names": options.names, "title": options.title, "notes": list(notes)}
        write_report(attempts, out, questions=questions, **shown)
    n_students, n_questions = attempts[["student", "activity"]].nunique()
    yield f"Students: {n_students:,}. Questions: {n_questions:,}."
    yield f"Wrote {out}. Open it in a web browser."


def _read_attempts(options: Namespace) -> tuple[pd.DataFrame, list[Reading]]:
    keywords: dict[str, Any] = {name: getattr(options, name) for name in _ATTEMPT_KEYWORDS}
    keywords |= {"questions": options.question_columns, "with_names": True, "with_texts": True}
    try:
        return _without_needless_stamps(options.file, keywords | {"return_reading": True})
    except ValueError as error:
        raise ValueError(str(error).replace("read_questions", "semgraph tag")) from error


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


def _read_questions(options: Namespace) -> pd.DataFrame:
    try:
        keywords = {name: getattr(options, name) for name in _BANK_KEYWORDS}
        bank = read_bank(options.bank, needs_text=False, **keywords)
    except ValueError as error:
        raise ValueError(f"In {str(options.bank)!r}: {error}") from error
    return bank.as_read.assign(label=bank.labels)
