"""Parallel forms."""

from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.special import expit

from semgraph import DataWarning, ItemResponseModel, build_forms, datasets

N_ANSWERED, N_QUESTIONS = 90, 120
BANK = pd.DataFrame({"label": ["Algebra > Lines", "Algebra > Curves", "Sets"] * 40})


@pytest.fixture(scope="module")
def irt():
    """Question 0 has a wrong key, and the last 30 have no answers."""
    rng = np.random.default_rng(0)
    slope, difficulty = rng.lognormal(0, 0.25, N_ANSWERED), rng.normal(size=N_ANSWERED)
    slope[0] = -2.5
    right = rng.random((500, N_ANSWERED)) < expit(slope * (rng.normal(size=(500, 1)) - difficulty))
    log = pd.DataFrame(right).stack().rename_axis(["student", "activity"]).reset_index(name="score")
    return ItemResponseModel(activities=pd.DataFrame(rng.normal(size=(N_QUESTIONS, 8)))).fit(log)


def curves(irt, ids):
    """The expected scores of a weak, a middling and a strong student, and the information."""
    slope, difficulty = irt.items_.loc[list(ids), ["discrimination", "difficulty"]].to_numpy().T
    chances = expit(slope * (np.array([[-1], [0], [1]]) - difficulty))
    return chances.mean(axis=1), (slope**2 * chances * (1 - chances)).mean(axis=0).sum()


def test_forms_meet_the_blueprint_and_are_equally_hard(irt):
    forms = build_forms(BANK, irt, {"algebra": 12, "Algebra > lines": 4, "Sets": 6}, 4)
    assert list(forms) == ["form", "id", "label", "difficulty"]
    assert forms["id"].is_unique
    counts = pd.crosstab(forms["form"], forms["id"].map(BANK["label"]))
    assert counts.to_numpy().tolist() == [[8, 4, 6]] * 4
    items = irt.items_.loc[forms["id"]]
    np.testing.assert_allclose(forms["difficulty"], items["difficulty"])
    assert set(items["flag"]) == {"", "too few answers"}
    scores = [curves(irt, ids)[0] for _, ids in forms.groupby("form")["id"]]
    assert 0 < (forms["id"] >= N_ANSWERED).mean() < 0.4  # they are in doubt, so they tell less
    assert np.ptp(scores, axis=0).max() < 0.01
    assert np.ptp((forms["id"] >= N_ANSWERED).groupby(forms["form"]).sum()) <= 1


def test_no_pair_of_forms_is_both_closer_and_much_more_informative(irt):
    ids = irt.items_.query("flag == ''").index[:9]
    forms = build_forms(pd.DataFrame({"label": "a"}, ids), irt, {"a": 3})

    def judge(one, other):
        (scores, information), (others, more) = curves(irt, one), curves(irt, other)
        return np.abs(scores - others).max(), information + more

    gap, information = judge(*(own for _, own in forms.groupby("form")["id"]))
    pairs = [(a, b) for a, b in combinations(combinations(ids, 3), 2) if not set(a) & set(b)]
    gaps, informations = np.array([judge(*pair) for pair in pairs]).T
    assert gap <= np.quantile(gaps, 0.05)
    assert information >= 0.95 * informations[gaps <= gap + 1e-9].max()


def test_a_seed_decides_and_the_order_of_the_rows_does_not(irt):
    def chosen(bank, seed):
        return build_forms(bank, irt, {"Sets": 8}, random_state=seed)

    pd.testing.assert_frame_equal(chosen(BANK.sample(frac=1, random_state=0), 0), chosen(BANK, 0))
    one, other = (chosen(BANK, seed) for seed in (0, 1))
    assert set(one["id"][:8]) not in (set(other["id"][:8]), set(other["id"][8:]))


def test_required_questions_are_spread_and_excluded_ones_are_out(irt):
    best = build_forms(BANK, irt, {"Algebra": 5})["id"].drop_duplicates()
    required = [0, *BANK.query("label != 'Sets'").index.difference(best)[1:4]]
    with pytest.warns(DataWarning, match=r"\[0.* flagged"):
        forms = build_forms(BANK, irt, {"Algebra": 5}, require=map(str, required), exclude=best)
    assert forms[forms["id"].isin(required)]["form"].tolist() == [1, 1, 2, 2]
    assert not forms["id"].isin(best).any()


