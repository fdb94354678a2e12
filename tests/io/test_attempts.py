"""Logs in each layout, written here as the platforms write them."""

import warnings

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from semgraph import DataWarning, make_histories
from semgraph.io import read_attempts, read_questions

pytestmark = pytest.mark.filterwarnings("error::semgraph.DataWarning")


def rows(log, *columns):
    table = log[list(columns or ["student", "activity", "score"])].astype(object)
    return list(table.where(table.notna(), None).itertuples(index=False, name=None))


def utc(text):
    return pd.Timestamp(text, tz="UTC")


# Long tables


def test_usual_names_and_no_other_columns(file):
    log = read_attempts(
        file.text(
            "User ID,Problem ID,Points,Max Points,Date,Time,Duration (ms),Skills,hints\n"
            "u:iNp9,3Y = 2,1.00,5,2026-03-01,10:30:00,2500,add~~carry,2\n"
            "u:inp9,3y = 2,-,5,2026-03-01,10:31:00,NA,,0\n"
            "Total,,1,,,,,,\n"
        )
    )
    assert list(log) == [
        "student",
        "activity",
        "score",
        "timestamp",
        "max_score",
        "seconds",
        "skill",
    ]
    assert rows(log, *log) == [
        ("u:iNp9", "3Y = 2", 1, utc("2026-03-01 10:30"), 5, 2.5, ("add", "carry")),
        ("u:inp9", "3y = 2", None, utc("2026-03-01 10:31"), 5, None, ()),
    ]


def test_keywords_name_the_columns(file):
    text = "Wer;Was;Punkte;Wann;Dauer;score\nA;1;0,5;01022026;1500;9\n"
    log = read_attempts(
        file.text(text),
        **{"student": "Wer", "activity": "Was", "score": "punkte", "time": "Wann"},
        **{"seconds": "Dauer", "seconds_unit": "ms", "time_format": "%d%m%Y"},
    )
    assert rows(log, *log) == [("A", "1", 0.5, utc("2026-02-01"), 1.5)]


def test_one_learner_and_columns_left_out(file):
    text = "activity,score,timestamp,seconds\nq,1,soon,\n"
    log = read_attempts(file.text(text), student=False, time=False)
    assert rows(log, *log) == [("0", "q", 1)]


@pytest.mark.parametrize(
    ("cells", "options", "expected"),
    [
        (["1,250", "0,5"], {}, [1.25, 0.5]),
        (["1,250", "0.5"], {}, [1250, 0.5]),
        (["1.250,5", "1.000"], {}, [1250.5, 1000]),
        (["1 250,5", "−2"], {}, [1250.5, -2]),
        (["1,250", "7"], {"decimal": ","}, [1.25, 7]),
        (["1,250", "7"], {"decimal": "."}, [1250, 7]),
        (["1.250", "7"], {"decimal": ","}, [1250, 7]),
    ],
)
def test_decimal_marks(file, cells, options, expected):
    text = "student,activity,score\n" + "".join(f's,q,"{cell}"\n' for cell in cells)
    assert read_attempts(file.text(text), **options)["score"].tolist() == expected


def test_verdicts_are_scores(file):
    cells = ["Correct", "incorrect", "YES", "no", "0.5", "-"]
    log = read_attempts(
        file.text("student,activity,score\n" + "".join(f"s,q,{c}\n" for c in cells))
    )
    assert log["score"].fillna(9).tolist() == [1, 0, 1, 0, 0.5, 9]


def test_an_attempt_that_is_written_once_for_each_skill_is_one_row(file):
    lines = ["1,s,q1,1,add", "1,s,q1,1,carry", "2,s,q1,1,add", "2,s,q1,1,carry", "3,s,q2,0,add"]
    header = "order_id,user_id,problem_id,correct,skill_name\n"
    expected = [("q1", ("add", "carry"))] * 2 + [("q2", ("add",))]
    for text, time in [(lines, None), (sorted(lines, key=len), None), (lines, False)]:
        log = read_attempts(file.text(header + "\n".join(text)), time=time)
        assert rows(log, "activity", "skill") == expected


@pytest.mark.parametrize(
    ("last", "n_rows"),
    [("Total,7,1", 1), ("Average,,1", 1), ("Max,,1", 1), ("Max,2,1", 2), ("s,mean,1", 2)],
)
def test_a_footer_is_no_student(file, last, n_rows):
    assert len(read_attempts(file.text(f"student,activity,score\ns,7,1\n{last}"))) == n_rows


