"""Delimited text that has no header, as Anki and Blackboard write it."""

import re
from collections.abc import Iterator

from semgraph.io._files import check_limit
from semgraph.io.tables._delimited import MAX_COLUMNS
from semgraph.io.tables._open import open_table

QUOTED = r'"[^"]*+"'


def read_rows(text: str, separator: str) -> Iterator[tuple[int, list[str]]]:
    """Each filled row's number and trimmed cells, from the table reader and within its limits."""
    # Only the table reader knows whether quotes join lines, so there is room for both readings.
    lines = (line for t in (text, re.sub(QUOTED, "", text)) for line in re.split(r"[\r\n]+", t))
    width = max(2, 1 + max(line.count(separator) for line in lines))
    check_limit("columns", width, MAX_COLUMNS)
    header = [f"field{i}" for i in range(width)]
    cells = open_table(f"{separator.join(header)}\n{text}", set(header), None, separator).cells()
    for number, row in zip(cells.index, cells.to_numpy(object, na_value=""), strict=True):
        yield number - 1, row.tolist()
