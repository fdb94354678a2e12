"""A bank in a workbook, which may have further sheets and merged cells."""

import pandas as pd

from semgraph._core.exceptions import warn
from semgraph.io._files import Archive
from semgraph.io.questions._columns import USUAL, usual_names
from semgraph.io.questions._tag_sheet import is_tag_sheet
from semgraph.io.tables._excel import MergedRows, Workbook
from semgraph.io.tables._table import Names, Table, known_names


def open_bank_sheet(archive: Archive, names: Names, sheet: str | None) -> tuple[Table, MergedRows]:
    book = Workbook(archive)
    known, texts = known_names(USUAL, names), usual_names("text", names["text"] or None)
    name, table = book.find_table(known, sheet)
    if sheet is None and not is_tag_sheet(table):  # whose other sheets only quote its questions
        others = book.other_tables(name, known)
        if unread := [n for n, t in others if t.matching(texts) or t.header == table.header]:
            warn(
                f"Only the sheet {name!r} was read, but {unread[:10]} may hold questions too. Pass "
                "sheet= to choose one, or copy their rows into one sheet."
            )
    return table, book.merged_rows(name)


def fill_merged(column: pd.Series, spans: dict[int, int]) -> pd.Series:
    """Give each row of a merged cell the value that is stored in its first."""
    if not spans:
        return column
    rows = column.index.to_series()
    first = rows.where(rows.isin(spans)).ffill()
    is_merged = rows <= first.map(spans)
    return column.loc[first.where(is_merged, rows).astype(int)].set_axis(column.index)
