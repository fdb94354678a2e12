"""``semgraph tag`` on a bank that is in order of topic."""

import numpy as np
import pandas as pd
import pytest

from semgraph import LeidenClassifier


@pytest.fixture
def lectures(bank):
    return bank.sort_values("label", kind="stable")


def read(path):
    return pd.read_csv(path) if path.endswith(".csv") else pd.read_excel(path)


def sort_rows(path, by):
    """Sort the questions, as a spreadsheet would."""
    if path.endswith(".csv"):
        read(path).sort_values(by).to_csv(path, index=False)
        return
    sheets = pd.read_excel(path, None)
    with pd.ExcelWriter(path) as book:
        for name, table in sheets.items():
            table = table.sort_values(by) if name == "questions" else table
            table.to_excel(book, sheet_name=name, index=False)


@pytest.mark.parametrize("suffix", ["xlsx", "csv"])
def test_the_order_is_proposed_and_outlasts_sorting(semgraph, lectures, suffix):
    labels = lectures["label"].where(np.arange(120) % 10 == 5)
    lectures.assign(label=labels).to_csv("bank.csv")
    assert "add --in-order" in semgraph(f"tag bank.csv --out 1.{suffix} --ask 5").out
    sort_rows(f"1.{suffix}", "text")
    result = semgraph(f"tag 1.{suffix} --in-order --out 2.{suffix} --ask 5")
    assert "add --in-order" not in result.out
    assert result.out.endswith("--in-order\n")
    table = read(f"2.{suffix}")
    assert table["id"].tolist() == lectures.index.tolist()
    clf = LeidenClassifier(in_order=True).fit(lectures["text"], labels)
    assert table["suggested"].tolist() == clf.suggest_labels(n=1)["label"].tolist()
    assert (table["suggested"] == lectures["label"].to_numpy()).mean() > 0.9


def test_a_workbook_remembers_the_statement_until_it_is_withdrawn(semgraph, lectures):
    lectures[["text"]].to_csv("bank.csv")
    semgraph("tag bank.csv --in-order --out 1.xlsx")
    assert "taken to be in order" in semgraph("tag 1.xlsx").out
    assert "taken to be in order" not in semgraph("tag 1.xlsx --no-in-order").out


def test_a_shuffled_bank_gets_no_proposal_even_once_its_workbook_is_sorted(semgraph, bank):
    bank.assign(label=bank["label"][::4]).to_csv("bank.csv")
    assert "order" not in semgraph("tag bank.csv --out 1.xlsx").out
    sort_rows("1.xlsx", "suggested")
    assert "order" not in semgraph("tag 1.xlsx").out
    assert "counts for little" in semgraph("tag bank.csv --in-order").out


@pytest.mark.parametrize("option", ["", "--in-order"])
def test_labels_at_the_top_give_no_estimate(semgraph, questions, option):
    bank = pd.DataFrame({"text": questions[0], "label": questions[1]}).sort_values("label")
    bank.assign(label=bank["label"][:120]).to_csv("bank.csv", index=False)
    out = semgraph(f"tag bank.csv --out tags.xlsx {option}").out
    assert "Estimated accuracy" not in out
    assert int(out.split("do not reach about ")[1].split("%")[0]) > 70
    assert read("tags.xlsx")["confidence"][120:].mean() < 0.25


def test_labels_on_all_but_the_last_rows_give_no_estimate(semgraph, questions):
    bank = pd.DataFrame({"text": questions[0], "label": questions[1]}).sort_values("label")
    bank.assign(label=bank["label"][:350]).to_csv("bank.csv", index=False)
    assert "Estimated accuracy" not in semgraph("tag bank.csv").out


def test_labels_that_are_bunched_give_no_estimate_though_others_reach_the_rest(semgraph, questions):
    bank = pd.DataFrame({"text": questions[0], "label": questions[1]}).sort_values("label")
    is_given = (np.arange(360) < 60) | (np.arange(360) % 4 == 0)
    bank.assign(label=bank["label"][is_given]).to_csv("bank.csv", index=False)
    out = semgraph("tag bank.csv").out
    assert "bunched" in out
    assert "Estimated accuracy" not in out
