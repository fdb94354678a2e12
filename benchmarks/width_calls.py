"""The calls that width.py times on each kind of input, and their peers."""

import pickle
from collections.abc import Callable
from copy import copy
from functools import partial
from io import BytesIO
from typing import NamedTuple

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import plotly.express
import torch
from common import CACHE
from sentence_transformers import SentenceTransformer
from sklearn.base import clone
from sklearn.cluster import HDBSCAN, KMeans
from sklearn.ensemble import HistGradientBoostingRegressor
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import mean_absolute_percentage_error
from sklearn.model_selection import ShuffleSplit, cross_validate
from sklearn.multioutput import MultiOutputRegressor
from sklearn.neighbors import KNeighborsClassifier, NearestNeighbors
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder
from umap import UMAP

import semgraph as sg
import semgraph.sequence
import semgraph.signed
from semgraph import clear_cache
from semgraph.plot._layout import _LAYOUTS
from semgraph.plot._region_words import _WORDS
from semgraph.text.backends._models import ENCODINGS


class Peer(NamedTuple):
    name: str
    call: Callable


def methods(model, names, peer, *arguments, remark=""):
    """Calls of one model's methods with the same arguments."""
    for name in names.split():
        title = f"{type(model).__name__}.{name}{remark}"
        yield title, partial(getattr(model, name), *arguments), peer


def change(model, name, peer, *arguments, remark=""):
    """A call that changes a model, made each time on a copy."""
    title = f"{type(model).__name__}.{name}{remark}"
    return title, lambda: getattr(copy(model), name)(*arguments), peer


def storage(model):
    ours, theirs = CACHE / "width.semgraph", CACHE / "width.pickle"
    dump = Peer("pickle.dump", lambda: theirs.write_bytes(pickle.dumps(model)))
    load = Peer("pickle.load", lambda: pickle.loads(theirs.read_bytes()))
    yield "save", lambda: sg.save(model, ours), dump
    yield "load", lambda: sg.load(ours), load


def on_a_bank(X, y, new, new_y):
    graph, groups, clf = sg.SemanticKNNGraph(), sg.LeidenClustering(), sg.LeidenClassifier()
    knn = KNeighborsClassifier(metric="cosine").fit(X, y)
    brute = Peer("kNN graph", lambda: NearestNeighbors(n_neighbors=15).fit(X).kneighbors())
    logistic = Peer("logistic fit", lambda: LogisticRegression(C=10).fit(X, y))
    k_means = Peer("k-means fit", lambda: KMeans(40, random_state=0).fit(X))
    many = Peer("KNN", lambda: knn.predict_proba(new))
    one = Peer("KNN, one row", lambda: knn.predict_proba(new[:1]))
    clusterer = HDBSCAN(metric="cosine", copy=True)
    density = Peer("KNN and HDBSCAN", lambda: (many.call(), clusterer.fit(new)))
    refit = Peer("own fit", lambda: clone(clf).fit(X, y))

    yield from methods(graph, "fit fit_transform", brute, X)
    yield from methods(graph, "transform kneighbors", many, new)
    yield change(graph, "partial_fit", brute, new)
    yield from methods(graph, "to_edge_table to_igraph to_pyg", brute)
    yield from methods(groups, "fit", brute, X)
    yield from methods(groups, "predict", many, new)
    yield change(groups, "partial_fit", brute, new)
    yield from methods(sg.ClusterClassifier(KMeans(40)), "fit", k_means, X, y)
    yield from methods(clf, "fit", logistic, X, y)
    yield from methods(clf, "predict predict_proba transform explain", many, new)
    yield from methods(clf, "novelty_score review", many, new)
    yield from methods(clf, "score", many, new, new_y)
    yield "evaluation.label_scorer", partial(sg.evaluation.label_scorer(), clf, new, new_y), many
    yield from methods(clf, "predict explain review", one, new[:1], remark=", one row")
    yield from methods(clf, "get_feature_names_out", one)
    yield from methods(clf, "discover", density, new)
    yield change(clf, "partial_fit", refit, new, new_y)
    yield change(clf, "partial_fit", refit, new[:1], y[:1], remark=", one row")
    yield change(clf, "relabel", refit, [0], y[1:2])
    yield change(clf, "remove", refit, [0])
    yield from methods(clf, "describe near_duplicates suspect_labels", refit)
    yield from methods(clf, "to_frame", refit)
    yield from methods(clf, "suggest_labels label_reach", many, new)
    yield from storage(clf)

    few = np.where(np.arange(len(y)) < 200, y.astype(object), None)
    margins = Peer(
        "margin sampling", lambda: LogisticRegression(C=10).fit(X[:200], y[:200]).predict_proba(X)
    )
    partly = clone(clf)
    yield from methods(partly, "fit", brute, X, few, remark=", 200 labels")
    yield from methods(partly, "predict", many, new, remark=", 200 labels")
    yield change(partly, "relabel", margins, [0], y[1:2], remark=", 200 labels")
    yield from methods(partly, "next_to_label", margins, 50)


