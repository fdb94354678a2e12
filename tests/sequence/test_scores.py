"""Scores on their activities' own scales, targets without names, and guesses about units."""

import warnings
from copy import copy
from functools import partial

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.base import clone
from sklearn.linear_model import Ridge
from sklearn.model_selection import permutation_test_score
from sklearn.pipeline import Pipeline, make_pipeline

from semgraph import (
    DataWarning,
    HistoryFeatures,
    PerTargetRegressor,
    SequenceRegressor,
    STGNNRegressor,
    make_histories,
)
from semgraph.datasets import make_student_log
from semgraph.evaluation import target_scorer
from semgraph.sequence.networks._targets import name_targets


@pytest.fixture(autouse=True)
def no_unexpected_doubts():
    with warnings.catch_warnings(action="error", category=DataWarning):
        yield


LOG = make_student_log(30, 12, 20).log
X, y = make_histories(LOG)
POINTS = np.array([1.0, 5, 10])[LOG.activity % 3]
QUICK = STGNNRegressor(max_epochs=1, device="cpu")
ESTIMATORS = {
    "stgnn": QUICK,
    "bilstm": SequenceRegressor(max_epochs=1, device="cpu"),
    "table": make_pipeline(HistoryFeatures(), PerTargetRegressor(Ridge())),
}
on_each = pytest.mark.parametrize("estimator", ESTIMATORS.values(), ids=ESTIMATORS)


def fit(log, estimator=QUICK, **columns):
    return clone(estimator).fit(*make_histories(log, **columns))


@pytest.fixture(scope="module")
def plain():
    return fit(LOG)


@pytest.mark.parametrize("is_given", [False, True])
def test_points_give_what_shares_give(plain, is_given):
    log = LOG.assign(score=LOG.score * POINTS, **({"max_score": POINTS} if is_given else {}))
    model, (rows, _) = fit(log), make_histories(log)
    np.testing.assert_allclose(
        model.predict(rows)[:, 0] / POINTS, plain.predict(X)[:, 0], atol=1e-3
    )
    assert model.max_scores_.sort_index().tolist() == [1, 5, 10] * 4
    assert (
        model.recommend(rows, n=1)["activity"].eq(plain.recommend(X, n=1)["activity"]).mean() > 0.9
    )


def test_a_stated_maximum_is_kept_with_the_model():
    log = LOG.assign(score=LOG.score * 40)
    model = fit(log, max_score=100)
    weak = log.assign(score=LOG.score)[:20]
    assert model.score_range_ == (0, 100)
    np.testing.assert_array_equal(
        model.predict(make_histories(weak)[0]),
        model.predict(make_histories(weak, max_score=100)[0]),
    )


def test_a_rows_own_maximum_scales_its_prediction():
    model, (rows, _) = fit(LOG, max_score=1), make_histories(LOG[:9], max_score=1)
    np.testing.assert_allclose(
        model.predict(rows.assign(max_score=4.0)), model.predict(rows) * [4, 1]
    )


@on_each
@pytest.mark.parametrize(
    ("code", "rows"), [(999, [7]), (2, [7]), (-1, slice(None, None, 15)), (-99, [3])]
)
def test_a_code_is_asked_about_and_then_gives_what_a_blank_gives(estimator, code, rows):
    coded, blank = LOG.astype({"score": float}), LOG.astype({"score": float})
    coded.loc[rows, "score"], blank.loc[rows, "score"] = code, np.nan
    with pytest.raises(ValueError, match=rf"missing=\[{code}\].*max_score="):
        fit(coded, estimator)
    np.testing.assert_allclose(
        fit(coded, estimator, missing=[code]).predict(make_histories(coded, missing=[code])[0]),
        fit(blank, estimator).predict(make_histories(blank)[0]),
    )


