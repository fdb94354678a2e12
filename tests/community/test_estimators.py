import random
from concurrent.futures import ThreadPoolExecutor

import hdbscan
import igraph
import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.base import clone
from sklearn.calibration import CalibratedClassifierCV
from sklearn.cluster import HDBSCAN, KMeans
from sklearn.ensemble import StackingClassifier, VotingClassifier
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.frozen import FrozenEstimator
from sklearn.metrics import adjusted_rand_score
from sklearn.mixture import GaussianMixture
from sklearn.model_selection import cross_val_predict
from sklearn.pipeline import make_pipeline
from toys import topics, unit

from semgraph import (
    ClusterClassifier,
    DataWarning,
    LeidenClassifier,
    LeidenClustering,
    SemanticKNNGraph,
)
from semgraph._core.labels import MAX_LABELS

readouts = pytest.mark.parametrize("readout", ["kernel", "majority"])


@pytest.mark.parametrize("algorithm", ["leiden", "louvain"])
def test_clustering_finds_the_topics(algorithm):
    X, y = topics(301)
    model = LeidenClustering(algorithm=algorithm).fit(X)
    assert adjusted_rand_score(y, model.labels_) > 0.98
    assert np.bincount(model.labels_).tolist() == sorted(np.bincount(model.labels_), reverse=True)
    assert (model.predict(X) == model.labels_).mean() > 0.98
    assert LeidenClustering(algorithm=algorithm, resolution=8).fit(X).n_communities_ > 8


def test_transform_is_the_cosine_to_each_centroid():
    X, y = topics()
    clf = LeidenClassifier().fit(X, y)
    centroids = unit([unit(X[clf.communities_ == i]).mean(axis=0) for i in clf.community_ids_])
    table = clf.set_output(transform="pandas").transform(X)
    np.testing.assert_allclose(table, unit(X) @ centroids.T, atol=1e-6)
    assert table.columns[0] == "community0"


@readouts
def test_probabilities_are_calibrated(readout):
    (X, y), (new, truth) = topics(1500, noise=0.45), topics(3000, noise=0.45, seed=1)
    clf = LeidenClassifier(readout=readout).fit(X, y)
    confidence, right = clf.predict_proba(new).max(axis=1), clf.predict(new) == truth
    assert 0.7 < right.mean() < 0.95
    gaps = np.bincount((confidence * 5).astype(int), right - confidence)
    assert np.abs(gaps).sum() / len(new) < 0.04


def test_the_kernel_separates_labels_finer_than_communities():
    (X, y), (new, truth) = topics(600, 40, noise=0.1), topics(400, 40, noise=0.1, seed=1)
    assert LeidenClassifier(30, resolution=0.5).fit(X, y).score(new, truth) > 0.95
    assert (
        LeidenClassifier(30, resolution=0.5, readout="majority").fit(X, y).score(new, truth) < 0.5
    )


@readouts
def test_class_weight_multiplies_probabilities(readout):
    X, y = topics(noise=0.5)
    y[y == "topic 1"] = "topic 0"
    plain = LeidenClassifier(readout=readout).fit(X, y).predict_proba(X)
    for class_weight, factors in [({"topic 2": 5}, [1, 5, 1]), ("balanced", [1, 2, 2])]:
        clf = LeidenClassifier(readout=readout, class_weight=class_weight).fit(X, y)
        expected = plain * factors / (plain * factors).sum(axis=1, keepdims=True)
        np.testing.assert_allclose(clf.predict_proba(X), expected, atol=1e-5)


def test_a_label_with_one_example_is_learnt():
    X, y = topics(n_topics=5)
    kept = np.r_[np.flatnonzero(y != "topic 4"), np.argmax(y == "topic 4")]
    clf = LeidenClassifier().fit(X[kept], y[kept])
    assert clf.predict(X[kept]).tolist() == y[kept].tolist()


@pytest.mark.parametrize(
    "y",
    [
        [True, False] * 2,
        [-2, 2**60] * 2,
        [1.0, 2.0] * 2,
        pd.Categorical(list("abab")),
        pd.Series([2**60 + 1, 2**60 + 2] * 2, dtype="Int64"),
        pd.array([True, False] * 2),
    ],
)
def test_kinds_of_labels(y):
    X = [[1, 0], [0, 1], [1, 0.1], [0.1, 1]]
    predicted = LeidenClassifier().fit(X, y).predict(X)
    assert predicted.tolist() == list(y)
    assert predicted.dtype.kind == np.array(list(y)).dtype.kind.replace("U", "O")


