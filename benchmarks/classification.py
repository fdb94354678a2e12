"""Quality and speed of LeidenClassifier beside SVC and KNN."""

import time

import numpy as np
import pandas as pd
from common import (
    banking77,
    calibration_error,
    embed,
    macro_f1,
    openstax,
    report,
    run,
    seconds,
)
from sklearn.model_selection import GroupKFold, cross_val_predict
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.svm import SVC

from semgraph import LeidenClassifier, SemanticKNNGraph, SentenceEmbedder, clear_cache


def banking(options):
    X, y, X_test, y_test = banking77(options.data)
    ours, svc, knn = LeidenClassifier(), SVC(C=10), KNeighborsClassifier().fit(X, y)
    report("fit, s", seconds(lambda: ours.fit(X, y)), "SVC", seconds(lambda: svc.fit(X, y)))
    for rows, repeats in [(X_test, 7), (X_test[:1], 201)]:
        spent = seconds(lambda: ours.predict(rows), 3 * repeats)
        for name, peer in [("SVC", svc), ("KNN", knn)]:
            theirs = seconds(lambda: peer.predict(rows), repeats)
            report(f"predict {len(rows)} rows, s", spent, name, theirs)
    predicted = ours.predict(X_test)
    report("accuracy", np.mean(predicted == y_test), "SVC", svc.score(X_test, y_test))
    report("macro-F1", macro_f1(y_test, predicted), "SVC", macro_f1(y_test, svc.predict(X_test)))
    confidence = ours.predict_proba(X_test).max(axis=1)
    report("calibration error", calibration_error(predicted == y_test, confidence))
    paper = LeidenClassifier(readout="majority").fit(X, y)
    report("macro-F1, majority read-out", macro_f1(y_test, paper.predict(X_test)))


def large_banks(options):
    """The first 4,000 of OpenTrivia's shuffled rows are the test, and the rest are the bank."""
    table = pd.read_csv(options.data / "opentrivia" / "questions.csv")
    order = np.random.RandomState(0).permutation(len(table))
    X_test, X = np.split(embed(table.text)[order], [4000])
    y_test, y = np.split(table.label.to_numpy(str)[order], [4000])
    for n in (5900, 6500, 12_000, 24_000, len(y)):
        models = [LeidenClassifier(), KNeighborsClassifier(15, weights="distance")]
        ours, knn = (model.fit(X[:n], y[:n]).score(X_test, y_test) for model in models)
        report(f"{n} rows: accuracy", ours, "KNN", knn)
    ours, knn = (seconds(lambda: model.predict(X_test)) for model in models)
    report(f"{n} rows: predict {len(X_test)}, s", ours, "KNN", knn)
    table = models[0].review(X_test)
    is_right = (table["label"] == y_test).to_numpy()
    report(f"{n} rows: calibration error", calibration_error(is_right, table["confidence"]))


def one_text(options):
    """Runs of new texts with a pause between, since threads left spinning slow the next call."""
    train, test = (pd.read_csv(options.data / "banking77" / f"{p}.csv") for p in ["train", "test"])
    embedder = SentenceEmbedder()
    clf = LeidenClassifier(embedder=embedder).fit(embed(train.text), train.label)
    times = {clf.predict: [], embedder.transform: []}
    for texts in test.text[:1000].to_numpy().reshape(10, -1):
        for call, spent in times.items():
            clear_cache()
            time.sleep(0.3)
            spent.extend(seconds(lambda: call([text]), 1) for text in texts)
    predicting, embedding = map(np.median, times.values())
    report("embed one text, s", embedding, "predict", predicting)


def subjects(options):
    table = openstax(options.data)
    y, train = table.subject.to_numpy(str), (table.split == "train").to_numpy()
    chapters = table.groupby(["book", "chapter"]).ngroup()
    models = {
        "SVC()": SVC(),
        "default": LeidenClassifier(),
        "majority read-out": LeidenClassifier(readout="majority"),
        "after the graph": make_pipeline(SemanticKNNGraph(), LeidenClassifier()),
        "after the graph, precomputed": make_pipeline(
            SemanticKNNGraph(), LeidenClassifier(affinity="precomputed")
        ),
    }
    for encoding in ["minilm", "mpnet"]:
        X = embed(table.text, encoding)
        for name, model in models.items():
            pooled = cross_val_predict(model, X, y, groups=chapters, cv=GroupKFold(5))
            report(f"{encoding}, {name}: macro-F1 in five folds", macro_f1(y, pooled))
        for name in ["default", "majority read-out"]:
            accuracies = [
                models[name]
                .set_params(random_state=seed)
                .fit(X[train], y[train])
                .score(X[~train], y[~train])
                for seed in range(10)
            ]
            report(f"{encoding}, {name}: accuracy on the split, ten seeds", np.mean(accuracies))
            models[name].set_params(random_state=0)


if __name__ == "__main__":
    run(__doc__, banking, large_banks, one_text, subjects)
