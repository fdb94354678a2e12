"""Each activity's maximum score, and one common scale on which all scores can be compared."""

import warnings
from dataclasses import replace
from functools import cached_property
from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd

from semgraph._core.exceptions import DataWarning
from semgraph._core.ids import name_row
from semgraph._core.state import State, immutable
from semgraph.logs._lookup import Lookup, distinct_ids
from semgraph.logs._maxima import find_codes, learn_maxima

#: A score this many times its activity's maximum is on another scale, and not a bonus.
_FAR = 4
#: Bonus points may pass a maximum by this factor before the maximum is taken to have changed.
_BONUS = 1.1
#: A known maximum counts as this many scores when new ones are searched for codes.
_WITNESSES = 2


class Marks(NamedTuple):
    """Scores in their own points, their activities' ids, and the log's maxima if it has any."""

    scores: np.ndarray
    activities: np.ndarray
    maxima: np.ndarray | None


@immutable
class ScoreScale:
    """On the common scale, from ``low`` to ``high``, every activity is marked out of ``high``.

    An activity that is not among ``ids`` has the ``usual`` maximum. ``codes`` are numbers that
    stand for a blank. ``is_stated`` says that the user gave the scale, and ``takes_maxima`` that
    the scores are in the same points as a log's ``max_score``.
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
    def fit(cls, marks: Marks, score_range: Any, takes_maxima: bool = True) -> Self:
        marks = marks if takes_maxima else marks._replace(maxima=None)
        score_range = None if score_range is None else tuple(score_range)
        ids, activity = distinct_ids(marks.activities)
        codes = np.empty(0) if score_range else _warn_of(find_codes(marks.scores, activity), marks)
        scores = np.where(np.isin(marks.scores, codes), np.nan, marks.scores)
        given = _given_maxima(marks, activity, len(ids))
        if score_range:
            maxima = np.where(np.isnan(given), score_range[1], given)
        else:
            maxima = np.where(np.isnan(given), learn_maxima(scores, activity, len(ids)), given)
        high = float(score_range[1] if score_range else maxima.max())
        usual = float(pd.Series(maxima).mode().iloc[-1])
        is_stated = bool(score_range) or not np.isnan(given).any()
        scale = cls(-np.inf, high, ids, maxima, usual, codes, is_stated, takes_maxima)
        low = score_range[0] if score_range else np.nanmin(scale.to_common(marks), initial=0)
        return replace(scale, low=float(low))

    def updated(self, marks: Marks) -> Self:
        """With the maxima that new attempts give or show. The common scale stays as it is."""
        ids, activity = distinct_ids(marks.activities)
        places = self._lookup.find_ids(ids)
        current = self.maxima_of(ids, None)
        # A day's few rows say little, so each known activity's maximum bears witness too.
        known = np.repeat(np.flatnonzero(places >= 0), _WITNESSES)
        evidence = np.append(marks.scores, current[known]), np.append(activity, known)
        found = np.empty(0) if self.is_stated else find_codes(*evidence)
        codes = np.union1d(self.codes, _warn_of(np.setdiff1d(found, self.codes), marks))
        best = np.zeros(len(ids))
        np.fmax.at(best, activity, np.where(np.isin(marks.scores, codes), 0, marks.scores))
        levels = np.unique([*self.maxima, self.usual])
        fitting = np.fmax(levels[levels.searchsorted(best).clip(max=len(levels) - 1)], best)
        has_grown = (best > _BONUS * current) & (best <= _FAR * levels[-1]) & (not self.is_stated)
        maxima = np.where(has_grown | (places < 0) & (best > 0), fitting, current)
        given = _given_maxima(
            marks if self.takes_maxima else marks._replace(maxima=None), activity, len(ids)
        )
        maxima = np.where(np.isnan(given), maxima, given)
        is_shown = (best > 0) | ~np.isnan(given)
        kept = ~np.isin(np.arange(len(self.ids)), places[is_shown])
        ids = np.append(self.ids[kept], ids[is_shown])
        maxima = np.append(self.maxima[kept], maxima[is_shown])
        return replace(self, ids=ids, maxima=maxima, codes=codes)

    @cached_property
    def is_mixed(self) -> bool:
        """Whether the activities' maxima differ."""
        return bool((self.maxima != self.high).any())

    @cached_property
    def _lookup(self) -> Lookup:
        return Lookup.of(self.ids)

    def maxima_of(self, activities: np.ndarray, given: np.ndarray | None) -> np.ndarray:
        maxima = np.full(len(activities), self.usual)
        if self.is_mixed:
            places = self._lookup.find_ids(activities)
            maxima = np.where(places < 0, maxima, self.maxima[places])
        if given is None or not self.takes_maxima:
            return maxima
        return np.where(np.isnan(given), maxima, given)

    def to_common(self, marks: Marks) -> np.ndarray:
        """The scores on the common scale. Codes become blanks, and far too much is full marks."""
        scores = marks.scores
        is_code = np.isin(scores, self.codes) | (scores <= -1) & (scores < _FAR * min(self.low, 0))
        scores = np.where(is_code, np.nan, scores) / self._points(marks.activities, marks.maxima)
        return np.where((scores > _FAR * self.high) & (self.high > 0), self.high, scores)

    def from_common(self, marks: Marks) -> np.ndarray:
        """Scores on the common scale in their activities' own points."""
        maxima = self.maxima_of(marks.activities, marks.maxima)
        return np.minimum(marks.scores * self._points(marks.activities, marks.maxima), maxima)

    def places(self, scores: np.ndarray) -> np.ndarray:
        """Scores on the common scale, as places from 0 to 1 in its range."""
        return ((scores - self.low) / self.width).clip(0, 1)

    def is_far(self, scores: np.ndarray, common: np.ndarray) -> np.ndarray:
        """Which scores `to_common` could not take as written, though they are no known codes."""
        is_capped = (common == self.high) & (scores > _FAR * self.largest)
        return (is_capped | np.isnan(common)) & ~np.isnan(scores) & ~np.isin(scores, self.codes)

    @property
    def width(self) -> float:
        return (self.high - self.low) or 1.0

    @cached_property
    def largest(self) -> float:
        return float(self.maxima.max(initial=self.high))

    def _points(self, activities: np.ndarray, given: np.ndarray | None) -> np.ndarray | float:
        """Each activity's own points per point of the common scale."""
        return self.maxima_of(activities, given) / self.high if self.high > 0 else 1.0

    def to_state(self) -> State:
        return {
            "low": self.low,
            "high": self.high,
            "ids": self.ids,
            "maxima": self.maxima,
            "usual": self.usual,
            "codes": self.codes,
            "is_stated": self.is_stated,
            "takes_maxima": self.takes_maxima,
        }

    @classmethod
    def from_state(cls, state: State) -> Self:
        return cls(
            state["low"],
            state["high"],
            state["ids"],
            state["maxima"],
            state["usual"],
            state["codes"],
            state["is_stated"],
            state["takes_maxima"],
        )


