"""Labels that are known by name: from a syllabus, or from the last round's workbook."""

import re
from pathlib import Path
from zipfile import is_zipfile

import pandas as pd

from semgraph.io._files import Archive, load
from semgraph.io.tables._open import open_table
from semgraph.io.tables._table import Table, known_names, plain_name

_USUAL = {
    "label": ("label labels", "name names topic topics tag tags skill skills category lesson"),
    "description": ("description descriptions", "text"),
}
_KNOWN = known_names(_USUAL, {})
_SHEET_LIST = "xl/workbook.xml"


def read_label_names(path: Path) -> dict[str, str]:
    """Each label's description, which is its own name if it has no other."""
    try:
        content = load(path, None)
        if isinstance(content, str) and not _has_header(content):
            return {name: name for name in map(str.strip, content.splitlines()) if name}
        table = open_table(content, _KNOWN, None)
        if len(table.header) == 1 and table.plain_header[0] not in _KNOWN:
            return {name: name for name in [*table.header, *table.cells()[0]]}
        return _described(_columns(table))
    except ValueError as error:
        raise ValueError(f"In {str(path)!r}: {error}") from error


def is_own_workbook(path: Path) -> bool:
    """Whether `write_tags` wrote this workbook, in whatever order its sheets now are."""
    if not (path.is_file() and is_zipfile(path)):
        return False
    archive = load(path, None)
    if not isinstance(archive, Archive) or _SHEET_LIST not in archive.names:
        return False
    sheets = set(re.findall(rb'sheet [^>]*?name="([^"]*)"', archive.read(_SHEET_LIST)))
    return {b"questions", b"suspect labels", b"labels"} <= sheets


def remembered_names(path: Path) -> dict[str, str]:
    """The rows of the sheet "labels" that have a description, or that someone has added."""
    table = open_table(load(path, None), _KNOWN, "labels")
    if not table.head:
        return {}
    rows, counts = _columns(table), table.matching({"labelled"})
    is_added = table.cells().loc[rows.index, counts].isna().all(axis=1)
    return _described(rows[rows["description"].notna() | is_added])


def _has_header(content: str) -> bool:
    cells = re.split(r"[,;\t]", content.lstrip().splitlines()[0])
    return sum(plain_name(cell) in _KNOWN for cell in cells) >= (len(cells) + 1) // 2


def _columns(table: Table) -> pd.DataFrame:
    at = table.find_all(_USUAL, {})
    if "label" not in at:
        raise ValueError(f"None of the columns {table.listing} is named 'label'. Rename one.")
    cells = table.cells()
    rows = pd.DataFrame({role: cells[i] for role, i in at.items()})
    return rows.reindex(columns=list(_USUAL)).astype(object).dropna(subset="label")


def _described(rows: pd.DataFrame) -> dict[str, str]:
    pairs = zip(rows["label"], rows["description"], strict=True)
    return {name: name if pd.isna(text) else text for name, text in pairs}
