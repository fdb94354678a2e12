"""Signs that a table's numbers are no marks. They only ever stop the reader with a question."""

import re

import numpy as np
import pandas as pd

from semgraph.io.attempts._cells import Cells
from semgraph.io.attempts._families import as_argument
from semgraph.io.attempts._identity import PLACE
from semgraph.io.attempts._reading import listing
from semgraph.io.attempts.layout._rows import Rows, ask_about_rows
from semgraph.io.attempts.plain._questions import Candidates
from semgraph.io.tables._table import Table

#: Distinct whole numbers may be ids if there are this many, or if one is larger than this.
_ENOUGH_IDS, _LARGEST_USUAL_MARK = 8, 100
#: Options are single digits, and so many cells of marks would have a zero among them.
_LARGEST_OPTION, _ENOUGH_CELLS = 9, 12
#: With enough students, Cronbach's alpha overrules that. It is at least the first figure for marks,
#: or for options when the commonest is taken for the key, and then higher by the second.
_RELIABLE, _GAIN, _ENOUGH_STUDENTS = 0.5, 0.35, 20


def no_marks(table: Table, is_wide: bool) -> ValueError:
    if is_wide:
        return ValueError(
            f"The columns {table.listing} hold no mark for each question. If they hold students' "
            "answers, pass key= with the right ones, or add a first row named KEY. Otherwise, "
            "export the results by question, as Moodle does with 'Marks for each question'."
        )
    return ValueError(
        f"The columns {table.listing} do not show how the table is laid out. If it has one row "
        "per attempt, pass student=, activity= and score=. If it has one row per student, pass "
        "questions= with the columns that hold scores, or key= if they hold answers."
    )


def check_is_wide(cells: Cells, who: list[int], table: Candidates) -> None:
    """Ask about numbers that may be students' ids, and about a long table with unusual names."""
    numbers = table.numbers
    has_repeats = bool(who) and cells.joined(who, " ").nunique() <= len(numbers) / 2
    is_wide = bool(table.of_kind("total", "grade")) and not has_repeats
    if not table.ordinary:
        raise no_marks(cells.table, is_wide)
    ids = cells[who[0]].dropna().tolist() if who and not cells.choices.names["student"] else []
    if ids and all(PLACE.fullmatch(cell) and not cell[0].isdigit() for cell in ids):
        raise ValueError(
            f"The rows are named like questions, such as {ids[0]!r}. If each student has a column, "
            f"swap rows and columns. Otherwise pass student={table.header[who[0]]!r}."
        )
    unnumbered = [i for i in numbers if not re.search(r"\d", table.names[i])]
    for i in unnumbered if not who and cells.choices.names["student"] is None else []:
        is_large = len(numbers) >= _ENOUGH_IDS or numbers[i].max() > _LARGEST_USUAL_MARK
        may_be_ids = is_large and i not in table.stated and table.kinds[i] != "total"
        if may_be_ids and numbers[i].is_unique and (numbers[i] % 1 == 0).all():
            raise ValueError(
                f"Column {table.header[i]!r} has a different whole number in each row, so it may "
                f"hold ids. Pass student={table.header[i]!r}, or student=False."
            )
    if len(set(table.ordinary) - set(unnumbered)) > len(table.ordinary) / 2:
        return  # such as Q1, Q2, Q3
    may_be_ids = not who and not table.stated and numbers[table.ordinary].max(axis=None) > 1
    if has_repeats or may_be_ids or len(table.ordinary) == 1:
        raise no_marks(cells.table, is_wide and not may_be_ids)


def check_last_rows(cells: Cells, total: int) -> None:
    """Ask about last rows that have numbers but, unlike all the others, no total."""
    numbers = cells.numbers(total)
    n_above = np.isfinite(numbers).sum()
    if n_above >= _ENOUGH_IDS and np.isfinite(numbers[:n_above]).all():
        last = cells.rows(slice(n_above, None))
        has_numbers = np.isfinite(last.matrix(list(last.frame))).mean(axis=1) > 0.5
        ask_about_rows(last.frame.index[has_numbers].tolist(), cells.choices)


def check_not_options(marks: pd.DataFrame, header: list[str]) -> None:
    """Ask about digits that may be the options which students chose."""
    values = marks.to_numpy()
    digits = values[~np.isnan(values)]
    if len(digits) < _ENOUGH_CELLS or not np.isin(digits, range(_LARGEST_OPTION + 1)).all():
        return
    if digits.max() <= 1 or digits.min() == digits.max():
        return
    # Able students agree on an option, which is no higher than the others.
    commonest = marks.mode().iloc[0].to_numpy()
    as_options, as_marks = _alpha(values == commonest), _alpha(np.nan_to_num(values))
    is_measured = len(marks) >= _ENOUGH_STUDENTS
    if digits.min() == 0:
        if not is_measured or as_options < max(_RELIABLE, as_marks + _GAIN):
            return
    elif is_measured and as_marks >= max(_RELIABLE, as_options):
        return
    raise ValueError(
        f"The digits in {listing([header[i] for i in marks], 4)} may be marks, or the options that "
        "students chose. For options, pass key= or add a first row named KEY. For marks, pass "
        f"max_score={digits.max():g} or the right maximum, or write it in the headers as 'Q1 /5'."
    )


def check_not_marks(rows: Rows, keyed: list[int]) -> None:
    """Ask about numbers that never pass their key, which may be marks under their maximum."""
    cells = rows.students
    numbers = pd.DataFrame({i: cells.numbers(i) for i in keyed if cells.is_numeric(i)})
    capped = [i for i in numbers if numbers[i].min() < numbers[i].max() <= rows.keys.numbers(i)[0]]
    # Among digits, the key of some questions is the last option.
    is_telling = len(capped) == len(keyed) > 2 or numbers.shape[1] < len(keyed) / 2
    if capped and is_telling and len(cells.frame) >= _ENOUGH_IDS:
        rest = as_argument([i for i in keyed if i not in capped], cells.table.header)
        without = f" To read the others alone, pass questions={rest}." * bool(rest)
        raise ValueError(
            f"No number in {listing(cells.headers(capped), 4)} is above its key, so they may be "
            "marks under their maxima. A table of marks has that row named 'Full marks'. If they "
            f"are answers, pass questions={as_argument(keyed, cells.table.header)}.{without}"
        )


def _alpha(marks: np.ndarray) -> float:
    """Cronbach's."""
    n, spread = marks.shape[1], marks.sum(axis=1).var()
    return n / (n - 1) * (1 - marks.var(axis=0).sum() / spread) if spread and n > 1 else 0
