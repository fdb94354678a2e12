"""A log of attempts as the report counts it: shares of full marks, in order, without names."""

import warnings
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
import pandas as pd

from semgraph import DataWarning
from semgraph.logs import (
    Marks,
    ScoreScale,
    are_copies,
    number_by_id,
    read_known_stamps,
    stamps_as_floats,
)


@dataclass(frozen=True, eq=False)
class Gradebook:
    """The marked attempts. Students and questions are numbered in the order of the file.

    ``rows`` has the columns ``student``, ``question``, ``share``, ``maximum``, ``time``,
    ``is_first`` and ``is_latest``. The last two are among a student's attempts at one question.
    If there are retries, ``is_sitting`` says that a stamp stands for a sitting of a quiz.
    It has ``response`` and ``key`` if the log does.
    A share is the platform's, so a penalty is below 0 and a bonus above 1. ``right`` is the share
    between 0 and 1 that the models read. ``extra_credit`` has each student's points on questions
    that are out of 0.
    """

    rows: pd.DataFrame
    n_students: int
    n_questions: int
    extra_credit: np.ndarray

    @cached_property
    def first(self) -> pd.DataFrame:
        return self.rows[self.rows["is_first"]] if self.n_retries else self.rows

    @cached_property
    def tries(self) -> tuple[pd.DataFrame, pd.DataFrame]:
        """The rows of each student's first try and of their latest, as a platform totals them.

        Where a student sat a quiz several times, a sitting is taken whole or not at all.
        """
        if not self.n_retries:
            return self.rows, self.rows
        rows = self.rows
        sitting = rows.groupby(["student", "time"], dropna=False).ngroup()
        is_tidy = rows["is_sitting"].to_numpy()
        first, latest = (
            rows[np.where(is_tidy, rows[end].groupby(sitting).transform("all"), rows[end])]
            for end in ("is_first", "is_latest")
        )
        return first, latest

    @cached_property
    def n_retries(self) -> int:
        return len(self.rows) - int(self.rows["is_first"].sum())

    @cached_property
    def maxima(self) -> np.ndarray:
        """Each question's usual full marks, or NaN if it has no marked attempt."""
        return mean_by(self.first["question"], self.first["maximum"], self.n_questions)

    def as_marks(self, chance: np.ndarray, questions: np.ndarray) -> np.ndarray:
        """The shares that these chances of being right earn, with the penalties and bonuses."""
        penalty, bonus = self._beyond[:, questions]
        return chance * (1 + bonus) + (1 - chance) * penalty

    @cached_property
    def _beyond(self) -> np.ndarray:
        """Each question's mean penalty for a wrong answer, and its mean bonus for a right one."""
        question, share, right = (self.first[c].to_numpy() for c in ("question", "share", "right"))
        parts = [share.clip(max=0), (share - 1).clip(min=0), 1 - right, right]
        sums = np.array([np.bincount(question, part, self.n_questions) for part in parts])
        return sums[:2] / np.where(sums[2:] > 0, sums[2:], 1)

    def points(self, rows: pd.DataFrame) -> tuple[np.ndarray, np.ndarray]:
        """Each student's points in these rows, and the points on offer. NaN without a mark."""
        on_offer = np.bincount(rows["student"], rows["maximum"], self.n_students)
        earned = np.bincount(rows["student"], rows["share"] * rows["maximum"], self.n_students)
        blank = np.where(on_offer > 0, 0, np.nan)
        return earned + self.extra_credit + blank, on_offer + blank

    def totals(self, rows: pd.DataFrame) -> np.ndarray:
        return np.divide(*self.points(rows))

    def without(self, questions: np.ndarray) -> Self:
        return replace(self, rows=self.rows[~self.rows["question"].isin(questions)])


@dataclass(frozen=True, eq=False)
class MarkedLog:
    """The marks, with what their numbers stand for. ``student`` and ``question`` cover all rows.

    ``oddities`` counts what was left out, unusual or assumed, for the page to own up to.
    """

    marks: Gradebook
    oddities: dict[str, int]
    student: np.ndarray
    question: np.ndarray
    student_ids: np.ndarray
    question_ids: np.ndarray
    dates: list[pd.Timestamp]


