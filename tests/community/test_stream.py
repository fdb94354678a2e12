import io
import pickle
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import joblib
import numpy as np
import pandas as pd
import pytest
from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, invariant, precondition, rule
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.metrics import adjusted_rand_score
from toys import best_similarities, topics, unit

from semgraph import LeidenClassifier, LeidenClustering, load, save
from semgraph.community.bank._partition import inherit_ids
from semgraph.community.ridge._exact_ridge import ExactRidge
from semgraph.community.ridge._nystroem_ridge import NystroemRidge
from semgraph.graph import _growth

readouts = pytest.mark.parametrize("readout", ["kernel", "majority"])


def stream(model, X, y, size):
    for start in range(0, len(y), size):
        model.partial_fit(X[start : start + size], y[start : start + size])
    return model


@pytest.mark.parametrize("size", [1, 37])
@pytest.mark.parametrize("is_sorted", [False, True])
def test_a_stream_is_as_good_as_a_fit(size, is_sorted):
    (X, y), test = topics(300, 8, noise=0.25), topics(800, 8, noise=0.25, seed=1)
    order = np.argsort(y)[::-1] if is_sorted else np.arange(300)
    streamed = stream(LeidenClassifier(), X[order], y[order], size)
    assert streamed.score(*test) > LeidenClassifier().fit(X, y).score(*test) - 0.02
    assert streamed.ids_.tolist() == list(range(300))


def test_a_stream_through_hnsw_is_reproducible(monkeypatch):
    monkeypatch.setattr(_growth, "HNSW_START", 300)
    X, y = topics(2000, 8)
    first, second = (stream(LeidenClassifier(n_prototypes=50), X, y, 200) for _ in range(2))
    assert first._fitted.bank.index.workspace.n_indexed == 2000
    np.testing.assert_array_equal(first.predict_proba(X), second.predict_proba(X))
    assert pickle.loads(pickle.dumps(first)).partial_fit(X[:9] + 0.1, y[:9]).score(X, y) > 0.98


def test_a_few_rows_of_a_new_label_are_learnt_as_in_a_fit():
    (X, y), (new, truth) = topics(2000, 20, 64, 0.1), topics(400, 20, 64, 0.1, seed=1)
    old, few = np.flatnonzero(y != "topic 0"), np.flatnonzero(y == "topic 0")[:4]
    clf = LeidenClassifier(n_prototypes=100).fit(X[old], y[old]).partial_fit(X[few], y[few])
    fitted = LeidenClassifier(n_prototypes=100).fit(X[np.r_[old, few]], y[np.r_[old, few]])
    found, expected = (
        (m.predict(new[truth == "topic 0"]) == "topic 0").mean() for m in (clf, fitted)
    )
    assert found >= expected - 0.1 > 0.5


def test_a_flood_of_labels_causes_a_bounded_number_of_refits(monkeypatch):
    X, y = topics(1200)
    clf, calls, fit = (
        LeidenClassifier(n_prototypes=20).fit(X[:1000], y[:1000]),
        [],
        NystroemRidge.fit,
    )
    monkeypatch.setattr(NystroemRidge, "fit", lambda *given: calls.append(1) or fit(*given))
    stream(clf, X[1000:], [f"label {i}" for i in range(200)], 1)
    assert len(calls) <= 1
    assert len(clf.classes_) == clf.predict_proba(X[:1]).shape[1] == 204


def test_the_papers_recipe_follows_the_paper():
    X, y = topics(260, noise=0.3)
    X[-1] = -X[:200].sum(axis=0)  # has no reliable neighbour
    clf = LeidenClassifier(5, readout="majority", refresh=False, min_similarity=0.6)
    communities = list(clf.fit(X[:100], y[:100]).communities_)
    U = unit(X)

    def centroids():
        members = np.array(communities)
        return unit([U[: len(members)][members == i].sum(axis=0) for i in clf.community_ids_])

    n_fallbacks = 0
    for row in range(100, 260):
        similarities = U[:row] @ U[row]
        votes = [communities[i] for i in np.argsort(-similarities)[:5] if similarities[i] >= 0.6]
        n_fallbacks += not votes
        communities.append(
            max(votes, key=votes.count) if votes else (centroids() @ U[row]).argmax()
        )
        clf.partial_fit(X[[row]], y[[row]])
    assert 0 < n_fallbacks < 100
    assert clf.communities_.tolist() == communities
    np.testing.assert_allclose(clf.centroids_, centroids(), atol=1e-5)
    counts = pd.crosstab(np.array(communities), y)
    np.testing.assert_array_equal(clf._fitted.model.readout.counts.toarray(), counts)


