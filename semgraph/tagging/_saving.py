"""Saving a workbook with openpyxl, whose tree of elements for each cell is slow on a large sheet.

So rows that hold only plain texts and numbers are written here, and openpyxl writes all others.
"""

import re
from html import escape
from io import BytesIO
from zipfile import ZIP_DEFLATED, ZipFile

from openpyxl import Workbook
from openpyxl.cell import Cell
from openpyxl.compat import safe_string
from openpyxl.drawing.spreadsheet_drawing import SpreadsheetDrawing
from openpyxl.worksheet._writer import WorksheetWriter
from openpyxl.worksheet.worksheet import Worksheet
from openpyxl.writer.excel import ExcelWriter

#: Keeps Excel from marking each id such as "7", and offering to make a number of it.
_NO_TRIANGLES = (
    '<ignoredErrors><ignoredError sqref="A1:XFD1048576" numberStoredAsText="1"/></ignoredErrors>'
)
_AFTER_TRIANGLES = re.compile(r"(?=<(?:drawing|legacyDrawing|tableParts|/worksheet)\b)")
_SHEET_DATA = re.compile(r"<sheetData ?/>|</?sheetData>")
_ROW = re.compile(r'(?=<row [^>]*?\br="(\d+)")')


def save_workbook(book: Workbook) -> bytes:
    buffer = BytesIO()
    with ZipFile(buffer, "w", ZIP_DEFLATED) as archive:
        _BookWriter(book, archive).write_data()
    return buffer.getvalue()


class _BookWriter(ExcelWriter):
    def write_worksheet(self, ws: Worksheet) -> None:
        """As openpyxl's, which has no way to name another writer."""
        ws._drawing = SpreadsheetDrawing()
        ws._drawing.charts, ws._drawing.images = ws._charts, ws._images
        writer = _SheetWriter(ws, BytesIO())
        self._archive.writestr(ws.path[1:], writer.to_xml())
        ws._rels = writer._rels
        self.manifest.append(ws)


class _SheetWriter(WorksheetWriter):
    def to_xml(self) -> str:
        self.written: dict[int, str] = {}
        self.write()
        head, *rows, tail = _SHEET_DATA.split(self.read().decode())
        _, *pieces = _ROW.split("".join(rows))
        self.written.update(zip(map(int, pieces[::2]), pieces[1::2], strict=True))
        body = "".join(self.written[number] for number in sorted(self.written))
        return f"{head}<sheetData>{body}</sheetData>{_AFTER_TRIANGLES.sub(_NO_TRIANGLES, tail, 1)}"

    def write_row(self, xf: object, row: list[Cell], row_idx: int) -> None:
        cells = [_plain_cell(cell) for cell in row]
        if None in cells or row_idx in self.ws.row_dimensions:
            super().write_row(xf, row, row_idx)
        else:
            self.written[row_idx] = f'<row r="{row_idx}">{"".join(filter(None, cells))}</row>'


def _plain_cell(cell: Cell) -> str | None:
    """Its XML, if it holds no more than a text or a number, and a style."""
    if cell.comment or cell.hyperlink:
        return None
    value, kind = cell.value, cell.data_type
    style = f' s="{cell.style_id}"' if cell.has_style else ""
    start = f'<c r="{cell.coordinate}"{style}'
    if value is None:
        return f"{start}/>" if style else ""
    if kind == "n":
        return f'{start} t="n"><v>{safe_string(value)}</v></c>'
    if kind == "s" and isinstance(value, str) and value and value == value.strip():
        return f'{start} t="inlineStr"><is><t>{escape(value, quote=False)}</t></is></c>'
    return None