def on_texts(table):
    X, y = table.text.tolist(), table.label.tolist()
    sample = sg.datasets.load_questions(return_X_y=True)
    embedder, keywords = sg.SentenceEmbedder(progress=False), sg.KeywordEmbedder()
    clf = sg.LeidenClassifier(embedder=sg.QuestionEmbedder(progress=False)).fit(*sample)
    reference = SentenceTransformer(ENCODINGS["minilm"][0])
    encode = Peer("encode", lambda: reference.encode(X))

    def uncached(model, name, peer):
        def call():
            clear_cache()
            getattr(model, name)(X)

        return f"{type(model).__name__}.{name}", call, peer

    yield uncached(keywords.set_params(embedder=embedder), "fit", encode)
    yield from methods(keywords, "fit_transform transform", encode, X, remark=", cached")
    yield from methods(keywords, "keywords", encode, X)
    yield uncached(clf, "predict", encode)
    questions = sg.QuestionEmbedder(progress=False).fit(X)
    yield uncached(questions, "transform", encode)
    yield from methods(questions, "transform", encode, X, remark=", cached")
    yield uncached(embedder, "transform", encode)
    yield from methods(embedder, "transform", encode, X, remark=", cached")
    cached = Peer("own transform, cached", lambda: embedder.transform(X))
    yield from methods(embedder, "fit", cached, X)
    yield from methods(embedder, "get_feature_names_out", cached)

    yield from methods(questions, "fit", cached, X)
    yield from methods(questions, "get_feature_names_out", cached)

    vectors = questions.transform(X)
    fit = Peer("the same on vectors", lambda: clone(clf).fit(vectors, y))
    yield from methods(clf, "fit", fit, X, y, remark=", cached")
    yield from methods(clf, "describe", Peer("word counts", lambda: CountVectorizer().fit(X)))
    yield from methods(clf, "near_duplicates", fit)
    yield from storage(clf)
    yield "clear_cache", clear_cache, encode


def on_a_log(log, activities):
    def lags():
        by_student = log.sort_values("timestamp").groupby("student")
        return by_student[["score", "seconds"]].shift(list(range(1, 11)))

    yield "make_histories", lambda: sg.make_histories(log), Peer("ten lags in pandas", lags)
    X, y = sg.make_histories(log)
    last, its_rows = X[-1:], Peer("a student's rows", lambda: log[log.student == 0])
    yield "sequence.History.to_frame", X["history"].iloc[-1].to_frame, its_rows

    features, trees = sg.HistoryFeatures(activities), HistGradientBoostingRegressor(random_state=0)
    boosting = make_pipeline(clone(features), MultiOutputRegressor(trees))
    fit = Peer("boosting fit", lambda: boosting.fit(X, y))
    many = Peer("its predict", lambda: boosting.predict(X))
    one = Peer("its predict, one row", lambda: boosting.predict(last))
    yield from methods(features, "fit fit_transform", fit, X)
    yield from methods(features, "transform", many, X)
    yield from methods(features, "get_feature_names_out", one)

    table, wrapper, theirs = features.transform(X), sg.PerTargetRegressor(trees), boosting[-1]
    yield from methods(
        wrapper, "fit", Peer("multi-output fit", lambda: theirs.fit(table, y)), table, y
    )
    predict = Peer("multi-output predict", lambda: theirs.predict(table))
    yield from methods(wrapper, "predict", predict, table)
    yield from methods(wrapper, "score", predict, table, y)

    model = sg.STGNNRegressor(activities, progress=False)
    yield from methods(model, "fit", fit, X, y)
    yield from methods(model, "predict predict_interval explain", many, X)
    yield from methods(model, "score", many, X, y)
    yield from methods(model, "predict explain", one, last, remark=", one row")
    options = last.iloc[[0] * len(activities)].assign(activity=activities.index)
    each = Peer("its predict, each activity", lambda: boosting.predict(options))
    yield from methods(model, "recommend", each, last, remark=", one student")
    skills = pd.Series(np.arange(len(activities)) % 12, activities.index)
    yield from methods(model, "mastery", many, X, skills)
    day = np.arange(len(X)) % 50 == 0
    yield change(model, "partial_fit", fit, X[day], y[day], remark=", 2% more")
    more = activities[:1].set_axis(["new"])
    yield change(model, "add_activities", fit, more)
    yield from storage(model)
    for architecture in ["bilstm", "transformer"]:
        baseline = sg.SequenceRegressor(architecture, activities=activities, max_epochs=1)
        yield from methods(baseline, "fit", fit, X, y, remark=f", {architecture}, one epoch")
        yield from methods(baseline, "predict", many, X, remark=f", {architecture}")


