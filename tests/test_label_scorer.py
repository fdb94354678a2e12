"""Searches on a bank with unlabelled rows."""

import numpy as np
import pytest
from sklearn.ensemble import VotingClassifier
from sklearn.model_selection import GridSearchCV, KFold
from sklearn.pipeline import make_pipeline
from toys import topics

from semgraph import LeidenClassifier, load, save
from semgraph.evaluation import label_scorer

X, Y = topics(200, 5, 32, 0.12)
CODES = np.unique(Y, return_inverse=True)[1]


@pytest.mark.parametrize(
    ("blank", "labels"),
    [(None, Y), (np.nan, Y), ("", Y), (None, CODES), (-1, CODES)],
)
@pytest.mark.parametrize("scoring", ["accuracy", "f1_macro"])
def test_a_search_is_scored_on_the_labelled_rows(blank, labels, scoring, tmp_path):
    y = np.array([blank if row % 5 else label for row, label in enumerate(labels)], object)
    pipeline = make_pipeline(LeidenClassifier(unlabeled=-1 if blank == -1 else "auto"))
    folds = KFold(2, shuffle=True, random_state=0)
    grid = {"leidenclassifier__alpha": [0.1]}
    search = GridSearchCV(pipeline, grid, scoring=label_scorer(scoring), cv=folds).fit(X, y)
    assert search.best_score_ > 0.9
    save(search, tmp_path / "search")
    assert load(tmp_path / "search").score(X, y) == 1


def test_the_scorer_takes_a_matrix_of_tags_and_needs_a_label():
    tags = np.where(np.arange(200)[:, None] % 5, np.nan, np.eye(5)[CODES])
    clf = LeidenClassifier().fit(X, tags)
    assert label_scorer("f1_micro")(clf, X, tags) == 1
    with pytest.raises(ValueError, match="nothing to score"):
        label_scorer()(clf, X[1:3], tags[1:3])
    with pytest.raises(ValueError, match="acuracy"):
        label_scorer("acuracy")


@pytest.mark.parametrize("blank", [None, np.nan])
def test_scikit_learn_refuses_the_marks_that_the_guide_teaches(blank):
    y = np.array([blank if row % 5 else label for row, label in enumerate(Y)], object)
    with pytest.raises((TypeError, ValueError)):
        VotingClassifier([("leiden", LeidenClassifier())]).fit(X, y)
    search = GridSearchCV(
        LeidenClassifier(), {}, scoring="accuracy", cv=KFold(2), error_score="raise"
    )
    with pytest.raises((TypeError, ValueError)):
        search.fit(X, y)


@pytest.mark.parametrize("fitted", [[0, 1, 2, 3], [1, 3]])
@pytest.mark.parametrize("scored", [[0, 1, 2, 3], [1, 3], [1], [3, 4]])
@pytest.mark.parametrize("names", [np.arange(5), np.array(list("edcba"))])
def test_a_fold_may_lack_labels_that_a_loss_needs(fitted, scored, names):
    train, test = np.isin(CODES, fitted), np.isin(CODES, scored)
    clf, y = LeidenClassifier().fit(X[train], names[CODES[train]]), names[CODES[test]]
    columns = list(clf.classes_)
    probabilities = clf.predict_proba(X[test])
    pairs = zip(probabilities, y, strict=True)
    right = np.array([row[columns.index(name)] if name in columns else 0 for row, name in pairs])
    expected = np.log(right.clip(min=np.finfo("f").eps)).mean()
    assert label_scorer("neg_log_loss")(clf, X[test], y) == pytest.approx(expected, abs=1e-4)
    squares = (probabilities**2).sum(axis=1) + 1 - 2 * right
    expected = -squares.mean() / (2 if len({*fitted, *scored}) == 2 else 1)
    assert label_scorer("neg_brier_score")(clf, X[test], y) == pytest.approx(expected, abs=1e-4)
