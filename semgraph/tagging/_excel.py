"""The workbook's sheets and their layout."""

from io import BytesIO
from typing import Any

import pandas as pd
from xlsxwriter import Workbook
from xlsxwriter.worksheet import Worksheet

from semgraph.io import encode_tag_sheet
from semgraph.tagging._separators import USUAL_SEPARATOR
from semgraph.tagging._summary import summarise
from semgraph.tagging._tables import CONFIDENCE, Tagged

_INSTRUCTIONS = [
    "1. On the sheet 'questions', filter the column 'label_next' to TRUE.",
    "2. Fill in the yellow cells of the column 'label'. Pick a label from the list, or type a new "
    "one. You may label or correct any other row too.",
    "3. Save this workbook, and run 'semgraph tag' on it. That writes a new workbook, with better "
    "suggestions and the next rows to label.",
    "Write a path as 'Algebra > Lines'{tags}.",
    "A suggestion counts as a label only once you copy it into the column 'label'.",
    "On the sheet 'labels', you may add labels that no question has yet, and describe any label.",
    "The next workbook keeps the ids, questions and labels, and the descriptions of labels. "
    "Everything else is worked out again, so your own notes and columns stay in this one.",
]
_YELLOW = "#FFF2B3"
# A column is as wide as its longest cell, in characters, but within these bounds.
_WIDTHS = {"text": (30, 70), "example": (30, 70), "label": (24, 44), "read me": (110, 110)}
_USUAL_WIDTHS = (8, 36)
_FILTER_BUTTON = 4
_NUMBER_FORMATS = {
    **dict.fromkeys([*CONFIDENCE, "suspicion", "similarity"], "0%"),
    # As text, since Excel would turn a typed 1.10 into 1.1, and 3/4 into a date.
    **dict.fromkeys(["id", "options", "answer", "label", "description"], "@"),
    "label_next": '"TRUE";"TRUE";"FALSE"',  # LibreOffice would show 1
}
_EXAMPLE_CHARACTERS = 500  # the sheets after the first show the start of a long text


def as_workbook(tagged: Tagged) -> bytes:
    """Every sheet. No cell is a formula or a link, whatever its text."""
    buffer = BytesIO()
    book = Workbook(buffer, {"in_memory": True})
    table = encode_tag_sheet(tagged.questions)
    _prepare_for_labelling(book, _add_sheet(book, "questions", table), table)
    findings = {
        "suspect labels": tagged.suspects,
        "duplicates": tagged.duplicates,
        "topics": tagged.topics,
    }
    for name, table in findings.items():
        _refuse_typing(_add_sheet(book, name, table.map(_excerpt)), table)
    _add_sheet(book, "labels", tagged.labels)
    mark = tagged.bank.tag_separator
    tags = f", and several tags as 'fractions{mark or USUAL_SEPARATOR}ratios'" * (mark is not False)
    lines = [*summarise(tagged), *(line.format(tags=tags) for line in _INSTRUCTIONS)]
    _add_sheet(book, "read me", pd.DataFrame({"read me": lines}))
    book.close()
    return buffer.getvalue()


def _add_sheet(book: Workbook, name: str, table: pd.DataFrame) -> Worksheet:
    """A table under a header that stays in view and has filters."""
    sheet = book.add_worksheet(name)
    sheet.write_row(0, 0, table.columns, book.add_format({"bold": True, "bg_color": "#DDE5EE"}))
    for column, (title, cells) in enumerate(table.reset_index(drop=True).items()):
        style, cells = book.add_format(_style(title)), cells.dropna()
        sheet.set_column(column, column, _width(title, cells), style)
        for row, cell in cells.items():
            _write_cell(sheet, row + 1, column, cell, style)
    sheet.freeze_panes(1, 0)
    sheet.autofilter(0, 0, len(table), table.shape[1] - 1)
    sheet.ignore_errors({"number_stored_as_text": "A1:XFD1048576"})
    return sheet


def _style(title: str) -> dict[str, Any]:
    return {
        "num_format": _NUMBER_FORMATS.get(title, "General"),
        "text_wrap": True,
        "valign": "top",
        "align": "left",  # on the right, a confidence would seem to be the next suggestion's
        "quote_prefix": title == "text",  # so "=x" is still text after it has been edited
    }


def _width(title: str, cells: pd.Series) -> int:
    least, most = _WIDTHS.get(title, _USUAL_WIDTHS)
    longest = max((len(cell) + 2 for cell in cells if isinstance(cell, str)), default=0)
    return min(max(least, longest, len(title) + _FILTER_BUTTON), most)


def _write_cell(sheet: Worksheet, row: int, column: int, cell: Any, style: Any) -> None:
    if not isinstance(cell, str):
        sheet.write(row, column, round(cell, 3) if isinstance(cell, float) else cell, style)
    elif cell.startswith("<r>") and cell.endswith("</r>"):  # XlsxWriter would take it for XML
        sheet.write_rich_string(row, column, cell[:1], cell[1:2], cell[2:], style)
    else:
        sheet.write_string(row, column, cell, style)


def _prepare_for_labelling(book: Workbook, sheet: Worksheet, table: pd.DataFrame) -> None:
    """Colour the cells to fill in, start at the first of them, and offer the known labels."""
    column, marked = table.columns.get_loc("label"), table.index[table["label_next"].notna()] + 1
    yellow = book.add_format({**_style("label"), "bg_color": _YELLOW, "border": 1})
    for row in marked:
        sheet.write_blank(row, column, None, yellow)
    if len(marked):
        sheet.set_selection(marked[0], column, marked[0], column)
    known = "=OFFSET(labels!$A$2,0,0,MAX(1,COUNTA(labels!$A:$A)-1))"  # grows with that sheet
    choices = {"validate": "list", "source": known, "show_error": False}
    sheet.data_validation(1, column, len(table), column, choices)


def _refuse_typing(sheet: Worksheet, table: pd.DataFrame) -> None:
    """A label that was corrected on one of these sheets would never be read."""
    message = "This sheet is not read again. Change the label on the sheet 'questions'."
    rule = {"validate": "length", "criteria": "==", "value": 0, "error_message": message}
    sheet.data_validation(1, 0, max(len(table), 1), table.shape[1] - 1, rule)


def _excerpt(cell: Any) -> Any:
    cell = "\n".join(cell) or None if isinstance(cell, tuple) else cell
    is_long = isinstance(cell, str) and len(cell) > _EXAMPLE_CHARACTERS
    return f"{cell[:_EXAMPLE_CHARACTERS]}…" if is_long else cell
