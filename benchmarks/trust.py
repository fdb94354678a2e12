"""How far the estimate, the confidences and `review` can be trusted, however labels were given."""

from contextlib import nullcontext
from copy import copy

import numpy as np
import pandas as pd
from common import CACHE, run
from tagging import ask
from texts import read_set, whole_questions

from semgraph import LeidenClassifier, QuestionEmbedder
from semgraph.tagging import BankToTag, tag

BUDGETS = (50, 100, 200, 300)
MAX_ERROR = 0.05


def banks(folder):
    """Test rows in order of topic. The textbook has both its splits."""
    openstax = pd.concat(read_set(folder, "openstax")).sort_index()
    anatomy = openstax[openstax.book == "anatomy_and_physiology"]
    yield "Banking77", read_set(folder, "banking77")[1][:1500]
    yield "Anatomy's chapters", anatomy.assign(label=anatomy.chapter.astype(str))
    for name in ["openstax", "arc", "oatutor", "exams"]:
        table = read_set(folder, name)[1]
        yield name, table.iloc[np.argsort(pd.factorize(table.label)[0], kind="stable")]


def labellings(clf, y):
    """The ways of labelling, each with the rows that it labels."""
    shuffled, asked = np.random.default_rng(0).permutation(len(y)), copy(clf)
    for n in range(50, max(BUDGETS) + 1, 50):
        chosen = np.flatnonzero(ask(asked, y, 50).to_frame()["label"].notna())
        if n in BUDGETS:
            yield from {"random": shuffled[:n], "chosen": chosen, "top": np.arange(n)}.items()


def measure(clf, questions, y, rows):
    labels = pd.Series(y[rows], rows).reindex(range(len(y))).to_numpy(object, na_value=None)
    as_read = questions.assign(label=labels).reset_index(drop=True).rename_axis("id")
    bank = BankToTag(as_read, labels.tolist(), {}, None)
    tagged = tag(bank, n_to_label=0, in_order=clf.in_order, cache_dir=CACHE, step=nullcontext)
    table = copy(clf).relabel(rows, y[rows]).review(max_error=MAX_ERROR)
    table = table.assign(is_right=table["label"] == y).drop(rows)
    sure, accepted = table[table.confidence >= 0.9], table[~table.needs_review]
    return {
        "labels": len(rows),
        "accuracy": table.is_right.mean(),
        "confidence": table.confidence.mean(),
        "estimate": getattr(tagged.accuracy, "share", np.nan),
        "unreached": tagged.unreached,
        "at 90%": len(sure),
        "right": sure.is_right.mean(),
        "accepted": len(accepted),
        "wrong": 1 - accepted.is_right.mean(),
    }


def promises(options):
    found = []
    for name, table in banks(options.data):
        questions, y = whole_questions(table), table.label.to_numpy(object)
        embedder = QuestionEmbedder(cache_dir=CACHE)
        clf = LeidenClassifier(path_separator=" > ", in_order=options.in_order, embedder=embedder)
        for way, rows in labellings(clf.fit(questions), y):
            found.append({"bank": name, "way": way, **measure(clf, questions, y, rows)})
    table = pd.DataFrame(found)
    print(table.sort_values(["way", "bank"], kind="stable").round(2).to_string(index=False))
    table["error"] = (table.estimate - table.accuracy).abs()
    worst = table.groupby("way").agg(
        cases=("error", "size"),
        estimates=("error", "count"),
        largest_error=("error", "max"),
        least_right=("right", "min"),
        most_wrong=("wrong", "max"),
    )
    print(worst.round(3).to_string())


def few_labels(options):
    """How often the estimate from random labels is far off, on 1,500 training rows of each bank."""
    found = []
    for name in ["banking77", "openstax", "arc", "oatutor", "exams"]:
        table = read_set(options.data, name)[0].sample(1500, random_state=0)
        questions, y = whole_questions(table), table.label.to_numpy(object)
        embedder = QuestionEmbedder(cache_dir=CACHE)
        clf = LeidenClassifier(path_separator=" > ", embedder=embedder).fit(questions)
        for seed in range(8):
            shuffled = np.random.default_rng(seed).permutation(len(y))
            found += [measure(clf, questions, y, shuffled[:n]) for n in (30, 50, 100, 200)]
    table = pd.DataFrame(found).dropna(subset="estimate")
    is_off = (table.estimate - table.accuracy).abs() > 0.12
    print(is_off.groupby(table.labels).agg(estimates="size", off="sum").to_string())


if __name__ == "__main__":
    run(
        __doc__,
        promises,
        few_labels,
        configure=lambda parser: parser.add_argument("--in-order", action="store_true"),
    )
