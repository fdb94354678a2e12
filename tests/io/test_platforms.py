"""Every known export gives the class that it was written from, however it was saved again."""

from dataclasses import replace

import exports
import numpy as np
import pandas as pd
import pytest
from exports import WRITERS, as_csv, as_serial, in_words, make_class

from semgraph import DataWarning, make_histories
from semgraph.io import read_attempts

pytestmark = pytest.mark.filterwarnings("error::semgraph.DataWarning")
RESCALED = (exports.moodle_grades, exports.moodle_in_finnish, exports.moodle_responses)


def marks(log):
    keys = zip(log["student"].str.removesuffix("@example.org"), log["activity"], strict=True)
    assert not log.duplicated(["student", "activity"]).any()
    return dict(zip(keys, log["score"], strict=True))


def true_marks(students, write):
    scale = 10 / students[0].out_of if write in RESCALED else 1
    name = WRITERS[write].format
    return {(s.id, name(n=a.n, text=a.text)): scale * a.mark for s in students for a in s.answers}


def with_commas(rows):
    def respell(cell):
        return str(cell).replace(".", ",") if str(cell).replace(".", "", 1).isdigit() else cell

    return [rows[0], *([respell(cell) for cell in row] for row in rows[1:])]


SAVED = {
    "as it came": lambda rows, file: as_csv(rows),
    "reversed": lambda rows, file: as_csv([row[::-1] for row in rows]),
    "three columns moved": lambda rows, file: as_csv([row[3:] + row[:3] for row in rows]),
    "rows reversed": lambda rows, file: as_csv([rows[0], *rows[:0:-1]]),
    "semicolons": lambda rows, file: as_csv(with_commas(rows), ";"),
    "titled workbook": lambda rows, file: file.workbook(quiz=[["Week 3"], [], *rows]),
    "a stray column": lambda rows, file: as_csv([[*r, i or "Seat"] for i, r in enumerate(rows)]),
}


@pytest.mark.parametrize("write", WRITERS, ids=lambda write: write.__name__)
def test_a_class_comes_back_from_every_known_layout(file, write):
    for seed, (form, save) in enumerate(SAVED.items(), 100 * list(WRITERS).index(write)):
        # Without its marks, a report shows the questions' weights only if they are equal.
        students = make_class(
            seed, is_weighted=False if write is exports.moodle_responses else None
        )
        rows = write(students, as_serial if seed % 2 else in_words)
        log = read_attempts(save(rows, file))
        assert marks(log) == pytest.approx(true_marks(students, write), abs=0.0051), form
        if "timestamp" in log:
            assert sorted(set(log["timestamp"])) == [s.stamp for s in students], form
        if "max_score" in log:
            out_of = 10 if write in RESCALED else students[0].out_of
            assert log["max_score"].sum() / len(students) == pytest.approx(out_of, abs=0.06), form


WITH_TOTALS = set(WRITERS) - {
    *(exports.canvas_gradebook, exports.brightspace),
    *(exports.blackboard_long, exports.blackboard_wide),
}


@pytest.mark.parametrize("write", sorted(WITH_TOTALS, key=str), ids=lambda write: write.__name__)
def test_marks_that_do_not_add_up_are_refused(write, monkeypatch):
    students = make_class(0, n_students=30, is_weighted=False)
    total = exports.Student.total.fget
    monkeypatch.setattr(exports.Student, "total", property(lambda s: total(s) + int(s.id) % 3))
    rows = write(students, in_words)
    with pytest.raises(ValueError, match=r"do not add up .* in 20 of 3[01] rows.* total=False"):
        read_attempts(as_csv(rows))
    log = read_attempts(as_csv(rows), total=False)
    assert marks(log) == pytest.approx(true_marks(students, write), abs=0.0051)


def test_canvas_lets_a_teacher_add_to_a_total():
    rows = exports.canvas_classic(make_class(0), in_words)
    rows[3][rows[0].index("score")] += 2
    with pytest.warns(DataWarning, match="in 1 of .* In row 4"):
        read_attempts(as_csv(rows))


@pytest.mark.parametrize(
    "write", [exports.zipgrade, exports.brightspace, exports.blackboard_long, exports.answer_sheet]
)
def test_responses_come_through_and_skips_can_be_left_out(write):
    students = make_class(1)
    chosen = [a.chosen for s in students for a in s.answers]
    assert "" in chosen
    assert (
        read_attempts(as_csv(write(students, in_words)))["response"].fillna("").tolist() == chosen
    )
    log = read_attempts(as_csv(write(students, in_words)), blanks="unanswered")
    assert log["response"].tolist() == list(filter(None, chosen))


def test_a_response_is_no_feature():
    log = read_attempts(as_csv(exports.moodle_responses(make_class(2, 9, 4, False), in_words)))
    assert {"response", "key"} < set(log)
    X, _ = make_histories(log)
    assert list(X) == ["student", "activity", "time", "history", "max_score"]


# Places and questions


