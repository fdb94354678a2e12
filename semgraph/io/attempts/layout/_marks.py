"""Each student's mark for each question of a table, as the platform gave it."""

import re
from collections.abc import Collection
from typing import NamedTuple

import numpy as np
import pandas as pd

from semgraph._core.cells import BLANKS
from semgraph.io.attempts._cells import NUMBER, Cells, header_number, is_filled
from semgraph.io.attempts._keys import NO_RESPONSE, are_right, match_key
from semgraph.io.attempts.layout._layout import Layout, Slot
from semgraph.io.attempts.layout._totals import check_totals, compare, stated_maximum
from semgraph.io.tables._table import without_point_zero

#: Marks may be shares if this many are above 0, and none is above 1 although its maximum is.
_ENOUGH_MARKS = 10
#: A table without a zero may leave its zeros out, if it has this many empty cells and this share.
_ENOUGH_EMPTY, _FEW_EMPTY = 5, 0.1


class Marked(NamedTuple):
    """Matrices of students by questions, and what to say of them."""

    scores: np.ndarray
    maxima: np.ndarray
    notes: list[str]


def read_texts(
    cells: Cells, slots: list[Slot], role: str, blanks: Collection[str] = BLANKS
) -> np.ndarray | None:
    """A matrix of the cells that have this role, or ``None`` if no question has such a column."""
    if not any(role in slot.at for slot in slots):
        return None
    matrix = np.full((len(cells.frame), len(slots)), None)
    for j, slot in enumerate(slots):
        if role in slot.at:
            column = cells[slot.at[role]].cat
            spelt = without_point_zero(column.categories.tolist())
            texts = (None if text in blanks else text for text in spelt)
            matrix[:, j] = np.array([*texts, None], object)[column.codes]
    return matrix


def read_keys(layout: Layout) -> np.ndarray | None:
    """The file's keys, from its columns of keys, or else from its row for each version."""
    students, key_rows = layout.rows.students, layout.rows.keys
    if (keys := read_texts(students, layout.slots, "key")) is not None or key_rows.frame.empty:
        return keys
    if (keys := read_texts(key_rows, layout.slots, "response", NO_RESPONSE)) is None:
        return None
    n_versions = students[layout.at["version"][0]].nunique() if "version" in layout.at else 1
    if len(set(map(tuple, keys))) == 1 and (n_versions == 1 or len(keys) > 1):
        return keys[np.zeros(len(students.frame), int)]
    if "version" in layout.at:
        stated, sat = (c[layout.at["version"][0]].str.casefold() for c in (key_rows, students))
        if stated.is_unique and (places := pd.Index(stated).get_indexer(sat)).min() >= 0:
            return keys[places]
    raise ValueError(
        f"The keys in the rows {key_rows.frame.index.tolist()} do not pair off with the printed "
        "versions. Give each key and each student a version, in a column that is named 'Version' "
        "or by version=. If one key holds for all, pass version=False."
    )


def read_marks(layout: Layout, responses: np.ndarray | None, keys: np.ndarray | None) -> Marked:
    """From the columns of marks, or else by the key. They are checked against the totals."""
    blanks = layout.rows.students.choices.blanks
    maxima = np.column_stack([_maxima(layout, slot) for slot in layout.slots])
    if has_marks := "mark" in layout.slots[0].at:
        scores, is_skipped = _own_marks(layout, maxima)
        maxima = _implied_maxima(layout, scores, maxima)
        scores = scores if layout.platform.is_known else _as_points(layout, scores, maxima)
        if responses is not None:
            is_skipped = pd.isna(responses) & (is_skipped | (scores <= 0))
    else:
        maxima = np.where(np.isnan(maxima), _equal_share(layout), maxima)
        scores, is_skipped = maxima * _by_key(layout, responses, keys), pd.isna(responses)
    scores = _with_skips(layout, scores, is_skipped, maxima)
    notes = [check_totals(layout, scores, maxima, has_marks)]

    if blanks == "unanswered":
        scores[is_skipped] = np.nan
    is_blank = np.isnan(scores) & ~np.isnan(scores).all(axis=1, keepdims=True)
    if layout.platform.skips == "blank" and not blanks and (n := (is_blank & is_skipped).sum()):
        if not layout.platform.is_known:
            _check_not_ticks(scores, n)
        notes.append(f"Empty marks ({n:,} in all) are not counted as wrong. blanks='zero' does so.")
    if responses is not None and (n := (np.isnan(scores) & ~is_skipped).sum()):
        notes.append(f"Answers that have no mark ({n:,} in all) are not counted.")
    return Marked(scores, maxima, notes)


