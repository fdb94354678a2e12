import pickle

import numpy as np
import pandas as pd
import polars as pl
import pytest
import torch
from scipy.special import expit
from sklearn.base import clone
from sklearn.calibration import CalibratedClassifierCV
from sklearn.metrics import log_loss, roc_auc_score
from sklearn.model_selection import GridSearchCV, TunedThresholdClassifierCV
from toys import topics, unit

from semgraph import (
    KeywordEmbedder,
    RaschClassifier,
    SemanticKNNGraph,
    SheafletSignedClassifier,
    SignedGNNClassifier,
    load,
    save,
)
from semgraph.datasets import make_answers
from semgraph.signed._relatives import CoAttempts

X_ALL, Y_ALL, ACTIVITIES = make_answers(200, 120, 20_000)
X, y, X_TEST, Y_TEST = X_ALL[:12_000], Y_ALL[:12_000], X_ALL[12_000:], Y_ALL[12_000:]
FEW, Y_FEW, _ = make_answers(20, 15, 400)
PAPER = {"use_rasch": False, "use_pair_features": False, "coefficients": "node", "monitor": "f1"}
QUICK = {"activities": ACTIVITIES, "max_epochs": 4, "device": "cpu"}
MODELS = {
    "rasch": RaschClassifier(ACTIVITIES),
    "default": SheafletSignedClassifier(**QUICK),
    "ids only": SheafletSignedClassifier(max_epochs=4, device="cpu"),
    "learned": SheafletSignedClassifier(restriction_maps="learned", **QUICK),
    "paper": SheafletSignedClassifier(n_layers=4, **PAPER, **QUICK),
    "no layers": SheafletSignedClassifier(n_layers=0, **QUICK),
    **{
        e: SignedGNNClassifier(e, **QUICK)
        for e in ["random", "gcn", "gat", "sgcn", "sbgnn", "sbcl"]
    },
}
every_model = pytest.mark.parametrize("model", MODELS.values(), ids=list(MODELS))


def auc(model, X=X_TEST, y=Y_TEST):
    return roc_auc_score(y, model.predict_proba(X)[:, 1])


@pytest.fixture(scope="module")
def fitted():
    return SheafletSignedClassifier(ACTIVITIES).fit(X, y)


def test_rasch_is_at_its_posterior_mode():
    model = RaschClassifier().fit(X, y)
    ability, difficulty = model.ability_, model.difficulty_
    p = expit(ability[X.student].to_numpy() - difficulty[X.activity].to_numpy())
    np.testing.assert_allclose(model.predict_proba(X)[:, 1], p)
    variances, residuals = model._rasch.variances, y - p
    np.testing.assert_allclose(
        residuals.groupby(X.student).sum(), ability / variances[0], atol=0.01
    )
    pull = (difficulty.mean() - difficulty) / variances[1]
    np.testing.assert_allclose(residuals.groupby(X.activity).sum(), pull, atol=0.01)


def test_the_default_beats_rasch_and_is_calibrated(fitted):
    rasch, p = RaschClassifier().fit(X, y), fitted.predict_proba(X_TEST)[:, 1]
    assert auc(fitted) > auc(rasch) + 0.01
    assert log_loss(Y_TEST, p) < log_loss(Y_TEST, rasch.predict_proba(X_TEST))
    assert np.abs(np.bincount((p * 5).astype(int), Y_TEST - p)).sum() / len(p) < 0.025
    np.testing.assert_array_equal(fitted.predict(X_TEST), p > 0.5)


@pytest.mark.parametrize(
    "model",
    [
        SheafletSignedClassifier(hidden_size=16, max_epochs=80, patience=80, **PAPER),
        *(
            SignedGNNClassifier(e, learning_rate=0.02, max_epochs=60)
            for e in ["sgcn", "sbgnn", "sbcl"]
        ),
    ],
    ids=["paper", "sgcn", "sbgnn", "sbcl"],
)
def test_the_signed_networks_learn(model):
    assert auc(model.fit(X, y)) > 0.68


