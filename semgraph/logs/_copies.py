"""Telling the copies of one attempt from a student's retries.

Stamps, skills or the user say which rows are copies, and never their outcomes. If a row were hidden
from its neighbour because their scores agree, its history would give its own score away.
"""

from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np
import pandas as pd
from scipy.special import bdtrc

from semgraph._core.ids import distinct_ids, id_keys
from semgraph._core.state import immutable
from semgraph.logs._stamps import stamps_as_floats
from semgraph.logs._timeline import Stamps, Timeline, by_stamps

REPEATS = ("auto", "copies", "retries", "all")
#: Nobody reads a result and answers again within this many seconds.
INSTANT = 1
#: Seconds within which a client usually sends a request again, and within which it still might.
SOON, LATE = 5, 60
#: The share of a kind of repeat that must agree beyond chance for it to be asked about. The
#: retries in four real logs stay below HALF. The less a kind looks like a copy, the more it needs.
_HALF, _MOST = 0.5, 0.8
#: Agreement counts as beyond chance if chance gives it less often than this.
_SIGNIFICANCE = 1e-3
#: Durations that coincide this many times more often than by chance are asked about too.
_EXCESS = 10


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
    """The ``rows`` of a log that have an outcome, by student and then in order.

    Students, activities and sets of skills are numbered from zero. ``step`` rises by one from
    each of a student's stamps to the next. ``outcomes`` has the columns score and seconds.
    """

    rows: np.ndarray
    student: np.ndarray
    activity: np.ndarray
    skills: np.ndarray | None
    step: np.ndarray
    time: np.ndarray
    outcomes: np.ndarray
    stamps: Stamps

    @classmethod
    def sort(
        cls,
        who: np.ndarray,
        activities: np.ndarray,
        skills: np.ndarray | None,
        outcomes: np.ndarray,
        timeline: Timeline,
    ) -> Self:
        moments = timeline.moments
        rows = np.argsort(moments)
        rows = rows[~np.isnan(outcomes).all(axis=1)[rows]]
        is_later = np.diff(moments[rows], prepend=-1) > 0
        # Equal stamps are ordered by content, so that the log's row order changes nothing.
        is_tied = ~is_later | np.roll(~is_later, -1)
        tied = np.sort(rows[is_tied])
        content = [*outcomes[tied].T[::-1], id_keys(activities[tied])]
        rows[is_tied] = tied[np.lexsort([*content, moments[tied]])]
        return cls(
            rows,
            student=who[rows],
            activity=distinct_ids(activities)[1][rows],
            skills=None if skills is None else skills[rows],
            step=is_later.cumsum(),
            time=stamps_as_floats(timeline.stamps)[rows] * timeline.seconds_per_unit,
            outcomes=outcomes[rows],
            stamps=timeline.kind,
        )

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
    def under_other_skills(self) -> Links:
        """A student's nth row at an activity under one skill, and their nth under the last."""
        if self.skills is None or not self.repeats.gaps(self.skills).any():
            return Links(self.rows[:0], self.rows[:0])
        rows, pair = self.by_activity, np.cumsum(~self.is_repeat)
        kinds = pd.Series(pair * (self.skills.max() + 1) + self.skills[rows])
        nth = kinds.groupby(kinds, sort=False).cumcount().to_numpy()
        groups = pair * (nth.max() + 1) + nth
        order = np.argsort(groups, kind="stable")
        links = Links(rows[order[:-1]], rows[order[1:]]).where(np.diff(groups[order]) == 0)
        return links.where(links.gaps(self.time) <= LATE) if self.stamps is Stamps.CLOCK else links

    def agree(self, ours: np.ndarray, theirs: np.ndarray, n_outcomes: int = 2) -> np.ndarray:
        """Whether two sets of rows have the same score and, by default, the same seconds."""
        a, b = self.outcomes[ours, :n_outcomes], self.outcomes[theirs, :n_outcomes]
        return ((a == b) | (np.isnan(a) & np.isnan(b))).all(axis=1)


class Copies(NamedTuple):
    """For each row, the first row that it must not see, and the first row of its attempt."""

    leader: np.ndarray
    original: np.ndarray


