"""Tagging a bank from few labels: learning curves, calibration, review, tags, paths and speed."""

import time
import warnings
from copy import copy

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from common import CACHE, in_new_process, report, resident_bytes, run, seconds, stopwatch
from large_bank import synthetic_bank
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import f1_score
from sklearn.model_selection import KFold, cross_val_predict
from sklearn.multiclass import OneVsRestClassifier
from sklearn.preprocessing import MultiLabelBinarizer
from sklearn.svm import LinearSVC
from texts import read_set

from semgraph import LeidenClassifier, QuestionEmbedder, datasets

#: Each set's round, and its last budget. The peers go on to four times that.
PLANS = {"banking77": (50, 400), "openstax": (10, 100), "arc": (50, 400), "oatutor": (50, 800)}
#: The budget at which each set is compared with the peers.
HEADLINES = {"banking77": 200, "openstax": 50, "arc": 200, "oatutor": 200}
SETS = [*PLANS, "exams"]
TITLES = {"banking77": "Banking77", "openstax": "OpenStax", "arc": "ARC", "oatutor": "OATutor"}


def embedded(folder, name):
    """The default embedder, then training vectors and labels, then test vectors and labels."""
    train, test = read_set(folder, name)
    embedder = QuestionEmbedder(cache_dir=CACHE).fit(train.text)
    parts = [(embedder.transform(part.text), part.label.to_numpy(object)) for part in (train, test)]
    return embedder, *parts[0], *parts[1]


def ask(clf, y, step):
    ids = clf.next_to_label(step)["id"]
    return clf.relabel(ids, y[ids])


def logistic(X, y):
    return LogisticRegression(C=100, max_iter=300).fit(X, y)


def margin_round(X, y, rows, step):
    """The model of the labelled ``rows``, and those with the ``step`` that it is least sure of."""
    model = logistic(X[rows], y[rows])
    second, first = np.partition(model.predict_proba(X), -2, axis=1)[:, -2:].T
    margins = first - second
    margins[rows] = np.inf
    return model, np.r_[rows, np.argsort(margins)[:step]]


def curves(options):
    found = []
    for name, (step, last) in PLANS.items():
        embedder, X, y, *test = embedded(options.data, name)
        variants = {"semgraph": LeidenClassifier()}
        if name == "oatutor":
            names = {label: label.split(" > ")[-1] for label in set(y)}
            variants["with names"] = LeidenClassifier(label_texts=names, embedder=embedder)
        for method, clf in variants.items():
            clf.fit(X)
            for n in range(step, last + 1, step):
                accuracy = ask(clf, y, step).score(*test)
                gap = clf.predict_proba(test[0]).max(axis=1).mean() - accuracy
                found.append((name, method, n, accuracy, gap))
        for seed in range(options.seeds):
            order = np.random.default_rng(seed).permutation(len(y))
            rows = order[:step]
            for n in range(step, last + 1, step):
                model, rows = margin_round(X, y, rows, step)
                found.append((name, "margin sampling", n, model.score(*test), np.nan))
            doubling = step * 2 ** np.arange(int(np.log2(4 * last / step)) + 1)
            for n in {*doubling, HEADLINES[name], last}:
                accuracy = logistic(X[order[:n]], y[order[:n]]).score(*test)
                found.append((name, "random rows", n, accuracy, np.nan))
    table = pd.DataFrame(found, columns=["set", "method", "labels", "accuracy", "confidence gap"])
    table = table.groupby(["set", "method", "labels"], as_index=False).mean()
    table.to_csv(CACHE / "curves.csv", index=False)
    wide = table.pivot(index=["set", "labels"], columns="method").dropna(axis=1, how="all")
    print(wide.round(3).to_string())
    for name, n in HEADLINES.items():
        curve = table[table["set"] == name].set_index(["method", "labels"])["accuracy"]
        peer = curve["random rows"].cummax()
        needed = np.exp(np.interp(curve["semgraph", n], peer, np.log(peer.index), right=np.inf))
        report(f"{name}: labels", n, "random rows need", needed)
    draw_curves(table)


