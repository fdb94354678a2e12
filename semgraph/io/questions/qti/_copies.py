"""One question where a course's export has several copies of it.

Canvas writes a question in its bank, again in each quiz that uses it, and once more in that quiz's
simplified form for other platforms. Blackboard's test keeps no link to a question that it copied
from a pool.
"""

from dataclasses import replace
from enum import IntEnum
from typing import NamedTuple

from semgraph.io.questions._question import Question


class Holder(IntEnum):
    """What holds a copy, from the best source of a question to the worst."""

    BANK = 0
    QUIZ = 1
    SIMPLIFIED_QUIZ = 2
    UNLINKED_QUIZ = 3


class Copy(NamedTuple):
    """``origin`` is the id of the question that this one copies, or else its own."""

    question: Question
    origin: str
    holder: Holder


def without_copies(holders: list[list[Copy]]) -> list[Question]:
    """Each question from the best of the banks and quizzes that hold it.

    A copy whose text or options were edited is another question, under its bank's label.
    """
    placed = [(place, copy) for place, copies in enumerate(holders) for copy in copies]
    banked = {
        _content(c.question) for _, c in placed if c.holder == Holder.BANK and c.question.text
    }
    placed = [
        (place, copy)
        for place, copy in placed
        if copy.holder != Holder.UNLINKED_QUIZ or _content(copy.question) not in banked
    ]
    # A simplified quiz gives no origins, but may use the ids of the full one.
    origins = {c.question.id: c.origin for _, c in placed if c.origin != c.question.id}
    labels = {c.origin: c.question.label for _, c in placed if c.holder == Holder.BANK and c.origin}

    def identity(place: int, copy: Copy) -> tuple[str | int, str, frozenset[str]]:
        question, origin, _ = copy
        origin = origins.get(origin, origin) if origin == question.id else origin
        return origin or place, question.text, frozenset(filter(None, question.options))

    best: dict[tuple[str | int, str, frozenset[str]], int] = {}
    for place, copy in sorted(placed, key=lambda pair: pair[1].holder):
        best.setdefault(identity(place, copy), place)
    kept = [copy for place, copy in placed if best[identity(place, copy)] == place]
    return [
        replace(question, label=question.label or labels.get(origin, ""))
        if origin != question.id
        else question
        for question, origin, _ in kept
    ]


def _content(question: Question) -> tuple[str, str, frozenset[str], frozenset[str]]:
    return question.type, question.text, frozenset(question.options), frozenset(question.answers)