@pytest.mark.parametrize("code", [999, 9, -1])
def test_a_later_code_is_asked_about_and_changes_nothing(plain, code):
    rows, targets = make_histories(LOG.assign(score=LOG.score.mask(LOG.index == 3, code))[:20])
    model = copy(plain)
    for call in (model.predict, model.recommend, partial(model.partial_fit, y=targets)):
        with pytest.raises(ValueError, match=rf"missing=\[{code}\]"):
            call(rows)
    assert model._fitted is plain._fitted
    np.testing.assert_allclose(model.predict(rows[:3]), plain.predict(X[:3]), rtol=1e-5)


def test_a_stray_mark_in_an_update_does_not_halve_its_question(plain):
    later = LOG.assign(score=LOG.score.mask(LOG.index == 3, 2))[:20]
    with pytest.raises(ValueError, match=r"missing=\[2\].*max_score="):
        copy(plain).partial_fit(*make_histories(later))


@pytest.mark.parametrize("max_score", [None, 4])
def test_penalties_are_marks(max_score):
    log = LOG.assign(score=(5 * LOG.score - 1).where(LOG.index % 7 > 0, 0))
    model = fit(log, clone(QUICK).set_params(max_epochs=10), max_score=max_score)
    assert model.score_range_ == (-1, 4)
    predicted = model.predict(make_histories(log, max_score=max_score)[0])[:, 0]
    assert predicted.mean() == pytest.approx(log.score.mean(), abs=0.15)


def test_a_bonus_is_a_mark():
    log = LOG.assign(score=(20 * LOG.score).mask(LOG.index == 0, 22))
    with pytest.warns(DataWarning, match="counts as a bonus"):
        rows, targets = make_histories(log, max_score=20)
    assert targets.score[0] == rows.history[1].to_frame().score[0] == 22
    assert set(clone(QUICK).fit(rows, targets).max_scores_) == {20}


@pytest.mark.parametrize(
    "scores",
    [
        2 * LOG.score - 1,
        LOG.score.where(LOG.index % 9 > 0, -0.25),
        LOG.score * np.where(LOG.activity == 0, 100, 1),
        np.random.default_rng(0).normal(size=len(LOG)),
    ],
    ids=["plus or minus one", "negative marking", "one exam", "z-scores"],
)
def test_real_marks_are_no_codes(scores):
    assert fit(LOG.assign(score=scores)).score_range_[1] == pytest.approx(scores.max())


def test_a_stated_range_settles_what_is_a_mark():
    log = LOG.assign(score=LOG.score.where(LOG.index % 15 > 0, -1))
    assert fit(log, clone(QUICK).set_params(score_range=(-1, 1))).score_range_ == (-1, 1)


@pytest.mark.parametrize(
    ("target", "names"),
    [
        (y.seconds.to_numpy(), ["seconds"]),
        (y.score.to_numpy(), ["score"]),
        (y[["seconds", "score"]].to_numpy(), ["seconds", "score"]),
        (y.to_numpy() / 2, ["score", "seconds"]),
        (y.seconds > 30, ["seconds"]),
        (y.seconds.rename("score"), ["score"]),
    ],
)
def test_a_target_is_what_its_name_says_or_the_column_that_it_equals(target, names):
    assert name_targets(target, y.to_numpy()) == names


@pytest.mark.parametrize(
    "target",
    [y.seconds.clip(upper=40), y.seconds / 600, y.seconds > 30, y.score * 100, y.score[::-1]],
)
def test_any_other_target_needs_a_name_unless_the_log_has_one_outcome(target):
    with pytest.raises(ValueError, match="name='score'"):
        clone(QUICK).fit(X, target.to_numpy())
    assert name_targets(target.to_numpy(), y.assign(score=np.nan).to_numpy()) == ["seconds"]


def test_an_activity_that_was_not_in_the_fit_is_pointed_out(plain):
    with pytest.warns(DataWarning, match="activity 'typo' was not in the fit"):
        plain.predict(X[:1].assign(activity="typo"))


