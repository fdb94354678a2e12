import pickle

import numpy as np
import pandas as pd
import pytest
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.metrics import adjusted_rand_score, roc_auc_score
from toys import best_similarities, topics, unit

from semgraph import LeidenClassifier, LeidenClustering

readouts = pytest.mark.parametrize("readout", ["kernel", "majority"])


def test_explain_lists_the_nearest_texts(questions):
    X, y = questions
    clf = LeidenClassifier().fit(X, y, ids=[f"q{i}" for i in X.index])
    table = clf.explain([X[7], "Why did the Roman Empire fall?"], n_neighbors=3)
    assert list(table) == ["query", "rank", "id", "similarity", "label", "community", "text"]
    assert table["query"].tolist() == [0, 0, 0, 1, 1, 1]
    assert table["rank"].tolist() == [1, 2, 3] * 2
    assert table.iloc[0, 2:].tolist() == ["q7", 1, y[7], clf.communities_[7], X[7]]
    assert set(table["label"][3:]) == {"history"}


def test_clustering_explains_vectors_without_labels_or_texts():
    (X, _), (new, _) = topics(), topics(5, seed=1)
    model = LeidenClustering().fit(X)
    table = model.explain(new, 3)
    assert "label" not in table
    assert table["text"].isna().all()
    expected = best_similarities(X, 3, new)
    np.testing.assert_allclose(table["similarity"], expected.ravel(), atol=1e-6)
    np.testing.assert_allclose(model.novelty_score(new), 1 - expected.mean(axis=1), atol=1e-6)


@pytest.fixture
def hidden_topics():
    (X, y), (new, truth) = topics(3000, 10, 32, 0.12), topics(2000, 10, 32, 0.12, seed=1)
    hidden = ["topic 8", "topic 9"]
    return X[~np.isin(y, hidden)], y[~np.isin(y, hidden)], new, truth, np.isin(truth, hidden)


@readouts
@pytest.mark.parametrize("rate", [0.05, 0.2])
def test_review_keeps_its_false_alarm_rate(readout, rate, hidden_topics):
    X, y, new, _, is_hidden = hidden_topics
    # Duplicates must not vouch for each other.
    clf = LeidenClassifier(readout=readout).fit(np.r_[X, X], np.r_[y, y])
    table = clf.review(new, false_alarm_rate=rate)
    assert list(table) == ["label", "confidence", "novelty", "needs_review", "reason"]
    assert (table["reason"][~is_hidden] == "novel").mean() == pytest.approx(rate, abs=0.025)
    assert table["needs_review"][is_hidden].mean() > 0.95
    assert roc_auc_score(is_hidden, clf.novelty_score(new)) > 0.99
    np.testing.assert_array_equal(table["label"], clf.predict(new))
    np.testing.assert_array_equal(table["confidence"], clf.predict_proba(new).max(axis=1))


def test_review_tells_ambiguous_from_novel_and_keeps_the_index():
    angles = np.linspace(0, 1, 200)
    X = np.c_[np.cos(angles), np.sin(angles)] + np.random.default_rng(0).normal(0, 0.02, (200, 2))
    frame = pd.DataFrame(X, columns=["a", "b"])
    clf = LeidenClassifier().fit(frame, angles > 0.5)
    grid = np.r_[0.2, 3, np.linspace(0.45, 0.55, 50)]
    queries = pd.DataFrame({"a": np.cos(grid), "b": np.sin(grid)}, index=range(100, 152))
    reasons = clf.review(queries)["reason"]
    assert reasons.loc[[100, 101]].tolist() == ["", "novel"]
    assert "ambiguous" in set(reasons.loc[102:])


def test_discover_finds_the_hidden_topics_and_changes_nothing(hidden_topics):
    X, y, new, truth, is_hidden = hidden_topics
    clf = LeidenClassifier().fit(X, y)
    before = pickle.dumps(clf)
    found = clf.discover(new)
    assert (found[is_hidden] >= 0).mean() > 0.85
    assert (found[~is_hidden] >= 0).mean() < 0.01
    assert pd.crosstab(found, truth).drop(index=-1).gt(0).sum(axis=1).max() == 1
    assert adjusted_rand_score(truth[is_hidden], found[is_hidden]) > 0.6
    assert set(clf.discover(new[~is_hidden])) == set(clf.discover(new[:1])) == {-1}
    assert pickle.dumps(clf) == before


