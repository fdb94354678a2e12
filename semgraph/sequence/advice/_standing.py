"""Where each activity stands for a student: next on their path, missed, mastered or waiting."""

from dataclasses import replace
from enum import IntEnum
from typing import NamedTuple

import numpy as np
import pandas as pd

from semgraph._core.arrays import ranks_within
from semgraph.graph._catalogue import Catalogue
from semgraph.sequence.advice._pathways import Pathways
from semgraph.sequence.features._statistics import LogStatistics
from semgraph.sequence.histories._sequences import Log, Queries, Sequences

#: So many activities of a given order are open at a time, which leaves a choice of difficulty.
_N_OPEN = 5
#: An attempt masters its activity with this share of the maximum, and fails below this one.
_MASTERY, _PASS = 0.8, 0.5
#: So many failures in a row turn a student to earlier activities, and so many hold them back.
#: Real students go on after shorter runs.
_N_SLIPS, _N_FAILURES = 3, 10
#: An activity is new while it has at most this fraction of the median activity's attempts, and
#: new ones get at most one turn in so many steps.
_NEW_FRACTION, _TURN = 0.1, 5
#: A new activity has the best priority of this many most similar older ones. Without any, it has
#: this priority, which is about eighth in line.
_N_HOSTS, _UNHOSTED = 3, 0.35
#: It stays this far behind a first choice that has less than this priority, and so thin evidence.
_LAG, _CLEAR = 0.35, 1.5


class Standing(IntEnum):
    IN_ORDER, ON_PATH, OPEN, MISSED, NEW, NEAR_PATH = range(6)
    MISSED_BEHIND, OFF_PATH, MASTERED, WAITING = range(6, 10)


#: Tables of students by activities: the standing, and the priority within that standing's tier.
Outlook = tuple[np.ndarray, np.ndarray]


class Progress(NamedTuple):
    """Tables of students by activities, and a column of each student's latest failures in a row.

    ``steps_ago`` is 0 where there was no attempt. ``is_newest`` marks the activity met last.
    """

    steps_ago: np.ndarray
    is_mastered: np.ndarray
    is_newest: np.ndarray
    n_failures: np.ndarray


def find_progress(
    log: Log, students: Queries, stats: LogStatistics, catalogue: Catalogue
) -> Progress:
    """This looks past any window: an attempt is no less made for being old."""
    rows = replace(students, start=students.earliest).asking(slice(None), catalogue.ids[:1])
    sequences = Sequences.gather(log, rows, catalogue)
    student, step = sequences.shown_steps()
    age = sequences.rows.stop[student] - step
    shares = stats.scale.places(sequences.outcomes[step, 0])
    n_failures, is_failure = rows.stop - rows.start, shares < _PASS
    np.minimum.at(n_failures, student[~is_failure], age[~is_failure] - 1)

    known = np.flatnonzero(sequences.activity[step] < len(catalogue))
    cells, shape = student * len(catalogue) + sequences.activity[step], (len(rows), len(catalogue))
    first, last = (known[~pd.Index(cells[known]).duplicated(end)] for end in ("first", "last"))
    steps_ago, (is_mastered, is_newest) = np.zeros(shape, np.int32), np.zeros((2, *shape), bool)
    steps_ago.flat[cells[last]], is_mastered.flat[cells[last]] = age[last], shares[last] >= _MASTERY
    is_newest.flat[cells[first][np.diff(student[first], append=-1) != 0]] = True
    return Progress(steps_ago, is_mastered, is_newest, n_failures[:, None])


def by_order(progress: Progress, order: np.ndarray) -> Outlook:
    """The outlook for unattempted activities, in a course that has this order."""
    steps_ago = progress.steps_ago[:, order]
    is_done = steps_ago > 0
    # A student goes on from the latest activity that they attempted.
    reached = np.where(is_done.any(axis=1), np.where(is_done, steps_ago, np.inf).argmin(axis=1), -1)
    place = np.full(progress.steps_ago.shape, len(order) + 2 * _N_OPEN)
    # One who keeps failing starts a little further back, with what they skipped.
    reached = reached[:, None] - _N_OPEN * (progress.n_failures >= _N_SLIPS)
    place[:, order] = ((np.arange(len(order)) > reached) & ~is_done).cumsum(axis=1)
    standing = np.select(
        [(place > 0) & (place <= _N_OPEN), place <= 2 * _N_OPEN],
        [Standing.IN_ORDER, Standing.NEAR_PATH],
        Standing.OFF_PATH,
    )
    # Only a success earns the choice of skipping ahead.
    may_skip = (progress.is_mastered & (progress.steps_ago == 1)).any(axis=1, keepdims=True)
    return standing, np.where(may_skip, 0, 1 - place.clip(min=1))


