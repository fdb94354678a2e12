import pickle
import random
import threading
from copy import copy
from functools import partial

import numpy as np
import pandas as pd
import pytest
import torch
from sklearn.base import clone
from sklearn.ensemble import RandomForestRegressor
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import (
    GridSearchCV,
    GroupKFold,
    KFold,
    cross_val_score,
    train_test_split,
)
from sklearn.neighbors import KNeighborsRegressor
from sklearn.pipeline import Pipeline
from sklearn.svm import SVR
from threadpoolctl import threadpool_limits
from torch.nn.utils.rnn import pack_sequence

from semgraph import (
    DataWarning,
    HistoryFeatures,
    PerTargetRegressor,
    SequenceRegressor,
    STGNNRegressor,
    load,
    make_histories,
    save,
)
from semgraph._core.device import seeded
from semgraph.datasets import load_questions, make_student_log
from semgraph.evaluation import target_scorer
from semgraph.sequence.networks._gru import GRU
from semgraph.sequence.networks._predictor import TrainingRows
from semgraph.sequence.networks._stgnn_inputs import _pack, _subgraph
from semgraph.sequence.networks._stgnn_network import STGNN

LOG, ACTIVITIES = make_student_log(30, 24, 20)
X, y = make_histories(LOG)
QUICK = {"activities": ACTIVITIES, "max_epochs": 2, "device": "cpu"}
NETWORKS = {
    "stgnn": STGNNRegressor(**QUICK),
    "paper": STGNNRegressor(
        **QUICK, use_target=False, use_summaries=False, optimizer="radam", loss="absolute"
    ),
    "ids only": STGNNRegressor(max_epochs=2, device="cpu"),
    "bilstm": SequenceRegressor("bilstm", **QUICK),
    "transformer": SequenceRegressor("transformer", **QUICK),
}


@pytest.fixture(scope="module", params=NETWORKS)
def fitted(request):
    return clone(NETWORKS[request.param]).fit(X, y)


@pytest.fixture(scope="module")
def course():
    log, activities = make_student_log(300, 60, 40)
    X, y = make_histories(log)
    train = (X["student"] < 200) & (X["activity"] < 54)
    model = STGNNRegressor(activities).fit(X[train], y[train])
    return (
        model,
        X[X["student"] >= 200],
        y[X["student"] >= 200],
        y[train].groupby(X["activity"]).mean(),
    )


def test_it_beats_activity_means_on_new_students(course):
    model, X, y, means = course
    X, y = X[X["activity"] < 54], y[X["activity"] < 54]
    predicted, usual = model.predict(X), means.loc[X["activity"]]
    assert roc_auc_score(y.score, predicted[:, 0]) > roc_auc_score(y.score, usual.score) + 0.04
    assert (
        np.abs(y.seconds - predicted[:, 1]).mean()
        < 0.85 * np.abs(y.seconds - usual.seconds.to_numpy()).mean()
    )
    earlier, last = np.split(model.validation_curve_, [-model.patience])
    assert model.n_iter_ == len(model.loss_curve_) == earlier.argmin() + model.patience + 1
    assert last.min() >= earlier.min() - 0.0005
    assert model.best_epoch_ == np.argmin(model.validation_curve_)


def test_it_predicts_activities_that_nobody_attempted(course):
    model, X, y, _ = course
    # Within an activity, since most of a simulated difficulty cannot be told from the text.
    groups = [X["activity"] == activity for activity in range(54, 60)]
    assert np.mean([roc_auc_score(y.score[g], model.predict(X[g])[:, 0]) for g in groups]) > 0.65


@pytest.mark.parametrize("coverage", [0.5, 0.9])
def test_intervals_cover(course, coverage):
    model, X, y, _ = course
    X, y = X[X["activity"] < 54], y[X["activity"] < 54]
    lower, upper = model.predict_interval(X, coverage).T
    assert y.seconds.between(lower, upper).mean() == pytest.approx(coverage, abs=0.04)
    assert ((lower <= model.predict(X)[:, 1]) & (model.predict(X)[:, 1] <= upper)).all()