def draw_curves(table):
    figure, axes = plt.subplots(1, 4, figsize=(11, 3.1), layout="constrained")
    colours = {"semgraph": "#0072b2", "margin sampling": "#e69f00", "random rows": "#777777"}
    for ax, (name, title) in zip(axes, TITLES.items(), strict=True):
        for method, colour in colours.items():
            curve = table[(table["set"] == name) & (table["method"] == method)]
            ax.plot(curve["labels"], curve["accuracy"], ".-", color=colour, label=method)
        ticks = PLANS[name][0] * 2 ** np.arange(0, 7, 2)
        ax.set(title=title, xlabel="Labels given", xscale="log")
        ax.set_xticks(ticks, ticks)
        ax.minorticks_off()
        ax.spines[["top", "right"]].set_visible(False)
    axes[0].set_ylabel("Accuracy on the test split")
    axes[-1].legend(frameon=False, loc="lower right", fontsize="small")
    figure.savefig(CACHE / "curves.png", dpi=110)


def per_label(y, n, seed=0):
    shuffled = pd.Series(y).sample(frac=1, random_state=seed)
    return shuffled.groupby(shuffled).head(n).index.to_numpy()


def describe(title, clf, X, y):
    table = clf.review(X)
    is_right, is_accepted = table["label"] == y, ~table["needs_review"]
    print(
        f"{title:<34} accuracy {is_right.mean():.3f}  confidence {table.confidence.mean():.3f}  "
        f"accepted {is_accepted.mean():.3f}, wrong {(~is_right[is_accepted]).mean():.3f}  "
        f"suspects {len(clf.suspect_labels()) / clf.class_counts_.sum():.3f}",
        flush=True,
    )


def unlabelled(options):
    """What the unlabelled rows add, at each share of labels."""
    for name in SETS:
        _, X, y, *test = embedded(options.data, name)
        bank, order = LeidenClassifier().fit(X), np.random.default_rng(0).permutation(len(y))
        choices = {"5 per label": per_label(y, 5)}
        choices |= {
            f"{share:.0%}": order[: int(share * len(y))] for share in (0.02, 0.1, 0.2, 0.3, 0.5)
        }
        gains = {
            title: copy(bank).relabel(rows, y[rows]).score(*test)
            - LeidenClassifier().fit(X[rows], y[rows]).score(*test)
            for title, rows in choices.items()
        }
        print(name, {title: round(gain, 4) for title, gain in gains.items()}, flush=True)


def confidence(options):
    """Calibration, review and suspects, with few labels, chosen labels, all labels and copies."""
    texts, y = datasets.load_questions(return_X_y=True)
    X, y = QuestionEmbedder().fit_transform(texts), y.to_numpy(object)
    for n in (2, 3, 5, 20):
        gaps, accused = [], []
        for seed in range(20):
            rows = per_label(y, n, seed)
            clf, rest = LeidenClassifier().fit(X[rows], y[rows]), np.setdiff1d(range(360), rows)
            gaps.append(clf.predict_proba(X[rest]).max(axis=1).mean() - clf.score(X[rest], y[rest]))
            accused.append(len(clf.suspect_labels()) / len(rows))
        print(
            f"sample, {n} per label: gap {np.mean(gaps):.3f} ± {np.std(gaps):.3f}", np.mean(accused)
        )
    for name in SETS:
        _, X, y, *test = embedded(options.data, name)
        for n in (2, 5, 20):
            rows = per_label(y, n)
            describe(f"{name}, {n} per label", LeidenClassifier().fit(X[rows], y[rows]), *test)
        clf = LeidenClassifier().fit(X)
        for _ in range(4):
            ask(clf, y, 50)
        describe(f"{name}, 200 chosen", clf, *test)
        describe(f"{name}, all", clf.relabel(range(len(y)), y), *test)
    trivia = pd.read_csv(options.data / "opentrivia" / "questions.csv").sample(1800, random_state=0)
    bank, new = trivia[:800], trivia[800:]
    copied = pd.concat([bank, bank.assign(text="Question: " + bank.text)])
    for title, table in [("OpenTrivia", bank), ("OpenTrivia with near-copies", copied)]:
        clf = LeidenClassifier().fit(table.text, table.label)
        describe(title, clf, new.text, new.label)
        report("flagged as novel", (clf.review(new.text)["reason"] == "novel").mean())


