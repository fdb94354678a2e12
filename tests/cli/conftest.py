from typing import NamedTuple

import pandas as pd
import pytest

from semgraph.cli import _tag, main


class Result(NamedTuple):
    status: int
    out: str
    err: str


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    """The working folder, with the user's cache folder inside it."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(_tag, "user_cache_path", lambda *_, **__: tmp_path / "cache")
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
def bank(questions):
    """120 questions on six subjects, by id."""
    table = pd.DataFrame(dict(zip(["text", "label"], questions, strict=True)))
    table = table.groupby("label").head(20)
    return table.set_axis(pd.Index([f"q{i}" for i in range(len(table))], name="id"))
