"""A bank from a table, whose columns are found by their names."""

import json
import re
from contextlib import suppress

import pandas as pd

from semgraph._core.exceptions import warn
from semgraph.io._labels import SPREADSHEET_ERRORS, number_repeats, split_tags
from semgraph.io.questions._question import TAG_SEPARATOR, joined_tags
from semgraph.io.questions._tag_sheet import is_tag_sheet, restore_cells
from semgraph.io.tables._table import Names, Table, plain_name, without_point_zero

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
_LIKE_AN_ID = re.compile(r"(?:[^\W\d]{1,10}[ ._-]{0,2})?\d[\w.-]*+")  # "7", "Q7" or "Item 7b"


def read_table(table: Table, names: Names, needs_text: bool) -> pd.DataFrame:
    if is_own := is_tag_sheet(table):  # the first round's names may be passed again
        names = {r: n for r, n in names.items() if not n or plain_name(n) in table.plain_header}
    at = table.find_all(USUAL, names)
    if "text" not in at and (needs_text or not {"id", "label"} <= at.keys()):
        raise _without_texts(table, at, needs_text)
    if is_own and "label" not in at and names.get("label") is not False:
        raise ValueError(
            "This table of suggested labels has lost its column 'label'. Give the column that "
            f"heading again, or pass label= with one of its columns: {table.listing}."
        )
    cells = restore_cells(table) if is_own else table.cells()
    bank = pd.DataFrame({role: cells[i].astype(object) for role, i in at.items()})
    for place, role in enumerate(["text", "label"]):
        if role not in bank:
            bank.insert(place, role, None)
    for role in {"label", "tags"} & at.keys():
        bank[role] = bank[role].mask(bank[role].isin(SPREADSHEET_ERRORS))
    if "options" in bank:
        bank["options"] = [_split_options(cell) for cell in bank["options"].fillna("")]
    if "tags" in bank:
        bank["tags"] = [_split_tags(cell) for cell in bank["tags"].fillna("")]
        if at["tags"] == at.get("label"):
            bank["label"] = list(map(joined_tags, bank["tags"]))
    if not needs_text and "id" in at:
        bank = _one_row_each(bank, table.header[at["id"]])
    elif not needs_text and names["text"] is None and names["id"] is None:
        _check_not_ids(bank["text"], table.header[at["text"]])
    ids = _read_ids(bank.pop("id"), table.header[at["id"]]) if "id" in at else None
    is_kept = bank["text"].notna() | (bank["label"].notna() & (not needs_text and "id" in at))
    if not is_kept.any():
        role = "text" if "text" in at else "label"
        raise ValueError(f"The column {table.header[at[role]]!r} is empty. Pass another {role}=.")
    if not is_kept.all() and "text" in at:
        rows = bank.index[~is_kept].tolist()
        warn(f"Rows with no text were left out ({len(rows)} in all), starting with {rows[:10]}.")
    index = pd.RangeIndex(len(bank), name="id") if ids is None else pd.Index(ids, name="id")
    return bank.where(bank.notna(), None).infer_objects().set_axis(index)[is_kept.to_numpy()]


def _without_texts(table: Table, at: dict[str, int], needs_text: bool) -> ValueError:
    if len(table.header) == 2 and {"id", "label"} <= at.keys():
        return ValueError(
            f"The table has only ids and labels, {table.listing}, and no texts. It can give a "
            "report its skills. To tag the questions, add a column 'text' with their wording."
        )
    advice = f"Pass text= with one of its columns: {table.listing}."
    if not needs_text:
        advice += " For a table of skills without texts, pass id= and label= instead."
    is_keyed = table.separator is None and not table.head  # as JSON is
    if len(table.header) == 1 and not is_keyed:
        advice = (
            "If each line is a whole question, write 'text' on the line above the first. Lines of "
            "options or answers would be read as questions too, so write such a bank as Aiken."
        )
    elif not is_keyed:
        advice += " If those are a question's cells, add a row of headings above them instead."
    return ValueError(
        "The file is in none of the platforms' formats that semgraph reads, and as a table it has "
        f"no column named 'text' or 'question'. {advice}"
    )


def _check_not_ids(texts: pd.Series, name: str) -> None:
    """A column "question" may hold either, and results are joined to a bank by id."""
    if len(filled := texts.dropna()) and all(map(_LIKE_AN_ID.fullmatch, filled)):
        raise ValueError(
            f"The column {name!r} holds values such as {filled.iloc[0]!r}. If they are the "
            f"questions' ids, pass id={name!r}. If they are their texts, pass text={name!r}."
        )


def _one_row_each(bank: pd.DataFrame, id_column: str) -> pd.DataFrame:
    """Join the rows that give one question's labels. Rows with different texts stay apart."""
    if len(nameless := bank.index[bank["id"].isna() & bank["text"].isna() & bank["label"].notna()]):
        raise ValueError(
            f"Row {nameless[0]} has a label, but no id in the column {id_column!r}. Write the "
            "question's id in each of its rows."
        )
    is_repeat = bank.duplicated(["id", "text"]) & bank["id"].notna()
    if not is_repeat.any():
        return bank
    labels: dict[object, dict[str, None]] = {}
    keys = bank["id"].fillna(bank.index.to_series())
    for key, label in zip(keys, bank["label"], strict=True):
        labels.setdefault(key, {}).update({} if pd.isna(label) else {label: None})
    tags = [tuple(labels[key]) for key in keys[~is_repeat]]
    return bank[~is_repeat].assign(label=list(map(joined_tags, tags)), tags=tags)


def _read_ids(column: pd.Series, name: str) -> list[str]:
    if (repeated := column.duplicated() & column.notna()).any():
        value = column[repeated].iloc[0]
        raise ValueError(
            f"Column {name!r} has the id {value!r} in rows {column.index[column == value].tolist()}"
            ". Give each question its own id, name another column with id=, or pass id=False to "
            "number the questions."
        )
    given = iter(without_point_zero(column.dropna().tolist()))
    return number_repeats(
        [f"row {i}" if pd.isna(key) else next(given) for i, key in column.items()]
    )


def _split_options(cell: str) -> tuple[str, ...]:
    """A JSON list, or texts between bars or on their own lines."""
    separator = next((mark for mark in (" | ", "\n") if mark in cell), "|")
    return _json_list(cell) or tuple(filter(None, map(str.strip, cell.split(separator))))


def _split_tags(cell: str) -> tuple[str, ...]:
    return _json_list(cell) or tuple(filter(None, split_tags(cell, TAG_SEPARATOR)))


def _json_list(cell: str) -> tuple[str, ...]:
    if cell.startswith('["'):
        with suppress(ValueError, RecursionError):
            return tuple(map(str, json.loads(cell)))
    return ()