def by_pathways(
    progress: Progress,
    pathways: Pathways,
    stats: LogStatistics,
    catalogue: Catalogue,
    options: np.ndarray,
) -> Outlook:
    """The outlook for unattempted activities, from where other students went."""
    if not pathways.is_ordered:
        return np.full(progress.steps_ago.shape, Standing.OPEN), np.zeros(progress.steps_ago.shape)
    is_due, priority = pathways.rate_next(progress.steps_ago, progress.is_newest, options)
    standing = np.select(
        [is_due, priority > 0], [Standing.ON_PATH, Standing.NEAR_PATH], Standing.OFF_PATH
    )
    new, hosts = _find_newcomers(stats, catalogue)
    lent = (priority[:, hosts] * is_due[:, hosts] * (hosts >= 0)).max(axis=2)
    best = priority.max(axis=1, keepdims=True)
    lent = np.minimum(lent, best - _LAG * (best < _CLEAR))
    lent[:, hosts[:, 0] < 0] = _UNHOSTED
    had_turn = np.isin(progress.steps_ago[:, new], range(1, _TURN)).any(axis=1, keepdims=True)
    is_offered = (lent > 0) & ~is_due[:, new] & ~had_turn
    standing[:, new] = np.where(is_offered, Standing.NEW, standing[:, new])
    priority[:, new] = np.where(is_offered, lent, priority[:, new])
    lateness = pathways.lateness(len(catalogue))
    return standing, priority + (progress.n_failures >= _N_SLIPS) * (lateness.max() - lateness)


def with_attempts(outlook: Outlook, progress: Progress, wait: int) -> Outlook:
    """The outlook once the student's own attempts are allowed for."""
    (standing, priority), steps_ago, n_failures = outlook, progress.steps_ago, progress.n_failures
    # Where the log shows a path, students move along it, and go back only if they keep failing.
    has_path = (standing == Standing.ON_PATH).any(axis=1, keepdims=True)
    is_held = (n_failures >= _N_FAILURES) & (steps_ago <= n_failures) & (standing != Standing.OPEN)
    is_unseen, is_waiting = steps_ago == 0, steps_ago <= wait
    standing = np.select(
        [is_unseen, is_waiting, progress.is_mastered, has_path & ~is_held],
        [standing, Standing.WAITING, Standing.MASTERED, Standing.MISSED_BEHIND],
        Standing.MISSED,
    )
    longest_ago_first = priority.max(axis=1, keepdims=True) + steps_ago
    return standing, np.select([is_unseen, is_waiting | is_held], [priority, longest_ago_first], 0)


def _find_newcomers(stats: LogStatistics, catalogue: Catalogue) -> tuple[np.ndarray, np.ndarray]:
    """Activities too new to be on any path, and for each the most similar older ones, or -1."""
    counts = stats.tally.padded(len(catalogue)).counts.max(axis=1)
    is_new = counts <= _NEW_FRACTION * np.median(counts[counts > 0])
    new, old = np.flatnonzero(is_new), np.flatnonzero(~is_new)
    # One older activity stands for each node: the most attempted.
    old = old[np.argsort(counts[old], kind="stable")]
    host_at = np.full(catalogue.links.shape[0], -1)
    host_at[catalogue.node[old]] = old
    links = catalogue.links[catalogue.node[new]].tocoo()
    row = np.append(np.arange(len(new)), links.row)
    host = host_at[np.append(catalogue.node[new], links.col)]
    order = np.lexsort([-np.append(np.ones(len(new)), links.data), row])
    order = order[host[order] >= 0]
    rank, hosts = ranks_within(row[order]) - 1, np.full((len(new), _N_HOSTS), -1)
    is_kept = rank < _N_HOSTS
    hosts[row[order[is_kept]], rank[is_kept]] = host[order[is_kept]]
    return new, hosts
