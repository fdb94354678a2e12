"""A bank written again has its new labels, and nothing else of it changes."""

import csv
import json
import re
import warnings
from io import BytesIO, StringIO
from xml.etree import ElementTree
from zipfile import ZipFile

import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from openpyxl import Workbook, load_workbook
from openpyxl.chart import BarChart, Reference

from semgraph import DataWarning
from semgraph.io import find_copies, read_questions, write_questions

pytestmark = pytest.mark.filterwarnings("ignore::semgraph.DataWarning")

IDS = [f"q{n}" for n in range(5)]
TEXTS = ["Où est x?", 'Say "a, b"', "Is 2 < 3?", "😀 Why?", "How;\nand when?"]


def moodle_question(name, text, more="", key="yes"):
    return f"""
  <!-- question: {name} -->
  <question type="multichoice" plugin='a>b'>
    <name><text>{name}</text></name>
    <questiontext format="plain_text"><text><![CDATA[{text}]]></text></questiontext>
    <answer fraction="100"><text>{key}</text></answer><answer fraction="0"><text>maybe</text></answer>
    <unknown><question>kept</question></unknown>{more}
  </question>"""  # noqa: E501


def moodle_category(path):
    return f'\n  <question type="category"><category><text>{path}</text></category></question>'


def moodle_xml():
    more = ["", "<tags/>", "<tags><tag><text>old</text></tag></tags>", "", ""]
    parts = list(map(moodle_question, IDS, TEXTS, more))
    parts.insert(4, moodle_category("$course$/top/Default for Maths/Sets"))
    parts.insert(2, moodle_category("$course$/top/Default for Maths"))
    return f'<?xml version="1.0" encoding="UTF-8"?>\n<quiz>{"".join(parts)}\n</quiz>\n'.encode()


def gift():
    parts = [
        f"// about {key} [tag:old]\n::{key}::{text} {{=a #Good ~b}}\n\n"
        for key, text in zip(IDS, TEXTS, strict=True)
    ]
    parts.insert(4, "$CATEGORY: $course$/Sets\n")
    return ("\ufeff" + "".join(parts).rstrip()).replace("\n", "\r\n").encode()


def qti_item(key, text):
    return (
        f'<item ident="{key}"><presentation><material><mattext><![CDATA[{text}]]></mattext>'
        '</material></presentation><itemfeedback ident="f">Well done</itemfeedback></item>'
    )


def qti():
    items = "\n".join(map(qti_item, IDS, TEXTS))
    quiz = (
        f'<assessment title="Week 1"><section ident="root_section">{items}</section></assessment>'
    )
    return f'<questestinterop xmlns="urn:qti">{quiz}</questestinterop>'.encode()


def zipped(members):
    with ZipFile(data := BytesIO(), "w") as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return data.getvalue()


def canvas_course():
    field = "<fieldlabel>bank_title</fieldlabel><fieldentry>Sets</fieldentry>"
    about = f"<qtimetadata><qtimetadatafield>{field}</qtimetadatafield></qtimetadata>"
    bank = f'<objectbank ident="sets">{about}{qti_item(IDS[4], TEXTS[4])}</objectbank>'
    manifest = """<manifest><resources>
      <resource identifier="w" type="imsqti_xmlv1p2"><file href="w/w.xml"/></resource>
      <resource identifier="m" href="w/assessment_meta.xml"/>
      <resource identifier="p" href="a.png"><dependency identifierref="w"/></resource>
    </resources></manifest>"""
    members = {"imsmanifest.xml": manifest, "w/w.xml": qti(), "w/assessment_meta.xml": "<quiz/>"}
    banks = {"sets.xml.qti": f"<questestinterop>{bank}</questestinterop>"}
    return zipped(members | banks | {"a.png": b"\x89PNG"})


ROWS = [
    ["ID", "Topic", "Question", "Hint"],
    *zip(IDS, ["", "", "", "", "Sets"], TEXTS, "abcde", strict=True),
]