def test_a_refresh_finds_new_topics_and_keeps_old_ids():
    X, y = topics(400, 4, noise=0.1)
    old = np.isin(y, ["topic 0", "topic 1"])
    model = LeidenClustering().fit(X[old])
    before = model.labels_
    model.partial_fit(X[~old])
    np.testing.assert_array_equal(model.labels_[:200], before)
    assert adjusted_rand_score(np.r_[y[old], y[~old]], model.labels_) == 1
    assert LeidenClustering(refresh=False).fit(X[old]).partial_fit(X[~old]).n_communities_ == 2

    model.remove(model.ids_[model.labels_ == 3]).remove(model.ids_[model.labels_ == 0])
    assert model.community_ids_.tolist() == [1, 2]
    assert set(model.predict(X)) == {1, 2}
    assert model.partial_fit(X).community_ids_.tolist() == [1, 2, 4, 5]


def test_an_id_goes_to_the_largest_overlap():
    found, previous = np.array([0, 0, 0, 1, 1, 2, 2]), np.array([7, 7, 7, 7, 7, 3, 5])
    assert inherit_ids(found, previous, 9).tolist() == [7, 7, 7, 9, 9, 3, 3]


@readouts
def test_declared_classes(readout):
    X, y = topics()
    classes, first = np.unique(y), y != "topic 1"
    clf = LeidenClassifier(readout=readout).partial_fit(X[first], y[first], classes=classes)
    assert not clf.predict_proba(X)[:, 1].any()
    with pytest.raises(ValueError, match=r"not in classes: \['other'\]"):
        clf.partial_fit(X[:1], ["other"])
    with pytest.raises(ValueError, match="not the same"):
        clf.partial_fit(X[:1], y[:1], classes=classes[:2])
    clf.remove(clf.ids_[y[first] == "topic 0"])
    assert clf.classes_.tolist() == classes.tolist()
    assert not clf.predict_proba(X)[:, :2].any()


@readouts
def test_removing_and_relabelling_equal_a_fresh_fit(readout):
    X, y = topics(noise=0.4)
    ids = [f"q{i}" for i in range(300)]
    clf = LeidenClassifier(readout=readout, resolution=2).fit(X[:200], y[:200], ids=ids[:200])
    clf.partial_fit(X[200:], y[200:], ids=ids[200:]).remove(ids[:50])
    fresh = LeidenClassifier(readout=readout, resolution=2).fit(X[50:], y[50:])
    np.testing.assert_array_equal(clf.predict_proba(X), fresh.predict_proba(X))
    y[60:70] = "a new label"
    clf.relabel(ids[60:70], y[60:70])
    np.testing.assert_array_equal(clf.predict_proba(X), fresh.fit(X[50:], y[50:]).predict_proba(X))


@pytest.mark.parametrize("refresh", [True, False])
def test_a_removed_row_leaves_no_trace(refresh, questions, tmp_path):
    X, y = questions
    secret = "Which zeppelin was codenamed Marmalade?"
    clf = LeidenClassifier(refresh=refresh).fit(X, y)
    clf.partial_fit([secret], ["classified"], ids=["top-secret"])
    vector = clf._fitted.bank.index.vectors[-1].tobytes()
    traces = [b"zeppelin", b"classified", b"top-secret", vector]

    def stored():
        save(clf, tmp_path / "bank")
        files = [(tmp_path / "bank").read_bytes(), pickle.dumps(clf)]
        return [trace in file for file in files for trace in traces]

    assert all(stored())
    clf.remove(["top-secret"])
    assert not any(stored())
    assert secret not in set(clf.explain([secret], 400)["text"])


def test_an_embedder_that_learns_follows_the_bank(questions):
    X, y = (column[:60].tolist() for column in questions)
    fresh = LeidenClassifier(embedder=TfidfVectorizer()).fit(X, y)
    clf = LeidenClassifier(embedder=TfidfVectorizer()).fit(["Zeppelin marmalade"], y[:1])
    assert clf.partial_fit(X, y).score(X, y) == 1
    np.testing.assert_array_equal(clf.remove({0}).predict_proba(X), fresh.predict_proba(X))
    assert b"zeppelin" not in pickle.dumps(clf)


