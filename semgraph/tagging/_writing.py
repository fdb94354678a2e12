"""Writing the tables as a workbook or as a CSV file."""

import csv
import warnings
from pathlib import Path

from semgraph.io import encode_tag_sheet, write_file
from semgraph.tagging._bank import BankToTag, read_bank
from semgraph.tagging._excel import as_workbook
from semgraph.tagging._tables import CONFIDENCE, Tagged

SUFFIXES = (".xlsx", ".csv")


def write_tags(tagged: Tagged, path: Path) -> None:
    """Write the format that the path's suffix names, and keep any work in the file it replaces."""
    if path.suffix.lower() == ".csv":
        write_file(path, _as_csv(tagged))
    else:
        write_file(path, as_workbook(tagged), keep=_holds_more(path, tagged.bank))


def _holds_more(path: Path, bank: BankToTag) -> bool:
    """Whether a file may have labels or descriptions that the bank lacks."""
    try:
        with warnings.catch_warnings(action="ignore"):
            old = read_bank(path, tag_separator=False, merge_labels=False)
    except (OSError, ValueError):
        return True
    return not _typed(old) <= _typed(bank)


def _typed(bank: BankToTag) -> set[tuple[str, str]]:
    labelled = bank.questions[["text", "label"]].dropna()
    return {*labelled.itertuples(index=False), *bank.label_texts.items()}


def _as_csv(tagged: Tagged) -> bytes:
    """The first sheet alone, with each topic's words beside its number."""
    words = tagged.topics.set_index("topic_number")["words"].rename("topic_words")
    table = encode_tag_sheet(tagged.questions.join(words, on="topic_number"))
    table[CONFIDENCE] = table[CONFIDENCE].astype(float).round(3)
    table["label_next"] = table["label_next"].map({True: "TRUE"})
    # Excel takes a file for UTF-8 only if it has the byte-order mark. The quotes keep a program
    # that also splits at semicolons or tabs from starting a cell in the middle of a text.
    return table.to_csv(index=False, quoting=csv.QUOTE_NONNUMERIC).encode("utf-8-sig")
