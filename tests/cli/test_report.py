from pathlib import Path

import exports
import pandas as pd
import pytest
from exports import as_csv, in_words, make_class

from semgraph.datasets import make_answers


@pytest.fixture
def log():
    X, y, _ = make_answers(n_students=40, n_activities=6)
    return X.assign(student=X["student"].map("pupil{}".format), score=y)


def test_a_plain_table_with_its_own_column_names(semgraph, log):
    log = log.drop_duplicates(["student", "activity"])
    log.set_axis(["Who", "Which", "Got"], axis=1).assign(When="01/02/2026").to_csv("log.csv")
    line = "report log.csv --student Who --activity Which --score Got"
    assert "--time-format" in semgraph(line, "--time", "When", status=1).err
    assert "without dates" in semgraph(line, "--out", "undated.html").err
    Path("twice.csv").write_text(Path("log.csv").read_text() + "0,pupil1,1,0,02/03/2026\n" * 2)
    assert "--time-format" in semgraph(line.replace("log", "twice"), status=1).err
    result = semgraph(line, "--time-format", "%d/%m/%Y", "--title", "Week <3>")
    assert "Wrote log-report.html" in result.out
    page = Path("log-report.html").read_text("utf-8")
    assert "pupil1" in page
    assert "Week &lt;3&gt;" in page


def test_the_encoding_of_the_answers_does_not_garble_the_questions(semgraph, log):
    log.to_csv("log.csv", index=False)
    bank = "id,text,label\n" + "".join(f"{i},Größe {i}?,Maße\n" for i in range(6))
    line = "report log.csv --questions bank.csv --encoding cp1252"
    Path("bank.csv").write_text(bank, "cp1252")
    assert "Save it as UTF-8" in semgraph(line, status=1).err
    Path("bank.csv").write_text(bank, "utf-8")
    semgraph(line)
    assert "Größe 3?" in Path("log-report.html").read_text("utf-8")


def test_names_can_be_left_out(semgraph, log):
    log.to_csv("log.csv", index=False)
    semgraph("report log.csv --no-names --out report.html")
    assert "pupil" not in Path("report.html").read_text("utf-8")


def test_a_tagged_workbook_gives_the_texts_and_skills(semgraph, log, bank):
    log.assign(activity=log["activity"].map("q{}".format)).to_csv("log.csv", index=False)
    bank[:6].assign(label=["Knots | Ropes", "Sails"] * 3).to_csv("bank.csv")
    semgraph("tag bank.csv --out tags.xlsx")
    semgraph("report log.csv --questions tags.xlsx --out report.html")
    page = Path("report.html").read_text("utf-8")
    assert "Ropes" in page
    assert "Knots | Ropes" not in page


def test_the_columns_of_a_wide_table(semgraph, log):
    pd.pivot_table(log, "score", "student", "activity").add_prefix("Q").to_csv("wide.csv")
    assert "Questions: 3." in semgraph("report wide.csv --question-columns Q0 Q1 Q2").out


def test_canvas_gives_its_own_texts(semgraph):
    Path("quiz.csv").write_text(
        "name,id,submitted,attempt,11: Name a knot,1.0,12: Name a sail,1.0,n correct,score\n"
        "Student A,1,2026-02-01 10:00:00 UTC,1,reef,1.0,oar,0.0,1,1.0\n"
        "Student B,2,2026-02-01 10:05:00 UTC,1,bowline,1.0,jib,1.0,2,2.0\n"
    )
    semgraph("report quiz.csv --out report.html")
    assert "Name a knot" in Path("report.html").read_text("utf-8")


def test_an_absentees_code_is_asked_about_and_settled(semgraph, folder):
    rows = [f"s{i},{10 + i % 9},{19 - i % 7},{8 + i}" for i in range(12)]
    (folder / "marks.csv").write_text("\n".join(["student,Q1,Q2,Q3", *rows, "away,99,10,10"]))
    assert '--missing "99"' in semgraph("report marks.csv", status=1).err
    semgraph("report marks.csv --missing 99 --missing absent --max-score 20 --out r.html")
    assert '<th dir="auto">away<td>2<td>50%' in (folder / "r.html").read_text("utf-8")


def write(name, rows):
    Path(name).write_bytes(as_csv(rows).getvalue())


def test_it_says_what_it_took_and_left_and_what_a_slot_is(semgraph):
    write("grades.csv", exports.moodle_grades(make_class(0, 20, 6), in_words))
    out = semgraph("report grades.csv --out r.html").out
    assert "  students: 'Email address'\n" in out
    assert "(6 columns)\n  totals: 'Grade/10.00'\nColumns left out: 'Status'\n" in out
    for said in (out, Path("r.html").read_text("utf-8")):
        assert "one place holds different questions" in said


def test_moodles_two_reports_and_two_quizzes(semgraph):
    students = make_class(0, 20, 6)
    write("grades.csv", exports.moodle_grades(students, in_words))
    write("responses.csv", exports.moodle_responses(students, in_words))
    write("later.csv", exports.moodle_grades(make_class(1, 20, 5), in_words))
    semgraph("report grades.csv --responses responses.csv --out r.html")
    assert "How many sides has shape a?" in Path("r.html").read_text("utf-8")
    assert "Students: 20. Questions: 11." in semgraph("report grades.csv later.csv").out


def test_the_advice_for_a_doubt_can_be_pasted(semgraph, log):
    table = pd.pivot_table(log, "score", "student", "activity").add_prefix("Q")
    table.assign(**{"Free lunch": table["Q0"][::-1].to_numpy()}).to_csv("wide.csv")
    error = semgraph("report wide.csv", status=1).err
    assert (
        '--question-columns "Q#" to leave them out, or --question-columns "Q#" "Free lunch"'
        in error
    )
    assert "Questions: 7." in semgraph("report wide.csv --question-columns Q#", "Free lunch").out


def test_an_answer_sheet_and_its_key(semgraph):
    header, key, *rows = exports.answer_sheet(make_class(0, 20, 6, is_weighted=False), in_words)
    write("sheet.csv", [header, *rows])
    write("key.csv", [["question", "key"], *((f"Q{n}", k) for n, k in enumerate(key[2:], 1))])
    assert "pass --key with" in semgraph("report sheet.csv", status=1).err
    assert "The marks add up to 'Total'." in semgraph("report sheet.csv --key key.csv").out


def test_a_table_of_skills_without_texts(semgraph, log):
    log.to_csv("log.csv", index=False)
    write("skills.csv", [["activity", "skill"], *enumerate(["Knots", "Sails"] * 3), [0, "Tides"]])
    semgraph("report log.csv --questions skills.csv --out r.html")
    assert "Knots · Tides" in Path("r.html").read_text("utf-8")


def test_a_bank_without_ids_is_not_joined_off_by_one(semgraph, log):
    log.assign(activity=log["activity"] + 1).to_csv("log.csv", index=False)
    write("bank.csv", [["text"], *([f"Name knot {name}"] for name in "abcdefg")])
    assert "neighbour's text" in semgraph("report log.csv --questions bank.csv", status=1).err
    write("ids.csv", [["id", "text"], *([n, f"Name knot {n}"] for n in range(6))])
    assert "neighbour's text" in semgraph("report log.csv --questions ids.csv", status=1).err
