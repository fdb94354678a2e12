"""The one table reader: delimited text or a sheet, as people save it, to a header and cells."""

import re
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass
from functools import cached_property, partial
from io import BytesIO
from itertools import islice
from statistics import median_low
from typing import Any, Literal
from unicodedata import normalize

import numpy as np
import pandas as pd
from clevercsv import Sniffer

from semgraph.io._files import Archive, check_limit
from semgraph.io._workbook import Workbook

MAX_COLUMNS = 20_000  # Excel holds 16,384
MAX_CELLS = 200_000_000  # with the empty ones, so that short rows under a long header count

_HEAD_ROWS = 50  # the header is sought among this many rows that are not empty
_TITLE_ROWS = 12
_LAST_HEAD_ROW = 10_000
_SNIFFED_CHARACTERS = 8192  # a few dozen rows of most tables
_NO_SEPARATOR = "\x1f"
_ROW_INDEX = "row of the file"

#: The column that a user named for each role. None asks for the usual one, and False for none.
Names = Mapping[str, str | Literal[False] | None]
#: The plain names that each role's column usually has, in groups with the likeliest first.
Usual = Mapping[str, tuple[str, ...]]


def plain_name(name: str) -> str:
    """A header without case, spaces or punctuation, so that "Student ID" is "student_id"."""
    return re.sub(r"[\W_]+", "", normalize("NFKC", name).casefold())


def known_names(usual: Usual, names: Names) -> set[str]:
    given = {plain_name(str(name)) for name in names.values() if name}
    return given.union(*(group.split() for groups in usual.values() for group in groups))


@dataclass(frozen=True)
class Table:
    """A header, and a way to read the rows under it once it is known which columns matter."""

    header: list[str]
    head: list[list[str]]  # the first rows, as wide as the header
    separator: str | None  # a sheet has none
    _read: Callable[[Collection[int]], pd.DataFrame]

    def cells(self, numeric: Collection[int] = ()) -> pd.DataFrame:
        """Trimmed strings by column position and by the file's row number, without empty rows.

        Empty cells are missing. A column in ``numeric`` may come as numbers, or untrimmed,
        which is several times as fast for a column of many different values.
        """
        frame = self._read(numeric).rename_axis(_ROW_INDEX)
        columns = {i: c if i in numeric else _trimmed(c) for i, c in frame.items()}
        is_empty = np.ones(len(frame), bool)
        for i in sorted(columns, key=lambda i: i in numeric):
            rest = columns[i][is_empty]
            is_empty[is_empty] = (_trimmed(rest) if i in numeric else rest).isna().to_numpy()
            if not is_empty.any():
                break
        if is_empty.all():
            raise ValueError(f"The table has no rows under its header, {self.listing}.")
        frame = pd.DataFrame(columns, copy=False)
        return frame[~is_empty] if is_empty.any() else frame

    @property
    def listing(self) -> str:
        """The header, short enough for a message."""
        names = ", ".join(f"{name[:40]!r}" for name in self.header[:30])
        return f"[{names}{', ...' * (len(self.header) > 30)}]"

    def find_all(self, usual: Usual, names: Names) -> dict[str, int]:
        """The position of each role's column. One that a user named has no other role."""
        named = {role: self.find(role, name) for role, name in names.items() if name}
        at = {}
        for role, groups in usual.items():
            free = (self.matching(group.split(), named.values()) for group in groups)
            if role in named:
                at[role] = named[role]
            elif names.get(role) is not False and (matches := next(filter(None, free), None)):
                at[role] = self._only(role, matches) if role in names else matches[0]
        return at

    def find(self, keyword: str, name: str) -> int:
        """The position of the column with this name, or with it in another case."""
        exact = [i for i, other in enumerate(self.header) if other == str(name).strip()]
        if not (matches := exact or self.matching({plain_name(str(name))} - {""})):
            raise ValueError(f"{keyword}={name!r} is not one of the columns {self.listing}.")
        return self._only(keyword, matches)

    def matching(self, plain: Collection[str], taken: Collection[int] = ()) -> list[int]:
        return [i for i, name in enumerate(self.plain_header) if name in plain and i not in taken]

    @cached_property
    def plain_header(self) -> list[str]:
        return [plain_name(name) for name in self.header]

    def _only(self, keyword: str, matches: list[int]) -> int:
        if len(matches) > 1:
            raise ValueError(
                f"The columns {[self.header[i] for i in matches]} could each be the {keyword}. "
                f"Pass {keyword}= with the right name, and rename one if they are spelt alike."
            )
        return matches[0]


def open_table(content: str | Archive, known: Collection[str], sheet: str | None) -> Table:
    """The table in a text or a workbook. ``known`` plain names tell the header and the sheet."""
    if isinstance(content, Archive):
        return _open_sheet(content, known, sheet)
    if sheet is not None:
        raise ValueError(f"sheet={sheet!r} was given, but the file is not a workbook.")
    return _open_text(content, known)


