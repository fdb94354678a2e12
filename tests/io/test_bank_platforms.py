"""What Moodle, Canvas and Blackboard add to a bank: containers, copies, languages and markup."""

from html import escape

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from semgraph import DataWarning
from semgraph.io import read_questions

pytestmark = pytest.mark.filterwarnings("error::semgraph.DataWarning")


def column(bank, name):
    return bank[name].fillna("").tolist()


# Moodle


def category(path, info=""):
    return (
        f'<question type="category"><category><text>{escape(path)}</text></category>'
        f"<info><text>{info}</text></info></question>"
    )


def question(text, inside="", kind="multichoice", text_format="html"):
    return (
        f'<question type="{kind}"><questiontext format="{text_format}"><text>{escape(text)}</text>'
        f"</questiontext>{inside}</question>"
    )


def quiz(file, *entries):
    return file.text(f"<quiz>{''.join(entries)}</quiz>")


def gift_escaped(text):
    return "".join(f"\\{character}" if character in "\\~=#{}:" else character for character in text)


@pytest.mark.parametrize(
    ("path", "label"),
    [
        ("$course$/top/Default for Science", ""),
        ("$module$/top/Default for Quiz 1//2/Cells/Walls", "Cells > Walls"),
        ("top/Default for New/Default for Old/Cells", "Cells"),
        ("$course$/Standard für Bio", ""),
        ("$cat1$/top/Défaut pour Bio/Cellules", "Cellules"),
        ("$system$/top/生物 のデフォルト", ""),
        ("$course$/top/Python/Default for arguments", "Python > Default for arguments"),
        ("$course$/top/Defaults and debts", "Defaults and debts"),
        ("top/{mlang en}Cells{mlang}{mlang de}Zellen{mlang}", "Cells"),
        (
            '<span lang="en" class="multilang">A<//span><span lang="de" class="multilang">B</span>',
            "A",
        ),
    ],
)
def test_categories_that_moodle_made_are_no_labels(file, path, label):
    for source in [
        quiz(file, category(path), question("Q")),
        file.text(f"$CATEGORY: {path}\n\nQ{{}}"),
    ]:
        assert column(read_questions(source), "label") == [label]


@pytest.mark.parametrize(
    ("name", "info", "is_default"),
    [
        ("Oletus kohteelle Bio", "Oletuskategoria kysymyksille kontekstissa 'Bio'.", True),
        ("Bio questions", "The default category for questions shared in context 'Bio'.", False),
        ("Questions on Hamlet", "Questions about 'Hamlet'.", False),
    ],
)
def test_a_description_tells_a_default_category_in_another_language(file, name, info, is_default):
    entries = [
        category(f"top/{name}", info),
        question("Q"),
        category(f"top/{name}/A"),
        question("R"),
    ]
    expected = ["", "A"] if is_default else [name, f"{name} > A"]
    assert column(read_questions(quiz(file, *entries)), "label") == expected


def test_tags(file):
    tags = "<tags><tag><text>cells</text></tag><tag><text>a]b</text></tag></tags>"
    xml = quiz(file, category("Bio"), question("Q", tags), question("R"))
    gift = file.text("$CATEGORY: Bio\n\n// [tag:cells]\n// [tag:a\\]b] [tag:cells]\nQ{}\n\nR{}")
    for source in [xml, gift]:
        bank = read_questions(source)
        assert bank["tags"].tolist() == [("cells", "a]b"), ()]
        assert column(bank, "label") == ["Bio", "Bio"]
        source.seek(0)
        assert column(read_questions(source, label="tags"), "label") == ["cells | a]b", ""]


def span(language, text):
    return f'<span lang="{language}" class="multilang">{text}</span>'


