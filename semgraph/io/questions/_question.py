"""Questions from any format, and the one frame that they become."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import TypeVar

import pandas as pd

from semgraph._core.exceptions import warn
from semgraph.io._files import check_limit
from semgraph.text._markup import plain_text

Answer = TypeVar("Answer")

MAX_HTML_TAGS = 20_000  # an HTML parser's time grows with the square of their nesting
BLANK = "_____"  # as Moodle shows a missing word


@dataclass(frozen=True, slots=True)
class Question:
    """``title`` stands in for the text of a question that has none, such as a lone picture."""

    id: str
    text: str
    label: str = ""
    options: Sequence[str] = ()
    answers: Sequence[str] = ()
    type: str = ""
    title: str = ""


def from_html(markup: str) -> str:
    check_limit("HTML tags in one text", markup.count("<"), MAX_HTML_TAGS)
    # The wrapper makes it HTML for certain, so that a lone "&lt;" is read as "<".
    is_plain = "<" not in markup and "&" not in markup
    return " ".join(markup.split()) if is_plain else plain_text(f"<div>{markup}</div>").strip()


def join_path(levels: Iterable[str]) -> str:
    return " > ".join(filter(None, map(str.strip, levels)))


def best_answers(credited: Iterable[tuple[Answer, float]], is_multiple: bool) -> list[Answer]:
    """Every answer with credit if several must be chosen, and otherwise those with the most."""
    earning = [(text, credit) for text, credit in credited if credit > 0]
    best = max((credit for _, credit in earning), default=0)
    return [text for text, credit in earning if is_multiple or credit == best]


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
    }
    return pd.DataFrame(columns, pd.Index(ids, name="id"))


def number_repeats(ids: list[str]) -> list[str]:
    taken, copies = set(ids), Counter[str]()
    distinct = []
    for key in ids:
        copies[key] += 1
        while copies[key] > 1 and f"{key} ({copies[key]})" in taken:
            copies[key] += 1
        distinct.append(key if copies[key] == 1 else f"{key} ({copies[key]})")
    return distinct
