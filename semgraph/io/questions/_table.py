"""A bank from a table, whose columns are found by their names."""

import re

import pandas as pd

from semgraph._core.exceptions import warn
from semgraph.io._labels import SPREADSHEET_ERRORS, number_repeats, split_tags
from semgraph.io.questions._columns import (
    check_not_ids,
    find_columns,
    only_skills,
    without_texts,
)
from semgraph.io.questions._question import TAG_SEPARATOR, joined_tags
from semgraph.io.questions._skills import (
    RowSkills,
    filled_cells,
    matrix_skills,
    numbered_columns,
    one_row_each,
    with_skills,
)
from semgraph.io.questions._tag_sheet import is_tag_sheet, restore_cells
from semgraph.io.questions._workbook import fill_merged
from semgraph.io.tables._excel import MergedRows
from semgraph.io.tables._table import Names, Table, map_distinct, plain_name, without_point_zero
from semgraph.text._options import split_options, written_list

_FORMULA = re.compile(r"'*+[=+\-@\uff1d\uff0b\uff0d\uff20]")


def read_table(
    table: Table, names: Names, needs_text: bool, merged: MergedRows | None = None
) -> pd.DataFrame:
    if is_own := is_tag_sheet(table):  # the first round's names may be passed again
        names = {r: n for r, n in names.items() if not n or plain_name(n) in table.plain_header}
    at = find_columns(table, names, needs_text)
    if "text" not in at and "id" not in at:
        raise without_texts(table, needs_text)
    if is_own and "label" not in at and names.get("label") is not False:
        raise ValueError(
            "This table of suggested labels has lost its column 'label'. Give the column that "
            f"heading again, or pass label= with one of its columns: {table.listing}."
        )
    cells = restore_cells(table) if is_own else _without_headers(table, table.cells())
    finds_labels = names.get("label") is None and not is_own
    numbered = numbered_columns(table, at) if finds_labels else []
    for i in {*numbered, *(at[role] for role in ("label", "tags") if role in at)}:
        column = fill_merged(cells[i].astype(object), (merged or {}).get(i, {}))
        column = column.mask(column.isin(SPREADSHEET_ERRORS))
        cells[i] = map_distinct(column, unguard_label) if table.separator and not is_own else column

    skills = None
    if "text" not in at:
        others = [i for i, name in enumerate(table.header) if name and i != at["id"]]
        if finds_labels and (skills := matrix_skills(table, cells[others])):
            at = {"id": at["id"]}  # a skill may be called "type" or "subject"
        _check_has_skills(table, at, bool(skills or numbered), needs_text)
    if numbered and not skills:
        skills = _numbered_skills(table, cells[numbered], at, needs_text)

    bank = _by_role(cells, at)
    if skills:
        bank = with_skills(bank, skills)
    elif not is_own and (skills := _listed_labels(bank, at)):
        bank["label"] = list(map(joined_tags, skills))
    if "text" in at and not names.get("text"):
        needs_ids = not needs_text and "id" not in at and names.get("id") is None
        check_not_ids(bank["text"], table.header[at["text"]], needs_ids)
    if not needs_text and "id" in at:
        bank = one_row_each(bank, skills or filled_cells(bank[["label"]]), table.header[at["id"]])
    return _indexed(bank, table, at, needs_text)


def guard_label(label: str) -> str:
    """With an apostrophe if a spreadsheet would run it. Others stay as a platform needs them."""
    return f"'{label}" if _FORMULA.match(label) else label


def unguard_label(cell: str) -> str:
    return cell.removeprefix("'") if _FORMULA.match(cell) else cell


def _without_headers(table: Table, cells: pd.DataFrame) -> pd.DataFrame:
    """Tables that were pasted one under another repeat their header."""
    named = {i: name for i, name in enumerate(table.header) if name}
    repeats = cells if len(named) > 1 else cells.iloc[:0]
    for i, name in named.items():
        if repeats.empty:
            break
        repeats = repeats[repeats[i] == name]
    if rows := repeats.index.tolist():
        warn(f"Rows that repeat the header were left out ({len(rows)} in all): {rows[:10]}.")
    return cells.drop(index=rows)


def _check_has_skills(
    table: Table, at: dict[str, int], has_several: bool, needs_text: bool
) -> None:
    """A table without texts serves only as a table of skills."""
    if needs_text and (has_several or ("label" in at and len(table.header) == 2)):
        raise only_skills(table)
    if needs_text or not (has_several or "label" in at):
        raise without_texts(table, needs_text)


def _numbered_skills(
    table: Table, columns: pd.DataFrame, at: dict[str, int], needs_text: bool
) -> RowSkills | None:
    """In a bank to tag, "Label 2" may be a second opinion and "Topic 2" a subtopic."""
    if not needs_text:
        return matrix_skills(table, columns) or filled_cells(columns)
    unread = [table.header[i] for i in columns if i != at.get("label")]
    warn(
        f"The columns {unread[:10]} were not read, since labels come from one column. Put a "
        "question's labels in one cell with ' | ' between them, or choose a column with label=."
    )
    return None


def _by_role(cells: pd.DataFrame, at: dict[str, int]) -> pd.DataFrame:
    bank = pd.DataFrame({role: cells[i].astype(object) for role, i in at.items()})
    for place, role in enumerate(["text", "label"]):
        if role not in bank:
            bank.insert(place, role, None)
    for role, split in [("options", split_options), ("tags", _tags_in)]:
        if role in bank:
            bank[role] = [split(cell) for cell in bank[role].fillna("")]
    return bank


def _tags_in(cell: str) -> tuple[str, ...]:
    entries = written_list(cell)
    return tuple(filter(None, split_tags(cell, TAG_SEPARATOR) if entries is None else entries))


def _listed_labels(bank: pd.DataFrame, at: dict[str, int]) -> RowSkills | None:
    """Each row's labels, if their column is that of the tags or holds nothing but lists."""
    if "tags" in at and at["tags"] == at.get("label"):
        return list(bank["tags"])
    filled = bank["label"].dropna()
    if len(filled) and all(written_list(cell) is not None for cell in filled):
        return [_tags_in(cell) for cell in bank["label"].fillna("")]
    return None


def _indexed(
    bank: pd.DataFrame, table: Table, at: dict[str, int], needs_text: bool
) -> pd.DataFrame:
    """The rows that hold a question, by its id."""
    ids = _read_ids(bank.pop("id"), table.header[at["id"]]) if "id" in at else None
    is_kept = bank["text"].notna() | (bank["label"].notna() & (not needs_text and "id" in at))
    if not is_kept.any():
        role = "text" if "text" in at else "label"
        if role not in at:
            raise ValueError(f"No row gives a skill in the columns {table.listing}. Fill them in.")
        raise ValueError(f"The column {table.header[at[role]]!r} is empty. Pass another {role}=.")
    if not is_kept.all() and "text" in at:
        rows = bank.index[~is_kept].tolist()
        warn(f"Rows with no text were left out ({len(rows)} in all), starting with {rows[:10]}.")
    index = pd.RangeIndex(len(bank), name="id") if ids is None else pd.Index(ids, name="id")
    bank = bank.where(bank.notna(), None).infer_objects().assign(member="", place=bank.index)
    return bank.set_axis(index)[is_kept.to_numpy()]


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
