import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.feature_extraction.text import TfidfVectorizer

from semgraph import LeidenClustering
from semgraph.graph._duplicates import find_duplicates
from semgraph.graph._index import NeighborIndex
from semgraph.text._input import Questions
from semgraph.text._wording import Wording, differ_by_a_letter

ORGANELLES = ("The nucleus", "The ribosome", "The mitochondrion", "The vacuole")
STOCK = ("Both", "Neither", "None of the above")
TRUTH = "Read each of them with care. Which of the following statements is the true one?"


def test_chains_of_similar_rows_form_groups_from_the_largest_down():
    angles = np.array([3, 0, 1.5, 0.2, 3, 0.4])
    vectors = np.column_stack([np.cos(angles), np.sin(angles)]).astype(np.float32)
    questions = Questions(["", "Add 1.", "Alone.", "Add 2.", "", "Sum them."], [()] * 6)
    found = find_duplicates(NeighborIndex.build(vectors, 3), questions, 0.95, embed=None)
    assert (found.rows.tolist(), found.groups.tolist()) == ([1, 3, 5, 0, 4], [0, 0, 0, 1, 1])
    np.testing.assert_allclose(found.similarities, np.cos([0.2, 0.2, 0.2, 0, 0]), atol=1e-6)
    assert found.kinds.tolist() == ["same but for numbers"] * 2 + ["similar"] + ["same vector"] * 2


def kinds(questions, pair, embedder=None, **settings):
    """What becomes of two rows, each a stem or a stem and options, that join a bank."""
    rows = [(row, ()) if isinstance(row, str) else row for row in [*pair, *questions[0][:60]]]
    model = LeidenClustering(embedder=embedder).fit(pd.DataFrame(rows, columns=["text", "options"]))
    found = model.near_duplicates(**settings)
    assert set(found["id"]) <= {0, 1}
    return found["kind"].tolist()


@pytest.mark.parametrize(
    ("one", "other", "kind"),
    [
        (("Which makes ATP?", ORGANELLES), ("<p>Which makes ATP?", ORGANELLES[::-1]), "same text"),
        (("Which?", ("A) Ice", "B) Lead")), ("Which?", ("a. Lead", "b. Ice")), "same text"),
        ("Define osmosis.", "Define osmsois.", "same but for a letter"),
        (
            ("Which is a city?", ("Paris", "Wales")),
            ("Which is a city?", ("Wales", "Pari")),
            "same but for a letter",
        ),
        (
            ("Find the mean of 12, 15 and 21.", ("16", "15")),
            ("Find the mean of 12, 15 and 24.", ("17", "18")),
            "same but for numbers",
        ),
        ("Why do leaves fall in autumn?", "Explain why leaves fall in the autumn.", "similar"),
        (
            ("Which organelle makes ATP?", ORGANELLES),
            ("In which organelle is ATP made?", (*ORGANELLES[:3], "The wall")),
            "similar",
        ),
    ],
)
def test_copies_are_found(questions, one, other, kind):
    assert kinds(questions, [one, other]) == [kind] * 2


@pytest.mark.parametrize("embedder", [None, TfidfVectorizer()])
@pytest.mark.parametrize("min_similarity", ["auto", 0.8])
@pytest.mark.parametrize(
    "pair",
    [
        [(TRUTH, ("Ice floats", "Lead floats")), (TRUTH, ("Rome fell", "Rome stands"))],
        [(TRUTH, ("1 < 2", "3 < 2")), (TRUTH, ("4 < 5", "7 < 6"))],
        [(TRUTH, ("Ice", "Lead", *STOCK)), (TRUTH, ("Rome", "Troy", *STOCK))],
        [(TRUTH, ("x = -1", "y = -2")), (TRUTH, ("x = 1", "y = 2"))],
        [(TRUTH, ("It has DNA", "It needs ATP")), (TRUTH, ("It has RNA", "It needs ADP"))],
        [(TRUTH, ("a", "b")), TRUTH],
        [f'{TRUTH} <img src="{name}.png">' for name in "ab"],
    ],
)
def test_a_generic_stem_is_not_enough(questions, pair, embedder, min_similarity):
    assert not kinds(questions, pair, embedder, min_similarity=min_similarity)


@pytest.mark.parametrize(
    "pair",
    [
        [("Which makes ATP?", ORGANELLES), ("Which stores water?", ORGANELLES)],
        ["Which of these is a greenhouse gas?", "Which one is not a greenhouse gas?"],
        ["What is a cause of metabolic acidosis?", "What is a cause of respiratory acidosis?"],
    ],
)
def test_other_questions_in_the_same_words_stay_apart(questions, pair):
    assert not kinds(questions, pair)


def test_copies_name_their_original():
    texts = [f"Find the mean of 12, 15 and {n}." for n in (21, 24, 21)]
    texts.append(texts[1].replace("mean", "mena"))
    found = LeidenClustering().fit(texts, ids=list("abcd")).near_duplicates()
    assert found["original"].tolist() == list("abab")


@given(st.text("abc", min_size=3, max_size=4), st.text("abc", min_size=2, max_size=4))
def test_a_typo_is_one_edit(word, other):
    cuts = [(word[:i], word[i:]) for i in range(len(word) + 1)]
    edits = {a + c + b[n:] for a, b in cuts for c in ["", *"abc"] for n in (0, 1)}
    edits |= {a + b[1::-1] + b[2:] for a, b in cuts}
    assert differ_by_a_letter(Wording(word, ()), Wording(other, ())) == (other in edits - {word})


@pytest.mark.parametrize(
    "pair", [("x", "y"), ("x + 2", "x - 2"), ("2", "3"), ("5 mm", "5 km"), ("II", "III")]
)
def test_a_symbol_is_no_typo(pair):
    assert not differ_by_a_letter(*(Wording(f"Explain {part}.", ()) for part in pair))