def test_questions_worth_more_count_for_more():
    X, y, _ = datasets.make_answers(n_students=300, n_activities=40)
    points = 1 + 4 * (X["activity"] % 4 == 0)
    irt = ItemResponseModel().fit(X.assign(score=y * points, max_score=points))
    forms = build_forms(pd.DataFrame({"label": ["a"] * 40}), irt, {"a": 10})
    assert forms["id"].map(irt.max_scores_).groupby(forms["form"]).sum().nunique() == 1


def test_near_duplicates_count_once():
    texts = datasets.load_questions().frame["text"][:6].tolist()
    bank = pd.DataFrame({"text": [*texts, f"<p>{texts[0]}</p>", texts[1] + " "], "label": "a"})
    for seed in range(3):
        ids = set(build_forms(bank, blueprint={"a": 3}, random_state=seed)["id"])
        assert {key % 6 for key in ids} == set(range(6))
    with pytest.raises(ValueError, match=r"'a' is short by 2: .* less 2 that are near-duplicates"):
        build_forms(bank, blueprint={"a": 4})
    assert 0 not in set(build_forms(bank, blueprint={"a": 2}, require=[6])["id"])


def test_a_large_bank_looks_further_when_its_best_questions_are_copies():
    bank = pd.DataFrame({"text": "Why is the sky blue?", "label": "a"}, range(1100))
    bank.loc[[5, 700, 1099], "text"] = datasets.load_questions().frame["text"][:3].to_numpy()
    assert {5, 700, 1099} < set(build_forms(bank, blueprint={"a": 2})["id"])


@settings(derandomize=True, deadline=None, max_examples=30)
@given(
    st.lists(st.sets(st.sampled_from("abc"), min_size=1), min_size=1, max_size=9), st.integers(1, 3)
)
def test_forms_are_found_whenever_the_tags_allow_them(tags, n_forms):
    bank = pd.DataFrame({"label": [" | ".join(sorted(own)) for own in tags]})
    subsets = [set(some) for n in (1, 2, 3) for some in combinations("abc", n)]
    if all(sum(bool(own & some) for own in tags) >= n_forms * len(some) for some in subsets):
        forms = build_forms(bank, None, dict.fromkeys("abc", 1), n_forms)
        assert forms["label"].tolist() == [*"abc"] * n_forms
        assert forms["id"].is_unique
        assert all(row.label in tags[row.id] for row in forms.itertuples())
    else:
        with pytest.raises(ValueError, match="is short by"):
            build_forms(bank, None, dict.fromkeys("abc", 1), n_forms)


def test_a_question_that_was_not_fitted_is_typical(irt):
    bank = pd.DataFrame({"label": "a"}, [1, 2, "x", "y"])
    with pytest.warns(DataWarning, match="2 of the bank's questions were not in the fit"):
        forms = build_forms(bank, irt, {"a": 2})
    assert forms[forms["id"].isin(["x", "y"])]["form"].tolist() == [1, 2]
    with pytest.raises(ValueError, match="does not seem to hold the ids of irt, which has 0"):
        build_forms(bank[2:], irt, {"a": 1})
    X, y, _ = datasets.make_answers(n_students=50, n_activities=8)
    from_one = ItemResponseModel().fit(X.assign(activity=X["activity"] + 1), y)
    with pytest.raises(ValueError, match="does not seem to hold the ids"):
        build_forms(BANK[:8], from_one, {"Algebra": 1})


@pytest.mark.parametrize(
    ("keywords", "message"),
    [
        (
            {"blueprint": {"Sets": 21}},
            "'Sets' is short by 2: the forms need 42, and the bank has 40",
        ),
        ({"blueprint": {"Sets": 20}, "exclude": [2]}, "short by 1: .* less 1 that are flagged or"),
        ({"blueprint": {"Set": 1}}, "'Set' is short by 1 .* Did you mean 'Sets'"),
        ({"blueprint": {"Algebra": 1, "Algebra > Lines": 3}}, "2 more than that"),
        ({"blueprint": {"Sets": 1.5}}, "whole number"),
        ({"blueprint": {"Sets": 0}}, "no question"),
        ({"blueprint": {"Sets": 1, "SETS": 1}}, "twice"),
        ({"require": [2, 5, 8]}, "More questions are required under 'Sets'"),
        ({"require": [0]}, "under no label"),
        ({"require": [2], "exclude": [2]}, "also excluded"),
        ({"exclude": ["q1"]}, "'q1', which is not in the bank"),
        ({"n_forms": 21}, "too many"),
    ],
)
def test_what_cannot_be_built_is_named(keywords, message):
    with pytest.raises(ValueError, match=message):
        build_forms(BANK, **{"blueprint": {"Sets": 1}} | keywords)
