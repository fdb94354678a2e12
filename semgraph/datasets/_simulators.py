"""Simulated students, who answer the sample questions."""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy.special import expit

from semgraph._core.estimator import make_generator
from semgraph._core.parameters import check_count
from semgraph.datasets._questions import load_questions


class Course(NamedTuple):
    """A table of attempts, and the activities' texts by id."""

    log: pd.DataFrame
    activities: pd.Series


def make_student_log(
    n_students: int = 60, n_activities: int = 48, n_attempts: int = 40, *, random_state: Any = 0
) -> Course:
    """Simulate a practice log, for examples and tests.

    Each student has an overall ability and one for each subject, and improves with practice.
    Activities are the questions of :func:`load_questions`, repeated if more are needed. Their
    difficulty depends partly on their subject. Wrong answers take longer.

    Parameters
    ----------
    n_students : int, default=60
        Number of students.
    n_activities : int, default=48
        Number of activities.
    n_attempts : int, default=40
        Attempts a student, at activities drawn with replacement.
    random_state : int, RandomState or None, default=0
        Seeds the simulation.

    Returns
    -------
    log : DataFrame
        ``student``, ``activity``, ``timestamp`` (an attempt's end), ``score`` (0 or 1) and
        ``seconds``, each student's rows in order.
    activities : Series
        Texts by activity id. The pair is a named tuple.

    Examples
    --------
    >>> from semgraph.datasets import make_student_log
    >>> log, activities = make_student_log(n_students=5)
    >>> log.shape, len(activities)
    ((200, 5), 48)
    """
    check_count("n_attempts", n_attempts)
    rng = make_generator(random_state)
    activities, subjects, difficulty, ability = _population(n_students, n_activities, rng)
    student = np.repeat(np.arange(n_students), n_attempts)
    activity = rng.integers(n_activities, size=len(student))
    repeats = pd.Series(student).groupby([student, activity]).cumcount().to_numpy()
    edge = ability[student, subjects[activity]] - difficulty[activity] + 0.8 * np.log1p(repeats)
    score = rng.random(len(student)) < expit(edge)
    pace = rng.normal(0, 0.3, n_students)[student] + rng.normal(3, 0.3, n_activities)[activity]
    seconds = np.exp(pace - 0.1 * edge + 0.3 * ~score + rng.normal(0, 0.3, len(student))).round(1)
    elapsed = (seconds + rng.exponential(60, len(student))).reshape(n_students, -1).cumsum(axis=1)
    log = {
        "student": student,
        "activity": activity,
        "timestamp": pd.Timestamp("2026-01-05 09:00")
        + pd.to_timedelta(np.ceil(elapsed.ravel()), "s"),
        "score": score.astype(int),
        "seconds": seconds,
    }
    return Course(pd.DataFrame(log), activities)


def make_answers(
    n_students: int = 150, n_activities: int = 120, n_answers: int = 6000, *, random_state: Any = 0
) -> tuple[pd.DataFrame, pd.Series, pd.Series]:
    """Simulate right and wrong answers, for examples and tests.

    The students and questions are those of :func:`make_student_log`. Abilities differ by
    subject, so there is more to find than a Rasch model can.

    Parameters
    ----------
    n_students : int, default=150
        Number of students.
    n_activities : int, default=120
        Number of questions.
    n_answers : int, default=6000
        Number of answers. Pairs are drawn with replacement.
    random_state : int, RandomState or None, default=0
        Seeds the simulation.

    Returns
    -------
    X : DataFrame
        ``student`` and ``activity``.
    y : Series
        1 for right and 0 for wrong.
    activities : Series
        Texts by activity id.

    Examples
    --------
    >>> from semgraph.datasets import make_answers
    >>> X, y, activities = make_answers()
    >>> X.shape, len(activities)
    ((6000, 2), 120)
    """
    check_count("n_answers", n_answers)
    rng = make_generator(random_state)
    activities, subjects, difficulty, ability = _population(n_students, n_activities, rng)
    student, activity = (rng.integers(n, size=n_answers) for n in (n_students, n_activities))
    right = rng.random(n_answers) < expit(
        ability[student, subjects[activity]] - difficulty[activity]
    )
    X = pd.DataFrame({"student": student, "activity": activity})
    return X, pd.Series(right.astype(int), name="right"), activities


def _population(
    n_students: int, n_activities: int, rng: np.random.Generator
) -> tuple[pd.Series, np.ndarray, np.ndarray, np.ndarray]:
    """The activities' texts, subjects and difficulties, and each student's ability a subject."""
    check_count("n_students", n_students)
    check_count("n_activities", n_activities)
    texts, names = load_questions(return_X_y=True)
    chosen = np.arange(n_activities) % len(texts)
    subjects, distinct = pd.factorize(names)
    activities = texts[chosen].reset_index(drop=True).rename_axis("activity")
    by_subject = np.linspace(-1.3, 0.7, len(distinct))
    difficulty = by_subject[subjects[chosen]] + rng.normal(0, 0.6, n_activities)
    ability = rng.normal(0, 0.8, (n_students, 1)) + rng.normal(0, 0.9, (n_students, len(distinct)))
    return activities, subjects[chosen], difficulty, ability
