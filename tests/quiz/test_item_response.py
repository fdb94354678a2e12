import pickle
import warnings

import numpy as np
import pandas as pd
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import minimize
from scipy.special import expit, log_softmax, logsumexp
from scipy.stats import binom
from sklearn.base import clone
from sklearn.model_selection import GridSearchCV, KFold, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer

from semgraph import DataWarning, ItemResponseModel, RaschClassifier, load, save
from semgraph.io import read_attempts

GRID = np.linspace(-8, 8, 321)
WRONG_KEY = "probably a wrong key"
OF_KEYS = ["wrong_key", "suggested_key"]


def simulate(n_students, n_questions, answered=1, trials=1, seed=0, **given):
    """A table of scores, with NaN for gaps, and its questions' true parameters."""
    rng = np.random.default_rng(seed)
    slope = np.array(given.get("slope", rng.lognormal(0.1, 0.25, n_questions)))
    difficulty = np.array(given.get("difficulty", rng.normal(0, 0.8, n_questions)))
    chances = expit(slope * (rng.normal(size=(n_students, 1)) - difficulty))
    table = rng.binomial(trials, chances) / trials
    table[rng.random(table.shape) >= answered] = np.nan
    return table, pd.DataFrame({"discrimination": slope, "difficulty": difficulty})


def as_log(table):
    student, activity = np.indices(table.shape).reshape(2, -1)
    return pd.DataFrame({"student": student, "activity": activity, "score": table.ravel()})


def fit(table, prior=True):
    return ItemResponseModel(prior).fit(as_log(table))


def assert_same(ours, theirs):
    pd.testing.assert_frame_equal(ours.items_, theirs.items_, atol=1e-6)
    pd.testing.assert_frame_equal(ours.students_, theirs.students_, atol=1e-6)


def log_joint(table, parameters):
    """Of each student's answers and each ability on the grid, one answer at a time."""
    slope, difficulty = np.reshape(parameters, (2, -1))
    chances = expit(slope * (GRID[:, None] - difficulty))
    of_answers = np.where(table[:, None] == 1, np.log(chances), np.log1p(-chances))
    return (of_answers * ~np.isnan(table[:, None])).sum(axis=2) + log_softmax(-(GRID**2) / 2)


TABLE, _ = simulate(120, 8)
LOG = as_log(TABLE)


@pytest.mark.parametrize("answered", [1, 0.8])
def test_the_textbook_fit_equals_a_direct_maximisation(answered):
    table, truth = simulate(500, 4, answered, seed=1)
    patterns, counts = np.unique(np.nan_to_num(table, nan=-1), axis=0, return_counts=True)
    patterns[patterns < 0] = np.nan

    def loss(parameters):
        return -counts @ logsumexp(log_joint(patterns, parameters), axis=1)

    best = minimize(loss, truth.to_numpy().T.ravel())
    steps = 1e-3 * np.eye(8)
    hessian = [
        [sum(s * t * loss(best.x + s * u + t * v) for s in (1, -1) for t in (1, -1)) for v in steps]
        for u in steps
    ]
    errors = np.sqrt(np.linalg.inv(np.array(hessian) / 4e-6).diagonal())

    irt = fit(table, prior=False)
    assert irt.log_likelihood_ == pytest.approx(-best.fun, abs=1e-3)
    np.testing.assert_allclose(irt.items_[list(truth)].T.stack(), best.x, atol=5e-3)
    found = irt.items_[["discrimination_se", "difficulty_se"]].T.stack()
    np.testing.assert_allclose(found, errors, rtol=0.01)


