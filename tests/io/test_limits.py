"""Files past the stated limits, and files that are damaged, are refused in words."""

import subprocess
import sys
import tracemalloc
from io import BytesIO, StringIO
from zipfile import ZIP_BZIP2, ZIP_DEFLATED, ZipFile

import pytest

from semgraph.io import _files, _xml, read_attempts, read_questions

READERS = pytest.mark.parametrize("read", [read_questions, read_attempts])
QUESTION = "<question><questiontext><text>{}</text></questiontext></question>"


def peak_of_refusal(read, source, message):
    tracemalloc.start()
    try:
        with pytest.raises(ValueError, match=message):
            read(source)
        return tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


@READERS
def test_a_large_file_is_refused_unread(read, tmp_path):
    with (tmp_path / "large").open("wb") as large:
        large.truncate(_files.MAX_FILE_BYTES + 1)
    assert peak_of_refusal(read, tmp_path / "large", "the limit is 536,870,912") < 2**20


def test_a_long_stream(monkeypatch):
    monkeypatch.setattr(_files, "MAX_FILE_BYTES", 10)
    with pytest.raises(ValueError, match="the limit is 10"):
        read_questions(BytesIO(b"text\nA long question"))


@pytest.fixture(scope="module")
def swollen():
    data = BytesIO()
    with ZipFile(data, "w", ZIP_DEFLATED, compresslevel=1) as archive:
        archive.writestr("[Content_Types].xml", "<Types/>")
        with archive.open("xl/sharedStrings.xml", "w") as member:
            for _ in range(_files.MAX_UNPACKED_BYTES // 2**20 + 1):
                member.write(b" " * 2**20)
    return data.getvalue()


@READERS
def test_an_archive_that_unpacks_too_far(read, swollen):
    assert peak_of_refusal(read, BytesIO(swollen), "bytes when unpacked") < 2**24


def test_an_archive_that_understates_its_size(swollen):
    size = swollen.rindex(b"PK\x01\x02") + 24
    understated = swollen[:size] + (100).to_bytes(4, "little") + swollen[size + 4 :]
    assert peak_of_refusal(read_questions, BytesIO(understated), "archive is damaged") < 2**24


def test_too_many_members_or_tags(file, monkeypatch):
    members = {f"{i}.xml": f"<quiz>{QUESTION.format(i)}</quiz>" for i in range(5)}
    monkeypatch.setattr("semgraph.io.questions._package.MAX_TAGS", 30)
    with pytest.raises(ValueError, match="32 XML tags"):
        read_questions(file.zip(members))
    monkeypatch.setattr(_files, "MAX_MEMBERS", 4)
    with pytest.raises(ValueError, match="5 files inside it"):
        read_questions(file.zip(members))


def test_nesting_up_to_the_limit(file):
    def nested(depth):
        body = "<div>" * (depth - 2) + "Why?" + "</div>" * (depth - 2)
        return file.text(f"<assessmentItem><itemBody>{body}</itemBody></assessmentItem>")

    assert read_questions(nested(_xml.MAX_DEPTH))["text"].tolist() == ["Why?"]
    for depth in [_xml.MAX_DEPTH + 1, 100_000]:
        with pytest.raises(ValueError, match="nested more than 200 deep"):
            read_questions(nested(depth))


def test_deep_html_inside_xml(file):
    with pytest.raises(ValueError, match="HTML tags in one text"):
        read_questions(file.text(f"<quiz>{QUESTION.format('&lt;div>' * 50_000)}</quiz>"))


def test_entities_are_never_expanded_or_fetched(file, tmp_path):
    (other := tmp_path / "other.dtd").write_text('<!ENTITY word "from another file">')
    quiz = f"<quiz>{QUESTION.format('&word;')}</quiz>"
    for declaration in ['word "text"', f'word SYSTEM "{other.as_uri()}"', '% word "text"']:
        doctype = f"<!DOCTYPE quiz [<!ENTITY {declaration}>]>"
        book = file.edited(file.workbook(bank=[["text"], ["a"]]), doctype.__add__)
        for source in [file.text(doctype + quiz), book]:
            with pytest.raises(ValueError, match="never expanded"):
                read_questions(source)
    bank = read_questions(file.text(f'<!DOCTYPE quiz SYSTEM "{other.as_uri()}">{quiz}'))
    assert bank["text"].tolist() == ["&word;"]


def test_tables_that_are_mostly_empty_cells(file):
    with pytest.raises(ValueError, match="20,001 columns"):
        read_questions(file.text("text" + ",a" * 30_000))
    with pytest.raises(ValueError, match="cells or more"):
        read_questions(file.text("text,label" + ",a" * 10_000 + "\nb,c" * 30_000))
    book = file.workbook(bank=[["text"], ["a"]])
    far = file.edited(book, lambda xml: xml.replace('<row r="2"', '<row r="99999999999"'))
    with pytest.raises(ValueError, match="rows in a sheet"):
        read_questions(far)


@READERS
def test_files_of_other_kinds(read, file):
    table = file.zip({"table.csv": "text\na"}).getvalue()
    for source, message in [
        (BytesIO(table[:-30]), "archive is damaged"),
        (file.zip({"inner.zip": table}), "holds another archive"),
        (file.zip({"table.csv": "text\na"}, ZIP_BZIP2), "unusual compression"),
        (file.zip({"mimetype": "", "content.xml": ""}), "OpenDocument"),
        (file.zip({"[Content_Types].xml": "<Types/>", "word/document.xml": ""}), "not a workbook"),
        (
            file.edited(file.workbook(bank=[["text"], ["a"]]), lambda xml: xml[:-40]),
            "not a workbook",
        ),
        (BytesIO(b"\xd0\xcf\x11\xe0" + bytes(100)), r"\.xls workbook"),
        (BytesIO(b"\x89PNG\r\n\x1a\n" + bytes(100)), "not text"),
    ]:
        with pytest.raises(ValueError, match=message):
            read(source)
    with pytest.raises(TypeError, match="opened with 'rb'"):
        read(StringIO("text\na"))


FORMS = {
    "aiken": "{}\nA. x\nB. y\nANSWER: A\n",
    "anki": "#html:true\n{}\tx\n",
    "blackboard": "ESS\t{}\n",
    "json": '{{"text": "{}"}}\n',
    "qti3": "<qti-assessment-item><qti-item-body>{}</qti-item-body></qti-assessment-item>",
}


@pytest.mark.parametrize("form", FORMS.values(), ids=FORMS)
def test_every_format_is_within_the_limits_on_size(file, monkeypatch, form):
    content = form.format("a" * 200_000)  # longer than a cell of the csv module
    assert read_questions(file.text(content))["text"].str.len().tolist() == [200_000]
    monkeypatch.setattr(_files, "MAX_UNPACKED_BYTES", 1000)
    with pytest.raises(ValueError, match="bytes when unpacked"):
        read_questions(file.zip({"bank": content}))
    monkeypatch.setattr(_files, "MAX_FILE_BYTES", 1000)
    with pytest.raises(ValueError, match="the limit is 1,000"):
        read_questions(file.text(content))


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (FORMS["anki"].format("<b>" * 30_000), "HTML tags in one text"),
        (FORMS["blackboard"].format("<b>" * 30_000), "HTML tags in one text"),
        (FORMS["aiken"].format(f"«math»{'«mrow»' * 30_000}«/math»"), "HTML tags in one text"),
        (FORMS["qti3"].format("<p>" * 300 + "</p>" * 300), "nested more than 200 deep"),
        (FORMS["anki"].format("a\t" * 30_000), "columns or more"),
        (FORMS["blackboard"].format("a\t" * 30_000), "columns or more"),
        (FORMS["anki"].format("a\t" * 10_000) + "a\n" * 30_000, "cells or more"),
        (FORMS["blackboard"].format("a\t" * 10_000) + "OP\ta\n" * 30_000, "cells or more"),
        ("".join(f'{{"key {i}": 1}}\n' for i in range(30_000)), "columns or more"),
        ("".join(f'{{"key {i % 10_000}": 1}}\n' for i in range(30_000)), "cells or more"),
        ('{"text": ' + "[" * 200_000, "nested too deep"),
    ],
    ids=lambda value: value[:20],
)
def test_every_format_is_within_the_limits_on_parts(file, content, message):
    assert peak_of_refusal(read_questions, file.text(content), message) < 2**26


def test_a_course_may_hold_large_slides(file, monkeypatch):
    monkeypatch.setattr(_files, "MAX_UNPACKED_BYTES", 1000)
    members = {"bank.xml": f"<quiz>{QUESTION.format('Why?')}</quiz>", "week 1.pptx": "x" * 2000}
    assert len(read_questions(file.zip(members))) == 1


def test_the_readers_do_not_import_torch():
    code = "import sys, semgraph.io; print('torch' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "False"
