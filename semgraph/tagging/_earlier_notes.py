"""The sheet "earlier notes", for what a person wrote in rows that are no longer listed."""

import warnings
from collections.abc import Iterable, Iterator
from copy import copy
from typing import Any

from openpyxl import Workbook
from openpyxl.cell import Cell
from openpyxl.styles import Font
from openpyxl.worksheet.worksheet import Worksheet

from semgraph import DataWarning
from semgraph.tagging._rows import KEYS
from semgraph.tagging._sheets import put

_EARLIER_NOTES = "earlier notes"


def find_strays(
    sheet: Worksheet, name: str, header: int, places: dict[str, int], rows: Iterable[list[Cell]]
) -> Iterator[list[Any]]:
    """What a person had put in rows that are gone, each as a row of the sheet "earlier notes"."""
    for cells in rows:
        values = {cell.column: cell.value for cell in cells}
        keys = [values.get(places.get(key, 0)) for key in KEYS[name]]
        about = ": ".join(str(key) for key in keys if key is not None)
        for cell in cells:
            where = [sheet.title, about, str(sheet.cell(header, cell.column).value or "")]
            if cell.value not in (None, "") and cell.column not in places.values():
                yield [*where, cell]
            if cell.comment:
                yield [*where, cell.comment.text]


def keep_strays(book: Workbook, strays: list[list[Any]]) -> None:
    """A formula there would have no row to work on, so it is kept as text."""
    if not strays:
        return
    if _EARLIER_NOTES not in book:
        sheet = book.create_sheet(_EARLIER_NOTES)
        sheet.append(["sheet", "row", "column", "yours"])
        for heading, width in zip(sheet[1], (16, 70, 20, 40), strict=True):
            heading.font = Font(name="Calibri", size=11, bold=True)
            sheet.column_dimensions[heading.column_letter].width = width
    sheet = book[_EARLIER_NOTES]
    for row, values in enumerate(strays, sheet.max_row + 1):
        for column, value in enumerate(values, 1):
            cell = sheet.cell(row, column)
            if not isinstance(value, Cell):
                put(cell, value)
            elif value.data_type == "f":
                put(cell, getattr(value.value, "text", value.value))
            else:
                cell.value, cell.data_type = value.value, value.data_type
                cell._style, cell.hyperlink = copy(value._style), copy(value.hyperlink)
    warnings.warn(
        f"Some rows in which you had written are no longer listed, so what you wrote is now on the "
        f"sheet {_EARLIER_NOTES!r}.",
        DataWarning,
        stacklevel=4,
    )
