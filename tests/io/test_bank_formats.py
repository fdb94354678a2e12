"""Aiken, Anki, Blackboard's upload text, JSON, QTI 3, tables of skills, and formats not read."""

import csv
import gzip
import json
from io import BytesIO, StringIO

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from semgraph import DataWarning
from semgraph.io import read_questions

pytestmark = pytest.mark.filterwarnings("error::semgraph.DataWarning")


def rows(bank, *columns):
    return [tuple(row) for row in bank.reset_index()[list(columns)].fillna("").to_numpy().tolist()]


# Aiken

AIKEN = """A. thaliana is what, {a<b>c}?
A. A stem
B. text
ANSWER: B
Read this.
Which are even?

a) 1

b) 2, which wraps
over two lines
c)4
Answer: b, c
"""


@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
def test_aiken(file, line_end):
    bank = read_questions(file.text(AIKEN.replace("\n", line_end)))
    long = "2, which wraps over two lines"
    assert rows(bank, "id", "text", "options", "answer") == [
        ("1", "A. thaliana is what, {a<b>c}?", ("A stem", "text"), "text"),
        ("2", "Read this.\nWhich are even?", ("1", long, "4"), f"{long} | 4"),
    ]


def test_aiken_names_the_lines_that_it_leaves_out(file):
    with pytest.warns(DataWarning, match=r"no question .* \[1, 7\]"):
        bank = read_questions(file.text("Questions\n\nWhy?\nA. x\nB. y\nANSWER: A\nThe end"))
    assert bank["text"].tolist() == ["Why?"]


@pytest.mark.parametrize(
    ("second", "message"),
    [
        ("How?\nA. x\nB. y", "line 5 has no answer"),
        ("How?\nA. x\nB. y\nWho?\nA. x\nANSWER: A", "line 5 has no answer"),
        ("How?\nA. x\nC. y\nANSWER: A", "line 7, option C follows option A"),
        ("How?\nA. x\nB. y\nANSWER: D", r"line 8 is 'D', but the options are \['A', 'B'\]"),
        ("How?\nANSWER: A", "line 6 must follow a question and its options"),
    ],
)
def test_aiken_with_a_mistake(file, second, message):
    with pytest.raises(ValueError, match=message):
        read_questions(file.text(f"Why?\nA. x\nB. y\nANSWER: A\n{second}"))


def test_a_table_is_not_mistaken_for_another_format(file):
    cell = "Why?\nA. x\nB. y\nANSWER: A\nextype: schoice"
    assert read_questions(file.text(f'Wording,n\n"{cell}",1'), "Wording")["text"][0] == cell
    with pytest.raises(ValueError, match="Pass text="):
        read_questions(file.text(f'Wording,n\n"{cell}",1'))
    for table in [
        "Num\ttext\n1\tWhy?",
        "type\ttext\nMC\tWhy?",
        "# tags: none\n#,text,id\n1,Why?,a",
    ]:
        assert read_questions(file.text(table))["text"].tolist() == ["Why?"]


def test_feedback_under_an_answer_is_not_the_next_question(file):
    options = "\nA. x\nB. y\nANSWER: A\n"
    text = f"Why?{options}FEEDBACK: so\nPoints: 2\nHow?{options}\nFeedback: what is it?{options}"
    with pytest.warns(DataWarning, match=r"starting with \[5, 6\]"):
        bank = read_questions(file.text(text))
    assert bank["text"].tolist() == ["Why?", "How?", "Feedback: what is it?"]


# Anki

ANKI = """#separator:tab
#html:true
#guid column:1
#notetype column:2
#deck column:3
#tags column:6
"#a"\tBasic\tBio::Cells\t"Say ""<b>hi</b>""
[sound:hi.mp3]"\tstem&nbsp;cell\tplants::roots leech easy
# A comment, with\ta tab
#b\tCloze\tDefault\t{{c1::Oslo::city}} is in {{c2::south {{c3::Norway}}}}.\tExtra\t
"""


def test_anki(file):
    assert rows(
        read_questions(file.text(ANKI)), "id", "type", "label", "text", "answer", "tags"
    ) == [
        (
            *("#a", "Basic", "Bio > Cells", 'Say "hi" [media: hi.mp3]', "stem cell"),
            ("plants > roots", "easy"),
        ),
        ("#b", "Cloze", "", "_____ is in _____.", "Oslo | Norway | south Norway", ()),
    ]


