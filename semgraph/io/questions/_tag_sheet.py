"""The table that ``semgraph tag`` writes, whose cells must outlast a spreadsheet unchanged.

A spreadsheet runs a CSV's ``=A1`` and turns its ``007`` into 7, so such cells get an apostrophe
before them. It holds 32,767 characters in a cell, so a longer text goes on in further columns.
"""

import json
import re
from contextlib import suppress
from dataclasses import dataclass, fields
from hashlib import sha256
from pathlib import Path
from weakref import WeakValueDictionary
from zipfile import is_zipfile

import pandas as pd

from semgraph._core.exceptions import warn
from semgraph.io._files import Archive, check_limit, load
from semgraph.io._xml import MAX_TAGS
from semgraph.io.questions._columns import USUAL
from semgraph.io.questions._label_names import label_rows
from semgraph.io.tables._excel import MAX_SHEET_ROWS, Workbook
from semgraph.io.tables._open import open_table
from semgraph.io.tables._table import Table, map_distinct, plain_name
from semgraph.text._options import split_options

#: Only the CSV form has this column, which so marks its apostrophes even in a workbook.
_CSV_COLUMN = "topic_words"
#: Where the order of the questions matters, this column has each one's place in it.
_POSITION = "position"
#: A sheet is ours if it has one of these names and two of its columns. "semgraph" is hidden.
_SHEETS = {
    "questions": "labelnext topicnumber suggested suggested2 suggested3 confidence2 confidence3",
    "suspect labels": "id suggested suspicion",
    "duplicates": "group kind similarity",
    "topics": "topicnumber words commonestlabel",
    "labels": "label description labelled suggestedfor",
    "read me": "readme",
    "semgraph": "sheet checks",
}
#: A file without these bytes is not ours, and need not be opened.
_MARK = re.compile(rb"abel[_ ][nN]ext|opic_number")
_HEADINGS = {"text", *" ".join(_SHEETS.values()).split()}
_HEAD_BYTES = 2**16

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
_TAGS_IN_A_CELL = 6  # of XML, for a text
_MORE = "…"  # ends a piece and starts the next, so that no space is trimmed from either


class _OwnTable(Table):
    """The questions of a workbook that is known to be ours, whichever columns they have left."""


@dataclass(frozen=True)
class TagNotes:
    """What ``semgraph tag`` wrote, as its owner has left it. A CSV has only the sheet "questions".

    ``tables`` and ``titles`` have our sheets by their usual names. ``properties`` are those of the
    document.
    """

    tables: dict[str, Table]
    titles: dict[str, str]
    properties: dict[str, str]

    @property
    def is_workbook(self) -> bool:
        return bool(self.titles)

    def cells(self, name: str, *, as_typed: bool = False) -> pd.DataFrame:
        """A sheet's texts, by row number and heading. A sheet that is gone has none.

        The questions are in their first order and as they were before `encode_tag_sheet`, unless
        they are wanted ``as_typed``.
        """
        table = self.tables.get(name)
        if table is None or not table.head:
            return pd.DataFrame(columns=table.header if table else [], dtype=object)
        is_restored = name == "questions" and not as_typed
        cells = restore_cells(table) if is_restored else table.texts.astype(object)
        return cells.where(cells.notna(), None).set_axis(table.header, axis=1)

    def text_column(self, name: str | None) -> int:
        """The place of the column that `read_questions` takes the texts from, given ``text=``."""
        table = self.tables["questions"]
        name = name if name and plain_name(name) in table.plain_header else None
        return table.find_all({"text": USUAL["text"]}, {"text": name})["text"]

    def labels(self) -> pd.DataFrame | None:
        """Each ``label`` on their sheet, any ``description``, and whether it ``is_added``."""
        if not (table := self.tables.get("labels")):
            return None
        if not table.head:
            return pd.DataFrame(columns=["label", "description", "is_added"])
        rows, counts = label_rows(table), table.matching({"labelled"})[:1]
        rows = rows if table.matching({"description"}) else rows[["label"]]
        return rows.assign(is_added=table.texts[counts].isna().all(axis=1) & bool(counts))


#: The workbooks whose notes someone still holds, by the digest of their content.
_HELD: WeakValueDictionary[bytes, TagNotes] = WeakValueDictionary()


def is_tag_sheet(table: Table) -> bool:
    is_labels = {"labelled", "suggestedfor"} <= set(table.plain_header)
    return is_labels or isinstance(table, _OwnTable) or _has_columns(table, "questions")


