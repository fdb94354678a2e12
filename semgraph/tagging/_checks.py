"""Finding a label that was typed into a column that is worked out, where it would be lost.

Each row has a check, made of the digests of the labels that we wrote in it. A workbook has the
checks on a hidden sheet, and a CSV in a column. Their form is format.
"""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from functools import lru_cache
from typing import NamedTuple
from zlib import crc32

import pandas as pd

from semgraph.tagging._columns import CONFIDENCE, CSV_COLUMNS, SUGGESTED

_WORDS, _CHECK = CSV_COLUMNS
_WATCHED = {
    "questions": [*SUGGESTED, _WORDS],
    "suspect labels": ["label", "suggested"],
    "duplicates": ["label"],
    "topics": ["commonest_label"],
}
_NUMERIC = {
    "questions": [*CONFIDENCE, "topic_number", "position"],
    "suspect labels": ["suspicion"],
    "duplicates": ["group", "similarity"],
    "topics": ["topic_number", "questions", "labelled"],
    "labels": ["labelled", "suggested_for"],
}
_NUMBER = re.compile(r"[\d\s.,+\-%]+(?:[eE][+-]?\d+)?")
_TRUTH = re.compile(r"(?i)[01](?:\.0)?|true|false")
_ROWS_IN_A_CELL = 100
_MOST_NAMED = 5


class Typed(NamedTuple):
    """A cell of one of our columns that we did not write."""

    sheet: str
    row: int
    column: str
    value: str


def row_checks(sheet: str, table: pd.DataFrame) -> list[str]:
    """The leading letter keeps a spreadsheet from reading a check as a number."""
    rows = table.reindex(columns=_WATCHED[sheet]).itertuples(index=False)
    return ["c" + "-".join(".".join(_digests(cell)) for cell in row) for row in rows]


def hidden_checks(tables: dict[str, pd.DataFrame]) -> pd.DataFrame:
    """The hidden sheet. Many rows share a cell, since a large workbook has few cells to spare."""
    cells = []
    for sheet in _WATCHED:
        pairs = zip(_row_keys(tables[sheet]), row_checks(sheet, tables[sheet]), strict=True)
        entries = [":".join([*key, check]) for key, check in pairs]
        for start in range(0, len(entries), _ROWS_IN_A_CELL):
            cells.append((sheet, " ".join(entries[start : start + _ROWS_IN_A_CELL])))
    return pd.DataFrame(cells, columns=["sheet", "checks"])


def typed_cells(
    sheets: dict[str, pd.DataFrame], hidden: pd.DataFrame, listed: Iterable[str]
) -> Iterator[Typed]:
    """What a person has typed into our columns, unless it is the question's label anyway."""
    questions = sheets["questions"]
    labels = questions.get("label", pd.Series(None, questions.index, object))
    label_of = dict(zip(questions.get("id", []), labels, strict=False))
    in_use = _counts(questions.filter(["label", *SUGGESTED]))
    for sheet, cells in sheets.items():
        found = list(_words_among_numbers(sheet, cells))
        if sheet in _WATCHED:
            checks = _stored_checks(sheet, cells, hidden)
            found += _changed(sheet, cells[checks.notna()], checks.dropna(), in_use)
        if sheet == "questions":
            found += _implausible(cells[checks.isna()], in_use, set(listed))
            found += _words_among_marks(cells)
        own = labels if sheet == "questions" else cells.get("id", pd.Series()).map(label_of.get)
        for cell in sorted(found):
            if _digests(cell.value) != _digests(own.get(cell.row)):
                yield cell


def typed_labels_error(found: list[Typed], titles: dict[str, str]) -> ValueError:
    def place(cell: Typed) -> str:
        sheet = f" of the sheet {titles[cell.sheet]!r}" if cell.sheet != "questions" else ""
        return f"row {cell.row}{sheet} has {cell.value[:80]!r} under {cell.column!r}"

    rest = f", and there are {len(found) - _MOST_NAMED:,} more" * (len(found) > _MOST_NAMED)
    return ValueError(
        f"R{', '.join(map(place, found[:_MOST_NAMED]))[1:]}{rest}. What is typed there is not read "
        "as a label, and would be lost. If it is a label, move it to the question's own cell under "
        "'label'. If not, clear the cell, or move it to a column of your own."
    )


def _digest(text: object) -> str:
    plain = " ".join(text.split()) if isinstance(text, str) else ""
    return f"{crc32(plain.encode(errors='replace')):08x}"


