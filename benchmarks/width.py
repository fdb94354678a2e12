"""Time and peak memory of the public methods on many kinds of input, each beside a peer.

Each part writes a table to the cache. A cell is the time, the peak of extra memory if it passes
50 MB, and in brackets how many times as long the peer takes. Memory is read from Linux's /proc.
"""

import copy
import pickle
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
from common import CACHE, opentrivia, resident_bytes, run, seconds
from scipy import sparse
from sentence_transformers import SentenceTransformer
from sklearn.cluster import KMeans
from sklearn.ensemble import HistGradientBoostingRegressor
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.neighbors import KNeighborsClassifier, NearestNeighbors
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder

import semgraph as sg
from semgraph.text._models import ENCODINGS
from semgraph.text._sentence import _MEMORY

FILE = CACHE / "width.semgraph"


def measure(call):
    """Seconds and peak extra megabytes. A quick call is repeated."""
    Path("/proc/self/clear_refs").write_text("5")
    before, spent = resident_bytes("VmRSS"), seconds(call, 1)
    peak = (resident_bytes() - before) / 2**20
    return seconds(call, 5) if spent < 0.1 else spent, peak


def tabulate(name, inputs, calls):
    """``calls`` yields a method's name, its call, and its peer's name and call."""
    table = {}
    for title, data in inputs.items():
        peers = {}
        for method, call, peer, peer_call in calls(*data):
            spent, peak = measure(call)
            if peer not in peers:
                peers[peer] = measure(peer_call)[0]
            time = (
                f"{spent:.1f} s"
                if spent >= 1
                else f"{1000 * spent:.{1 if spent < 0.01 else 0}f} ms"
            )
            memory = f", {peak:.0f} MB" * (peak > 50)
            ratio = float(f"{peers[peer] / spent:.2g}")
            table.setdefault((method, peer), {})[title] = f"{time}{memory} ({ratio:g}×)"
    frame = pd.DataFrame(table).T.rename_axis(["Call", "Peer"])
    frame.to_csv(CACHE / f"width-{name}.csv")
    print(frame.to_string(), flush=True)


def bank_calls(X, y, new, new_y):
    clf, graph, knn = (
        sg.LeidenClassifier(),
        sg.SemanticKNNGraph(),
        KNeighborsClassifier(metric="cosine"),
    )
    knn.fit(X, y)
    brute = (
        "scikit-learn's kNN graph",
        lambda: NearestNeighbors(n_neighbors=15).fit(X).kneighbors(X),
    )
    many, one = (
        ("KNN predict", lambda: knn.predict(new)),
        ("KNN, one row", lambda: knn.predict(new[:1])),
    )
    refit = ("own fit", lambda: sg.LeidenClassifier().fit(X, y))
    yield "graph fit", lambda: graph.fit(X), *brute
    yield "clustering fit", lambda: sg.LeidenClustering().fit(X), *brute
    yield "classifier fit", lambda: clf.fit(X, y), *brute
    yield (
        "ClusterClassifier fit",
        lambda: sg.ClusterClassifier(KMeans(40)).fit(X, y),
        "KMeans fit",
        lambda: KMeans(40, random_state=0).fit(X),
    )
    for model, methods in [
        (graph, ["transform", "kneighbors"]),
        (
            clf,
            [
                "predict",
                "predict_proba",
                "transform",
                "explain",
                "novelty_score",
                "review",
                "discover",
            ],
        ),
    ]:
        for method in methods:
            title = f"graph {method}" if model is graph else method
            yield title, lambda: getattr(model, method)(new), *many
    for method in ["predict", "explain", "review"]:
        yield f"{method}, one row", lambda: getattr(clf, method)(new[:1]), *one
    yield "graph partial_fit", lambda: copy.copy(graph).partial_fit(new), *refit
    yield "partial_fit", lambda: copy.copy(clf).partial_fit(new, new_y), *refit
    yield "partial_fit, one row", lambda: copy.copy(clf).partial_fit(new[:1], y[:1]), *refit
    yield "relabel", lambda: copy.copy(clf).relabel([0], y[1:2]), *refit
    yield "remove", lambda: copy.copy(clf).remove([0]), *refit
    for method in ["describe", "near_duplicates", "suspect_labels"]:
        yield method, getattr(clf, method), *refit
    for method in ["to_edge_table", "to_igraph", "to_pyg"]:
        yield method, getattr(graph, method), *refit
    yield from storage_calls(clf)


def storage_calls(model):
    pickled = FILE.with_suffix(".pickle")
    yield (
        "save",
        lambda: sg.save(model, FILE),
        "pickle to a file",
        lambda: pickled.write_bytes(pickle.dumps(model)),
    )
    yield (
        "load",
        lambda: sg.load(FILE),
        "pickle from a file",
        lambda: pickle.loads(pickled.read_bytes()),
    )


