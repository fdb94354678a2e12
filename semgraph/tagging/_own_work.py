"""A person's own work in the file of the last round."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from hashlib import sha256
from pathlib import Path
from typing import Literal

import pandas as pd

from semgraph.io import read_tag_notes, split_tags
from semgraph.tagging._bank import BankToTag
from semgraph.tagging._checks import Typed, typed_cells, typed_labels_error
from semgraph.tagging._columns import our_cells
from semgraph.tagging._memory import Memory
from semgraph.tagging._notes import typed_note

HIDDEN_SHEET = "semgraph"


@dataclass(frozen=True)
class OwnWork:
    """The last round's file. A bank from elsewhere has none, and so no ``sheets``.

    ``sheets`` has the texts of our sheets by row number and heading, and ``titles`` what a
    ``workbook`` calls them. ``as_typed`` has the questions with a CSV's apostrophes. ``rows`` is
    the row number of each of the bank's questions, and ``notes`` what was typed under ``note``.
    """

    sheets: dict[str, pd.DataFrame] = field(default_factory=dict)
    titles: dict[str, str] = field(default_factory=dict)
    as_typed: pd.DataFrame = field(default_factory=pd.DataFrame)
    rows: list[int] = field(default_factory=list)
    notes: pd.Series = field(default_factory=pd.Series)
    memory: Memory = field(default_factory=Memory)
    workbook: bytes | None = None
    digest: str | None = None


def read_own_work(
    path: Path,
    bank: BankToTag,
    *,
    text: str | None = None,
    label: str | Literal[False] | None = None,
    encoding: str | None = None,
    sep: str | None = None,
) -> OwnWork:
    """Read the file that ``bank`` came from, with the same keywords.

    A label that was typed into a column that is worked out is an error, since it would be lost.
    """
    if not (notes := read_tag_notes(path, encoding, sep)):
        return OwnWork()
    sheets = {name: notes.cells(name) for name in notes.tables if name != HIDDEN_SHEET}
    ours = {name: our_cells(name, cells) for name, cells in sheets.items()}
    texts = sheets["questions"].iloc[:, notes.text_column(text)]
    rows = texts.dropna().index.tolist()
    if len(rows) != len(bank.questions):
        raise ValueError(f"{str(path)!r} changed while it was read. Run the command again.")
    typed_notes = _typed_notes(ours["questions"].loc[rows], bank)
    found = [
        *typed_cells(ours, notes.cells(HIDDEN_SHEET), bank.known.listed),
        *_labels_among_notes(typed_notes, rows, bank),
    ]
    # A column that is named as the labels is read, and with label=False none is wanted.
    unread = [cell for cell in found if (cell.sheet, cell.column) != ("questions", label)]
    if unread and label is not False:
        raise typed_labels_error(unread, notes.titles)
    content = path.read_bytes()
    return OwnWork(
        sheets=sheets,
        titles=notes.titles,
        as_typed=notes.cells("questions", as_typed=True),
        rows=rows,
        notes=typed_notes,
        memory=Memory.from_properties(notes.properties),
        workbook=content if notes.is_workbook else None,
        digest=sha256(content).hexdigest(),
    )


def _label_names(bank: BankToTag) -> set[str]:
    tags = pd.Series(bank.labels, dtype=object).explode().dropna().unique()
    return {name.casefold() for name in (*tags, *bank.label_texts, *bank.known.listed)}


def _are_labels(cell: str, names: set[str], bank: BankToTag) -> bool:
    tags = split_tags(cell, bank.tag_separator) if bank.tag_separator else [cell]
    return all(tag.casefold() in names for tag in tags)


def _typed_notes(questions: pd.DataFrame, bank: BankToTag) -> pd.Series:
    """By the bank's row."""
    names = _label_names(bank)
    notes = questions.reset_index(drop=True).get("note", pd.Series(dtype=object)).dropna()
    return notes.map(lambda note: typed_note(note, lambda c: _are_labels(c, names, bank))).dropna()


def _labels_among_notes(notes: pd.Series, rows: list[int], bank: BankToTag) -> Iterator[Typed]:
    """Any other words are a note, and are kept as one."""
    names = _label_names(bank)
    for row, note in notes.items():
        if bank.labels[row] is None and _are_labels(note, names, bank):
            yield Typed("questions", rows[row], "note", note)