def test_shuffled_labels_score_at_chance():
    noise = np.random.default_rng(0).permutation(Y_ALL)
    model = SheafletSignedClassifier(ACTIVITIES).fit(X, noise[:12_000])
    assert auc(model, y=noise[12_000:]) == pytest.approx(0.5, abs=0.025)
    assert min(model.validation_curve_) > log_loss(noise, np.full(20_000, noise.mean())) - 0.015


@pytest.mark.parametrize("name", ["default", "paper", "sbcl"])
def test_no_training_edge_sees_its_own_sign(name):
    model = clone(MODELS[name]).fit(FEW, Y_FEW)
    before = model._folds(np.random.default_rng(0))
    model._answers.edges.right[7] ^= True
    after = model._folds(np.random.default_rng(0))
    network = model._network()
    is_own = [not torch.equal(a.right, b.right) for a, b in zip(before, after, strict=True)]
    is_same = [
        torch.equal(a.logits(network), b.logits(network))
        for a, b in zip(before, after, strict=True)
    ]
    assert sum(is_own) == 1
    assert is_same[is_own.index(True)]
    assert not all(is_same)


def test_pair_features_equal_dense_formulas():
    X = FEW.drop_duplicates()
    model = SheafletSignedClassifier(max_epochs=1).fit(X, Y_FEW[X.index])
    view, edges = model._view(), model._answers.edges
    attempted, residuals = np.zeros((2, 21, 16))
    attempted[edges.student, edges.question], residuals[edges.student, edges.question] = (
        1,
        view.residuals,
    )
    cosines = unit(attempted.T) @ unit(attempted.T).T * (1 - np.eye(16))
    student, question = np.nonzero(attempted == 0)
    weights = cosines[question] * attempted[student]
    found = view.pair_features(student, question, model._co_attempts)
    np.testing.assert_allclose(found[:, -10], weights.max(axis=1), atol=1e-6)
    expected = (weights**2 * residuals[student]).sum(axis=1) / ((weights**2).sum(axis=1) + 0.3)
    np.testing.assert_allclose(found[:, -2], expected, atol=1e-6)

    # A training edge gets the features that it would get if the graph had never counted it.
    rest = edges[1:]
    view = type(view)(rest, model._rasch, model._catalogue)
    pair = edges.student[:1], edges.question[:1]
    expected = view.pair_features(*pair, CoAttempts.build(rest, (21, 16)))
    view.is_fold = True
    np.testing.assert_allclose(view.pair_features(*pair, model._co_attempts), expected, atol=1e-6)


def test_row_order_changes_nothing_and_renaming_changes_no_quality(fitted):
    order = np.random.default_rng(0).permutation(len(X))
    shuffled = SheafletSignedClassifier(ACTIVITIES[::-1]).fit(X.iloc[order].astype(str), y[order])
    np.testing.assert_array_equal(shuffled.predict_proba(X_TEST), fitted.predict_proba(X_TEST))
    renamed = SheafletSignedClassifier(ACTIVITIES.add_prefix("q")).fit("q" + X.astype(str), y)
    assert auc(renamed, "q" + X_TEST.astype(str)) == pytest.approx(auc(fitted), abs=0.004)


@pytest.mark.parametrize(
    ("right", "wrong", "pos_label"),
    [
        (True, False, None),
        (1, -1, None),
        (1.0, 0.0, None),
        ("correct", "incorrect", "correct"),
        (0, 1, 0),
    ],
)
def test_kinds_of_labels(right, wrong, pos_label):
    plain = clone(MODELS["default"]).fit(FEW, Y_FEW)
    labels = np.where(Y_FEW, right, wrong)
    model = clone(plain).set_params(pos_label=pos_label).fit(FEW, labels)
    column = model.classes_.tolist().index(right)
    np.testing.assert_array_equal(
        model.predict_proba(FEW)[:, column], plain.predict_proba(FEW)[:, 1]
    )
    np.testing.assert_array_equal(model.predict(FEW), np.where(plain.predict(FEW), right, wrong))
    pd.testing.assert_series_equal(model.ability_, plain.ability_)