def banks(options):
    X, y = opentrivia(options.data)
    texts = (
        pd.read_csv(options.data / "opentrivia" / "questions.csv")
        .sample(frac=1, random_state=0)
        .text
    )
    rng, n = np.random.default_rng(0), 6000
    copies, fine = rng.integers(200, size=n), (X[:n] @ X[:1000].T).argmax(axis=1)
    wide = X[:n] @ rng.normal(size=(384, 1536)).astype(np.float32)
    words = sparse.csr_array(TfidfVectorizer().fit_transform(texts[:n]))

    def cut(X, y, n_rows=5000):
        return X[:n_rows], y[:n_rows], X[-1000:], y[-1000:]

    inputs = {
        "300": cut(X, y, 300),
        "30,000": cut(X, y, 30_000),
        "200 × 25 copies": cut(X[copies], y[copies]),
        "1,000 labels": cut(X[:n], fine),
        "1,536 wide": cut(wide, y[:n]),
        "TF-IDF": cut(words, y[:n]),
    }
    tabulate("banks", inputs, bank_calls)


def texts(options):
    questions, subjects = sg.datasets.load_questions(return_X_y=True)
    trivia = pd.read_csv(options.data / "opentrivia" / "questions.csv").text.sample(
        3000, random_state=0
    )
    peer, clf = (
        SentenceTransformer(ENCODINGS["minilm"][0]),
        sg.LeidenClassifier().fit(questions, subjects),
    )
    keywords = sg.KeywordEmbedder().fit(questions)

    def calls(X):
        def uncached(method):
            return lambda: (_MEMORY.clear(), method(X))

        encode, embedder = ("encode", lambda: peer.encode(X)), sg.SentenceEmbedder(progress=False)
        yield "embed", uncached(embedder.transform), *encode
        yield "embed, cached", lambda: embedder.transform(X), *encode
        yield "predict", uncached(clf.predict), "own embedding", uncached(embedder.transform)
        yield "explain", uncached(clf.explain), "own embedding", None
        yield "KeywordEmbedder", uncached(keywords.transform), *encode

    inputs = {
        "1": [trivia[:1].tolist()],
        "100": [trivia[:100].tolist()],
        "3,000": [trivia.tolist()],
        "100 long passages": [[" ".join(trivia[i : i + 30]) for i in range(0, 3000, 30)]],
        "20 × 50 copies": [trivia[:20].tolist() * 50],
    }
    tabulate("texts", inputs, calls)


def log_calls(log, activities):
    yield (
        "make_histories",
        lambda: sg.make_histories(log),
        "sorting the log",
        lambda: log.sort_values(["student", "timestamp"]),
    )
    X, y = sg.make_histories(log)
    features, boosting = sg.HistoryFeatures(activities), HistGradientBoostingRegressor()
    model, last = sg.STGNNRegressor(activities, progress=False), X[-1:]

    def boost():
        table = features.fit_transform(X)
        return [boosting.fit(table, y[target]) for target in y]

    fit, many = (
        ("features and boosting", boost),
        ("their predict", lambda: [boosting.predict(features.transform(X))]),
    )
    one = ("their predict, one row", lambda: boosting.predict(features.transform(last)))
    yield "HistoryFeatures", lambda: features.fit_transform(X), *fit
    yield "STGNN fit", lambda: model.fit(X, y), *fit
    for method in ["predict", "predict_interval", "explain"]:
        yield method, lambda: getattr(model, method)(X), *many
    yield "predict, one row", lambda: model.predict(last), *one
    yield "recommend, one student", lambda: model.recommend(last), *one
    yield (
        "add_activities",
        lambda: copy.copy(model).add_activities({"new": "A new question?"}),
        *fit,
    )
    yield from storage_calls(model)


def logs(options):
    sizes = {"2,400": (60, 48, 40), "200,000": (2000, 360, 100), "3 × 20,000": (3, 360, 20_000)}
    tabulate(
        "logs",
        {name: sg.datasets.make_student_log(*size) for name, size in sizes.items()},
        log_calls,
    )


def answer_calls(X, y, activities):
    logistic = make_pipeline(OneHotEncoder(handle_unknown="ignore"), LogisticRegression())
    fit, many = (
        ("one-hot logistic fit", lambda: logistic.fit(X, y)),
        ("its predict", lambda: logistic.predict_proba(X)),
    )
    one = ("its predict, one row", lambda: logistic.predict_proba(X[:1]))
    for name, model in [
        ("Rasch", sg.RaschClassifier()),
        ("sheaflet", sg.SheafletSignedClassifier(activities, progress=False)),
    ]:
        yield f"{name} fit", lambda: model.fit(X, y), *fit
        yield f"{name} predict_proba", lambda: model.predict_proba(X), *many
        yield f"{name} predict, one row", lambda: model.predict(X[:1]), *one
        yield (
            f"{name} partial_fit, 20 rows",
            lambda: copy.copy(model).partial_fit(X[:20], y[:20]),
            *fit,
        )
    yield from storage_calls(model)


def answers(options):
    sizes = {"6,000": (150, 120, 6000), "500,000": (10_000, 3000, 500_000)}
    tabulate(
        "answers",
        {name: sg.datasets.make_answers(*size) for name, size in sizes.items()},
        answer_calls,
    )


if __name__ == "__main__":
    warnings.filterwarnings("ignore", ".*truncated|The number of unique classes")
    sg.SemanticKNNGraph().fit([[1]]).to_pyg()  # so that no cell pays for an import
    sg.save(sg.LeidenClustering(), FILE)
    run(__doc__, banks, texts, logs, answers)