def _has_columns(table: Table, sheet: str) -> bool:
    """A bank may have a column "suggested" or "topic number" of its own, so that takes more."""
    columns = set(_SHEETS[sheet].split())
    found = columns.intersection(table.plain_header)
    if sheet == "questions" and "labelnext" not in found:
        return "topicnumber" in found and len(found) > 2
    return len(found) >= min(2, len(columns))


def own_questions(content: str | Archive) -> Table | None:
    """The sheet "questions", if this is a workbook of ``semgraph tag``."""
    notes = _workbook_notes(content) if isinstance(content, Archive) else None
    return notes.tables["questions"] if notes else None


def read_tag_notes(
    path: Path, encoding: str | None = None, sep: str | None = None
) -> TagNotes | None:
    """Open a workbook or a CSV of ``semgraph tag``, for all that it holds besides its questions.

    Any other file gives ``None``. While a workbook's notes are held, whatever reads the same
    content again takes its cells from them.
    """
    if not path.is_file() or not (is_zipfile(path) or _starts_like_tags(path)):
        return None
    content = load(path, encoding)
    if isinstance(content, Archive):
        return _workbook_notes(content)
    with suppress(ValueError):  # it is no table
        if _has_columns(table := open_table(content, _HEADINGS, None, sep), "questions"):
            return TagNotes({"questions": table}, {}, {})
    return None


def _starts_like_tags(path: Path) -> bool:
    with path.open("rb") as file:
        return bool(_MARK.search(file.read(_HEAD_BYTES).replace(b"\0", b"")))  # also in UTF-16


def _workbook_notes(archive: Archive) -> TagNotes | None:
    """To open a workbook is slow. So only ours are, and not again while their notes are held."""
    if not archive.is_workbook:
        return None
    digest, is_marked = sha256(), False
    for name in archive.names:
        if name.endswith((".xml", ".rels")):
            part = archive.read(name)
            digest.update(name.encode() + sha256(part).digest())
            is_marked = is_marked or bool(_MARK.search(part))
    if not is_marked:
        return None
    if notes := _HELD.get(digest.digest()) or _find_our_sheets(Workbook(archive)):
        _HELD[digest.digest()] = notes
    return notes


def _find_our_sheets(book: Workbook) -> TagNotes | None:
    """They may have been moved or deleted, and that of the questions renamed."""
    tables = {}
    for title in book.sheets:
        with suppress(ValueError):  # a fault in a person's own sheet stops nothing
            if table := book.table(title, _HEADINGS):
                tables[title] = table
    titles = {
        name: title
        for name in _SHEETS
        for title, table in tables.items()
        if title.casefold() in (name, f"{name} (semgraph)") and _has_columns(table, name)
    }
    if "questions" not in titles:
        labels = tables.get(titles.get("labels", ""))
        is_ours = "semgraph" in titles or (labels is not None and is_tag_sheet(labels))
        found = [title for title, table in tables.items() if _has_columns(table, "questions")]
        if is_ours and "questions" in tables:
            found = ["questions"]
        if is_ours and not found:
            raise ValueError(
                "This workbook of suggested labels has lost its sheet 'questions'. Copy that sheet "
                "back from an earlier workbook, or give it that name again."
            )
        if not (found and (is_ours or len(tables) == 1)):
            return None
        titles["questions"] = found[0]
    ours = {name: tables[title] for name, title in titles.items()}
    first = ours["questions"]
    ours["questions"] = _OwnTable(*(getattr(first, field.name) for field in fields(first)))
    return TagNotes(ours, titles, book.properties())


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
    if table.count().sum() * _TAGS_IN_A_CELL > MAX_TAGS:
        warn(
            f"A workbook of {len(table):,} questions may be too large to be read again. For "
            "further rounds, write a .csv file, or save the sheet 'questions' as one."
        )
    return table


def restore_cells(table: Table) -> pd.DataFrame:
    """The cells of a tag sheet as they were before `encode_tag_sheet`, and before any sorting."""
    cells = table.texts.astype(object)
    if table.separator or _CSV_COLUMN in table.header:
        cells = cells.apply(map_distinct, function=unguard)
    for name in _LONG_COLUMNS:
        names = (_piece_column(name, i) for i in range(len(table.header)))
        columns = [table.header.index(piece) for piece in names if piece in table.header]
        for column in columns[1:]:
            if not all(cell.startswith(_MORE) for cell in cells[column].dropna()):
                break  # a person's own column, such as a second answer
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
