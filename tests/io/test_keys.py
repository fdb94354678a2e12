"""Answer sheets, and marking responses with a key."""

import exports
import pytest
from exports import LETTERS, as_csv, in_words, make_class

from semgraph import DataWarning
from semgraph.io import read_attempts

pytestmark = pytest.mark.filterwarnings("error::semgraph.DataWarning")
STUDENTS = make_class(0, 60, 10, is_weighted=False)
MARKS = [a.mark for s in STUDENTS for a in s.answers]


def sheet(symbols=LETTERS):
    """The header, the key and the students."""
    spelt = dict(zip(LETTERS, symbols, strict=True)) | {"": ""}
    rows = [[s.id, *(spelt[a.chosen] for a in s.answers)] for s in STUDENTS]
    header = ["Student", *(f"Q{a.n}" for a in STUDENTS[0].answers)]
    return header, ["KEY", *(spelt[a.key] for a in STUDENTS[0].answers)], rows


@pytest.mark.parametrize("symbols", [LETTERS, "1234", "0123", ["Red", "2,5", "None", "a b"]])
def test_a_sheet_is_marked_by_its_row_a_mapping_or_a_file(symbols):
    header, key, rows = sheet(symbols)
    assert read_attempts(as_csv([header, key, *rows]))["score"].tolist() == MARKS
    pairs = list(zip(header, key, strict=True))[1:]
    for given in (dict(pairs), as_csv([["Question", "Key"], *pairs])):
        log = read_attempts(as_csv([header, *rows]), key=given)
        assert log["score"].tolist() == MARKS
        assert log["key"][:10].tolist() == key[1:]
    with pytest.raises(ValueError, match="key="):
        read_attempts(as_csv([header, *rows]))


def test_digits_are_marks_if_the_user_says_so():
    header, _, rows = sheet("1234")
    assert read_attempts(as_csv([header, *rows]), max_score=4)["score"].max() == 4


def test_a_key_under_the_students_and_a_row_of_shares():
    header, key, rows = sheet()
    shares = ["Anteil", *range(41, 51)]
    assert read_attempts(as_csv([header, *rows, key]))["score"].tolist() == MARKS
    with pytest.raises(ValueError, match=r"summary_rows=\[63\]"):
        read_attempts(as_csv([header, key, *rows, shares]))
    assert len(read_attempts(as_csv([header, key, *rows, ["% correct", *shares[1:]]]))) == 600


def test_a_student_called_key():
    rows = [["Student", "Q1", "Q2"], ["Al", 1, 0], ["Key", 0, 1]]
    with pytest.raises(ValueError, match="key=False"):
        read_attempts(as_csv(rows))
    assert read_attempts(as_csv(rows), key=False)["student"].nunique() == 2


@pytest.mark.parametrize(
    ("key", "right"),
    [
        ("B", ["B", "b"]),
        ("B | D", ["B", "b", "D"]),
        ("B|D", ["B", "b", "D"]),
        ("BD", ["BD", "d, b"]),
        ("BD | 2", ["BD", "d, b", "2.0"]),
        ("|x|", ["|x|"]),
        (12, ["12"]),
    ],
)
def test_either_and_both(key, right):
    responses = ["B", "b", "D", "BD", "d, b", "ABD", "2.0", "12", "21", "|x|", "x"]
    rows = [["student", "question", "response"], *([i, "q", r] for i, r in enumerate(responses))]
    log = read_attempts(as_csv(rows), key={"q": key})
    assert log["response"][log["score"] == 1].tolist() == right


def test_blanks_codes_and_absentees():
    rows = [["id", "Q1", "Q2"], ["KEY", 1, 2], ["a", 1, ""], ["b", "", ""], ["c", 8, 3]]

    def scores(**options):
        log = read_attempts(as_csv(rows), **options)
        return log.groupby("student")["score"].agg(list).to_dict()

    assert scores() == {"a": [1, 0], "c": [0, 0]}
    assert scores(blanks="unanswered", missing=[8]) == {"a": [1], "c": [0]}
    assert scores(key={"Q1": 1, "Q2": 3}, missing=[8]) == {"a": [1, 0], "c": [1]}


