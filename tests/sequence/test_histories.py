import gc
import pickle
from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from semgraph import DataWarning, make_histories
from semgraph.datasets import make_student_log

STAMPS = pd.to_datetime(
    ["2026-03-13 09:00", "2026-03-02 10:30", "2026-04-01 08:00", "2026-03-02 11:00"]
)
LOG = pd.DataFrame(
    {
        "student": ["s1", "s1", "s1", "s2"],
        "activity": [10, 11, 12, 10],
        "timestamp": STAMPS,
        "score": [1.0, 0.0, np.nan, 1.0],
        "seconds": [30.0, np.nan, 90.0, 5.5],
    },
    index=[7, 5, 3, 1],
)


def shown(log, **options):
    X, y = make_histories(log, **options)
    return [
        history.to_frame().fillna(-1).to_numpy().tolist() for history in X["history"]
    ], y.fillna(-1).to_numpy().tolist()


def test_the_tables():
    X, y = make_histories(LOG)
    assert list(X) == ["student", "activity", "time", "history"]
    assert X.index.tolist() == [7, 5, 3, 1]
    pd.testing.assert_frame_equal(y, LOG[["score", "seconds"]])
    assert [h.to_frame()["activity"].tolist() for h in X["history"]] == [[11], [], [11, 10], []]
    assert list(make_histories(LOG, seconds=None)[1]) == ["score"]
    assert [len(h) for h in make_histories(LOG, time=None)[0]["history"]] == [0, 1, 2, 0]


attempts = st.tuples(st.integers(0, 2), st.integers(0, 5), st.sampled_from([0, 1, np.nan]))


@given(st.lists(attempts, min_size=1, max_size=25), st.sampled_from([None, 1, 3]))
def test_a_history_is_the_strictly_earlier_attempts(rows, window):
    log = pd.DataFrame(rows, columns=["student", "timestamp", "score"]).assign(
        activity=range(len(rows))
    )
    X, _ = make_histories(log, seconds=None, window=window)
    backwards, _ = make_histories(log[::-1], seconds=None, window=window)
    for row in log.itertuples():
        earlier = log[(log.student == row.student) & (log.timestamp < row.timestamp)].dropna()
        frame = X["history"][row.Index].to_frame()
        assert frame["time"].tolist() == sorted(earlier.timestamp)[-(window or 99) :]
        assert set(frame["activity"]) <= set(earlier.activity)
        pd.testing.assert_frame_equal(backwards["history"][row.Index].to_frame(), frame)


@pytest.mark.parametrize(
    "change",
    [
        {"timestamp": STAMPS.strftime("%Y-%m-%d %H:%M:%S")},
        {"timestamp": STAMPS.strftime("%Y-%m-%dT%H:%MZ")},
        {"timestamp": STAMPS.strftime("%d/%m/%Y %H:%M")},
        {"timestamp": STAMPS.strftime("%d.%m.%Y %H:%M")},
        {"timestamp": STAMPS.strftime("%m/%d/%y %I:%M %p")},
        {"timestamp": STAMPS.strftime("%d %b %Y %H:%M")},
        {"timestamp": STAMPS.strftime("%B %d, %Y %H:%M")},
        {"timestamp": STAMPS.strftime("%Y/%m/%d %H:%M")},
        {
            "timestamp": [
                "13/03/2026 09:00",
                "2026-03-02 10:30",
                "1 Apr 2026 08:00",
                "2/3/2026 11:00",
            ]
        },
        {"timestamp": STAMPS.tz_localize("UTC").tz_convert("Europe/Madrid")},
        {"timestamp": STAMPS.tz_localize("UTC").tz_convert("Europe/Madrid").astype(str)},
        {"timestamp": STAMPS.as_unit("s").astype("int64")},
        {"timestamp": STAMPS.as_unit("s").astype("int64").astype(str)},
        {"timestamp": pd.Series(STAMPS.to_pydatetime(), LOG.index, object)},
        {"score": [True, False, None, True]},
        {"score": pd.array([True, False, None, True])},
        {"score": ["TRUE", " false", "", "1"]},
        {"seconds": pd.to_timedelta(LOG.seconds, unit="s")},
        {"seconds": ["00:00:30", " ", "0:01:30", "5.5"]},
        {"activity": [10.0, 11.0, 12.0, 10.0]},
        {"student": pd.Categorical(LOG.student)},
        {"student": [2**62, 2**62, 2**62, 2**62 + 1]},
        {"student": [1, "1", 1.0, 2]},
    ],
)
@pytest.mark.filterwarnings("error")
def test_other_spellings_read_the_same(change):
    assert shown(LOG.assign(**change)) == shown(LOG)


