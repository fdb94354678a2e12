"""Labelling a bank through the workbook of ``semgraph tag``, beside the same loop in Python."""

import re
import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import pandas as pd
from common import CACHE, run
from openpyxl import load_workbook

from semgraph import LeidenClassifier, QuestionEmbedder

ROUND, N_ROUNDS = 50, 4


def tag(*arguments):
    """What ``semgraph tag`` prints, and its seconds from start to end."""
    command, start = [sys.executable, "-m", "semgraph", "tag", *arguments], time.perf_counter()
    printed = subprocess.run(command, check=True, capture_output=True, text=True).stdout
    return printed, time.perf_counter() - start


def fill_in(path, truth):
    book = load_workbook(path)
    header, *rows = book["questions"].rows
    for row in rows:
        cells = {title.value: cell for title, cell in zip(header, row, strict=True)}
        if cells["label_next"].value:
            cells["label"].value = truth[cells["id"].value]
    book.save(path)


def algebra(folder):
    table = pd.read_csv(folder / "oatutor" / "questions.csv", index_col="id")
    return table[table["label"].str.startswith("Elementary Algebra")]


def python_loop(bank):
    """After each round, the accuracy on the rows that are still unlabelled."""
    clf = LeidenClassifier(embedder=QuestionEmbedder(cache_dir=CACHE))
    clf.fit(bank["text"], ids=bank.index)
    for _ in range(N_ROUNDS):
        ids = clf.next_to_label(ROUND)["id"]
        bank, given = bank.drop(ids), bank["label"][ids]
        yield clf.relabel(ids, given).score(bank["text"], bank["label"])


def loop(options):
    bank = algebra(options.data)
    print(f"{len(bank):,} questions, {bank['label'].nunique()} lessons")
    with TemporaryDirectory() as name:
        folder = Path(name)
        books = [folder / f"{i}.xlsx" for i in range(N_ROUNDS + 1)]
        cache = ["--cache-dir", CACHE]
        bank[["text"]].to_csv(folder / "bank.csv")
        tag(folder / "bank.csv", "--out", books[0], *cache)
        written = (CACHE / "embeddings.sqlite").stat().st_mtime_ns
        for i, peer in enumerate(python_loop(bank), 1):
            fill_in(books[i - 1], bank["label"])
            printed, seconds = tag(books[i - 1], "--out", books[i], *cache)
            sheet = pd.read_excel(books[i], index_col="id")
            accuracy = (sheet["suggested"] == bank["label"])[sheet["label"].isna()].mean()
            estimate = re.search(r"Estimated accuracy: (\d+%)", printed)
            print(
                f"{ROUND * i} labels: workbook {accuracy:.3f}, Python loop {peer:.3f}, "
                f"estimate {estimate and estimate[1]}, {seconds:.1f} s",
                flush=True,
            )
        print("Embedded again:", (CACHE / "embeddings.sqlite").stat().st_mtime_ns != written)


if __name__ == "__main__":
    run(__doc__, loop)
