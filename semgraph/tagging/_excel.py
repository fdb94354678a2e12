"""The workbook: the last round's, or an empty one, with our sheets filled anew."""

import warnings
from typing import Any

import pandas as pd
from openpyxl import Workbook
from openpyxl.packaging.custom import StringProperty
from openpyxl.worksheet.worksheet import Worksheet

from semgraph import DataWarning
from semgraph.io import encode_tag_sheet
from semgraph.tagging._checks import hidden_checks
from semgraph.tagging._columns import CSV_COLUMNS, our_columns
from semgraph.tagging._csv import copy_csv_columns
from semgraph.tagging._earlier_notes import find_strays, keep_strays
from semgraph.tagging._formulas import Moves, follow_rows
from semgraph.tagging._guidance import list_of_labels, mark_rows, offer_labels, refuse_typing
from semgraph.tagging._memory import PREFIX, Memory
from semgraph.tagging._own_work import HIDDEN_SHEET, OwnWork
from semgraph.tagging._package import open_workbook
from semgraph.tagging._rows import match_rows
from semgraph.tagging._saving import save_workbook
from semgraph.tagging._separators import USUAL_SEPARATOR
from semgraph.tagging._sheets import fill, header_row, last_column, move_rows, own_cells, put
from semgraph.tagging._summary import summarise
from semgraph.tagging._tables import Tagged

_INSTRUCTIONS = [
    "1. On the sheet 'questions', filter the column 'label_next' to TRUE.",
    "2. Fill in the yellow cells of the column 'label'. Pick a label from the list, or type a new "
    "one. You may label or correct any other row too.",
    "3. Save this workbook, and run 'semgraph tag' on it. That writes a new workbook, with better "
    "suggestions and the next rows to label.",
    "Write a path as 'Algebra > Lines'{tags}.",
    "A suggestion counts as a label only once you copy it into the column 'label'.",
    "On the sheet 'labels', you may add labels that no question has yet, and describe any label.",
    "The next workbook keeps the ids, questions, labels and descriptions, and your own notes, "
    "columns and sheets. Everything else is worked out again.",
]
_FINDINGS = ("suspect labels", "duplicates", "topics")
_EXAMPLE_CHARACTERS = 500  # the sheets after the first show the start of a long text


def as_workbook(tagged: Tagged, work: OwnWork) -> bytes:
    """Every sheet. No cell of ours is a formula or a link, whatever its text."""
    book, tables = _last_workbook(work), _tables(tagged)
    has_own_work = len(work.notes) > 0 or bool({*book.sheetnames} - {*work.titles.values()})
    sheets = {name: _our_sheet(book, name, work) for name in tables}
    moves: Moves = {}
    strays: list[list[Any]] = []
    layouts = {}
    for name, sheet in sheets.items():
        table = encode_tag_sheet(tables[name]) if name == "questions" else tables[name]
        header, places, rows = _last_layout(sheet, name, table, work)
        has_own_work |= bool(own_cells(sheet, places.values()))
        went, gone = move_rows(sheet, header, rows, header + len(table))
        has_own_work |= len(went) > len(rows)
        moves[sheet.title.casefold()] = went
        strays += find_strays(sheet, name, header, places, gone.values())
        places = _with_new_columns(sheet, header, places, table)
        fill(sheet, header, table, places)
        layouts[name] = header, places
    follow_rows(book, moves)
    keep_strays(book, strays)
    for name in _FINDINGS:
        refuse_typing(sheets[name], *layouts[name], len(tables[name]))
    mark_rows(sheets["questions"], *layouts["questions"], tables["questions"])
    known = list_of_labels(sheets["labels"], *layouts["labels"])
    offer_labels(sheets["questions"], *layouts["questions"], len(tables["questions"]), known)
    _remember(book, tagged, tables, work, has_own_work)
    return save_workbook(book)


def _tables(tagged: Tagged) -> dict[str, pd.DataFrame]:
    mark = tagged.bank.tag_separator
    tags = f", and several tags as 'fractions{mark or USUAL_SEPARATOR}ratios'" * (mark is not False)
    lines = [*summarise(tagged), *(line.format(tags=tags) for line in _INSTRUCTIONS)]
    findings = zip(_FINDINGS, [tagged.suspects, tagged.duplicates, tagged.topics], strict=True)
    return {
        "questions": tagged.questions,
        **{name: table.map(_excerpt) for name, table in findings},
        "labels": tagged.labels,
        "read me": pd.DataFrame({"read me": lines}),
    }


