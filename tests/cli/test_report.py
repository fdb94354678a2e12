from pathlib import Path

import pandas as pd
import pytest

from semgraph.datasets import make_answers


@pytest.fixture
def log():
    X, y, _ = make_answers(n_students=40, n_activities=6)
    return X.assign(student=X["student"].map("pupil{}".format), score=y)


def test_a_plain_table_with_its_own_column_names(semgraph, log):
    log.set_axis(["Who", "Which", "Got"], axis=1).assign(When="01/02/2026").to_csv("log.csv")
    line = "report log.csv --student Who --activity Which --score Got --time When"
    assert "--time-format" in semgraph(line, status=1).err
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
