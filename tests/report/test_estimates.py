"""The report's own figures, against slow and obvious versions or a known truth."""

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit
from scipy.stats import rankdata

from semgraph.report._marks import read_log
from semgraph.report._mastery import estimate_mastery
from semgraph.report._questions import share_by_third
from semgraph.report._quiz import Quiz
from semgraph.report._students import rank_students


def fit(attempts):
    return Quiz.fit(read_log(attempts).marks)


def mastery_of(attempts, n_questions):
    question = np.arange(n_questions)
    found = estimate_mastery(
        fit(attempts), pd.DataFrame({"question": question, "skill": question % 2})
    )
    return pd.DataFrame(found.score, columns=found.skills["name"])


def test_thirds_go_by_the_other_questions(simulate):
    attempts = simulate(61, 6)
    table = attempts.score.to_numpy().reshape(61, 6)
    for question, found in enumerate(share_by_third(fit(attempts), np.ones(6, bool))):
        rest = np.delete(table, question, axis=1).sum(axis=1)
        third = (3 * (rankdata(rest) - 0.5) / 61).astype(int)
        assert found == pytest.approx([table[third == k, question].mean() for k in range(3)])


def test_ranges_hold_the_true_level_nine_times_in_ten():
    rng = np.random.default_rng(0)
    chance = expit(1.3 * (rng.normal(size=(1500, 1)) - np.linspace(-1.5, 1, 15)))
    scores = pd.DataFrame(rng.random(chance.shape) < chance).stack()
    attempts = scores.rename_axis(["student", "activity"]).reset_index(name="score")
    standing = rank_students(quiz := fit(attempts), quiz.marks, None)
    table, truth = standing.table.sort_index(), chance.mean(axis=1)
    assert 0.86 < ((table.low < truth) & (truth < table.high)).mean() < 0.94
    is_behind = pd.Series(truth < standing.help_line).groupby(table.certainty).mean()
    assert is_behind[""] < 0.1 < 0.5 < is_behind["Possible"] < is_behind["Likely"]
    assert is_behind["Almost certain"] > 0.9


def test_recent_answers_count_most_but_the_order_within_a_sitting_does_not(simulate):
    attempts = simulate(60, 40)
    number = attempts.activity.str[1:].astype(int)
    attempts["score"] = attempts.score.mask(attempts.student == "s0", (number >= 20) * 1.0)
    improving, sitting, slipping = (
        mastery_of(attempts.assign(timestamp=sign * number), 40) for sign in (1, 0, -1)
    )
    assert (improving.iloc[0] > slipping.iloc[0] + 0.05).all()
    backwards = mastery_of(attempts.iloc[::-1].assign(timestamp=0), 40)
    np.testing.assert_allclose(backwards[[1, 0]][::-1], sitting[[0, 1]], atol=0.005)