def read_log(attempts: pd.DataFrame) -> MarkedLog:
    _check_columns(attempts)
    student, student_ids = number_by_id(attempts["student"], "student")
    question, question_ids = number_by_id(attempts["activity"], "activity")
    activities = pd.Categorical.from_codes(question, question_ids)  # quicker to look up than texts
    marks = Marks.read(attempts["score"], student, activities, attempts.get("max_score"))
    scale = ScoreScale.fit(marks)
    share = scale.shares(marks)
    is_marked = ~np.isnan(share)
    if not is_marked.any():
        raise ValueError(
            f"None of the {len(attempts)} attempts has a score, so there is nothing to report. "
            "Export the results again once some attempts are finished and marked."
        )
    # An attempt may lack its stamp, as one in progress does, and then counts as the latest.
    stamps = _read_stamps(attempts, student, question)
    time = np.zeros(len(attempts)) if stamps is None else stamps_as_floats(stamps)
    maximum = scale.maxima_of(marks.activities, marks.maxima)
    columns = {"student": student, "question": question, "share": share, "right": share.clip(0, 1)}
    columns |= {name: attempts[name].array for name in ("response", "key") if name in attempts}
    rows = pd.DataFrame({**columns, "maximum": maximum, "time": time}, copy=False)

    n_unfinished, n_unfinished_rows = _count_unfinished(rows, np.isnan(marks.scores))
    oddities = {
        "n_unfinished": n_unfinished,
        "n_blank": int(np.isnan(marks.scores).sum()) - n_unfinished_rows,
        "n_penalties": int((share < 0).sum()),
        "n_bonuses": int((marks.scores > maximum).sum()),
        "has_assumed_maxima": not scale.is_stated,
    }
    extra = rows.assign(points=marks.scores)[maximum == 0].groupby(["student", "question"]).max()
    credit = extra["points"].groupby("student").sum().reindex(range(len(student_ids)), fill_value=0)
    ordered = _mark_order(rows[is_marked], stamps)
    if not ordered["is_first"].all():
        ordered = ordered.assign(is_sitting=_are_sittings(rows))
    book = Gradebook(ordered, len(student_ids), len(question_ids), credit.to_numpy(float))
    return MarkedLog(book, oddities, student, question, student_ids, question_ids, _dates(stamps))


def mean_by(
    group: pd.Series, values: pd.Series, n_groups: int, weights: pd.Series | None = None
) -> np.ndarray:
    """The mean of each numbered group, or NaN if it is empty."""
    sizes = np.bincount(group, weights, n_groups)
    weighted = values if weights is None else values.to_numpy() * weights.to_numpy()
    totals = np.bincount(group, weighted, n_groups)
    return totals / np.where(sizes > 0, sizes, np.nan)


def rows_by(table: pd.DataFrame, column: str) -> dict[int, list[tuple]]:
    """The table's rows for a template, by their number in one column."""
    found: dict[int, list[tuple]] = {}
    for number, row in zip(table[column], table.itertuples(), strict=True):
        found.setdefault(number, []).append(row)
    return found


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


def _read_stamps(
    attempts: pd.DataFrame, student: np.ndarray, question: np.ndarray
) -> pd.Series | None:
    """Stamps that cannot be read are an error only if there are retries to put in order."""
    try:
        return read_known_stamps(attempts["timestamp"]) if "timestamp" in attempts else None
    except ValueError as error:
        if pd.MultiIndex.from_arrays([student, question]).has_duplicates:
            raise
        warnings.warn(f"The report goes without dates. {error}", DataWarning, stacklevel=4)
        return None


def _count_unfinished(rows: pd.DataFrame, is_blank: np.ndarray) -> tuple[int, int]:
    """The sittings of several questions in which none has a score, and their rows."""
    theirs = np.isin(rows["student"], rows["student"][is_blank])
    sitting = [rows["student"].to_numpy()[theirs], rows["time"].to_numpy()[theirs]]
    sittings = pd.Series(is_blank[theirs]).groupby(sitting, dropna=False).agg(["all", "size"])
    sizes = sittings["size"][sittings["all"] & (sittings["size"] > 1)]
    return len(sizes), int(sizes.sum())


def _are_sittings(rows: pd.DataFrame) -> pd.Series:
    """Whether each of a row's student's stamps is on equally many questions, all different."""
    questions = rows.groupby(["student", "time"], dropna=False)["question"]
    size = questions.transform("size")
    size = size.where(size == questions.transform("nunique"), 0).groupby(rows["student"])
    return (size.transform("min") == size.transform("max")) & (size.transform("min") > 1)


def _mark_order(rows: pd.DataFrame, stamps: pd.Series | None) -> pd.DataFrame:
    """Without the copies of an attempt, and with each student's first and latest tries marked."""
    pair = rows["student"] * (rows["question"].max() + 1) + rows["question"]
    if np.diff(np.sort(pair)).all():  # sorting is several times as fast as hashing here
        return rows.assign(is_first=True, is_latest=True)
    if stamps is not None:
        student, question, share = (rows[c].to_numpy() for c in ("student", "question", "share"))
        rows = rows[~are_copies(student, question, share, stamps.iloc[rows.index])]
    pair = pair[rows.sort_values("time", kind="stable").index]
    return rows.assign(is_first=~pair.duplicated(), is_latest=~pair.duplicated(keep="last"))


def _dates(stamps: pd.Series | None) -> list[pd.Timestamp]:
    """The first and the last day, or the only one. A counter has none."""
    if stamps is None or stamps.dtype.kind != "M":
        return []
    return sorted({stamps.min().normalize(), stamps.max().normalize()})
