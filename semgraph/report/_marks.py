"""A log of attempts as the report counts it: shares of full marks, in order, without names."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
import pandas as pd

from semgraph._core.ids import check_ids
from semgraph._core.state import immutable
from semgraph.logs._maxima import find_codes, learn_maxima
from semgraph.logs._values import read_scores, read_stamps, stamps_as_floats

#: Bonus marks do not go past this multiple of full marks, either way. Codes such as 999 do.
_LARGEST_BONUS = 2


@dataclass(frozen=True)
class Oddities:
    """Counts of what was left out or changed, for the page to own up to."""

    n_unfinished: int
    n_blank: int
    n_codes: int
    n_clipped: int
    has_guessed_maxima: bool


@immutable
class Gradebook:
    """The marked attempts. Students and questions are numbered in the order of the file.

    ``rows`` has the columns ``student``, ``question``, ``share``, ``maximum``, ``time``,
    ``is_first`` and ``is_latest``. The last two are among a student's attempts at one question.
    """

    rows: pd.DataFrame
    n_students: int
    n_questions: int

    @cached_property
    def first(self) -> pd.DataFrame:
        return self.rows[self.rows["is_first"]] if self.n_retries else self.rows

    @property
    def latest(self) -> pd.DataFrame:
        return self.rows[self.rows["is_latest"]] if self.n_retries else self.rows

    @cached_property
    def n_retries(self) -> int:
        return len(self.rows) - int(self.rows["is_first"].sum())

    @cached_property
    def maxima(self) -> np.ndarray:
        """Each question's usual full marks, or NaN if it has no marked attempt."""
        return mean_by(self.first["question"], self.first["maximum"], self.n_questions)

    def totals(self, rows: pd.DataFrame) -> np.ndarray:
        """Each student's points in these rows, as a share of the points on offer."""
        return mean_by(rows["student"], rows["share"], self.n_students, rows["maximum"])

    def without(self, questions: np.ndarray) -> Self:
        return replace(self, rows=self.rows[~self.rows["question"].isin(questions)])


@immutable
class MarkedLog:
    """The marks, with what their numbers stand for. ``student`` and ``question`` cover all rows."""

    marks: Gradebook
    oddities: Oddities
    student: np.ndarray
    question: np.ndarray
    student_ids: np.ndarray
    question_ids: np.ndarray
    dates: list[pd.Timestamp]


def read_log(attempts: pd.DataFrame) -> MarkedLog:
    _check_columns(attempts)
    student, student_ids = _number(attempts["student"])
    question, question_ids = _number(attempts["activity"])
    points = read_scores(attempts["score"])
    maximum, is_code = _find_maxima(attempts, points, question)
    share = np.where(is_code, np.nan, points) / np.where(maximum > 0, maximum, np.nan)
    is_marked = ~np.isnan(share)
    if not is_marked.any():
        raise ValueError(
            f"None of the {len(attempts)} attempts has a score, so there is nothing to report. "
            "Export the results again once some attempts are finished and marked."
        )
    stamps = _read_known_stamps(attempts)
    time = np.zeros(len(attempts)) if stamps is None else stamps_as_floats(stamps)
    columns = {"student": student, "question": question, "share": share.clip(0, 1)}
    rows = pd.DataFrame({**columns, "maximum": maximum, "time": time}, copy=False)

    n_unfinished, n_unfinished_rows = _count_unfinished(rows, np.isnan(points))
    oddities = Oddities(
        n_unfinished=n_unfinished,
        n_blank=int((~is_marked & ~is_code).sum()) - n_unfinished_rows,
        n_codes=int(is_code.sum()),
        n_clipped=int(((share < 0) | (share > 1)).sum()),
        has_guessed_maxima="max_score" not in attempts and bool((maximum != 1).any()),
    )
    marks = Gradebook(_mark_order(rows[is_marked]), len(student_ids), len(question_ids))
    return MarkedLog(marks, oddities, student, question, student_ids, question_ids, _dates(stamps))


