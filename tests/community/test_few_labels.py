"""Banks in which most rows have no label."""

import warnings
from copy import copy, deepcopy

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.model_selection import GridSearchCV
from toys import topics, unit

from semgraph import DataWarning, LeidenClassifier, LeidenClustering, SentenceEmbedder, load, save
from semgraph.community.audit import _suggestions
from semgraph.community.audit._coverage import Coverage, choose_cover
from semgraph.community.bank._smoothing import Smoothing
from semgraph.graph._index import NeighborIndex

readouts = pytest.mark.parametrize("readout", ["kernel", "majority"])


def first_of_each(y, n, seed=0):
    """Marks ``n`` random rows of each label."""
    shuffled = pd.Series(np.asarray(y)).sample(frac=1, random_state=seed)
    return (shuffled.groupby(shuffled).cumcount() < n).sort_index().to_numpy()


def hide(y, is_shown, blank=None):
    return np.where(is_shown, np.asarray(y, object), blank)


@pytest.mark.parametrize("to_vectors", [np.asarray, sparse.csr_array])
def test_unlabelled_rows_improve_the_predictions(to_vectors):
    (X, y), test = topics(1500, 10, 32, 0.25), topics(1000, 10, 32, 0.25, seed=1)
    shown = first_of_each(y, 2)
    alone = LeidenClassifier().fit(X[shown], y[shown])
    clf = LeidenClassifier().fit(to_vectors(X), hide(y, shown))
    assert clf.score(*test) > alone.score(*test) + 0.1
    assert clf.class_counts_.tolist() == [2] * 10
    assert clf.graph_.shape == (1500, 1500)
    for start in range(0, 1480, 185):
        alone.partial_fit(X[~shown][start : start + 185])
    assert alone.score(*test) > clf.score(*test) - 0.05


@pytest.mark.parametrize(
    ("blank", "unlabeled"),
    [
        (np.nan, "auto"),
        ("", "auto"),
        (" ", None),
        (pd.NA, "auto"),
        (-1, -1),
        ("-1", -1),
        ("?", "?"),
    ],
)
def test_every_blank_means_the_same(blank, unlabeled):
    X, y = topics(80)
    shown = first_of_each(y, 3)
    expected = LeidenClassifier().fit(X, hide(y, shown)).predict_proba(X)
    for container in (list, pd.Series, np.asarray):
        clf = LeidenClassifier(unlabeled=unlabeled).fit(X, container(hide(y, shown, blank)))
        np.testing.assert_array_equal(clf.predict_proba(X), expected)


def test_minus_one_is_never_guessed():
    X = np.eye(4)
    for y in ([0, 1, -1, -1], [-1] * 4, ["a", "b", -1, -1], ["a", "b", "-1", "a"], [0.0, -1, 0, 0]):
        with pytest.raises(ValueError, match=r"unlabeled=-1 .* unlabeled=None"):
            LeidenClassifier().fit(X, y)
    assert LeidenClassifier(unlabeled=-1).fit(X, [0, 1, -1, -1]).classes_.tolist() == [0, 1]
    assert LeidenClassifier(unlabeled=None).fit(X, [0, 1, -1, -1]).classes_.tolist() == [-1, 0, 1]
    signs = LeidenClassifier().fit(X, [1, -1, -1, None]).partial_fit(X[:1] + 1, [-1])
    assert signs.class_counts_.tolist() == [3, 1]
    with pytest.raises(ValueError, match="unlabeled=-1"):
        signs.partial_fit(X[:1], [2])


@readouts
def test_a_bank_may_start_and_end_without_labels(readout, tmp_path):
    X, y = topics(100)
    save(LeidenClassifier(readout=readout).fit(X, [None] * 100), tmp_path / "bank")
    clf = load(tmp_path / "bank").partial_fit(X[:5] + 0.01)
    assert clf.classes_.size == 0
    assert clf.describe()["label"].isna().all()
    assert clf.explain(X[:1])["label"].isna().all()
    assert np.isfinite(clf.novelty_score(X)).all()
    for call in (clf.predict, clf.predict_proba, clf.review, clf.suggest_labels):
        with pytest.raises(ValueError, match="no labels yet"):
            call(X)
    asked = clf.next_to_label(12)
    assert list(asked) == ["id", "text", "suggested", "confidence"]
    assert asked["suggested"].isna().all()
    assert clf.relabel(asked["id"], np.r_[y, y][asked["id"]]).score(X, y) > 0.95
    assert clf.relabel(asked["id"], [None] * 12).classes_.size == 0