@pytest.mark.parametrize(
    ("fields", "text", "answer"),
    [
        ("[$]x[/$] [$$]y[/$$] [latex]$z$[/latex] [$]\tSo", r"\(x\) \[y\] $z$ [$]", "So"),
        ("Capital? [[type:Back]]\tParis", "Capital?", "Paris"),
        ("{{c1::image-occlusion:rect:top=.2}}\t<img src=a.png>\tHeart", "[image: a.png] Heart", ""),
        ("8f3c2a1b9d-ao-1\tHeart\t<img src=a.png>", "Heart [image: a.png]", ""),
    ],
)
def test_markup_of_anki(file, fields, text, answer):
    bank = read_questions(file.text(f"#separator:tab\n{fields}"))
    assert rows(bank, "text", "answer") == [(text, answer)]


def test_anki_with_named_columns_and_its_own_decks(file):
    decks = ["Custom Study Session", "Par défaut", "French"]
    notes = "".join(f"{deck};chien;dog;pets Leech\n" for deck in decks)
    bank = read_questions(file.text(f"#separator:;\n#columns:Deck;Front;Back;Tags\n{notes}"))
    assert rows(bank, "label", "text", "tags") == [
        (label, "chien", ("pets",)) for label in ["", "", "French"]
    ]


def test_anki_saved_with_another_separator(file):
    notes = "#separator:{},,\n#tags column:3,,\nWhy?,So,a b\n"
    with pytest.raises(ValueError, match="name that one after '#separator:'"):
        read_questions(file.text(notes.format("tab")))
    bank = read_questions(file.text(notes.format("comma")))
    assert rows(bank, "text", "answer", "tags") == [("Why?", "So", ("a", "b"))]


PHRASE = st.text(st.sampled_from(list('ab1 #,;:|"<&é')), max_size=8)
PHRASE = PHRASE.map(lambda text: " ".join(f"{text}x".split()))


@settings(derandomize=True, deadline=None, max_examples=60)
@given(
    st.lists(st.tuples(PHRASE, PHRASE), min_size=1, max_size=4),
    st.sampled_from([("Tab", "\t"), ("\t", "\t"), ("comma", ","), (";", ";"), ("Pipe", "|")]),
)
def test_any_deck_comes_back(file, notes, separator):
    name, mark = separator
    written = StringIO()
    csv.writer(written, delimiter=mark, quoting=csv.QUOTE_ALL).writerows(notes)
    text = f"#separator:{name}\n#html:false\n#deck:Bio\n#tags:a b\n{written.getvalue()}"
    assert rows(read_questions(file.text(text)), "text", "answer", "label", "tags") == [
        (*note, "Bio", ("a", "b")) for note in notes
    ]


# Blackboard's upload text

UPLOAD = [
    ["MA", "Which, of a<b?", "stem", "correct", "<b>leaf</b>", "Correct", "rock", "incorrect"],
    ["tf", "Ice floats.", "TRUE"],
    ["ESS", "Discuss.", "An example"],
    ["ORD", "Sort.", "1", "2"],
    ["MAT", "Match.", "cat", "mew", "dog", "woof"],
    ["FIB", "A prime?", "2", "two"],
    ["NUM", "Pi?", "3.14", "0.01"],
    ["FIB_PLUS", "[a] and [b], x[0]", "a", "salt", "Salt", "", "b", "pepper"],
    ["JUMBLED_SENTENCE", "We [a] home.", "go", "a", "", "goes", "", "went"],
]


