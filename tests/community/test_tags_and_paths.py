"""Several tags per row, and labels that are paths."""

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.metrics import f1_score
from sklearn.model_selection import KFold, cross_val_score
from sklearn.multiclass import OneVsRestClassifier
from sklearn.svm import LinearSVC
from toys import topics, unit

from semgraph import DataWarning, LeidenClassifier, load, save

TAGS = np.array(list("abcde"), object)


def tagged(n=300, seed=0, noise=0.15):
    """Each row is the sum of the directions of its one or two tags."""
    rng = np.random.default_rng(seed)
    Y = np.zeros((n, 5), int)
    Y[np.arange(n)[:, None], rng.integers(0, 5, (n, 2))] = 1
    return unit(Y @ np.eye(5, 24) + noise * rng.normal(size=(n, 24))), Y


def lists(Y):
    return [TAGS[row > 0].tolist() for row in Y]


FORMS = {
    "lists": lists,
    "sets": lambda Y: list(map(set, lists(Y))),
    "tuples": lambda Y: list(map(tuple, lists(Y))),
    "dense": np.asarray,
    "sparse": sparse.csr_array,
    "frame": lambda Y: pd.DataFrame(Y, columns=TAGS),
}


@pytest.mark.parametrize("form", FORMS.values(), ids=FORMS)
def test_tags_come_back_in_their_form(form, tmp_path):
    (X, Y), (new, truth) = tagged(), tagged(40, 1, noise=0.03)
    save(LeidenClassifier().fit(X[:250], form(Y[:250])), tmp_path / "bank")
    clf = load(tmp_path / "bank").partial_fit(X[250:], form(Y[250:]))
    predicted, expected = clf.predict(new), form(truth)
    assert type(predicted) is type(expected)
    assert (
        predicted == expected
        if isinstance(expected, list)
        else (predicted != expected).sum().sum() == 0
    )
    np.testing.assert_array_equal(clf.predict_proba(new) > 0.5, truth)
    assert clf.score(new, expected) == 1
    assert clf.class_counts_.tolist() == Y.sum(axis=0).tolist()


@pytest.mark.parametrize("parameters", [{}, {"n_prototypes": 80}, {"readout": "majority"}])
def test_tags_are_about_as_good_as_one_svm_per_tag(parameters):
    (X, Y), (new, truth) = tagged(600, noise=0.3), tagged(1000, 1, noise=0.3)
    peer = f1_score(truth, OneVsRestClassifier(LinearSVC()).fit(X, Y).predict(new), average="micro")
    ours = f1_score(truth, LeidenClassifier(**parameters).fit(X, Y).predict(new), average="micro")
    assert ours > peer - (0.12 if "readout" in parameters else 0.02)


def test_tags_work_in_cross_validation():
    X, Y = tagged()
    assert cross_val_score(LeidenClassifier(), X, Y, scoring="f1_micro", cv=3).min() > 0.95
    assert cross_val_score(LeidenClassifier(), X, pd.Series(lists(Y)), cv=KFold(3)).min() > 0.9


def test_a_bank_of_tags_can_be_read_and_corrected():
    X, Y = tagged()
    y = lists(Y)
    right = y[0]
    y[0], y[1], y[2] = sorted(set(TAGS) - set(right))[:1], None, np.nan
    clf = LeidenClassifier().fit(X, y)
    assert clf.explain(X[[3, 1]], 1)["label"].tolist() == [y[3], None]
    assert clf.review(X[1:3])["label"].tolist() == lists(Y[1:3])
    assert sorted(clf.next_to_label(9)["id"]) == [1, 2]
    assert clf.suspect_labels().loc[0, ["id", "label", "suggested"]].tolist() == [0, y[0], right]
    assert max(clf.describe()["label_mix"][0].values()) <= 1
    clf.relabel([0, 1], [right, ["new", "a", "a"]]).remove([2])
    assert clf.to_frame()["label"][:2].tolist() == [right, ["a", "new"]]
    assert 0 not in set(clf.suspect_labels()["id"])


