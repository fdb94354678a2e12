import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from scipy.optimize import minimize
from scipy.special import expit
from sklearn.base import clone
from sklearn.metrics import roc_auc_score
from toys import topics

from semgraph import (
    HistoryFeatures,
    LeidenClustering,
    STGNNRegressor,
    load,
    make_histories,
    save,
)
from semgraph.datasets import make_student_log
from semgraph.logs._skill_gaps import GAP_SPREAD, fit_gaps
from semgraph.sequence.advice._mastery import _sample_weights

LOG = make_student_log(20, 12, 25).log
X, y = make_histories(LOG)
SKILLS = {i: ["odd" if i % 2 else "even"] + ["triple"] * (i % 3 == 0) for i in range(11)}
PAIRS = pd.Series(SKILLS).explode()
QUICK = STGNNRegressor(skills=SKILLS, max_epochs=1, device="cpu")


@pytest.fixture(scope="module")
def model():
    return clone(QUICK).fit(X, y)


@pytest.mark.parametrize(
    "skills",
    [
        pd.Series(SKILLS),
        PAIRS[::-1],
        PAIRS.rename("Skill").rename_axis("Activity").reset_index(),
        PAIRS.to_frame("skill"),
        {str(i): set(names) for i, names in SKILLS.items()} | {11: None, 12: " "},
        None,
    ],
    ids=["lists", "repeated index", "table", "indexed table", "sets and blanks", "the log's own"],
)
def test_forms_of_skills(skills):
    rows, _ = make_histories(LOG.assign(skill=LOG.activity.map(SKILLS)))
    found = HistoryFeatures(skills=skills).fit_transform(rows)
    np.testing.assert_array_equal(found, HistoryFeatures(skills=SKILLS).fit_transform(X))


@pytest.mark.parametrize("skills", [["odd", "even"], pd.DataFrame({"skill": ["odd"]}), {0: None}])
def test_unusable_skills_are_named(skills):
    with pytest.raises((TypeError, ValueError), match="skills"):
        HistoryFeatures(skills=skills).fit(X)


def test_skill_summaries_equal_a_loop():
    table = HistoryFeatures(skills=SKILLS).set_output(transform="pandas").fit(X).transform(X)
    usual = table["activity_score"].groupby(X["activity"]).first()
    for row in range(0, len(X), 7):
        past, counts, means = X["history"][row].to_frame(), [], []
        for skill in SKILLS.get(X["activity"][row], []):
            same = past[past.activity.isin(PAIRS.index[skill == PAIRS])]
            counts.append(np.log1p(len(same)))
            means.append((same.score - same.activity.map(usual)).sum() / (len(same) + 1))
        found = table.loc[
            row, ["skill_log_count", "skill_score_residual", "weakest_skill_score_residual"]
        ]
        expected = [np.mean(counts), np.mean(means), min(means)] if means else [0, 0, 0]
        np.testing.assert_allclose(found, expected, atol=1e-5)


def test_an_activity_that_is_new_to_the_model_has_its_logged_skills():
    log = LOG.assign(skill=LOG.activity % 2)
    features = HistoryFeatures().set_output(transform="pandas").fit(make_histories(log)[0])
    later, _ = make_histories(log[:3].assign(activity=["a", "b", "c"], skill=[0, 1, 0]))
    assert features.transform(later)["skill_is_new"].tolist() == [1, 1, 0]


def test_abilities_are_the_most_probable():
    rng = np.random.default_rng(0)
    marks = (rng.random((40, 3)) < 0.4).astype(float)
    easiness, shares, weights = rng.normal(size=40), rng.random(40).round(), rng.random(40)

    def cost(abilities):
        general, special = abilities[0], abilities[1:]
        odds = easiness + general + marks @ special / marks.sum(axis=1).clip(min=1)
        prior = (abilities / [1.2, *[GAP_SPREAD] * 3]) ** 2
        return weights @ (np.logaddexp(0, odds) - shares * odds) + prior.sum() / 2

    answers = (np.zeros(40, int), easiness, shares, weights)
    gap, _ = fit_gaps(sparse.csr_array(marks), *answers, (1, 3), level_spread=1.2, n_steps=15)
    np.testing.assert_allclose(gap[0], minimize(cost, np.zeros(4)).x[1:], atol=1e-3)


