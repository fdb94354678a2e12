"""A bank of 500,000 vectors beside one of 50,000.

No real bank of that size is at hand, so it is ten copies of the OpenTrivia vectors, each with its
dimensions shuffled: ten unrelated fields, each as hard as the real one.
"""

import time
from argparse import Namespace
from contextlib import contextmanager
from copy import copy
from functools import partial
from itertools import pairwise
from pathlib import Path
from tempfile import TemporaryDirectory
from unittest.mock import patch

import numpy as np
import pandas as pd
from common import CACHE, in_new_process, opentrivia, report, resident_bytes, run, seconds
from sklearn.preprocessing import FunctionTransformer

from semgraph import LeidenClassifier, QuestionEmbedder, SentenceEmbedder, tagging
from semgraph.cli import main

EMBEDDERS = {"default": QuestionEmbedder, "minilm": SentenceEmbedder}
N_LABELLED, ROUND = 300, 50


def synthetic_bank(folder, n_rows):
    """Vectors, labels, and the memory that was in use before the vectors were made."""
    real, labels = opentrivia(folder)
    before = resident_bytes("VmRSS")
    X, rng = np.empty((n_rows, real.shape[1]), np.float32), np.random.default_rng(0)
    for start in range(0, n_rows, len(real)):
        X[start : start + len(real)] = real[: n_rows - start, rng.permutation(real.shape[1])]
    return X, np.resize(np.unique(labels, return_inverse=True)[1], n_rows), before


def fit_bank(folder, n_rows):
    (X, y, before), clf = synthetic_bank(folder, n_rows), LeidenClassifier()
    fit, peak = seconds(lambda: clf.fit(X, y), 1), (resident_bytes() - before) / X.nbytes
    return fit, seconds(lambda: clf.predict(X), 1), peak


def scale(options):
    """Medians of some runs, each in a new process."""
    sizes = [50_000, 500_000]
    runs = [
        [in_new_process(fit_bank, options.data, n) for n in sizes] for _ in range(options.repeats)
    ]
    print("ratios of the fits:", [round(large[0] / small[0], 1) for small, large in runs])
    (small_fit, small_predict, _), (fit, predict, peak) = np.median(runs, axis=0)
    report("fit 50,000, s", small_fit, "500,000", fit)
    report("predict 50,000, s", small_predict, "500,000", predict)
    report("peak memory at 500,000, X included, in copies of X", peak)


def synthetic_questions(options):
    """A table of texts and labels, and an embedder that looks their vectors up."""
    real = pd.read_csv(options.data / "opentrivia" / "questions.csv").sample(frac=1, random_state=0)
    vectors = EMBEDDERS[options.embedder](cache_dir=CACHE).fit_transform(real.text)
    field, row = np.divmod(np.arange(options.rows), len(real))
    table = real.iloc[row][["text", "label"]].reset_index(drop=True)
    table["text"] += [f" ({i})" for i in range(len(table))]
    table["label"] += [f" {i}" for i in field]

    def look_up(texts):
        places = np.array([int(text[text.rindex("(") + 1 : -1]) for text in texts])
        found = np.empty((len(places), vectors.shape[1]), np.float32)
        for i in np.unique(field[places]):
            dimensions = np.random.default_rng(i).permutation(vectors.shape[1])
            for some in np.array_split(np.flatnonzero(field[places] == i), 20):
                found[some] = vectors[row[places[some]]].take(dimensions, axis=1)
        return found

    return table, FunctionTransformer(look_up)


@contextmanager
def measured(name):
    """Print a step's time, and the most memory that the whole process held during it."""
    Path("/proc/self/clear_refs").write_text("5")
    start = time.perf_counter()
    yield
    spent = time.perf_counter() - start
    print(f"{name:<58} {spent:>7.1f} s {resident_bytes() / 1e9:>6.2f} GB", flush=True)


def few_labels(table):
    return table.label.where(table.index.isin(table.sample(N_LABELLED, random_state=0).index))


def loop(options):
    """A round of labelling in Python."""
    table, embedder = synthetic_questions(options)
    with measured(f"fit {len(table):,} rows, {N_LABELLED} of them labelled"):
        clf = LeidenClassifier(embedder=embedder).fit(table.text, few_labels(table))
    with measured("next_to_label"):
        ids = clf.next_to_label(ROUND)["id"]
    with measured("relabel"):
        clf.relabel(ids, table.label[ids].tolist())
    for name in ("suggest_labels", "suspect_labels", "near_duplicates", "review"):
        with measured(name):
            getattr(clf, name)()


