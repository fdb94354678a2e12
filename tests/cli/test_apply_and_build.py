"""From an untagged export to a tagged one, and on to exam forms."""

from html import escape
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from openpyxl import load_workbook
from scipy.special import expit
from selectolax.lexbor import LexborHTMLParser

from semgraph.io import read_questions


def write_moodle(name, texts, keys=None):
    """``texts`` are pairs of a name and a text."""
    entries = "".join(
        f'\n<question type="shortanswer"><name><text>{key}</text></name><questiontext '
        f'format="plain_text"><text>{escape(text)}</text></questiontext><answer fraction="100">'
        f"<text>{(keys or {}).get(key, 'a')}</text></answer></question>"
        for key, text in texts
    )
    Path(name).write_text(f"<quiz>{entries}\n</quiz>", "utf-8")


def fill_in(name, labels, column="label"):
    sheet = (book := load_workbook(name))["questions"]
    place = [cell.value for cell in sheet[1]].index(column)
    for row in sheet.iter_rows(min_row=2):
        if row[0].value in labels:
            row[place].value = labels[row[0].value]
    book.save(name)


@pytest.fixture
def tags(semgraph, bank):
    """The second round's table. q0 has a true copy, and q1 one with another key."""
    copies = [("copy", bank["text"]["q0"]), ("rival", bank["text"]["q1"])]
    write_moodle("bank.xml", [*bank["text"].items(), *copies], {"rival": "b"})
    semgraph("tag bank.xml --out first.xlsx")
    fill_in("first.xlsx", {**bank["label"][2::3], "copy": "A/B"})
    semgraph("tag first.xlsx --out tags.xlsx")
    return pd.read_excel("tags.xlsx", index_col="id")


def test_a_workbook_without_labels_is_queried(semgraph, bank):
    write_moodle("bank.xml", bank["text"].items())
    semgraph("tag bank.xml --out tags.xlsx")
    assert "has no label yet" in semgraph("apply tags.xlsx --to bank.xml").err


def test_the_next_round_is_named_as_the_script_was(semgraph, bank, monkeypatch):
    monkeypatch.setenv("SEMGRAPH_COMMAND", "./run")
    write_moodle("bank.xml", bank["text"].items())
    assert "\n  ./run tag tags.xlsx --out" in semgraph("tag bank.xml --out tags.xlsx").out


def test_labels_win_sure_suggestions_follow_and_the_rest_are_to_check(semgraph, tags):
    out = semgraph("apply tags.xlsx --to bank.xml --min-confidence 90%").out
    expected = tags["label"].fillna(tags["suggested"].where(tags["confidence"] >= 0.9, "To check"))
    assert read_questions("bank-tagged.xml")["label"].to_dict() == expected.to_dict()
    n_unsure = (expected == "To check").sum()
    assert 0 < n_unsure < 70
    assert f"With your label: 41. With a suggestion of 90% or more: {81 - n_unsure}." in out
    assert f"{n_unsure} unlabelled" in semgraph("tag bank-tagged.xml").out

    out = semgraph("apply tags.xlsx --to bank.xml --out t.xml --as-tags --drop-duplicates").out
    tagged = read_questions("t.xml")
    assert tagged["label"].isna().all()
    assert tagged["tags"]["copy"] == ("A/B",)
    assert set(tags.index) - set(tagged.index) == {"q0"}
    assert "'q0', a copy of 'copy'" in out
    assert "keys conflict (2): ['q1', 'rival']" in out


def test_a_workbook_fits_its_own_bank_after_edits_and_no_other(semgraph, tags, bank, questions):
    moved = [(f"new {n}", text) for n, text in enumerate(["Brand new?", *bank["text"][:2:-1]])]
    write_moodle("edited.xml", moved)
    result = semgraph("apply tags.xlsx --to edited.xml --out new.xml")
    labels = read_questions("new.xml").set_index("text")["label"]
    given = tags.loc[bank.index[3:]].dropna(subset="label")
    assert labels[given["text"]].tolist() == given["label"].tolist()
    assert pd.isna(labels["Brand new?"])
    assert "5 of the workbook's questions are not in the bank" in result.err

    others = [text for text in questions[0] if text not in set(bank["text"])]
    write_moodle("other.xml", zip(tags.index, others, strict=False))
    assert "another bank" in semgraph("apply tags.xlsx --to other.xml --out no.xml", status=1).err
    fill_in("tags.xlsx", {"q3": "Typed here"}, "suggested")
    assert "Typed here" in semgraph("apply tags.xlsx --to bank.xml --out no.xml", status=1).err
    assert "also an input" in semgraph("apply tags.xlsx --to bank.xml -o bank.xml", status=1).err
    assert not Path("no.xml").exists()