@lru_cache(4096)
def _digests(cell: object) -> tuple[str, ...]:
    """One for each tag, so that a tag can be seen to have been renamed."""
    tags = re.split("[|;,]", "".join(cell.casefold().split())) if isinstance(cell, str) else []
    return tuple(sorted(_digest(tag) for tag in tags if tag))


def _counts(cells: pd.DataFrame) -> Counter[str]:
    return Counter(tag for cell in cells.to_numpy().ravel() for tag in _digests(cell))


def _row_keys(table: pd.DataFrame) -> list[tuple[str, str]]:
    names = ["words", "example"] if "words" in table else ["id", "text"]
    rows = table.reindex(columns=names).itertuples(index=False)
    return [(_digest(key), _digest(text)) for key, text in rows]


def _stored_checks(sheet: str, cells: pd.DataFrame, hidden: pd.DataFrame) -> pd.Series:
    """A row is still found if either its id or its text has been edited."""
    if _CHECK in cells:
        checks = cells[_CHECK]
        return checks.where(checks.map(lambda c: bool(re.fullmatch(r"c[\da-f.-]+", str(c)))))
    by_both, by_text, by_id = {}, {}, {}
    for name, entries in hidden.reindex(columns=["sheet", "checks"]).itertuples(index=False):
        for key, text, check in re.findall(r"(\w+):(\w+):(\S+)", str(entries) * (name == sheet)):
            by_both[key, text] = by_text[text] = by_id[key] = check
    keys = _row_keys(cells) if by_both else [("", "")] * len(cells)
    found = [by_both.get((key, text)) or by_text.get(text) or by_id.get(key) for key, text in keys]
    return pd.Series(found, cells.index, object)


def _changed(
    sheet: str, cells: pd.DataFrame, checks: pd.Series, in_use: Counter[str]
) -> Iterator[Typed]:
    """A label that is gone from the questions altogether was renamed with Find and Replace."""
    changes = []
    table = cells.reindex(columns=_WATCHED[sheet])
    for (row, *values), check in zip(table.itertuples(), checks, strict=True):
        for column, value, written in zip(table, values, check[1:].split("-"), strict=False):
            if isinstance(value, str) and ".".join(_digests(value)) != written:
                gone = {tag for tag in written.split(".") if tag and tag not in in_use}
                changes.append((Typed(sheet, row, column, value), gone))
    n_gone = Counter(tag for cell, gone in changes if cell.column != _WORDS for tag in gone)
    # A lone suggestion may just as well have been typed over.
    least = 2 if sheet == "questions" else 1
    renamed = {tag for tag, n in n_gone.items() if n >= least}
    for cell, gone in changes:
        if not (renamed if cell.column == _WORDS else renamed & gone):
            yield cell


def _implausible(cells: pd.DataFrame, in_use: Counter[str], listed: set[str]) -> Iterator[Typed]:
    """Without a check, these show: an unknown label, a repeat, and one with no confidence."""
    known = {tag for name in listed for tag in _digests(name)}
    table = cells.reindex(columns=[*SUGGESTED, *CONFIDENCE])
    for row, *values in table.dropna(subset=SUGGESTED, how="all").itertuples():
        tags = [_digests(value) for value in values[: len(SUGGESTED)]]
        is_alone = pd.notna(values).sum() == 1 and CONFIDENCE[0] in cells
        for i, (column, own) in enumerate(zip(SUGGESTED, tags, strict=True)):
            is_unknown = known and any(in_use[tag] == 1 and tag not in known for tag in own)
            if own and (is_alone or is_unknown or own in tags[i + 1 :]):
                yield Typed("questions", row, column, values[i])


def _words_among_numbers(sheet: str, cells: pd.DataFrame) -> Iterator[Typed]:
    for column, values in cells.filter(_NUMERIC.get(sheet, [])).items():
        words = [value for value in values.dropna().unique() if not _NUMBER.fullmatch(value)]
        for row, value in values[values.isin(words)].items():
            yield Typed(sheet, row, column, value)


def _words_among_marks(cells: pd.DataFrame) -> Iterator[Typed]:
    """A spreadsheet saves TRUE in its own language, which shows in all the marked rows."""
    table = cells.reindex(columns=["label_next", "note"]).dropna(subset="label_next")
    marked = table["label_next"][table["note"].astype(str).str.contains("Label next: ")]
    word = marked.iloc[0] if len(marked) > 1 and marked.nunique() == 1 else None
    for row, value in table["label_next"].items():
        if value != word and not _TRUTH.fullmatch(value):
            yield Typed("questions", row, "label_next", value)
