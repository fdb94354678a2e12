"""The read-outs and their calibration, beside slow and obvious versions."""

import numpy as np
import pytest
from scipy import sparse
from scipy.special import expit, softmax
from sklearn.kernel_ridge import KernelRidge
from toys import topics, unit

from semgraph import LeidenClassifier
from semgraph.community._learning import prepare_training
from semgraph.community.labels._calibration import LabelCalibration, TagCalibration
from semgraph.community.labels._examples import Examples
from semgraph.community.labels._folds import deal_folds
from semgraph.community.ridge._kernel import boost
from semgraph.community.ridge._prototypes import choose_prototypes


def readout_of(clf):
    return clf._fitted.model.readout


def raw_scores(clf, X):
    return clf._fitted.scores(unit(X).astype(np.float32)) / boost(readout_of(clf).totals)


def slow_scores(clf, X, y, queries):
    """Ridge regression on the rows, in float64, with the classifier's kernel or features."""
    readout, Y = readout_of(clf), (y[:, None] == clf.classes_).astype(float)
    if readout.NAME == "nystroem":
        P = readout.features(unit(X))
        weights = np.linalg.solve(P.T @ P + readout.alpha * readout.features.penalty(), P.T @ Y)
        return readout.features(unit(queries)) @ weights
    kernel = lambda A: np.exp(readout.head.gamma * (unit(A) @ unit(X).T - 1)) + 1  # noqa: E731
    return (
        KernelRidge(readout.alpha, kernel="precomputed").fit(kernel(X), Y).predict(kernel(queries))
    )


@pytest.fixture
def bank():
    X, y = topics(120, noise=0.4)
    X[:10] = X[10:20]  # duplicates, some with conflicting labels
    return X, y


forms = pytest.mark.parametrize(("n_prototypes", "name"), [("auto", "exact"), (40, "nystroem")])
NEW = topics(20, noise=0.4, seed=1)[0]


@forms
@pytest.mark.parametrize("alpha", ["auto", 1e-3])
def test_scores_solve_the_ridge_problem(n_prototypes, name, alpha, bank):
    clf = LeidenClassifier(n_prototypes=n_prototypes, alpha=alpha).fit(*bank)
    assert name == readout_of(clf).NAME
    np.testing.assert_allclose(raw_scores(clf, NEW), slow_scores(clf, *bank, NEW), atol=5e-4)


@forms
def test_updates_equal_a_batch_solution(n_prototypes, name):
    X, y = topics(1400, noise=0.4)
    X[1001], y[1003:1008], y[1390:] = X[0], "a new label", "zebra"
    clf = LeidenClassifier(n_prototypes=n_prototypes).fit(X[:1000], y[:1000])
    for rows in [slice(1000, 1001), slice(1001, 1005), slice(1005, 1400)]:
        clf.partial_fit(X[rows], y[rows])
    assert (readout_of(clf).NAME, clf._fitted.is_fresh) == (name, False)
    queries = np.r_[NEW, X[1003:1008]]
    np.testing.assert_allclose(raw_scores(clf, queries), slow_scores(clf, X, y, queries), atol=5e-4)


def test_an_exact_readout_gives_way_when_it_would_pass_its_budget():
    X, y = topics(120)
    clf = LeidenClassifier(n_prototypes=110).fit(X[:100], y[:100]).partial_fit(X[100:], y[100:])
    assert readout_of(clf).features.prototypes.shape[0] <= 110


def held_out(clf, fold):
    training = prepare_training(clf._fitted)
    return readout_of(clf).held_out_scores(training.examples, fold, training.communities)


@forms
def test_held_out_scores_equal_a_refit(n_prototypes, name, bank):
    X, y = bank
    clf = LeidenClassifier(n_prototypes=n_prototypes).fit(X, y)
    nodes, rows = clf.neighbors_.of_row, [0, 5, 50, 77]
    others = ~np.isin(nodes, nodes[rows])
    expected = slow_scores(clf, X[others], y[others], X[rows]) * boost(clf.class_counts_)
    np.testing.assert_allclose(held_out(clf, nodes[rows]), expected, atol=5e-4)


def majority_shares(X, Y, communities, queries):
    ids = np.unique(communities)
    centroids = unit([unit(X[communities == i]).sum(axis=0) for i in ids])
    shares = np.array([Y[communities == i].mean(axis=0) for i in ids])
    return shares[(queries @ centroids.T).argmax(1)]


def test_majority_is_the_papers_rule(bank):
    X, y = bank
    clf = LeidenClassifier(readout="majority", resolution=3).fit(X, y)
    Y, nodes = y[:, None] == clf.classes_, clf.neighbors_.of_row
    shares = majority_shares(X, Y, clf.communities_, NEW)
    np.testing.assert_array_equal(clf.predict(NEW), clf.classes_[shares.argmax(axis=1)])
    for rows in np.arange(20, 120).reshape(-1, 10):
        others = ~np.isin(nodes, nodes[rows])
        expected = majority_shares(X[others], Y[others], clf.communities_[others], X[rows])
        np.testing.assert_allclose(held_out(clf, nodes[rows]), expected, atol=1e-9)


def one_hot(labels):
    return sparse.csr_array(np.eye(max(labels) + 1)[labels])


def test_prototypes_are_part_centroids_and_every_label_has_one():
    X = unit(topics(12)[0]).astype(np.float32)
    communities = np.array([0] * 5 + [1] * 7)
    examples = Examples(X, one_hot([0] * 9 + [1, 1, 2]), np.ones(12), communities)
    expected = unit([part.sum(axis=0) for part in [X[:5], X[9:11], X[11:], X[5:9]]])
    np.testing.assert_allclose(choose_prototypes(examples, 4), expected, atol=1e-6)
    np.testing.assert_allclose(choose_prototypes(examples, 1), expected[:3], atol=1e-6)
    assert len(choose_prototypes(examples, 100)) == 4 + 11


def test_folds_are_balanced_and_keep_groups_together():
    labels = np.tile(np.arange(5), 3)
    folds = deal_folds(one_hot(labels), np.arange(15))
    assert [sorted(labels[fold]) for fold in folds] == [list(range(5))] * 3
    groups = np.arange(5000) // 2
    folds = deal_folds(one_hot(groups % 7), groups, at_most=1000)
    assert sum(map(len, folds)) == len(set(np.concatenate(folds))) == 1000
    assert all(set(np.bincount(groups[fold])) <= {0, 2} for fold in folds)


def test_calibration_recovers_the_true_link():
    rng = np.random.default_rng(0)
    scores = rng.dirichlet(np.ones(4), 20_000)
    truth = softmax(2 * scores + 0.7 * np.log(scores + 0.01), axis=1)
    fitted = LabelCalibration.fit(scores, rng.multinomial(1, truth), np.full(4, 5000))
    np.testing.assert_allclose(fitted.probabilities(scores, np.ones(4)), truth, atol=0.03)
    truth = expit(6 * scores + 2 * (scores - scores.max(axis=1, keepdims=True)) - 2)
    fitted = TagCalibration.fit(scores, rng.binomial(1, truth), np.full(4, 5000))
    np.testing.assert_allclose(fitted.probabilities(scores, np.ones(4)), truth, atol=0.03)