def delimited(rows=ROWS, **dialect):
    csv.writer(text := StringIO(), **dialect).writerows(rows)
    return text.getvalue()


def workbook(rows=ROWS, edit=lambda sheet: None):
    book = Workbook()
    for row in rows:
        book.active.append([cell or None for cell in row])
    edit(book.active)
    book.save(data := BytesIO())
    return data.getvalue()


RECORDS = [dict(zip(ROWS[0], row, strict=True)) for row in ROWS[1:]]
WITHOUT_TOPICS = [[key, text] for key, _, text, _ in ROWS]
BANKS = {
    "Moodle XML": moodle_xml(),
    "zipped Moodle XML": zipped({"bank.xml": moodle_xml()}),
    "GIFT": gift(),
    "CSV": delimited().encode(),
    "titled CSV": f"My bank\n\n{delimited(WITHOUT_TOPICS, delimiter=';')}\n".encode("utf-16"),
    "workbook": workbook(),
    "workbook without labels": workbook([["My bank"], [], *WITHOUT_TOPICS]),
    "JSON": json.dumps({"title": "Mine", "questions": RECORDS}, indent=1).encode(),
    "JSON lines": "\n".join(map(json.dumps, RECORDS)).encode(),
    "QTI": qti(),
    "Canvas course": canvas_course(),
}
PIECES = [*"/\\<>&'\":;,{}=~#[]`$%+-é語😀 a7", "//", "]]>", "&lt;", "\\n", "<b>", "top", "_x000A_"]
NAMES = st.lists(st.sampled_from(PIECES), min_size=1, max_size=5).map("".join).map(str.strip)
LEVELS = NAMES.filter(lambda name: name and " > " not in f" {name} " and name != "[]")
LABELS = st.lists(LEVELS, min_size=1, max_size=3).map(" > ".join)


def read(data):
    bank = read_questions(BytesIO(data), merge_labels=False).astype(object)
    return bank.where(bank.notna(), None).sort_index()


@pytest.fixture(scope="module")
def write(tmp_path_factory):
    out = tmp_path_factory.mktemp("written") / "bank"

    def written(data, *arguments, suffix="", **keywords):
        (path := out.with_suffix(suffix)).unlink(missing_ok=True)
        return write_questions(BytesIO(data), path, *arguments, **keywords).read_bytes()

    return written


@pytest.mark.parametrize("name", BANKS)
@settings(derandomize=True, deadline=None, max_examples=25)
@given(st.dictionaries(st.sampled_from(IDS), LABELS), st.sets(st.sampled_from(IDS), min_size=1))
def test_what_was_written_has_the_new_labels_and_the_same_questions(write, name, labels, keep):
    expected = read(BANKS[name])
    expected.loc[list(labels), "label"] = list(labels.values())
    found = read(write(BANKS[name], labels, keep))
    assert found.to_dict("index") == expected.loc[sorted(keep)].to_dict("index")


@pytest.mark.parametrize("name", ["Moodle XML", "GIFT", "CSV", "workbook"])
@settings(derandomize=True, deadline=None, max_examples=25)
@given(st.dictionaries(st.sampled_from(IDS), st.lists(LABELS, min_size=1, max_size=2, unique=True)))
def test_tags_are_added_and_categories_stay(write, name, tags):
    if name in ("CSV", "workbook"):  # where a bracket may span the mark between two tags
        tags = {key: [re.sub(r"[\[\]{}]", "(a)", tag) for tag in new] for key, new in tags.items()}
    before, after = read(BANKS[name]), read(write(BANKS[name], tags, as_tags=True))
    for key, new in tags.items():
        assert set(after["tags"][key]) == {*before.get("tags", {key: ()})[key], *new}
    others = before.columns.drop("tags", errors="ignore")
    pd.testing.assert_frame_equal(after[others], before[others])


@pytest.mark.parametrize("name", BANKS)
def test_no_change_is_the_same_file(write, name):
    assert write(BANKS[name], read(BANKS[name])["label"], IDS) == BANKS[name]


