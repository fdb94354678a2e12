"""Banks in each format, written here from the formats' specifications."""

import json
import re
import warnings
from html import escape

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from semgraph import DataWarning
from semgraph.io import read_attempts, read_questions

pytestmark = pytest.mark.filterwarnings("error::semgraph.DataWarning")


def rows(bank, *columns):
    return [tuple(row) for row in bank[list(columns)].fillna("").to_numpy().tolist()]


# Tables


def test_a_bank_may_have_all_some_or_no_labels(file):
    some = read_questions(file.text("Question,Topic\na,Sets\nb,\n"))
    assert some["label"].isna().tolist() == [False, True]
    assert some.index.tolist() == [0, 1]
    for none in ["Question\na\nb\n", "Question,Topic\na,\nb,\n"]:
        assert read_questions(file.text(none))["label"].isna().tolist() == [True, True]
    assert read_questions(file.text("Question,Topic\na,Sets\n"), label=False)["label"].isna().all()


def test_named_columns(file):
    table = "Nr,Wording,Topic,Subject\n1,a,Sets,Maths\n1,b,Cells,Biology\n"
    with pytest.raises(ValueError, match=r"\['Topic', 'Subject'\] could each be the label"):
        read_questions(file.text(table), "Wording")
    bank = read_questions(file.text(table), "wording", "Subject", "Topic")
    assert bank.to_dict("index") == {
        "Sets": {"text": "a", "label": "Maths"},
        "Cells": {"text": "b", "label": "Biology"},
    }


def test_options_of_a_table(file):
    table = 'text,options,answer\na,"[""x"", ""y""]",B\nb,|x| | 2,A\nc,,\n'
    bank = read_questions(file.text(table))
    assert rows(bank, "options", "answer") == [(("x", "y"), "B"), (("|x|", "2"), "A"), ((), "")]


def test_labels_that_differ_in_case_or_spaces_are_merged(file):
    labels = ["sets > union", "Sets > Union", "Sets>Union", "Sets > Union", "x²", "x2"]
    table = "text,label\n" + "".join(f"q,{label}\n" for label in labels)
    with pytest.warns(DataWarning, match="'sets > union' into 'Sets > Union', 'Sets>Union' into"):
        bank = read_questions(file.text(table))
    assert bank["label"].tolist() == ["Sets > Union"] * 4 + ["x²", "x2"]
    assert read_questions(file.text(table), merge_labels=False)["label"].tolist() == labels


def test_rows_without_text_or_id(file):
    with pytest.warns(DataWarning, match=r"no text .*1 in all.* \[3\]"):
        bank = read_questions(file.text("id,text\na,one\nb,\n,three\n"))
    assert bank["text"].to_dict() == {"a": "one", "row 4": "three"}


def test_suggested_tags_are_read_back(file):
    header = ["id", "text", "label", "suggested", "confidence", "second", "label_next", "note"]
    table = [header, ["007", "=1+1", None, "Sums", 0.9, "Sets", True, "check"]]
    book = file.workbook(tags=table, duplicates=[["id", "text", "label"], ["8", "other", "x"]])
    saved = ",".join(header) + "\n007,'=1+1,,Sums,0.9,Sets,True,check\n"
    for source in [book, file.text(saved)]:
        assert rows(read_questions(source).reset_index(), "id", "text", "label") == [
            ("007", "=1+1", "")
        ]
    assert read_questions(file.text("text\n'=' means what?"))["text"][0] == "'=' means what?"


def test_a_table_with_braces_is_not_gift(file):
    assert len(read_questions(file.text("text,label\nIs {} empty?,Sets\n"))) == 1
    assert len(read_questions(file.text("Week 3\n\ntext,label\nIs {} empty?,Sets\nb,c\n"))) == 2
    with pytest.raises(ValueError, match="Pass text="):
        read_questions(file.text("Wording,Area\nIs {} empty?,Sets\nIs {1} in {}?,Sets\n"))


# GIFT

