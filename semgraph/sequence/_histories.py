"""From a log of attempts to rows that each carry the attempts before them."""

import gc
import warnings
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from semgraph._core.columns import READERS, is_blank, read_stamps, stamps_as_floats
from semgraph._core.ids import check_ids, check_spellings, id_keys, match_columns
from semgraph._core.parameters import check_count

MAX_HISTORY = 1_000_000


@dataclass(eq=False, repr=False, slots=True)
class Store:
    """One student's attempts in order. ``values`` has the columns time, score and seconds."""

    activities: np.ndarray
    values: np.ndarray
    window: int | None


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
            ``seconds``, oldest first.
        """
        shown = slice(self._stop - len(self), self._stop)
        frame = pd.DataFrame(self._store.values[shown].copy(), columns=["time", "score", "seconds"])
        frame.insert(0, "activity", self._store.activities[shown].copy())
        return frame


def make_histories(
    log: Any,
    *,
    student: str = "student",
    activity: str = "activity",
    time: str | None = "timestamp",
    score: str | None = "score",
    seconds: str | None = "seconds",
    window: int | None = None,
    time_format: str | None = None,
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Give each attempt in a log the student's earlier attempts.

    No row is dropped. A row whose targets are all blank is a question to predict: it enters
    no history and no loss, and if its stamp is blank too, it comes after all the student's
    attempts. Attempts with equal stamps do not see each other.

    Parameters
    ----------
    log : pandas or polars DataFrame
        One row an attempt, in any order if it has stamps.
    student, activity : str
        The columns of ids: strings or whole numbers.
    time : str or None, default="timestamp"
        The column of stamps: numbers, datetimes or date strings. With ``None``, each student's
        rows are taken to be in order.
    score : str or None, default="score"
        The column of scores: booleans, or numbers on any scale. It may have blanks.
    seconds : str or None, default="seconds"
        The column of durations: seconds or timedeltas. It may have blanks.
    window : int, default=None
        Show only this many of the latest attempts. The paper uses 10.
    time_format : str, default=None
        A ``strptime`` format for date strings, needed where day and month are ambiguous.

    Returns
    -------
    X : DataFrame
        ``student``, ``activity``, ``time`` and ``history``, with the log's index and order.
    y : DataFrame
        ``score``, then ``seconds``, leaving out one that is ``None``.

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
    >>> X, y = make_histories(log, seconds=None)
    >>> [len(history) for history in X["history"]]
    [1, 0, 0]
    """
    if window is not None:
        check_count("window", window)
    if score is None and seconds is None:
        raise ValueError("score and seconds cannot both be None: there would be no outcome.")
    names = {
        "student": student,
        "activity": activity,
        "time": time,
        "score": score,
        "seconds": seconds,
    }
    columns = {role: _column(log, role, name) for role, name in names.items() if name is not None}
    index = columns["student"].index
    students = _read_ids(columns["student"])
    activities = _read_ids(columns["activity"])
    who, _ = pd.factorize(id_keys(students))
    if (sizes := np.bincount(who)).max() > MAX_HISTORY:
        raise ValueError(
            f"The student {students[who == sizes.argmax()][:1].tolist()[0]!r} has {sizes.max():,} "
            f"rows, and the limit is {MAX_HISTORY:,}. Is student={student!r} the right column?"
        )
    y = pd.DataFrame(
        {role: read(columns[role]) for role, read in READERS.items() if role in columns}, index
    )
    if time is None:
        stamps = pd.Series(who).groupby(who).cumcount()
        when = stamps.to_numpy()
    else:
        stamps, when = _read_times(
            columns["time"], time_format, who, y.isna().all(axis=1).to_numpy()
        )
    values = np.column_stack([stamps_as_floats(stamps), y.reindex(columns=list(READERS))])
    histories = _link(who, when, activities, values, window)
    X = {"student": students, "activity": activities, "time": stamps.array, "history": histories}
    return pd.DataFrame(X, index), y


def _column(log: Any, role: str, name: str) -> pd.Series:
    if not hasattr(log, "columns") or not hasattr(log, "shape"):
        raise TypeError(f"log must be a pandas or polars DataFrame; got {type(log).__name__}.")
    if (count := len(matches := match_columns(log, name))) != 1:
        optional = "" if role in ("student", "activity") else f", or {role}=None if there is none"
        raise ValueError(
            f"The log has {count or 'no'} columns named {name!r}; its columns are "
            f"{list(log.columns)}. Pass {role}= with the right name{optional}."
        )
    if not len(log):
        raise ValueError("The log has no rows.")
    column = log[matches[0]]
    return column if isinstance(column, pd.Series) else pd.Series(column.to_numpy(), name=name)


def _read_ids(column: pd.Series) -> np.ndarray:
    ids = check_ids(column, f"Column {column.name!r}")
    if ids.dtype == object:
        check_spellings(pd.unique(ids).tolist(), f"column {column.name!r}")
    return ids


def _read_times(
    column: pd.Series, time_format: str | None, who: np.ndarray, is_question: np.ndarray
) -> tuple[pd.Series, np.ndarray]:
    """The stamps and their ranks. A question without one follows its student's last attempt."""
    blank = is_blank(column)
    is_next = blank & is_question & ~blank.all()
    if is_next.any():
        column = column.mask(is_next, column.iloc[blank.argmin()])
    stamps = read_stamps(column, time_format)
    when = np.where(is_next, len(stamps), pd.factorize(stamps, sort=True)[0])
    if is_next.any():
        stamps = stamps.mask(
            is_next, stamps.mask(is_next, stamps.min()).groupby(who).transform("max")
        )
    attempts = (who * len(who) + when)[~is_question]
    if (n_tied := len(attempts) - len(pd.unique(attempts))) > max(20, len(attempts) / 2):
        warnings.warn(
            f"{n_tied} of {len(attempts)} attempts share a stamp with another of their student's, "
            "and will not see each other. If the rows are in order, pass time=None.",
            stacklevel=3,
        )
    return stamps, when


def _link(
    who: np.ndarray,
    when: np.ndarray,
    activities: np.ndarray,
    values: np.ndarray,
    window: int | None,
) -> np.ndarray:
    """A `History` a row, from students and moments that are numbered from zero."""
    moments = who * (when.max() + 1) + when
    order = np.argsort(moments)
    # Equal stamps are ordered by content, so that the log's row order changes nothing.
    is_tied = pd.Index(moments[order]).duplicated(keep=False)
    tied = np.sort(order[is_tied])
    content = [values[tied, 2], values[tied, 1], id_keys(activities[tied])]
    order[is_tied] = tied[np.lexsort([*content, moments[tied]])]
    order = order[~np.isnan(values[:, 1:]).all(axis=1)[order]]
    starts = np.searchsorted(who[order], np.arange(who.max() + 2))
    stores = [
        Store(activities[rows], values[rows], window) for rows in np.split(order, starts[1:-1])
    ]
    stops = np.searchsorted(moments[order], moments) - starts[who]
    owns = np.full(len(who), -1)
    owns[order] = np.arange(len(order)) - starts[who[order]]
    handles = map(History, (stores[i] for i in who.tolist()), stops.tolist(), owns.tolist())
    # So many new objects would set off full collections, which take several times as long.
    was_collecting = gc.isenabled()
    gc.disable()
    try:
        return np.fromiter(handles, object, len(who))
    finally:
        if was_collecting:
            gc.enable()