def map_distinct(column: pd.Series, function: Callable[[Any], Any]) -> pd.Series:
    """Apply a function once to each distinct value. Missing values stay missing."""
    codes, distinct = pd.factorize(column)
    values = np.fromiter([*map(function, distinct.tolist()), None], object)
    return pd.Series(values[codes], column.index, object, column.name)


def without_point_zero(ids: list[str]) -> list[str]:
    """Whole numbers that were all saved as floats, as pandas saves them beside a blank."""
    were_floats = all(re.fullmatch(r"\d+\.0", key) for key in ids)
    return [key.removesuffix(".0") for key in ids] if were_floats else ids


def _trimmed(column: pd.Series) -> pd.Series:
    if column.dtype.kind in "biuf":
        return column
    codes, distinct = pd.factorize(column)
    words = np.array([*(str(value).strip() or None for value in distinct.tolist()), None], object)
    merged, names = pd.factorize(words)
    cells = pd.Categorical.from_codes(merged[codes], pd.Index(names, object), validate=False)
    return pd.Series(cells, column.index)


def _extent(row: list[str]) -> int:
    return max((i + 1 for i, cell in enumerate(row) if cell.strip()), default=0)


def _fitted(row: list[str], width: int) -> list[str]:
    return [cell.strip() for cell in row[:width]] + [""] * (width - len(row))


def _known_in(row: list[str], known: Collection[str]) -> int:
    return len({name for name in map(plain_name, row) if name in known})


def _is_header(row: list[str], known: Collection[str]) -> bool:
    """One known name beside other cells is not enough: it may be a note such as "Date, 2 May"."""
    return _known_in(row, known) >= min(2, sum(bool(cell.strip()) for cell in row))


