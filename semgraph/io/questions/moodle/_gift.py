"""GIFT, Moodle's text format: questions between empty lines, with their answers in braces."""

import re
from collections.abc import Iterator
from itertools import groupby, islice
from typing import NamedTuple

from semgraph._core.exceptions import warn
from semgraph.io.questions._question import BLANK, Question, best_answers, matching, numbered_lines
from semgraph.io.questions.moodle._categories import Category, shown_tag
from semgraph.io.questions.moodle._languages import first_language, one_language
from semgraph.io.questions.moodle._xml import formatted
from semgraph.text._markup import EQUATION

# While a question is taken apart, each escaped character hides as a Unicode noncharacter.
_ESCAPED = "\\~=#{}:n"
_HIDDEN = {character: chr(0xFDD0 + i) for i, character in enumerate(_ESCAPED)}
_SHOWN = str.maketrans("".join(_HIDDEN.values()), _ESCAPED.replace("n", "\n"))
_ESCAPE = re.compile(rf"\\([{re.escape(_ESCAPED)}])")
#: The commands of TeX that start as GIFT's line break does, with that start hidden.
_TEX_COMMAND = re.compile(
    rf"{_HIDDEN['n']}(?=(?:abla|atural|e|earrow|eg|eq|ewline|exists|i|olimits|onumber|ot|otin|u"
    r"|cong|[gl]eq|gtr|less|mid|parallel|sim|su[bp]seteq|(?:[lL]eft|[rR]ight)arrow)(?![a-zA-Z]))"
)

CATEGORY = "$CATEGORY:"
_FORMAT = re.compile(r"\s*\[(html|moodle|plain|markdown)\]")
_ANSWER = re.compile(r"([=~])\s*(?:%(-?\d+(?:\.\d+)?)%)?([^=~#]*)[^=~]*")
_ID, _TAG = (re.compile(rf"\[{name}:((?:\\\]|[^\]\n]){{1,1000}}+)\]") for name in ("id", "tag"))
_ANSWERS_START = re.compile(r"\{\s*+(?:[=~#}]|(?:T|F|TRUE|FALSE)\s*+[#}])")
_LANGUAGE_MARK = re.compile(r"\{(mlang\b[\w ,-]*+)\}")
_SAMPLED_BLOCKS = 20


class Block(NamedTuple):
    """A question or a category, on ``lines`` that count from 1."""

    lines: range
    body: str
    comments: str
    category: Category


def is_gift(text: str) -> bool:
    """Whether a text starts with a category or a title, or most of its paragraphs have answers."""
    bodies = list(map(_body, islice(_paragraphs(text), _SAMPLED_BLOCKS)))
    if bodies and bodies[0].startswith((CATEGORY, "::")):
        return True
    return 2 * sum(map(_has_answers, bodies)) >= max(len(bodies), 1)


def _has_answers(body: str) -> bool:
    """A table with LaTeX in it is one paragraph with many braces, of which some may be empty."""
    _, opening, rest = _hide(body).partition("{")
    start = _ANSWERS_START.match(opening + rest)
    if not start or "{" not in rest:
        return bool(start)
    return start[0][1:].strip() != "}" and not _ANSWERS_START.search(rest)


def read_gift(text: str) -> Iterator[Question]:
    doubtful = []
    for block in categorised_blocks(text):
        if body := _hide(block.body):
            yield _question(body, block.comments, block.lines.start, block.category.label)
            if _has_further_answers(body):
                doubtful.append(block.lines.start)
    if doubtful:
        warn(
            f"Some questions have further braces after or inside their answers ({len(doubtful)} in "
            f"all), starting on the lines {doubtful[:10]}. As in Moodle, the first pair holds the "
            r"answers. Write \{ and \} for other braces, and an empty line between questions."
        )


def _has_further_answers(body: str) -> bool:
    answers, _, after = without_title(body)[1].partition("{")[2].partition("}")
    return "{" in answers or bool(_ANSWERS_START.search(after))