@pytest.mark.parametrize(
    ("markup", "text"),
    [
        ("{mlang de}Was{mlang}{mlang en}What{mlang} 1? {mlang en}So{mlang}", "Was 1?"),
        ("<p>{mlang en,fr}A{mlang}</p><p>{ MLANG other }B{ mlang }</p>{mlang en}C{mlang}", "A\nC"),
        (
            span("en", "A <span>big</span> dog") + " " + span("de", "<span>Ein</span> Hund"),
            "A big dog",
        ),
        ("<span class='multilang' dir='ltr' lang='en'>A</span>" + span("de", "B"), "A"),
        ('<lang lang="en">A</lang><lang lang="de">B</lang>', "A"),
        ('Is <span lang="fr">chat</span> <span lang="de">Katze</span>?', "Is chat Katze?"),
        ("Solve «math xmlns=¨x¨»«msup»«mi»y«/mi»«mn»3«/mn»«/msup»«/math».", r"Solve \(y^3\)."),
        ("&laquo;math&raquo;«mi»a«/mi»«mo»§#60;«/mo»«mi»b«/mi»&laquo;/math&raquo;", r"\(a<b\)"),
        ('<img data-mathml="«math»«msqrt»«mi»x«/mi»«/msqrt»«/math»">', r"\(\sqrt{x}\)"),
        ("Que veut dire «math» ou «maths» ?", "Que veut dire «math» ou «maths» ?"),
        ('A<span style="color:red; DISPLAY: none !important"><b>x</b> y</span>', "A"),
        ("<p hidden>x<p>A<i style='visibility:hidden'>y</i><i style='font-size:0px'>z</i>", "A"),
        ('A<span class="b d-none">x</span><span class="accesshide">y</span>', "A"),
        ('<b title="hidden" style="font-size:0.9em;overflow:hidden" class="not-hidden">A</b>', "A"),
        ('<i aria-hidden="true">½</i><i class="sr-only">a half</i>', "a half"),
        ('<i style="display:none"><math><mi>x</mi></math></i><img aria-hidden="true">', r"\(x\)"),
    ],
)
def test_a_text_is_what_a_student_sees(file, markup, text):
    for source in [quiz(file, question(markup)), file.text(f"::Q::{gift_escaped(markup)}{{}}")]:
        assert column(read_questions(source), "text") == [text]


def test_options_are_in_the_language_of_their_question(file):
    stem = "{mlang en}Pet?{mlang}{mlang de}Tier?{mlang}"
    options = [
        span("de", "Hund") + span("en", "dog"),
        "{mlang de}Kuh{mlang}{mlang other}cow{mlang}",
    ]
    answers = "".join(f"<answer><text>{escape(option)}</text></answer>" for option in options)
    for source in [
        quiz(file, question(stem, answers)),
        file.text(f"{stem}{{={gift_escaped(options[0])} ~{options[1]}}}"),
        file.text(f"{stem}\nA. {options[0]}\nB. {options[1]}\nANSWER: A"),
    ]:
        bank = read_questions(source)
        assert (column(bank, "text"), column(bank, "options")) == (["Pet?"], [("dog", "cow")])


def test_languages_and_equations_in_other_kinds_of_text(file):
    cloze = "{mlang en}Go {1:MC:=up~in}{mlang}{mlang de}Geh {1:MC:=auf~ein}{mlang}"
    plain = "a<b>c «math»«mi»x«/mi»«/math»"
    entries = question(cloze, kind="cloze"), question(plain, text_format="markdown")
    bank = read_questions(quiz(file, *entries))
    assert column(bank, "text") == ["Go _____", r"a<b>c \(x\)"]
    assert column(bank, "options") == [("up", "in"), ()]


# Canvas


def fields(**entries):
    field = "<qtimetadatafield><fieldlabel>{}</fieldlabel><fieldentry>{}</fieldentry>"
    written = "".join(f"{field.format(*entry)}</qtimetadatafield>" for entry in entries.items())
    return f"<qtimetadata>{written}</qtimetadata>"


def material(text):
    return f"<material><mattext>{text}</mattext></material>"


def item(ident, text, responses="", **metadata):
    return (
        f'<item ident="{ident}"><itemmetadata>{fields(**metadata)}</itemmetadata>'
        f"<presentation>{material(text)}{responses}</presentation></item>"
    )


def in_quiz(ident, origin, text):
    return item(ident, text, question_type="essay", assessment_question_identifierref=origin)


def canvas_bank(title, items):
    return f"<objectbank>{fields(bank_title=title)}{''.join(items)}</objectbank>"


def canvas_quiz(items):
    group = f'<section title="Group 1">{"".join(items)}</section>'
    return f'<assessment title="Quiz"><section ident="root_section">{group}</section></assessment>'


def course(file, *holders):
    members = {f"{i}.qti": f"<questestinterop>{h}</questestinterop>" for i, h in enumerate(holders)}
    return file.zip({"imsmanifest.xml": "<manifest/>", "page.html": "<p>Hello", **members})


