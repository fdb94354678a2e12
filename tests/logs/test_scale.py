"""A score means the same to the student models, the item analysis and the report."""

import warnings
from io import BytesIO

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from semgraph import DataWarning, HistoryFeatures, ItemResponseModel, make_histories
from semgraph.io import read_attempts
from semgraph.logs import Marks, ScoreScale
from semgraph.report._marks import read_log

pytestmark = pytest.mark.filterwarnings("error")

RNG = np.random.default_rng(0)
RIGHT = (RNG.random((30, 8)) < 0.6) * 1.0
OUT_OF_20 = RNG.binomial(20, 0.65, (30, 8)).astype(float)


def as_log(table, **columns):
    log = pd.DataFrame(table).stack().rename_axis(["student", "activity"]).reset_index(name="score")
    return log.assign(timestamp=log.activity, **columns)


def changed(table, where, value):
    table = table.copy()
    table[where] = value
    return table


def of_features(log):
    fitted = HistoryFeatures().fit(make_histories(log)[0])._fitted
    return fitted.stats.scale.by_activity.sort_index().tolist()


def of_quiz(log):
    return ItemResponseModel().fit(log).max_scores_.sort_index().tolist()


def of_report(log):
    return read_log(log).marks.maxima.tolist()


for_each_reader = pytest.mark.parametrize("maxima", [of_features, of_quiz, of_report])
MIXED = RIGHT * np.array([1, 5, 10, 100] * 2)
CODED = {
    "one 99 out of 20": (changed(OUT_OF_20, (3, 2), 99), 99),
    "absentees' 99s": (changed(OUT_OF_20, slice(5), 99), 99),
    "99 out of 50": (changed(2.5 * OUT_OF_20, slice(3), 99), 99),
    "99 beside an exam": (changed(changed(OUT_OF_20, np.s_[:, 0], 90), (3, 2), 99), 99),
    "98 and 99": (changed(changed(OUT_OF_20, 0, 98), 1, 99), 98),
    "999 for most": (changed(RIGHT, np.s_[:20, 7], 999), 999),
    "88 for most": (changed(RIGHT, np.s_[:20, 7], 88), 88),
    "99 for most, beside an exam": (
        changed(changed(OUT_OF_20, np.s_[:, 0], 90), np.s_[:20, 7], 99),
        99,
    ),
    "stray 2": (changed(RIGHT, (3, 2), 2), 2),
    "9 for a skip": (changed(RIGHT, RNG.random((30, 8)) < 0.2, 9), 9),
    "rare -1": (changed(OUT_OF_20, (3, 2), -1), -1),
    "many -99s": (changed(OUT_OF_20, np.s_[:10, :4], -99), -99),
}


@for_each_reader
@pytest.mark.parametrize(("table", "code"), CODED.values(), ids=CODED)
def test_what_may_be_a_code_is_asked_about(maxima, table, code):
    with pytest.raises(ValueError, match=rf"missing=\[{code}\].*max_score="):
        maxima(as_log(table))


@for_each_reader
@pytest.mark.parametrize("code", [99, 999, -99, -9, 55])
def test_a_code_far_beyond_a_stated_maximum_is_asked_about(maxima, code):
    with pytest.raises(ValueError, match=rf"missing=\[{code}\].*max_score"):
        maxima(as_log(changed(OUT_OF_20, (3, 2), code), max_score=20))


@for_each_reader
@pytest.mark.parametrize("stated", [{}, {"max_score": 20}])
def test_students_who_alone_have_penalties_and_nothing_else_are_asked_about(maxima, stated):
    with pytest.raises(ValueError, match=r"missing=\[-1\]"):
        maxima(as_log(changed(OUT_OF_20, slice(4), -1), **stated))


@for_each_reader
def test_a_penalty_may_outweigh_full_marks(maxima):
    assert maxima(as_log(changed(5 * RIGHT - 4, 0, -4), max_score=1)) == [1] * 8