def test_moodle_xml_gains_only_categories(write):
    text = write(moodle_xml(), {"q0": "a/b > /c/", "q2": "x<y", "q3": "Sets"}).decode()
    paths = [entry.text for entry in ElementTree.fromstring(text).iterfind(".//category/text")]
    root = "$course$/top/Default for Maths"
    assert paths == [
        *("top/a//b/ //c// ", "top/Default for imported questions"),
        *(root, f"{root}/x&lt;y", f"{root}/Sets", f"{root}/Sets"),
    ]
    category = r'<question type="category">.*\n  '
    assert re.sub(category, "", text) == re.sub(category, "", moodle_xml().decode())


def test_gift_gains_only_categories(write):
    added = "$CATEGORY: top/A: {b}\\\\n\r\n\r\n// about q3"
    expected = gift().replace(b"// about q3", added.encode())
    assert write(gift(), {"q3": "A: {b}\\n"}) == expected


def test_a_canvas_package_has_a_bank_for_each_label_and_keeps_its_pictures(write):
    with pytest.warns(DataWarning, match="in place of the quizzes .'Week 1'."):
        package = ZipFile(BytesIO(write(canvas_course(), {"q0": "Sets", "q1": "A & B"})))
    manifest = ElementTree.fromstring(package.read("imsmanifest.xml"))
    picture, *banks = [resource.get("href") for resource in manifest.iter("resource")]
    assert sorted(package.namelist()) == sorted(["imsmanifest.xml", picture, *banks])
    assert package.read(picture) == b"\x89PNG"
    assert manifest.find(".//dependency") is None
    documents = [ElementTree.fromstring(package.read(name)) for name in banks]
    titles = {
        d.findtext(".//{*}fieldentry"): d.find("{*}objectbank").get("ident") for d in documents
    }
    assert set(titles) == {"Sets", "A & B", "Unfiled Questions"}
    assert titles["Sets"] == "sets"
    whole = b"".join(map(package.read, banks)).decode()
    assert [whole.count(item) for item in map(qti_item, IDS, TEXTS)] == [1] * 5


def test_one_document_of_qti_may_become_a_package_or_stay_a_quiz(write):
    package = write(qti(), {"q1": "Sets"}, suffix=".zip")
    assert "imsmanifest.xml" in ZipFile(BytesIO(package)).namelist()
    assert read(package)["label"].tolist() == [None, "Sets", None, None, None]
    without_last = qti().replace(f"\n{qti_item(IDS[4], TEXTS[4])}".encode(), b"")
    assert write(qti(), keep=IDS[:4]) == without_last


def test_qti2_and_aiken_can_only_lose_questions(write):
    item = '<assessmentItem identifier="{0}"><itemBody>Why {0}?</itemBody></assessmentItem>'.format
    links = '<assessmentItemRef href="a.xml"/><assessmentItemRef href="b.xml"/>'
    test = f"<assessmentTest><assessmentSection>{links}</assessmentSection></assessmentTest>"
    package = zipped({"a.xml": item("a"), "b.xml": item("b"), "test.xml": test})
    with warnings.catch_warnings(action="error"):
        assert read(write(package, keep=["b"])).index.tolist() == ["b"]
    first, second = b"Why?\nA. a\nB. b\nANSWER: A\n\n", b"How?\nA. a\nB. b\nANSWER: B\n"
    assert write(first + second, keep=[2]) == second
    for data, key in [(package, "a"), (first, 1)]:
        with pytest.raises(ValueError, match="Export the bank as Moodle XML"):
            write(data, {key: "Sets"})