@on_each
def test_indexes_in_different_orders_are_noticed(estimator):
    with pytest.warns(DataWarning, match="different orders"):
        model = clone(estimator).fit(X.sort_values("time"), y)
    if isinstance(model, Pipeline):  # its last step sees an index only in a frame
        with warnings.catch_warnings(action="ignore"):
            model = clone(model).set_output(transform="pandas").fit(X, y)
    for judge in (model.score, lambda *data: target_scorer("score", "auc")(model, *data)):
        with pytest.warns(DataWarning, match="different orders"):
            judge(X.sort_values("time"), y)


def test_permutation_test_score_works():
    scorer = target_scorer("score", "auc")
    with warnings.catch_warnings(action="ignore"):
        score, permuted, _ = permutation_test_score(
            QUICK, X, y, cv=2, scoring=scorer, n_permutations=2
        )
    assert score > permuted.max()


@pytest.mark.parametrize(
    ("fitted", "later", "message"),
    [
        ({"score": 100 * LOG.score}, {}, "scores reach 1, against 100"),
        ({}, {"seconds": 1000 * LOG.seconds}, "durations are around"),
        ({}, {"timestamp": LOG.index}, "same unit"),
    ],
)
def test_a_guess_about_units_only_warns(fitted, later, message):
    model = fit(LOG.assign(**fitted))
    with warnings.catch_warnings(action="ignore"):
        rows, _ = make_histories(LOG.assign(**later))
    with pytest.warns(DataWarning, match=message):
        assert np.isfinite(model.predict(rows)).all()


@pytest.fixture(scope="module")
def mixed():
    """Models of an untidy log, and rows with other units and unknown activities in their past."""
    vectors = pd.DataFrame(np.random.default_rng(0).normal(size=(12, 4)))
    settings = {"activities": vectors, "skills": {i: [i % 2, 2 + i % 3] for i in range(11)}}
    estimators = [
        clone(QUICK).set_params(**settings),
        clone(ESTIMATORS["bilstm"]).set_params(activities=vectors),
        SequenceRegressor("transformer", max_epochs=1),
        make_pipeline(HistoryFeatures(**settings), PerTargetRegressor(Ridge())),
    ]
    models = [fit(LOG.assign(score=LOG.score * POINTS), estimator) for estimator in estimators]
    log = make_student_log(4, 14, 30, random_state=1).log
    log["score"] *= np.array([1, 2.5, -0.5, 0.1])[log.student]
    log["seconds"] *= np.array([1, 0.001, 1, 1])[log.student]
    rows = make_histories(log)[0].query("activity < 12")
    with warnings.catch_warnings(action="ignore"):
        return models, rows, [model.predict(rows) for model in models]


@given(st.lists(st.integers(0, 90), min_size=1, max_size=4))
def test_a_row_predicts_the_same_in_any_company(mixed, chosen):
    models, rows, expected = mixed
    for model, in_batch in zip(models, expected, strict=True):
        with warnings.catch_warnings(action="ignore"):
            predicted = model.predict(rows.iloc[chosen])
        np.testing.assert_allclose(predicted, in_batch[chosen], rtol=1e-3, atol=1e-4)


@pytest.mark.parametrize("n_students", [3, 30])
def test_copies_of_an_attempt_count_once(n_students):
    log = LOG[LOG.student < n_students]
    by_skill = pd.concat([log, log[::2]])
    with warnings.catch_warnings(action="ignore"):
        model, table = fit(by_skill), HistoryFeatures().fit_transform(make_histories(by_skill)[0])
    np.testing.assert_array_equal(model.predict(X), fit(log).predict(X))
    once = HistoryFeatures().fit_transform(make_histories(log)[0])
    np.testing.assert_array_equal(table, np.vstack([once, once[::2]]))


def test_a_new_students_blank_row_is_enough(plain):
    rows, _ = make_histories(
        pd.DataFrame({"student": ["new"], "activity": [LOG.activity[0]], "score": [np.nan]}),
        time=None,
    )
    with warnings.catch_warnings(action="ignore"):
        np.testing.assert_allclose(plain.predict(rows), plain.predict(X[:1]), rtol=1e-5)
        assert len(plain.recommend(rows, n=3)) == 3
