"""A bank to tag: its questions, the labels that people typed, and the names of further labels."""

import warnings
from collections.abc import Collection
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, Literal

import pandas as pd

from semgraph._core.exceptions import DataWarning
from semgraph.io import read_questions
from semgraph.io.questions._question import merge_spellings
from semgraph.tagging._label_names import is_own_workbook, read_label_names, remembered_names

_PATH_SEPARATOR = " > "


@dataclass(frozen=True)
class BankToTag:
    """The frame ``as_read`` by `read_questions`, and what its labels mean.

    ``labels`` has each row's label, or with a ``tag_separator`` its list of tags, or ``None``.
    """

    as_read: pd.DataFrame
    labels: list[Any]
    label_texts: dict[str, str]
    tag_separator: str | None

    @cached_property
    def questions(self) -> pd.DataFrame:
        """``id``, ``text`` and ``label``, as given, indexed from 0."""
        return self.as_read[["text", "label"]].reset_index().astype({"id": str})

    @cached_property
    def is_labelled(self) -> pd.Series:
        return pd.Series([label is not None for label in self.labels])

    @property
    def path_separator(self) -> str | None:
        names = [*self.questions["label"].dropna(), *self.label_texts]
        return _PATH_SEPARATOR if any(_PATH_SEPARATOR in name for name in names) else None

    def cell(self, label: str | list[str]) -> str:
        """A label or a list of tags, as this bank's owner would type it."""
        return label if isinstance(label, str) else str(self.tag_separator).join(label)


def read_bank(
    path: Path,
    *,
    label_names: Path | None = None,
    tag_separator: str | Literal[False] | None = None,
    merge_labels: bool = True,
    sheet: str | None = None,
    **keywords: Any,
) -> BankToTag:
    """Read any file that `read_questions` does, to which the other ``keywords`` go."""
    label_texts = {}
    if is_own_workbook(path):
        sheet, label_texts = "questions", remembered_names(path)
    if label_names is not None:
        label_texts = read_label_names(label_names)
    found = read_questions(path, sheet=sheet, merge_labels=False, **keywords)
    cells = found["label"].reset_index(drop=True).dropna()
    separator = find_tag_separator(set(cells)) if tag_separator is None else tag_separator or None
    tags = {row: _split(cell, separator) for row, cell in cells.items()}
    names = [*label_texts, *(tag for row in tags.values() for tag in row)]
    spelling = merge_spellings(names) if merge_labels else {}
    labels: list[Any] = [None] * len(found)
    for row, given in tags.items():
        if merged := list(dict.fromkeys(spelling.get(tag, tag) for tag in given)):
            labels[row] = merged if separator else merged[0]
    label_texts = {spelling.get(name, name): text for name, text in label_texts.items()}
    return BankToTag(found, labels, label_texts, separator)


def find_tag_separator(cells: Collection[str]) -> str | None:
    """The mark between several tags, if the cells leave little doubt that they hold several.

    A label such as ``P(A|B)`` is not two tags. So a bar must have spaces around it, or else a bar
    or a semicolon must set off a part that is also a whole label.
    """
    if any(" | " in cell for cell in cells) and not _joining("|", cells, tight=True):
        return " | "
    for mark in "|;":
        if _joining(mark, cells):
            return mark
    if example := _joining(",", cells):
        warnings.warn(
            f"{example!r} was read as one label. If it is several tags, pass tag_separator=','.",
            DataWarning,
            stacklevel=2,
        )
    return None


def _joining(mark: str, cells: Collection[str], tight: bool = False) -> str | None:
    """A cell in which the mark sets off a whole label. If ``tight``, not a mark between spaces."""
    joined = (c for c in sorted(cells) if mark in (c.replace(f" {mark} ", "") if tight else c))
    return next((cell for cell in joined if any(tag in cells for tag in _split(cell, mark))), None)


def _split(cell: str, separator: str | None) -> list[str]:
    return list(filter(None, map(str.strip, cell.split(separator)))) if separator else [cell]


def count_lost_labels(path: Path, bank: BankToTag) -> int:
    """How many labels the file at ``path`` has that would be gone if ``bank`` took its place."""
    try:
        with warnings.catch_warnings(action="ignore"):
            sheet = "questions" if is_own_workbook(path) else None
            old = read_questions(path, sheet=sheet, merge_labels=False).dropna(subset="label")
    except (FileNotFoundError, ValueError):  # no file, or not a bank
        return 0
    kept = set(zip(bank.questions["text"], bank.questions["label"], strict=True))
    return sum(pair not in kept for pair in zip(old["text"], old["label"], strict=True))