def test_the_best_weights_are_restored():
    model = STGNNRegressor(patience=2, device="cpu").fit(X, y)
    stopped = clone(model).set_params(max_epochs=model.best_epoch_ + 1).fit(X, y)
    np.testing.assert_array_equal(model.predict(X), stopped.predict(X))


def test_gains_within_the_tolerance_are_kept_but_renew_no_patience(monkeypatch):
    curve = iter([0.9, 0.8997, 0.8994, 0.8993, 0.8992, 0.5])
    monkeypatch.setattr(TrainingRows, "mean_loss", lambda *_, **__: next(curve))
    model = STGNNRegressor(patience=2).fit(X, y)
    assert (model.n_iter_, model.best_epoch_) == (5, 4)


def test_random_outcomes_score_at_chance():
    log, activities = make_student_log(150, 300, 30)
    log["score"] = np.random.default_rng(0).integers(2, size=len(log))
    X, y = make_histories(log)
    X_train, X_test, y_train, y_test = train_test_split(X, y, test_size=0.5, random_state=0)
    predicted = STGNNRegressor(activities).fit(X_train, y_train).predict(X_test)
    assert roc_auc_score(y_test.score, predicted[:, 0]) == pytest.approx(0.5, abs=0.04)


def test_a_rows_own_outcome_stamp_and_future_change_nothing(fitted):
    changed = LOG.copy()
    changed.loc[10:19, "score"] = 1 - changed.score
    changed.loc[10:19, "seconds"] *= 3
    changed.loc[10:19, "timestamp"] += pd.Timedelta(days=2)
    changed.loc[11:19, "activity"] = 0
    before, after = fitted.predict(X[:11]), fitted.predict(make_histories(changed)[0][:12])
    np.testing.assert_allclose(after[:11], before, rtol=1e-5)
    assert not np.allclose(after[11], fitted.predict(X[11:12]), rtol=1e-5)


def test_stamps_that_mark_the_start_are_used():
    model = STGNNRegressor(stamps="start", **QUICK).fit(X, y)
    later = X[5:6].assign(time=X["time"][5] + pd.Timedelta(days=2))
    assert not np.allclose(model.predict(later), model.predict(X[5:6]), rtol=1e-4)


@pytest.mark.parametrize("window", [None, 10])
def test_a_row_predicts_the_same_alone_or_in_a_batch(fitted, window):
    X, _ = make_histories(make_student_log(2, 24, 200, random_state=1).log, window=window)
    rows = [0, 1, 11, 95, 96, 97, 160, 161, 199, 200, 399]
    alone = np.vstack([fitted.predict(X.iloc[[row]]) for row in rows])
    np.testing.assert_allclose(fitted.predict(X[::-1])[::-1][rows], alone, rtol=1e-4)


@pytest.mark.parametrize("name", NETWORKS)
@pytest.mark.parametrize("window", [None, 5])
def test_test_outcomes_of_a_shuffled_split_never_reach_the_weights(name, window):
    train, test = next(KFold(3, shuffle=True, random_state=0).split(LOG))
    changed = LOG.copy()
    changed.loc[test, "score"] = 1 - changed.score
    changed.loc[test, "seconds"] *= 50
    first, second = (
        clone(NETWORKS[name]).fit(
            *(table.iloc[train] for table in make_histories(log, window=window))
        )
        for log in (LOG, changed)
    )
    np.testing.assert_equal(first._fitted.network.weights, second._fitted.network.weights)
    np.testing.assert_array_equal(first.predict(X), second.predict(X))


def test_order_of_rows_and_catalogue_and_type_of_ids_change_nothing():
    log = LOG.assign(timestamp=LOG.timestamp.dt.floor("2min"))  # with ties
    other = log.sample(frac=1, random_state=0).astype({"student": str, "activity": str})
    first = STGNNRegressor(**QUICK).fit(*make_histories(log))
    second = (
        clone(first).set_params(activities=ACTIVITIES[::-1].to_dict()).fit(*make_histories(other))
    )
    np.testing.assert_array_equal(first.predict(X), second.predict(X))


