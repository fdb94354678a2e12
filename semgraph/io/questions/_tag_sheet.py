"""The table that ``semgraph tag`` writes, whose cells must outlast a spreadsheet unchanged.

A spreadsheet runs a CSV's ``=A1`` and turns its ``007`` into 7, so such cells get an apostrophe
before them. It holds 32,767 characters in a cell, so a longer text goes on in further columns.
"""

import re

import pandas as pd

from semgraph.io.tables._table import Table, map_distinct

#: Only the CSV form has this column, which so marks its apostrophes even in a workbook.
CSV_COLUMN = "topic_words"

_MONTH = (
    "(?:jan|ene|gen|f[eé][bv]|m[aä]r|a[pbv]r|ma[iyg]|mei|jui?[nl]|giu|lug|a[ugo][goû]|se[pt]"
    "|o[ckut]t|nov|d[eéi][cz])[^\\W\\d]{0,7}"
)
_AT_RISK = re.compile(
    r"[=+\-@\uff1d\uff0b\uff0d\uff20].*"  # a formula, also in full-width characters
    r"|true|false|wahr|falsch|vrai|faux|verdadero|falso"
    # A number or a date, unless it is a whole number that is short enough to be saved in full.
    rf"|(?!(?:0|[1-9][0-9]{{0,10}})\Z)(?=\D*\d)"
    rf"(?:[\d\s.,:/%()+\-$€£¥]|(?<=\d)[et](?=[\d+\-])|(?<![^\W\d])(?:{_MONTH}|[ap]m))++",
    re.IGNORECASE | re.DOTALL,
)
_CELL_UNITS = 32_767  # of UTF-16, in which a character takes one or two
_PIECE = 16_000
_MORE = "…"  # ends a piece and starts the next, so that no space is trimmed from either


def is_tag_sheet(table: Table) -> bool:
    return {"suggested", "labelnext"} <= set(table.plain_header)


def guard(cell: str) -> str:
    """A cell for a CSV. One that already looks guarded gets another apostrophe."""
    return f"'{cell}" if _AT_RISK.fullmatch(cell.lstrip("'")) else cell


def unguard(cell: str) -> str:
    return cell[1:] if cell.startswith("'") and _AT_RISK.fullmatch(cell.lstrip("'")) else cell


def spread_long_texts(table: pd.DataFrame) -> pd.DataFrame:
    """The table with the rest of each overlong text in the columns ``text_2``, ``text_3``, …"""
    pieces = pd.DataFrame([_pieces(text) for text in table["text"]], table.index)
    return table.assign(**{_piece_column(i): cells for i, cells in pieces.items()})


def restore_cells(table: Table) -> pd.DataFrame:
    """The cells of a tag sheet as they were before `guard` and `spread_long_texts`."""
    cells = table.cells().astype(object)
    if table.separator or CSV_COLUMN in table.header:
        cells = cells.apply(map_distinct, function=unguard)
    names = filter(table.header.__contains__, map(_piece_column, range(len(table.header))))
    columns = [table.header.index(name) for name in names]
    for column in columns[1:]:
        text = cells[columns[0]].str.removesuffix(_MORE)
        whole = text + cells[column].fillna("").astype(str).str.removeprefix(_MORE)
        cells[columns[0]] = whole.where(cells[column].notna(), cells[columns[0]])
    return cells


def _piece_column(i: int) -> str:
    return f"text_{i + 1}" if i else "text"


def _pieces(text: str) -> list[str]:
    if len(text.encode("utf-16-le")) // 2 < _CELL_UNITS:  # with room for an apostrophe
        return [text]
    pieces = [f"{_MORE}{text[i : i + _PIECE]}{_MORE}" for i in range(0, len(text), _PIECE)]
    return [pieces[0][1:], *pieces[1:-1], pieces[-1][:-1]]
