"""Banks in tables, workbooks and JSON as people keep them, and the advice on those that fail."""

import json
from io import BytesIO

import pandas as pd
import pytest
from xlsxwriter import Workbook

from semgraph import DataWarning
from semgraph.io import read_attempts, read_questions

pytestmark = pytest.mark.filterwarnings("error::semgraph.DataWarning")


def labels(bank):
    return bank["label"].fillna("").tolist()


# Skills


@pytest.mark.parametrize(
    "table",
    [
        "activity,skill,skill 2\nq1,add,carry\nq2,,add",
        "activity,KC1,KC2,KC3\nq1,add,carry,add\nq2,add,#N/A,",
        "id,text,Tag 1,Tag 2\nq1,Why?,add,carry\nq2,How?,add,",
        "activity,skill,skill.1\nq1,add,carry\nq2,add,\nq1,carry,",
        "activity,add,carry,borrow\nq1,1,1,0\nq2,1,0,0",
        "No.,add,carry\nq1,x,1.0\nq2,TRUE,",
    ],
)
def test_skills_in_several_columns(file, table):
    bank = read_questions(file.text(table), needs_text=False)
    assert bank["tags"].to_dict() == {"q1": ("add", "carry"), "q2": ("add",)}
    assert labels(bank) == ["add | carry", "add"]


@pytest.mark.parametrize(
    ("table", "expected"),
    [
        ("id,subject,answer\nq1,1,0\nq2,0,1", ["subject", "answer"]),
        ("id,text,skill1,skill2\nq1,Why?,1,0\nq2,How?,0,1", ["skill1", "skill2"]),
        ("id,skill,notes\nq1,1,\nq2,0,", ["1", "0"]),
        ("id,text,active,checked\nq1,Why?,1,0\nq2,How?,0,1", ["", ""]),
    ],
)
def test_what_is_a_matrix_of_skills(file, table, expected):
    bank = read_questions(file.text(table), needs_text=False)
    assert labels(bank) == expected
    assert "answer" not in bank


def test_a_matrix_of_skills_cannot_be_tagged(file):
    with pytest.raises(ValueError, match="only ids and labels"):
        read_questions(file.text("activity,add,carry\nq1,1,1\nq2,1,0"))


def test_a_bank_to_tag_has_one_column_of_labels(file):
    table = "text,Topic,Topic 2\nWhy?,Sets,Maps"
    with pytest.warns(DataWarning, match=r"\['Topic 2'\] were not read"):
        assert labels(read_questions(file.text(table))) == ["Sets"]
    for needs_text in (True, False):
        bank = read_questions(file.text(table), label="Topic 2", needs_text=needs_text)
        assert labels(bank) == ["Maps"]


# Ids


@pytest.mark.parametrize("key", ["1", "1a", "2(i)", "Q2 (b)(ii)", "3b)"])
def test_a_column_of_questions_that_may_be_ids(file, key):
    table = f"Question,Title,Skill\n{key},Why?,add"
    with pytest.raises(ValueError, match="pass id='Question'"):
        read_questions(file.text(table), needs_text=False)
    with pytest.warns(DataWarning, match="pass id='Question'"):
        assert read_questions(file.text(table))["text"].tolist() == [key]
    bank = read_questions(file.text(table), id="Question", text="Title")
    assert bank["text"].to_dict() == {key: "Why?"}
    assert read_questions(file.text(table), text="Question")["text"].tolist() == [key]


@pytest.mark.parametrize("heading", ["No.", "#", "Question number"])
def test_a_report_knows_questions_by_their_numbers(file, heading):
    table = f"{heading},question,topic\n1,Why?,Sets\n3,How?,Maps"
    assert read_questions(file.text(table), needs_text=False).index.tolist() == ["1", "3"]
    assert read_questions(file.text(table), id=False, needs_text=False).index.tolist() == [0, 1]
    assert read_questions(file.text(table)).index.tolist() == [0, 1]


# Cells and rows