def test_describe(questions):
    X, y = questions
    clf = LeidenClassifier(resolution=1).fit(X, y)
    table, vectors = clf.describe(n_words=15), unit(clf.embedder_.transform(X))
    assert table["size"].is_monotonic_decreasing
    for row in table.itertuples():
        members = clf.communities_ == row.community
        assert row.size == members.sum()
        assert row.label_mix == pytest.approx(y[members].value_counts(normalize=True).to_dict())
        closeness = np.where(members, vectors @ vectors[members].sum(axis=0), -np.inf)
        assert row.central_texts == X[np.argsort(-closeness)[:3]].tolist()
    assert "market" in table.set_index("label").loc[["economics"], "words"].sum()


def test_describe_without_words():
    table = LeidenClustering().fit(topics(40)[0]).describe()
    assert table["words"].sum() == table["central_texts"].sum() == []
    assert len(table["central_ids"][0]) == 3


def test_near_duplicates():
    X = np.eye(8)[[0, 1, 2, 0, 3, 1, 0, 4]]
    X[5, 7] = 0.1
    table = LeidenClassifier().fit(X, list("abcabbac")).near_duplicates()
    assert table[["group", "id"]].to_numpy().tolist() == [[0, 0], [0, 3], [0, 6], [1, 1], [1, 5]]
    assert table["kind"].tolist() == ["same vector"] * 3 + ["similar"] * 2
    np.testing.assert_allclose(table["similarity"], [1] * 3 + [1.01**-0.5] * 2, 1e-6)
    assert LeidenClustering().fit(np.eye(3)).near_duplicates().empty


@readouts
def test_swapped_labels_are_suspected_first(readout):
    X, truth = topics(600, 6)
    y = truth.copy()
    y[:30] = [f"topic {(int(label[-1]) + 1) % 6}" for label in y[:30]]
    clf = LeidenClassifier(readout=readout).fit(X, y)
    worst = clf.suspect_labels().head(30)
    assert (worst["id"] < 30).mean() > 0.9
    assert (worst["suggested"] == truth[worst["id"]]).mean() > 0.9
    assert len(clf.relabel(worst["id"], worst["suggested"]).suspect_labels()) < 6


def test_a_first_example_is_no_suspect_and_a_bank_of_one_flags_strangers():
    X, y = topics()
    y[0] = "alone"
    assert 0 not in set(LeidenClassifier().fit(X, y).suspect_labels()["id"])
    reasons = LeidenClassifier().fit([[1, 0]], ["a"]).review([[1, 0], [0, 1]])["reason"]
    assert reasons.tolist() == ["", "novel"]


def test_duplicates_say_how_they_differ():
    stem = "Simplify the following radical expression as far as you can: "
    texts = [f"{stem}√125", f"{stem}√1250", "What is a cell?", "<p>What is a  cell?</p>"]
    texts += [f"{stem}√x", "Who was Napoleon?"]
    table = LeidenClustering().fit(texts).near_duplicates(0.8).set_index("id")
    assert table["kind"].to_dict() == {
        0: "same but for numbers",
        1: "same but for numbers",
        4: "similar",
        2: "same text",
        3: "same text",
    }
    assert table["similarity"][2] == pytest.approx(1)
    assert 0.8 < table["similarity"][4] < table["similarity"][0] < 0.999


def test_the_frame_has_options_if_any_row_has():
    bank = pd.DataFrame(
        {"text": ["A prime?", "Why?", "A mammal?"], "options": [["2", "4"], [], []]}
    )
    clf = LeidenClassifier(embedder=TfidfVectorizer()).fit(bank, ["a", "b", "b"])
    assert clf.to_frame()["options"].tolist() == [("2", "4"), (), ()]
    assert "options" not in clf.remove([0]).to_frame()
