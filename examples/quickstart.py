"""
Quickstart
==========

Tag the sample bank from a few labels, report on a simulated quiz, and build an exam, with the four
commands of :doc:`/commands`.
"""

import shlex
import sys
from pathlib import Path
from tempfile import mkdtemp

from semgraph.cli import main
from semgraph.datasets import load_questions, make_answers
from semgraph.io import read_questions


def semgraph(*arguments):
    arguments = list(map(str, arguments))
    print(f"\n$ semgraph {shlex.join(arguments)}")
    if status := main(arguments):
        sys.exit(status)


def tag_the_sample_bank(folder):
    texts, subjects = load_questions(return_X_y=True)
    given = subjects.groupby(subjects).head(10)
    texts.to_frame("text").assign(label=given).to_csv(folder / "bank.csv", index_label="id")
    semgraph("tag", folder / "bank.csv", "--out", folder / "tags.xlsx")

    suggested = read_questions(folder / "tags.xlsx", label="suggested")["label"]
    is_right = (subjects == suggested.to_numpy()).drop(given.index)
    print(f"\nBy the sample's true labels, {is_right.mean():.0%} of the suggestions are right.")
    semgraph("apply", folder / "tags.xlsx", "--to", folder / "bank.csv")


def report_on_a_simulated_quiz(folder):
    X, y, _ = make_answers(n_students=200, n_activities=60)
    X.assign(score=y).to_csv(folder / "answers.csv", index=False)
    semgraph("report", folder / "answers.csv", "--out", folder / "report.html")


def build_an_exam(folder):
    (folder / "plan.csv").write_text("label,n\nbiology,5\nchemistry,5\n")
    inputs = "--blueprint", folder / "plan.csv", "--results", folder / "answers.csv"
    semgraph("build", folder / "bank-tagged.csv", *inputs, "--out", folder / "exam")


if __name__ == "__main__":
    folder = Path(mkdtemp(prefix="semgraph-"))
    tag_the_sample_bank(folder)
    report_on_a_simulated_quiz(folder)
    build_an_exam(folder)
