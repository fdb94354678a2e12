"""Telling the copies of one attempt from a student's retries.

A row is never hidden from its neighbour merely because their scores agree. The rows left in view
would then all disagree, which gives a score away as surely as a copy does. Instead, repeats are
sorted into kinds by how they were logged, and each kind is judged as a whole.
"""

from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy.special import bdtrc

from semgraph._core.state import immutable
from semgraph.logs._timeline import Stamps

#: Nobody reads a result and answers again within this many seconds.
INSTANT = 1
#: Seconds within which a client usually sends a request again, and within which it still might.
SOON, LATE = 5, 60
#: Rows within which the copies of one batch of attempts are interleaved.
NEARBY = 10
#: The share of a kind's repeats that must agree beyond chance for them to be taken as copies. The
#: retries in four real logs stay below HALF. The less a kind looks like a copy, the more it needs.
HALF, MOST, NEARLY_ALL = 0.5, 0.8, 0.9
#: Agreement counts as beyond chance if chance gives it less often than this.
SIGNIFICANCE = 1e-6
#: Outcomes that coincide less often than this, as exact durations do, identify an attempt.
RARE = 0.02
#: How many times more often than by chance such outcomes must coincide to be taken as copies.
EXCESS = 5
#: An activity is "always written k times" only if at least this many students show it.
MIN_STUDENTS = 3


class Links(NamedTuple):
    """Pairs of rows of one student at one activity."""

    earlier: np.ndarray
    later: np.ndarray

    def where(self, kept: np.ndarray) -> "Links":
        return Links(self.earlier[kept], self.later[kept])

    def gaps(self, values: np.ndarray) -> np.ndarray:
        return values[self.later] - values[self.earlier]


@immutable
class Attempts:
    """The rows that have an outcome, by student and then in order.

    Students, activities and sets of skills are numbered from zero. ``step`` rises by one from
    each of a student's stamps to the next.
    """

    student: np.ndarray
    activity: np.ndarray
    skills: np.ndarray | None
    step: np.ndarray
    time: np.ndarray
    outcomes: np.ndarray
    stamps: Stamps

    @cached_property
    def by_activity(self) -> np.ndarray:
        """The rows by activity, then by student, then in order."""
        n_rows = len(self.student)
        return np.sort(self.activity * n_rows + np.arange(n_rows)) % max(n_rows, 1)

    @cached_property
    def is_repeat(self) -> np.ndarray:
        """Along ``by_activity``, whether a row has the student and activity of the one before."""
        is_same_student = np.diff(self.student[self.by_activity], prepend=-1) == 0
        return is_same_student & (np.diff(self.activity[self.by_activity], prepend=-1) == 0)

    @cached_property
    def repeats(self) -> Links:
        """Each repeat, and the student's previous row at its activity."""
        places = np.flatnonzero(self.is_repeat)
        return Links(self.by_activity[places - 1], self.by_activity[places])

    @cached_property
    def stranger(self) -> np.ndarray:
        """For each row, another student's row, at the same activity where there is one."""
        firsts = np.flatnonzero(~self.is_repeat)
        rows = np.empty_like(self.by_activity)
        rows[self.by_activity] = self.by_activity[firsts - 1][np.cumsum(~self.is_repeat) - 1]
        return rows

    def agree(self, ours: np.ndarray, theirs: np.ndarray, n_outcomes: int = 2) -> np.ndarray:
        """Whether two sets of rows have the same score and, by default, the same seconds."""
        agrees = np.ones(len(ours), bool)
        for outcome in self.outcomes.T[:n_outcomes]:
            a, b = outcome[ours], outcome[theirs]
            agrees &= (a == b) | (np.isnan(a) & np.isnan(b))
        return agrees


class Suspects(NamedTuple):
    """A kind of repeat, and the share that must agree for it to be taken as copies.

    If ``is_likely``, the kind is taken as copies however few it has, unless one disagrees.
    """

    links: Links
    share: float = np.inf
    is_likely: bool = False


