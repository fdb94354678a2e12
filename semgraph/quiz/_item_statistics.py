"""The classical statistics of a quiz, for tables with gaps, and which questions to check."""

from typing import Any

import numpy as np
import pandas as pd

from semgraph.quiz._score_table import ScoreTable

WRONG_KEY, TOO_FEW = "probably a wrong key", "too few answers"
#: What an option can show about its question.
LIKELY_KEY, SECOND_ANSWER = "probably the right answer", "a second right answer"
MISCONCEPTION = "a misconception"
#: A sum of squares below this is rounding error, and means that the values are all the same.
_NO_VARIANCE = 1e-9
#: With fewer answers, a share right is uncertain by more than 0.3 either way.
_MIN_ANSWERS = 10
#: Shares right beyond which a question says little about most students.
_TOO_EASY, _TOO_HARD = 0.95, 0.10
#: Under the first slope, a student one deviation above the mean gains less than 9 points in 100.
#: A question is only flagged for that if one standard error would not lift it to the second.
_VERY_LOW_SLOPE, _MODERATE_SLOPE = 0.35, 0.65
#: A question with partial credit has no probability of a wrong key, and is judged by its slope.
#: This many standard errors below zero, that is negative with a probability of 90%.
_PROBABLY_NEGATIVE = 1.28
#: A wrong key also leaves few students right: fewer than would guess among four options.
_GUESSING = 0.25


def share_right(table: ScoreTable) -> np.ndarray:
    """Each question's mean score, or NaN if it has none."""
    return ratio(table.by_question(table.edges.right), table.by_question(), np.nan)


def item_rest_correlation(table: ScoreTable) -> np.ndarray:
    """The correlation of each question's scores with its students' mean on their other questions.

    Scores are first centred on their question's mean, so that a student who was set hard questions
    does not look weak. In a full table that changes nothing. It is 0 where either is constant.
    """
    student, excess = table.edges.student, _excess(table)
    n_others = (table.by_student() - 1)[student]
    has_others = n_others > 0
    rest = ratio(table.by_student(excess)[student] - excess, n_others, 0)
    n = table.by_question(has_others)

    def centred(values: np.ndarray) -> np.ndarray:
        means = ratio(table.by_question(values * has_others), n, 0)
        return (values - means[table.edges.question]) * has_others

    own, rest = centred(excess), centred(rest)
    own_squares, rest_squares = table.by_question(own**2), table.by_question(rest**2)
    varies = np.minimum(own_squares, rest_squares) > _NO_VARIANCE
    scale = np.sqrt(own_squares * rest_squares) * varies
    return ratio(table.by_question(own * rest), scale, 0).clip(-1, 1)


def cronbach_alpha(student: np.ndarray, question: np.ndarray, marks: np.ndarray) -> float:
    """One minus the residual mean square over that of the students (Hoyt's form of alpha).

    The arrays have an entry for each answer, with students and questions as numbers from 0. In a
    full table this is Cronbach's formula, and unlike that it allows gaps. It is NaN if there is
    only one student or question, or if the students' means are all the same.
    """
    n_answers, n_takers = np.bincount(student), np.bincount(question)
    excess = marks - ratio(np.bincount(question, marks), n_takers, 0)[question]
    n_students, n_questions = np.count_nonzero(n_answers), np.count_nonzero(n_takers)
    between = ratio(np.bincount(student, excess) ** 2, n_answers, 0).sum()
    n_free = len(excess) - n_students - n_questions + 1
    if n_free < 1 or between < _NO_VARIANCE:
        return float("nan")
    return float(1 - ((excess @ excess - between) / n_free) / (between / (n_students - 1)))


def flag(items: pd.DataFrame, by_option: dict[str, np.ndarray]) -> np.ndarray:
    """For each question, the first thing to check, or an empty string.

    ``by_option`` has the questions of which one option shows each further fault.
    """
    slope, error, share = items["discrimination"], items["discrimination_se"], items["share_right"]
    has_enough, chance = items["n"] >= _MIN_ANSWERS, items["wrong_key"]
    is_reversed = slope < -_PROBABLY_NEGATIVE * error
    is_below_chance = (slope < 0) & (share < _GUESSING) & has_enough
    reasons = {
        WRONG_KEY: (chance > 0.5) | chance.isna() & (is_reversed | is_below_chance),
        TOO_FEW: ~has_enough,
        **by_option,
        "too easy": share >= _TOO_EASY,
        "too hard": share <= _TOO_HARD,
        "no discrimination": (slope < _VERY_LOW_SLOPE) & (slope + error < _MODERATE_SLOPE),
    }
    return np.select(list(reasons.values()), list(reasons), default="")


def _excess(table: ScoreTable) -> np.ndarray:
    return table.edges.right - share_right(table)[table.edges.question]


def ratio(totals: Any, sizes: Any, otherwise: float = 0) -> np.ndarray:
    totals, sizes = np.broadcast_arrays(totals, sizes)
    return np.divide(totals, sizes, out=np.full(totals.shape, otherwise, float), where=sizes > 0)