@pytest.mark.parametrize("pool", [12_000, 400])
def test_chosen_rows_teach_more_than_random_ones(pool, monkeypatch):
    monkeypatch.setattr(_suggestions, "_POOL", pool)
    (X, y), test = topics(1200, 30, 32, 0.15), topics(600, 30, 32, 0.15, seed=1)
    clf = LeidenClassifier().fit(X)
    for _ in range(4):
        ids = clf.next_to_label(10)["id"]
        clf.relabel(ids, y[ids])
    assert clf.class_counts_.sum() == 40
    at_random = LeidenClassifier().fit(X, hide(y, np.arange(1200) < 40))
    assert clf.score(*test) > max(0.9, at_random.score(*test) + 0.1)
    asked = clf.next_to_label(20)
    np.testing.assert_array_equal(asked["suggested"], clf.predict(X[asked["id"]]))
    np.testing.assert_allclose(asked["confidence"], clf.predict_proba(X[asked["id"]]).max(1), 1e-3)


@given(st.integers(0, 150), st.integers(0, 40))
def test_no_row_is_asked_for_twice_in_any_guise(n, n_labelled):
    X, y = topics(40, width=32, noise=0.3)
    copies = np.r_[X, X, X + np.random.default_rng(0).normal(0, 0.02, X.shape)]
    clf = LeidenClassifier().fit(copies, hide(np.tile(y, 3), np.arange(120) < n_labelled))
    asked = clf.next_to_label(n)["id"].to_numpy() % 40
    assert len(set(asked)) == len(asked) == min(n, 40 - n_labelled)
    assert (asked >= n_labelled).all()


def test_lazy_choices_are_the_greedy_ones():
    index = NeighborIndex.build(unit(topics(90, noise=0.4)[0]).astype(np.float32), 15)
    coverage, need = Coverage.of(index, None, np.arange(90)), np.random.default_rng(0).random(90)
    closeness = np.exp(coverage.gamma * (coverage.points @ coverage.points.T - 1))
    covered, expected = closeness[:, :3].max(axis=1), []
    np.testing.assert_allclose(coverage.covered_by(np.arange(3)), covered, atol=1e-5)
    found = choose_cover(coverage.neighbors, coverage.closeness, 10, need, covered, np.arange(90))
    for _ in range(10):
        expected.append((np.maximum(closeness, covered) @ need).argmax())
        covered = np.maximum(covered, closeness[expected[-1]])
    assert found == expected


def test_smoothing_follows_its_formula():
    index = NeighborIndex.build(unit(topics(60, noise=0.3)[0]).astype(np.float32), 15)
    smoothing, X = Smoothing.fit(index), index.vectors.astype(float)
    W = index.node_graph.toarray().clip(min=0).astype(float) ** 10
    Z = X
    for _ in range(2):
        Z = 0.2 * X + 0.8 * W / W.sum(axis=1, keepdims=True) @ Z
    query = unit(topics(1, seed=1)[0])
    nearest = np.argsort(-X @ query[0])[:10]
    weights = (X[nearest] @ query[0]) ** 10
    expected = unit(0.2 * query + 0.8 * weights @ Z[nearest] / weights.sum())
    found = smoothing.of_queries(index, query.astype(np.float32)) @ smoothing.basis.T
    np.testing.assert_allclose(found, expected, atol=1e-4)
    own = smoothing.of_nodes(index, np.arange(60))
    np.testing.assert_allclose(own, smoothing.of_queries(index, index.vectors), atol=1e-6)


@readouts
def test_a_syllabus_alone_gives_suggestions(readout, questions, tmp_path):
    X, y = questions
    names = [*sorted(set(y)), "music"]
    save(LeidenClassifier(label_texts=names, readout=readout).fit(X), tmp_path / "bank")
    clf = load(tmp_path / "bank")
    assert clf.class_counts_.tolist() == [0] * 7
    assert clf.score(X, y) > (0.75 if readout == "kernel" else 0.5)
    assert clf.suspect_labels().empty
    assert clf.review(X)["needs_review"].all()
    clf.relabel(range(100), y[:100]).remove([0])
    assert clf.classes_[clf.class_counts_ == 0].tolist() == ["music"]


def test_a_label_without_rows_is_predicted_from_its_description(questions):
    described = {"music": "Composers, symphonies, chords and musical instruments"}
    clf = LeidenClassifier(label_texts=described).fit(*questions)
    assert clf.predict(["Which musical instruments can play chords?"]).tolist() == ["music"]
    vectors = SentenceEmbedder().fit_transform(questions[0])
    with pytest.raises(ValueError, match="embedded as X was"):
        clf.fit(vectors, questions[1])
    clf.set_params(embedder=SentenceEmbedder(), label_texts=pd.Series(described))
    assert "music" in clf.fit(vectors, questions[1]).classes_