def test_swapped_texts_and_labels(questions):
    X, y = questions
    with pytest.raises(ValueError, match="swapped"):
        LeidenClassifier().fit(y, X)


def test_half_an_emoji_is_read():
    assert LeidenClassifier().fit(["cats \ud83d", "sums"], [0, 1]).predict(["cat \ud83d"]) == [0]


@pytest.mark.parametrize(
    ("y", "message"),
    [
        (["a", 1, "b"], "not a mix"),
        ([0.5, 1, 2], "continuous"),
        (["a", "b"], "3 rows, but 2 in y"),
    ],
)
@pytest.mark.parametrize("estimator", [LeidenClassifier, ClusterClassifier])
def test_bad_labels(estimator, y, message):
    with pytest.raises(ValueError, match=message):
        estimator().fit(np.eye(3), y)


@pytest.mark.parametrize(
    "y", [["a", None, "b"], ["a", np.nan, "b"], ["a", " ", "b"], pd.array(["a", None, "b"])]
)
def test_the_baseline_needs_every_label(y):
    with pytest.raises(ValueError, match="row 1"):
        ClusterClassifier().fit(np.eye(3), y)


@pytest.mark.parametrize("estimator", [LeidenClassifier, ClusterClassifier])
def test_labels_are_taken_as_written(estimator):
    X = np.eye(4)
    with pytest.warns(DataWarning, match="differ only in case"):
        clf = estimator(readout="kernel").fit(X, y := ["CO", "Co", "x²", "x2"])
    assert clf.predict(X).tolist() == y


def test_too_many_labels_are_refused():
    n = MAX_LABELS + 1
    with pytest.raises(ValueError, match="limit is 10,000"):
        LeidenClassifier().fit(np.ones((n, 2)), np.arange(n))


@pytest.mark.parametrize(
    "parameters",
    [
        {"n_neighbors": 0},
        {"n_neighbors": 2.5},
        {"resolution": "fine"},
        {"resolution": 0},
        {"readout": "vote"},
        {"algorithm": "walktrap"},
        {"affinity": "rbf"},
        {"alpha": np.nan},
        {"class_weight": "even"},
        {"class_weight": {"topic 0": -1}},
        {"class_weight": {"topic 9": 2}},
        {"refresh": "never"},
        {"min_similarity": 2},
    ],
)
def test_bad_parameters_are_named(parameters):
    with pytest.raises(ValueError, match=next(iter(parameters))):
        LeidenClassifier(**parameters).fit(*topics(20))


@readouts
def test_sparse_vectors_classify_like_dense_ones(readout):
    (X, y), (new, _) = topics(), topics(50, seed=1)
    dense = LeidenClassifier(readout=readout).fit(X, y)
    clf = LeidenClassifier(readout=readout).fit(sparse.csr_array(X[:250]), y[:250])
    clf.partial_fit(X[250:], y[250:])
    np.testing.assert_array_equal(clf.predict(sparse.csc_matrix(new)), dense.predict(new))
    assert clf.describe()["size"].sum() == 300


def test_any_transformer_can_embed(questions):
    clf = LeidenClassifier(embedder=TfidfVectorizer()).fit(*questions)
    assert clf.predict(["the derivative of a function"]).tolist() == ["mathematics"]


def test_a_precomputed_graph_is_used_as_given():
    (X, y), (new, truth) = topics(), topics(100, seed=1)
    graph = SemanticKNNGraph(7)
    clf = LeidenClassifier(affinity="precomputed").fit(graph.fit_transform(X), y)
    np.testing.assert_allclose(clf.graph_.toarray(), graph.graph_.toarray(), atol=1e-6)
    assert clf.score(graph.transform(new), truth) > 0.95
    assert not hasattr(clf, "partial_fit")
    assert not hasattr(clf, "explain")
    with pytest.raises(ValueError, match="square"):
        clf.fit(X, y)
    with pytest.raises(ValueError, match="like distances"):
        clf.fit(SemanticKNNGraph(mode="distance").fit_transform(X), y)


@pytest.mark.parametrize(
    "clusterer",
    [KMeans(8), GaussianMixture(6), HDBSCAN(copy=True), hdbscan.HDBSCAN()],
    ids=["k-means", "mixture", "scikit-learn HDBSCAN", "hdbscan"],
)
@readouts
def test_cluster_classifier(clusterer, readout):
    (X, y), (new, truth) = topics(), topics(100, seed=1)
    clf = ClusterClassifier(clusterer, readout=readout).fit(X, y)
    assert clf.score(new, truth) > 0.95
    assert clf.communities_.min() >= 0
    assert not hasattr(clusterer, "n_features_in_")