def test_blank_rows_enter_no_history_and_no_loss():
    questions = LOG[::4].assign(score=np.nan, seconds=np.nan)
    padded = make_histories(pd.concat([LOG, questions]))
    model = STGNNRegressor(**QUICK).fit(*padded)
    np.testing.assert_array_equal(model.predict(X), clone(model).fit(X, y).predict(X))
    np.testing.assert_allclose(model.predict(padded[0])[600:], model.predict(X)[::4], rtol=1e-5)
    assert model.score(*padded) == pytest.approx(model.score(X, y), abs=1e-5)


def test_scores_are_predicted_in_their_own_units():
    plain = STGNNRegressor(**QUICK).fit(X, y)
    X_percent, y_percent = make_histories(LOG.assign(score=100 * LOG.score))
    percent = STGNNRegressor(**QUICK).fit(X_percent, y_percent)
    assert percent.score_range_ == (0, 100)
    np.testing.assert_allclose(percent.predict(X_percent), plain.predict(X) * [100, 1], rtol=1e-3)
    with pytest.raises(ValueError, match="row 0 is outside score_range"):
        percent.set_params(score_range=(1, 10)).fit(X_percent, y_percent)


@pytest.mark.parametrize(
    ("target", "names", "shape"),
    [
        (y["score"], ["score"], (600,)),
        (y[["seconds"]], ["seconds"], (600, 1)),
        (y["seconds"].to_numpy(), ["seconds"], (600,)),
        (y.to_numpy(), ["score", "seconds"], (600, 2)),
        (y[["seconds", "score"]], ["seconds", "score"], (600, 2)),
    ],
)
def test_forms_of_y(target, names, shape):
    model = STGNNRegressor(max_epochs=1).fit(X, target)
    predicted = model.predict(X)
    assert (model.target_names_, predicted.shape) == (names, shape)
    assert (
        (y[names].min() <= predicted.reshape(600, -1).min(0))
        & (predicted.reshape(600, -1).max(0) <= y[names].max())
    ).all()
    assert model.score(X, target) == model.score(X, y)


@pytest.mark.parametrize(
    "log",
    [
        LOG[:2],
        LOG[:40],
        LOG.assign(score=1, seconds=0),
        LOG.assign(timestamp=LOG.timestamp[0]),
        LOG[::20],
    ],
    ids=["two attempts", "two students", "constant", "all tied", "one attempt each"],
)
@pytest.mark.filterwarnings("error::RuntimeWarning")
@pytest.mark.filterwarnings("ignore:.* share a stamp")
def test_thin_logs_just_work(log):
    assert np.isfinite(STGNNRegressor(**QUICK).fit(*make_histories(log)).predict(X)).all()


def test_the_catalogue_can_grow():
    model = STGNNRegressor(**QUICK).fit(X, y)
    before, stranger = model.predict(X), X[5:6].assign(activity="new")
    with pytest.raises(ValueError, match="activity 'new' is not in the catalogue"):
        model.predict(stranger)
    model.add_activities({"new": "Why did the Roman Empire fall?", "twin": ACTIVITIES[0]})
    assert np.isfinite(model.predict(stranger)).all()
    np.testing.assert_allclose(model.predict(X), before, rtol=1e-5)
    assert len(model.activities) == 24
    with pytest.raises(ValueError, match="activity '3' is repeated or already known"):
        model.add_activities({"3": "Again."})


def test_a_history_may_hold_an_activity_before_the_catalogue_does():
    model = STGNNRegressor(**QUICK).fit(X, y)
    log = LOG[:20].assign(activity=["new", "newer"] * 5 + [3] * 10)
    right, wrong = (make_histories(log.assign(score=score))[0] for score in (1, 0))
    with pytest.warns(DataWarning, match="not in the catalogue"):
        assert model.predict(right[10:11])[0, 0] > model.predict(wrong[10:11])[0, 0]
    with pytest.warns(DataWarning, match="not in the catalogue"):
        assert set(model.explain(right[10:11])["activity"]) == {"new", "newer"}
    with pytest.warns(DataWarning, match="not in the catalogue"):
        assert set(model.recommend(right[:10], n=None)["activity"]) == set(range(24))


def test_a_catalogue_may_have_a_column_of_numeric_answers():
    table = pd.DataFrame({"text": ACTIVITIES.to_list(), "answer": range(100, 124)})
    assert HistoryFeatures(table).fit_transform(X).shape[0] == len(X)
    with pytest.warns(DataWarning, match="set_index\\('number'\\)"):
        HistoryFeatures(table.rename(columns={"answer": "number"})).fit(X)


