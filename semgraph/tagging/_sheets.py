"""Filling a sheet anew, with all that a person has put in a row moving along with that row."""

import re
from collections import defaultdict
from collections.abc import Collection, Mapping
from copy import copy
from itertools import compress
from typing import Any

import pandas as pd
from openpyxl.cell import Cell
from openpyxl.styles import Alignment, Font, PatternFill
from openpyxl.utils import get_column_letter
from openpyxl.worksheet.dimensions import ColumnDimension
from openpyxl.worksheet.filters import AutoFilter
from openpyxl.worksheet.worksheet import Worksheet

from semgraph.tagging._columns import CONFIDENCE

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
#: What a workbook writes as "_x0007_": a control character, and the start of such an escape.
_ESCAPED = re.compile("[\x00-\x08\x0b-\x1f\ufffe\uffff]|_(?=x[0-9A-Fa-f]{4}_)")

# openpyxl's public ways over a sheet make a cell for every gap, so this module uses ``_cells``.


def put(cell: Cell, value: Any) -> None:
    """A text is never a formula or an error."""
    if isinstance(value, str):
        cell._value = _ESCAPED.sub(lambda found: f"_x{ord(found[0]):04X}_", value)
        cell.data_type = "s"
    else:
        cell.value = round(value, 3) if isinstance(value, float) else value


def header_row(sheet: Worksheet, cells: pd.DataFrame) -> int:
    """The number of the row with the headings of the ``cells``, above which may be a title."""
    column, heading = next((i, name) for i, name in enumerate(cells.columns, 1) if name)
    rows = [row for row, at in sheet._cells if at == column]
    above = [row for row in rows if cells.empty or row < cells.index.min()]
    is_heading = (str(sheet.cell(row, column).value).strip() == heading for row in above)
    return max(compress(above, is_heading), default=1)


def last_column(sheet: Worksheet) -> int:
    return max((at for (_, at), cell in sheet._cells.items() if _is_filled(cell)), default=0)


def own_cells(sheet: Worksheet, ours: Collection[int]) -> list[Cell]:
    """The cells with a comment, and those with a value outside our columns."""
    cells = sheet._cells.values()
    return [
        cell for cell in cells if cell.comment or (cell.column not in ours and _is_filled(cell))
    ]


def move_rows(
    sheet: Worksheet, header: int, targets: Mapping[int, int | None], end: int
) -> tuple[dict[int, int | None], dict[int, list[Cell]]]:
    """Move each row to its target, and rows without one below the row ``end``.

    The result is where each row went, and the cells of those whose target is ``None``.
    """
    for merged in [cells for cells in sheet.merged_cells.ranges if cells.max_row > header]:
        sheet.unmerge_cells(merged.coord)
    filled = {row for (row, _), cell in sheet._cells.items() if row > header and _is_filled(cell)}
    # An empty row keeps them out of the table's sorting.
    moves = {row: end + 2 + i for i, row in enumerate(sorted(filled - targets.keys()))} | {
        **targets
    }
    cells, gone = {}, defaultdict(list)
    for (row, column), cell in sheet._cells.items():
        if (target := row if row <= header else moves.get(row)) is not None:
            cell.row = target
            cells[target, column] = cell
            if cell.hyperlink:
                cell.hyperlink.ref = cell.coordinate
        elif row in moves:
            gone[row].append(cell)
    sheet._cells = cells
    for row in [row for row in sheet.row_dimensions if row > header]:
        del sheet.row_dimensions[row]  # so a row that a filter hid is shown again
    return moves, gone


def fill(sheet: Worksheet, header: int, table: pd.DataFrame, places: dict[str, int]) -> None:
    """Write the table's columns at their ``places``, and empty any other column that has one."""
    _separate_columns(sheet, max(places.values()))
    for title, column in places.items():
        values = table[title] if title in table else pd.Series(None, table.index, object)
        style = _column_style(sheet, title)
        if (heading := sheet.cell(header, column)).value is None and title in table:
            put(heading, title)
            heading.font = Font(name="Calibri", size=11, bold=True)
            heading.fill = PatternFill("solid", "FFDDE5EE")
            dimension = sheet.column_dimensions[get_column_letter(column)]
            dimension.width, dimension._style = _width(title, values), copy(style)
        rows = enumerate(values.astype(object).where(values.notna(), None), header + 1)
        for row, value in rows:
            if value is not None or (row, column) in sheet._cells:
                put(cell := sheet.cell(row, column), value)
                if not cell.has_style:
                    cell._style = style  # shared, so copy it before any change
    _filter_and_freeze(sheet, header, header + len(table))


def _is_filled(cell: Cell) -> bool:
    return cell.value not in (None, "") or cell.comment is not None


def _column_style(sheet: Worksheet, title: str) -> Any:
    model = Cell(sheet)
    model.number_format = _NUMBER_FORMATS.get(title, "General")
    # On the right, a confidence would seem to be the next suggestion's.
    model.alignment = Alignment(horizontal="left", vertical="top", wrap_text=True)
    model.quotePrefix = title == "text"  # so "=x" is still text after it has been edited
    return model._style


def _width(title: str, cells: pd.Series) -> int:
    least, most = _WIDTHS.get(title, _USUAL_WIDTHS)
    longest = max((len(cell) + 2 for cell in cells if isinstance(cell, str)), default=0)
    return min(max(least, longest, len(title) + _FILTER_BUTTON), most)


def _separate_columns(sheet: Worksheet, last: int) -> None:
    """Columns that look alike share an entry, and Excel refuses entries that overlap."""
    for shared in list(sheet.column_dimensions.values()):
        shared.reindex()
        first, end = shared.min, shared.max
        if first <= last and first < end:
            shared.max = first
            for column in range(first + 1, min(end, last + 1) + 1):
                letter = get_column_letter(column)
                sheet.column_dimensions[letter] = ColumnDimension(
                    sheet,
                    letter,
                    width=shared.width,
                    hidden=shared.hidden,
                    outlineLevel=shared.outlineLevel,
                    style=copy(shared._style),
                    min=column,
                    max=end if column > last else column,
                )


def _filter_and_freeze(sheet: Worksheet, header: int, end: int) -> None:
    """The filter spans a person's columns too, so that they are sorted with their rows."""
    if sheet.freeze_panes is None:
        sheet.freeze_panes = f"A{header + 1}"
    whole = f"A{header}:{get_column_letter(last_column(sheet))}{end}"
    sheet.auto_filter = AutoFilter(None if sheet.tables else whole)
    for table in sheet.tables.values():  # Excel's "Format as Table" has a filter of its own
        if re.match(rf"A{header}:", table.ref) and not table.totalsRowCount:
            table.ref = re.sub(r"\d+$", str(max(end, header + 1)), table.ref)
            table.autoFilter, table.sortState = AutoFilter(table.ref), None
