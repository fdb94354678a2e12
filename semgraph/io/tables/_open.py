"""The one table reader, for both questions and attempts."""

from collections.abc import Collection

from semgraph.io._files import Archive
from semgraph.io.tables._delimited import open_text
from semgraph.io.tables._excel import open_sheet
from semgraph.io.tables._table import Table


def open_table(
    content: str | Archive, known: Collection[str], sheet: str | None, sep: str | None = None
) -> Table:
    """The table in a text or a workbook. ``known`` plain names tell the header and the sheet."""
    if isinstance(content, Archive):
        return open_sheet(content, known, sheet)
    if sheet is not None:
        raise ValueError(f"sheet={sheet!r} was given, but the file is not a workbook.")
    return open_text(content, known, sep)
