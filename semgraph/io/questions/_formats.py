"""Which format a text is in, and what to do with one that is not read."""

import re
from collections.abc import Callable, Iterable
from itertools import islice

from semgraph.io.questions._anki import is_anki, read_anki
from semgraph.io.questions._blackboard import is_upload, read_upload
from semgraph.io.questions._columns import LOOSE_TEXT_NAMES, usual_names
from semgraph.io.questions._question import Question, numbered_lines
from semgraph.io.questions.moodle._aiken import is_aiken, read_aiken
from semgraph.io.questions.moodle._gift import is_gift, read_gift
from semgraph.io.tables._table import TITLE_ROWS, plain_name

TEXT_READERS: dict[str, Callable[[str], Iterable[Question]]] = {
    "Anki's text": read_anki,
    "Blackboard's upload text": read_upload,
    "Aiken": read_aiken,
    "GIFT": read_gift,
}
_SAMPLED_LINES = 500
_HEADER_CHARACTERS = 2000
#: A table's cell in quotes may hold a whole question in another format.
_QUOTED_CELL = re.compile(r'(?<![^,;\t|\n])"[^"]*+(?:""[^"]*+)*+(?:"(?![^,;\t|\n])|\Z)')

_AS_TABLE = "Put its questions in a table, with a row for each under the heading 'text'."
_AS_QTI = "Import it into your platform, and export the questions from there as QTI or Moodle XML."
_YAML_KEY = r"[a-z_][\w-]*+:(?!\S)"
#: After any comments and plain values, a key that holds further keys, or a list of them.
_YAML = rf"\A(?:(?:---|#.*+|{_YAML_KEY} .++)?\n)*+(?:{_YAML_KEY}\n++(?:- )?|- ){_YAML_KEY}"
_LATEX = (
    r"^\\documentclass\b|^\\begin\{questions?\}"
    r"|\A(?:(?:%.*+)?\n)*+\\(?:begin|element|item|question|(?:sub)?section|usepackage)\b"
)
#: The line that each format declares itself by, and the way out.
_DECLARED = {
    "Brightspace's CSV of questions": (r'^"?NewQuestion"?[,;\t]"?[A-Z]{1,2}\b', _AS_QTI),
    "in WebCT's format": (r"^:TYPE:[A-Z]", _AS_QTI),
    "an exercise of R/exams": (r"^extype: ", "Convert it with exams2moodle."),
    "a LaTeX document": (_LATEX, _AS_TABLE),
    "YAML": (_YAML, "Convert it to JSON, as a list with an object for each question."),
}
_JSON_LINE = re.compile(r'^\[?\{ ?"[^"\n]*+": ?|^\[\n\{', re.MULTILINE)
_LETTERED_OPTIONS = re.compile(
    r"^\*?\(?a[.)][ \t].*+\s++\*?\(?b[.)][ \t]"
    r"|^(?:- )?\[[ *x]\] .*+\s++(?:- )?\[[ *x]\] ",
    re.IGNORECASE | re.MULTILINE,
)


def text_format(text: str, text_column: str | None) -> str | None:
    """The name of a text's format, or ``None`` for a table.

    A format that declares itself comes before a header, since an option may be "stem".
    """
    has_header = _has_header(text, text_column)
    lines = (line for _, line in islice(numbered_lines(text), _SAMPLED_LINES))
    sample = _QUOTED_CELL.sub(_one_line, "\n".join(lines))
    if sample.lstrip().startswith("```"):
        raise ValueError("The file is a Markdown code block. Delete the lines of backticks.")
    if is_anki(sample):
        return "Anki's text"
    if is_upload(sample):
        return "Blackboard's upload text"
    if is_aiken(sample):
        return "Aiken"
    if not has_header and is_gift(text):
        return "GIFT"
    for name, (line, advice) in _DECLARED.items():
        if re.search(line, sample, re.MULTILINE):
            raise ValueError(f"The file is {name}, which semgraph does not read. {advice}")
    if not has_header and _JSON_LINE.search(sample):
        raise ValueError("The file is JSON under other lines. Delete those, since JSON has none.")
    title = _lone_heading(sample) if text_column is None else None
    if (title or not has_header) and _LETTERED_OPTIONS.search(sample):
        as_list = f" If each line is a whole question, pass text={title!r}." if title else ""
        raise ValueError(
            "The file has options on lines of their own, as for Respondus or text2qti, which "
            "semgraph does not read. Make it Aiken, where the options start with 'A.', 'B.' and so "
            f"on and a line such as 'ANSWER: B' follows them. Or export it as QTI.{as_list}"
        )
    return None


def _has_header(text: str, text_column: str | None) -> bool:
    """Whether a column of texts is named above the first brace, which rules GIFT out."""
    start = re.split(r"[{]|::|//|\$CATEGORY", text[:_HEADER_CHARACTERS], maxsplit=1)[0]
    cells = re.split(r"[,;\t|\r\n]", start)[:-1]
    return not usual_names("text", text_column).isdisjoint(map(plain_name, cells))


def _lone_heading(sample: str) -> str | None:
    """A line such as "Questions", which may be a column's name or a document's title."""
    lines = sample.split("\n")[:TITLE_ROWS]
    return next((line for line in lines if plain_name(line) in LOOSE_TEXT_NAMES), None)


def _one_line(cell: re.Match[str]) -> str:
    return " ".join(cell[0].split())