ZERO_ONE_TEN = changed(RIGHT, np.s_[:, 0], np.repeat([0, 1, 10], [6, 10, 14]))
MARKED = {
    "penalties": (changed(5 * RIGHT - 1, np.s_[::3, ::3], 0), [4] * 8),
    "few penalties": (changed(np.full((30, 8), 4), np.s_[::3, ::4], -1), [4] * 8),
    "one poor percentage": (
        changed(5 * OUT_OF_20, (0, 0), 1),
        (5 * OUT_OF_20[1:]).max(axis=0).tolist(),
    ),
    "a lone 9": (np.array([[1, 2, 3, 3, 4, 4, 5, 5, 6, 9]]).T, [9]),
    "plus or minus one": (2 * RIGHT - 1, [1] * 8),
    "mixed": (MIXED, [1, 5, 10, 100] * 2),
    "0, 1 or 10": (ZERO_ONE_TEN, [10] + [1] * 7),
    "0, 1 or 2": (RNG.binomial(2, 0.4, (30, 8)), [2] * 8),
    "shares": (OUT_OF_20 / 25, [1] * 8),
    "nobody scored": (changed(4 * RIGHT, np.s_[:, 0], 0), [4] * 8),
    "partial credit": (OUT_OF_20, OUT_OF_20.max(axis=0).tolist()),
}


@for_each_reader
@pytest.mark.parametrize(("table", "expected"), MARKED.values(), ids=MARKED)
def test_a_question_is_out_of_its_best_mark_and_at_least_one(maxima, table, expected):
    assert maxima(as_log(table)) == pytest.approx(expected)


@for_each_reader
def test_a_stated_maximum_settles_what_is_a_mark(maxima):
    table = changed(changed(RIGHT, (3, 0), 10), (4, 1), -1)
    assert maxima(as_log(table, max_score=np.tile([10] + [1] * 7, 30))) == [10] + [1] * 7


@for_each_reader
def test_a_few_percentages_do_not_show_their_maximum(maxima):
    log = as_log(np.arange(24).reshape(2, 12) * 3 + 25)
    with pytest.raises(ValueError, match=r"too few scores.*max_score="):
        maxima(log)
    assert maxima(log.assign(max_score=100)) == [100] * 12


@given(st.lists(st.tuples(st.integers(0, 3), st.integers(-2, 12)), min_size=1, max_size=40))
def test_no_mark_is_changed_or_dropped(rows):
    activities, scores = np.array(rows).T
    marks = Marks(scores.astype(float), activities, np.full(len(rows), 12.0))
    scale = ScoreScale.fit(marks)
    np.testing.assert_allclose(scale.shares(marks), scores / 12)
    np.testing.assert_allclose(
        scale.from_common(marks._replace(scores=scale.to_common(marks))), scores
    )


def test_the_item_analysis_takes_a_penalty_as_wrong_and_a_bonus_as_right():
    marked = as_log(changed(5 * RIGHT - 1, (RIGHT > 0) & (OUT_OF_20 > 15), 5), max_score=4)
    expected = ItemResponseModel().fit(as_log(RIGHT))
    with pytest.warns(DataWarning, match="bonus"):
        X, y = make_histories(marked)
    with warnings.catch_warnings(action="ignore", category=DataWarning):
        pd.testing.assert_frame_equal(ItemResponseModel().fit(marked).items_, expected.items_)
        assert ItemResponseModel().fit(X, y).score(X, y) == expected.score(as_log(RIGHT))


@pytest.mark.parametrize("is_wide", [False, True])
def test_the_reader_takes_missing_values_and_one_maximum(is_wide):
    table = pd.DataFrame(OUT_OF_20, [f"s{i}" for i in range(30)], [f"Q{i}" for i in range(8)])
    table = table.astype(object).rename_axis("student")
    table.iloc[0, 0], table.iloc[1, 1] = 99, "abs"
    written = (
        table if is_wide else table.stack().rename_axis(["student", "activity"]).rename("score")
    )
    log = read_attempts(BytesIO(written.to_csv().encode()), missing=[99, "ABS"], max_score=20)
    assert (log.score.count(), log.score.max(), set(log.max_score)) == (238, OUT_OF_20.max(), {20})


@pytest.mark.parametrize(
    "text", ["student,Q1,Q2\na,85%,90%", "student,activity,score\na,1,85%\na,2,90%"]
)
@pytest.mark.parametrize("maximum", [20, 100])
def test_a_percentage_is_a_share_of_the_stated_maximum(text, maximum):
    log = read_attempts(BytesIO(text.encode()), max_score=maximum)
    assert (log.score / log.max_score).tolist() == pytest.approx([0.85, 0.9])


def test_a_question_that_most_were_excused_from_is_kept():
    text = b"student,Q1,Q2,Q3\na,1,0,EX\nb,0,1,EX\nc,1,1,1"
    assert read_attempts(BytesIO(text), missing=["ex"]).activity.tolist().count("Q3") == 1
