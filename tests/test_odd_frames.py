"""Whatever a table holds, the result is finite or the error is one of ours."""

import re

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.base import clone, is_regressor
from sklearn.dummy import DummyRegressor
from sklearn.feature_extraction.text import HashingVectorizer
from sklearn.pipeline import make_pipeline

from semgraph import (
    ClusterClassifier,
    HistoryFeatures,
    ItemResponseModel,
    KeywordEmbedder,
    LeidenClassifier,
    LeidenClustering,
    PerTargetRegressor,
    QuestionEmbedder,
    RaschClassifier,
    SemanticKNNGraph,
    SentenceEmbedder,
    SequenceRegressor,
    SheafletSignedClassifier,
    SignedGNNClassifier,
    STGNNRegressor,
    make_histories,
)
from semgraph.text._vectors import to_dense

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")
ODD = [
    None,
    np.nan,
    pd.NA,
    "",
    " ",
    "n/a",
    -1,
    0.5,
    np.inf,
    1e12,
    True,
    "7",
    "Ünï 字",
    "2026-01-01",
]
NAMES_A_CAUSE = (
    r"row \d|Column '|\b[Xy]\b|label|nothing to fit|too (few|little)|is blank|differ only"
)


@st.composite
def frames(draw, **usual):
    """A few ordinary rows, with up to two odd cells."""
    n = draw(st.integers(1, 14))
    columns = {
        name: draw(st.lists(st.sampled_from(values), min_size=n, max_size=n))
        for name, values in usual.items()
    }
    for _ in range(draw(st.integers(0, 2))):
        columns[draw(st.sampled_from(list(usual)))][draw(st.integers(0, n - 1))] = draw(
            st.sampled_from(ODD)
        )
    return pd.DataFrame(columns, draw(st.permutations(range(n))))


def assert_finite_or_explained(compute):
    try:
        outcome = compute()
    except (TypeError, ValueError) as error:
        outcome = str(error)
    assert (
        re.search(NAMES_A_CAUSE, outcome)
        if isinstance(outcome, str)
        else np.isfinite(outcome).all()
    )


def numbers_from(model, X):
    """Every number that a fitted estimator gives for some rows."""
    names = ["predict_proba", "transform", "novelty_score", "predict_interval"]
    methods = [getattr(model, name) for name in names if hasattr(model, name)]
    methods += [model.predict] if is_regressor(model) else []
    return np.concatenate([to_dense(method(X)).ravel() for method in methods])


def for_each(*estimators):
    return pytest.mark.parametrize("estimator", estimators, ids=lambda e: type(e).__name__)


BANKS = [SemanticKNNGraph(), LeidenClustering(), LeidenClassifier(), ClusterClassifier()]


@for_each(
    SentenceEmbedder(),
    QuestionEmbedder(),
    KeywordEmbedder(),
    *(clone(bank).set_params(embedder=HashingVectorizer(n_features=8)) for bank in BANKS),
)
@given(frames(text=["a cat", "the dog", "x"], label=["p", "q"]))
def test_texts(estimator, frame):
    assert_finite_or_explained(
        lambda: numbers_from(clone(estimator).fit(frame.text, frame.label), frame.text)
    )


@for_each(*BANKS)
@given(frames(a=[0.0, 1.5, -2.0], b=[0, 1], label=[1, 2]))
def test_vectors(estimator, frame):
    X = frame[["a", "b"]]
    assert_finite_or_explained(lambda: numbers_from(clone(estimator).fit(X, frame.label), X))


@for_each(
    HistoryFeatures(),
    STGNNRegressor(max_epochs=1),
    SequenceRegressor(max_epochs=1),
    make_pipeline(HistoryFeatures(), PerTargetRegressor(DummyRegressor())),
)
@given(
    frames(
        student=[1, 2],
        activity=["a", "b"],
        timestamp=range(9),
        score=[0, 1, 0.5],
        seconds=[0, 3, 50],
    )
)
def test_a_log(estimator, frame):
    def compute():
        X, y = make_histories(frame)
        return numbers_from(clone(estimator).fit(X, y), X)

    assert_finite_or_explained(compute)


@for_each(
    ItemResponseModel(),
    RaschClassifier(),
    SheafletSignedClassifier(max_epochs=2),
    SignedGNNClassifier(max_epochs=2),
)
@given(frames(student=[1, 2, 3], activity=["a", "b"], right=[0, 1]))
def test_answers(estimator, frame):
    assert_finite_or_explained(
        lambda: numbers_from(clone(estimator).fit(frame, frame.right), frame)
    )