@pytest.mark.parametrize(("n_students", "n_questions"), [(60, 6), (30, 400)])
def test_abilities_and_predictions_are_posterior_means(n_students, n_questions):
    table, _ = simulate(n_students, n_questions, answered=0.9)
    irt = fit(table)
    items = irt.items_
    logs = log_joint(table, items[["discrimination", "difficulty"]].T.to_numpy())
    weights = np.exp(log_softmax(logs, axis=1))
    means = weights @ GRID
    np.testing.assert_allclose(irt.students_.ability, means, atol=1e-3)
    np.testing.assert_allclose(irt.students_.ability_se**2, weights @ GRID**2 - means**2, atol=1e-3)
    assert irt.log_likelihood_ == pytest.approx(logsumexp(logs, axis=1).sum(), abs=0.01)
    curves = expit(items.discrimination.to_numpy() * (GRID[:, None] - items.difficulty.to_numpy()))
    np.testing.assert_allclose(irt.predict(as_log(table)), (weights @ curves).ravel(), atol=5e-3)


def test_the_classical_statistics_follow_their_formulas():
    table, _ = simulate(80, 6, trials=3)
    irt, totals = fit(table), table.sum(axis=1)
    np.testing.assert_allclose(irt.items_.share_right, table.mean(axis=0))
    correlations = [np.corrcoef(scores, totals - scores)[0, 1] for scores in table.T]
    np.testing.assert_allclose(irt.items_.item_rest_correlation, correlations)
    alpha = 6 / 5 * (1 - table.var(axis=0).sum() / totals.var())
    assert irt.cronbach_alpha_ == pytest.approx(alpha)


def test_reliability_is_the_squared_correlation_with_the_true_abilities():
    rng = np.random.default_rng(0)
    ability = rng.normal(size=3000)
    table = 1.0 * (rng.random((3000, 20)) < expit(ability[:, None] - np.linspace(-1, 1, 20)))
    table[rng.random(table.shape) < 0.4] = np.nan
    irt = fit(table)
    truth = np.corrcoef(ability, irt.ability_)[0, 1] ** 2
    assert irt.reliability_ == pytest.approx(truth, abs=0.03)
    assert irt.cronbach_alpha_ == pytest.approx(truth, abs=0.04)


@pytest.mark.parametrize(("answered", "trials"), [(1, 1), (0.5, 1), (1, 4)])
def test_intervals_cover_the_truth(answered, trials):
    covered = []
    for seed in range(25):
        table, truth = simulate(400, 20, answered, trials, seed)
        items = fit(table).items_
        errors = items[["discrimination_se", "difficulty_se"]].to_numpy()
        covered.append((abs(items[list(truth)] - truth) < 1.96 * errors).mean())
    assert pd.concat(covered).groupby(level=0).mean().between(0.92, 0.98).all()


def test_a_large_banks_standard_errors_are_close_to_the_joint_ones(monkeypatch):
    table, _ = simulate(400, 150, answered=0.3)
    joint = fit(table).items_
    monkeypatch.setattr("semgraph.quiz._standard_errors._MAX_QUESTIONS", 0)
    ratios = (fit(table).items_.filter(like="_se") / joint.filter(like="_se")).to_numpy()
    assert (ratios != 1).all()
    np.testing.assert_allclose(ratios, 1, atol=0.15)
    assert ratios.mean() == pytest.approx(1, abs=0.04)


def test_sparse_and_dense_blocks_give_one_fit(monkeypatch):
    table, _ = simulate(100, 10, answered=0.6, trials=2)
    dense = fit(table)
    monkeypatch.setattr("semgraph.quiz._score_table._DENSE_SHARE", 2)
    monkeypatch.setattr("semgraph.quiz._score_table._STUDENTS_PER_BLOCK", 25)
    assert_same(fit(table), dense)


def test_a_sparse_log_of_thousands_of_activities():
    rng = np.random.default_rng(0)
    pairs = np.column_stack([rng.integers(500, size=40_000), rng.integers(5000, size=40_000)])
    chances = expit(rng.normal(size=500)[pairs[:, 0]] - rng.normal(size=5000)[pairs[:, 1]])
    right = rng.random(40_000) < chances
    irt, rasch = ItemResponseModel(), RaschClassifier()
    ours = irt.fit(pairs[5000:], right[5000:]).predict(pairs[:5000])
    theirs = rasch.fit(pairs[5000:], right[5000:]).predict_proba(pairs[:5000])[:, 1]
    assert abs(ours - chances[:5000]).mean() < abs(theirs - chances[:5000]).mean() + 0.005
    assert np.isfinite(irt.items_.drop(columns=["flag", *OF_KEYS])).all(axis=None)