GIFT = r"""// A comment, with a comma
$CATEGORY: $course$/top/Maths/Ratios a//b

// [id:007] [tag:easy]
::Choice::[html]<p>Is 1 &lt; 2\: yes\=no?</p>{
    =<b>Yes</b>#Well done ~No#Think again
    ####General feedback ~ with = signs
}

Pick two. {~%50%a ~%-100%b ~%50%c}

::Gap:: The set \{1\} has {~two =one} element.

$CATEGORY: Other
::Same:: Ice floats.{T#no#yes}

::Same:: Name a prime.{=2 =3 =%50%1}

::Number:: Pi?{#3.14:0.01}

::Pairs:: Match.{=cat -> mew =dog -> woof = -> moo}

::Essay:: Discuss.{}

::Intro:: [plain]Read <b>this</b>\nfirst.
"""


@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
def test_gift(file, line_end):
    bank = read_questions(file.text(GIFT.replace("\n", line_end), "utf-8-sig"))
    assert rows(bank.reset_index(), "id", "type", "text", "options", "answer") == [
        ("007", "multichoice", "Is 1 < 2: yes=no?", ("Yes", "No"), "Yes"),
        ("2", "multichoice", "Pick two.", ("a", "b", "c"), "a | c"),
        ("Gap", "multichoice", "The set {1} has _____ element.", ("two", "one"), "one"),
        ("Same", "truefalse", "Ice floats.", ("true", "false"), "true"),
        ("Same (2)", "shortanswer", "Name a prime.", (), "2 | 3"),
        ("Number", "numerical", "Pi?", (), "3.14:0.01"),
        (
            *("Pairs", "matching", "Match."),
            *(("cat", "dog", "mew", "woof", "moo"), "cat -> mew | dog -> woof"),
        ),
        ("Essay", "essay", "Discuss.", (), ""),
        ("Intro", "description", "Read <b>this</b>\nfirst.", (), ""),
    ]
    assert bank["label"].tolist() == ["Maths > Ratios a/b"] * 3 + ["Other"] * 6


def test_gift_without_titles_or_categories(file):
    bank = read_questions(file.text("One, two, {=three}\n\nText {F}\n"))
    assert rows(bank, "text", "label", "answer") == [
        ("One, two,", "", "three"),
        ("Text", "", "false"),
    ]


@pytest.mark.parametrize("second", ["B {=1\n\n~2}", "B {T", "B } {"])
def test_gift_with_wrong_braces(file, second):
    with pytest.raises(ValueError, match=r"line 3.* one pair of braces"):
        read_questions(file.text(f"::A:: A {{T}}\n\n{second}"))


def test_gift_takes_the_first_pair_of_braces(file):
    bank = read_questions(file.text(r"It is {=half ~twice} of \frac{2}{x}."))
    assert rows(bank, "text", "answer") == [(r"It is _____ of \frac{2}{x}.", "half")]


@pytest.mark.parametrize(
    ("second", "answer"),
    [("B {T}\nC {F}", "true"), (r"Is \sqrt{4} even? {=yes ~no}", "4"), ("B {=x^{2} ~y}", "x^{2")],
)
def test_gift_says_where_later_braces_may_hold_the_answers(file, second, answer):
    with pytest.warns(DataWarning, match=r"further braces.*lines \[3\]"):
        bank = read_questions(file.text(f"::A:: A {{F}}\n\n{second}"))
    assert bank["answer"].tolist() == ["false", answer]


# Moodle XML


def moodle_question(kind, name, text, inside=""):
    return (
        f'<question type="{kind}"><name><text>{name}</text></name><questiontext format="html">'
        f"<text><![CDATA[{text}]]></text></questiontext>{inside}</question>"
    )


def moodle_answers(*credited):
    return "".join(
        f'<answer fraction="{credit}"><text>{escape(text)}</text>'
        "<feedback><text>Feedback</text></feedback></answer>"
        for text, credit in credited
    )


def moodle_category(path):
    return f'<question type="category"><category><text>{path}</text></category></question>'