def on_answers(X, y, activities):
    logistic = make_pipeline(OneHotEncoder(handle_unknown="ignore"), LogisticRegression())
    fit = Peer("one-hot logistic fit", lambda: logistic.fit(X, y))
    many = Peer("its predict", lambda: logistic.predict_proba(X))
    newcomer = X[:1].assign(student=X.student.max() * 2)
    one = Peer("its predict, one row", lambda: logistic.predict_proba(newcomer))
    sheaflet = sg.SheafletSignedClassifier(activities, progress=False)
    for model in [sg.RaschClassifier(), sheaflet]:
        yield from methods(model, "fit", fit, X, y)
        yield from methods(model, "predict_proba decision_function", many, X)
        yield from methods(model, "predict", one, newcomer, remark=", one new student")
        yield change(model, "partial_fit", fit, X[:20], y[:20], remark=", 20 rows")
    yield change(sheaflet, "add_activities", fit, activities[:1].set_axis(["new"]))
    yield from storage(sheaflet)
    items = sg.ItemResponseModel()
    yield from methods(items, "fit", fit, X, y)
    yield from methods(items, "predict", many, X)
    yield from methods(items, "score", many, X, y)
    baseline = sg.SignedGNNClassifier(max_epochs=3, progress=False)
    yield from methods(baseline, "fit", fit, X, y, remark=", three steps")
    yield from methods(baseline, "predict_proba", many, X)
    yield from _on_a_sheaf(X, y)


def _on_a_sheaf(X, y):
    student, _ = pd.factorize(X.student)
    ends = np.stack([student, student.max() + 1 + X.activity])
    n = ends.max() + 1
    signs = torch.tensor(2.0 * y.to_numpy("f") - 1)[:, None]
    sheaf, maps = sg.signed.Sheaf(n, ends, d=1), sg.signed.signed_maps(signs)
    laplacian, framelets = sheaf.laplacian(maps), sg.signed.Framelets(level=2, degree=4)
    x, slots, gains = torch.ones(n, 8), torch.arange(n), torch.ones(5, 8)
    bands, layer = framelets.decompose(laplacian, x), sg.signed.SheafletFilter(framelets, 8)
    first = sg.signed.S2GNNLayer(8, 8, layer)
    combine = sg.signed.CombineLayer(8, layer, layer, depth=1, alpha=0.1, gamma=0.1, lam=0.5)
    floor = Peer("four sparse products", lambda: [laplacian.matrix @ x for _ in range(4)])
    for name, call in {
        "haar_responses": lambda: sg.signed.haar_responses(np.linspace(0, 2, 5), 2),
        "signed_maps": lambda: sg.signed.signed_maps(signs),
        "Sheaf.laplacian": lambda: sheaf.laplacian(maps),
        "Laplacian.shifted": lambda: laplacian.shifted(x),
        "Framelets.decompose": lambda: framelets.decompose(laplacian, x),
        "Framelets.reconstruct": lambda: framelets.reconstruct(laplacian, bands),
        "Framelets.filter": lambda: framelets.filter(laplacian, x, gains),
        "SheafletFilter.response": layer.response,
        "SheafletFilter.forward": lambda: layer(laplacian, x, slots),
        "S2GNNLayer.forward": lambda: first(laplacian, x, slots),
        "CombineLayer.forward": lambda: combine(laplacian, x, x, slots),
    }.items():
        yield f"signed.{name}", call, floor