def test_partial_credit_is_not_mistaken_for_noise():
    """Marks out of ten vary far less than right and wrong answers do."""
    table, truth = simulate(4000, 5, trials=10, slope=[0.7] * 5)
    irt = fit(table)
    np.testing.assert_allclose(irt.items_[list(truth)], truth, atol=0.12)
    assert (irt.items_.flag == "").all()
    chances = expit(0.7 * (GRID[:, None] - truth.difficulty.to_numpy()))
    logs = binom.logpmf((10 * table[:, None]).round(), 10, chances).sum(axis=2)
    at_truth = logsumexp(logs + log_softmax(-(GRID**2) / 2), axis=1).sum()
    assert irt.log_likelihood_ == pytest.approx(at_truth, rel=0.02)


def test_each_flag():
    slope, difficulty = [-1.2, 0.1, 1, 1, 1, *[1.2] * 10], [0, 0, -4.5, 3.5, 0, *[0] * 10]
    table, _ = simulate(1000, 15, slope=slope, difficulty=difficulty)
    table[4:, 4] = np.nan
    expected = [WRONG_KEY, "no discrimination", "too easy", "too hard", "too few answers"]
    assert fit(table).items_.flag.tolist() == expected + [""] * 10


def test_a_wrong_key_shows_in_a_class_of_thirty():
    found, false_alarms = 0, 0
    for seed in range(20):
        table, _ = simulate(30, 20, seed=seed, slope=[1.5] * 20)
        table[:, 0] = 1 - table[:, 0]
        is_flagged = fit(table).items_.flag == WRONG_KEY
        found, false_alarms = found + is_flagged[0], false_alarms + is_flagged[1:].sum()
    assert found >= 14
    assert false_alarms <= 2


def test_flipping_a_key_reverses_its_slope_and_changes_nothing_else():
    table, _ = simulate(300, 8)
    before = fit(table, prior=False)
    table[:, :2] = 1 - table[:, :2]
    after, signs = fit(table, prior=False), [-1, -1, *[1] * 6]
    slopes = signs * before.items_.discrimination
    np.testing.assert_allclose(after.items_.discrimination, slopes, atol=5e-3)
    np.testing.assert_allclose(after.ability_, before.ability_, atol=5e-3)


@given(
    st.lists(
        st.tuples(st.integers(0, 5), st.integers(0, 3), st.sampled_from([0, 1, 1, 0.5, None])),
        min_size=1,
    ).filter(lambda rows: any(score is not None for *_, score in rows)),
    st.booleans(),
)
@pytest.mark.filterwarnings("error::RuntimeWarning")
def test_any_tiny_class_gives_finite_estimates(rows, prior):
    log = pd.DataFrame(rows, columns=["student", "activity", "score"])
    irt = ItemResponseModel(prior).fit(log)
    assert np.isfinite(irt.items_.drop(columns=["flag", "share_right", *OF_KEYS])).all(axis=None)
    assert np.isfinite(irt.students_).all(axis=None)
    assert 0 <= irt.reliability_ <= 1
    assert irt.items_.n.sum() == len(log.dropna().drop_duplicates(["student", "activity"]))


def test_perfect_rows_and_columns_stay_moderate():
    table, _ = simulate(12, 6)
    table[0], table[1], table[:, 0] = 1, 0, 1
    irt = fit(table)
    assert (irt.ability_.idxmax(), irt.ability_.idxmin(), irt.difficulty_.idxmin()) == (0, 1, 0)
    assert irt.ability_.abs().max() < 3
    assert irt.difficulty_.abs().max() < 6
    assert irt.items_.flag[0] == "too easy"


