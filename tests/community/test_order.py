"""``in_order``: what the order of a bank's rows adds, beside slow and obvious versions."""

from itertools import pairwise, product

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse
from toys import topics, unit

from semgraph import LeidenClassifier, load, save
from semgraph.community.order._runs import _RETURN, agreement, share_gap
from semgraph.community.order._sections import centred_band, start_chances


def lectures(n_topics=30, n_rows=480, moved=0.0):
    """Topics that a few labels cannot tell apart, one after another."""
    X, y = topics(n_rows, n_topics, 48, 0.26)
    rng, places = np.random.default_rng(0), np.argsort(np.argsort(y, kind="stable")) / n_rows
    order = np.argsort(np.where(rng.random(n_rows) < moved, rng.random(n_rows), places))
    return X[order], y[order]


def label_in_rounds(X, y, in_order, n_rounds=3):
    clf = LeidenClassifier(in_order=in_order).fit(X)
    for _ in range(n_rounds):
        ids = clf.next_to_label(15)["id"]
        clf.relabel(ids, y[ids])
    return clf


def own_accuracy(clf, y):
    is_right = clf.suggest_labels(n=1)["label"] == y
    return is_right[clf.to_frame()["label"].isna()].mean()


@pytest.mark.parametrize(("moved", "gain"), [(0, 0.2), (0.2, 0.1)])
def test_the_order_helps(moved, gain):
    X, y = lectures(moved=moved)
    ordered, plain = (label_in_rounds(X, y, flag) for flag in (True, False))
    assert own_accuracy(ordered, y) > own_accuracy(plain, y) + gain
    table = ordered.review()[ordered.to_frame()["label"].isna()]
    assert table["confidence"].mean() == pytest.approx(own_accuracy(ordered, y), abs=0.12)
    assert (table["label"] != y[table.index])[~table["needs_review"]].mean() < 0.1


def test_a_shuffled_file_is_tagged_as_without_order():
    X, y = lectures(moved=1)
    ordered, plain = (label_in_rounds(X, y, flag) for flag in (True, False))
    assert ordered.order_weight_ == 0
    pd.testing.assert_frame_equal(ordered.suggest_labels(), plain.suggest_labels())


def test_labels_that_cut_across_the_order_take_its_weight_away():
    X, _ = lectures()
    forms = np.random.default_rng(0).integers(3, size=len(X))
    X = np.c_[X, np.eye(3)[forms]]
    assert LeidenClassifier().fit(X).order_weight_ == 1
    ordered, plain = (label_in_rounds(X, forms, flag) for flag in (True, False))
    assert ordered.order_weight_ < 0.1
    assert own_accuracy(ordered, forms) > own_accuracy(plain, forms) - 0.03