def find_copies(attempts: Attempts, repeats: str) -> Copies:
    """Group the rows that are proved or declared to be one attempt. See ``make_histories``."""
    links, parent = attempts.repeats, np.arange(len(attempts.rows))
    steps, gaps = links.gaps(attempts.step), links.gaps(attempts.time)
    has_clock = attempts.stamps is Stamps.CLOCK
    is_copy = {
        "auto": (steps == 0) | has_clock & (gaps < INSTANT),
        "retries": (steps > 0) & has_clock & (gaps < INSTANT),
        "copies": (steps <= 1) | has_clock & (gaps <= SOON),
        "all": steps >= 0,
    }[repeats]
    for found in (attempts.under_other_skills, links.where(is_copy)):
        parent[found.later] = found.earlier
    while not np.array_equal(grandparent := parent[parent], parent):
        parent = grandparent
    return Copies(parent, _originals(attempts, parent))


def are_copies(
    who: np.ndarray, activities: np.ndarray, scores: np.ndarray, stamps: pd.Series
) -> np.ndarray:
    """Which rows the stamps prove to be an earlier one again."""
    is_known = stamps.notna().to_numpy()
    outcomes = np.where(is_known, scores, np.nan)[:, None]
    timeline = by_stamps(stamps.fillna(stamps.min()), who, ~is_known)
    attempts = Attempts.sort(who, activities, None, outcomes, timeline)
    is_copy = np.zeros(len(who), bool)
    is_copy[attempts.rows] = find_copies(attempts, "auto").original != np.arange(is_known.sum())
    return is_copy


def check_repeats(attempts: Attempts, copies: Copies) -> None:
    """Ask for ``repeats=`` where the outcomes speak against what the stamps and skills show."""
    by_skill = attempts.under_other_skills
    if attempts.agree(*by_skill, n_outcomes=1).sum() < _MOST * len(by_skill.later):
        raise ValueError(
            "Some rows list a student's activity again under another skill, but with another "
            "score. If each set is one attempt, pass repeats='retries' to take only those as "
            "copies. If they are different attempts, pass skill=None, or give each skill's part "
            "an activity of its own."
        )
    for links, share, setting in _suspects(attempts, copies):
        if len(links.later) and _agree_beyond_chance(attempts, links, share):
            raise ValueError(
                f"{len(links.later):,} rows, such as row {attempts.rows[links.later].min()}, "
                "repeat their student's activity, and have its outcome so often that they may be "
                f"copies of one attempt. If they are, pass repeats={setting!r}, or they would see "
                "their own outcome. If no attempt is written twice, pass repeats='retries'."
            )


def _suspects(attempts: Attempts, copies: Copies) -> Iterator[tuple[Links, float, str]]:
    """Each kind of repeat that may be copies, how much it must agree, and what would declare it."""
    links = attempts.repeats.where(copies.leader[attempts.repeats.later] == attempts.repeats.later)
    is_next, gaps = links.gaps(attempts.step) == 1, links.gaps(attempts.time)
    if attempts.stamps is Stamps.CLOCK:
        yield links.where(gaps <= SOON), _HALF, "copies"
        yield links.where(is_next & (gaps <= LATE)), _MOST, "copies"
        yield links.where(is_next), np.inf, "copies"  # only exact durations overrule such stamps
    else:
        yield links.where(~is_next), _MOST, "all"
        yield links.where(is_next & (gaps < INSTANT)), _HALF, "copies"
        yield links.where(is_next), _HALF if attempts.stamps is Stamps.ROWS else _MOST, "copies"


def _agree_beyond_chance(attempts: Attempts, links: Links, share: float) -> bool:
    """Chance is how well the rows agree with the student's other work, or with other students'."""
    n_links, n_agreeing = len(links.later), attempts.agree(*links).sum()
    by_activity, is_first = attempts.by_activity, ~attempts.is_repeat
    stranger = np.empty_like(by_activity)
    stranger[by_activity] = by_activity[np.flatnonzero(is_first) - 1][is_first.cumsum() - 1]
    controls = [links.earlier - 1, stranger[links.later]]
    chance = (max(attempts.agree(rows, links.later).sum() for rows in controls) + 1) / (n_links + 2)
    needed = min(chance + share * (1 - chance), _EXCESS * chance)
    return n_agreeing >= needed * n_links and bdtrc(n_agreeing - 1, n_links, chance) < _SIGNIFICANCE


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
