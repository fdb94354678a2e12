"""What shows a person where to type: yellow cells, a list of labels, and cells that refuse."""

from copy import copy

import pandas as pd
from openpyxl.styles import Border, PatternFill, Side
from openpyxl.utils import get_column_letter, quote_sheetname
from openpyxl.worksheet.datavalidation import DataValidation
from openpyxl.worksheet.worksheet import Worksheet

_YELLOW = "FFFFF2B3"


def mark_rows(sheet: Worksheet, header: int, places: dict[str, int], table: pd.DataFrame) -> None:
    """Colour the cells to fill in, and open the workbook at the first of them."""
    column = places["label"]
    for (_, at), cell in sheet._cells.items():
        if at == column and cell.has_style and str(cell.fill.fgColor.rgb)[2:] == _YELLOW[2:]:
            cell.fill, cell.border = PatternFill(), Border()
    marked = [sheet.cell(header + 1 + row, column) for row in table["label_next"].dropna().index]
    for cell in marked:
        cell._style = copy(cell._style)
        cell.number_format, cell.fill = "@", PatternFill("solid", _YELLOW)
        cell.border = Border(*[Side("thin")] * 4)
        cell.alignment = copy(sheet.column_dimensions[cell.column_letter].alignment)
    for selection in sheet.sheet_view.selection if marked else []:
        selection.activeCell = selection.sqref = marked[0].coordinate
        selection.activeCellId = None
    sheet.sheet_state = "visible"
    sheet.parent.active = sheet
    for other in sheet.parent:  # Excel types into all the selected sheets at once
        other.sheet_view.tabSelected = other is sheet


def list_of_labels(sheet: Worksheet, header: int, places: dict[str, int]) -> str:
    """A range that grows with that sheet."""
    title = sheet.title if sheet.title.isalpha() else quote_sheetname(sheet.title)
    letter = get_column_letter(places["label"])
    count = f"COUNTA({title}!${letter}:${letter})-1"
    return f"OFFSET({title}!${letter}${header + 1},0,0,MAX(1,{count}))"


def offer_labels(
    sheet: Worksheet, header: int, places: dict[str, int], n_rows: int, known: str
) -> None:
    choices = DataValidation("list", formula1=known, allow_blank=True)
    _validate(sheet, choices, [places["label"]], header + 1, header + n_rows)


def refuse_typing(sheet: Worksheet, header: int, places: dict[str, int], n_rows: int) -> None:
    """A label that was corrected on one of these sheets would never be read."""
    message = (
        "This column is worked out again. Change a label on the sheet 'questions', and write notes "
        "in a column of your own."
    )
    rule = DataValidation(
        "textLength", operator="equal", formula1="0", showErrorMessage=True, error=message
    )
    _validate(sheet, rule, list(places.values()), header + 1, header + max(n_rows, 1))


def _validate(
    sheet: Worksheet, rule: DataValidation, columns: list[int], first: int, last: int
) -> None:
    """The rule replaces its like from the last round, and any other on those columns."""
    for letter in map(get_column_letter, columns):
        rule.add(f"{letter}{first}:{letter}{last}")
    kept = []
    for other in sheet.data_validations.dataValidation:
        is_like = other.type == rule.type == "textLength" and str(other.formula1) == "0"
        is_on = any(cells.min_col in columns for cells in other.sqref.ranges)
        if not (is_like or is_on):
            kept.append(other)
    sheet.data_validations.dataValidation = [*kept, rule]
