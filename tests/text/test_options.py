"""A frame of stems and options goes wherever texts go."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.base import clone
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline

import semgraph as sg
from semgraph.text._input import check_texts
from semgraph.text._options import read_options, whole_question
from semgraph.text._reading import read_question

STATEMENTS = {
    "biology": ["Cells divide", "Genes code for proteins", "Leaves make sugar", "Enzymes digest"],
    "history": ["Rome fell", "Napoleon lost the war", "The king was crowned", "Empires traded"],
}
BANK = pd.DataFrame(
    [
        ("Which statement is true?", (first, second), label)
        for label, statements in STATEMENTS.items()
        for place, first in enumerate(statements)
        for second in statements[:place]
    ],
    columns=["text", "options", "label"],
)
X, Y = BANK[["text", "options"]], BANK["label"]
REVERSED = X.assign(options=[list(options[::-1]) for options in X["options"]])
NEW = pd.DataFrame(
    {"text": "Which is right?", "options": [["A gene", "A cell"], ["An empire", "A king"]]}
)


@pytest.mark.parametrize(
    "estimator",
    [
        sg.QuestionEmbedder(),
        sg.SentenceEmbedder(),
        sg.KeywordEmbedder(),
        sg.LeidenClustering(3),
        sg.LeidenClassifier(3),
        sg.ClusterClassifier(),
    ],
    ids=repr,
)
def test_options_count_and_their_order_does_not(estimator):
    vectors = clone(estimator).fit(X, Y).transform(X)
    assert len(np.unique(vectors.round(3), axis=0)) > 6
    np.testing.assert_allclose(
        clone(estimator).fit(REVERSED, Y).transform(REVERSED), vectors, atol=1e-5
    )


def test_options_decide_under_a_generic_stem():
    pipeline = make_pipeline(sg.QuestionEmbedder(), sg.LeidenClassifier()).fit(X, Y)
    search = GridSearchCV(sg.LeidenClassifier(), {"alpha": [0.1, 1]}, cv=2).fit(X, Y)
    assert pipeline.predict(NEW).tolist() == search.predict(NEW).tolist() == list(STATEMENTS)
    _, nearest = sg.SemanticKNNGraph(1).fit(X).kneighbors(NEW)
    assert Y[nearest.ravel()].tolist() == list(STATEMENTS)


def test_other_columns_are_not_read():
    assert check_texts(BANK) == check_texts(X)
    with pytest.raises(ValueError, match="columns 'text' and 'options'"):
        check_texts(BANK[["text", "label"]])


def test_a_bank_keeps_its_options_and_shows_its_stems(tmp_path):
    clf = sg.LeidenClassifier(embedder=TfidfVectorizer()).fit(X[:-1], Y[:-1])
    sg.save(clf.partial_fit(X[-1:], Y[-1:]), tmp_path / "bank")
    clf = sg.load(tmp_path / "bank").remove([0])  # which fits TF-IDF again
    assert "napoleon" in clf.embedder_.vocabulary_
    assert set(clf.to_frame()["text"]) == {"Which statement is true?"}
    assert clf.predict(X).tolist() == Y.tolist()


@pytest.mark.parametrize("more", [{}, {"explanation": "See the notes."}])
def test_a_catalogue_has_options_in_any_order(more):
    answers = sg.datasets.make_answers(10, len(X), 100)[:2]
    first, second = (
        sg.RaschClassifier(frame.assign(**more)).fit(*answers)._fitted.answers.catalogue.vectors
        for frame in (X, REVERSED)
    )
    assert len(first) == len(X)
    np.testing.assert_array_equal(first, second)


@pytest.mark.parametrize("cell", [(), [], None, np.nan, pd.NA, "", ["", " ", None]])
def test_a_row_without_options_is_its_stem(cell):
    frame = pd.DataFrame({"text": ["<p>Why?</p>"], "options": pd.Series([cell], dtype=object)})
    assert check_texts(frame) == ["<p>Why?</p>"]


@pytest.mark.parametrize(
    "cell",
    [["1", "2"], np.array([1, 2]), {"A": 1, "B": "2"}, '["1", "2"]', "1 | 2", "1\n2"],
    ids=repr,
)
def test_forms_of_options(cell):
    assert read_options(cell) == ("1", "2")


def test_each_part_has_its_own_markup():
    plain = whole_question("Is x < 3?", ("$x^2$", "R&D"))
    assert whole_question("<p>Is x &lt; 3?</p>", ("<b>R&amp;D</b>", r"\(x^2\)")) == plain
    tags = whole_question("Which tag is bold?", ("<b>", "<i>", "List<b>, then &lt;/b&gt;"))
    assert read_question(tags).identity == "Which tag is bold? <b>; <i>; List<b>, then </b>"


@given(st.lists(st.text("ab<>/&$ \n", min_size=1), max_size=4), st.randoms())
def test_any_order_of_options_gives_one_text(options, random):
    shuffled = random.sample(options, len(options))
    assert whole_question("Why?", tuple(options)) == whole_question("Why?", tuple(shuffled))
