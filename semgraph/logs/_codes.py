"""Noticing a number that may be a code for "no score", such as 99 among marks out of 20.

Nothing here decides what a number means. The thresholds only choose when to ask.
"""

import numpy as np

#: A mark stands apart at this many times another. Platforms' codes are mostly nines, and those
#: need only the second ratio, as does a mark that is very rare.
_FAR, STEP = 3, 1.5
_NINES = [9, 99, 999]
#: A very rare mark has this share of the log, and each is outnumbered so often by lower ones.
_VERY_RARE, _OUTNUMBERED = 0.02, 3
#: Fewer marks than this show no pattern.
ENOUGH_MARKS = 5
#: A penalty is what wrong answers get, so it is seldom on less than this share of the log.
_RARE_PENALTY = 0.1


def ask_about(
    scores: np.ndarray,
    activities: np.ndarray,
    is_odd: np.ndarray,
    why: str,
    otherwise: str = "give the full marks with max_score=",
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
    is_rare = is_whole.sum() == n_negative < _RARE_PENALTY * np.isfinite(scores).sum()
    return is_whole & (is_rare | stands_apart(-scores, np.nanmax(scores, initial=1)))


def _above_the_log(marks: np.ndarray, activity: np.ndarray) -> np.ndarray:
    """Marks beyond a gap in the log, unless they are what their own activities usually give."""
    distinct = np.unique(marks)
    for last in np.flatnonzero(distinct[1:] >= STEP * distinct[:-1])[::-1]:
        is_high = marks > distinct[last]
        n_high, n_beside = is_high.sum(), np.isin(activity[~is_high], activity[is_high]).sum()
        if stands_apart(distinct[last + 1], distinct[last]):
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
    is_outnumbered = n_lower >= np.maximum(_OUTNUMBERED * n_best, 2 * ENOUGH_MARKS)
    return is_best & (stands_apart(best, second) & is_outnumbered)[activity]
