"""From a log of attempts to rows that each carry the attempts before them."""

import gc
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import pairwise
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd

from semgraph._core.ids import distinct_ids
from semgraph._core.parameters import check_count, check_option
from semgraph.logs._columns import find_columns, read_durations, read_ids, read_skills
from semgraph.logs._copies import REPEATS, Attempts, Copies, check_repeats, find_copies
from semgraph.logs._scores import Marks
from semgraph.logs._stamps import stamps_as_floats
from semgraph.logs._timeline import in_row_order, read_timeline, unordered

MAX_HISTORY = 1_000_000
#: The outcomes of an attempt, in the order of their columns everywhere.
OUTCOMES = ["score", "seconds"]


@dataclass(eq=False, repr=False)
class Store:
    """One student's attempts in order. ``values`` has the columns time, score and seconds.

    ``extras`` has those of two more columns that the log has: ``max_score``, which is NaN if it is
    unknown, and ``skill``, which holds tuples.
    """

    activities: np.ndarray
    values: np.ndarray
    window: int | None
    extras: dict[str, np.ndarray]

    def part(self, attempts: slice) -> "Store":
        extras = {name: column[attempts] for name, column in self.extras.items()}
        return Store(self.activities[attempts], self.values[attempts], self.window, extras)


class History:
    """The attempts that a student made strictly before one row.

    It is a handle on a store that all the student's rows share, so a table of histories stays
    as small as the log however it is split or pickled. :func:`make_histories` makes them.

    Examples
    --------
    >>> from semgraph import datasets, make_histories
    >>> X, y = make_histories(datasets.make_student_log().log)
    >>> X["history"][3]
    History(3 attempts)
    >>> list(X["history"][3].to_frame())
    ['activity', 'time', 'score', 'seconds']
    """

    __slots__ = ("_own", "_stop", "_store")

    def __init__(self, store: Store, stop: int, own: int) -> None:
        # `own` is the place of the row's own attempt in the store, or -1 if it has no outcome.
        self._store, self._stop, self._own = store, stop, own

    def __len__(self) -> int:
        return min(self._stop, self._store.window or self._stop)

    def __repr__(self) -> str:
        return f"History({len(self)} attempts)"

    def __reduce__(self) -> tuple[Any, ...]:
        return History, (self._store, self._stop, self._own)

    def to_frame(self) -> pd.DataFrame:
        """List the attempts.

        Returns
        -------
        attempts : DataFrame
            ``activity``, ``time`` (datetimes as seconds since 1970), ``score`` and
            ``seconds``, oldest first, and ``max_score`` and ``skill`` if the log has them.
        """
        shown = slice(self._stop - len(self), self._stop)
        frame = pd.DataFrame(self._store.values[shown].copy(), columns=["time", "score", "seconds"])
        frame.insert(0, "activity", self._store.activities[shown].copy())
        for name, column in self._store.extras.items():
            frame[name] = column[shown].copy()
        return frame


