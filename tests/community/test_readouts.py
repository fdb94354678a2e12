import numpy as np
import pytest
from scipy.special import softmax
from sklearn.kernel_ridge import KernelRidge
from toys import topics, unit

from semgraph import LeidenClassifier
from semgraph._core.labels import count_pairs
from semgraph.community._calibration import Calibration
from semgraph.community._kernel_readout import features, penalty
from semgraph.community._prototypes import choose_prototypes


def ridge(readout, X, Y, alpha=0.4):
    P = features(unit(X), readout.prototypes.astype(float), readout.gamma)
    return np.linalg.solve(P.T @ P + alpha * penalty(readout.prototypes, readout.gamma), P.T @ Y)


@pytest.fixture
def bank():
    X, y = topics(120, noise=0.4)
    X[:10] = X[10:20]  # duplicates, some with conflicting labels
    return X, y, (y[:, None] == np.unique(y)).astype(float)


def test_kernel_weights_solve_the_ridge_problem(bank):
    X, y, Y = bank
    readout = LeidenClassifier(n_prototypes=40).fit(X, y)._fitted.model.readout
    assert readout.prototypes.shape == (40, 16)
    np.testing.assert_allclose(readout.weights, ridge(readout, X, Y), atol=1e-4)


def test_with_a_prototype_a_row_it_is_kernel_ridge_regression(bank):
    X, y, Y = bank
    clf, new = LeidenClassifier().fit(X, y), unit(topics(20, seed=1)[0])
    readout = clf._fitted.model.readout
    kernel = lambda A: np.exp(readout.gamma * (A @ unit(X).T - 1)) + 1  # noqa: E731
    expected = KernelRidge(0.4, kernel="precomputed").fit(kernel(unit(X)), Y).predict(kernel(new))
    found = readout.scores(new, clf._fitted.bank.communities) / readout._boost()
    np.testing.assert_allclose(found, expected, atol=0.01)


def test_kernel_updates_equal_a_batch_solution():
    X, y = topics(1400, noise=0.4)
    clf = LeidenClassifier(n_prototypes=60).fit(X[:1000], y[:1000])
    prototypes = clf._fitted.model.readout.prototypes
    for rows in [slice(1000, 1001), slice(1001, 1005), slice(1005, 1400)]:
        clf.partial_fit(X[rows], y[rows])
    assert clf._fitted.model.readout.prototypes is prototypes
    expected = ridge(clf._fitted.model.readout, X, y[:, None] == clf.classes_)
    np.testing.assert_allclose(clf._fitted.model.readout.weights, expected, atol=1e-4)


def held_out(clf, node):
    index, communities = clf._fitted.bank.index, clf._fitted.bank.communities
    tallies = clf._fitted.labels.counts(index.node_of_row)[[node]].toarray()
    own = communities.of_node[[node]]
    return clf._fitted.model.readout.held_out_scores(
        index.vectors[[node]], tallies, communities, own
    )[0]


def test_kernel_held_out_scores_equal_refits(bank):
    X, y, Y = bank
    clf = LeidenClassifier(n_prototypes=40).fit(X, y)
    readout, nodes = clf._fitted.model.readout, clf._fitted.bank.index.node_of_row
    for row in [0, 5, 50]:
        others = nodes != nodes[row]
        P = features(unit(X[[row]]), readout.prototypes, readout.gamma)
        expected = P @ ridge(readout, X[others], Y[others]) * readout._boost()
        np.testing.assert_allclose(held_out(clf, nodes[row]), expected[0], atol=1e-4)


def majority_shares(X, Y, communities, queries):
    ids = np.unique(communities)
    centroids = unit([unit(X[communities == i]).sum(axis=0) for i in ids])
    return np.array([Y[communities == i].mean(axis=0) for i in ids])[
        (queries @ centroids.T).argmax(1)
    ]


def test_majority_is_the_papers_rule(bank):
    X, y, Y = bank
    clf = LeidenClassifier(readout="majority", resolution=3).fit(X, y)
    new = topics(50, noise=0.4, seed=1)[0]
    shares = majority_shares(X, Y, clf.communities_, new)
    np.testing.assert_array_equal(clf.predict(new), clf.classes_[shares.argmax(axis=1)])
    nodes = clf._fitted.bank.index.node_of_row
    for row in range(0, 120, 5):
        others = nodes != nodes[row]
        expected = majority_shares(X[others], Y[others], clf.communities_[others], X[[row]])
        np.testing.assert_allclose(held_out(clf, nodes[row]), expected[0], atol=1e-9)


def test_prototypes_are_part_centroids_and_every_label_has_one():
    X = unit(topics(12)[0]).astype(np.float32)
    labels, communities = np.array([0] * 9 + [1, 1, 2]), np.array([0] * 5 + [1] * 7)
    counts = count_pairs(np.arange(12), labels, (12, 3))
    parts = [X[:5], X[9:11], X[11:], X[5:9]]
    expected = unit([part.sum(axis=0) for part in parts])
    np.testing.assert_allclose(choose_prototypes(X, counts, communities, 4), expected, atol=1e-6)
    np.testing.assert_allclose(
        choose_prototypes(X, counts, communities, 1), expected[:3], atol=1e-6
    )
    assert len(choose_prototypes(X, counts, communities, 100)) == 4 + 11


def test_calibration_recovers_the_true_link():
    rng = np.random.default_rng(0)
    scores = rng.dirichlet(np.ones(4), 20_000)
    truth = softmax(2 * scores + 0.7 * np.log(scores + 0.01), axis=1)
    fitted = Calibration.fit(scores, rng.multinomial(1, truth))
    np.testing.assert_allclose(softmax(fitted.logits(scores), axis=1), truth, atol=0.02)