def categorised_blocks(text: str) -> Iterator[Block]:
    """A category applies to its own block, which has no body, and to the questions after it."""
    category = Category.at("")
    for lines in _paragraphs(text):
        first = next(place for place, (_, line) in enumerate(lines) if not line.startswith("//"))
        comments = "\n".join(line for _, line in lines if line.startswith("//"))
        if lines[first][1].startswith(CATEGORY):
            category = Category.at(lines[first][1].removeprefix(CATEGORY).replace("\\\\", "\\"))
            yield Block(range(lines[0][0], lines[first][0] + 1), "", "", category)
            lines = lines[first + 1 :]
        if body := _body(lines):
            yield Block(range(lines[0][0], lines[-1][0] + 1), body, comments, category)


def _paragraphs(text: str) -> Iterator[list[tuple[int, str]]]:
    """The numbered lines of each paragraph that is more than comments."""
    for is_filled, numbered in groupby(numbered_lines(text), lambda pair: bool(pair[1])):
        if is_filled and _body(lines := list(numbered)):
            yield lines


def _body(lines: list[tuple[int, str]]) -> str:
    return "\n".join(line for _, line in lines if not line.startswith("//"))


def _hide(text: str) -> str:
    """Hide the escaped characters, and the braces that mark a language, which people forget."""
    text = _LANGUAGE_MARK.sub(r"\\{\1\\}", text)
    return _ESCAPE.sub(lambda match: _HIDDEN[match[1]], text)


def without_title(body: str) -> tuple[str, str]:
    """A question's title, and the rest of it."""
    title, end, rest = body[2:].partition("::")
    return (title, rest) if body.startswith("::") and end else ("", body)


def _question(hidden: str, comments: str, line: int, label: str) -> Question:
    """The first pair of braces holds the answers, and any other is part of the text."""
    title, body = without_title(hidden)
    before, opening, rest = body.partition("{")
    answers, closing, after = rest.partition("}")
    if bool(opening) != bool(closing) or "}" in before:
        raise ValueError(
            f"The question on line {line}, {hidden[:40].translate(_SHOWN)!r}, must have its "
            r"answers in one pair of braces. Write \{ and \} for braces in its text, and leave an "
            "empty line between questions but none inside one."
        )
    stem = before + BLANK + after if after.strip() else before
    text_format = stated[1] if (stated := _FORMAT.match(before)) else "moodle"
    language = first_language(stem.translate(_SHOWN))
    answers = answers.partition("####")[0].strip()  # the general feedback follows
    kind = _kind(answers) if opening else "description"
    options, right = _options_and_answers(answers, kind, text_format, language)
    title = one_language(title.translate(_SHOWN), language).strip()
    return Question(
        id=next(iter(_noted(_ID, comments)), title),
        text=_text(stem, text_format, language),
        label=label,
        options=options,
        answers=right,
        type=kind,
        title=title,
        tags=list(map(shown_tag, _noted(_TAG, comments))),
        place=line,
    )


def _noted(note: re.Pattern[str], comments: str) -> list[str]:
    return [value.replace("\\]", "]").strip() for value in note.findall(comments)]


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


def _options_and_answers(
    answers: str, kind: str, text_format: str, language: str
) -> tuple[list[str], list[str]]:
    if kind == "truefalse":
        return ["true", "false"], ["true" if answers.startswith("T") else "false"]
    if kind == "matching":
        sides = [pair.partition("->") for pair in answers.split("=")[1:]]
        return matching(
            [(_text(a, text_format, language), _text(b, "plain", language)) for a, _, b in sides]
        )
    answers = answers.removeprefix("#").lstrip()
    has_choices = kind == "multichoice"
    if not answers.startswith(("=", "~")):  # the first answer may go without its mark
        answers = "=~"[has_choices] + answers
    credited = [
        (
            _text(text, text_format if has_choices else "plain", language),
            float(share) if share else 100 * (mark == "="),
        )
        for mark, share, text in _ANSWER.findall(answers)
    ]
    right = best_answers(credited, is_multiple="=" not in answers)
    return [text for text, _ in credited if has_choices], right


def _text(hidden: str, text_format: str, language: str) -> str:
    if stated := _FORMAT.match(hidden):
        hidden, text_format = hidden[stated.end() :], stated[1]
    hidden = EQUATION.sub(lambda tex: _TEX_COMMAND.sub(r"\\n", tex[0]), hidden)
    return formatted(one_language(hidden.translate(_SHOWN), language), text_format)