def test_moodle_xml(file):
    choices = moodle_answers(("<p>a</p>", 50), ("b", -100), ("c", 50))
    words = "".join(f"<dragbox><text>{word}</text></dragbox>" for word in ["up", "down"])
    pair = "<subquestion><text>cat</text><answer><text>mew</text></answer></subquestion>"
    cloze = r"Oslo is in {1:MC:Peru#No~=Norway#Yes}, at {:NUMERICAL:%100%60:1~%50%59} {2:SA:=a\}}."
    entries = [
        moodle_question("essay", "First", "Discuss.", "<idnumber>007</idnumber>"),
        moodle_category("$system$/top/Science/Earth"),
        moodle_question("multichoice", "Q", "<p>H<sub>2</sub></p>", "<single>0</single>" + choices),
        moodle_question("shortanswer", "Q", "Why?", moodle_answers(("a<b>c", 100), ("d", 50))),
        moodle_question("ddwtos", "Drag", "Go [[2]], then [[1]].", words),
        moodle_question("matching", "Pairs", "Match.", pair),
        moodle_question("cloze", "Cloze", cloze),
        moodle_question("a_plugin", "Plugin", "Write code."),
    ]
    bank = read_questions(file.text(f'\n<?xml version="1.0"?><quiz>{"".join(entries)}</quiz>'))
    assert rows(bank.reset_index(), "id", "type", "text", "options", "answer") == [
        ("007", "essay", "Discuss.", (), ""),
        ("Q", "multichoice", "H_2", ("a", "b", "c"), "a | c"),
        ("Q (2)", "shortanswer", "Why?", (), "a<b>c"),
        ("Drag", "ddwtos", "Go _____, then _____.", ("up", "down"), "down | up"),
        ("Pairs", "matching", "Match.", ("cat", "mew"), "cat -> mew"),
        (
            "Cloze",
            "cloze",
            "Oslo is in _____, at _____ _____.",
            ("Peru", "Norway"),
            "Norway | 60:1 | a}",
        ),
        ("Plugin", "a_plugin", "Write code.", (), ""),
    ]
    assert bank["label"].fillna("").tolist() == [""] + ["Science > Earth"] * 6


def test_a_question_without_text_keeps_its_title(file):
    with pytest.warns(DataWarning, match="1 questions have no text"):
        bank = read_questions(file.text(f"<quiz>{moodle_question('essay', 'Map', '<p/>')}</quiz>"))
    assert bank["text"].tolist() == ["Map"]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16", "iso-8859-2"])
def test_xml_in_its_declared_encoding(file, encoding):
    question = moodle_question("essay", "Q", "Łódź")
    xml = f'<?xml version="1.0" encoding="{encoding}"?><quiz>{question}</quiz>'
    assert read_questions(file.text(xml, encoding))["text"].tolist() == ["Łódź"]


# QTI 1.2


def material(text, kind="text/plain"):
    return f'<material><mattext texttype="{kind}">{escape(text)}</mattext></material>'


def qti1_item(ident, text, options=(), condition="", stem_type="text/plain"):
    choices = "".join(
        f'<response_label ident="c{i}">{material(option)}</response_label>'
        for i, option in enumerate(options)
    )
    return f"""<item ident="{ident}"><presentation><flow>{material(text, stem_type)}
        <response_lid ident="r"><render_choice>{choices}</render_choice></response_lid>
        </flow></presentation><resprocessing>
        <respcondition><conditionvar><varequal respident="r">c0</varequal></conditionvar>
          <setvar action="Set">0</setvar></respcondition>
        <respcondition><conditionvar>{condition}</conditionvar><setvar>100</setvar></respcondition>
        </resprocessing><itemfeedback>{material("Feedback")}</itemfeedback></item>"""


def equal(value):
    return f'<varequal respident="r">{value}</varequal>'


def test_qti1(file):
    several = f"<and>{equal('c0')}<not>{equal('c1')}</not>{equal('c2')}</and>"
    bounds = '<varlte respident="r">5</varlte><vargte respident="r">3</vargte>'
    xml = f"""<!DOCTYPE questestinterop SYSTEM "ims_qtiasiv1p2.dtd">
    <questestinterop xmlns="http://www.imsglobal.org/xsd/ims_qtiasiv1p2">
      <assessment title="Quiz 1"><section title="All">
        {qti1_item("a", "<p>One?</p>", ["x", "<b>"], equal("c1"), "text/html")}
      </section></assessment>
      <objectbank><qtimetadata><qtimetadatafield><fieldlabel>bank_title</fieldlabel>
        <fieldentry>Maths</fieldentry></qtimetadatafield></qtimetadata>
        {qti1_item("b", "Several?", "xyz", several)}
        <section title="Ranges">{qti1_item("c", "CAFE?", (), bounds)}</section>
      </objectbank>
    </questestinterop>""".replace("CAFE", "Caf&eacute;")
    assert rows(read_questions(file.text(xml)).reset_index(), "id", "text", "label", "answer") == [
        ("a", "One?", "", "<b>"),
        ("b", "Several?", "Maths", "x | z"),
        ("c", "Café?", "Maths > Ranges", "3..5"),
    ]


