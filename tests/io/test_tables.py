"""A table as people save it gives what the clean one gives."""

import csv
import re
import warnings
from datetime import date, datetime, time, timedelta
from io import BytesIO, StringIO

import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from openpyxl import load_workbook

from semgraph import DataWarning
from semgraph.io import read_attempts, read_questions
from semgraph.io.tables._delimited import open_text

pytestmark = pytest.mark.filterwarnings("error::semgraph.DataWarning")

BANK = [
    ["id", "text", "label"],
    ["007", "NA", "None"],
    ["7", "=1+1", "Größe"],
    ["1e3", 'Say "hi", then; stop\nhere.', ""],
    ["x", "What is 1,5 × 2?", "NA"],
]
LOG = [
    ["student", "activity", "score", "timestamp", "seconds"],
    ["007", "NA", "1", "2026-03-01 10:00:00", "2.5"],
    ["7", "q2", "0.5", "2026-03-01 10:01:00", ""],
    ["José", "q2", "0", "2026-03-02 09:00:00", "30"],
]
WIDE = [["Student", "Q1", "Q2"], ["007", "1", "0.5"], ["José", "", "0"], ["NA", "0", "1"]]


def written(rows, separator=",", **options):
    text = StringIO()
    csv.writer(text, delimiter=separator, **{"lineterminator": "\n", **options}).writerows(rows)
    return text.getvalue()


def with_decimal_commas(rows):
    return [[c.replace(".", ",") if c[:1].isdigit() else c for c in row] for row in rows]


SAVED = {
    "semicolons": lambda rows: written(with_decimal_commas(rows), ";"),
    "quoted decimal commas": lambda rows: written(with_decimal_commas(rows)),
    "tabs": lambda rows: written(rows, "\t"),
    "bars": lambda rows: written(rows, "|"),
    "all quoted": lambda rows: written(rows, quoting=csv.QUOTE_ALL),
    "crlf": lambda rows: written(rows).replace("\n", "\r\n"),
    "cr": lambda rows: written(rows).replace("\n", "\r"),
    "no last line end": lambda rows: written(rows).rstrip("\n"),
    "sep line": lambda rows: "sep=;\n" + written(rows, ";"),
    "title": lambda rows: "Week 3\n\n" + written(rows),
    "padded title": lambda rows: written([["Week 3", "", ""], ["", "", ""], *rows], ";"),
    "notes": lambda rows: written([["Date", "2 May"], ["Course", "Maths"], [], *rows]),
    "empty rows": lambda rows: written([[], *rows[:2], [], [" ", ""], *rows[2:], [], [""] * 3]),
    "empty columns": lambda rows: written([["", *row, ""] for row in rows]),
    "trailing separators": lambda rows: written([rows[0], *([*row, ""] for row in rows[1:])]),
    "padded cells": lambda rows: written([[f" {c}\u00a0" for c in row] for row in rows]),
    "header case": lambda rows: written([[name.upper() for name in rows[0]], *rows[1:]]),
}
TABLES = pytest.mark.parametrize(
    ("read", "rows"),
    [(read_questions, BANK), (read_attempts, LOG), (read_attempts, WIDE)],
    ids=["bank", "long", "wide"],
)


def test_ids_and_texts_come_through_unchanged(file):
    bank = read_questions(file.text(written(BANK)))
    assert bank.reset_index().fillna("").to_numpy().tolist() == BANK[1:]
    log = read_attempts(file.text(written(LOG)))
    assert log[["student", "activity"]].to_numpy().tolist() == [row[:2] for row in LOG[1:]]


@TABLES
@pytest.mark.parametrize("form", SAVED)
def test_saved_forms(file, read, rows, form):
    clean = read(file.text(written(rows)))
    pd.testing.assert_frame_equal(read(file.text(SAVED[form](rows))), clean)


@TABLES
def test_encodings_and_containers(file, read, rows, tmp_path):
    text = written(rows)
    clean = read(file.text(text))
    (tmp_path / "misnamed.xlsx").write_text(text, "utf-8-sig")
    for source in [
        tmp_path / "misnamed.xlsx",
        file.text(text, "utf-16"),
        file.zip({"export/table.txt": text, "__MACOSX/._table.txt": "x"}),
        file.workbook(cover=[["Made on", "Monday"]], data=[["Week 3"], [], *rows]),
    ]:
        pd.testing.assert_frame_equal(read(source), clean)
    with pytest.raises(ValueError, match=r"line [34] is not in utf-8.* encoding='cp1252'"):
        read(file.text(text, "cp1252"))
    pd.testing.assert_frame_equal(read(file.text(text, "cp1252"), encoding="cp1252"), clean)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16-le", "utf-16-be", "utf-32-le"])