def _check_not_ticks(scores: np.ndarray, n_empty: int) -> None:
    """Ask about a table that has a mark for each right answer, and nothing for the rest."""
    if n_empty < max(_ENOUGH_EMPTY, _FEW_EMPTY * scores.size) or np.nanmin(scores) <= 0:
        return
    if pd.DataFrame(scores).nunique().max() == 1:
        raise ValueError(
            "Every mark is a full one, and the other cells are empty. Pass blanks='zero' if those "
            "are wrong answers, or blanks='unanswered' if they were not asked."
        )


def _maxima(layout: Layout, slot: Slot) -> np.ndarray:
    """From the user, a column, the marks' own cells, a row, or the header."""
    cells, stated = layout.rows.students, layout.rows.maxima
    if cells.choices.full_marks:
        return np.full(len(cells.frame), cells.choices.full_marks)
    if "maximum" in slot.at:
        return cells.scores(slot.at["maximum"], has_words=layout.platform.has_words)
    position = slot.at.get("mark", slot.at.get("response", 0))
    in_row = np.nan if stated.frame.empty else _stated(stated[position].iloc[0])
    maxima = cells.out_of(position) if "mark" in slot.at else np.full(len(cells.frame), np.nan)
    return np.where(np.isnan(maxima), slot.maximum if np.isnan(in_row) else in_row, maxima)


def _stated(cell: object) -> float:
    """The number in a cell such as "5", "/5" or "(5 pts)"."""
    found = re.search(NUMBER, str(cell))
    return header_number(found[0]) if found else np.nan


def _as_points(layout: Layout, scores: np.ndarray, maxima: np.ndarray) -> np.ndarray:
    """Under a row of weights, 1 means right. Only a total can show that they are."""
    cells = layout.rows.students
    n_doubtful = np.count_nonzero((scores > 0) & (maxima > 1))
    are_weights = not layout.rows.maxima.frame.empty and len(np.unique(maxima[0])) > 1
    if (
        cells.choices.questions
        or not are_weights
        or n_doubtful < _ENOUGH_MARKS
        or (scores > 1).any()
    ):
        return scores
    for i in layout.at.get("total", []):
        for marks in (scores, scores * maxima):
            if not (found := compare(marks, cells.numbers(i))).is_off.any() and found.scale == 1:
                return marks
    raise ValueError(
        "No mark is above 1, although some maxima are, so 1 may mean a right answer. If so, pass "
        "max_score=1 to count all questions alike, or add a column 'Total' with the weighted sums. "
        "If the marks are points, pass questions= with their columns."
    )