@pytest.mark.parametrize(
    ("activities", "message"),
    [
        (ACTIVITIES[1:], "activity 0 is not in the catalogue"),
        (ACTIVITIES.reset_index(), "column of ids"),
        (ACTIVITIES.mask(ACTIVITIES.index == 4), "activities has a missing.* row 4"),
        (ACTIVITIES.tolist(), "must be a dict, or a pandas"),
        (ACTIVITIES.rename_axis("item").reset_index(), "column of ids"),
    ],
)
def test_a_bad_catalogue_leaves_the_model_as_it_was(activities, message):
    model = STGNNRegressor(**QUICK).fit(X, y)
    before = model.predict(X)
    with pytest.raises((TypeError, ValueError), match=message):
        model.set_params(activities=activities).fit(X, y * 2)
    np.testing.assert_array_equal(model.predict(X), before)


@pytest.mark.parametrize("lengths", [[1], [2, 2, 2], [30, 30, 7, 6, 1]])
def test_the_grus_states_and_gradients_equal_torchs(lengths):
    with torch.random.fork_rng():
        torch.manual_seed(0)
        gru = GRU(5, 4).double()
        runs = pack_sequence([torch.randn(n, 5, dtype=torch.float64) for n in lengths])
        direction = torch.randn(sum(lengths), 4, dtype=torch.float64)
    x = runs.data.requires_grad_()
    ours, theirs = gru.states(x, runs.batch_sizes), gru(runs)[0].data
    torch.testing.assert_close(ours, theirs)
    torch.testing.assert_close(
        *(
            torch.autograd.grad(states, [x, *gru.parameters()], direction)
            for states in (ours, theirs)
        )
    )


def test_runs_are_packed_as_torch_packs_them():
    begin, n_seen = np.array([[40, 0, 40, 9, 0, 70, 20], [2, 5, 3, 0, 0, 1, 8]])
    steps, n_runs, cut_offs = _pack(begin, n_seen)
    runs = [(20, 28), (0, 5), (40, 43), (9, 10), (70, 71)]
    expected = pack_sequence([torch.arange(*run) for run in runs])
    assert steps.tolist() == expected.data.tolist()
    assert n_runs.tolist() == expected.batch_sizes.tolist()
    assert np.append(-1, steps)[cut_offs].tolist() == [41, 4, 42, -1, -1, 70, 27]


@pytest.mark.parametrize("fitted", ["stgnn", "ids only"], indirect=True)
def test_a_subgraph_predicts_as_the_whole_graph_does(fitted, monkeypatch):
    whole = fitted.predict(X[:30])
    monkeypatch.setattr("semgraph.sequence.networks._stgnn_inputs._WHOLE_GRAPH_RATIO", 0)
    np.testing.assert_allclose(fitted.predict(X[:30]), whole, rtol=1e-4)


def test_a_fit_is_the_same_on_any_number_of_threads():
    log, activities = make_student_log(100, 60, 40)
    X, y = make_histories(log)
    weights = []
    for n_threads in (1, 3):
        with threadpool_limits(n_threads):
            model = STGNNRegressor(activities, max_epochs=2, device="cpu").fit(X, y)
        weights.append(model._fitted.network.weights)
    np.testing.assert_equal(*weights)


def test_graphsage_equals_the_dense_formula():
    model = STGNNRegressor(**QUICK).fit(X, y)
    catalogue, nodes = model._fitted.stats.catalogue, np.array([5, 0, 5, 17])
    encoder = model._fitted.network.module(STGNN, torch.device("cpu")).activities
    graph = {name: torch.tensor(part) for name, part in _subgraph(catalogue, nodes).items()}
    weights = torch.tensor(catalogue.links.toarray())
    with torch.no_grad():
        found = encoder(**graph, embeddings=torch.zeros(4).long())
        x = encoder.gain * encoder.project(torch.tensor(catalogue.vectors))
        means = weights @ x / weights.sum(dim=1, keepdim=True)
        torch.testing.assert_close(
            found, (encoder.sage.lin_root(x) + encoder.sage.lin_rel(means)).tanh()[nodes]
        )