def test_sections_without_a_label_are_not_reached():
    X, y = lectures()
    is_given = (np.arange(480) % 16 == 8) & (np.arange(480) // 80 != 2)
    clf = LeidenClassifier(in_order=True).fit(X, np.where(is_given, y, None))
    reach = clf.label_reach()
    assert reach[170:230].mean() < 0.2 < 0.8 < reach[:150].mean()
    assert clf.next_to_label(4)["id"].between(160, 240).all()


def test_only_the_banks_own_rows_follow_the_order(tmp_path):
    X, y = lectures()
    given = np.where(np.arange(480) % 12 == 6, y, None)
    ordered, plain = (LeidenClassifier(in_order=flag).fit(X, given) for flag in (True, False))
    np.testing.assert_array_equal(ordered.predict_proba(X), plain.predict_proba(X))
    pd.testing.assert_frame_equal(ordered.suggest_labels(X), plain.suggest_labels(X))
    save(ordered, tmp_path / "bank")
    pd.testing.assert_frame_equal(load(tmp_path / "bank").review(), ordered.review(), atol=1e-5)
    asked = ordered.next_to_label(5)
    assert asked["suggested"].tolist() == ordered.review()["label"][asked["id"]].tolist()


def test_the_order_outlasts_new_and_removed_rows():
    X, y = lectures()
    given = np.where(np.arange(480) % 8 == 4, y, None)
    clf = LeidenClassifier(in_order=True).fit(X[:400], given[:400])
    clf.partial_fit(X[400:], given[400:]).remove(range(16))
    assert own_accuracy(clf, y[16:]) > 0.9


def test_tags_run_along_the_file():
    X, y = lectures()
    tags = [sorted([label, f"unit {row // 160}"]) for row, label in enumerate(y)]
    given = [cell if row % 8 == 4 else None for row, cell in enumerate(tags)]
    found = LeidenClassifier(in_order=True).fit(X, given).review()["label"]
    assert np.mean([ours == theirs for ours, theirs in zip(found, tags, strict=True)]) > 0.9


@given(st.lists(st.sampled_from(["a", "a", "b", "c", None, None]), min_size=1, max_size=30))
def test_any_labels_give_probabilities(labels):
    X = lectures(3, 30)[0][: len(labels)]
    clf = LeidenClassifier(in_order=True).fit(X, labels)
    assert all(labels[row] is None for row in clf.next_to_label(3)["id"])
    if any(labels):
        totals = clf.suggest_labels().groupby("query")["probability"].sum()
        np.testing.assert_allclose(totals, clf.label_reach(), atol=1e-4)
        assert (totals < 1.0001).all()


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
def test_the_band_holds_centred_cosines(form):
    nodes, rows = unit(topics(40)[0]).astype("f"), np.random.default_rng(0).integers(40, size=300)
    centred = unit(nodes[rows] - nodes[rows].mean(axis=0))
    expected = [
        [centred[i] @ centred[i - lag] if 0 < lag <= i else 0 for lag in range(7)]
        for i in range(300)
    ]
    np.testing.assert_allclose(centred_band(form(nodes), rows, 7), expected, atol=1e-5)


def test_starts_are_summed_over_every_cutting():
    scores, weights = np.random.default_rng(0).normal(size=(7, 3)), {}
    for cuts in product([0, 1], repeat=6):
        spans = list(pairwise(np.flatnonzero([1, *cuts, 1])))
        if all(b - a <= 3 for a, b in spans):
            weights[1, *cuts] = np.exp(sum(scores[b - 1, b - a - 1] for a, b in spans))
    expected = np.average(list(weights), axis=0, weights=list(weights.values()))
    np.testing.assert_allclose(start_chances(scores), expected)


@pytest.mark.parametrize("is_equal", [False, True])
def test_a_gap_is_summed_over_every_set_of_changes(is_equal):
    rng = np.random.default_rng(0)
    hazards, evidence = rng.random(5), rng.normal(size=(2, 4))
    sides, weights = [], []
    for changes in map(np.array, product([0, 1], repeat=5)):
        before = changes.cumsum()[:-1] == 0
        after = (changes[::-1].cumsum()[::-1][1:] == 0) & ~before
        chance = np.where(changes, 1 - np.exp(-hazards), np.exp(-hazards)).prod()
        prior = (_RETURN if is_equal else 1) if changes.any() else is_equal
        sides.append([before, after])
        weights.append(prior * chance * np.exp(evidence[0] @ before + evidence[1] @ after))
    expected = np.average(sides, axis=0, weights=weights)
    np.testing.assert_allclose(share_gap(hazards, evidence, is_equal), expected)


def test_agreement_runs_from_chance_to_perfect_order():
    kinds, rng = np.repeat(np.arange(5), 20), np.random.default_rng(0)
    assert agreement(kinds, True) == pytest.approx(1)
    assert abs(np.mean([agreement(rng.permutation(kinds), False) for _ in range(200)])) < 0.02
    assert [agreement(np.arange(9), alike) for alike in (False, True)] == [0, 1]
