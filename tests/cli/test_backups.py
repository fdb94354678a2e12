"""Whatever is at ``--out`` is kept, unless it is as semgraph wrote it and has nothing to lose."""

import shutil
from pathlib import Path

import openpyxl
import pytest

from semgraph.cli import _tag

BANK = "id,text,label\na,What is 2 + 2?,sums\nb,Why did Rome fall?,history\nc,What is 3 + 4?,\n"
LOG = "student,activity,score\nann,a,1\nann,b,0\nbo,a,0\nbo,b,0\n"
COMMANDS = {
    "out.xlsx": "tag bank.csv --no-cache --out out.xlsx",
    "out.csv": "tag bank.csv --no-cache --out out.csv",
    "out.html": "report log.csv --out out.html",
}


@pytest.fixture(autouse=True)
def files(folder):
    Path("bank.csv").write_text(BANK)
    Path("log.csv").write_text(LOG)


def assert_kept(semgraph, out):
    before, backup = Path(out).read_bytes(), out.replace(".", "-backup.")
    assert f"kept as '{backup}'" in semgraph(COMMANDS[out]).err
    assert Path(backup).read_bytes() == before
    assert "kept" not in semgraph(COMMANDS[out]).err
    assert sorted(map(str, Path().glob("*out*"))) == [backup, out]


@pytest.mark.parametrize(
    "edit",
    [
        lambda book: book["questions"].append(["a", "A copied row, with its id", "typed"]),
        lambda book: book["questions"].cell(1, 3, "my labels"),
        lambda book: book["questions"].cell(2, 20, "a note"),
        lambda book: book["labels"].cell(2, 2, "a description"),
        lambda book: book.create_sheet("plans"),
    ],
)
def test_an_edited_workbook(semgraph, edit):
    semgraph(COMMANDS["out.xlsx"])
    edit(book := openpyxl.load_workbook("out.xlsx"))
    book.save("out.xlsx")
    assert_kept(semgraph, "out.xlsx")


@pytest.mark.parametrize("out", ["out.csv", "out.html"])
def test_an_edited_text(semgraph, out):
    semgraph(COMMANDS[out])
    Path(out).write_bytes(Path(out).read_bytes().replace(b"a", b"A", 1))
    assert_kept(semgraph, out)


@pytest.mark.parametrize("out", COMMANDS)
@pytest.mark.parametrize("content", [b"", b"PK\x03\x04 cut short", b"<html>My page</html>"])
def test_a_file_of_any_other_kind(semgraph, out, content):
    Path(out).write_bytes(content)
    assert_kept(semgraph, out)


def test_a_workbook_of_release_0_3(semgraph):
    shutil.copy(Path(__file__).parents[1] / "fixtures" / "workbook-1-tags.xlsx", "out.xlsx")
    assert_kept(semgraph, "out.xlsx")


@pytest.mark.parametrize("options", ["more.csv", "bank.csv --label-names names.csv"])
def test_an_untouched_workbook_that_holds_more(semgraph, options):
    Path("more.csv").write_text(BANK.replace("4?,", "4?,sums"))
    Path("names.csv").write_text("label,description\nsums,Adding numbers\n")
    semgraph(COMMANDS["out.xlsx"])
    assert not semgraph(f"tag {options} --out out.xlsx").err
    assert_kept(semgraph, "out.xlsx")


def test_a_file_that_is_saved_during_the_fit(semgraph, monkeypatch):
    def tag_slowly(*arguments, tag=_tag.tag, **keywords):
        Path("out.xlsx").write_text("saved meanwhile")
        return tag(*arguments, **keywords)

    semgraph(COMMANDS["out.xlsx"])
    monkeypatch.setattr(_tag, "tag", tag_slowly)
    semgraph(COMMANDS["out.xlsx"])
    assert Path("out-backup.xlsx").read_text() == "saved meanwhile"


@pytest.mark.parametrize("out", ["out.xlsx", "out.html"])
def test_a_full_disk_changes_nothing(semgraph, out):
    resource = pytest.importorskip("resource")
    Path(out).write_text("mine" * 1000)
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (1000, limits[1]))
    try:
        (line,) = semgraph(COMMANDS[out], status=1).err.splitlines()
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert "too large" in line
    assert [path.read_text() for path in Path().glob("*out*")] == ["mine" * 1000]