def test_ids_that_were_saved_as_floats(file):
    log = read_attempts(file.text("student,activity,score\n7.0,1.0,1\n8.0,1.1,0\n"))
    assert rows(log) == [("7", "1.0", 1), ("8", "1.1", 0)]
    assert read_questions(file.text("id,text\n7.0,a\n8.0,b\n")).index.tolist() == ["7", "8"]


def test_skills_that_differ_in_case_are_merged(file):
    text = "student,activity,score,skill\ns,a,1,sets\ns,b,1,Sets|Maps\nt,b,1,Sets|Maps\n"
    with pytest.warns(DataWarning, match="'sets' into 'Sets'"):
        assert read_attempts(file.text(text))["skill"][0] == ("Sets",)
    assert read_attempts(file.text(text), merge_labels=False)["skill"][0] == ("sets",)


def test_negative_durations_are_unknown(file):
    with pytest.warns(DataWarning, match="1 negative durations, the first in row 3"):
        log = read_attempts(file.text("student,activity,score,seconds\ns,a,1,4\ns,b,0,-7\n"))
    assert rows(log, "seconds") == [(4,), (None,)]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("student,activity,score,time\ns,a,1,30\ns,b,1,12\n", "time='time' or seconds='time'"),
        ('student,activity,score\ns,a,"1,250"\n', "decimals or thousands.*Pass decimal="),
        ("student,activity,score\ns,a,1\n,b,1\n", "'student' has no id.* 3"),
        ("student,activity,score\ns,a,1\ns,b,#REF!\n", "'score'.* 3.*#REF!"),
        ("student,activity,hints\ns,a,1\n", "Pass score="),
        ("activity,score\na,1\n", "student=False"),
        ("student,question,item,score\ns,a,b,1\n", "could each be the activity"),
        ("Wer,Was,Punkte\nA,1,1\nA,2,0\nB,1,1\nB,2,1\n", "pass student=, activity= and score="),
        ("Wer,Was,Punkte\n1,1,1\n1,2,0\n2,1,1\n", "pass student=, activity= and score="),
        ("Matrikel,Q1,Q2\n1001,1,0\n1002,0,1\n", "Pass student='Matrikel'"),
        ("name,Q1,Q2\nA,1,0\nB,absent,1\nC,0,0\n", "'Q1'.*'absent'"),
        ("name,Q1,Q1\nA,1,0\n", "Several columns hold the question 'Q1'"),
        ("id,1: Why?,1,2: How?,,score\n7,a,1,b,1,2\n", "those of '2: How.' in column 4"),
        ("<quiz></quiz>", "use read_questions"),
    ],
)
def test_two_meanings_or_none(file, text, message):
    with pytest.raises(ValueError, match=message):
        read_attempts(file.text(text))


@pytest.mark.parametrize(
    ("header", "seconds"),
    [
        ("Duration (min)", 120),
        ("Time taken (s)", 2),
        ("Duration (in seconds)", 2),
        ("elapsed_time_ms", 0.002),
    ],
)
def test_a_header_states_the_unit_of_durations(file, header, seconds):
    log = read_attempts(file.text(f"student,activity,score,{header}\na,q,1,2"))
    assert log["seconds"].tolist() == [seconds]


@pytest.mark.parametrize(
    ("cell", "skills"),
    [
        ("P(A|B)", ("P(A|B)",)),
        ("P(A|B)|Bayes", ("P(A|B)", "Bayes")),
        ("solve |x - 1| = 3", ("solve |x - 1| = 3",)),
        ("R&amp;D; intervals [0;1]", ("R&amp;D", "intervals [0;1]")),
        ("a | b | c", ("a", "b", "c")),
        ("a |b|c", ("a", "b", "c")),
    ],
)
def test_a_separator_inside_a_skill_is_part_of_its_name(file, cell, skills):
    log = read_attempts(file.text(f"student,activity,score,skill\na,q,1,{cell}"))
    assert log["skill"].tolist() == [skills]


@pytest.mark.parametrize(
    ("text", "scores"),
    [
        ("student;activity;score\na;q;12,5 %\na;r;0\na;s;\\N", [0.125, 0, None]),
        ("student,activity,score,max\na,q,80%,5\na,r,50%,", [4, 0.5]),
        ("student,Q1 /5,Q2\na,80%,50%", [4, 0.5]),
    ],
)
def test_a_percentage_is_a_share_of_the_maximum(file, text, scores):
    assert [score for (score,) in rows(read_attempts(file.text(text)), "score")] == scores


