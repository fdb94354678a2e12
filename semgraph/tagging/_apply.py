"""What a workbook means for the bank that it came from."""

import warnings
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import pandas as pd

from semgraph import DataWarning
from semgraph.tagging._bank import TO_CHECK, BankToTag

#: Where each question's label comes from, and how to say so.
_SOURCES = {
    "person": "With your label",
    "suggestion": "With a suggestion of {least:.0%} or more",
    "check": f"Under {TO_CHECK!r}",
}
_MOST_LISTED = 10


def choose_labels(
    book: BankToTag, suggestions: dict[str, Any], bank: pd.DataFrame, path: Path
) -> pd.DataFrame:
    """By the bank's ids, the new ``label`` and its ``source``. ``path`` is the bank's file."""
    questions = BankToTag(bank, [], {}, None).questions
    rows = _match(book.questions, questions)
    if 2 * len(rows) <= min(len(bank), len(book.questions)):
        raise ValueError(
            f"The workbook belongs to another bank: only {len(rows):,} of its "
            f"{len(book.questions):,} questions are in {str(path)!r}. Give --to the file that the "
            "first round read, with the same options, such as --text and --sheet."
        )
    if strays := book.questions["id"].drop(list(rows.values())).tolist():
        warnings.warn(
            f"{len(strays):,} of the workbook's questions are not in the bank with the same text, "
            f"so their labels were not used: {strays[:_MOST_LISTED]}.",
            DataWarning,
            stacklevel=2,
        )
    _warn_of_other_keys(book.questions.loc[list(rows.values())], questions.loc[list(rows)])
    if not (suggestions or book.is_labelled.any()):
        warnings.warn(
            f"The workbook has no label yet, so every question goes under {TO_CHECK!r}. Fill in "
            "its yellow cells, and run 'semgraph tag' on it first.",
            DataWarning,
            stacklevel=2,
        )
    ids = book.questions["id"].tolist()

    def choice(row: int) -> tuple[Any, str]:
        if book.labels[row] is not None:
            return book.labels[row], "person"
        suggested = suggestions.get(ids[row])
        return (suggested, "suggestion") if suggested else (TO_CHECK, "check")

    places = sorted(rows)
    chosen = [choice(rows[place]) for place in places]
    return pd.DataFrame(chosen, bank.index[places], ["label", "source"], dtype=object)


def _warn_of_other_keys(book: pd.DataFrame, bank: pd.DataFrame) -> None:
    pairs = zip(bank["id"], book["answer"], bank["answer"], strict=True)
    if ids := sorted(
        key for key, new, old in pairs if pd.notna(new) and str(new).split() != str(old).split()
    ):
        warnings.warn(
            f"The workbook has another answer than the bank for {ids[:_MOST_LISTED]} ({len(ids):,} "
            "in all). Only labels are applied, so correct a key on your platform.",
            DataWarning,
            stacklevel=3,
        )


def _match(book: pd.DataFrame, bank: pd.DataFrame) -> dict[int, int]:
    """The workbook's row for each of the bank's that has one.

    The words must agree, since an id may be only a place, which moves when the bank is edited.
    """
    has_options = any(book["options"])

    def keys(table: pd.DataFrame) -> list[tuple[str, str]]:
        parts = zip(table["id"], table["text"], table["options"], strict=True)
        return [
            (key, "".join(" ".join([text, *sorted(options) * has_options]).split()))
            for key, text, options in parts
        ]

    theirs, ours = ({key: row for row, key in enumerate(keys(table))} for table in (book, bank))
    rows = {ours.pop(key): theirs.pop(key) for key in ours.keys() & theirs.keys()}
    n_with = Counter(words for _, words in theirs)
    by_words = {words: row for (_, words), row in theirs.items() if n_with[words] == 1}
    return rows | {row: by_words[words] for (_, words), row in ours.items() if words in by_words}


def choose_copies(copies: pd.DataFrame, labels: pd.DataFrame) -> pd.Series:
    """By the id of each copy to drop, the one that stays. That has the surest label."""
    rank = labels["source"].map(list(_SOURCES).index).reindex(copies.index)
    ordered = copies.loc[rank.sort_values(kind="stable").index]
    kept = ordered.index.to_series().groupby(ordered["original"]).transform("first")
    return kept[kept != kept.index].reindex(copies.index).dropna()


def describe_labels(
    labels: pd.DataFrame, before: pd.Series, least: float, as_tags: bool
) -> Iterator[str]:
    """``before`` has the label of every question that the new file holds."""
    labels = labels[labels.index.isin(before.index)]
    counts = labels["source"].value_counts()
    parts = [
        f"{about.format(least=least)}: {counts.get(name, 0):,}." for name, about in _SOURCES.items()
    ]
    yield " ".join([f"Questions: {len(before):,}.", *parts])
    if n_others := len(before) - len(labels):
        yield f"Not in the workbook, and left as they were: {n_others:,}."
    new = labels["label"].map(lambda label: label if isinstance(label, str) else " | ".join(label))
    old = before[new.index].astype(object).fillna("")
    if as_tags:
        moves = [
            f"  {n:,} with the tag {tag!r}"
            for tag, n in Counter(labels["label"].explode()).most_common()
        ]
    else:
        yield f"Moved: {(old != new).sum():,}."
        pairs = Counter(zip(old[old != new], new[old != new], strict=True)).most_common()
        moves = [f"  {n:,} {f'from {a!r} ' * bool(a)}to {b!r}" for (a, b), n in pairs]
    yield from _listed(moves)


def describe_copies(
    copies: pd.DataFrame, dropped: pd.Series, labels: pd.DataFrame, bank: pd.DataFrame
) -> Iterator[str]:
    given = labels["label"][labels["source"] == "person"]

    def names(key: Any) -> set[str]:
        label = given.get(key, ())
        return {
            *([label] if isinstance(label, str) else label),
            *(bank["tags"][key] if "tags" in bank else ()),
        }

    def line(key: Any, kept: Any) -> str:
        lost = sorted(names(key) - names(kept))
        return f"  {key!r}, a copy of {kept!r}" + f", which lacks its {lost}" * bool(lost)

    yield f"Copies dropped: {len(dropped):,}."
    yield from _listed(
        sorted(map(line, dropped.index, dropped), key=lambda text: "lacks" not in text)
    )
    kept = copies.drop(dropped.index)
    kept = kept[kept["alike"].duplicated(keep=False)]
    for has_conflict, why in [
        (True, "their keys conflict"),
        (False, "more than their names differ"),
    ]:
        if ids := kept.index[kept["has_conflict"] == has_conflict].tolist():
            yield f"Kept with the same text, since {why} ({len(ids):,}): {ids[:_MOST_LISTED]}."


def _listed(lines: list[str]) -> list[str]:
    rest = len(lines) - _MOST_LISTED
    return lines if rest <= 1 else [*lines[:_MOST_LISTED], f"  and {rest:,} more such lines"]
