"""Which of the new rows of a sheet each of the last round's rows is."""

import pandas as pd

from semgraph.tagging._columns import our_cells
from semgraph.tagging._own_work import OwnWork

#: The columns that say what a row is about.
KEYS = {
    "suspect labels": ["id", "text"],
    "duplicates": ["id", "text"],
    "topics": ["words"],
    "labels": ["label"],
    "read me": ["read me"],
}
_COMPARED_CHARACTERS = 200  # those sheets show only the start of a long text
_LAST_INSTRUCTION = "The next workbook keeps"


def match_rows(name: str, table: pd.DataFrame, work: OwnWork) -> dict[int, int | None]:
    """By the number of each old row of ours, its place in the table, if it is still there.

    A row that is about nothing, such as one of totals, is a person's own and is left out.
    """
    if name == "questions":
        return {row: place for place, row in enumerate(work.rows)}
    old = our_cells(name, work.sheets[name]).filter(KEYS[name])
    if old.columns.empty:
        return dict.fromkeys(old.index)
    old = _our_lines(old, work) if name == "read me" else old.dropna(how="all")
    places: dict[int, int | None] = dict.fromkeys(old.index)
    free = table[old.columns].reset_index(drop=True)
    for key in (_exact, _loose):  # a label may have been merged into another spelling
        new = {key(cells): place for place, *cells in free.itertuples()}
        for row, *cells in old.itertuples():
            if places[row] is None:
                places[row] = new.pop(key(cells), None)
        free = free[~free.index.isin(list(places.values()))]
    return places


def _exact(cells: list[object]) -> tuple[str, ...]:
    return tuple(map(str, cells))


def _loose(cells: list[object]) -> tuple[str, ...]:
    return tuple("".join(str(cell).casefold().split())[:_COMPARED_CHARACTERS] for cell in cells)


def _our_lines(lines: pd.DataFrame, work: OwnWork) -> pd.DataFrame:
    """A workbook that does not remember its lines has them down to the last instruction."""
    if work.memory.read_me:
        return lines[lines["read me"].isin(work.memory.read_me)]
    ends = lines.index[lines["read me"].astype(str).str.startswith(_LAST_INSTRUCTION)]
    return lines.loc[: ends.min()].dropna() if len(ends) else lines[:0]