def make_histories(
    log: Any,
    *,
    student: str | None = "student",
    activity: str = "activity",
    time: str | None = "auto",
    score: str | None = "score",
    seconds: str | None = "auto",
    max_score: str | float | None = "auto",
    skill: str | None = "auto",
    missing: Iterable[Any] = (),
    seconds_unit: str | None = None,
    time_format: str | None = None,
    repeats: str = "auto",
    window: int | None = None,
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Give each attempt in a log the student's earlier attempts.

    No row is dropped. A row whose outcomes are all blank is a row to predict: it enters no
    history and no loss, and if its stamp is blank too, it comes after all the student's
    attempts. Attempts with equal stamps do not see each other. Nor do copies of one attempt,
    which later histories count once. :doc:`/logs` lists what each column may hold.

    Parameters
    ----------
    log : pandas or polars DataFrame
        One row per attempt, in any order if it has stamps.
    student : str or None, default="student"
        The column of students' ids: strings or whole numbers. With ``None``, the log is one
        student's, whose id is 0.
    activity : str, default="activity"
        The column of activities' ids.
    time : str or None, default="auto"
        The column of stamps: numbers, datetimes or date strings. ``"auto"`` is the column
        ``timestamp``; a log without it has no order, so no attempt sees another. With ``None``,
        each student's rows are taken to be in order.
    score : str or None, default="score"
        The column of scores: numbers on any scale, booleans, or words such as "correct". It may
        have blanks. Every number is a mark, penalties and bonuses included.
    seconds : str or None, default="auto"
        The column of durations: numbers, timedeltas or strings such as ``"7 mins 43 secs"``. It
        may have blanks. ``"auto"`` is the column ``seconds``, if the log has one.
    max_score : str, float or None, default="auto"
        Full marks, as a column or as one number for every row. ``"auto"`` is the column
        ``max_score``, if the log has one.
    skill : str or None, default="auto"
        The column of skills, with a name or a list of names in each cell. ``"auto"`` is the
        column ``skill``, if the log has one.
    missing : list, default=()
        The values in ``score`` that mean "no score", such as ``[999]``. They become blanks.
    seconds_unit : {"s", "ms", "us", "ns", "min", "h"}, default=None
        The unit of durations that are plain numbers. ``None`` means seconds, with a warning if
        they look like milliseconds.
    time_format : str, default=None
        A ``strptime`` format for date strings, needed where the order of day, month and year is
        ambiguous. ``"number"`` takes the stamps as plain numbers, whatever they look like.
    repeats : {"auto", "copies", "retries", "all"}, default="auto"
        How to read a student's rows at one activity. Rows less than a second apart, and rows
        that list it under several skills, never see each other. ``"auto"`` takes the
        rest as retries, but asks if they agree as copies do. ``"retries"`` does not ask.
        ``"copies"`` also takes as copies the rows that come back to back or within five seconds,
        and ``"all"`` takes every repeat as one.
    window : int, default=None
        Show only this many of the latest attempts. The paper uses 10.

    Returns
    -------
    X : DataFrame
        ``student``, ``activity``, ``time`` and ``history``, with the log's index and order.
        ``max_score`` and ``skill`` (tuples) follow if the log has them.
    y : DataFrame
        ``score``, then ``seconds`` (in seconds), leaving out one that the log lacks.

    Examples
    --------
    >>> import pandas as pd
    >>> from semgraph import make_histories
    >>> log = pd.DataFrame(
    ...     {
    ...         "student": ["s1", "s2", "s1"],
    ...         "activity": ["fractions", "fractions", "ratios"],
    ...         "timestamp": ["2026-03-02", "2026-03-01", "2026-03-01"],
    ...         "score": [True, False, True],
    ...     }
    ... )
    >>> X, y = make_histories(log)
    >>> [len(history) for history in X["history"]]
    [1, 0, 0]
    """
    if window is not None:
        check_count("window", window)
    check_option("repeats", repeats, REPEATS)
    if not isinstance(max_score, str | Real | None):
        raise TypeError(f"max_score must be a column's name or a number; got {max_score!r:.60}.")
    columns = find_columns(
        log,
        student=student,
        activity=activity,
        time=time,
        score=score,
        seconds=seconds,
        max_score=max_score if isinstance(max_score, str) else None,
        skill=skill,
    )
    index = columns["activity"].index
    students = np.zeros(len(index), np.int64) if student is None else read_ids(columns["student"])
    activities = read_ids(columns["activity"])
    who = _number_students(students)
    outcomes, maxima = {}, None
    if "score" in columns:
        full_marks = max_score if isinstance(max_score, Real) else columns.get("max_score")
        marks = Marks.read(columns["score"], who, activities, full_marks, missing)
        outcomes["score"] = marks.scores
        if marks.maxima is not None:  # a question that is worth nothing is modelled by its scores
            maxima = np.where(marks.maxima == 0, np.nan, marks.maxima)
    if "seconds" in columns:
        outcomes["seconds"] = read_durations(columns["seconds"], seconds_unit)
    if not outcomes:
        raise ValueError("The log needs an outcome: name a column with score= or seconds=.")
    y = pd.DataFrame(outcomes, index)
    has_outcome = y.notna().any(axis=1).to_numpy()
    skills = read_skills(columns["skill"]) if "skill" in columns else None

    if time is None:
        timeline = in_row_order(who)
    elif "time" in columns:
        timeline = read_timeline(columns["time"], time_format, who, has_outcome)
    else:
        timeline = unordered(log, who, has_outcome)
    values = np.column_stack([stamps_as_floats(timeline.stamps), y.reindex(columns=OUTCOMES)])
    attempts = Attempts.sort(
        who, activities, skills.codes if skills else None, values[:, 1:], timeline
    )
    order, copies = attempts.rows, find_copies(attempts, repeats)
    if repeats == "auto":
        check_repeats(attempts, copies)
    del attempts
    stored, stop, own, leader, original = _lay_out(timeline.moments, order, copies)
    stamps = timeline.stamps.array[leader]
    if time is None:  # Count attempts, so that the copies leave no trace.
        stamps = _count_attempts(who, leader)
        values[:, 0] = stamps

    extras = {} if maxima is None else {"max_score": maxima}
    kept = {name: column[stored] for name, column in extras.items()}
    if skills is not None:
        extras["skill"], kept["skill"] = skills.pooled(leader), skills.pooled(original)[stored]
    everyone = Store(activities[stored], values[stored], window, kept)
    histories = _make_handles(who, stored, stop, own, everyone)
    X = {"student": students, "activity": activities, "time": stamps, "history": histories}
    return pd.DataFrame(X | extras, index, copy=False), y


def _number_students(students: np.ndarray) -> np.ndarray:
    who = distinct_ids(students)[1]
    if (sizes := np.bincount(who)).max() > MAX_HISTORY:
        raise ValueError(
            f"The student {students[who == sizes.argmax()][:1].tolist()[0]!r} has {sizes.max():,} "
            f"rows, and the limit is {MAX_HISTORY:,}. Does student= name the right column?"
        )
    return who


def _lay_out(moments: np.ndarray, order: np.ndarray, copies: Copies) -> tuple[np.ndarray, ...]:
    """Where a log's rows go in the stores, which lie end to end.

    ``stored`` lists the rows that are kept there. Each row sees the first ``stop`` of them and is
    number ``own``, or -1. ``leader`` and ``original`` are as in ``Copies``.
    """
    is_stored = copies.original == np.arange(len(order))
    stored = order[is_stored]
    leader, original = np.arange(len(moments)), np.arange(len(moments))
    leader[order], original[order] = order[copies.leader], order[copies.original]
    own = np.full(len(moments), -1)
    own[order] = (is_stored.cumsum() - 1)[copies.original]
    # Searching is several times faster for keys that are in order.
    rows = np.concatenate([order, np.flatnonzero(own < 0)])
    stop = np.empty_like(own)
    stop[rows] = np.searchsorted(moments[stored], moments[leader[rows]])
    return stored, stop, own, leader, original


def _count_attempts(who: np.ndarray, leader: np.ndarray) -> np.ndarray:
    """How many of its student's rows precede each row, taking a row and its copies as one."""
    is_counted = pd.Series(leader == np.arange(len(leader)))
    return is_counted.groupby(who).cumsum().to_numpy()[leader] - 1


def _make_handles(
    who: np.ndarray, stored: np.ndarray, stop: np.ndarray, own: np.ndarray, everyone: Store
) -> np.ndarray:
    """A `History` for each row, on its student's part of a store of all the attempts."""
    starts = np.searchsorted(who[stored], np.arange(who.max() + 2))
    parts = (everyone.part(slice(*ends)) for ends in pairwise(starts.tolist()))
    # Handles share their integers, which would otherwise take more memory than they do.
    numbers = np.append(np.arange(np.diff(starts).max() + 1), -1).astype(object)
    stops = numbers[stop - starts[who]]
    owns = numbers[np.maximum(own - starts[who], -1)]
    # So many new objects would set off full collections, which take several times as long.
    was_collecting = gc.isenabled()
    gc.disable()
    try:
        stores = np.fromiter(parts, object)[who]
        return np.fromiter(map(History, stores, stops, owns), object, len(who))
    finally:
        if was_collecting:
            gc.enable()
