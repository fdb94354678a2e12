"""Where students go next: which activities they first meet soon after each other one."""

from typing import Self

import numpy as np
import pandas as pd
from scipy import sparse

from semgraph._core.state import State, immutable
from semgraph.graph._catalogue import Catalogue
from semgraph.sequence.advice._explanations import ranks_within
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


@immutable
class Pathways:
    """``counts[a + 1, b]`` students met activity ``b`` soon after ``a``; row 0 is the start.

    There are no counts for a log that shows no order.
    """

    counts: sparse.csr_array

    @classmethod
    def empty(cls) -> Self:
        return cls(sparse.csr_array((1, 0), dtype=np.float32))

    @property
    def is_ordered(self) -> bool:
        return self.counts.nnz > 0

    def updated(self, log: Log, catalogue: Catalogue) -> Self:
        """With the steps that lead to the log's rows."""
        n = len(catalogue)
        counts = self.counts.copy()
        counts.resize((n + 1, n))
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
            time = log.values[attempts, 0]
            found = count_steps(student, activities[attempts], time, is_row[attempts], n)
            if counts.nnz or shows_order(found[1:]):
                counts = _commonest(counts + found)
        return type(self)(counts)

    def strengths(self, activities: np.ndarray, n_activities: int) -> np.ndarray:
        """How often each activity follows these (-1 is the start), against the commonest."""
        is_known = activities + 1 < self.counts.shape[0]
        rows = self.counts[(activities + 1) * is_known]
        commonest = rows.max(axis=1).toarray().reshape(-1, 1)
        rows.resize((len(activities), n_activities))
        return rows.toarray() * is_known[:, None] / commonest.clip(min=1)

    def to_state(self) -> State:
        return {"counts": self.counts}

    @classmethod
    def from_state(cls, state: State) -> Self:
        return cls(state["counts"])


def count_steps(
    student: np.ndarray, activity: np.ndarray, time: np.ndarray, is_counted: np.ndarray, n: int
) -> sparse.csr_array:
    """The counts of `Pathways`, from first attempts in order. Equal stamps show no order."""
    place = ranks_within(student) - 1
    targets = [activity[is_counted & (place < _HORIZON)]]
    sources = [np.zeros_like(targets[0])]
    for lag in range(1, _HORIZON + 1):
        later = np.flatnonzero(is_counted & (place >= lag))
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
