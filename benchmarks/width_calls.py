"""The calls that width.py times. A call has a peer only where that does the same job."""

import subprocess
import sys
from collections.abc import Callable
from copy import copy
from functools import partial
from typing import NamedTuple

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from common import CACHE
from sentence_transformers import SentenceTransformer
from sklearn.cluster import KMeans
from sklearn.ensemble import HistGradientBoostingRegressor
from sklearn.linear_model import LogisticRegression
from sklearn.multioutput import MultiOutputRegressor
from sklearn.neighbors import KNeighborsClassifier, NearestNeighbors
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder
from umap import UMAP

import semgraph as sg
from semgraph.plot._layout import _LAYOUTS
from semgraph.plot._region_words import _WORDS
from semgraph.text.backends._models import ENCODINGS


class Call(NamedTuple):
    title: str
    ours: Callable
    peer: str = ""
    theirs: Callable | None = None


def methods(model, names, *arguments, remark="", **peer):
    """Calls of one model's methods with the same arguments."""
    for name in names.split():
        title = f"{type(model).__name__}.{name}{remark}"
        yield Call(title, partial(getattr(model, name), *arguments), **peer)


def change(model, name, *arguments, remark=""):
    """A call that changes a model, made each time on a copy."""
    title = f"{type(model).__name__}.{name}{remark}"
    return Call(title, lambda: getattr(copy(model), name)(*arguments))


def beside(name, function, *arguments):
    return {"peer": name, "theirs": partial(function, *arguments)}


def storage(model):
    name = type(model).__name__
    yield Call(f"save, {name}", partial(sg.save, model, CACHE / "width.semgraph"))
    yield Call(f"load, {name}", partial(sg.load, CACHE / "width.semgraph"))


def on_a_bank(X, y, new, new_y):
    graph, groups, clf = sg.SemanticKNNGraph(), sg.LeidenClustering(), sg.LeidenClassifier()
    brute, knn = NearestNeighbors(n_neighbors=15).fit(X), KNeighborsClassifier(15).fit(X, y)
    exact, peer = sg.SemanticKNNGraph(search="exact"), beside("NearestNeighbors", brute.kneighbors)
    yield from methods(exact, "fit", X, remark=", exact", **peer)
    yield from methods(graph, "fit", X)
    yield from methods(graph, "transform", new, **beside("NearestNeighbors", brute.kneighbors, new))
    yield change(graph, "partial_fit", new)
    yield from methods(graph, "to_edge_table to_igraph to_pyg")
    yield from methods(groups, "fit", X)
    yield from methods(groups, "predict", new)
    yield change(groups, "partial_fit", new)
    yield from methods(sg.ClusterClassifier(KMeans(40)), "fit", X, y)
    yield from methods(clf, "fit", X, y, **beside("logistic", LogisticRegression(C=10).fit, X, y))
    yield from methods(clf, "predict", new, **beside("KNN", knn.predict, new))
    yield from methods(
        clf, "predict", new[:1], remark=", one row", **beside("KNN", knn.predict, new[:1])
    )
    yield from methods(clf, "suggest_labels transform explain novelty_score", new)
    yield from methods(clf, "review discover label_reach", new)
    yield change(clf, "partial_fit", new, new_y)
    yield change(clf, "partial_fit", new[:1], y[:1], remark=", one row")
    yield change(clf, "relabel", [0], y[1:2])
    yield change(clf, "remove", [0])
    yield from methods(clf, "describe near_duplicates suspect_labels to_frame")
    yield from storage(clf)

    some, remark = np.where(np.arange(len(y)) % 20 == 0, y.astype(object), None), ", 5% labelled"
    yield from methods(partly := sg.LeidenClassifier(), "fit", X, some, remark=remark)
    yield change(partly, "relabel", [1], y[1:2], remark=remark)
    yield from methods(partly, "suggest_labels review", remark=remark)
    yield from methods(partly, "next_to_label", 50, remark=remark)


def on_texts(table):
    X = table.text.tolist()
    encode = beside("encode", SentenceTransformer(ENCODINGS["minilm"][0]).encode, X)
    for embedder in [sg.QuestionEmbedder(progress=False), sg.SentenceEmbedder(progress=False)]:

        def uncached(embedder=embedder):
            sg.clear_cache()
            embedder.fit_transform(X)

        yield Call(f"{type(embedder).__name__}.fit_transform", uncached, **encode)
        yield from methods(embedder, "transform", X, remark=", cached")
    yield from methods(sg.KeywordEmbedder().fit(X), "fit transform keywords", X, remark=", cached")
    clf = sg.LeidenClassifier().fit(X, table.label)
    yield from methods(clf, "describe near_duplicates", remark=", on texts")


def on_a_log(log, activities):
    yield Call("make_histories", partial(sg.make_histories, log))
    X, y = sg.make_histories(log)
    last, trees = X[-1:], MultiOutputRegressor(HistGradientBoostingRegressor(random_state=0))
    boosting, model = (
        make_pipeline(sg.HistoryFeatures(activities), trees),
        sg.STGNNRegressor(activities),
    )
    yield from methods(sg.HistoryFeatures(activities), "fit transform", X)
    yield from methods(model, "fit", X, y, **beside("boosting", boosting.fit, X, y))
    yield from methods(model, "predict", X, **beside("boosting", boosting.predict, X))
    yield from methods(
        model, "predict", last, remark=", one row", **beside("boosting", boosting.predict, last)
    )
    yield from methods(model, "predict_interval explain", X)
    yield from methods(model, "recommend", last, remark=", one student")
    yield from methods(
        model, "mastery", X, pd.Series(np.arange(len(activities)) % 12, activities.index)
    )
    day = np.arange(len(X)) % 50 == 0
    yield change(model, "partial_fit", X[day], y[day], remark=", 2% more")
    yield change(model, "add_activities", activities[:1].set_axis(["new"]))
    yield from storage(model)
    baseline = sg.SequenceRegressor("transformer", activities=activities, max_epochs=1)
    yield from methods(baseline, "fit", X, y, remark=", one epoch")
    yield from methods(baseline, "predict", X)
    yield Call("plot.student", drawn(sg.plot.student, model, X, y, 0))
    yield Call("plot.distributions", drawn(sg.plot.distributions, y))


