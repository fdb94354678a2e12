import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import roc_auc_score
from toys import topics

from semgraph import HistoryFeatures, SemanticKNNGraph, STGNNRegressor, make_histories
from semgraph.datasets import make_student_log
from semgraph.sequence.features._carry_over import CarryOver, Cues, find_cues
from semgraph.sequence.features._summaries import running_sums
from semgraph.sequence.histories._sequences import Sequences


@given(st.lists(st.integers(1, 40), min_size=1, max_size=5), st.sampled_from([1.0, 0.9, 0.5]))
def test_running_sums_equal_a_loop(lengths, decay):
    first = np.repeat(np.cumsum(lengths) - lengths, lengths)
    values = np.random.default_rng(0).normal(size=(len(first), 2))
    expected = [
        sum(decay ** (i - j) * values[j] for j in range(f, i + 1)) for i, f in enumerate(first)
    ]
    np.testing.assert_allclose(running_sums(values, first, decay), expected, atol=1e-7)


@pytest.mark.parametrize("window", [None, 6])
def test_features_equal_a_loop_over_each_history(window):
    log = make_student_log(12, 14, 20).log
    log.loc[::7, "seconds"] = np.nan
    vectors = topics(14)[0]
    vectors[13] = vectors[12]  # two activities with one text
    X, _ = make_histories(log, window=window)
    features = HistoryFeatures(pd.DataFrame(vectors), graph=SemanticKNNGraph(3), n_steps=4).fit(X)
    table = features.set_output(transform="pandas").transform(X)
    usual = table.groupby(X["activity"])[["activity_score", "activity_log_seconds"]].first()
    edges = SemanticKNNGraph(3).fit(vectors[:13]).graph_.toarray().clip(min=0)

    for row in range(0, 240, 3):
        past, target, found = X["history"][row].to_frame(), X["activity"][row], table.loc[row]
        scores = past.score.to_numpy() - usual.activity_score[past.activity].to_numpy()
        times = (
            np.log1p(past.seconds.to_numpy()) - usual.activity_log_seconds[past.activity].to_numpy()
        )
        same_text = past.activity.clip(upper=12).to_numpy() == min(target, 12)
        similarity = edges[min(target, 12), past.activity.clip(upper=12)]
        for name, weights in {
            "all": np.ones(len(past)),
            "recent": 0.9 ** np.arange(len(past))[::-1],
            "same_activity": (past.activity == target).to_numpy(),
            "same_text": same_text,
            "related": similarity**2,
            "close": similarity**8,
        }.items():
            for kind, residuals in [("score", scores), ("time", times)]:
                expected = np.nansum(weights * residuals) / (
                    weights[~np.isnan(residuals)].sum() + 1
                )
                assert found[f"{name}_{kind}_residual"] == pytest.approx(expected, abs=1e-5)
        assert found["same_text_log_count"] == pytest.approx(np.log1p(same_text.sum()))
        assert found["closest_similarity"] == pytest.approx(similarity.max(initial=0), abs=1e-6)
        last = scores[same_text][-1] if same_text.any() else 0
        assert found["same_text_last_score_residual"] == pytest.approx(last, abs=1e-6)
        if len(past):
            recent = np.where(same_text, 1, similarity)[-4:]
            expected = [past.score.iloc[-1], recent[-1], recent.max(), np.sort(recent)[-3:].mean()]
            names = ["score", "similarity", "max_similarity", "top3_similarity"]
            np.testing.assert_allclose(
                found[[f"step1_{name}" for name in names]], expected, atol=1e-6
            )


@pytest.mark.parametrize("n_students", [1, 3, 20])
def test_a_training_row_never_sees_its_own_outcome(n_students):
    log, activities = make_student_log(n_students, 6, 30)
    before = HistoryFeatures(activities).fit_transform(make_histories(log)[0])
    for row in [0, 14, 29]:
        changed = log.copy()
        changed.loc[row, ["score", "seconds"]] = [1 - log.score[row], 900]
        after = HistoryFeatures(activities).fit_transform(make_histories(changed)[0])
        np.testing.assert_array_equal(after[row], before[row])
        assert (after != before).any()


def test_an_unattempted_activity_borrows_its_neighbours_difficulty():
    vectors, topic = topics(40, 2)
    log = make_student_log(30, 38).log
    log["score"] = topic[log.activity] == topic[38]
    X, _ = make_histories(log)
    features = HistoryFeatures(pd.DataFrame(vectors)).fit(X)
    assert features.transform(X[:1].assign(activity=38))[0, 0] > 0.9


def test_the_unit_of_the_stamps_changes_nothing():
    log = make_student_log(12).log
    in_milliseconds = log.assign(timestamp=log.timestamp.dt.as_unit("ms").astype("int64"))
    first, second = (
        HistoryFeatures().fit_transform(make_histories(t)[0]) for t in (log, in_milliseconds)
    )
    np.testing.assert_allclose(first, second, atol=1e-5)


def steps_log(n_students, n_activities=12):
    """Everyone takes the activities in order, and each odd one goes as the one before it did."""
    scores = np.random.default_rng(0).integers(2, size=(n_students, n_activities // 2)).repeat(2, 1)
    student, activity = np.divmod(np.arange(scores.size), n_activities)
    return pd.DataFrame({"student": student, "activity": activity, "score": scores.ravel()})


def test_transfer_sums_equal_a_loop():
    rng = np.random.default_rng(0)
    keys, shares, folds = rng.integers(-1, 4, (60, 3)), rng.random(60), rng.integers(10, size=60)
    cues = Cues(keys, rng.normal(size=(60, 3)), rng.random(60), rng.normal(size=60))
    expected = np.zeros((10, 4, 5))
    for row, column in zip(*np.nonzero(keys >= 0), strict=True):
        value, level = cues.values[row, column], shares[row] - cues.edge[row]
        product = (level - cues.usual[row]) * value
        expected[folds[row], keys[row, column]] += [1, level, product, value**2, product**2]
    halves = [
        CarryOver.of(Cues(*(part[half] for part in cues)), shares[half], folds[half])
        for half in (slice(25), slice(25, None))
    ]
    found = CarryOver.joined(halves).of_others(np.zeros((10, 1), bool))
    np.testing.assert_allclose(found.sums, expected.sum(axis=0) - expected, atol=1e-3)


def test_results_carry_over_between_the_steps_of_a_problem():
    X, y = make_histories(steps_log(150), time=None)
    model = STGNNRegressor(max_epochs=3).fit(X[:1200], y[:1200])
    fitted, log = model._fitted, model._fitted.stats.read(X[1200:])
    summaries = fitted.stats.summaries(Sequences.gather(log, log.rows, fitted.stats.catalogue))
    cues = find_cues(summaries, fitted.stats.scale)
    carried = fitted.encoder.carry_over.columns(cues, log.rows.fold)["from_recent"]
    scores = y.score[1200:]
    assert roc_auc_score(scores[1::2], carried[1::2]) > 0.99
    assert roc_auc_score(scores[::2], carried[::2]) < 0.6
    np.testing.assert_allclose(model.predict(X[1205:1206]), model.predict(X)[1205:1206], rtol=1e-4)


def test_coin_flips_in_an_ordered_course_cannot_be_learnt_even_in_training():
    log = steps_log(40, 60)
    X, y = make_histories(
        log.assign(score=np.random.default_rng(1).integers(2, size=2400)), time=None
    )
    model = STGNNRegressor(max_epochs=6).fit(X, y)
    assert model._fitted.encoder.carry_over is not None
    assert min(model.validation_curve_) > np.log(2) - 0.02
