"""What both commands promise: help, errors, warnings, and care for files."""

import io
import subprocess
import sys
import time
from pathlib import Path

import pytest

from semgraph._core.files import free_name
from semgraph.cli import _messages

BANK = "id,text,label\na,What is 2 + 2?,sums\nb,Why did Rome fall?,history\n"
LOG = "student,activity,score\nann,a,1\nann,b,0\nbo,a,0\nbo,b,0\n"


@pytest.fixture(autouse=True)
def files(folder):
    (folder / "bank.csv").write_text(BANK)
    (folder / "log.csv").write_text(LOG)


@pytest.mark.parametrize("command", [[], ["tag"], ["report"]])
def test_help_loads_no_large_library(command):
    line = [sys.executable, "-X", "importtime", "-m", "semgraph", *command, "--help"]
    done = subprocess.run(line, capture_output=True, text=True, check=True)
    assert done.stdout.startswith("usage: semgraph")
    assert "numpy" not in done.stderr


@pytest.mark.parametrize(
    ("line", "status", "words"),
    [
        ("", 2, "semgraph --help"),
        ("tag", 2, "FILE"),
        ("tag bank.csv --ask -1", 2, "whole number"),
        ("tag none.csv", 1, "no file 'none.csv'"),
        ("tag .", 1, "folder"),
        ("tag log.csv", 1, "Pass --text with one of its columns"),
        ("tag bank.csv --text Stem", 1, '--text "Stem" is not one of the columns'),
        ("tag bank.csv --encoding nonsense", 1, "nonsense"),
        ("tag bank.csv --sep ;;", 1, "one character"),
        ("tag bank.csv --out tags.xls", 1, ".xlsx or .csv"),
        ("tag bank.csv --out none/tags.xlsx", 1, "no folder"),
        ("tag bank.csv --label-names log.csv --out log.csv", 1, "never overwrites"),
        ("report log.csv --out report.pdf", 1, ".html"),
        ("report log.csv --score marks", 1, '--score "marks"'),
        ("report log.csv --questions log.csv", 1, "In 'log.csv'"),
        ("report log.csv --questions bank.csv --out bank.csv", 1, "never overwrites"),
    ],
)
def test_an_error_is_one_line(semgraph, folder, line, status, words):
    result = semgraph(line, status=status)
    (message,) = result.err.splitlines()
    assert message.startswith("error: ")
    assert words in message
    assert sorted(path.name for path in folder.iterdir()) == ["bank.csv", "log.csv"]


@pytest.mark.parametrize(
    "out", ["bank.csv", "./bank.csv", "sub/../bank.csv", "soft.csv", "hard.csv"]
)
def test_the_input_is_never_overwritten(semgraph, out):
    Path("sub").mkdir()
    Path("soft.csv").symlink_to("bank.csv")
    Path("hard.csv").hardlink_to("bank.csv")
    way_out = semgraph("tag bank.csv --out", out, status=1).err.split("with ")[-1]
    semgraph(f"tag bank.csv {way_out}")
    assert Path("bank.csv").read_text() == BANK


@pytest.mark.parametrize(
    ("error", "status", "words"),
    [
        (KeyboardInterrupt(), 130, "Stopped"),
        (PermissionError(13, "Access is denied", "tags.xlsx"), 1, "close it"),
        (KeyError("bug"), 1, "--traceback"),
    ],
)
def test_a_failed_write_leaves_the_old_file(semgraph, folder, monkeypatch, error, status, words):
    def fail(descriptor):
        raise error

    semgraph("tag bank.csv --out tags.xlsx --no-cache")
    old = Path("tags.xlsx").read_bytes()
    monkeypatch.setattr("os.fsync", fail)
    (line,) = semgraph("tag bank.csv --out tags.xlsx --no-cache", status=status).err.splitlines()
    assert words in line
    assert Path("tags.xlsx").read_bytes() == old
    assert len(list(folder.iterdir())) == 3


def test_only_long_steps_are_announced(monkeypatch, capsys):
    with _messages.step("Quick"):
        pass
    monkeypatch.setattr(_messages, "_PATIENCE", 0)
    said = ""
    with _messages.step("Slow"):
        for _ in range(3000):
            if (said := said + capsys.readouterr().err).endswith("\n"):
                break
            time.sleep(0.01)
    assert said == "Slow ...\n"


def test_advice_names_options_and_leaves_values_alone():
    message = "The file's id 'text=1' repeats. Pass id=, id=False or encoding='cp1251'; x=2."
    assert _messages.as_options(message, {"id", "text", "encoding"}) == (
        "The file's id 'text=1' repeats. Pass --id, --no-id or --encoding \"cp1251\"; x=2."
    )


@pytest.mark.parametrize("number", ["6", "2.5", "-1"])
def test_advice_keeps_a_number_apart_from_its_option(number):
    advice = _messages.as_options(f"Pass max_score={number}.", {"max_score"})
    assert advice == f"Pass --max-score {number}."


def test_a_line_suits_any_console():
    console = io.TextIOWrapper(io.BytesIO(), "ascii", newline="\n")
    _messages.tell("数\nand\x1b[2J", console)
    assert console.buffer.getvalue() == b"? and [2J\n"


def test_free_names():
    for name in ["tags.csv", "tags-2.csv", "exam-2024.csv"]:
        Path(name).touch()
    names = ["new.csv", "tags.csv", "tags-2.csv", "exam-2024.csv"]
    expected = ["new.csv", "tags-3.csv", "tags-3.csv", "exam-2024-2.csv"]
    assert [free_name(Path(name)).name for name in names] == expected