def shuffled(students):
    """Each student meets the questions in an order of their own."""
    rng = np.random.default_rng(0)
    return [
        replace(s, answers=[replace(a, n=n) for n, a in enumerate(rng.permutation(s.answers), 1)])
        for s in students
    ]


def by_text(students, scale=1):
    return {(s.id, a.text): scale * a.mark for s in students for a in s.answers}


@pytest.mark.parametrize(
    "write", [exports.blackboard_wide, exports.blackboard_long, exports.brightspace]
)
def test_questions_in_random_order_go_by_their_texts(write):
    students = make_class(3)
    assert marks(read_attempts(as_csv(write(shuffled(students), in_words)))) == by_text(students)


def test_moodles_responses_tell_its_random_questions_apart():
    students = shuffled(make_class(4, 20, 5, is_weighted=False))
    grades, responses = (
        w(students, in_words) for w in (exports.moodle_grades, exports.moodle_responses)
    )
    _, reading = read_attempts(as_csv(grades), return_reading=True)
    assert "different questions for different students" in str(reading)
    backwards = as_csv([responses[0], *responses[:0:-1]])
    log, reading = read_attempts(as_csv(grades), responses=backwards, return_reading=True)
    assert marks(log) == by_text(students, scale=2)
    assert ((log["response"] == log["key"]) == (log["score"] > 0)).all()
    assert "different questions" not in str(reading)
    with pytest.raises(ValueError, match="no match for row 2 "):
        read_attempts(as_csv(grades), responses=as_csv([responses[0], *responses[2:]]))


def test_questions_with_one_text_in_fixed_places_stay_apart():
    students = [
        replace(s, answers=[replace(a, text="Which is true?") for a in s.answers])
        for s in make_class(5)
    ]
    write = exports.blackboard_long
    assert marks(read_attempts(as_csv(write(students, in_words)))) == true_marks(students, write)


def test_weights_need_moodles_grades_report():
    rows = exports.moodle_responses(make_class(6, is_weighted=True), in_words)
    with pytest.raises(ValueError, match=r"do not add up.*pass this one as responses="):
        read_attempts(as_csv(rows))


def test_two_moodle_quizzes_have_their_own_questions(tmp_path):
    quizzes = [exports.moodle_grades(make_class(seed, 12, 4), in_words) for seed in (0, 1)]
    for name, rows in zip(["one", "two"], quizzes, strict=True):
        (tmp_path / f"{name}.csv").write_bytes(as_csv(rows).getvalue())
    log = read_attempts([tmp_path / "one.csv", tmp_path / "two.csv"])
    assert log["student"].nunique() == 12
    assert set(log["activity"]) == {f"{q}: Q. {n}" for q in ("one", "two") for n in range(1, 5)}
    with pytest.raises(ValueError, match="Row 15 repeats the header"):
        read_attempts(as_csv(quizzes[0] + quizzes[1]))


def test_two_classes_share_the_questions_whose_texts_are_the_same():
    students = make_class(7, 20, 4)
    halves = [
        as_csv(exports.blackboard_wide(half, in_words)) for half in (students[:9], students[9:])
    ]
    assert marks(read_attempts(halves)) == by_text(students)


def test_printed_versions_have_their_own_questions():
    rows = exports.zipgrade(make_class(8, 10, 4), in_words)
    for row in rows[1::2]:
        row[3], row[8] = 2, "E"
    log = read_attempts(as_csv(rows))
    assert log["activity"][[0, 4]].tolist() == ["Q1 (version 2)", "Q1 (version 1)"]
    assert read_attempts(as_csv(rows), version=False)["activity"].nunique() == 4
    with pytest.raises(ValueError, match=r"'Q1' has different keys.*version="):
        read_attempts(as_csv([row[:3] + row[4:] for row in rows]))


# Each platform's habits

MOODLE = """\
Last name,First name,Email address,State,Started on,Completed,Grade/2.00,Reading/1.00,Q. 1 /1.00,Q. 2 /1.00
A,Al,a@example.org,Finished,{0},{0},0.67,1.00,1.00,'-0.33
B,Bo,b@example.org,Finished,{0},{0},1.00,-,'-,1.00
"""  # noqa: E501


def test_moodles_section_totals_penalties_and_skips(file):
    log, reading = read_attempts(file.text(MOODLE.format("2 May 2026 10:00")), return_reading=True)
    assert log["score"].tolist() == [1, -0.33, 0, 1]
    assert reading.taken["marks"] == ["Q. 1 /1.00", "Q. 2 /1.00"]


@pytest.mark.parametrize("stamp", ["12 اردیبهشت 1405 10:00", "3/2/2026 10:00"])
def test_a_stamp_that_orders_nothing_stops_nothing(file, stamp):
    text = MOODLE.format(stamp)
    with pytest.warns(DataWarning, match="stamps were left out"):
        assert "timestamp" not in read_attempts(file.text(text))
    with pytest.raises(ValueError, match="time_format"):
        read_attempts(file.text(text.replace("b@", "a@")))