def test_a_plain_score_among_percentages_has_two_meanings(file):
    with pytest.raises(ValueError, match="plain score among percentages in row 3: '1'"):
        read_attempts(file.text("student,activity,score\na,q,80%\na,r,1"))


# Wide tables


def test_maxima_in_points_and_a_row_that_states_only_some(file):
    text = "Student,Q1 (5 pts),Q2 [10 marks],Q3\nPoints possible,,,2\na,3,7,1"
    log = read_attempts(file.text(text))
    assert rows(log, "activity", "max_score") == [("Q1", 5), ("Q2", 10), ("Q3", 2)]


@pytest.mark.parametrize("name", ["Total points (2)", "Quiz total", "Percent correct"])
def test_a_total_is_known_by_a_word_in_its_name(file, name):
    log = read_attempts(file.text(f"Student,Q1,Average speed,Q3,{name}\na,1,1,0,2"))
    assert log["activity"].tolist() == ["Q1", "Average speed", "Q3"]


@pytest.mark.parametrize(
    "totals", [["Prozent"], ["Punkte", "Prozent"], ["Punkte", "Prozent", "Note"]]
)
@pytest.mark.parametrize("are_first", [False, True])
def test_percentages_and_several_totals_are_found_by_their_values(file, totals, are_first):
    table = pd.DataFrame(np.random.RandomState(0).randint(2, size=(20, 7))).add_prefix("A")
    questions, share = list(table), table.mean(axis=1)
    table = table.assign(
        Punkte=table.sum(axis=1), Prozent=(100 * share).round(), Note=(20 * share).round(1)
    )
    columns = totals + questions if are_first else questions + totals
    with warnings.catch_warnings(action="ignore", category=DataWarning):
        log, reading = read_attempts(file.text(table[columns].to_csv()), return_reading=True)
    assert log["activity"].unique().tolist() == questions
    assert reading.taken["totals"] + reading.left == totals


def test_questions_that_everyone_answered_alike_are_no_totals(file):
    log = read_attempts(file.text("Q1,Q2,Q3,Q4\n" + "1,1,1,1\n0,0,0,0\n" * 5))
    assert log["activity"].nunique() == 4


def test_a_row_of_sums_makes_no_question_look_like_a_total(file):
    table = pd.DataFrame(np.random.RandomState(0).randint(2, size=(500, 6))).add_prefix("A")
    table.loc["Kaikki"] = table.sum()
    with pytest.warns(DataWarning, match="Row 502 holds the totals"):
        assert len(read_attempts(file.text(table.to_csv()))) == 3000


def test_ids_and_each_questions_time_are_no_scores(file):
    text = "Student,SIS User ID,Q1,Q1 time,Q2,Q2_hints\na,9001,1,12.5,0,3"
    with pytest.warns(DataWarning, match="'SIS User ID', 'Q1 time', 'Q2_hints'"):
        log = read_attempts(file.text(text))
    assert log["activity"].tolist() == ["Q1", "Q2"]


def test_an_answer_in_google_forms_is_no_score(file):
    header = ",".join(f"{q},{q} [Score],{q} [Feedback]" for q in ("Age", "Double it", "Why?"))
    text = (
        f"Timestamp,Username,Total score,{header}\n"
        "2025/05/14 9:15:00 AM GMT+8,a,3.50 / 6,14,-- / 0,,4,1.00 / 1,,So,2.50 / 5,\n"
        "2025/05/14 9:16:00 AM GMT+8,b,0.00 / 6,15,-- / 0,,5,0.00 / 1,,Hm,-- / 5,\n"
    )
    assert rows(read_attempts(file.text(text)), "student", "activity", "score", "max_score") == [
        ("a", "Double it", 1, 1),
        ("a", "Why?", 2.5, 5),
        ("b", "Double it", 0, 1),
    ]


def test_wide_table_without_students(file):
    log = read_attempts(file.text("Item1,Item2\n0,1\n1,\nTotal,1\n"))
    assert rows(log, *log) == [("0", "Item1", 0), ("0", "Item2", 1), ("1", "Item1", 1)]