@pytest.mark.parametrize("mark", "\t,;")
def test_blackboard_upload(file, mark):
    written = StringIO()
    csv.writer(written, delimiter=mark).writerows([*row, "", ""] for row in UPLOAD)
    assert rows(read_questions(file.text(written.getvalue())), "text", "options", "answer") == [
        ("Which, of a<b?", ("stem", "leaf", "rock"), "stem | leaf"),
        ("Ice floats.", ("true", "false"), "true"),
        ("Discuss.", (), ""),
        ("Sort.", ("1", "2"), "1 | 2"),
        ("Match.", ("cat", "dog", "mew", "woof"), "cat -> mew | dog -> woof"),
        ("A prime?", (), "2 | two"),
        ("Pi?", (), "3.14:0.01"),
        ("_____ and _____, x[0]", (), "salt | Salt | pepper"),
        ("We _____ home.", ("go", "goes", "went"), "go"),
    ]


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ("MC\tWhy?\ta\tcorrect\tb", "'correct' or 'incorrect'"),
        ("TF\tWhy?\tyes", "true or false"),
        ("MAT\tWhy?\ta", "nothing to match"),
        ("Why?\ta", "not a type of question"),
    ],
)
def test_blackboard_upload_with_a_mistake(file, row, message):
    with pytest.raises(ValueError, match=f"row 4 .*{message}"):
        read_questions(file.text(f"ESS\tWhy?\n\nESS\tHow?\n{row}"))


def test_upload_text_with_quotes_from_excel_and_from_an_author(file):
    text = 'TF\t"Is ""x"" so?"\ttrue\nTF\t"To be" is a verb\ttrue\n'
    assert read_questions(file.text(text))["text"].tolist() == ['Is "x" so?', '"To be" is a verb']


# JSON

RECORDS = [
    {"id": 10**20, "question": "Why?", "topic": ["a", "b"], "choices": {"A": "|x|", "B": 2}},
    {"id": "007", "question": "How?", "tags": ["c", "d"], "choices": {"text": ["y"], "n": [1]}},
    {"id": "c", "question": "Who?", "topic": None, "choices": [{"text": "z"}], "answer": True},
]


@pytest.mark.parametrize(
    "text",
    [
        "\n\n".join(map(json.dumps, RECORDS)),
        json.dumps(RECORDS, indent=2),
        json.dumps({"title": "Quiz", "questions": RECORDS}),
    ],
    ids=["lines", "list", "object"],
)
def test_json(file, text):
    assert rows(read_questions(file.text(text)), "id", "label", "options", "answer", "tags") == [
        (str(10**20), "a | b", ("|x|", "2"), "", ()),
        ("007", "", ("y",), "", ("c", "d")),
        ("c", "", ("z",), "true", ()),
    ]


def test_json_keys_are_columns(file):
    text = '{"question": {"stem": "Why?", "choices": ["a"]}, "meta": {"unit": "Sets"}, "n": 1}'
    bank = read_questions(file.text(text), label="meta.unit")
    assert rows(bank, "text", "label", "options") == [("Why?", "Sets", ("a",))]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('{"text": "a"}\n{"text": "b}\n', "damaged .*line 2"),
        ('{"text": "a"}\n3\n', "Entry 2 .* not an object"),
        ('{"text": {"0": "a", "1": "b"}}', "one object"),
        ('{"text": ["a", "b"]}', "one object"),
        ('{"wording": "a"}', r"Pass text= .*\['wording'\]\.$"),
    ],
)
def test_json_of_another_shape(file, text, message):
    with pytest.raises(ValueError, match=message):
        read_questions(file.text(text))


# QTI 3


def test_qti3_package(file):
    item = """<qti-assessment-item identifier="{}">
      <qti-response-declaration identifier="R"><qti-mapping>
        <qti-map-entry map-key="up" mapped-value="1"/></qti-mapping></qti-response-declaration>
      <qti-item-body>
        <qti-rubric-block view="scorer"><qti-content-body>Key</qti-content-body></qti-rubric-block>
        <qti-rubric-block view="candidate"><qti-content-body>Fill in.</qti-content-body>
        </qti-rubric-block><p>Go <qti-text-entry-interaction response-identifier="R"/>.</p>
        <qti-feedback-block>Well done</qti-feedback-block></qti-item-body></qti-assessment-item>"""
    section = """<qti-assessment-section title="{0}"><qti-assessment-item-ref href="{0}.xml"/>
      </qti-assessment-section>"""
    part = f"<qti-test-part>{section.format('b')}{section.format('a')}</qti-test-part>"
    members = {f"{name}.xml": item.format(name) for name in "ab"}
    members["test.xml"] = f"<qti-assessment-test>{part}</qti-assessment-test>"
    assert rows(read_questions(file.zip(members)), "id", "label", "text", "answer") == [
        (name, name, "Fill in.\nGo _____.", "up") for name in "ba"
    ]


