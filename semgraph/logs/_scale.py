"""Each activity's maximum score, and one common scale on which all scores can be compared.

The rule where no maximum is declared: an activity is out of the best mark that anyone got on it,
and at least 1. One on which nobody has scored takes the commonest maximum.
"""

from dataclasses import replace
from functools import cached_property
from typing import Any, Self

import numpy as np
import pandas as pd

from semgraph._core.ids import Roster, distinct_ids
from semgraph._core.state import Record, immutable
from semgraph.logs._codes import (
    ENOUGH_MARKS,
    GIVE_MAXIMA,
    STEP,
    ask_about,
    find_strays,
    stands_apart,
)
from semgraph.logs._scores import Marks

#: A model reads a score of more than this many times its activity's maximum as that many times.
_LARGEST_SHARE = 4
#: Courses use few different maxima. So many, from so few marks each, are more likely chance.
_MANY_MAXIMA, _FEW_MARKS = 6, 10


@immutable
class ScoreScale(Record):
    """On the common scale, from ``low`` to ``high``, every activity is marked out of ``high``.

    An activity that is not among ``ids`` has the ``usual`` maximum. ``is_stated`` says that no
    maximum was assumed, and ``takes_maxima`` that the scores are in the points of a log's
    ``max_score``. Only a model that semgraph 0.3 saved has ``codes``, which it reads as blanks.
    """

    low: float
    high: float
    ids: np.ndarray
    maxima: np.ndarray
    usual: float
    codes: np.ndarray
    is_stated: bool
    takes_maxima: bool

    @classmethod
    def fit(cls, marks: Marks, score_range: Any = None, takes_maxima: bool = True) -> Self:
        """From the log's maxima, then from ``score_range``, and for the rest by the rule."""
        marks = marks if takes_maxima else marks._replace(maxima=None)
        ids, activity = distinct_ids(marks.activities)
        maxima = _declared(marks, activity)
        if score_range is not None:
            check_score_range(score_range, marks)
            maxima = np.where(np.isnan(maxima), score_range[1], maxima)
        is_open = np.isnan(maxima)[activity] & ~np.isnan(marks.scores) & marks.is_undeclared
        if not (is_stated := not is_open.any()):
            maxima = np.fmax(maxima, _assume(marks.where(is_open), activity[is_open], len(ids)))
        usual = float(max(pd.Series(maxima).mode(), default=1))
        maxima = np.nan_to_num(maxima, nan=usual)
        high = float(maxima.max(initial=usual) if score_range is None else score_range[1])
        scale = cls(0, high, ids, maxima, usual, np.empty(0), is_stated, takes_maxima)
        if score_range is not None:
            return replace(scale, low=float(score_range[0]))
        penalties = scale.shares(marks.where(marks.scores < 0))
        return replace(scale, low=float(high * np.nanmin(penalties, initial=0)))

    def check(self, marks: Marks) -> None:
        """Ask about a later score that has no maximum of its own, and is unlike those fitted."""
        is_unusual = (marks.scores > self.maxima.min(initial=self.usual)) | (marks.scores < 0)
        is_open = is_unusual & marks.is_undeclared & ~np.isin(marks.scores, self.codes)
        scores, activities, _ = marks.where(is_open)
        limits = np.append(self.maxima, self.largest)[self._roster.find(activities)]
        is_odd = stands_apart(np.abs(scores), np.maximum(limits, -self.low))
        is_odd |= (scores <= -1) & (self.low >= 0)
        ask_about(scores, activities, is_odd, "is far outside the range of its fitted scores")

    def updated(self, marks: Marks) -> Self:
        """With the maxima that new attempts give or show. The common scale stays as it is.

        A day's few marks say little, so a new activity takes the least known maximum that fits.
        """
        marks = marks if self.takes_maxima else marks._replace(maxima=None)
        ids, activity = distinct_ids(marks.activities)
        declared, places = _declared(marks, activity), self._roster.find(ids)
        is_open = np.isnan(declared)[activity] & ~np.isin(marks.scores, self.codes)
        scores = np.where(is_open & (not self.is_stated), marks.scores, np.nan)
        is_new, current = (places < 0)[activity], self.maxima_of(ids)
        shows_scale = (
            is_new & (scores > 0) & (np.bincount(activity, scores > 0) >= ENOUGH_MARKS)[activity]
        )
        self.check(marks.where(~shows_scale))
        is_odd = ~is_new & (scores >= STEP * current[activity])
        is_odd |= shows_scale & find_strays(scores, activity) & (scores > self.largest)
        ask_about(scores, marks.activities, is_odd, "is unlike the other scores")
        best, levels = _largest(scores, activity), np.unique([*self.maxima, self.usual])
        fitting = levels[levels.searchsorted(best).clip(max=len(levels) - 1)]
        assumed = np.fmax(best, np.where(places < 0, fitting, current))
        maxima = np.where(np.isnan(declared), assumed, declared)
        is_shown = (best > 0) | ~np.isnan(declared)
        kept = ~np.isin(np.arange(len(self.ids)), places[is_shown])
        ids = np.append(self.ids[kept], ids[is_shown])
        return replace(self, ids=ids, maxima=np.append(self.maxima[kept], maxima[is_shown]))

    def maxima_of(self, activities: np.ndarray, given: np.ndarray | None = None) -> np.ndarray:
        """The ``given`` maxima, with the activities' own where those are blank."""
        maxima = np.full(len(activities), self.usual)
        if self._is_mixed:
            maxima = np.append(self.maxima, self.usual)[self._roster.find(activities)]
        if given is None or not self.takes_maxima:
            return maxima
        return np.where(np.isnan(given), maxima, given)

    def shares(self, marks: Marks) -> np.ndarray:
        """Each score over its maximum. A question that is worth nothing gives blanks."""
        maxima = self.maxima_of(marks.activities, marks.maxima)
        return marks.scores / np.where(maxima > 0, maxima, np.nan)

    def to_common(self, marks: Marks) -> np.ndarray:
        scores = np.where(np.isin(marks.scores, self.codes), np.nan, marks.scores)
        return (scores / self._points(marks)).clip(max=_LARGEST_SHARE * max(self.high, 1))

    def from_common(self, marks: Marks) -> np.ndarray:
        """Scores on the common scale in their activities' own points."""
        return marks.scores * self._points(marks)

    def places(self, scores: np.ndarray) -> np.ndarray:
        """Scores on the common scale, as places from 0 to 1 in its range."""
        return ((scores - self.low) / self.width).clip(0, 1)

    @property
    def width(self) -> float:
        return (self.high - self.low) or 1.0

    @cached_property
    def largest(self) -> float:
        return float(self.maxima.max(initial=self.high))

    @property
    def by_activity(self) -> pd.Series:
        return pd.Series(self.maxima, pd.Index(self.ids, name="activity"), name="max_score")

    @cached_property
    def _is_mixed(self) -> bool:
        return bool((self.maxima != self.usual).any())

    @cached_property
    def _roster(self) -> Roster:
        return Roster(self.ids)

    def _points(self, marks: Marks) -> np.ndarray | float:
        """Each activity's own points per point of the common scale."""
        return self.maxima_of(marks.activities, marks.maxima) / self.high if self.high > 0 else 1.0


