"""The usual names of a bank's columns, and what to say when its texts are not among them."""

import re

import pandas as pd

from semgraph._core.exceptions import warn
from semgraph.io.tables._table import Names, Table, known_in, known_names, plain_name

USUAL = {
    "text": (
        "text",
        "questiontext itemtext stem questionstem prompt",
        "question questions frage pregunta pergunta domanda vraag",
    ),
    "label": (
        "label labels",
        "category topic subject tag skill skills kategorie thema tema",
        "tags",
        "skillname kc concept",
        "skillid",
    ),
    "id": ("id", "questionid itemid activityid problemid qid activity", "item"),
    "options": ("options choices questionchoices",),
    "answer": ("answer", "correctanswer rightanswer answerkey"),
    "type": ("type questiontype",),
    "tags": ("tags",),
}
#: "Question" may also head a column of ids, or be the title of a document.
LOOSE_TEXT_NAMES = USUAL["text"][-1].split()
_NUMBER_NAMES = ("no", "nr", "num", "number", "qno", "questionno", "questionnumber", "itemno")
#: "7", "Q7", "Item 7b" or "7 (ii)"
_LIKE_AN_ID = re.compile(r"(?:[^\W\d]{1,10}[ ._-]{0,2})?\d[\w.)-]*+(?: ?\(?[a-z]{1,4}\))*+")
_LONGEST_HEADING = 2  # words, in a row that also has a question mark


def usual_names(role: str, given: str | None = None) -> set[str]:
    return known_names({role: USUAL[role]}, {role: given})


def find_columns(table: Table, names: Names, needs_text: bool) -> dict[str, int]:
    """The position of each role's column. Results know a question by its number in the bank."""
    at = table.find_all(USUAL, names)
    if not needs_text and "id" not in at and names.get("id") is None:
        signs = [i for i, name in enumerate(table.header) if name == "#"]
        if numbers := table.matching(_NUMBER_NAMES, at.values()) or signs:
            at["id"] = numbers[0]
    return at


def check_not_ids(texts: pd.Series, name: str, needs_ids: bool) -> None:
    """Ask about a column "Question" that seems to hold ids, since results are joined by those."""
    filled = texts.dropna()
    is_loose = plain_name(name) in LOOSE_TEXT_NAMES
    if is_loose and len(filled) and all(map(_LIKE_AN_ID.fullmatch, filled)):
        doubt = (
            f"The column {name!r} holds values such as {filled.iloc[0]!r}. If they are the "
            f"questions' ids, pass id={name!r}, and text= with any column that has their wording. "
            f"If they are their texts, pass text={name!r}."
        )
        if needs_ids:
            raise ValueError(doubt)
        warn(doubt)


def only_skills(table: Table) -> ValueError:
    return ValueError(
        f"The table has only ids and labels, {table.listing}, and no texts. It can give a "
        "report its skills. To tag the questions, add a column 'text' with their wording."
    )


def without_texts(table: Table, needs_text: bool) -> ValueError:
    is_keyed = table.separator is None and not table.head  # as JSON is
    if is_keyed or known_in(table.header, known_names(USUAL, {})):
        advice = f"Pass text= with one of its columns: {table.listing}."
    else:
        advice = _advice_on_headings(table)
    if not needs_text and len(table.header) > 1:
        advice += (
            " For a table of skills without texts, pass id=, and label= if one column holds the "
            "skills' names. A matrix of 0 and 1 must have only the ids and a column for each skill."
        )
    return ValueError(
        "The file is in none of the platforms' formats that semgraph reads, and as a table it has "
        f"no column named 'text' or 'question'. {advice}"
    )


def _advice_on_headings(table: Table) -> str:
    """What was taken for the header may be a question, which naming a column would lose."""
    advice = (
        "If each line is a whole question, write 'text' on the line above the first. Lines of "
        "options or answers would be read as questions too, so write such a bank as Aiken."
    )
    if len(table.header) == 1:
        return advice
    advice += " If each row has a question's cells, add a row of headings above the first"
    advice += ", or '#separator:tab' if it is from Anki." if table.separator == "\t" else "."
    has_sentence = any(len(cell.split()) > _LONGEST_HEADING for cell in table.header)
    if has_sentence and any(cell.endswith("?") for cell in table.header):
        return advice
    return (
        f"{advice} Pass text= with one of its columns: {table.listing} only if those are headings, "
        "since neither their row nor any above it is then a question."
    )