def test_moodle_without_its_dates(file):
    text = "Surname,Grade/2.00,Q. 1 /1.00,Q. 2 /1.00\nA,1.00,1.00,-\nOverall average,1.00,1.00,0.00"
    assert read_attempts(file.text(text))["score"].tolist() == [1, 0]


@pytest.mark.parametrize(("out_of", "scores"), [(2, [1, 0, 0, 1]), (1, [1, 1])])
def test_new_quizzes_shows_by_its_full_marks_whether_a_question_was_drawn(file, out_of, scores):
    family = "ItemID,ItemType,Why?,EarnedPoints,Status"
    text = (
        f"ID,{family},{family},PointsPossible,OverallScore\n"
        f"7,1,choice,a,1,Graded,2,choice,,,Not Attempted,{out_of},1\n"
        f"8,1,choice,,,Not Attempted,2,choice,b,1,Graded,{out_of},1\n"
    )
    assert read_attempts(file.text(text))["score"].tolist() == scores


def test_columns_that_are_known_by_their_neighbours_must_stay_together():
    rows = exports.canvas_classic(make_class(9), in_words)
    with pytest.raises(ValueError, match="must stand together"):
        read_attempts(as_csv([row[9:10] + row[:9] + row[10:] for row in rows]))


def test_excused_and_unassigned_work_in_canvass_gradebook(file):
    text = "Student,ID,SIS Login ID,A (1),B (2),C (3)\nPoints Possible,,,5,5,5\nAl,7,al,EX,N/A,4"
    log = read_attempts(file.text(text), blanks=None)
    assert log[["activity", "score", "max_score"]].to_numpy().tolist() == [["C (3)", 4, 5]]


def test_unknown_students_are_not_one_student(file):
    zipgrade = "QuizName,StudentID,Earned Points,Points1,Points2\nq,0,1,1,0\nq,0,2,1,1"
    forms = "Email,Total points,Why?,Points - Why?\nanonymous,1,a,1\nanonymous,0,b,0"
    for text in (zipgrade, forms):
        assert read_attempts(file.text(text))["student"].nunique() == 2


def test_google_forms_with_one_title_twice_and_a_question_for_the_name(file):
    text = (
        "Timestamp,Total score,Name,Name [Score],Why?,Why? [Score],Why?,Why? [Score]\n"
        "2026/03/20 10:00:00 AM EST,1.00 / 3,Al,-- / 0,a,0.00 / 2,b,1.00 / 1\n"
    )
    log = read_attempts(file.text(text))
    assert log[["student", "activity", "score", "response"]].to_numpy().tolist() == [
        ["Al", "Why?", 0, "a"],
        ["Al", "Why? (2)", 1, "b"],
    ]
    assert log["timestamp"][0] == pd.Timestamp("2026-03-20 15:00", tz="UTC")


def test_brightspaces_typed_answers_and_bonus(file):
    text = (
        "Username,Q #,Q Text,Bonus?,Answer,Answer Match,Score,Out Of\n"
        "s,1,Fill in,False,Answer for blank # 1,red,0.5,1\n"
        "s,1,Fill in,False,Answer for blank # 2,sky,0.5,1\n"
        "s,2,Discuss,True,An essay,,2,3\n"
    )
    log = read_attempts(file.text(text))
    assert log[["score", "max_score", "response"]].to_numpy().tolist() == [
        [0.5, 1, "red; sky"],
        [2, 0, "An essay"],
    ]
    with pytest.raises(ValueError, match="two scores for one answer in row 3"):
        read_attempts(file.text(text.replace("sky,0.5", "sky,0")))


def test_some_of_a_platforms_questions():
    rows = exports.moodle_grades(make_class(10), in_words)
    log = read_attempts(as_csv(rows), questions=["Q. 2", rows[0][-1]])
    assert log["activity"].nunique() == 2
    assert log["score"].notna().all()


def test_a_deleted_column_loses_no_question_in_silence():
    students = make_class(11, 12, 12, is_weighted=False)
    header, *rows = exports.blackboard_wide(students, in_words)

    def without(name):
        i = header.index(name)
        return as_csv([row[:i] + row[i + 1 :] for row in [header, *rows]])

    assert len(read_attempts(without("Question ID 1"))) == 144
    with pytest.raises(ValueError, match="'Question ID 2' has lost its marks"):
        read_attempts(without("Auto Score 2"))
    header, *rows = exports.zipgrade(students, in_words)
    with pytest.raises(ValueError, match="do not add up"):
        read_attempts(without("Points3"))
    rows = [["Surname", "Grade/12.00", *(f"Q. {n} /1.00" for n in range(11))]]
    rows += [[n, f"{n + 1}.00", *["1.00"] * n, *["0.00"] * (11 - n)] for n in range(7, 12)]
    with pytest.raises(ValueError, match="do not add up"):
        read_attempts(as_csv(rows))
