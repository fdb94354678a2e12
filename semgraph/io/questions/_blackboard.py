"""Blackboard's text for uploading questions: a row for each, with its type, text and answers."""

import re
from collections.abc import Iterator
from itertools import groupby

from semgraph.io.questions._html import from_html
from semgraph.io.questions._question import Question, matching, numbered_lines, with_blanks
from semgraph.io.questions._rows import read_rows

_WITHOUT_KEY = ("ESS", "SR", "FIL", "OP", "QUIZ_BOWL")
_TYPES = ("MC", "MA", "TF", "ORD", "MAT", "FIB", "FIB_PLUS", "NUM", "JUMBLED_SENTENCE")
#: Blackboard takes only tabs, but people keep the file in a spreadsheet.
_ROW_START = re.compile(rf'"?(?:{"|".join(_TYPES + _WITHOUT_KEY)})"? *([\t,;])', re.IGNORECASE)
#: A cell as Excel saves one that holds quotes. A stray quote elsewhere leaves it undecoded.
_SAVED_CELL = re.compile(r'"([^"]*+(?:""[^"]*+)++)"')


def is_upload(sample: str) -> bool:
    """Whether the first line and most others start with a type. A header may start with "Num"."""
    starts = [bool(_ROW_START.match(line)) for _, line in numbered_lines(sample) if line]
    return 2 * sum(starts) > len(starts) and starts[0]


def read_upload(text: str) -> Iterator[Question]:
    start = _ROW_START.search(text)
    for number, (kind, stem, *cells) in read_rows(text, start[1] if start else "\t"):
        while cells and not cells[-1]:
            cells.pop()
        try:
            yield _question(kind.upper(), _text(stem), list(map(_text, cells)))
        except ValueError as error:
            raise ValueError(f"In row {number} of Blackboard's upload text: {error}") from error


def _text(cell: str) -> str:
    saved = _SAVED_CELL.fullmatch(cell)
    return from_html(saved[1].replace('""', '"') if saved else cell)


def _question(kind: str, text: str, cells: list[str]) -> Question:
    options: list[str] = []
    answers: list[str] = []
    if kind in ("MC", "MA"):
        options, answers = _marked_options(cells)
    elif kind == "TF":
        options, answers = ["true", "false"], [cell.lower() for cell in cells]
        if answers not in (["true"], ["false"]):
            raise ValueError(f"The question must be followed by true or false, not {cells!r:.60}.")
    elif kind == "ORD":
        options, answers = cells, cells
    elif kind == "MAT":
        if len(cells) % 2:
            raise ValueError(f"{cells[-1]!r:.60} has nothing to match. Give the answers in pairs.")
        options, answers = matching(list(zip(cells[::2], cells[1::2], strict=True)))
    elif kind == "FIB":
        answers = cells
    elif kind == "NUM":
        answers = [":".join(cells)]  # with its tolerance, as in GIFT
    elif kind == "FIB_PLUS":  # each blank's name, and then its answers
        blanks = _groups(cells)
        answers = [answer for _, *accepted in blanks for answer in accepted]
        text = with_blanks(text, {name for name, *_ in blanks})
    elif kind == "JUMBLED_SENTENCE":  # each option, and then the blanks that it fills
        choices = _groups(cells)
        options = [option for option, *_ in choices]
        answers = [option for option, *names in choices if names]
        text = with_blanks(text, {name for _, *names in choices for name in names})
    elif kind not in _WITHOUT_KEY:
        raise ValueError(
            f"{kind!r:.40} is not a type of question. Put each question in one row, and start it "
            f"with one of {', '.join(_TYPES + _WITHOUT_KEY)}."
        )
    return Question(id="", text=text, options=options, answers=answers, type=kind)


def _marked_options(cells: list[str]) -> tuple[list[str], list[str]]:
    options, marks = cells[::2], [mark.lower() for mark in cells[1::2]]
    if len(cells) % 2 or not {"correct", "incorrect"}.issuperset(marks):
        raise ValueError("Each option must be followed by a cell with 'correct' or 'incorrect'.")
    return options, [text for text, mark in zip(options, marks, strict=True) if mark == "correct"]


def _groups(cells: list[str]) -> list[list[str]]:
    """The runs of cells between empty ones."""
    return [list(run) for is_filled, run in groupby(cells, bool) if is_filled]
