"""The scores of a long table, in which several columns may pass for them or for their maxima."""

from typing import Any

import numpy as np
import pandas as pd

from semgraph._core.cells import is_blank
from semgraph.io.attempts._cells import Cells
from semgraph.io.attempts._keys import NO_RESPONSE, are_right, match_key
from semgraph.io.attempts._names import USUAL
from semgraph.io.tables._table import Table
from semgraph.logs._scores import read_scores

_SCORE_NAMES = set(" ".join(USUAL["score"]).split())
#: So many rows show what kind of numbers a column holds.
_SAMPLE = 20_000
#: Scores may be shares if this many are above 0, and none is above 1 although its maximum is.
_ENOUGH_SCORES = 5


def rival_scores(table: Table, at: dict[str, int]) -> list[int]:
    return table.matching(_SCORE_NAMES, at.values())


def read_outcomes(cells: Cells, at: dict[str, int], rivals: list[int]) -> dict[str, Any]:
    """``score``, and where the table has them, ``max_score``, ``response`` and ``key``."""
    log: dict[str, Any] = {
        role: _texts(cells[at[role]]) for role in ("response", "key") if role in at
    }
    if "max_score" in at:
        log["max_score"] = read_scores(cells.respelt(cells[at["max_score"]]))
    if "score" in at:
        _check_is_the_score(cells, at, rivals)
        scores = cells.scores(at["score"], log.get("max_score", np.nan))
    else:
        maxima = log.setdefault("max_score", cells.choices.full_marks or 1.0)
        scores = maxima * _by_key(cells, at, log["response"], log.get("key"))
    if blanks := cells.choices.blanks:
        is_empty = is_blank(cells[at["score"]]) if "score" in at else np.zeros(len(scores), bool)
        is_skipped = is_empty
        if "response" in at:
            is_skipped = pd.isna(log["response"]) & (is_empty | (scores <= 0))
        scores = np.where(is_skipped, np.nan_to_num(scores) if blanks == "zero" else np.nan, scores)
    return log | {"score": scores}


def _texts(column: pd.Series) -> Any:
    texts = [None if text in NO_RESPONSE else text for text in column.cat.categories.tolist()]
    return pd.Series(texts).array.take(column.cat.codes.to_numpy(), allow_fill=True)


def _by_key(cells: Cells, at: dict[str, int], responses: Any, keys: Any) -> np.ndarray:
    """1 or 0 by the file's keys, or else the user's. A blank response is wrong."""
    if keys is None:
        activities = cells[at["activity"]].astype(object)
        keys = activities.map(match_key(cells.choices.key or {}, activities.unique().tolist()))
    responses, keys = np.asarray(responses, object), np.asarray(keys, object)
    right = np.where(pd.isna(responses) & pd.notna(keys), 0, are_right(responses, keys))
    codes = [str(code) for code in cells.choices.missing]
    return np.where(cells[at["response"]].isin(codes), np.nan, right)


def _check_is_the_score(cells: Cells, at: dict[str, int], rivals: list[int]) -> None:
    """Ask about a column that may hold a student's total or their year at school."""
    plain, score = cells.table.plain_header, at["score"]
    is_grade = plain[score] == "grade"
    if cells.choices.names["score"] or "student" not in at or not (rivals or is_grade):
        return
    sample = cells.rows(slice(_SAMPLE))

    def varies(position: int) -> bool:
        return sample[position].groupby(sample[at["student"]], observed=True).nunique().max() > 1

    if not varies(score):
        problem = "has one value for each student, so it may be their total or their year at school"
        others = [i for i in sample.frame if i not in at.values()] if is_grade else rivals
    else:
        problem = "may hold each attempt's score, but so may another"
        others = [
            i for i in rivals if plain[i] == "grade" and plain[score] in ("result", "outcome")
        ]
    if others := [i for i in others if varies(i) and np.isfinite(sample.numbers(i)).any()]:
        name, other = cells.headers([score, others[0]])
        raise ValueError(f"Column {name!r} {problem}. Pass score={other!r}, or score={name!r}.")


def is_own_maximum(cells: Cells, at: dict[str, int], rivals: list[int]) -> bool:
    """Whether the column of maxima is the score's. That of "points" is not that of "correct"."""
    plain = cells.table.plain_header

    def is_named_after(position: int) -> bool:
        return plain[position].removesuffix("s") in plain[at["max_score"]]

    if cells.choices.names["max_score"]:
        return True
    if not is_named_after(at["score"]) and any(map(is_named_after, rivals)):
        return False
    sample = cells.rows(slice(_SAMPLE))
    scores, maxima = sample.numbers(at["score"]), sample.numbers(at["max_score"])
    n_shares = np.count_nonzero((scores > 0) & (maxima > 1))
    is_points = is_named_after(at["score"]) and plain[at["score"]] != "score"
    if is_points or (scores > 1).any() or not n_shares:
        return True
    if "correct" in plain[at["score"]]:
        return False
    if rivals or n_shares >= _ENOUGH_SCORES:
        score, maximum = cells.headers([at["score"], at["max_score"]])
        raise ValueError(
            f"No score in {score!r} is above 1, although {maximum!r} is, so they may be shares. "
            f"Pass max_score=False if they are, or max_score={maximum!r} if they are points."
        )
    return True