def test_a_table_changes_only_in_its_cells(write):
    table = b'sep=;\r\nid;text;label;n\r\n\r\n007; "a\r\nb" ;;1.10\r\n8;c\r\n9;d;x;'
    expected = b'sep=;\r\nid;text;label;n\r\n\r\n007; "a\r\nb" ;\'=1+1;1.10\r\n8;c;2.3\r\n'
    assert write(table, {"007": "=1+1", 8: 2.3}, ["007", 8]) == expected
    assert write(b"text\nOne, two?\nWhy?", {0: "a"}) == b'text,label\n"One, two?",a\nWhy?,'
    lines = b'{"id": 1.10, "text": "a", "tags": ["x"]}\n{"id":2,"text":"b"}\n'
    assert write(lines, {"1.10": "y"}, as_tags=True) == lines.replace(b'"x"', b'"x", "y"')


def test_labels_may_go_into_a_new_column(write):
    assert (
        write(b"text,label\nWhy?,x\n", {0: "a"}, label=False) == b"text,label,new label\nWhy?,x,a\n"
    )
    assert write(gift(), {"q0": "a"}, label=False) == write(gift(), {"q0": "a"})


def test_a_dropped_question_leaves_no_words_in_a_workbook(write):
    with pd.ExcelWriter(data := BytesIO(), engine="xlsxwriter") as book:
        pd.DataFrame({"text": ["Secret?", "Why?"]}).to_excel(book, index=False)
        pd.DataFrame({"mine": ["Kept"]}).to_excel(book, sheet_name="Own", index=False)
    after = write(data.getvalue(), keep=[1])
    assert b"Secret" not in ZipFile(BytesIO(after)).read("xl/sharedStrings.xml")
    assert pd.read_excel(BytesIO(after), "Own")["mine"].tolist() == ["Kept"]


def test_a_file_keeps_its_encoding(write):
    table = "text,label\nOù?,\n".encode("cp1252")
    assert write(table, {0: "é"}, encoding="cp1252") == "text,label\nOù?,é\n".encode("cp1252")
    with pytest.raises(ValueError, match="'語', which the file's encoding"):
        write(table, {0: "語"}, encoding="cp1252")


def test_a_workbook_keeps_its_charts_formulas_and_merged_labels(write):
    def edit(sheet):
        sheet["B2"], sheet["D6"] = "Cells", "=LEN(C6)"
        sheet.merge_cells("B2:B4")
        (chart := BarChart()).add_data(Reference(sheet, 4, 2, 4, 6))
        sheet.add_chart(chart)

    before = workbook(edit=edit)
    after = write(before, {"q2": "=A1"}, IDS[1:])
    assert read(after)["label"].tolist() == ["Cells", "=A1", None, "Sets"]
    sheet = load_workbook(BytesIO(after)).active
    assert (sheet["B4"].data_type, sheet["D6"].value) == ("s", "=LEN(C6)")
    assert sheet.row_dimensions[2].hidden
    old, new = (ZipFile(BytesIO(data)) for data in (before, after))
    changed = [name for name in old.namelist() if old.read(name) != new.read(name)]
    assert changed == ["xl/worksheets/sheet1.xml"]
    assert pd.read_excel(BytesIO(write(workbook(), keep=IDS[3:])))["ID"].tolist() == IDS[3:]


@pytest.mark.parametrize(
    ("keywords", "message"),
    [
        ({"labels": {"q9": "a"}}, "'q9', which is not in the file"),
        ({"keep": ["q1", "Q2"]}, "'Q2', which is not in the file"),
        ({"keep": []}, "no question"),
        ({"labels": {"q1": ["a", "b"]}}, "as_tags=True"),
        ({"labels": {"q1": "a\0"}}, "no file may hold"),
        ({"labels": {"q1": "a" * 256}}, "too long for Moodle"),
        ({"labels": {"q1": "Default for Maths"}}, "would not be read back"),
        ({"labels": pd.Series(["a", "b"], ["q1", "q1"])}, "an id twice"),
    ],
)
def test_bad_input_writes_nothing(tmp_path, keywords, message):
    with pytest.raises(ValueError, match=message):
        write_questions(BytesIO(moodle_xml()), tmp_path / "new.xml", **keywords)
    assert not list(tmp_path.iterdir())


