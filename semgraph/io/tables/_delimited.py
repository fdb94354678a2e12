"""A table in delimited text, as people save it."""

import re
from collections.abc import Collection, Iterator
from csv import QUOTE_MINIMAL, QUOTE_NONE
from functools import partial
from io import BytesIO
from itertools import groupby
from typing import NamedTuple

import numpy as np
import pandas as pd

from semgraph.io._files import check_limit
from semgraph.io.tables._table import (
    HEAD_ROWS,
    TITLE_ROWS,
    Table,
    extent,
    find_header,
    fitted,
    known_in,
    trimmed,
)

MAX_COLUMNS = 20_000  # Excel holds 16,384
MAX_CELLS = 200_000_000  # with the empty ones, so that short rows under a long header count

_LAST_HEAD_ROW = 10_000  # bounds the search for a header among rows of empty cells
_SAMPLE_CHARACTERS = 8192  # a few dozen rows of most tables
_BLOCK = 2**21  # characters; pandas reads pieces that fit the cache twice as fast as the whole
NO_SEPARATOR = "\x1f"
_QUOTED = r' *+"([^"]*+(?:""[^"]*+)*+)" *+'  # a cell in quotes, with its content as a group


class _Record(NamedTuple):
    """A row, its number in the file, and where it ends in the text."""

    cells: list[str]
    number: int
    end: int


class _Body(NamedTuple):
    """The rows under a header. ``width`` also counts the cells that the header does not name."""

    text: str
    start: int
    first_row: int
    separator: str
    head: list[list[str]]
    n_named: int
    width: int


def open_text(text: str, known: Collection[str], sep: str | None) -> Table:
    if "\r" in text:
        text = text.replace("\r\n", "\n").replace("\r", "\n")
    if stated := re.match(r'"?sep=(.)"?[,;\t]*\n', text):
        separator, start = stated[1], stated.end()
    else:
        separator, start = _find_separator(text, known, sep), 0
    head = _head(text, start, separator)
    if not head:
        raise ValueError("The file has only empty cells. Export it again.")
    header = head[find_header([record.cells for record in head], known)]
    if len(header.cells) == 1:
        separator = NO_SEPARATOR  # commas in a list of questions are part of the questions
    below = [fitted(row.cells, len(header.cells)) for row in head if row.number > header.number]
    body = _Body(
        text=text,
        start=min(header.end, len(text)),
        first_row=header.number + 1 + bool(stated),
        separator=separator,
        head=below,
        n_named=len(header.cells),
        width=max(len(record.cells) for record in head) if len(header.cells) > 1 else 1,
    )
    return Table(
        fitted(header.cells, body.n_named),
        below,
        separator,
        partial(_read_text, body),
        body.first_row - 1,
    )


def _find_separator(text: str, known: Collection[str], given: str | None) -> str:
    """Of the marks that part the most known names, the one that parts the most lines alike."""
    sample = text[:_SAMPLE_CHARACTERS]
    lines = sample.split("\n")[:TITLE_ROWS]
    unquoted = list(filter(str.strip, re.sub(r'"[^"]*"', "", sample).split("\n")))

    def merit(mark: str) -> tuple[int, bool, int]:
        n_known = max(known_in(line.split(mark), known) for line in lines)
        runs = (list(run) for n, run in groupby(line.count(mark) for line in unquoted) if n)
        return n_known, mark == given, max(map(len, runs), default=0)

    return max(f"\t;|,{given or ''}", key=merit)  # of equals the first, as cells hold commas


def _head(text: str, start: int, separator: str) -> list[_Record]:
    """The first rows that are not empty. The csv module would refuse a long cell."""
    records: list[_Record] = []
    cells: list[str] = []
    number = 1
    for match in cell_pattern(separator, r"\n+").finditer(text, start):
        quoted, bare, line_ends = match.groups()
        cells.append(bare if quoted is None else quoted.replace('""', '"'))
        check_limit("columns", len(cells), MAX_COLUMNS)
        if line_ends is not None:
            if extent(cells):
                records.append(_Record(cells, number, match.start(3) + 1))
            number += len(line_ends)
            cells = []
            if len(records) == HEAD_ROWS or number > _LAST_HEAD_ROW:
                break
    return records


def cell_pattern(separator: str, line_end: str) -> re.Pattern[str]:
    """Its groups are a cell's content if it is quoted, its content if not, and any end of a row."""
    stop = re.escape(separator)
    cell = rf"{_QUOTED}(?=[{stop}\r\n]|\Z)|([^{stop}\r\n]*+)"
    return re.compile(rf"(?:{cell})(?:{stop}|({line_end}|\Z))")


