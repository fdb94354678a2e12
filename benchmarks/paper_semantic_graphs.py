"""The tables and figures of "Semantic Graphs of Learning Activities from LLM Embeddings".

Questions come from DATA/openstax if it exists, and otherwise from EduQG, which is downloaded.
The paper's log is private, so its second half needs DATA/lkt_cloze.
"""

import growth
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import sequence
from common import CACHE, embed, keep_figure, openstax, run
from logs import load_log
from sklearn.base import clone
from sklearn.cluster import HDBSCAN, KMeans
from sklearn.metrics import (
    ConfusionMatrixDisplay,
    make_scorer,
    precision_recall_fscore_support,
    precision_score,
)
from sklearn.mixture import GaussianMixture
from sklearn.model_selection import GridSearchCV, StratifiedShuffleSplit

from semgraph import ClusterClassifier, LeidenClassifier, SentenceEmbedder, STGNNRegressor, plot
from semgraph.evaluation import compare

ENCODINGS = ["bert-cls", "bert-mean", "minilm", "mpnet"]
METRICS = {
    "accuracy": "accuracy",
    "balanced": "balanced_accuracy",
    "precision": make_scorer(precision_score, average="macro", zero_division=0),
    "f1": "f1_macro",
}
GRAPH_GRID = {"n_neighbors": [8, 15, 25], "resolution": [0.5, 1, 2, 4]}


class Tuned(GridSearchCV):
    """Section 3.5: choose by macro-F1 on a stratified 20% that the seed draws, then refit."""

    def __init__(self, estimator, param_grid, random_state=0):
        super().__init__(estimator, param_grid, scoring="f1_macro", error_score="raise")
        self.random_state = random_state

    def fit(self, X, y):
        self.cv = StratifiedShuffleSplit(1, test_size=0.2, random_state=self.random_state)
        return super().fit(X, y)


def methods():
    """The paper gives no grids but that of k, so the others are ours."""
    mixture = GaussianMixture(covariance_type="diag")
    return {
        "Louvain": Tuned(LeidenClassifier(readout="majority", algorithm="louvain"), GRAPH_GRID),
        "Leiden": Tuned(LeidenClassifier(readout="majority"), GRAPH_GRID),
        "k-means": Tuned(ClusterClassifier(KMeans()), {"clusterer__n_clusters": [8, 16, 32, 64]}),
        "GMM": Tuned(ClusterClassifier(mixture), {"clusterer__n_components": [8, 16, 32]}),
        "HDBSCAN": Tuned(
            ClusterClassifier(HDBSCAN(algorithm="brute", copy=True)),
            {"clusterer__min_cluster_size": [5, 15]},
        ),
        "default": LeidenClassifier(),
    }


def questions(options, encoding):
    table = openstax(options.data)
    X, y, train = embed(table.text, encoding), table.subject.to_numpy(str), table.split == "train"
    return X[train], y[train], (X[~train], y[~train])


def table_1(options):
    for encoding in ENCODINGS:
        X, y, test = questions(options, encoding)
        table = compare(
            methods(),
            X,
            y,
            eval_set=test,
            scoring=METRICS,
            n_seeds=options.seeds,
            reference="default",
        )
        print(f"{encoding}\n{table[[*METRICS, 'f1_p']].round(3).to_csv()}", flush=True)


def sweep_of_k(options):
    X, y, test = questions(options, "mpnet")
    grid = {"resolution": GRAPH_GRID["resolution"]}
    models = {
        f"k={k}": Tuned(LeidenClassifier(k, readout="majority"), grid) for k in [2, 4, 8, 15, 25]
    }
    print(
        compare(models, X, y, eval_set=test, scoring=METRICS, n_seeds=options.seeds)[
            list(METRICS)
        ].to_csv()
    )


def table_2(options):
    X, y, (X_test, y_test) = questions(options, "mpnet")
    for name in ["default", "Leiden"]:
        model, runs = methods()[name], []
        for seed in range(options.seeds):
            seeds = {key: seed for key in model.get_params() if key.endswith("random_state")}
            runs.append(clone(model).set_params(**seeds).fit(X, y).predict(X_test))
        scores = np.array([precision_recall_fscore_support(y_test, run)[:3] for run in runs])
        table = pd.DataFrame(scores.mean(axis=0).T, np.unique(y), ["precision", "recall", "F1"])
        print(f"{name}\n{table.round(3).to_csv()}")
    _, ax = plt.subplots(figsize=(7.5, 6.5), layout="constrained")
    best = runs[scores[:, 2].mean(axis=1).argmax()]
    matrix = ConfusionMatrixDisplay.from_predictions(
        y_test, best, cmap="Blues", xticks_rotation=90, ax=ax
    )
    keep_figure(matrix, "graphs-1-confusion")


def figures_2_to_7(options):
    rounds = growth.growth(options)
    metrics = ["accuracy", "macro_f1", "fit_seconds", "predict_seconds", "total_seconds"]
    for number, metric in enumerate(metrics, 2):
        keep_figure(plot.growth(rounds, metric), f"graphs-{number}-{metric}")
    _, panels = plt.subplots(3, figsize=(8, 9), layout="constrained")
    for ax, metric in zip(panels, metrics[2:], strict=True):
        display = plot.growth(rounds[rounds.estimator.str.match("Leiden|KNN")], metric, ax=ax)
    keep_figure(display, "graphs-7-knn")


def figures_8_and_9(options):
    split = load_log(options.data, "lkt_cloze")
    keep_figure(plot.distributions(split.y), "graphs-8-9-distributions")
    model = STGNNRegressor(split.activities).fit(split.X, split.y)
    student = split.X_test.student.iloc[0]
    keep_figure(plot.student(model, split.X_test, split.y_test, student), "graphs-student")


def tables_4_to_6(options):
    sequence.tables(options)


def figures_10_to_18(options):
    """Also Tables 7 to 9: a confident right answer, a confident wrong one, and the most novel."""
    table = openstax(options.data)
    train, test = table[table.split == "train"], table[table.split != "train"]
    for encoding in ["bert-cls", "mpnet"]:
        embedder = SentenceEmbedder(encoding, cache_dir=CACHE)
        clf = LeidenClassifier(readout="majority", embedder=embedder).fit(train.text, train.subject)
        for n in [2, 3]:
            points = plot.semantic_map(clf, n_components=n, edges=False, n_centroids=0)
            keep_figure(points, f"graphs-{encoding}-{n}d")
        keep_figure(plot.semantic_map(clf), f"graphs-{encoding}-communities")
    review = clf.review(test.text)
    is_right, familiarity = review.label == test.subject, -review.novelty
    cases = [
        familiarity[is_right].idxmax(),
        familiarity[~is_right].idxmax(),
        familiarity[~is_right].idxmin(),
    ]
    for number, row in enumerate(cases, 16):
        keep_figure(plot.explanation(clf, test.text[row]), f"graphs-{number}-explanation")
        print(
            f"{test.text[row]} ({test.subject[row]})\n{clf.explain([test.text[row]]).to_string()}"
        )


def configure(parser):
    growth.configure(parser)
    parser.add_argument("--seeds", type=int, default=10)
    parser.add_argument("--epochs", type=int, default=5, help="for Tables 4 to 6")


if __name__ == "__main__":
    run(
        __doc__,
        table_1,
        sweep_of_k,
        table_2,
        figures_2_to_7,
        figures_10_to_18,
        figures_8_and_9,
        tables_4_to_6,
        configure=configure,
    )
