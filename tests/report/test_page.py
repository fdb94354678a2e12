"""What the page says, read back from its HTML."""

from io import BytesIO

import numpy as np
import pandas as pd
import pytest
from hypothesis import HealthCheck, Phase, given, settings
from hypothesis import strategies as st
from outages import OUTAGES, failing_hub

from semgraph import DataWarning
from semgraph.io import read_attempts, read_questions
from semgraph.report import write_report

MOODLE = b"""\
Surname,First name,Email address,State,Started on,Completed,Time taken,Grade/5.00,Q. 1 /1.00,Q. 2 /4.00
Aaa,Xx,aaa@example.com,Finished,9 March 2026  1:00 PM,9 March 2026  1:05 PM,5 mins,5.00,1.00,4.00
Aaa,Xx,aaa@example.com,Finished,2 March 2026  1:00 PM,2 March 2026  1:05 PM,5 mins,1.00,0.00,1.00
Bbb,Yy,bbb@example.com,In progress,2 March 2026  2:00 PM,-,-,-,-,-
Ccc,Zz,ccc@example.com,Finished,3 March 2026  1:00 PM,3 March 2026  1:05 PM,5 mins,3.00,-,3.00
"""  # noqa: E501


def by_skill(attempts, n_skills=3):
    number = attempts.activity.str[1:].astype(int)
    return attempts.assign(skill=[(f"skill {n % n_skills}",) for n in number])


def test_faulty_questions_come_first_with_their_reasons(simulate, page_of):
    attempts = simulate(400)
    attempts.loc[attempts.activity == "q3", "score"] = 1 - attempts.score
    attempts.loc[attempts.activity == "q4", "score"] = 1.0
    attempts.loc[attempts.activity == "q5", "score"] = np.arange(400) % 2
    bank = pd.DataFrame({"text": ["<p>Is x<sup>2</sup> odd?</p>"], "answer": ["Yes"]}, ["q3"])
    page = page_of(attempts, questions=bank)
    assert page.texts("#questions td b") == ["q3", "q5", "q4"]
    urgent = page.text("#questions .urgent")
    assert "wrong answer key" in urgent
    assert "Is x^2 odd? Marked as right: Yes" in urgent
    weakest, _, strongest = (int(text[:-1]) for text in page.texts(".urgent .thirds text"))
    assert weakest > strongest + 30
    assert "3 of 24" in page.text("#summary")
    assert "nothing under the id of 23 questions" in page.text("#notes")