def test_canvas_matching_in_qti1(file):
    xml = f"""<questestinterop><item ident="m"><itemmetadata><qtimetadata><qtimetadatafield>
      <fieldlabel>question_type</fieldlabel><fieldentry>matching_question</fieldentry>
      </qtimetadatafield></qtimetadata></itemmetadata><presentation>{material("Match.")}
      <response_lid ident="r">{material("cat")}<render_choice>
      <response_label ident="1">{material("mew")}</response_label></render_choice></response_lid>
      </presentation><resprocessing><respcondition><conditionvar>{equal(1)}</conditionvar>
      <setvar action="Add">50</setvar></respcondition></resprocessing></item></questestinterop>"""
    assert rows(read_questions(file.text(xml)), "text", "options", "answer", "type") == [
        ("Match.", ("cat", "mew"), "cat -> mew", "matching_question")
    ]


# QTI 2


def qti2_item(identifier, body, right=()):
    values = "".join(f"<value>{value}</value>" for value in right)
    return f"""<assessmentItem xmlns="http://www.imsglobal.org/xsd/imsqti_v2p1"
        identifier="{identifier}"><responseDeclaration identifier="R">
        <correctResponse>{values}</correctResponse></responseDeclaration>
        <itemBody>{body}</itemBody><modalFeedback>Feedback</modalFeedback></assessmentItem>"""


def interaction(kind, inside=""):
    return f'<{kind}Interaction responseIdentifier="R">{inside}</{kind}Interaction>'


def choices(tag, *texts):
    return "".join(f'<{tag} identifier="c{i}">{text}</{tag}>' for i, text in enumerate(texts))


@pytest.mark.parametrize(
    ("body", "right", "expected"),
    [
        (
            '<rubricBlock view="scorer">It is b.</rubricBlock><p>Look.</p>'
            + interaction(
                "choice",
                "<prompt>Which?</prompt>"
                + choices("simpleChoice", "a", "b<feedbackInline>Right</feedbackInline>"),
            ),
            ["c1"],
            ("Look.\nWhich?", ("a", "b"), "b"),
        ),
        (f"<p>It is {interaction('textEntry')}.</p>", ["007"], ("It is _____.", (), "007")),
        (
            f"<p>Go {interaction('inlineChoice', choices('inlineChoice', 'up', 'in'))} now</p>",
            ["c0"],
            ("Go _____ now", ("up", "in"), "up"),
        ),
        (
            interaction(
                "match", "<prompt>Match.</prompt>" + choices("simpleAssociableChoice", 1, 2)
            ),
            ["c0 c1"],
            ("Match.", ("1", "2"), "1 -> 2"),
        ),
        (
            interaction("gapMatch", choices("gapText", "sun") + '<p>The <gap identifier="g"/></p>'),
            ["c0 g"],
            ("The _____", ("sun",), "sun"),
        ),
        (
            interaction("hottext", f"<p>We {choices('hottext', 'goes')} home</p>"),
            ["c0"],
            ("We goes home", ("goes",), "goes"),
        ),
    ],
)
def test_qti2_interactions(file, body, right, expected):
    bank = read_questions(file.text(qti2_item("q", body, right)))
    assert rows(bank, "text", "options", "answer") == [expected]


def manifest(*names):
    resources = "".join(f'<resource type="imsqti_item_xmlv2p1" href="{n}"/>' for n in names)
    return f"<manifest><resources>{resources}</resources></manifest>"


def test_qti2_package(file):
    test = """<assessmentTest><testPart>
      <assessmentSection title="Algebra"><assessmentSection title="Lines">
        <assessmentItemRef href="../items/b%20b.xml"/></assessmentSection></assessmentSection>
      <assessmentSection title="Sets"><assessmentItemRef href="../items/a.xml"/></assessmentSection>
    </testPart></assessmentTest>"""
    members = {
        f"quiz/items/{name}.xml": qti2_item(name, "Why?") for name in ["a", "b b", "unlisted"]
    }
    members |= {
        "quiz/imsmanifest.xml": manifest("items/a.xml", "items/b%20b.xml"),
        "quiz/tests/test.xml": test,
        "__MACOSX/quiz/items/._a.xml": "\0<",
    }
    assert read_questions(file.zip(members))["label"].fillna("").reset_index().values.tolist() == [
        ["b b", "Algebra > Lines"],
        ["a", "Sets"],
        ["unlisted", ""],
    ]


