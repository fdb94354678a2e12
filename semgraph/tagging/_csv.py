"""The first sheet as a CSV, and a person's own columns on their way into one and out of one."""

import csv
import re
import warnings
from collections.abc import Iterator
from contextlib import suppress
from datetime import datetime, time
from typing import Any

import pandas as pd
from openpyxl.worksheet.worksheet import Worksheet

from semgraph import DataWarning
from semgraph.io import encode_tag_sheet, guard_cell
from semgraph.tagging._checks import row_checks
from semgraph.tagging._columns import CONFIDENCE, CSV_COLUMNS, our_cells, our_columns
from semgraph.tagging._own_work import HIDDEN_SHEET, OwnWork
from semgraph.tagging._package import open_workbook
from semgraph.tagging._rows import match_rows
from semgraph.tagging._sheets import header_row, own_cells, put
from semgraph.tagging._tables import Tagged

#: A cell that a spreadsheet would run. A number with a sign is none.
_FORMULA = re.compile(r"(?![+-][\d.,]+(?:[eE][+-]?\d+)?%?\Z)[=+\-@\uff1d\uff0b\uff0d\uff20]")
_NUMBER = re.compile(r"-?(?:0|[1-9]\d{0,14})(\.\d+)?")
_DATE = re.compile(r"\d{4}-\d\d-\d\d(?: \d\d:\d\d(?::\d\d)?)?")

#: A heading, and a value for each row of the last round.
Column = tuple[str, pd.Series]


def as_csv(tagged: Tagged, work: OwnWork) -> bytes:
    """The first sheet alone, with each topic's words beside its number."""
    words = tagged.topics.set_index("topic_number")["words"].rename("topic_words")
    table = tagged.questions.join(words, on="topic_number")
    table = encode_tag_sheet(table).assign(semgraph_check=row_checks("questions", table))
    table[CONFIDENCE] = table[CONFIDENCE].astype(float).round(3)
    table["label_next"] = table["label_next"].map({True: "TRUE"})
    own, left = _from_workbook(work) if work.workbook else (_from_csv(work), [])
    named = tagged.bank.known.named
    if any(named.get(name) != text for name, text in tagged.bank.label_texts.items()):
        left.append("the descriptions and added labels")
    if left:
        warnings.warn(
            f"A CSV has no place for {'; '.join(left)}. They are only in the last round's file, so "
            "write an .xlsx file to carry them on.",
            DataWarning,
            stacklevel=3,
        )
    if work.sheets:
        table = _with_own_columns(table, own, work)
    # Excel takes a file for UTF-8 only if it has the byte-order mark. The quotes keep a program
    # that also splits at semicolons or tabs from starting a cell in the middle of a text.
    return table.to_csv(index=False, quoting=csv.QUOTE_NONNUMERIC).encode("utf-8-sig")


def copy_csv_columns(sheet: Worksheet, table: pd.DataFrame, work: OwnWork) -> dict[str, int]:
    """Put a CSV's own columns on an empty sheet. The result is where ours go among them."""
    cells, places = work.sheets["questions"], {}
    titles = {place: title for title, place in our_columns("questions", cells).items()}
    rows = _rows_in_order(work)
    kept = [place for place in range(cells.shape[1]) if titles.get(place, "id") in table]
    for column, place in enumerate(kept, 1):
        if place in titles:
            places[titles[place]] = column
            continue
        put(sheet.cell(1, column), _unguarded(cells.columns[place]) or None)
        for row, raw in enumerate(work.as_typed.iloc[:, place].loc[rows], 2):
            if raw is not None:
                _put_typed(sheet.cell(row, column), raw)
    for title, values in _of_rows_without_text(work).items():
        for row, value in enumerate(values, len(work.rows) + 2):
            if value is not None and title in places:
                put(sheet.cell(row, places[title]), value)
    return places


def _put_typed(cell: Any, raw: str) -> None:
    """A number or a date that has only one meaning becomes one, and all else is text."""
    put(cell, _unguarded(raw))
    if number := _NUMBER.fullmatch(raw):
        cell.value = float(raw) if number[1] else int(raw)
        if number[1] and raw.endswith("0"):
            cell.number_format = "0." + "0" * (len(number[1]) - 1)
    elif raw in ("TRUE", "FALSE"):
        cell.value = raw == "TRUE"
    elif _DATE.fullmatch(raw):
        with suppress(ValueError):
            moment = datetime.fromisoformat(raw)
            cell.value = moment if " " in raw else moment.date()


def _unguarded(raw: str) -> str:
    return raw[1:] if raw.startswith("'") and guard_cell(raw[1:]) == raw else raw


