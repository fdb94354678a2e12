"""Tagging five banks, from texts and from MiniLM's vectors, beside linear baselines."""

import json

import numpy as np
import pandas as pd
from common import CACHE, embed, openstax, report, run, seconds
from scipy import sparse
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.kernel_ridge import KernelRidge
from sklearn.pipeline import make_union
from sklearn.preprocessing import normalize
from sklearn.svm import SVC, LinearSVC

from semgraph import LeidenClassifier, QuestionEmbedder, clear_cache
from semgraph.text.backends._models import ENCODINGS

BANKS = ["banking77", "openstax", "arc", "oatutor", "exams"]
#: The kernel puts two typical rows at exp(−2.5), as the read-out of release 0.2.0 did.
KERNEL_DECAY, RIDGE_PENALTY = 2.5, 0.15


def read_set(folder, name):
    """The training rows and the test rows, each with ``text`` and ``label``."""
    if name == "banking77":
        return [pd.read_csv(folder / name / f"{part}.csv") for part in ["train", "test"]]
    if name == "openstax":
        table = openstax(folder).rename(columns={"subject": "label"})
    else:
        table = pd.read_csv(folder / name / "questions.csv")
    return [table[table.split == "train"], table[table.split != "train"]]


def whole_questions(table):
    """A bank's ``text`` and ``options``, of which only OpenStax has any."""
    cells = table["options"] if "options" in table else pd.Series("[]", table.index)
    return table[["text"]].assign(
        options=[tuple(json.loads(c) if isinstance(c, str) else c) for c in cells]
    )


def exact_kernel_ridge(X, y, X_test):
    typical_distance = np.median(1 - X[::7] @ X[::11].T)
    # Between unit vectors, the squared distance is twice one minus the cosine.
    model = KernelRidge(RIDGE_PENALTY, kernel="rbf", gamma=KERNEL_DECAY / typical_distance / 2)
    targets = pd.get_dummies(y, dtype=np.float32)
    return targets.columns[model.fit(X, targets).predict(X_test).argmax(axis=1)]


def from_texts(options):
    for name in options.banks:
        train, test = read_set(options.data, name)
        clf = LeidenClassifier(embedder=QuestionEmbedder(cache_dir=CACHE))
        accuracy = clf.fit(train.text, train.label).score(test.text, test.label)
        report(f"{name}, the defaults (on {clf.embedder_.model_})", accuracy)


def with_options(options):
    table = openstax(options.data)
    chapters = table.book + " " + table.chapter.astype(str)
    tasks = {
        "subjects": (table.subject, table.split == "train"),
        "chapters": (chapters, np.random.RandomState(0).rand(len(table)) < 0.75),
    }
    for name, (y, train) in tasks.items():
        clf = LeidenClassifier(embedder=QuestionEmbedder(cache_dir=CACHE))
        whole, stems = (
            clf.fit(X[train], y[train]).score(X[~train], y[~train])
            for X in (whole_questions(table), table.text)
        )
        report(f"OpenStax's {name}, with options", whole, "stems alone", stems)


def linear_baselines(options):
    for name in options.banks:
        train, test = read_set(options.data, name)
        tfidf = make_union(
            TfidfVectorizer(ngram_range=(1, 2), sublinear_tf=True),
            TfidfVectorizer(analyzer="char_wb", ngram_range=(2, 5), sublinear_tf=True),
        )
        words = [normalize(tfidf.fit_transform(train.text)), normalize(tfidf.transform(test.text))]
        both = [
            sparse.hstack([part, embed(rows.text)], "csr")
            for part, rows in zip(words, [train, test], strict=True)
        ]
        for features, (X, X_test) in {"TF-IDF": words, "MiniLM and TF-IDF": both}.items():
            # The tolerance is liblinear's own default for this solver.
            model = LinearSVC(dual=True, tol=0.1, random_state=0).fit(X, train.label)
            report(f"{name}, LinearSVC on {features}", model.score(X_test, test.label))


def on_vectors(options):
    for name in options.banks:
        train, test = read_set(options.data, name)
        X, X_test = embed(train.text), embed(test.text)
        predictions = {
            "the defaults": LeidenClassifier().fit(X, train.label).predict(X_test),
            "SVC(C=10)": SVC(C=10).fit(X, train.label).predict(X_test),
            "exact kernel ridge": exact_kernel_ridge(X, train.label, X_test),
        }
        for model, predicted in predictions.items():
            report(f"{name}, {model} on MiniLM", np.mean(predicted == test.label.to_numpy()))


def end_to_end(options):
    """Fit and predict on Banking77, with the models loaded and the caches empty."""
    from sentence_transformers import SentenceTransformer

    train, test = read_set(options.data, "banking77")
    encode = SentenceTransformer(ENCODINGS["minilm"][0], device="cpu").encode
    clf = LeidenClassifier(embedder=QuestionEmbedder(device="cpu", progress=False))
    clf.fit(train.text[::100], train.label[::100])
    clear_cache()

    def peer():
        model = SVC(C=10).fit(encode(train.text.tolist()), train.label)
        return model.predict(encode(test.text.tolist()))

    ours = seconds(lambda: clf.fit(train.text, train.label).predict(test.text), 1)
    report("fit and predict from texts, s", ours, "encode and SVC", seconds(peer, 1))


def html(options):
    """How often a question's HTML is nearest to the platform's own plain text of it."""
    table = pd.read_csv(options.data / "dbe_kt22" / "html.csv")
    plain = table.text.to_numpy()
    embedders = {"default": QuestionEmbedder(cache_dir=CACHE).fit(plain).transform, "MiniLM": embed}
    for name, transform in embedders.items():
        nearest = (transform(table.html) @ transform(plain).T).argmax(axis=1)
        report(f"HTML finds its plain text, {name}", np.mean(plain[nearest] == plain))


if __name__ == "__main__":
    run(
        __doc__,
        from_texts,
        with_options,
        linear_baselines,
        on_vectors,
        end_to_end,
        html,
        configure=lambda parser: parser.add_argument(
            "--banks", nargs="+", choices=BANKS, default=BANKS
        ),
    )
