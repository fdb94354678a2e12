"""Which of a sheet's columns are ours. All the others are a person's own."""

import re
from collections.abc import Sequence

import pandas as pd

#: The columns of the best suggestion and of the next two.
SUGGESTED = ["suggested", "suggested_2", "suggested_3"]
CONFIDENCE = ["confidence", "confidence_2", "confidence_3"]
#: Only a CSV has these, in place of the sheet "topics" and the hidden sheet.
CSV_COLUMNS = ("topic_words", "semgraph_check")

_QUESTION = ("id", "text", "options", "answer", "label")
_OURS = {
    "questions": (
        *(*_QUESTION, *SUGGESTED, *CONFIDENCE),
        *("label_next", "note", "topic_number", "position", *CSV_COLUMNS),
    ),
    "suspect labels": (*_QUESTION, "suggested", "suspicion"),
    "duplicates": ("group", *_QUESTION, "kind", "similarity", "key_conflicts_with"),
    "topics": ("topic_number", "questions", "labelled", "words", "commonest_label", "example"),
    "labels": ("label", "description", "labelled", "suggested_for"),
    "read me": ("read me",),
}
_PIECE = re.compile(r"(?:text|options|answer)_(?:[2-9]|[1-9]\d+)")


def our_columns(sheet: str, cells: pd.DataFrame) -> dict[str, int]:
    """The place of each of our columns. Of two with one heading, the first is ours."""
    header: Sequence[str] = cells.columns
    places: dict[str, int] = {}
    for place, heading in enumerate(header):
        if heading in _OURS[sheet] or (sheet == "questions" and _is_piece(heading, cells, place)):
            places.setdefault(heading, place)
    for place, heading in enumerate(header):  # such as "Label", which is read as well
        if heading.casefold() in {*_QUESTION, "description"}.intersection(_OURS[sheet]):
            places.setdefault(heading.casefold(), place)
    return places


def our_cells(sheet: str, cells: pd.DataFrame) -> pd.DataFrame:
    places = our_columns(sheet, cells)
    return cells.iloc[:, list(places.values())].set_axis(list(places), axis=1)


def _is_piece(heading: str, cells: pd.DataFrame, place: int) -> bool:
    """Whether a column goes on with overlong texts, and is not a person's "answer_2"."""
    if not _PIECE.fullmatch(heading):
        return False
    return all(cell.startswith("…") for cell in cells.iloc[:, place].dropna())