def test_a_key_for_each_version():
    rows = [["id", "Version", "Q1"], ["a", "A", "B"], ["b", "b", "B"], ["c", "B", "C"]]
    keys = [["KEY", "A", "B"], ["KEY", "B", "C"]]
    given = as_csv([["question", "version", "key"], ["Q1", "A", "B"], ["Q1", "B", "C"]])
    for log in (read_attempts(as_csv(rows + keys)), read_attempts(as_csv(rows), key=given)):
        assert log["score"].tolist() == [1, 0, 1]
        assert log["activity"].tolist() == ["Q1 (version A)", *["Q1 (version B)"] * 2]
    with pytest.raises(ValueError, match=r"names the questions 'Q1', but .*'Q1 \(version A\)'"):
        read_attempts(as_csv(rows), key={"Q1": "B"})
    with pytest.raises(ValueError, match="do not pair off"):
        read_attempts(as_csv([[row[0], row[2]] for row in rows + keys]))


def test_a_key_replaces_the_platforms_for_the_questions_that_it_names():
    students = make_class(1, is_weighted=True)
    log = read_attempts(as_csv(exports.zipgrade(students, in_words)), key={"q2": "A | B"})
    assert log["score"].tolist() == [
        a.out_of * (a.chosen in ("A", "B")) if a.n == 2 else a.mark
        for s in students
        for a in s.answers
    ]


def test_the_sheet_of_a_google_form_needs_a_key_which_its_total_checks():
    header, key, rows = sheet("3456")
    rows = [[*row, f"{s.total} / 10"] for row, s in zip(rows, STUDENTS, strict=True)]
    file, given = [[*header, "Score"], *rows], dict(zip(header[1:], key[1:], strict=True))
    with pytest.raises(ValueError, match="key="):
        read_attempts(as_csv(file))
    assert read_attempts(as_csv(file), key=given)["score"].tolist() == MARKS
    with pytest.warns(DataWarning, match="key may not be the one"):
        read_attempts(as_csv(file), key=given | {"Q1": "7"})


@pytest.mark.parametrize(
    ("key", "message"),
    [
        ({"Q1": "A"}, "no answer for 'Q2'"),
        ({"Q1": "A", "Q2": "A", "Q3": "A"}, "names the questions 'Q3'"),
        ({"Q1": 1, "Q2": 2}, "No response equals a key"),
        ({}, "key is empty"),
        (as_csv([["question", "key"], ["Q1", "A"], ["Q1", "B"]]), "two rows for 'Q1'"),
        (as_csv([["Q1", "Q2"], ["A", "B"]]), "needs the columns 'question' and 'key'"),
    ],
)
def test_a_key_that_does_not_fit(key, message):
    with pytest.raises(ValueError, match=message):
        read_attempts(as_csv([["id", "Q1", "Q2"], ["a", "A", "B"]]), key=key)


def test_marks_alone_cannot_be_marked_again():
    with pytest.raises(ValueError, match="nothing to mark"):
        read_attempts(as_csv(exports.moodle_grades(STUDENTS, in_words)), key={"Q. 1": "A"})


def test_what_a_scanner_writes_in_the_keys_row_is_no_question():
    header, key, rows = sheet()
    rows = [[*row, "checked", 0] for row in [key, *rows]]
    with pytest.warns(DataWarning, match=r"\['Remarks', 'Seat'\]"):
        log = read_attempts(as_csv([[*header, "Remarks", "Seat"], *rows]))
    assert log["score"].tolist() == MARKS


@pytest.mark.parametrize("either", ["A/C", "A or C", "*"])
def test_a_key_that_means_several_options_in_another_way(either):
    header, key, rows = sheet()
    with pytest.raises(ValueError, match=r"write 'B \| D'"):
        read_attempts(as_csv([header, [*key[:-1], either], *rows]))


def test_a_key_may_give_only_the_questions_numbers():
    header, key, rows = sheet()
    log = read_attempts(as_csv([header, *rows]), key=dict(enumerate(key[1:], 1)))
    assert log["score"].tolist() == MARKS


def marked_log(*rows):
    return as_csv([["student", "question", "response", "key", "score", "max_score"], *rows])


def test_a_key_that_is_given_again_keeps_partial_credit():
    file = marked_log(["a", "q", "A", "A,C", 1, 2], ["b", "q", "A,C", "A,C", 2, 2])
    assert read_attempts(file, key={"q": "c, a"})["score"].tolist() == [1, 2]


def test_two_options_for_a_question_that_takes_one():
    file = marked_log(["a", "q", "A", "A", 1, 1], ["a", "r", "B", "B", 1, 1])
    with pytest.raises(ValueError, match=r"write 'B \| D'"):
        read_attempts(file, key={"q": "A, B", "r": "B"})


def test_one_key_for_shuffled_options_is_pointed_out():
    file = marked_log(["a", "q", "A", "A", 1, 1], ["b", "q", "C", "C", 1, 1])
    with pytest.warns(DataWarning, match="different keys for different students"):
        read_attempts(file, key={"q": "A"})
