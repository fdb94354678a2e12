"""One file of results as a log, by the reader that its layout needs."""

from dataclasses import replace
from typing import NamedTuple

import pandas as pd

from semgraph._core.exceptions import warn
from semgraph.io._files import Archive, Source, load
from semgraph.io.attempts._cells import Choices
from semgraph.io.attempts._families import select
from semgraph.io.attempts._names import USUAL
from semgraph.io.attempts._reading import Reading
from semgraph.io.attempts.layout._layout import Layout
from semgraph.io.attempts.layout._stack import stack
from semgraph.io.attempts.plain._long import is_long, read_long
from semgraph.io.attempts.plain._wide import lay_out_wide
from semgraph.io.attempts.platforms import _datashop
from semgraph.io.attempts.platforms._known import MOODLE_GRADES, MOODLE_RESPONSES
from semgraph.io.attempts.platforms._match import header_names, match_platform
from semgraph.io.attempts.platforms._moodle_responses import with_responses
from semgraph.io.questions._package import is_xml
from semgraph.io.questions._tag_sheet import is_tag_sheet
from semgraph.io.tables._excel import Workbook
from semgraph.io.tables._open import open_table
from semgraph.io.tables._table import Table, known_names

_GIFT_STARTS = ("$CATEGORY", "::", "//")
_HOLDS_QUESTIONS = "which holds questions and not students' answers."


class File(NamedTuple):
    """A file's log and its account, and whether its questions go only by their places."""

    log: pd.DataFrame
    reading: Reading
    numbers_slots: bool


def read_file(
    source: Source,
    responses: Source | None,
    choices: Choices,
    sheet: str | None = None,
    encoding: str | None = None,
) -> File:
    content = load(source, encoding)
    if isinstance(content, str) and is_xml(content):
        raise ValueError("The file is XML, not a table. If it holds questions, use read_questions.")
    try:
        table = _open(content, choices, sheet)
        file = _read_table(table, choices)
    except ValueError as error:
        if isinstance(content, str) and content.lstrip().startswith(_GIFT_STARTS):
            raise ValueError(f"The file is GIFT, {_HOLDS_QUESTIONS}") from error
        raise
    if not len(file.log):
        raise ValueError(f"The table with the columns {table.listing} holds no attempts.")
    if responses is None:
        return file
    table = _open(load(responses, encoding), choices, None)
    return _add_responses(file, table, choices)


def _open(content: str | Archive, choices: Choices, sheet: str | None) -> Table:
    known = known_names(USUAL, choices.names) | known_names(_datashop.USUAL, {})
    known |= {*header_names(), "total"}
    if isinstance(content, str) or sheet is not None:
        return open_table(content, known, sheet)
    book = Workbook(content)
    name, table = book.find_table(known, None)
    own = set(table.header)
    if alike := [n for n, t in book.other_tables(name, known) if len(own & {*t.header}) > 1]:
        warn(
            f"Only the sheet {name!r} was read, but {alike[:10]} may hold results too. Pass sheet= "
            "to choose one, or copy the rows of all the classes into one sheet."
        )
    return table


def _read_table(table: Table, choices: Choices) -> File:
    if is_tag_sheet(table):
        raise ValueError(f"The file is a table of suggested labels, {_HOLDS_QUESTIONS}")
    is_named = choices.names["activity"] or choices.names["score"]
    if not is_named and choices.questions is None and _datashop.is_datashop(table):
        return File(*_datashop.read_datashop(table, choices), numbers_slots=False)
    layout = None if is_named else _as_asked(match_platform(table, choices))
    if layout is None and is_long(table, choices):
        return File(*read_long(table, choices), numbers_slots=False)
    layout = layout or lay_out_wide(table, choices)
    return File(*stack(layout), layout.platform.numbers_slots)


def _as_asked(layout: Layout | None) -> Layout | None:
    """With only the questions that the user chose, or ``None`` if they chose other columns."""
    if layout is None or (questions := layout.rows.students.choices.questions) is None:
        return layout
    header = layout.rows.students.table.header
    slots = []
    for name in map(str, questions):
        columns = set(select(name, header))
        if not (
            found := [s for s in layout.slots if s.name == name or s.at.get("mark") in columns]
        ):
            return None
        slots += [slot for slot in found if slot not in slots]
    return replace(layout, slots=slots)


def _add_responses(file: File, table: Table, choices: Choices) -> File:
    layout = match_platform(table, replace(choices, questions=None))
    if (
        file.reading.layout != MOODLE_GRADES.name
        or not layout
        or layout.platform != MOODLE_RESPONSES
    ):
        raise ValueError(
            "responses= must be a Moodle quiz's Responses report, and the main file the same "
            "quiz's Grades report."
        )
    answers, reading = stack(layout, is_marked=False)
    added = {
        role: reading.taken[role]
        for role in ("texts", "responses", "keys")
        if role in reading.taken
    }
    notes = [n for n in file.reading.notes if "texts" not in added or n != MOODLE_GRADES.caveat]
    reading = replace(file.reading, taken=file.reading.taken | added, notes=notes)
    return File(with_responses(file.log, answers), reading, file.numbers_slots)