def check_score_range(score_range: Any, scores: np.ndarray, table: Any) -> None:
    """Require a range that holds the ``scores`` of ``table``, or None."""
    if score_range is None:
        return
    if np.shape(score_range) != (2,) or not -np.inf < score_range[0] < score_range[1] < np.inf:
        raise ValueError(f"score_range must be (lowest, highest); got {score_range!r}.")
    if (outside := (scores < score_range[0]) | (scores > score_range[1])).any():
        row = int(outside.argmax())
        raise ValueError(
            f"The score {scores[row]} in {name_row(table, row)} is outside "
            f"score_range={score_range!r}."
        )


def _given_maxima(marks: Marks, activity: np.ndarray, n_activities: int) -> np.ndarray:
    """The largest maximum that the log gives for each activity, or NaN."""
    given = np.full(n_activities, np.nan)
    if marks.maxima is not None:
        np.fmax.at(given, activity, marks.maxima)
    return given


def _warn_of(codes: np.ndarray, marks: Marks) -> np.ndarray:
    if codes.size:
        warnings.warn(
            f"The scores {codes[:5].tolist()} stand so far apart from the rest that they were read "
            f"as codes for 'no score' ({np.isin(marks.scores, codes).sum()} rows). Make them blank "
            "if they are. If they are real marks, pass score_range=(lowest, highest).",
            DataWarning,
            stacklevel=2,
        )
    return codes
