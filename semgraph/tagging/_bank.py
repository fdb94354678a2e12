"""A bank to tag: its questions, the labels that people typed, and the names of further labels."""

import warnings
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import pandas as pd

from semgraph import DataWarning
from semgraph.io import merge_spellings, read_label_names, read_questions, read_tag_notes
from semgraph.tagging._order import Order, remembered_order
from semgraph.tagging._separators import (
    USUAL_SEPARATOR,
    Separator,
    is_plain,
    read_tags,
    stated_separator,
)


@dataclass(frozen=True)
class BankToTag:
    """The frame ``as_read`` by `read_questions`, and what its labels mean.

    ``labels`` has each row's label, or with a ``tag_separator`` its tuple of tags, or ``None``.
    A workbook that was written before remembers its ``order``.
    """

    as_read: pd.DataFrame
    labels: list[Any]
    label_texts: dict[str, str]
    tag_separator: Separator
    order: Order | None = None

    @cached_property
    def questions(self) -> pd.DataFrame:
        """``id``, ``text``, ``options``, ``answer`` and ``label``, as given, indexed from 0."""
        table = self.as_read.reindex(columns=["text", "options", "answer", "label"])
        table["options"] = [cell if isinstance(cell, tuple) else () for cell in table["options"]]
        return table.reset_index().astype({"id": str})

    @cached_property
    def shown(self) -> pd.DataFrame:
        """The `questions`, without ``options`` or ``answer`` if none has any."""
        table = self.questions
        is_used = {"options": any(table["options"]), "answer": table["answer"].notna().any()}
        return table.drop(columns=[name for name in is_used if not is_used[name]])

    @cached_property
    def is_labelled(self) -> pd.Series:
        return pd.Series([label is not None for label in self.labels])

    @property
    def separator_for_csv(self) -> Separator:
        """What must be said to read these labels from a CSV, which remembers nothing."""
        if self.tag_separator is None and not is_plain(set(self.questions["label"].dropna())):
            return False
        return self.tag_separator

    def cell(self, label: str | list[str]) -> str:
        """A label or a list of tags, as this bank's owner would type it."""
        return label if isinstance(label, str) else str(self.tag_separator).join(label)


def read_bank(
    path: Path,
    *,
    label_names: Path | None = None,
    tag_separator: Separator = None,
    merge_labels: bool = True,
    sheet: str | None = None,
    needs_text: bool = True,
    **keywords: Any,
) -> BankToTag:
    """Read any file that `read_questions` does, to which the other ``keywords`` go.

    With ``needs_text=False``, that includes a table of ids and skills without texts.
    """
    notes = read_tag_notes(path)
    label_texts, listed, read_me = notes or ({}, [], [])
    if label_names is not None:
        try:
            label_texts = read_label_names(label_names)
        except ValueError as error:
            raise ValueError(f"In {str(label_names)!r}: {error}") from error
    # The first round's sheet may be named again, but the workbook has its own.
    sheet = None if notes else sheet
    found = read_questions(path, sheet=sheet, merge_labels=False, needs_text=needs_text, **keywords)
    separator = stated_separator(read_me) if tag_separator is None else tag_separator or False
    if keywords.get("label") is None and _tags_say_more(found):
        warnings.warn(
            "The bank's tags serve as its labels, since no categories tell its questions apart. "
            "Pass label=False to start without labels.",
            DataWarning,
            stacklevel=2,
        )
        found["label"] = [(separator or USUAL_SEPARATOR).join(row) or None for row in found["tags"]]
    rows = _cells_by_row(found, needs_text)
    cells = [cell for row in rows for cell in row]
    tags = read_tags(set(cells), separator, {*listed, *label_texts}, is_own_workbook=bool(notes))
    tags |= {name: [name] for name in label_texts}
    given = [[tag for cell in row for tag in tags[cell]] for row in rows]
    if not separator and any(len(row) > 1 for row in given):
        separator = USUAL_SEPARATOR
    names = [*label_texts, *(tag for row in given for tag in row)]
    spelling = merge_spellings(names) if merge_labels else {}
    merged = [tuple(dict.fromkeys(spelling.get(tag, tag) for tag in row)) for row in given]
    labels = [(row if separator else row[0]) if row else None for row in merged]
    label_texts = {spelling.get(name, name): text for name, text in label_texts.items()}
    return BankToTag(found, labels, label_texts, separator, notes and remembered_order(read_me))


def confident_suggestions(path: Path, least: float) -> dict[str, Any]:
    """By id, what a workbook suggests with at ``least`` this confidence. Other files have none."""
    if read_tag_notes(path) is None:
        return {}
    try:
        with warnings.catch_warnings(action="ignore"):  # they would speak of labels
            suggested = read_bank(path, label="suggested")
            cells = read_questions(path, label="confidence", merge_labels=False)["label"]
    except ValueError:  # its owner has deleted those columns
        return {}
    texts = cells.astype(object).fillna("").astype(str)  # as the cells are shown
    numbers = pd.to_numeric(texts.str.removesuffix("%"), errors="coerce")
    is_sure = numbers.mask(texts.str.endswith("%"), numbers / 100) >= least
    rows = zip(cells.index, suggested.labels, is_sure, strict=True)
    return {key: label for key, label, is_taken in rows if is_taken and label is not None}


def _tags_say_more(found: pd.DataFrame) -> bool:
    """Whether a bank has tags and no labels, or different tags under one label for everything."""
    n_sets = len(set(filter(None, found.get("tags", []))))
    if found["label"].isna().all():
        return n_sets > 0
    return found["label"].nunique(dropna=False) == 1 and n_sets > 1


def _cells_by_row(found: pd.DataFrame, needs_text: bool) -> list[tuple[str, ...]]:
    """Each question's cell of labels, or its several cells if a table gave each skill a row."""
    tags = found["tags"] if "tags" in found and not needs_text else [()] * len(found)
    return [
        () if pd.isna(label) else own if USUAL_SEPARATOR.join(own) == label else (label,)
        for label, own in zip(found["label"], tags, strict=True)
    ]
