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
from sklearn.pipeline import make_pipeline

from semgraph import LeidenClassifier, SentenceEmbedder
from semgraph.datasets import load_questions


def read_bank(options):
    if options.file is None:
        return load_questions(return_X_y=True)
    try:
        # Only an empty cell is missing: "NA" and "None" can be labels.
        table = pd.read_csv(
            options.file,
            sep=options.sep.replace(r"\t", "\t"),
            encoding=options.encoding,
            dtype=str,
            keep_default_na=False,
            skip_blank_lines=False,
            header=None,  # so that a row with too many cells is an error, not an index
        )
    except ValueError as error:
        raise ValueError(f"{error}\nCheck the file, or pass its --sep and --encoding.") from error
    table = table.fillna("").map(str.strip)
    table = table[(table != "").any(axis=1)]
    header, table = table.iloc[0].str.lower().tolist(), table.iloc[1:]
    columns = []
    for name in (options.text, options.label):
        if header.count(name.strip().lower()) != 1:
            raise ValueError(
                f"{options.file} needs one column {name!r}; its first row is {header}. "
                "Name yours with --text and --label, or another separator with --sep."
            )
        columns.append(table[header.index(name.strip().lower())])
        if (blank := table.index[columns[-1] == ""]).size:
            raise ValueError(f"Column {name!r} is blank in row {blank[0] + 1} of {options.file}.")
    return columns


def classify(texts, labels):
    print(f"{len(texts)} questions, {labels.nunique()} labels")
    bank = LeidenClassifier().fit(texts, labels, ids=texts.index)

    # Hold out every fourth distinct question of each label. Copies stay on one side.
    number = texts.groupby(labels).rank(method="dense")
    is_test = texts.isin(texts[number % 4 == 0])
    if not is_test.any():
        raise ValueError("A test needs some label to have at least four different questions.")
    train, test = texts.index[~is_test], texts.index[is_test]
    pipeline = make_pipeline(SentenceEmbedder(), LeidenClassifier())
    predicted = pipeline.fit(texts[train], labels[train]).predict(texts[test])
    print(classification_report(labels[test], predicted, zero_division=0))

    question = texts[test].max()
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
