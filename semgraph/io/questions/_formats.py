"""Which format a text is in, and what to do with one that is not read."""

import re
from collections.abc import Callable, Iterable
from itertools import islice

from semgraph.io.questions._anki import is_anki, read_anki
from semgraph.io.questions._blackboard import is_upload, read_upload
from semgraph.io.questions._question import Question, numbered_lines
from semgraph.io.questions.moodle._aiken import is_aiken, read_aiken
from semgraph.io.questions.moodle._gift import is_gift, read_gift

_SAMPLED_LINES = 500
#: A table's cell in quotes may hold a whole question in another format.
_QUOTED_CELL = re.compile(r'(?<![^,;\t|\n])"[^"]*+(?:""[^"]*+)*+(?:"(?![^,;\t|\n])|\Z)')

_AS_TABLE = "Put its questions in a table, with a row for each under the heading 'text'."
_AS_QTI = "Import it into your platform, and export the questions from there as QTI or Moodle XML."
#: The line that each format declares itself by, and the way out.
_DECLARED = {
    "Brightspace's CSV of questions": (r'^"?NewQuestion"?[,;\t]"?[A-Z]{1,2}\b', _AS_QTI),
    "in WebCT's format": (r"^:TYPE:[A-Z]", _AS_QTI),
    "an exercise of R/exams": (r"^extype: ", "Convert it with exams2moodle."),
    "a LaTeX document": (r"^\\documentclass\b|^\\begin\{questions?\}", _AS_TABLE),
}
_JSON_LINE = re.compile(r'^\[?\{ ?"[^"\n]*+": ?|^\[\n\{', re.MULTILINE)
_LETTERED_OPTIONS = re.compile(
    r"^\*?\(?a[.)][ \t].*+\s++\*?\(?b[.)][ \t]"
    r"|^(?:- )?\[[ *x]\] .*+\s++(?:- )?\[[ *x]\] ",
    re.IGNORECASE | re.MULTILINE,
)


def text_reader(text: str, has_header: bool) -> Callable[[str], Iterable[Question]] | None:
    """The reader of a text's format, or ``None`` for a table.

    A format that declares itself comes before ``has_header``, since an option may be "stem".
    """
    lines = (line for _, line in islice(numbered_lines(text), _SAMPLED_LINES))
    sample = _QUOTED_CELL.sub(_one_line, "\n".join(lines))
    if sample.lstrip().startswith("```"):
        raise ValueError("The file is a Markdown code block. Delete the lines of backticks.")
    if is_anki(sample):
        return read_anki
    if is_upload(sample):
        return read_upload
    if is_aiken(sample):
        return read_aiken
    if not has_header and is_gift(text):
        return read_gift
    for name, (line, advice) in _DECLARED.items():
        if re.search(line, sample, re.MULTILINE):
            raise ValueError(f"The file is {name}, which semgraph does not read. {advice}")
    if not has_header and _JSON_LINE.search(sample):
        raise ValueError("The file is JSON under other lines. Delete those, since JSON has none.")
    if not has_header and _LETTERED_OPTIONS.search(sample):
        raise ValueError(
            "The file has options on lines of their own, as for Respondus or text2qti, which "
            "semgraph does not read. Make it Aiken, where the options start with 'A.', 'B.' and so "
            "on and a line such as 'ANSWER: B' follows them. Or export it as QTI."
        )
    return None


def _one_line(cell: re.Match[str]) -> str:
    return " ".join(cell[0].split())
