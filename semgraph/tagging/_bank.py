"""A bank to tag: its questions, the labels that people typed, and the names of further labels."""

import warnings
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

import pandas as pd

from semgraph import DataWarning
from semgraph.io import merge_spellings, read_questions, read_tag_notes
from semgraph.tagging._known_labels import (
    KnownLabels,
    remembered_labels,
    respelt,
    with_renamed,
    with_syllabus,
)
from semgraph.tagging._memory import Memory
from semgraph.tagging._order import Order, remembered_order
from semgraph.tagging._separators import (
    USUAL_SEPARATOR,
    Separator,
    is_plain,
    read_tags,
    stated_separator,
)

#: The category or the tag of the questions that ``semgraph apply`` has no sure label for.
TO_CHECK = "To check"


@dataclass(frozen=True)
class BankToTag:
    """The frame ``as_read`` by `read_questions`, and what its labels mean.

    ``labels`` has each row's label, or with a ``tag_separator`` its tuple of tags, or ``None``.
    A workbook that was written before remembers its ``order``, and the labels ``known`` then.
    Its ``notes`` are held here, which spares every later reader from opening it again.
    """

    as_read: pd.DataFrame
    labels: list[Any]
    label_texts: dict[str, str]
    tag_separator: Separator
    order: Order | None = None
    known: KnownLabels = field(default_factory=KnownLabels)
    notes: object = field(default=None, repr=False)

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
    notes = read_tag_notes(path, keywords.get("encoding"), keywords.get("sep"))
    is_workbook = notes is not None and notes.is_workbook
    memory = Memory.from_properties(notes.properties if notes else {})
    read_me = [*(notes.cells("read me").get("read me", []) if notes else []), *memory.read_me]
    read_me = list(filter(None, read_me))
    known = remembered_labels(notes.labels() if notes else None, memory)
    if label_names is not None:
        known = with_syllabus(known, label_names)
    # The first round's sheet may be named again, but the workbook has its own.
    sheet = None if notes else sheet
    found = read_questions(path, sheet=sheet, merge_labels=False, needs_text=needs_text, **keywords)
    if notes is None:
        found = _without_to_check(found)
    separator = stated_separator(read_me) if tag_separator is None else tag_separator or False
    if notes is None and keywords.get("label") is None and _tags_say_more(found):
        warnings.warn(
            "The bank's tags serve as its labels, since no categories tell its questions apart. "
            "Pass label=False to start without labels.",
            DataWarning,
            stacklevel=2,
        )
        found["label"] = [(separator or USUAL_SEPARATOR).join(row) or None for row in found["tags"]]
    rows = _cells_by_row(found, needs_text)
    cells = [cell for row in rows for cell in row]
    tags = read_tags(set(cells), separator, {*known.listed, *known.texts}, is_workbook)
    label_texts = with_renamed(known, {tag for given in tags.values() for tag in given})
    tags |= {name: [name] for name in label_texts}
    given = [[tag for cell in row for tag in tags[cell]] for row in rows]
    if not separator and any(len(row) > 1 for row in given):
        separator = USUAL_SEPARATOR
    names = [*label_texts, *(tag for row in given for tag in row)]
    spelling = merge_spellings(names) if merge_labels else {}
    merged = [tuple(dict.fromkeys(spelling.get(tag, tag) for tag in row)) for row in given]
    labels = [(row if separator else row[0]) if row else None for row in merged]
    order = remembered_order(read_me) if is_workbook else None
    texts, held = respelt(label_texts, spelling), notes if is_workbook else None
    return BankToTag(found, labels, texts, separator, order, known, held)


def confident_suggestions(
    path: Path,
    least: float,
    *,
    tag_separator: Separator = None,
    encoding: str | None = None,
    sep: str | None = None,
) -> dict[str, Any]:
    """By id, what a workbook or its CSV suggests with at ``least`` this confidence.

    Other files have none. A CSV does not remember its ``tag_separator``.
    """
    notes = read_tag_notes(path, encoding, sep)
    if notes is None or not {"suggested", "confidence"} <= set(notes.tables["questions"].header):
        return {}
    read: dict[str, Any] = {"encoding": encoding, "sep": sep}
    try:
        with warnings.catch_warnings(action="ignore"):  # they would speak of labels
            suggested = read_bank(path, label="suggested", tag_separator=tag_separator, **read)
            cells = read_questions(path, label="confidence", merge_labels=False, **read)["label"]
    except ValueError as error:
        warnings.warn(f"The suggestions were not used. {error}", DataWarning, stacklevel=2)
        return {}
    # As the cells are shown, which may be "0,93" or "93 %".
    texts = cells.astype(object).fillna("").astype(str).str.replace(",", ".")
    numbers = pd.to_numeric(texts.str.removesuffix("%").str.strip(), errors="coerce")
    is_sure = numbers.mask(texts.str.endswith("%"), numbers / 100) >= least
    rows = zip(cells.index, suggested.labels, is_sure, strict=True)
    return {key: label for key, label, is_taken in rows if is_taken and label is not None}


def _without_to_check(found: pd.DataFrame) -> pd.DataFrame:
    found = found.assign(label=found["label"].mask(found["label"] == TO_CHECK))
    if "tags" in found:
        found["tags"] = [tuple(tag for tag in row if tag != TO_CHECK) for row in found["tags"]]
    return found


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