def test_a_package_never_loses_a_question_silently(file):
    members = {"imsmanifest.xml": manifest("a.xml", "b.xml"), "a.xml": qti2_item("a", "Why?")}
    for more, reason in [
        ({}, r"'b\.xml': The package lists it"),
        ({"b.xml": "<assessmentItem>"}, r"'b\.xml': The XML is damaged"),
        ({"b.xml": b"<\xff\x00"}, r"'b\.xml': The file is not text"),
        ({"b.xml": '<!DOCTYPE a [<!ENTITY b "c">]><a/>'}, r"'b\.xml': .*never expanded"),
        ({"b.xml": "<other/>", "more.zip": "PK"}, r"\(1 in all\)\. 'more\.zip': Archives"),
    ]:
        with pytest.warns(DataWarning, match=reason):
            assert read_questions(file.zip(members | more)).index.tolist() == ["a"]


def test_a_package_without_a_manifest_names_its_other_files(file):
    members = {"a.xml": qti2_item("a", "Why?"), "more.gift": "How? {T}", "Thumbs.db": "x"}
    with pytest.warns(DataWarning, match=r"\(1 in all\)\. 'more\.gift': It is not XML"):
        assert len(read_questions(file.zip(members))) == 1
    with pytest.raises(ValueError, match=r"holds no questions.*'a\.xml': The XML is damaged"):
        read_questions(file.zip(members | {"a.xml": "<assessmentItem>"}))


def test_the_encoding_reaches_the_files_of_a_package(file):
    members = {
        "imsmanifest.xml": manifest("a.xml"),
        "a.xml": qti2_item("a", "Что?").encode("cp1251"),
    }
    with pytest.raises(ValueError, match=r"'a\.xml'.*encoding="):
        read_questions(file.zip(members))
    assert read_questions(file.zip(members), encoding="cp1251")["text"].tolist() == ["Что?"]


def test_a_question_in_two_quizzes_of_a_package_is_one(file):
    quizzes = {"one.xml": ["a", "b"], "two.xml.qti": ["b", "c"]}
    members = {
        name: f"<questestinterop>{''.join(qti1_item(i, 'Why?') for i in ids)}</questestinterop>"
        for name, ids in quizzes.items()
    }
    assert read_questions(file.zip(members)).index.tolist() == ["a", "b", "c"]


# Properties of every parser

PHRASE = st.text(st.sampled_from(list("abn1 ~=#{}:\\<>&\"'/%-é字")), min_size=1, max_size=10)
PHRASE = PHRASE.map(lambda text: " ".join(f"x{text}".split()))
BANKS = st.lists(
    st.tuples(PHRASE, st.lists(PHRASE, min_size=2, max_size=4, unique=True), st.integers(0, 1)),
    min_size=1,
    max_size=4,
)


def as_gift(bank):
    def quoted(text):
        return re.sub(r"[\\~=#{}:]", lambda match: "\\" + match[0], escape(text))

    def answers(options, right):
        return " ".join("~="[i == right] + quoted(option) for i, option in enumerate(options))

    return "\n\n".join(f"::q::{quoted(text)}{{{answers(*rest)}}}" for text, *rest in bank)


def as_moodle_xml(bank):
    entries = [
        moodle_question(
            *("multichoice", "q", escape(text)),
            moodle_answers(*((escape(o), 100 * (i == right)) for i, o in enumerate(options))),
        )
        for text, options, right in bank
    ]
    return f"<quiz>{''.join(entries)}</quiz>"


def as_qti1(bank):
    items = [qti1_item("q", text, options, equal(f"c{right}")) for text, options, right in bank]
    return f"<questestinterop>{''.join(items)}</questestinterop>"


def as_qti2(bank):
    return {
        f"{number}.xml": qti2_item(
            "q",
            escape(text) + interaction("choice", choices("simpleChoice", *map(escape, options))),
            [f"c{right}"],
        )
        for number, (text, options, right) in enumerate(bank)
    }


