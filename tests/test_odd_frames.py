"""Whatever a table holds, the result is finite or the error is one of ours."""

import re

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.feature_extraction.text import HashingVectorizer

from semgraph import (
    HistoryFeatures,
    LeidenClassifier,
    SheafletSignedClassifier,
    STGNNRegressor,
    make_histories,
)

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
NAMES_A_CAUSE = r"row \d|Column '|\b[Xy]\b|label|nothing to fit|too little|differ only"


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


@given(frames(text=["a cat", "the dog", "x"], label=["p", "q"]))
def test_a_bank(frame):
    clf = LeidenClassifier(embedder=HashingVectorizer(n_features=8))
    assert_finite_or_explained(
        lambda: (
            clf.fit(frame.text, frame.label)
            .review(frame.text)[["confidence", "novelty"]]
            .to_numpy()
        )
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
def test_a_log(frame):
    def compute():
        X, y = make_histories(frame)
        model = STGNNRegressor(max_epochs=1).fit(X, y)
        return np.hstack([model.predict(X), HistoryFeatures().fit_transform(X)])

    assert_finite_or_explained(compute)


@given(frames(student=[1, 2, 3], activity=["a", "b"], right=[0, 1]))
def test_answers(frame):
    model = SheafletSignedClassifier(max_epochs=2)
    assert_finite_or_explained(lambda: model.fit(frame, frame.right).predict_proba(frame))