def test_forms_come_in_the_banks_format_with_a_page(semgraph, tags, bank):
    semgraph("apply tags.xlsx --to bank.xml --out tagged.xml --min-confidence 0")
    Path("plan.csv").write_text("label,n\nBiology,4\nhistory,3\n")
    rng = np.random.default_rng(0)
    right = rng.random((150, 100)) < expit(rng.normal(size=(150, 1)) - rng.normal(size=100))
    pd.DataFrame(1 * right, columns=bank.index[:100]).to_csv("old.csv", index_label="student")
    wanted = tags.query("label == 'history'").index[0]
    out = semgraph(
        f"build tagged.xml --blueprint plan.csv --results old.csv --out exam --require {wanted}",
        *("--title", "<b>Final</b>"),
    ).out
    one, other = (read_questions(f"exam/form-{n}.xml") for n in (1, 2))
    assert [form["label"].value_counts().to_dict() for form in (one, other)] == [
        {"biology": 4, "history": 3}
    ] * 2
    assert one.index.intersection(other.index).empty
    assert wanted in one.index.union(other.index)
    page = LexborHTMLParser(Path("exam/forms.html").read_text("utf-8"))
    assert page.css_first("h1").text() == "<b>Final</b>"
    assert {node.text() for node in page.css("#form-1 td b")} == set(one.index)
    assert page.css_first("#verdict").text() in out

    assert "only the topics" in semgraph("build tagged.xml --blueprint plan.csv").out
    assert "only the topics" in Path("tagged-forms/forms.html").read_text("utf-8")
    err = semgraph("build tagged.xml --blueprint plan.csv --forms 9 --out no", status=1).err
    assert "'Biology' is short by" in err
    assert not Path("no").exists()
    err = semgraph("build tagged.xml --blueprint plan.csv --forms 1 --out exam", status=1).err
    assert "form-2.xml' is from an earlier build" in err
    Path("plan.csv").write_text("label,n\nhistory,2\n")
    semgraph("build tags.xlsx --blueprint plan.csv")
    assert len(read_questions("tags-forms/form-1.xlsx")) == 2


def test_edits_that_cannot_be_applied_are_named(semgraph, tags):
    fill_in("tags.xlsx", {"rival": "a"}, "answer")
    fill_in("tags.xlsx", {"q0": "Sets"})
    result = semgraph("apply tags.xlsx --to bank.xml --drop-duplicates")
    assert "another answer than the bank for ['rival']" in result.err
    assert "'copy', a copy of 'q0', which lacks its ['A/B']" in result.out
    fill_in("tags.xlsx", {"q0": "Sets | hard"})
    assert "--as-tags to" in semgraph("apply tags.xlsx --to bank.xml", status=1).err


@pytest.mark.parametrize(("ids", "asked"), [(None, "{}"), ("Q{}", "Q. {}")])
def test_a_place_does_not_pass_for_an_id(semgraph, bank, ids, asked):
    table = bank.assign(text=bank["text"] + " é").set_axis(map((ids or "").format, range(120)))
    table.to_csv("bank.csv", index=bool(ids), index_label="id", encoding="utf-16-le")
    Path("plan.csv").write_text("label,n\nhistory,3\n")
    marks = np.random.default_rng(0).integers(2, size=(30, 20))
    log = pd.DataFrame(marks, columns=map(asked.format, range(20))).stack()
    log.rename_axis(["student", "activity"]).rename("score").to_csv("old.csv")
    command = "build bank.csv --encoding utf-16-le --blueprint plan.csv"
    assert "No question of the results" in semgraph(f"{command} --results old.csv", status=1).err
    semgraph(command)


@pytest.mark.parametrize(
    ("plan", "message"),
    [("label,n\na,x", "Row 2 of the blueprint"), ("a,b\n1,2", "'label' and 'n'")],
)
def test_a_bad_blueprint_is_named(semgraph, bank, plan, message):
    bank.to_csv("bank.csv")
    Path("plan.csv").write_text(plan)
    assert message in semgraph("build bank.csv --blueprint plan.csv", status=1).err
