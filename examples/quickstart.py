"""
Quickstart
==========

Classify questions by subject, and see why. It runs on the sample bank, or on your own CSV::

    python examples/quickstart.py FILE --text COLUMN --label COLUMN
"""

import argparse
import sys

import pandas as pd
from sklearn.metrics import classification_report
from sklearn.model_selection import GroupShuffleSplit
from sklearn.pipeline import make_pipeline

from semgraph import LeidenClassifier, SentenceEmbedder
from semgraph.datasets import load_questions


def read_bank(options):
    if options.file is None:
        return load_questions(return_X_y=True)
    # Only an empty cell is missing: "NA" and "None" can be labels.
    table = pd.read_csv(
        options.file,
        sep=options.sep,
        encoding=options.encoding,
        dtype=str,
        keep_default_na=False,
        index_col=False,
    )
    table.index += 2  # so that an error's index is the row number in a spreadsheet
    table = table.fillna("").map(str.strip).rename(columns=lambda name: name.strip().lower())
    table = table[(table != "").any(axis=1)]
    for name in (options.text, options.label):
        if name.strip().lower() not in table:
            raise ValueError(
                f"{options.file} has no column {name!r}; its columns are {list(table)}. "
                "Name yours with --text and --label, or another separator with --sep."
            )
    return table[options.text.strip().lower()], table[options.label.strip().lower()]


def classify(texts, labels):
    print(f"{len(texts)} questions, {labels.nunique()} labels")
    bank = LeidenClassifier().fit(texts, labels, ids=texts.index)

    # A test on held-out questions. Copies of a question stay on one side of the split.
    splitter = GroupShuffleSplit(test_size=0.25, random_state=0)
    train, test = (texts.index[rows] for rows in next(splitter.split(texts, groups=texts)))
    pipeline = make_pipeline(SentenceEmbedder(), LeidenClassifier())
    predicted = pipeline.fit(texts[train], labels[train]).predict(texts[test])
    print(classification_report(labels[test], predicted, zero_division=0))

    question = texts[test].min()
    bank.remove(test)
    print(f"{question}\n-> {bank.predict([question])[0]}. The most similar questions:")
    for row in bank.explain([question], n_neighbors=3).itertuples():
        print(f"   {row.similarity:.2f}  {row.label}: {row.text}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description="Classify questions by subject.")
    parser.add_argument("file", nargs="?", help="a CSV with a header (default: the sample bank)")
    parser.add_argument("--text", default="text", help="the column of questions")
    parser.add_argument("--label", default="label", help="the column of labels")
    parser.add_argument("--sep", default=",", help="the separator between columns")
    parser.add_argument("--encoding", default="utf-8", help="the file's encoding, such as cp1252")
    try:
        classify(*read_bank(parser.parse_args()))
    except (OSError, ValueError) as error:
        sys.exit(f"error: {error}")