@pytest.mark.parametrize("window", [None, 4])
def test_recommend_equals_predicting_each_candidate(fitted, window):
    log = LOG[LOG.student.isin([3, 7])]
    questions = pd.DataFrame(
        {"student": 7, "activity": range(24), "timestamp": pd.Timestamp("2030")}
    )
    predicted = fitted.predict(make_histories(pd.concat([log, questions]), window=window)[0][-24:])
    X, _ = make_histories(log, window=window)
    table = fitted.recommend(X, 0.6, n=None).query("student == 7")
    assert list(table) == ["student", "rank", "activity", "score", "seconds", "reason"]
    assert table["rank"].tolist() == list(range(1, 25))
    unattempted = table[table["reason"] == "not attempted yet"]
    assert (unattempted["score"] - 0.6).abs().is_monotonic_increasing
    np.testing.assert_allclose(table[["score", "seconds"]], predicted[table["activity"]], rtol=1e-4)
    unseen = fitted.recommend(X, n=None, unseen_only=True).query("student == 7")
    assert set(unseen["activity"]) == set(range(24)) - set(log.activity[log.student == 7])
    few = fitted.recommend(X, n=2, candidates=["1", 2, 5])
    assert few["student"].tolist() == [3, 3, 7, 7]
    assert set(few["activity"]) <= {1, 2, 5}


@pytest.mark.parametrize("window", [None, 3])
def test_blocks_change_nothing(fitted, window, monkeypatch):
    rows, _ = make_histories(X.join(y).sample(frac=1, random_state=0), time="time", window=window)
    predicted, explained = fitted.predict(rows), fitted.explain(rows)
    monkeypatch.setattr("semgraph.sequence.histories._sequences._STEPS_A_BLOCK", 50)
    np.testing.assert_allclose(fitted.predict(rows), predicted, rtol=1e-4)
    pd.testing.assert_frame_equal(fitted.explain(rows), explained)


@pytest.mark.parametrize("n_attempts", [1, 4])
def test_explain_lists_the_most_similar_earlier_attempts(n_attempts):
    model = STGNNRegressor(**QUICK).set_params(graph__n_neighbors=2).fit(X, y)
    edges = clone(model.graph).fit(ACTIVITIES).graph_.toarray() + np.eye(24)
    table = model.explain(X[:40], n_attempts)
    for row in range(40):
        past = X["history"][row].to_frame()[::-1]
        past["similarity"] = edges[X["activity"][row], past["activity"]]
        past["steps_ago"] = range(1, len(past) + 1)
        expected = past.sort_values("similarity", ascending=False, kind="stable")[:n_attempts]
        columns = ["activity", "similarity", "steps_ago", "score", "seconds"]
        np.testing.assert_allclose(
            table[table["query"] == row][columns], expected[columns], atol=1e-6
        )


def test_saved_models_predict_the_same(fitted, tmp_path):
    save(fitted, tmp_path / "model")
    for again in (load(tmp_path / "model"), pickle.loads(pickle.dumps(fitted))):
        np.testing.assert_array_equal(again.predict(X), fitted.predict(X))
        np.testing.assert_array_equal(again.predict_interval(X), fitted.predict_interval(X))
        np.testing.assert_array_equal(clone(again).fit(X, y).predict(X), fitted.predict(X))


@pytest.mark.parametrize("model", [*NETWORKS.values(), HistoryFeatures()], ids=[*NETWORKS, "table"])
def test_a_model_holds_no_student_and_does_not_grow_with_the_log(model):
    log = LOG.assign(student="pupil-" + LOG.student.astype(str))
    copies = pd.concat([log.assign(student=log.student + letter) for letter in "abc"])
    small, large = (pickle.dumps(clone(model).fit(*make_histories(t))) for t in (log, copies))
    assert b"pupil-" not in large
    assert len(large) - len(small) < len(copies) - len(log)  # not even a byte per attempt


