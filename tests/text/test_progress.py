"""Bars are drawn where someone watches, and never on a file."""

import sys
from io import StringIO

import pytest

from semgraph import SentenceEmbedder, SheafletSignedClassifier, clear_cache, datasets
from semgraph._core import progress


class Terminal(StringIO):
    def isatty(self):
        return True


class Notebook(StringIO):
    __module__ = "ipykernel.iostream"


@pytest.mark.parametrize(
    ("stream", "is_wanted", "is_drawn"),
    [
        (Terminal, True, True),
        (Notebook, True, True),
        (Terminal, False, False),
        (StringIO, True, False),
    ],
)
def test_where_bars_are_drawn(stream, is_wanted, is_drawn, monkeypatch):
    monkeypatch.setattr(progress, "_PATIENCE", 0)
    monkeypatch.setattr(sys, "stderr", stream())
    clear_cache()
    SentenceEmbedder(progress=is_wanted).transform(["What is a gene?"])
    X, y, _ = datasets.make_answers(10, 10, 100)
    SheafletSignedClassifier(max_epochs=1, progress=is_wanted).fit(X, y)
    written = sys.stderr.getvalue()
    assert ("Embedding" in written, "Training" in written, bool(written)) == (is_drawn,) * 3


def test_a_program_without_a_console_works(monkeypatch):
    monkeypatch.setattr(sys, "stderr", None)
    with progress.progress_bar("Working", "text", True) as bar:
        bar.update()
    assert bar.disable