def _own_marks(layout: Layout, maxima: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The marks, and which cells are empty. A word or a code is no mark, but is not empty."""
    cells, has_words = layout.rows.students, layout.platform.has_words
    scores, is_empty = np.full(maxima.shape, np.nan), np.ones(maxima.shape, bool)
    for j, slot in enumerate(layout.slots):
        for position in (slot.at[role] for role in ("mark", "override") if role in slot.at):
            is_given = is_filled(cells[position])
            scores[is_given, j] = cells.scores(position, maxima[:, j], has_words)[is_given]
            is_empty[is_given, j] = False
    return scores, is_empty


def _implied_maxima(layout: Layout, scores: np.ndarray, maxima: np.ndarray) -> np.ndarray:
    """The best marks are the full marks if they add up to those of the whole quiz."""
    if not np.isnan(maxima).all() or np.isnan(out_of := stated_maximum(layout)):
        return maxima
    best = pd.DataFrame(scores).max().fillna(0)
    best[best <= 0] = max(best[best > 0].mode(), default=1)
    return np.broadcast_to(best, maxima.shape) if np.isclose(best.sum(), out_of) else maxima


def _equal_share(layout: Layout) -> float:
    """What a question without a mark is worth. A teacher's own total may be a percentage."""
    out_of = stated_maximum(layout) if layout.platform.is_known else np.nan
    return 1.0 if np.isnan(out_of) else out_of / len(layout.slots)


def _by_key(layout: Layout, responses: np.ndarray | None, keys: np.ndarray | None) -> np.ndarray:
    """1 or 0 for each response by the file's key, whose gaps the user's key fills."""
    choices = layout.rows.students.choices
    if responses is None or (keys is None and not choices.key):
        raise ValueError(
            f"As {layout.platform.name}, the file has responses, but no marks and no key. Pass "
            f"key= with each question's right answer. {layout.platform.advice}"
        )
    names = [slot.name for slot in layout.slots]
    given = np.array([*map(match_key(choices.key or {}, names).get, names)], object)
    own = np.full(responses.shape, None) if keys is None else keys
    right = are_right(responses, np.where(pd.isna(own), given, own))
    if choices.key:  # it may name each version's questions, which are told apart later
        right[np.isnan(right) & pd.notna(responses)] = 0
    if codes := [str(code) for code in choices.missing]:
        right[pd.DataFrame(responses).isin(codes).to_numpy()] = np.nan
    return right


def _with_skips(
    layout: Layout, scores: np.ndarray, is_skipped: np.ndarray, maxima: np.ndarray
) -> np.ndarray:
    """With a zero for each question that a student skipped, where the platform gives that."""
    cells, platform = layout.rows.students, layout.platform
    if "finished" in platform.columns:
        is_sat = _any_filled(cells, layout.at.get("total", []))
        is_finished = is_sat | _any_filled(cells, layout.at.get("finished", []))
        scores = np.where(is_finished[:, None], scores, np.nan)
        is_sat = is_sat if "total" in layout.at else is_finished
    else:  # a row without any answer is an absentee's
        is_sat = np.logical_or(layout.is_long, ~is_skipped.all(axis=1))
    if platform.skips == "drawn":  # all were asked, if they add up to the quiz's full marks
        is_zero = bool(np.isclose(maxima[0].sum(), stated_maximum(layout)))
    else:
        is_sheet = "mark" not in layout.slots[0].at
        is_zero = is_sheet or "zero" in (platform.skips, cells.choices.blanks)
        is_zero = is_zero or (not platform.is_known and _totals_count_skips(layout, scores, maxima))
    return np.where(is_zero & is_skipped & is_sat[:, None] & np.isnan(scores), 0, scores)


def _totals_count_skips(layout: Layout, scores: np.ndarray, maxima: np.ndarray) -> bool:
    """Whether a total is out of all the questions: by its maximum, or as a percentage of them."""
    if not np.isnan(scores).any():
        return False
    if np.isclose(maxima[0].sum(), stated_maximum(layout)):
        return True
    cells, marks = layout.rows.students, np.nan_to_num(scores)
    totals = layout.at.get("total", [])
    agreements = (compare(marks, cells.numbers(i), cells.table.header[i]) for i in totals)
    return any(not found.is_off.any() and found.scale != 1 for found in agreements)


def _any_filled(cells: Cells, positions: list[int]) -> np.ndarray:
    return np.any([np.zeros(len(cells.frame), bool), *(is_filled(cells[i]) for i in positions)], 0)
