"""Which of a bank's categories, tags and skills the commands take for its labels."""

from pathlib import Path

import pytest

from semgraph import DataWarning
from semgraph.tagging import read_bank


def written(text):
    (path := Path("bank.txt")).write_text(text, encoding="utf-8")
    return path


def gift(first, second):
    return written(
        f"$CATEGORY: {first}\n\n// [tag:a] [tag:b]\nWhy?{{}}\n\nWho?{{}}\n\n"
        f"$CATEGORY: {second}\n\n// [tag:b]\nHow?{{}}"
    )


@pytest.mark.parametrize("category", ["top/Default for Bio", "Bio"])
def test_tags_stand_in_for_categories_that_say_nothing(category):
    path = gift(category, category)
    for separator, cell in [(None, "a | b"), (";", "a;b")]:
        with pytest.warns(DataWarning, match="tags serve as its labels"):
            bank = read_bank(path, tag_separator=separator)
        assert bank.labels == [("a", "b"), None, ("b",)]
        assert bank.questions["label"][0] == cell
    assert read_bank(path, label=False).labels == [None] * 3


@pytest.mark.filterwarnings("error::semgraph.DataWarning")
def test_categories_come_before_tags_unless_the_user_says():
    assert read_bank(gift("A", "B")).labels == ["A", "A", "B"]
    assert read_bank(gift("A", "A"), label="label").labels == ["A"] * 3
    assert read_bank(gift("A", "B"), label="tags").labels == [("a", "b"), None, ("b",)]


def test_a_bank_in_default_categories_is_tagged_by_its_tags(semgraph, bank):
    entries = [
        f"$CATEGORY: top/Default for Quiz {i // 60}\n\n{f'// [tag:{label}]' * (i % 2)}\n{text}{{}}"
        for i, (text, label) in enumerate(bank.itertuples(index=False))
    ]
    written("\n\n".join(entries))
    result = semgraph("tag bank.txt --out tags.xlsx")
    assert "6 labels: 60 labelled and 60 unlabelled" in result.out
    assert "tags serve as its labels" in result.err
    assert read_bank(Path("tags.xlsx")).labels[:2] == [None, bank["label"].iloc[1]]
    assert "Estimated accuracy" not in semgraph("tag bank.txt --no-label").out


def test_skills_without_texts(semgraph):
    path = written("activity,skill\nq1,add\nq2,add;borrow\nq1,carry\n")
    bank = read_bank(path, needs_text=False, tag_separator=";")
    assert bank.as_read.index.tolist() == ["q1", "q2"]
    assert bank.labels == [("add", "carry"), ("add", "borrow")]
    whole = read_bank(path, needs_text=False, tag_separator=False)
    assert whole.labels == [("add", "carry"), ("add;borrow",)]
    assert "no texts" in semgraph("tag bank.txt", status=1).err
