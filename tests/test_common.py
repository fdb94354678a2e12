"""scikit-learn's checks, and the same promises for texts, which those checks never send."""

import pickle
import random

import numpy as np
import pandas as pd
import pytest
from every_estimator import CASES
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import sparse
from sklearn.base import BaseEstimator, clone
from sklearn.exceptions import NotFittedError
from sklearn.utils.estimator_checks import parametrize_with_checks
from toys import run_python, topics

import semgraph
from semgraph import (
    ClusterClassifier,
    LeidenClassifier,
    LeidenClustering,
    QuestionEmbedder,
    SemanticKNNGraph,
    SentenceEmbedder,
)
from semgraph.text._vectors import to_dense

ON_VECTORS = [
    SemanticKNNGraph(),
    LeidenClustering(),
    LeidenClassifier(),
    LeidenClassifier(readout="majority", algorithm="louvain"),
    ClusterClassifier(),
]
on_vectors = pytest.mark.parametrize("estimator", ON_VECTORS, ids=repr)


def output(model, X):
    return to_dense(getattr(model, "predict_proba", model.transform)(X))


def expected_failures(estimator):
    reason = "NaN marks an unlabelled row, and every row may be unlabelled."
    return {"check_supervised_y_no_nan": reason} if isinstance(estimator, LeidenClassifier) else {}


@parametrize_with_checks(ON_VECTORS, expected_failed_checks=expected_failures)
def test_scikit_learn_checks(estimator, check):
    check(estimator)


@pytest.mark.parametrize(
    "estimator", [*ON_VECTORS, SentenceEmbedder(), QuestionEmbedder()], ids=repr
)
def test_contract_on_texts(estimator, questions):
    X, y = questions
    train, labels, new = list(X[:200]), list(y[:200]), list(X[200:230])
    model = clone(estimator).fit(train, labels)
    expected = output(model, new)
    assert (train, labels) == (list(X[:200]), list(y[:200]))
    assert model.get_params() == estimator.get_params()
    np.testing.assert_array_equal(output(pickle.loads(pickle.dumps(model)), new), expected)
    np.testing.assert_allclose(output(model, new[3:4]), expected[3:4], atol=1e-4)
    refitted = clone(estimator).fit(X[250:], y[250:]).fit(pd.DataFrame(X[:200]), y[:200])
    np.testing.assert_array_equal(output(refitted, new), expected)


@on_vectors
def test_texts_equal_their_vectors(estimator, questions):
    X, y = questions
    vectors = QuestionEmbedder().fit_transform(X)
    direct = clone(estimator).fit(X[:200], y[:200])
    staged = clone(estimator).fit(vectors[:200], y[:200])
    np.testing.assert_array_equal(output(direct, X[200:]), output(staged, vectors[200:]))
    np.testing.assert_array_equal(output(direct, vectors[200:]), output(direct, X[200:]))
    with pytest.raises(ValueError, match="fitted on vectors"):
        output(staged, X[200:])
    with pytest.raises(ValueError, match="width 3"):
        output(direct, np.ones((2, 3)))


@pytest.mark.parametrize("estimator", ON_VECTORS[1:], ids=repr)
def test_row_order_changes_nothing(estimator):
    X, y = topics(noise=0.4)
    X[:20] = X[20:40]
    order = np.random.default_rng(0).permutation(len(X))
    first, second = clone(estimator).fit(X, y), clone(estimator).fit(X[order], y[order])
    np.testing.assert_array_equal(output(first, X), output(second, X))
    np.testing.assert_array_equal(first.communities_[order], second.communities_)


@on_vectors
@pytest.mark.parametrize(
    ("X", "message"),
    [
        ([[1, 2], [3, np.nan], [1, 1]], "row 1"),
        ([[1, 2], [3, 1], [np.inf, 1]], "row 2"),
        (["a", "", "c"], "row 1"),
        ([None, "b", "c"], "row 0"),
        ([], "empty"),
        (pd.Series([np.nan] * 3), "row 0"),
        ("one text", "single string"),
    ],
)
def test_bad_input_leaves_the_model_as_it_was(estimator, X, message):
    good, y = topics(60)
    model = clone(estimator).fit(good, y)
    before = pickle.dumps(model)
    with pytest.raises((TypeError, ValueError), match=message):
        model.fit(X, ["a", "b", "a"])
    assert pickle.dumps(model) == before
    with pytest.raises((TypeError, ValueError), match=message):
        (model := clone(estimator)).fit(X, ["a", "b", "a"])
    with pytest.raises(NotFittedError):
        output(model, good)


@on_vectors
@pytest.mark.parametrize(
    "X",
    [
        [[1, 0]],
        [[1, 0], [-1, 0], [0, 0]],
        [[0, 0]] * 3,
        [[1, 2]] * 40,
        np.eye(4),
        [[1e30, 1], [1, 1e-30]],
    ],
    ids=["one row", "opposite", "zeros", "duplicates", "orthogonal", "extreme"],
)
@pytest.mark.filterwarnings("error::RuntimeWarning")
def test_awkward_vectors_just_work(estimator, X):
    y = [f"label {i % 3}" for i in range(len(X))]
    assert np.isfinite(output(clone(estimator).fit(X, y), X)).all()


@on_vectors
def test_many_rows_get_what_they_would_in_small_batches(estimator):
    X, y = topics(2500, noise=0.4)
    model = clone(estimator).fit(X[:200], y[:200])
    expected = np.vstack([output(model, part) for part in np.split(X, 5)])
    np.testing.assert_allclose(output(model, X), expected, atol=1e-4)
    X[[2100, 2400]] = np.nan
    with pytest.raises(ValueError, match=r"row 2100 \(2 in all"):
        output(model, X)