def _rows_in_order(work: OwnWork) -> list[int]:
    """The questions, and then any rows without a text."""
    return [*work.rows, *work.as_typed.index.difference(work.rows)]


def _of_rows_without_text(work: OwnWork) -> pd.DataFrame:
    ours = our_cells("questions", work.sheets["questions"])
    return ours.loc[_rows_in_order(work)[len(work.rows) :]]


def _with_own_columns(table: pd.DataFrame, own: dict[int, Column], work: OwnWork) -> pd.DataFrame:
    """Every column keeps its place, and new ones come last."""
    rows, places = _rows_in_order(work), our_columns("questions", work.sheets["questions"])
    if len(rows) > len(table):
        more = _of_rows_without_text(work).map(guard_cell, na_action="ignore")
        table = pd.concat([table.astype(object), more.filter(table)], ignore_index=True)
    columns = {places[title]: (title, table[title]) for title in table if title in places}
    for place, (heading, values) in own.items():
        columns[place] = _safe(heading), values.reindex(rows).set_axis(table.index)
    ordered = [columns[place] for place in sorted(columns)]
    ordered += [(title, table[title]) for title in table if title not in places]
    headings, values = zip(*ordered, strict=True)
    return pd.concat(values, axis=1).set_axis(headings, axis=1)


def _safe(raw: str) -> Any:
    """A cell as it was in a CSV, unless it would be run."""
    if (number := _NUMBER.fullmatch(raw)) and str(
        value := (float if number[1] else int)(raw)
    ) == raw:
        return value
    return f"'{raw}" if _FORMULA.match(raw) else raw


def _from_csv(work: OwnWork) -> dict[int, Column]:
    cells = work.as_typed
    ours = set(our_columns("questions", work.sheets["questions"]).values()) if work.sheets else ()
    return {
        place: (
            heading,
            pd.Series([c and _safe(c) for c in cells.iloc[:, place]], cells.index, object),
        )
        for place, heading in enumerate(cells.columns)
        if place not in ours
    }


def _from_workbook(work: OwnWork) -> tuple[dict[int, Column], list[str]]:
    """The own columns of the questions, and what else there is that a CSV cannot hold."""
    book, left = open_workbook(work.workbook or b"")
    if titles := [title for title in book.sheetnames if title not in work.titles.values()]:
        left.append(f"the sheets {titles}")
    for name in [name for name in work.titles if name not in ("questions", HIDDEN_SHEET)]:
        if _has_own_cells(book[work.titles[name]], name, work):
            left.append(f"what you added to the sheet {work.titles[name]!r}")
    sheet, texts = book[work.titles["questions"]], work.as_typed
    header = header_row(sheet, texts)
    ours = {place + 1 for place in our_columns("questions", work.sheets["questions"]).values()}
    values: dict[int, dict[int, Any]] = {}
    for cell in own_cells(sheet, ours):
        left += _beyond_csv(cell, cell.row == header or cell.row in texts.index)
        if cell.column not in ours and cell.value is not None:
            values.setdefault(cell.column - 1, {})[cell.row] = _csv_value(cell, texts)
    left += ["the rows above the headings"] * (header > 1)
    left += ["the charts and pictures"] * bool(sheet._charts or sheet._images)
    columns = {
        place: (str(cells.pop(header, "")), pd.Series(cells, dtype=object))
        for place, cells in values.items()
    }
    return columns, list(dict.fromkeys(left))


def _has_own_cells(sheet: Worksheet, name: str, work: OwnWork) -> bool:
    cells = work.sheets[name]
    places = our_columns(name, cells)
    rows = match_rows(name, pd.DataFrame(columns=list(places)), work)
    return len(rows) < len(cells) or bool(own_cells(sheet, [at + 1 for at in places.values()]))


def _beyond_csv(cell: Any, is_in_table: bool) -> Iterator[str]:
    if cell.comment:
        yield "the comments on cells"
    if cell.hyperlink:
        yield "the links"
    if cell.data_type == "f":
        yield "the formulas"
    if not is_in_table:
        yield "the cells outside the table"


def _csv_value(cell: Any, texts: pd.DataFrame) -> Any:
    value = cell.value
    if cell.data_type == "f":
        is_read = cell.row in texts.index and cell.column <= texts.shape[1]
        result = texts.iloc[:, cell.column - 1][cell.row] if is_read else str(value)
        return result and _safe(result)
    if isinstance(value, bool):
        return str(value).upper()
    if isinstance(value, datetime) and value.time() == time():
        return str(value.date())
    if cell.data_type != "s":
        return value if isinstance(value, int | float) else str(value)
    # A CSV that was saved as a workbook has its apostrophes already.
    return guard_cell(_unguarded(str(value)) if CSV_COLUMNS[0] in texts else str(value))