def test_descriptions_follow_an_embedder_that_is_fitted_again(questions):
    X, y = questions
    clf = LeidenClassifier(label_texts={"z": "price"}, embedder=TfidfVectorizer()).fit(X, y)
    assert clf.remove(range(9)).predict(["price"]).tolist() == ["z"]


def test_suggestions_are_the_top_probabilities():
    X, y = topics(60, noise=0.4)
    X[1], ids = X[0], [f"q{i}" for i in range(60)]
    clf = LeidenClassifier().fit(X, hide(y, first_of_each(y, 6)), ids=ids)
    table = clf.suggest_labels(X, n=2)
    assert list(table) == ["query", "rank", "label", "probability"]
    expected = -np.sort(-clf.predict_proba(X), axis=1)[:, :2]
    np.testing.assert_allclose(table["probability"], expected.ravel())
    np.testing.assert_array_equal(table["label"][::2], clf.predict(X))
    own = clf.suggest_labels(n=2)
    assert own["query"].tolist() == np.repeat(ids, 2).tolist()
    np.testing.assert_allclose(own["probability"], table["probability"], atol=1e-4)
    assert len(clf.suggest_labels(X[:1], n=99)) == 4


def test_a_search_scores_only_labelled_rows():
    X, y = topics(200)
    partly = np.where(np.arange(200) < 60, np.unique(y, return_inverse=True)[1], -1)
    search = GridSearchCV(LeidenClassifier(unlabeled=-1), {"alpha": [0.1, 1]}, cv=2)
    assert search.fit(X, partly).best_score_ > 0.95


@pytest.mark.parametrize("n", [2, 3, 5, 20])
def test_confidence_matches_accuracy_with_few_labels(n, questions):
    X, y = questions
    gaps, accused = [], []
    for seed in range(8):
        shown = first_of_each(y, n, seed)
        clf = LeidenClassifier().fit(X[shown], y[shown])
        gaps.append(
            clf.predict_proba(X[~shown]).max(axis=1).mean() - clf.score(X[~shown], y[~shown])
        )
        accused.append(len(clf.suspect_labels()) / shown.sum())
    assert abs(np.mean(gaps)) < 0.08
    assert np.mean(accused) < 0.1


def test_small_tight_labels_are_not_taken_for_copies():
    X, y = topics(60, 15, 32, 0.03)
    assert (
        LeidenClassifier().fit(X, y).predict_proba(topics(60, 15, 32, 0.03, 1)[0]).max(1).min()
        > 0.9
    )


@pytest.mark.parametrize("n_copies", [1, 3])
def test_near_copies_do_not_vouch_for_each_other(n_copies):
    (X, y), (new, truth) = topics(600, 8, 64, 0.55), topics(2000, 8, 64, 0.55, seed=1)
    rng = np.random.default_rng(0)
    copies = [X + rng.normal(0, 0.12, X.shape) for _ in range(n_copies)]
    clf = LeidenClassifier().fit(np.vstack([X, *copies]), np.tile(y, n_copies + 1))
    table = clf.review(new)
    assert table["confidence"].mean() == pytest.approx(clf.score(new, truth), abs=0.06)
    assert (table["reason"] == "novel").mean() < 0.12
    assert len(clf.suspect_labels()) < 0.1 * len(clf.ids_)


@pytest.mark.parametrize("n_labelled", [60, 1500])
@pytest.mark.parametrize("max_error", [0.05, 0.15])
def test_the_rows_that_review_accepts_are_mostly_right(n_labelled, max_error):
    (X, y), (new, truth) = topics(1500, 6, noise=0.33), topics(4000, 6, noise=0.33, seed=1)
    clf = LeidenClassifier().fit(X, hide(y, np.arange(1500) < n_labelled))
    table = clf.review(new, max_error=max_error)
    is_wrong = table["label"] != truth
    assert is_wrong.mean() > 0.08
    assert is_wrong[~table["needs_review"]].mean() <= max_error + 0.01
    assert (~table["needs_review"]).mean() > 0.15
    assert "uncertain" not in set(clf.review(new, max_error=1)["reason"])
    assert clf.review(new[:1], max_error=max_error)["reason"][0] == table["reason"][0]


