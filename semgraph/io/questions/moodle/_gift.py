"""GIFT, Moodle's text format: questions between empty lines, with their answers in braces."""

import re
from collections.abc import Iterator
from itertools import groupby, islice

from semgraph.io.questions._question import BLANK, Question, best_answers
from semgraph.io.questions.moodle._xml import category_label, formatted, matching

# While a question is taken apart, each escaped character hides as a Unicode noncharacter.
_ESCAPED = "\\~=#{}:n"
_HIDDEN = {character: chr(0xFDD0 + i) for i, character in enumerate(_ESCAPED)}
_SHOWN = str.maketrans("".join(_HIDDEN.values()), _ESCAPED.replace("n", "\n"))
_ESCAPE = re.compile(rf"\\([{re.escape(_ESCAPED)}])")

_CATEGORY = "$CATEGORY:"
_FORMAT = re.compile(r"\s*\[(html|moodle|plain|markdown)\]")
_ANSWER = re.compile(r"([=~])\s*(?:%(-?\d+(?:\.\d+)?)%)?([^=~#]*)[^=~]*")
_ID = re.compile(r"\[id:((?:\\\]|[^\[\]\n])+)\]")
_ANSWERS_START = re.compile(r"(?<!\\)\{\s*(?:[=~#}]|(?:T|F|TRUE|FALSE)\s*[#}])")
_SAMPLED_BLOCKS = 20


def is_gift(text: str) -> bool:
    """Whether a text starts with a category or a title, or most of its paragraphs have answers."""
    bodies = [body for _, body, _ in islice(_blocks(text), _SAMPLED_BLOCKS)]
    if bodies and bodies[0].startswith((_CATEGORY, "::")):
        return True
    # A table with LaTeX in it is one paragraph with many braces.
    asking = [body for body in bodies if _ANSWERS_START.search(body) and _hide(body).count("{") < 2]
    return 2 * len(asking) >= max(len(bodies), 1)


def read_gift(text: str) -> Iterator[Question]:
    label = ""
    for line, body, comments in _blocks(text):
        if body.startswith(_CATEGORY):
            path, _, body = body.removeprefix(_CATEGORY).partition("\n")
            label = category_label(path)
        if body.strip():
            yield _question(body.strip(), comments, line, label)


def _blocks(text: str) -> Iterator[tuple[int, str, str]]:
    """Each paragraph's line number, its text without comments, and those comments."""
    lines = (match[1].strip() for match in re.finditer(r"([^\r\n]*)(?:\r\n?|\n|\Z)", text))
    for is_filled, numbered in groupby(enumerate(lines, 1), lambda pair: bool(pair[1])):
        if is_filled:
            numbers, block = zip(*numbered, strict=True)
            body = "\n".join(line for line in block if not line.startswith("//"))
            comments = "\n".join(line for line in block if line.startswith("//"))
            if body:
                yield numbers[0], body, comments


def _hide(text: str) -> str:
    return _ESCAPE.sub(lambda match: _HIDDEN[match[1]], text)


def _question(written: str, comments: str, line: int, label: str) -> Question:
    body, title = _hide(written), ""
    if body.startswith("::") and "::" in body[2:]:
        title, _, body = body[2:].partition("::")
    before, opening, rest = body.partition("{")
    answers, closing, after = rest.partition("}")
    if opening != "{" * len(closing) or "}" in before or "{" in answers or "{" in after:
        raise ValueError(
            f"The question on line {line}, {written[:40]!r}, must have at most one pair "
            r"of braces. Write \{ and \} for braces in its text, and leave an empty line between "
            "questions but none inside one."
        )
    text_format = stated[1] if (stated := _FORMAT.match(before)) else "moodle"
    answers = answers.partition("####")[0].strip()  # the general feedback follows
    kind = _kind(answers) if opening else "description"
    options, right = _options_and_answers(answers, kind, text_format)
    title = title.translate(_SHOWN).strip()
    number = _ID.search(comments)
    return Question(
        id=number[1].replace("\\]", "]").strip() if number else title,
        text=_text(before + BLANK + after if after.strip() else before, text_format),
        label=label,
        options=options,
        answers=right,
        type=kind,
        title=title,
    )


def _kind(answers: str) -> str:
    """The question's type, as Moodle XML names it."""
    if not answers:
        return "essay"
    if answers.startswith("#"):
        return "numerical"
    if "~" in answers:
        return "multichoice"
    if "=" in answers and "->" in answers:
        return "matching"
    is_true_false = answers.partition("#")[0].strip() in ("T", "F", "TRUE", "FALSE")
    return "truefalse" if is_true_false else "shortanswer"


def _options_and_answers(answers: str, kind: str, text_format: str) -> tuple[list[str], list[str]]:
    if kind == "truefalse":
        return ["true", "false"], ["true" if answers.startswith("T") else "false"]
    if kind == "matching":
        sides = [pair.partition("->") for pair in answers.split("=")[1:]]
        return matching([(_text(a, text_format), _text(b, "plain")) for a, _, b in sides])
    answers = answers.removeprefix("#").lstrip()
    has_choices = kind == "multichoice"
    if not answers.startswith(("=", "~")):  # the first answer may go without its mark
        answers = "=~"[has_choices] + answers
    credited = [
        (
            _text(text, text_format if has_choices else "plain"),
            float(share) if share else 100 * (mark == "="),
        )
        for mark, share, text in _ANSWER.findall(answers)
    ]
    right = best_answers(credited, is_multiple="=" not in answers)
    return [text for text, _ in credited if has_choices], right


def _text(hidden: str, text_format: str) -> str:
    if stated := _FORMAT.match(hidden):
        hidden, text_format = hidden[stated.end() :], stated[1]
    return formatted(hidden.translate(_SHOWN), text_format)
