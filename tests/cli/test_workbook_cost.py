"""The short cuts by which a large workbook is read and saved change nothing in it."""

from datetime import datetime
from io import BytesIO
from pathlib import Path
from unittest.mock import patch
from xml.etree.ElementTree import canonicalize
from zipfile import ZipFile

import openpyxl
from openpyxl.cell.rich_text import CellRichText, TextBlock
from openpyxl.cell.text import InlineFont
from openpyxl.comments import Comment
from openpyxl.styles import Font

from semgraph.io.tables._excel import Workbook
from semgraph.tagging import confident_suggestions, read_bank, read_own_work
from semgraph.tagging._saving import _NO_TRIANGLES, save_workbook

FIXTURE = Path(__file__).parents[1] / "fixtures" / "workbook-1-labels.xlsx"


def mixed_workbook():
    book = openpyxl.Workbook()
    sheet, rich = book.active, CellRichText("a", TextBlock(InlineFont(b=True), "b"))
    texts = ['<row r="1"> & </sheetData>', "two\nlines", " edge ", "", "é😀", "=A1", "#N/A", rich]
    for value in [*texts, 7, -2.5, 1e-30, float("nan"), True, datetime(2026, 3, 4), *"abcde"]:
        sheet.append(["plain", value, None, 1])
    sheet["B1"].font = sheet["B9"].font = Font(italic=True)
    sheet["B15"].comment, sheet["B16"].hyperlink = Comment("Why?", "Ann"), "#Sheet!A1"
    sheet.row_dimensions[17].height = sheet.row_dimensions[40].height = 30
    sheet.merge_cells("B18:C18")
    book.create_sheet("empty")
    book.create_sheet("only plain").append([1, "a"])
    return book


def test_sheets_are_saved_as_openpyxl_saves_them():
    mixed_workbook().save(expected := BytesIO())
    with ZipFile(BytesIO(save_workbook(mixed_workbook()))) as ours, ZipFile(expected) as theirs:
        assert ours.namelist() == theirs.namelist()
        for name in filter(lambda name: name.startswith("xl/"), ours.namelist()):
            xml = ours.read(name).decode().replace(_NO_TRIANGLES, "")
            assert canonicalize(xml) == canonicalize(theirs.read(name).decode())


def test_an_empty_cell_keeps_its_style():
    book = openpyxl.Workbook()
    book.active["B2"].font = Font(italic=True)
    assert openpyxl.load_workbook(BytesIO(save_workbook(book))).active["B2"].font.i


def test_a_workbook_is_opened_once_until_it_changes(tmp_path):
    book = openpyxl.load_workbook(FIXTURE)
    book.create_sheet("plan").append(["that no other test holds"])
    book.save(path := tmp_path / "tags.xlsx")
    with patch("semgraph.io.questions._tag_sheet.Workbook", wraps=Workbook) as opened:
        bank = read_bank(path)
        read_own_work(path, bank)
        assert confident_suggestions(path, 0)
        assert read_bank(path).labels == bank.labels
        assert opened.call_count == 1
        headings = [cell.value for cell in book["questions"][1]]
        book["questions"].cell(2, headings.index("label") + 1, "new")
        book.save(path)
        assert read_bank(path).labels == ["new", *bank.labels[1:]]