@pytest.mark.parametrize(
    "table",
    [
        FEW.to_numpy(),
        FEW.to_numpy().tolist(),
        FEW[["activity", "student"]].assign(other=0),
        pl.DataFrame(FEW.to_dict("list")),
        FEW.rename(columns=str.title),
    ],
    ids=["array", "list", "more columns", "polars", "capitals"],
)
def test_kinds_of_tables(table):
    expected = RaschClassifier().fit(FEW, Y_FEW).predict_proba(FEW)
    np.testing.assert_array_equal(
        RaschClassifier().fit(table, Y_FEW).predict_proba(table), expected
    )


@pytest.mark.parametrize(
    ("table", "labels", "message"),
    [
        (FEW, np.where(Y_FEW, "yes", "no"), "pos_label"),
        (FEW, Y_FEW + 1, "pos_label"),
        (FEW, np.arange(400) % 3, "two labels"),
        (FEW, np.ones(400), "two labels"),
        (FEW, Y_FEW.mask(Y_FEW.index == 3), "row 3"),
        (FEW, Y_FEW[:9], "but 9 in y"),
        (FEW.set_axis(["item", "user"], axis=1), Y_FEW, "columns 'student' and 'activity'"),
        (FEW.assign(student=FEW.student.mask(FEW.index == 5)), Y_FEW, "'student'.* row 5"),
        (FEW.assign(activity=FEW.activity + 500), Y_FEW, "not in the catalogue"),
    ],
)
def test_bad_input_leaves_the_model_as_it_was(table, labels, message):
    model = clone(MODELS["default"]).fit(FEW, Y_FEW)
    before = pickle.dumps(model)
    with pytest.raises(ValueError, match=message):
        model.fit(table, labels)
    assert pickle.dumps(model) == before


@every_model
def test_contract(model, tmp_path):
    before = torch.get_rng_state()
    model = clone(model).fit(FEW, Y_FEW)
    assert torch.equal(torch.get_rng_state(), before)
    pairs = pd.concat([FEW[:20], pd.DataFrame({"student": [99, 0, 99], "activity": [0, 99, 99]})])
    expected = model.predict_proba(pairs)
    assert ((expected > 0) & (expected < 1)).all()
    np.testing.assert_allclose(model.predict_proba(pairs[3:4]), expected[3:4], atol=1e-6)
    save(model, tmp_path / "model")
    for again in (load(tmp_path / "model"), pickle.loads(pickle.dumps(model))):
        np.testing.assert_array_equal(again.predict_proba(pairs), expected)
        again.partial_fit([[99, 99]] * 12, [1] * 12)
        assert again.ability_[99] > 0
        assert again.predict_proba(pairs).shape == (23, 2)
    np.testing.assert_array_equal(again.fit(FEW, Y_FEW).predict_proba(pairs), expected)


@every_model
@pytest.mark.filterwarnings("error::RuntimeWarning")
def test_two_answers_just_work(model):
    assert np.isfinite(clone(model).fit([[0, 0], [0, 0]], [0, 1]).predict_proba([[0, 0]])).all()


def test_a_stream_from_a_small_start_is_trained_again(fitted):
    model = SheafletSignedClassifier(ACTIVITIES).partial_fit(X[:20], y[:20])
    assert auc(model.partial_fit(X[20:], y[20:])) > auc(fitted) - 0.004


@pytest.mark.parametrize(
    ("fitted_id", "asked_id"), [(7, "007"), ("007", 7), (7, "7.0"), ("7", "7.0")]
)
def test_an_id_read_as_a_number_and_as_a_string_is_not_taken_for_a_newcomer(fitted_id, asked_id):
    rasch = RaschClassifier().fit([[fitted_id, "a"], [8, "a"]], [1, 0])
    with pytest.raises(ValueError, match="once as a number and once as a string"):
        rasch.predict([[asked_id, "a"]])


def test_score_refuses_labels_that_fit_never_saw():
    with pytest.raises(ValueError, match=r"y has \[-1\]"):
        RaschClassifier().fit([[1, 1], [2, 1]], [1, 0]).score([[1, 1], [2, 1]], [1, -1])