def as_qti3(bank):
    def hyphenated(name):
        return re.sub("[A-Z]", lambda capital: f"-{capital[0].lower()}", name[0])

    def renamed(tag):
        return re.sub("^</?", r"\g<0>qti-", re.sub(r"\w+", hyphenated, tag[0]))

    names = r"</?\w+|responseIdentifier"
    return {name: re.sub(names, renamed, item) for name, item in as_qti2(bank).items()}


def as_aiken(bank):
    def lines(text, options, right):
        lettered = [f"{letter}) {option}" for letter, option in zip("ABCD", options, strict=False)]
        return [text, *lettered, f"ANSWER: {'AB'[right]}"]

    return "\n".join(line for question in bank for line in lines(*question))


def as_blackboard_upload(bank):
    def marked(options, right):
        return "\t".join(
            f"{escape(o)}\t{'in' * (i != right)}correct" for i, o in enumerate(options)
        )

    return "\n".join(f"MC\t{escape(text)}\t{marked(*rest)}" for text, *rest in bank)


def as_json_lines(bank):
    records = [{"text": text, "options": o, "answer": o[right]} for text, o, right in bank]
    return "\n".join(map(json.dumps, records))


@pytest.mark.parametrize(
    "write",
    [
        *(as_gift, as_moodle_xml, as_qti1, as_qti2, as_qti3),
        *(as_aiken, as_blackboard_upload, as_json_lines),
    ],
)
@settings(derandomize=True, deadline=None, max_examples=60)
@given(BANKS)
def test_any_bank_comes_back(file, write, bank):
    content = write(bank)
    found = read_questions(file.zip(content) if isinstance(content, dict) else file.text(content))
    assert found.index.is_unique
    assert rows(found, "text", "options", "answer") == [
        (text, tuple(options), options[right]) for text, options, right in bank
    ]


ANKI = "#separator:tab\n#deck column:1\n#tags column:4\nA::B\t{{c1::Why}}?\tSo\ta b\n"
SAMPLE = [("Why?", ["a", "b"], 1), ("How {1:MC:=c~d} [[1]]?", ["c", "d"], 0)]


@pytest.mark.parametrize(
    "text",
    [
        GIFT,
        as_moodle_xml(SAMPLE),
        as_qti1(SAMPLE),
        as_qti2(SAMPLE)["0.xml"],
        as_aiken(SAMPLE),
        as_blackboard_upload(SAMPLE),
        as_json_lines(SAMPLE),
        ANKI,
    ],
    ids=["gift", "moodle", "qti1", "qti2", "aiken", "blackboard", "json", "anki"],
)
@settings(derandomize=True, deadline=None, max_examples=100)
@given(st.data())
def test_a_damaged_bank_is_read_or_refused(file, text, data):
    # Cutting whole elements and attributes leaves XML that is well formed but lacks parts.
    parts = list(re.finditer(r'<(\w+)[^>]*>.*?</\1>|\w+="[^"]*"|[{}=~#:%)"\t\n]', text, re.DOTALL))
    inner = list(re.finditer(r"(?=(<(\w+)[^>]*>.*?</\2>))", text, re.DOTALL))
    start, stop = data.draw(st.sampled_from([m.span() for m in parts] + [m.span(1) for m in inner]))
    message = None
    try:
        with warnings.catch_warnings(action="ignore", category=DataWarning):
            bank = read_questions(file.text(text[:start] + text[stop:]))
        assert bank["text"].str.len().all()
    except ValueError as error:
        message = str(error)
    assert message is None or message.endswith(".")


@pytest.mark.parametrize(
    ("reader", "content", "cause"),
    [
        (read_questions, "<!DOCTYPE html><p>A report<br>", "a web page"),
        (read_questions, "text,Mine,suggested,label_next\nWhy?,a,a,\n", "lost its column 'label'"),
        (read_attempts, "text,label,suggested,label_next\nWhy?,a,a,\n", "holds questions"),
        (read_attempts, "::sum:: What is 1 + 1? {=2 ~3}\n\nName a, b, c {=d}\n", "GIFT"),
    ],
)
def test_a_file_of_the_wrong_kind_is_named(file, reader, content, cause):
    with pytest.raises(ValueError, match=cause):
        reader(file.text(content))
