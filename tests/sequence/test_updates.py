"""Logs that are small, large or still growing."""

import pickle
from copy import copy
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.optimize import minimize
from sklearn.base import clone
from sklearn.metrics import log_loss, roc_auc_score

from semgraph import DataWarning, RaschClassifier, STGNNRegressor, load, make_histories
from semgraph.datasets import make_student_log
from semgraph.sequence.features._fallback import N_TERMS, Fallback

LOG = make_student_log(30, 12, 20).log
X, y = make_histories(LOG)
VECTORS = pd.DataFrame(np.random.default_rng(0).normal(size=(12, 4)))
QUICK = STGNNRegressor(VECTORS, max_epochs=2, device="cpu")


@pytest.fixture(scope="module")
def fitted():
    return clone(QUICK).fit(X, y)


@pytest.mark.parametrize("seed", range(4))
def test_a_class_of_seven_beats_a_constant_and_matches_rasch(seed):
    X, y = make_histories(make_student_log(7, 40, 60, random_state=seed).log, seconds=None)
    train, pairs = X.index % 60 < 40, X[["student", "activity"]]
    ours = STGNNRegressor().fit(X[train], y.score[train]).predict(X[~train])
    rasch = RaschClassifier().fit(pairs[train], y.score[train]).predict_proba(pairs[~train])[:, 1]
    constant = np.full(len(ours), y.score[train].mean())
    ours, rasch, constant = (log_loss(y.score[~train], p) for p in (ours, rasch, constant))
    assert ours <= min(constant, rasch + 0.01)


def test_the_fallback_is_the_most_probable_fit_at_once_and_nearly_so_in_parts():
    rng = np.random.default_rng(0)
    terms, shares = rng.normal(size=(600, N_TERMS)), rng.random(600)
    prior = Fallback.prior()

    def cost(weights):
        odds, offset = terms @ weights, weights - prior.mean
        return (np.logaddexp(0, odds) - shares * odds).sum() + offset @ prior.precision @ offset / 2

    best = minimize(cost, prior.mean).x
    np.testing.assert_allclose(prior.updated(terms, shares).mean, best, atol=1e-4)
    in_parts = prior.updated(terms[:300], shares[:300]).updated(terms[300:], shares[300:])
    np.testing.assert_allclose(in_parts.mean, best, atol=0.01)


@pytest.mark.parametrize("window", [None, 4])
def test_training_in_blocks_describes_the_rows_alike(window, monkeypatch):
    X, y = make_histories(LOG.assign(skill=LOG.activity % 3), window=window)
    model = clone(QUICK).fit(X, y)
    value = model._fitted
    log = value.stats.read(X).dealt(np.random.default_rng(0))[0]

    def inputs():
        return value.encoder.updated(log, value.stats, value.stats.tally, np.random.default_rng(0))[
            1
        ]

    whole = inputs()
    monkeypatch.setattr("semgraph.sequence.networks._stgnn_encoder._STEPS_A_BLOCK", 100)
    monkeypatch.setattr("semgraph.sequence.networks._stgnn_encoder._MOST_PRECISE_STEPS", 100)
    in_blocks = inputs()
    assert in_blocks.summaries.dtype == np.float16
    for name in ("step_inputs", "summaries", "simple_terms"):
        np.testing.assert_allclose(getattr(in_blocks, name), getattr(whole, name), atol=5e-3)
    assert roc_auc_score(y.score, clone(QUICK).fit(X, y).predict(X)[:, 0]) > 0.7


def test_updates_learn_new_activities_and_keep_the_rest():
    log = make_student_log(200, 40, 40).log
    log = log[(log.student >= 80) | (log.activity < 25)]
    log = log[(log.student < 80) | (log.student >= 140) | (log.activity >= 25)]
    X, y = make_histories(log)
    first, seen = X["student"] < 80, X["student"] < 140
    model = STGNNRegressor(max_epochs=8).fit(X[first], y[first])
    refit = clone(model).fit(X[seen], y[seen])

    def auc(model, is_new):
        rows = ~seen & ((X["activity"] >= 25) == is_new)
        return roc_auc_score(y.score[rows], model.predict(X[rows])[:, 0])

    on_old, on_new = auc(model, False), auc(model, True)
    for start in range(80, 140, 6):
        model.partial_fit(*make_histories(log[log.student.between(start, start + 5)]))
    assert auc(model, True) > max(on_new + 0.03, auc(refit, True) - 0.015)
    assert auc(model, False) > on_old - 0.005


def test_an_update_trains_the_network_and_leaves_the_old_value_alone(fitted):
    model, before = copy(fitted), pickle.dumps(fitted)
    model.partial_fit(X[:200], y[:200])
    assert pickle.dumps(fitted) == before
    old, new = (m._fitted.network.weights["heads0.weight"] for m in (fitted, model))
    assert 0 < np.abs(new - old).mean() < 0.2 * np.abs(old).mean()
    np.testing.assert_array_equal(pickle.loads(pickle.dumps(model)).predict(X), model.predict(X))


