"""What a person adds to a workbook is in the next one too, or else the command says so."""

import csv
import shutil
from contextlib import contextmanager
from datetime import datetime
from itertools import pairwise
from pathlib import Path
from zipfile import ZipFile

import openpyxl
import pandas as pd
import pytest
from openpyxl.chart import BarChart, Reference
from openpyxl.comments import Comment
from openpyxl.styles import PatternFill
from openpyxl.worksheet.table import Table

from semgraph import DataWarning
from semgraph.tagging import confident_suggestions, read_bank, read_own_work

FIXTURES = Path(__file__).parents[1] / "fixtures"
BANK = """id,text,label
a,What is 2 + 2?,1. Sums
b,Why did Rome fall?,history
c,=3+4 is what?,
d,Who was Caesar?,
e,Who was Caesar?,history
f,Add 5 and 6.,1. Sums
"""
DUE = datetime(2026, 3, 4)
OWN = {"a": 7, "b": "007", "c": DUE, "d": 2.5, "e": "=not a formula", "f": True}


@pytest.fixture(autouse=True)
def bank_file(folder):
    Path("bank.csv").write_text(BANK)


@pytest.fixture
def first(semgraph):
    semgraph("tag bank.csv --out 1.xlsx --in-order --ask 1")


@contextmanager
def editing(path="1.xlsx"):
    book = openpyxl.load_workbook(path)
    yield book
    book.save(path)


def cells(sheet, heading, key="id"):
    """A column's cells, by their row's key."""
    columns = {column[0].value: column[1:] for column in sheet.columns}
    return {name.value: cell for name, cell in zip(columns[key], columns[heading], strict=True)}


def column(path, heading, sheet="questions", key="id"):
    found = cells(openpyxl.load_workbook(path)[sheet], heading, key)
    return {name: cell.value for name, cell in found.items() if cell.value is not None}


def add_column(sheet, heading, values, key="id"):
    sheet.cell(1, sheet.max_column + 1, heading)
    for name, value in values.items():
        cell = cells(sheet, heading, key)[name]
        cell.value = value
        cell.data_type = "s" if isinstance(value, str) else cell.data_type


def reverse_rows(sheet):
    last = sheet.max_row
    for row in range(2, last + 1):
        sheet.move_range(f"A{row}:Z{row}", 2 * (last - row) + 1, translate=True)
    sheet.move_range(f"A{last + 1}:Z{2 * last}", 1 - last, translate=True)


def csv_rows(path):
    with Path(path).open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def write_rows(path, rows):
    pd.DataFrame(rows).to_csv(path, index=False)


def ask(path):
    """The command's checks, without its fit."""
    return read_own_work(Path(path), read_bank(Path(path)))


def test_two_rounds_through_a_spreadsheet(semgraph, first, resave):
    with editing() as book:
        questions = book["questions"]
        questions.insert_cols(2)
        questions["B1"] = "length"
        for row in range(2, 8):
            questions[f"B{row}"] = f"=LEN(C{row})"
        add_column(questions, "mine", OWN)
        reverse_rows(questions)
        cells(questions, "text")["b"].comment = Comment("Too easy?", "Ann")
        cells(questions, "text")["b"].fill = PatternFill("solid", "FFFF0000")
        cells(questions, "note")["d"].value += " Ask Bo."
        questions.row_dimensions[3].hidden = True
        add_column(book["labels"], "hours", {"history": 3}, "label")
        cells(book["labels"], "description", "label")["history"].value = "Rome"
        add_column(book["duplicates"], "verdict", {"e": "drop"})
        plan = book.create_sheet("plan", 0)
        plan.append(["text", "label", "=COUNTA(questions!D2:D7)", "=questions!A2", "=labels!E3*2"])
        plan.add_chart(chart := BarChart())
        chart.add_data(Reference(plan, range_string="plan!C1:C1"))
    assert not semgraph("tag", resave("1.xlsx", "xlsx"), "--out", "2.xlsx").err
    with editing("2.xlsx") as book:
        cells(book["questions"], "label")["c"].value = "addition"
    assert not semgraph("tag 2.xlsx --out 3.xlsx").err
    book = openpyxl.load_workbook(last := resave("3.xlsx", "xlsx"), data_only=True)
    assert next(book["plan"].values) == ("text", "label", 5, "f", 6)
    assert len(book["plan"]._charts) == 1
    questions = book["questions"]
    assert list(column("3.xlsx", "mine").items()) == list(OWN.items())
    assert {key: cell.value for key, cell in cells(questions, "length").items()} == {
        key: len(cell.value) for key, cell in cells(questions, "text").items()
    }
    marked = cells(questions, "text")["b"]
    assert (marked.comment.text, marked.fill.fgColor.rgb) == ("Too easy?", "FFFF0000")
    assert column(last, "note")["d"].endswith("same text.\nAsk Bo.")
    assert not any(row.hidden for row in questions.row_dimensions.values())
    assert column(last, "hours", "labels", "label") == {"history": 3}
    assert column(last, "description", "labels", "label") == {"history": "Rome"}
    assert column(last, "verdict", "duplicates") == {"e": "drop"}
    assert column(last, "text")["c"] == "=3+4 is what?"
    written = openpyxl.load_workbook("3.xlsx")["questions"]
    formulas = {cell.column for row in written for cell in row if cell.data_type == "f"}
    assert formulas == {2}
    assert written.auto_filter.ref == "A1:O7"
    yellow = {key for key, cell in cells(written, "label").items() if cell.fill.fill_type}
    assert yellow == set(column("3.xlsx", "label_next"))
    spans = sorted((d.min, d.max) for d in written.column_dimensions.values())
    assert all(one[1] < other[0] for one, other in pairwise(spans))