def _read_text(body: _Body, numeric: Collection[int]) -> pd.DataFrame:
    blocks = list(_blocks(body))
    line_ends = (np.frombuffer(block, np.uint8) == ord("\n") for block in blocks)
    n_rows = int(sum(map(np.count_nonzero, line_ends)))
    has_quoting = True
    if not all(_quotes_pair_up(block, body.separator) for block in blocks):
        blocks, has_quoting = [b"".join(blocks)], _check_quotes(body)
    if has_quoting and n_rows * body.width > MAX_CELLS:  # a line that ends inside a cell is no row
        quoted = re.finditer(rf"(?<![^{re.escape(body.separator)}\n]){_QUOTED}", body.text)
        n_rows -= sum(cell[1].count("\n") for cell in quoted)
    check_limit("cells", n_rows * body.width, MAX_CELLS)
    has_commas = body.separator == ";" and any(
        re.fullmatch(r"\d+,\d+", row[i]) for row in body.head for i in numeric
    )
    read = partial(
        pd.read_csv,
        sep=body.separator,
        decimal="," if has_commas else ".",
        header=None,
        quoting=QUOTE_MINIMAL if has_quoting else QUOTE_NONE,
        keep_default_na=False,
        na_values=[""],
        skip_blank_lines=False,
        skipinitialspace=True,
        low_memory=False,
    )
    # A word in a block's first row keeps a column as text, several times as fast as dtype=str.
    # That row has one cell more than the table, for a separator at the end of later rows.
    seed = "".join("x0"[i in numeric] + body.separator for i in range(body.width)) + "\n"
    parts, row = [], body.first_row
    for block in blocks:
        try:
            parts.append(read(BytesIO(seed.encode() + block)).iloc[1:])
        except pd.errors.ParserError as error:
            line = re.search(r"line (\d+)", str(error))
            raise _too_many_cells(row + (int(line[1]) - 2 if line else 0)) from error
        row += len(parts[-1])
    frame = pd.concat(parts).set_axis(pd.RangeIndex(body.first_row, row))
    for i in frame.columns[body.n_named :]:
        if (spilt := trimmed(frame[i].dropna()).dropna()).size:
            raise _too_many_cells(spilt.index[0])
    return frame.iloc[:, : body.n_named]


def _blocks(body: _Body) -> Iterator[bytes]:
    """The rows in pieces that end at the end of a line. There is at least one."""
    start = body.start
    while 0 < (stop := body.text.find("\n", start + _BLOCK) + 1) < len(body.text):
        yield body.text[start:stop].encode()
        start = stop
    yield body.text[start:].encode()


def _too_many_cells(row: int) -> ValueError:
    return ValueError(
        f"Row {row} has more cells than the header. Put quotes around a cell that holds the "
        "separator, or give the last column a name."
    )


def _quotes_pair_up(block: bytes, separator: str) -> bool:
    """A quick test that each pair of quotes starts and ends a cell, as programs write them."""
    if b'"' not in block:
        return True
    characters = np.frombuffer(block, np.uint8)
    quotes = np.flatnonzero(characters == ord('"'))
    outside = characters.take(np.concatenate([quotes[::2] - 1, quotes[1::2] + 1]), mode="clip")
    is_edge = (outside == ord(separator)) | (outside == ord("\n")) | (outside == ord('"'))
    return len(quotes) % 2 == 0 and bool(is_edge.all())


def _check_quotes(body: _Body) -> bool:
    """Whether quotes enclose cells. A stray one would swallow the rows up to the next."""
    text, stop = body.text, re.escape(body.separator)
    cell = rf'(?: *+"[^"]*+(?:""[^"]*+)*+" *+|(?! *+")[^{stop}\n]*+)'
    sound = re.compile(rf"(?:{cell}(?:[{stop}\n]|\Z))*+").match(text, body.start)
    if sound is None or sound.end() == len(text):
        return True
    if body.separator in ("\t", NO_SEPARATOR):  # such files are often written without quoting
        return False
    line = text.count("\n", 0, sound.end()) + 1
    raise ValueError(
        f"On line {line}, the quotes of the cell {text[sound.end() : sound.end() + 40]!r} do not "
        'close at its end. Put quotes around the whole cell, and write "" for a quote inside it.'
    )
