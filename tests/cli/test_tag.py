import re
import shlex
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import pytest

from semgraph import LeidenClassifier, clear_cache
from semgraph.io import read_questions


def sheet(path, name="questions"):
    return pd.read_excel(path, name, dtype={"id": str})


def fill_in(path, truth):
    """Type the marked rows' labels into a workbook, and return their ids."""
    book, ids = openpyxl.load_workbook(path), []
    marks = [cell.value for cell in book["questions"][1]].index("label_next")
    for row in book["questions"].iter_rows(min_row=2):
        if row[marks].value:
            ids.append(row[0].value)
            row[2].value = truth[ids[-1]]
    book.save(path)
    return ids


def estimate(result):
    return int(re.search(r"Estimated accuracy[^:]*: (\d+)%", result.out)[1]) / 100


def test_the_loop_is_the_python_loop(semgraph, bank, embedded):
    bank[["text"]].to_csv("bank.csv")
    assert "too few labels" in semgraph("tag bank.csv --out tags.xlsx --ask 15").out
    assert sheet("tags.xlsx")["suggested"].isna().all()
    clf = LeidenClassifier().fit(bank["text"], ids=bank.index)
    for old, new in [("tags.xlsx", "tags-2.xlsx"), ("tags-2.xlsx", "tags-3.xlsx")]:
        ids = fill_in(old, bank["label"])
        assert set(ids) == set(clf.next_to_label(15)["id"])
        clf.relabel(ids, bank["label"][ids])
        clear_cache()
        embedded.clear()
        result = semgraph(f"tag {old} --ask 15")
        assert f"Wrote {new}" in result.out
        assert not embedded
    table = sheet("tags-3.xlsx").set_index("id")
    assert list(table) == [
        *("text", "label", "suggested", "confidence", "suggested_2", "confidence_2"),
        *("suggested_3", "confidence_3", "label_next", "note", "topic_number"),
    ]
    assert table["suggested"].tolist() == clf.predict(bank["text"]).tolist()
    is_right = (table["suggested"] == bank["label"])[table["label"].isna()]
    assert len(is_right) == 90
    assert estimate(result) == pytest.approx(is_right.mean(), abs=0.15)


def test_the_cache_holds_no_text_and_can_be_turned_off(semgraph, bank, folder):
    bank[:9].to_csv("bank.csv")
    assert "--no-cache" not in semgraph("tag bank.csv --cache-dir own").err
    (cache,) = Path("own").iterdir()
    assert bank["text"].iloc[0][:20].encode() not in cache.read_bytes()
    semgraph("tag bank.csv --no-cache")
    assert not (folder / "cache").exists()
    assert "cannot be written" in semgraph("tag bank.csv --cache-dir bank.csv/cache").err


def test_a_labelled_bank_is_checked(semgraph, bank):
    wrong = bank.index[bank["label"] == "mathematics"][0]
    bank.loc[wrong, "label"] = "history"
    bank.loc["copy"] = bank.loc["q50"]
    bank.to_csv("bank.csv")
    result = semgraph("tag bank.csv --out tags.xlsx")
    assert "hiding 121 labels" in result.out
    assert 0.7 < estimate(result) < 1
    assert "Fill in" not in result.out
    assert sheet("tags.xlsx", "suspect labels").loc[0, ["id", "suggested"]].tolist() == [
        wrong,
        "mathematics",
    ]
    assert sheet("tags.xlsx", "duplicates")["id"].tolist() == ["q50", "copy"]
    sizes = sheet("tags.xlsx", "topics").set_index("topic_number")["questions"]
    assert sizes.to_dict() == sheet("tags.xlsx")["topic_number"].value_counts().to_dict()
    semgraph("tag bank.csv --out tags.csv")
    notes = pd.read_csv("tags.csv", index_col="id")["note"]
    assert "point to mathematics" in notes[wrong]
    assert notes["copy"] == "Duplicate: group 1, same text."


def test_the_estimate_allows_for_labels_that_are_still_unseen(semgraph, bank):
    labels = bank["label"].groupby(bank["label"]).head(5)
    labels.iloc[:9] = [f"lone {i}" for i in range(9)]
    bank.assign(label=labels).to_csv("bank.csv")
    result, table = semgraph("tag bank.csv"), sheet("bank-tags.xlsx")
    confidence = table["confidence"][table["label"].isna()].mean()
    assert 0.85 * confidence < estimate(result) < 0.95 * confidence
    assert "That is rough" in result.out


def test_a_high_estimate_is_withheld_while_new_labels_keep_turning_up(semgraph):
    twice = ["apple", "volcano", "violin", "sonnet", "glacier", "comet"]
    once = ["camel", "piano", "bridge", "desert", "magnet", "tulip", "opera", "chess", "wheat"]
    stems = ["Describe a {}.", "Why do people like the {}?", "Where would you look for a {}?"]
    stems += ["Write a short story in which a {} appears.", "How old is the oldest {}?"]
    rows = [
        (stem.format(thing), thing if (i + j) % 5 <= (thing in twice) else None)
        for i, stem in enumerate(stems)
        for j, thing in enumerate(twice + once)
    ]
    bank = pd.DataFrame(rows, columns=["text", "label"]).sample(frac=1, random_state=0)
    bank.to_csv("bank.csv", index=False)
    out = semgraph("tag bank.csv").out
    assert "still missing" in out
    assert "%" not in out


