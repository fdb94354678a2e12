"""Copies of a question that do not agree on its right answer."""

from collections.abc import Iterator
from string import ascii_lowercase, ascii_uppercase
from typing import NamedTuple

import pandas as pd

from semgraph.text import readable_text, without_letters


class _Key(NamedTuple):
    """The right ``answers`` among the ``options``, without their markup."""

    answers: frozenset[str]
    options: tuple[str, ...]


def conflicting_keys(questions: pd.DataFrame, originals: pd.Series) -> pd.Series:
    """By row, the id of a copy that has another key. Copies have one of the ``originals``."""
    return pd.Series(dict(_conflicts(questions, originals)), dtype=object)


def _conflicts(questions: pd.DataFrame, originals: pd.Series) -> Iterator[tuple[int, str]]:
    keyed = questions.loc[originals.index].dropna(subset="answer")
    for _, copies in keyed.groupby(originals):
        keys = list(map(_read_key, copies["answer"], copies["options"]))
        id_of_key = dict(zip(keys, copies["id"], strict=True))
        for row, key in zip(copies.index, keys, strict=True):
            if rival := next((other for other in id_of_key if _conflict(key, other)), None):
                yield row, id_of_key[rival]


def _read_key(answer: str, options: tuple[str, ...]) -> _Key:
    """A letter that is no option itself stands for the option at its place."""
    written = tuple(map(readable_text, options))
    # Case counts where it tells the options apart, as in TT, Tt and tt.
    fold = _plain if len(set(map(_plain, written))) == len(set(written)) else str
    options = tuple(map(fold, without_letters(written)))
    meanings: dict[str, str] = {}
    for names in (ascii_lowercase, ascii_uppercase, map(fold, written)):
        meanings |= zip(names, options, strict=False)
    answers = (fold(readable_text(part)) for part in str(answer).split(" | "))
    return _Key(frozenset(meanings.get(answer, answer) for answer in answers), options)


def _conflict(one: _Key, other: _Key) -> bool:
    if not one.options:  # each lists some of the ways to write the answer
        return one.answers.isdisjoint(other.answers)
    # An answer that is not among the other's options may be the same one, mistyped.
    is_comparable = (
        one.options == other.options
        or one.answers.issubset(other.options)
        or other.answers.issubset(one.options)
    )
    return is_comparable and one.answers != other.answers


def _plain(text: str) -> str:
    """In lower case, and a number in one spelling."""
    try:
        return str(float(text))
    except ValueError:
        return text.casefold()