class RecordingHDBSCAN(HDBSCAN):
    def fit(self, X, y=None):
        self.rows_ = X
        return super().fit(X)


def test_noise_joins_the_nearest_cluster_or_forms_one():
    X, y = topics(noise=0.2)
    clf = ClusterClassifier(RecordingHDBSCAN(copy=True)).fit(X, y)
    # HDBSCAN breaks ties by rounding and row order, so only its own answer can be built on.
    seen = clf.clusterer_.rows_
    clusters = clf.clusterer_.labels_[(unit(X) @ seen.T).argmax(axis=1)]
    centroids = unit([unit(X[clusters == i]).sum(axis=0) for i in range(clusters.max() + 1)])
    assert (clusters < 0).sum() > 10
    expected = np.where(clusters < 0, (X @ centroids.T).argmax(axis=1), clusters)
    assert adjusted_rand_score(expected, clf.communities_) == 1
    clf = ClusterClassifier(HDBSCAN(200, copy=True)).fit(X[:299], y[:299])
    assert clf.n_communities_ == 1
    assert len(set(clf.predict(X))) == 1


def test_the_default_clusterer_keeps_its_size_when_searched():
    clf = ClusterClassifier().set_params(clusterer__max_iter=300)
    assert clone(clf).fit(*topics(400)).n_communities_ == 20
    assert clf.set_params(clusterer__n_clusters=8).fit(*topics(400)).n_communities_ == 8


@pytest.mark.parametrize("algorithm", ["leiden", "louvain"])
def test_a_partition_follows_its_seed_whatever_igraph_and_other_threads_draw_from(algorithm):
    X, _ = topics(noise=0.5)

    def found(seed):
        return LeidenClustering(algorithm=algorithm, random_state=seed).fit_predict(X).tolist()

    expected = [found(0), found(1)]
    assert expected[0] != expected[1]
    igraph.set_random_number_generator(generator := random.Random(1))
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(found, [0, 1] * 2)) == expected * 2
    assert generator.getstate() == random.Random(1).getstate()
    before = random.getstate()
    igraph.Graph.Erdos_Renyi(10, 0.5)
    assert random.getstate() != before


@pytest.mark.parametrize("estimator", [LeidenClassifier, ClusterClassifier])
def test_named_class_weights_survive_scikit_learns_numbering(estimator):
    X, y = topics(120, noise=0.5)
    clf = estimator(class_weight={"topic 3": 1, "topic 2": 9, "topic 1": 1, "topic 0": 0.2})
    voting = VotingClassifier([("ours", clf)], voting="soft").fit(X, y)
    np.testing.assert_allclose(voting.predict_proba(X), clf.fit(X, y).predict_proba(X), atol=1e-6)
    folds = [(np.arange(60), np.arange(60, 120)), (np.arange(60, 120), np.arange(60))]
    found = cross_val_predict(clf, X, y, cv=folds, method="predict_proba")
    np.testing.assert_allclose(found[60:], clf.fit(X[:60], y[:60]).predict_proba(X[60:]), atol=1e-6)
    assert CalibratedClassifierCV(clf, cv=2, ensemble=False).fit(X, y).score(X, y) > 0.5
    with pytest.raises(ValueError, match="give every label a weight"):
        VotingClassifier([("ours", estimator(class_weight={"topic 2": 9}))]).fit(X, y)


def weights_of(clf):
    """The factors that a fitted classifier puts on its probabilities."""
    return clf._fitted.model.weights.tolist()


def labelled(labels):
    X, _ = topics(4 * len(labels))
    return X, np.array(list(labels) * 4)


classifiers = pytest.mark.parametrize("estimator", [LeidenClassifier, ClusterClassifier])
DIGITS = {str(label): label + 1 for label in range(11)}


@classifiers
@pytest.mark.parametrize(
    ("class_weight", "labels", "container", "expected"),
    [
        (DIGITS, range(11), list, range(1, 12)),
        (DIGITS, range(11), pd.Series, range(1, 12)),
        ({"2": 5}, range(3), pd.Series, [1, 1, 5]),
        ({"0": 2, "1": 3}, range(2), np.array, [2, 3]),
        ({"10": 2, "9": 3}, [9, 10], np.array, [3, 2]),
        ({10: 2, 9: 3, 11: 4}, [9, 10], np.array, [3, 2]),
        ({"10": 2, "9": 3}, ["10", "9"], np.array, [2, 3]),
    ],
)
def test_class_weights_are_matched_as_written(estimator, class_weight, labels, container, expected):
    X, y = labelled(labels)
    clf = estimator(class_weight=class_weight).fit(X, container(y))
    assert weights_of(clf) == list(expected)