@pytest.mark.parametrize(
    "text",
    [
        "Name,Class,Q1 /2,Q2 (max 5),Total\nAn Li,3,1,4,5\nMax,3,2,-,2\nAverage,,1.5,4,3.5\n",
        "Student,Q1,Q2\nPoints Possible,2,5\nAn Li,1,4\nMax,2,\nMean,1.5,4\nMin,1,4\nMax,2,4\n",
        "First name,Last name,Q1 / 2,Q2 (/5),Score\nAn,Li,1,4,5\nMax,,2,,2\n",
        ",Q1 /2,Q2 /5\nAn Li,1,4\nMax,2,\n",
    ],
)
def test_wide_table_with_maxima_totals_and_footers(file, text):
    log = read_attempts(file.text(text))
    assert rows(log, *log.columns[:4]) == [
        ("An Li", "Q1", 1, 2),
        ("An Li", "Q2", 4, 5),
        ("Max", "Q1", 2, 2),
    ]


@pytest.mark.parametrize("summary", ["sum", "mean"])
def test_totals_in_any_language_are_found_by_their_values(file, summary):
    table = pd.DataFrame(
        np.random.default_rng(0).integers(0, 2, (12, 3)), columns=["A1", "A2", "A3"]
    )
    expected = table.to_numpy().ravel().tolist()
    table["Yhteensä"] = table.sum(axis=1)
    table = pd.concat([table, table.agg([summary]).round(2).set_axis(["Kaikki"])])
    with pytest.warns(DataWarning) as caught:
        log = read_attempts(file.text(table.to_csv()))
    assert [str(warning.message)[:17] for warning in caught] == [
        "Row 14 holds the ",
        "The columns ['Yht",
    ]
    assert log["score"].tolist() == expected


def test_choosing_the_questions(file):
    text = "id,comment,shoe,age\n007,late,38,1\n"
    with pytest.warns(DataWarning, match=r"\['comment'\] do not hold scores"):
        assert len(read_attempts(file.text("id,comment,Q1\n007,late,1\n"))) == 1
    assert rows(read_attempts(file.text(text), questions=["age"])) == [("007", "age", 1)]


# Moodle

MOODLE = """\
Last name,First name,Email address,Status,Started,Completed,Duration,Grade/6.00,Q. 1 /1.00,Q. 2 /5.00
A,Al,a@example.com,Finished,2 March 2026  1:03 PM,2 March 2026  1:10 PM,7 mins,3.50,1.00,2.50
B,Bo,b@example.com,In progress,3 March 2026  9:00 AM,-,-,-,1.00,-
A,Al,a@example.com,Finished,4 March 2026  8:00 AM,4 March 2026  8:01 AM,1 min,Not yet graded,-,Requires grading
C,Cy,c@example.com,-,-,-,-,-,-,-
Group average,,,,,,,3.50,0.50,2.50
Overall average,,,,,,,3.50,0.50,2.50
"""  # noqa: E501


def test_moodle(file):
    log = read_attempts(file.text(MOODLE))
    a, b = "a@example.com", "b@example.com"
    assert list(log) == ["student", "activity", "score", "timestamp", "max_score"]
    assert rows(log, "student", "activity", "score", "max_score") == [
        *[(a, "Q. 1", 1, 1), (a, "Q. 2", 2.5, 5)],
        *[(b, "Q. 1", None, 1), (b, "Q. 2", None, 5)],
        *[(a, "Q. 1", 0, 1), (a, "Q. 2", None, 5)],
    ]
    assert log["timestamp"][0] == utc("2026-03-02 13:03")
    assert read_attempts(file.text(MOODLE), with_names=True)["name"][0] == "A Al"
    X, _ = make_histories(log)
    assert [len(history) for history in X["history"]] == [0, 0, 0, 0, 2, 2]


@pytest.mark.parametrize(
    "day", ["2. März 2026", "2 de marzo de 2026", "2 mars 2026", "2 марта 2026", "2026年 03月 2日"]
)
def test_translated_moodle_without_addresses(file, day):
    times = f"Beendet;{day} 13:03;{day} 13:10;7 Minuten"
    text = (
        "Name;Vorname;ID-Nummer;Status;Begonnen;Beendet;Zeit;Bewertung/2,00;Feedback;F 1 /2,00\n"
        f"A;Al;007;{times};0,50;Na ja;0,50\nA;Al;008;{times};2,00;Gut;2,00\n"
        "Gesamtdurchschnitt;;;;;;;1,25;;1,25\n"
    )
    log, start = read_attempts(file.text(text)), utc("2026-03-02 13:03")
    assert rows(log, *log) == [("A Al 007", "F 1", 0.5, start, 2), ("A Al 008", "F 1", 2, start, 2)]


