"""A log with copies gives the histories of the log without them, and retries are left alone."""

from contextlib import suppress

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from semgraph import make_histories

strict = pytest.mark.filterwarnings("error")


def coin_flips(retries=0.0):
    """Twenty students each try thirty activities, and some at once again."""
    rng = np.random.default_rng(0)
    activity = np.concatenate([rng.permutation(30) for _ in range(20)])
    log = pd.DataFrame({"student": np.repeat(range(20), 30), "activity": activity})
    log = log.loc[log.index.repeat(1 + (rng.random(600) < retries))].reset_index(drop=True)
    stamps = pd.date_range("2026-01-05", periods=len(log), freq="47s")
    return log.assign(timestamp=stamps, score=rng.integers(2, size=len(log)))


def lengths(log, **options):
    return make_histories(log, **options)[0]["history"].map(len)


def with_copies(log, rows, **changes):
    return pd.concat([log, log[rows].assign(**changes)]).sort_index(kind="stable")


def assert_as_clean(copied, log, **options):
    expected = log.groupby("student").cumcount().loc[copied.index]
    assert lengths(copied, **options).tolist() == expected.tolist()


@strict
@pytest.mark.parametrize("time", ["timestamp", None])
def test_retries_see_each_other_whatever_their_scores(time):
    log = coin_flips(retries=0.4)
    assert_as_clean(log, log, time=time)


@pytest.mark.parametrize("delay", ["0s", "50ms"])
@pytest.mark.parametrize("as_number", [False, True])
def test_a_row_sent_again(delay, as_number):
    log = coin_flips(retries=0.3)
    copied = with_copies(log, log.index % 4 == 0, timestamp=log.timestamp + pd.Timedelta(delay))
    if as_number:
        copied["timestamp"] = copied.timestamp.dt.as_unit("ms").astype("int64")
    assert_as_clean(copied, log)


@strict
@pytest.mark.parametrize("time", ["timestamp", None])
@pytest.mark.parametrize("order", [[], ["skill"]])
def test_one_row_for_each_skill(time, order):
    log = coin_flips(retries=0.3).assign(skill="a")
    copied = with_copies(log, log.activity < 12, skill="b").sort_values(order, kind="stable")
    assert_as_clean(copied, log, time=time)
    X, _ = make_histories(copied, time=time)
    for frame in (X, X["history"].iloc[-1].to_frame()):
        assert frame["skill"].tolist() == [("a", "b")[: 1 + (i < 12)] for i in frame["activity"]]


@pytest.mark.parametrize("kind", ["by activity", "at random", "far apart", "exact seconds", "late"])
def test_agreement_only_asks_and_its_advice_stops_the_leak(kind):
    log = coin_flips(retries=0.3 * (kind in ("by activity", "exact seconds")))
    if kind == "exact seconds":
        log["seconds"] = np.random.default_rng(1).uniform(3, 40, len(log))
    rows = log.activity < 12 if kind == "by activity" else log.index % 7 == 0
    late = with_copies(log, rows, timestamp=log.timestamp + pd.Timedelta("2s"))
    copied = pd.concat([log, log[rows]]) if kind == "far apart" else late
    time, setting = (
        "timestamp" if kind == "late" else None,
        "all" if kind == "far apart" else "copies",
    )
    with pytest.raises(ValueError, match=f"repeats='{setting}'.*repeats='retries'"):
        make_histories(copied, time=time)
    seen = lengths(copied, time=time, repeats=setting)
    assert (seen.groupby(level=0).nunique() == 1).all()
    if not log.duplicated(["student", "activity"]).any():
        assert_as_clean(copied, log, time=time, repeats=setting)


@pytest.mark.parametrize("scores", [[1, 0, 1], [1, 1, 1], [0, 0, 1]])
def test_a_lone_repeat_sees_the_row_before_it_whatever_its_score(scores):
    log = pd.DataFrame({"student": 1, "activity": list("aab"), "score": scores})
    assert lengths(log, time=None).tolist() == [0, 1, 2]


@given(
    st.lists(st.tuples(*[st.integers(0, 1)] * 3, st.integers(0, 3)), min_size=2, max_size=8),
    st.sampled_from(["auto", "copies", "retries", "all"]),
    st.sampled_from([None, "timestamp"]),
    st.data(),
)
def test_what_a_row_sees_does_not_depend_on_its_own_score(rows, repeats, time, data):
    log = pd.DataFrame(rows, columns=["activity", "skill", "score", "gap"])
    log["timestamp"] = pd.to_datetime(1.8e9 + (0.5 * log.gap**3).cumsum(), unit="s")
    row = data.draw(st.integers(0, len(log) - 1))
    seen = []
    for score in (0, 1):
        log.loc[row, "score"] = score
        with suppress(ValueError):  # a question leaks nothing
            X, _ = make_histories(log, student=None, time=time, repeats=repeats)
            seen.append(X.history[row].to_frame()[["activity", "score"]].values.tolist())
    assert seen[:1] == seen[-1:]
    assert len(seen) == 2 or repeats == "auto"


def test_other_scores_under_other_skills_are_asked_about():
    log = pd.DataFrame({"student": 1, "activity": list("aab"), "skill": list("xyx")})
    with pytest.raises(ValueError, match=r"repeats='retries'.*skill=None"):
        make_histories(log.assign(score=[1, 0, 1]), time=None)
    assert lengths(log.assign(score=[1, 0, 1]), time=None, repeats="retries").tolist() == [0, 0, 2]


@strict
def test_repeats_settles_the_doubt():
    log = pd.DataFrame({"student": 1, "activity": list("aab"), "score": 1})
    assert lengths(log, time=None, repeats="retries").tolist() == [0, 1, 2]
    assert lengths(log, time=None, repeats="copies").tolist() == [0, 0, 1]
    assert lengths(log.assign(activity=list("aba")), time=None, repeats="all").tolist() == [0, 1, 0]
    with pytest.raises(ValueError, match="repeats must be one of"):
        make_histories(log, repeats="both")


def test_a_counter_that_is_declared_is_no_clock():
    log = pd.DataFrame({"student": 1, "activity": "a", "score": [0, 1]})
    log["timestamp"] = 1_800_000_000_000 + log.index
    assert lengths(log).tolist() == [0, 0]
    assert lengths(log, time_format="number").tolist() == [0, 1]
