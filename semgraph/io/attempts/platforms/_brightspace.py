"""Brightspace's attempt details, which have a row for each option or blank of a question."""

import pandas as pd

from semgraph._core.cells import refuse
from semgraph.io.attempts._cells import Cells
from semgraph.io.attempts._identity import BEFORE_OPTIONS
from semgraph.io.tables._table import trimmed

#: The plain headers of what differs between the rows of one answer, and of what they share.
_OPTION, _MATCH = "answer", "answermatch"
_PLACE = ("attempt", "section", "q")


def one_row_per_answer(cells: Cells, who: list[int]) -> Cells:
    """With the options that were checked as the response, and all of them after the text."""
    at = {name: i for i, name in enumerate(cells.table.plain_header)}
    same = [*who, *(at[name] for name in _PLACE if name in at)]
    answer = cells.frame.groupby(same, sort=False, dropna=False, observed=True).ngroup()
    is_first = ~answer.duplicated().to_numpy()
    marks = pd.Series(cells[at["score"]].cat.codes)
    if (is_odd := marks != marks[is_first].to_numpy()[answer]).any():
        remedy = "Each row of an answer must have the question's score. Export it again."
        refuse(cells[at["score"]], is_odd, "two scores for one answer", remedy)

    option, match = (cells[at[name]].astype(object) for name in (_OPTION, _MATCH))
    state = cells[at[_MATCH]].str.casefold()
    is_option = state.isin(["checked", "unchecked"])
    # A typed answer is its row's match. An essay has no match, and neither has a skipped blank.
    is_essay = match.isna() & ~answer.duplicated(keep=False)
    response = option.where((state == "checked") | is_essay, match.mask(is_option))
    frame = cells.frame[is_first].copy()
    changed = {at[_OPTION]: _join(response, answer)}
    if "qtext" in at:
        texts = frame[at["qtext"]].astype(object).reset_index(drop=True)
        changed[at["qtext"]] = texts + (BEFORE_OPTIONS + _join(option[is_option], answer)).fillna(
            ""
        )
    if "bonus" in at and "outof" in at:  # its points are on top of the quiz's
        is_bonus = (frame[at["bonus"]].str.casefold() == "true").to_numpy()
        changed[at["outof"]] = frame[at["outof"]].astype(object).mask(is_bonus, "0")
    for i, column in changed.items():
        frame[i] = trimmed(column).array
    return Cells(cells.table, frame, cells.choices)


def _join(texts: pd.Series, answer: pd.Series) -> pd.Series:
    """Each answer's texts in one."""
    joined: list[str | None] = [None] * (answer.max() + 1)
    texts = texts.dropna()
    for number, text in zip(answer[texts.index].tolist(), texts.tolist(), strict=True):
        joined[number] = f"{joined[number]}; {text}" if joined[number] else text
    return pd.Series(joined, dtype=object)
