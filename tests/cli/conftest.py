import os
import shutil
import subprocess
from pathlib import Path
from typing import NamedTuple

import pandas as pd
import pytest

from semgraph.cli import _inputs, main


class Result(NamedTuple):
    status: int
    out: str
    err: str


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    """The working folder, with the user's cache folder inside it."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(_inputs, "user_cache_path", lambda *_, **__: tmp_path / "cache")
    monkeypatch.setattr("semgraph.cli._messages._PATIENCE", 600)
    return tmp_path


@pytest.fixture
def semgraph(capsys):
    """Runs a command line, and requires the ``status``."""

    def run(line, *more, status=0):
        try:
            ended = main([*line.split(), *map(str, more)])
        except SystemExit as stop:
            ended = stop.code
        result = Result(ended, *capsys.readouterr())
        assert result.status == status, result.err
        return result

    return run


@pytest.fixture
def resave(folder):
    """Opens a file in LibreOffice and saves it in a format. Under CI, this is never skipped."""
    if not shutil.which("soffice") and "CI" not in os.environ:
        pytest.skip("needs LibreOffice")

    def run(name, suffix):
        # Commas, double quotes, UTF-8, and every guess at numbers and dates that Calc can make.
        reading = ["--infilter=CSV:44,34,76,1,,1033,false,true"] * name.endswith(".csv")
        writing = {"csv": "csv:Text - txt - csv (StarCalc):44,34,76", "xlsx": "xlsx"}[suffix]
        profile = f"-env:UserInstallation={(folder.parent / 'calc').as_uri()}"
        command = ["soffice", profile, "--headless", *reading, "--convert-to", writing]
        subprocess.run([*command, "--outdir", "saved", name], check=True, timeout=300)
        return Path("saved", name).with_suffix(f".{suffix}")

    return run


@pytest.fixture
def bank(questions):
    """120 questions on six subjects, by id."""
    table = pd.DataFrame(dict(zip(["text", "label"], questions, strict=True)))
    table = table.groupby("label").head(20)
    return table.set_axis(pd.Index([f"q{i}" for i in range(len(table))], name="id"))
