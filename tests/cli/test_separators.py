"""Which cells are several tags, and how a workbook remembers it."""

import shlex
import shutil
from pathlib import Path

import openpyxl
import pandas as pd
import pytest

from semgraph import DataWarning
from semgraph.io import read_questions, split_tags
from semgraph.tagging import read_bank

FIXTURES = Path(__file__).parents[1] / "fixtures"
WHOLE = [
    *("P(A | B)", "P(A|B)", "P(f(A) | g(B))", "{x | x > 0}", "E[X | Y]", "⟨a | b⟩", "[0; 1)"),
    *("|x| < 3", "Graphs of |x|", "y=|x|+1", "R&amp;D", "Reading; writing", "Ratios, rates"),
]


def write_bank(cells):
    texts = ["Why rain?", "Name a knot.", "Who was Ovid?", "Add 2 and 3.", "What is DNA?"][
        : len(cells)
    ]
    pd.DataFrame({"text": texts, "label": cells}).to_csv("bank.csv", index=False)
    return Path("bank.csv")


def type_in(path, row, label):
    book = openpyxl.load_workbook(path)
    book["questions"].cell(row + 2, 3, label)
    book.save(path)


def next_command(result):
    return shlex.split(result.out.splitlines()[-1])[1:]


@pytest.mark.parametrize("label", WHOLE)
def test_one_label_does_not_turn_a_bank_into_tags(label):
    cells = [label, "A", "B", "x", "D"]
    assert read_bank(write_bank(cells)).labels == cells
    tags = read_bank(write_bank([label, f"{label} | A"])).labels
    assert tags == [(label,), (label, "A")]


@pytest.mark.parametrize("mark", [" | ", "|", ";", ","])
def test_a_stated_separator_spares_brackets(mark):
    tags = [f"f(g(a){mark}b)", f"[0{mark}1)", "R&amp;D", "1) sums", "sad :("]
    assert split_tags(mark.join(tags), mark) == tags


@pytest.mark.parametrize(
    ("cell", "mark", "tags"),
    [
        ("a; b", ";", ("a", "b")),
        ("a|b", "|", ("a", "b")),
        ("a | x | < 3", " | ", ("a", "x", "< 3")),
    ],
)
def test_two_meanings_are_asked_about(semgraph, cell, mark, tags):
    bank = write_bank([cell, "a"])
    Path("log.csv").write_text("student,activity,score\nann,0,1\nann,1,0\nbo,0,0\nbo,1,0\n")
    for line in ["tag bank.csv", "report log.csv --questions bank.csv"]:
        message = semgraph(line, status=1).err
        assert f'--tag-separator "{mark}"' in message
        assert "--no-tag-separator" in message
        semgraph(line, "--no-tag-separator")
    assert read_bank(bank, tag_separator=mark).labels == [tags, ("a",)]
    assert read_bank(bank, tag_separator=False).labels == [cell, "a"]


def test_any_space_may_stand_beside_the_bar():
    assert split_tags("a\xa0|\xa0b |\nc", " | ") == ["a", "b", "c"]


def test_a_comma_only_warns():
    with pytest.warns(DataWarning, match="'a, b' was read as one label"):
        assert read_bank(write_bank(["a, b", "a"])).labels == ["a, b", "a"]


@pytest.mark.parametrize(
    ("options", "labels"),
    [
        (["--no-tag-separator"], ["a | b", "a;c", "a", None]),
        (["--tag-separator", ";"], [("a | b",), ("a", "c"), ("a",), None]),
        (["--tag-separator", " | "], [("a", "b"), ("a;c",), ("a",), None]),
    ],
)
def test_a_workbook_remembers_and_a_csv_is_told(semgraph, options, labels):
    write_bank(["a | b", "a;c", "a", None])
    semgraph("tag bank.csv --out 1.xlsx", *options)
    type_in("1.xlsx", 2, "a")
    assert read_bank(Path("1.xlsx")).labels == labels
    semgraph("tag 1.xlsx --out 2.xlsx")
    command = next_command(semgraph("tag 2.xlsx --out 3.csv"))
    assert command[4:] == options
    semgraph("", *command)


def test_a_workbook_is_read_as_its_instructions_say(semgraph):
    write_bank(["P(A | B)", "Reading", None, None, None])
    semgraph("tag bank.csv --out tags.xlsx")
    type_in("tags.xlsx", 2, "Reading; writing")
    result = semgraph("tag tags.xlsx --out tags.csv")
    assert "'Reading; writing' was read as one label" in result.err
    assert "3 labels" in semgraph("", *next_command(result)).out
    type_in("tags.xlsx", 2, "P(A | B) | Reading")
    labels = read_bank(Path("tags.xlsx")).labels
    assert labels[:3] == [("P(A | B)",), ("Reading",), ("P(A | B)", "Reading")]


def test_a_listed_label_is_one_label(semgraph):
    write_bank(["Unit 1 | Sets", "Maps"])
    Path("names.txt").write_text("Unit 1 | Sets\n")
    semgraph("tag bank.csv --label-names names.txt --out tags.xlsx")
    assert read_bank(Path("tags.xlsx")).labels == ["Unit 1 | Sets", "Maps"]
    write_bank(["Unit 1 | Sets", "Maps | Keys", None])
    command = next_command(semgraph("tag bank.csv --label-names names.txt --out tags.csv"))
    assert "3 labels" in semgraph("", *command).out


@pytest.mark.parametrize("suffix", ["xlsx", "csv"])
@pytest.mark.parametrize("kind", ["labels", "tags"])
def test_files_of_release_0_3_open_whole(semgraph, kind, suffix):
    old = Path(shutil.copy(FIXTURES / f"workbook-1-{kind}.{suffix}", "."))
    table = pd.read_excel(FIXTURES / f"workbook-1-{kind}.xlsx", index_col="id")
    read = (lambda cell: tuple(cell.split(" | "))) if kind == "tags" else str
    described = {"music": "scales, chords and composers"} if suffix == "xlsx" else {}
    semgraph(f"tag {old} --out new.xlsx")
    for path in [old, Path("new.xlsx")]:
        bank = read_bank(path)
        assert bank.as_read["text"].to_dict() == table["text"].to_dict()
        assert bank.labels == [None if pd.isna(cell) else read(cell) for cell in table["label"]]
        assert bank.label_texts == (described if kind == "labels" else {})


def test_the_questions_are_found_in_any_order_of_sheets():
    book = openpyxl.load_workbook(FIXTURES / "workbook-1-labels.xlsx")
    book.move_sheet("questions", 5)
    book.save("moved.xlsx")
    assert len(read_questions("moved.xlsx")) == 30