def test_blanks_are_no_answers_and_nobody_is_left_out():
    blanks = pd.DataFrame(
        {"student": [0, 500, 1], "activity": [0, 1, 50], "score": ["-", " ", None]}
    )
    irt, plain = ItemResponseModel().fit(pd.concat([LOG, blanks])), fit(TABLE)
    pd.testing.assert_frame_equal(irt.items_.drop(50), plain.items_, atol=1e-4)
    assert irt.items_.loc[50, ["n", "flag"]].tolist() == [0, "too few answers"]
    assert irt.students_.loc[500].tolist() == pytest.approx([0, 0, 1], abs=1e-4)
    assert irt.reliability_ == pytest.approx(plain.reliability_, abs=1e-4)
    assert irt.score(pd.concat([LOG, blanks])) == pytest.approx(plain.score(LOG), abs=1e-4)


def test_the_score_is_taken_from_a_frame_of_targets():
    targets = LOG[["score"]].assign(seconds=30.0)[["seconds", "score"]]
    irt = ItemResponseModel().fit(LOG[["student", "activity"]], targets)
    pd.testing.assert_frame_equal(irt.items_, ItemResponseModel().fit(LOG).items_)


def test_a_students_attempts_at_a_question_count_once_in_any_order():
    twice = pd.concat([LOG, LOG]).sample(frac=1, random_state=0)
    assert_same(ItemResponseModel().fit(twice), fit(TABLE))
    retried = pd.concat([LOG, LOG[LOG.score == 0].assign(score=1)])
    assert_same(ItemResponseModel().fit(retried), fit(TABLE.clip(min=0.5)))


@pytest.mark.parametrize(
    ("X", "y"),
    [
        (LOG[["student", "activity"]].to_numpy(), LOG.score.to_numpy(bool)),
        (LOG[["student", "activity"]].to_numpy().tolist(), LOG.score.tolist()),
        (LOG, LOG.score.map("{:.2f}".format)),
        (LOG, LOG.score.astype("boolean")),
        (LOG.assign(score=LOG.score * (LOG.activity + 1), max_score=LOG.activity + 1), None),
        (LOG.rename(columns=str.title), None),
        (pl.DataFrame(LOG.to_dict("list")), None),
    ],
    ids=["arrays", "lists", "strings", "nullable", "points", "capitals", "polars"],
)
def test_kinds_of_input(X, y):
    assert_same(ItemResponseModel().fit(X, y), fit(TABLE))


def test_shares_are_out_of_one_whatever_the_fit_was_marked_out_of():
    irt = ItemResponseModel().fit(LOG.assign(score=4 * LOG.score, max_score=4))
    assert irt.score(LOG, LOG.score) == pytest.approx(fit(TABLE).score(LOG))
    with pytest.raises(ValueError, match=r"missing=\[-1\]"):
        irt.score(LOG, LOG.score.mask(LOG.index == 3, -1))


def test_a_rare_share_of_full_marks_is_not_taken_for_a_code():
    shares = (LOG.score / 4).mask(LOG.index == 3, 1)
    expected = ItemResponseModel().fit(LOG.assign(score=shares, max_score=1))
    assert_same(ItemResponseModel().fit(LOG, shares), expected)


@pytest.mark.parametrize("penalty", [-1, -0.25])
def test_a_share_with_a_penalty_is_wrong(penalty):
    shares = LOG.score.replace(0, penalty)
    irt = ItemResponseModel().fit(LOG, shares)
    assert_same(irt, fit(TABLE))
    assert irt.score(LOG, shares) == pytest.approx(irt.score(LOG))


def test_from_a_saved_table(tmp_path):
    points = LOG.assign(score=5 * LOG.score, max_score=5)
    points.loc[len(points)] = [0, 0, np.nan, 5]
    points.astype({"student": int, "activity": int}).to_csv(tmp_path / "quiz.csv", index=False)
    irt = ItemResponseModel().fit(read_attempts(tmp_path / "quiz.csv"))
    np.testing.assert_allclose(irt.difficulty_, fit(TABLE).difficulty_, atol=1e-6)


