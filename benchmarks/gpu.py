"""The torch estimators on CUDA beside the CPU: time, agreement, and moving a model across."""

import numpy as np
from common import CACHE, report, run, seconds
from sklearn.base import clone
from sklearn.metrics import roc_auc_score

from semgraph import (
    SequenceRegressor,
    SheafletSignedClassifier,
    SignedGNNClassifier,
    STGNNRegressor,
    datasets,
    load,
    make_histories,
    save,
)


def cases():
    """Estimators, training data, test rows and their scores. Vectors stand in for texts."""
    vectors = dict(enumerate(np.random.default_rng(0).normal(size=(360, 64))))
    X, y = make_histories(datasets.make_student_log(600, 360, 100).log)
    train = X.student < 500
    log = (X[train], y[train], X[~train], y.score[~train])
    X, y, _ = datasets.make_answers(2000, 360, 220_000)
    answers = (X[:200_000], y[:200_000], X[200_000:], y[200_000:])
    return {
        "stgnn": (STGNNRegressor(vectors, max_epochs=5), *log),
        "bilstm": (SequenceRegressor(activities=vectors, max_epochs=2), *log),
        "sheaflet": (SheafletSignedClassifier(vectors), *answers),
        "learned-maps": (
            SheafletSignedClassifier(restriction_maps="learned", max_epochs=20),
            *answers,
        ),
        "sbcl": (SignedGNNClassifier(max_epochs=20), *answers),
    }


def scores(model, X):
    return model.predict_proba(X)[:, 1] if hasattr(model, "classes_") else model.predict(X)[:, 0]


def train(options):
    """Needs a GPU. Leaves the models and their predictions in the cache."""
    for name, (model, X, y, X_test, truth) in cases().items():
        cpu, gpu = (clone(model).set_params(device=d, progress=False) for d in ["cpu", "auto"])
        clone(gpu).set_params(max_epochs=1).fit(X[:2000], y[:2000])  # starts CUDA
        times = [seconds(lambda: model.fit(X, y), 1) for model in (gpu, cpu)]
        report(f"{name}: fit on the GPU, s", times[0], "CPU", times[1])
        aucs = [roc_auc_score(truth, scores(model, X_test)) for model in (gpu, cpu)]
        report(f"{name}: AUC on the GPU", aucs[0], "CPU", aucs[1])
        save(gpu, CACHE / f"gpu-{name}.semgraph")
        np.save(CACHE / f"gpu-{name}.npy", scores(gpu, X_test))


def reload(options):
    """Run on any machine that has the cache which ``train`` left."""
    for name, (*_, X_test, _) in cases().items():
        model = load(CACHE / f"gpu-{name}.semgraph").set_params(device="cpu")
        gap = np.abs(scores(model, X_test) - np.load(CACHE / f"gpu-{name}.npy")).max()
        report(f"{name}: largest difference from the GPU's prediction", gap)


if __name__ == "__main__":
    run(__doc__, train, reload)
