"""Small seeded data, and slow, obvious versions of what the package computes."""

import subprocess
import sys
import threading
from contextlib import contextmanager
from http.server import ThreadingHTTPServer

import numpy as np


def topics(n_rows=300, n_topics=4, width=16, noise=0.15, seed=0):
    """Vectors around one direction a topic, and the topics' names."""
    centres = unit(np.random.default_rng(12345).normal(size=(n_topics, width)))
    rng = np.random.default_rng(seed)
    codes = rng.permutation(np.arange(n_rows) % n_topics)
    X = centres[codes] + noise * rng.normal(size=(n_rows, width))
    return X, np.array([f"topic {code}" for code in codes], dtype=object)


def unit(X):
    X = np.asarray(X, dtype=float)
    lengths = np.linalg.norm(X, axis=1, keepdims=True)
    return X / np.where(lengths > 0, lengths, 1)


def best_similarities(X, k, queries=None):
    """Each query's k highest cosines. Without queries, each row's, itself left out."""
    S = unit(X if queries is None else queries) @ unit(X).T
    if queries is None:
        np.fill_diagonal(S, -np.inf)
    return -np.sort(-S, axis=1)[:, :k]


def recall(graph, X):
    """The share of found neighbours that are as near as the true k-th, so ties are fair."""
    _, indices = graph.kneighbors()
    U = unit(X)
    found = np.einsum("nd,nkd->nk", U, U[indices])
    return (found >= best_similarities(X, indices.shape[1])[:, -1:] - 1e-6).mean()


def run_python(code, *arguments):
    """What a script prints in a process of its own."""
    command = [sys.executable, "-c", code, *map(str, arguments)]
    done = subprocess.run(command, capture_output=True, text=True, timeout=300)
    assert done.returncode == 0, done.stderr
    return done.stdout.strip()


@contextmanager
def serving(handler):
    """The URL of an HTTP server on loopback."""
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()
