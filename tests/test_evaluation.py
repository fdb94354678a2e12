import numpy as np
import pytest
from sklearn.linear_model import SGDClassifier
from sklearn.metrics import f1_score
from sklearn.svm import SVC
from toys import topics

from semgraph import LeidenClassifier
from semgraph.evaluation import simulate_growth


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
