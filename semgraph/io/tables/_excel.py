"""A table in an Excel workbook, with each cell as the text that a CSV would hold."""

import re
import warnings
from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress
from datetime import timedelta
from decimal import Decimal
from functools import lru_cache, partial
from html import escape
from io import BytesIO
from itertools import islice
from typing import Any
from xml.parsers.expat import ExpatError
from zipfile import ZipFile

import pandas as pd

from semgraph.io._files import Archive, check_limit
from semgraph.io._xml import MAX_TAGS, scan_xml
from semgraph.io.tables._table import HEAD_ROWS, Table, extent, find_header, fitted, is_header
from semgraph.text._markup import plain_text

MAX_SHEET_ROWS = 2**20  # Excel's own limit
MAX_SHEET_CELLS = 20_000_000  # with the empty ones, which take no room in the file

#: How a workbook writes a control character, or the underscore of a text that looks like this.
_ESCAPE = re.compile(r"_x(00[01][0-9A-Fa-f]|005[Ff]|FFF[EF])_")
#: A raised or lowered run of a cell's text: its settings, of which there are 15, and its words.
_SCRIPT = re.compile(
    rb"""(vertAlign val=["'](sup|sub)\w++["']\s*+/>(?:\s*+<[^<>]*/>){0,15}+"""
    rb"\s*+</[\w:]*rPr>\s*+<(?:\w++:)?t\b[^<>]*+>\s*+)([^<]*[^<\s])"
)
_MERGED = re.compile(rb"""mergeCell ref=["']([A-Z]{1,3})(\d{1,7}):[A-Z]{1,3}(\d{1,7})["']""")
_PADDING_FORMAT = re.compile(r"(0{1,30})(?:\.(0{1,15}))?")

#: For each column's position, the first and last row of each of its merged cells.
MergedRows = dict[int, dict[int, int]]


def open_sheet(archive: Archive, known: Collection[str], sheet: str | None) -> Table:
    return Workbook(archive).find_table(known, sheet)[1]


class Workbook:
    """A workbook whose parts have passed the checks on XML."""

    def __init__(self, archive: Archive) -> None:
        from openpyxl import load_workbook  # slow to import, and most files are text

        if not archive.is_workbook:
            raise ValueError(
                f"The archive holds {len(archive.names)} files, such as {archive.names[:3]}, and "
                "is not a workbook. Unpack it, and read the table that you want."
            )
        parts = _checked_parts(archive)
        # openpyxl gives either the results of formulas or their texts, so both may be needed.
        with _reading(), warnings.catch_warnings(action="ignore", category=UserWarning):  # styles
            self._books = [
                load_workbook(BytesIO(parts), read_only=True, data_only=results, keep_links=False)
                for results in ([True, False] if b"<f>" in parts else [True])
            ]
        sheets = sorted(self._books[0].worksheets, key=lambda s: s.sheet_state != "visible")
        self.sheets = [sheet.title for sheet in sheets]

    def find_table(self, known: Collection[str], sheet: str | None) -> tuple[str, Table]:
        """The name and table of the given sheet, or else of the first with ``known`` headings."""
        if sheet is not None and sheet not in self.sheets:
            raise ValueError(f"sheet={sheet!r} is not one of the sheets {self.sheets}.")
        tables = {}
        for name in self.sheets if sheet is None else [sheet]:
            if table := self.table(name, known):
                if table.head and is_header(table.header, known):
                    return name, table
                tables[name] = table
        if not tables:
            raise ValueError("The workbook is empty. Export it again.")
        return max(tables.items(), key=lambda named: _first_cells(named[1]))

    def table(self, sheet: str, known: Collection[str]) -> Table | None:
        """A sheet's table, unless it is empty."""
        filled = ((i, row) for i, row in enumerate(self.rows(sheet), 1) if extent(row))
        if not (head := dict(islice(filled, HEAD_ROWS))):
            return None
        number = list(head)[find_header(list(head.values()), known)]
        width = extent(head[number])
        header, *below = (fitted(row, width) for i, row in head.items() if i >= number)
        return Table(
            header,
            below,
            None,
            partial(_read_sheet, self, sheet, number, width),
            number,
            self.part(sheet),
        )

    def other_tables(self, sheet: str, known: Collection[str]) -> Iterator[tuple[str, Table]]:
        """The other sheets that have rows under a header. A fault in one stops nothing."""
        for other in self.sheets:
            with suppress(ValueError):
                if other != sheet and (table := self.table(other, known)) and table.head:
                    yield other, table

    def properties(self) -> dict[str, str]:
        """The document's custom properties, by name."""
        return {entry.name: str(entry.value) for entry in self._books[0].custom_doc_props}

    def merged_rows(self, sheet: str) -> MergedRows:
        """A table has such a cell only in its first row. Its reader knows if it holds for all."""
        from openpyxl.utils import column_index_from_string

        merged: MergedRows = {}
        # In read-only mode, openpyxl has no public way to the merged cells.
        with _reading(), self._books[0][sheet]._get_source() as source:
            for letters, first, last in _MERGED.findall(source.read()):
                column = column_index_from_string(letters.decode()) - 1
                merged.setdefault(column, {})[int(first)] = int(last)
        return merged

    def part(self, sheet: str) -> str:
        """The sheet's name in the archive, to which openpyxl has no public way."""
        return str(self._books[0][sheet]._worksheet_path)

    def rows(self, sheet: str) -> Iterator[list[str]]:
        """A formula gives its stored result or, if it was never calculated, its own text."""
        n_cells = 0
        versions = zip(*(_rows(book[sheet]) for book in self._books), strict=True)
        for number, (cells, *formulas) in enumerate(versions, 1):
            n_cells += len(cells)
            check_limit("rows in a sheet", number, MAX_SHEET_ROWS)
            check_limit("cells in a sheet", n_cells, MAX_SHEET_CELLS)
            if formulas:
                pairs = zip(cells, formulas[0], strict=True)
                cells = tuple(result if _is_calculated(result) else own for result, own in pairs)
            with _reading():
                texts = [_as_text(cell) for cell in cells]
            yield texts


