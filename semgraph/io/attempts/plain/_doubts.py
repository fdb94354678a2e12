"""Signs that a table's numbers are no marks. They only ever stop the reader with a question."""

import re

import numpy as np
import pandas as pd

from semgraph.io.attempts._cells import Cells
from semgraph.io.attempts._reading import listing
from semgraph.io.attempts.plain._questions import Candidates
from semgraph.io.tables._table import Table

#: Distinct whole numbers may be ids if there are this many, or if one is larger than this.
_ENOUGH_IDS, _LARGEST_USUAL_MARK = 8, 100
#: Options are single digits, and so many cells of marks would have a zero among them.
_LARGEST_OPTION, _ENOUGH_CELLS = 9, 12
#: Options that count from zero are known by Cronbach's alpha, which is at least this high, and this
#: much higher, when the commonest one is taken for the key. That needs enough students.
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
    if not table.ordinary:
        raise no_marks(cells.table, is_wide=bool(table.of_kind("total", "grade")))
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
    if who:
        is_doubtful = cells.joined(who, " ").nunique() <= len(numbers) / 2
    else:
        is_doubtful = numbers[table.ordinary].max(axis=None) > 1 and not table.stated
    if is_doubtful or len(table.ordinary) == 1:
        raise no_marks(cells.table, is_wide=not is_doubtful and bool(table.of_kind("total")))


def check_not_options(marks: pd.DataFrame, header: list[str]) -> None:
    """Ask about digits that may be the options which students chose."""
    values = marks.to_numpy()
    digits = values[~np.isnan(values)]
    if len(digits) < _ENOUGH_CELLS or not np.isin(digits, range(_LARGEST_OPTION + 1)).all():
        return
    if digits.max() <= 1 or digits.min() == digits.max():
        return
    if digits.min() == 0:
        if len(marks) < _ENOUGH_STUDENTS or marks.shape[1] == 1:
            return
        # Able students agree on an option, which is no higher than the others.
        commonest = marks.mode().iloc[0].to_numpy()
        as_options = _alpha(values == commonest)
        if as_options < _RELIABLE or as_options < _alpha(np.nan_to_num(values)) + _GAIN:
            return
    raise ValueError(
        f"The digits in {listing([header[i] for i in marks], 4)} may be marks, or the options that "
        "students chose. For options, pass key= or add a first row named KEY. For marks, pass "
        f"max_score={digits.max():g} or the right maximum, or write it in the headers as 'Q1 /5'."
    )


def _alpha(marks: np.ndarray) -> float:
    """Cronbach's."""
    n, spread = marks.shape[1], marks.sum(axis=1).var()
    return n / (n - 1) * (1 - marks.var(axis=0).sum() / spread) if spread else 0