@pytest.mark.parametrize(
    "write",
    [json.dumps, list, tuple, lambda row: pd.Series(row).to_numpy(object)],
    ids=["json", "list", "tuple", "array"],
)
def test_lists_that_pandas_saved(file, write):
    lists = [("bio", "Ohm's law"), (r"\nu", 'a "b", c\xa0d'), ("one",), ()]
    cells = [str(write(row)) for row in lists]
    saved = pd.DataFrame({"text": "Why?", "options": cells, "tags": cells, "skills": cells})
    bank = read_questions(file.text(saved.to_csv(index=False)))
    assert bank["options"].tolist() == bank["tags"].tolist() == lists
    assert labels(bank) == [" | ".join(row) for row in lists]


def test_brackets_among_other_labels_are_a_label(file):
    assert labels(read_questions(file.text("text,topic\nWhy?,[]\nHow?,loops"))) == ["[]", "loops"]


def test_a_repeated_header(file):
    table = "ID,Question,Topic\n1,Why?,A\nID,Question,Topic\n2,Question,Topic"
    with pytest.warns(DataWarning, match=r"repeat the header .*\[3\]"):
        assert read_questions(file.text(table))["text"].to_dict() == {"1": "Why?", "2": "Question"}
    assert read_questions(file.text("text\nWhy?\ntext"))["text"].tolist() == ["Why?", "text"]


def test_labels_that_may_mean_none_are_kept_and_named(file):
    table = "text,topic\nWhy?,N/A\nHow?,-\nWho?,NA"
    with pytest.warns(DataWarning, match=r"labels \['N/A', '-'\] were kept"):
        assert labels(read_questions(file.text(table))) == ["N/A", "-", "NA"]


# Files without a header


@pytest.mark.parametrize(
    ("content", "line", "texts"),
    [
        ("Why?\nWhat is y, really?\nWho?", "text", ["Why?", "What is y, really?", "Who?"]),
        ("What is DNA?\tAn acid\tbio\nWhy?\tSo\tbio", "#separator:tab", ["What is DNA?", "Why?"]),
    ],
)
def test_the_advice_on_a_file_without_a_header_keeps_every_question(file, content, line, texts):
    with pytest.raises(ValueError, match=f"'{line}'") as refusal:
        read_questions(file.text(content))
    assert "text=" not in str(refusal.value)
    assert read_questions(file.text(f"{line}\n{content}"))["text"].tolist() == texts


def test_a_first_row_that_may_be_a_header(file):
    with pytest.raises(ValueError, match=r"\['Hund', 'dog'\] only if those are headings"):
        read_questions(file.text("Hund,dog\nKatze,cat"))


@pytest.mark.parametrize(
    ("content", "name"),
    [
        ("questions:\n  - question: Why?\n    topic: a\n", "YAML"),
        ("---\n# Week 1\ntitle: Quiz\nquestions:\n  first:\n    text: Why?\n", "YAML"),
        ("- prompt: Why?\n- prompt: How?\n", "YAML"),
        ("% Week 1\n\\begin{multi}{Q1}\nWhy?\n\\item* so\n\\end{multi}\n", "LaTeX"),
        ("\\question Why?\n\\question How?\n", "LaTeX"),
        ("Questions\n1. Why?\nA) one\nB) two\n", "Make it Aiken"),
    ],
)
def test_a_document_is_no_list_of_questions(file, content, name):
    with pytest.raises(ValueError, match=name):
        read_questions(file.text(content))


def test_a_list_of_questions_may_look_like_a_document(file):
    for heading, text, lines in [
        ("Questions", "Questions", ["a) Why?", "b) How?"]),
        ("text", None, ["a) Why?", "b) How?"]),
        ("questions:", None, ["Solve: x = 1", r"\begin{cases} x \end{cases}"]),
    ]:
        bank = read_questions(file.text("\n".join([heading, *lines])), text=text)
        assert bank["text"].tolist() == lines


# JSON


def test_json_from_a_service(file):
    record = {"question": "Why?", "tags": [{"id": 3, "name": "bio"}], "topic": {"name": "Cells"}}
    bank = read_questions(file.text(json.dumps({"count": 1, "results": [record]})))
    assert bank.loc[0].to_dict() == {"text": "Why?", "label": "Cells", "tags": ("bio",)}