def test_strings_with_leading_zeros_stay_apart():
    rasch = RaschClassifier().fit([["7", "a"], ["007", "a"]], [1, 0])
    assert rasch.predict([[7, "a"], ["007", "a"]]).tolist() == [1, 0]


def test_pair_features_are_the_same_from_a_sparse_table(monkeypatch):
    pairs, right, activities = make_answers(30, 20, 300)
    model = SheafletSignedClassifier(activities, max_epochs=5)
    expected = model.fit(pairs, right).predict_proba(pairs)
    monkeypatch.setattr("semgraph.signed._view._CELLS_AN_ANSWER", 0)
    np.testing.assert_array_equal(model.fit(pairs, right).predict_proba(pairs), expected)


def test_indexes_in_different_orders_warn():
    with pytest.warns(UserWarning, match="paired by position"):
        RaschClassifier().fit(FEW.sort_values("activity"), Y_FEW)


def test_new_students_fold_in_as_well_as_a_refit(fitted):
    is_new, asked = X.student >= 170, X_TEST.student >= 170
    model = SheafletSignedClassifier(ACTIVITIES).fit(X[~is_new], y[~is_new])
    weights, strangers = model._weights, auc(model, X_TEST[asked], Y_TEST[asked])
    folded = auc(model.partial_fit(X[is_new], y[is_new]), X_TEST[asked], Y_TEST[asked])
    assert model._weights is weights
    assert strangers + 0.03 < folded > auc(fitted, X_TEST[asked], Y_TEST[asked]) - 0.005
    assert model.student_embeddings_.index.tolist() == list(range(200))
    assert model.activity_embeddings_.shape == (120, 8)
    with pytest.raises(ValueError, match="labels are"):
        model.partial_fit(X[:1], [2])


@pytest.mark.parametrize("estimator", [RaschClassifier, SheafletSignedClassifier])
def test_a_new_question_gets_its_difficulty_from_its_content(estimator):
    vectors, topic = topics(122, 2)
    catalogue, is_easy = pd.DataFrame(vectors), topic == topic[120]
    right = np.random.default_rng(0).random(len(X)) < np.where(is_easy[X.activity], 0.85, 0.3)
    model = estimator(catalogue[:120]).fit(X, right)
    before = model.predict_proba(X_TEST)
    model.add_activities(catalogue[120:121])
    assert model.predict_proba([[0, 120]])[0, 1] == pytest.approx(0.85, abs=0.07)
    np.testing.assert_allclose(model.predict_proba(X_TEST), before, atol=1e-3)
    assert estimator().fit(X, right).predict_proba([[0, 120]])[0, 1] < 0.7


@pytest.mark.parametrize("switch", ["low_pass", "high_pass", "use_semantics", "use_pair_features"])
def test_each_switch_acts(switch):
    on, off = (
        clone(MODELS["default"]).set_params(**{switch: s}).fit(FEW, Y_FEW) for s in (True, False)
    )
    assert not np.array_equal(on.predict_proba(FEW), off.predict_proba(FEW))


def test_in_scikit_learns_wrappers(tmp_path):
    frame = ACTIVITIES.to_frame("stem").assign(options=[["yes", "no"]] * 120, explanation=None)
    model = SheafletSignedClassifier(
        frame, graph=SemanticKNNGraph(embedder=KeywordEmbedder()), max_epochs=10
    )
    grid = {"graph__n_neighbors": [3, 9]}
    search = GridSearchCV(model, grid, scoring="roc_auc", cv=2, n_jobs=2, error_score="raise")
    for wrapper in (
        search,
        CalibratedClassifierCV(model, cv=2),
        TunedThresholdClassifierCV(model, scoring="f1", cv=0.2, random_state=0),
    ):
        assert auc(wrapper.fit(X[:4000], y[:4000])) > 0.68
        save(wrapper, tmp_path / "model")
        np.testing.assert_array_equal(load(tmp_path / "model").predict(X), wrapper.predict(X))