def test_moodle_that_opens_with_many_attempts_in_progress(file):
    header, finished, in_progress, *_ = MOODLE.splitlines()
    log = read_attempts(file.text("\n".join([header, *[in_progress] * 60, finished])))
    assert log["score"].dropna().tolist() == [1, 2.5]
    assert log["timestamp"].count() == 122


def test_moodle_without_marks(file):
    text = "\n".join(line.rsplit(",", 2)[0] for line in MOODLE.splitlines())
    with pytest.raises(ValueError, match="Marks for each question"):
        read_attempts(file.text(text))


# Canvas

CANVAS = """\
name,id,section,section_id,submitted,attempt,"11: Red, or blue?",1.0,12: Read.,0.0,13: Why?,5.0,n correct,n incorrect,score
Al,007,A,1,2026-03-02 10:00:00 UTC,1,Red,1.0,,0.0,"One,

two",2.5,1,1,3.5
Bo,008,A,1,2026-03-03 10:00:00 UTC,1,,0.0,,0.0,,,0,1,0.0
"""  # noqa: E501


def test_canvas(file):
    log = read_attempts(file.text(CANVAS))
    first, second = utc("2026-03-02 10:00"), utc("2026-03-03 10:00")
    assert rows(log, *log) == [
        ("007", "11", 1, first, 1, "Red", "A"),
        ("007", "13", 2.5, first, 5, "One,\n\ntwo", "A"),
        ("008", "11", 0, second, 1, None, "A"),
    ]
    texts = read_questions(file.text(CANVAS))["text"]
    assert texts[log["activity"]].tolist() == ["Red, or blue?", "Why?", "Red, or blue?"]
    assert read_attempts(file.text(CANVAS), student="name")["student"][0] == "Al"


@pytest.mark.parametrize("points", ["1", "1.0"])
def test_canvas_that_went_through_pandas(file, points):
    text = f"name,id,11: A,{points},12: B,{points},13: C,1.5,14: D,{points}\nAl,7,a,1,b,0,c,1,d,1"
    with pytest.warns(DataWarning, match="pandas numbers repeated headers"):
        log = read_attempts(file.text(pd.read_csv(file.text(text)).to_csv(index=False)))
    assert log["max_score"].tolist() == [1, 1, 1.5, 1]


def test_translated_and_anonymous_canvas(file):
    translated = CANVAS.replace("name,id,section", "nombre,identificación,sección")
    assert read_attempts(file.text(translated))["student"].tolist() == ["007", "007", "008"]
    anonymous = CANVAS.replace("name,id,", "").replace("Al,007,", "").replace("Bo,008,", "")
    assert read_attempts(file.text(anonymous))["student"].tolist() == ["0", "0", "1"]


# DataShop

STEP_COLUMNS = [
    *("Sample", "Anon Student Id", "Problem Hierarchy", "Problem Name", "Problem View"),
    *("Step Name", "Step Start Time", "First Transaction Time", "Step Duration (sec)"),
    *(
        "Correct Step Duration (sec)",
        "First Attempt",
        "KC (Single-KC)",
        "KC (Fine)",
        "KC (Default)",
    ),
]
STEPS = """\
All|s|Unit 1|P|1|"x" = 2|2026-03-02 10:00:00|2026-03-02 10:00:09|9|9|correct|Single-KC|a|add~~|x|
All|s|Unit 1|P|1|3Y|.|2026-03-02 11:00:00|.|.|hint|Single-KC|b|
All|s|Unit 1|P|2|3Y|2026-03-02 11:05:00|2026-03-02 11:05:04|20|.|incorrect|Single-KC|b|add
All|s|Unit 2|P|1|3Y|2026-03-02 11:06:00|2026-03-02 11:06:04|4|.|unknown|Single-KC|c|add
Some|s|Unit 1|P|2|3Y|2026-03-02 11:05:00|2026-03-02 11:05:04|20|.|incorrect|Single-KC|b|carry
"""
DATASHOP = "\t".join(STEP_COLUMNS) + "\n" + STEPS.replace("|", "\t").replace("\tx\t", "|x|")


