"""Histories as flat arrays, in which rows of one student share their attempts."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Any, Self

import numpy as np
import pandas as pd

from semgraph._core.arrays import ranges
from semgraph._core.exceptions import warn
from semgraph._core.ids import check_ids, id_keys
from semgraph._core.state import immutable
from semgraph.graph._catalogue import Catalogue
from semgraph.logs._scale import ScoreScale
from semgraph.logs._scores import Marks
from semgraph.logs._stamps import stamps_as_floats
from semgraph.sequence.histories._history import History, Store

N_FOLDS = 10
_STEPS_A_BLOCK = 32_768
#: Each row past a window needs a sequence of its own, so a wide window multiplies the log.
#: It may make this many steps, or any number if that is at most this many a row.
MAX_STEPS, MAX_STEPS_A_ROW = 20_000_000, 32
_NO_WINDOW = 2**40


@immutable
class Queries:
    """Rows of ``X``. Each sees the attempts ``start:stop`` and is the attempt ``own``, or -1.

    Its student's attempts begin at ``earliest``, and it shows at most ``window`` of them.
    ``max_scores`` and ``skills`` are None unless the log has them.
    """

    student: np.ndarray
    activity: np.ndarray
    time: np.ndarray
    start: np.ndarray
    stop: np.ndarray
    own: np.ndarray
    earliest: np.ndarray
    window: np.ndarray
    fold: np.ndarray
    max_scores: np.ndarray | None
    skills: np.ndarray | None

    def __len__(self) -> int:
        return len(self.student)

    def __getitem__(self, which: Any) -> Self:
        return replace(self, **{k: v[which] for k, v in vars(self).items() if v is not None})

    def asking(self, which: Any, activities: np.ndarray) -> Self:
        """Some of the rows, about other activities."""
        rows = replace(self, max_scores=None, skills=None)[which]
        return replace(rows, activity=np.broadcast_to(activities, len(rows)))

    def marks(self, scores: np.ndarray) -> Marks:
        return Marks(scores, self.activity, self.max_scores)

    def is_copy(self) -> np.ndarray:
        """Which rows are the same attempt as an earlier row, as when a log has a row per skill."""
        return pd.Index(self.own).duplicated() & (self.own >= 0)

    def counted(self, outcomes: np.ndarray) -> np.ndarray:
        """The rows' ``outcomes``, but blank for a copy, so that each attempt counts once."""
        return np.where(self.is_copy()[:, None], np.nan, outcomes)

    def sharing(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """How rows share sequences: a row of each, each row's sequence, and their lengths."""
        _, leader, sequence = np.unique(
            self.start * N_FOLDS + self.fold, return_index=True, return_inverse=True
        )
        lengths = np.zeros(len(leader), np.int64)
        np.maximum.at(lengths, sequence, self.stop - self.start)
        return leader, sequence, lengths

    def blocks(self, n_steps: int | None = None) -> list[np.ndarray]:
        """The rows' positions, in blocks of whole sequences that take little memory."""
        _, sequence, lengths = self.sharing()
        block = (lengths.cumsum() // (n_steps or _STEPS_A_BLOCK))[sequence]
        order = np.argsort(block, kind="stable")
        return np.split(order, np.flatnonzero(np.diff(block[order])) + 1)


@immutable
class Log:
    """The rows of ``X``, and their students' attempts end to end.

    ``values`` has the columns time, score and seconds. ``extras`` are as in `Store`.
    """

    rows: Queries
    activities: np.ndarray
    values: np.ndarray
    extras: dict[str, np.ndarray]

    @classmethod
    def read(cls, X: Any) -> Self:
        needed = ["student", "activity", "time", "history"]
        if not isinstance(X, pd.DataFrame) or not set(needed) <= set(X):
            raise TypeError(
                f"X must be rows of the first table from make_histories, with the columns {needed}."
            )
        handles = X["history"].tolist()
        if not handles or set(map(type, handles)) != {History}:
            raise ValueError("X must have rows, each with a history from make_histories.")
        stores = {id(handle._store): handle._store for handle in handles}
        number, _ = pd.factorize(np.array([id(handle._store) for handle in handles]))
        sizes = np.array([len(store.values) for store in stores.values()])
        earliest = (sizes.cumsum() - sizes)[number]
        window = np.array([store.window or _NO_WINDOW for store in stores.values()])[number]
        stop = earliest + [handle._stop for handle in handles]
        own = np.array([handle._own for handle in handles])
        rows = Queries(
            student=check_ids(X["student"], "Column 'student'"),
            activity=check_ids(X["activity"], "Column 'activity'"),
            time=stamps_as_floats(X["time"]),
            start=np.maximum(earliest, stop - window),
            stop=stop,
            own=np.where(own < 0, -1, earliest + own),
            earliest=earliest,
            window=window,
            fold=np.zeros(len(X), np.int64),
            max_scores=X["max_score"].to_numpy(float) if "max_score" in X else None,
            skills=X["skill"].to_numpy(object) if "skill" in X else None,
        )
        activities = np.concatenate([store.activities for store in stores.values()])
        values = np.concatenate([store.values for store in stores.values()])
        names = {name for store in stores.values() for name in store.extras}
        return cls(rows, activities, values, {name: _join(stores.values(), name) for name in names})

    @property
    def marks(self) -> Marks:
        return Marks(self.values[:, 1], self.activities, self.extras.get("max_score"))

    def own_marks(self) -> Marks:
        """The rows' own scores, with each attempt counted once."""
        return self.rows.marks(self.rows.counted(self.outcomes())[:, 0])

    def rescaled(self, scale: ScoreScale) -> Self:
        """With the scores on the common scale."""
        values = self.values.copy()
        values[:, 1] = scale.to_common(self.marks)
        return replace(self, values=values)

    def is_shown(self) -> np.ndarray:
        """Which attempts are in any row's history."""
        spans = np.bincount(self.rows.start, minlength=len(self.values) + 1)
        spans = spans - np.bincount(self.rows.stop, minlength=len(spans))
        return spans.cumsum()[:-1] > 0

    def outcomes(self) -> np.ndarray:
        """Each row's own score and seconds."""
        return np.vstack([self.values[:, 1:], [np.nan, np.nan]])[self.rows.own]

    def dealt(
        self, rng: np.random.Generator, usable: np.ndarray | None = None
    ) -> tuple["Log", np.ndarray]:
        """The usable rows, dealt into folds.

        The rows come in an order of their own, so their positions in ``X`` are returned too.
        """
        keys = id_keys(self.rows.student)
        order = np.lexsort([self.rows.own, self.rows.time, keys])
        order = order if usable is None else order[usable[order]]
        rows = self.rows[order]
        rows = replace(rows, fold=_deal(keys[order], rows.is_copy(), rng))
        return replace(self, rows=rows), order

    def own_attempts(self) -> "Log":
        """With only the attempts that are among the rows, so that a fit reads no others."""
        rows = self.rows
        is_kept = np.zeros(len(self.values), bool)
        is_kept[rows.own[rows.own >= 0]] = True
        if not is_kept.any():
            raise ValueError("There is nothing to fit: no row of X has an outcome in its log.")
        # Stores are laid out in the rows' order too, so that nothing depends on the order of X.
        store, stores = pd.factorize(rows.earliest)
        ends = stores.copy()
        np.maximum.at(ends, store, np.maximum(rows.stop, rows.own + 1))
        attempts = ranges(stores, ends - stores)
        before = np.concatenate([[0], is_kept.cumsum()])
        sizes = before[ends] - before[stores]
        shift = (sizes.cumsum() - sizes - before[stores])[store]
        rows = replace(
            rows,
            start=before[rows.start] + shift,
            stop=before[rows.stop] + shift,
            earliest=before[rows.earliest] + shift,
            own=np.where(rows.own < 0, -1, before[rows.own] + shift),
        )
        kept = attempts[is_kept[attempts]]
        extras = {name: column[kept] for name, column in self.extras.items()}
        return Log(rows, self.activities[kept], self.values[kept], extras)

    def latest(self) -> Queries:
        """For each student, a row that follows their last one and sees its outcome too."""
        rows = self.rows
        stop = np.maximum(rows.stop, rows.own + 1)
        who, _ = pd.factorize(id_keys(rows.student))
        order = np.lexsort([stop, rows.time, who])
        last = order[np.diff(who[order], append=-1) != 0]
        # The row with the latest stamp names the store, but another may see more of that.
        is_current = rows.earliest == rows.earliest[last][who]
        stops = np.zeros(len(last), np.int64)
        np.maximum.at(stops, who[is_current], stop[is_current])
        rows = rows[last]
        start = np.maximum(rows.earliest, stops - rows.window)
        return replace(rows, start=start, stop=stops, own=np.full(len(rows), -1))


def _join(stores: Iterable[Store], name: str) -> np.ndarray:
    """One of the stores' extras end to end, with blanks for those that lack it."""
    parts = [s.extras[name] if name in s.extras else np.full(len(s.values), np.nan) for s in stores]
    return np.concatenate(parts)


def _deal(students: np.ndarray, is_copy: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """A fold for each row: by student, or by stretch of time if students are too few.

    A copy follows its original, and shares its fold.
    """
    original = (~is_copy).cumsum() - 1
    _, first, who, sizes = np.unique(
        students[~is_copy], return_index=True, return_inverse=True, return_counts=True
    )
    if len(sizes) >= N_FOLDS:
        return (rng.permutation(len(sizes)) % N_FOLDS)[who][original]
    from_end = sizes[who] - 1 - (np.arange(len(who)) - first[who])
    return (from_end * N_FOLDS // sizes[who])[original]


def take_in(catalogue: Catalogue, ids: np.ndarray) -> tuple[Catalogue, np.ndarray]:
    """`Catalogue.take_in`, with a warning if the new activities should have had content."""
    grown, positions = catalogue.take_in(ids)
    if grown is not catalogue and catalogue.graph is not None:
        warn(
            f"{catalogue.describe_missing(grown)} Attempts at it count, but it is related to no "
            "other activity until add_activities gives its content."
        )
    return grown, positions


@immutable
class Sequences:
    """Rows that start at the same attempt, and are in the same fold, share one sequence.

    A *step* is an attempt within a sequence; ``first`` is where its sequence begins. Here the
    rows' ``start`` and ``stop`` count steps, and activities are positions in ``catalogue``.
    """

    catalogue: Catalogue
    rows: Queries
    first: np.ndarray
    fold: np.ndarray
    activity: np.ndarray
    time: np.ndarray
    outcomes: np.ndarray
    skills: np.ndarray | None

    @classmethod
    def gather(cls, log: Log, rows: Queries, catalogue: Catalogue) -> Self:
        leader, sequence, lengths = rows.sharing()
        if lengths.sum() > max(MAX_STEPS, MAX_STEPS_A_ROW * max(len(rows), len(log.values))):
            raise ValueError(
                f"With window={lengths.max()}, these rows show {lengths.sum():,} attempts in all, "
                f"and the limit is {MAX_STEPS:,}. Fit on fewer rows, or pass make_histories no "
                "window: whole histories are shared between rows."
            )
        attempts = ranges(rows.start[leader], lengths)
        firsts = lengths.cumsum() - lengths
        catalogue, targets = catalogue.locate(rows.activity)
        catalogue, activities = take_in(catalogue, log.activities[attempts])
        start = firsts[sequence]
        return cls(
            catalogue,
            replace(rows, activity=targets, start=start, stop=start + rows.stop - rows.start),
            # One spare step at the end is where rows with no history look, and find nothing.
            np.append(np.repeat(firsts, lengths), len(attempts)),
            np.append(np.repeat(rows.fold[leader], lengths), 0),
            np.append(activities, 0),
            np.append(log.values[attempts, 0], 0),
            np.vstack([log.values[attempts, 1:], [np.nan, np.nan]]),
            np.append(log.extras["skill"][attempts], np.nan) if "skill" in log.extras else None,
        )

    def shown_steps(self) -> tuple[np.ndarray, np.ndarray]:
        """Every pair of a row and a step in its history."""
        lengths = self.rows.stop - self.rows.start
        return np.repeat(np.arange(len(lengths)), lengths), ranges(self.rows.start, lengths)

    def recent(self, n_steps: int) -> np.ndarray:
        """Each row's latest steps, oldest first, with -1 where its history is shorter."""
        steps = self.rows.stop[:, None] + np.arange(-n_steps, 0)
        return np.where(steps >= self.rows.start[:, None], steps, -1)

    def similarity(self, rows: np.ndarray, steps: np.ndarray) -> np.ndarray:
        """The graph's edge between a row's activity and a step's: 1 if alike, 0 if unlinked."""
        node = self.catalogue.node
        a, b = np.broadcast_arrays(node[self.rows.activity[rows]], node[self.activity[steps]])
        edges = self.catalogue.links[a.flatten(), b.flatten()].reshape(a.shape) if a.size else 0
        return np.where(a == b, 1, edges) * (steps >= 0)