def check_score_range(score_range: Any, marks: Marks) -> None:
    """Require a range that holds the marks."""
    if np.shape(score_range) != (2,) or not -np.inf < score_range[0] < score_range[1] < np.inf:
        raise ValueError(f"score_range must be (lowest, highest); got {score_range!r}.")
    is_outside = (marks.scores < score_range[0]) | (marks.scores > score_range[1])
    why = f"in row {is_outside.argmax()} is outside score_range={score_range!r}"
    ask_about(marks.scores, marks.activities, is_outside, why, "widen the range")


def _assume(marks: Marks, activity: np.ndarray, n_activities: int) -> np.ndarray:
    """Each activity's best mark, or NaN if nobody has scored. It asks if those are in doubt."""
    is_stray = find_strays(marks.scores, activity)
    ask_about(marks.scores, marks.activities, is_stray, "is unlike the other scores")
    best = _largest(marks.scores, activity, n_activities)
    maxima = np.where(best > 0, best.clip(min=1), np.nan)
    levels, counts = np.unique(maxima[best > 0]), np.bincount(activity)
    if len(levels) >= _MANY_MAXIMA and np.median(counts[counts > 0]) < _FEW_MARKS:
        raise ValueError(
            "The activities have too few scores to show what each is out of: their best ones run "
            f"from {levels[0]:g} to {levels[-1]:g}. So {GIVE_MAXIMA}."
        )
    return maxima


def _declared(marks: Marks, activity: np.ndarray) -> np.ndarray:
    """The largest positive maximum that the log gives for each activity, or NaN."""
    given = np.zeros(len(activity)) if marks.maxima is None else marks.maxima
    return _largest(np.where(given > 0, given, np.nan), activity)


def _largest(values: np.ndarray, activity: np.ndarray, n_activities: int = 0) -> np.ndarray:
    """Each activity's largest value, or NaN."""
    largest = np.full(n_activities or activity.max(initial=-1) + 1, np.nan)
    np.fmax.at(largest, activity, values)
    return largest
