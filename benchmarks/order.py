"""What ``in_order=True`` gains in a file that is in order of topic, and loses in one that is not.

Both files are in perfect order, which a real bank is not. Accuracy is on the unlabelled rows,
after rounds of 50.
"""

from copy import copy

import numpy as np
import pandas as pd
from common import CACHE, report, run, seconds
from tagging import ask
from texts import read_set, whole_questions

from semgraph import LeidenClassifier, QuestionEmbedder


def whole_file(folder, name):
    table = pd.concat(read_set(folder, name)).sort_index()
    return table, QuestionEmbedder(cache_dir=CACHE).fit_transform(whole_questions(table))


def moved(n_rows, share):
    """An order in which this share of the rows has gone to a random place."""
    rng, places = np.random.default_rng(1), np.arange(n_rows, dtype=float)
    rows = rng.permutation(n_rows)[: int(share * n_rows)]
    places[rows] = rng.random(len(rows)) * n_rows
    return np.argsort(places)


def compare(title, X, y, n_labels, share_moved=0.0):
    order = moved(len(y), share_moved)
    y, bank, found = np.asarray(y, object)[order], LeidenClassifier().fit(X[order]), []
    for in_order in (True, False):
        clf = copy(bank).set_params(in_order=in_order)
        for _ in range(n_labels // 50):
            ask(clf, y, 50)
        table = clf.review().assign(truth=y)[clf.to_frame()["label"].isna()]
        found.append(((table["label"] == table["truth"]).mean(), table["confidence"].mean()))
    (accuracy, confidence), (without, _) = found
    print(
        f"{title:<44} {accuracy:.3f} in order (confidence {confidence:.3f}), {without:.3f} without",
        flush=True,
    )


def accuracy(options):
    (books, X), (steps, V) = (whole_file(options.data, name) for name in ["openstax", "oatutor"])
    chapters = books.book + " " + books.chapter.astype(str)
    for title, share in {"": 0, ", a fifth moved": 0.2, ", shuffled": 1}.items():
        compare(f"OpenStax's chapters, 400{title}", X, chapters, 400, share)
        compare(f"OATutor's lessons, 300{title}", V, steps.label, 300, share)
    forms = [books.text.str.contains("___"), books.text.str.startswith("Which")]
    compare("OpenStax by the question's form, 100", X, np.select(forms, [1, 2], 0), 100)
    verbs = steps.text.str.split().str[0].str.strip(":").str.lower()
    verbs = verbs.where(verbs.isin(verbs.value_counts().index[:5]), "other")
    compare("OATutor by the step's first word, 100", V, verbs, 100)


def tiny_topics(options):
    """ARC's training rows by label, where many topics have only a row or two."""
    table = read_set(options.data, "arc")[0].sort_values("label", kind="stable")
    X, y = QuestionEmbedder(cache_dir=CACHE).fit_transform(table.text), table.label.to_numpy(object)
    clf = LeidenClassifier(in_order=True).fit(X)
    for n in range(50, 401, 50):
        own = ask(clf, y, 50).review()[clf.to_frame()["label"].isna()]
        gap = own.confidence.mean() - (own.label == y[own.index]).mean()
        report(f"{n} labels: confidence less accuracy", gap)


def speed(options):
    steps, X = whole_file(options.data, "oatutor")
    y = steps.label.to_numpy(object)
    banks = [ask(LeidenClassifier(in_order=flag).fit(X), y, 200) for flag in (True, False)]
    ours, without = (seconds(lambda: ask(clf, y, 50)) for clf in banks)
    report("a round in order, s", ours, "without", without)


if __name__ == "__main__":
    run(__doc__, accuracy, tiny_topics, speed)
