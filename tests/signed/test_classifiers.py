import pickle
import threading
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np
import pandas as pd
import polars as pl
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import expit
from sklearn.base import clone
from sklearn.calibration import CalibratedClassifierCV
from sklearn.ensemble import StackingClassifier, VotingClassifier
from sklearn.metrics import log_loss, roc_auc_score
from sklearn.model_selection import (
    GridSearchCV,
    KFold,
    TunedThresholdClassifierCV,
    cross_val_predict,
    cross_val_score,
)
from toys import topics, unit

from semgraph import (
    DataWarning,
    KeywordEmbedder,
    RaschClassifier,
    SemanticKNNGraph,
    SentenceEmbedder,
    SheafletSignedClassifier,
    SignedGNNClassifier,
    load,
    save,
)
from semgraph._core.device import seeded
from semgraph.datasets import make_answers
from semgraph.logs._pairs import Pairs
from semgraph.signed.networks._relatives import CoAttempts
from semgraph.signed.networks._training import Fold, split_answers

X_ALL, Y_ALL, ACTIVITIES = make_answers(200, 120, 20_000)
X, y, X_TEST, Y_TEST = X_ALL[:12_000], Y_ALL[:12_000], X_ALL[12_000:], Y_ALL[12_000:]
FEW, Y_FEW, _ = make_answers(20, 15, 400)
PAPER = {"use_rasch": False, "use_pair_features": False, "coefficients": "node", "monitor": "f1"}
VECTORS = pd.DataFrame(np.random.default_rng(0).normal(size=(1200, 8)))
CPU = torch.device("cpu")
QUICK = {"activities": VECTORS[:120], "max_epochs": 4, "device": "cpu"}
MODELS = {
    "rasch": RaschClassifier(VECTORS[:120]),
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


def models(*names):
    return pytest.mark.parametrize("model", [MODELS[name] for name in names], ids=names)


every_network = models(*list(MODELS)[1:])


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
    rasch, residuals = model._fitted.rasch, y - p
    np.testing.assert_allclose(
        residuals.groupby(X.student).sum(), ability / rasch.ability_variance, atol=0.01
    )
    pull = (difficulty.mean() - difficulty) / rasch.difficulty_variance
    np.testing.assert_allclose(residuals.groupby(X.activity).sum(), pull, atol=0.01)


def test_the_default_beats_rasch_and_is_calibrated(fitted):
    rasch, p = RaschClassifier().fit(X, y), fitted.predict_proba(X_TEST)[:, 1]
    graph = SemanticKNNGraph(embedder=SentenceEmbedder())
    assert auc(SheafletSignedClassifier(ACTIVITIES, graph=graph).fit(X, y)) > auc(rasch) + 0.01
    assert auc(fitted) > auc(rasch)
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


@pytest.mark.parametrize("encoder", ["gcn", "gat"])
def test_the_unsigned_networks_learn(encoder):
    """They see no signs, so here ability goes with the questions that a student is set."""
    rng = np.random.default_rng(0)
    student, activity = rng.integers(200, size=3000), rng.integers(30, size=3000)
    is_advanced = student % 2
    pairs = np.column_stack([student, activity + 30 * is_advanced])
    right = rng.random(3000) < np.where(is_advanced, 0.9, 0.1)
    model = SignedGNNClassifier(encoder, learning_rate=0.02, max_epochs=40)
    model.fit(pairs[:2000], right[:2000])
    assert auc(model, pairs[2000:], right[2000:]) > 0.85
    assert min(model.validation_curve_) < model.validation_curve_[0] - 0.2


def test_shuffled_labels_score_at_chance():
    noise = np.random.default_rng(0).permutation(Y_ALL)
    model = SheafletSignedClassifier(ACTIVITIES).fit(X, noise[:12_000])
    assert auc(model, y=noise[12_000:]) == pytest.approx(0.5, abs=0.025)
    assert min(model.validation_curve_) > log_loss(noise, np.full(20_000, noise.mean())) - 0.015


@pytest.mark.parametrize("name", ["default", "paper", "sbcl"])
def test_no_training_edge_sees_its_own_sign(name):
    fitted = clone(MODELS[name]).fit(FEW, Y_FEW)._fitted
    answers, edges = fitted.answers, fitted.answers.edges

    def folds(right):
        changed = replace(answers, edges=replace(edges, right=right))
        splits = split_answers(changed, answers.catalogue, np.random.default_rng(0))
        return [Fold.of(split, fitted.inputs, CPU) for split in splits]

    before, after = folds(edges.right), folds(edges.right ^ (np.arange(400) == 7))
    network = fitted.network.module(fitted.inputs.NETWORK, CPU)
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
    messages, co_attempts = model._fitted.messages, model._fitted.inputs.pair_features.co_attempts
    edges = messages.edges
    attempted, residuals = np.zeros((2, 21, 16))
    attempted[edges.student, edges.question], residuals[edges.student, edges.question] = (
        1,
        messages.residuals,
    )
    cosines = unit(attempted.T) @ unit(attempted.T).T * (1 - np.eye(16))
    student, question = np.nonzero(attempted == 0)
    weights = cosines[question] * attempted[student]
    found = messages.pair_features(Pairs(student, question), co_attempts)
    np.testing.assert_allclose(found[:, -10], weights.max(axis=1), atol=1e-6)
    expected = (weights**2 * residuals[student]).sum(axis=1) / ((weights**2).sum(axis=1) + 0.3)
    np.testing.assert_allclose(found[:, -2], expected, atol=1e-6)

    # A training edge gets the features that it would get if the graph had never counted it.
    messages = replace(messages, edges=edges[1:])
    expected = messages.pair_features(
        edges[:1], CoAttempts.build(messages.edges, messages.shape, 15)
    )
    found = replace(messages, is_fold=True).pair_features(edges[:1], co_attempts)
    np.testing.assert_allclose(found, expected, atol=1e-6)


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
        ("1.00", "0.00", None),
        ("1.00", "0.00", 1),
        ("+1", "-1", None),
        ("TRUE", "FALSE", None),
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
        (FEW, np.where(Y_FEW, "up", "down"), "pos_label"),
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


@pytest.mark.parametrize("method", ["score", "partial_fit"])
def test_labels_that_fit_never_saw_are_refused(method):
    rasch = RaschClassifier().fit([[1, 1], [2, 1]], [1, 0])
    with pytest.raises(ValueError, match=r"y has \[-1\], first in row 1, but the labels are"):
        getattr(rasch, method)([[1, 1], [2, 1]], [1, -1])


def test_spellings_of_one_number_are_one_label():
    spelt = np.where(Y_FEW, ["1", "1.0", "1.00", "True"] * 100, ["0", "0.00", "0.0", "0 "] * 100)
    plain, model = RaschClassifier().fit(FEW, Y_FEW), RaschClassifier().fit(FEW, spelt)
    assert (model.classes_.tolist(), model.pos_label_) == (["0", "1"], "1")
    assert model.score(FEW, spelt) == plain.score(FEW, spelt) == plain.score(FEW, Y_FEW)
    assert model.score(FEW, spelt) == (plain.predict(FEW) == Y_FEW).mean()
    np.testing.assert_array_equal(
        model.partial_fit(FEW, Y_FEW).predict_proba(FEW),
        plain.partial_fit(FEW, spelt).predict_proba(FEW),
    )


def test_scikit_learns_scorers_take_numbers_as_strings():
    spelt = Y_FEW.map({0: "0.00", 1: "1.00"})
    for scoring in ("accuracy", "roc_auc"):
        found, expected = (
            cross_val_score(RaschClassifier(), FEW, labels, scoring=scoring)
            for labels in (spelt, Y_FEW)
        )
        np.testing.assert_array_equal(found, expected)


def test_strings_with_leading_zeros_stay_apart():
    rasch = RaschClassifier().fit([["7", "a"], ["007", "a"]], [1, 0])
    assert rasch.predict([[7, "a"], ["007", "a"]]).tolist() == [1, 0]


def test_pair_features_are_the_same_from_a_sparse_table(monkeypatch):
    pairs, right, activities = make_answers(30, 20, 300)
    model = SheafletSignedClassifier(activities, max_epochs=5)
    expected = model.fit(pairs, right).predict_proba(pairs)
    monkeypatch.setattr("semgraph.signed.networks._message_graph._CELLS_PER_ANSWER", 0)
    np.testing.assert_array_equal(model.fit(pairs, right).predict_proba(pairs), expected)


@pytest.mark.parametrize("method", ["fit", "partial_fit", "score"])
def test_indexes_in_different_orders_warn(method):
    with pytest.warns(DataWarning, match="paired by position"):
        getattr(RaschClassifier().fit(FEW, Y_FEW), method)(FEW.sort_values("activity"), Y_FEW)


def test_new_students_fold_in_as_well_as_a_refit(fitted):
    is_new, asked = X.student >= 170, X_TEST.student >= 170
    model = SheafletSignedClassifier(ACTIVITIES).fit(X[~is_new], y[~is_new])
    weights, strangers = model._fitted.network, auc(model, X_TEST[asked], Y_TEST[asked])
    folded = auc(model.partial_fit(X[is_new], y[is_new]), X_TEST[asked], Y_TEST[asked])
    assert model._fitted.network is weights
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
    np.testing.assert_array_equal(model.predict_proba(X_TEST), before)
    assert estimator().fit(X, right).predict_proba([[0, 120]])[0, 1] < 0.7


@models(*(name for name in MODELS if name != "ids only"))
def test_unanswered_questions_change_no_prediction_now_or_later(model):
    pairs = [[student, activity] for student in [*range(20), "new"] for activity in range(20)]
    plain, grown = (clone(model).fit(FEW[:300], Y_FEW[:300]) for _ in range(2))
    grown.add_activities(VECTORS[120:])
    np.testing.assert_array_equal(grown.predict_proba(pairs), plain.predict_proba(pairs))
    pd.testing.assert_series_equal(grown.difficulty_[:120], plain.difficulty_, check_exact=True)
    for rows in (slice(300, 320), slice(320, 400)):  # the second finds all co-attempts again
        found, expected = (
            each.partial_fit(FEW[rows], Y_FEW[rows]).predict_proba(pairs) for each in (grown, plain)
        )
        np.testing.assert_allclose(found, expected, atol=1e-5)


@pytest.mark.parametrize(("switch", "end"), [("low_pass", 0), ("high_pass", -1)])
def test_a_band_that_is_switched_off_is_filtered_out(switch, end):
    """Only the low-pass covers the smooth end of the spectrum, and the high-pass the rough end."""

    def responses(is_on):
        model = clone(MODELS["default"]).set_params(**{switch: is_on}).fit(FEW, Y_FEW)
        network = model._fitted.network.module(model._fitted.inputs.NETWORK, CPU)
        filters = [network.first.bands, network.layers[0].bands]
        return torch.cat([bands.response()[end] for bands in filters]).abs()

    assert responses(False).max() < 0.03
    assert responses(True).mean() > 0.5


def test_without_semantics_the_content_plays_no_part():
    def predictions(vectors, use_semantics):
        model = clone(MODELS["default"]).set_params(activities=vectors, use_semantics=use_semantics)
        return model.fit(FEW, Y_FEW).predict_proba(FEW)

    ours, others = VECTORS[:15], VECTORS[15:30].reset_index(drop=True)
    np.testing.assert_array_equal(predictions(ours, False), predictions(others, False))
    assert np.abs(predictions(ours, True) - predictions(others, True)).max() > 0.005


def test_the_pair_features_give_the_gain_over_rasch(fitted):
    without = SheafletSignedClassifier(ACTIVITIES, use_pair_features=False).fit(X, y)
    assert auc(without) < auc(fitted) - 0.005
    assert auc(without) == pytest.approx(auc(RaschClassifier().fit(X, y)), abs=0.01)


@models("rasch", "default")
@pytest.mark.parametrize(("right", "wrong"), [("correct", "incorrect"), ("yes", "no"), (2, 1)])
def test_pos_label_where_scikit_learn_encodes_the_labels(model, right, wrong):
    labels, named = np.where(Y_FEW, right, wrong), clone(model).set_params(pos_label=right)
    column = sorted([right, wrong]).index(right)
    expected = cross_val_predict(model, FEW, Y_FEW, cv=KFold(2), method="predict_proba")
    found = cross_val_predict(named, FEW, labels, cv=KFold(2), method="predict_proba")
    np.testing.assert_array_equal(found[:, column], expected[:, 1])


@pytest.mark.parametrize("wrong", ["incorrect", "bad"])
@pytest.mark.parametrize(
    "wrap",
    [
        lambda model: VotingClassifier([("rasch", model)], voting="soft"),
        lambda model: StackingClassifier([("rasch", model)], cv=KFold(3)),
        lambda model: CalibratedClassifierCV(model, ensemble=False, cv=KFold(3)),
    ],
    ids=["voting", "stacking", "calibrated"],
)
def test_ensembles_predict_each_label_whichever_sorts_first(wrap, wrong):
    expected = wrap(RaschClassifier()).fit(FEW, Y_FEW).predict_proba(FEW)[:, 1]
    model = wrap(RaschClassifier(pos_label="correct")).fit(FEW, np.where(Y_FEW, "correct", wrong))
    column = model.classes_.tolist().index("correct")
    np.testing.assert_allclose(model.predict_proba(FEW)[:, column], expected, atol=1e-3)


@pytest.mark.parametrize("words", [("Incorrect", "Correct"), ("wrong", "right"), ("no", "YES")])
def test_words_for_right_and_wrong_mean_what_they_do_in_a_log(words):
    model, expected = RaschClassifier().fit(FEW, np.take(words, Y_FEW)), RaschClassifier()
    assert model.pos_label_ == words[1]
    pd.testing.assert_series_equal(model.ability_, expected.fit(FEW, Y_FEW).ability_)


def test_a_model_of_encoded_labels_never_claims_to_know_which_is_right():
    model = RaschClassifier(pos_label="correct").fit(FEW, Y_FEW.to_numpy())
    for name in ("pos_label_", "ability_", "difficulty_"):
        with pytest.raises(AttributeError, match="does not know which label means right"):
            getattr(pickle.loads(pickle.dumps(model)), name)
    with pytest.raises(ValueError, match="not one of the labels"):
        model.fit(FEW, Y_FEW + 2)
    with pytest.warns(DataWarning, match="by the F1 of label 0"):
        clone(MODELS["paper"]).set_params(pos_label="correct").fit(FEW, Y_FEW.to_numpy())


@models("default", "learned", "paper", "sbcl")
@pytest.mark.parametrize(
    "mode",
    [torch.inference_mode, torch.no_grad, lambda: torch.autocast("cpu")],
    ids=["inference_mode", "no_grad", "autocast"],
)
def test_a_callers_torch_mode_changes_nothing(model, mode):
    def run():
        fitted = clone(model).fit(FEW, Y_FEW).partial_fit(FEW[:9], Y_FEW[:9])
        return pickle.loads(pickle.dumps(fitted.add_activities(VECTORS[120:122])))

    expected = run().predict_proba(FEW)
    with mode():
        np.testing.assert_array_equal(run().predict_proba(FEW), expected)


@every_network
def test_a_loaded_network_needs_no_turn_at_torchs_generator(model):
    model = clone(model).fit(FEW, Y_FEW)
    loaded = pickle.loads(pickle.dumps(model))
    with ThreadPoolExecutor(1) as pool, seeded(0, CPU):  # as held by a fit
        before = torch.get_rng_state()
        found = pool.submit(loaded.predict_proba, FEW).result(timeout=300)
        assert torch.equal(torch.get_rng_state(), before)
    np.testing.assert_array_equal(found, model.predict_proba(FEW))


@every_network
def test_every_weight_has_a_name_of_ours(model):
    fitted = clone(model).fit(FEW, Y_FEW)._fitted
    network = fitted.network.module(fitted.inputs.NETWORK, CPU)
    named = network.named_weights()
    assert sorted(map(id, named.values())) == sorted(map(id, network.parameters()))
    assert not any("lin_" in name or "att_" in name or "conv" in name for name in named)


@models("rasch", "default", "sgcn")
def test_readers_see_the_old_model_or_the_new_one(model):
    def update(model):
        for number in range(8):
            yield model.add_activities(VECTORS[120 + number : 121 + number])
            yield model.partial_fit([[f"new {number}", 120 + number], [0, 1]], [1, 0])

    pairs = [[0, 1], [5, 119], ["new 3", 2], ["new 7", 14]]
    model, twin = (clone(model).fit(FEW, Y_FEW) for _ in range(2))
    allowed = {twin.predict_proba(pairs).tobytes()}
    allowed |= {stage.predict_proba(pairs).tobytes() for stage in update(twin)}
    is_done = threading.Event()

    def read():
        seen = {model.predict_proba(pairs).tobytes()}
        while not is_done.is_set():
            seen.add(model.predict_proba(pairs).tobytes())
        return seen

    with ThreadPoolExecutor(1) as pool:
        seen = pool.submit(read)
        try:
            list(update(model))
        finally:
            is_done.set()
    assert seen.result() <= allowed


def test_parameters_set_after_fit_change_no_prediction():
    model = clone(MODELS["default"]).fit(FEW, Y_FEW)
    expected = model.predict_proba(FEW)
    model.set_params(use_semantics=False, restriction_maps="learned", pos_label=0, **PAPER)
    np.testing.assert_array_equal(pickle.loads(pickle.dumps(model)).predict_proba(FEW), expected)


@models("rasch", "default", "ids only", "paper", "sbcl")
@pytest.mark.filterwarnings("ignore:.*differ only in case:semgraph.DataWarning")
def test_a_row_predicts_the_same_alone_as_in_a_batch(model):
    model = clone(model).fit(FEW, Y_FEW)
    students = st.sampled_from([0, "3", 19, 20, "new", "New"])

    @given(st.lists(st.tuples(students, st.sampled_from([0, "7", 14, 15, 119])), min_size=1))
    def check(pairs):
        alone = model.predict_proba(pairs[:1])
        np.testing.assert_allclose(alone, model.predict_proba(pairs)[:1], atol=1e-6)

    check()


def test_a_dash_is_a_blank_unless_it_is_one_of_two_labels():
    pairs = [[0, 0], [0, 1], [1, 0]]
    with pytest.raises(ValueError, match=r"a blank in row 2: '-'.*Drop the rows"):
        RaschClassifier().fit(pairs, ["1.00", "0.00", "-"])
    assert RaschClassifier(pos_label="+").fit(pairs, ["+", "-", "-"]).pos_label_ == "+"


def test_in_scikit_learns_wrappers(tmp_path):
    frame = ACTIVITIES.to_frame("stem").assign(options=[["yes", "no"]] * 120, explanation=None)
    model = SheafletSignedClassifier(
        frame, graph=SemanticKNNGraph(embedder=KeywordEmbedder()), max_epochs=10
    )
    grid = {"graph__n_neighbors": [3, 9]}
    search = GridSearchCV(model, grid, scoring="roc_auc", cv=2, error_score="raise")
    for wrapper in (
        search,
        CalibratedClassifierCV(model, cv=2),
        TunedThresholdClassifierCV(model, scoring="f1", cv=0.2, random_state=0),
    ):
        assert auc(wrapper.fit(X[:4000], y[:4000])) > 0.68
        save(wrapper, tmp_path / "model")
        np.testing.assert_array_equal(load(tmp_path / "model").predict(X), wrapper.predict(X))