def test_copies_do_not_flatter_the_estimate(semgraph, bank):
    noise = bank.assign(label=np.random.default_rng(0).permutation(bank["label"]))
    pd.concat([noise] * 3).to_csv("bank.csv", index=False)
    assert estimate(semgraph("tag bank.csv")) < 0.35


@pytest.mark.parametrize("labels", [["a"], ["a", "b", "a"], ["a"] * 30, list(map(str, range(30)))])
def test_too_few_labels_give_no_estimate(semgraph, bank, labels):
    bank.assign(label=pd.Series(labels, bank.index[: len(labels)])).to_csv("bank.csv")
    out = semgraph("tag bank.csv").out
    assert "too few labels" in out
    assert "%" not in out


@pytest.mark.parametrize("rows", ["One?,", "One?,a", "One?,a\nTwo?,b", "One?,a\nOne?,b\n<p></p>,"])
@pytest.mark.parametrize("out", ["tags.xlsx", "tags.csv"])
def test_tiny_banks(semgraph, rows, out):
    Path("bank.csv").write_text(f"text,label\n{rows}\n")
    semgraph("tag bank.csv --out", out)
    assert len(read_questions(out)) == rows.count("\n") + 1


def test_paths_from_a_platforms_format(semgraph):
    Path("bank.gift").write_text(
        "::new:: What is the slope of y = 3x? {=3 ~1}\n\n$CATEGORY: Maths/Lines\n\n"
        "::slope:: What is the slope of y = 2x? {=2 ~1}\n\n$CATEGORY: History/Rome\n\n"
        "::fall:: When did Rome fall? {=476 ~1066}\n"
    )
    semgraph("tag bank.gift")
    assert sheet("bank-tags.xlsx").loc[0, ["id", "suggested"]].tolist() == ["new", "Maths > Lines"]


@pytest.mark.parametrize(
    ("mark", "option"), [(" | ", ""), ("|", "--tag-separator |"), (",", "--tag-separator ,")]
)
def test_several_tags(semgraph, bank, mark, option):
    truth = bank["label"].replace({"history": f"history{mark}humanities"})
    cells = truth.where(np.arange(len(bank)) % 4 > 0)
    cells[cells.index[cells == f"history{mark}humanities"][0]] = "history"
    bank.assign(label=cells).to_csv("bank.csv")
    next_command = semgraph(f"tag bank.csv --out tags.xlsx {option}").out.splitlines()[-1]
    assert shlex.split(next_command)[5:] == option.split()
    table = sheet("tags.xlsx").set_index("id")[cells.isna()]
    given, suggested = (
        column.str.split(mark, regex=False).map(set)
        for column in (truth[table.index], table["suggested"])
    )
    assert (given == suggested).mean() > 0.7
    assert {"history", "humanities"} in suggested.tolist()
    assert not any(tag in tags for tag, tags in zip(table["suggested_2"], suggested, strict=True))
    assert len(sheet("tags.xlsx", "labels")) == 7


@pytest.mark.parametrize(
    "names",
    [
        "Rome, and other history\n\nbiology\n",
        'Topic;Description\nRome, and other history;The Romans and their wars\nbiology;""\n',
    ],
)
def test_label_names_are_suggested_and_remembered(semgraph, bank, names):
    bank = bank[bank["label"].isin(["history", "biology", "mathematics"])]
    bank[["text"]].to_csv("bank.csv")
    Path("names.txt").write_text(names)
    semgraph("tag bank.csv --label-names names.txt --out tags.xlsx")
    book = openpyxl.load_workbook("tags.xlsx")
    book["labels"].append(["algebra"])
    book.move_sheet("questions", 3)
    book.save("tags.xlsx")
    semgraph("tag tags.xlsx")
    rome = "Rome, and other history"
    texts = {rome: "The Romans and their wars" if ";" in names else rome}
    clf = LeidenClassifier(label_texts={**texts, "biology": "biology", "algebra": "algebra"})
    expected = clf.fit(bank["text"]).predict(bank["text"]).tolist()
    assert sheet("tags-2.xlsx")["suggested"].tolist() == expected
    assert "algebra" in expected
    last_line = semgraph("tag bank.csv --label-names names.txt --out tags.csv").out.splitlines()[-1]
    assert last_line.endswith("--label-names names.txt")


def test_a_syllabus_may_have_any_other_columns(semgraph):
    Path("bank.csv").write_text("text\nOne?\nTwo?\n")
    Path("names.csv").write_text("week,unit,label,hours,room\n1,A,Sets,2,B4\n2,A,Maps,3,B4\n")
    semgraph("tag bank.csv --label-names names.csv")
    assert sheet("bank-tags.xlsx", "labels")["label"].tolist() == ["Maps", "Sets"]


