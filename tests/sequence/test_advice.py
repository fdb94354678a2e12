from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit
from sklearn.base import clone

from semgraph import DataWarning, SemanticKNNGraph, STGNNRegressor, load, make_histories, save
from semgraph.datasets import make_student_log
from semgraph.sequence.advice._pathways import _HORIZON, Pathways, count_steps

N_ACTIVITIES = 90
#: Neighbours in the course have neighbouring vectors.
ANGLES = np.linspace(0, 3, N_ACTIVITIES)
VECTORS = pd.DataFrame({"x": np.cos(ANGLES), "y": np.sin(ANGLES)})
QUICK = STGNNRegressor(max_epochs=1, device="cpu")


def course_log(n_students=20):
    """Everyone takes the activities in order."""
    rng = np.random.default_rng(0)
    student, activity = np.divmod(np.arange(n_students * N_ACTIVITIES), N_ACTIVITIES)
    odds = rng.normal(size=n_students)[student] + rng.normal(0.5, 1, N_ACTIVITIES)[activity]
    score = rng.random(len(odds)) < expit(odds)
    return pd.DataFrame({"student": student, "activity": activity, "score": score})


def attempts(activities, scores=1, student=0):
    log = pd.DataFrame({"student": student, "activity": activities, "score": scores})
    return make_histories(log, time=None)[0]


def with_retries(log):
    """Half of the misses are tried again at once."""
    rng = np.random.default_rng(1)
    again = log[~log.score & (rng.random(len(log)) < 0.5)].assign(score=True)
    return pd.concat([log, again]).sort_index(kind="stable").reset_index(drop=True)


def in_shuffled_units(log):
    """Units of ten come in order, and each student has their own order within them."""
    place = log.activity // 10 + np.random.default_rng(1).random(len(log))
    return log.iloc[np.lexsort([place, log.student])]


def fit(log):
    return clone(QUICK).fit(*make_histories(log, time=None, repeats="retries"))


def follow(model, n_done=0, n_steps=30, **options):
    """The first choices of a student who is always wrong, and of one who is always right."""
    log = pd.DataFrame({"activity": range(n_done or 1), "score": 1.0 if n_done else np.nan})
    log = pd.concat([log.assign(student=0), log.assign(student=1)])
    for _ in range(n_steps):
        X, _ = make_histories(log, time=None, repeats="retries")
        first = model.recommend(X, n=1, **options)[["student", "activity"]]
        log = pd.concat([log.dropna(), first.assign(score=first.student)])
    return [rows.activity.tolist()[n_done:] for _, rows in log.groupby("student")]


@pytest.fixture(scope="module")
def units():
    return fit(in_shuffled_units(course_log(60)))


@pytest.fixture(scope="module")
def ordered():
    model = clone(QUICK).set_params(activities=VECTORS, graph=SemanticKNNGraph(4))
    return model.fit(*make_histories(course_log(), time=None))


@pytest.fixture(scope="module")
def unordered():
    return clone(QUICK).fit(*make_histories(make_student_log(40, 30).log, time=None, seconds=None))


@pytest.mark.parametrize("horizon", [1, _HORIZON])
def test_steps_equal_a_loop(horizon):
    rng = np.random.default_rng(0)
    paths = [rng.permutation(30)[:length] for length in (1, 25, 30, 4)]
    expected = np.zeros((31, 30))
    for path in paths:
        for place, source in enumerate([-1, *path]):
            expected[source + 1, path[place : place + horizon]] += 1
    student = np.repeat(np.arange(4), list(map(len, paths)))
    found = count_steps(
        student, np.concatenate(paths), np.arange(60), np.ones(60, bool), 30, horizon
    )
    np.testing.assert_array_equal(found.toarray(), expected)


@pytest.mark.parametrize("n_done", [0, 1, 10, 50])
def test_advice_stays_on_the_path(ordered, n_done, tmp_path):
    rows = attempts(range(n_done)) if n_done else attempts([0], np.nan)
    table = ordered.recommend(rows, n=None)
    ahead = table[:_HORIZON]
    assert set(ahead["activity"]) == set(range(n_done, n_done + _HORIZON))
    assert ahead["activity"][0] == n_done
    assert ahead["reason"].str.contains("usually do this next").all()
    pd.testing.assert_frame_equal(ordered.recommend(rows, n=3), table[:3], rtol=1e-4)
    save(ordered, tmp_path / "model")
    pd.testing.assert_frame_equal(load(tmp_path / "model").recommend(rows, n=None), table)