def test_mastery_counts_attempts_and_averages_predictions(model):
    table = model.mastery(X)
    assert list(table) == ["student", "skill", "attempts", "score", "gap"]
    table = table.set_index(["student", "skill"])
    counts = LOG.join(PAIRS.rename("skill"), on="activity").groupby(["student", "skill"]).size()
    assert table["attempts"][counts.index].tolist() == counts.tolist()
    asked = pd.DataFrame({"student": 4, "activity": [0, 3, 6, 9]})
    predicted = model.predict(make_histories(pd.concat([LOG, asked]))[0][-4:])[:, 0]
    weights = LOG.activity.value_counts()[asked.activity] + 1
    assert table["score"][4, "triple"] == pytest.approx(
        np.average(predicted, weights=weights), 1e-4
    )


def test_a_large_skill_is_sampled_at_even_quantiles_of_its_attempts():
    skill = np.repeat([0, 2, 3], [40, 12, 13])
    counts = np.random.default_rng(0).integers(1, 60, len(skill))
    weights = _sample_weights(skill, counts)
    np.testing.assert_allclose(weights[skill == 2], counts[skill == 2] / counts[skill == 2].sum())
    for name in (0, 3):
        attempts = np.repeat(np.flatnonzero(skill == name), counts[skill == name])
        chosen = np.quantile(attempts, (np.arange(12) + 0.5) / 12, method="inverted_cdf")
        expected = np.bincount(chosen, minlength=len(skill)) / 12
        np.testing.assert_allclose(weights * (skill == name), expected)


def test_a_skill_is_not_judged_by_its_popular_easy_activities_alone():
    rng = np.random.default_rng(0)
    log = pd.DataFrame(np.argwhere(np.ones((120, 36))), columns=["student", "activity"])
    is_easy = log.activity < 12
    log["score"] = rng.random(len(log)) < np.where(is_easy, 0.9, 0.3)
    log = log[is_easy | (rng.random(len(log)) < 0.8)].sample(frac=1, random_state=0)
    X, y = make_histories(log, time=None)
    skills = dict.fromkeys(range(36), "all")
    table = STGNNRegressor().fit(X, y).mastery(X.groupby("student").head(3), skills)
    assert table["score"].mean() == pytest.approx(log.score.mean(), abs=0.08)


def test_a_students_mastery_is_the_same_alone_and_after_saving(model, tmp_path):
    save(model, tmp_path / "model")
    alone = load(tmp_path / "model").mastery(X[X["student"] == 4])
    together = model.mastery(X).query("student == 4").reset_index(drop=True)
    pd.testing.assert_frame_equal(alone, together, rtol=1e-4)


def test_a_new_student_has_no_gaps(model):
    log = pd.concat([LOG, pd.DataFrame({"student": [99], "activity": [0]})])
    table = model.mastery(make_histories(log)[0][-1:])
    assert table[["attempts", "gap"]].eq(0).all(axis=None)
    assert table["score"].between(0, 1).sum() == 3


def test_mastery_asks_for_skills_and_takes_them_late():
    model = STGNNRegressor(max_epochs=1).fit(X, y)
    with pytest.raises(ValueError, match="needs skills"):
        model.mastery(X)
    assert set(model.mastery(X, SKILLS)["skill"]) == {"odd", "even", "triple"}


def test_communities_serve_as_skills_and_gaps_find_special_abilities():
    rng = np.random.default_rng(0)
    vectors, topic = topics(80)
    topic = pd.factorize(topic)[0]
    general, special = rng.normal(size=(150, 1)), rng.normal(size=(150, 4))
    student, activity = np.repeat(np.arange(150), 60), rng.integers(80, size=9000)
    odds = (general + special)[student, topic[activity]] - (topic[activity] - 1.5)
    log = pd.DataFrame(
        {"student": student, "activity": activity, "score": rng.random(9000) < expit(odds)}
    )
    X, y = make_histories(log, time=None)
    communities = pd.Series(LeidenClustering().fit_predict(vectors))
    train = X["student"] < 100
    plain = STGNNRegressor(max_epochs=5).fit(X[train], y[train])
    model = clone(plain).set_params(skills=communities).fit(X[train], y[train])
    with_skills, without = (roc_auc_score(y[~train], m.predict(X[~train])) for m in (model, plain))
    assert with_skills > without + 0.01
    table = model.mastery(X)
    topic_of = table["skill"].map(pd.Series(topic).groupby(communities).first())
    truth = (special - special.mean(axis=1, keepdims=True))[table["student"], topic_of]
    assert np.corrcoef(table["gap"], truth)[0, 1] > 0.75
    weakest = table.loc[table.groupby("student")["gap"].idxmin(), "skill"]
    assert weakest.value_counts(normalize=True).max() < 0.4
