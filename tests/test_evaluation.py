from functools import partial
from itertools import product

import numpy as np
import pandas as pd
import pytest
from sklearn import metrics
from sklearn.linear_model import Ridge, SGDClassifier
from sklearn.metrics import f1_score, mean_absolute_error, roc_auc_score
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.svm import SVC
from toys import topics

from semgraph import LeidenClassifier, PerTargetRegressor, SemanticKNNGraph
from semgraph.evaluation import compare, simulate_growth, smape, target_scorer


def test_growth_equals_the_loop_by_hand():
    (X, y), test = topics(250, noise=0.5), topics(100, noise=0.5, seed=1)
    sgd = SGDClassifier(random_state=0)
    models = {"leiden": LeidenClassifier(), "svm": SVC(), "sgd": sgd}
    rounds = simulate_growth(
        models, X, y, eval_set=test, n_initial=60, block_size=100, refit=["sgd"]
    )
    assert not hasattr(models["leiden"], "classes_")
    leiden, svm, refitted = (rounds[rounds["estimator"] == name] for name in models)
    assert svm["n_samples"].tolist() == [60, 160, 250]
    assert svm["block_accuracy"].iloc[1] == SVC().fit(X[:60], y[:60]).score(X[60:160], y[60:160])
    assert refitted["accuracy"].iloc[-1] == sgd.fit(X, y).score(*test)
    clf = LeidenClassifier().fit(X[:60], y[:60]).partial_fit(X[60:160], y[60:160])
    assert leiden["macro_f1"].iloc[1] == f1_score(test[1], clf.predict(test[0]), average="macro")
    spent = svm["fit_seconds"] + svm["predict_seconds"]
    np.testing.assert_allclose(svm["total_seconds"], spent.cumsum())


@pytest.mark.parametrize("bad", [{"block_size": 0}, {"refit": ["forest"]}, {"eval_set": [None]}])
def test_growth_names_bad_arguments(bad):
    with pytest.raises((TypeError, ValueError), match=next(iter(bad))):
        simulate_growth({"svm": SVC()}, *topics(20), **{"eval_set": topics(5), **bad})


def test_compare_cuts_a_precomputed_graph_on_both_axes():
    X, y = topics(120)
    graph = SemanticKNNGraph().fit_transform(X).tocoo()
    table = compare({"leiden": LeidenClassifier(affinity="precomputed")}, graph, y, n_seeds=2)
    assert table.loc["leiden", "score_mean"] > 0.9


def test_smape():
    assert smape([0, 0, 10, -5], [0, 3, 30, -5]) == pytest.approx((0 + 200 + 100 + 0) / 4)
    assert smape([[10], [20]], [30, 20]) == 50


@pytest.mark.parametrize("as_array", [False, True])
def test_scorers_and_the_wrapper_skip_blanks(as_array):
    X, topic = topics(80, noise=0.6)
    y = pd.DataFrame({"score": (topic < "topic 2") * 100.0, "seconds": X[:, 0] ** 2})
    y.loc[:9, "score"] = y.loc[70:, "seconds"] = np.nan
    given = y.to_numpy() if as_array else y
    model = PerTargetRegressor(Ridge()).fit(X, given)
    scores, times = Ridge().fit(X[10:], y.score[10:]), Ridge().fit(X[:70], y.seconds[:70])
    auc = roc_auc_score(y.score[10:], scores.predict(X[10:]))
    error = mean_absolute_error(y.seconds[:70], times.predict(X[:70]))
    assert target_scorer("score", "roc_auc")(model, X, given) == pytest.approx(auc)
    for target, metric in [("seconds", "mae"), (1, mean_absolute_error)]:
        assert target_scorer(target, metric)(model, X, given) == pytest.approx(-error)
    r2 = scores.score(X[10:], y.score[10:]) + times.score(X[:70], y.seconds[:70])
    assert model.score(X, given) == pytest.approx(r2 / 2)
    with pytest.raises(ValueError, match="no target 'marks'"):
        target_scorer("marks", "r2")(model, X, given)
    with pytest.raises(ValueError, match="partial credit"):
        target_scorer("seconds", "auc")(model, X, given)


@pytest.mark.parametrize(
    "metric",
    [
        metrics.max_error,
        metrics.mean_gamma_deviance,
        metrics.mean_poisson_deviance,
        metrics.d2_absolute_error_score,
        metrics.explained_variance_score,
        partial(metrics.mean_pinball_loss, alpha=0.9),
        smape,
    ],
)
def test_a_scorer_prefers_the_better_model(metric):
    X, _ = topics(40)
    y = pd.DataFrame({"seconds": 9 + X[:, 0]})
    good, bad = (PerTargetRegressor(Ridge(alpha)).fit(X, y) for alpha in (0.01, 1000))
    scorer = target_scorer("seconds", metric)
    assert scorer(good, X, y) > scorer(bad, X, y)


def test_a_scorer_never_guesses_a_direction_from_a_name():
    def my_error(truth, predicted):
        return 2.0

    X, _ = topics(10)
    model = PerTargetRegressor(Ridge()).fit(X, X[:, 0])
    with pytest.raises(ValueError, match="greater_is_better"):
        target_scorer(0, my_error)
    assert target_scorer(0, my_error, greater_is_better=False)(model, X, X[:, 0]) == -2
    assert target_scorer(0, my_error, greater_is_better=True)(model, X, X[:, 0]) == 2


def test_a_scorer_finds_its_column_inside_a_pipeline():
    X, _ = topics(40)
    y = pd.DataFrame({"score": X[:, 0], "seconds": 9 + X[:, 1]})
    model, scorer = (
        make_pipeline(PerTargetRegressor(Ridge())).fit(X, y),
        target_scorer("seconds", "mae"),
    )
    assert (
        scorer(model, X, y) == scorer(model, X, y["seconds"]) == scorer(model, X, y.iloc[:, ::-1])
    )


def test_compare_equals_the_loop_and_an_exact_test_by_hand():
    (X, y), test = topics(80, noise=0.6), topics(200, noise=0.6, seed=1)
    models = {"svm": SVC(), "sgd": make_pipeline(SGDClassifier())}
    table = compare(
        models, X, y, eval_set=test, scoring=["accuracy", "f1_macro"], n_seeds=6, reference="svm"
    )
    scores = np.array(
        [SGDClassifier(random_state=seed).fit(X, y).score(*test) for seed in range(6)]
    )
    assert table.loc["sgd", "accuracy"] == f"{scores.mean():.3f} ± {scores.std(ddof=1):.3f}"
    differences = scores - SVC().fit(X, y).score(*test)
    flipped = np.abs(np.array(list(product([-1, 1], repeat=6))) @ differences)
    assert table.loc["sgd", "accuracy_p"] == pytest.approx(
        (flipped >= abs(differences.sum()) - 1e-12).mean()
    )
    assert np.isnan(table.loc["svm", "f1_macro_p"])


def test_compare_shares_its_splits_and_keeps_groups_apart():
    groups = np.arange(200) // 4
    X, y = groups[:, None], np.random.default_rng(0).integers(2, size=50)[groups]
    twins = {"a": KNeighborsClassifier(1), "b": KNeighborsClassifier(1)}
    assert compare(twins, X, y)["score_mean"].min() > 0.95
    table = compare(twins, X, y, groups=groups)
    assert table["score_mean"].max() < 0.7
    assert table.loc["b", "score_p"] == 1