@pytest.mark.parametrize(
    "log", [course_log(), course_log(3), with_retries(course_log())], ids=["all", "few", "retries"]
)
@pytest.mark.parametrize("n_done", [0, 40])
def test_a_failing_student_is_held_back_and_an_able_one_goes_on(log, n_done):
    failing, able = follow(fit(log), n_done)
    assert failing == [*range(n_done, n_done + 10)] * 3
    assert able == [*range(n_done, n_done + 30)]


def test_a_shuffled_unit_is_finished_before_the_next(units):
    failing, able = follow(units)
    assert set(failing) == set(range(10))
    assert (np.array(able) // 10).tolist() == [0] * 10 + [1] * 10 + [2] * 10


def test_the_target_chooses_within_a_shuffled_unit(units):
    X, _ = make_histories(course_log(8).query("activity <= 10 * student + 10"), time=None)
    hard, easy = (units.recommend(X, target, n=1) for target in (0.1, 0.95))
    assert (hard["activity"] // 10 == hard["student"] + 1).all()
    assert (easy["activity"] // 10 == easy["student"] + 1).all()
    assert easy["score"].mean() > hard["score"].mean() + 0.05


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({"unseen_only": True}, [*range(20)]),
        ({"candidates": range(0, 90, 2)}, [*range(0, 20, 2)] * 2),
        ({"wait": 0}, [*range(10)] * 2),
        ({"wait": 14}, [*range(15), *range(5)]),
        ({"order": range(90)[::-1], "unseen_only": True}, [*range(89, 69, -1)]),
    ],
)
def test_no_option_rushes_a_failing_student(ordered, options, expected):
    assert follow(ordered, n_steps=20, **options)[0] == expected


def test_a_failing_student_is_held_back_in_a_given_order(unordered):
    failing, able = follow(unordered, n_steps=20, order=range(30))
    assert set(failing) == set(range(max(failing) + 1))
    assert max(failing) < 10 < max(able)


@pytest.mark.parametrize(
    ("scores", "expected"),
    [([0] * 12, 0), ([0] * 11 + [1], 12), ([0.6] * 12, 12), ([1, 1] + [0] * 10, 2)],
)
def test_only_a_run_of_failures_holds_a_student_back(ordered, scores, expected):
    assert ordered.recommend(attempts(range(12), scores), n=1)["activity"][0] == expected


def test_a_failing_student_takes_the_earlier_branch():
    """After activity 24, half of the students go on to 25, and half leap to 70."""
    log = course_log(40)
    leaps = (log.student % 2 == 1) & log.activity.between(25, 69)
    model = fit(log[~leaps])
    for target in (0, 1):
        assert (
            model.recommend(attempts(range(25), [1] * 22 + [0] * 3), target, n=1).activity[0] == 25
        )


def test_a_student_goes_on_after_revising(ordered):
    rows = pd.DataFrame({"student": 0, "activity": [*range(60), *range(25)], "score": 1})
    X, _ = make_histories(rows, time=None, repeats="retries")
    assert ordered.recommend(X, n=1)["activity"][0] == 60


def test_pathways_of_version_1_rush_nobody_and_go_on_learning():
    X, y = make_histories(course_log(), time=None)
    model, is_early = clone(QUICK), X.student < 18
    fitted = model.fit(X[is_early], y[is_early])._fitted
    pathways = Pathways.from_state({"counts": fitted.pathways.counts})
    model._fitted = replace(fitted, pathways=pathways)
    expected = [[*range(10)] * 2, [*range(20)]]
    assert follow(model, n_steps=20) == expected
    assert follow(model.partial_fit(X[~is_early], y[~is_early]), n_steps=20) == expected


def test_a_log_with_no_order_leaves_every_activity_open(unordered):
    table = unordered.recommend(attempts([3]), n=None)
    assert table["reason"].tolist()[:29] == ["not attempted yet"] * 29
    assert (table["score"][:29] - 0.7).abs().is_monotonic_increasing


@pytest.mark.filterwarnings("ignore::semgraph.DataWarning")
def test_equal_stamps_show_no_order():
    X, y = make_histories(course_log().assign(timestamp=0))
    assert set(clone(QUICK).fit(X, y).recommend(X[:1], n=20)["reason"]) <= {
        "not attempted yet",
        "missed earlier, and due for another try",
    }


def test_a_failing_student_is_given_what_they_skipped(unordered):
    rows = attempts([0, 1, 5, 6, 7], [1, 1, 0, 0, 0])
    assert unordered.recommend(rows, order=range(30), n=2)["activity"].tolist() == [3, 4]


@pytest.mark.parametrize("argument", ["candidates", "order"])
def test_a_mistyped_id_is_pointed_out(argument):
    model = STGNNRegressor(max_epochs=1).fit(*make_histories(make_student_log(12, 6, 8).log))
    with pytest.warns(DataWarning, match="'zzz' was not in the fit"):
        model.recommend(attempts([1]), **{argument: [2, "zzz"]})


def test_a_given_order_is_followed(ordered):
    order = list(range(N_ACTIVITIES))[::-1]
    assert set(ordered.recommend(attempts([0], np.nan), order=order, n=5)["activity"]) == {
        *order[:5]
    }
    table = ordered.recommend(attempts(order[:8], [0] + [1] * 7), order=order, n=6)
    assert set(table["activity"]) == {order[0], *order[8:13]}


def test_mastered_and_recent_activities_come_last(unordered):
    table = unordered.recommend(attempts(range(12), [1, 0] * 6), n=None)
    assert table["activity"].tolist()[-5:] == [7, 8, 9, 10, 11]
    assert set(table["activity"][-9:-5]) == {0, 2, 4, 6}
    assert set(table[table["reason"].str.contains("missed")]["activity"]) == {1, 3, 5}
    assert set(unordered.recommend(attempts([1], 0), n=None, wait=0)["reason"]) == {
        "not attempted yet",
        "missed earlier, and due for another try",
    }


@pytest.mark.parametrize("name", ["ordered", "unordered"])
@pytest.mark.parametrize("candidates", [None, range(5)])
def test_a_failing_student_gets_nothing_twice_in_five_steps(request, name, candidates):
    model, done = request.getfixturevalue(name), [0]
    for _ in range(14):
        done.append(model.recommend(attempts(done, 0), n=1, candidates=candidates)["activity"][0])
    assert all(len(set(done[i : i + 5])) == 5 for i in range(11))


def test_a_new_activity_gets_a_turn_where_it_belongs(ordered):
    angles = ANGLES[60] + np.array([0.001, 0.002, 0.003])
    new = pd.DataFrame({"x": np.cos(angles), "y": np.sin(angles)}, index=["a", "b", "c"])
    model = clone(ordered).fit(*make_histories(course_log(), time=None)).add_activities(new)
    early, due = (model.recommend(attempts(range(n)), n=_HORIZON) for n in (5, 55))
    assert not early["reason"].str.contains("new").any()
    assert due["reason"].str.contains("new").sum() == 1
    walk = follow(model, 55, n_steps=15)[1]
    turns = [step for step, activity in enumerate(walk) if activity in new.index]
    assert turns
    assert (np.diff(turns) >= 5).all()


def test_a_new_activity_without_content_gets_a_turn_but_not_the_first(units):
    table = units.recommend(attempts(range(18)), candidates=[*range(90), 500], n=15)
    assert 500 in table["activity"][2:].tolist()


def test_nobody_is_left_out(unordered):
    rows = pd.concat([attempts([1, 2], student=7), attempts([1], student=8)], ignore_index=True)
    table = unordered.recommend(rows, candidates=[1, 2], unseen_only=True)
    assert table["student"].tolist() == [7, 8]
    assert table["activity"].isna().tolist() == table["score"].isna().tolist() == [True, False]
    assert table["reason"][0] == "every candidate has been attempted"


def test_a_students_advice_is_the_same_alone(ordered):
    X, _ = make_histories(course_log(6).query("activity < 5 + 12 * student"), time=None)
    together = ordered.recommend(X, n=4)
    alone = [ordered.recommend(rows, n=4) for _, rows in X.groupby("student")]
    pd.testing.assert_frame_equal(pd.concat(alone, ignore_index=True), together, rtol=1e-4)


def test_a_target_is_a_share_of_each_maximum(unordered):
    log = make_student_log(40, 30).log.drop(columns=["timestamp", "seconds"])
    expected = unordered.recommend(attempts([3], 0), 0.4, n=3)["activity"].tolist()
    for points in [2, 100, 1 + log.activity % 3 * 4]:
        model = clone(QUICK).fit(*make_histories(log.assign(score=log.score * points), time=None))
        assert model.recommend(attempts([3], 0), 0.4, n=3)["activity"].tolist() == expected


@pytest.mark.parametrize("target", [70, 1.5, -0.1, np.nan, "70%", True])
def test_a_target_that_is_no_share_says_what_to_pass(unordered, target):
    with pytest.raises(ValueError, match=r"target_score is a share .* pass 0\.7"):
        unordered.recommend(attempts([3]), target)


@pytest.mark.parametrize(
    "bad", [{"n": 0}, {"wait": -1}, {"order": []}, {"candidates": []}, {"target_score": 2}]
)
def test_bad_arguments_are_named(ordered, bad):
    with pytest.raises(ValueError, match=next(iter(bad))):
        ordered.recommend(attempts([0]), **bad)