def on_tools(table, folder):
    """Data sets, evaluation and plots, on as many questions, attempts and answers as the table."""
    n, evaluation = len(table), sg.evaluation
    text = table.to_csv()
    read = Peer("read_csv of as many rows", lambda: pd.read_csv(BytesIO(text.encode())))
    yield "datasets.load_questions", sg.datasets.load_questions, read
    yield "datasets.make_student_log", lambda: sg.datasets.make_student_log(n // 40), read
    yield "datasets.make_answers", lambda: sg.datasets.make_answers(n_answers=n), read
    if n >= 40_000 and (source := folder / "peerwise").is_dir():
        yield "datasets.fetch_peerwise", lambda: sg.datasets.fetch_peerwise(source=source), read

    pairs, right, _ = sg.datasets.make_answers(n // 40, n_answers=n)
    rasch = sg.RaschClassifier().fit(pairs, right)
    splits = ShuffleSplit(10, test_size=0.2)
    validate = Peer("cross_validate", lambda: cross_validate(rasch, pairs, right, cv=splits))
    yield "evaluation.compare", lambda: evaluation.compare({"": rasch}, pairs, right), validate

    def loop():
        model = clone(rasch)
        for start in range(0, n, n // 10):
            rows = slice(start, start + n // 10)
            model.partial_fit(pairs[rows], right[rows]).score(pairs, right)

    def grow():
        options = {"eval_set": (pairs, right), "block_size": n // 10}
        return evaluation.simulate_growth({"rasch": rasch}, pairs, right, **options)

    yield "evaluation.simulate_growth", grow, Peer("a plain loop", loop)
    X, y = sg.make_histories(sg.datasets.make_student_log(n // 40).log)
    model = sg.STGNNRegressor(max_epochs=1).fit(X, y)
    error = Peer("scikit-learn's MAPE", lambda: mean_absolute_percentage_error(y, y))
    yield "evaluation.smape", lambda: evaluation.smape(y, y), error
    scorer, score = evaluation.target_scorer("seconds", "mae"), partial(model.score, X, y)
    yield "evaluation.target_scorer", partial(scorer, model, X, y), Peer("own score", score)

    bank, marks = CACHE / "width-bank.csv", CACHE / "width-marks.csv"
    table.to_csv(bank, index=False)
    attempts = pairs.assign(score=right)
    attempts.to_csv(marks, index=False)
    yield "io.read_questions", partial(sg.io.read_questions, bank), read
    yield (
        "io.read_attempts",
        partial(sg.io.read_attempts, marks),
        Peer("read_csv", partial(pd.read_csv, marks)),
    )
    items = sg.ItemResponseModel().fit(attempts)
    write = partial(sg.report.write_report, attempts, CACHE / "width-report.html")
    yield "report.write_report", write, Peer("its model's fit", partial(clone(items).fit, attempts))
    mastery = model.mastery(X, {activity: activity % 8 for activity in set(X.activity)})

    rounds = grow()
    line = Peer("a line plot", _drawn(lambda: _new_axes().plot(range(10))))
    for name, draw in {
        "growth": lambda: sg.plot.growth(rounds),
        "framelet_filters": sg.plot.framelet_filters,
        "level_sweep": lambda: sg.plot.level_sweep({1: 0.7, 2: 0.8}),
        "student": lambda: sg.plot.student(model, X, y, 0),
        "distributions": lambda: sg.plot.distributions(y),
        "mastery": lambda: sg.plot.mastery(mastery),
        "item_curves": lambda: sg.plot.item_curves(items),
        "ability_difficulty": lambda: sg.plot.ability_difficulty(rasch),
    }.items():
        yield f"plot.{name}", _drawn(draw), line
    yield from _on_a_map(table)


def _on_a_map(table):
    clf = sg.LeidenClassifier(embedder=sg.SentenceEmbedder(cache_dir=CACHE))
    clf.fit(table.text, table.label)
    vectors = clf.embedder_.transform(table.text)
    paths = sg.LeidenClassifier(path_separator="-").fit(vectors[:400], table.label[:400])
    yield from methods(
        paths, "classes_at", Peer("np.unique", partial(np.unique, paths.classes_)), 1
    )

    def lay_out():
        _LAYOUTS.clear()
        return sg.plot.layout(clf)

    yield "plot.layout", lay_out, Peer("UMAP", partial(UMAP(random_state=0, n_jobs=1).fit, vectors))
    x, y = sg.plot.layout(clf).T
    colours, page = pd.factorize(table.label)[0], CACHE / "width.html"
    scatter = Peer("a scatter plot", _drawn(lambda: _new_axes().scatter(x, y, c=colours)))
    yield "plot.semantic_map", _drawn(lambda: sg.plot.semantic_map(clf)), scatter
    yield "plot.explanation", _drawn(lambda: sg.plot.explanation(clf, table.text[0])), scatter

    def express():
        plotly.express.scatter(table, x, y, color="label", hover_name="text").write_html(page)

    peer = Peer("Plotly Express", express)
    yield "plot.interactive_map", lambda: (_WORDS.clear(), sg.plot.interactive_map(clf, page)), peer
    plain = partial(sg.plot.interactive_map, clf, page, checks=False)
    yield "plot.interactive_map, again and without checks", plain, peer


def _new_axes():
    return plt.subplots(layout="constrained")[1]


def _drawn(draw):
    """A call that goes on to the pixels, where most of a plot's time is spent."""

    def call():
        draw()
        plt.gcf().canvas.draw()
        plt.close("all")

    return call