def test_json_with_a_list_under_another_key(file):
    with pytest.raises(ValueError, match=r"under 'cards'.*rename its key to 'questions'"):
        read_questions(file.text('{"count": 1, "cards": [{"text": "Why?"}]}'))
    one = '{"wording": "Why?", "hints": [{"text": "So"}]}'
    assert read_questions(file.text(one), text="wording")["text"].tolist() == ["Why?"]


# Workbooks


def workbook(rows, edit, **options):
    data = BytesIO()
    with Workbook(data, options) as book:
        sheet = book.add_worksheet()
        for number, row in enumerate(rows):
            sheet.write_row(number, 0, row)
        edit(book, sheet)
    return BytesIO(data.getvalue())


def test_other_sheets_with_questions_are_named(file):
    sheets = {
        "Algebra": [["Question", "Topic"], ["Why?", "Lines"]],
        "Topics": [["Topic", "Week"], ["Lines", 1]],
        "Template": [["Question", "Topic"]],
        "Biology": [["Prompt"], ["How?"]],
    }
    with pytest.warns(DataWarning, match=r"'Algebra' was read, but \['Biology'\]"):
        assert read_questions(file.workbook(**sheets))["text"].tolist() == ["Why?"]


def test_a_merged_label_holds_for_each_of_its_rows():
    def merge(book, sheet):
        sheet.merge_range("B3:B5", "Lines")
        sheet.merge_range("B7:B8", "Curves")
        sheet.merge_range("C3:C4", "yes")

    rows = [["Question", "Topic", "Answer"], *([f"Why {name}?"] for name in "abcdefgh")]
    bank = read_questions(workbook(rows, merge))
    assert labels(bank) == ["", "Lines", "Lines", "Lines", "", "Curves", "Curves", ""]
    assert bank["answer"].dropna().to_dict() == {1: "yes"}


def test_a_merged_mark_is_one_mark():
    rows = [["Student", "Q1", "Q2"], ["a"], ["b"], ["c", 0, 0]]
    log = read_attempts(workbook(rows, lambda book, sheet: sheet.merge_range("B2:C3", 1)))
    assert log.loc[log["score"] == 1, ["student", "activity"]].to_numpy().tolist() == [["a", "Q1"]]


@pytest.mark.parametrize("is_inline", [False, True])
def test_raised_and_lowered_characters(is_inline):
    def write(book, sheet):
        up, down = (book.add_format({"font_script": way}) for way in (1, 2))
        bold = book.add_format({"bold": True})
        runs = ["10", up, "2 ", "H", down, "2", "O ", bold, "1", up, "st", " e", up, "a<b"]
        sheet.write_rich_string("A2", *runs)

    bank = read_questions(workbook([["text"]], write, constant_memory=is_inline))
    assert bank["text"].tolist() == ["10^2 H_2O 1st e^{a<b}"]


@pytest.mark.parametrize(
    ("number", "shown_as", "text"),
    [
        (7, "000", "007"),
        (-7, "000", "-007"),
        (1.1, "0.00", "1.10"),
        (1.125, "0.00", "1.125"),
        (1.5, "00", "01.5"),
        (1001, "0.00", "1001"),
        (1.1, "General", "1.1"),
    ],
)
def test_a_number_keeps_the_zeros_that_it_shows(number, shown_as, text):
    def write(book, sheet):
        sheet.write_row("B2", [number, number], book.add_format({"num_format": shown_as}))

    bank = read_questions(workbook([["text", "id", "topic"], ["Why?"]], write))
    assert bank["label"].to_dict() == {text: text}


def test_marks_keep_the_digits_that_they_do_not_show():
    def write(book, sheet):
        sheet.write_row("B2", [2 / 3, 1.25, 1e-7], book.add_format({"num_format": "0.000"}))

    log = read_attempts(workbook([["Student", "Q1", "Q2", "Q3"], ["a"]], write))
    assert log["score"].tolist() == pytest.approx([2 / 3, 1.25, 1e-7], rel=1e-14, abs=0)