def test_the_source_is_never_overwritten(tmp_path):
    (path := tmp_path / "bank.xml").write_bytes(moodle_xml())
    with pytest.raises(ValueError, match="the source itself"):
        write_questions(path, path, {"q1": "a"})


def test_only_what_differs_in_nothing_but_its_name_is_a_copy():
    picture = '<file name="a.png">{}</file>'.format
    questions = [
        ("a", "Why?", picture("AAAA")),
        ("b", "Why?", picture("AAAA") + "<tags><tag><text>old</text></tag></tags>"),
        ("c", "Why?", picture("BBBB")),
        *[("d", "How?"), ("e", "How?"), ("f", "How?"), ("g", "When?")],
    ]
    entries = [moodle_question(*question) for question in questions]
    entries[5] = entries[5].replace('fraction="0"', 'fraction="101"')
    found = find_copies(BytesIO(f"<quiz>{''.join(entries)}</quiz>".encode()))
    assert found["original"].to_dict() == dict(zip("abcdef", "aacdef", strict=True))
    assert found.index[found["has_conflict"]].tolist() == [*"def"]
    text = b"::a::Why? {=x ~y}\n\n::b::Why?  {=x ~y}\n\n::c::Why? {=x #Good ~y}"
    assert find_copies(BytesIO(text))["original"].tolist() == [*"aac"]


@pytest.mark.parametrize(
    ("kind", "one", "other", "is_copy"),
    [
        ("multichoice", "{x}{y}", "{y}\n  {x}", True),
        ("ordering", "{x}{y}", "{y}{x}", False),
        ("plugin", "<step>1</step><step>2</step>", "<step>2</step><step>1</step>", False),
        ("plugin", "<code>if a:\n  b\n  c</code>", "<code>if a:\n  b\nc</code>", False),
        ("plugin", "<input><name>p</name></input>", "<input><name>q</name></input>", False),
    ],
)
def test_an_order_or_an_indent_may_be_the_key(kind, one, other, is_copy):
    answer = '<answer fraction="{}"><text>{}</text></answer>'.format
    entries = (
        f'<question type="{kind}"><name><text>{name}</text></name><questiontext><text>Sort.</text>'
        f"</questiontext>{body.format(x=answer(100, 'x'), y=answer(0, 'y'))}</question>"
        for name, body in [("a", one), ("b", other)]
    )
    found = find_copies(BytesIO(f"<quiz>{''.join(entries)}</quiz>".encode()))
    assert (found["original"]["b"] == "a") == is_copy


def test_a_copy_in_qti_has_other_idents_but_gives_the_same_marks():
    def item(name, options, half, points=1):
        material = "<material><mattext>{}</mattext></material>".format
        labels = "".join(
            f'<response_label ident="{name}{o}">{material(o)}</response_label>' for o in options
        )
        rules = "".join(
            f'<respcondition><conditionvar><varequal respident="r">{name}{o}</varequal>'
            f'</conditionvar><setvar action="Set">{mark}</setvar></respcondition>'
            for o, mark in [("x", 100), (half, 50)]
        )
        fields = "".join(
            f"<qtimetadatafield><fieldlabel>{label}</fieldlabel><fieldentry>{entry}</fieldentry>"
            "</qtimetadatafield>"
            for label, entry in [("points_possible", points), ("original_answer_ids", name)]
        )
        return (
            f'<item ident="{name}"><itemmetadata><qtimetadata>{fields}</qtimetadata></itemmetadata>'
            f'<presentation>{material("Why?")}<response_lid ident="r"><render_choice>{labels}'
            f"</render_choice></response_lid></presentation><resprocessing>{rules}</resprocessing>"
            "</item>"
        )

    items = item("a", "xyz", "y"), item("b", "zyx", "y"), item("c", "xyz", "z")
    text = f"<questestinterop>{''.join(items)}{item('d', 'xyz', 'y', 2)}</questestinterop>"
    assert find_copies(BytesIO(text.encode()))["original"].tolist() == [*"aacd"]