# Tables of tags and skills


def test_a_column_of_tags(file):
    both = read_questions(file.text("text,topic,tags\nWhy?,Sets,a | P(A | B)\nHow?,Maps,"))
    assert rows(both, "label", "tags") == [("Sets", ("a", "P(A | B)")), ("Maps", ())]
    alone = read_questions(file.text('text,tags\nWhy?,"[""a"", ""b""]"'))
    assert rows(alone, "label", "tags") == [("a | b", ("a", "b"))]


def test_a_table_of_skills(file):
    table = "activity,skill\nq2,add\n007,1\nq2,carry\nq2,add\nq3,\n"
    bank = read_questions(file.text(table), needs_text=False)
    assert rows(bank, "id", "text", "label", "tags") == [
        ("q2", "", "add | carry", ("add", "carry")),
        ("007", "", "1", ("1",)),
    ]
    with pytest.raises(ValueError, match="only ids and labels") as refusal:
        read_questions(file.text(table))
    assert "text=" not in str(refusal.value)


def test_rows_of_skills_may_repeat_a_text_but_not_change_it(file):
    table = "id,text,skill\na,Why?,add\na,Why?,carry\nb,,add\n"
    bank = read_questions(file.text(table), needs_text=False)
    assert rows(bank, "id", "text", "label") == [("a", "Why?", "add | carry"), ("b", "", "add")]
    with pytest.raises(ValueError, match="has the id 'a' in rows"):
        read_questions(file.text(f"{table}a,How?,add"), needs_text=False)


def test_a_table_of_skills_must_say_whose_they_are(file):
    with pytest.raises(ValueError, match="Row 3 has a label, but no id"):
        read_questions(file.text("activity,skill\nq1,add\n,carry"), needs_text=False)
    table = "question,skill\nQ1,add\nQ1,carry"
    with pytest.raises(ValueError, match="pass id='question'"):
        read_questions(file.text(table), needs_text=False)
    bank = read_questions(file.text(table), id="question", needs_text=False)
    assert bank["label"].to_dict() == {"Q1": "add | carry"}


# Formats that are not read


@pytest.mark.parametrize(
    ("content", "name"),
    [
        ("//A note,,\nNewQuestion,MC,\nQuestionText,Why?,\nOption,100,a\n", "Brightspace"),
        ("1. Why?\n*a) x\nb) y\n\n2. How?\na) x\n*b) y\n", "Respondus"),
        ("1. Why?\n[*] x\n[ ] y\n", "text2qti"),
        (":TYPE:MC:1:0:A\n:QUESTION:H\nWhy?\n", "WebCT"),
        ("Question\n========\nWhy?\n\nMeta-information\n====\nextype: num\n", "R/exams"),
        ("\\documentclass{exam}\n\\question Why?\n", "LaTeX"),
        ("{\\rtf1 Why?}", "RTF"),
        ("```\nWhy?\nA. x\nB. y\nANSWER: A\n```", "Markdown"),
        ('// Made today\n{"text": "Why?", "id": 1}', "JSON under other lines"),
        ("%PDF-1.7\n", "PDF"),
        ("<html><p>Why?<br></html>", "web page"),
        ("<POOL><TITLE/></POOL>", "Blackboard 5"),
        ("Why?\nBecause.\nHow?\nSo.\n", "none of the platforms' formats"),
        (gzip.compress(b"backup", mtime=0), "Moodle backup"),
        ({"moodle_backup.xml": "<a/>", "questions.xml": "<b/>"}, "Moodle backup"),
        ({"collection.anki2": "", "media": ""}, "Anki package"),
        ({"h5p.json": "", "content/content.json": ""}, "H5P"),
        ({"[Content_Types].xml": "<Types/>", "word/document.xml": ""}, "Word document"),
    ],
)
def test_a_format_that_is_not_read_is_named(file, content, name):
    write = {str: file.text, dict: file.zip, bytes: BytesIO}[type(content)]
    with pytest.raises(ValueError, match=name) as refusal:
        read_questions(write(content))
    assert "text=" not in str(refusal.value)