def test_a_label_can_be_respelt():
    clf = LeidenClassifier().fit(np.eye(3), ["a", "a", "b"]).relabel([0, 1], ["A", "A"])
    assert clf.classes_.tolist() == ["A", "b"]


def test_running_ids_are_never_reused():
    X, y = topics(20)
    clf = LeidenClassifier().fit(X[:5], y[:5]).remove([4]).partial_fit(X[5:7], y[5:7])
    clf.partial_fit(X[7:9], y[7:9], ids=["40", 2**70]).partial_fit(X[9:10], y[9:10])
    assert clf.ids_.tolist() == [0, 1, 2, 3, 5, 6, "40", 2**70, 41]
    assert clf.remove([40, "0", 1.0]).ids_.tolist() == [2, 3, 5, 6, 2**70, 41]


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda clf, X: clf.partial_fit(X, ["a", "b"], ids=[70, 3]), "id 3 in row 1 is repeated"),
        (lambda clf, X: clf.partial_fit(X, ["a", "b"], ids=["x", "x"]), "repeated"),
        (lambda clf, X: clf.partial_fit(X, ["a", "b"], ids=["x", None]), "row 1"),
        (lambda clf, X: clf.partial_fit(X, ["a", "b"], ids=["x"]), "but 1 in ids"),
        (lambda clf, X: clf.partial_fit(X, ["a"]), "but 1 in y"),
        (lambda clf, X: clf.partial_fit(X, [1, 2]), "all strings or all numbers"),
        (lambda clf, X: clf.partial_fit(X[:, :3], ["a", "b"]), "3 features"),
        (lambda clf, X: clf.partial_fit(X * np.nan, ["a", "b"]), "row 0"),
        (lambda clf, X: clf.remove([1, 999]), r"not in the bank: \[999\]"),
        (lambda clf, X: clf.remove("1"), "must be a list"),
        (lambda clf, X: clf.remove([True, False]), "row 0"),
        (lambda clf, X: clf.remove(clf.ids_), "empty the bank"),
        (lambda clf, X: clf.relabel([1, 1], ["a", "b"]), "id 1 is repeated"),
        (lambda clf, X: clf.relabel({1, 2}, ["a", "b"]), "must be a list"),
        (lambda clf, X: clf.relabel([1, 2], "a"), "one label per row"),
        (lambda clf, X: clf.relabel([1, 2], ["a"]), "but 1 in y"),
    ],
)
def test_a_refused_change_changes_nothing(call, message):
    X, y = topics(60)
    clf = LeidenClassifier().fit(X[:50], y[:50]).partial_fit(X[50:52], y[50:52])
    before = pickle.dumps(clf)
    with pytest.raises((TypeError, ValueError), match=message):
        call(clf, X[52:54])
    assert pickle.dumps(clf) == before


def test_an_interrupted_update_changes_nothing(monkeypatch):
    X, y = topics(120)
    clf, twin = (stream(LeidenClassifier(), X[:100], y[:100], 90) for _ in range(2))

    def interrupt(*arguments):
        raise KeyboardInterrupt

    with monkeypatch.context() as patch:
        patch.setattr(ExactRidge, "updated", interrupt)
        with pytest.raises(KeyboardInterrupt):
            clf.partial_fit(X[100:110], y[100:110])
    for model in (clf, twin):
        model.partial_fit(X[110:], y[110:])
    np.testing.assert_array_equal(clf.predict_proba(X), twin.predict_proba(X))
    pd.testing.assert_frame_equal(clf.explain(X), twin.explain(X))


def test_reading_from_several_threads(questions, embedded):
    X, y = questions
    clf = LeidenClassifier().fit(X[:200], y[:200])
    jobs = [list(X[start : start + 10]) for start in range(200, 360, 10)]
    with ThreadPoolExecutor(8) as pool:
        results = list(pool.map(lambda job: (clf.predict(job), clf.explain(job)), jobs))
    for job, (labels, table) in zip(jobs, results, strict=True):
        vectors = clf.embedder_.transform(job)
        np.testing.assert_array_equal(labels, clf.predict(vectors))
        pd.testing.assert_frame_equal(table, clf.explain(vectors))


POOL, _ = topics(40, width=6, noise=0.4)
PROBES, _ = topics(4, width=6, noise=0.4, seed=1)
labels = st.sampled_from([*"abcd", None])
batches = st.lists(st.tuples(st.integers(0, 39), labels), min_size=1, max_size=8)