def test_own_columns_through_csv_files(semgraph, first):
    with editing() as book:
        add_column(book["questions"], "mine", OWN)
        book["questions"]["N8"] = "a total"
        reverse_rows(book["questions"])
    assert "no place" not in semgraph("tag 1.xlsx --out 2.csv").err
    rows = csv_rows("2.csv")
    assert [row["mine"] for row in rows] == [
        *("7", "'007", "2026-03-04", "2.5", "'=not a formula", "TRUE", "a total")
    ]
    rows[0]["typed"], rows[1]["typed"], rows[2]["typed"] = "3/4/26", "=1+1", "-0.50"
    rows[3]["note"] = "Ask Bo."
    write_rows("2.csv", rows[::-1])
    semgraph("tag 2.csv --out 3.csv")
    assert [row["typed"] for row in csv_rows("3.csv")][:3] == ["3/4/26", "'=1+1", "-0.50"]
    semgraph("tag 3.csv --out 4.xlsx")
    assert column("4.xlsx", "mine") == {**OWN, None: "a total"}
    assert column("4.xlsx", "typed") == {"a": "3/4/26", "b": "=1+1", "c": -0.5}
    assert column("4.xlsx", "note")["d"].endswith("\nAsk Bo.")
    sheet = openpyxl.load_workbook("4.xlsx")["questions"]
    assert not [cell for row in sheet for cell in row if cell.data_type == "f"]
    assert "topic_words" not in next(sheet.values)


def test_a_csv_names_what_it_cannot_hold(semgraph, first):
    with editing() as book:
        book.create_sheet("plan").append(["week 1"])
        book["labels"]["B2"] = "Adding"
        add_column(book["duplicates"], "verdict", {"e": "drop"})
        book["questions"]["B2"].comment = Comment("Too easy?", "Ann")
    result = semgraph("tag 1.xlsx --out 2.csv")
    for left in ["['plan']", "sheet 'duplicates'", "comments", "descriptions"]:
        assert left in result.err
    assert result.out.endswith("--in-order\n")


def test_cells_around_the_table_and_in_rows_that_go(semgraph, first):
    with editing() as book:
        add_column(book["duplicates"], "checked", {"e": DUE})
        book["read me"]["A30"] = "Ann does the history."
        questions = book["questions"]
        questions["B6"] = "Name a Greek god."
        questions["P3"] = "no heading"
        questions.insert_rows(1)
        questions["A1"] = "Autumn"
        questions["P10"] = "=COUNTA(P3:P8)"
        del book["topics"]
        book.create_sheet("Topics").append(["my own"])
    assert "'earlier notes'" in semgraph("tag 1.xlsx --out 2.xlsx").err
    semgraph("tag 2.xlsx --out 3.xlsx")
    book = openpyxl.load_workbook("3.xlsx")
    assert list(book["earlier notes"].values)[1:] == [
        ("duplicates", "e: Who was Caesar?", "checked", DUE)
    ]
    assert list(book["read me"].values)[-1] == ("Ann does the history.",)
    assert [book["questions"][at].value for at in ("A1", "A2", "P4", "P10")] == [
        *("Autumn", "id", "no heading", "=COUNTA(P3:P8)")
    ]
    assert list(book["Topics"].values) == [("my own",)]
    assert sum(name.lower().startswith("topics") for name in book.sheetnames) == 2


