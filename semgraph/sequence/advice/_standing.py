"""Where each activity stands for a student: next on their path, missed, mastered or waiting."""

from dataclasses import replace
from enum import IntEnum
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import sparse

from semgraph.graph._catalogue import Catalogue
from semgraph.sequence.advice._explanations import ranks_within
from semgraph.sequence.advice._pathways import Pathways
from semgraph.sequence.features._statistics import LogStatistics
from semgraph.sequence.histories._sequences import Log, Queries, Sequences

#: An activity is on the path if it follows at least this often, against the commonest follower.
_USUAL = 0.3
#: An activity is near the path if it has ever followed one of the student's latest so many.
_N_RECENT = 3
#: So many activities of a given order are open at a time, which leaves a choice of difficulty.
_N_OPEN = 5
#: An activity is mastered if its latest attempt got this share of the maximum.
_MASTERY = 0.8
#: An activity is new while it has at most this fraction of the median activity's attempts.
_NEW_FRACTION = 0.1
#: A new activity is offered where any of this many most similar older ones is.
_N_HOSTS = 3


class Standing(IntEnum):
    IN_ORDER = 0
    ON_PATH = 1
    OPEN = 2
    MISSED = 3
    NEW = 4
    NEAR_PATH = 5
    MISSED_BEHIND = 6
    OFF_PATH = 7
    MASTERED = 8
    WAITING = 9


class Progress(NamedTuple):
    """Tables of students by the catalogue's activities, and the students' latest new activities.

    ``steps_ago`` is 0 where there was no attempt. ``latest`` has the newest first, -1 for the
    start of the course, and repeats that where a history is short.
    """

    steps_ago: np.ndarray
    is_mastered: np.ndarray
    latest: np.ndarray


def find_progress(
    log: Log, students: Queries, stats: LogStatistics, catalogue: Catalogue
) -> Progress:
    """This looks past any window: an attempt is no less made for being old."""
    rows = replace(students, start=students.earliest).asking(slice(None), catalogue.ids[:1])
    sequences = Sequences.gather(log, rows, catalogue)
    student, step = sequences.shown_steps()
    is_known = sequences.activity[step] < len(catalogue)
    student, step = student[is_known], step[is_known]
    activity = sequences.activity[step]
    pairs = pd.Index(student * len(catalogue) + activity)

    last = ~pairs.duplicated("last")
    cells, shape = (student[last], activity[last]), (len(rows), len(catalogue))
    steps_ago, is_mastered = np.zeros(shape, np.int64), np.zeros(shape, bool)
    steps_ago[cells] = (sequences.rows.stop[student] - step)[last]
    is_mastered[cells] = stats.scale.places(sequences.outcomes[step[last], 0]) >= _MASTERY

    first = np.flatnonzero(~pairs.duplicated())[::-1]
    age = ranks_within(-student[first]) - 1
    first, age = first[age < _N_RECENT], age[age < _N_RECENT]
    latest = np.full((len(rows), _N_RECENT), -1)
    latest[student[first], age] = activity[first]
    return Progress(steps_ago, is_mastered, latest)


def by_order(progress: Progress, order: np.ndarray) -> np.ndarray:
    """The standing of unattempted activities, in a course that has this order."""
    steps_ago = progress.steps_ago[:, order]
    is_done = steps_ago > 0
    # A student goes on from the latest activity that they attempted.
    reached = np.where(is_done.any(axis=1), np.where(is_done, steps_ago, np.inf).argmin(axis=1), -1)
    is_ahead = np.arange(len(order)) > reached[:, None]
    n_before = (is_ahead & ~is_done).cumsum(axis=1)
    standing = np.full(progress.steps_ago.shape, Standing.OFF_PATH)
    standing[:, order] = np.select(
        [is_ahead & (n_before <= _N_OPEN), n_before <= 2 * _N_OPEN],
        [Standing.IN_ORDER, Standing.NEAR_PATH],
        Standing.OFF_PATH,
    )
    return standing


def by_pathways(
    progress: Progress, pathways: Pathways, stats: LogStatistics, catalogue: Catalogue
) -> np.ndarray:
    """The standing of unattempted activities, from where other students went."""
    if not pathways.is_ordered:
        return np.full(progress.steps_ago.shape, Standing.OPEN)
    strength, nearness = np.zeros((2, *progress.steps_ago.shape), np.float32)
    for activities in progress.latest.T[::-1]:
        found = pathways.strengths(activities, len(catalogue))
        # The newest activity that others have gone on from is the one that places the student.
        strength = np.where(found.any(axis=1, keepdims=True), found, strength)
        nearness += found
    on_path = strength >= _USUAL
    standing = np.select(
        [on_path, nearness > 0], [Standing.ON_PATH, Standing.NEAR_PATH], Standing.OFF_PATH
    )
    newcomers = _find_newcomers(stats, catalogue)
    is_hosted = (on_path @ newcomers.hosts.T > 0) | (newcomers.hosts.sum(axis=1) == 0)
    is_offered = is_hosted & ~on_path[:, newcomers.places]
    standing[:, newcomers.places] = np.where(
        is_offered, Standing.NEW, standing[:, newcomers.places]
    )
    return standing


def with_attempts(standing: np.ndarray, progress: Progress, wait: int) -> np.ndarray:
    """The standing once the student's own attempts are allowed for."""
    is_attempted = progress.steps_ago > 0
    # Where the log shows a path, students move along it and seldom go back.
    has_path = (standing == Standing.ON_PATH).any(axis=1, keepdims=True)
    return np.select(
        [is_attempted & (progress.steps_ago <= wait), progress.is_mastered, is_attempted],
        [
            Standing.WAITING,
            Standing.MASTERED,
            np.where(has_path, Standing.MISSED_BEHIND, Standing.MISSED),
        ],
        standing,
    )


class _Newcomers(NamedTuple):
    """Activities too new to be on any path, and for each the older ones that are most like it."""

    places: np.ndarray
    hosts: sparse.csr_array


def _find_newcomers(stats: LogStatistics, catalogue: Catalogue) -> _Newcomers:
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
    order = order[ranks_within(row[order]) <= _N_HOSTS]
    cells = (row[order], host[order])
    return _Newcomers(
        new, sparse.csr_array((np.ones(len(order), "f"), cells), (len(new), len(counts)))
    )
