"""The labels that are known apart from the questions: a workbook's list, and a syllabus."""

import warnings
from dataclasses import dataclass, field, replace
from pathlib import Path

import pandas as pd

from semgraph import DataWarning
from semgraph.io import read_label_names
from semgraph.tagging._memory import Memory


@dataclass(frozen=True)
class KnownLabels:
    """The labels that a workbook ``listed``, and the ``texts`` of those that were described.

    A label that was added without a description has its own name as its text. ``retyped`` labels
    were typed over others on the list. ``syllabus`` has the descriptions that a file last gave,
    and ``named`` the texts that one gives now.
    """

    listed: frozenset[str] = frozenset()
    texts: dict[str, str] = field(default_factory=dict)
    retyped: tuple[str, ...] = ()
    syllabus: dict[str, str] = field(default_factory=dict)
    named: dict[str, str] = field(default_factory=dict)


def remembered_labels(sheet: pd.DataFrame | None, memory: Memory) -> KnownLabels:
    """The sheet "labels" decides, unless it has been deleted."""
    if sheet is None:
        described = {name: text for name, text in memory.labels.items() if text}
        return KnownLabels(frozenset(memory.labels), described, syllabus=memory.syllabus)
    if "description" not in sheet:  # that column has been deleted
        sheet = sheet.assign(description=sheet["label"].map(memory.labels.get))
    texts: dict[str, str] = {}
    retyped = []
    for name, text, is_added in sheet[["label", "description", "is_added"]].itertuples(index=False):
        if pd.notna(text) or is_added:
            texts[name] = _both(name, texts.get(name, name), text if pd.notna(text) else name)
        elif memory.read_me and name not in memory.labels:
            retyped.append(name)
    return KnownLabels(frozenset(sheet["label"]), texts, tuple(retyped), memory.syllabus)


def with_syllabus(known: KnownLabels, path: Path) -> KnownLabels:
    """Add a file's labels. Its description replaces only one that nobody has edited."""
    try:
        named = read_label_names(path)
    except ValueError as error:
        raise ValueError(f"In {str(path)!r}: {error}") from error
    described = {name: text for name, text in named.items() if text != name}
    texts, disputed = named | known.texts, []
    for name, text in described.items():
        before = known.syllabus.get(name)
        if texts[name] in (name, text, before):
            texts[name] = text
        elif text != before:
            disputed.append(name)
    if disputed:
        warnings.warn(
            f"The workbook and {str(path)!r} describe {disputed[:10]} differently, and the "
            "workbook's descriptions were kept. To take the file's, clear them on the sheet "
            "'labels'.",
            DataWarning,
            stacklevel=3,
        )
    return replace(known, texts=texts, syllabus=known.syllabus | described, named=named)


def with_renamed(known: KnownLabels, used: set[str]) -> dict[str, str]:
    """The texts, with any label that was typed over another on the list and on no question."""
    if unused := [name for name in known.retyped if name not in used | known.texts.keys()]:
        warnings.warn(
            f"The labels {unused[:10]} on the sheet 'labels' were added as new ones. To rename a "
            "label, also replace it in the column 'label' of the sheet 'questions'.",
            DataWarning,
            stacklevel=3,
        )
    return known.texts | {name: name for name in unused}


def respelt(texts: dict[str, str], spelling: dict[str, str]) -> dict[str, str]:
    """Labels that are merged keep the descriptions of each."""
    merged: dict[str, str] = {}
    for name, text in texts.items():
        kept = spelling.get(name, name)
        merged[kept] = _both(kept, merged.get(kept, kept), kept if text == name else text)
    return merged


def _both(name: str, first: str, second: str) -> str:
    if first == name:
        return second
    return first if second == name or second in first.split("\n") else f"{first}\n{second}"