class Copies(NamedTuple):
    """For each row, the first row that it must not see, and the first row of its attempt.

    ``doubtful`` lists the rows that were taken as copies but may be retries.
    """

    leader: np.ndarray
    original: np.ndarray
    doubtful: np.ndarray


def find_copies(attempts: Attempts, repeats: str) -> Copies:
    """Group the rows that may be one attempt. ``repeats`` is as in ``make_histories``."""
    rows = np.arange(len(attempts.student))
    if not attempts.is_repeat.any():
        return Copies(rows, rows, rows[:0])
    parent = rows.copy()
    for links in _certain(attempts, repeats):
        parent[links.later] = links.earlier
    is_certain = parent != rows
    for suspects in _suspects(attempts) if repeats != "retries" else ():
        links = suspects.links.where(parent[suspects.links.later] == suspects.links.later)
        links = _judge(attempts, suspects._replace(links=links))
        parent[links.later] = links.earlier
    is_doubtful = (parent != rows) & ~is_certain
    if repeats == "auto":
        is_doubtful[_coarsely_tied(attempts)] = True
    while not np.array_equal(grandparent := parent[parent], parent):
        parent = grandparent
    return Copies(parent, _originals(attempts, parent), np.flatnonzero(is_doubtful))


def _certain(attempts: Attempts, repeats: str) -> Iterator[Links]:
    """The repeats that the log itself, or the user, shows to be copies."""
    links = _under_other_skills(attempts)
    if attempts.stamps is Stamps.CLOCK:
        links = links.where(links.gaps(attempts.time) <= LATE)
    if attempts.agree(*links, n_outcomes=1).all():
        yield links
    links = attempts.repeats
    steps = links.gaps(attempts.step)
    if attempts.stamps is Stamps.CLOCK:
        yield links.where((steps > 0) & (links.gaps(attempts.time) < INSTANT))
    if repeats != "retries":
        yield links.where(steps <= (1 if repeats == "copies" else 0))


def _suspects(attempts: Attempts) -> Iterator[Suspects]:
    """The kinds of repeat that may be copies, the narrowest first."""
    links = attempts.repeats
    steps, gaps = links.gaps(attempts.step), links.gaps(attempts.time)
    adjacent = links.where(steps == 1)
    yield Suspects(_under_other_skills(attempts), MOST)
    if attempts.stamps is Stamps.CLOCK:
        yield Suspects(links.where(gaps <= SOON), HALF)
        yield Suspects(links.where((steps == 1) & (gaps <= LATE)), MOST)
    else:
        yield from (Suspects(layout, NEARLY_ALL) for layout in _in_multiples(attempts))
    if attempts.stamps is Stamps.COUNTER:
        yield Suspects(links.where(gaps < INSTANT), HALF)
        yield Suspects(adjacent, MOST)
    if attempts.stamps is Stamps.ROWS:
        yield Suspects(adjacent, HALF, is_likely=True)
        yield Suspects(links.where(steps <= NEARBY), MOST)
        yield Suspects(links, NEARLY_ALL)
    else:  # Stamps this far apart are overruled only by an exact duration.
        yield Suspects(adjacent)


def _judge(attempts: Attempts, suspects: Suspects) -> Links:
    """The links of one kind that are to be taken as copies."""
    links = suspects.links
    if not (n_links := len(links.later)):
        return links
    agrees = attempts.agree(*links)
    # Chance is how well the same rows agree with the student's other work, or with other students'.
    controls = [links.earlier - 1, attempts.stranger[links.later]]
    n_by_chance = max(attempts.agree(control, links.later).sum() for control in controls)
    chance = (n_by_chance + 1) / (n_links + 2)
    is_significant = bdtrc(agrees.sum() - 1, n_links, chance) < SIGNIFICANCE
    if n_by_chance < RARE * n_links and _has_exact_seconds(attempts, links.later[agrees]):
        is_common = suspects.is_likely and agrees.mean() > EXCESS * RARE
        if is_common or (is_significant and agrees.mean() > EXCESS * chance):
            return links.where(agrees)
    beyond_chance = (agrees.mean() - chance) / (1 - chance)
    are_copies = is_significant and beyond_chance >= suspects.share
    return links.where(np.full(n_links, are_copies or (suspects.is_likely and agrees.all())))