def test_class_weights_stay_with_their_labels_in_a_stream():
    X, y = labelled(range(11))
    clf = LeidenClassifier(class_weight=DIGITS).partial_fit(X[y < 3], y[y < 3])
    assert weights_of(clf) == [1, 2, 3]
    assert weights_of(clf.partial_fit(X[y >= 3], y[y >= 3])) == list(range(1, 12))
    assert weights_of(clf.remove(np.flatnonzero(clf.to_frame()["label"] == 0))) == [*range(2, 12)]
    with pytest.raises(ValueError, match="class_weight names labels that are not in y"):
        clf.set_params(class_weight={"easy": 2}).relabel([1], [5])


@classifiers
@pytest.mark.parametrize(
    ("class_weight", "labels", "container"),
    [
        (DIGITS, range(11), np.array),
        ({"2": 5}, range(11), np.array),
        ({"easy": 1, "medium": 2, "hard": 3}, range(3), list),
        ({"easy": 1, "medium": 2, "hard": 3}, range(3), pd.Series),
        ({"easy": 1, "medium": 2, "hard": 3}, range(2), np.array),
        ({"easy": 1, "medium": 2, "hard": 3}, range(1, 4), np.array),
        ({1: 2}, ["1", "2"], list),
    ],
)
def test_class_weights_with_no_one_meaning_are_refused(estimator, class_weight, labels, container):
    X, y = labelled(labels)
    with pytest.raises(ValueError, match="Write the keys of class_weight as y has its labels"):
        estimator(class_weight=class_weight).fit(X, container(y))


def test_names_are_not_matched_to_the_columns_of_a_bare_matrix():
    with pytest.raises(ValueError, match="class_weight names labels that are not in y"):
        LeidenClassifier(class_weight={"b": 2, "a": 3}).fit(np.eye(2), np.eye(2, dtype=int))


@pytest.mark.parametrize(
    "renumber",
    [
        lambda clf, X, y: VotingClassifier([("ours", clf)]).fit(X, y),
        lambda clf, X, y: StackingClassifier([("ours", clf)], cv=2).fit(X, y),
        lambda clf, X, y: cross_val_predict(clf, X, y, cv=2, method="predict_proba"),
    ],
    ids=["voting", "stacking", "cross_val_predict"],
)
@pytest.mark.parametrize(
    ("class_weight", "labels"),
    [
        (DIGITS, DIGITS),
        ({"2": 5}, DIGITS),
        ({"10": 2, "9": 3}, [9, 10]),
        ({str(k): k for k in range(1, 13)}, range(1, 13)),
        ({1: 2, 2: 3, 3: 4}, [1, 2, 3]),
        ({10: 2, 20: 3}, [10, 20]),
        ({"a": 2, "b": 3, "c": 4}, "bc"),
    ],
)
def test_renumbering_never_moves_a_weight_to_another_label(renumber, class_weight, labels):
    with pytest.raises(ValueError, match="there give both as integers from 0"):
        renumber(LeidenClassifier(class_weight=class_weight), *labelled(labels))


@pytest.mark.parametrize("class_weight", [{"1": 2, "2": 3, "3": 4}, dict(enumerate(range(1, 12)))])
def test_a_dict_with_one_meaning_survives_renumbering(class_weight):
    voting = VotingClassifier([("ours", LeidenClassifier(class_weight=class_weight))])
    voting.fit(*labelled(class_weight))
    assert weights_of(voting.estimators_[0]) == [class_weight[label] for label in voting.classes_]


def test_a_frozen_embedder_is_never_refitted(questions):
    X, y = questions
    frozen = FrozenEstimator(TfidfVectorizer().fit(X))
    clf = LeidenClassifier(embedder=frozen).fit(X[:30], y[:30]).partial_fit(X[30:99], y[30:99])
    assert clf.remove([0]).centroids_.shape[1] == len(frozen.vocabulary_)


def test_a_pipeline_with_the_graph_takes_set_output():
    pipeline = make_pipeline(SemanticKNNGraph(), LeidenClassifier()).set_output(transform="pandas")
    assert isinstance(pipeline.fit_transform(*topics(60)), pd.DataFrame)
