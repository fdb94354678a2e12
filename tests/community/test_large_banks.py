"""The local correction of a bank with more labelled rows than can all be prototypes."""

import numpy as np
import pytest
from scipy import sparse
from toys import topics, unit

from semgraph import LeidenClassifier, load, save
from semgraph.community.ridge import _local_ridge as local_ridge
from semgraph.graph._probing import probed_neighbors


@pytest.fixture(autouse=True)
def small_limits(monkeypatch):
    """A bank of some hundreds of rows is treated as a large one."""
    monkeypatch.setattr("semgraph.community.ridge._exact_ridge.MAX_EXACT", 300)
    monkeypatch.setattr("semgraph.community.ridge._prototypes._LEAST_BUDGET", 30)
    monkeypatch.setattr("semgraph.community.ridge._prototypes._MOST_WORK", 1)
    monkeypatch.setattr("semgraph.community.labels._label_model._HELD_OUT_EXAMPLES", 300)


def tangled(n_rows=900, seed=0):
    """Many small groups, each of which has one of five labels, and a fifth of labels at random."""
    X, groups = topics(n_rows, 150, 24, 0.12, seed)
    y, rng = np.array([int(name.split()[1]) % 5 for name in groups]), np.random.default_rng(seed)
    return X, np.where(rng.random(n_rows) < 0.2, rng.integers(5, size=n_rows), y)


NEW = tangled(600, seed=1)


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
def test_the_correction_is_a_ridge_regression_on_the_neighbours(form):
    X, y = tangled()
    X[:20] = X[20:40]  # nodes of two rows
    fitted = LeidenClassifier().fit(form(X), y)._fitted
    model, index, queries = fitted.model, fitted.bank.index, unit(NEW[0][:30]).astype("f")
    nodes, local, expected = unit(X[index.first_row_of_node]), model.local, []
    sizes = np.bincount(index.node_of_row)
    shares = np.array([np.eye(5)[y[index.node_of_row == i]].mean(axis=0) for i in range(880)])
    prior = lambda A: local.trust * model.readout.scores(form(A.astype("f")), None)  # noqa: E731
    residuals = shares - prior(nodes)
    residuals[np.abs(residuals) < local_ridge.LEAST_RESIDUAL] = 0
    for query in queries:
        near = np.argsort(-nodes @ query)[: local_ridge.N_CANDIDATES]
        merit = nodes[near] @ query - local_ridge.CROWDING * index.similarities[near].mean(axis=1)
        near = near[np.argsort(-merit)[: local_ridge.N_USED]]
        K = np.exp(local.gamma * (nodes[near] @ nodes[near].T - 1))
        weights = np.linalg.solve(K + np.diag(local_ridge.PENALTY / sizes[near]), residuals[near])
        expected.append(np.exp(local.gamma * (nodes[near] @ query - 1)) @ weights)
    errors = np.abs(fitted.scores(form(queries)) - prior(queries) - expected).max(axis=1)
    assert np.quantile(errors, 0.9) < 1e-3  # a near tie may choose another neighbour


def test_tangled_labels_gain_and_stay_calibrated(tmp_path):
    clf = LeidenClassifier().fit(*tangled())
    accuracy, probabilities = clf.score(*NEW), clf.predict_proba(NEW[0])
    assert accuracy > LeidenClassifier(n_prototypes=30).fit(*tangled()).score(*NEW) + 0.2
    assert probabilities.max(axis=1).mean() == pytest.approx(accuracy, abs=0.08)
    np.testing.assert_allclose(clf.predict_proba(NEW[0][:1]), probabilities[:1], atol=1e-4)
    save(clf, tmp_path / "bank")
    np.testing.assert_allclose(load(tmp_path / "bank").predict_proba(NEW[0]), probabilities, 1e-5)


def test_clean_labels_need_no_search():
    assert LeidenClassifier().fit(*topics(900))._fitted.model.local is None


def test_a_row_does_not_vouch_for_its_own_label():
    X, y = tangled()
    truth = np.array([int(name.split()[1]) % 5 for name in topics(900, 150, 24, 0.12)[1]])
    worst = LeidenClassifier().fit(X, y).suspect_labels().head(20)
    assert len(worst) == 20
    assert (y != truth)[worst["id"]].mean() > 0.7


def test_new_rows_join_the_correction():
    X, y = tangled(1200)
    clf = LeidenClassifier(unlabeled=None).fit(X[:900], y[:900])
    before, group = clf.score(*NEW), np.eye(24)[0] + np.eye(24)[1:7] / 10
    clf.partial_fit(X[1100:]).partial_fit(X[900:1100], y[900:1100]).partial_fit(group, [-1] * 6)
    assert not clf._fitted.is_fresh
    assert clf._fitted.model.local.sizes.sum() == 1106
    assert clf.predict(np.eye(24)[:1]).tolist() == [-1]
    assert clf.score(*NEW) > before - 0.02


def test_tags_are_corrected_too():
    X, y = tangled()
    tags = lambda labels: [[label, label + 5] for label in labels]  # noqa: E731
    scores = [
        LeidenClassifier(n_prototypes=n).fit(X, tags(y)).score(NEW[0], tags(NEW[1]))
        for n in ("auto", 30)
    ]
    assert scores[0] > scores[1] + 0.15


@pytest.mark.parametrize("budget", [1, 40, 500])
def test_probing_searches_the_nearest_groups_exactly(budget, monkeypatch):
    monkeypatch.setattr("semgraph.graph._probing.BUDGET", budget)
    rng = np.random.default_rng(0)
    vectors, queries, centres = (unit(rng.normal(size=(n, 8))).astype("f") for n in (200, 20, 12))
    members = np.split(rng.permutation(200)[:150], [0, 2, 2, 9, 30, 31, 60, 80, 81, 120, 140])
    found = probed_neighbors(queries, vectors, members, centres, 5)
    for query, indices in zip(queries, found.indices, strict=True):
        seen = []
        for group in np.argsort(-centres @ query):
            seen += list(members[group]) * (len(seen) < budget)
        expected = sorted(seen, key=lambda node: -vectors[node] @ query)
        assert indices.tolist() == [*expected, *[-1] * 5][:5]


def test_a_bank_does_not_search_for_its_own_rows(monkeypatch):
    X, y = tangled()
    searched = LeidenClassifier().fit(X, y).suspect_labels()["id"]
    monkeypatch.setattr("semgraph.graph._subset.BUDGET", 100)
    monkeypatch.setattr("semgraph.graph._subset.probed_neighbors", None)
    clf = LeidenClassifier().fit(X, y)
    assert searched.isin(clf.suspect_labels()["id"]).mean() > 0.8
    own, probabilities = clf.suggest_labels(n=1), clf.predict_proba(X)
    np.testing.assert_allclose(own["probability"], probabilities.max(axis=1), atol=1e-4)
    np.testing.assert_allclose(clf.predict_proba(X[:1]), probabilities[:1], atol=1e-4)
