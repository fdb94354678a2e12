"""How well each student does on each skill, from the item response model's curves."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import sparse

from semgraph.logs import count_later, fit_gaps
from semgraph.report._marks import mean_by
from semgraph.report._quiz import Quiz

#: The shares of the marks from which a skill is "on the way" and "secure".
LEVELS = (0.6, 0.8)
#: With answers to fewer questions, an estimate mostly repeats the student's general level.
ENOUGH_ANSWERS = 3
#: An answer keeps this weight at each later one on its skill, so that old mistakes fade.
_FADING = 0.95
#: A lag of this many standard errors is real with a probability of 90%.
_CLEAR_LAG = 1.28
#: A skill's score is the mean over at most this many of its questions, the most answered ones.
_SAMPLED_QUESTIONS = 30
#: Newton's method squares its error at each step, so further steps do not show.
_N_STEPS = 5


@dataclass(frozen=True, eq=False)
class Mastery:
    """Tables of students by skills, and a row for each skill. The weakest skill comes first.

    ``score`` is NaN where the student has no answer. ``skills`` has ``name``, ``n_questions``,
    ``n_students``, their mean ``score``, and the counts ``not_yet``, ``on_the_way`` and ``secure``.
    """

    skills: pd.DataFrame
    score: np.ndarray
    n_answers: np.ndarray
    is_weak_spot: np.ndarray


def estimate_mastery(quiz: Quiz, pairs: pd.DataFrame) -> Mastery | None:
    """Plain shares of the marks stand in for estimates if the class is too small for them."""
    pairs = pairs[quiz.items["n"].to_numpy()[pairs["question"]] > 0]
    if pairs.empty:
        return None
    skill, names = pd.factorize(pairs["skill"], sort=True)
    pairs = pairs.assign(skill=skill)
    shape = (quiz.marks.n_students, len(names))
    answers = quiz.marks.rows.merge(pairs, on="question")
    answers["cell"] = np.ravel_multi_index((answers["student"], answers["skill"]), shape)
    size = shape[0] * shape[1]
    n_answers = np.bincount(answers["cell"][answers["is_first"]], minlength=size).reshape(shape)

    if quiz.can_compare_students:
        gap, error = _fit_gaps(quiz, answers, shape)
        score, lags = _expected_scores(quiz, pairs, gap), gap < -_CLEAR_LAG * error
    else:
        score = mean_by(answers["cell"], answers["share"], size, answers["maximum"]).reshape(shape)
        lags = np.zeros(shape, bool)
    score[n_answers == 0] = np.nan
    is_weak_spot = lags & (n_answers >= ENOUGH_ANSWERS) & (score < LEVELS[-1])

    skills = _summarise(score).assign(name=names, n_questions=np.bincount(skill))
    # A skill of one hard question would otherwise head the list, though it says the least.
    order = np.lexsort([skills["score"], skills["n_questions"] < ENOUGH_ANSWERS])
    skills = skills.iloc[order].reset_index(drop=True)
    return Mastery(skills, score[:, order], n_answers[:, order], is_weak_spot[:, order])


def _fit_gaps(quiz: Quiz, answers: pd.DataFrame, shape: tuple[int, int]) -> tuple[np.ndarray, ...]:
    student, question, cell, right = (
        answers[name].to_numpy() for name in ("student", "question", "cell", "right")
    )
    usual = quiz.log_odds(quiz.students["ability"].to_numpy()[student], question)
    n = len(cell)
    practised = sparse.csr_array((np.ones(n), cell, np.arange(n + 1)), (n, shape[0] * shape[1]))
    weights = _weigh(answers)
    return fit_gaps(
        practised, student, usual, right, weights, shape, level_spread=0, n_steps=_N_STEPS
    )


def level_of(score: np.ndarray) -> np.ndarray:
    """0 for "not yet", 1 for "on the way" and 2 for "secure", going by the figure as printed."""
    return np.digitize(score.round(2), LEVELS)


def _weigh(answers: pd.DataFrame) -> np.ndarray:
    """Recent answers count most, and a student's attempts at one question share one weight."""
    weight = np.ones(len(answers))
    if not answers["is_first"].all():
        weight /= answers.groupby(["cell", "question"])["share"].transform("size").to_numpy()
    # Answers of one sitting share a stamp, so none of them is later than another.
    moment, _ = pd.factorize(answers["time"].fillna(np.inf), sort=True)
    return weight * _FADING ** count_later(answers["cell"].to_numpy(), moment)


def _expected_scores(quiz: Quiz, pairs: pd.DataFrame, gap: np.ndarray) -> np.ndarray:
    ability, n = quiz.students["ability"].to_numpy(), quiz.items["n"].to_numpy()
    score = np.empty_like(gap)
    for skill, members in pairs.groupby("skill")["question"]:
        questions = members.to_numpy()[np.argsort(-n[members], kind="stable")[:_SAMPLED_QUESTIONS]]
        score[:, skill] = quiz.expected_marks(ability, questions, gap[:, [skill]])
    return score


def _summarise(score: np.ndarray) -> pd.DataFrame:
    has_answers, level = ~np.isnan(score), level_of(score)
    counts = {
        name: ((level == code) & has_answers).sum(axis=0)
        for code, name in enumerate(["not_yet", "on_the_way", "secure"])
    }
    return pd.DataFrame(
        {"n_students": has_answers.sum(axis=0), "score": np.nanmean(score, axis=0), **counts}
    )
