"""From a table whose layout is known to one row per answer."""

from typing import Any

import numpy as np
import pandas as pd

from semgraph.io.attempts._identity import check_one_key, read_versions, split_versions
from semgraph.io.attempts._keys import NO_RESPONSE
from semgraph.io.attempts._reading import Reading, account
from semgraph.io.attempts.layout._layout import Layout
from semgraph.io.attempts.layout._marks import read_keys, read_marks, read_texts
from semgraph.io.attempts.layout._people import describe_rows


def stack(layout: Layout, is_marked: bool = True) -> tuple[pd.DataFrame, Reading]:
    """The log and its account. Without ``is_marked``, another file has the marks.

    Besides the public columns, the log has each row's ``sitting``, and the questions' ``text`` if
    cells hold it or their ``title`` if headers do.
    """
    cells, slots, platform = layout.rows.students, layout.slots, layout.platform
    texts = {
        "activity": read_texts(cells, slots, "id", ()),
        "response": read_texts(cells, slots, "response", (*NO_RESPONSE, platform.no_response)),
        "key": read_keys(layout),
        "text": read_texts(cells, slots, "text"),
    }
    for j, slot in enumerate(slots):
        if texts["activity"] is not None and "id" not in slot.at:
            texts["activity"][:, j] = slot.name
    if is_marked:
        scores, maxima, notes = read_marks(layout, texts["response"], texts["key"])
    else:
        scores = maxima = np.full((len(cells.frame), len(slots)), np.nan)
        notes = []
    # Only where a file tells unfinished attempts apart do they keep their rows.
    is_kept = ~np.isnan(scores) | ("finished" in platform.columns)
    is_kept &= (maxima != 0) | (np.nan_to_num(scores) != 0)  # such as a name, or a text to read
    is_kept &= texts["activity"] is None or pd.notna(texts["activity"])

    rows, columns = np.nonzero(is_kept)
    people = describe_rows(layout, is_kept.any(axis=1))
    log: dict[str, Any] = {role: column.array.take(rows) for role, column in people.items()}
    log |= {"score": scores[is_kept], "max_score": maxima[is_kept]}
    log["activity"] = pd.Series([slot.name for slot in slots]).array.take(columns)
    if any(slot.text for slot in slots):
        log["title"] = pd.Series([slot.text for slot in slots]).array.take(columns)
    log |= {role: matrix[is_kept] for role, matrix in texts.items() if matrix is not None}
    frame = pd.DataFrame(log, cells.frame.index[rows], copy=False)
    notes += _tell_apart(frame, layout, rows)

    at = {role: found for role, found in layout.at.items() if role != "time" or "timestamp" in log}
    at |= {role: [slot.at[role] for slot in slots if role in slot.at] for role in slots[0].at}
    absent = [] if layout.is_long else cells.frame.index[~is_kept.any(axis=1)].tolist()
    left = sorted([*layout.rows.left, *absent])
    return frame, account(platform.name, cells.table, at, left, notes)


def _tell_apart(log: pd.DataFrame, layout: Layout, rows: np.ndarray) -> list[str]:
    """Give each version its own questions, and say what the file does and does not show."""
    cells, notes = layout.rows.students, []
    if "version" in layout.at:
        versions = read_versions(cells[layout.at["version"][0]]).iloc[rows]
        log["activity"] = split_versions(log["activity"], versions)
        if versions.nunique() > 1:
            notes.append(f"The questions of the {versions.nunique()} versions are kept apart.")
            log["group"] = log.get("group", versions.infer_objects())
    if "text" in log:
        return notes
    if "key" in log and cells.choices.names["version"] is not False:
        check_one_key(log)
    return [*notes, layout.platform.caveat]