def test_the_encoding_of_the_bank_does_not_garble_the_syllabus(semgraph):
    Path("bank.csv").write_text("text\nOne?\nTwo?\n")
    Path("names.txt").write_text("Größen\nMaße\n", "utf-8")
    semgraph("tag bank.csv --label-names names.txt --out tags.csv --encoding cp1252")
    first = pd.read_csv("tags.csv").iloc[0]
    assert {first["suggested"], first["suggested_2"]} == {"Größen", "Maße"}


def test_typed_labels_are_merged_but_left_as_typed(semgraph):
    Path("bank.csv").write_text("text,label\nOne?,Sets\nTwo?,Sets\nThree?,sets\nFour?,-1\n")
    warning = semgraph("tag bank.csv").err
    assert re.fullmatch(r"warning: .*'sets' into 'Sets'.*--no-merge-labels.*\n", warning)
    assert read_questions("bank-tags.xlsx", merge_labels=False)["label"].iloc[2] == "sets"
    assert len(sheet("bank-tags.xlsx", "labels")) == 2
    semgraph("tag bank.csv --no-merge-labels")
    assert len(sheet("bank-tags-2.xlsx", "labels")) == 3


def test_the_first_rounds_options_may_be_given_again(semgraph, bank):
    bank[:30].set_axis(["Wording", "Area"], axis=1).rename_axis("Key").to_csv("bank.csv", sep=":")
    options = "--text Wording --label Area --id Key --sep : --encoding utf-8"
    semgraph(f"tag bank.csv --out a.csv {options}")
    semgraph(f"tag a.csv --out b.xlsx {options}")
    semgraph(f"tag b.xlsx --out c.xlsx {options}")
    assert read_questions("c.xlsx").to_dict() == bank[:30].to_dict()


def test_a_table_with_its_own_names_separator_and_encoding(semgraph, bank):
    frame = bank.set_axis(["Wording", "Area"], axis=1).replace("history", "NA")
    frame.loc["q0", "Area"] = "только один"
    Path("bank.csv").write_text(frame.to_csv(index=False, sep="\t") + "\t\n", "cp1251", "replace")
    line = r"tag bank.csv --sep \t --encoding cp1251"
    assert "120 questions, 7 labels" in semgraph(f"{line} --text Wording --label Area").out
    assert read_questions("bank-tags.xlsx")["label"].iloc[0] == "только один"
    assert "--text with one of its columns: ['Wording', 'Area']" in semgraph(line, status=1).err


def test_the_printed_command_runs(semgraph, bank):
    bank[["text"]][:20].to_csv("bank.csv")
    command = semgraph("tag bank.csv --out", "my tags.xlsx").out.splitlines()[-1]
    semgraph("", *shlex.split(command)[1:])
    assert Path("my tags-2.xlsx").exists()


def test_running_the_first_command_again_loses_no_typed_label(semgraph, bank):
    bank[["text"]][:20].to_csv("bank.csv")
    for _ in range(2):
        assert not semgraph("tag bank.csv --out tags.xlsx --ask 5").err
    fill_in("tags.xlsx", bank["label"])
    typed = Path("tags.xlsx").read_bytes()
    assert "tags-backup.xlsx" in semgraph("tag bank.csv --out tags.xlsx").err
    assert Path("tags-backup.xlsx").read_bytes() == typed


@pytest.mark.parametrize(("suffix", "write"), [("csv", "to_csv"), ("xlsx", "to_excel")])
def test_a_file_of_the_users_named_by_out_is_kept(semgraph, bank, suffix, write):
    bank[["text"]][:9].to_csv("bank.csv")
    getattr(bank[["text"]][9:], write)(f"other.{suffix}")
    before = Path(f"other.{suffix}").read_bytes()
    assert "other-backup" in semgraph(f"tag bank.csv --out other.{suffix}").err
    assert Path(f"other-backup.{suffix}").read_bytes() == before
    assert not semgraph(f"tag bank.csv --out other.{suffix}").err


def test_the_printed_command_keeps_the_size_of_a_round(semgraph, bank):
    bank[["text"]][:9].to_csv("bank.csv")
    assert "--ask 3" in semgraph("tag bank.csv --ask 3").out
    assert "--ask" not in semgraph("tag bank.csv").out


def test_layout(semgraph, bank):
    bank.assign(label=["1.10", "1.2", *[None] * 118]).to_csv("bank.csv")
    semgraph("tag bank.csv --out tags.xlsx --ask 7")
    book = openpyxl.load_workbook("tags.xlsx")
    assert book.sheetnames[:4] == ["questions", "suspect labels", "duplicates", "topics"]
    first = book["questions"]
    assert (first.freeze_panes, first.auto_filter.ref) == ("A2", "A1:L121")
    yellow = [cell.row for cell in first["C"][1:] if cell.fill.fill_type]
    assert yellow == [cell.row for cell in first["J"][1:] if cell.value]
    assert len(yellow) == 7
    assert {cell.number_format for cell in first["C"][1:] if cell.row in yellow} == {"@"}
    (choices,) = first.data_validations.dataValidation
    assert "labels!" in choices.formula1
    assert not choices.showErrorMessage
    assert [cell.value for cell in book["labels"]["A"]] == ["label", "1.2", "1.10"]
