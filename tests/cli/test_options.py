"""``semgraph tag`` on banks with options and answers."""

import json
from itertools import pairwise
from pathlib import Path

import openpyxl
import pandas as pd
import pytest

from semgraph.io import read_questions

SAME_STEM = """::new:: Which statement is true? {=Genes are made of DNA. ~Cells have no membrane.}

$CATEGORY: Biology

::b1:: Which statement is true? {=Enzymes are proteins. ~Leaves have no cells.}

::b2:: Which organ filters the blood? {=Kidney ~Lung}

$CATEGORY: History

::h1:: Which statement is true? {=Caesar conquered Gaul. ~Nero founded Athens.}

::h2:: Which statement is true? {=The Normans won at Hastings. ~The Vikings sacked Cairo.}
"""


def write_bank(rows):
    bank = pd.DataFrame(rows, columns=["id", "text", "options", "answer"])
    bank["options"] = [json.dumps(cell) if cell else None for cell in bank["options"]]
    bank.to_csv("bank.csv", index=False)


def test_options_are_read_and_shown(semgraph):
    Path("bank.gift").write_text(SAME_STEM)
    result = semgraph("tag bank.gift --out tags.xlsx")
    assert "5 questions" in result.out
    assert "0 groups of duplicates" in result.out
    first = pd.read_excel("tags.xlsx").iloc[0]
    assert first["options"] == "Genes are made of DNA.\nCells have no membrane."
    assert (first["answer"], first["suggested"]) == ("Genes are made of DNA.", "Biology")


def test_options_and_answers_come_back_unchanged_and_stay_text(semgraph):
    cells = [["=1+1", "-3"], ["007"], ["|x|"], ["a | b", "c"], ["two\nlines", "1/2"], []]
    cells += [['["a"]'], ["long " * 7000 + "end", "short"]]
    write_bank([(f"q{i}", f"Which, {i}?", c, c[0] if c else None) for i, c in enumerate(cells)])
    columns = ["text", "options", "answer"]
    bank = read_questions("bank.csv")[columns]
    assert bank["options"].map(list).tolist() == cells
    for old, new in pairwise(["bank.csv", "1.xlsx", "2.csv", "3.xlsx"]):
        semgraph(f"tag {old} --out {new}")
        assert read_questions(new)[columns].fillna("").to_dict() == bank.fillna("").to_dict()
    book = openpyxl.load_workbook("3.xlsx")
    assert not [cell for sheet in book for row in sheet for cell in row if cell.data_type == "f"]


CITIES = ["Paris", "Lyon", "Nice"]


@pytest.mark.parametrize(
    ("first", "second", "conflicts"),
    [
        ((CITIES, "Paris"), (CITIES[::-1], "Lyon"), True),
        ((CITIES, "Paris"), (CITIES[::-1], "<b>Paris</b>"), False),
        ((CITIES, "A"), (CITIES[::-1], "A"), True),
        ((CITIES, "A"), (CITIES[::-1], "C"), False),
        ((CITIES, "Paris"), (["Pairs", "Lyon", "Nice"], "Pairs"), False),
        ((CITIES, "Paris"), (["Pairs", "Lyon", "Nice"], "Lyon"), True),
        ((CITIES, "Paris"), (CITIES, None), False),
        ((["TT", "Tt", "tt"], "Tt"), (["tt", "Tt", "TT"], "tt"), True),
        ((["TT", "Tt", "tt"], "A"), (["tt", "Tt", "TT"], "c"), False),
        ((["A) Paris", "B) Lyon"], "A"), (["A) Lyon", "B) Paris"], "A"), True),
        ((["A) Paris", "B) Lyon"], "A) Paris"), (["A) Lyon", "B) Paris"], "B"), False),
        (([], "0.5"), ([], "0.50"), False),
        (([], "Paris"), ([], "Lyon"), True),
        (([], "Paris"), ([], "paris | Paree"), False),
    ],
)
def test_copies_with_conflicting_keys_get_a_note(semgraph, first, second, conflicts):
    stem = "What is the capital of France?"
    write_bank([("a", stem, *first), ("b", stem, *second), ("c", "Add 2 and 2.", [], "4")])
    assert ("2 copies disagree" in semgraph("tag bank.csv --out tags.xlsx").out) == conflicts
    note = pd.read_excel("tags.xlsx")["note"][0]
    assert "Duplicate" in note
    assert ("Conflicting keys: its copy b has" in note) == conflicts
