"""Writing the tables as a workbook or as a CSV file."""

import warnings
from dataclasses import replace
from pathlib import Path

import pandas as pd

from semgraph.io import read_tag_notes, write_file
from semgraph.tagging._bank import BankToTag, read_bank
from semgraph.tagging._columns import our_cells
from semgraph.tagging._csv import as_csv
from semgraph.tagging._excel import as_workbook
from semgraph.tagging._memory import Memory
from semgraph.tagging._notes import with_typed_notes
from semgraph.tagging._own_work import OwnWork
from semgraph.tagging._tables import Tagged

SUFFIXES = (".xlsx", ".csv")


def write_tags(tagged: Tagged, path: Path, work: OwnWork | None = None) -> None:
    """Write the format that the path's suffix names, with a person's ``work`` of the last round.

    Any work in the file that it replaces is kept.
    """
    work = work or OwnWork()
    tagged = replace(tagged, questions=_with_typed_cells(tagged.questions, work))
    if path.suffix.lower() == ".csv":
        write_file(path, as_csv(tagged, work))
    else:
        write_file(path, as_workbook(tagged, work), keep=_holds_more(path, tagged.bank, work))


def _with_typed_cells(questions: pd.DataFrame, work: OwnWork) -> pd.DataFrame:
    """Positions that we have no use for may be a person's own, so they stay too."""
    questions = questions.assign(note=with_typed_notes(questions["note"], work.notes))
    if not work.sheets or "position" in questions:
        return questions
    old = our_cells("questions", work.sheets["questions"]).filter(["position"]).loc[work.rows]
    numbers = old.apply(pd.to_numeric, errors="coerce").convert_dtypes()
    return questions.join(numbers.reset_index(drop=True))


def _holds_more(path: Path, bank: BankToTag, work: OwnWork) -> bool:
    """Whether a file may have labels, descriptions or other work that the new one lacks."""
    try:
        with warnings.catch_warnings(action="ignore"):
            old = read_bank(path, tag_separator=False, merge_labels=False)
        notes = read_tag_notes(path)
    except (OSError, ValueError):
        return True
    source = Memory.from_properties(notes.properties if notes else {}).source
    return source not in (None, work.digest) or not _typed(old) <= _typed(bank)


def _typed(bank: BankToTag) -> set[tuple[str, str]]:
    labelled = bank.questions[["text", "label"]].dropna()
    return {*labelled.itertuples(index=False), *bank.label_texts.items()}
