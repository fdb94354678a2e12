"""A living bank: streams, novelty, new topics and wrong labels."""

import numpy as np
from common import banking77, macro_f1, opentrivia, report, run, seconds, stopwatch
from sklearn.linear_model import LogisticRegression, SGDClassifier
from sklearn.metrics import adjusted_rand_score, roc_auc_score
from sklearn.neighbors import NearestNeighbors

from semgraph import LeidenClassifier, LeidenClustering
from semgraph.evaluation import simulate_growth


def small_stream(options):
    X, y, X_test, y_test = banking77(options.data)
    report("one fit: macro-F1", macro_f1(y_test, LeidenClassifier().fit(X, y).predict(X_test)))
    shuffled = np.random.default_rng(0).permutation(len(y))
    for name, order in [("shuffled", shuffled), ("sorted", np.argsort(y, kind="stable"))]:
        ours, sgd = LeidenClassifier(), SGDClassifier(random_state=0)
        for block in np.split(order, range(500, len(y), 500)):
            ours.partial_fit(X[block], y[block])
            sgd.partial_fit(X[block], y[block], classes=np.unique(y))
        scores = [macro_f1(y_test, model.predict(X_test)) for model in (ours, sgd)]
        report(f"{name}: macro-F1", scores[0], "SGD", scores[1])


def large_stream(options):
    X, y = opentrivia(options.data)
    n, test = 48_000, (X[48_000:], y[48_000:])
    ours, blocks, predictions = LeidenClassifier(), [], []
    with stopwatch(first := []):
        ours.partial_fit(X[:3000], y[:3000])
    for start in range(3000, n, 1000):
        with stopwatch(blocks):
            ours.partial_fit(X[start : start + 1000], y[start : start + 1000])
        predictions.append(seconds(lambda: ours.predict(test[0])))
    for name, times in [("block", blocks), ("predict", predictions)]:
        early, late = np.median(times[4:9]), np.median(times[-5:])
        report(f"median {name} near 10,000 rows, s", early, "near 48,000", late)
    quality, rows = macro_f1(test[1], ours.predict(test[0])), iter(range(n, len(y)))
    one = seconds(lambda: ours.partial_fit(X[[i := next(rows)]], y[[i]]).predict(X[:1]), 51)
    refit = seconds(lambda: LeidenClassifier().fit(X[:n], y[:n]), 1)
    report("add one row and predict one, s", one, "own refit", refit)
    report("whole stream, s", first[0] + sum(blocks))
    report("final macro-F1", quality)
    if options.without_peer:
        return

    peer = {"logistic": LogisticRegression(C=10, max_iter=500)}
    rounds = simulate_growth(peer, X[:n], y[:n], eval_set=test, n_initial=3000)
    report("add one row and predict one, s", one, "logistic refit", rounds.fit_seconds.iloc[-1])
    report("whole stream, s", first[0] + sum(blocks), "logistic refits", rounds.fit_seconds.sum())
    report("final macro-F1", quality, "logistic", rounds.macro_f1.iloc[-1])


def hidden_labels(options):
    X, y, X_test, y_test = banking77(options.data)
    results = []
    for seed in range(5):
        hidden = np.random.default_rng(seed).choice(np.unique(y), 15, replace=False)
        known, is_new = ~np.isin(y, hidden), np.isin(y_test, hidden)
        clf = LeidenClassifier().fit(X[known], y[known])
        distances, _ = NearestNeighbors(metric="cosine").fit(X[known]).kneighbors(X_test)
        reasons, topics = clf.review(X_test)["reason"], clf.discover(X_test)
        grouped = is_new & (topics >= 0)
        results.append(
            {
                "AUROC of novelty_score": roc_auc_score(is_new, clf.novelty_score(X_test)),
                "AUROC of the five nearest": roc_auc_score(is_new, distances.mean(axis=1)),
                "known rows flagged as novel": (reasons[~is_new] == "novel").mean(),
                "known rows flagged as ambiguous": (reasons[~is_new] == "ambiguous").mean(),
                "hidden rows flagged": (reasons[is_new] != "").mean(),
                "topics discovered": topics.max() + 1,
                "their rows that are hidden": is_new[topics >= 0].mean(),
                "hidden rows in a topic": grouped.sum() / is_new.sum(),
                "ARI on those rows": adjusted_rand_score(y_test[grouped], topics[grouped]),
            }
        )
    for measure in results[0]:
        values = [result[measure] for result in results]
        report(f"{measure} ({min(values):.3f} to {max(values):.3f})", np.mean(values))


def swapped_labels(options):
    X, y, _, _ = banking77(options.data)
    classes, codes = np.unique(y, return_inverse=True)
    for seed in range(3):
        rng, noisy = np.random.default_rng(seed), codes.copy()
        swapped = rng.choice(len(y), len(y) // 20, replace=False)
        noisy[swapped] = (codes[swapped] + rng.integers(1, len(classes), len(swapped))) % len(
            classes
        )
        first = LeidenClassifier().fit(X, noisy).suspect_labels()["id"][: len(swapped)]
        report(f"seed {seed}: swapped among the first flagged", np.isin(swapped, first).mean())


def new_labels(options):
    """Fifty labels join a bank of 10,000 rows, five rows at a call."""
    X, y, _, _ = banking77(options.data)
    clf, right, times = (
        LeidenClassifier().fit(*(part[:10_000] for part in opentrivia(options.data))),
        [],
        [],
    )
    for label in np.unique(y)[:50]:
        rows = np.flatnonzero(y == label)[:5]
        with stopwatch(times):
            clf.partial_fit(X[rows], y[rows])
        right.append(clf.score(X[rows], y[rows]))
    report("own rows right: mean", np.mean(right), "worst label", min(right))
    report("median call, s", np.median(times))


def new_subject(options):
    """Forty rows of a hidden label arrive among 200 others."""
    X, y, _, _ = banking77(options.data)
    rng, results = np.random.default_rng(0), []
    for label in rng.choice(np.unique(y), 8, replace=False):
        old, new = rng.permutation(np.flatnonzero(y != label)), np.flatnonzero(y == label)[:40]
        model = LeidenClustering(resolution="auto").fit(X[old[:5000]])
        known = model.community_ids_
        found = model.partial_fit(X[np.r_[new, old[5000:5200]]]).labels_[5000:]
        results.append([np.mean(~np.isin(part, known)) for part in np.split(found, [len(new)])])
    ours, others = np.mean(results, axis=0)
    report("the subject's rows in a new community", ours, "other new rows", others)


if __name__ == "__main__":
    run(
        __doc__,
        small_stream,
        large_stream,
        hidden_labels,
        swapped_labels,
        new_labels,
        new_subject,
        configure=lambda parser: parser.add_argument(
            "--without-peer", action="store_true", help="skip the slow logistic refits"
        ),
    )