@pytest.mark.parametrize("n_prototypes", ["auto", 100])
def test_every_new_label_is_predicted_when_its_call_returns(n_prototypes):
    X, y = topics(3000, 60, 48, 0.13)
    is_old = y < "topic 2"
    clf = LeidenClassifier(n_prototypes=n_prototypes).fit(X[is_old], y[is_old])
    for label in np.unique(y[~is_old]):
        rows = np.flatnonzero(y == label)[:5]
        assert clf.partial_fit(X[rows], y[rows]).score(X[rows], y[rows]) == 1
    assert clf.score(X, y) > 0.9


@pytest.mark.parametrize("estimator", [LeidenClustering(), LeidenClassifier(readout="majority")])
def test_a_new_subject_forms_a_community_at_once(estimator):
    X, y = topics(1000, 5, 32, 0.12)
    old, new = np.flatnonzero(y != "topic 4"), np.flatnonzero(y == "topic 4")[:40]
    before = estimator.fit(X[old[:700]], y[old[:700]]).communities_
    rows = np.r_[new, old[700:760]]
    kept, founded, joined = np.split(
        estimator.partial_fit(X[rows], y[rows]).communities_, [700, 740]
    )
    np.testing.assert_array_equal(kept, before)
    assert set(founded) == {before.max() + 1}
    assert set(joined) <= set(before)
    assert len(set(estimator.predict(X[y == "topic 4"]))) == 1


def test_categories_that_are_whole_numbers_stay_so_beside_blanks():
    y = pd.Series(pd.Categorical.from_codes([0, 1, -1], [2**60, 2**60 + 1]))
    assert LeidenClassifier().fit(np.eye(3), y).classes_.tolist() == [2**60, 2**60 + 1]


@pytest.mark.parametrize("container", [list, np.array, pd.Series])
def test_relabel_warns_if_the_answers_are_indexed_by_the_ids_in_another_order(container):
    clf, answers = LeidenClassifier().fit(np.eye(4)), pd.Series(list("abcd"))
    with pytest.warns(DataWarning, match="paired by position"):
        clf.relabel(container([3, 1]), answers[answers.index.isin([3, 1])])
    with warnings.catch_warnings(action="error"):
        clf.relabel(container([3, 1]), answers[[3, 1]])
        clf.relabel(container([1, 0]), pd.Series(["b", "a"]))
    assert clf.to_frame()["label"].dropna().tolist() == ["a", "b", "d"]


@pytest.mark.parametrize("label", ["a", ["a", "b"]])
def test_review_promises_nothing_from_a_few_rows_of_one_label(label):
    X, _ = topics(60)
    clf = LeidenClassifier().fit(X, [label] * 2 + [None] * 58)
    assert clf.review(X)["needs_review"].all()
    assert "uncertain" not in set(clf.review(X, max_error=1)["reason"])


def test_review_does_not_accept_a_lookalike_of_one_row_where_no_other_row_is_so_sure():
    X, y = topics(20, 4, noise=0.45)
    lookalikes = X + np.random.default_rng(0).normal(0, 0.01, X.shape)
    table = LeidenClassifier().fit(X, y).review(lookalikes)
    assert table["confidence"].min() > 0.95
    assert table["needs_review"].all()


def test_review_accepts_easy_rows_though_the_labels_are_on_the_hardest():
    X, y = topics(1500, 6, noise=0.25)
    clf = LeidenClassifier().fit(X)
    for _ in range(3):
        ids = clf.next_to_label(20)["id"]
        clf.relabel(ids, y[ids])
    accepted = clf.review().query("not needs_review")["label"]
    assert len(accepted) > 300
    assert (accepted == y[accepted.index]).mean() > 0.95


def test_unrelated_rows_do_not_pull_each_other():
    clf = LeidenClassifier(label_texts=["music", "art"], embedder=TfidfVectorizer())
    texts = ["modern art", "folk music"]
    assert clf.fit(texts).predict(texts).tolist() == ["art", "music"]


def test_review_follows_its_settings_and_the_model_from_call_to_call():
    (X, y), (new, _) = topics(600, 6, noise=0.33), topics(300, 6, noise=0.33, seed=1)
    clf = LeidenClassifier().fit(X[:500], y[:500])
    twin, usual = copy(clf), clf.review(new)
    strict = clf.review(new, false_alarm_rate=0.5)
    assert (strict["reason"] == "novel").sum() > (usual["reason"] == "novel").sum()
    clf.partial_fit(X[500:], y[500:])
    assert clf.review(new).equals(deepcopy(clf).review(new))
    assert twin.review(new).equals(usual)
