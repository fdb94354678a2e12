"""A label that looks like another misspelt is queried, and labels that really differ are not."""

from collections import Counter
from pathlib import Path

import pandas as pd
import pytest

from semgraph.io import read_questions
from semgraph.tagging._spelling import misspellings


@pytest.mark.parametrize(
    ("known", "typed"),
    [
        *(
            ("Urinary System", slip)
            for slip in ["Urinary Sytem", "urinary systme", "Urinery System"]
        ),
        *[("Fractions", "Fraction"), ("Géométrie", "Geometrie"), ("Acid-base", "Acid base")],
        *[("Maps", "Mpas"), ("Chapter 1", "Chaptter 1"), ("Алгебра", "Алгбера")],
        ("Algebra > Lines", "Algebra > Liness"),
    ],
)
def test_slips(known, typed):
    assert misspellings(Counter({known: 3, typed: 1}), set(), [], []) == {typed: known}
    assert misspellings(Counter({known: 1, typed: 3}), set(), [known], []) == {typed: known}
    assert misspellings(Counter([typed]), {known}, [], []) == {typed: known}
    assert not misspellings(Counter([typed]), {known, typed}, [], [])


@pytest.mark.parametrize(
    "labels",
    [
        *("Chapter 1/Chapter 2/Chapter 12/Chapter 21", "Algebra I/Algebra II/Algebra III"),
        *("Louis XVII/Louis XVIII", "Part A/Part B", "TopicA/TopicB", "1.10/1.1/1-10", "C/C#/C++"),
        *("Iran/Iraq", "Biotic/Abiotic", "Microeconomics/Macroeconomics", "Mitosis/Meiosis"),
        *("Alkanes/Alkenes", "Nitrate/Nitrite", "Slope 1/Slope -1", "一元一次方程/一元二次方程"),
        "Algebra > Lines/Geometry > Line",
    ],
)
def test_labels_that_differ(labels):
    assert not misspellings(Counter(labels.split("/")), set(), [], [])


def test_the_banks_own_words_are_real():
    counts = Counter({"Ileum": 1, "Ilium": 2})
    assert not misspellings(counts, set(), [], ["Where is the ileum?", "Name the ilium's parts."])
    assert misspellings(counts, set(), [], ["Where is the ileum?"]) == {"Ilium": "Ileum"}


def test_an_upper_level():
    counts = Counter({"Algebra > Lines": 2, "Algebar > Roots": 1})
    assert misspellings(counts, set(), [], []) == {"Algebar": "Algebra"}


def test_the_command_asks_and_merges_nothing(semgraph):
    labels = ["Urinary System", "Urinary System", "Urinary Sytem | Cells"]
    texts = ["What is urea?", "Name a tubule.", "What is a nephron?"]
    pd.DataFrame({"id": list("abc"), "text": texts, "label": labels}).to_csv(
        "bank.csv", index=False
    )
    result = semgraph("tag bank.csv --out 1.xlsx")
    assert "'Urinary Sytem' (question 'c') may be 'Urinary System' misspelt" in result.err
    assert "3 labels" in result.out
    assert read_questions("1.xlsx")["label"].tolist() == labels
    assert "resembles “Urinary System”" in pd.read_excel("1.xlsx")["note"][2]
    Path("names.txt").write_text("Urinary System\nUrinary Sytem\n")
    assert not semgraph("tag 1.xlsx --out 2.xlsx --label-names names.txt").err
    assert "resembles" not in str(pd.read_excel("2.xlsx")["note"][2])
