"""Aiken, Moodle's simplest format: a question, its lettered options, and ``ANSWER: B``."""

import re
from collections.abc import Iterator
from itertools import pairwise
from string import ascii_uppercase

from semgraph._core.exceptions import warn
from semgraph.io.questions._html import from_plain
from semgraph.io.questions._question import Question, numbered_lines
from semgraph.io.questions.moodle._languages import first_language, one_language

_OPTION = re.compile(r"([A-Za-z])[.)]\s*+(.*)")
_ANSWER = re.compile(r"(?i:answer)\s*+:\s*+([A-Za-z](?:\s*+,\s*+[A-Za-z])*+)(?:[.)].*)?")
#: What other programs write under the answer. It is no part of the next question.
_NOTE = re.compile(r"(?i)(?:(?:general )?feedback|explanation|rationale|reference|points?)\s*+:")

#: The lines of a question with their numbers in the file.
_Lines = list[tuple[int, str]]


def is_aiken(sample: str) -> bool:
    """Whether a line that gives the answer follows a lettered option."""
    lines = [line for _, line in numbered_lines(sample) if line]
    return any(_OPTION.match(above) and _ANSWER.fullmatch(line) for above, line in pairwise(lines))


def read_aiken(text: str) -> Iterator[Question]:
    """Empty lines between questions are optional, as in Moodle."""
    pending: _Lines = []
    strays: list[int] = []
    is_under_answer = False
    for number, line in numbered_lines(text):
        if answer := _ANSWER.fullmatch(line):
            above, stem, options = _split(pending, number)
            strays += [number for number, _ in above]
            yield _question(stem, options, answer[1], number)
            pending, is_under_answer = [], True
        elif is_under_answer and _NOTE.match(line):
            strays.append(number)
        else:
            pending += [(number, line)] if line else []
            is_under_answer = False
    if any(_letter(line) == "A" for _, line in pending):
        raise _no_answer(pending[0][0])
    if strays := strays + [number for number, _ in pending]:
        warn(
            f"Lines that belong to no question were left out ({len(strays)} in all), starting with "
            f"{strays[:10]}. If one is part of a question, delete the empty line below it."
        )


def _split(lines: _Lines, answer_line: int) -> tuple[_Lines, _Lines, _Lines]:
    """Any titles or notes, the paragraph above option A, and the lines from that option on."""
    letters = [_letter(line) for _, line in lines]
    if "A" not in letters[1:]:
        raise ValueError(
            f"The answer on line {answer_line} must follow a question and its options, of which "
            "the first starts with 'A.' or 'A)'."
        )
    first = letters.index("A", 1)
    start = max((i for i in range(1, first) if lines[i][0] > lines[i - 1][0] + 1), default=0)
    return lines[:start], lines[start:first], lines[first:]


def _question(stem: _Lines, lines: _Lines, answer: str, answer_line: int) -> Question:
    wrapped: dict[str, list[str]] = {}
    for number, line in lines:
        letter = _letter(line)
        if not letter:
            wrapped[next(reversed(wrapped))].append(line)
        elif letter == ascii_uppercase[len(wrapped) : len(wrapped) + 1]:
            wrapped[letter] = [line[2:]]
        elif letter == "A":
            raise _no_answer(stem[0][0])
        else:
            raise ValueError(
                f"On line {number}, option {letter} follows option {next(reversed(wrapped))}. "
                "Letter the options of each question in order."
            )
    right = re.findall("[A-Z]", answer.upper())
    if not wrapped.keys() >= set(right):
        raise ValueError(
            f"The answer on line {answer_line} is {answer!r:.40}, but the options are "
            f"{list(wrapped)}. Give the letter of the right one."
        )
    text = "\n".join(line for _, line in stem)
    language = first_language(text)
    options = {
        letter: from_plain(one_language(" ".join(parts), language))
        for letter, parts in wrapped.items()
    }
    return Question(
        id="",
        text=from_plain(one_language(text)),
        options=list(options.values()),
        answers=[options[letter] for letter in right],
        type="multichoice",
        place=stem[0][0],
    )


def _letter(line: str) -> str:
    return option[1].upper() if (option := _OPTION.match(line)) else ""


def _no_answer(line: int) -> ValueError:
    return ValueError(
        f"The question on line {line} has no answer. In the Aiken format, a line such as "
        "'ANSWER: B' must follow the options."
    )