def mean_by(
    group: pd.Series, values: pd.Series, n_groups: int, weights: pd.Series | None = None
) -> np.ndarray:
    """The mean of each numbered group, or NaN if it is empty."""
    sizes = np.bincount(group, weights, n_groups)
    weighted = values if weights is None else values.to_numpy() * weights.to_numpy()
    totals = np.bincount(group, weighted, n_groups)
    return totals / np.where(sizes > 0, sizes, np.nan)


def _check_columns(attempts: pd.DataFrame) -> None:
    if not isinstance(attempts, pd.DataFrame):
        raise TypeError(
            f"attempts must be a DataFrame; got {attempts!r:.60}. To read a file, pass "
            "semgraph.io.read_attempts(path)."
        )
    if missing := [name for name in ("student", "activity", "score") if name not in attempts]:
        raise ValueError(
            f"attempts lacks the columns {missing}; it has {list(attempts.columns)}. Rename them, "
            "or read the file with semgraph.io.read_attempts."
        )


def _number(column: pd.Series) -> tuple[np.ndarray, np.ndarray]:
    """A number for each row's id, and the distinct ids as text, so that 7 and "7" are one."""
    codes, distinct = pd.factorize(column, use_na_sentinel=False)
    if distinct.hasnans:
        check_ids(column, str(column.name))  # for its error, which names the row
    merged, ids = pd.factorize(check_ids(distinct, str(column.name)).astype(str).astype(object))
    return merged[codes], ids


def _find_maxima(
    attempts: pd.DataFrame, points: np.ndarray, question: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Each row's full marks, as stated or else as learnt, and whether its score is only a code."""
    if "max_score" not in attempts:
        is_code = np.isin(points, find_codes(points, question))
        if not (points[~is_code] > 1).any():
            return np.ones(len(points)), is_code
        learnt = learn_maxima(np.where(is_code, np.nan, points), question, question.max() + 1)
        return learnt[question], is_code
    maximum = pd.Series(read_scores(attempts["max_score"]))
    if maximum.hasnans:
        stated = maximum.groupby(question).transform("max")
        best = pd.Series(points).groupby(question).transform("max")
        maximum = maximum.fillna(stated).fillna(best.clip(lower=1))
    return maximum.to_numpy(), np.abs(points) > _LARGEST_BONUS * maximum.where(maximum > 0)


def _read_known_stamps(attempts: pd.DataFrame) -> pd.Series | None:
    """An attempt may lack its stamp, as one in progress does, and then counts as the latest."""
    if "timestamp" not in attempts or attempts["timestamp"].isna().all():
        return None
    column = attempts["timestamp"].reset_index(drop=True)
    return read_stamps(column.dropna()).reindex(column.index)


def _count_unfinished(rows: pd.DataFrame, is_blank: np.ndarray) -> tuple[int, int]:
    """The sittings of several questions in which none has a score, and their rows."""
    theirs = np.isin(rows["student"], rows["student"][is_blank])
    sitting = [rows["student"].to_numpy()[theirs], rows["time"].to_numpy()[theirs]]
    sittings = pd.Series(is_blank[theirs]).groupby(sitting, dropna=False).agg(["all", "size"])
    sizes = sittings["size"][sittings["all"] & (sittings["size"] > 1)]
    return len(sizes), int(sizes.sum())


def _mark_order(rows: pd.DataFrame) -> pd.DataFrame:
    pair = rows["student"] * (rows["question"].max() + 1) + rows["question"]
    if np.diff(np.sort(pair)).all():  # sorting is several times as fast as hashing here
        return rows.assign(is_first=True, is_latest=True)
    pair = pair.iloc[np.argsort(rows["time"].to_numpy(), kind="stable")]
    return rows.assign(is_first=~pair.duplicated(), is_latest=~pair.duplicated(keep="last"))


def _dates(stamps: pd.Series | None) -> list[pd.Timestamp]:
    """The first and the last day, or the only one. A counter has none."""
    if stamps is None or stamps.dtype.kind != "M":
        return []
    return sorted({stamps.min().normalize(), stamps.max().normalize()})