def test_a_row_may_have_no_tag_or_be_unlabelled():
    X, Y = tagged()
    Y[:, 3:] = 0
    clf = LeidenClassifier().fit(X, lists(Y))
    assert clf.predict(np.eye(24)[[0, 4]]) == [["a"], []]
    assert clf.next_to_label(5).empty
    is_empty = ~Y.any(axis=1)
    assert len(clf.set_params(unlabeled=[]).fit(X, lists(Y)).next_to_label(999)) == is_empty.sum()
    for blank, unlabeled in [(np.nan, "auto"), (-1, -1)]:
        other = LeidenClassifier(unlabeled=unlabeled).fit(X, np.where(is_empty[:, None], blank, Y))
        np.testing.assert_allclose(other.predict_proba(X)[:, :3], clf.predict_proba(X), atol=1e-5)
    with pytest.warns(DataWarning, match=r"unlabeled=\[\]"):
        LeidenClassifier().fit(X, lists(Y[:20]) + [[]] * 280)


def test_a_bank_of_single_labels_may_go_on_with_tags():
    X, y = topics(80)
    clf = LeidenClassifier().fit(X, y).partial_fit(-X[:1], [["topic 0", "topic 1"]])
    assert clf.partial_fit(X[:1] + 0.01, y[:1]).predict(X[:2]) == [[y[0]], [y[1]]]


@pytest.mark.parametrize(
    ("y", "message"),
    [
        (np.array([[0, 2], [1, 0], [1, 1]]), "indicator matrix"),
        (np.array([[0, 1], [1, 0], [-1, -1]]), "unlabeled=-1"),
        (np.array([[0, 1], [1, np.nan], [1, 1]]), "known and unknown tags in row 1"),
        ([["a"], ["b", ["c"]], []], "list inside a list of tags in row 1"),
        ([["a"], ["b", 2], []], "row 1 is 2|not a mix"),
        ([["a"], ["b"]], "3 rows, but 2 in y"),
    ],
)
def test_bad_tags(y, message):
    with pytest.raises(ValueError, match=message):
        LeidenClassifier().fit(np.eye(3), y)


def test_a_later_matrix_must_have_the_same_columns():
    X, Y = tagged(50)
    with pytest.raises(ValueError, match="4 columns, but the bank has 5 tags"):
        LeidenClassifier().fit(X, Y).partial_fit(X, Y[:, 1:])


def paths(n=600, seed=0):
    X, y = topics(n, 12, noise=0.45, seed=seed)
    numbers = [int(label.split()[1]) for label in y]
    return X, np.array([f"course {i % 2} > part {i % 4} > lesson {i}" for i in numbers], object)


def test_levels_never_contradict_each_other(tmp_path):
    (X, y), (new, _) = paths(), paths(seed=1)
    save(LeidenClassifier(path_separator=" > ").fit(X[:500], y[:500]), tmp_path / "bank")
    clf = load(tmp_path / "bank").partial_fit(X[500:], y[500:])
    whole, probabilities = clf.predict(new), clf.predict_proba(new)
    np.testing.assert_array_equal(clf.review(new)["label"], whole)
    np.testing.assert_array_equal(clf.suggest_labels(new, n=1)["label"], whole)
    for level in (1, 2, 3):
        cut = np.vectorize(lambda path, n=level: " > ".join(path.split(" > ")[:n]))
        np.testing.assert_array_equal(clf.predict(new, level=level), cut(whole))
        members = cut(clf.classes_)[:, None] == clf.classes_at(level)
        assert members.any(axis=1).all()
        np.testing.assert_allclose(clf.predict_proba(new, level), probabilities @ members, 1e-4)


def test_paths_may_be_untidy_uneven_and_several_per_row():
    X = np.eye(4)
    clf = LeidenClassifier(path_separator=">").fit(X, ["a > b", " a>b> ", "c", "d>e>f"])
    assert clf.classes_.tolist() == ["a>b", "c", "d>e>f"]
    assert clf.predict(X, level=2).tolist() == ["a>b", "a>b", "c", "d>e"]
    assert clf.score(X[:1], ["a  >  b"]) == 1
    X, Y = tagged()
    y = [[f"{'x' if tag < 'c' else 'y'}>{tag}" for tag in tags] for tags in lists(Y)]
    queries = np.eye(24)[[0, 0]] + np.eye(24)[[1, 4]]
    assert clf.fit(X, y).predict(queries, level=1) == [["x"], ["x", "y"]]


def test_a_level_must_exist():
    X, y = paths(60)
    with pytest.raises(ValueError, match="path_separator"):
        LeidenClassifier().fit(X, y).predict(X, level=1)
    for level in (0, 4):
        with pytest.raises(ValueError, match="level must be"):
            LeidenClassifier(path_separator=" > ").fit(X, y).predict_proba(X, level=level)
    with pytest.raises(ValueError, match="must be strings"):
        LeidenClassifier(path_separator=" > ").fit(X, np.arange(60) % 2)
