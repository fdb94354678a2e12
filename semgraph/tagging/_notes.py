"""The column ``note``: our sentences about a row, and any that a person has typed among them."""

import re
from collections.abc import Callable

import pandas as pd

#: An earlier workbook's notes are told from a person's by these words, so they are format.
_WHOLE = re.compile(
    r"Label next: \d+ of \d+\.|Duplicate: group \d+, [\w -]+\."
    r"|Conflicting keys: its copy .*? has another answer\."
    r"|Check the spelling: the label resembles “.*?”\."
)
_SUSPECT = "Suspect label: other questions point to "
_NO_TAG = "no tag"


def write_notes(
    to_label: pd.Series, suspects: pd.DataFrame, duplicates: pd.DataFrame, misspelt: pd.Series
) -> pd.Series:
    """A few words on each row that needs attention, which are all that a CSV has of the sheets."""
    notes = [(row, f"Label next: {i} of {len(to_label)}.") for i, row in enumerate(to_label, 1)]
    notes += [
        (row, f"Check the spelling: the label resembles “{other}”.")
        for row, other in misspelt.items()
    ]
    notes += [
        (row, f"{_SUSPECT}{label or _NO_TAG}.") for row, label in suspects["suggested"].items()
    ]
    notes += [
        (row, f"Duplicate: group {group}, {kind}.")
        for row, group, kind in duplicates[["group", "kind"]].itertuples()
    ]
    notes += [
        (row, f"Conflicting keys: its copy {other} has another answer.")
        for row, other in duplicates.get("key_conflicts_with", pd.Series()).dropna().items()
    ]
    return pd.DataFrame(notes, columns=["row", "note"]).groupby("row")["note"].agg(" ".join)


def typed_note(note: str, is_label: Callable[[str], bool]) -> str | None:
    """What is left of a note without our sentences."""
    before, found, rest = _WHOLE.sub("", note).partition(_SUSPECT)
    # A label may hold full stops, as "1. Sets" does.
    ends = [stop.start() for stop in re.finditer(r"\.", rest)]
    if not (found and ends):
        return f"{before}{found}{rest}".strip() or None
    end = max((end for end in ends if is_label(rest[:end])), default=ends[0])
    return f"{before.strip()} {rest[end + 1 :].strip()}".strip() or None


def with_typed_notes(ours: pd.Series, typed: pd.Series) -> pd.Series:
    """A person's words go on a line below ours."""
    notes = ours.astype(object)
    for row, words in typed.items():
        notes.at[row] = words if pd.isna(notes.at[row]) else f"{notes.at[row]}\n{words}"
    return notes
