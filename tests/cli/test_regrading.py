"""``semgraph report`` with keys, grades, feedback and several terms."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit
from selectolax.lexbor import LexborHTMLParser

from semgraph.io import read_attempts


def write_sheet(path, prefix="s", n=150, gap=0.0, first=1, seed=0):
    """A is always right, but the first question's key says B."""
    rng = np.random.default_rng(seed)
    knows = rng.random((n, 12)) < expit(1.5 * (rng.normal(size=(n, 1)) + gap) + 0.5)
    cells = np.where(knows, "A", rng.choice(list("BCD"), knows.shape))
    columns = [f"Sum {n}" for n in range(first, first + 12)]
    sheet = pd.DataFrame(cells, [f"{prefix}{i:03}x" for i in range(n)], columns)
    sheet.loc["KEY"] = ["B" if name == "Sum 1" else "A" for name in columns]
    sheet.to_csv(path, index_label="student")
    return sheet.drop("KEY")


def text(path, selector):
    return " ".join(
        LexborHTMLParser(Path(path).read_text("utf-8")).css_first(selector).text().split()
    )


def test_a_key_is_named_corrected_and_handed_back(semgraph):
    sheet = write_sheet("quiz.csv", prefix="=../")
    semgraph("report quiz.csv --out 1.html --grades 1.csv")
    assert "Probably right: A" in text("1.html", ".urgent.concern")
    assert "wrong keys would go unnoticed" in text("1.html", "#missed")
    Path("key.csv").write_text("question,key\nSum 1,A\n")
    semgraph("report quiz.csv --key key.csv --out 2.html --grades 2.csv --feedback pages")
    up, down = ((sheet["Sum 1"] == letter).sum() for letter in "AB")
    assert f"up for {up} students, and down for {down}." in text("2.html", "#changes")
    grades, totals = pd.read_csv("2.csv"), (sheet == "A").sum(axis=1).tolist()
    assert grades["student"].tolist() == [f"'{name}" for name in sheet.index]
    assert grades["total"].tolist() == totals == grades.iloc[:, 3:].sum(axis=1).tolist()
    assert (grades["total"] - pd.read_csv("1.csv")["total"]).sum() == up - down
    pages = sorted(Path("pages").iterdir())
    assert [text(page, "#total") for page in pages] == [f"{total} out of 12" for total in totals]
    assert sum(name in pages[3].read_text("utf-8") for name in sheet.index) == 1


def test_a_page_is_the_same_whatever_the_others_did(semgraph):
    sheet = write_sheet("quiz.csv")
    pd.read_csv("quiz.csv").iloc[[0, 1, 2, -1]].to_csv("few.csv", index=False)
    semgraph("report quiz.csv --feedback all")
    semgraph("report few.csv --feedback few")
    name = f"feedback-{sheet.index[0]}.html"
    assert Path("all", name).read_bytes() == Path("few", name).read_bytes()


@pytest.mark.parametrize(("first", "verdict"), [(6, "Behind"), (30, "cannot be compared")])
def test_two_files_are_two_groups(semgraph, first, verdict):
    write_sheet("spring.csv", "a", first=2)
    write_sheet("autumn.csv", "b", gap=-0.8, first=first, seed=1)
    semgraph("report spring.csv autumn.csv --out r.html")
    assert verdict in text("r.html", ".groups tbody tr:last-child")


@pytest.mark.parametrize("option", ["--grades quiz.csv", "--grades g.xlsx", "--feedback quiz.csv"])
def test_a_bad_place_stops_the_command_before_it_writes(semgraph, option):
    write_sheet("quiz.csv")
    assert option.split()[0] in semgraph(f"report quiz.csv --out r.html {option}", status=1).err
    assert not Path("r.html").exists()


def test_confident_suggestions_serve_as_skills(semgraph, bank):
    bank.assign(label=bank["label"].where(np.arange(120) % 3 == 0)).to_csv("bank.csv")
    semgraph("tag bank.csv --out tags.xlsx")
    tags = pd.read_excel("tags.xlsx")
    n_sure = (tags["label"].isna() & (tags["confidence"] >= 0.8)).sum()
    marks = np.random.default_rng(0).integers(2, size=(12, 120))
    pd.DataFrame(marks, columns=bank.index).to_csv("quiz.csv", index_label="student")
    semgraph("report quiz.csv --questions tags.xlsx --out r.html")
    assert f"The skills of {n_sure} of the bank's questions are suggestions" in text(
        "r.html", "#notes"
    )
    assert n_sure > 10


def test_feedback_owns_up_to_a_doubtful_key_and_to_blanks(semgraph):
    write_sheet("quiz.csv")
    log = read_attempts("quiz.csv")
    is_blank = (log["student"] == "s000x") & (log["activity"] != "Sum 2")
    log.assign(score=log["score"].mask(is_blank)).to_csv("log.csv", index=False)
    assert "'Sum 1'" in semgraph("report log.csv --feedback pages").err
    assert "leaves out 11 questions" in text("pages/feedback-s000x.html", "main")
