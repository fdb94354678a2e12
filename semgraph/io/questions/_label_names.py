"""A syllabus: labels that are known by name before any question has them."""

import re

import pandas as pd

from semgraph.io._files import Source, load
from semgraph.io.tables._open import open_table
from semgraph.io.tables._table import Table, known_names, plain_name

_USUAL = {
    "label": ("label labels", "name names topic topics tag tags skill skills category lesson"),
    "description": ("description descriptions", "text"),
}
_KNOWN = known_names(_USUAL, {})


def read_label_names(path: Source) -> dict[str, str]:
    """Read a syllabus as a mapping that suits ``label_texts``.

    The file has one label per line, or is a table with the columns ``label`` and ``description``.
    A label without a description has its own name as one.
    """
    content = load(path, None)
    if isinstance(content, str):
        lines = list(filter(None, map(str.strip, content.splitlines())))
        if _KNOWN.isdisjoint(map(plain_name, re.split(r"[,;\t]", lines[0]))):
            return {name: name for name in lines}
    table = open_table(content, _KNOWN, None)
    if len(table.header) == 1 and table.plain_header[0] not in _KNOWN:
        return {name: name for name in [*table.header, *table.cells()[0]]}
    rows = label_rows(table).itertuples(index=False)
    return {name: name if pd.isna(text) else text for name, text in rows}


def label_rows(table: Table) -> pd.DataFrame:
    at = table.find_all(_USUAL, {})
    if "label" not in at:
        raise ValueError(
            f"None of the columns {table.listing} is named 'label'. Rename one, or write 'label' "
            "on a line above a plain list."
        )
    cells = table.texts
    rows = pd.DataFrame({role: cells[i] for role, i in at.items()})
    return rows.reindex(columns=list(_USUAL)).astype(object).dropna(subset="label")