def on_answers(X, y, activities):
    logistic, rasch = make_pipeline(OneHotEncoder(), LogisticRegression()), sg.RaschClassifier()
    yield from methods(rasch, "fit", X, y, **beside("one-hot logistic", logistic.fit, X, y))
    yield from methods(
        rasch, "predict_proba", X, **beside("one-hot logistic", logistic.predict_proba, X)
    )
    yield change(rasch, "partial_fit", X[:20], y[:20], remark=", 20 rows")
    yield from methods(sheaflet := sg.SheafletSignedClassifier(activities), "fit", X, y)
    yield from methods(sheaflet, "predict_proba", X)
    yield change(sheaflet, "partial_fit", X[:20], y[:20], remark=", 20 rows")
    yield from storage(sheaflet)
    attempts, bank = (
        X.assign(score=y),
        pd.DataFrame({"label": activities.index % 5}, activities.index),
    )
    yield from methods(irt := sg.ItemResponseModel(), "fit", attempts)
    yield from methods(irt, "predict score_students next_question", attempts)
    yield Call(
        "build_forms, two of 20", partial(sg.build_forms, bank, irt, dict.fromkeys(range(5), 4))
    )
    yield Call(
        "report.write_report", partial(sg.report.write_report, attempts, CACHE / "width.html")
    )
    yield Call(
        "report.write_grades", partial(sg.report.write_grades, attempts, CACHE / "width.csv")
    )
    yield Call("evaluation.compare", partial(sg.evaluation.compare, {"": rasch}, X, y))
    yield Call("plot.item_curves", drawn(sg.plot.item_curves, irt))


def on_a_map(table):
    clf = sg.LeidenClassifier(embedder=sg.QuestionEmbedder(cache_dir=CACHE))
    vectors = clf.fit(table.text, table.label).embedder_.transform(table.text)
    theirs = beside("UMAP", UMAP(random_state=0, n_jobs=1).fit, vectors)
    yield Call("plot.layout", lambda: (_LAYOUTS.clear(), sg.plot.layout(clf)), **theirs)
    yield Call("plot.semantic_map", drawn(sg.plot.semantic_map, clf))
    yield Call("plot.explanation", drawn(sg.plot.explanation, clf, table.text[0]))
    page = partial(sg.plot.interactive_map, clf, CACHE / "width.html")
    yield Call("plot.interactive_map, after the layout", lambda: (_WORDS.clear(), page()))


def on_files(table, folder):
    """A Moodle export with a twentieth labelled, and ten answers for each question."""
    sg.QuestionEmbedder(cache_dir=CACHE).fit_transform(table.text)
    entries = (
        f'<question type="essay"><name><text>q{row}</text></name><questiontext format="plain_text">'
        f"<text><![CDATA[{text}]]></text></questiontext></question>\n"
        for row, text in table.text.items()
    )
    (folder / "export.xml").write_text(f"<quiz>\n{''.join(entries)}</quiz>", "utf-8")
    labels = table.label[::20].rename("q{}".format)
    write = partial(sg.io.write_questions, folder / "export.xml", folder / "bank.xml", labels)
    yield Call("io.write_questions", write)
    yield Call("io.read_questions", partial(sg.io.read_questions, folder / "bank.xml"))
    X, y, _ = sg.datasets.make_answers(len(table) // 5, 200, 10 * len(table))
    X.assign(activity="q" + X.activity.astype(str), score=y).to_csv(folder / "log.csv", index=False)
    yield Call("io.read_attempts", partial(sg.io.read_attempts, folder / "log.csv"))
    largest = table.label.value_counts().index[:2]
    pd.DataFrame({"label": largest, "n": 5}).to_csv(folder / "plan.csv", index=False)
    cache = f"--cache-dir {CACHE.resolve()}"
    for title, line in {
        "tag": f"tag bank.xml --out tags.xlsx {cache}",
        "tag, a later round": f"tag tags.xlsx --out tags-2.xlsx {cache}",
        "apply": "apply tags-2.xlsx --to bank.xml --out new.xml --min-confidence 0",
        "apply --drop-duplicates": "apply tags-2.xlsx --to bank.xml --drop-duplicates",
        "build": f"build new.xml --blueprint plan.csv --results log.csv --out exam {cache}",
        "report": "report log.csv --out report.html",
    }.items():
        command = [sys.executable, "-m", "semgraph", *line.split()]
        run = partial(subprocess.run, command, cwd=folder, check=True, capture_output=True)
        yield Call(f"semgraph {title}", run)


def drawn(plot, *arguments):
    """A call that goes on to the pixels, where most of a plot's time is spent."""

    def call():
        plot(*arguments)
        plt.gcf().canvas.draw()
        plt.close("all")

    return call