def test_headers_in_another_case_read_the_same():
    assert shown(LOG.rename(columns=lambda name: f" {name.title()}")) == shown(LOG)


def test_polars_reads_the_same():
    frame = pl.DataFrame({name: LOG[name].tolist() for name in LOG}).with_columns(
        pl.col("score").fill_nan(None).cast(pl.Boolean),
        pl.duration(milliseconds=1000 * pl.col("seconds").fill_nan(None)).alias("seconds"),
        pl.col("timestamp").dt.replace_time_zone("UTC"),
    )
    assert shown(frame) == shown(LOG)


def test_stamps_too_fine_for_floats_keep_their_order():
    X, _ = make_histories(LOG.assign(timestamp=2**60 + np.array([1, 0, 2, 0])))
    assert [len(history) for history in X["history"]] == [1, 0, 2, 0]


def test_a_format_settles_an_ambiguous_date():
    log = LOG.assign(timestamp=["01/03/2026", "02/02/2026", "03/01/2026", "01/01/2026"])
    with pytest.raises(
        ValueError, match=r"'timestamp' has an ambiguous day and month in row 0 \(index 7\)"
    ):
        make_histories(log)
    for time_format, expected in [("%d/%m/%Y", [2, 1, 0, 0]), ("%m/%d/%Y", [0, 1, 2, 0])]:
        assert [
            len(h) for h in make_histories(log, time_format=time_format)[0]["history"]
        ] == expected


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"student": ["s1", None, "s1", "s2"]}, "'student'.* row 1"),
        ({"student": ["s1", "s1", " ", "s2"]}, "'student'.* row 2"),
        ({"student": [7, "007", 7, 8]}, "'student', 7 and '007' look like one value"),
        ({"activity": [1, 2, 3, np.nan]}, "'activity'.* row 3"),
        ({"seconds": [1, -2, 3, 4]}, "'seconds' has a negative duration in row 1"),
        ({"seconds": ["1", "1,5", "3", "4"]}, "'seconds'.* row 1"),
        ({"seconds": ["1", "2", "1:75", "4"]}, "'seconds'.* row 2"),
        ({"score": [1, 0, np.inf, 1]}, "'score'.* row 2"),
        ({"score": ["1", "good", "0", "0"]}, "'score'.* row 1"),
        ({"timestamp": [1, 2, None, 4]}, "'timestamp' has a missing stamp in row 2"),
        (
            {"timestamp": ["2026-01-01", "soon", "2026-01-02", "2026-01-03"]},
            "unreadable stamp in row 1",
        ),
        ({"timestamp": ["10:30", "11:30", "12:30", "13:30"]}, "unreadable stamp in row 0"),
        (
            {"timestamp": ["13/01/2026", "01/14/2026", "01/01/2026", "01/01/2026"]},
            "month first.* row 1",
        ),
        ({"timestamp": ["26/01/02", "26/01/03", "26/02/01", "26/01/01"]}, "ambiguous"),
        (
            {"timestamp": ["2026-01-01 10:00+02:00", *["2026-01-01 09:00"] * 3]},
            "time zone in row 1",
        ),
    ],
)
def test_bad_cells_are_named(change, message):
    with pytest.raises(ValueError, match=message):
        make_histories(LOG.assign(**change))


@pytest.mark.parametrize("stamps", [STAMPS, STAMPS.astype(str), [3, 1, 4, 2]])
def test_a_question_without_a_stamp_comes_last(stamps):
    questions = pd.DataFrame({"student": ["s2", "s1", "s3"], "activity": 10})
    X, _ = make_histories(pd.concat([questions, LOG.assign(timestamp=stamps)]))
    assert [len(history) for history in X["history"]] == [1, 3, 0, 1, 0, 2, 0]
    assert X["time"].iloc[:2].tolist() == X["time"].iloc[[6, 5]].tolist()


