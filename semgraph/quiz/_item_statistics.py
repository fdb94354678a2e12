"""The classical statistics of a quiz, for tables with gaps, and which questions to check."""

import numpy as np
import pandas as pd

from semgraph.quiz._score_table import ScoreTable

#: A sum of squares below this is rounding error, and means that the values are all the same.
_NO_VARIANCE = 1e-9
#: With fewer answers, a share right is uncertain by more than 0.3 either way.
_MIN_ANSWERS = 10
#: Shares right beyond which a question says little about most students.
_TOO_EASY, _TOO_HARD = 0.95, 0.10
#: Under the first slope, a student one deviation above the mean gains less than 9 points in 100.
#: A question is only flagged for that if one standard error would not lift it to the second.
_VERY_LOW_SLOPE, _MODERATE_SLOPE = 0.35, 0.65
#: A slope this many standard errors below zero is negative with a probability of 90%. A key is
#: quick to check, and a wrong one costs every able student a mark.
_PROBABLY_NEGATIVE = 1.28
#: A wrong key also leaves few students right: fewer than would guess among four options.
_GUESSING = 0.25


def share_right(table: ScoreTable) -> np.ndarray:
    """Each question's mean score, or NaN if it has none."""
    return _ratio(table.by_question(table.edges.right), table.by_question(), np.nan)


def item_rest_correlation(table: ScoreTable) -> np.ndarray:
    """The correlation of each question's scores with its students' mean on their other questions.

    Scores are first centred on their question's mean, so that a student who was set hard questions
    does not look weak. In a full table that changes nothing. It is 0 where either is constant.
    """
    student, excess = table.edges.student, _excess(table)
    n_others = (table.by_student() - 1)[student]
    has_others = n_others > 0
    rest = _ratio(table.by_student(excess)[student] - excess, n_others, 0)
    n = table.by_question(has_others)

    def centred(values: np.ndarray) -> np.ndarray:
        means = _ratio(table.by_question(values * has_others), n, 0)
        return (values - means[table.edges.question]) * has_others

    own, rest = centred(excess), centred(rest)
    own_squares, rest_squares = table.by_question(own**2), table.by_question(rest**2)
    varies = np.minimum(own_squares, rest_squares) > _NO_VARIANCE
    scale = np.sqrt(own_squares * rest_squares) * varies
    return _ratio(table.by_question(own * rest), scale, 0).clip(-1, 1)


def cronbach_alpha(student: np.ndarray, question: np.ndarray, marks: np.ndarray) -> float:
    """One minus the residual mean square over that of the students (Hoyt's form of alpha).

    The arrays have an entry for each answer, with students and questions as numbers from 0. In a
    full table this is Cronbach's formula, and unlike that it allows gaps. It is NaN if there is
    only one student or question, or if the students' means are all the same.
    """
    n_answers, n_takers = np.bincount(student), np.bincount(question)
    excess = marks - _ratio(np.bincount(question, marks), n_takers, 0)[question]
    n_students, n_questions = np.count_nonzero(n_answers), np.count_nonzero(n_takers)
    between = _ratio(np.bincount(student, excess) ** 2, n_answers, 0).sum()
    n_free = len(excess) - n_students - n_questions + 1
    if n_free < 1 or between < _NO_VARIANCE:
        return float("nan")
    return float(1 - ((excess @ excess - between) / n_free) / (between / (n_students - 1)))


def flag(items: pd.DataFrame) -> np.ndarray:
    """For each question, the first thing to check, or an empty string."""
    slope, error, share = items["discrimination"], items["discrimination_se"], items["share_right"]
    has_enough = items["n"] >= _MIN_ANSWERS
    is_reversed = slope < -_PROBABLY_NEGATIVE * error
    is_below_chance = (slope < 0) & (share < _GUESSING) & has_enough
    reasons = {
        "probably a wrong key": is_reversed | is_below_chance,
        "too few answers": ~has_enough,
        "too easy": share >= _TOO_EASY,
        "too hard": share <= _TOO_HARD,
        "no discrimination": (slope < _VERY_LOW_SLOPE) & (slope + error < _MODERATE_SLOPE),
    }
    return np.select(list(reasons.values()), list(reasons), default="")


def _excess(table: ScoreTable) -> np.ndarray:
    return table.edges.right - share_right(table)[table.edges.question]


def _ratio(totals: np.ndarray, sizes: np.ndarray, otherwise: float) -> np.ndarray:
    return np.divide(totals, sizes, out=np.full(len(totals), otherwise, float), where=sizes > 0)
