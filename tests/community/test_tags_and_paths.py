"""Several tags per row, and labels that are paths."""

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.metrics import f1_score
from sklearn.model_selection import KFold, cross_val_predict, cross_val_score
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
    with pytest.raises(ValueError, match="Fit on strings"):
        LeidenClassifier(path_separator=" > ").fit(X, np.arange(60) % 2).predict(X, level=1)


def test_paths_work_where_scikit_learn_numbers_the_labels():
    X, y = paths(120)
    with_paths, plain = (
        cross_val_predict(LeidenClassifier(path_separator=s), X, y, cv=2, method="predict_proba")
        for s in (" > ", None)
    )
    np.testing.assert_array_equal(with_paths, plain)


@pytest.mark.parametrize("y", [["a > b", " > ", "c"], [["a > b"], [" > "], ["c", " >  > "]]])
def test_a_path_of_nothing_but_separators_is_no_label(y):
    clf = LeidenClassifier(path_separator=" > ").fit(np.eye(3), y)
    assert clf.classes_.tolist() == ["a > b", "c"]
    assert clf.next_to_label(3)["id"].tolist() == [1]


def test_a_frame_keeps_the_order_of_its_columns(tmp_path):
    (X, Y), (new, truth) = tagged(), tagged(40, 1, noise=0.03)
    frame = pd.DataFrame(Y, columns=list("ceabd"))
    save(LeidenClassifier().fit(X[:200], frame[:200]), tmp_path / "bank")
    clf = load(tmp_path / "bank").partial_fit(X[200:250], frame[200:250].iloc[:, ::-1])
    clf.partial_fit(X[250:], Y[250:])
    assert list(clf.predict(new)) == clf.classes_.tolist() == list("ceabd")
    np.testing.assert_array_equal(clf.class_counts_, Y.sum(axis=0))
    np.testing.assert_array_equal(clf.predict(new), truth)
    np.testing.assert_array_equal(clf.predict_proba(new) > 0.5, truth)
    assert clf.score(new, truth) == 1
    assert cross_val_score(clf, X, frame, cv=2, scoring="f1_micro").min() > 0.9


@pytest.mark.parametrize(
    ("blank", "unlabeled"), [(None, "auto"), ([np.nan] * 5, "auto"), ([-1] * 5, -1), ([], [])]
)
@pytest.mark.parametrize("container", [list, pd.Series])
def test_a_matrix_may_come_as_rows_with_blanks(blank, unlabeled, container):
    X, Y = tagged(40)
    clf = LeidenClassifier(unlabeled=unlabeled).fit(X, container(Y[:30].tolist() + [blank] * 10))
    np.testing.assert_array_equal(clf.class_counts_, Y[:30].sum(axis=0))
    assert clf.to_frame()["label"].isna().sum() == 10


def test_the_tags_0_and_1_are_not_taken_for_a_matrix_in_a_bank_of_lists():
    clf = LeidenClassifier().fit(np.eye(3), [[0], [1, 2], [2]])
    clf.relabel([0], [[0, 1]]).partial_fit(np.ones((1, 3)), [[1, 0]])
    assert clf.to_frame()["label"].tolist() == [[0, 1], [1, 2], [2], [0, 1]]


def test_pairs_of_0_and_1_are_asked_about_until_the_bank_has_a_form():
    X, y = np.eye(2), [[0, 1], [1, 0]]
    with pytest.raises(ValueError, match="array for a matrix, or as sets for tags"):
        LeidenClassifier().fit(X, y)
    assert LeidenClassifier().fit(X, list(map(set, y))).class_counts_.tolist() == [2, 2]
    clf = LeidenClassifier().fit(X, np.array(y)).partial_fit(X + 1, y)
    assert clf.to_frame()["label"].tolist() == [[1], [0], [1], [0]]


def test_polars_keeps_its_column_names_and_its_whole_numbers():
    pl = pytest.importorskip("polars")
    clf = LeidenClassifier().fit(np.eye(3), pl.DataFrame({"b": [1, 0, None], "a": [0, 1, None]}))
    assert clf.to_frame()["label"].tolist() == [["b"], ["a"], None]
    clf.fit(np.eye(3), pl.Series([2**60, 2**60 + 1, None]))
    assert clf.classes_.tolist() == [2**60, 2**60 + 1]


@pytest.mark.parametrize("y", [None, {0: "b"}])
def test_relabel_needs_a_list(y):
    with pytest.raises(TypeError, match="one label per row"):
        LeidenClassifier().fit(np.eye(2), ["a", "b"]).relabel([0], y)


@pytest.mark.parametrize(
    ("texts", "y", "remedy"), [(["a"], [0, 1], "Voting"), ({3: "a"}, ["a", "b"], "dict by label")]
)
def test_label_texts_must_be_of_the_kind_of_the_labels(texts, y, remedy):
    with pytest.raises(ValueError, match=f"label_texts describes.*{remedy}"):
        LeidenClassifier(label_texts=texts).fit(["one", "two"], y)
