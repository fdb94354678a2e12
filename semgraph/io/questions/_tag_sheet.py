"""The table that ``semgraph tag`` writes, whose cells must outlast a spreadsheet unchanged.

A spreadsheet runs a CSV's ``=A1`` and turns its ``007`` into 7, so such cells get an apostrophe
before them. It holds 32,767 characters in a cell, so a longer text goes on in further columns.
"""

import json
import re
from contextlib import suppress
from pathlib import Path
from zipfile import is_zipfile

import pandas as pd

from semgraph.io._files import Archive, check_limit, load
from semgraph.io.questions._label_names import described, label_rows
from semgraph.io.tables._excel import MAX_SHEET_ROWS
from semgraph.io.tables._open import open_table
from semgraph.io.tables._table import Table, map_distinct
from semgraph.text._options import split_options

#: Only the CSV form has this column, which so marks its apostrophes even in a workbook.
_CSV_COLUMN = "topic_words"
#: Where the order of the questions matters, this column has each one's place in it.
_POSITION = "position"
#: The sheets "questions" and "labels" are known by these columns.
_OWN_COLUMNS = ({"suggested", "labelnext"}, {"labelled", "suggestedfor"})
_HEADINGS = {"id", "text", "label", "description", "readme"}.union(*_OWN_COLUMNS)
_SHEET_LIST = "xl/workbook.xml"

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
#: These columns may hold more than a cell can.
_LONG_COLUMNS = ("text", "options", "answer")
_CELL_UNITS = 32_767  # of UTF-16, in which a character takes one or two
_PIECE = 16_000
_MORE = "…"  # ends a piece and starts the next, so that no space is trimmed from either


def is_tag_sheet(table: Table) -> bool:
    return any(columns <= set(table.plain_header) for columns in _OWN_COLUMNS)


def own_questions(content: str | Archive) -> Table | None:
    """The sheet "questions", if this is a workbook of ``semgraph tag``."""
    table = _named_sheet(content, "questions")
    return table if table and is_tag_sheet(table) else None


def _named_sheet(content: str | Archive, name: str) -> Table | None:
    """A workbook's sheet of this name, wherever someone has moved it."""
    if not isinstance(content, Archive) or _SHEET_LIST not in content.names:
        return None
    if f'name="{name}"'.encode() in content.read(_SHEET_LIST):  # to open a workbook is slow
        with suppress(ValueError):  # the sheet is empty
            return open_table(content, _HEADINGS, name)
    return None


def read_tag_notes(path: Path) -> tuple[dict[str, str], list[str], list[str]] | None:
    """Read what a workbook of ``semgraph tag`` holds besides its questions.

    That is the descriptions of the labels that someone described or added, the names of all the
    labels, and the lines of the sheet "read me". Any other file gives ``None``.
    """
    content = load(path, None) if path.is_file() and is_zipfile(path) else ""
    labels = _named_sheet(content, "labels")
    if not (labels and is_tag_sheet(labels)) and not own_questions(content):
        return None
    read_me = _named_sheet(content, "read me")
    lines = [row[0] for row in read_me.head] if read_me else []
    if not (labels and labels.head):
        return {}, [], lines
    rows, counts = label_rows(labels), labels.matching({"labelled"})
    is_added = labels.cells().loc[rows.index, counts].isna().all(axis=1)
    return described(rows[rows["description"].notna() | is_added]), list(rows["label"]), lines


def guard_cell(cell: str) -> str:
    """Put an apostrophe before a CSV's cell if a spreadsheet would run it or change it.

    Parameters
    ----------
    cell : str
        A text. One that already looks guarded gets another apostrophe.

    Returns
    -------
    cell : str
        What to write.

    Examples
    --------
    >>> from semgraph.io import guard_cell
    >>> print(*map(guard_cell, ["=1+1", "007", "Set"]))
    '=1+1 '007 Set
    """
    return f"'{cell}" if _AT_RISK.fullmatch(cell.lstrip("'")) else cell


def unguard(cell: str) -> str:
    return cell[1:] if cell.startswith("'") and _AT_RISK.fullmatch(cell.lstrip("'")) else cell


def encode_tag_sheet(table: pd.DataFrame) -> pd.DataFrame:
    """A table of suggestions as cells that :func:`read_questions` gets back from a spreadsheet.

    Each option has a line of its cell. The rest of an overlong text goes into the columns
    ``text_2``, ``text_3`` and so on. In the CSV form, which has the column ``topic_words``, a cell
    that would be changed gets an apostrophe.
    """
    if "options" in table:
        table = table.assign(options=table["options"].map(_options_cell))
    for name in filter(table.__contains__, _LONG_COLUMNS):
        pieces = pd.DataFrame([_pieces(cell) for cell in table[name]], table.index)
        table = table.assign(**{_piece_column(name, i): cells for i, cells in pieces.items()})
    if _CSV_COLUMN in table:
        return table.map(lambda cell: guard_cell(cell) if isinstance(cell, str) else cell)
    check_limit("rows for one sheet", len(table) + 1, MAX_SHEET_ROWS)
    return table


def restore_cells(table: Table) -> pd.DataFrame:
    """The cells of a tag sheet as they were before `encode_tag_sheet`, and before any sorting."""
    cells = table.cells().astype(object)
    if table.separator or _CSV_COLUMN in table.header:
        cells = cells.apply(map_distinct, function=unguard)
    for name in _LONG_COLUMNS:
        names = (_piece_column(name, i) for i in range(len(table.header)))
        columns = [table.header.index(piece) for piece in names if piece in table.header]
        for column in columns[1:]:
            start = cells[columns[0]].str.removesuffix(_MORE)
            whole = start + cells[column].fillna("").astype(str).str.removeprefix(_MORE)
            cells[columns[0]] = whole.where(cells[column].notna(), cells[columns[0]])
    if _POSITION not in table.header:
        return cells
    # A row that someone has added stays below the one above it.
    positions = pd.to_numeric(cells[table.header.index(_POSITION)], errors="coerce").ffill()
    return cells.loc[positions.sort_values(kind="stable", na_position="first").index]


def _options_cell(options: tuple[str, ...]) -> str | None:
    """One option a line, or else a JSON list, if lines would not be read back as they are."""
    lines = "\n".join(options)
    is_safe = split_options(lines) == options
    return (lines or None) if is_safe else json.dumps(options, ensure_ascii=False)


def _piece_column(name: str, i: int) -> str:
    return f"{name}_{i + 1}" if i else name


def _pieces(text: str | None) -> list[str | None]:
    # There must be room for an apostrophe.
    if not isinstance(text, str) or len(text.encode("utf-16-le")) // 2 < _CELL_UNITS:
        return [text]
    pieces = [f"{_MORE}{text[i : i + _PIECE]}{_MORE}" for i in range(0, len(text), _PIECE)]
    return [pieces[0][1:], *pieces[1:-1], pieces[-1][:-1]]
