"""Embedding and grid searches on a Dask cluster of two local workers, beside one process.

Both have the same cores, so this measures what Dask costs, and what it gains where one process
would leave a core idle. It needs the ``test`` extra.
"""

import numpy as np
import pandas as pd
from common import banking77, report, run, seconds
from dask import config
from distributed import Client
from joblib import parallel_config
from logs import load_log
from signed import load_course
from sklearn.base import clone
from sklearn.model_selection import GridSearchCV, GroupKFold, ShuffleSplit

import semgraph as sg
from semgraph import clear_cache


def beside_one_process(name, compute):
    """``compute(n_jobs)`` returns numbers, which should not depend on where it runs."""
    results = []
    local = seconds(lambda: results.append(compute(1)), 1)
    with parallel_config(backend="dask"):
        remote = seconds(lambda: results.append(compute(-1)), 1)
    report(f"{name} on Dask, s", remote, "one process", local)
    report(f"{name}: largest difference", np.abs(np.subtract(*results)).max())


def searches(folder):
    X, y, _, _ = banking77(folder)
    log, course = load_log(folder, "lkt_cloze"), load_course(folder, "cardiff20102")
    folds = {"cv": ShuffleSplit(2, random_state=0), "refit": False, "error_score": "raise"}
    by_student = folds | {"cv": list(GroupKFold(2).split(log.X, groups=log.X.student))}
    sizes, graphs = {"n_neighbors": [5, 10, 15, 25]}, {"graph__n_neighbors": [5, 10, 15, 25]}
    stgnn = sg.STGNNRegressor(log.activities, progress=False)
    sheaflet = sg.SheafletSignedClassifier(course.activities, progress=False)
    return [
        (GridSearchCV(sg.LeidenClassifier(), sizes, **folds), X, y),
        (GridSearchCV(sg.LeidenClustering(), sizes, scoring="v_measure_score", **folds), X, y),
        (GridSearchCV(stgnn, graphs, **by_student), log.X, log.y),
        (GridSearchCV(sheaflet, graphs, scoring="roc_auc", **folds), course.data, course.target),
    ]


def warm_up():
    """Imports and the language model, which each process pays for once."""
    sg.LeidenClustering().fit(["a text"])
    sg.SheafletSignedClassifier(max_epochs=1).fit(*sg.datasets.make_answers()[:2])
    sg.STGNNRegressor(max_epochs=1).fit(*sg.make_histories(sg.datasets.make_student_log().log))


def dask(options):
    texts = pd.read_csv(options.data / "opentrivia" / "questions.csv").text
    texts = texts.sample(20_000, random_state=0)

    def embed(n_jobs):
        clear_cache()
        return sg.SentenceEmbedder(n_jobs=n_jobs, progress=False).transform(texts)

    warm_up()
    config.set({"distributed.nanny.pre-spawn-environ.MALLOC_TRIM_THRESHOLD_": None})
    with Client(n_workers=2, threads_per_worker=1, dashboard_address=None) as client:
        client.run(warm_up)
        beside_one_process("embedding", embed)
        for search, X, y in searches(options.data):

            def scores(n_jobs):
                fitted = clone(search).set_params(n_jobs=n_jobs).fit(X, y)
                return fitted.cv_results_["mean_test_score"]

            beside_one_process(type(search.estimator).__name__, scores)


if __name__ == "__main__":
    run(__doc__, dask)