@settings(derandomize=True, deadline=None, max_examples=40)
@given(
    st.lists(st.sampled_from(["Cells", "Sets", "Unfiled Questions", None]), min_size=1, max_size=6),
    st.data(),
)
def test_a_course_has_each_question_once_with_the_label_of_its_bank(file, banks, data):
    """``None`` is a bank outside the course. Some questions share a text, and differ by id."""
    texts = [f"Why {i // 2}?" for i in range(len(banks))]
    holders = [
        canvas_bank(title, [item(f"b{i}", texts[i]) for i, b in enumerate(banks) if b == title])
        for title in sorted(set(banks) - {None})
    ]
    some = data.draw(st.lists(st.integers(0, len(banks) - 1), unique=True))
    for name, used in [("p", range(len(banks))), ("q", some)]:
        simplified = data.draw(st.sampled_from(["b", name]))
        holders += [
            canvas_quiz([in_quiz(f"{name}{i}", f"b{i}", texts[i]) for i in used]),
            canvas_quiz([item(f"{simplified}{i}", texts[i], cc_profile="essay") for i in used]),
        ]
    bank = read_questions(course(file, *data.draw(st.permutations(holders))))
    found = {int(key[1:]): (key[0] == "b", *row) for key, *row in bank.fillna("").itertuples()}
    assert len(bank) == len(banks)
    assert [found[i][:3] for i in range(len(banks))] == [
        (title is not None, text, title if title in ("Cells", "Sets") else "")
        for title, text in zip(banks, texts, strict=True)
    ]


def test_a_copy_without_an_origin_is_known_by_its_id(file):
    holders = [canvas_quiz([item("q", "Why?")]), canvas_quiz([in_quiz("q", "b", "Why?")])]
    assert read_questions(course(file, *holders)).index.tolist() == ["q"]


def test_an_edited_copy_is_kept_under_the_label_of_its_bank(file):
    holders = [
        canvas_quiz([in_quiz("same", "b", "Why?"), in_quiz("edited", "b", "Why not?")]),
        canvas_bank("Cells", [item("b", "Why?")]),
    ]
    document = file.text(f"<questestinterop>{''.join(holders)}</questestinterop>")
    for source in [course(file, *holders), document]:
        assert read_questions(source)["label"].to_dict() == {"edited": "Cells", "b": "Cells"}


@pytest.mark.parametrize("name", ["0a1b2c3d-0000-4000-8000-0123456789ab", "colour"])
def test_blanks_lose_their_ids(file, name):
    choices = "".join(
        f'<response_label ident="{word}" answer_type="dropdown">{material(word)}</response_label>'
        for word in ["red", "blue"]
    )
    response = f'<response_lid ident="response_{name}">{material("red")}{choices}</response_lid>'
    asked = item(
        "a", f"x[0] is [{name}].", response, question_type="fill_in_multiple_blanks_question"
    )
    bank = read_questions(course(file, canvas_quiz([asked])))
    assert column(bank, "text") == ["x[0] is _____."]
    assert column(bank, "options") == [("red", "blue")]


# Blackboard


@pytest.mark.parametrize(("kind", "label"), [("Pool", "Cells"), ("Test", "")])
def test_a_pool_is_a_label_and_a_test_is_not(file, kind, label):
    stated = f"<bbmd_assessmenttype>{kind}</bbmd_assessmenttype>"
    about = f"<assessmentmetadata>{stated}</assessmentmetadata>"
    pool = f'<assessment title="Cells">{about}<section>{item("a", "Why?")}</section></assessment>'
    assert column(read_questions(course(file, pool)), "label") == [label]


@pytest.mark.parametrize(("identifier", "label"), [("question_bank00001", "Cells"), ("test", "")])
def test_a_pool_in_qti2(file, identifier, label):
    members = {
        "test.xml": f"""<assessmentTest identifier="{identifier}" title="Cells"><testPart>
            <assessmentSection title="Section 1"><assessmentItemRef href="a.xml"/>
            </assessmentSection></testPart></assessmentTest>""",
        "a.xml": "<assessmentItem><itemBody>Why?</itemBody></assessmentItem>",
    }
    assert column(read_questions(file.zip(members)), "label") == [label]


# Plug-ins, placeholders and further markup


def test_questions_that_moodle_rescued_or_draws(file):
    bank = read_questions(
        quiz(
            file,
            category("$course$/top/Questions saved from context Quiz: Week 1."),
            question("0", kind="random"),
            question("Why?"),
            category("$course$/top/Fragen aus Kontext Bio gespeichert./Zellen"),
            question("Warum?"),
        )
    )
    assert (column(bank, "text"), column(bank, "label")) == (["Why?", "Warum?"], ["", "Zellen"])


def part(placeholder, text):
    return (
        f"<answers><placeholder><text>{placeholder}</text></placeholder>"
        f"<subqtext><text>{text}</text></subqtext></answers>"
    )


