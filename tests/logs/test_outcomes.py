from datetime import time, timedelta

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from semgraph.logs._durations import read_seconds
from semgraph.logs._scores import read_scores

pytestmark = pytest.mark.filterwarnings("error")


@pytest.mark.parametrize(
    ("cell", "seconds"),
    [
        ("PT1.5M", 90),
        ("PT1,5M", 90),
        ("1,5 min", 90),
        ("0:07:43,25", 463.25),
        ("PT0.25S", 0.25),
        ("P1DT1H1M1.5S", 90_061.5),
        ("P0Y0M0DT0H7M43S", 463),
        ("7 mins 43 secs", 463),
        ("1 min 1 sec", 61),
        ("7 minutes and 43 seconds", 463),
        ("16 days 14 hours", 1_432_800),
        ("1h30m", 5400),
        ("1.5 min.", 90),
        ("250ms", 0.25),
        ("now", 0),
        ("7 min 43 s", 463),
        ("7:43", 463),
        ("75:00.5", 4500.5),
        ("1:07:43", 4063),
        ("0 days 00:07:43", 463),
        (timedelta(days=1, seconds=3), 86_403),
        (time(0, 7, 43), 463),
    ],
)
def test_durations_as_platforms_write_them(cell, seconds):
    column = pd.Series([cell, "-", " . ", None, "2"])
    np.testing.assert_array_equal(read_seconds(column), [seconds, np.nan, np.nan, np.nan, 2])


@pytest.mark.parametrize(
    "cell",
    [
        "P1M",
        "P",
        "PT",
        "1,5",
        "1,500 ms",
        "7:75",
        "7 parsecs",
        "7 Minuten",
        "about 7 s",
        "-7 s",
        "inf",
    ],
)
def test_a_duration_without_one_meaning_is_refused(cell):
    with pytest.raises(ValueError, match=r"'taken'.* row 1"):
        read_seconds(pd.Series(["1", cell], name="taken"))


def test_a_unit_applies_only_to_plain_numbers():
    assert read_seconds(pd.Series(["1500", "2 s", "1:30"]), "ms").tolist() == [1.5, 2, 90]
    assert read_seconds(pd.Series(["2", "1:30"]), "min").tolist() == [120, 5400]
    assert read_seconds(pd.Series(pd.to_timedelta(["2s"])), "ms").tolist() == [2]
    with pytest.raises(ValueError, match=r"seconds_unit must be one of.*'weeks'"):
        read_seconds(pd.Series([1]), "weeks")


def test_arrow_durations():
    pytest.importorskip("pyarrow")
    column = pd.Series(pd.to_timedelta(["1.5s", None])).astype("duration[ms][pyarrow]")
    np.testing.assert_array_equal(read_seconds(column), [1.5, np.nan])


@given(st.timedeltas(timedelta(0), timedelta(days=40)))
def test_what_python_and_pandas_write_is_read_back(duration):
    cells = [str(duration), str(pd.Timedelta(duration)), pd.Timedelta(duration).isoformat()]
    np.testing.assert_allclose(read_seconds(pd.Series(cells)), duration.total_seconds())


@pytest.mark.parametrize("dtype", [object, "string", "category"])
def test_scores_as_words(dtype):
    column = pd.Series(["1.00", "0.00", "-", ".", " TRUE", None, "-.5"], dtype=dtype)
    np.testing.assert_array_equal(read_scores(column), [1, 0, np.nan, np.nan, 1, np.nan, -0.5])


def test_missing_values_may_be_numbers_or_words():
    column = pd.Series(["1", "99.0", " Absent", "Wrong", "-1"])
    np.testing.assert_array_equal(read_scores(column, [99, "absent"]), [1, np.nan, np.nan, 0, -1])
    np.testing.assert_array_equal(read_scores(pd.Series([1, -1]), ["-1"]), [1, np.nan])
    with pytest.raises(TypeError, match="missing must be a list"):
        read_scores(column, 99)
