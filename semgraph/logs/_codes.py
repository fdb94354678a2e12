"""Noticing a number that may be a code for "no score", such as 99 among marks out of 20.

Nothing here decides what a number means. The thresholds only choose when to ask.
"""

import numpy as np
import pandas as pd

#: A mark stands apart at this many times another. Platforms' codes are mostly nines, and those
#: need only the second ratio, as does a mark that is very rare.
_FAR, STEP = 3, 1.5
_NINES = [9, 99, 999, 9999]
#: No question gives both some mark and this many times as much, with nothing between.
_VERY_FAR = 20
#: A bonus seldom doubles full marks, and a penalty is seldom this many times them.
_LARGEST_BONUS, _LARGEST_PENALTY = 2, 10
#: A very rare mark has this share of the log, and each is outnumbered so often by lower ones.
_VERY_RARE, _OUTNUMBERED = 0.02, 3
#: Fewer marks than the first show no pattern, and fewer than the second only a strong one.
ENOUGH_MARKS, _MANY_MARKS = 5, 10
#: A penalty is what wrong answers get, so it is seldom on less than this share of the log.
_RARE_PENALTY = 0.1
#: An absentee misses at least this many questions.
_FEWEST_MISSED = 3
GIVE_MAXIMA = (
    "give the full marks: with max_score= as you read the log if all questions share them, or else "
    "in a column 'max_score' or in headers such as 'Q1 /5'"
)


def ask_about(
    scores: np.ndarray,
    activities: np.ndarray,
    is_odd: np.ndarray,
    why: str,
    otherwise: str = GIVE_MAXIMA,
) -> None:
    """Stop on the first odd score, with both ways to settle it."""
    if is_odd.any():
        score, activity = scores[is_odd][0], activities[is_odd][:1].tolist()[0]
        raise ValueError(
            f"On activity {activity!r}, the score {score:g} {why} ({is_odd.sum():,} in all). If it "
            f"is a code for 'no score', read the log with missing=[{score:g}]. If it is a real "
            f"mark, {otherwise}."
        )


def stands_apart(marks: np.ndarray, limits: np.ndarray | float) -> np.ndarray:
    """Which marks are too far above their limits for a bonus."""
    return (marks > _FAR * limits) | (marks >= STEP * limits) & np.isin(marks, _NINES)


def beyond_maxima(scores: np.ndarray, maxima: np.ndarray) -> np.ndarray:
    """Which scores are unlike a bonus or a penalty, given their declared maxima."""
    is_nines = np.isin(np.abs(scores), _NINES) & (scores != -maxima)
    is_high = (scores > _LARGEST_BONUS * maxima) | is_nines & (scores >= STEP * maxima)
    is_low = (scores < -_LARGEST_PENALTY * maxima) | is_nines & (scores < 0)
    return (is_high | is_low) & (maxima > 0)


def of_absentees(scores: np.ndarray, students: np.ndarray) -> np.ndarray:
    """The negative scores, if their students have no other, and no one else's mistakes get one."""
    if (is_negative := scores < 0).sum() < _FEWEST_MISSED:
        return np.zeros_like(is_negative)
    is_theirs = pd.Series(students).isin(students[is_negative]).to_numpy()
    n_mistakes = (scores[~is_theirs] < np.nanmax(scores)).sum()
    return is_negative & (n_mistakes >= _MANY_MARKS and not (scores[is_theirs] >= 0).any())


def find_strays(scores: np.ndarray, activity: np.ndarray) -> np.ndarray:
    """Which scores stand apart from the others. ``activity`` numbers the activities from zero."""
    is_stray, is_positive = _odd_negatives(scores), scores > 0
    if is_positive.sum() >= ENOUGH_MARKS and np.ptp(scores[is_positive]):
        marks, of = scores[is_positive], activity[is_positive]
        is_stray[is_positive] = _above_the_log(marks, of) | _above_their_activity(marks, of)
    return is_stray


def _odd_negatives(scores: np.ndarray) -> np.ndarray:
    """Whole numbers that are rare, or that cost far more than any answer earns."""
    is_whole, n_negative = (scores < 0) & (np.floor(scores) == scores), (scores < 0).sum()
    if not n_negative:
        return is_whole
    is_rare = is_whole.sum() == n_negative < _RARE_PENALTY * np.isfinite(scores).sum()
    # Where answers get all or nothing, negatives that outnumber the zeros are the wrong answers.
    is_rare &= n_negative < (scores == 0).sum() or len(np.unique(scores[scores > 0])) > 1
    return is_whole & (is_rare | stands_apart(-scores, np.nanmax(scores, initial=1)))


def _above_the_log(marks: np.ndarray, activity: np.ndarray) -> np.ndarray:
    """Marks beyond a gap in the log, unless they are what their own activities usually give."""
    distinct = np.unique(marks)
    for last in np.flatnonzero(distinct[1:] >= STEP * distinct[:-1])[::-1]:
        is_high = marks > distinct[last]
        n_high, n_beside = is_high.sum(), np.isin(activity[~is_high], activity[is_high]).sum()
        low, high = distinct[last : last + 2]
        is_top = high == distinct[-1]
        is_nines, is_alone = is_top and high in _NINES, is_top and high >= _VERY_FAR * low
        if (is_nines and high > _NINES[0]) or (is_alone and n_beside):
            return is_high
        if high < _LARGEST_BONUS * low and n_beside < _MANY_MARKS:
            continue
        if high > _FAR * low or is_nines:
            if n_high < max(n_beside, 2):
                return is_high
        elif n_high <= min(max(1, _VERY_RARE * len(marks)), n_beside / _OUTNUMBERED):
            return is_high
    return np.zeros(len(marks), bool)


def _above_their_activity(marks: np.ndarray, activity: np.ndarray) -> np.ndarray:
    """An activity's best marks, where many more lie far below and none between."""
    best, second = np.zeros((2, activity.max() + 1))
    np.maximum.at(best, activity, marks)
    is_best = marks == best[activity]
    np.maximum.at(second, activity, marks * ~is_best)
    n_best, n_lower = np.bincount(activity, is_best), np.bincount(activity, ~is_best)
    is_outnumbered = n_lower >= np.maximum(_OUTNUMBERED * n_best, _MANY_MARKS)
    is_nines = np.isin(best, _NINES[1:]) & (second > 0)
    is_odd = (best > _FAR * second) & (is_outnumbered | is_nines & (n_best > 1))
    return is_best & is_odd[activity]