@pytest.mark.parametrize(
    ("kind", "written", "inside", "text", "answer"),
    [
        (
            "stack",
            "[[comment]]a[[/comment]]Is {@p@} [[1,2]]? [[input:a1]] [[validation:a1]]"
            "[[feedback:prt1]][[ jsxgraph width='1' ]]b[[/ jsxgraph ]][[comment]]c[[/comment]]",
            "",
            "Is {@p@} [[1,2]]? _____",
            "",
        ),
        ("stack", "[[lang code='en,other']]A[[/lang]][[lang code=\"de\"]]B[[/lang]]", "", "A", ""),
        ("combined", "[[1:numeric:__10__]] or [[b:pmatch]]", "", "_____ or _____", ""),
        ("gapfill", "A [cat] on a [mat].", "", "A _____ on a _____.", "cat | mat"),
        ("gapfill", "x[0] is #1#.", "<delimitchars>##</delimitchars>", "x[0] is _____.", "1"),
        (
            "formulas",
            "At {v}: {#a} Then stop.",
            part("", "When? {_0}") + part("#a", "How far? {_0}{_u}") + part("", "Why?"),
            "At {v}: How far? _____ Then stop. When? _____ Why?",
            "",
        ),
        ("wordselect", "It [sat].", "<introduction>Verbs?</introduction>", "Verbs? It sat.", "sat"),
        ("wordselect", "[The cat] [[sat down]].", "", "The cat sat down.", "sat down"),
    ],
)
def test_plugins_of_moodle(file, kind, written, inside, text, answer):
    bank = read_questions(quiz(file, question(written, inside, kind)))
    assert (column(bank, "text"), column(bank, "answer")) == ([text], [answer])


@pytest.mark.parametrize(
    ("markup", "text"),
    [
        ('a <i class="d-none d-md-inline">wide</i><i class="d-md-none">narrow</i>', "a wide"),
        ('a<i class="d-none d-sm-block d-lg-none">b</i><i class="d-none d-print-block">c</i>', "a"),
        ('a<i class="qti-hidden">b</i><i class="qti-visually-hidden">c</i>', "a"),
        (
            '<video><source src="@@PLUGINFILE@@/a.mp4">@@PLUGINFILE@@/a.mp4</video> Why?',
            "[media: a.mp4] Why?",
        ),
        ('<audio src="a.mp3">No player</audio> Why?', "[media: a.mp3] Why?"),
    ],
)
def test_what_a_browser_shows(file, markup, text):
    assert column(read_questions(quiz(file, question(markup))), "text") == [text]


def test_tex_in_gift_keeps_the_commands_that_start_like_a_line_break(file):
    gift = r"::a::[plain]Is \(x \neq \nu\) or $$a\nb$$?\neg. this {=\(\nabla f\) ~no}"
    bank = read_questions(file.text(gift))
    assert column(bank, "text") == ["Is \\(x \\neq \\nu\\) or $$a\nb$$?\neg. this"]
    assert column(bank, "answer") == [r"\(\nabla f\)"]


def test_a_section_that_may_never_have_been_named(file):
    item = '<assessmentItem identifier="{}"><itemBody>Why?</itemBody></assessmentItem>'
    section = '<assessmentSection title="{}"><assessmentItemRef href="{}.xml"/></assessmentSection>'
    sections = section.format("Section 1", "a") + section.format("Conic section", "b")
    members = {f"{name}.xml": item.format(name) for name in "ab"}
    members["test.xml"] = f"<assessmentTest><testPart>{sections}</testPart></assessmentTest>"
    with pytest.warns(DataWarning, match=r"labels \['Section 1'\] were kept"):
        assert column(read_questions(file.zip(members)), "label") == ["Section 1", "Conic section"]
    assert column(read_questions(file.zip(members), label=False), "label") == ["", ""]


def test_a_blackboard_test_that_copies_from_pools(file):
    def assessment(title, kind, *items):
        written = "".join(
            f"<item><itemmetadata><bbmd_asi_object_id>{key}</bbmd_asi_object_id><bbmd_questiontype>"
            f"{form}</bbmd_questiontype></itemmetadata><presentation><mattext>{text}</mattext>"
            "</presentation></item>"
            for key, form, text in items
        )
        return (
            f'<questestinterop><assessment title="{title}"><bbmd_assessmenttype>{kind}'
            f"</bbmd_assessmenttype><section>{written}</section></assessment></questestinterop>"
        )

    asked = [("t1", "Essay", "Why?"), ("t2", "Random Block", ""), ("t3", "Essay", "How?")]
    members = {
        "res1.dat": assessment("Midterm", "Test", *asked),
        "res2.dat": assessment("Cells", "Pool", ("c1", "Essay", "Why?")),
        "res3.dat": assessment("Atoms", "Pool", ("a1", "Essay", "Why?")),
    }
    bank = read_questions(file.zip(members))
    assert bank["label"].fillna("").to_dict() == {"t3": "", "c1": "Cells", "a1": "Atoms"}