def test_datashop(file):
    with pytest.warns(DataWarning, match=r"2 skill models, and 'Default' was read.*\['Fine'\]"):
        log = read_attempts(file.text(DATASHOP))
    assert list(log) == ["student", "activity", "score", "timestamp", "seconds", "skill"]
    assert rows(log, *log.columns[1:]) == [
        ('Unit 1 > P > "x" = 2', 1, utc("2026-03-02 10:00"), 9, ("add", "|x|")),
        ("Unit 1 > P > 3Y", 0, utc("2026-03-02 11:00"), None, ()),
        ("Unit 1 > P > 3Y", 0, utc("2026-03-02 11:05"), 20, ("add", "carry")),
        ("Unit 2 > P > 3Y", None, utc("2026-03-02 11:06"), 4, ("add",)),
    ]
    for name in ["Fine", "KC (Fine)"]:
        assert read_attempts(file.text(DATASHOP), skill=name)["skill"][0] == ("a",)


def test_datashop_of_one_day_saved_by_a_spreadsheet(file):
    log = read_attempts(file.text(DATASHOP.replace("2026-03-02", "3/2/2026")), skill=False)
    assert (log["timestamp"] - log["timestamp"][0]).dt.total_seconds().tolist() == [
        0,
        3600,
        3900,
        3960,
    ]


# Properties of every layout

MARKS = st.integers(1, 4).flatmap(
    lambda width: st.lists(
        st.lists(st.sampled_from([0, 0.5, 1, 2, None]), min_size=width, max_size=width),
        min_size=1,
        max_size=6,
    ).filter(lambda marks: any(mark is not None for row in marks for mark in row))
)
STAMP = "2026-03-02 10:00:00"


def as_long(marks):
    cells = ([f"0{s}", f"1{q}", m] for s, row in enumerate(marks) for q, m in enumerate(row))
    return [["student", "activity", "score"], *cells]


def as_wide(marks):
    header = ["student", *(f"1{q}" for q in range(len(marks[0])))]
    return [header, *([f"0{s}", *row] for s, row in enumerate(marks))]


def as_moodle(marks):
    header = [*"abcdef", "Note/8", *(f"1{q} /2" for q in range(len(marks[0])))]
    written = (["Not marked" if mark is None else mark for mark in row] for row in marks)
    cells = ([f"0{s}", "", "done", STAMP, STAMP, "1 s", "?", *row] for s, row in enumerate(written))
    return [header, *cells, ["Moyenne", "", "", "", "", "", 0, *marks[0]]]


def as_canvas(marks):
    header = ["name", "id", "section", "section_id", "submitted"]
    header += [cell for q in range(len(marks[0])) for cell in (f"1{q}: Why?", 2)]
    cells = (
        ["Al", f"0{s}", "A", 1, STAMP, *(cell for mark in row for cell in ("7", mark)), ""]
        for s, row in enumerate(marks)
    )
    return [[*header, "score"], *cells]


@pytest.mark.parametrize("write", [as_long, as_wide, as_moodle, as_canvas])
@settings(derandomize=True, deadline=None, max_examples=30)
@given(MARKS, st.sampled_from([(",", "."), (";", ","), ("\t", ",")]))
def test_any_marks_come_back(file, write, marks, style):
    separator, decimal = style
    text = "\n".join(
        separator.join("" if cell is None else str(cell).replace(".", decimal) for cell in row)
        for row in write(marks)
    )
    expected = [tuple(row) for row in as_long(marks)[1:] if row[2] is not None]
    assert rows(read_attempts(file.text(text)).dropna(subset="score")) == expected


@settings(derandomize=True, deadline=None, max_examples=30)
@given(
    st.lists(
        st.tuples(st.text("aA1 =\"',;", min_size=1).map("x{}x".format), st.booleans()),
        min_size=1,
        max_size=6,
    )
)
def test_any_steps_come_back(file, steps):
    lines = ["Anon Student Id\tProblem Name\tProblem View\tStep Name\tFirst Attempt"]
    for view, (step, is_right) in enumerate(steps):
        lines.append(f"s\tP\t{view}\t{step}\t{'correct' if is_right else 'hint'}")
    expected = [("s", f"P > {step}", is_right) for step, is_right in steps]
    assert rows(read_attempts(file.text("\n".join(lines)))) == expected
