"""Where students go next: which activities they first meet soon after each other one."""

from functools import cached_property
from typing import Self

import numpy as np
import pandas as pd
from scipy import sparse

from semgraph._core.arrays import add_up, ranks_within
from semgraph._core.state import Record, State, immutable
from semgraph.graph._catalogue import Catalogue
from semgraph.sequence.histories._sequences import Log

#: An activity follows another if it is among a student's next this many new ones.
_HORIZON = 20
#: Only an activity's commonest followers are kept, so that the model does not grow with the log.
_MOST_FOLLOWERS = 100
_ATTEMPTS_A_BLOCK = 200_000
#: A log has an order if students meet the same pairs this many times as often as by chance,
_LIFT = 2.0
#: or if they agree this well (from -1 to 1) on which of a pair comes first,
_AGREEMENT = 0.4
#: and either shows in at least this many coincidences.
_ENOUGH_COINCIDENCES = 50
# The settings below were chosen on validation students of dbe_kt22, statics and assist2009.
#: One of a pair precedes the other if it is first this many times as often, and by a margin of
#: this many standard deviations, which three students can show.
_ODDS, _DEVIATIONS = 3, 1.7
#: Students who had met a follower already count this little against it, and so many are added.
_MET_ALREADY, _PRIOR = 0.1, 2
#: An attempt's weight falls as this power of its age, up to the horizon.
_FADING = 2
#: An activity is due if it follows at least this often, against the commonest follower.
_USUAL = 0.3
#: A step that all take adds this priority, or half of it if they are only so many.
_STEP_PRIORITY, _STEP_PRIOR = 4, 10