def _has_exact_seconds(attempts: Attempts, rows: np.ndarray) -> bool:
    """Whether these rows have durations, of a kind that successive activities seldom share."""
    seconds = attempts.outcomes[:, 1]
    if np.isnan(seconds[rows]).all():
        return False
    is_shared = (np.diff(seconds) == 0) & (np.diff(attempts.activity) != 0)
    return bool(is_shared.mean() < EXCESS * RARE)


def _under_other_skills(attempts: Attempts) -> Links:
    """A student's nth row at an activity under one skill, and their nth under the one before."""
    links = attempts.repeats
    if attempts.skills is None or not links.gaps(attempts.skills).any():
        return Links(links.earlier[:0], links.later[:0])
    rows, pair = attempts.by_activity, np.cumsum(~attempts.is_repeat)
    nth = _count_earlier(pair * (attempts.skills.max() + 1) + attempts.skills[rows])
    return _chain(rows, pair * (nth.max() + 1) + nth)


def _in_multiples(attempts: Attempts) -> Iterator[Links]:
    """Where every student has a multiple of k rows at an activity: aabb, and then abab."""
    rows, firsts = attempts.by_activity, np.flatnonzero(~attempts.is_repeat)
    sizes = np.diff(firsts, append=len(rows))
    starts = np.flatnonzero(np.diff(attempts.activity[rows[firsts]], prepend=-1))
    n_students = np.diff(starts, append=len(firsts))
    k = np.where(n_students >= MIN_STUDENTS, np.gcd.reduceat(sizes, starts), 1).repeat(n_students)
    if (k > 1).any():
        first = firsts.repeat(sizes)
        nth = np.arange(len(rows)) - first
        layouts = [nth // k.repeat(sizes), nth % (sizes // k).repeat(sizes)]
        # The two share links wherever there is no retry, so only the better one is offered.
        yield max(
            (_chain(rows, first + layout) for layout in layouts),
            key=lambda links: attempts.agree(*links).sum(),
        )


def _coarsely_tied(attempts: Attempts) -> np.ndarray:
    """Identical rows under a stamp in whole minutes, which has room for a retry."""
    links = attempts.repeats.where(attempts.repeats.gaps(attempts.step) == 0)
    if attempts.skills is not None:
        links = links.where(links.gaps(attempts.skills) == 0)
    links = links.where(attempts.agree(*links) & np.isnan(attempts.outcomes[links.later, 1]))
    is_coarse = len(links.later) and not (attempts.time % 60).any()
    return links.later if is_coarse else links.later[:0]


def _originals(attempts: Attempts, leader: np.ndarray) -> np.ndarray:
    """The first row of each row's group that has the same outcome."""
    original = leader.copy()
    followers = np.flatnonzero(leader != np.arange(len(leader)))
    others = followers[~attempts.agree(followers, leader[followers])]
    content = np.column_stack(
        [leader[others], np.nan_to_num(attempts.outcomes[others], nan=np.inf)]
    )
    _, first, inverse = np.unique(content, axis=0, return_index=True, return_inverse=True)
    original[others] = others[first][inverse.ravel()]
    return original


def _chain(rows: np.ndarray, groups: np.ndarray) -> Links:
    """Each row, and the one before it in its group."""
    order = np.argsort(groups, kind="stable")
    return Links(rows[order[:-1]], rows[order[1:]]).where(np.diff(groups[order]) == 0)


def _count_earlier(groups: np.ndarray) -> np.ndarray:
    """How many earlier entries are in each entry's group."""
    order = np.argsort(groups, kind="stable")
    counts = np.empty_like(order)
    counts[order] = np.arange(len(order)) - np.searchsorted(groups[order], groups[order])
    return counts