def test_own_columns_with_names_that_a_bank_could_have(semgraph):
    Path("bank.csv").write_text("id,text,answer\na,Why?,So\nb,Who?,Me\n")
    semgraph("tag bank.csv --out 1.xlsx")
    own = {"tags": {"a": "x"}, "answer_2": {"a": "Thus"}, "Note": {"b": "hm"}, "position": {"b": 9}}
    with editing() as book:
        for heading, values in own.items():
            add_column(book["questions"], heading, values)
        book["questions"].add_table(Table(displayName="bank", ref="A1:Q3"))
        book["questions"].title = "mine"
    semgraph("tag 1.xlsx --out 2.xlsx --no-id")
    assert {name: list(column("2.xlsx", name, "mine").values()) for name in own} == {
        name: list(values.values()) for name, values in own.items()
    }
    assert column("2.xlsx", "answer", "mine") == {"0": "So", "1": "Me"}
    assert not column("2.xlsx", "label", "mine")
    assert openpyxl.load_workbook("2.xlsx")["mine"].auto_filter.ref is None  # Excel refuses two


def test_what_cannot_be_copied_is_named(semgraph, first):
    with ZipFile("1.xlsx", "a") as archive:
        archive.writestr("xl/drawings/drawing9.xml", "<wsDr><sp></sp></wsDr>")
    assert "shapes and text boxes" in semgraph("tag 1.xlsx").err


def test_an_untouched_workbook_with_carried_work_is_not_replaced(semgraph, first):
    with editing() as book:
        book.create_sheet("plan").append(["week 1"])
    for _ in range(2):
        assert not semgraph("tag 1.xlsx --out 2.xlsx").err
    assert "2-backup.xlsx" in semgraph("tag bank.csv --out 2.xlsx").err


def test_deleting_sheets_loses_nothing(semgraph):
    Path("bank.csv").write_text(BANK.replace("fall?,history", "fall?,history;Rome"))
    Path("names.csv").write_text(f"label,description\nhistory,{'Größe ' * 99}x\nmusic,\n", "utf-8")
    semgraph("tag bank.csv --out 1.xlsx --in-order --tag-separator ; --label-names names.csv")
    whole = read_bank(Path("1.xlsx"))
    others = openpyxl.load_workbook("1.xlsx").sheetnames[1:]
    for names in [*([name] for name in others), others]:
        with editing(shutil.copy("1.xlsx", "less.xlsx")) as book:
            reverse_rows(book["questions"])
            for name in names:
                del book[name]
        bank = read_bank(Path("less.xlsx"))
        assert (bank.labels, bank.label_texts) == (whole.labels, whole.label_texts)
        assert (bank.tag_separator, bank.order) == (";", whole.order)
    semgraph("tag less.xlsx --out 2.xlsx")
    assert openpyxl.load_workbook("2.xlsx").sheetnames[1:] == others
    assert read_bank(Path("2.xlsx")).label_texts == whole.label_texts
    with editing() as book:
        del book["questions"]
    assert "lost its sheet 'questions'" in semgraph("tag 1.xlsx", status=1).err


def test_a_syllabus_may_be_given_again(semgraph):
    names, path = Path("names.csv"), Path("1.xlsx")
    names.write_text("label,description\nart,Paint\nlaw,Courts\nmusic,Songs\nhistory,\n")
    semgraph("tag bank.csv --out 1.xlsx --label-names names.csv")
    with editing() as book:
        described = cells(book["labels"], "description", "label")
        described["history"].value, described["music"].value = "Rome", "Scales"
        book["labels"].append(["sport"])
    texts = {
        "art": "Paint",
        "law": "Courts",
        "music": "Scales",
        "history": "Rome",
        "sport": "sport",
    }
    assert not semgraph("tag 1.xlsx --out 2.xlsx --label-names names.csv").err
    assert read_bank(Path("2.xlsx")).label_texts == texts
    names.write_text("Art\nlaw\n")
    with pytest.warns(DataWarning, match="merged"):
        assert "Paint" in read_bank(path, label_names=names).label_texts.values()
    names.write_text("label,description\nart,Statues\nmusic,Opera\n")
    with pytest.warns(DataWarning, match=r"describe \['music'\] differently"):
        assert read_bank(path, label_names=names).label_texts == texts | {"art": "Statues"}


def test_a_label_typed_over_another_on_the_list_is_kept(first):
    with editing() as book:
        book["labels"]["A3"] = "Antiquity"
    with pytest.warns(DataWarning, match="To rename a label"):
        assert read_bank(Path("1.xlsx")).label_texts == {"Antiquity": "Antiquity"}