def _find_header(rows: list[list[str]], known: Collection[str]) -> int:
    """The row with the most known names, or else the first that is as wide as the table."""
    extents = [_extent(row) for row in rows]
    usual = max(median_low(extents), max(extents) // 2 + 1)
    widest = next((i for i, extent in enumerate(extents) if extent >= usual), 0)
    # A wide row without any known name may still be a title.
    above = rows[: widest + 1] if _known_in(rows[widest], known) else rows[:_TITLE_ROWS]
    counts = [_is_header(row, known) * _known_in(row, known) for row in above]
    return counts.index(max(counts)) if any(counts) else widest


def _find_separator(text: str, known: Collection[str]) -> str:
    """Commas in questions mislead a sniffer, so it only chooses among those that suit the header."""
    sample = text[:_SNIFFED_CHARACTERS]
    lines = sample.split("\n")[:_TITLE_ROWS]
    counts = {mark: max(_known_in(line.split(mark), known) for line in lines) for mark in ",;\t|"}
    likely = [mark for mark, count in counts.items() if count == max(counts.values())]
    dialect = len(likely) > 1 and Sniffer().sniff(sample.rpartition("\n")[0] or sample, likely)
    return (dialect and dialect.delimiter) or likely[0]


def _open_sheet(archive: Archive, known: Collection[str], sheet: str | None) -> Table:
    if not archive.is_workbook:
        raise ValueError(
            f"The archive holds {len(archive.names)} files, such as {archive.names[:3]}, and is "
            "not a workbook. Unpack it, and read the table that you want."
        )
    book = Workbook(archive)
    if sheet is not None and sheet not in book.sheets:
        raise ValueError(f"sheet={sheet!r} is not one of the sheets {book.sheets}.")
    tables = []
    for name in book.sheets if sheet is None else [sheet]:
        filled = ((i, row) for i, row in enumerate(book.rows(name), 1) if _extent(row))
        if head := dict(islice(filled, _HEAD_ROWS)):
            number = list(head)[_find_header(list(head.values()), known)]
            header = [cell.strip() for cell in head[number][: _extent(head[number])]]
            below = [_fitted(row, len(header)) for i, row in head.items() if i > number]
            table = Table(
                header, below, None, partial(_read_sheet, book, name, number, len(header))
            )
            if len(head) > 1 and _is_header(header, known):
                return table
            tables.append((min(len(head), 3) * len(header), table))
    if not tables:
        raise ValueError("The workbook is empty. Export it again.")
    return max(tables, key=lambda sized: sized[0])[1]  # a cover sheet is narrower than the data


def _read_sheet(
    book: Workbook, sheet: str, header_row: int, width: int, numeric: Collection[int]
) -> pd.DataFrame:
    numbered = enumerate(book.rows(sheet), 1)
    rows = {i: [c or None for c in row[:width]] for i, row in numbered if i > header_row and row}
    check_limit("cells", len(rows) * width, MAX_CELLS)
    frame = pd.DataFrame(list(rows.values()), list(rows), dtype=object)
    return frame.reindex(columns=range(width)).astype(object)


def _open_text(text: str, known: Collection[str]) -> Table:
    if "\r" in text:
        text = text.replace("\r\n", "\n").replace("\r", "\n")
    if stated := re.match(r'"?sep=(.)"?[,;\t]*\n', text):
        separator, start = stated[1], stated.end()
    else:
        separator, start = _find_separator(text, known), 0
    head = _head(text, start, separator)
    if not head:
        raise ValueError("The file has only empty cells. Export it again.")
    header = head[_find_header([record.cells for record in head], known)]
    if len(header.cells) == 1:
        separator = _NO_SEPARATOR  # commas in a list of questions are part of the questions
    first_row = header.number + 1 + bool(stated)
    width = max(len(record.cells) for record in head) if len(header.cells) > 1 else 1
    read = partial(_read_text, text[header.end :], separator, first_row, len(header.cells), width)
    below = [_fitted(row.cells, len(header.cells)) for row in head if row.number > header.number]
    return Table([cell.strip() for cell in header.cells], below, separator, read)


@dataclass(frozen=True)
class _Record:
    cells: list[str]
    number: int
    end: int


def _cell_pattern(separator: str) -> str:
    """A cell in quotes, with its content as a group, or one without them."""
    stop = re.escape(separator)
    return rf' *+"([^"]*+(?:""[^"]*+)*+)" *+(?=[{stop}\n]|\Z)|([^{stop}\n]*+)'


def _head(text: str, start: int, separator: str) -> list[_Record]:
    """The first rows that are not empty. The csv module would refuse a long cell."""
    records: list[_Record] = []
    cells: list[str] = []
    number = 1
    pattern = rf"(?:{_cell_pattern(separator)})(?:{re.escape(separator)}|(\n+|\Z))"
    for match in re.compile(pattern).finditer(text, start):
        quoted, bare, line_ends = match.groups()
        cells.append(bare if quoted is None else quoted.replace('""', '"'))
        check_limit("columns", len(cells), MAX_COLUMNS)
        if line_ends is not None:
            if _extent(cells):
                records.append(_Record(cells, number, match.start(3) + 1))
            number += len(line_ends)
            cells = []
            if len(records) == _HEAD_ROWS or number > _LAST_HEAD_ROW:
                break
    return records


def _read_text(
    text: str, separator: str, first_row: int, n_named: int, width: int, numeric: Collection[int]
) -> pd.DataFrame:
    check_limit("cells", (text.count("\n") + 1) * width, MAX_CELLS)
    has_quoting = _check_quotes(text, separator, first_row)
    # A first row of empty cells fixes the width, so that pandas takes no column for an index.
    data = (separator * width + "\n" + text).encode()
    try:
        frame = pd.read_csv(
            BytesIO(data),
            sep=separator,
            header=None,
            names=range(width + 1),
            dtype={i: object for i in range(width + 1) if i not in numeric},
            quoting=0 if has_quoting else 3,
            keep_default_na=False,
            na_values=[""],
            skip_blank_lines=False,
            skipinitialspace=True,
            low_memory=False,
        )
    except pd.errors.ParserError as error:
        line = re.search(r"line (\d+)", str(error))
        raise _too_many_cells(first_row + int(line[1]) - 2 if line else first_row) from error
    frame.index += first_row - 1
    for i in range(n_named, width + 1):
        if (spilt := _trimmed(frame[i].dropna()).dropna()).size:
            raise _too_many_cells(spilt.index[0])
    return frame.iloc[1:, :n_named]


def _too_many_cells(row: int) -> ValueError:
    return ValueError(
        f"Row {row} has more cells than the header. Put quotes around a cell that holds the "
        "separator, or give the last column a name."
    )


def _check_quotes(text: str, separator: str, first_row: int) -> bool:
    """Whether quotes enclose cells. A stray one would swallow the rows up to the next."""
    if '"' not in text:
        return False
    stop = re.escape(separator)
    cell = rf'(?: *+"[^"]*+(?:""[^"]*+)*+" *+|(?! *+")[^{stop}\n]*+)'
    sound = re.match(rf"(?:{cell}(?:[{stop}\n]|\Z))*+", text)
    if sound is None or sound.end() == len(text):
        return True
    if separator in ("\t", _NO_SEPARATOR):  # such files are often written without quoting
        return False
    line = first_row + text.count("\n", 0, sound.end())
    raise ValueError(
        f"On line {line}, the quotes of the cell {text[sound.end() : sound.end() + 40]!r} do not "
        'close at its end. Put quotes around the whole cell, and write "" for a quote inside it.'
    )
