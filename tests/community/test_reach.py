"""Labels that were given in only a part of the bank."""

import numpy as np
import pytest
from toys import topics

from semgraph import LeidenClassifier, datasets, load, save

X, Y = topics(800, 20, 32, 0.12)
X, Y = X[np.argsort(Y, kind="stable")], np.sort(Y)
NEW, TRUTH = topics(400, 20, 32, 0.12, seed=1)


def labelled(rows, y=Y):
    return [label if row in rows else None for row, label in enumerate(y)]


@pytest.mark.parametrize("n_labelled", [40, 120, 400])
def test_the_top_rows_of_a_sorted_bank_do_not_vouch_for_the_rest(n_labelled):
    clf = LeidenClassifier().fit(X, labelled(range(n_labelled)))
    table = clf.review(X[n_labelled:])
    assert table["needs_review"].all()
    assert (table["reason"] == "novel").mean() > 0.9
    assert table["confidence"].mean() < 0.1
    assert clf.suggest_labels(X[n_labelled:], n=1)["probability"].mean() < 0.1
    assert clf.next_to_label(10)["confidence"].max() < 0.1
    assert (clf.label_reach()[:n_labelled] == 1).all()
    np.testing.assert_allclose(clf.label_reach(X + 1e-6), clf.label_reach(), atol=1e-3)
    probabilities = clf.predict_proba(X[n_labelled:])
    np.testing.assert_allclose(probabilities.sum(axis=1), 1, atol=1e-5)
    assert probabilities.max(axis=1).mean() < 1 / len(clf.classes_) + 0.1


def test_new_rows_are_reached_where_the_labels_are(tmp_path):
    save(LeidenClassifier().fit(X, labelled(range(400))), tmp_path / "bank")
    clf = load(tmp_path / "bank")
    reach, is_seen = clf.label_reach(NEW), np.isin(TRUTH, Y[:400])
    assert reach[~is_seen].mean() < 0.1 < 0.9 < reach[is_seen].mean()
    np.testing.assert_allclose(clf.label_reach(NEW[:1]), reach[:1], atol=1e-5)


@pytest.mark.parametrize("seed", range(5))
def test_random_labels_reach_everything(seed):
    rows = np.random.default_rng(seed).permutation(800)[:100]
    assert (LeidenClassifier().fit(X, labelled(rows)).label_reach() == 1).all()


@pytest.mark.parametrize("seed", range(3))
def test_a_few_labels_on_half_of_the_subjects_do_not_vouch_for_the_others(seed):
    texts, subjects = datasets.load_questions(return_X_y=True)
    is_seen = subjects.isin(["biology", "computing", "history"])
    given = subjects[is_seen].sample(30, random_state=seed)
    table = LeidenClassifier().fit(texts, given.reindex(subjects.index)).review()
    assert table["confidence"][~is_seen].max() < 0.8


def test_asking_for_labels_extends_the_reach():
    clf = LeidenClassifier().fit(X, labelled(range(120)))
    for _ in range(2):
        ids = clf.next_to_label(60)["id"]
        clf.relabel(ids, Y[ids])
    assert clf.label_reach().mean() > 0.9


def test_broad_labels_reach_new_chapters_of_their_subjects():
    subjects = np.array([int(name.split()[1]) % 2 for name in Y])
    vectors = np.c_[X, 1.2 * np.eye(2)[subjects]]
    clf = LeidenClassifier().fit(vectors, labelled(range(640), subjects))
    assert clf.review()["confidence"][640:].mean() > 0.8


def test_a_lesson_that_is_near_the_labelled_ones_and_yet_apart_is_in_doubt():
    loose, names = topics(400, 10, 32, 0.16)
    rng = np.random.default_rng(0)
    lesson = loose[names == names[0]].mean(axis=0) + rng.normal(0, 0.08, 32)
    vectors = np.r_[loose, lesson + rng.normal(0, 0.05, (40, 32))]
    clf = LeidenClassifier().fit(vectors, [*names, *[None] * 40])
    assert clf.review()["needs_review"][-40:].all()
    assert clf.review()["confidence"][-40:].max() < 0.5


@pytest.mark.parametrize("seed", range(3))
def test_ten_labels_make_nothing_sure(seed):
    vectors, names = topics(200, 2, 32, 0.12, seed=seed)
    table = LeidenClassifier().fit(vectors, labelled(range(10), names)).review()[10:]
    assert table["needs_review"].all()
    assert 0.5 < table["confidence"].max() < 0.9


def test_nan_that_numpy_has_written_out_is_no_label():
    y = np.array([*Y[:-1], np.nan])
    with pytest.raises(ValueError, match="unlabelled rows with None"):
        LeidenClassifier().fit(X, y)
    assert "nan" in LeidenClassifier(unlabeled=None).fit(X, y).classes_


def test_a_batch_on_other_topics_is_not_reached():
    clf = LeidenClassifier().fit(X[:680], Y[:680]).partial_fit(X[680:])
    assert not clf._fitted.is_fresh
    assert clf.review()["needs_review"][680:].all()
    assert clf.label_reach()[680:].mean() < 0.1


def test_tags_have_a_reach_too():
    clf = LeidenClassifier().fit(X, labelled(range(120), [[label, "any"] for label in Y]))
    assert clf.review(X[120:])["confidence"].mean() < 0.1


def test_a_hard_bank_with_few_labels_is_never_sure():
    vectors, y = topics(750, 28, 64, 0.3)
    clf = LeidenClassifier().fit(vectors, labelled(range(100), y))
    centres = [vectors[:100][y[:100] == label].mean(axis=0) for label in clf.classes_]
    assert clf.predict_proba(centres).max() < 0.95