def test_a_loaded_network_predicts_while_another_thread_fits(fitted):
    loaded, predicted = pickle.loads(pickle.dumps(fitted)), []
    reader = threading.Thread(target=lambda: predicted.append(loaded.predict(X)))
    with seeded(0, torch.device("cpu")):  # as a fit holds it throughout
        before = torch.get_rng_state()
        reader.start()
        reader.join(300)
        assert predicted, "predict is waiting for the generator"
        assert torch.equal(torch.get_rng_state(), before)
    np.testing.assert_array_equal(predicted[0], fitted.predict(X))


def test_every_weight_has_a_name(fitted):
    value = fitted._fitted
    module = value.network.module(type(value.encoder).build, torch.device("cpu"))
    assert sorted(map(id, module.named_weights().values())) == sorted(map(id, module.parameters()))


@pytest.mark.parametrize(
    "mode", [torch.inference_mode, torch.no_grad, partial(torch.autocast, "cpu")]
)
def test_a_callers_torch_mode_changes_nothing(fitted, mode):
    with mode():
        model = clone(fitted).fit(X, y)
        inside = model.predict(X)
    np.testing.assert_array_equal(inside, fitted.predict(X))
    np.testing.assert_array_equal(model.predict(X), inside)


@pytest.mark.parametrize("fitted", ["stgnn", "paper", "bilstm"], indirect=True)
def test_many_new_activities_leave_earlier_predictions_alone(fitted):
    texts = load_questions(return_X_y=True)[0]
    grown = copy(fitted).add_activities({f"new {i}": text for i, text in enumerate(texts[:120])})
    np.testing.assert_allclose(grown.predict(X), fitted.predict(X), rtol=1e-5)


@pytest.mark.parametrize("architecture", ["bilstm", "transformer"])
def test_the_baselines_learn_from_the_window(architecture):
    rng = np.random.default_rng(0)
    log = make_student_log(100, 24, 20).log
    ability, pace = rng.uniform(size=(2, 100))[:, log.student]
    X, y = make_histories(log.assign(score=rng.random(2000) < ability, seconds=5 + 60 * pace))
    train = X["student"] < 70
    model = SequenceRegressor(architecture, max_epochs=8).fit(X[train], y[train])
    scores, seconds = model.predict(X[~train]).T
    assert roc_auc_score(y.score[~train], scores) > 0.7
    assert np.corrcoef(y.seconds[~train], seconds)[0, 1] > 0.85


def test_global_state_is_untouched():
    def state():
        generators = (random.getstate(), np.random.get_state(), torch.get_rng_state().tolist())  # noqa: NPY002
        return pickle.dumps(generators), torch.get_num_threads()

    before = state()
    STGNNRegressor(**QUICK).fit(X, y).predict(X)
    assert state() == before


def test_one_search_covers_the_network_and_its_peers(tmp_path):
    X, y = make_histories(LOG.assign(seconds=LOG.seconds.mask(LOG.index % 5 == 0)))
    peers = [SVR(), RandomForestRegressor(10, random_state=0), KNeighborsRegressor()]
    grid = [
        {
            "features": ["passthrough"],
            "model": [STGNNRegressor(**QUICK)],
            "model__graph__n_neighbors": [3, 8],
        },
        {"model": [PerTargetRegressor(peer) for peer in peers]},
    ]
    pipeline = Pipeline(
        [("features", HistoryFeatures(ACTIVITIES)), ("model", PerTargetRegressor(SVR()))]
    )
    scoring = {"auc": target_scorer("score", "roc_auc"), "mae": target_scorer("seconds", "mae")}
    search = GridSearchCV(
        pipeline,
        grid,
        scoring=scoring,
        refit="mae",
        cv=GroupKFold(2),
        n_jobs=2,
        error_score="raise",
    )
    results = search.fit(X, y, groups=X["student"]).cv_results_
    assert (results["mean_test_auc"] > 0.5).all()
    assert (results["mean_test_mae"] < 0).all()
    assert results["mean_test_auc"][0] != results["mean_test_auc"][1]
    alone = STGNNRegressor(**QUICK).set_params(graph__n_neighbors=3)
    serial = cross_val_score(
        alone, X, y, groups=X["student"], cv=GroupKFold(2), scoring=scoring["auc"]
    )
    assert serial.mean() == results["mean_test_auc"][0]
    save(search, tmp_path / "search")
    np.testing.assert_array_equal(load(tmp_path / "search").predict(X), search.predict(X))