class BankMachine(RuleBasedStateMachine):
    """A classifier against a dict of id → (position in the pool, label)."""

    @initialize(
        readout=st.sampled_from(["kernel", "majority"]), refresh=st.booleans(), batch=batches
    )
    def start(self, readout, refresh, batch):
        self.clf = LeidenClassifier(3, readout=readout, refresh=refresh)
        self.rows, self.n_added = {}, 0
        self.add(batch)

    @rule(batch=batches)
    def add(self, batch):
        self.clf.partial_fit(POOL[[i for i, _ in batch]], [label for _, label in batch])
        self.rows |= dict(enumerate(batch, self.n_added))
        self.n_added += len(batch)

    def some_ids(self, data):
        ids = st.sampled_from(list(self.rows))
        return data.draw(st.lists(ids, min_size=1, max_size=len(self.rows) - 1, unique=True))

    @precondition(lambda self: len(self.rows) > 1)
    @rule(data=st.data())
    def remove(self, data):
        ids = self.some_ids(data)
        self.clf.remove(ids)
        self.rows = {i: row for i, row in self.rows.items() if i not in ids}

    @precondition(lambda self: len(self.rows) > 1)
    @rule(data=st.data(), label=labels)
    def relabel(self, data, label):
        ids = self.some_ids(data)
        self.clf.relabel(ids, [label] * len(ids))
        self.rows |= {i: (self.rows[i][0], label) for i in ids}

    @rule(with_joblib=st.booleans())
    def save_and_load(self, with_joblib):
        expected = self.outputs()
        if with_joblib:
            joblib.dump(self.clf, file := io.BytesIO())
            self.clf = joblib.load(io.BytesIO(file.getvalue()))
        else:
            with tempfile.TemporaryDirectory() as folder:
                save(self.clf, Path(folder) / "bank")
                self.clf = load(Path(folder) / "bank")
        np.testing.assert_array_equal(self.outputs(), expected)

    def outputs(self):
        clf = self.clf
        return clf.predict_proba(PROBES) if len(clf.classes_) else clf.transform(PROBES)

    @invariant()
    def agrees_with_the_reference(self):
        clf, X = self.clf, POOL[[i for i, _ in self.rows.values()]]
        classes, counts = np.unique([y for _, y in self.rows.values() if y], return_counts=True)
        assert clf.ids_.tolist() == list(self.rows)
        assert (clf.classes_.tolist(), clf.class_counts_.tolist()) == (list(classes), list(counts))

        table = clf.explain(PROBES, 4)
        expected = best_similarities(X, 4, PROBES).ravel()
        np.testing.assert_allclose(table["similarity"], expected, atol=1e-5)
        assert table["label"].fillna("").tolist() == [self.rows[i][1] or "" for i in table["id"]]
        named = unit(POOL[[self.rows[i][0] for i in table["id"]]])
        np.testing.assert_allclose(
            (named * unit(PROBES)[table["query"]]).sum(1), expected, atol=1e-5
        )

        centroids = [unit(X[clf.communities_ == i]).sum(axis=0) for i in clf.community_ids_]
        np.testing.assert_allclose(clf.centroids_, unit(centroids), atol=1e-4)
        assert not any(self.rows[i][1] for i in clf.next_to_label(3)["id"])
        if not len(classes):
            return
        np.testing.assert_allclose(clf.predict_proba(PROBES).sum(axis=1), 1, atol=1e-5)
        assert np.isfinite(clf.review(PROBES)["novelty"]).all()
        assert set(clf.suspect_labels()["id"]) <= set(self.rows)


TestBank = BankMachine.TestCase
TestBank.settings = settings(max_examples=30, stateful_step_count=15)


def test_a_reader_sees_the_old_model_or_the_new_one():
    """Predicts before each call into the package, as another thread might."""
    X, y = topics(200)
    clf, seen = LeidenClassifier().fit(X, y), set()
    before = tuple(clf.predict(X[:20]))

    def read(frame, event, _):
        if event == "call" and frame.f_globals.get("__name__", "").startswith("semgraph"):
            seen.add(tuple(clf.predict(X[:20])))

    sys.setprofile(read)
    try:
        clf.partial_fit(-X[:5], ["a label that sorts first"] * 5)
    finally:
        sys.setprofile(None)
    assert before in seen <= {before, tuple(clf.predict(X[:20]))}