def _excerpt(cell: Any) -> Any:
    cell = "\n".join(cell) or None if isinstance(cell, tuple) else cell
    is_long = isinstance(cell, str) and len(cell) > _EXAMPLE_CHARACTERS
    return f"{cell[:_EXAMPLE_CHARACTERS]}…" if is_long else cell


def _last_workbook(work: OwnWork) -> Workbook:
    if work.workbook is None:
        book = Workbook()
        book.remove(book.active)
        book.properties.creator = None
        return book
    book, lost = open_workbook(work.workbook)
    if lost:
        warnings.warn(
            f"These could not be copied, and are only in the last workbook: {', '.join(lost)}.",
            DataWarning,
            stacklevel=4,
        )
    return book


def _our_sheet(book: Workbook, name: str, work: OwnWork) -> Worksheet:
    """If a person's own sheet has taken the name, ours gives way."""
    if name in work.titles:
        return book[work.titles[name]]
    namesake = next((sheet for sheet in book if sheet.title.casefold() == name), None)
    if namesake is not None and last_column(namesake):
        return book.create_sheet(f"{name} (semgraph)")
    return book.create_sheet(name) if namesake is None else namesake


def _last_layout(
    sheet: Worksheet, name: str, table: pd.DataFrame, work: OwnWork
) -> tuple[int, dict[str, int], dict[int, int | None]]:
    """The header's row, the number of each of our columns, and where each of our rows must go."""
    if name not in work.sheets:
        return 1, {}, {}
    if not work.workbook:
        places = copy_csv_columns(sheet, table, work)
        return 1, places, {row: row for row in range(2, len(table) + 2)}
    cells = work.sheets[name]
    header = header_row(sheet, cells)
    places = {title: place + 1 for title, place in our_columns(name, cells).items()}
    if name == "questions":
        _unguard(sheet, work)
    found = match_rows(name, table, work).items()
    return header, places, {row: None if at is None else header + 1 + at for row, at in found}


def _unguard(sheet: Worksheet, work: OwnWork) -> None:
    """A CSV that was saved as a workbook still has its apostrophes."""
    if CSV_COLUMNS[0] not in work.as_typed:
        return
    for row, *values in work.sheets["questions"].itertuples():
        for column, value in enumerate(values, 1):
            if value is not None and sheet.cell(row, column).value == f"'{value}":
                put(sheet.cell(row, column), value)


def _with_new_columns(
    sheet: Worksheet, header: int, places: dict[str, int], table: pd.DataFrame
) -> dict[str, int]:
    """No column moves, since formulas may refer to it. Any that is missing comes last."""
    for title in places.keys() & CSV_COLUMNS:
        sheet.cell(header, places[title]).value = None
    missing = [title for title in table if title not in places]
    start = max([last_column(sheet), *places.values()]) + 1
    return places | {title: start + i for i, title in enumerate(missing)}


def _remember(
    book: Workbook,
    tagged: Tagged,
    tables: dict[str, pd.DataFrame],
    work: OwnWork,
    has_own_work: bool,
) -> None:
    """Write the hidden sheet and the document's properties."""
    if HIDDEN_SHEET in work.titles:
        book.remove(book[work.titles[HIDDEN_SHEET]])
    hidden = _our_sheet(book, HIDDEN_SHEET, OwnWork())
    hidden.sheet_state = "veryHidden"
    checks = hidden_checks(tables)
    for row in [checks.columns, *checks.to_numpy()]:
        hidden.append(list(row))
    memory = Memory(
        read_me=list(tables["read me"]["read me"]),
        labels={name: tagged.bank.label_texts.get(name) for name in tagged.labels["label"]},
        syllabus=tagged.bank.known.syllabus,
        source=work.digest if has_own_work else None,
    )
    others = [entry for entry in book.custom_doc_props if not entry.name.startswith(PREFIX)]
    ours = [StringProperty(name, value) for name, value in memory.to_properties().items()]
    book.custom_doc_props.props = [*others, *ours]
    book.calculation.fullCalcOnLoad = True
