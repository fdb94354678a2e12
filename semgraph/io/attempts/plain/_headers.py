"""What one header says: a maximum, or a word that makes its column worth a second look."""

import re
from typing import Literal

import numpy as np

from semgraph.io.attempts._cells import NUMBER, header_number
from semgraph.io.attempts._names import FIRST_NAMES, LAST_NAMES, USUAL
from semgraph.io.tables._table import plain_name

Kind = Literal["total", "grade", "subtotal", "fact", ""]

_LONGEST_HEADER = 1000
#: Before " / 8", these end a question's name. Anything else may be maths, as in "Simplify 4 / 8".
_NAME_END = (
    r"(?:[^\W\d_]{3}\W?|\b[^\W\d_]+\.?\d+[a-z]?"
    r"|\b(?:q\.?|question|item|task|part|problem|exercise|frage|aufgabe|pregunta) \d+[a-z]?)"
)
_WITH_MAXIMUM = [
    re.compile(pattern, re.IGNORECASE | re.DOTALL)
    for pattern in (
        rf"(.*?\S)\s+/({NUMBER})",
        rf"(.*?{_NAME_END})\s+/\s+({NUMBER})",
        rf"(.*?[^\W\d_]{{3}}\W?)/\s*({NUMBER})",
        rf"(.*?\S)\s*\((?:/|max\.?\s*|out of )({NUMBER})\)",
        rf"(.*?\S)\s*[(\[]({NUMBER})\s*(?:p\.?|pts?\.?|points?|marks?|punkte?|puntos?)[)\]]",
        rf"(.*?\S)(?:\s[-–]\s|:\s|\n)\s*({NUMBER})\s?(?:pts?\.?|points?|marks?)",
        rf"(.*?{_NAME_END})\s+out of ({NUMBER})",
    )
]
_TOTAL_WORDS = {
    *("total", "totals", "sum", "score", "points", "pts", "percent", "percentage", "pct", "%"),
    *("average", "avg", "mean", "overall", "correct", "summe", "gesamt", "punkte", "prozent"),
    *("somme", "suma", "soma", "totale", "totaal", "puntos", "pontos", "puntuación"),
}
_GRADE_WORDS = {"grade", "mark", "marks", "result", "final"}
_BESIDE_TOTALS = {
    "quiz",
    "test",
    "exam",
    "raw",
    "out",
    "of",
    "n",
    "num",
    "number",
    "right",
    "earned",
}
#: Totals whose words are written as one.
_RUN_TOGETHER = {"totalscore", "totalpoints", "rawscore", "finalscore", "ncorrect", "numcorrect"}
_PART_TOTALS = {"total part", "total section", "total paper"}
#: Columns about the student or the sitting.
_FACTS = {
    *" ".join(group for groups in USUAL.values() for group in groups).split(),
    *FIRST_NAMES,
    *LAST_NAMES,
    *("", "age", "attempt", "attempts", "gender", "sex", "id", "idnumber", "sid", "index", "no"),
    *("number", "row", "unnamed0", "school", "year", "term", "semester", "period", "level", "form"),
    *("minutes", "mins", "hours", "rank", "passed", "attendance", "seat", "room", "gpa"),
}
_AN_ID = re.compile(r"(?i:\w[ _](?:id|no\.?))$|[a-z]I[Dd]$")
#: Names of totals and facts that are also topics of questions.
_TOPICS = {"sum", "mean", "median", "average", "percent", "percentage", "time", "count"}
_TOPICS |= {"min", "max", "minimum", "maximum"}
#: A header that asks something: a question mark, a sum, or a sentence.
_ASKS = re.compile(r"\?|\d\s?[-+*/×÷=^]\s?\d|\w\s[+*/×÷=]\s\w|(?:\S+\s){3}\S")


def split_maximum(header: str) -> tuple[str, float]:
    """A header such as "Q1 /5" as the question's name and its maximum."""
    if len(header) < _LONGEST_HEADER and re.search(r"[/(\[\s]", header):
        for pattern in _WITH_MAXIMUM:
            if found := pattern.fullmatch(header):
                return found[1], header_number(found[2])
    return header, np.nan


def bare_maximum(header: str) -> float:
    """The number of "Q1 (5)", "Q1 [5]" or "Q1/5", which is a maximum only if the marks agree."""
    found = re.search(rf"[(\[/]({NUMBER})[)\]]?$", header)
    return header_number(found[1]) if found else np.nan


def kind_of(name: str) -> Kind:
    """What the name suggests. Only the column's numbers can settle it."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).casefold()
    words = re.findall(r"[^\W\d_]+|%", spaced)
    rest = set(words) - _BESIDE_TOTALS
    if plain_name(name) in _RUN_TOGETHER or (
        rest & _TOTAL_WORDS and rest <= _TOTAL_WORDS | _GRADE_WORDS
    ):
        return "total"
    if rest and rest <= _GRADE_WORDS:
        return "grade"
    if "subtotal" in words or words[-1:] == ["total"] or " ".join(words[:2]) in _PART_TOTALS:
        return "subtotal"
    return "fact" if plain_name(name) in _FACTS or _AN_ID.search(name) else ""


def may_be_a_topic(name: str) -> bool:
    return plain_name(name) in _TOPICS


def asks_something(name: str) -> bool:
    return bool(_ASKS.search(name[:_LONGEST_HEADER]))