def test_a_label_in_a_column_that_is_worked_out(semgraph, first):
    places = [
        *(("questions", name, "d") for name in ("suggested", "suggested_2", "suggested_3")),
        *(("questions", name, "d") for name in ("confidence", "label_next", "topic_number")),
        ("duplicates", "label", "d"),
        ("questions", "suggested", "b"),
    ]
    for sheet, heading, key in places:
        with editing(shutil.copy("1.xlsx", "typed.xlsx")) as book:
            (cell := cells(book[sheet], heading)[key]).value = "biography"
        with pytest.raises(ValueError, match=f"Row {cell.row} .*'biography' under '{heading}'"):
            ask("typed.xlsx")
    with editing() as book:
        reverse_rows(book["questions"])
        cells(book["questions"], "suggested")["d"].value = "1. Sums"
        cells(book["questions"], "note")["c"].value = "History"
    message = semgraph("tag 1.xlsx", status=1).err
    assert "Row 4 has '1. Sums' under 'suggested', row 5 has 'History' under 'note'" in message
    assert "under 'label'" in message
    with editing() as book:  # the two ways out
        cells(book["questions"], "label")["d"].value = "1. Sums"
        cells(book["questions"], "note")["c"].value = None
    ask("1.xlsx")


def test_a_label_under_suggested_in_a_csv(semgraph):
    semgraph("tag bank.csv --out 1.csv")
    rows = csv_rows("1.csv")[::-1]
    rows[2]["suggested"] = "1. Sums"
    write_rows("1.csv", rows)
    assert "Row 4 has '1. Sums' under 'suggested'" in semgraph("tag 1.csv", status=1).err
    assert "6 labelled" in semgraph("tag 1.csv --label suggested").out


def test_ordinary_edits_are_not_taken_for_typed_labels(first):
    with editing() as book:
        questions = book["questions"]
        for row in questions.iter_rows(min_row=2):
            for cell in row:  # Find and Replace
                cell.value = "Rome" if cell.value == "history" else cell.value
        ids = cells(questions, "id")
        ids["a"].value, ids["b"].value = "b", "a"
        questions["B4"], questions["E5"] = "Add 3 and 4.", None
        questions.append(["g", "A new question?"])
    assert ask("1.xlsx").notes.empty


@pytest.mark.parametrize("name", ["labels.xlsx", "tags.xlsx", "labels.csv", "tags.csv"])
def test_files_of_release_0_3_have_no_work_until_some_is_typed(name):
    old = Path(shutil.copy(FIXTURES / f"workbook-1-{name}", "."))
    assert ask(old).notes.empty
    if old.suffix == ".csv":
        rows = csv_rows(old)
        rows[-1]["suggested"] = rows[-1]["suggested_2"]
        write_rows(old, rows)
    else:
        with editing(old) as book:
            book["questions"]["D31"] = "astronomy"
    with pytest.raises(ValueError, match=r"Row 31 has .* under 'suggested'\."):
        ask(old)


def test_our_notes_are_not_taken_for_a_persons(first):
    ours = "Suspect label: other questions point to 1. Sums. Duplicate: group 1, same text."
    with editing() as book:
        notes = cells(book["questions"], "note")
        notes["a"].value, notes["b"].value = ours, "No. Suspect label: other questions point to x."
        notes["e"].value = "Suspect label: other questions point to 1. Sums. It is not. Really."
    assert ask("1.xlsx").notes.to_dict() == {1: "No.", 4: "It is not. Really."}


def test_a_csv_suggests_what_the_workbook_does(semgraph, first):
    semgraph("tag bank.csv --out 1.csv --in-order")
    confidence = sorted(column("1.xlsx", "confidence").values())
    least = (confidence[0] + confidence[-1]) / 2
    expected = confident_suggestions(Path("1.xlsx"), least)
    assert 0 < len(expected) < 6
    assert confident_suggestions(Path("1.csv"), least) == expected
    table = pd.read_excel("1.xlsx")
    table.to_csv("commas.csv", sep=";", decimal=",", index=False, encoding="utf-16")
    table["confidence"] = table["confidence"].map("{:.1%}".format).str.replace("%", "\xa0%")
    table.to_csv("shown.csv", index=False)
    for name in ["commas.csv", "shown.csv"]:
        assert confident_suggestions(Path(name), least) == expected
    assert confident_suggestions(Path("bank.csv"), 0) == {}


def test_a_csv_is_told_its_separator():
    path = Path("tags.csv")
    path.write_text("id,text,label,suggested,confidence,label_next\na,Why?,,x;y,1,\nb,Who?,,x,1,\n")
    assert confident_suggestions(path, 1, tag_separator=";") == {"a": ("x", "y"), "b": ("x",)}
    with pytest.warns(DataWarning, match="not used.*tag_separator=';'"):
        assert confident_suggestions(path, 1) == {}


def test_a_workbook_that_is_too_large_for_another_round(semgraph, monkeypatch):
    monkeypatch.setattr("semgraph.io.questions._tag_sheet.MAX_TAGS", 100)
    assert "write a .csv file" in semgraph("tag bank.csv").err
