import os
import signal
import threading
import time
from unittest.mock import patch

import numpy as np
import pytest
from distributed import Client, LocalCluster
from joblib import parallel_config
from sklearn.base import clone
from sklearn.model_selection import GridSearchCV, GroupKFold

from semgraph import (
    LeidenClassifier,
    LeidenClustering,
    SentenceEmbedder,
    SheafletSignedClassifier,
    STGNNRegressor,
    datasets,
    make_histories,
)


@pytest.fixture(scope="module")
def client():
    options = {
        "n_workers": 2,
        "threads_per_worker": 1,
        "host": "127.0.0.1",
        "dashboard_address": None,
    }
    # Dask leaves its thread limits in the environment, where later tests' processes would get them.
    with patch.dict(os.environ), LocalCluster(**options) as cluster, Client(cluster) as client:
        yield client


def searches():
    texts, subjects = datasets.load_questions(return_X_y=True)
    log, activities = datasets.make_student_log(20, 24, 15)
    histories, targets = make_histories(log)
    pairs, right, _ = datasets.make_answers(30, 24, 600)
    sizes, graphs = {"n_neighbors": [5, 10]}, {"graph__n_neighbors": [3, 8]}
    by_student = list(GroupKFold(2).split(log, groups=log.student))
    return {
        "classifier": (GridSearchCV(LeidenClassifier(), sizes, cv=2), texts[:120], subjects[:120]),
        "clustering": (
            GridSearchCV(LeidenClustering(), sizes, scoring="adjusted_rand_score", cv=2),
            texts[:120],
            subjects[:120],
        ),
        "stgnn": (
            GridSearchCV(STGNNRegressor(activities, max_epochs=2), graphs, cv=by_student),
            histories,
            targets,
        ),
        "sheaflet": (
            GridSearchCV(
                SheafletSignedClassifier(activities, max_epochs=5),
                graphs,
                scoring="neg_log_loss",
                cv=2,
            ),
            pairs,
            right,
        ),
    }


@pytest.mark.parametrize("name", ["classifier", "clustering", "stgnn", "sheaflet"])
def test_a_search_on_the_cluster_equals_the_local_one(client, name):
    search, X, y = searches()[name]
    local = search.set_params(error_score="raise", refit=False).fit(X, y).cv_results_
    with parallel_config(backend="dask"):
        remote = clone(search).set_params(n_jobs=-1).fit(X, y).cv_results_
    np.testing.assert_array_equal(remote["mean_test_score"], local["mean_test_score"])


def worker_state():
    import torch

    from semgraph._core.threads import blas_threads
    from semgraph.text.backends._encoders import _cached_encoder

    return _cached_encoder.cache_info().misses, blas_threads(), torch.get_num_threads()


def forget_models():
    from semgraph.text.backends._encoders import _cached_encoder

    _cached_encoder.cache_clear()


def corpus(prefix):
    return [f"{prefix} {i}: {text}" for i in range(3) for text in datasets.load_questions().data]


def test_a_corpus_is_spread_and_each_worker_loads_the_model_once(client, embedded):
    texts = corpus("Part")
    client.run(forget_models)  # the searches have loaded it in another precision
    with parallel_config(backend="dask"):
        vectors = SentenceEmbedder(n_jobs=-1).fit_transform(texts)
    assert embedded == []
    assert list(client.run(worker_state).values()) == [(1, 1, 1), (1, 1, 1)]
    np.testing.assert_array_equal(SentenceEmbedder().transform(texts), vectors)
    assert embedded == []  # the results were cached here
    np.testing.assert_allclose(
        vectors[5], SentenceEmbedder().transform([texts[5] + " "])[0], atol=1e-6
    )


@pytest.mark.skipif(os.name == "nt", reason="needs SIGKILL")
def test_a_worker_killed_midway_loses_nothing(client, embedded):
    texts, pids, killed = corpus("Round"), client.run(os.getpid), []

    def kill_a_busy_worker():
        deadline = time.monotonic() + 60
        while not killed and time.monotonic() < deadline:
            for worker in [worker for worker, tasks in client.processing().items() if tasks][:1]:
                os.kill(pids[worker], signal.SIGKILL)
                killed.append(worker)

    killer = threading.Thread(target=kill_a_busy_worker)
    killer.start()
    with parallel_config(backend="dask"):
        vectors = SentenceEmbedder(n_jobs=-1).fit_transform(texts)
    killer.join()
    assert killed
    expected = SentenceEmbedder().transform([text + " " for text in texts[::20]])
    np.testing.assert_allclose(vectors[::20], expected, atol=1e-6)