def tags_and_paths(options):
    train, test = read_set(options.data, "oatutor")
    _, X, y, X_test, y_test = embedded(options.data, "oatutor")
    binarizer = MultiLabelBinarizer().fit(pd.concat([train, test]).skills.str.split("|"))
    Y, Y_test = (binarizer.transform(part.skills.str.split("|")) for part in (train, test))
    models = [LeidenClassifier(), OneVsRestClassifier(LinearSVC())]
    ours, peer = (f1_score(Y_test, m.fit(X, Y).predict(X_test), average="micro") for m in models)
    report("OATutor's skills: micro-F1", ours, "LinearSVC", peer)

    folder = options.data / "dbe_kt22"
    skills = pd.read_csv(folder / "skills.csv").groupby("activity")["skill"].agg(list)
    texts = pd.read_csv(folder / "activities.csv", index_col="activity").text[skills.index]
    V, Y = QuestionEmbedder().fit_transform(texts), MultiLabelBinarizer().fit_transform(skills)
    folds = KFold(5, shuffle=True, random_state=0)
    ours, peer = (
        f1_score(Y, cross_val_predict(m, V, Y, cv=folds), average="micro") for m in models
    )
    report("dbe_kt22's skills: micro-F1 in five folds", ours, "LinearSVC", peer)

    clf = LeidenClassifier(path_separator=" > ").fit(X, y)
    for level in (1, 2, 3):
        cut, truth = ([" > ".join(p.split(" > ")[:level]) for p in paths] for paths in (y, y_test))
        alone = LeidenClassifier().fit(X, cut).score(X_test, truth)
        report(f"level {level}", (clf.predict(X_test, level) == truth).mean(), "alone", alone)


def rounds(options):
    _, X, y, _, _ = embedded(options.data, "banking77")
    clf, rows = LeidenClassifier().fit(X), np.random.default_rng(0).permutation(len(y))[:50]
    ours, theirs = [], []
    for _ in range(8):
        with stopwatch(ours):
            ask(clf, y, 50)
        time.sleep(0.2)  # lets BLAS's threads come to rest
        with stopwatch(theirs):
            _, rows = margin_round(X, y, rows, 50)
    report("first round, s", ours[0], "margin sampling", theirs[0])
    report("median round, s", np.median(ours), "margin sampling", np.median(theirs))


def label_large_bank(folder, n_rows):
    X, y, before = synthetic_bank(folder, n_rows)
    rows, clf = np.arange(0, n_rows, n_rows // 2000), LeidenClassifier(unlabeled=-1)
    fit = seconds(lambda: clf.fit(X, np.where(np.isin(range(n_rows), rows), y, -1)), 1)
    return fit, seconds(lambda: ask(clf, y, 50), 1), (resident_bytes() - before) / X.nbytes


def scale(options):
    small, large = (in_new_process(label_large_bank, options.data, n) for n in (50_000, 500_000))
    for title, *pair in zip(
        ["fit, s", "one round, s", "memory in copies of X"], small, large, strict=True
    ):
        report(f"2,000 labels among 50,000 rows: {title}", pair[0], "among 500,000", pair[1])


if __name__ == "__main__":
    warnings.filterwarnings("ignore", "The number of unique classes|Label not")  # the peers'
    run(
        __doc__,
        curves,
        unlabelled,
        confidence,
        tags_and_paths,
        rounds,
        scale,
        configure=lambda parser: parser.add_argument("--seeds", type=int, default=3),
    )