@immutable
class Pathways(Record):
    """``counts[a + 1, b]`` students met activity ``b`` soon after ``a``; row 0 is the start.

    ``steps`` counts those who met it straight after. Both are empty if the log shows no order.
    ``depths`` has the sum and the number of each activity's ``log(place + _HORIZON / 2)``.
    """

    counts: sparse.csr_array
    steps: sparse.csr_array
    depths: np.ndarray

    @classmethod
    def empty(cls) -> Self:
        nothing = sparse.csr_array((1, 0), dtype=np.float32)
        return cls(nothing, nothing, np.zeros((0, 2)))

    @property
    def is_ordered(self) -> bool:
        return self.counts.nnz > 0

    def updated(self, log: Log, catalogue: Catalogue) -> Self:
        """With the steps that lead to the log's rows."""
        n = len(catalogue)
        counts, steps = self.counts.copy(), self.steps.copy()
        counts.resize((n + 1, n))
        steps.resize((n + 1, n))
        depths = np.pad(self.depths, ((0, n - len(self.depths)), (0, 0)))
        _, activities = catalogue.take_in(log.activities)
        is_row = np.zeros(len(activities), bool)
        is_row[log.rows.own[log.rows.own >= 0]] = True
        starts = np.unique(log.rows.earliest)
        cuts = starts[np.unique(starts // _ATTEMPTS_A_BLOCK, return_index=True)[1]]
        for begin, end in zip(cuts, [*cuts[1:], len(activities)], strict=True):
            attempts = np.arange(begin, end)[activities[begin:end] < n]
            student = starts.searchsorted(attempts, "right")
            is_first = ~pd.Index(student * n + activities[attempts]).duplicated()
            attempts, student = attempts[is_first], student[is_first]
            firsts = (student, activities[attempts], log.values[attempts, 0], is_row[attempts], n)
            found = count_steps(*firsts, _HORIZON)
            if counts.nnz or shows_order(found[1:]):
                counts = _commonest(counts + found)
                steps = _commonest(steps + count_steps(*firsts, 1))
                depth = np.log(ranks_within(student) + _HORIZON / 2)
                terms = np.column_stack([depth, np.ones(len(depth))]) * is_row[attempts, None]
                depths += add_up(activities[attempts], terms, n)
        return type(self)(counts, steps, depths)

    def lateness(self, n: int) -> np.ndarray:
        """How late students meet each of ``n`` activities, as a mean depth; average if unknown."""
        sums, counts = np.pad(self.depths, ((0, n - len(self.depths)), (0, 0))).T
        return np.where(counts > 0, sums / counts.clip(min=1), sums.sum() / max(counts.sum(), 1))

    def rate_next(
        self, steps_ago: np.ndarray, is_newest: np.ndarray, options: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """Which unattempted activities are due for each student, and the priority of each.

        That is high if others met it soon after the student's latest attempts, if few due
        ``options`` precede it, and above all if others went straight to it from the very latest.
        """
        (shares, precedes), is_unseen = self._relations, steps_ago == 0
        # However long a student has been revising, their newest activity still places them.
        age = np.where(is_newest, steps_ago.clip(max=_HORIZON), steps_ago)
        age = np.column_stack([steps_ago.max(axis=1) + 1, age])
        weights = np.append(0, np.arange(1.0, _HORIZON + 1) ** -_FADING)[age * (age <= _HORIZON)]
        soon = _followers(weights, shares) * is_unseen
        soon /= soon.max(axis=1, keepdims=True).clip(min=np.finfo(np.float32).tiny)
        steps = _followers(age == 1, self.steps) * is_unseen
        most, total = steps.max(axis=1, keepdims=True), steps.sum(axis=1, keepdims=True)
        # Counts within a standard deviation of the highest are equal, so that the target decides.
        straight = (steps > 0) * np.minimum(steps + np.sqrt(most), most) / (total + _STEP_PRIOR)
        is_due = np.maximum(soon, straight) >= _USUAL
        rivals = np.zeros(age.shape, np.float32)
        rivals[:, options + 1] = (soon * is_due)[:, options]
        place = 1 + _followers(rivals, precedes)
        return is_due, soon / np.sqrt(place) + _STEP_PRIORITY * straight

    @cached_property
    def _relations(self) -> tuple[sparse.csr_array, sparse.csr_array]:
        """The share who meet ``b`` soon after ``a``, if it is left; and whether ``a`` is first."""
        pairs = self.counts.tocoo()
        count, cells = pairs.data, (pairs.row, pairs.col)
        reverse = self.counts[pairs.col + 1, pairs.row - 1] * (pairs.row > 0)
        n_students = np.zeros(pairs.shape[0], np.float32)
        np.maximum.at(n_students, pairs.row, count + reverse)
        shares = count / (n_students[pairs.row] - (1 - _MET_ALREADY) * reverse + _PRIOR)
        is_clear = count - reverse > _DEVIATIONS * np.sqrt(count + reverse)
        precedes = sparse.csr_array((is_clear & (count > _ODDS * reverse), cells), pairs.shape)
        return sparse.csr_array((shares, cells), pairs.shape), precedes.astype(np.float32)

    @classmethod
    def from_state(cls, state: State) -> Self:
        return super().from_state(cls.empty().to_state() | state)  # version 1 has only the counts


def count_steps(
    student: np.ndarray, activity: np.ndarray, time: np.ndarray, is_row: np.ndarray, n: int, k: int
) -> sparse.csr_array:
    """How often each first attempt is within ``k`` of another. Equal stamps show no order."""
    place = ranks_within(student) - 1
    targets = [activity[is_row & (place < k)]]
    sources = [np.zeros_like(targets[0])]
    for lag in range(1, k + 1):
        later = np.flatnonzero(is_row & (place >= lag))
        later = later[time[later] > time[later - lag]]
        sources.append(activity[later - lag] + 1)
        targets.append(activity[later])
    pairs = (np.concatenate(sources), np.concatenate(targets))
    return sparse.csr_array((np.ones(len(pairs[0]), np.float32), pairs), (n + 1, n))


def shows_order(counts: sparse.csr_array) -> bool:
    """Whether different students take the same steps more often than chance would have it."""
    counts = counts.astype(float)
    same_way = (counts.data * (counts.data - 1)).sum()
    if same_way < _ENOUGH_COINCIDENCES:
        return False
    opposite_ways = (counts * counts.T).sum()
    by_chance = np.square(counts.sum(0)).sum() * np.square(counts.sum(1)).sum() / counts.sum() ** 2
    agreement = (same_way - opposite_ways) / (same_way + opposite_ways)
    return bool(same_way > _LIFT * by_chance or agreement > _AGREEMENT)


def _commonest(counts: sparse.csr_array) -> sparse.csr_array:
    table = counts.tocoo()
    order = np.lexsort([-table.data, table.row])
    kept = order[ranks_within(table.row[order]) <= _MOST_FOLLOWERS]
    return sparse.csr_array((table.data[kept], (table.row[kept], table.col[kept])), counts.shape)


def _followers(sources: np.ndarray, table: sparse.csr_array) -> np.ndarray:
    """``sources @ table``, for a catalogue that may have grown since the table was made."""
    found = sparse.csr_array(sources[:, : table.shape[0]], dtype=np.float32) @ table
    found.resize((sources.shape[0], sources.shape[1] - 1))
    return found.toarray()