@pytest.mark.parametrize(
    ("options", "are_texts", "finding"),
    [
        (None, False, ["Nobody chose, if it was offered: D"]),
        (("w", "x", "y", "z"), False, ["Nobody chose: D"]),
        (("W", "<b>x</b>", "y", "z"), True, ["Nobody chose: z"]),
        (("w", "x", "y"), False, []),
    ],
)
def test_an_option_that_nobody_chose(simulate, page_of, options, are_texts, finding):
    attempts = simulate(300)
    wrong = np.where(attempts.activity == "q9", attempts.index // 24 % 2, attempts.index // 24 % 3)
    names = np.array(list("wxyz" if are_texts else "ABCD"))
    attempts["response"] = names[np.where(attempts.score, 0, wrong + 1)]
    bank = pd.DataFrame({"text": ["Which?"], "options": [options]}, ["q9"])
    assert page_of(attempts, questions=bank).texts("#questions .finding") == finding


def test_a_wrong_key_does_not_count_against_students(simulate, page_of):
    attempts = simulate()
    is_flipped = attempts.activity == "q12"
    page = page_of(attempts.assign(score=attempts.score.mask(is_flipped, 1 - attempts.score)))
    rows, without = page.rows(".students"), page_of(attempts[~is_flipped]).rows(".students")
    assert {name: row[2:] for name, row in rows.items()} == {n: r[2:] for n, r in without.items()}
    totals = attempts.score.mask(is_flipped, 1 - attempts.score).groupby(attempts.student).mean()
    assert all(row[:2] == ["24", f"{totals[name]:.0%}"] for name, row in rows.items())
    assert "leave out the 1 question whose key" in page.text("#notes")


def test_the_weakest_students_are_listed_surest_first(simulate, page_of):
    rows = page_of(simulate(n_questions=40)).rows(".behind")
    assert {"s0", "s1", "s2"} <= set(rows)
    assert max(int(name[1:]) for name in rows) < 40
    words, order = [cells[0] for cells in rows.values()], ["Almost certain", "Likely", "Possible"]
    assert words[0] == "Almost certain"
    assert words == sorted(words, key=order.index)


def test_a_class_that_all_does_well_has_nobody_behind(simulate, page_of):
    page = page_of(simulate(shift=7))
    assert "Nobody is clearly behind" in page.text("#students")


def test_a_class_that_all_struggles_is_told_so(simulate, page_of):
    assert "whole class found this hard" in page_of(simulate(shift=-2)).text("#summary")
    assert "whole class" not in page_of(simulate(shift=1)).html


def test_a_student_who_caught_up_comes_last(simulate, page_of):
    attempts = simulate().assign(timestamp=1)
    again = attempts[attempts.student == "s0"].assign(score=1.0, timestamp=2)
    name, cells = list(page_of(pd.concat([again, attempts])).rows(".behind").items())[-1]
    assert (name, cells[-1]) == ("s0", "↑ 100%")


def test_a_longer_quiz_is_more_reliable(simulate, page_of):
    short, long = (page_of(simulate(200, n)) for n in (4, 80))
    assert "would need to answer about" in short.text("#reliability")
    assert "low" in short.texts("#summary strong")[2].lower()
    assert long.texts("#summary strong")[2] == "Very good"


def test_a_moodle_export_with_retries_points_and_unfinished_attempts(page_of):
    page = page_of(read_attempts(BytesIO(MOODLE), with_names=True))
    assert page.rows(".students") == {
        "Aaa Xx": ["2", "20%", "100%"],
        "Ccc Zz": ["2", "60%", "60%"],
        "Bbb Yy": ["0", "–", "–"],
    }
    assert page.rows(".questions")["Q. 2"][:3] == ["2", "4", "50%"]
    assert "No marks yet 1 student" in page.text("#students")
    assert "1 attempt still in progress" in page.text("#notes")
    assert "no mark" not in page.text("#notes")  # the skipped question earned nothing
    assert "2 March 2026 to 9 March 2026" in page.text("header")


@pytest.mark.parametrize("size", [(1, 1), (1, 30), (4, 60), (7, 4), (50, 1)])
def test_too_little_data_is_said_and_nobody_is_singled_out(simulate, page_of, size):
    page = page_of(by_skill(simulate(*size)))
    assert "too little data" in page.text("#too-little")
    assert not page.rows(".behind")
    assert not page.texts("#reliability")


def test_enough_data_gets_no_caution(simulate, page_of):
    assert not page_of(simulate(25, 10)).texts("#too-little")


@pytest.mark.parametrize("is_stated", [True, False])
def test_points_give_what_shares_give(simulate, page_of, is_stated):
    attempts = simulate()
    points = attempts.assign(score=5 * attempts.score, **({"max_score": 5} if is_stated else {}))
    page = page_of(points)
    assert page.rows(".students") == page_of(attempts).rows(".students")
    assert ("out of the best mark" in page.text("#notes")) != is_stated


@pytest.mark.parametrize(
    ("marks", "percent", "note"),
    [([4] * 9 + [-1] * 8 + [0] * 3, "35%", "penalties"), ([5] * 4 + [4] * 16, "105%", "bonuses")],
)
@pytest.mark.parametrize("is_stated", [True, False])
def test_a_students_mark_is_the_platforms(simulate, page_of, marks, percent, note, is_stated):
    attempts = simulate(30, 20)
    attempts["score"] = 5 * attempts.score - 1
    attempts.loc[attempts.student == "s7", "score"] = marks
    page = page_of(attempts.assign(max_score=4) if is_stated or note == "bonuses" else attempts)
    assert page.rows("#all-students")["s7"][1] == percent
    assert f"count as {note}" in page.text("#notes")


def test_extra_credit_on_a_question_that_is_out_of_nothing_counts(simulate, page_of):
    attempts = simulate(30, 10).assign(max_score=1, timestamp="2026-01-05 09:00")
    attempts.loc[attempts.student == "s7", "score"] = [1] * 6 + [0] * 4
    more = {"student": ["s7", "s8"], "activity": "extra", "score": [2, np.nan], "max_score": 0}
    page = page_of(pd.concat([attempts, pd.DataFrame(more | {"timestamp": "-"})]))
    assert page.rows("#all-students")["s7"][1] == "80%"


def test_levels_allow_for_penalties(simulate, page_of):
    attempts = simulate(100, 30)
    page = page_of(attempts.assign(score=5 * attempts.score - 1))
    assert page.texts("#students .axis span")[0].startswith("-")
    assert 'x1="-' not in page.html
    rows = page.rows("#all-students").values()
    marks, levels = np.array([[int(cell[:-1]) for cell in row[1:3]] for row in rows]).T
    assert abs(levels.mean() - marks.mean()) < 2


def test_a_copy_of_an_attempt_is_no_second_try(simulate, page_of):
    attempts = simulate(30, 8).assign(timestamp=pd.Timestamp("2026-01-05 09:00"))
    assert page_of(pd.concat([attempts, attempts[::3]])).html == page_of(attempts).html


@pytest.mark.parametrize("size", [(3, 6), (120, 24)])
def test_without_names_the_file_is_the_same_whoever_the_students_are(simulate, page_of, size):
    attempts = by_skill(simulate(*size))
    attempts.loc[attempts.student == "s1", "score"] = np.nan
    named = attempts.assign(student=attempts.student + "@example.com", name="N" + attempts.student)
    assert "Ns0" in page_of(named).html
    assert page_of(named, names=False).html == page_of(attempts, names=False).html
    assert "example.com" not in page_of(named, names=False).html


def test_namesakes_are_told_apart(simulate, page_of):
    attempts = simulate(4, 3)
    names = attempts.student.map({"s0": "Twin", "s1": "Twin", "s2": "Only"})
    rows = page_of(attempts.assign(name=names)).rows(".students")
    assert set(rows) == {"Twin (s0)", "Twin (s1)", "Only", "s3"}


def test_skills_from_the_log_and_from_the_bank_agree(simulate, page_of):
    attempts = by_skill(simulate())
    attempts.loc[(attempts.student == "s119") & (attempts.skill == ("skill 1",)), "score"] = 0.0
    rows = "".join(f"q{n},What is {n}?,skill {n % 3}\n" for n in range(24))
    bank = read_questions(BytesIO(f"id,text,label\n{rows}".encode()))
    page = page_of(attempts)
    assert page.rows(".grid") == page_of(attempts.drop(columns="skill"), questions=bank).rows(
        ".grid"
    )
    assert page.rows(".students")["s119"][-1] == "skill 1"
    cells = dict(zip(page.texts(".turned"), map(int, page.rows(".grid")["s119"]), strict=False))
    assert cells["skill 1"] < min(cells["skill 0"], cells["skill 2"]) - 20


@pytest.fixture
def untagged(questions):
    texts, labels = questions
    chosen = labels[labels.isin(labels.unique()[[0, -1]])].groupby(labels).head(12)
    ids = [f"q{n}" for n in range(24)]
    return pd.DataFrame({"text": texts[chosen.index].array, "truth": chosen.array}, ids)


def test_texts_alone_give_topics(simulate, page_of, untagged):
    page = page_of(simulate(), questions=untagged)
    assert page.text("#mastery h2") == "Mastery by topic"
    topics = pd.crosstab(np.array(page.texts(".questions .aside")), untagged.truth.to_numpy())
    assert topics.max(axis=1).sum() >= 20
    assert len(topics) <= 6


@pytest.mark.parametrize("outage", ["offline", *OUTAGES])
def test_the_report_is_written_even_if_the_model_cannot_be_loaded(
    outage, simulate, page_of, untagged, tmp_path
):
    with failing_hub(outage, tmp_path / "hub"), pytest.warns(DataWarning, match="without topics"):
        assert "could not be loaded" in page_of(simulate(), questions=untagged).text("#notes")


def test_ids_match_as_they_read_and_a_foreign_bank_is_named(simulate, page_of):
    attempts = simulate(12, 2).replace({"q0": "7", "q1": "8"})
    bank = pd.DataFrame({"text": ["Seven?", "Eight?"]}, [7, 8])
    assert page_of(attempts, questions=bank).texts(".questions .wording") == ["Seven?", "Eight?"]
    with pytest.warns(DataWarning, match="look like '0' and '7'"):
        page_of(attempts, questions=bank.reset_index(drop=True))


@pytest.mark.parametrize(
    ("spoil", "error", "message"),
    [
        (lambda log: log.drop(columns="score"), ValueError, r"lacks the columns \['score'\]"),
        (lambda log: log.assign(score=np.nan), ValueError, "None of the 6 attempts has a score"),
        (lambda log: log[:0], ValueError, "None of the 0 attempts"),
        (lambda log: log.assign(student=log.student.mask(log.index == 4)), ValueError, "row 4"),
        (lambda log: "grades.csv", TypeError, "read_attempts"),
    ],
)
def test_bad_input_leaves_the_old_file(simulate, tmp_path, spoil, error, message):
    path = tmp_path / "report.html"
    path.write_text("old")
    with pytest.raises(error, match=message):
        write_report(spoil(simulate(3, 2)), path)
    assert [file.read_text() for file in tmp_path.iterdir()] == ["old"]


ROWS = st.tuples(
    st.integers(0, 11),
    st.integers(0, 6),
    st.sampled_from([0, 0.5, 1, np.nan]),
    st.sampled_from([0, 1, 2, np.nan]),
    st.sampled_from([1, 1, 2, 0, np.nan]),
    st.sampled_from([(), ("a",), ("a", "b"), None]),
)


@pytest.mark.filterwarnings("error")
@settings(max_examples=25, phases=[Phase.generate], suppress_health_check=list(HealthCheck))
@given(rows=st.lists(ROWS, max_size=20) | st.lists(ROWS, min_size=100, max_size=150))
def test_any_log_gives_a_page_with_no_holes(page_of, rows):
    columns = ["student", "activity", "score", "timestamp", "max_score", "skill"]
    attempts = pd.DataFrame([(0, 0, 1, 0, 1, ()), *rows], columns=columns)
    attempts.index = attempts.index % 3
    before = attempts.copy()
    page = page_of(attempts)
    assert len(page.rows(".students")) == attempts.student.nunique()
    assert "nan" not in page.html.lower()
    targets = {f"#{node.id}" for node in page.tree.css("section")}
    assert {link.attributes["href"] for link in page.tree.css("a")} <= targets
    pd.testing.assert_frame_equal(attempts, before)


def test_a_bank_is_joined_whatever_the_spelling_and_doubts_are_told(simulate, page_of):
    attempts = simulate(n_questions=3)
    bank = pd.DataFrame({"text": ["a", "b", "c", "d"]}, ["Q. 0", "Q1", "q 2", "q20"])
    assert page_of(attempts, questions=bank).texts("#all-questions .wording") == ["a", "b", "c"]
    with pytest.warns(DataWarning, match="several questions named 'Q1'"):
        page_of(attempts, questions=bank.rename({"q20": "Q1 (2)"}))
    numbered = attempts.assign(activity=attempts["activity"].str[1].astype(int) + 1)
    with pytest.warns(DataWarning, match="only their places"):
        page_of(numbered, questions=bank.set_axis(["1", "2", "3", "4"]))
    with pytest.raises(ValueError, match="neighbour's text"):
        page_of(numbered, questions=bank.set_axis(["0", "1", "2", "3"]))


def test_alpha_is_that_of_the_marks(simulate, page_of):
    attempts = simulate(n_questions=8)
    attempts["max_score"] = np.where(attempts["activity"] == "q3", 10, 1)
    attempts["score"] *= attempts["max_score"]
    table = attempts.pivot(index="student", columns="activity", values="score")
    alpha = 8 / 7 * (1 - table.var().sum() / table.sum(axis=1).var())
    assert f"may show, is {alpha:.2f}." in page_of(attempts).text("#reliability")


def test_options_give_topics_where_the_stems_say_nothing(simulate, page_of, untagged):
    bank = untagged.assign(text="Which is true?", options=[(text, "No") for text in untagged.text])
    page = page_of(simulate(), questions=bank)
    topics = pd.crosstab(np.array(page.texts(".questions .aside")), bank.truth.to_numpy())
    assert topics.max(axis=1).sum() >= 20


def test_noise_makes_nobody_likely_to_need_help(page_of):
    for seed in range(12):
        table = pd.DataFrame(np.random.default_rng(seed).integers(2, size=(20, 40)))
        page = page_of(table.stack().rename_axis(["student", "activity"]).reset_index(name="score"))
        assert set(page.texts(".badge")) <= {"Possible"}


def test_a_try_is_one_whole_sitting(page_of):
    """The essay was marked only in the first sitting, and the second drew another question."""
    rows = [("a", 1, 1), ("b", 1, 1), ("essay", 1, 0), ("a", 2, 0), ("c", 2, 1), ("essay", 2, None)]
    attempts = pd.DataFrame(rows, columns=["activity", "timestamp", "score"]).assign(student="s")
    assert page_of(attempts).rows(".students")["s"][1:] == ["67%", "50%"]


def test_a_slot_finds_its_question_by_its_text(simulate, page_of):
    attempts = simulate(30, 6)
    attempts["text"] = "What is " + attempts.activity + "? : 1 ; 2"
    texts = [f"<p>What is <b>q{n}</b>?</p>" for n in range(6)]
    bank = pd.DataFrame({"text": texts, "label": list("xxxxyy")}, list("abcdef"))
    skills = page_of(attempts, questions=bank).rows(".skills")
    assert {name: cells[0] for name, cells in skills.items()} == {"x": "4", "y": "2"}


@pytest.mark.parametrize(
    ("text", "shown"),
    [
        (r"Find \large \bf \color{red} {\pi_{Name}(R) \cup S}", "Find π_{Name}(R) ∪ S"),  # noqa: RUF001
        (r"Is \(\frac{x+1}{2} \le 3\)?", "Is (x+1)/2 ≤ 3?"),
        (r"Add 2\frac{1}{2} and \frac{1}{3}x.", "Add 2(1/2) and (1/3)x."),
        (r"Find \(\sup A\) and \(\sqrt {x+1}\).", r"Find \sup A and √{x+1}."),
        (r"Is {1, 2} in C:\new\temp?", r"Is {1, 2} in C:\new\temp?"),
    ],
)
def test_simple_tex_is_shown_as_symbols(simulate, page_of, text, shown):
    page = page_of(simulate(12, 6), questions=pd.DataFrame({"text": [text]}, ["q0"]))
    assert page.text(".questions .wording") == shown


def test_a_typed_name_stays_out_of_an_anonymous_page(simulate, page_of):
    attempts = simulate(40, 6).assign(name=lambda log: "Jo Pupil" + log.student)
    attempts["response"] = np.where(attempts.score, "Yes", "ask jo")
    assert "ask jo" in page_of(attempts).html
    assert "ask jo" not in page_of(attempts, names=False).html