@pytest.mark.parametrize("named", [None, "cp1252"])
def test_a_byte_order_mark_decides(file, encoding, named):
    bank = read_questions(file.text("\ufefftext\n" + "Где?", encoding), encoding=named)
    assert bank["text"].tolist() == ["Где?"]


@pytest.mark.parametrize(
    ("encoding", "named"),
    [("cp1251", None), ("shift_jis", None), ("utf-16-le", None), ("cp1251", "utf-8")],
)
def test_no_encoding_is_guessed(file, encoding, named):
    with pytest.raises(ValueError, match="encoding="):
        read_questions(file.text("text\n" + "Где?", encoding), encoding=named)


def test_xml_that_was_saved_in_another_encoding_than_it_declares(file):
    def read(declared, **options):
        question = '<question type="essay"><questiontext><text>Größe</text></questiontext>'
        xml = f'<?xml version="1.0" encoding="{declared}"?><quiz>{question}</question></quiz>'
        return read_questions(file.text(xml), **options)["text"].tolist()

    with pytest.raises(ValueError, match="encoding='utf-8'"):
        read("ISO-8859-1")
    assert read("ISO-8859-1", encoding="utf-8") == read("utf-16") == ["Größe"]


@pytest.mark.parametrize("separator", ",;\t|")
@pytest.mark.parametrize("title", ["", "Maths, week 3\nSet 2, room 4; Monday\n\n"])
def test_the_separator_of_a_header_without_a_known_name(file, separator, title):
    rows = [["Who", "Sums, short", "Shapes"], ["Doe, J", "0,5", "1"], ["Roe, K", "1", "0,5"]]
    table = open_text(title + written(rows, separator), set(), None)
    assert table.separator == separator


@pytest.mark.parametrize("separator", ";\t")
def test_texts_with_more_commas_than_separators(file, separator):
    texts = [f"Add {n}, 2, 3, and 4" for n in range(20)]
    table = written([["Question", "Area"], *([text, "Sums"] for text in texts)], separator)
    assert read_questions(file.text(table))["text"].tolist() == texts


@pytest.mark.parametrize("activity", ["q", '"a;b"', '"a\nb"', '5" nail'])
def test_a_file_that_is_read_in_blocks(file, monkeypatch, activity):
    rows = [f"007;{activity};1;1,125"] * 60 + ["", "s;q;TRUE;NA", "s;q;0;2,5"]
    text = "\n".join(["student;activity;score;seconds", *rows])
    whole = read_attempts(file.text(text))
    assert whole["seconds"].fillna(0).tolist() == [1.125] * 60 + [0, 2.5]
    monkeypatch.setattr("semgraph.io.tables._delimited._BLOCK", 200)
    pd.testing.assert_frame_equal(read_attempts(file.text(text)), whole)
    with pytest.raises(ValueError, match="Row 65 has more cells"):
        read_attempts(file.text(text + "\na;b;c;d;e;f;g"))


def test_a_title_that_is_wider_than_the_table(file):
    bank = read_questions(file.text("Maths, week 3, list A\ntext,label\nWhy?,Sets\n"))
    assert bank.to_numpy().tolist() == [["Why?", "Sets"]]


def test_a_named_encoding(file):
    bank = read_questions(file.text("text\n" + "Где?", "cp1251"), encoding="cp1251")
    assert bank["text"].tolist() == ["Где?"]


def test_typed_cells_of_a_workbook(file):
    rows = [
        ["student", "activity", "score", "timestamp", "duration"],
        [7.0, "007", True, datetime(2026, 3, 2, 10, 30), timedelta(minutes=2)],
    ]
    row = read_attempts(file.workbook(log=rows)).iloc[0].tolist()
    assert row == ["7", "007", 1, pd.Timestamp("2026-03-02 10:30", tz="UTC"), 120]


def test_a_date_and_a_time_in_two_columns_of_a_workbook(file):
    rows = [["user", "item", "score", "date", "time"], ["s", "q", 1, date(2026, 3, 2), time(9, 5)]]
    stamp = read_attempts(file.workbook(log=rows))["timestamp"][0]
    assert stamp == pd.Timestamp("2026-03-02 09:05", tz="UTC")


def test_a_formula_gives_its_stored_result(file):
    book = file.workbook(bank=[["text"], ["=6*7"]])
    book = file.edited(book, lambda xml: re.sub("</f><v ?/?>(</v>)?", "</f><v>42</v>", xml))
    assert read_questions(book)["text"].tolist() == ["42"]


