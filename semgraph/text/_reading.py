"""What `QuestionEmbedder` reads of a question."""

import re
from typing import NamedTuple
from unicodedata import normalize

from semgraph.text._markup import EQUATION, MEDIA, plain_text

_INVISIBLE = re.compile("[\u00ad\u200b\ufeff]")  # soft hyphen, zero-width space, byte order mark
_CODE_BLOCK = re.compile(r":[ \r]*\n(?:\t| {2})")
_INDENT = re.compile(r"^[ \t]*(?=\S)", re.M)
_SENTENCE_START = re.compile(r"(?<=[.?!:।؟]\s)|(?<=[。？！])|(?<=[.?!][\"'”’)]\s)")  # noqa: RUF001
_QUESTION_MARK = re.compile("[?？؟]")  # noqa: RUF001

#: Between these lengths in characters, a question turns into a passage with a question.
_LONGEST_QUESTION, _SHORTEST_PASSAGE = 400, 800
#: An end of a passage is whole sentences, within these lengths.
_SHORTEST_END, _LONGEST_END = 12, 300
#: Beside the whole passage at one. A question follows its passage more often than it leads it.
_OPENING_WEIGHT, _CLOSING_WEIGHT = 0.5, 1.0


class Reading(NamedTuple):
    """A question's exact text, and the parts that make up its vector, with their weights."""

    identity: str
    parts: dict[str, float]


def read_question(text: str) -> Reading:
    """Markup, spacing and the marks around equations make no difference to a reading."""
    plain = visible_text(text)
    identity = one_line(plain)
    if _CODE_BLOCK.search(plain):  # where indentation has a meaning
        identity += str([len(indent.expandtabs(4)) for indent in _INDENT.findall(plain)])
    # A picture's address tells questions apart, but says little of their topic.
    content = one_line(MEDIA.sub(" ", plain)) or identity
    return Reading(identity, _weigh_parts(content))


def visible_text(text: str) -> str:
    """Without markup, invisible characters and the marks around equations."""
    plain = normalize("NFC", _INVISIBLE.sub("", plain_text(text)))
    plain = EQUATION.sub(lambda found: found[found.lastindex or 0].strip(), plain)
    return plain.strip() or text


def one_line(text: str) -> str:
    return " ".join(text.split())


def _weigh_parts(text: str) -> dict[str, float]:
    """A passage would drown its question, or push it past what the model reads."""
    parts = {text: 1.0}
    share = min(1, (len(text) - _LONGEST_QUESTION) / (_SHORTEST_PASSAGE - _LONGEST_QUESTION))
    if share > 0:
        parts[_opening(text[:_LONGEST_END])] = share * _OPENING_WEIGHT
        parts[_closing(text[-_LONGEST_END:])] = share * _CLOSING_WEIGHT
    return parts


def _opening(start: str) -> str:
    """The first sentence."""
    found = _SENTENCE_START.search(start, _SHORTEST_END)
    return start[: found.start() if found else None].strip()


def _closing(end: str) -> str:
    """The last sentence, or the last that asks something, with the options that follow it."""
    asks = [mark.start() for mark in _QUESTION_MARK.finditer(end)]
    latest = asks[-1] if asks else len(end) - _SHORTEST_END
    starts = [found.start() for found in _SENTENCE_START.finditer(end, 0, latest)]
    return end[max(starts, default=0) :].strip()
