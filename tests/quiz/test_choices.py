"""Options and keys."""

import itertools

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit, logsumexp
from scipy.stats import dirichlet_multinomial, multinomial

from semgraph import ItemResponseModel, load, save
from semgraph.quiz._wrong_keys import _EVENNESS, _WRONG, LEVELS, RightCurves, from_choices


def sheet(n_students=600, seed=0):
    """A is right, and the students who do not know it spread evenly. Also gives their abilities."""
    rng = np.random.default_rng(seed)
    ability = np.repeat(rng.normal(size=n_students), 20)
    student, activity = np.divmod(np.arange(len(ability)), 20)
    knows = rng.random(len(ability)) < expit(1.4 * ability + np.linspace(0, 1.5, 20)[activity])
    response = np.where(knows, "A", rng.choice(list("BCD"), len(ability)))
    return pd.DataFrame({"student": student, "activity": activity, "response": response}), ability


def fit(log, **keys):
    key = log.activity.map(lambda n: keys.get(f"q{n}", "A"))
    return ItemResponseModel().fit(log.assign(key=key, score=1.0 * (log.response == key)))


def test_each_fault_is_told_from_the_others():
    (log, ability), rng = sheet(1500), np.random.default_rng(1)
    coin, is_right = rng.random(len(log)), log.response == "A"
    log.loc[(log.activity == 1) & is_right & (coin < 0.5), "response"] = "B"
    is_tempted = coin < 0.5 - 0.25 * (ability > 0.5)
    log.loc[(log.activity == 2) & is_right & is_tempted, "response"] = "C"
    log.loc[(log.activity == 3) & (log.response == "D") & (coin < 0.95), "response"] = "B"
    irt = fit(log, q0="C")
    faults = ["probably a wrong key", "a second right answer", "a misconception"]
    assert irt.items_.flag.tolist() == faults + [""] * 17
    assert irt.items_.suggested_key.tolist() == ["A"] + [None] * 19
    assert irt.items_.wrong_key[0] > 0.99 > 0.01 > irt.items_.wrong_key[1:].max()
    flagged = irt.options_.query("flag != ''")
    assert flagged[["activity", "response"]].to_numpy().tolist() == [*map(list, enumerate("ABCD"))]


def test_a_class_of_thirty_names_the_key_and_spares_the_rest():
    items = pd.concat([fit(sheet(30, seed)[0], q0="B").items_ for seed in range(30)])
    assert (items.suggested_key[0] == "A").mean() > 0.7
    assert (items.wrong_key.drop(0) > 0.5).mean() < 0.01


def test_the_table_counts_choices_in_any_order_and_spelling(tmp_path):
    log, _ = sheet(80)
    irt = fit(log, q5="E")
    options = irt.options_.set_index(["activity", "response"])
    assert options.loc[(5, "E"), ["is_key", "n"]].tolist() == [True, 0]
    assert (
        options.n.drop((5, "E")).to_dict() == log.value_counts(["activity", "response"]).to_dict()
    )
    np.testing.assert_allclose(options.share.groupby("activity").sum(), 1)
    marked = log.assign(key=np.where(log.activity == 5, "e", "a"))
    marked["score"] = 1.0 * (marked.response.str.lower() == marked.key)
    untidy = pd.concat([marked, marked.assign(response=marked.response.str.lower() + " ")])
    save(ItemResponseModel().fit(untidy.sample(frac=1, random_state=0)), tmp_path / "irt")
    pd.testing.assert_frame_equal(load(tmp_path / "irt").options_, irt.options_, atol=1e-6)


def test_responses_change_no_estimate_and_own_words_are_not_kept():
    log, _ = sheet(40)
    log["score"] = 1.0 * (log.response == "A")
    log["response"] = log.response.mask(log.activity == 0, "My essay " + log.student.astype(str))
    irt, plain = (ItemResponseModel().fit(X) for X in (log, log.drop(columns="response")))
    pd.testing.assert_frame_equal(irt.students_, plain.students_)
    assert plain.options_.empty
    assert not irt.options_.response.str.contains("essay").any()


def test_the_posterior_equals_a_direct_sum():
    counts = np.zeros((3, len(LEVELS)))
    counts[:, [8, 12, 16]] = [[3, 1, 1], [1, 3, 4], [2, 2, 0]]  # the first is the key
    curves, logs = RightCurves.like(1.0, np.array([0.0, 1.0])), []
    for right in range(3):
        wrong, n = np.delete(counts, right, 0).sum(axis=1), counts.sum() - counts[right].sum()
        terms = curves.log_weights.copy()
        for curve, level in itertools.product(range(len(terms)), [8, 12, 16]):
            p, k = curves.chances[curve, level], counts[right, level]
            terms[curve] += k * np.log(p) + (counts[:, level].sum() - k) * np.log1p(-p)
        orders = multinomial.logpmf(wrong, n, [0.5, 0.5]) - n * np.log(0.5)
        spread = dirichlet_multinomial.logpmf(wrong, [_EVENNESS] * 2, n) - orders
        logs.append(logsumexp(terms) + spread + np.log(_WRONG / 2 if right else 1 - _WRONG))
    found = from_choices(curves, np.zeros(2, int), counts[1:], counts[:1])
    assert found == pytest.approx(np.exp(logs - logsumexp(logs))[1:], rel=0.01)
