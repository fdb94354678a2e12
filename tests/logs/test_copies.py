"""A log with copies gives the histories of the log without them, and retries are left alone."""

import numpy as np
import pandas as pd
import pytest

from semgraph import DataWarning, make_histories

strict = pytest.mark.filterwarnings("error")
may_doubt = pytest.mark.filterwarnings("ignore:.*some are retries")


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


@may_doubt
@pytest.mark.parametrize("delay", ["0s", "50ms", "2s"])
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


@pytest.mark.parametrize("kind", ["by activity", "at random", "far apart", "exact seconds"])
def test_copies_that_only_their_agreement_shows(kind):
    log = coin_flips(retries=0.3 * (kind in ("by activity", "exact seconds")))
    if kind == "exact seconds":
        log["seconds"] = np.random.default_rng(1).uniform(3, 40, len(log))
    rows = log.activity < 12 if kind == "by activity" else log.index % 7 == 0
    copied = pd.concat([log, log[rows]]) if kind == "far apart" else with_copies(log, rows)
    with pytest.warns(DataWarning, match="cannot show whether some are retries"):
        assert_as_clean(copied, log, time=None)


@may_doubt
def test_what_a_row_sees_does_not_depend_on_its_own_score():
    log = coin_flips(retries=0.1)
    copied = with_copies(log, log.index % 2 == 0)
    flipped = copied.assign(score=copied.score ^ (np.arange(len(copied)) == 1))
    assert lengths(copied, time=None).iloc[1] == lengths(flipped, time=None).iloc[1] == 0


@strict
def test_repeats_settles_the_doubt():
    log = pd.DataFrame({"student": 1, "activity": list("aab"), "score": 1})
    assert lengths(log, time=None, repeats="retries").tolist() == [0, 1, 2]
    assert lengths(log, time=None, repeats="copies").tolist() == [0, 0, 1]
    with pytest.raises(ValueError, match="repeats must be one of"):
        make_histories(log, repeats="both")