@pytest.mark.parametrize("kind", [str, int])
def test_dates_without_separators_need_a_format(kind):
    log = pd.DataFrame({"timestamp": map(kind, ["30012024", "15022024", "01032024"])})
    log = log.assign(student=1, activity=1, score=1, seconds=1)
    with pytest.raises(ValueError, match="time_format='%d%m%Y'"):
        make_histories(log)
    assert list(map(len, make_histories(log, time_format="%d%m%Y")[0]["history"])) == [0, 1, 2]


def test_ids_from_a_database_are_exact_and_merged_floats_are_refused():
    log = pd.DataFrame({"student": [Decimal(2**60 + 1)], "activity": 1, "score": 1, "seconds": 1})
    assert make_histories(log, time=None)[0]["student"].tolist() == [2**60 + 1]
    with pytest.raises(ValueError, match="Column 'student'"):
        make_histories(log.assign(student=np.float32(2**25)), time=None)


def test_dates_that_lost_a_leading_zero():
    log = LOG.assign(timestamp=[1022026, 2012026, 15032026, 1012026])
    assert make_histories(log, time_format="%d%m%Y")[0]["time"].dt.month.tolist() == [2, 1, 3, 1]


def test_stamps_that_are_mostly_tied_warn():
    log = make_student_log(2).log
    with pytest.warns(UserWarning, match="78 of 80 attempts share a stamp"):
        make_histories(log.assign(timestamp=log.timestamp.dt.date))


def test_a_missing_column_is_named():
    with pytest.raises(ValueError, match=r"no columns named 'seconds'.*seconds=None"):
        make_histories(LOG.drop(columns="seconds"), seconds="seconds")


@pytest.mark.parametrize("switch", [gc.disable, gc.enable])
def test_the_garbage_collector_is_left_as_it_was(switch):
    switch()
    try:
        make_histories(
            pd.DataFrame({"student": [1], "activity": 1, "score": 1}), time=None, seconds=None
        )
        assert gc.isenabled() == (switch is gc.enable)
    finally:
        gc.enable()


def test_pickles_are_linear_in_the_log():
    sizes = [
        len(pickle.dumps(make_histories(make_student_log(1, 5, n).log)[0])) for n in (500, 5000)
    ]
    assert sizes[1] < 11 * sizes[0]


def test_a_misspelt_column_is_pointed_out():
    with pytest.warns(DataWarning, match="Pass seconds='secnds'"):
        assert list(make_histories(LOG.rename(columns={"seconds": "secnds"}))[1]) == ["score"]


def test_a_log_without_stamps_has_no_order():
    log = pd.concat([LOG.drop(columns="timestamp"), LOG[["student", "activity"]][:1]])
    with pytest.warns(DataWarning, match="no order"):
        assert list(map(len, make_histories(log)[0]["history"])) == [0, 0, 0, 0, 3]


def test_maxima_and_skills():
    log = LOG.assign(max_score=[5, 2, None, 1], skill=["b", ["b", "a"], None, (7.0,)])
    X, _ = make_histories(log)
    assert X["skill"].tolist() == [("b",), ("a", "b"), (), (7,)]
    assert X["history"][3].to_frame()["max_score"].tolist() == [2, 5]
    assert make_histories(log, max_score=10)[0]["max_score"].tolist() == [10] * 4
    assert list(make_histories(log, max_score=None, skill=None)[0]) == list(X)[:4]
    with pytest.warns(DataWarning, match="above its max_score of 0.5"):
        make_histories(log, max_score=0.5)


@pytest.mark.filterwarnings("error")
def test_milliseconds_warn_until_the_unit_is_stated():
    log = LOG.assign(seconds=LOG.seconds * 1000)
    with pytest.warns(DataWarning, match="seconds_unit='ms'"):
        make_histories(log)
    pd.testing.assert_frame_equal(make_histories(log, seconds_unit="ms")[1], make_histories(LOG)[1])
    assert make_histories(log, seconds_unit="s")[1]["seconds"].max() == 90_000


@pytest.mark.parametrize("blank", [None, np.nan, pd.NaT, "-"])
def test_only_a_new_students_blank_row(blank):
    X, y = make_histories(LOG[:1].assign(timestamp=blank, score=np.nan, seconds=np.nan))
    assert (len(X["history"][7]), X["time"][7], y.count().sum()) == (0, 0, 0)


def test_one_student_needs_no_id():
    assert shown(LOG[:3].drop(columns="student"), student=None) == shown(LOG[:3])
