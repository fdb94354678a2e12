"""Noise, groups, unanswered questions and new students."""

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.preprocessing import normalize

from semgraph import ItemResponseModel, SemanticKNNGraph, load, save
from semgraph.graph._catalogue import Catalogue
from semgraph.quiz._text_prior import TextPrior


def as_log(table):
    return (
        pd.DataFrame(table)
        .stack()
        .dropna()
        .rename_axis(["student", "activity"])
        .reset_index(name="score")
    )


def answer(rng, logits):
    return 1.0 * (rng.random(logits.shape) < expit(logits))


def terms(n=300, n_shared=8, drift=0.0, seed=0):
    """The second term is abler by 0.6, and its own questions are harder by 1."""
    rng, n_all = np.random.default_rng(seed), 40 - n_shared
    ability = rng.normal(size=(2, n))
    ability = (ability - ability.mean(axis=1, keepdims=True)) / ability.std(axis=1, keepdims=True)
    difficulty = rng.normal(0, 0.7, n_all) + (np.arange(n_all) >= 20)
    logits = 1.2 * ((ability + np.array([[0], [0.6]])).reshape(-1, 1) - difficulty)
    logits[n:, 0] -= drift
    table = answer(rng, logits)
    table[:n, 20:] = table[n:, n_shared:20] = np.nan
    log = as_log(table)
    return log.assign(term=np.where(log.student < n, "autumn", "spring"))


@pytest.mark.parametrize("n_students", [12, 20, 100])
def test_coin_flips_are_not_reliable(n_students):
    rng = np.random.default_rng(0)
    tables = [answer(rng, np.zeros((n_students, 40))) for _ in range(40)]
    assert np.mean([ItemResponseModel().fit(as_log(t)).reliability_ for t in tables]) < 0.25


def test_a_weak_quiz_gets_its_true_reliability():
    rng = np.random.default_rng(0)
    tables = [answer(rng, np.full(40, 0.35) * rng.normal(size=(30, 1))) for _ in range(40)]
    found = np.mean([ItemResponseModel().fit(as_log(table)).reliability_ for table in tables])
    assert found == pytest.approx(0.54, abs=0.1)


@pytest.mark.parametrize("drift", [0, 1.5])
def test_the_gap_is_unbiased_even_if_a_question_drifts(drift):
    fits = [ItemResponseModel().fit(terms(drift=drift, seed=n), groups="term") for n in range(10)]
    spring = pd.DataFrame([irt.groups_.loc["spring"] for irt in fits])
    assert spring["mean"].mean() == pytest.approx(0.6, abs=0.08)
    assert fits[0].groups_.loc["autumn"].tolist() == [300, 0, 0, 1]
    shifts = pd.concat([irt.drift_ for irt in fits]).set_index("activity")
    assert set(shifts.index) == set(range(8))
    assert shifts["shift"][0].mean() == pytest.approx(drift, abs=0.25)
    assert shifts.flag[0].mean() == pytest.approx(min(drift, 1), abs=0.11)
    assert shifts.flag.drop(0).mean() < 0.06


def test_groups_that_share_nothing_are_not_compared():
    irt = ItemResponseModel().fit(terms(60, n_shared=0), groups="term")
    assert irt.groups_.loc["spring", ["mean", "mean_se", "sd"]].isna().all()
    assert irt.drift_.empty


def test_groups_in_any_form_and_order(tmp_path):
    log = terms(60)
    irt, shuffled = ItemResponseModel().fit(log, groups="Term"), log.sample(frac=1, random_state=0)
    save(ItemResponseModel().fit(shuffled, groups=shuffled.term.tolist()), tmp_path / "irt")
    pd.testing.assert_frame_equal(load(tmp_path / "irt").groups_, irt.groups_)
    pd.testing.assert_frame_equal(load(tmp_path / "irt").drift_, irt.drift_)
    backwards = pd.Categorical(log.term, ["spring", "autumn"])
    assert ItemResponseModel().fit(log, groups=backwards).groups_["mean"]["autumn"] < 0
    for groups, message in [
        ("year", "no column"),
        (log.activity % 2, "is in the groups"),
        (log.term.mask(log.index == 3), "row 3"),
        (log.student, "the most is 100"),
    ]:
        with pytest.raises(ValueError, match=message):
            irt.fit(log, groups=groups)


@pytest.mark.parametrize("is_telling", [True, False])
def test_unanswered_questions_borrow_only_what_has_proved_useful(is_telling):
    rng, topic = np.random.default_rng(0), np.arange(200) % 10
    vectors = pd.DataFrame(np.eye(10)[topic] + rng.normal(0, 0.05, (200, 10)))
    difficulty = rng.normal(size=10)[topic] if is_telling else rng.normal(size=200)
    log = as_log(answer(rng, rng.normal(size=(200, 1)) - difficulty)[:, :160])
    new = ItemResponseModel(activities=vectors).fit(log).items_[160:]
    error = new.difficulty - difficulty[160:]
    assert (new.n == 0).all()
    assert error.std() < (0.4 if is_telling else 1.05) * difficulty[160:].std()
    assert (error.abs() < 1.96 * new.difficulty_se).mean() > 0.85


def test_the_local_ridge_equals_one_solve_for_each_question():
    rng = np.random.default_rng(0)
    vectors = normalize(rng.normal(size=(40, 5)))[np.r_[:40, :10]]  # ten have a copy
    catalogue = Catalogue.build(pd.DataFrame(vectors), SemanticKNNGraph())
    n_answers, excess = rng.integers(4, size=50) * 7, rng.normal(size=50)
    found = TextPrior.of(catalogue, n_answers).suggest(excess, None)
    node, answered = catalogue.node, np.unique(catalogue.node[n_answers > 0])
    kernel = rbf_kernel(catalogue.vectors[node], gamma=1)
    for question in range(50):
        closeness = catalogue.vectors[answered] @ catalogue.vectors[node[question]]
        near = np.isin(node, answered[np.argsort(-closeness)[:16]]) & (n_answers > 0)
        near[question] = False
        noise = np.diag(0.5 * (1 + 5 / n_answers[near]))
        solved = np.linalg.solve(kernel[near][:, near] + noise, excess[near])
        assert found[question] == pytest.approx(kernel[question, near] @ solved, abs=1e-4)


def test_new_students_are_scored_as_the_fitted_ones_were():
    log = as_log(
        np.random.default_rng(0).binomial(3, expit(np.linspace(-2, 2, 60)[:, None] + np.zeros(8)))
    )
    irt = ItemResponseModel().fit(log.assign(max_score=3))
    pd.testing.assert_frame_equal(irt.score_students(log), irt.students_, atol=1e-3)
    with pytest.raises(ValueError, match="99 was not in the fit"):
        irt.score_students(log.assign(activity=99))


def test_the_next_question_suits_the_student_and_is_new_and_sound():
    rng = np.random.default_rng(0)
    table = answer(rng, 1.5 * (rng.normal(size=(3000, 1)) - np.linspace(-2, 2, 21)))
    table[:, 10] = 1 - table[:, 10]
    irt = ItemResponseModel().fit(as_log(table))
    rows = [(name, n, score) for name, score in [("a", 1), ("b", 0), ("c", None)] for n in (8, 12)]
    asked = irt.next_question(pd.DataFrame(rows, columns=["student", "activity", "score"]), n=99)
    best = asked.query("rank == 1").set_index("student").activity
    assert best["b"] < best["c"] < best["a"]
    assert set(asked.query("student == 'a'").activity) == set(range(21)) - {8, 10, 12}
    assert asked.groupby("student").information.is_monotonic_decreasing.all()
