"""Questions from any format, and the one frame that they become."""

import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import TypeVar

import pandas as pd

from semgraph._core.exceptions import warn
from semgraph.io._labels import number_repeats

Answer = TypeVar("Answer")

BLANK = "_____"  # as Moodle shows a missing word
TAG_SEPARATOR = " | "

_LINE = re.compile(r"([^\r\n]*+)(?:\r\n?|\n|\Z)")
_NAMED_BLANK = re.compile(r"\[([^\[\]]++)\]")


@dataclass(frozen=True, slots=True)
class Question:
    """``title`` stands in for the text of a question that has none, such as a lone picture.

    It lies in a package's ``member``, at the ``place`` of its element or its first line.
    """

    id: str
    text: str
    label: str = ""
    options: Sequence[str] = ()
    answers: Sequence[str] = ()
    type: str = ""
    title: str = ""
    tags: Sequence[str] = ()
    member: str = ""
    place: int = 0


def numbered_lines(text: str) -> Iterator[tuple[int, str]]:
    """Each trimmed line, counted as an editor counts them."""
    return enumerate((line[1].strip() for line in _LINE.finditer(text)), 1)


def with_blanks(text: str, names: Collection[str]) -> str:
    """The text with a blank in place of each ``[name]``."""
    return _NAMED_BLANK.sub(lambda found: BLANK if found[1] in names else found[0], text)


def join_path(levels: Iterable[str]) -> str:
    return " > ".join(filter(None, map(str.strip, levels)))


def split_path(label: str) -> list[str]:
    return list(filter(None, map(str.strip, label.split(" > "))))


def joined_tags(tags: Iterable[str]) -> str | None:
    """Several tags as the cell of a label."""
    return TAG_SEPARATOR.join(tags) or None


def best_answers(credited: Iterable[tuple[Answer, float]], is_multiple: bool) -> list[Answer]:
    """Every answer with credit if several must be chosen, and otherwise those with the most."""
    earning = [(text, credit) for text, credit in credited if credit > 0]
    best = max((credit for _, credit in earning), default=0)
    return [text for text, credit in earning if is_multiple or credit == best]


def matching(pairs: list[tuple[str, str]]) -> tuple[list[str], list[str]]:
    """The options and answers of a matching question. A pair without a left side distracts."""
    sides = [left for left, _ in pairs] + [right for _, right in pairs]
    return list(dict.fromkeys(sides)), [f"{left} -> {right}" for left, right in pairs if left]


def bank_frame(questions: list[Question]) -> pd.DataFrame:
    """One row per question. A repeated id gets a number, and a missing one the question's place."""
    if not questions:
        raise ValueError("The file holds no questions. Export it again, with a category chosen.")
    ids = number_repeats([q.id or str(place) for place, q in enumerate(questions, 1)])
    if textless := [key for key, q in zip(ids, questions, strict=True) if not q.text]:
        warn(
            f"{len(textless)} questions have no text, such as {textless[:5]}. They may be "
            "pictures. Their titles stand in for their texts."
        )
    columns = {
        "text": [q.text or q.title or key for key, q in zip(ids, questions, strict=True)],
        "label": [q.label or None for q in questions],
        "options": [tuple(filter(None, q.options)) for q in questions],
        "answer": [" | ".join(dict.fromkeys(filter(None, q.answers))) or None for q in questions],
        "type": [q.type or None for q in questions],
        "tags": [tuple(dict.fromkeys(filter(None, q.tags))) for q in questions],
        "member": [q.member for q in questions],
        "place": [q.place for q in questions],
    }
    return pd.DataFrame(columns, pd.Index(ids, name="id"))
