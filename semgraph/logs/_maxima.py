"""What a log's scores say about their own scale: the activities' maxima, and codes for blanks."""

import numpy as np

#: A score this many times the next lower one stands apart, as 9 does from 1 and 999 from 100.
_CODE_GAP = 8
#: Negative whole numbers that are more varied or more common than this are negative marks.
_MOST_CODES, _MOST_CODED_SHARE = 3, 0.25
#: Full marks pile up: this many attempts reach the best score, and this share of those that score.
_PILE, _PILE_SHARE = 5, 0.1
#: Fewer are enough where every attempt gets all or nothing.
_PURE_PILE = 3
#: A best score is also a maximum if this many attempts stop there, this far below any other best.
_MANY_ATTEMPTS, _MAXIMUM_GAP = 20, 1.5


def find_codes(scores: np.ndarray, activity: np.ndarray) -> np.ndarray:
    """Numbers such as 999 and -1 that a platform wrote where there is no score."""
    distinct = np.unique(scores[~np.isnan(scores)])
    positive, negative = distinct[distinct > 0], distinct[distinct < 0]
    high_codes = positive[:0]
    for last in np.flatnonzero(positive[1:] >= _CODE_GAP * positive[:-1]):
        # Large scores are real where they are what their own activities usually give.
        is_large = scores > positive[last]
        beside = (scores > 0) & ~is_large & np.isin(activity, activity[is_large])
        if is_large.sum() < beside.sum():
            positive, high_codes = positive[: last + 1], positive[last + 1 :]
            break
    if len(negative) > _MOST_CODES or (negative % 1).any() or not positive.size:
        return high_codes
    n_negative, n_zero = (scores < 0).sum(), (scores == 0).sum()
    # Without zeros, and with many negatives, the negatives are the wrong answers.
    is_graded = len(positive) > 2 and n_zero == 0
    is_rare = n_negative <= _MOST_CODED_SHARE * (scores >= 0).sum() and (
        n_negative < n_zero or is_graded
    )
    return np.append(negative[is_rare | (-negative >= _CODE_GAP * positive[-1])], high_codes)


def learn_maxima(scores: np.ndarray, activity: np.ndarray, n_activities: int) -> np.ndarray:
    """Each activity's maximum.

    An activity's best score is its maximum where its scores clearly stop there. Any other takes
    the likeliest of those maxima, so that a hard question is not marked out of too little.
    """
    activity, scores = activity[scores >= 0], scores[scores >= 0]
    best = np.zeros(n_activities)
    np.maximum.at(best, activity, scores)
    if not best.any():
        return np.ones(n_activities)
    n_scores, n_positive, n_best = (
        np.bincount(activity, counted, n_activities)
        for counted in (None, scores > 0, scores == best[activity])
    )
    distinct = np.unique(best)
    place = distinct.searchsorted(best)
    next_best = np.append(distinct[1:], np.inf)[place]
    n_witnesses = np.bincount(place, n_scores * (n_scores >= _PILE))[place]
    is_clear = (best > 0) & (
        (n_best >= _PILE) & (n_best >= _PILE_SHARE * n_positive)
        | (n_best >= _PURE_PILE) & (n_best == n_positive)
        | (n_witnesses >= _MANY_ATTEMPTS) & (next_best >= _MAXIMUM_GAP * best)
        | (best >= 1) & (next_best >= _CODE_GAP * best)
        | (best == distinct[-1])
    )
    levels = np.unique(best[is_clear])
    maxima = levels[levels.searchsorted(best)]
    if len(levels) == 1:
        return maxima
    is_clear |= (maxima == levels[-1]) & (best > 0)
    likeliest = np.full(n_activities, -np.inf)
    for level in levels:
        # P(level) · P(no score above the best | level), from the activities known to have it.
        members = is_clear & (maxima == level)
        known = np.sort(scores[members[activity]])
        below = (known.searchsorted(best, "right") + 1) / (len(known) + 1)
        likelihood = np.log(members.sum()) + n_scores * np.log(below)
        is_better = ~is_clear & (best <= level) & (likelihood > likeliest)
        maxima[is_better], likeliest[is_better] = level, likelihood[is_better]
    return maxima
