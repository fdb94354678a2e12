"""``semgraph report``."""

from argparse import Namespace
from collections.abc import Iterator
from warnings import catch_warnings

import pandas as pd

from semgraph._core.files import free_name
from semgraph.cli._inputs import read_labelled_bank, read_results
from semgraph.cli._messages import as_options, step
from semgraph.cli._paths import check_folder, check_inputs, check_output
from semgraph.report import write_feedback, write_grades, write_report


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
        attempts, readings = read_results(options.file, options)
        before = _as_first_marked(options, attempts) if options.key else None
        questions, about_skills = read_labelled_bank(options) if options.bank else (None, [])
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


def _as_first_marked(options: Namespace, attempts: pd.DataFrame) -> pd.DataFrame | None:
    """The attempts under the file's own key, or ``None`` if it has neither that nor marks."""
    try:
        with catch_warnings(action="ignore"):  # the reading with the key has given them
            before, _ = read_results(options.file, Namespace(**vars(options) | {"key": None}))
    except ValueError:
        return None
    pairs = ["student", "activity"]
    return before if before[pairs].equals(attempts[pairs]) else None
