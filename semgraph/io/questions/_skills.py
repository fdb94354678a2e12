"""The ways in which a table gives a question several skills: rows, columns or a matrix."""

from string import digits

import pandas as pd

from semgraph.io.questions._columns import usual_names
from semgraph.io.questions._question import joined_tags
from semgraph.io.tables._table import Table

_HAS_SKILL = ("1", "1.0", "x", "X", "TRUE", "True", "true")
_LACKS_SKILL = ("0", "0.0", "FALSE", "False", "false")

#: The skills in each row of a table.
RowSkills = list[tuple[str, ...]]


def numbered_columns(table: Table, at: dict[str, int]) -> list[int]:
    """Columns such as "Skill" and "Skill 2", or none if the labels have only their own column."""
    stems = [name.rstrip(digits) for name in table.plain_header]
    wanted = {stems[at["label"]]} if "label" in at else usual_names("label")
    first = next((stem for stem in stems if stem in wanted), None)
    found = [i for i, stem in enumerate(stems) if stem == first]
    return [] if found == [at.get("label")] else found


def matrix_skills(table: Table, columns: pd.DataFrame) -> RowSkills | None:
    """The skills of a Q-matrix, in which each of the columns says whether its skill is needed."""
    if not all(
        cells.dropna().isin(_HAS_SKILL + _LACKS_SKILL).all() for _, cells in columns.items()
    ):
        return None
    is_needed = columns.isin(_HAS_SKILL).to_numpy()
    if is_needed.any(axis=0).sum() < 2:  # one column of 0 and 1 may be the ids of two skills
        return None
    skills = pd.Index(table.header)[columns.columns].to_numpy(object)
    return [tuple(skills[row]) for row in is_needed]


def filled_cells(cells: pd.DataFrame) -> RowSkills:
    return [tuple(dict.fromkeys(filter(None, row))) for row in cells.to_numpy(object, na_value="")]


def with_skills(bank: pd.DataFrame, skills: RowSkills) -> pd.DataFrame:
    return bank.assign(label=list(map(joined_tags, skills)), tags=skills)


def one_row_each(bank: pd.DataFrame, skills: RowSkills, id_column: str) -> pd.DataFrame:
    """Join the rows that give one question's skills. Rows with different texts stay apart."""
    if len(nameless := bank.index[bank["id"].isna() & bank["text"].isna() & bank["label"].notna()]):
        raise ValueError(
            f"Row {nameless[0]} has a label, but no id in the column {id_column!r}. Write the "
            "question's id in each of its rows."
        )
    is_repeat = bank.duplicated(["id", "text"]) & bank["id"].notna()
    if not is_repeat.any():
        return bank
    joined: dict[object, dict[str, None]] = {}
    keys = bank["id"].fillna(bank.index.to_series())
    for key, row in zip(keys, skills, strict=True):
        joined.setdefault(key, {}).update(dict.fromkeys(row))
    return with_skills(bank[~is_repeat], [tuple(joined[key]) for key in keys[~is_repeat]])