@on_vectors
def test_sparse_arrays_may_have_64_bit_indices(estimator):
    X, y = topics(60)
    wide = sparse.csr_array((X.ravel(), np.indices(X.shape).reshape(2, -1)))
    expected = output(clone(estimator).fit(sparse.csr_matrix(X), y), X)
    np.testing.assert_array_equal(output(clone(estimator).fit(wide, y), wide), expected)


@pytest.mark.parametrize(
    "fit", [LeidenClassifier().fit, LeidenClassifier().partial_fit, ClusterClassifier().fit]
)
def test_swapped_texts_and_labels_are_refused(fit, questions):
    with pytest.raises(ValueError, match="swapped"):
        fit(questions[1], questions[0])


def test_a_later_call_with_swapped_arguments_teaches_nothing(questions):
    clf = LeidenClassifier().fit(*questions)
    with pytest.raises(ValueError, match="swapped"):
        clf.partial_fit(["history"], ["Who was Napoleon?"])
    assert len(clf.classes_) == 6


@pytest.mark.parametrize("estimator", [LeidenClassifier(), ClusterClassifier()], ids=repr)
def test_labels_in_another_order_or_spelling_are_noticed(estimator, questions):
    X, y = questions
    with pytest.warns(UserWarning, match="different orders"):
        model = clone(estimator).fit(X, y[::-1])
    with pytest.warns(semgraph.DataWarning, match="differ only in case"):
        model.score(X, y.str.title())


def test_a_bank_notices_an_id_that_was_read_as_a_number_before():
    X, y = topics(10)
    clf = LeidenClassifier().fit(X, y).partial_fit(X[:2], y[:2], ids=["aB", "Ab"])
    with pytest.raises(ValueError, match="7 and '007' look like one value"):
        clf.partial_fit(X[:1], y[:1], ids=["007"])


@on_vectors
def test_global_generators_are_untouched(estimator):
    before = pickle.dumps((random.getstate(), np.random.get_state()))  # noqa: NPY002
    clone(estimator).fit(*topics())
    assert pickle.dumps((random.getstate(), np.random.get_state())) == before  # noqa: NPY002


@on_vectors
def test_a_default_embedder_can_be_searched(estimator):
    model = clone(estimator).set_params(embedder__model="mpnet")
    assert model.get_params()["embedder__model"] == "mpnet"
    assert estimator.embedder is None


def test_every_estimator_is_a_shallow_shell_around_one_value():
    public = [getattr(semgraph, name) for name in semgraph.__all__]
    classes = {
        kind for kind in public if isinstance(kind, type) and issubclass(kind, BaseEstimator)
    }
    assert classes == {type(estimator) for estimator, _ in CASES}
    for estimator, data in CASES:
        bases = [base for base in type(estimator).__mro__[1:] if "semgraph" in base.__module__]
        assert len(bases) <= 3
        attributes = vars(clone(estimator).fit(*data))
        assert set(attributes) - set(estimator.get_params()) == {"_fitted"}
        assert type(attributes["_fitted"]).__dataclass_params__.frozen, estimator


@on_vectors
@given(rows=st.lists(st.integers(0, 29), min_size=1, max_size=5), is_partly_labelled=st.booleans())
@settings(max_examples=6)
def test_a_row_gives_the_same_alone_as_in_a_batch(estimator, rows, is_partly_labelled):
    (X, y), new = (
        topics(90, noise=0.4),
        np.r_[topics(20, noise=0.4, seed=1)[0], topics(90, noise=0.4)[0][:10]],
    )
    if is_partly_labelled and isinstance(estimator, LeidenClassifier):
        y[12:] = None
    model = clone(estimator).fit(X, y)
    np.testing.assert_allclose(output(model, new[rows]), output(model, new)[rows], atol=1e-4)
    if hasattr(model, "novelty_score"):
        np.testing.assert_allclose(
            model.novelty_score(new[rows]), model.novelty_score(new)[rows], atol=1e-5
        )


def test_every_pandas_argument_is_checked_for_its_order():
    X, y = topics(20)
    X, y, ids = pd.DataFrame(X), pd.Series(y), pd.Series(range(20))
    clf = LeidenClassifier().fit(X, y)
    for call in [
        lambda: LeidenClustering().fit(X, ids=ids[::-1]),
        lambda: clone(clf).fit(X, y, ids=ids[::-1]),
        lambda: clf.score(X, y[::-1]),
        lambda: clf.score(X, y, sample_weight=ids[::-1]),
        lambda: clf.relabel(ids[::-1], y),
        lambda: clf.partial_fit(X, y, ids=20 + ids[::-1]),
    ]:
        with pytest.warns(semgraph.DataWarning, match="different orders"):
            call()


def test_every_public_name_loads():
    assert all(getattr(semgraph, name) is not None for name in semgraph.__all__)
    assert not hasattr(semgraph, "LeidenRegressor")


def test_imports_stay_light():
    printed = run_python(
        "import sys, semgraph;"
        "print('numpy' in sys.modules);"
        "semgraph.LeidenClassifier().fit([[1, 0], [0, 1]], [0, 1]).predict([[1, 1]]);"
        "print(sorted({'torch', 'transformers', 'numba'} & set(sys.modules)))"
    )
    assert printed.split("\n") == ["False", "[]"]