def command(options):
    """Two rounds of ``semgraph tag``. The second reuses the first one's suggestions."""
    table, embedder = synthetic_questions(options)
    with (
        TemporaryDirectory() as folder,
        patch("semgraph.tagging._tables.QuestionEmbedder", return_value=embedder),
        patch("semgraph.cli._tag.step", lambda name: measured(name.replace(f"{folder}/", ""))),
        patch("semgraph.cli._tag.tag", once(tagging.tag)),
    ):
        files = [f"{folder}/{name}" for name in ("bank.csv", f"1.{options.to}", f"2.{options.to}")]
        table.assign(label=few_labels(table)).to_csv(files[0], index_label="id")
        for source, out in pairwise(files):
            main(["tag", source, "--out", out, "--no-cache"])


def spliced_questions(options):
    """Each text starts as one real question does, and ends as another with the same label."""
    real = pd.read_csv(options.data / "opentrivia" / "questions.csv")
    starts = real.sample(options.rows, replace=True, random_state=0, ignore_index=True)
    rng = np.random.default_rng(0)
    ends = starts.groupby("label").text.transform(rng.permutation)
    texts = [
        " ".join(start[: len(start) // 2] + end[len(end) // 2 :])
        for start, end in zip(starts.text.str.split(), ends.str.split(), strict=True)
    ]
    return starts.assign(text=texts)


def whole_command(options):
    """One round of ``semgraph tag`` with nothing looked up, so the model reads every text."""
    table = spliced_questions(options)
    print(f"{table.text.nunique():,} distinct texts")
    with (
        TemporaryDirectory() as folder,
        patch("semgraph.cli._tag.step", lambda name: measured(name.replace(f"{folder}/", ""))),
    ):
        table.assign(label=few_labels(table)).to_csv(f"{folder}/bank.csv", index_label="id")
        del table
        main(["tag", f"{folder}/bank.csv", "--out", f"{folder}/1.{options.to}", "--no-cache"])


def once(function):
    results = []

    def first_result(*arguments, **keywords):
        if not results:
            results.append(function(*arguments, **keywords))
        return results[0]

    return first_result


def calls_on(table, embedder, n_labelled):
    """The seconds of each call. Those on new rows get 1,000, whatever the size of the bank."""
    X = embedder.transform(table.text)
    new, X = X[:1000], X[1000:]
    y = table.label[1000:].str.rpartition(" ")[0].to_numpy(object)
    given, clf = np.where(np.arange(len(y)) < n_labelled, y, None), LeidenClassifier()
    times = {"fit": seconds(lambda: clf.fit(X, given), 1)}
    changes = {"relabel": ([0], y[1:2]), "partial_fit": (new, y[:1000]), "remove": ([0],)}
    on_new = "predict transform explain novelty_score discover"
    on_own = (
        "next_to_label suggest_labels label_reach review suspect_labels near_duplicates describe"
    )
    arguments = dict.fromkeys(on_new.split(), (new,)) | dict.fromkeys(on_own.split(), ()) | changes
    for name, values in arguments.items():
        times[name] = seconds(partial(getattr(copy(clf), name), *values), 1)
    return pd.Series(times)


def growth(options):
    """Each call's time for a tenth of the real rows and labels, and for them all."""
    table, embedder = synthetic_questions(Namespace(**vars(options) | {"rows": 46_000}))
    calls_on(table[:2000], embedder, 100)  # so that no call pays for an import
    for share in (0.01, 0.1, 1):
        small, large = (calls_on(table[: 1000 + n], embedder, share * n) for n in (4500, 45_000))
        times = pd.DataFrame({"4,500 rows, s": small, "45,000": large, "growth": large / small})
        print(f"{share:.0%} labelled", times.round(3), sep="\n", flush=True)


def configure(parser):
    parser.add_argument("--repeats", type=int, default=3, help="of scale")
    parser.add_argument("--rows", type=int, default=500_000, help="of loop and the commands")
    parser.add_argument("--embedder", choices=EMBEDDERS, default="default", help="of the look-up")
    parser.add_argument("--to", choices=["csv", "xlsx"], default="csv", help="of the commands")


if __name__ == "__main__":
    run(__doc__, scale, growth, loop, command, whole_command, configure=configure)
