"""Tables as text. A change is a new cell in one column, which is added if the table lacks it."""

import json
import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from semgraph.io.questions._json import Number, find_records, json_values
from semgraph.io.questions._table import guard_label
from semgraph.io.questions.writing._edits import Edit, edited
from semgraph.io.tables._delimited import NO_SEPARATOR, cell_pattern
from semgraph.io.tables._table import Table


class TableChange(NamedTuple):
    """By the file's row numbers, the new ``cells`` of a ``column``, and the ``dropped`` rows."""

    column: int
    name: str
    cells: dict[int, str]
    dropped: set[int]

    def with_heading(self, table: Table) -> dict[int, str]:
        is_new = bool(self.cells) and self.column == len(table.header)
        return self.cells | ({table.header_row: self.name} if is_new else {})


def rewrite_csv(text: str, table: Table, change: TableChange) -> str:
    separator, cells = table.separator or ",", change.with_heading(table)
    is_new = table.header_row in cells
    edits: list[Edit] = []
    for number, row in enumerate(_rows(text, separator), 1):
        start, stop = row[0].start(), row[-1].start(3)
        is_below = is_new and number > table.header_row and start < stop
        if number in change.dropped:
            edits.append((start, row[-1].end(), ""))
        elif number in cells or is_below:
            written = [text[cell.start() : cell.end() - len(cell[3] or "")] for cell in row[-1:]]
            written[:0] = [cell[0][:-1] for cell in row[:-1]]
            mark = separator
            if separator == NO_SEPARATOR:  # a list of texts, whose commas will now part columns
                mark, written = ",", written if row[0][2] is None else [_quoted(written[0], ",")]
            written += [""] * (change.column + 1 - len(written))
            written[change.column] = _quoted(guard_label(cells.get(number, "")), mark)
            edits.append((start, stop, mark.join(written)))
    return edited(text, edits)


def _rows(text: str, separator: str) -> Iterator[list[re.Match[str]]]:
    row = []
    for cell in cell_pattern(separator, r"\r\n?|\n").finditer(text):
        row.append(cell)
        if cell[3] is not None:
            yield row
            row = []


def _quoted(cell: str, separator: str) -> str:
    return '"' + cell.replace('"', '""') + '"' if set(cell) & {separator, *'"\r\n'} else cell


def rewrite_json(text: str, text_key: str | None, change: TableChange) -> str:
    """A line that changes is written anew, and so is a whole list."""
    values = list(json_values(text))
    records = dict(enumerate(find_records([value for value, _ in values], text_key), 1))
    for number, cell in change.cells.items():
        _set(records[number], change.name, cell)
    changed, dropped = ({id(records[n]) for n in rows} for rows in (change.cells, change.dropped))
    edits = []
    for (value, span), (_, following) in zip(values, [*values[1:], (None, None)], strict=True):
        if id(value) in dropped:
            edits.append((span.start, following.start if following else len(text), ""))
        elif id(value) in changed or len(values) < len(records) or not isinstance(value, dict):
            indent = "\n" * ("\n" in text[span])
            edits.append((span.start, span.stop, _as_json(value, dropped, indent)))
    return edited(text, edits)


def _set(record: dict[str, Any], name: str, cell: str) -> None:
    """A list stays a list."""
    record[name] = cell.split(" | ") if isinstance(record.get(name), list) else cell


def _as_json(value: Any, dropped: set[int], indent: str) -> str:
    """Unlike ``json.dumps``, this keeps each number as it was written."""
    inner = indent and f"{indent}  "
    if isinstance(value, dict):
        ends = "{}"
        parts = [
            f"{_as_json(k, dropped, '')}: {_as_json(v, dropped, inner)}" for k, v in value.items()
        ]
    elif isinstance(value, list):
        ends, parts = "[]", [_as_json(v, dropped, inner) for v in value if id(v) not in dropped]
    else:
        return value if isinstance(value, Number) else json.dumps(value, ensure_ascii=False)
    content = ("," + (inner or " ")).join(parts)
    return f"{ends[0]}{inner}{content}{indent}{ends[1]}" if parts else ends