@pytest.mark.parametrize(
    ("X", "y", "message"),
    [
        (LOG, LOG.score.mask(LOG.index == 3, 5), "above full marks in row 3: 5.0.*Divide"),
        (LOG.assign(score=9, max_score=1), None, "far beyond its max_score"),
        (LOG, LOG.score.mask(LOG.index == 3, -1), r"missing=\[-1\]"),
        (LOG, LOG.score.mask(LOG.index == 3, np.inf), "not a finite number in row 3"),
        (LOG, ["good"] * len(LOG), "not a finite number.*missing="),
        (LOG.assign(max_score=-1), None, "a negative maximum"),
        (LOG, LOG.score * np.nan, "score in y is blank"),
        (LOG, LOG.score[:9], "but 9 in y"),
        (LOG.drop(columns="score"), None, "column called 'score'"),
        (TABLE, None, "melt a table of students by questions"),
    ],
)
def test_bad_input_leaves_the_model_as_it_was(X, y, message):
    irt = fit(TABLE)
    before = pickle.dumps(irt)
    with pytest.raises(ValueError, match=message):
        irt.fit(X, y)
    assert pickle.dumps(irt) == before


@pytest.mark.parametrize("method", ["fit", "score"])
def test_indexes_in_different_orders_warn(method):
    with pytest.warns(DataWarning, match="paired by position"):
        getattr(fit(TABLE), method)(LOG.sort_values("activity"), LOG.score)


def test_newcomers_are_typical():
    irt = fit(TABLE)
    for_a_stranger = irt.predict([["new", activity] for activity in range(8)])
    np.testing.assert_allclose(for_a_stranger, TABLE.mean(axis=0), atol=0.03)
    on_a_new_question = irt.predict([[student, "new"] for student in range(120)])
    assert np.corrcoef(on_a_new_question, irt.ability_)[0, 1] > 0.99
    assert on_a_new_question.mean() == pytest.approx(TABLE.mean(), abs=0.03)


def test_a_row_predicts_the_same_alone_as_in_a_batch():
    irt, ids = fit(TABLE), st.sampled_from([0, "3", 7, 500, "new"])

    @given(st.lists(st.tuples(ids, ids), min_size=1))
    def check(pairs):
        assert irt.predict(pairs[:1])[0] == pytest.approx(irt.predict(pairs)[0], abs=1e-12)

    check()


def test_in_scikit_learn_and_in_a_file(tmp_path):
    log, folds = as_log(simulate(150, 20, answered=0.9)[0]), KFold(3, shuffle=True, random_state=0)
    assert cross_val_score(ItemResponseModel(), log, log.score, cv=folds).min() > 0.1
    pipeline = make_pipeline(FunctionTransformer(), ItemResponseModel())
    grid = {"itemresponsemodel__prior": [False, True]}
    search = GridSearchCV(pipeline, grid, cv=folds, error_score="raise").fit(log, log.score)
    irt = search.best_estimator_[-1]
    assert irt.prior
    save(irt, tmp_path / "model")
    for again in (load(tmp_path / "model"), pickle.loads(pickle.dumps(irt))):
        assert_same(again, irt)
        np.testing.assert_array_equal(again.predict(log), search.predict(log))
    assert not hasattr(clone(irt), "items_")


@pytest.mark.parametrize("model", [ItemResponseModel(), RaschClassifier()], ids=repr)
def test_a_mistyped_question_is_pointed_out(model):
    model.fit(LOG[["student", "activity"]], LOG.score)
    with pytest.warns(DataWarning, match="activity 'Q33' was not in the fit"):
        model.predict([[0, 1], [0, "Q33"]])
    with warnings.catch_warnings(action="error"):
        model.predict([[0, 1], ["a new student", 1]])
