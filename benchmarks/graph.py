"""The OpenTrivia graph beside hnswlib and pynndescent. Each first run includes any compiling."""

import hnswlib
import numpy as np
import pandas as pd
from common import CACHE, opentrivia, report, run, stopwatch

from semgraph import QuestionEmbedder, SemanticKNNGraph

K = 15


def with_semgraph(X, search="auto"):
    return SemanticKNNGraph(K, search=search).fit(X).kneighbors(return_distance=False)


def with_hnswlib(X):
    index = hnswlib.Index("ip", X.shape[1])
    index.init_index(len(X), M=16, ef_construction=100)
    index.add_items(X)
    index.set_ef(40)
    return index.knn_query(X, K + 1)[0][:, 1:]


def with_pynndescent(X, width):
    from pynndescent import NNDescent

    return NNDescent(X, metric="dot", n_neighbors=width).neighbor_graph[0][:, 1 : K + 1]


def similarities(X, neighbors):
    return np.column_stack([np.vecdot(X, X[column]) for column in neighbors.T])


def compare(X):
    with stopwatch(exact := []):
        truth = with_semgraph(X, "exact")
    report("exact, s", exact[0])
    kth = similarities(X, truth).min(axis=1, keepdims=True)
    searches = {
        "semgraph": with_semgraph,
        "hnswlib": with_hnswlib,
        **{f"pynndescent, {n} wide": lambda X, n=n: with_pynndescent(X, n) for n in [30, 26]},
    }
    ours = None
    for name, search in searches.items():
        times = []
        for _ in range(4):
            with stopwatch(times):
                found = search(X)
        ours = ours or np.median(times[1:])
        report(f"{name}: recall", (similarities(X, found) >= kth - 1e-6).mean())
        report(f"{name}: first run, s", times[0])
        report("semgraph: later runs, s", ours, name, np.median(times[1:]))


def minilm(options):
    compare(opentrivia(options.data)[0])


def default_embedder(options):
    table = pd.read_csv(options.data / "opentrivia" / "questions.csv")
    texts = table.text.sample(frac=1, random_state=0)
    compare(QuestionEmbedder(cache_dir=CACHE).fit_transform(texts))


def grow(options):
    X, _ = opentrivia(options.data)
    graph = SemanticKNNGraph(K).fit(X[:25_000])
    with stopwatch(times := []):
        for start in range(25_000, len(X), 1000):
            graph.partial_fit(X[start : start + 1000])
    kth = similarities(X, with_semgraph(X, "exact")).min(axis=1, keepdims=True)
    report("25,000 rows, then blocks of 1,000, s", times[0])
    report("recall", (similarities(X, graph.kneighbors()[1]) >= kth - 1e-6).mean())


if __name__ == "__main__":
    run(__doc__, minilm, default_embedder, grow)