def test_an_update_counts_only_its_rows_and_keeps_no_student():
    X, y = make_histories(LOG.assign(student="pupil-" + LOG.student.astype(str)))
    late = X.index % 20 >= 15
    model = clone(QUICK).partial_fit(X[~late], y[~late]).partial_fit(X[late], y[late])
    ours, theirs = model._fitted.stats.tally, clone(QUICK).fit(X, y)._fitted.stats.tally
    np.testing.assert_array_equal(ours.counts, theirs.counts)
    np.testing.assert_allclose(ours.sums, theirs.sums)
    assert b"pupil-" not in pickle.dumps(model)


def test_an_activity_may_be_attempted_before_its_content_is_added(fitted):
    log = LOG.assign(activity=LOG.activity.replace({0: "new", 1: "newer"}))
    log["score"] = np.where(log.activity == "new", 5 * (log.student % 9 > 0), log.score)
    rows, targets = make_histories(log)
    with pytest.warns(DataWarning, match="not in the catalogue"):
        model = copy(fitted).partial_fit(rows, targets)
    assert model.max_scores_["new"] == 5
    assert 3.5 < model.predict(rows[log.activity == "new"])[:, 0].mean() < 5
    before = model.predict(X)
    model.add_activities({"new": list(VECTORS.loc[2] + 0.01), "newest": [1, 0, 0, 0]})
    np.testing.assert_allclose(model.predict(X), before, rtol=1e-5)
    asked = X[19:20].assign(activity="new")
    assert model.explain(asked, 1)["activity"].tolist() == [2]
    assert np.isfinite(model.predict(rows)).all()


def test_an_update_takes_in_new_skills():
    log = LOG.assign(skill=LOG.activity % 2)
    model = STGNNRegressor(max_epochs=1).fit(*make_histories(log))
    rows, targets = make_histories(log.assign(activity=log.activity + 20, skill="geometry"))
    table = model.partial_fit(rows, targets).mastery(rows[:20])
    assert dict(zip(table["skill"], table["attempts"], strict=True)) == {0: 0, 1: 0, "geometry": 20}


def test_a_bad_or_blank_update_leaves_the_model_as_it_was(fitted):
    model, before = copy(fitted), pickle.dumps(fitted)
    with pytest.raises(ValueError, match="must have the targets"):
        model.partial_fit(X, y["score"].to_numpy())
    assert pickle.dumps(model.partial_fit(X, y * np.nan)) == before


@pytest.mark.parametrize("name", ["1-stgnn", "2-stgnn", "2-stgnn-paper"])
def test_released_models_go_on_learning(name):
    model = load(Path(__file__).parents[1] / "fixtures" / f"format-{name}.semgraph")
    X, y = make_histories(make_student_log(40, 6, 20).log.assign(score=0))
    before = np.column_stack([model.predict(X)])[:, 0].mean()
    after = np.column_stack([model.partial_fit(X, y).predict(X)])[:, 0].mean()
    assert after < before - 0.1
    assert len(model.recommend(X, n=2)) == 80
    assert len(model.mastery(X, dict.fromkeys(range(6), "all"))) == 40


def test_updates_extend_an_ordered_course():
    student, activity = np.divmod(np.arange(30 * 60), 60)
    scores = np.random.default_rng(0).integers(2, size=len(student))
    log = pd.DataFrame({"student": student, "activity": activity, "score": scores})
    X, y = make_histories(log, time=None)
    early = activity < 30
    model = STGNNRegressor(max_epochs=1).fit(X[early], y[early]).partial_fit(X[~early], y[~early])
    model, refit = pickle.loads(pickle.dumps(model)), clone(model).fit(X, y)
    ours, theirs = (m._fitted.pathways.counts.sum() for m in (model, refit))
    assert ours == theirs
    assert set(model.recommend(X[:35], n=20)["activity"]) == set(range(35, 55))
    ours, theirs = (len(m._fitted.encoder.carry_over.keys) for m in (model, refit))
    assert ours == theirs


def test_a_day_without_durations_teaches_as_one_with_blank_durations(fitted):
    day = X.index % 20 == 19
    without = copy(fitted).partial_fit(X[day], y.loc[day, ["score"]])
    blank = copy(fitted).partial_fit(X[day], y[day].assign(seconds=np.nan))
    pd.testing.assert_frame_equal(pd.DataFrame(without.predict(X)), pd.DataFrame(blank.predict(X)))
    assert not np.array_equal(without.predict(X), fitted.predict(X))


@pytest.mark.parametrize("activity", [3, 900])
def test_a_code_among_two_new_rows_is_asked_about(fitted, activity):
    def update(score, **options):
        rows = LOG.iloc[:2].assign(student=900, activity=[2, activity], score=[1, score])
        return copy(fitted).partial_fit(*make_histories(rows, **options))

    with pytest.raises(ValueError, match=r"missing=\[999\]"):
        update(999)
    np.testing.assert_array_equal(update(999, missing=[999]).predict(X), update(np.nan).predict(X))