def _first_cells(table: Table) -> int:
    """How many cells a table's first rows have. A cover sheet is narrower than the data."""
    return (1 + len(table.head[:2])) * len(table.header)


def _read_sheet(
    book: Workbook, sheet: str, header_row: int, width: int, numeric: Collection[int]
) -> pd.DataFrame:
    numbered = enumerate(book.rows(sheet), 1)
    rows = {i: row[:width] for i, row in numbered if i > header_row and row}
    check_limit("cells in a sheet", len(rows) * width, MAX_SHEET_CELLS)
    cells = [[cell or None for cell in fitted(row, width)] for row in rows.values()]
    return pd.DataFrame(cells, list(rows), range(width), object)


def _checked_parts(archive: Archive) -> bytes:
    """An uncompressed copy with only the XML that passed the checks, for openpyxl to open."""
    n_tags, copy = 0, BytesIO()
    with ZipFile(copy, "w") as checked:
        for name in archive.names:
            if name.endswith((".xml", ".rels")):
                part = archive.read(name)
                n_tags += part.count(b"<")
                check_limit("XML tags", n_tags, MAX_TAGS)
                with _reading(ExpatError):
                    scan_xml(part)
                if name.endswith("sharedStrings.xml"):
                    # openpyxl deletes each "x005F_" there, which turns this back into the escape.
                    part = part.replace(b"x005F_", b"x005x005F_F_")
                checked.writestr(name, _SCRIPT.sub(_as_script, part))
    return copy.getvalue()


def _as_script(run: re.Match[bytes]) -> bytes:
    """A raised 2 as "^2", since openpyxl drops the formatting and would make 102 of 10²."""
    settings, tag, words = run.groups()
    text = plain_text((b"<%b>%b</%b>" % (tag, words, tag)).decode(errors="replace"))
    return settings + escape(text, quote=False).encode()


def _rows(sheet: Any) -> Iterator[tuple[Any, ...]]:
    sheet.reset_dimensions()  # some programs state a wrong size, which would cut the table
    with _reading():
        yield from sheet.iter_rows()


def _is_calculated(cell: Any) -> bool:
    """A result of "" has no value, but its type shows that there is one."""
    return cell.value is not None or cell.data_type in ("s", "str")


def _as_text(cell: Any) -> str:
    if (value := cell.value) is None:
        return ""
    if isinstance(value, str):
        text = _ESCAPE.sub(lambda code: chr(int(code[1], 16)), value)
        return text.replace("\r\n", "\n").replace("\r", "\n")
    if isinstance(value, timedelta):
        return f"{value.total_seconds()} seconds"
    if cell.data_type == "n" and _shows_percent(cell.number_format):
        return f"{100 * value:.12g}%"
    if cell.data_type == "n" and (padded := _padded(value, cell.number_format)):
        return padded
    return str(int(value) if isinstance(value, float) and value.is_integer() else value)


def _padded(number: float, number_format: str) -> str | None:
    """A number with the zeros that its cell shows, as in 007 or 1.10. It is never rounded.

    A whole number gets no decimals, since ids are often formatted along with the marks.
    """
    if not (zeros := _PADDING_FORMAT.fullmatch(number_format)):
        return None
    whole, _, decimals = f"{Decimal(str(number)):f}".partition(".")
    padded = whole.zfill(len(zeros[1]) + (number < 0))
    return f"{padded}.{decimals.ljust(len(zeros[2] or ''), '0')}" if decimals.strip("0") else padded


@lru_cache
def _shows_percent(number_format: str) -> bool:
    """A sign in quotes or after a backslash is a mere label, which does not scale the number."""
    return "%" in re.sub(r'"[^"]*"|[\\_*].', "", number_format)


@contextmanager
def _reading(failure: type[Exception] = Exception) -> Iterator[None]:
    """openpyxl has no error of its own for a bad file."""
    try:
        yield
    except failure as error:
        raise ValueError(
            f"The file is not a workbook that can be read ({error!r:.100}). Save it again as "
            ".xlsx or as CSV."
        ) from error