def test_choosing_a_sheet(file):
    sheets = {"one": [["text"], ["first"]], "two": [["text"], ["second"]]}
    with pytest.warns(DataWarning, match=r"'one' was read, but \['two'\]"):
        assert read_questions(file.workbook(**sheets))["text"].tolist() == ["first"]
    assert read_questions(file.workbook(**sheets), sheet="two")["text"].tolist() == ["second"]
    with pytest.raises(
        ValueError, match=r"sheet='three' is not one of the sheets \['one', 'two'\]"
    ):
        read_questions(file.workbook(**sheets), sheet="three")


def test_quotes_and_commas_in_files_without_quoting(file):
    texts = ['"Hola" means what?', "Red, green, or blue?", '"Open', "Last"]
    assert read_questions(file.text("\n".join(["text", *texts])))["text"].tolist() == texts
    tabbed = "\n".join(f"{text}\tlabel" for text in ["text", *texts])
    assert read_questions(file.text(tabbed))["text"].tolist() == texts


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "empty"),
        (",,\n,,\n", "only empty cells"),
        ("text,label\n", "no rows"),
        ("text,label\na,b\nRed, or blue?,c\n", "Row 3 has more cells"),
        ("text,label\n" + "a,b\n" * 60 + "c,d,e,f,g\n", "Row 62 has more cells"),
        ('text,label\n"Open,a\nNext,b\n"Third",c\n', "line 2, the quotes"),
        ("text,label\na\0b,c\n", "zero bytes"),
        ("text,Text\na,b\n", "could each be the text"),
        ("Wording,label\na,b\n", r"Pass text= with one of its columns: \['Wording', 'label'\]"),
        ("id,text\n1,a\n2,b\n1,c\n", r"the id '1' in rows \[2, 4\]"),
    ],
)
def test_errors_name_the_cause(file, text, message):
    with pytest.raises(ValueError, match=message):
        read_questions(file.text(text))


CELL = st.text(st.sampled_from(list("ab01 ,;\t|\"'\n\\{}=<é字")), max_size=12).map(str.strip)


@settings(derandomize=True, deadline=None, max_examples=150)
@given(
    st.lists(st.tuples(CELL.filter(bool), CELL), min_size=1, max_size=6),
    st.sampled_from(",;\t"),
    st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
)
def test_any_cells_come_back(file, rows, separator, quoting):
    text = written([("text", "label"), *rows], separator, quoting=quoting)
    bank = read_questions(file.text(text), merge_labels=False)
    assert list(bank.fillna("").itertuples(index=False, name=None)) == rows


PIECES = ["text", "student", "activity", "score", "Q1", "1", "0,5", "-", "Total", "1: a", "x/2"]
PIECES += [",", ",", ";", "\t", "\n", "\n", '"', " ", "{", "}", "2026-01-02 10:00"]


@pytest.mark.parametrize("read", [read_questions, read_attempts])
@settings(derandomize=True, deadline=None, max_examples=200)
@given(
    st.sampled_from(
        ["", "id,text\n", "student,activity,score,time\n", "name,Q1,Q2\n", "id,1: a,2\n"]
    ),
    st.lists(st.sampled_from(PIECES), max_size=25).map("".join),
)
def test_any_text_is_read_or_refused_in_words(file, read, header, body):
    message = None
    try:
        with warnings.catch_warnings(action="ignore", category=DataWarning):
            assert len(read(file.text(header + body)))
    except ValueError as error:
        message = str(error)
    assert message is None or message.endswith(".")  # ours are sentences, and pandas' are not


def test_a_formula_that_gives_nothing_and_a_failed_lookup_are_no_labels(file):
    book = file.workbook(bank=[["text", "label"], ["a", '=IF(1,"")'], ["b", "#N/A"], ["c", "Sets"]])
    book = file.edited(book, lambda xml: xml.replace('<c r="B2"', '<c r="B2" t="str"'))
    assert read_questions(book)["label"].fillna("").tolist() == ["", "", "Sets"]


@pytest.mark.parametrize(("shown", "score"), [("0%", 4), ("0.0%", 4), ('0.0"%"', 0.8)])
def test_a_percentage_in_a_workbook_is_the_csvs(file, shown, score):
    book, data = (
        load_workbook(file.workbook(quiz=[["id", "Q1 /5", "Q2 /5"], ["a", 0.8, 1]])),
        BytesIO(),
    )
    book.active["B2"].number_format = shown
    book.save(data)
    assert read_attempts(BytesIO(data.getvalue()))["score"].tolist() == [score, 1]


def test_a_sheet_for_each_class_is_not_lost_in_silence(file):
    with pytest.warns(DataWarning, match=r"Only the sheet 'A' was read, but \['B'\]"):
        read_attempts(file.workbook(A=WIDE, B=WIDE, notes=[["Made on", "Monday"], ["by", "me"]]))
