"""Writing the tables as a workbook or as a CSV file, whole or not at all."""

import csv
from pathlib import Path
from typing import BinaryIO

from semgraph._core.files import atomic_write
from semgraph.io.questions._tag_sheet import CSV_COLUMN, guard, spread_long_texts
from semgraph.tagging._excel import write_workbook
from semgraph.tagging._label_names import is_own_workbook
from semgraph.tagging._tables import CONFIDENCE, Tagged

SUFFIXES = (".xlsx", ".csv")


def write_tags(tagged: Tagged, path: Path) -> None:
    """Write the format that the path's suffix names."""
    write = _write_csv if path.suffix.lower() == ".csv" else write_workbook
    with atomic_write(path) as file:
        write(tagged, file)


def is_own_file(path: Path) -> bool:
    """Whether ``path`` holds what `write_tags` writes, in either format."""
    if path.suffix.lower() != ".csv":
        return is_own_workbook(path)
    with path.open("rb") as file:
        return CSV_COLUMN.encode() in file.readline()


def _write_csv(tagged: Tagged, file: BinaryIO) -> None:
    """The first sheet alone, with each topic's words beside its number."""
    words = tagged.topics.set_index("topic_number")["words"].rename(CSV_COLUMN)
    table = spread_long_texts(tagged.questions.join(words, on="topic_number"))
    table = table.map(lambda cell: guard(cell) if isinstance(cell, str) else cell)
    table[CONFIDENCE] = table[CONFIDENCE].astype(float).round(3)
    table["label_next"] = table["label_next"].map({True: "TRUE"})
    # Excel takes a file for UTF-8 only if it has the byte-order mark. The quotes keep a program
    # that also splits at semicolons or tabs from starting a cell in the middle of a text.
    table.to_csv(file, index=False, encoding="utf-8-sig", quoting=csv.QUOTE_NONNUMERIC)
