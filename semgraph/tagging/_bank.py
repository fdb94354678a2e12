"""A bank to tag: its questions, the labels that people typed, and the names of further labels."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import pandas as pd

from semgraph.io import merge_spellings, read_label_names, read_questions, read_tag_notes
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
    """

    as_read: pd.DataFrame
    labels: list[Any]
    label_texts: dict[str, str]
    tag_separator: Separator

    @cached_property
    def questions(self) -> pd.DataFrame:
        """``id``, ``text`` and ``label``, as given, indexed from 0."""
        return self.as_read[["text", "label"]].reset_index().astype({"id": str})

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
    **keywords: Any,
) -> BankToTag:
    """Read any file that `read_questions` does, to which the other ``keywords`` go."""
    notes = read_tag_notes(path)
    label_texts, listed, read_me = notes or ({}, [], [])
    if label_names is not None:
        try:
            label_texts = read_label_names(label_names)
        except ValueError as error:
            raise ValueError(f"In {str(label_names)!r}: {error}") from error
    # The first round's sheet may be named again, but the workbook has its own.
    found = read_questions(path, sheet=None if notes else sheet, merge_labels=False, **keywords)
    cells = found["label"].dropna().tolist()
    separator = stated_separator(read_me) if tag_separator is None else tag_separator or False
    tags = read_tags(set(cells), separator, {*listed, *label_texts}, is_own_workbook=bool(notes))
    tags |= {name: [name] for name in label_texts}
    if separator is None and any(len(given) > 1 for given in tags.values()):
        separator = USUAL_SEPARATOR
    names = [*label_texts, *(tag for cell in cells for tag in tags[cell])]
    spelling = merge_spellings(names) if merge_labels else {}
    meanings = {}
    for cell, given in tags.items():
        if merged := tuple(dict.fromkeys(spelling.get(tag, tag) for tag in given)):
            meanings[cell] = merged if separator else merged[0]
    label_texts = {spelling.get(name, name): text for name, text in label_texts.items()}
    return BankToTag(found, list(map(meanings.get, found["label"])), label_texts, separator)
