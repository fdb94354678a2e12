"""Ids, texts and labels come back unchanged, whatever a spreadsheet would make of them."""

import csv
from itertools import pairwise
from pathlib import Path

import openpyxl
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from semgraph.io import read_questions
from semgraph.io.questions._tag_sheet import guard_cell, unguard

CELLS = [
    *("=1+1", "+3 and -3", "-x is what?", "@me", "=HYPERLINK(A1)", "{=SUM(A1)}", "＝1", "a;=1+1"),  # noqa: RUF001
    *("'=quoted", "''-twice", "'Tis true", "'007", '"Quoted", she said', "#N/A", "NA", "None"),
    *("007", "7", "1.10", "1,5", "1e5", "50%", "(5)", "$5", "12345678901234567890", "TRUE", "true"),
    *(
        "2024-03-04",
        "3/4",
        "1-2",
        "10:30",
        "9:15 PM",
        "MARCH1",
        "4 Sep 2020",
        "2024-03-04T10:00:00",
    ),
    *("two\nlines", "a\ttab", "two  spaces", "bell\x07 and \x1b escape", "_x0041_ and x005F_"),
    *("<r><t>rich</t></r>", "<b>x</b> &amp; y", "https://example.org/", "Ünï 数学 🙂", "…dots…"),
]
LONG = ["= " + "long text " * 5000 + "end", "🙂" * 17_000]


def write_bank(texts):
    ids = [*CELLS, *(f"long {i}" for i in range(len(texts) - len(CELLS)))]
    labels = (["=sum", "1.10", "1.1", None, "-1"] * len(texts))[: len(texts)]
    bank = pd.DataFrame({"text": texts, "label": labels}, pd.Index(ids, name="id"))
    bank.to_csv("bank.csv")
    assert content("bank.csv") == bank.fillna("").to_dict()
    return content("bank.csv")


def content(path):
    return read_questions(path).fillna("").to_dict()


def test_through_both_formats(semgraph):
    bank, files = write_bank(CELLS + LONG), ["bank.csv", "1.xlsx", "2.csv", "3.csv", "4.xlsx"]
    for old, new in pairwise(files):
        semgraph(f"tag {old} --out {new}")
        assert content(new) == bank
    cells = [cell for sheet in openpyxl.load_workbook("4.xlsx") for row in sheet for cell in row]
    assert not [cell for cell in cells if cell.data_type == "f" or cell.hyperlink]
    with Path("3.csv").open(encoding="utf-8-sig", newline="") as file:
        cells = [cell for row in csv.reader(file) for cell in row]
    assert not [cell for cell in cells if cell.startswith(tuple("=+-@"))]
    assert max(len(cell.encode("utf-16-le")) for cell in cells) <= 2 * 32_767


@pytest.mark.parametrize(("ours", "saved"), [("xlsx", "xlsx"), ("csv", "csv"), ("csv", "xlsx")])
def test_through_a_spreadsheet(semgraph, resave, ours, saved):
    bank = write_bank(CELLS)
    semgraph(f"tag bank.csv --out tags.{ours}")
    semgraph("tag", resave(f"tags.{ours}", saved), "--out", "again.xlsx")
    assert content("again.xlsx") == bank


@given(st.text("'=-07./ aEe\n", max_size=6))
def test_a_guard_comes_off_again(cell):
    assert unguard(guard_cell(cell)) == cell


@pytest.mark.parametrize(
    "cell", ["0", "42", "q17", "a012999exa1a", "1.2 Fractions", "What is 1/2?"]
)
def test_ordinary_cells_have_no_guard(cell):
    assert guard_cell(cell) == cell
